from scenetree.cite import tally
from tests.cite.blocks import BLUE, GREEN, RED, scene_of, stack


def test_wrong_missed_and_spurious_elements_all_count():
    truth = scene_of(
        stack("tool > pen", ("cap", RED), ("body", BLUE)),
        stack("jar", ("lid", RED), ("pot", BLUE), 60),
        ("nut", GREEN, (10, 120, 30, 140)),
    )
    found = scene_of(
        stack("Pen", ("cap", RED), ("body", BLUE), 21),
        stack("cup", ("lid", RED), ("pot", BLUE), 60),
        ("nut", GREEN, (10, 130, 30, 150)),
    )
    result = tally(found, truth)
    assert sorted(result.correct) == ["body", "cap", "floor", "pen"]
    assert sorted(result.wrong) == ["jar", "lid", "pot"]
    assert result.missed == result.spurious == ["nut"]
    assert (result + result).share == 4 / 9

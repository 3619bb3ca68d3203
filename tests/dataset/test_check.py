import io
from collections import Counter

import pytest

import scenetree as st
from scenetree import cli
from scenetree.dataset import check
from scenetree.dataset.check import similar_labels
from tests.formats.scenes import box, save_photo, street_folder
from tests.interruptions import interrupt_once


def test_each_kind_of_problem_is_found(tmp_path):
    data = street_folder(tmp_path, *(f"{name}.png" for name in "abcde"))
    assert data.check().problems == []
    (tmp_path / "a.png.scenetree.json").write_text("{")
    (tmp_path / "b.png").unlink()
    (tmp_path / "c.png").write_bytes((tmp_path / "c.png").read_bytes()[:-30])
    save_photo(tmp_path / "d.png", (9, 9))
    (tmp_path / "e.png.conflict-2026-01-02T03-04-05-000006.json").write_text("{}")
    (tmp_path / "f.cr2").touch()
    data["e.png"].add("Wheels", box(0, 0, 2, 2))
    data.preset_labels = ["car", "wheel", "Wheels "]
    expected = {
        "damaged annotation": "a.png",
        "missing image": "b.png",
        "damaged image": "c.png",
        "resized image": "d.png",
        "conflict": "e.png",
        "passed over": "f.cr2",
        "unlisted label": "'person' (4 regions)",
    }
    found = dict(data.check().problems)
    assert found.keys() == expected.keys()
    assert all(words in found[kind] for kind, words in expected.items())
    data.preset_labels = []
    assert (
        dict(data.check().problems)["similar labels"]
        == "'wheel' (8 regions) and 'Wheels' (1 region)"
    )


def test_a_mistyped_folder_of_annotations_is_refused(tmp_path):
    save_photo(tmp_path / "a.png")
    with pytest.raises(st.SceneError, match="no folder of annotations"):
        st.Dataset(tmp_path, tmp_path / "typo").check()


def test_a_name_that_the_console_cannot_show_is_spelled_out(tmp_path, monkeypatch):
    (tmp_path / "猫.png").touch()
    monkeypatch.setattr("sys.stdout", console := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert cli.main(["check", str(tmp_path)]) == 1
    console.seek(0)
    assert r"\u732b.png" in console.read()


def test_an_interrupted_check_goes_on_with_what_is_left_or_changed(tmp_path, monkeypatch):
    data = street_folder(tmp_path, "a.png", "b.png", "c.png")
    read = interrupt_once(monkeypatch, check, "_examine", at_call=3)
    with pytest.raises(KeyboardInterrupt):
        data.check()
    save_photo(tmp_path / "a.png", (9, 9))
    assert list(dict(data.check().problems)) == ["resized image"]
    assert read[3:] == ["a.png", "c.png"]
    data.check()
    assert read[5:] == data.names


@pytest.mark.parametrize(
    ("uses", "similar"),
    [
        ({"traffic light": 1, "Traffic_Light ": 1}, True),
        ({"café": 1, "cafe": 1}, True),
        ({"box": 1, "boxes": 1}, True),
        ({"horse": 1, "horses": 1}, True),
        ({"bus": 1, "buses": 1}, True),
        ({"person": 9, "preson": 1}, True),
        ({"wheel": 9, "whel": 1}, True),
        ({"horse": 9, "house": 7}, False),
        ({"mouse": 9, "house": 1}, False),
        ({"car": 9, "cat": 1}, False),
        ({"class 11": 9, "class 12": 1}, False),
        ({"自動車": 9, "自転車": 1}, False),
    ],
)
def test_near_duplicate_labels(uses, similar):
    assert bool(similar_labels(Counter(uses), [])) == similar

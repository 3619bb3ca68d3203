import pytest

from scenetree import SceneError
from scenetree.cite import KnowledgeBase
from tests.cite.blocks import BLUE, GREEN, RED, YELLOW, knowing, outline, scene_of, stack

PEN = stack("pen", ("cap", RED), ("body", BLUE))


def yard(truck_left):
    return scene_of(
        ("plane", BLUE, (40, 20, 80, 60)), ("truck", YELLOW, (50, truck_left, 70, truck_left + 20))
    )


def names(knowledge, scene):
    return outline(knowledge.interpret(scene).to_scene())


def test_an_object_is_taught_from_nothing():
    knowledge = KnowledgeBase("published")
    result = knowledge.interpret(scene_of(PEN))
    floor, whole = result.objects
    for member in whole.members:
        result.edit(member, "cap" if member.mask.box[0] < 30 else "body")
    assert "cap[" in str(result) and not len(knowledge)
    result.correct(whole, "tool > pen")
    result.correct(floor, "floor")
    assert result.label(whole) == "pen" and result.stable
    moved = scene_of(stack("", ("", RED), ("", BLUE), 120))
    assert names(knowledge, moved) == ["floor", "pen", "pen/body", "pen/cap"]


def test_a_situation_is_taught_from_selected_nodes_and_can_be_rejected():
    knowledge = knowing(yard(160))
    result = knowledge.interpret(yard(66))
    refuel = result.teach(result.find("plane") + result.find("truck"), "refuel")
    assert result.find("refuel") == [refuel] and knowledge["plane"].not_always_part_of
    assert "refuel/truck" in names(knowledge, yard(68))
    assert names(knowledge, yard(160)) == ["floor", "plane", "truck"]

    result = knowledge.interpret(yard(78))
    result.correct(result.find("refuel")[0], None)
    assert not result.find("refuel") and "refuel" in names(knowledge, yard(66))


def test_a_wrong_label_is_corrected_without_losing_the_right_one():
    nut, bolt = scene_of(("nut", GREEN, (30, 30, 60, 60))), scene_of(("", GREEN, (30, 30, 60, 70)))
    knowledge = knowing(nut)
    result = knowledge.interpret(bolt)
    [node] = result.find("nut")
    result.correct(node, "typo")
    result.correct(node, "bolt")
    assert (names(knowledge, nut), names(knowledge, bolt)) == (["floor", "nut"], ["bolt", "floor"])
    assert len(knowledge.lessons) == 2 and "typo" not in knowledge


def test_a_corrected_part_stays_in_its_whole():
    knowledge = knowing(scene_of(PEN))
    result = knowledge.interpret(scene_of(stack("", ("", (200, 44, 40)), ("", BLUE))))
    result.correct(result.find("cap")[0], "button")
    assert knowledge["button"].wholes == [knowledge["pen"]]
    assert outline(result.to_scene()) == ["floor", "pen", "pen/body", "pen/button"]


def test_grouping_and_deleting_change_only_the_result():
    scene = scene_of(PEN, ("nut", GREEN, (30, 130, 60, 160)))
    knowledge = knowing(scene)
    result, revision = knowledge.interpret(scene), knowledge.revision
    [pen], [nut] = result.find("pen"), result.find("nut")
    kit = result.group([pen, nut], "kit")
    assert "kit/pen/cap" in outline(result.run().to_scene())
    result.delete(kit)
    result.delete(nut)
    assert outline(result.run().to_scene()) == ["floor", "pen", "pen/body", "pen/cap"]
    result.delete(pen)
    assert pen not in result.run().nodes and knowledge.revision == revision
    for refused in (lambda: result.edit(nut, "x"), lambda: result.group([1]), lambda: result[999]):
        with pytest.raises(SceneError):
            refused()

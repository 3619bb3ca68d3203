"""Results stay right when they are run again, corrected twice, or their concepts change."""

import json

import pytest

from scenetree import SceneError
from scenetree.cite import KnowledgeBase
from scenetree.cite.engine import resegmentation, trials
from scenetree.samples import synthetic
from tests.cite.blocks import BLUE, GREEN, RED, knowing, outline, scene_of, stack

PEN = stack("pen", ("cap", RED), ("body", BLUE))
DESK = scene_of(PEN, ("nut", GREEN, (30, 130, 60, 160)))


def rejected(knowledge):
    examples = (each for lesson in knowledge.lessons.values() for each in lesson.examples)
    return sorted(knowledge[each.concept].name for each in examples if not each.positive)


def test_a_run_that_reaches_the_limit_on_work_repeats_after_a_reset(taught, monkeypatch):
    for module in (trials, resegmentation):
        monkeypatch.setattr(module, "MOST_EFFORT", 500_000)
    result = taught("airports").interpret(synthetic.draw("streets", 0).image)
    first = list(result.log), result.state.effort
    assert first[1] > 500_000
    result.reset()
    assert (result.run().log, result.state.effort) == first
    result.configure(damping=0.4)
    result.step()
    assert not result.state.effort and not result.state.tried


def test_mending_a_typo_keeps_the_correction_and_going_back_undoes_it(tmp_path):
    knowledge = knowing(DESK)
    result = knowledge.interpret(DESK)
    [node] = result.find("nut")
    for name in ("blot", "bolt", "bolt"):
        result.correct(node, name)
    assert rejected(knowledge) == ["nut"] and "blot" not in knowledge
    knowledge.save(tmp_path / "kb.json")
    assert "bolt" in outline(KnowledgeBase.load(tmp_path / "kb.json").interpret(DESK).to_scene())
    result.teach(node, "nut")
    assert rejected(knowledge) == [] and result.label(node) == "nut"


def test_correcting_a_second_part_keeps_the_first_correction():
    knowledge = knowing(DESK)
    result = knowledge.interpret(DESK)
    result.correct(result.find("cap")[0], "button")
    result.correct(result.find("body")[0], "shaft")
    assert rejected(knowledge) == ["body", "cap"]
    assert {"pen/button", "pen/shaft"} <= {*outline(knowledge.interpret(DESK).to_scene())}


def test_a_refused_correction_changes_nothing():
    knowledge = knowing(DESK)
    result = knowledge.interpret(DESK)
    [node] = result.find("nut")
    with pytest.raises(SceneError, match="at most"):
        result.correct(node, " > ".join(map(str, range(100))))
    with pytest.raises(SceneError, match="one node"):
        result.correct([node], "bolt")
    assert result.label(node) == "nut"
    result.edit(node, "bolt")
    with pytest.raises(SceneError, match="by hand"):
        result.correct(node, None)
    assert rejected(knowledge) == []


@pytest.mark.parametrize(
    "edit",
    [
        lambda kb: kb.remove("cap"),
        lambda kb: kb.merge("cap", "nut"),
        lambda kb: [kb.move(part, None, "part-of") for part in ("cap", "body")],
    ],
)
def test_every_step_can_be_explained_after_the_concepts_change(edit):
    knowledge = knowing(DESK)
    result = knowledge.interpret(DESK)
    edit(knowledge)
    while result.step():
        assert all(result.explain(node).node == node.id for node in result.nodes)
    assert result.find("floor")


def test_choosing_a_matcher_keeps_the_chosen_segmenter():
    knowledge = knowing(DESK)
    learned, chosen = knowledge["pen"].segmenters[0], knowledge.strategies.segmenters[-1]
    knowledge.configure("pen", segmenter=chosen.name)
    knowledge.configure("pen", matcher="elg")
    assert knowledge["pen"].segmenters[0] == chosen
    knowledge.configure("pen", segmenter=None)
    assert knowledge["pen"].segmenters[0] == learned


def test_a_concept_cannot_be_renamed_out_of_reach():
    knowledge = knowing(DESK)
    for concept, name in (("nut", "Pen"), ("cap", "body"), ("nut", "tool > nut")):
        with pytest.raises(SceneError):
            knowledge.rename(concept, name)
    knowledge.rename("nut", "NUT")
    assert knowledge["nut"].name == "NUT"


def test_a_switch_is_true_or_false():
    with pytest.raises(SceneError, match="True or False"):
        knowing(DESK).interpret(DESK, relaxation="off")


def test_a_corrected_part_that_lies_among_the_old_examples_takes_its_new_name():
    def pen(red):
        return scene_of(stack("pen", ("cap", (red, 40, 40)), ("body", BLUE)))

    knowledge = knowing(pen(190), pen(230))
    result = knowledge.interpret(pen(210))
    result.correct(result.find("cap")[0], "button")
    [button] = result.find("button")
    assert button.best.weight > 0.9
    assert all(knowledge.interpret(pen(red)).find("cap") for red in (190, 230))


def test_lessons_keep_their_order_in_a_file_whose_keys_were_sorted(tmp_path):
    knowledge, path = KnowledgeBase("published"), tmp_path / "kb.json"
    for key in "ba":
        knowledge.learn(DESK, key=key)
    knowledge.save(path)
    path.write_text(json.dumps(json.loads(path.read_text()), sort_keys=True))
    assert list(KnowledgeBase.load(path).lessons) == ["b", "a"]

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis.extra.numpy import array_shapes, arrays

from scenetree import SceneError
from scenetree.cite import KnowledgeBase, tally
from scenetree.cite.engine.operators import OPERATORS
from scenetree.samples import synthetic
from tests.cite.blocks import (
    BLACK,
    BLUE,
    GREEN,
    PURPLE,
    RED,
    YELLOW,
    knowing,
    outline,
    scene_of,
    stack,
)

PEN = stack("tool > pen", ("cap", RED), ("body", BLUE))


def score(knowledge, truth, **parameters):
    return tally(knowledge.interpret(truth.image, **parameters).to_scene(), truth)


@pytest.mark.slow
@pytest.mark.parametrize("scenario", ["botanist", "streets", "office", "airports"])
def test_scenarios_are_understood(taught, scenario):
    knowledge = taught(scenario)
    first, *rest = (score(knowledge, synthetic.draw(scenario, seed)) for seed in (2, 3, 5))
    assert sum(rest, first).share >= 0.9


def test_the_description_follows_the_paper(taught):
    result = taught("botanist").interpret(synthetic.draw("botanist", 0))
    text = re.sub(r"\[\d+\] \([01]\.\d{3}\)", "", str(result))
    assert text.startswith("World Consisting of:\n  sky\n")
    assert (
        "\n  tree Of Type:\n    conifer Of Type:\n      Norfolk pine Constructed from:"
        "\n        foliage\n        trunk"
    ) in text


def test_views_are_filled_in_and_named():
    scene = scene_of(stack("car @ front", ("glass", BLUE), ("grille", BLACK)))
    result = knowing(scene).interpret(scene)
    assert re.search(r"car\[\d+\] \S+ Of View:\n +front\[", str(result))
    assert "car @ front/grille" in outline(result.to_scene())


def test_fails_without_relaxation():
    """The cap matches the lid of a jar better, and only its whole can say otherwise."""
    knowledge = knowing(scene_of(PEN, stack("jar", ("lid", (190, 50, 40)), ("pot", GREEN), 90)))
    truth = scene_of(stack("pen", ("cap", (190, 50, 40)), ("body", BLUE)))
    assert score(knowledge, truth).share == 1
    assert score(knowledge, truth, relaxation=False).wrong == ["cap"]


def test_fails_without_binary_matching(taught):
    knowledge, truth = taught("airports"), synthetic.draw("airports", 1)
    assert sum(region.name == "plane" for region in truth.regions) == 2
    assert score(knowledge, truth).share == 1
    assert score(knowledge, truth, binary_matching=False).share < 0.9


@pytest.mark.parametrize(("seed", "start"), [(1, "Norfolk pine"), (3, "pencil pine")])
def test_fails_without_resegmentation(taught, seed, start):
    knowledge, truth = taught("botanist"), synthetic.draw("botanist", seed)
    segmenter = knowledge[start].segmenters[0].name
    assert score(knowledge, truth, segmenter=segmenter).share == 1
    assert score(knowledge, truth, segmenter=segmenter, resegmentation=False).share < 0.7


def test_a_resegmented_node_keeps_its_history_as_in_figure_10(taught):
    knowledge = taught("botanist")
    coarse = knowledge["Norfolk pine"].segmenters[0].name
    result = knowledge.interpret(synthetic.draw("botanist", 2), segmenter=coarse)
    [oak] = result.find("oak")
    cut = next(step for step in result.log if step.operator == "resegmentation")
    assert cut.note.startswith(f"[{oak.id}] 1 → 2")
    assert oak.region.history[0] == coarse and len(set(oak.region.history)) > 1
    before = [weight for iteration, weight in oak.best.history if iteration < cut.iteration]
    after = [weight for iteration, weight in oak.best.history if iteration >= cut.iteration]
    assert before and min(after) < max(before) and after[-1] > 0.95


def test_stepping_is_deterministic_and_equals_running(taught):
    knowledge, image = taught("streets"), synthetic.draw("streets", 2).image
    stepped = knowledge.interpret(image, run=False)
    while stepped.step():
        assert str(stepped).startswith("World")
        for node in stepped.state.graphs.elements.values():
            if node.hypotheses:
                assert sum(each.weight for each in node.hypotheses.values()) == pytest.approx(1)
    ran = knowledge.interpret(image)
    assert (stepped.log, str(stepped)) == (ran.log, str(ran)) and stepped.stable
    assert list(ran.profile) == [operator.name for operator in OPERATORS]
    assert all(timing.seconds > 0 for timing in ran.profile.values())
    assert sum(timing.runs for timing in ran.profile.values()) == len(ran.log)
    assert any(ran.scene_graph.in_degree(node) > 2 for node in ran.scene_graph), "rival cliques"


def test_work_is_limited():
    scene = scene_of(PEN)
    result = knowing(scene).interpret(scene, steps=3)
    assert len(result.log) == 3 and not result.stable
    result.reset()
    assert result.log == []


def test_what_matches_nothing_is_unknown():
    scene = scene_of(PEN, stack("novel", ("a", YELLOW), ("b", PURPLE), 120))
    found = outline(knowing(scene_of(PEN)).interpret(scene).to_scene())
    assert found == ["floor", "pen", "pen/body", "pen/cap", "unknown", *["unknown/unknown"] * 2]


def test_a_missing_part_is_hypothesised():
    result = knowing(scene_of(PEN)).interpret(scene_of(("body", BLUE, (44, 20, 68, 44))))
    assert re.search(r"cap\[\d+\] \S+ missing", str(result))
    assert outline(result.to_scene()) == ["floor", "pen", "pen/body"]


def test_a_part_of_the_wrong_shape_is_found_from_its_whole():
    truth = scene_of(("pen", [("cap", RED, (36, 2, 44, 100)), ("body", BLUE, (44, 40, 68, 64))]))
    result = knowing(scene_of(PEN)).interpret(truth, unknown=0.01)
    assert any(step.operator == "occluded parts" for step in result.log)
    assert result.explain(result.find("body")[0]).parents[0].subject.startswith("pen")


def test_a_part_cut_in_two_is_one_disconnected_region():
    bar = ("bar", YELLOW, (10, 95, 110, 107))
    plank = ("plank", GREEN, (50, 60, 70, 140))
    result = knowing(scene_of(bar), scene_of(plank)).interpret(scene_of(plank, bar))
    assert outline(result.to_scene()) == ["bar", "floor", "plank"]
    assert result.find("plank")[0].mask.box == pytest.approx(plank[2], abs=1)


def test_cliques_stay_bounded_among_dozens_of_like_parts():
    def cart(row, left):
        wheels = [
            ("wheel", BLACK, (row + 14, left + at, row + 26, left + at + 12)) for at in (0, 18, 36)
        ]
        return "cart", [("bed", RED, (row, left, row + 14, left + 48)), *wheels]

    shape = (260, 320)
    carts = [cart(10 + 40 * row, 10 + 60 * column) for row in range(6) for column in range(5)]
    truth = scene_of(*carts, shape=shape)
    result = knowing(scene_of(carts[0], shape=shape)).interpret(truth)
    assert tally(result.to_scene(), truth).share == 1
    assert len(result.scene_graph) < 4 * len(truth.regions)


def test_an_explanation_names_features_relations_parents_children_and_the_second(taught):
    result = taught("airports").interpret(synthetic.draw("airports", 1))
    plane = next(node for whole in result.objects for node in whole.members if node.members[2:])
    why = result.explain(plane.id)
    assert sorted(each.subject.split("[")[0] for each in why.children) == [
        "fuselage",
        "tail",
        "wings",
    ]
    assert why.parents[0].fit > 0.8 and not why.parents[0].subject.startswith("World")
    assert len(why.relations) == 4 and "distance" in why.relations[0].detail
    assert why.second.fit < why.weight
    tail = result.explain(result.find("tail")[0], "tail")
    assert len(tail.features) == 12 and "illumination" in repr(tail)
    assert all(repr(result.explain(node)) for node in result.state.graphs.every_node)
    with pytest.raises(SceneError, match="no hypothesis 'cat'"):
        result.explain(plane, "cat")


@settings(max_examples=25)
@given(arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=40)))
def test_any_image_is_covered_exactly_once(pixels):
    for knowledge in (KnowledgeBase("published"), knowing(scene_of(PEN), strategies="published")):
        result = knowledge.interpret(pixels)
        assert result.stable
        assert (sum(node.mask.to_array().astype(int) for node in result.objects) == 1).all()


@pytest.mark.parametrize(
    "parameters", [{"speed": 1}, {"damping": 2}, {"steps": 1.5}, {"segmenter": "magic"}]
)
def test_bad_parameters_are_refused(parameters):
    with pytest.raises(SceneError, match=next(iter(parameters))):
        KnowledgeBase("published").interpret(np.zeros((4, 4)), **parameters)

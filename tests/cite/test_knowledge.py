import dataclasses

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

from scenetree import Scene, SceneError
from scenetree.cite import KnowledgeBase, LeastGeneralization, SeedGrowing, find_strategies, tally
from tests.cite.blocks import BLUE, GREEN, RED, YELLOW, knowing, outline, scene_of, stack
from tests.names import AWKWARD_NAMES

SQUARE = (30, 120, 60, 150)
PEN = stack("pen", ("lid", RED), ("body", BLUE))
BOTTLE = stack("bottle", ("lid", GREEN), ("body", YELLOW), left=70)
QUICK = dataclasses.replace(
    find_strategies("published"), name="quick", segmenters=[SeedGrowing(0.14)]
)


def titles(concepts):
    return sorted(concept.title for concept in concepts)


def best_names(knowledge, scene):
    return {scene[id].name: names[0][0] for id, names in knowledge.name(scene).items()}


def test_a_part_is_a_name_within_its_whole():
    knowledge = knowing(scene_of(PEN, BOTTLE))
    assert knowledge["pen", "lid"] == knowledge["Lid of PEN "] != knowledge["bottle", "lid"]
    with pytest.raises(SceneError, match="could be any of"):
        knowledge["lid"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_concept_taught_alone_and_in_wholes_is_shared(order):
    knowledge = knowing(*[scene_of(PEN, BOTTLE), scene_of(("lid", RED, SQUARE))][::order])
    assert knowledge["lid"].not_always_part_of and knowledge["lid"].examples == 3
    assert titles(knowledge["lid"].wholes) == ["bottle", "pen"]
    assert "*lid[" in repr(knowledge)
    twin = knowledge.separate("lid", "bottle")
    assert (twin.examples, knowledge["pen", "lid"].examples) == (1, 2)


def test_descriptions_build_types_and_views():
    names = ["tree > oak", "tree > broadleaf > oak", "tree > plane", "craft > plane", "car @ front"]
    names += ["me@example.org", "a->b"]
    things = [(name, RED, (10, 25 * at, 30, 25 * at + 20)) for at, name in enumerate(names)]
    knowledge = knowing(scene_of(*things, floor=None), strategies=QUICK)
    assert knowledge["oak"].general.general == knowledge["tree"]
    assert knowledge["oak"].examples == 2
    assert knowledge["tree", "plane"] != knowledge["craft", "plane"]
    assert titles(knowledge["car"].views) == ["car @ front"]
    assert "me@example.org" in knowledge and "a->b" in knowledge
    assert {link for *_, link in knowledge.graph.edges(data="link")} == {
        "part-of",
        "type-of",
        "view-of",
    }


def test_teaching_an_image_again_replaces_its_lesson():
    scene = scene_of(PEN, ("typo > bolt", GREEN, SQUARE))
    knowledge = knowing(scene)
    scene.rename(scene.find("typo > bolt")[0], "nut")
    key = knowledge.learn(scene)
    assert titles(knowledge) == ["body of pen", "floor", "lid of pen", "nut", "pen"]
    assert knowledge["pen"].examples == 1
    knowledge.forget(key)
    assert len(knowledge) == 0


def test_a_rejection_is_a_negative_example():
    knowledge = knowing(scene_of(("nut", GREEN, SQUARE)))
    scene = scene_of(("nut", (50, 160, 60), (30, 20, 60, 55)))
    assert knowledge.interpret(scene).find("nut")
    mask = scene.find("nut")[0].mask
    knowledge.learn(Scene(scene.image), rejected=[("nut", mask)])
    assert not knowledge.interpret(scene).find("nut")
    assert knowledge.interpret(scene_of(("nut", GREEN, SQUARE))).find("nut")


def test_rename_merge_move_and_remove():
    scene = scene_of(PEN, BOTTLE, ("nut", GREEN, SQUARE))
    knowledge = knowing(scene)
    earlier = knowledge.interpret(scene)
    knowledge.rename("pen", "marker")
    knowledge.move("marker", "stationery")
    assert "stationery[" in str(knowledge.interpret(scene)) and "pen[" in str(earlier)
    knowledge.move("nut", "bottle", "part-of")
    assert titles(knowledge["nut"].wholes) == ["bottle"]
    bottle = knowledge["bottle"]
    knowledge.merge(bottle, "marker")
    assert bottle.name == "marker" and knowledge["marker", "lid"].examples == 2
    knowledge.remove("stationery")
    assert knowledge["marker"].general is None
    knowledge.remove("marker")
    assert titles(knowledge) == ["floor"]
    assert set(outline(earlier.run().to_scene())) >= {"floor", "unknown"}


def test_a_refused_edit_changes_nothing():
    knowledge = knowing(scene_of(PEN))
    before = repr(knowledge)
    for edit in (
        lambda: knowledge.move("pen", "lid", "part-of"),
        lambda: knowledge.merge("lid", "pen"),
        lambda: knowledge.rename("pen", " "),
        lambda: knowledge.remove(0),
        lambda: knowledge.configure("pen", matcher="guess"),
        lambda: knowledge.forget("never taught"),
        lambda: knowledge.learn(Scene(shape=(4, 4))),
        lambda: knowledge.learn(scene_of((" > ".join("abcdefgh" * 30), RED, SQUARE))),
    ):
        with pytest.raises(SceneError):
            edit()
        assert repr(knowledge) == before


def test_segmenters_are_learned_and_inherited(taught):
    knowledge = taught("botanist")
    assert knowledge["pencil pine"].segmenters[0] != knowledge["plane tree"].segmenters[0]
    assert knowledge["oak", "trunk"].segmenters == knowledge["oak"].segmenters
    assert knowledge["conifer"].segmenters == knowledge[0].segmenters
    knowledge.configure("tree", segmenter=SeedGrowing(0.4).name)
    assert knowledge["conifer"].segmenters == [SeedGrowing(0.4)]


def test_a_concept_can_have_another_matcher_which_its_parts_inherit():
    class Blind(LeastGeneralization):
        def match(self, points, labels):
            return np.zeros((len(points), len(labels)))

    strategies = dataclasses.replace(QUICK, matchers={"elg": LeastGeneralization, "blind": Blind})
    scene = scene_of(PEN, BOTTLE)
    knowledge = knowing(scene, strategies=strategies)
    knowledge.configure("pen", matcher="blind")
    assert isinstance(knowledge["pen", "lid"].unary_matcher, Blind)
    result = knowledge.interpret(scene)
    assert result.find("bottle") and not result.find("pen")


def test_naming_ignores_the_names_and_uses_relations():
    def lamp(names, left):
        return scene_of(stack(names[0], (names[1], RED), (names[2], RED), left))

    knowledge = knowing(lamp(["lamp", "shade", "foot"], 20))
    scene = lamp(["a", "b", "c"], 90)
    hidden = scene.add("d")
    names = knowledge.name(scene)
    assert names.pop(hidden.id) == []
    assert {scene[id].name: ranked[0][0] for id, ranked in names.items()} == {
        "floor": "floor", "a": "lamp", "b": "shade", "c": "foot",
    }  # fmt: skip
    assert all(0.5 < ranked[0][1] <= 1 for ranked in names.values())
    assert not any(KnowledgeBase("published").name(scene).values())


def test_what_the_parts_leave_uncovered_is_learned_too():
    scene = scene_of(stack("man", ("head", RED), ("coat", BLUE)))
    scene.remove(scene.find("coat")[0])
    knowledge = knowing(scene)
    found = knowledge.interpret(scene).to_scene()
    assert outline(found) == ["floor", "man", "man/head"]
    assert found.find("man")[0].extent.area == pytest.approx(48 * 24, rel=0.05)
    assert best_names(knowledge, scene) == {"floor": "floor", "man": "man", "head": "head"}


descriptions = some.lists(some.sampled_from(["a", "b", "c", "A"]), min_size=1, max_size=3).flatmap(
    lambda terms: some.sampled_from([" > ".join(terms), " @ ".join(terms)])
)
edits = some.tuples(
    some.sampled_from(["merge", "separate", "remove", "type-of", "view-of", "part-of"]),
    some.integers(0, 20),
    some.integers(0, 20),
)


@settings(max_examples=30)
@given(
    some.lists(some.tuples(*[descriptions] * 3), min_size=1, max_size=4),
    some.lists(edits, max_size=4),
)
def test_any_teaching_and_editing_leaves_a_sound_knowledge_base(tmp_path_factory, wholes, edits):
    knowledge = KnowledgeBase(QUICK)
    for at, (whole, top, bottom) in enumerate(wholes):
        thing = stack(whole, (top, RED), (bottom, BLUE), left=5 + at % 2, row=5)
        knowledge.learn(scene := scene_of(thing, shape=(60, 40)))
    for kind, *picks in edits:
        one, other = (
            (knowledge.concepts or ["none"])[pick % (len(knowledge) or 1)] for pick in picks
        )
        try:
            if kind.endswith("-of"):
                knowledge.move(one, other, kind)
            else:
                getattr(knowledge, kind)(*(one, other)[: 1 + (kind != "remove")])
        except SceneError:
            continue
    assert nx.is_directed_acyclic_graph(knowledge.graph)
    path = tmp_path_factory.getbasetemp() / "sound.json"
    knowledge.save(path)
    loaded = KnowledgeBase.load(path, QUICK)
    assert (repr(loaded), loaded.lessons) == (repr(knowledge), knowledge.lessons)
    assert loaded.name(scene) == knowledge.name(scene)
    result = loaded.interpret(scene)
    assert result.stable and str(result) == str(knowledge.interpret(scene))


def test_a_description_comes_back_as_taught_while_it_is_true():
    scene = scene_of(("age > 65", RED, SQUARE), floor=None)
    knowledge, [region] = knowing(scene, strategies=QUICK), scene.regions
    assert knowledge["age > 65"] == knowledge["65"] and "size > 65" not in knowledge
    assert knowledge.name(scene)[region.id][0][0] == "65"
    assert knowledge.name(scene, as_taught=True)[region.id][0][0] == "age > 65"
    assert knowledge.interpret(scene).to_scene(as_taught=True).find("age > 65")
    knowledge.move("65", "weight")
    assert knowledge.name(scene, as_taught=True)[region.id][0][0] == "65"


@pytest.mark.parametrize("name", [*AWKWARD_NAMES, "two\nlines \x1b[2J"])
def test_a_name_stays_one_concept_on_one_line(name):
    scene = scene_of((name, RED, SQUARE))
    knowledge = knowing(scene, strategies=QUICK)
    result = knowledge.interpret(scene)
    [node] = result.find(name)
    assert titles(knowledge) == sorted([name, "floor"]) and result.to_scene().find(name)
    assert repr(knowledge).count("\n") == repr(result).count("\n") == 2
    assert "\x1b" not in f"{knowledge}{result}{result.explain(node)}{knowledge[name]}"


def test_bad_arguments_are_refused_clearly():
    scene = scene_of(PEN)
    knowledge = knowing(scene, strategies=QUICK)
    result = knowledge.interpret(scene)
    for call in (
        lambda: knowledge[()],
        lambda: knowledge[None],
        lambda: knowledge["pen", 1.5],
        lambda: knowledge.move("pen", "a > b"),
        lambda: knowledge.forget([]),
        lambda: knowledge.learn(scene, rejected=["pen"]),
        lambda: knowledge.find_like(scene, "pen"),
        lambda: knowledge.interpret(scene, within="pen"),
        lambda: result.find(3),
        lambda: result.group(result.nodes[0]),
        lambda: result.explain(result.nodes[0], 3),
        lambda: tally(result, scene),
        lambda: SeedGrowing("0.1"),
        lambda: SeedGrowing(0.1, window=0),
        lambda: dataclasses.replace(QUICK, segmenters=[]),
        lambda: KnowledgeBase(["photos"]),
    ):
        with pytest.raises(SceneError):
            call()


def test_a_large_image_is_reduced_and_its_regions_come_back_at_full_size():
    knowledge = knowing(scene_of(("nut", GREEN, SQUARE)), strategies=QUICK)
    large = scene_of(("nut", GREEN, np.multiply(SQUARE, 9)), shape=(1080, 1800))
    result = knowledge.interpret(large)
    [found], [true] = result.to_scene().find("nut"), large.find("nut")
    assert result.picture.shape[1] < 900 and found.extent.iou(true.extent) > 0.96


def test_an_image_keeps_the_key_that_saved_knowledge_bases_have_for_it():
    scene = Scene(np.zeros((20, 30, 3), np.uint8))
    assert KnowledgeBase("published").learn(scene) == "94b5631e651810ac9ef4310f"

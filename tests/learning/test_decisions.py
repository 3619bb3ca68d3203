import cProfile
import hashlib
import pstats

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as some

import scenetree as st
from scenetree.learning import decisions
from scenetree.learning.overlap import MaskIndex
from scenetree.learning.proposals import (
    Stored,
    proposals_path,
    propose,
    read_proposals,
    write_proposals,
)
from scenetree.learning.proposer import proposals_from

SHAPE = (10, 20)


def box(top, left, bottom, right):
    mask = np.zeros(SHAPE, bool)
    mask[top:bottom, left:right] = True
    return mask


def interpretation():
    found = st.Scene(shape=SHAPE)

    def add(name, mask, parent=None):
        return found.add(name, mask, parent, index=-1, attributes={"weight": 0.9})

    car = add("car", box(0, 0, 10, 12))
    add("hub", box(7, 2, 8, 3), add("wheel", box(6, 1, 9, 4), car))
    add("door", box(2, 4, 8, 8), car)
    add("tree", box(0, 10, 10, 16))
    add("unknown", box(0, 16, 10, 20))
    return found


@pytest.fixture
def case():
    scene = st.Scene(shape=SHAPE)
    proposals = proposals_from(interpretation(), scene.tree)
    return scene, proposals, {each.name: each.id for each in proposals}


def negatives(scene, proposals):
    return decisions.wrongly_named(scene.tree, decisions.turned_down(scene.tree, proposals), {})


def names(things):
    return [thing.name for thing in things]


def test_accepting_a_part_accepts_its_wholes_in_one_step(case):
    scene, proposals, id = case
    decisions.accept(scene, proposals, [id["hub"]])
    assert names(scene.regions) == ["car", "wheel", "hub"]
    assert (scene[3].origin.name, scene[3].origin.weight) == ("hub", 0.9)
    assert names(decisions.undecided(scene.tree, proposals)) == ["door", "tree"]
    scene.undo()
    assert scene.regions == []
    assert decisions.undecided(scene.tree, proposals) == proposals


def test_a_proposal_never_covers_or_repeats_a_persons_work():
    scene = st.Scene(shape=SHAPE)
    mine = scene.add("my car", box(0, 0, 10, 11))
    scene.add("my door", box(2, 4, 8, 9), parent=mine)
    before = scene.render(level=1)
    proposals = proposals_from(interpretation(), scene.tree)
    assert names(proposals) == ["wheel", "hub", "tree"]
    decisions.accept(scene, proposals, [0], parts=True)
    assert names(scene.regions) == ["my car", "my door", "wheel", "hub", "tree"]
    assert np.array_equal(scene.render(level=1) == mine.id, before == mine.id)


def test_decisions_are_saved_and_become_negatives(case, tmp_path):
    scene, proposals, id = case
    decisions.reject(scene, proposals, [id["wheel"]])
    scene.rename(decisions.regions_for(scene, proposals, [id["door"]])[0], "window")
    scene.add("sun")
    scene.done = True
    scene.save(tmp_path / "scene.json")
    loaded = st.load(tmp_path / "scene.json")
    assert loaded.tree.nodes == scene.tree.nodes
    wrong = [(whole, name) for whole, name, _ in negatives(loaded, proposals)]
    assert wrong == [("car", "wheel"), ("wheel", "hub"), ("car", "door")]
    assert decisions.outcomes(loaded.tree, proposals) == (5, 1, 1, 1)
    assert names(proposals_from(interpretation(), loaded.tree)) == ["tree"]


def test_only_wrong_names_are_negatives(case):
    scene, proposals, id = case
    decisions.reject(scene, proposals, [id["tree"]])
    scene.add("tree", box(0, 11, 10, 16))
    decisions.accept(scene, proposals, [id["door"], id["wheel"]])
    scene.rename(scene.find("car")[0], "vehicle > Car @ side")
    scene.remove(scene.find("door")[0])
    assert [negative[:2] for negative in negatives(scene, proposals)] == [("car", "door")]


def test_drawing_a_thing_settles_its_proposal(case):
    scene, proposals, _ = case
    scene.add("mine", box(0, 0, 10, 11))
    decisions.accept(scene, proposals, [0], parts=True)
    assert names(scene.regions) == ["mine", "wheel", "hub", "door", "tree"]


@given(some.permutations(range(5)))
def test_the_order_of_accepting_does_not_matter(order):
    scene = st.Scene(shape=SHAPE)
    proposals = proposals_from(interpretation(), scene.tree)
    for position in order:
        decisions.accept(scene, proposals, [proposals[position].id])
    assert names(scene.regions) == names(proposals)


def test_stored_proposals_come_back_or_are_dropped(case, tmp_path):
    _, proposals, _ = case
    path, stored = proposals_path(tmp_path / "a"), Stored(knowledge="k", proposals=tuple(proposals))
    write_proposals(path, stored)
    assert read_proposals(path, SHAPE) == stored
    assert read_proposals(path, (5, 5)) == Stored()
    path.write_bytes(path.read_bytes().replace(b"size", b"sighs"))
    assert read_proposals(path, SHAPE) == Stored()


def test_a_file_with_a_part_before_its_whole_or_a_repeat_is_dropped(case, tmp_path):
    _, proposals, _ = case
    for damaged in (proposals[::-1], proposals + proposals[-1:]):
        write_proposals(proposals_path(tmp_path / "a"), Stored(proposals=damaged))
        assert read_proposals(proposals_path(tmp_path / "a"), SHAPE) == Stored()


def test_a_sign_inside_a_word_does_not_make_two_names_one(case):
    scene, proposals, id = case
    scene.rename(decisions.regions_for(scene, proposals, [id["tree"]])[0], "bush->tree")
    assert [name for _, name, _ in negatives(scene, proposals)] == ["tree"]


def test_a_clear_thing_of_no_class_is_offered_unnamed():
    found, scene = st.Scene(shape=SHAPE), st.Scene(shape=SHAPE)
    found.add("", box(0, 0, 5, 5), attributes={"weight": 0.7})
    proposals = proposals_from(found, scene.tree)
    decisions.reject(scene, proposals, [proposals[0].id])
    assert names(proposals) == [""] and negatives(scene, proposals) == []
    assert proposals_from(found, scene.tree) == []


def test_a_grown_scribble_joins_its_region():
    scene = st.Scene(shape=SHAPE)
    water = scene.add("water", box(1, 1, 2, 5))
    grown = propose("water", st.Mask.from_array(box(0, 0, 10, 9)), 0.9, 0, None, water.id)
    decisions.accept(scene, [grown], [grown.id])
    assert scene.regions == [water] and water.extent.area == 90


def squares(count):
    shape, square = (400, 400), np.ones((3, 3), bool)
    corners = [(4 * (each // 100), 4 * (each % 100)) for each in range(count)]
    return shape, [st.Mask.from_crop(square, corner, shape) for corner in corners]


def test_ten_times_the_proposals_take_ten_times_the_steps():
    def calls(count):
        shape, masks = squares(count)
        scene, profile = st.Scene(shape=shape), cProfile.Profile()
        for mask in masks[::10]:
            scene.add("drawn", mask)
        proposals = [propose("cell", mask, 0.9, 0, 0) for mask in masks]
        with profile:
            decisions.reject(scene, proposals, [each.id for each in proposals[1::10]])
            decisions.accept(scene, proposals, [each.id for each in proposals[2::2]])
            decisions.with_proposals(scene.tree, proposals)
            decisions.accept(scene, proposals, [0], parts=True)
            negatives(scene, proposals)
        assert len(scene.regions) == 0.9 * count
        return pstats.Stats(profile).total_calls

    assert calls(1000) < 12 * calls(100)


@given(some.lists(some.tuples(*[some.integers(0, 19)] * 4), min_size=1, max_size=12))
def test_the_index_misses_no_overlap(boxes):
    things = [propose("", st.Mask.from_array(box(*each)), 1, 0, 0) for each in boxes]
    near = MaskIndex(things).near(things[0].mask)
    assert all(each in near for each in things if each.mask & things[0].mask)


def test_two_proposals_never_share_an_id(monkeypatch):
    expected = names(proposals_from(interpretation(), st.Scene(shape=interpretation().shape).tree))
    same_for_all = hashlib.sha256()
    monkeypatch.setattr(hashlib, "sha256", lambda _: same_for_all)
    tree = st.Scene(shape=interpretation().shape).tree
    proposals = proposals_from(interpretation(), tree)
    assert names(proposals) == expected
    taken = {each.id: each.mask for each in proposals}
    assert proposals_from(interpretation(), tree, taken=taken) == proposals

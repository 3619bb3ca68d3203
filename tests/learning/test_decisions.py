import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as some

import scenetree as st
from scenetree.learning import decisions
from scenetree.learning.proposals import (
    Stored,
    proposals_from,
    proposals_path,
    read_proposals,
    write_proposals,
)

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
    scene.rename(decisions.region_for(scene, proposals, id["door"]), "window")
    scene.add("sun")
    scene.done = True
    scene.save(tmp_path / "scene.json")
    loaded = st.load(tmp_path / "scene.json")
    assert loaded.tree.nodes == scene.tree.nodes
    wrong = [(whole, name) for whole, name, _ in decisions.negatives(loaded, proposals)]
    assert wrong == [("car", "wheel"), ("wheel", "hub"), ("car", "door")]
    assert decisions.tally(loaded.tree, proposals) == decisions.Tally(5, 1, 1, 1)
    assert names(proposals_from(interpretation(), loaded.tree)) == ["tree"]


def test_only_wrong_names_are_negatives(case):
    scene, proposals, id = case
    decisions.reject(scene, proposals, [id["tree"]])
    scene.add("tree", box(0, 11, 10, 16))
    decisions.accept(scene, proposals, [id["door"], id["wheel"]])
    scene.rename(scene.find("car")[0], "vehicle > Car @ side")
    scene.remove(scene.find("door")[0])
    assert [negative[:2] for negative in decisions.negatives(scene, proposals)] == [("car", "door")]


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
    path, stored = tmp_path / "a.jpg.scenetree.json", Stored(knowledge="k", proposals=proposals)
    write_proposals(path, stored)
    assert read_proposals(path, SHAPE) == stored
    assert read_proposals(path, (5, 5)) == Stored()
    proposals_path(path).write_bytes(proposals_path(path).read_bytes().replace(b"size", b"sighs"))
    assert read_proposals(path, SHAPE) == Stored()


def test_a_file_with_a_part_before_its_whole_or_a_repeat_is_dropped(case, tmp_path):
    _, proposals, _ = case
    for damaged in (proposals[::-1], proposals + proposals[-1:]):
        write_proposals(tmp_path / "a.json", Stored(proposals=damaged))
        assert read_proposals(tmp_path / "a.json", SHAPE) == Stored()


def test_a_sign_inside_a_word_does_not_make_two_names_one(case):
    scene, proposals, id = case
    scene.rename(decisions.region_for(scene, proposals, id["tree"]), "bush->tree")
    assert [name for _, name, _ in decisions.negatives(scene, proposals)] == ["tree"]

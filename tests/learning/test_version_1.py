"""Folders that were taught with version 1 of the knowledge base, and its ledger.

In ``published``, 1.png is no longer done and refused.png has a rejected nut. Then "nut" was
renamed "washer" and put under "metal", and "cap" was removed, which left the regions' names alone.
"""

import shutil
from pathlib import Path

import pytest

import scenetree as st
from scenetree.learning.knowledge_file import knowledge_problems
from scenetree.models.weights import Weights
from tests.learning.folders import concepts_of, editor_on, files_in, mark, names, negatives_of
from tests.networks import stand_in_networks

CONCEPTS = {"bolt": 1, "metal": 0, "metal > washer": 1}


def copy_of(name, tmp_path):
    return shutil.copytree(Path(__file__).with_name("version_1") / name, tmp_path / name)


def test_it_opens_whole_and_unchanged(tmp_path):
    folder = copy_of("published", tmp_path)
    before, learner = files_in(folder), st.Learner(folder)
    assert concepts_of(learner) == CONCEPTS and negatives_of(learner) == ["washer"]
    assert learner.curve().proposed.to_dict() == {"0.png": 0, "refused.png": 1}
    assert knowledge_problems(folder) == [] and files_in(folder) == before
    editor = st.annotate(folder, start="new.png", segments="gradient")
    assert names(editor.proposals) == ["bolt"] and editor.knowledge.lessons


def test_it_is_taught_again_as_it_was_edited(tmp_path):
    learner = st.Learner(copy_of("published", tmp_path))
    assert list(learner.learn(progress=False).results) == ["0.png", "refused.png"]
    assert concepts_of(learner) == CONCEPTS and negatives_of(learner) == ["washer"]
    mark(learner, True, "1.png")
    assert concepts_of(learner) == CONCEPTS | {"metal > washer": 2}


def test_without_its_ledger_no_image_gets_two_lessons(tmp_path):
    folder = copy_of("published", tmp_path)
    shutil.rmtree(folder / ".scenetree")
    learner = st.Learner(folder)
    learner.learn(progress=False)
    assert list(learner.knowledge.lessons) == ["0.png", "refused.png"]


@pytest.mark.slow
def test_lessons_of_photos_name_at_once_and_propose_when_taught_again(tmp_path):
    folder = copy_of("photos", tmp_path)
    scene = st.load(folder / "0.png")
    knowledge = st.cite.KnowledgeBase.load(folder / "scenetree-knowledge.json")
    assert [ranked[0][0] for ranked in knowledge.name(scene).values()] == names(scene.regions)
    with pytest.raises(st.SceneError, match="needs a finished image"):
        knowledge.interpret(scene)

    with stand_in_networks():
        (learner := st.Learner(folder)).propose(progress=False)
        assert {"nut", "bolt"} <= {*names(learner.knowledge.interpret(scene).to_scene().regions)}
    assert concepts_of(learner) == {"bolt": 1, "metal": 0, "metal > nut": 1}


@pytest.mark.slow
@stand_in_networks()
@pytest.mark.parametrize("photo_at_hand", [True, False])
def test_the_editor_teaches_it_again_or_says_what_it_needs(tmp_path, monkeypatch, photo_at_hand):
    monkeypatch.setattr(Weights, "fetch", lambda *_: tmp_path)
    folder = copy_of("photos", tmp_path)
    shutil.copy(folder / "0.png", folder / "new.png")
    for path in () if photo_at_hand else list(folder.glob("0.png*")):
        path.unlink()
    editor = editor_on(folder, "new.png")
    assert concepts_of(st.Learner(folder)) == {"bolt": 1, "metal": 0, "metal > nut": 1}
    assert bool(editor.proposals) == photo_at_hand
    assert ("needs a finished image" in editor._learning._state["trouble"]) != photo_at_hand

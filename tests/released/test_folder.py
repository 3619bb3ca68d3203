"""A folder as release 0.1.0 wrote it opens whole.

`folder/` was made by that release from small copies of the coffee sample, and is never rewritten.
"""

import hashlib
import os
import shutil
from pathlib import Path

import pytest

import scenetree as st

REGIONS = ["cup", "inside", "coffee", "handle", "teaspoon", "saucer", "table"]
CONCEPTS = {"crockery", *REGIONS}
NUMBERED = ["cup", "saucer", "napkin", "coffee", "handle", "inside", "teaspoon", "table"]


@pytest.fixture
def photos(tmp_path, monkeypatch):
    copy = shutil.copytree(Path(__file__).with_name("folder"), tmp_path / "released").resolve()
    # A spare is named after the path of the file that it stands in for.
    (spare,) = (copy / "unsaved").iterdir()
    when, _, rest = spare.name.split(".", 2)
    key = hashlib.sha256(os.fsencode(copy / "photos/d.jpg.scenetree.json")).hexdigest()[:24]
    spare.rename(spare.with_name(f"{when}.{key}.{rest}"))
    monkeypatch.setenv("SCENETREE_UNSAVED", str(copy / "unsaved"))
    return copy / "photos"


def names(scene):
    return [region.name for region in scene.regions]


def concepts(photos):
    return {concept.name for concept in st.Learner(photos).knowledge} - {"(rest)"}


def test_scenes_and_versions(photos):
    editor = st.annotate(photos, knowledge=False)
    scene = editor.scene
    assert scene.done and names(scene) == REGIONS
    assert scene.find("cup")[0].attributes == {"clean": True}
    masks = [region.extent for region in scene.regions]
    editor.restore(editor.versions[0])
    assert not scene.done and "spoon" in names(scene)
    assert [region.extent for region in scene.regions] == masks


def test_a_spare_reaches_its_file(photos):
    assert names(st.load(photos / "d.jpg")) == ["in a spare", "napkin"]
    st.Dataset(photos)["d.jpg"].save()
    assert b"in a spare" in (photos / "d.jpg.scenetree.json").read_bytes()


def test_a_conflict_copy_is_found_and_whole(photos):
    (copy,) = photos.glob("c.jpg.conflict-*")
    assert names(st.load(copy)) == ["in a conflict", "napkin"]
    problems = st.Dataset(photos).check(progress=False).problems
    assert any(kind == "conflict" and "c.jpg" in message for kind, message in problems)


def test_class_numbers_last(photos, tmp_path):
    data = st.Dataset(photos)
    assert data.classes[:8] == NUMBERED and data.preset_labels == NUMBERED[:3]
    data.vocabulary.add("ant")
    data.export(tmp_path / "out", "yolo", progress=False)
    assert st.formats.read(tmp_path / "out").classes[:8] == NUMBERED


def test_the_knowledge_base_and_its_record(photos):
    learner = st.Learner(photos)
    assert concepts(photos) == CONCEPTS and learner.knowledge["cup"].general.name == "crockery"
    assert len(learner.knowledge.lessons) == 2 and learner.knowledge["cup"].examples == 2
    assert learner.curve()["drawn"].to_dict() == {"a.jpg": 7, "day/b.jpg": 7}


@pytest.mark.slow
def test_a_renaming_is_taken_back(photos):
    data = st.Dataset(photos)
    report = data.undo_rename()
    assert (report.regions, report.failures) == (2, {})
    assert data.classes[6] == "spoon" and len(data.find("spoon")) == 2
    assert concepts(photos) == CONCEPTS - {"teaspoon"} | {"spoon"}


@pytest.mark.slow
def test_it_is_taught_again_and_proposes(photos):
    learner = st.Learner(photos)
    assert not learner.learn(progress=False).failures
    assert len(learner.knowledge.lessons) == 2 and concepts(photos) == CONCEPTS
    assert "cup" in names(learner.knowledge.interpret(photos / "e.jpg").to_scene())

import shutil
import subprocess
import sys
from itertools import count

import pytest

import scenetree as st
from scenetree.learning import decisions
from scenetree.learning.proposals import FIRST_ID, Proposal
from scenetree.learning.renaming_notes import note_paths
from scenetree.scene import SceneWarning
from scenetree.scene.tree import Origin
from scenetree.storage import saving, scene_files
from tests.formats.scenes import box, names_in, street_folder


def refusals(scene):
    return decisions.wrongly_named(scene.tree, decisions.turned_down(scene.tree, []), {})


def test_merging_labels_reaches_every_file_and_can_be_undone_past_later_edits(data):
    live = data["a2.jpg"]
    data.folder.image_path("a10.jpg").unlink()
    data.preset_labels = ["person", "wheel", "car"]
    report = data.rename(["car", "wheel"], "vehicle")
    assert (report.images, report.regions) == (3, 9)
    assert names_in(data) == {"vehicle": 9, "person": 3}
    assert (live[1].name, data.preset_labels) == ("vehicle", ["person", "vehicle"])

    live.rename(1, "van")
    live.add("vehicle", box(0, 0, 2, 2))
    assert st.Dataset(data.folder.root).undo_rename().regions == 8
    assert names_in(data) == {"wheel": 6, "person": 3, "car": 2, "van": 1, "vehicle": 1}
    assert data.preset_labels == ["person", "wheel", "car"]
    for refused in (data.undo_rename, lambda: data.rename("bus", "coach")):
        with pytest.raises(st.SceneError):
            refused()


def test_a_renaming_leaves_alone_a_file_that_changes_meanwhile(tmp_path, monkeypatch):
    street_folder(tmp_path / "made", "a.jpg", "b.jpg", "c/d.jpg")
    data = st.Dataset(shutil.copytree(tmp_path / "made", tmp_path / "copy"))
    path, lock = data.folder.annotation_path("b.jpg"), scene_files.folder_lock
    theirs = path.read_bytes().replace(b"person", b"rider")

    def lock_after_their_save(*place, **options):
        path.write_bytes(theirs)
        return lock(*place, **options)

    monkeypatch.setattr(scene_files, "_FILES_PER_LOCK", 2)
    monkeypatch.setattr("loky.cpu_count", lambda: 1)
    monkeypatch.setattr(scene_files, "folder_lock", lock_after_their_save)
    report = data.rename("car", "van")
    assert (report.images, list(report.failures), path.read_bytes()) == (2, ["b.jpg"], theirs)
    assert data.undo_rename().regions == 2 and names_in(data)["car"] == 3


def test_one_undo_takes_back_a_renaming_that_was_interrupted_and_finished(tmp_path, monkeypatch):
    data, replace = street_folder(tmp_path, "a.jpg", "b.jpg"), saving.save
    before = names_in(data)

    def only_the_first(path, *contents, **options):
        if path.name.startswith("b"):
            raise OSError("No space left on device")
        replace(path, *contents, **options)

    with monkeypatch.context() as patch:
        patch.setattr(saving, "save", only_the_first)
        assert data.rename("car", "van").regions == 1
    assert data.rename("car", "van").regions == data.undo_rename().regions - 1 == 1
    assert names_in(data) == before


def test_a_deleted_image_does_not_block_undoing(tmp_path):
    data = street_folder(tmp_path, "a.jpg", "b.jpg")
    data.rename("car", "van"), data.rename("van", "bus")
    for path in list(tmp_path.glob("a.jpg*")):
        path.unlink()
    assert "deleted since" in repr(data.undo_rename())
    assert not data.undo_rename().failures and names_in(data)["car"] == 1


def test_renaming_a_label_is_no_correction_of_a_proposal(data):
    scene = data[0]
    with scene.history.edit("accept"):
        scene.tree.update(1, origin=Origin(7, "car", 0.9))
    data.rename("car", "auto")
    assert st.load(data.folder.annotation_path("a2.jpg")).tree[1].origin == Origin(7, "auto", 0.9)


def test_proposals_that_were_turned_down_follow_a_renaming(data):
    scene = data[0]
    proposal = Proposal(
        id=FIRST_ID, parent=1, name="wheel", mask=scene[1].extent, weight=1, within=0
    )
    decisions.reject(scene, [proposal], [FIRST_ID])
    with scene.history.edit("accept"):
        scene.tree.update(4, origin=Origin(7, "wheel", 0.9))
    data.rename("wheel", "tyre")
    assert [each[:2] for each in refusals(scene)] == [("car", "tyre"), ("", "tyre")]
    data.undo_rename()
    assert [each[:2] for each in refusals(scene)] == [
        ("car", "wheel"),
        ("", "wheel"),
    ]


def test_class_numbers_outlast_new_labels_renaming_and_merging(data, tmp_path_factory):
    def exported():
        target = tmp_path_factory.mktemp("export")
        data.export(target)
        return st.formats.read(target).classes

    data.preset_labels = ["wheel"]
    assert exported() == ["wheel", "car", "person"]
    data.preset_labels = ["bus", "wheel"]
    data[0].add("ant", box(0, 0, 2, 2))
    assert exported() == data.classes == ["wheel", "car", "person", "bus", "ant"]
    data.rename("car", "auto")
    data.rename("wheel", "person")
    assert exported() == ["wheel", "auto", "person", "bus", "ant"]
    data.undo_rename(), data.undo_rename()
    assert exported() == ["wheel", "car", "person", "bus", "ant"]


def test_a_number_given_after_a_renaming_outlasts_its_undoing(data, tmp_path_factory):
    data.rename("car", "auto")
    data.export(tmp_path_factory.mktemp("export"))
    data.undo_rename()
    assert data.classes == ["car", "person", "wheel"]


@pytest.mark.slow
def test_the_knowledge_base_follows_a_renaming_and_its_undoing(data):
    learner = st.Learner(data.folder)
    learner.learn(strategies="published", progress=False)
    with learner.file.editing() as knowledge:
        knowledge.move("car", "vehicle")

    def concepts():
        saved = st.cite.KnowledgeBase.load(learner.file.path)
        described = {saved.taxonomy.description(concept.id) for concept in saved}
        return described - {"vehicle", "(rest)"}

    before = concepts()
    assert before == {"vehicle > car", "wheel", "person"}
    for where, old, new, expected in [
        (data, "car", "auto", {"vehicle > auto", "wheel", "person"}),
        (data, "car", "Car", {"vehicle > Car", "wheel", "person"}),
        (data, "person", "car", {"vehicle > car", "wheel"}),
        (data.filter(name="a2*"), "wheel", "tyre", before | {"tyre"}),
    ]:
        assert not where.rename(old, new).failures
        assert concepts() == expected
        assert not data.undo_rename().failures
        assert concepts() == before


def test_undoing_finds_annotations_that_were_moved_or_renumbered(data):
    root = data.folder.root
    data["a10.jpg"].add("person", box(1, 1, 3, 9))
    data["a10.jpg"].rename(1, "person")
    before = {name: [r.name for r in data[name].regions] for name in data.names}
    data.rename(["car", "person"], "thing")
    copy = shutil.copytree(root, root.with_name(root.name + "-copy"))
    (copy / "night").rename(copy / "evening")
    for old, new in [("a2", "x"), ("a10", "a2"), ("x", "a10")]:
        for path in list(copy.glob(f"{old}.jpg*")):
            path.rename(copy / path.name.replace(old, new, 1))
    moved = st.Dataset(copy)
    assert not moved.undo_rename().failures
    after = moved.regions.groupby("image")["name"].agg(list).to_dict()
    assert after == {
        "a10.jpg": before["a2.jpg"],
        "a2.jpg": before["a10.jpg"],
        "evening/c.jpg": before["night/c.jpg"],
    }


@pytest.mark.parametrize("trouble", ["damaged", "away"])
def test_one_bad_file_blocks_no_undo_and_is_restored_once_it_is_back(data, trouble):
    before = names_in(data)
    data.rename("car", "van"), data.rename("van", "bus")
    copy = shutil.copytree(data.folder.root, f"{data.folder.root}-copy")
    data = st.Dataset(copy)
    path = data.folder.annotation_path("a2.jpg")
    content = path.read_bytes()
    path.write_bytes(content[:50]) if trouble == "damaged" else path.unlink()
    assert data.undo_rename().regions == data.undo_rename().regions == 2
    path.write_bytes(content)
    data.undo_rename()
    assert names_in(data) == before
    with pytest.raises(st.SceneError, match="no renaming"):
        data.undo_rename()


KILLED = """
import os, sys
import scenetree as st
replace, left = os.replace, int(sys.argv[2])
def dying(*paths):
    global left
    if (left := left - 1) < 0:
        os._exit(9)
    replace(*paths)
os.replace = dying
st.Dataset(sys.argv[1]).rename("car", "auto")
"""


@pytest.mark.slow
def test_a_killed_renaming_resumes_to_the_same_end(data, tmp_path_factory):
    learner = st.Learner(data.folder)
    learner.learn(strategies="published", progress=False)
    learner.knowledge.move("car", "vehicle")
    data.vocabulary.add("car", color="red")
    for writes in count(1, 2):
        copy = shutil.copytree(data.folder.root, tmp_path_factory.mktemp("killed") / "photos")
        if not subprocess.run([sys.executable, "-c", KILLED, copy, str(writes)]).returncode:
            break
        resumed = st.Dataset(copy)
        assert not resumed.rename("car", "auto").failures
        assert st.Learner(copy).knowledge["auto"].general.name == "vehicle"
        assert [each.name for each in resumed.vocabulary] == ["auto"]
        assert not list(copy.rglob("*.tmp"))
        assert resumed.undo_rename().regions == 3
    assert writes > 5


def test_a_merge_and_its_undoing_carry_the_classes_whole(data):
    vocabulary = data.vocabulary
    vocabulary.add("car", color="red", key="c")
    vocabulary.add("person", color="blue", counted=False)
    vocabulary.add("wheel", wholes=["car", "person"])
    vocabulary.fix_numbers([])
    before = list(vocabulary)
    data.rename(["person", "car"], "thing")
    thing, wheel = vocabulary
    assert (thing.number, thing.color, thing.key, wheel.wholes) == (1, "#ff0000", "c", ("thing",))
    data.undo_rename()
    assert list(vocabulary) == before


def test_a_class_without_regions_can_be_renamed(data):
    data.vocabulary.add("bus")
    data.rename("bus", "coach")
    assert [each.name for each in data.vocabulary] == ["coach"]


@pytest.mark.parametrize("new", ["", "two\nlines"])
def test_a_name_that_cannot_be_a_preset_is_given_and_taken_back(data, new):
    data.preset_labels = ["car", "wheel"]
    assert data.rename("car", new).regions == 3 and data.preset_labels == ["wheel"]
    assert data.undo_rename().regions == 3 and data.preset_labels == ["car", "wheel"]


def test_a_damaged_note_holds_up_no_other_renaming(data):
    data.rename("car", "van"), data.rename("wheel", "tyre")
    note_paths(data.folder.annotations)[0].write_text("{")
    with pytest.warns(SceneWarning, match="cannot be taken back"):
        data.undo_rename()
        data.rename("person", "walker")
    assert names_in(data).keys() == {"car", "tyre", "walker"}


def test_undoing_keeps_labelmes_lines_and_later_removals(data):
    (labels := data.folder.root / "labels.txt").write_text("__ignore__\n_background_\ncar\nbus\n")
    data.rename("car", "van")
    data.vocabulary.remove("bus")
    data.undo_rename()
    assert labels.read_text() == "__ignore__\n_background_\ncar\n"


def test_no_number_is_given_twice_when_a_name_goes_twice(data):
    data.vocabulary.fix_numbers(["car", "wheel", "zebra"])
    data.vocabulary.remove("zebra")
    data.rename("wheel", "zebra"), data.rename("zebra", "car")
    assert data.vocabulary.add("new").number == 4

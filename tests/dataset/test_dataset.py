import os
import shutil
import sys
import tempfile

import pytest
from hypothesis import given, settings

import scenetree as st
from scenetree.dataset import table
from scenetree.learning import decisions
from scenetree.learning.proposals import FIRST_ID, Proposal
from scenetree.scene import SceneWarning
from scenetree.scene.tree import Origin
from scenetree.storage import scene_files
from tests.formats.scenes import box, ragged_scene, save_photo, seeds, street_folder


@pytest.fixture
def data(tmp_path):
    save_photo(tmp_path / "new.jpg")
    street_folder(tmp_path, "night/c.jpg", done=False)
    return street_folder(tmp_path, "a2.jpg", "a10.jpg")


def names_in(data):
    return data.regions["name"].value_counts().to_dict()


def test_scenes_are_live_and_can_be_filtered(data):
    assert data.names == ["a2.jpg", "a10.jpg", "new.jpg", "night/c.jpg"]
    assert [len(scene.regions) for scene in data] == [4, 4, 0, 4]
    data["new.jpg"].add("bus", box(0, 0, 5, 5))
    assert data.filter(label="bus").names == ["new.jpg"]
    assert data.filter(done=True).names == ["a2.jpg", "a10.jpg"]
    assert data.filter(done=False).filter(name="night/*").names == ["night/c.jpg"]
    assert len(data.filter(lambda scene: len(scene.children) == 2).regions) == 12
    assert data.images["progress"].tolist() == ["done", "done", "started", "started"]
    assert "4 images, 2 done, 2 started\n  13 regions, 4 labels\n  wheel (6)" in repr(data)
    train, val = data.split(0.25)
    assert (len(train), sorted(train.names + val.names)) == (3, sorted(data.names))


def test_wheels_that_are_part_of_a_car_and_more_than_half_hidden(data):
    data[0].add("wheel", box(3, 22, 5, 24), index=-1)
    found = data.find("wheel", part_of="car").query("hidden > 0.5")
    assert found[["image", "id", "hidden"]].to_numpy().tolist() == [
        [name, 3, 0.75] for name in ("a2.jpg", "a10.jpg", "night/c.jpg")
    ]
    assert data.find("bus", part_of="car").empty
    assert list(data.filter(name="none").regions) == list(found)


@pytest.mark.filterwarnings("ignore::scenetree.scene.SceneWarning")
@settings(max_examples=25)
@given(seeds)
def test_the_table_says_what_each_scene_does(seed):
    scene = ragged_scene(seed)
    with tempfile.TemporaryDirectory() as folder:
        scene.save(f"{folder}/a.png.scenetree.json")
        rows = st.Dataset(folder).regions.set_index("id")
    own = scene.to_dataframe()
    shared = [column for column in own if column in rows]
    assert len(shared) == 12
    assert rows[shared].to_csv() == own[shared].to_csv()


def test_only_changed_files_are_read_again_and_the_cache_can_be_deleted(data, monkeypatch):
    monkeypatch.setattr(table, "_FILES_PER_GROUP", 1)
    expected, read, original = data.regions, [], table.read_document
    monkeypatch.setattr(table, "read_document", lambda path: read.append(path) or original(path))
    assert st.Dataset(data.folder.root).regions.equals(expected) and not read
    data[0].rename(1, "van")
    assert names_in(data)["van"] == 1 and 0 < len(read) < 3
    data[0].rename(1, "car")
    shutil.rmtree(os.environ["SCENETREE_CACHE"] + "/arrays")
    assert st.Dataset(data.folder.root).regions.equals(expected)


def test_a_damaged_file_is_passed_with_a_warning_and_a_missing_image_is_not_lost(data):
    data.folder.annotation_path("a2.jpg").write_text("{")
    data.folder.image_path("a10.jpg").unlink()
    data = st.Dataset(data.folder.root)
    with pytest.warns(SceneWarning, match="1 damaged file"):
        assert set(data.regions["image"]) == {"a10.jpg", "night/c.jpg"}
    with pytest.warns(SceneWarning, match="a2.jpg"):
        assert [scene.name for scene in data] == ["new.jpg", "c.jpg", "a10.jpg"]
    with pytest.raises(st.SceneError, match="missing"):
        data["a10.jpg"].rename(1, "van")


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
    path, lock = data.folder.annotation_path("b.jpg"), scene_files.backups.folder_lock
    theirs = path.read_bytes().replace(b"person", b"rider")

    def lock_after_their_save(beside):
        path.write_bytes(theirs)
        return lock(beside)

    monkeypatch.setattr(scene_files, "_FILES_PER_LOCK", 2)
    monkeypatch.setattr("loky.cpu_count", lambda: 1)
    monkeypatch.setattr(scene_files.backups, "folder_lock", lock_after_their_save)
    report = data.rename("car", "van")
    assert (report.images, list(report.failures), path.read_bytes()) == (2, ["b.jpg"], theirs)
    assert data.undo_rename().regions == 2 and names_in(data)["car"] == 3


def test_one_undo_takes_back_a_renaming_that_was_interrupted_and_finished(tmp_path, monkeypatch):
    data, replace = street_folder(tmp_path, "a.jpg", "b.jpg"), scene_files._replace
    before = names_in(data)

    def only_the_first(path, *contents):
        if path.name.startswith("b"):
            raise OSError("No space left on device")
        replace(path, *contents)

    with monkeypatch.context() as patch:
        patch.setattr(scene_files, "_replace", only_the_first)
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
    assert [each[:2] for each in decisions.negatives(scene, [])] == [("car", "tyre"), ("", "tyre")]
    data.undo_rename()
    assert [each[:2] for each in decisions.negatives(scene, [])] == [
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


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_unicode_costs_nothing(tmp_path):
    name = os.fsdecode(b"caf\xe9 50%20.jpg")
    data = street_folder(tmp_path / "in", "a.jpg", name)
    assert set(data.regions["image"]) == set(data.images.index) == {"a.jpg", name}
    assert (data.rename("car", " van ").regions, names_in(data)["van"]) == (2, 2)
    assert data.undo_rename().regions == 2
    assert not data.check()
    for format in st.formats.WRITABLE:
        assert not data.export(tmp_path / format, format).failures
        assert "caf_ 50%20.jpg" in [scene.name for scene in st.formats.read(tmp_path / format)]

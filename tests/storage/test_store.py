import errno
import gc
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image

import scenetree as st
from scenetree.scene import SceneWarning, native
from scenetree.storage import annotation_file, autosave, unsaved, versions
from scenetree.storage.folder import Folder
from scenetree.widgets.editor.messages import Recover
from scenetree.widgets.editor.recovery import recover

EVERYTHING = np.ones((6, 8), bool)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "photos").mkdir()
    for name in ("a.jpg", "a.png"):
        Image.new("RGB", (8, 6), "teal").save(tmp_path / "photos" / name)
    return Folder(tmp_path / "photos")


def names(scene):
    return [region.name for region in scene.regions]


def annotate_elsewhere(folder, name):
    """Add a region to a.jpg as another kernel would, leaving the save to its exit."""
    code = "import sys; from scenetree.storage.folder import Folder; "
    code += "Folder(sys.argv[1]).open('a.jpg').scene.add(sys.argv[2])"
    subprocess.run([sys.executable, "-c", code, folder.root, name], check=True)


def test_every_edit_is_saved_and_images_do_not_collide(folder):
    scene = folder.open("a.jpg").scene
    assert folder.open("a.jpg").scene is scene
    assert not folder.annotation_path("a.jpg").exists()
    scene.add("kept", EVERYTHING)
    scene.add("undone")
    assert names(st.load(folder.annotation_path("a.jpg"))) == ["undone", "kept"]
    scene.undo()
    folder.open("a.png").scene.add("other")
    assert names(st.load(folder.image_path("a.jpg"))) == ["kept"]
    assert Folder(folder.root).names == ["a.jpg", "a.png"]
    assert folder.survey("a.png") == ("started", ["other"])


def test_a_moved_folder_opens(folder, tmp_path):
    apart = Folder(folder.root, tmp_path / "notes")
    for each in (folder, apart):
        each.open("a.jpg").scene.add("thing")
        each.open("a.jpg").flush()
    moved = shutil.move(folder.root, tmp_path / "moved")
    gc.collect()
    for each in (Folder(moved), Folder(moved, tmp_path / "notes")):
        scene = each.open("a.jpg").scene
        assert names(scene) == ["thing"]
        assert scene.image.shape == (6, 8, 3)


def test_two_folders_cannot_share_one_annotation(folder, tmp_path):
    Folder(folder.root, tmp_path / "notes").open("a.jpg").scene.add("thing")
    (tmp_path / "other").mkdir()
    Image.new("RGB", (8, 6), "red").save(tmp_path / "other" / "a.jpg")
    with pytest.raises(st.SceneError, match="another image"):
        Folder(tmp_path / "other", tmp_path / "notes").open("a.jpg")


@pytest.mark.parametrize(("keep", "lose"), [("mine", "theirs"), ("theirs", "mine")])
def test_a_conflict_loses_nothing(folder, keep, lose):
    annotation = folder.open("a.jpg")
    annotate_elsewhere(folder, "theirs")
    annotation.scene.add("mine")
    with pytest.raises(st.SceneError, match="another kernel"):
        annotation.flush()
    assert names(st.load(annotation.path)) == ["theirs"]
    assert names(st.load(annotation.conflict_copy)) == ["mine"]

    annotation.resolve_conflict(keep)
    assert names(annotation.scene) == names(st.load(annotation.path)) == [keep]
    assert [lose] in [names(st.load(path)) for path in versions.versions(annotation.path)]
    assert versions.conflict_copies(annotation.path) == []
    assert annotation.status.state == "saved"


def test_opening_again_follows_the_file_and_does_not_write_it(folder):
    annotation = folder.open("a.jpg")
    annotate_elsewhere(folder, "theirs")
    written = annotation.path.stat().st_mtime_ns
    with pytest.warns(SceneWarning, match="reloaded"):
        assert names(folder.open("a.jpg").scene) == names(annotation.scene) == ["theirs"]
    annotation.flush()
    assert annotation.path.stat().st_mtime_ns == written


def test_other_line_ends_are_no_conflict(folder):
    annotation = folder.open("a.jpg")
    annotation.scene.add("one")
    annotation.scene.save(annotation.path)
    annotation.path.write_bytes(annotation.path.read_bytes().replace(b"\n", b"\r\n"))
    annotation.scene.add("two")
    assert names(st.load(annotation.path)) == ["two", "one"]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda file, image: file.write_text(file.read_text()[:90]), "damaged"),
        (lambda file, image: file.write_bytes(b""), "damaged"),
        (lambda file, image: file.write_text('{"format": "scenetree", "version": 9}'), "newer"),
        (lambda file, image: Image.new("RGB", (4, 3)).save(image), "4 × 3"),
    ],
)
def test_a_file_that_cannot_be_opened_is_left_alone(folder, spoil, words):
    editor = st.annotate(folder.root)
    earlier = editor.scene
    earlier.add("thing", EVERYTHING)
    earlier.save()
    spoil(editor.path, folder.image_path("a.jpg"))
    content = editor.path.read_bytes()
    with pytest.raises(st.SceneError, match=words):
        st.annotate(folder.root).scene.add("more")
    with pytest.raises(st.SceneError, match="changed elsewhere"):
        earlier.add("more")
    assert editor.path.read_bytes() == content


@contextmanager
def failing_saves(monkeypatch):
    def refuse(*_):
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    with monkeypatch.context() as patch:
        patch.setattr(annotation_file, "write_atomically", refuse)
        yield


def test_a_failed_save_is_kept_elsewhere_until_it_works(folder, monkeypatch):
    annotation = folder.open("a.jpg")
    annotation.scene.add("one")
    annotation.flush()
    with failing_saves(monkeypatch):
        annotation.scene.add("two")
        with pytest.raises(st.SceneError, match=r"Read-only.*edits are kept in"):
            annotation.flush()
        assert names(st.scene.load(annotation.path)) == ["one"]
        assert names(st.load(annotation.path)) == ["two", "one"]
    autosave.flush()
    assert names(st.scene.load(annotation.path)) == ["two", "one"]
    assert annotation.status.state == "saved"
    assert list(folder.spare_files()) == []


def test_undoing_a_failed_save_leaves_no_spare(folder, monkeypatch):
    annotation = folder.open("a.jpg")
    with failing_saves(monkeypatch):
        annotation.scene.add("regretted")
        autosave.flush()
        assert list(folder.spare_files()) == ["a.jpg"]
        annotation.scene.undo()
        annotation.flush()
    assert list(folder.spare_files()) == []


def test_a_spare_never_replaces_a_file_that_has_changed_since(folder):
    mine = st.Scene(folder.image_path("a.jpg"))
    mine.add("mine")
    annotate_elsewhere(folder, "theirs")
    spare = unsaved.keep(
        folder.annotation_path("a.jpg"), None, None, native.Document(mine.tree, None)
    )
    annotation = folder.open("a.jpg")
    assert names(annotation.scene) == ["theirs"]
    assert annotation.other_copies() == [spare]
    recover(annotation, Recover("a.jpg", "use copy"))
    assert names(st.load(annotation.path)) == ["mine"]
    assert annotation.other_copies() == []


def test_the_version_before_a_sitting_can_be_restored(folder):
    annotate_elsewhere(folder, "yesterday")
    editor = st.annotate(folder.root)
    for name in ("today", "later"):
        editor.scene.rename(1, name)
        editor.scene.save()
    assert [names(st.load(path)) for path in editor.versions] == [["yesterday"]]
    editor.restore()
    assert names(st.load(editor.path)) == ["yesterday"]
    editor.scene.undo()
    assert names(editor.scene) == ["later"]


@pytest.mark.filterwarnings("ignore::scenetree.scene.SceneWarning")
def test_undoing_a_reload_or_deleting_the_file_loses_nothing(folder):
    def kept():
        return [names(st.load(path)) for path in versions.versions(annotation.path)]

    annotation = folder.open("a.jpg")
    annotation.scene.add("mine")
    annotation.flush()
    annotate_elsewhere(folder, "theirs")
    folder.open("a.jpg").scene.undo()
    annotation.flush()
    assert kept()[0] == ["theirs", "mine"]

    annotation.path.unlink()
    annotation.flush()
    assert names(st.load(annotation.path)) == ["mine"]
    annotation.path.unlink()
    assert folder.open("a.jpg").scene.regions == []
    assert kept()[0] == ["mine"]


def test_an_interrupted_edit_is_still_saved(folder, monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    annotation = folder.open("a.jpg")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(annotation, "commit", interrupt)
        annotation.scene.add("thing")
    assert names(st.load(annotation.path)) == ["thing"]


def leave_spare(folder, name, label):
    """As a kernel does that ends while the folder cannot be written."""
    scene = st.Scene(folder.image_path(name))
    scene.add(label, EVERYTHING)
    scene.done = True
    document, image = native.Document(scene.tree, scene.image_path), scene.image_path
    return unsaved.keep(folder.annotation_path(name), None, unsaved.image_key(image), document)


def test_whatever_reads_a_folder_sees_its_spares(folder, tmp_path):
    data = st.Dataset(folder.root)
    assert data.regions.empty
    leave_spare(folder, "a.jpg", "car")
    assert names(st.load(folder.image_path("a.jpg"))) == ["car"]
    assert data.regions["name"].tolist() == ["car"]
    assert data.export(tmp_path / "out.json").regions == 1
    assert not folder.annotation_path("a.jpg").exists()
    assert data.rename("car", "van").regions == 1
    assert names(st.scene.load(folder.annotation_path("a.jpg"))) == ["van"]

    leave_spare(folder, "a.png", "bus")
    report = st.Learner(folder).learn(strategies="published", progress=False)
    assert list(report.results) == ["a.jpg", "a.png"]


def test_a_spare_is_not_given_to_another_photo_at_the_same_path(folder):
    spare = leave_spare(folder, "a.jpg", "car")
    Image.new("RGB", (8, 6), "red").save(folder.image_path("a.jpg"))
    assert st.Dataset(folder.root).regions.empty
    annotation = folder.open("a.jpg")
    assert (names(annotation.scene), annotation.other_copies()) == ([], [spare])


def test_a_live_scene_lets_go_of_the_pixels_of_a_replaced_image(folder):
    scene = folder.open("a.png").scene
    assert scene.image[0, 0].tolist() == [0, 128, 128]
    Image.new("RGB", (8, 6), "red").save(folder.image_path("a.png"), compress_level=0)
    assert folder.open("a.png").scene is scene
    assert scene.copy().image[0, 0].tolist() == [255, 0, 0]

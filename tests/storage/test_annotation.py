"""One kernel and its files."""

import gc
import json
import shutil
import stat
import threading

import pytest
from PIL import Image

import scenetree as st
from scenetree._support.cache import content_key
from scenetree.storage import autosave, saving, store, unsaved, versions
from scenetree.storage.folder import Folder
from scenetree.storage.scene_files import put, saved_annotations
from tests.storage.kernels import (
    EVERYTHING,
    SHAPE,
    elsewhere,
    failing_saves,
    kept,
    names,
    open_elsewhere,
    photo_folder,
    save_photo,
)


def test_every_edit_is_saved_and_images_do_not_collide(folder):
    scene = folder.open("a.jpg").scene
    assert folder.open("a.jpg").scene is scene
    assert sorted(path.name for path in folder.root.iterdir()) == ["a.jpg", "a.png"]
    scene.add("kept", EVERYTHING)
    scene.add("undone")
    assert names(st.load(folder.annotation_path("a.jpg"))) == ["undone", "kept"]
    scene.undo()
    folder.open("a.png").scene.add("other")
    assert names(st.load(folder.image_path("a.jpg"))) == ["kept"]
    assert folder.survey("a.png")[:2] == ("started", ["other"])


def test_a_moved_folder_opens(folder, tmp_path):
    for each in (folder, Folder(folder.root, tmp_path / "notes")):
        with elsewhere(each) as scene:
            scene.add("thing")
    moved = shutil.move(folder.root, tmp_path / "moved")
    for each in (Folder(moved), Folder(moved, tmp_path / "notes")):
        scene = each.open("a.jpg").scene
        assert (names(scene), scene.image.shape) == (["thing"], (*SHAPE, 3))


def test_two_folders_cannot_share_one_annotation(folder, tmp_path):
    scene = Folder(folder.root, tmp_path / "notes").open("a.jpg").scene
    scene.add("thing")
    save_photo(tmp_path / "other" / "a.jpg", 7)
    for opening in (Folder.open, open_elsewhere):
        with pytest.raises(st.SceneError, match="another image"):
            opening(Folder(tmp_path / "other", tmp_path / "notes"), "a.jpg")


def test_other_line_ends_are_no_change(folder):
    annotation = folder.open("a.jpg")
    annotation.scene.add("one")
    annotation.scene.save(annotation.path)
    annotation.path.write_bytes(annotation.path.read_bytes().replace(b"\n", b"\r\n"))
    annotation.scene.add("two")
    assert names(st.load(annotation.path)) == ["two", "one"]
    assert annotation.committed.reloads == 0


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda file, image: file.write_text(file.read_text()[:90]), "damaged"),
        (lambda file, image: file.write_bytes(b""), "damaged"),
        (lambda file, image: file.write_text('{"format": "scenetree", "version": 9}'), "newer"),
        (lambda file, image: Image.new("RGB", (4, 3)).save(image), "4 × 3"),
        (lambda file, image: save_photo(image, 7), "another photo"),
    ],
)
def test_a_file_that_cannot_be_opened_is_left_alone(folder, spoil, words):
    earlier = folder.open("a.jpg")
    earlier.scene.add("thing", EVERYTHING)
    earlier.flush()
    spoil(earlier.path, folder.image_path("a.jpg"))
    content = earlier.path.read_bytes()
    with pytest.raises(st.SceneError, match=words):
        store.open_or_blocked(folder, "a.jpg").scene.add("more")
    with pytest.raises(st.SceneError, match="changed elsewhere"):
        earlier.scene.add("more")
    assert earlier.path.read_bytes() == content


@pytest.mark.parametrize("was_open", [False, True])
def test_a_damaged_file_can_be_restored(folder, was_open):
    for name in ("one", "two"):
        with elsewhere(folder) as scene:
            scene.add(name)
    path = folder.annotation_path("a.jpg")
    live = folder.open("a.jpg") if was_open else None
    path.write_text("{")
    (live or store.open_or_blocked(folder, "a.jpg")).restore(versions.versions(path)[0])
    assert names(folder.open("a.jpg").scene) == names(path) == ["one"]
    assert b"{" in [version.read_bytes() for version in versions.versions(path)]


def test_the_version_before_a_session_can_be_restored(folder, monkeypatch):
    monkeypatch.setenv("SCENETREE_USER", "first")
    with elsewhere(folder) as scene:
        scene.add("yesterday", EVERYTHING)
    monkeypatch.setenv("SCENETREE_USER", "second")
    annotation = folder.open("a.jpg")
    annotation.path.chmod(0o600)
    for name in ("today", "later"):
        annotation.scene.rename(1, name)
        annotation.flush()
    (version,) = map(versions.describe, versions.versions(annotation.path))
    assert (version.reason, version.saved_by, version.regions) == ("session", "first", 1)
    assert version.path.stat().st_mode == annotation.path.stat().st_mode
    assert versions.preview(version.path, Image.new("RGB", (8, 6))).getpixel((4, 3)) != (0, 0, 0)
    annotation.restore()
    assert names(annotation.path) == ["yesterday"]
    annotation.scene.undo()
    assert names(annotation.scene) == ["later"]


def test_saving_a_backup_again_and_again_keeps_one_version_of_it(folder, tmp_path):
    scene, backup = folder.open("a.jpg").scene, tmp_path / "backup.json"
    for _ in range(4):
        scene.add("thing")
        scene.save(backup)
    assert (len(names(backup)), kept(backup)) == (4, [["thing"]])


def test_only_the_last_ten_sessions_are_kept(folder):
    path = folder.annotation_path("a.jpg")
    for number in range(12):
        with elsewhere(folder) as scene:
            scene.add("thing")
        if number == 1:
            (oldest,) = versions.versions(path)
            oldest.rename(oldest.with_name(oldest.name.replace("session", "sitting")))
            versions.keep(path, b"{", "unreadable")
    reasons = [versions.describe(each).reason for each in versions.versions(path)]
    assert reasons == ["session"] * 10 + ["unreadable"]


def test_a_deleted_file_is_not_called_saved_and_loses_nothing(folder):
    annotation = folder.open("a.jpg")
    annotation.scene.add("mine")
    annotation.flush()
    annotation.path.unlink()
    annotation.sync()
    assert annotation.status.state == "deleted"
    annotation.flush()
    assert (annotation.status.state, names(annotation.path)) == ("saved", ["mine"])
    annotation.path.unlink()
    assert folder.open("a.jpg").scene.regions == []
    assert kept(annotation.path) == [["mine"]]


def test_an_interrupted_edit_is_still_saved(folder, monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    annotation = folder.open("a.jpg")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(annotation.scene.history, "capture", interrupt)
        annotation.scene.add("thing")
    assert names(st.load(annotation.path)) == ["thing"]


def test_two_threads_never_save_one_scene_at_once(folder, by_hand, monkeypatch):
    annotation, save, waited = folder.open("a.jpg"), saving.save, []
    second = threading.Thread(target=annotation.flush)

    def slow_save(*arguments, **options):
        if threading.current_thread() is not second:
            second.start()
            second.join(0.1)
            waited.append(second.is_alive())
        return save(*arguments, **options)

    monkeypatch.setattr(saving, "save", slow_save)
    annotation.scene.add("thing")
    annotation.flush()
    second.join()
    assert waited == [True]


def test_two_threads_that_open_a_file_get_one_scene(folder, monkeypatch):
    read, opened = store.read_file, []
    second = threading.Thread(target=lambda: opened.append(folder.open("a.jpg")))

    def slow_read(*arguments):
        if threading.current_thread() is not second:
            second.start()
            second.join(0.1)
        return read(*arguments)

    monkeypatch.setattr(store, "read_file", slow_read)
    first = folder.open("a.jpg")
    second.join()
    assert opened == [first]


def test_a_failed_save_is_kept_elsewhere_until_it_works(folder):
    annotation = folder.open("a.jpg")
    annotation.scene.add("one")
    annotation.flush()
    with failing_saves():
        annotation.scene.add("two")
        with pytest.raises(st.SceneError, match=r"denied.*edits are kept in"):
            annotation.flush()
        assert names(annotation.path) == ["one"]
        assert names(st.load(annotation.path)) == ["two", "one"]
    autosave.flush()
    assert names(annotation.path) == ["two", "one"]
    assert (annotation.status.state, folder.recoverable()) == ("saved", {})


def test_undoing_a_failed_save_leaves_no_copy(folder):
    annotation = folder.open("a.jpg")
    with failing_saves():
        annotation.scene.add("regretted")
        autosave.flush()
        assert list(folder.recoverable()) == ["a.jpg"]
        annotation.scene.undo()
        annotation.flush()
    assert folder.recoverable() == {}


def version_1(photo, label):
    height, width = SHAPE
    mask = {"size": SHAPE, "counts": [0, height * width]}
    image = {"file": str(photo), "height": height, "width": width}
    regions = [{"id": 1, "name": label, "parent": None, "mask": mask}]
    receipts = {"browser": {"edit": 3, "made": {"3": 1}}}
    return json.dumps(
        {"format": "scenetree", "version": 1, "image": image, "done": True, "next_id": 2}
        | {"receipts": receipts, "regions": regions}
    )


def leave_copy(folder, name, label):
    """As the first release did when it ended while the folder could not be written."""
    photo, key = folder.image_path(name), unsaved._key(folder.annotation_path(name))
    copy = unsaved.user_folder() / f"1.{key}.{content_key(photo)[:24]}.None.json"
    copy.parent.mkdir(exist_ok=True)
    copy.write_text(version_1(photo, label))
    return copy


def test_whatever_reads_a_folder_sees_its_unsaved_copies(folder, tmp_path):
    data = st.Dataset(folder.root)
    assert data.regions.empty
    leave_copy(folder, "a.jpg", "car")
    assert names(st.load(folder.image_path("a.jpg"))) == ["car"]
    assert data.regions["name"].tolist() == ["car"]
    assert data.export(tmp_path / "out.json").regions == 1
    assert not folder.annotation_path("a.jpg").exists()
    assert data.rename("car", "van").regions == 1
    assert names(folder.annotation_path("a.jpg")) == ["van"]


def test_a_copy_is_found_after_its_folder_was_moved(folder, tmp_path):
    leave_copy(folder, "a.jpg", "car")
    annotation = Folder(folder.root.rename(tmp_path / "moved")).open("a.jpg")
    annotation.flush()
    assert (annotation.recovered, names(annotation.path)) == (True, ["car"])
    assert annotation.receipts["browser"].edit == 3


@pytest.mark.parametrize("changed", ["file", "photo"])
def test_a_copy_is_only_offered_once_its_file_or_photo_has_changed(folder, changed):
    if changed == "file":
        with elsewhere(folder) as scene:
            scene.add("theirs")
    copy = leave_copy(folder, "a.jpg", "mine")
    if changed == "photo":
        save_photo(folder.image_path("a.jpg"), 7)
    annotation = folder.open("a.jpg")
    assert "mine" not in [*names(annotation.scene), *st.Dataset(folder.root).regions["name"]]
    assert annotation.other_copies() == [(copy, "unwritable")]
    annotation.use_copy(annotation.other_copies()[0])
    assert (names(annotation.path), annotation.other_copies()) == (["mine"], [])


def test_old_conflict_copies_and_stranded_edits_are_offered(folder):
    old = folder.root / "a.jpg.conflict-2026-01-02T03-04-05-000006.json"
    old.write_text(version_1("a.jpg", "car"))
    annotation = folder.open("a.jpg")
    stranded = {annotation.offer_copy(annotation.committed.tree, "browser") for _ in range(2)}
    assert annotation.other_copies() == [(old, "conflict"), (*stranded, "stranded")]
    assert folder.open("a.png").other_copies() == []


def test_a_live_scene_lets_go_of_the_pixels_of_a_replaced_image(folder):
    scene = folder.open("a.png").scene
    assert scene.image[0, 0].tolist() != [255, 0, 0]
    Image.new("RGB", SHAPE[::-1], "red").save(folder.image_path("a.png"))
    assert folder.open("a.png").scene is scene
    assert scene.copy().image[0, 0].tolist() == [255, 0, 0]


@pytest.mark.parametrize("name", ["x" * 237 + ".jpg", "猫" * 83 + ".jpg"])
def test_the_longest_names_can_be_saved(tmp_path, by_hand, name):
    folder = photo_folder(tmp_path, name)
    with elsewhere(folder, name) as scene:
        scene.add("first")
    annotation = folder.open(name)
    annotation.scene.rename(1, "mine")
    with elsewhere(folder, name) as scene:
        scene.rename(1, "theirs")
    annotation.sync()
    assert annotation.copy.path.parent == tmp_path
    assert saved_annotations(folder)[name].in_conflict
    annotation.resolve_conflict("mine")
    assert st.Dataset(tmp_path).regions[["image", "name"]].values.tolist() == [[name, "mine"]]
    assert st.load(tmp_path / name).image_path == tmp_path / name


def test_a_private_photo_gets_a_private_annotation(folder):
    folder.image_path("a.jpg").chmod(0o600)
    with elsewhere(folder) as scene:
        scene.add("thing")
    files = folder.annotation_path("a.jpg"), folder.image_path("a.jpg")
    assert len({stat.S_IMODE(path.stat().st_mode) for path in files}) == 1


@pytest.mark.parametrize("is_live", [False, True])
def test_an_import_replaces_work_only_when_asked_and_keeps_it(folder, is_live):
    path = folder.annotation_path("a.jpg")
    with elsewhere(folder) as scene:
        scene.add("mine")
    live = folder.open("a.jpg") if is_live else gc.collect()
    content = version_1("a.jpg", "imported").encode()
    with pytest.raises(saving.ChangedError, match="overwrite"):
        put(path, content, overwrite=False)
    assert put(path, content, overwrite=True) and not put(path, content, overwrite=False)
    assert names(live.scene if is_live else path) == ["imported"]
    assert ["mine"] in kept(path)


def test_a_folders_lists_follow_its_files(folder, tmp_path):
    save_photo(tmp_path / "outside" / "b.jpg", 5)
    (folder.root / "linked").symlink_to(tmp_path / "outside")
    (folder.root / "raw.CR2").touch()
    with elsewhere(folder, "a.png") as scene:
        scene.add("thing")
    folder.image_path("a.png").unlink()
    folder.refresh()
    assert (folder.entries, folder.passed_over) == (["a.jpg", "linked/b.jpg", "a.png"], ["raw.CR2"])


def test_class_labels_have_the_folders_numbers(folder):
    for photo, name in (("a.jpg", "sky"), ("a.png", "road")):
        folder.open(photo).scene.add(name, EVERYTHING)
    numbers = [folder.open(p).scene.to_labels("class").max() for p in ("a.jpg", "a.png", "a.jpg")]
    assert numbers == [1, 2, 1]


def test_a_save_that_raises_holds_up_no_other(folder):
    def broken():
        if faults:
            raise faults[0]

    faults = [KeyError("unforeseen")]
    autosave.schedule(broken)
    (annotation := folder.open("a.jpg")).scene.add("cat")
    failures = autosave.flush()
    faults.clear()
    assert any("unforeseen" in each for each in failures)
    assert names(annotation.path) == ["cat"]

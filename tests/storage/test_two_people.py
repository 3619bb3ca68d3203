"""Two kernels, or a kernel and a script, on one file."""

import threading

import pytest

import scenetree as st
from scenetree.scene import SceneWarning
from scenetree.scene.native import Receipt
from scenetree.storage import presence, unsaved
from tests.storage.kernels import EVERYTHING, elsewhere, kept, names, open_elsewhere

pytestmark = pytest.mark.usefixtures("by_hand")


@pytest.fixture
def both(folder):
    """Two kernels that have the same two regions open."""
    with elsewhere(folder) as scene:
        scene.add("cat", EVERYTHING)
        scene.add("dog", EVERYTHING)
        scene.done = True
    return folder.open("a.jpg"), open_elsewhere(folder)


@pytest.fixture
def clashing(both):
    ours, theirs = both
    ours.scene.rename(1, "mine")
    theirs.scene.rename(1, "theirs")
    theirs.flush()
    with pytest.raises(st.SceneError, match=r"another kernel.*saved it last. Both changed “cat”"):
        ours.flush()
    return both


def test_edits_to_different_regions_merge_even_under_one_id(both):
    ours, theirs = both
    mine = ours.scene.add("mine", EVERYTHING)
    ours.scene.add("my part", parent=mine)
    ours.scene.rename(1, "kitten")
    ours.record("one browser", Receipt(4))
    assert theirs.scene.add("theirs").id == mine.id
    theirs.scene.remove(2)
    theirs.flush()
    ours.flush()
    theirs.sync()
    assert names(ours.scene) == names(theirs.scene) == names(ours.path)
    assert names(ours.path) == ["theirs", "mine", "my part", "kitten"]
    assert (mine.name, ours.scene[3].name) == ("mine", "theirs")
    assert (ours.status.state, theirs.status.state) == ("saved", "saved")
    assert theirs.committed.receipts["one browser"].edit == 4


def test_a_new_region_avoids_the_ids_that_are_already_in_the_file(both):
    ours, theirs = both
    taken = theirs.scene.add("theirs").id
    theirs.flush()
    assert ours.scene.add("mine").id != taken


def test_one_edit_made_in_both_kernels_is_not_doubled(both):
    for annotation in both:
        with annotation.scene.batch():
            annotation.scene.tree.update(annotation.scene.add("once").id, key="browser:1")
        annotation.flush()
    assert names(both[0].path) == ["once", "dog", "cat"]


def test_edits_that_cancel_out_are_saved_and_never_half_merged(both):
    for annotation, last in zip(both, (2, 1), strict=True):
        with annotation.scene.batch():
            slip = annotation.scene.add("slip")
            if last == 2:
                annotation.scene.remove(slip)
            annotation.record("browser", Receipt(last))
        assert annotation.safe_receipts == {}
        annotation.sync()
    assert st.scene.native.read(both[0].path).receipts == {"browser": Receipt(2)}
    assert (both[1].status.state, names(both[0].path)) == ("conflict", ["dog", "cat"])


def test_undo_after_a_reload_takes_back_only_ours(folder):
    annotation = folder.open("a.jpg")
    annotation.scene.add("mine")
    annotation.flush()
    with elsewhere(folder) as scene:
        scene.add("theirs")
    written = annotation.path.stat().st_mtime_ns
    assert names(folder.open("a.jpg").scene) == ["theirs", "mine"]
    assert annotation.path.stat().st_mtime_ns == written
    assert annotation.scene.undo() and not annotation.scene.undo()
    annotation.flush()
    assert names(annotation.path) == ["theirs"]
    assert annotation.scene.redo()
    assert sorted(names(annotation.scene)) == ["mine", "theirs"]


@pytest.mark.parametrize(("keep", "lose"), [("mine", "theirs"), ("theirs", "mine")])
def test_a_conflict_loses_nothing_and_both_screens_end_as_the_file(clashing, keep, lose):
    ours, theirs = clashing
    assert (names(ours.path), names(ours.copy.path)) == (["dog", "theirs"], ["dog", "mine"])
    ours.resolve_conflict(keep)
    theirs.sync()
    assert names(ours.scene) == names(theirs.scene) == names(ours.path) == ["dog", keep]
    assert kept(ours.path).count(["dog", lose]) == 1
    assert (ours.status.state, unsaved.beside(ours.path)) == ("saved", [])


def test_undoing_the_clash_ends_the_conflict(clashing):
    ours, _ = clashing
    ours.scene.undo()
    ours.flush()
    assert (names(ours.scene), unsaved.beside(ours.path)) == (["dog", "theirs"], [])


def test_during_a_conflict_a_data_set_has_what_is_on_screen(clashing, folder, tmp_path):
    data = st.Dataset(folder.root)
    assert data.regions["name"].tolist() == ["dog", "mine"]
    data.export(tmp_path / "out.json")
    exported = (tmp_path / "out.json").read_text()
    assert "mine" in exported and "theirs" not in exported


@pytest.mark.slow
def test_names_of_people_stay_out_of_exports(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("SCENETREE_USER", "annotator-7")
    with elsewhere(folder) as scene:
        scene.add("cat", EVERYTHING)
        scene.done = True
    assert b"annotator-7" in folder.annotation_path("a.jpg").read_bytes()
    for format in st.formats.WRITABLE:
        st.Dataset(folder.root).export(tmp_path / "out" / format, format, progress=False)
    st.load(folder.image_path("a.jpg")).save(tmp_path / "out" / "copy.json")
    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    assert not any(b"annotator-7" in path.read_bytes() for path in files)


def test_work_that_another_program_writes_over_is_kept(both):
    ours, _ = both
    earlier = ours.path.read_bytes()
    ours.scene.add("mine")
    ours.flush()
    ours.path.write_bytes(earlier)
    ours.sync()
    assert (names(ours.scene), kept(ours.path)[0]) == (["dog", "cat"], ["mine", "dog", "cat"])


def test_a_merge_waits_for_a_batch_and_its_listener_may_save(both):
    ours, theirs = both
    theirs.scene.add("theirs")
    theirs.flush()
    ours.scene.on_change(lambda change: change.action == "reload" and ours.scene.save())
    with ours.scene.batch():
        ours.scene.add("mine")
        (poll := threading.Thread(target=ours.sync)).start()
        poll.join()
        assert "theirs" not in names(ours.scene)
    ours.sync()
    assert names(ours.path) == ["theirs", "mine", "dog", "cat"]


def test_a_stale_copy_saves_without_destroying_what_it_has_not_seen(both):
    _, theirs = both
    copy = st.load(theirs.path)
    copy.add("script")
    for _ in range(20):
        theirs.scene.add("new")
    theirs.flush()
    with pytest.warns(SceneWarning, match="changes of both"):
        copy.save(theirs.path)
    assert sorted(names(theirs.path)) == ["cat", "dog", *["new"] * 20, "script"]

    copy.rename(1, "script's")
    theirs.sync()
    theirs.scene.rename(1, "theirs")
    theirs.flush()
    with pytest.raises(st.SceneError, match="left alone"):
        copy.save(theirs.path)
    copy.save(theirs.path, overwrite=True)
    assert "script's" in names(theirs.path) and "theirs" in kept(theirs.path)[0]


def test_a_scene_that_never_saw_a_file_keeps_what_it_replaces(both):
    ours, _ = both
    st.Scene(ours.scene.image_path).save(ours.path)
    assert (names(ours.scene), kept(ours.path)) == ([], [["dog", "cat"]])


def test_others_see_who_has_a_photo_open(both, folder, monkeypatch):
    path = both[0].path
    monkeypatch.setenv("SCENETREE_USER", "a.b/c")
    stop = presence.announce(path)
    assert presence.others(path) == []
    monkeypatch.setattr(presence, "_own", set())
    assert presence.others(path) == ["a.b/c"]
    assert presence.others(folder.annotation_path("a.png")) == []
    stop()
    assert presence.others(path) == []


def test_an_edit_never_lands_on_another_thing_that_took_its_id(tmp_path):
    path = tmp_path / "a.json"
    st.Scene.from_labels([[1, 0]]).save(path)
    stale = st.load(path)
    st.Scene.from_labels([[0, 1]]).save(path)
    stale.rename(1, "the left one")
    with pytest.raises(st.SceneError, match="One replaced"):
        stale.save(path)


@pytest.mark.filterwarnings("ignore::scenetree.scene.SceneWarning")
def test_both_sides_reorderings_are_kept(tmp_path):
    st.Scene.from_labels([range(1, 7)]).save(path := tmp_path / "a.json")
    ours, theirs = st.load(path), st.load(path)
    a, b, c, d, e, f = (each.id for each in ours)
    theirs.move(a, index=2), theirs.save(path)
    ours.move(f, index=4), ours.save(path)
    assert [each.id for each in st.load(path)] == [b, c, a, d, f, e]

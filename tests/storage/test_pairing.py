"""Photos and annotations that are renamed, together or apart."""

import shutil
from itertools import pairwise

import pytest
from PIL import Image

import scenetree as st
from scenetree import cli
from scenetree.scene import SceneWarning
from scenetree.storage import pairing, store
from scenetree.storage.folder import Folder
from tests.storage.kernels import (
    EVERYTHING,
    elsewhere,
    kept,
    names,
    open_elsewhere,
    photo_folder,
    save_photo,
)

pytestmark = pytest.mark.usefixtures("by_hand")
PHOTOS = ["1.jpg", "2.jpg", "day/3.jpg"]


@pytest.fixture(params=["beside", "apart"])
def folder(request, tmp_path):
    """Each photo has one region, which is named after it."""
    root = photo_folder(tmp_path / "photos", *PHOTOS).root
    folder = Folder(root, tmp_path / "notes" if request.param == "apart" else None)
    for name in PHOTOS:
        for _ in range(2):
            with elsewhere(folder, name) as scene:
                scene.done = bool(scene.regions) or not scene.add(name, EVERYTHING)
    return folder


def rotate(*paths):
    """Each file gets the name of the next."""
    last = paths[-1].rename(paths[-1].with_name("last"))
    for old, new in reversed(list(pairwise(paths))):
        old.rename(new)
    last.rename(paths[0])


def encode_again(path):
    with Image.open(path) as image:
        image.load()
    image.save(path, quality=60, comment="edited")


def problems(folder):
    return [kind for kind, _ in st.Dataset(folder.root, folder.annotations).check().problems]


@pytest.mark.parametrize("encoded_again", [False, True])
def test_renumbered_photos_are_noticed_and_paired_again(folder, tmp_path, encoded_again):
    paths = [folder.image_path(name) for name in PHOTOS]
    for path in paths if encoded_again else []:
        encode_again(path)
    assert problems(folder) == []
    rotate(*paths)
    assert problems(folder) == ["wrong photo"] * 3
    assert store.open_or_blocked(folder, "1.jpg").wrong_photo
    with pytest.warns(SceneWarning, match="no photo"):
        assert st.load(folder.annotation_path("1.jpg")).image is None

    assert (
        cli.main(["check", str(folder.root), "--annotations", str(folder.annotations), "--pair"])
        == 0
    )
    assert [names(folder.open(name).scene) for name in PHOTOS] == [
        ["day/3.jpg"],
        ["1.jpg"],
        ["2.jpg"],
    ]
    assert kept(folder.annotation_path("2.jpg"))[-1] == ["1.jpg"]
    assert st.load(folder.annotation_path("1.jpg")).image_path == paths[0]


@pytest.mark.slow
def test_a_wrong_pair_is_never_exported_or_learned_even_straight_after_an_import(tmp_path):
    source = photo_folder(tmp_path / "source", *PHOTOS)
    for name in PHOTOS:
        with elsewhere(source, name) as scene:
            scene.add("thing", EVERYTHING)
            scene.done = True
    st.Dataset(source.root).export(tmp_path / "coco", "coco", progress=False)
    (tmp_path / "photos").mkdir()
    data = st.Dataset(tmp_path / "photos")
    data.import_from(tmp_path / "coco", done=True, progress=False)
    *swapped, _ = data.names
    rotate(*map(data.folder.image_path, swapped))
    exported = data.export(tmp_path / "out.json", progress=False)
    learned = st.Learner(data.folder.root).learn(strategies="published", progress=False)
    assert list(exported.failures) == list(learned.failures) == swapped
    assert data.pair_again().images == 2
    assert not data.check()


def test_an_annotation_in_the_way_is_kept_under_a_name_of_its_own(folder):
    folder.image_path("2.jpg").replace(folder.image_path("1.jpg"))
    report = pairing.pair_again(folder)
    assert (report.images, list(report.failures)) == (1, ["1.jpg"])
    assert names(folder.open("1.jpg").scene) == ["2.jpg"]
    assert names(folder.annotation_path(folder.entries[-1])) == ["1.jpg"]


def test_pairing_that_is_cut_off_is_finished_by_the_next(folder, monkeypatch):
    rotate(*map(folder.image_path, PHOTOS))
    rename, calls = pairing._rename, iter(range(4))
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(pairing, "_rename", lambda *paths: (next(calls), rename(*paths)))
        pairing.pair_again(folder)
    assert pairing.pair_again(folder).images == 2
    assert problems(folder) == []


def test_frames_that_look_alike_are_told_apart(tmp_path):
    frames = [save_photo(tmp_path / f"{n}.jpg", 0, quality=90 + n) for n in range(2)]
    with elsewhere(Folder(tmp_path), "0.jpg") as scene:
        scene.add("thing")
    rotate(*frames)
    with pytest.raises(pairing.WrongPhoto, match=r"now 1\.jpg"):
        Folder(tmp_path).open("0.jpg")


def test_a_retouched_photo_can_be_confirmed(folder):
    save_photo(folder.image_path("1.jpg"), 9)
    assert problems(folder) == ["wrong photo"]
    pairing.confirm(folder, "1.jpg")
    assert (problems(folder), names(folder.open("1.jpg").scene)) == ([], ["1.jpg"])


@pytest.mark.parametrize("renamed", ["subfolder", "pair", "copied pair", "swapped pairs", "root"])
def test_edits_follow_what_is_renamed_while_it_is_open(folder, tmp_path, renamed):
    annotation, now = folder.open("day/3.jpg"), "night/3.jpg"
    annotation.scene.add("before")
    if renamed == "root":
        now = "day/3.jpg"
        folder.root.rename(tmp_path / "pictures")
    elif renamed == "subfolder":
        for root in {folder.root, folder.annotations}:
            (root / "day").rename(root / "night")
    else:
        now = "1.jpg" if renamed == "swapped pairs" else "4.jpg"
        for path_of in (folder.image_path, folder.annotation_path):
            old, new = path_of("day/3.jpg"), path_of(now)
            if renamed == "copied pair":
                shutil.copyfile(old, new)
                old.unlink()
            else:
                rotate(old, new) if new.exists() else old.rename(new)
            annotation.sync()
    annotation.scene.add("after")
    annotation.flush()
    assert folder.open(now) is annotation
    assert names(folder.annotation_path(now)) == ["after", "before", "day/3.jpg"]
    assert problems(folder) == []


def test_an_edit_between_the_two_renamings_is_kept(folder):
    annotation = folder.open("1.jpg")
    folder.annotation_path("1.jpg").rename(folder.annotation_path("4.jpg"))
    annotation.scene.add("between")
    annotation.flush()
    folder.image_path("1.jpg").rename(folder.image_path("4.jpg"))
    annotation.sync()
    assert (names(folder.annotation_path("4.jpg")), problems(folder)) == (["between", "1.jpg"], [])


def test_deleting_a_photo_does_not_send_its_edits_to_its_twin(folder):
    shutil.copyfile(folder.image_path("1.jpg"), folder.image_path("twin.jpg"))
    with elsewhere(folder, "twin.jpg") as scene:
        scene.add("twin")
    annotation = folder.open("1.jpg")
    folder.image_path("1.jpg").unlink()
    annotation.scene.add("more")
    annotation.flush()
    assert names(folder.annotation_path("1.jpg")) == ["more", "1.jpg"]
    assert names(folder.annotation_path("twin.jpg")) == ["twin"]


def test_a_swap_of_annotations_is_never_merged(folder):
    annotation = folder.open("1.jpg")
    annotation.scene.add("mine")
    rotate(folder.annotation_path("1.jpg"), folder.annotation_path("2.jpg"))
    annotation.sync()
    assert (annotation.status.state, names(annotation.path)) == ("conflict", ["2.jpg"])


@pytest.mark.parametrize("place", ["beside", "far/away"])
def test_edits_never_go_to_a_new_folder_under_the_old_name(tmp_path, monkeypatch, place):
    monkeypatch.setenv("SCENETREE_UNSAVED", str(tmp_path / "unsaved"))
    annotation = photo_folder(old := tmp_path / "old", "a.jpg").open("a.jpg")
    annotation.scene.add("before")
    annotation.flush()
    (tmp_path / "far").mkdir()
    new = old.rename(tmp_path / place)
    old.mkdir()
    annotation.scene.add("after")
    annotation.sync()
    assert annotation.status.state == ("saved" if place == "beside" else "unwritable")
    assert not list(old.iterdir())
    assert names(open_elsewhere(Folder(new)).scene) == ["after", "before"]

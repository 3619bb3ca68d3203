"""Exports that are ready to train on, and that never harm what is already there."""

import json
import os

import numpy as np
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as some
from PIL import Image

import scenetree as st
from scenetree.formats import yolo
from scenetree.formats.splits import split
from tests.formats.scenes import box, files_in, save_json, save_photo, street
from tests.interruptions import interrupt_once


def streets(folder, *names):
    return [street(save_photo(folder / name)) for name in names]


def files(folder):
    return list(files_in(folder))


def test_what_a_format_cannot_carry_is_counted(tmp_path):
    scene = street()
    scene.add("door", box(5, 5, 9, 9), scene.find("car")[0], virtual=True)
    assert st.formats.write(scene, tmp_path / "a.json").losses == {}
    report = st.formats.write(scene, tmp_path / "yolo", "yolo", photos=False)
    assert (report.images, report.regions) == (1, 4)
    assert report.losses == {
        "virtual regions left out": 1,
        "part relations left out": 2,
        "regions' attributes left out": 1,
        "regions whose hidden pixels were left out": 2,
    }


def test_a_crowd_is_written_as_coco_writes_one(tmp_path):
    scene = st.Scene(shape=(20, 30))
    scene.add("people", box(0, 0, 20, 2), attributes={"crowd": True})
    st.formats.write(scene, tmp_path / "a.json", polygons=True)
    (crowd,) = json.loads((tmp_path / "a.json").read_bytes())["annotations"]
    assert (crowd["iscrowd"], crowd["segmentation"]["counts"]) == (1, [0, 40, 560])


def test_a_part_of_another_class_shows_as_its_whole(tmp_path):
    scene = street()
    st.formats.write(scene, tmp_path, "label-png", classes=["bus", "car"])
    with Image.open(tmp_path / "labels/train/street.png") as labels:
        assert np.array_equal(labels, 2 * scene.find("car")[0].visible_mask)


def test_a_new_split_leaves_nothing_of_the_old_one(tmp_path):
    scenes, target = streets(tmp_path, *(f"{n}.jpg" for n in range(10))), tmp_path / "out"
    chosen = []
    for seed in (0, 1, 0):
        st.formats.write(scenes, target, "yolo", val=0.3, seed=seed)
        chosen.append(files(target / "images/val"))
        assert sorted(chosen[-1] + files(target / "images/train")) == [s.name for s in scenes]
        assert files(target / "labels/val") == [name[:-3] + "txt" for name in chosen[-1]]
    assert chosen[0] == chosen[2] != chosen[1] and len(chosen[0]) == 3
    assert yaml.safe_load((target / "data.yaml").read_text()) == {
        "train": "images/train",
        "val": "images/val",
        "names": {0: "car", 1: "person", 2: "wheel"},
    }


@pytest.mark.slow
@given(some.lists(some.text(), min_size=3, unique=True), some.floats(0.01, 0.99), some.integers())
def test_a_split_ignores_order_and_a_new_image_moves_at_most_one(names, val, seed):
    before, after = split(names[1:], val, seed), split(names, val, seed)
    assert split(names[::-1], val, seed) == after
    assert set(after.values()) == {"train", "val"}
    assert sum(after[name] != subset for name, subset in before.items()) <= 1


def test_other_peoples_files_are_never_overwritten_unasked_nor_ever_deleted(tmp_path):
    first, second = streets(tmp_path, "a.jpg", "b.jpg")
    with pytest.raises(st.SceneError, match="not empty"):
        st.formats.write(first, tmp_path, "labelme")
    st.formats.write(first, tmp_path, "labelme", overwrite=True)
    os.utime(tmp_path / "a.json", (4e9, 4e9))
    with pytest.raises(st.SceneError, match=r"a\.json was changed"):
        st.formats.write(first, tmp_path, "labelme")
    st.formats.write(second, tmp_path, "labelme", overwrite=True)
    assert files(tmp_path) == ["a.jpg", "b.jpg", "b.json"]
    with pytest.raises(st.SceneError, match="exists"):
        st.formats.write(first, tmp_path / "b.json")


@pytest.mark.parametrize("name", ["../../x.png", "/x.png", "C:\\x.png", "..\\x.png", "a/../../x"])
def test_no_name_leads_out_of_the_target(tmp_path, name):
    scene = st.Scene(np.zeros((4, 4, 3), np.uint8), name=name)
    st.formats.write(scene, tmp_path / "deep/out", "labelme")
    assert files(tmp_path) == ["deep/out/x.json", "deep/out/x.png"]


def test_neither_a_link_nor_a_forged_list_leads_out_of_the_target(tmp_path):
    precious, target = save_photo(tmp_path / "home/precious.png"), tmp_path / "out"
    forged = {"version": 1, "complete": False, "files": ["../home/precious.png", str(precious)]}
    save_json(target / ".scenetree-export.jsonl", forged)
    (target / "link").symlink_to(precious.parent)
    linked, plain = street(), street()
    linked.name = "link/a.png"
    report = st.formats.write([linked, plain], target, "labelme")
    assert "outside" in report.failures["link/a.png"]
    assert files(tmp_path / "home") == ["precious.png"]


def test_images_with_one_stem_do_not_share_a_file(tmp_path):
    report = st.formats.write(streets(tmp_path, "a.jpg", "A.png"), tmp_path / "out", "yolo")
    assert files(tmp_path / "out/labels") == ["train/A_2.txt", "train/a.txt"]
    assert files(tmp_path / "out/images") == ["train/A_2.png", "train/a.jpg"]
    assert report.losses["images renamed to keep their files apart"] == 1


def test_photos_are_copied_as_they_are_unless_a_loader_could_see_them_turned(tmp_path):
    plain, turned = save_photo(tmp_path / "a.jpg"), save_photo(tmp_path / "b.png", (30, 20), 6)
    st.formats.write([street(plain), street(turned)], tmp_path / "out")
    assert (tmp_path / "out/images/train/a.jpg").read_bytes() == plain.read_bytes()
    with Image.open(tmp_path / "out/images/train/b.png") as written:
        assert np.array_equal(written, st.read_image(turned))
        assert not written.getexif()


@pytest.mark.parametrize(
    ("scenes", "options", "reason"),
    [
        ([], {}, "nothing to export"),
        (["a.jpg"], {}, "Only scenes"),
        (street(), {"format": "ade20k"}, "writes coco"),
        (street(), {"format": "voc", "masks": "full"}, "only visible"),
        (street(), {"format": "ann", "level": 1}, "whole trees"),
        (street(), {"level": 0}, "count from 1"),
        (street(), {"level": "1"}, "level is a whole number"),
        (street(), {"classes": "car"}, "classes is a list of names"),
        (street(), {"classes": [1, 2]}, "classes is a list of names"),
        (street(), {"format": ["coco"]}, "writes coco"),
        (street(), {"val": "0.2"}, "between 0 and 1"),
        (None, {}, "scenes has a NoneType"),
        (street(), {"val": 20}, "between 0 and 1"),
        (street(), {"val": 0.2}, "two images"),
    ],
)
def test_choices_that_cannot_be_followed_write_nothing(tmp_path, scenes, options, reason):
    with pytest.raises(st.SceneError, match=reason):
        st.formats.write(scenes, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("format", ["coco", "coco-panoptic", "cvat", "yolo"])
def test_a_resumed_conversion_redoes_the_images_whose_photos_changed(tmp_path, monkeypatch, format):
    source = tmp_path / "source"
    st.formats.write(streets(tmp_path, *(f"{n}.jpg" for n in range(4))), source, format)
    [replaced], [late] = source.rglob("1.jpg"), source.rglob("2.jpg")
    if format != "yolo":  # It states no sizes, so it cannot be read without its photos.
        late.unlink()
    encoded = interrupt_once(monkeypatch, yolo, "encode", at_call=4)
    with pytest.raises(KeyboardInterrupt):
        st.formats.write(st.formats.read(source), tmp_path / "out", "yolo")
    save_photo(replaced, shade=99)
    save_photo(late, shade=50)
    st.formats.write(st.formats.read(source), tmp_path / "out", "yolo")
    assert encoded[4:] == ["1.jpg", "2.jpg", "3.jpg"]
    st.formats.write(st.formats.read(source), tmp_path / "whole", "yolo")
    assert files_in(tmp_path / "out") == files_in(tmp_path / "whole")

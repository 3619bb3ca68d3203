import queue

import numpy as np
import pytest
from PIL import Image

import scenetree as st
from scenetree.scene.crops import SIDE, crops
from tests.formats.scenes import box, street_folder
from tests.names import AWKWARD_NAMES


@pytest.mark.parametrize("name", ["a.jpg", "a.png", "a.bmp", "a.tif", "a.webp"])
def test_a_crop_shows_the_photo(tmp_path, name):
    (crop,) = crops(street_folder(tmp_path, name)[0], [1, 99], {1: "white"}).values()
    pixels = np.asarray(crop.convert("L"))
    assert pixels.shape == (SIDE, SIDE) and pixels.min() < 10 and pixels.max() > 245


def test_each_awkward_name_has_its_own_bar_and_gallery(tmp_path):
    data, names = street_folder(tmp_path, "a.jpg"), [*AWKWARD_NAMES, "two\nlines\x1b[2J"]
    for name in names * 3:
        data[0].add(name, box(0, 0, 2, 2))
    overview = data.plot()
    assert len(set(overview.figures["classes"].marks[0].x)) == len(names) + 3
    for name in names:
        overview._chooser.label = f"{name} (3)"
        assert [tile.name for tile in overview.gallery._tiles] == [name] * 3
    data.rename(AWKWARD_NAMES[0], names[-1])
    assert r"two\nlines\x1b[2J (6)" in repr(data)


def test_bad_arguments_are_named(tmp_path):
    data = street_folder(tmp_path, "a.jpg")
    for words, call in {
        "label='car'": lambda: data.filter("car"),
        "one name": lambda: data.find(["car", "bus"]),
        "name": lambda: data.rename(7, "car"),
        "rows": lambda: data.gallery(data.images),
        "number": lambda: data[:2],
        "threshold": lambda: st.Hierarchy.from_labels([[0, 1]]).cut(float("nan")),
    }.items():
        with pytest.raises((st.SceneError, TypeError), match=words):
            call()


def test_stripes_show_on_a_photo_of_the_regions_own_colour(tmp_path):
    Image.new("RGB", (40, 40), "#bbddaa").save(tmp_path / "a.png")
    scene, whole = st.Dataset(tmp_path)[0], np.ones((40, 40), bool)
    back, front = (scene.add(name, whole, color="#bbddaa") for name in ("back", "front"))
    hidden, seen = (
        np.asarray(crop.convert("L"))[20:-20, 20:-20]
        for crop in crops(scene, [back.id, front.id], {1: "#bbddaa", 2: "#bbddaa"}).values()
    )
    assert np.ptp(hidden) > 60 and np.ptp(seen) < 10


def crop_names(gallery):
    sent = queue.Queue()
    gallery._grid.send = lambda message, buffers=None: sent.put(message)
    gallery._handle({"type": "page", "page": 0})
    return [sent.get(timeout=60)["name"] for _ in sent.get()["tiles"]]


def test_in_a_conflict_the_gallery_shows_what_is_on_screen(tmp_path):
    Image.new("RGB", (8, 6)).save(tmp_path / "a.png")
    data = st.Dataset(tmp_path)
    scene = data[0]
    region = scene.add("car", np.ones((6, 8)))
    scene.save()
    path = scene.annotation.path
    with scene.batch():
        scene.rename(region, "mine")
        path.write_text(path.read_text().replace('"car"', '"theirs"'))
    gallery = data.gallery()
    assert scene.annotation.status.state == "conflict"
    assert crop_names(gallery) == ["mine"]


def test_the_gallery_shows_no_crop_of_another_photo(tmp_path):
    st.samples.copy_photos(tmp_path, "coins")
    data = st.Dataset(tmp_path)
    data[0].add("coin", np.ones(data[0].shape))
    gallery = data.gallery()
    assert crop_names(gallery) == ["coin"]
    Image.effect_noise(data[0].shape[::-1], 60).save(tmp_path / "coins.png")
    assert crop_names(gallery) == [None]

import json
import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as some
from PIL import Image

import scenetree as st
from scenetree.scene import FileError, SceneError
from scenetree.storage.class_list import Class
from scenetree.storage.vocabulary import CLASSES_FILE, Vocabulary
from tests.names import AWKWARD_NAMES


def numbers(vocabulary):
    return {each.name: each.number for each in vocabulary}


def test_a_class_is_kept_whole_for_another_kernel(tmp_path):
    Vocabulary(tmp_path).add(
        " window ", color="red", key="W", wholes="facade", attributes={"open": [True, False]}
    )
    Vocabulary(tmp_path).add("sky", counted=False)
    window, sky = Vocabulary(tmp_path)
    assert window == Class("window", 1, "#ff0000", "w", ("facade",), True, {"open": (True, False)})
    assert (sky.number, sky.counted) == (2, False)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"key": "1"}, "cannot share the key"),
        ({"key": "ab"}, "one letter or digit"),
        ({"color": "reddish"}, "not a colour"),
        ({"colour": "red"}, "unknown field `colour`"),
        ({"number": 10**9}, "from 1 to 65,535"),
        ({"attributes": {"a": "b"}}, "attributes"),
    ],
)
def test_a_bad_class_is_refused_and_changes_nothing(tmp_path, fields, cause):
    (vocabulary := Vocabulary(tmp_path)).add("door", key=1)
    with pytest.raises(SceneError, match=cause):
        vocabulary.add("window", **fields)
    assert numbers(Vocabulary(tmp_path)) == {"door": 1}


def test_a_file_written_by_hand_is_followed(tmp_path):
    vocabulary, path = Vocabulary(tmp_path), tmp_path / CLASSES_FILE
    assert not list(vocabulary)
    written = {"closed": True, "classes": ["sky", {"name": "road", "number": 4, "color": "Gray"}]}
    path.write_text(json.dumps(written, indent=1), "utf-8-sig", newline="\r\n")
    assert vocabulary.closed and numbers(vocabulary) == {"sky": 5, "road": 4}
    path.write_text('{"classes": ["sky", "sky "]}')
    for use in (lambda: list(vocabulary), lambda: vocabulary.add("car")):
        with pytest.raises(FileError, match=f"{CLASSES_FILE}: 'sky' is listed twice"):
            use()


def test_released_numbers_and_labels_migrate(tmp_path):
    (tmp_path / "class_numbers.json").write_text('{"version": 1, "classes": ["wheel", "car"]}')
    (tmp_path / "labels.txt").write_text("__ignore__\nbus\ncar\n")
    assert numbers(Vocabulary(tmp_path)) == {"wheel": 1, "car": 2, "bus": 3}
    Vocabulary(tmp_path).fix_numbers(["ant"])
    assert numbers(Vocabulary(tmp_path)) == {"wheel": 1, "car": 2, "bus": 3, "ant": 4}
    assert not (tmp_path / "class_numbers.json").exists()


def test_a_removed_class_leaves_labels_txt_and_keeps_its_number(tmp_path):
    vocabulary = Vocabulary(tmp_path)
    vocabulary.presets = ["a", "b"]
    vocabulary.fix_numbers([])
    vocabulary.remove("b")
    assert vocabulary.add("c").number == 3 and vocabulary.presets == ["a"]
    assert vocabulary.add("b").number == 2


def test_an_import_keeps_its_colours_and_ids_but_not_over_ours(tmp_path):
    (vocabulary := Vocabulary(tmp_path)).add("car", color="red")
    vocabulary.take_in([Class("bus", None, "#000001", coco_id=6), Class("car", color="#000002")])
    vocabulary.take_in([Class("van", coco_id=6)])
    kept = [(each.name, each.number, each.color, each.coco_id) for each in vocabulary]
    assert kept[:2] == [("car", 1, "#ff0000", None), ("bus", 2, "#000001", 6)]
    assert vocabulary["van"].coco_id is None


def test_a_typed_name_keeps_a_colour_of_its_own_without_being_listed(tmp_path):
    water = Vocabulary(tmp_path).colors(["water"], keep=True)["water"]
    colors = Vocabulary(tmp_path).colors(["water", *map(str, range(300))])
    assert colors["water"] == water and len(set(colors.values())) == 301
    assert not (tmp_path / CLASSES_FILE).exists()


def test_classes_added_at_once_are_all_kept(tmp_path):
    def add(prefix):
        for n in range(8):
            Vocabulary(tmp_path).add(f"{prefix}{n}")

    threads = [threading.Thread(target=add, args=[prefix]) for prefix in "abc"]
    for step in ("start", "join"):
        for thread in threads:
            getattr(thread, step)()
    assert len(Vocabulary(tmp_path)) == 24


@settings(max_examples=20)
@given(
    some.lists(
        some.sampled_from(AWKWARD_NAMES)
        | some.text('aé "\\', min_size=1).map("{}.".format).map(str.strip)
    )
)
def test_any_name_survives_the_file(tmp_path_factory, chosen):
    folder = tmp_path_factory.mktemp("classes")
    Vocabulary(folder).take_in(Class(name, wholes=(name,)) for name in chosen)
    assert [each.wholes for each in Vocabulary(folder)] == [(n,) for n in dict.fromkeys(chosen)]


def test_odd_names_of_regions_are_numbered_for_good(tmp_path):
    Vocabulary(tmp_path).fix_numbers([" car ", "car", "two\nlines", " "])
    assert numbers(Vocabulary(tmp_path)) == {"car": 1, "two\nlines": 2}


def test_a_renamed_name_keeps_its_colour_and_its_place(tmp_path):
    (vocabulary := Vocabulary(tmp_path)).colors(["a", "b", "c"], keep=True)
    a, b, c = vocabulary.colors("abc").values()
    vocabulary.follow({"b": "z"})
    assert list(vocabulary.colors("acz").items()) == [("a", a), ("z", b), ("c", c)]


def test_a_class_has_one_colour_in_all_pictures_of_a_folder_that_no_editor_opened(tmp_path):
    for image, names in ("a.png", ["door", "window"]), ("b.png", ["window"]):
        Image.new("RGB", (20, 10)).save(tmp_path / image)
        scene = st.Scene(tmp_path / image)
        for name in names:
            scene.add(name, st.Mask.from_crop(np.ones((10, 20)), (0, 0), scene.shape))
        scene.save(tmp_path / f"{image}.scenetree.json")
    first, second = (scene.draw().getpixel((10, 5)) for scene in st.Dataset(tmp_path))
    assert first == second

"""What a data set means survives an import and an export."""

import json
import os
import stat

import numpy as np
import pytest
import yaml
from PIL import Image

import scenetree as st
from scenetree.cli import main
from tests.formats.scenes import box, files_in, save_json, save_photo, save_text, street_folder

SQUARE = [[2, 2, 10, 2, 10, 8, 2, 8]]
LINE = "1 0.1 0.1 0.5 0.1 0.5 0.5\n"


def coco(path, images, categories, annotations):
    """`images` are names by id, `annotations` an image's id and a category's, and maybe more."""
    for id, name in images.items():
        save_photo(path.parent / name, shade=(id + 7 * len(path.parent.name)) % 200)
    content = {
        "images": [{"id": id, "file_name": name} for id, name in images.items()],
        "categories": categories,
        "annotations": [
            {"image_id": image, "category_id": category, "segmentation": SQUARE} | dict(*more)
            for image, category, *more in annotations
        ],
    }
    return save_json(path, content)


@pytest.fixture
def data(tmp_path):
    (tmp_path / "ours").mkdir()
    return st.Dataset(tmp_path / "ours")


@pytest.fixture
def roboflow(tmp_path):
    categories = [{"id": 0, "name": "yard", "supercategory": "none"}]
    categories += [
        {"id": n, "name": name, "supercategory": "yard"} for n, name in [(1, "bus"), (2, "van")]
    ]
    for split in ("train", "valid", "test"):
        images = {0: f"{split}0.jpg", 1: f"{split}1.jpg"}
        coco(
            tmp_path / f"theirs/{split}/_annotations.coco.json",
            images,
            categories,
            [(0, 2), (1, 1)],
        )
    return tmp_path / "theirs"


def splits_in(path):
    return sorted((scene.image_path.stem, scene.split) for scene in st.formats.read(path))


@pytest.mark.parametrize("format", st.formats.WRITABLE)
def test_train_validation_and_test_stay_apart(roboflow, data, tmp_path, format):
    assert data.import_from(roboflow, done=True).splits == {"train": 2, "val": 2, "test": 2}
    assert data.export(tmp_path / "out", format).splits == {"train": 2, "val": 2, "test": 2}
    st.formats.write(st.formats.read(roboflow), tmp_path / "converted", format)
    assert splits_in(tmp_path / "out") == splits_in(tmp_path / "converted") == splits_in(roboflow)
    assert {split for _, split in splits_in(roboflow)} == {"train", "val", "test"}


def test_a_share_for_validation_never_takes_a_test_image(roboflow, data, tmp_path):
    for split in ("train", "test"):
        data.import_from(roboflow / split, done=True)
    data.export(tmp_path / "out", "yolo", val=0.5)
    assert list(files_in(tmp_path / "out/images/test")) == ["test0.jpg", "test1.jpg"]
    training, validation = data.split(0.5)
    assert validation.names == list(files_in(tmp_path / "out/images/val"))
    assert sorted(training.names + validation.names) == ["train0.jpg", "train1.jpg"]
    assert yaml.safe_load((tmp_path / "out/data.yaml").read_text()) == {
        **{split: f"images/{split}" for split in ("train", "val", "test")},
        "names": {0: "bus", 1: "van"},
    }


def test_a_folder_that_is_merely_called_test_is_no_split(tmp_path):
    path = coco(tmp_path / "test/test.json", {1: "a.jpg"}, [{"id": 1, "name": "a"}], [(1, 1)])
    assert splits_in(path) == splits_in(path.parent) == [("a", None)]


def test_subfolders_named_after_splits_count_without_an_import(tmp_path):
    street_folder(tmp_path / "in", "train/a.jpg", "test/a.jpg").export(tmp_path / "out", "yolo")
    assert list(files_in(tmp_path / "out/images")) == ["test/a.jpg", "train/a.jpg"]


@pytest.mark.parametrize(("format", "file"), [("coco", "instances"), ("coco-panoptic", "panoptic")])
def test_cocos_ids_and_background_photos_are_kept(data, tmp_path, format, file):
    ids = {0: "ant", 90: "cat", 2: "bee"}
    categories = [{"id": id, "name": name} for id, name in ids.items()]
    source = coco(tmp_path / "in/a.json", {139: "a.jpg", 0: "empty.jpg"}, categories, [(139, 90)])
    data.import_from(source)
    save_photo(data.folder.root / "new.jpg")
    data["new.jpg"].add("dog", box(0, 0, 5, 5))
    data.export(tmp_path / "out", format, done_only=False)
    st.formats.write(st.formats.read(source), tmp_path / "converted", format)
    for way, new in [("out", 1), ("converted", 0)]:
        written = json.loads((tmp_path / way / f"annotations/{file}_train.json").read_bytes())
        images = {each["id"]: each["file_name"] for each in written["images"]}
        assert images == {139: "a.jpg", 0: "empty.jpg"} | ({140: "new.jpg"} if new else {})
        names = {each["id"]: each["name"] for each in written["categories"]}
        assert names == ids | ({4: "dog"} if new else {})
        first = next(each for each in written["annotations"] if each["image_id"] == 139)
        assert first.get("segments_info", [first])[0]["category_id"] == 90
        assert format == "coco" or all(len(each["color"]) == 3 for each in written["categories"])


def test_a_class_tables_numbers_are_kept(data, tmp_path):
    Image.fromarray(box(0, 0, 5, 5) * np.uint8(5)).save(save_photo(tmp_path / "in/a_mask.png"))
    save_photo(tmp_path / "in/a.jpg")
    save_text(tmp_path / "in/classes.txt", "1: road\n5: car")
    data.import_from(tmp_path / "in", done=True)
    data.export(tmp_path / "out", "label-png")
    st.formats.write(st.formats.read(tmp_path / "in"), tmp_path / "converted", "label-png")
    for way in ("out", "converted"):
        assert st.read_image(tmp_path / way / "labels/train/a.png").max() == 5


def test_an_id_that_cannot_be_kept_is_reported(data, tmp_path):
    for name in ("a", "bb"):
        path = tmp_path / name / "a.json"
        report = data.import_from(
            coco(path, {1: f"{name}.jpg"}, [{"id": 1, "name": name}], [(1, 1)])
        )
    assert [n for what, n in report.losses.items() if "category ids changed" in what] == [1]
    losses = data.export(tmp_path / "out", done_only=False).losses
    assert losses == {"image ids changed, since another image has the same": 1}


def test_an_image_that_lost_shapes_is_neither_done_nor_background(data, tmp_path):
    images, bad = {1: "good.jpg", 2: "half.jpg", 3: "none.jpg"}, {"segmentation": "?"}
    annotations = [(1, 1), (2, 1), (2, 1, bad), (3, 1, bad)]
    source = coco(tmp_path / "in/a.json", images, [{"id": 1, "name": "a"}], annotations)
    dot = {"label": "a", "points": [[1, 1]], "shape_type": "point"}
    save_photo(tmp_path / "dots/dot.jpg", shade=99)
    data.import_from(source, done=True)
    data.import_from(save_json(tmp_path / "dots/dot.json", {"shapes": [dot]}), done=True)
    assert [scene.name for scene in data if scene.done] == ["good.jpg"]
    data.export(tmp_path / "out", "yolo", done_only=False)
    assert list(files_in(tmp_path / "out/images/train")) == ["good.jpg", "half.jpg"]


def test_an_export_that_would_drop_most_regions_stops(data, tmp_path):
    annotations = [
        (1, 1),
        *[(1, 1, {"iscrowd": 1, "segmentation": [[n, 9, 20, 9, 20, 20]]}) for n in (1, 9)],
    ]
    data.import_from(
        coco(tmp_path / "a.json", {1: "a.jpg"}, [{"id": 1, "name": "a"}], annotations), done=True
    )
    with pytest.raises(st.SceneError, match="--crowds objects"):
        data.export(tmp_path / "out", "yolo")
    assert not (tmp_path / "out").exists()
    assert data.export(tmp_path / "out", "yolo", crowds="objects").regions == 3
    assert data.export(tmp_path / "out", "yolo", crowds="omit").regions == 1
    data.export(tmp_path / "out.json", crowds="objects")
    assert not any(region.attributes for region in st.formats.read(tmp_path / "out.json")[0])
    data.rename("a", "")
    with pytest.raises(st.SceneError, match="3 of 3 regions have no name"):
        data.export(tmp_path / "out", "voc")


@pytest.mark.parametrize("format", ["coco", "coco-panoptic", "cvat", "voc", "label-png", "yolo"])
def test_regions_without_a_name_are_left_out_and_counted(tmp_path, format):
    data = street_folder(tmp_path / "in", "a.jpg")
    for name in ("", " \t"):
        data[0].add(name, box(0, 5 * len(name), 2, 20))
    assert data.export(tmp_path / "out", format).losses["regions without a name left out"] == 2
    assert [each.name for each in st.formats.read(tmp_path / "out").listed] == [
        "car",
        "person",
        "wheel",
    ]


@pytest.mark.parametrize(
    ("place", "content"),
    [
        ("pets.yaml", "path: datasets/pets\ntrain: images/a\nval: [images/b]"),
        ("pets.yaml", "path: pets\ntrain: images/a\nval: b.txt"),
        ("datasets/pets/data.yaml", "path: C:\\x\\pets\ntrain: images\\a\nval: /old/images/b"),
        ("datasets/pets/data.yaml", "train: ../images/a\nval: ../images/b"),
    ],
)
def test_a_data_file_is_obeyed(tmp_path, place, content):
    for name in ("pets/images/a/1", "pets/images/b/2", "pets/images/c/3", "cars/images/a/4"):
        save_photo(tmp_path / f"datasets/{name}.jpg")
        save_text(tmp_path / f"datasets/{name.replace('images', 'labels')}.txt", LINE)
    save_photo(tmp_path / "datasets/pets/images/a/0.jpg")
    save_text(tmp_path / "datasets/pets/b.txt", "./images/b/2.jpg\r\n")
    path = save_text(tmp_path / place, content + "\nnc: 2")
    for source in [path, *[path.parent] * (path.stem == "data")]:
        found = [(s.image_path.stem, s.split, [r.name for r in s]) for s in st.formats.read(source)]
        assert found == [("0", "train", []), ("1", "train", ["class 1"]), ("2", "val", ["class 1"])]


def test_importing_twice_writes_nothing_and_can_add_done(roboflow, data, capsys):
    command = ["import", str(roboflow), str(data.folder.root), "-q"]
    assert main(command) == 0
    before = files_in(data.folder.root)
    assert (main(command), files_in(data.folder.root)) == (0, before)
    assert capsys.readouterr().out.count("Nothing was written") == 1
    on_screen = data[0]
    assert main([*command, "--done"]) == main(command) == 0
    assert on_screen.done and all(scene.done and scene.split for scene in data)


def test_photos_that_the_folder_has_are_not_copied(roboflow, data):
    for own, theirs in [("2024/test0.jpg", "test/test0.jpg"), ("renamed.jpg", "test/test1.jpg")]:
        (data.folder.root / own).parent.mkdir(exist_ok=True)
        (data.folder.root / own).write_bytes((roboflow / theirs).read_bytes())
    for _ in range(2):
        assert not data.import_from(roboflow).failures
        assert [name for name in data.names if data[name].split == "test"] == [
            "2024/test0.jpg",
            "renamed.jpg",
        ]


def test_photos_that_changed_places_are_never_exported(roboflow, data, tmp_path):
    data.import_from(roboflow / "train", done=True)
    data.import_from(roboflow / "test", done=True)
    one, other, spare = (data.folder.root / n for n in ("train0.jpg", "train1.jpg", "x"))
    one.rename(spare), other.rename(one), spare.rename(other)
    assert list(data.export(tmp_path / "out").failures) == ["train0.jpg", "train1.jpg"]


def test_yolo_gets_photos_that_ultralytics_neither_skips_nor_repairs(tmp_path):
    data = street_folder(tmp_path / "in", "a.jfif", "b.gif", "c.ppm", "d.jpg")
    with (tmp_path / "in/d.jpg").open("ab") as file:
        file.write(b"a camera's trailer")
    data.export(tmp_path / "out", "yolo")
    photos = files_in(tmp_path / "out/images/train")
    assert list(photos) == ["a.jpg", "b.png", "c.png", "d.jpg"]
    assert photos["a.jpg"] == (tmp_path / "in/a.jfif").read_bytes()
    assert photos["d.jpg"] == (tmp_path / "in/d.jpg").read_bytes() + b"\xff\xd9"
    with Image.open(tmp_path / "out/images/train/b.png") as written:
        assert written.format == "PNG"


@pytest.mark.skipif(os.name != "posix", reason="modes are POSIX's")
def test_an_export_follows_its_folder_and_is_no_more_open_than_its_source(tmp_path):
    data = street_folder(tmp_path / "in", "open.jpg", "private.jpg")
    for path in (tmp_path / "in").glob("*.jp*"):
        path.chmod(0o600 if "private" in path.name else 0o664)
    (tmp_path / "shared").mkdir()
    (tmp_path / "shared").chmod(0o2775)
    data.export(out := tmp_path / "shared/out", "yolo")
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) & 0o777 for path in out.rglob("[!.]*")}
    assert modes == {
        **dict.fromkeys(["images", "labels", "train"], 0o775),
        **dict.fromkeys(["open.jpg", "open.txt"], 0o664),
        **dict.fromkeys(["private.jpg", "private.txt", "data.yaml"], 0o600),
    }


@pytest.mark.parametrize("format", st.formats.WRITABLE)
def test_the_names_of_people_stay_out_of_exports(tmp_path, format):
    data = street_folder(tmp_path / "in", "a.jpg")
    path = data.folder.annotation_path("a.jpg")
    save_json(path, json.loads(path.read_bytes()) | {"saved_by": "the annotator"})
    assert data.export(tmp_path / "out", format).images == 1
    written = (each.read_bytes() for each in (tmp_path / "out").rglob("*") if each.is_file())
    assert not any(b"the annotator" in content for content in written)

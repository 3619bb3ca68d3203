"""Folders as tools and published data sets lay them out: photos, tables and splits are found."""

import pytest

import scenetree as st
from tests.formats.scenes import areas, save_json, save_photo, save_text
from tests.formats.test_label_images import CELLS, KERB_AND_DRAIN, LABELS, save
from tests.formats.test_shapes import coco

SQUARE = {"segmentation": [[5, 5, 15, 5, 15, 15, 5, 15]]}
YOLO_LINE = "1 0.5 0.5 0.2 0.2\n"


def origins(path):
    return {scene.name: (scene.image_path, scene.split) for scene in st.formats.read(path)}


@pytest.mark.parametrize(
    ("photo", "labels"),
    [
        ("000_img.png", "000_masks.png"),
        ("1_sat.jpg", "1_mask.png"),
        ("images/image_001.png", "masks/mask_001.png"),
        ("img/IMG7.jpg", "labels/label7.png"),
        ("images/image_001.png", "masks/001.png"),
        ("images/case_img_001.png", "masks/case_mask_001.png"),
        ("one/image.png", "one/mask.png"),
        ("a.ome.tif", "a_masks.tif"),
        ("a.png", "a_Simple Segmentation.tif"),
        ("images/a.jpg", "annotations/trimaps/a.png"),
        ("test/crack/000.png", "ground_truth/crack/000_mask.png"),
    ],
)
def test_a_label_image_finds_its_photo(tmp_path, photo, labels):
    save(tmp_path / labels, LABELS)
    photo = save_photo(tmp_path / photo)
    assert [scene.image_path for scene in st.formats.read(tmp_path)] == [photo]


@pytest.mark.parametrize(
    ("photo", "masks"),
    [
        ("b (1).png", ["b (1)_mask.png", "b (1)_mask_1.png"]),
        ("x1/images/x1.png", ["x1/masks/aa.png", "x1/masks/bb.png"]),
    ],
)
def test_a_file_for_each_object(tmp_path, photo, masks):
    save_photo(tmp_path / photo)
    for number, name in enumerate(masks, 1):
        save(tmp_path / name, number == LABELS)
    (found,) = areas(tmp_path, classes=["cell"]).values()
    assert found == [("cell", 60), ("cell", 160)]


def test_cellposes_outlines_are_not_yolo(tmp_path):
    save_photo(tmp_path / "a.tif")
    save(tmp_path / "a_cp_masks.png", CELLS)
    save_text(tmp_path / "a_cp_outlines.txt", "5,5,6,5,7,5,8,6,9,9\n")
    assert len(areas(tmp_path)["a.tif"]) == 3


@pytest.mark.parametrize(
    ("name", "content"),
    [("labels.txt", "0 background\n1 kerb\n2 drain"), ("label_map.json", '{"kerb":1,"drain":2}')],
)
def test_a_table_is_found(tmp_path, name, content):
    save(tmp_path / "masks/a.png", LABELS)
    save_text(tmp_path / name, content)
    assert areas(tmp_path) == {"a.jpg": KERB_AND_DRAIN}


@pytest.mark.parametrize(("value", "kind"), [(65535, "uint16"), ((255, 0, 0), "uint8")])
def test_the_one_value_is_the_one_class(tmp_path, value, kind):
    save(tmp_path / "masks/a.png", ((LABELS > 0)[..., None] * value).squeeze().astype(kind))
    assert areas(tmp_path, classes=["background", "crack"]) == {"a.jpg": [("crack", 220)]}


def test_spread_greys_need_their_values(tmp_path):
    save(tmp_path / "masks/a.png", LABELS * 127 + (LABELS == 2))
    with pytest.raises(st.SceneError, match=r"values \[127, 255\].*--classes"):
        st.formats.read(tmp_path, classes=["background", "kerb", "drain"])


def test_namesakes_stay_apart(tmp_path):
    photos = {split: save_photo(tmp_path / split / "1.jpg") for split in ("train", "val")}
    images = [{"id": n, "file_name": f"C:\\d\\{split}\\1.jpg"} for n, split in enumerate(photos)]
    found = origins(file := coco(tmp_path / "all.json", SQUARE, images))
    assert found == {f"{split}/1.jpg": (photo, None) for split, photo in photos.items()}
    file.unlink()
    for split in photos:
        save_json(tmp_path / split / "via.json", {"1": {"filename": "1.jpg", "regions": []}})
    assert origins(tmp_path) == {f"{s}/1.jpg": (photo, s) for s, photo in photos.items()}


@pytest.mark.parametrize("pattern", ["cars_{}.json", "{}-cars/all.json"])
def test_names_that_differ_only_in_their_split(tmp_path, pattern):
    for split in ("train", "test"):
        coco(tmp_path / pattern.format(split), SQUARE, [{"id": 1, "file_name": f"{split}.jpg"}])
    coco(tmp_path / "crash_test.json", SQUARE)
    splits = {name: split for name, (_, split) in origins(tmp_path).items()}
    assert splits == {"train.jpg": "train", "test.jpg": "test", "a.jpg": None}


def test_a_data_file_of_any_name(tmp_path):
    photo = save_photo(tmp_path / "images/held/test.jpg")
    save_text(tmp_path / "labels/held/test.txt", YOLO_LINE)
    content = "valid: images/held\nnames: [a, b]"
    save_text(tmp_path / "cracks.yaml", content)
    assert areas(tmp_path) == {"test.jpg": [("b", 24)]}
    assert origins(tmp_path) == {"test.jpg": (photo, "val")}
    save_text(tmp_path / "other.yml", content)
    with pytest.raises(st.SceneError, match="both data files"):
        st.formats.read(tmp_path)


def test_darknets_lists_are_splits(tmp_path):
    for stem, split in (("1", "train"), ("2", "test")):
        save_photo(tmp_path / f"obj/{stem}.jpg")
        save_text(tmp_path / f"obj/{stem}.txt", YOLO_LINE)
        save_text(tmp_path / f"{split}.txt", f"data\\obj\\{stem}.jpg\r\n")
    assert [scene.split for scene in st.formats.read(tmp_path)] == ["train", "test"]


def test_an_uploaded_photo_is_found_under_its_own_name(tmp_path):
    photo = save_photo(tmp_path / "my photo (1).jpg")
    for stated, found in [
        ("../media/upload/1/0a1b2c3d-my_photo_1.jpg", photo),
        ("20240101-my_photo_1.jpg", None),
    ]:
        coco(tmp_path / "result.json", SQUARE, [{"id": 1, "file_name": stated}])
        assert st.formats.read(tmp_path)[0].image_path == found

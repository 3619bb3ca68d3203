"""Files that other tools wrote, against the masks that those tools give."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image, ImageDraw
from pycocotools.coco import COCO
from scipy.io import loadmat

import scenetree as st
from scenetree.scene import Mask
from tests.formats.scenes import overlap, regions_of

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore::DeprecationWarning")]


def read(path, *arguments, **options):
    source = st.formats.read(path, *arguments, **options)
    scenes = {scene.name: scene for scene in source}
    assert not source.report.failures
    return scenes


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image)


def edges(array):
    return Mask.from_array(array).edges.tolist()


@pytest.mark.parametrize(
    "file",
    [
        "car-parts/test/annotations.json",
        "car-parts/train/annotations.json",
        "tool-files/same-five-images/coco_tiny.json",
        "tool-files/coco-panoptic/panoptic_coco_detection_format.json",
    ],
)
def test_coco_agrees_with_pycocotools(data, file):
    scenes, coco = read(data / file), COCO(data / file)
    assert len(scenes) == len(coco.imgs)
    for id, image in coco.imgs.items():
        scene = scenes[image["file_name"]]
        assert scene.image_path.name == image["file_name"]
        assert regions_of(scene) == sorted(
            (
                coco.cats[each["category_id"]]["name"],
                Mask.from_coco(coco.annToRLE(each)).edges.tolist(),
            )
            for each in coco.imgToAnns[id]
        )


def test_panoptic_agrees_with_its_own_conversion_to_instances(data):
    folder = data / "tool-files/coco-panoptic"
    panoptic, instances = read(folder, "coco-panoptic"), read(folder, "coco")
    assert len(panoptic) == 2
    for name, scene in panoptic.items():
        assert regions_of(scene) == regions_of(instances[name])


def test_coco_and_yolo_of_the_same_five_images_agree(data):
    folder = data / "tool-files/same-five-images"
    coco = st.formats.read(folder / "coco_tiny.json")
    yolo = read(folder / "yolo", classes=coco.classes)
    for scene in coco:
        # YOLO has no crowds, and rounds its corners.
        regions = [region for region in scene if not region.attributes.get("crowd")]
        others = yolo[scene.name]
        assert sorted(region.name for region in regions) == sorted(each.name for each in others)
        for region in regions:
            assert max(overlap(region.mask, each.mask) for each in others.find(region.name)) > 0.95


def test_the_five_images_give_the_same_regions_in_all_three_forms(data, tmp_path):
    folder = data / "tool-files/same-five-images"
    scenes = read(folder / "labelme")
    for format in ("coco", "labelme", "yolo"):
        st.formats.write(scenes.values(), tmp_path / format, format, masks="full")
        back = read(tmp_path / format)
        assert {n: regions_of(s) for n, s in back.items()} == {
            n: regions_of(s) for n, s in scenes.items()
        }


@pytest.mark.parametrize("folder", ["labelme", "same-five-images/labelme"])
def test_labelme_polygons_and_boxes_are_what_pillow_draws(data, folder):
    root = data / "tool-files" / folder
    scenes = read(root)
    for path in root.rglob("*.json"):
        scene = scenes[path.relative_to(root).with_suffix(".jpg").as_posix()]
        expected = {}
        for place, shape in enumerate(json.loads(path.read_bytes())["shapes"]):
            if shape["shape_type"] in ("polygon", "rectangle"):
                key = shape["label"], -1 - place if shape["group_id"] is None else shape["group_id"]
                points = [tuple(point) for point in shape["points"]]
                if shape["label"] in ("_background_", "__ignore__"):
                    for canvas in expected.values():
                        getattr(ImageDraw.Draw(canvas), shape["shape_type"])(points, 0, 0)
                    continue
                canvas = expected.setdefault(key, Image.new("L", scene.shape[::-1]))
                getattr(ImageDraw.Draw(canvas), shape["shape_type"])(points, 1, 1)
        found = regions_of(scene)
        assert all((name, edges(canvas)) in found for (name, _), canvas in expected.items())
        assert scene.image.shape[:2] == scene.shape


def test_labelme_agrees_with_the_voc_files_that_labelme_made_of_it(data):
    drawn = read(data / "tool-files/labelme/instance")
    for name, scene in read(data / "tool-files/voc").items():
        objects = pixels(data / "tool-files/voc/SegmentationObject" / name.replace("jpg", "png"))
        assert sorted(mask for _, mask in regions_of(scene)) == sorted(
            edges(objects == value) for value in np.unique(objects)[1:]
        )
        for region in scene:
            # Where shapes overlap, labelme shows the later one and we show the smaller.
            others = drawn[name].find(region.name)
            assert max(overlap(region.mask, each.visible_mask) for each in others) > 0.98


def test_cvat_masks_are_their_runs(data):
    scenes = read(data / "tool-files/cvat")
    assert sum(len(scene.regions) for scene in scenes.values()) == 245 + 68
    assert sum(scene.image_path is not None for scene in scenes.values()) == 2
    for image in ElementTree.parse(data / "tool-files/cvat/annotations.xml").findall("image")[::5]:
        scene = scenes[image.get("name")]
        for element in image.iter("mask"):
            counts = [int(count) for count in element.get("rle").split(",")]
            top, left, width = (int(element.get(key)) for key in ("top", "left", "width"))
            crop = np.repeat(np.arange(len(counts)) % 2 == 1, counts).reshape(-1, width)
            mask = Mask.from_crop(crop, (top, left), scene.shape)
            assert mask in [region.extent for region in scene.find(element.get("label"))]


def test_camvid_labels_are_the_screen(data):
    names = "sky building pole road pavement tree sign fence car pedestrian bicyclist unlabelled"
    scenes = read(data / "camvid/test", classes=names.split())
    assert len(scenes) == 30
    for name, scene in scenes.items():
        labels = pixels(data / "camvid/test/labels" / name)
        assert scene.image_path == data / "camvid/test/images" / name
        assert np.array_equal(scene.render() == 0, labels == 11)
        for region in scene:
            assert np.array_equal(region.mask, labels == names.split().index(region.name))


def test_pascal_part_keeps_objects_and_parts(data):
    scenes = read(data / "pascal-part")
    assert sum(len(scene.children) for scene in scenes.values()) == 53
    assert sum(len(scene.regions) for scene in scenes.values()) == 53 + 398
    for name, scene in scenes.items():
        anno = loadmat(data / "pascal-part" / name.replace("jpg", "mat"))["anno"][0, 0]
        for found in anno["objects"].flat:
            (whole,) = [
                each for each in scene.children if each.extent == Mask.from_array(found["mask"])
            ]
            assert whole.name == found["class"][0]
            assert sorted(part.extent.edges.tolist() for part in whole.children) == sorted(
                edges(part["mask"]) for part in found["parts"].flat
            )
    nested = read(data / "pascal-part/2008_000652.mat", nest=True)["2008_000652.jpg"]
    assert nested.find("leye")[0].parent.name == "head"


def test_ade20k_keeps_parts_and_kinds(data):
    scenes = read(data / "ade20k")
    for name, scene in scenes.items():
        content = json.loads((data / "ade20k" / name).with_suffix(".json").read_bytes())
        for found in content["annotation"]["object"]:
            region, whole = scene[found["id"] + 1], found["parts"]["ispartof"]
            given = Mask.from_array(pixels(data / "ade20k" / found["instance_mask"]))
            assert region.extent == Mask.union(
                [given, *(p.extent for p in region.children)], scene.shape
            )
            assert (region.parent and region.parent.id) == (None if whole == [] else whole + 1)
    rim = scenes["ADE_train_00016869.jpg"].find("rim")[0]
    assert (rim.level, rim.parent.name, rim.parent.parent.name) == (3, "wheel", "car")
    assert "motor vehicle" in rim.parent.parent.attributes["kinds"]


def test_cocoa_order_gives_its_own_visible_masks(data):
    compared = 0
    for name, scene in read(data / "cocoa").items():
        stated = json.loads((data / "cocoa" / name).with_suffix(".json").read_bytes())["regions"]
        for region, found in zip(
            scene.children, sorted(stated, key=lambda r: r["order"]), strict=True
        ):
            assert region.name == found["name"].strip()
            if "visible_mask" in found:
                compared += 1
                given = Mask.from_coco(found["visible_mask"]).to_array()
                assert overlap(region.visible_mask, given) > 0.99
    assert compared > 10


def test_bsds_gives_a_scene_for_each_person(data):
    path = data / "bsds500/data/groundTruth/val/3096.mat"
    people = loadmat(path)["groundTruth"][0]
    for scene, person in zip(st.formats.read(path), people, strict=True):
        labels = person["Segmentation"][0, 0]
        assert scene.image_path == data / "bsds500/data/images/val/3096.jpg"
        assert regions_of(scene) == sorted(("", edges(labels == n)) for n in np.unique(labels))


def test_the_papers_portrait_is_found_with_its_photo(data):
    (scene,) = read(data / "shore/portrait").values()
    assert (scene.image_path.name, len(scene.regions)) == ("example.jpg", 14)

"""Shapes as tools really write them: turned, tracked, duplicated, brushed or renamed."""

import base64
import csv
import itertools
import json

import numpy as np
import pytest
from PIL import Image

import scenetree as st
from scenetree.scene import SceneWarning
from tests.formats.scenes import (
    areas,
    box,
    brush_rle,
    overlap,
    save_json,
    save_photo,
    save_text,
    street,
)

TURNED = box(5, 13, 15, 17)


def only(path, **options):
    source = st.formats.read(path, **options)
    (scene,) = source
    return scene, source.report


def labelme(path, *shapes, photo="a.jpg", **fields):
    listed = [{"label": label, "points": p, "shape_type": "rectangle"} for label, p in shapes]
    return save_json(path, {"shapes": listed, "imagePath": photo, **fields})


def voc(path, inside):
    size = "<size><width>30</width><height>20</height></size>"
    return save_text(
        path, f"<annotation>{size}<object><name>a</name>{inside}</object></annotation>"
    )


def tags(**texts):
    return "".join(f"<{tag}>{text}</{tag}>" for tag, text in texts.items())


def coco(path, annotation, images=({"id": 1, "file_name": "a.jpg"},)):
    content = {
        "images": [{"height": 20, "width": 30} | image for image in images],
        "categories": [{"id": 1, "name": "a"}],
        "annotations": [{"image_id": i["id"], "category_id": 1} | annotation for i in images],
    }
    return save_json(path, content)


def test_a_turned_box_is_turned_in_every_format(tmp_path):
    rotation = tags(attributes=tags(attribute=tags(name="rotation", value=90)))
    corners = [[13, 5], [16, 5], [16, 14], [13, 14]]
    paths = [
        voc(tmp_path / "a.xml", tags(robndbox=tags(cx=15, cy=10, w=10, h=4, angle=np.pi / 2))),
        voc(tmp_path / "b.xml", tags(bndbox=tags(xmin=11, ymin=9, xmax=20, ymax=12)) + rotation),
        coco(tmp_path / "c.json", {"bbox": [10, 8, 10, 4], "attributes": {"rotation": 90.0}}),
        labelme(tmp_path / "d.json", ("a", corners), imageHeight=20, imageWidth=30),
    ]
    for path in paths:
        assert np.array_equal(only(path)[0].regions[0].mask, TURNED), path


def test_a_voc_polygon_wins_over_its_box(tmp_path):
    polygon = tags(polygon=tags(x1=14, y1=6, x2=18, y2=6, x3=18, y3=16, x4=14, y4=16))
    inside = tags(bndbox=tags(xmin=1, ymin=1, xmax=30, ymax=20), confidence=0.5) + polygon
    scene, report = only(voc(tmp_path / "a.xml", inside))
    assert np.array_equal(scene.regions[0].mask, TURNED)
    assert (scene.regions[0].attributes, report.losses) == ({"score": 0.5}, {})


def test_what_is_not_understood_is_reported(tmp_path):
    square = tags(bndbox=tags(xmin=1, ymin=1, xmax=3, ymax=3))
    shape = {"label": "a", "points": [[1, 1], [5, 1], [5, 5]], "tilt": 3, "other": None}
    element = '<box label="a" xtl="1" ytl="1" xbr="5" ybr="5" tilt="3"/>'
    image = f'<image name="a.jpg" width="30" height="20">{element}</image>'
    paths = [
        voc(tmp_path / "a.xml", square + tags(tilt=3, other="")),
        coco(tmp_path / "b.json", {"bbox": [1, 1, 3, 3], "tilt": 3, "other": []}),
        save_json(tmp_path / "c.json", {"shapes": [shape], "imageHeight": 9, "imageWidth": 9}),
        save_text(tmp_path / "d.xml", f"<annotations>{image}</annotations>"),
    ]
    for path in paths:
        unknown = [what for what in only(path)[1].losses if "not understood" in what]
        assert len(unknown) == 1 and "'tilt'" in unknown[0], path


@pytest.mark.parametrize("shape", ["0.25 0.25 0.3 0.3", "0.1 0.1 0.4 0.1 0.4 0.4 0.1 0.4"])
@pytest.mark.parametrize(
    ("endings", "expected"),
    [
        (("", ""), [{}, {}]),
        (("0.9", "1"), [{"score": 0.9}, {"score": 1}]),
        (("1", "12"), [{"track_id": 1}, {"track_id": 12}]),
        (("0.9 1", "0.8 2"), [{"score": 0.9, "track_id": 1}, {"score": 0.8, "track_id": 2}]),
    ],
)
def test_a_confidence_and_a_track_id_are_never_a_corner(tmp_path, shape, endings, expected):
    for name, ending in zip("ab", endings, strict=True):
        save_photo(tmp_path / f"{name}.jpg", (20, 40))
        save_text(tmp_path / f"{name}.txt", f"0 {shape} {ending}")
    regions = [region for scene in st.formats.read(tmp_path) for region in scene]
    assert [region.extent.box for region in regions] == [(2, 4, 8, 16)] * 2
    assert [region.attributes for region in regions] == expected


def test_a_last_1_is_a_corner_or_a_question(tmp_path):
    save_photo(tmp_path / "a.jpg")
    save_text(tmp_path / "a.txt", "0 0 0 1 0 1 1 0 1")
    assert areas(tmp_path) == {"a.jpg": [("class 0", 600)]}
    save_text(tmp_path / "a.txt", "0 0.25 0.25 0.3 0.3 0.9 1")
    with pytest.warns(SceneWarning, match="track's id or a corner"):
        assert areas(tmp_path) == {"a.jpg": []}


def test_labelmes_background_cuts_only_the_shapes_before_it(tmp_path):
    save_photo(tmp_path / "a.jpg")
    shapes = [("ring", [[0, 0], [9, 9]]), ("_background_", [[2, 2], [7, 7]])]
    shapes += [("pin", [[4, 4], [5, 5]]), ("__ignore__", [[0, 0], [29, 0]])]
    assert areas(labelme(tmp_path / "a.json", *shapes)) == {"a.jpg": [("pin", 4), ("ring", 54)]}


@pytest.mark.parametrize("pieces", [1, 2])
@pytest.mark.parametrize(("shift", "whole"), [((0, 15), 1), ((10, 0), None)])
def test_a_part_duplicated_in_labelme_belongs_where_it_lies(tmp_path, pieces, shift, whole):
    scene = st.Scene(np.zeros((20, 30, 3), np.uint8), name="a.png")
    cars = [scene.add("car", box(0, left, 10, left + 12)) for left in (0, 15)]
    wheel = box(2, 2, 5, 5) | (box(2, 7, 5, 9) & (pieces == 2))
    scene.add("wheel", wheel, cars[0])
    st.formats.write(scene, tmp_path, "labelme", polygons=True)
    content = json.loads((tmp_path / "a.json").read_bytes())
    for shape in [each for each in content["shapes"] if each["label"] == "wheel"]:
        content["shapes"].append(shape | {"points": np.add(shape["points"], shift[::-1]).tolist()})
    back, _ = only(save_json(tmp_path / "a.json", content))
    assert [back[car.id].extent for car in cars] == [car.extent for car in cars]
    first, copy = sorted(back.find("wheel"), key=lambda region: region.id)
    assert np.array_equal(copy.mask, np.roll(wheel, shift, (0, 1)))
    assert (first.parent.id, copy.parent and copy.parent.id) == (1, whole and cars[whole].id)


def test_a_stated_photo_is_checked_against_the_files_name_and_its_picture(tmp_path):
    own, other = save_photo(tmp_path / "a.jpg"), save_photo(tmp_path / "b.jpg", shade=150)
    path = labelme(tmp_path / "a.json", photo="b.jpg")
    with pytest.raises(st.SceneError, match=r"named after a\.jpg, but its imagePath is b\.jpg"):
        only(path)
    for photo in (own, other):
        Image.open(photo).save(again := tmp_path / ".again.png")
        labelme(path, photo="b.jpg", imageData=base64.b64encode(again.read_bytes()).decode())
        assert only(path)[0].image_path == photo
    third = save_photo(tmp_path / ".third.png", shade=70).read_bytes()
    scene, _ = only(labelme(path, imageData=base64.b64encode(third).decode()))
    assert (scene.image_path, scene.image[-1, -1, 0]) == (None, 70)


@pytest.mark.parametrize("proof", [(20, 30), (30, 20), None])
def test_what_some_images_prove_about_exif_holds_for_the_rest(tmp_path, proof):
    images = [{"id": n, "file_name": f"{n}.jpg"} for n in (2, 3, 4)]
    images += [{"id": 8, "file_name": "8.jpg", "width": 20}]
    if proof:
        images += [{"id": 6, "file_name": "6.jpg", "height": proof[0], "width": proof[1]}]
    for image in images:
        save_photo(tmp_path / image["file_name"], (20, 20 if image["id"] == 8 else 30), image["id"])
    source = st.formats.read(coco(tmp_path / "a.json", {"bbox": [0, 0, 8, 8]}, images))
    scenes = list(source)[:4]
    if proof == (20, 30):
        assert all(scene.image[scene.regions[0].mask].mean() > 240 for scene in scenes)
    else:
        assert {scene.regions[0].extent.box for scene in scenes} == {(0, 0, 8, 8)}
    assert any("taken as annotated upright" in what for what in source.report.losses) == (not proof)


def result(value, **fields):
    return {"original_width": 30, "original_height": 20, "value": value, **fields}


def test_label_studios_shapes(tmp_path):
    photo = save_photo(tmp_path / "my a.jpg")
    blob = box(1, 1, 9, 9) ^ box(3, 3, 5, 6)
    results = [
        result({"points": [[10, 10], [50, 10], [50, 50], [10, 50]]}, id="p", score=0.5),
        result({"points": [], "labels": ["polygon"]}, id="p"),
        result({"choices": ["red"]}, id="p", from_name="colour"),
        result({"x": 170 / 3, "y": 25, "width": 100 / 3, "height": 20, "rotation": 90}
               | {"rectanglelabels": ["box"]}),
        result({"x": 50, "y": 50, "radiusX": 20, "radiusY": 30, "ellipselabels": ["disc"]}),
        result({"format": "rle", "rle": brush_rle(blob), "brushlabels": ["brush"]}),
        result({"x": 20, "y": 20, "width": 10, "height": 10, "labels": ["part"]}, parentID="p"),
        result({"x": 5, "y": 5, "width": 0.3, "keypointlabels": ["dot"]}),
        {"type": "choices", "value": {"choices": ["day"]}},
    ]  # fmt: skip
    annotations = [{"result": results, "completed_by": 1}, {"result": [], "was_cancelled": True}]
    tasks = [
        {"data": {"img": "/data/upload/3/0a1b2c3d-my%20a.jpg"}, "annotations": annotations},
        {"data": {"img": "b.jpg"}, "annotations": [], "predictions": [7]},
    ]
    scene, report = only(save_json(tmp_path / "project.json", tasks))
    found = {region.name: region for region in scene}
    assert (scene.name, scene.image_path) == ("my a.jpg", photo)
    assert np.array_equal(found["polygon"].mask, box(2, 3, 10, 15))
    assert found["polygon"].attributes == {"colour": "red", "score": 0.5}
    assert np.array_equal(found["box"].mask, TURNED)
    assert np.array_equal(found["brush"].mask, blob)
    assert overlap(found["disc"].mask, np.hypot(*np.mgrid[-9.5:10, -14.5:15]) < 6) > 0.93
    assert found["part"].parent == found["polygon"]
    assert sorted(report.losses.values()) == [1, 1, 1] and not report.failures


def test_label_studios_other_files(tmp_path):
    photo = save_photo(tmp_path / "day/a.jpg")
    data = {"image": "/data/local-files/?d=day%2Fa.jpg"}
    value = {"x": 10, "y": 10, "width": 40, "height": 40, "rectanglelabels": ["a"]}
    forms = [
        [data | {"annotation_id": 1, "label": [value | {"original_width": 30}]}],
        {"task": {"data": data}, "result": [result(value)]},
        [{"data": data, "predictions": [{"score": 0.7, "result": [result(value)]}]}],
    ]
    for form in forms:
        scene, _ = only(save_json(tmp_path / "a.json", form))
        assert (scene.image_path, scene.regions[0].extent.box) == (photo, (2, 3, 10, 15))
    assert scene.regions[0].attributes == {"score": 0.7}


def test_every_version_of_via(tmp_path):
    save_photo(tmp_path / "a.jpg")
    shapes = [
        {"name": "polygon", "all_points_x": [13, 17, 17, 13], "all_points_y": [5, 5, 15, 15]},
        {"name": "rect", "x": 2, "y": 2, "width": 8, "height": 6},
        {"name": "circle", "cx": 15, "cy": 10, "r": 6},
        {"name": "point", "cx": 1, "cy": 1},
    ]
    answers = [{"size": "big", "Class": name} for name in ("a", {"b": True, "x": False}, "c", "d")]
    regions = [
        {"shape_attributes": shape, "region_attributes": answer}
        for shape, answer in zip(shapes, answers, strict=True)
    ]
    image = {"filename": "a.jpg", "size": 9, "regions": regions}
    numbered = [[7, 13, 5, 17, 5, 17, 15, 13, 15], [2, 2, 2, 8, 6], [3, 15, 10, 6], [1, 1, 1]]
    third = {
        "project": {},
        "file": {"1": {"fname": "a.jpg"}},
        "attribute": {
            "1": {"aname": "size"},
            "2": {"aname": "Class", "options": dict(enumerate("abcd"))},
        },
        "metadata": {
            n: {"vid": "1", "xy": xy, "av": {"1": "big", "2": str(n)}}
            for n, xy in enumerate(numbered)
        },
    }
    forms = [{"a.jpg9": image | {"regions": dict(enumerate(regions))}}, {"a.jpg9": image}]
    forms += [{"_via_settings": {}, "_via_img_metadata": {"a.jpg9": image}}, third]
    paths = [save_json(tmp_path / f"{n}.json", form) for n, form in enumerate(forms)]
    with (tmp_path / "via.csv").open("w", newline="") as file:
        rows = zip(itertools.repeat("a.jpg"), map(json.dumps, shapes), map(json.dumps, answers))
        csv.writer(file).writerows(
            [("filename", "region_shape_attributes", "region_attributes"), *rows]
        )
    for path in [*paths, tmp_path / "via.csv"]:
        scene, report = only(path)
        assert sorted((r.name, r.extent.box, r.attributes) for r in scene) == [
            ("a", (5, 13, 15, 17), {"size": "big"}),
            ("b", (2, 2, 8, 10), {"size": "big"}),
            ("c", (4, 9, 16, 21), {"size": "big"}),
        ], path
        assert report.losses == {"points and lines left out": 1}


def test_a_coco_file_without_categories_gives_regions_without_names(tmp_path):
    st.formats.write(street(), tmp_path / "a.json", masks="full")
    content = json.loads((tmp_path / "a.json").read_bytes()) | {"categories": []}
    for annotation in content["annotations"]:
        del annotation["category_id"]
    found = areas(save_json(tmp_path / "a.json", content))
    assert found == {"street.png": [("", 16), ("", 16), ("", 126), ("", 288)]}


def test_label_studios_task_with_two_photos(tmp_path):
    value = {"x": 10, "y": 10, "width": 40, "height": 40}
    results = [result(value | {"labels": [key]}, to_name=key) for key in ("before", "after")]
    task = {"data": {"before": "1.jpg", "after": "2.jpg"}, "annotations": [{"result": results}]}
    found = areas(save_json(tmp_path / "a.json", [task]))
    assert found == {"1.jpg": [("before", 96)], "2.jpg": [("after", 96)]}
    results[0]["to_name"] = "left"
    with pytest.raises(st.SceneError, match="any of its photos"):
        st.formats.read(save_json(tmp_path / "a.json", [task]))


def test_json_min_repeats_a_shape_under_its_label(tmp_path):
    value = {"x": 10, "y": 10, "width": 40, "height": 40}
    value |= {"original_width": 30, "original_height": 20}
    task = {"ocr": "a.jpg", "bbox": [value], "label": [value | {"labels": ["word"]}]}
    assert areas(save_json(tmp_path / "a.json", [task])) == {"a.jpg": [("word", 96)]}


def via_image(name, *answers, x=2):
    shape = {"name": "rect", "x": x, "y": 2, "width": 8, "height": 6}
    regions = [{"shape_attributes": shape, "region_attributes": each} for each in answers]
    return {name: {"filename": name, "regions": regions}}


def test_names_in_a_via_project(tmp_path):
    save_photo(tmp_path / "a.jpg")
    image = via_image("a.jpg", {"name": "not_defined", "type": "1"}, {"Name": "dog"})
    attributes = {"region": {"type": {"options": {"1": "cat"}}}}
    save_json(tmp_path / "a.json", {"_via_img_metadata": image, "_via_attributes": attributes})
    assert areas(tmp_path) == {"a.jpg": [("cat", 48), ("dog", 48)]}


def test_a_via_shape_off_the_upright_photo_proves_that_exif_was_ignored(tmp_path):
    images = {}
    for name, orientation, x in (("a.jpg", 6, 21), ("b.jpg", 6, 2), ("c.jpg", 3, 2)):
        save_photo(tmp_path / name, orientation=orientation)
        images |= via_image(name, {"label": "a"}, x=x)
    scenes = st.formats.read(save_json(tmp_path / "a.json", images))
    boxes = [scene.regions[0].extent.box for scene in scenes]
    assert boxes == [(21, 12, 29, 18), (2, 12, 10, 18), (12, 20, 18, 28)]


@pytest.mark.parametrize(
    ("corners", "area"),
    [
        (tags(x1=1, x2=11, x3=11, x4=1, y1=1, y2=1, y3=6, y4=6), 50),
        ("".join(tags(point=each) for each in ("1,1", "11,1", "11,6", "1,6")), 50),
        ("", 100),
    ],
)
def test_voc_polygons_however_their_corners_are_written(tmp_path, corners, area):
    inside = tags(bndbox=tags(xmin=1, ymin=1, xmax=10, ymax=10), polygon=corners)
    assert areas(voc(tmp_path / "a.xml", inside)) == {"a.jpg": [("a", area)]}


@pytest.mark.parametrize("line", ["0,0.5,0.5,0.2,0.2", "0, .5, .5, .2, .2", "0 0,5 0,5 0,2 0,2"])
def test_yolo_with_commas(tmp_path, line):
    save_photo(tmp_path / "images/a.jpg")
    save_text(tmp_path / "labels/a.txt", line)
    assert areas(tmp_path) == {"a.jpg": [("class 0", 24)]}


def test_labelmes_background_in_another_spelling(tmp_path):
    save_photo(tmp_path / "a.jpg")
    labelme(tmp_path / "a.json", ("a", [[0, 0], [9, 9]]), ("__background__", [[0, 0], [4, 4]]))
    assert areas(tmp_path) == {"a.jpg": [("a", 75)]}


def test_coco_without_categories_and_with_a_heading_named_as_its_class(tmp_path):
    path = coco(tmp_path / "a.json", {"segmentation": [[5, 5, 15, 5, 15, 15, 5, 15]]})
    content = json.loads(path.read_text())
    content["categories"].insert(0, {"id": 0, "name": "a", "supercategory": "none"})
    (listed,) = st.formats.read(save_json(path, content)).listed
    assert listed.coco_id == 1
    del content["categories"]
    content["annotations"][0]["category_id"] = None
    assert areas(save_json(path, content)) == {"a.jpg": [("", 100)]}

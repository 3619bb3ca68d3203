"""Files as people really save them, and files that are wrong."""

import base64
import codecs

import numpy as np
import pytest
from PIL import Image

import scenetree as st
from scenetree.scene import Mask, SceneWarning
from tests.formats.scenes import box, overlap, regions_of, save_json, save_photo

SQUARE = [2, 2, 10, 2, 10, 8, 2, 8]


def coco(path, *annotations, file_name="a.jpg", shape=(20, 30), images=()):
    image = {"id": 0, "file_name": file_name, "height": shape[0], "width": shape[1]}
    defaults = {"image_id": 0, "category_id": 0, "segmentation": [SQUARE]}
    content = {
        "images": [image, *images],
        "categories": [{"id": 0, "name": "猫"}, {"id": 7, "name": "ear"}],
        "annotations": [defaults | {"id": n} | each for n, each in enumerate(annotations or [{}])],
    }
    return save_json(path, content)


def cvat(path, shapes):
    image = f'<image id="0" name="a.jpg" width="30" height="20">{shapes}</image>'
    path.write_text(f"<annotations>{image}</annotations>")
    return path


def only(path, *arguments, **options):
    (scene,) = st.formats.read(path, *arguments, **options)
    return scene


@pytest.mark.parametrize(
    ("stated", "stored", "name"),
    [
        ("day\\a.jpg", "day/a.jpg", "day/a.jpg"),
        ("C:\\Users\\me\\a.jpg", "images/a.jpg", "a.jpg"),
        ("day/a.jpg", "Images/Day/A.JPG", "day/a.jpg"),
        ("cafe\u0301 写真.jpg", "café 写真.jpg", "cafe\u0301 写真.jpg"),
        ("../../a.jpg", "a.jpg", "a.jpg"),
        ("/home/me/a.jpg", "JPEGImages/a.jpg", "a.jpg"),
    ],
)
def test_a_photo_is_found_however_its_path_was_written(tmp_path, stated, stored, name):
    photo = save_photo(tmp_path / "set" / stored)
    path = coco(tmp_path / "set/ann.JSON", file_name=stated)
    path.write_bytes(codecs.BOM_UTF8 + path.read_bytes())
    scene = only(path.parent)
    assert (scene.name, scene.image_path) == (name, photo)
    assert regions_of(scene) == [("猫", Mask.from_array(box(2, 2, 8, 10)).edges.tolist())]


def test_the_photos_of_a_subset_are_found_and_equal_names_are_kept_apart(tmp_path):
    photos = [save_photo(tmp_path / subset / "a.jpg") for subset in ("train2017", "val2017")]
    for photo in photos:
        coco(tmp_path / f"annotations/instances_{photo.parent.name}.json")
    scenes = list(st.formats.read(tmp_path))
    assert [scene.image_path for scene in scenes] == photos
    assert len({scene.name for scene in scenes}) == 2


def test_a_photo_does_not_stand_in_for_a_missing_namesake(tmp_path):
    photo = save_photo(tmp_path / "a.jpg")
    other = {"id": 1, "file_name": "a.jpg"}
    path = coco(tmp_path / "a.json", file_name="gone/a.jpg", images=[other])
    assert [scene.image_path for scene in st.formats.read(path)[:2]] == [None, photo]


def test_nesting_never_changes_a_stated_order(tmp_path):
    path = cvat(
        tmp_path / "annotations.xml",
        """<box label="desk" xtl="0" ytl="0" xbr="20" ybr="20" z_order="1"/>
           <box label="under" xtl="1" ytl="1" xbr="3" ybr="3" z_order="0"/>
           <box label="arm" xtl="10" ytl="10" xbr="30" ybr="12" z_order="2"/>
           <box label="watch" xtl="12" ytl="8" xbr="14" ybr="14" z_order="3"/>
           <box label="pen" xtl="5" ytl="5" xbr="7" ybr="7" z_order="4"/>""",
    )
    nested = only(path, nest=True)
    assert [region.name for region in nested if region.parent] == ["pen"]
    assert np.array_equal(nested.render(), only(path).render())


def test_every_kind_of_coco_mask_is_read(tmp_path):
    mask = Mask.from_array(box(2, 2, 8, 10))
    listed = np.diff(mask.edges, prepend=0, append=600).tolist()
    path = coco(
        tmp_path / "a.json",
        {"segmentation": mask.to_coco(), "category_id": "0", "image_id": "0"},
        {"segmentation": {"size": [20, 30], "counts": listed}, "iscrowd": 1},
        {"segmentation": [[2, 2, 6, 2, 6, 8, 2, 8], [5, 2, 10, 2, 10, 8, 5, 8]]},
        {"segmentation": SQUARE},
        {"segmentation": [], "bbox": [2, 2, 8, 6], "keypoints": [3, 3, 2]},
    )
    source = st.formats.read(path)
    (scene,) = source
    assert [region.extent for region in scene] == [mask] * 5
    assert sum(region.attributes == {"crowd": True} for region in scene) == 1
    assert source.report.losses == {
        "boxes without a mask filled as rectangles": 1,
        "sets of keypoints left out": 1,
    }


@pytest.mark.parametrize(
    "fault",
    [
        {"category_id": 5},
        {"category_id": None},
        {"image_id": 9},
        {"segmentation": [[1, 2, 3]]},
        {"segmentation": [[0, 0, 1e300, 0, 5, 5]]},
        {"segmentation": [[0, 0, float("nan"), 0, 5, 5]], "note": 'a "NaN'},
        {"segmentation": [SQUARE, 4]},
        {"segmentation": "oops"},
        {"segmentation": None},
        {"segmentation": {"size": [20, 30], "counts": "!!"}},
        {"segmentation": {"size": [20, 30], "counts": [10**30]}},
        {"segmentation": {"size": [9, 9], "counts": [81]}},
    ],
)
def test_a_bad_annotation_names_itself_and_costs_only_itself(tmp_path, fault):
    source = st.formats.read(coco(tmp_path / "a.json", {}, fault, {}))
    with pytest.warns(SceneWarning, match=r"annotation 1|annotations\[1\]"):
        (scene,) = source
    assert len(scene.regions) == 2
    assert len(source.report.failures) == 1
    if "image_id" not in fault:
        with pytest.warns(SceneWarning, match="annotation 1"):
            assert len(source[0].regions) == 2


def test_a_bad_image_costs_only_itself(tmp_path):
    save_photo(tmp_path / "small.jpg", (10, 10))
    images = [
        {"id": 1, "file_name": "huge.jpg", "height": 10**6, "width": 10**6},
        {"id": 2, "file_name": "small.jpg", "height": 20, "width": 30},
        {"id": 3, "file_name": "sizeless.jpg"},
        {"file_name": "no id.jpg"},
    ]
    source = st.formats.read(coco(tmp_path / "a.json", images=images))
    with pytest.warns(SceneWarning):
        assert [scene.name for scene in source] == ["a.jpg"]
    failures = source.report.failures
    assert "limit" in failures["huge.jpg"]
    assert "annotated at 30 × 20" in failures["small.jpg"]
    assert "--images" in failures["sizeless.jpg"]
    assert "`id`" in failures["a.json, images[4]"]


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_regions_drawn_on_unturned_pixels_turn_with_the_photo(tmp_path, orientation):
    save_photo(tmp_path / "a.jpg", orientation=orientation)
    white_corner = {"segmentation": [[0, 0, 15, 0, 15, 10, 0, 10]]}
    scene = only(coco(tmp_path / "a.json", white_corner))
    assert np.array_equal(scene.regions[0].mask, scene.image[..., 0] > 128)
    upright = only(coco(tmp_path / "a.json", shape=(30, 20)))
    assert np.array_equal(upright.regions[0].mask, box(2, 2, 8, 10, (30, 20)))


def test_a_small_region_is_never_buried_and_can_be_nested(tmp_path):
    ear = {"category_id": 7, "segmentation": [[3, 3, 5, 3, 5, 5, 3, 5]]}
    apart = {"category_id": 7, "segmentation": [[9, 7, 12, 7, 12, 10, 9, 10]]}
    path = coco(tmp_path / "a.json", ear, apart, {})
    flat = only(path)
    assert all(region.visible_extent == region.extent for region in flat.find("ear"))
    assert len(flat.children) == 3
    assert [ear.parent and ear.parent.name for ear in only(path, nest=True).find("ear")] == [
        None,
        "猫",
    ]


def test_cvat_shapes_and_z_order(tmp_path):
    path = cvat(
        tmp_path / "annotations.xml",
        """<box label="near" xtl="0" ytl="0" xbr="30" ybr="3" z_order="2" occluded="1">
             <attribute name="kind">wide</attribute></box>
           <box label="turned" xtl="10" ytl="8" xbr="20" ybr="12" rotation="90" z_order="-1"/>
           <ellipse label="oval" cx="15" cy="10" rx="9" ry="4" rotation="30" z_order="-3"/>
           <polygon label="pair" points="2,2;10,2;10,8;2,8" group_id="4"/>
           <mask label="pair" rle="0,2,1,1" left="20" top="15" width="2" height="2" group_id="4"/>
           <polyline label="wire" points="0,0;5,5"/>
           <mask label="bad" rle="1, 2" left="0" top="0" width="5" height="5"/>""",
    )
    source = st.formats.read(path)
    with pytest.warns(SceneWarning, match="a.jpg, mask 6"):
        (scene,) = source
    near, pair, turned, oval = scene.children
    assert near.attributes == {"occluded": True, "kind": "wide"}
    assert np.array_equal(pair.mask, box(2, 2, 8, 10) | box(15, 20, 16, 22) | box(16, 21, 17, 22))
    assert np.array_equal(turned.mask, box(5, 13, 15, 17))
    y, x = np.mgrid[:20, :30] + 0.5 - np.array([10, 15])[:, None, None]
    along, across = x * 0.866 + y * 0.5, y * 0.866 - x * 0.5
    assert overlap(oval.mask, (along / 9) ** 2 + (across / 4) ** 2 < 1) > 0.93
    assert source.report.losses == {"points and lines left out": 1}


def test_xml_entities_are_refused(tmp_path):
    path = tmp_path / "annotations.xml"
    path.write_text('<!DOCTYPE annotations [<!ENTITY a "aaaa">]><annotations>&a;</annotations>')
    with pytest.raises(st.SceneError, match="entities"):
        st.formats.read(path)


def test_old_labelme_with_an_embedded_image_and_every_shape(tmp_path):
    embedded = save_photo(tmp_path / "elsewhere/x.png").read_bytes()
    shapes = [
        {"label": "old", "points": [[2, 2], [9, 2], [9, 7], [2, 7]], "line_color": None},
        {"label": "box", "points": [[9, 7], [2, 2]], "shape_type": "rectangle"},
        {"label": "disc", "points": [[15, 10], [15, 15]], "shape_type": "circle"},
        {"label": "dot", "points": [[1, 1]], "shape_type": "point"},
        {"label": "off", "points": [[40, 1], [50, 9]], "shape_type": "rectangle"},
    ]
    content = {"shapes": shapes, "imagePath": "D:\\gone.jpg"}
    content["imageData"] = base64.b64encode(embedded).decode()
    source = st.formats.read(save_json(tmp_path / "set/a.json", content))
    (scene,) = source
    assert (scene.name, scene.image[0, 0, 0], scene.image[-1, -1, 0]) == ("a.png", 255, 0)
    assert all(
        np.array_equal(scene.find(name)[0].mask, box(2, 2, 8, 10)) for name in ("old", "box")
    )
    assert scene.find("disc")[0].extent.box == (5, 10, 16, 21)
    assert sum(source.report.losses.values()) == 2


def test_yolo_with_windows_line_ends_names_boxes_and_a_bad_line(tmp_path):
    save_photo(tmp_path / "images/val/A.JPG", (20, 40))
    save_photo(tmp_path / "images/val/empty.jpg")
    (tmp_path / "data.yaml").write_text("names: [no, 犬]", encoding="utf-8")
    (labels := tmp_path / "labels/val").mkdir(parents=True)
    lines = ["1 .1 .1 .5 .1 .5 .5 .1 .5", "", "0\t0.75 0.5 0.1 0.2 0.9", "1 10 10 20 10 20 20"]
    (labels / "A.TXT").write_bytes(codecs.BOM_UTF8 + "\r\n".join(lines).encode())
    (labels / "empty.txt").touch()
    with pytest.warns(SceneWarning, match="line 4: expected .* from 0 to 1"):
        scene, empty = st.formats.read(tmp_path / "data.yaml")
    assert [(each.name, each.extent.box) for each in scene] == [
        ("no", (8, 28, 12, 32)),
        ("犬", (2, 4, 10, 20)),
    ]
    assert scene.regions[0].attributes == {"score": 0.9}
    assert (empty.name, empty.regions) == ("empty.jpg", [])


def test_voc_boxes_count_from_one_and_keep_their_parts(tmp_path):
    def bounds(*sides):
        tags = zip(("xmin", "ymin", "xmax", "ymax"), sides, strict=True)
        return "<bndbox>" + "".join(f"<{tag}>{side}</{tag}>" for tag, side in tags) + "</bndbox>"

    (tmp_path / "a.xml").write_text(
        "<annotation><size><width>30</width><height>20</height></size>"
        f"<object><name>person</name><difficult>1</difficult>{bounds(3, 3, 10, 8)}"
        f"<part><name>head</name>{bounds(3, 3, 4, 4)}</part></object></annotation>"
    )
    person, head = only(tmp_path).regions
    assert (person.extent.box, person.attributes) == ((2, 2, 8, 10), {"difficult": True})
    assert (head.extent.box, head.parent) == ((2, 2, 4, 4), person)


@pytest.mark.parametrize(
    ("value", "names", "expected"),
    [
        (np.uint8(255), None, "class 255"),
        (np.uint16(700), None, "class 700"),
        (np.uint8([2, 2, 2]), ["background", "cat", "dog"], "dog"),
        (np.uint8([128, 0, 0]), ["background", "cat"], "cat"),
        (np.uint8([9, 8, 7, 255]), None, "class #090807"),
    ],
)
def test_label_images_of_every_depth(tmp_path, value, names, expected):
    Image.fromarray(np.multiply.outer(box(2, 2, 8, 10), value)).save(tmp_path / "a.png")
    (region,) = only(tmp_path / "a.png", classes=names).regions
    assert (region.name, region.extent.box) == (expected, (2, 2, 8, 10))


def test_what_cannot_be_read_says_why(tmp_path):
    def refusal(path, *arguments):
        with pytest.raises(st.SceneError) as error:
            list(st.formats.read(path, *arguments))
        return str(error.value)

    assert "no file or folder" in refusal(tmp_path / "absent")
    with pytest.raises(TypeError, match="path is the path of a file or a folder"):
        st.formats.read([tmp_path])
    with pytest.raises(st.SceneError, match=r"Cannot read .*absent\.txt"):
        st.formats.read(save_photo(tmp_path / "images/a.png"), classes=tmp_path / "absent.txt")
    assert "known format" in refusal(tmp_path)
    assert "not 'cocco'" in refusal(tmp_path, "cocco")
    (tmp_path / "cut.json").write_text('{"images": [')
    assert "cut.json: Input data was truncated" in refusal(tmp_path / "cut.json")
    (tmp_path / "deep.json").write_text("[" * 100_000)
    assert "deep.json" in refusal(tmp_path / "deep.json")
    coco(tmp_path / "a.json"), cvat(tmp_path / "b.xml", "")
    assert "several formats: coco (a.json), cvat (b.xml)" in refusal(tmp_path)


def test_a_damaged_file_in_a_folder_is_named_and_other_files_are_passed_over(tmp_path):
    shapes = {"shapes": [], "imageHeight": 5, "imageWidth": 5}
    save_json(tmp_path / "good.json", shapes), save_json(tmp_path / "settings.json", {"a": 1})
    (tmp_path / "cut.json").write_text('{"shapes": [')
    (tmp_path / "._good.json").write_bytes(b"\0")
    source = st.formats.read(tmp_path)
    with pytest.warns(SceneWarning, match="cut.json"):
        assert [scene.name for scene in source] == ["good.jpg"]
    assert len(source.report.failures) == 1


def test_pictures_beside_a_damaged_file_are_not_taken_for_label_images(tmp_path):
    save_photo(tmp_path / "a.png")
    (tmp_path / "instances.json").write_text('{"images": [')
    with pytest.raises(st.SceneError, match=r"instances\.json"):
        st.formats.read(tmp_path)
    assert len(st.formats.read(tmp_path, "label-png")) == 1


def test_a_stray_line_does_not_shift_the_classes_of_a_label_map(tmp_path):
    save_photo(tmp_path / "a.png")
    (tmp_path / "labelmap.txt").write_text("My classes\nbackground:0,0,0::\ncat:128,0,0::")
    with pytest.raises(st.SceneError, match="'My classes' lacks"):
        st.formats.read(tmp_path)

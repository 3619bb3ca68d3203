"""Sound files to start from. Each function makes a subfolder for each of its seeds."""

import base64
import json

import numpy as np
import tifffile
from PIL import Image
from scipy import ndimage

import scenetree as st
from scenetree.images.fingerprint import fingerprint
from scenetree.scene import Mask
from tests.formats.scenes import box, brush_rle, save_json, save_photo, street
from tests.formats.test_gps import FILES as LOCATED_FILES
from tests.fuzz.mutations import PNG, matlab_bytes

SQUARE = [2, 2, 10, 2, 10, 8, 2.5, 8]
RUNS = Mask.from_array(box(2, 2, 8, 10)).to_coco()
LABELS = (box(2, 2, 8, 10) + 2 * box(9, 4, 18, 25)).astype(np.uint8)


def full_scene(image=None):
    """A scene with something of everything."""
    scene = street(image)
    (car,), (person,) = scene.find("car"), scene.find("person")
    seat = scene.add("", box(5, 5, 9, 12), car, virtual=True, color="red")
    scene.link(scene.add("arm", box(6, 22, 8, 27), person), in_front_of=seat)
    scene.add("crowd", box(0, 0, 20, 3), attributes={"crowd": True, "n": [1, {"a": None}]})
    scene.set_locked(person, True)
    scene.done = True
    return scene


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)


def save_png(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def exported(folder, format, **options):
    target = folder / "-".join(["exported", *options])
    st.formats.write(
        full_scene(save_photo(folder / "a.jpg")), target, format, progress=False, **options
    )
    (target / ".scenetree-export.jsonl").unlink()


def coco(folder):
    exported(folder, "coco")
    exported(folder, "coco", polygons=True)
    annotations = [
        {"segmentation": [SQUARE, [12, 3, 25, 9, 14, 19]], "score": 0.5, "attributes": {"a": 1}},
        {"segmentation": {"size": [20, 30], "counts": [42, 6, 14, 6, 532]}, "iscrowd": 1},
        {"segmentation": RUNS, "image_id": "1"},
        {"segmentation": [], "bbox": [2, 2, 8, 6], "keypoints": [3, 3, 2]},
    ]
    images = [{"id": 0, "file_name": "a.jpg"}, {"id": "1", "coco_url": "b/b.jpg"}]
    content = {
        "images": [image | {"height": 20, "width": 30} for image in images],
        "categories": [{"id": "7", "name": "猫", "supercategory": "animal"}],
        "annotations": [{"id": 1, "image_id": 0, "category_id": 7} | a for a in annotations],
    }
    save_json(folder / "foreign/a.json", content)
    save_photo(folder / "foreign/a.jpg", orientation=6)


def labelme(folder):
    exported(folder, "labelme")
    exported(folder, "labelme", polygons=True)
    kinds = ("rectangle", "circle", "line", "polygon")
    points = [[9, 7], [2, 2.5], [20, 3]]
    shapes = [
        {"label": "a", "points": points[: 2 + (kind == "polygon")], "shape_type": kind}
        | {"group_id": 1, "flags": {"b": True}, "description": "c"}
        for kind in kinds
    ]
    embedded = base64.b64encode(save_photo(folder / "a.png").read_bytes()).decode()
    content = {"shapes": shapes, "imagePath": "..\\a.png", "imageData": embedded}
    save_json(folder / "foreign/a.json", content | {"imageHeight": 20, "imageWidth": 30})


def cvat(folder):
    exported(folder, "cvat")
    content = """<annotations><image id="0" name="a.jpg" subset="train" width="30" height="20">
        <box label="a" xtl="10" ytl="8" xbr="20" ybr="12" rotation="90" z_order="-1" occluded="1">
          <attribute name="kind">wide</attribute></box>
        <ellipse label="b" cx="15" cy="10" rx="9" ry="4" rotation="30"/><tag label="d"/>
        <polygon label="c" points="2,2;10,2;10,8;2,8" group_id="4"/>
        <mask label="c" rle="0,2,1,1" left="20" top="15" width="2" height="2" group_id="4"/>
        </image><track/></annotations>"""
    save(folder / "foreign/annotations.xml", content)


def voc(folder):
    exported(folder, "voc")
    sides = "<bndbox><xmin>3</xmin><ymin>3</ymin><xmax>10</xmax><ymax>8</ymax></bndbox>"
    turned = "<robndbox><cx>9</cx><cy>9</cy><w>8</w><h>4</h><angle>1</angle></robndbox>"
    polygon = "<polygon><x1>1</x1><y1>1</y1><x2>9</x2><y2>2</y2><x3>5</x3><y3>9</y3></polygon>"
    objects = "".join(f"<object><name>a</name>{each}</object>" for each in (sides, turned, polygon))
    save(folder / "custom/Annotations/a.xml", f"<annotation>{objects}</annotation>")
    save(folder / "custom/ImageSets/Main/val.txt", "a\n")
    save_png(folder / "custom/SegmentationClass/a.png", LABELS)
    save(folder / "outlines/a.xml", f"<annotation><filename>b.jpg</filename>{objects}</annotation>")
    save_photo(folder / "outlines/b.jpg")
    save(
        folder / "boxes/a.xml",
        "<annotation><size><width>30</width><height>20</height></size><object><name>a</name>"
        f"<difficult>1</difficult>{sides}<part><name>b</name>{sides}</part></object></annotation>",
    )


def label_png(folder):
    exported(folder, "label-png")
    save_png(folder / "deep/a.png", LABELS * np.uint16(700))
    save_png(folder / "colors/a.png", np.dstack([LABELS * 64, 0 * LABELS, LABELS]))
    save(folder / "colors/labelmap.txt", "# name:color\nbackground:0,0,0::\ncat:64,0,1::\n")
    save_png(
        folder / "soft/a_mask.png", ndimage.gaussian_filter((LABELS == 2) * np.uint8(255), 0.7)
    )
    save_photo(folder / "soft/a.jpg")
    save_png(folder / "binary/masks/a.png", LABELS == 1)
    save(folder / "binary/_classes.csv", "Pixel Value, Class\n0, background\n1, cat\n")
    save_png(folder / "city/a_gtFine_instanceIds.png", np.uint16([7, 26000, 26001])[LABELS])


def instance_labels(folder):
    for kind in ("png", "tiff", "npy"):
        exported(folder / kind, f"instance-{kind}")
    tifffile.imwrite(folder / "tiff/b_masks.tif", LABELS.astype(np.int32))


def label_studio(folder):
    values = [
        {"points": [[10, 10], [50, 10], [50, 50.5]], "polygonlabels": ["a", "b"], "closed": True},
        {"x": 5, "y": 25, "width": 30, "height": 20, "rotation": 30, "rectanglelabels": ["a"]},
        {"x": 50, "y": 50, "radiusX": 20, "radiusY": 30, "ellipselabels": ["b"]},
        {"format": "rle", "rle": brush_rle(box(2, 2, 4, 5)), "brushlabels": ["c"]},
        {"x": 5, "y": 5, "choices": ["d"]},
    ]
    size = {"original_width": 30, "original_height": 20}
    results = [
        {
            "id": f"{n}",
            "parentID": f"{n - 1}",
            "score": 0.5,
            "from_name": "e",
            "value": value,
            **size,
        }
        for n, value in enumerate(values)
    ]
    data = {"image": "/data/upload/1/0a1b2c3d-a.jpg"}
    task = {"data": data, "annotations": [{"result": results}], "predictions": [1]}
    save_json(folder / "full/a.json", [task])
    save_photo(folder / "full/a.jpg")
    save_json(folder / "min/a.json", [data | {"label": [value | size for value in values]}])
    save_json(folder / "stored/a.json", {"task": {"data": data}, "result": results[:2]})


def via(folder):
    shapes = [
        {"name": "polygon", "all_points_x": [2, 10, 10], "all_points_y": [2, 2, 8]},
        {"name": "rect", "x": 2, "y": 2, "width": 8, "height": 6},
        {"name": "ellipse", "cx": 15, "cy": 10, "rx": 6, "ry": 3, "theta": 0.5},
    ]
    answers = {"label": {"a": True}, "size": "big"}
    regions = [{"shape_attributes": shape, "region_attributes": answers} for shape in shapes]
    image = {"filename": "a.jpg", "regions": regions, "file_attributes": {"day": "yes"}}
    save_json(folder / "second/a.json", {"_via_img_metadata": {"a.jpg9": image}})
    third = {
        "project": {},
        "file": {"1": {"fname": "a.jpg"}},
        "view": {"1": {"fid_list": [1]}},
        "attribute": {"1": {"aname": "class", "options": {"0": "a"}}},
        "metadata": {"x": {"vid": "1", "xy": [7, *SQUARE], "av": {"1": "0"}}},
    }
    save_json(folder / "third/a.json", third)
    row = ",".join('"' + json.dumps(each).replace('"', '""') + '"' for each in (shapes[1], answers))
    save(folder / "table/a.csv", f"filename,region_shape_attributes,region_attributes\na.jpg,{row}")
    for name in ("second", "third", "table"):
        save_photo(folder / name / "a.jpg")


def yolo(folder):
    save(folder / "listed/data.yaml", "path: ../listed\ntrain: [images/a]\nval: val.txt\nnc: 2\n")
    save(folder / "listed/val.txt", "./images/b/b.jpg\n")
    save(folder / "listed/labels/a/a.txt", "0 .25 .25 .2 .2 .9 1\n1 .1 .1 .5 .1 .5 .5 .8 2")
    for name in "ab":
        save_photo(folder / f"listed/images/{name}/{name}.jpg")
    exported(folder, "yolo")
    save(folder / "foreign/a.txt", "1 .1 .1 .5 .1 .5 .5 .1 .5\r\n\r\n0\t0.75 0.5 0.1 0.2 0.9")
    save_photo(folder / "foreign/a.jpg")


def ade20k(folder):
    objects = [
        {"id": id, "name": "car, auto", "instance_mask": f"a/{id}.png", "crop": 1}
        | {"hypernym": ["car, auto", "thing"], "attributes": "red", "occluded": "yes"}
        | {"parts": {"ispartof": whole}}
        for id, whole in enumerate([[], 0, [1]])
    ]
    annotation = {"imsize": [20, 30, 3], "object": objects, "scene": ["street"]}
    save_json(folder / "one/a.json", {"annotation": annotation})
    for id in range(3):
        save_png(folder / f"one/a/{id}.png", box(id, id, 18 - id, 20 + id) * np.uint8(255))


def cocoa(folder):
    regions = [
        {"name": "a", "segmentation": SQUARE, "order": 1, "isStuff": 0},
        {"name": "b", "segmentation": RUNS, "order": 2, "isStuff": 1},
    ]
    annotation = {"regions": regions, "image_id": 1, "url": "photos/a.jpg"}
    save_json(folder / "one/a.json", annotation)
    save_photo(folder / "one/a.jpg")
    images = [{"id": 1, "file_name": "a.jpg", "height": 20, "width": 30}]
    save_json(folder / "all/a.json", {"annotations": [annotation], "images": images})


def contour_map():
    ucm = np.zeros((9, 13))
    ucm[4], ucm[:4, 6] = 1, 0.5
    return ucm


def matlab(folder):
    def structs(*rows):
        fields = [(key, object) for key in rows[0]]
        return np.array([tuple(row.values()) for row in rows], fields)

    labels, mask = LABELS[::4, ::4], (LABELS[::4, ::4] > 0).astype(np.uint8)
    parts = structs({"part_name": "wheel_1", "mask": mask}, {"part_name": "door", "mask": mask})
    car = {"class": "car", "mask": mask, "parts": parts}
    segs = np.empty(2, object)
    segs[:] = labels, labels + 1.0
    variables = {
        "groundTruth": np.array([{"Segmentation": labels, "Boundaries": mask}] * 2),
        "anno": {"imname": "a", "objects": structs(car, car | {"parts": np.empty(0)})},
        "ucm2": contour_map(),
        "segs": segs,
    }
    for name, variable in variables.items():
        save(folder / name / f"{name}.mat", matlab_bytes({name: variable}))


def maps(folder):
    save_png(folder / "png/a.png", (contour_map() * 255).astype(np.uint8))
    (folder / "npy").mkdir()
    np.save(folder / "npy/a.npy", contour_map())


def scene_file(folder):
    full_scene().save(path := folder / "one/a.jpg.scenetree.json")
    content = json.loads(path.read_bytes())
    content["regions"][0]["origin"] = {"proposal": 2**30, "name": "a", "weight": 0.5}
    content["accepted"] = [2**30]
    content["rejected"] = [{"proposal": 2**30 + 1, "whole": "", "name": "b", "mask": RUNS}]
    content["receipts"] = {"browser": {"edit": 2}}
    content |= {"saved_by": "a", "split": "val", "image_id": 7}
    content["image"]["fingerprint"] = fingerprint(save_photo(folder / "reviewed/a.jpg"))
    save_json(folder / "reviewed/a.jpg.scenetree.json", content)


def counts(folder):
    noise = np.random.default_rng(0).random((20, 30))
    for number, pixels in enumerate([noise < 0, noise < 2, noise < 0.02, LABELS]):
        save(folder / f"{number}/a.counts", Mask.from_array(pixels).counts_text)


def class_lists(folder):
    save(folder / "plain/labels.txt", "\ufeff_background_\r\ncat\r\n\r\n猫\r\n")
    save(folder / "colors/labelmap.txt", "# name:color\nbackground:0,0,0::\ncat:64,0,1::\n")
    save(folder / "list/data.yaml", "train: images\nnames: [no, 'a b', 犬]\n")
    save(folder / "mapping/data.yaml", "names:\n  0: &a cat\n  2: *a\n")
    save(folder / "numbered/classes.txt", "1: cat\n5: 猫\n")
    save(folder / "columns/classes.csv", 'Title\nid;name;r;g;b\n1;"cat";1;2;3\n')
    save_json(
        folder / "rows/classes.json", {"classes": [{"id": 1, "title": "a", "color": "#010203"}]}
    )
    save_json(folder / "keys/classes.json", {"cat": [1, 2, 3], "#040506": "dog"})


def located_photos(folder):
    for number, content in enumerate(LOCATED_FILES.values()):
        save(folder / f"{number}/a.{'png' if content.startswith(PNG) else 'photo'}", content)


def editor_messages(folder):
    runs = base64.b64encode(np.array([0, 3, 84, 90], "<i4").tobytes()).decode()
    gestures = [
        {"action": "add", "id": "new", "name": "a", "parent": 1, "fit": "grow", "color": "#123456"},
        {"action": "paint", "regions": ["new"], "fit": "clip", "take": True},
        {"action": "reshape", "regions": ["new"]},
        {"action": "put", "id": "other", "name": "d", "parent": 1, "number": 9},
        {"action": "erase", "regions": [1]},
        {"action": "group", "regions": [2, 3], "name": "b"},
        {"action": "move", "regions": [2], "parent": 1, "target": 3},
        {"action": "link", "regions": [2], "target": 4},
        {"action": "set_attributes", "regions": [1], "attributes": {"a": [1]}, "on": True},
        {"action": "set_virtual", "regions": [3], "on": True},
        {"action": "rename", "regions": [3], "name": "c"},
        {"action": "recolor", "regions": [3], "color": "red"},
        {"action": "merge", "regions": [2, 3]},
        {"action": "accept", "regions": [2**30], "on": True},
        {"action": "reject", "regions": [2**30 + 1]},
        {"action": "remove", "regions": [1], "on": True},
    ]
    drawn = {"author": "browser", "photo": "", "history": "current", "shape": [20, 30]}
    edit = drawn | {"type": "edit", "revision": 0, "action": "paint", "first": True}
    masked = [each | {"edges": 4} for each in gestures]
    others = [
        {"type": "ping", "token": "a"},
        {"type": "select", "regions": [1]},
        {"type": "open", "region": 1},
        {"type": "part", "token": "browser:1", "index": 0},
        edit | {"number": 1, "parts": 1, "gestures": [{"action": "done", "on": True}]},
        edit | {"number": 2, "action": "undo", "step": "browser:1", "gestures": []},
        drawn | {"type": "screen", "number": 3, "since": 3, "gestures": masked[3:4]},
    ]
    seen = [{"id": 1, "name": "car", "parts": 2}]
    edits = [edit | {"number": n, "gestures": [g], "seen": seen} for n, g in enumerate(masked, 1)]
    for number, messages in enumerate([others, *(edits[at : at + 4] for at in range(0, 16, 4))]):
        sent = [[message | {"image": "street.png"}, runs] for message in messages]
        save_json(folder / f"{number}/messages.json", sent)

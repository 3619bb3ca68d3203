"""Sound files to start from. Each function makes a subfolder for each of its seeds."""

import base64
import json

import numpy as np
from PIL import Image

import scenetree as st
from scenetree.scene import Mask
from tests.formats.scenes import box, save_json, save_photo, street
from tests.fuzz.mutations import matlab_bytes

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


def yolo(folder):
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
    content["receipts"] = {"browser": {"edit": 2, "made": {"1": 1}}}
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


def jpeg(folder):
    for orientation in (None, 6):
        content = save_photo(folder / "a.jpg", (8, 16), orientation).read_bytes()
        save(folder / f"{orientation}/a.jpeg", content)
    Image.new("L", (16, 8)).save(folder / "a.jpg", progressive=True, comment="a", optimize=True)
    save(folder / "progressive/a.jpeg", (folder / "a.jpg").read_bytes())


def editor_messages(folder):
    runs = base64.b64encode(np.array([0, 3, 84, 90], "<i4").tobytes()).decode()
    gestures = [
        {"action": "add", "name": "a", "parent": 1, "fit": "grow", "color": "#123456"},
        {"action": "paint", "regions": [-1], "fit": "clip"},
        {"action": "undo", "token": "browser:2"},
        {"action": "redo", "token": "browser:2"},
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
    edit = {"type": "edit", "browser": "browser", "revision": 0, "shape": [20, 30], "oldest": 1}
    others = [
        {"type": "ping", "token": "a"},
        {"type": "select", "regions": [1]},
        {"type": "open", "region": 1},
        {"type": "part", "token": "browser:1", "index": 0},
        edit | {"number": 1, "first": True, "parts": 1, "gesture": {"action": "done"}},
    ]
    edits = [edit | {"number": n, "first": True, "gesture": g} for n, g in enumerate(gestures, 1)]
    for number, messages in enumerate([others, *(edits[at : at + 4] for at in range(0, 16, 4))]):
        sent = [[message | {"image": "street.png"}, runs] for message in messages]
        save_json(folder / f"{number}/messages.json", sent)

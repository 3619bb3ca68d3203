"""CVAT for images 1.1: one XML file of masks, polygons, boxes and ellipses with z-order."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from scenetree._support.errors import FileError, SceneError
from scenetree._support.files import file_stamp
from scenetree._support.limits import check_size
from scenetree.formats.reading import shapes
from scenetree.formats.reading.drafts import Draft, merge_groups
from scenetree.formats.reading.parsing import add_texts, numbers, read_xml, xml_text
from scenetree.formats.reading.paths import safe_name
from scenetree.formats.reading.records import Record, Search, Sheet
from scenetree.formats.report import Report
from scenetree.formats.writing.selection import Encoded, Entries, Options, Selection, within
from scenetree.scene import Mask
from scenetree.scene.mask import Shape
from scenetree.scene.values import as_color, default_color

SUFFIXES = (".xml",)
HOLDS = frozenset({"attributes", "order", "full masks"})
spelled = xml_text

_LEFT_OUT = {
    "tag": "tags of whole images left out",
    "points": "points and lines left out",
    "polyline": "points and lines left out",
    "skeleton": "sets of keypoints left out",
    "cuboid": "cuboids left out",
}


def recognises(root_tag: str) -> bool:
    return root_tag == "annotations"


def find(path: Path, search: Search) -> Iterator[Record]:
    root, stamp = read_xml(path), file_stamp(path)
    images = root.findall("image")
    if not images and root.find("track") is not None:
        raise FileError(f"{path} is CVAT for video; export the task as CVAT for images")
    search.report.lose("tracks left out", len(root.findall("track")))
    labels = [label for label in root.iterfind("meta//labels/label") if label.findtext("name")]
    colors = {label.findtext("name", ""): label.findtext("color") for label in labels}
    search.list_classes(
        [label.findtext("name", "") for label in labels if label.findtext("type") != "tag"]
        + [e.get("label", "") for image in images for e in image if e.tag not in _LEFT_OUT]
    )
    # A project's export keeps its photos in images/SUBSET.
    stated = ["/".join(filter(None, map(image.get, ("subset", "name")))) for image in images]
    photos = search.photos.each_named(stated, path)
    uses = Counter(image.get("name") for image in images)
    for place, (image, photo) in enumerate(zip(images, photos, strict=True)):
        with search.report.attempt(f"{path.name}, image {place}"):
            name = image.get("name", "")
            name = safe_name(name if uses[name] == 1 else stated[place])
            yield Record(name, partial(_read, name, photo, image, colors), stamp, photo)


def _read(
    name: str, photo: Path | None, image: Element, colors: dict[str, str | None], report: Report
) -> Sheet:
    stated = _numbers(image, "height", "width") if image.get("height") else None
    sheet = Sheet(name, photo, stated and check_size(stated))  # type: ignore[arg-type]
    grouped = []
    for place, element in enumerate(image):
        if element.tag in _LEFT_OUT:
            report.lose(_LEFT_OUT[element.tag])
            continue
        with report.attempt(f"{name}, {element.tag} {place}"):
            label = element.get("label", "")
            attributes: dict[str, object] = (
                {"occluded": True} if element.get("occluded") == "1" else {}
            )
            attributes |= {a.get("name", ""): a.text or "" for a in element.iterfind("attribute")}
            draft = Draft(label, _mask(element, sheet.shape), attributes)
            z_order, group = _numbers(element, "z_order", "group_id", default="0")
            draft.depth = -z_order
            draft.color = as_color(color) if (color := colors.get(label)) else None
            grouped.append((draft, int(group) or None))
    sheet.drafts = merge_groups(grouped, sheet.shape, report)
    return sheet


def _mask(element: Element, shape: Shape) -> Mask:
    (turn,) = _numbers(element, "rotation", default="0")
    if element.tag == "mask":
        top, left, height, width = map(int, _numbers(element, "top", "left", "height", "width"))
        counts = np.array(numbers(element.get("rle", "").split(","), "its rle"), np.int64)
        return shapes.from_row_runs(counts, check_size((height, width)), (top, left), shape)
    if element.tag == "polygon":
        polygon: shapes.Polygon = numbers(re.split("[,;]", element.get("points", "")), "its points")
    elif element.tag == "box":
        left_x, top_y, right_x, bottom_y = _numbers(element, "xtl", "ytl", "xbr", "ybr")
        polygon = shapes.box_polygon(left_x, top_y, right_x, bottom_y, turn)
    elif element.tag == "ellipse":
        x, y, radius_x, radius_y = _numbers(element, "cx", "cy", "rx", "ry")
        polygon = shapes.ellipse_polygon(x, y, radius_x, radius_y, turn)
    else:
        raise SceneError("that is no shape of CVAT's")
    return shapes.fill_shapes([[polygon]], shape)[0]


def _numbers(element: Element, *keys: str, default: str | None = None) -> list[float]:
    return numbers([element.get(key) or default for key in keys], f"its {', '.join(keys)}")


def photo_path(name: str, subset: str) -> str:
    return within(subset, f"images/{name}")


def paths(stem: str, subset: str) -> list[str]:
    return []


def encode(selection: Selection) -> Encoded:
    height, width = selection.tree.shape
    image = Element("image", name=xml_text(selection.name), width=str(width), height=str(height))
    declared = set()
    for z_order, (node, number, mask) in enumerate(selection.instances):
        top, left, bottom, right = mask.box
        attributes = dict(node.attributes)
        occluded = attributes.get("occluded") is True and attributes.pop("occluded")
        fields = {
            "label": xml_text(selection.options.classes[number - 1]),
            "source": "file",
            "occluded": int(occluded),
            "rle": ", ".join(map(str, shapes.to_row_runs(mask).tolist())),
            "left": left,
            "top": top,
            "width": right - left,
            "height": bottom - top,
            "z_order": z_order,
        }
        element = SubElement(image, "mask", {key: str(value) for key, value in fields.items()})
        for key, value in attributes.items():
            selection.report.lose("attributes written as text", not isinstance(value, str))
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            selection.report.lose("attributes respelled", xml_text(key + text) != key + text)
            SubElement(element, "attribute", name=xml_text(key)).text = xml_text(text)
            declared.add(f"{number} {xml_text(key)}")
    selection.report.regions += len(selection.instances)
    indent(image, level=1)
    return Encoded(entries=[tostring(image, "unicode"), *sorted(declared)])


def index(entries: Entries, options: Options) -> dict[str, bytes]:
    files = {}
    for subset, images in entries.items():
        lines = [
            '<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n  <version>1.1</version>',
            "  " + tostring(_meta(images, options), "unicode"),
            *(
                f'  <image id="{id}"' + each[0].removeprefix("<image")
                for id, each in enumerate(images)
            ),
            "</annotations>\n",
        ]
        files[within(subset, "annotations.xml")] = "\n".join(lines).encode()
    return files


def _meta(images: list[list[str]], options: Options) -> Element:
    meta = Element("meta")
    task = SubElement(meta, "task")
    add_texts(task, size=len(images), mode="annotation")
    labels, lists = SubElement(task, "labels"), {}
    for name, number in options.numbers.items():
        label = SubElement(labels, "label")
        add_texts(label, name=name, color=default_color(number), type="any")
        lists[str(number)] = SubElement(label, "attributes")
    for declared in sorted({entry for image in images for entry in image[1:]}):
        owner, key = declared.split(" ", 1)
        attribute = SubElement(lists[owner], "attribute")
        add_texts(attribute, name=key, mutable="False", input_type="text")
        add_texts(attribute, default_value="", values="")
    indent(meta, level=1)
    return meta

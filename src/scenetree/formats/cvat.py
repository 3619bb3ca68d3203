"""CVAT for images 1.1: one XML file of masks, polygons, boxes and ellipses with z-order."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from scenetree._support.errors import FileError, SceneError
from scenetree._support.files import file_stamp
from scenetree._support.limits import check_size
from scenetree.formats.reading import shapes
from scenetree.formats.reading.class_tables import ListedClass
from scenetree.formats.reading.drafts import Draft, merge_groups
from scenetree.formats.reading.parsing import add_texts, count_unknown, numbers, read_xml, xml_text
from scenetree.formats.reading.paths import safe_name
from scenetree.formats.reading.records import ImageRecord, Sheet, SourceSearch
from scenetree.formats.report import Report
from scenetree.formats.splits import split_named
from scenetree.formats.writing.outlines import outlines
from scenetree.formats.writing.selection import (
    Encoded,
    Entries,
    ImageEntries,
    Options,
    RegionSelection,
    within,
)
from scenetree.scene import Mask
from scenetree.scene.mask import Shape
from scenetree.scene.values import as_color

SUFFIXES = (".xml",)
HOLDS = frozenset({"attributes", "order", "full masks", "polygons"})
LISTS_IMAGES = True
spelled = xml_text

_LEFT_OUT = {
    "tag": "tags of whole images left out",
    "points": "points and lines left out",
    "polyline": "points and lines left out",
    "skeleton": "sets of keypoints left out",
    "cuboid": "cuboids left out",
}
_KNOWN = {"label", "source", "occluded", "z_order", "group_id", "rotation", "id", "score", "points"}
_KNOWN |= {"rle", "left", "top", "width", "height", "xtl", "ytl", "xbr", "ybr", "cx", "cy"}
_KNOWN |= {"rx", "ry"}


def recognises(root_tag: str) -> bool:
    return root_tag == "annotations"


def find(path: Path, search: SourceSearch) -> Iterator[ImageRecord]:
    root, stamp = read_xml(path), file_stamp(path)
    images = root.findall("image")
    if not images and root.find("track") is not None:
        raise FileError(f"{path} is CVAT for video; export the task as CVAT for images")
    search.report.lose("tracks left out", len(root.findall("track")))
    labels = [label for label in root.iterfind("meta//labels/label") if label.findtext("name")]
    colors = {label.findtext("name", ""): _color(label) for label in labels}
    names = [label.findtext("name", "") for label in labels if label.findtext("type") != "tag"]
    names += [e.get("label", "") for image in images for e in image if e.tag not in _LEFT_OUT]
    listed = (ListedClass(name, colors.get(name)) for name in dict.fromkeys(names))
    search.list_classes(listed, are_all=True)
    # A project's export keeps its photos in images/SUBSET.
    stated = ["/".join(filter(None, map(image.get, ("subset", "name")))) for image in images]
    photos = search.photos.each_named(stated, path)
    uses = Counter(image.get("name") for image in images)
    for place, (image, photo) in enumerate(zip(images, photos, strict=True)):
        with search.report.attempt(f"{path.name}, image {place}"):
            name = image.get("name", "")
            name = safe_name(name if uses[name] == 1 else stated[place])
            split = split_named(image.get("subset", ""))
            yield ImageRecord(name, partial(_read, name, photo, image, colors), stamp, photo, split)


def _color(label: Element) -> str | None:
    with suppress(SceneError):
        return as_color(label.findtext("color", ""))
    return None


def _read(
    name: str, photo: Path | None, image: Element, colors: dict[str, str | None], report: Report
) -> Sheet:
    stated = _numbers(image, "height", "width") if image.get("height") else None
    sheet = Sheet(name, photo, stated and check_size(stated))  # type: ignore[arg-type]
    grouped = []
    for place, element in enumerate(image):
        if element.tag in _LEFT_OUT:
            report.lose(_LEFT_OUT[element.tag])
            sheet.skipped_shapes |= element.tag != "tag"
            continue
        with report.attempt(f"{name}, {element.tag} {place}"):
            label = element.get("label", "")
            attributes: dict[str, object] = (
                {"occluded": True} if element.get("occluded") == "1" else {}
            )
            attributes |= {a.get("name", ""): a.text or "" for a in element.iterfind("attribute")}
            if element.get("score"):
                (attributes["score"],) = _numbers(element, "score")
            count_unknown(element.attrib, _KNOWN, report)
            draft = Draft(label, _mask(element, sheet.shape), attributes)
            z_order, group = _numbers(element, "z_order", "group_id", default="0")
            draft.depth = -z_order
            draft.color = colors.get(label)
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


def encode(selection: RegionSelection) -> Encoded:
    height, width = selection.tree.shape
    image = Element("image", name=xml_text(selection.name), width=str(width), height=str(height))
    declared = set()
    masks = [instance.mask for instance in selection.instances]
    figures = map(_polygons, outlines(masks)) if selection.options.polygons else map(_runs, masks)
    for z_order, (instance, pieces) in enumerate(zip(selection.instances, figures, strict=True)):
        attributes = dict(instance.node.attributes)
        occluded = attributes.get("occluded") is True and attributes.pop("occluded")
        texts = {}
        for key, value in attributes.items():
            selection.report.lose("attributes written as text", not isinstance(value, str))
            text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
            selection.report.lose("attributes respelled", xml_text(key + text) != key + text)
            texts[xml_text(key)] = xml_text(text)
            declared.add(f"{instance.number} {xml_text(key)}")
        label = xml_text(selection.options.classes[instance.number - 1])
        common = {"label": label, "source": "file", "occluded": int(occluded)}
        place = {"z_order": z_order} | ({"group_id": z_order + 1} if len(pieces) > 1 else {})
        for tag, fields in pieces:
            element = SubElement(
                image, tag, {k: str(v) for k, v in (common | fields | place).items()}
            )
            for key, text in texts.items():
                SubElement(element, "attribute", name=key).text = text
    selection.report.regions += len(selection.instances)
    indent(image, level=1)
    return Encoded(entries=[tostring(image, "unicode"), *sorted(declared)])


def _polygons(pieces: list[np.ndarray]) -> list[tuple[str, dict[str, Any]]]:
    points = (";".join(["%d,%d"] * len(each)) % tuple(each.ravel().tolist()) for each in pieces)
    return [("polygon", {"points": each}) for each in points]


def _runs(mask: Mask) -> list[tuple[str, dict[str, Any]]]:
    top, left, bottom, right = mask.box
    box = {"left": left, "top": top, "width": right - left, "height": bottom - top}
    return [("mask", {"rle": ", ".join(map(str, shapes.to_row_runs(mask).tolist())), **box})]


def index(entries: Entries, options: Options) -> dict[str, bytes]:
    files = {}
    for subset, images in entries.items():
        lines = [
            '<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n  <version>1.1</version>',
            "  " + tostring(_meta(images, options), "unicode"),
            *(
                f'  <image id="{id}"' + each.entries[0].removeprefix("<image")
                for id, each in enumerate(images)
            ),
            "</annotations>\n",
        ]
        files[within(subset, "annotations.xml")] = "\n".join(lines).encode()
    return files


def _meta(images: list[ImageEntries], options: Options) -> Element:
    meta = Element("meta")
    task = SubElement(meta, "task")
    add_texts(task, size=len(images), mode="annotation")
    labels, lists = SubElement(task, "labels"), {}
    for name, number in options.numbers.items():
        label = SubElement(labels, "label")
        add_texts(label, name=name, color=options.colors[name], type="any")
        lists[str(number)] = SubElement(label, "attributes")
    for declared in sorted({entry for image in images for entry in image.entries[1:]}):
        owner, key = declared.split(" ", 1)
        attribute = SubElement(lists[owner], "attribute")
        add_texts(attribute, name=key, mutable="False", input_type="text")
        add_texts(attribute, default_value="", values="")
    indent(meta, level=1)
    return meta

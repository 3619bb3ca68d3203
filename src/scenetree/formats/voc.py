"""Pascal VOC: class and object PNGs, and XML files of boxes."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from scenetree._support.errors import FileError, LimitError, SceneError
from scenetree._support.files import file_stamp
from scenetree.formats.reading import class_tables, label_images
from scenetree.formats.reading.class_tables import ClassTable
from scenetree.formats.reading.drafts import Draft
from scenetree.formats.reading.label_images import VOID, masks_by_value, read_label_image
from scenetree.formats.reading.legend import UNLISTED, Legend, choose_legend, numbers_of
from scenetree.formats.reading.parsing import (
    add_texts,
    count_unknown,
    numbers,
    read_text,
    read_xml,
    xml_text,
)
from scenetree.formats.reading.photos import fold
from scenetree.formats.reading.records import ImageRecord, Sheet, SourceSearch, spread
from scenetree.formats.reading.shapes import Polygon, box_polygon, fill_shapes
from scenetree.formats.report import Report
from scenetree.formats.splits import split_named
from scenetree.formats.writing.selection import Encoded, Entries, Options, RegionSelection
from scenetree.scene import Mask
from scenetree.scene.mask import Shape
from scenetree.scene.runs import label_runs

SUFFIXES = (".xml", ".png")
HOLDS = frozenset[str]()

# An image's three files, by the folder that each is in.
FOLDERS = {"SegmentationObject": ".png", "SegmentationClass": ".png", "Annotations": ".xml"}
_FLAGS = ("truncated", "difficult", "occluded")
_KNOWN = {*_FLAGS, "name", "pose", "bndbox", "robndbox", "type", "polygon", "part", "attributes"}
_KNOWN |= {"score", "confidence"}
_PASCAL_CLASSES = (
    "background aeroplane bicycle bird boat bottle bus car cat chair cow diningtable dog horse "
    "motorbike person pottedplant sheep sofa train tvmonitor"
)
_PASCAL_STEM = re.compile(r"20(0[7-9]|1[0-2])_\d{6}")
_SAMPLED_IMAGES = 24


class _VocFiles(NamedTuple):
    objects: Path | None
    classes: Path | None
    boxes: Path | None


def recognises(root_tag: str) -> bool:
    return root_tag == "annotation"


def folder_of(path: Path) -> Path | None:
    """The one of VOC's folders that a file is in, if any."""
    wanted = [name.lower() for name, suffix in FOLDERS.items() if suffix == path.suffix.lower()]
    return next((folder for folder in path.parents if folder.name.lower() in wanted), None)


def find_all(files: list[Path], search: SourceSearch) -> dict[Path, list[ImageRecord]]:
    sets: dict[Path, dict[str, Path]] = {}
    loose = []
    for path in files:
        if (folder := folder_of(path)) is None:
            loose.append(path)
        else:
            stem = path.relative_to(folder).with_suffix("").as_posix()
            sets.setdefault(folder.parent, {}).setdefault(stem, path)
    by_file = search.each(loose, _find_loose)
    for top, images in sets.items():
        by_file |= _find_in_set(top, images, search)
    return by_file


def _find_loose(path: Path, search: SourceSearch) -> Iterator[ImageRecord]:
    photo = _photo_of(path, path, search.root, search)
    name = search.name_for(path, photo)
    read = partial(_read, _VocFiles(None, None, path), Legend("numbers"), name, photo)
    yield ImageRecord(name, read, file_stamp(path), photo)


def _find_in_set(
    top: Path, images: dict[str, Path], search: SourceSearch
) -> dict[Path, list[ImageRecord]]:
    """`images` has one file of each image, by the stem that all of its files share."""
    found = {
        stem: _VocFiles(
            *(
                search.photos.descend(top, f"{d}/{stem}{end}".split("/"))
                for d, end in FOLDERS.items()
            )
        )
        for stem in images
    }
    legend = _legend([each for each in found.values() if each.classes], top, search)
    splits, by_file = _splits(top, search), dict[Path, list[ImageRecord]]()
    for stem, path in images.items():
        with search.report.attempt(str(path)):
            photo = _photo_of(path, found[stem].boxes, folder_of(path) or top, search)
            name = stem[: stem.rfind("/") + 1] + (photo.name if photo else path.stem + ".jpg")
            read = partial(_read, found[stem], legend, name, photo)
            stamp = [*map(file_stamp, found[stem]), legend]
            by_file[path] = [ImageRecord(name, read, stamp, photo, splits.get(stem))]
    return by_file


def _photo_of(path: Path, boxes: Path | None, root: Path, search: SourceSearch) -> Path | None:
    """VOC's tools go by a file's own name. The one that it states counts if that leads nowhere."""
    if (photo := search.photos.matching(path, root)) or boxes is None:
        return photo
    return search.photos.named(read_xml(boxes).findtext("filename", "").strip(), path)


def _splits(top: Path, search: SourceSearch) -> dict[str, str]:
    splits: dict[str, str] = {}
    for task in ("Main", "Segmentation"):
        folder = search.photos.descend(top, ["ImageSets", task])
        lists = {file: split_named(file.stem) for file in (folder.glob("*.txt") if folder else [])}
        # An image that is listed twice must not be tested on.
        for wanted in ("test", "val", "train"):
            for file in (file for file, split in lists.items() if split == wanted):
                splits |= dict.fromkeys(map(str.strip, read_text(file).splitlines()), wanted)
    return splits


def _legend(images: list[_VocFiles], top: Path, search: SourceSearch) -> Legend:
    """Without a table, classes are named by their boxes, or as Pascal's in its own images."""
    files = [each.classes for each in images if each.classes]
    table = search.table_near(top / "SegmentationClass") if files else None
    values = search.values if search.values != "instances" else None
    legend = choose_legend(files, table, values, may_be_instances=False)
    if table is None and files:
        names: dict[int, str] = {}
        for each in spread([each for each in images if each.boxes])[:_SAMPLED_IMAGES]:
            with suppress(SceneError):
                names = _named_by_boxes(each, legend) | names
        pascal = dict(enumerate(_PASCAL_CLASSES.split()))
        is_pascal = all(_PASCAL_STEM.fullmatch(file.stem) for file in files) or len(names) > 5
        names = pascal if is_pascal and names.items() <= pascal.items() else names
        legend = replace(legend, table=ClassTable({0: "background"} | names))
    search.list_classes(legend.table.classes if legend.table else [], are_all=False)
    return legend


def _named_by_boxes(files: _VocFiles, legend: Legend) -> dict[int, str]:
    """For each class number, the name whose boxes hold its pixels most closely."""
    assert files.classes and files.boxes
    image = read_label_image(files.classes)
    masks, are_colors = legend.masks(image, Report())
    shape, boxes = image.values.shape, dict[str, list[Polygon]]()
    for element in read_xml(files.boxes).findall("object"):
        boxes.setdefault(_name(element), []).extend(_outline(element))
    covers = dict(zip(boxes, fill_shapes(list(boxes.values()), shape), strict=True))
    names = {}
    for value, mask in masks.items():
        holders = [
            name for name, cover in covers.items() if mask.shared_area(cover) > 0.7 * mask.area
        ]
        if holders and value and (number := (numbers_of(value) or [0])[0] if are_colors else value):
            names[number] = max(holders, key=lambda name: mask.iou(covers[name]))
    return {number: name for number, name in names.items() if number != VOID or len(masks) == 2}


def _read(files: _VocFiles, legend: Legend, name: str, photo: Path | None, report: Report) -> Sheet:
    root = read_xml(files.boxes) if files.boxes else Element("annotation")
    listed = root.findall("object")
    stated = root.findtext("filename", "").strip().replace("\\", "/").rpartition("/")[2]
    if photo and stated and fold(photo.stem) not in (fold(stated), fold(Path(stated).stem)):
        report.lose("files that state another photo than the one that they are named after")
    if not (files.objects or files.classes):
        sides = [root.findtext(f"size/{side}") or "0" for side in ("height", "width")]
        height, width = map(int, numbers(sides, f"{files.boxes}: height and width"))
        sheet = Sheet(name, photo, (height, width) if height and width else None)
        for place, element in enumerate(listed):
            with report.attempt(f"{files.boxes}, object {place}"):
                sheet.drafts += _drawn(element, len(sheet.drafts) + 1, sheet.shape, report)
        return sheet

    shapes, by_class, by_object = set(), list[Draft](), {}
    if files.classes:
        shape, by_class = _classes(files, legend, report)
        shapes.add(shape)
    if files.objects:
        image = read_label_image(files.objects)
        shapes.add(image.values.shape)
        for value, mask in masks_by_value(label_runs(image.values)).items():
            by_object[(numbers_of(value) or [value])[-1] if image.has_colors else value] = mask
    if len(shapes) > 1:
        raise FileError(f"{files.objects} and {files.classes} are of different sizes")
    sheet = Sheet(name, photo, shapes.pop())
    matched = 0
    for number, mask in by_object.items():
        if number in (0, VOID):
            continue
        draft = Draft(_class_under(mask, by_class), mask)
        # Object n is the nth in the XML file.
        if 0 < number <= len(listed):
            element = listed[number - 1]
            if _name(element) == draft.name or not files.classes:
                draft.name, draft.attributes = _name(element), _attributes(element, report)
                matched += 1
        sheet.drafts.append(draft)
    report.lose("boxes that match no mask left out", len(listed) - matched)
    sheet.skipped_shapes = bool(listed)
    covered = Mask.union([draft.mask for draft in sheet.drafts], sheet.shape)
    sheet.drafts += [Draft(each.name, rest) for each in by_class if (rest := each.mask - covered)]
    return sheet


def _classes(files: _VocFiles, legend: Legend, report: Report) -> tuple[Shape, list[Draft]]:
    """A class that the table lacks may be named by this image's own boxes."""
    assert files.classes
    first = Report()
    found = legend.read(files.classes, first)
    if files.boxes and legend.table and first.losses[UNLISTED]:
        names = _named_by_boxes(files, legend) | legend.table.by_number
        legend = replace(legend, table=replace(legend.table, by_number=names))
        return legend.read(files.classes, report)
    report.include(first)
    return found


def _class_under(mask: Mask, classes: list[Draft]) -> str:
    """The class that has most of an object's pixels, which is nearly always all of them."""
    for each in classes:
        if mask <= each.mask:
            return each.name
    area, name = max(
        [(mask.shared_area(each.mask), each.name) for each in classes], default=(0, "")
    )
    return name if area else ""


def _drawn(element: Element, id: int, shape: Shape, report: Report) -> list[Draft]:
    """An object of an XML file, and its parts."""
    elements = [element, *element.findall("part")]
    masks = fill_shapes(list(map(_outline, elements)), shape)
    boxes = sum(not _polygons(each) for each in elements)
    report.lose("boxes without a mask filled as rectangles", boxes)
    if len(masks) == 1:
        return [
            Draft(_name(element), masks[0], _attributes(element, report), id if masks[0] else None)
        ]
    return [
        Draft(_name(each), mask, _attributes(each, report), id + place, id if place else None)
        for place, (each, mask) in enumerate(zip(elements, masks, strict=True))
    ]


def _outline(element: Element) -> list[Polygon]:
    """An object's polygons, or else its box. VOC counts pixels from 1 and includes both ends."""
    if polygons := _polygons(element):
        return polygons
    if element.find("robndbox") is not None:
        texts = [element.findtext(f"robndbox/{key}") for key in ("cx", "cy", "w", "h", "angle")]
        x, y, width, height, angle = numbers(texts, "its robndbox's cx, cy, w, h and angle")
        box = x - width / 2, y - height / 2, x + width / 2, y + height / 2
        return [box_polygon(*box, math.degrees(angle))]
    sides = [element.findtext(f"bndbox/{side}") for side in ("xmin", "ymin", "xmax", "ymax")]
    left, top, right, bottom = numbers(sides, "its bndbox's xmin, ymin, xmax and ymax")
    (turn,) = numbers([_listed_attributes(element).get("rotation") or "0"], "its rotation")
    return [box_polygon(left - 1, top - 1, right, bottom, turn)]


def _polygons(element: Element) -> list[Polygon]:
    """Tools give each x and y a tag, or write the corners as text."""
    polygons = []
    for each in element.findall("polygon"):
        xs, ys = ([e.text for e in each.iter() if e.tag[0] == axis] for axis in "xy")
        if len(xs) != len(ys):
            raise SceneError("its polygon needs a y for each x")
        texts = [text for corner in zip(xs, ys, strict=True) for text in corner]
        if texts := texts or re.findall(r"[^\s,;()\[\]]+", " ".join(each.itertext())):
            polygons.append([value - 1 for value in numbers(texts, "its polygon's corners")])
    return polygons


def _name(element: Element) -> str:
    return element.findtext("name", "").strip()


def _listed_attributes(element: Element) -> dict[str, str]:
    """As CVAT and Datumaro add them."""
    return {_name(e): e.findtext("value", "") for e in element.iterfind("attributes/attribute")}


def _attributes(element: Element, report: Report) -> dict[str, Any]:
    count_unknown({e.tag: len(e) or (e.text or "").strip() for e in element}, _KNOWN, report)
    attributes: dict[str, Any] = {
        k: v for k, v in _listed_attributes(element).items() if k != "rotation"
    }
    attributes |= {flag: True for flag in _FLAGS if element.findtext(flag, "").strip() == "1"}
    if (pose := element.findtext("pose", "").strip()) not in ("", "Unspecified"):
        attributes["pose"] = pose
    if score := element.findtext("score") or element.findtext("confidence"):
        (attributes["score"],) = numbers([score], "its score")
    return attributes


def spelled(name: str) -> str:
    return xml_text(class_tables.one_line(name))


def photo_suffix(suffix: str) -> str:
    return ".jpg"


def photo_path(name: str, subset: str) -> str:
    return f"JPEGImages/{name}"


def paths(stem: str, subset: str) -> list[str]:
    return [f"{folder}/{stem}{suffix}" for folder, suffix in FOLDERS.items()]


def encode(selection: RegionSelection) -> Encoded:
    screen = selection.screen()
    masks = {place: mask for place, mask in screen.masks().items() if place}
    classes = [0, *(instance.number for instance in selection.instances)]
    if len(masks) >= VOID or max(classes) >= VOID:
        raise LimitError(
            f"Pascal VOC holds at most {VOID - 1} objects an image, and as many classes"
        )
    selection.count_shown(len(masks))
    objects = np.zeros(len(classes), np.uint8)
    objects[list(masks)] = range(1, len(masks) + 1)

    root = Element("annotation")
    add_texts(root, filename=selection.name)
    height, width = selection.tree.shape
    add_texts(SubElement(root, "size"), width=width, height=height, depth=3)
    add_texts(root, segmented=1)
    for place, mask in masks.items():
        node, number, _ = selection.instances[place - 1]
        element = SubElement(root, "object")
        pose = node.attributes.get("pose", "Unspecified")
        add_texts(element, name=spelled(selection.options.classes[number - 1]), pose=pose)
        add_texts(element, **{flag: int(node.attributes.get(flag) is True) for flag in _FLAGS})
        top, left, bottom, right = mask.box
        add_texts(
            SubElement(element, "bndbox"), xmin=left + 1, ymin=top + 1, xmax=right, ymax=bottom
        )
    indent(root)

    pictures = [
        label_images.png(screen.relabel(table).to_array(), palette=True)
        for table in (objects, np.array(classes, np.uint8))
    ]
    return Encoded([*pictures, tostring(root)], [selection.stem])


def index(entries: Entries, options: Options) -> dict[str, bytes]:
    files = {class_tables.NAMES_FILE: class_tables.names_file(map(spelled, options.classes))}
    # CVAT and Datumaro look for the classes' colours here.
    names = ("background", *(re.sub(r"[:\s]+", " ", name).lstrip("#") for name in options.classes))
    colors = label_images.VOC_PALETTE.tolist()
    lines = (f"{name}:{r},{g},{b}::\n" for name, (r, g, b) in zip(names, colors, strict=False))
    files["labelmap.txt"] = "".join(lines).encode()
    for subset, images in entries.items():
        stems = "".join(f"{stem}\n" for _, (stem,) in images)
        for task in ("Main", "Segmentation"):
            files[f"ImageSets/{task}/{subset or 'train'}.txt"] = stems.encode()
    return files

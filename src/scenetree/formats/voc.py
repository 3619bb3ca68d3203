"""Pascal VOC: class and object PNGs, and XML files of boxes."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from scenetree._support.errors import FileError, LimitError
from scenetree._support.files import file_stamp
from scenetree.formats import label_png
from scenetree.formats.label_png import VOID
from scenetree.formats.reading import label_images
from scenetree.formats.reading.drafts import Draft
from scenetree.formats.reading.label_images import Names
from scenetree.formats.reading.parsing import add_texts, numbers, read_xml, xml_text
from scenetree.formats.reading.records import Record, Search, Sheet
from scenetree.formats.reading.shapes import box_polygon, fill_shapes
from scenetree.formats.report import Report
from scenetree.formats.writing.selection import Encoded, Entries, Options, Selection
from scenetree.scene import Mask
from scenetree.scene.mask import Shape

SUFFIXES = (".xml", ".png")
HOLDS = frozenset({"photos as .jpg"})

# An image's three files, by the folder that each is in.
FOLDERS = {"SegmentationObject": ".png", "SegmentationClass": ".png", "Annotations": ".xml"}
_FLAGS = ("truncated", "difficult", "occluded")
_CLASSES = (
    "background aeroplane bicycle bird boat bottle bus car cat chair cow diningtable dog horse "
    "motorbike person pottedplant sheep sofa train tvmonitor"
)


def recognises(root_tag: str) -> bool:
    return root_tag == "annotation"


def folder_of(path: Path) -> Path | None:
    """The one of VOC's folders that a file is in, if any."""
    wanted = [name.lower() for name, suffix in FOLDERS.items() if suffix == path.suffix.lower()]
    return next((folder for folder in path.parents if folder.name.lower() in wanted), None)


def find(path: Path, search: Search) -> Iterator[Record]:
    """An image is found through each of its files; all give the same record."""
    if (folder := folder_of(path)) is None:
        yield search.record_for(path, partial(_read, None, None, path, {}))
        return
    subfolders = path.parent.relative_to(folder).parts
    objects, classes, boxes = files = [
        search.photos.descend(folder.parent, [name, *subfolders, path.stem + suffix])
        for name, suffix in FOLDERS.items()
    ]
    if (folder.parent, subfolders, path.stem) in search.seen:
        return
    search.seen.add((folder.parent, subfolders, path.stem))
    names = label_images.label_names(path, search) or dict(enumerate(_CLASSES.split()))
    photo = search.photos.matching(path, folder)
    name = "/".join([*subfolders, photo.name if photo else path.stem + ".jpg"])
    read = partial(_read, objects, classes, boxes, names, name, photo)
    yield Record(name, read, list(map(file_stamp, files)))


def _read(
    objects: Path | None,
    classes: Path | None,
    boxes: Path | None,
    names: Names,
    name: str,
    photo: Path | None,
    report: Report,
) -> Sheet:
    root = read_xml(boxes) if boxes else Element("annotation")
    listed = root.findall("object")
    by_object, by_class = (
        label_png.read_masks(path) if path else {} for path in (objects, classes)
    )
    if len(shapes := {mask.shape for mask in [*by_object.values(), *by_class.values()]}) > 1:
        raise FileError(f"{objects} and {classes} are of different sizes")
    if not shapes:
        sides = [root.findtext(f"size/{side}") or "0" for side in ("height", "width")]
        height, width = map(int, numbers(sides, f"{boxes}: height and width"))
        sheet = Sheet(name, photo, (height, width) if height and width else None)
        for place, element in enumerate(listed):
            with report.attempt(f"{boxes}, object {place}"):
                sheet.drafts += _boxes(element, len(sheet.drafts) + 1, sheet.shape, report)
        return sheet

    sheet = Sheet(name, photo, shapes.pop())
    class_masks = label_png.classes_in(by_class, names, report)
    matched = 0
    for value, mask in by_object.items():
        if (number := label_png.number_of(value)) in (0, VOID):
            continue
        draft = Draft(_class_under(mask, class_masks), mask)
        # Object n is the nth in the XML file.
        if isinstance(number, int) and number <= len(listed):
            stated = _name(listed[number - 1])
            if stated == draft.name or not by_class:
                draft.name, draft.attributes = stated, _attributes(listed[number - 1])
                matched += 1
        sheet.drafts.append(draft)
    report.lose("boxes that match no mask left out", len(listed) - matched)
    covered = Mask.union([draft.mask for draft in sheet.drafts], sheet.shape)
    sheet.drafts += [Draft(label, rest) for label, mask in class_masks if (rest := mask - covered)]
    return sheet


def _class_under(mask: Mask, classes: list[tuple[str, Mask]]) -> str:
    """The class that has most of an object's pixels, which is nearly always all of them."""
    for label, other in classes:
        if mask <= other:
            return label
    area, label = max([((mask & other).area, label) for label, other in classes], default=(0, ""))
    return label if area else ""


def _boxes(element: Element, id: int, shape: Shape, report: Report) -> list[Draft]:
    drafts = []
    for place, each in enumerate([element, *element.findall("part")]):
        sides = [each.findtext(f"bndbox/{side}") for side in ("xmin", "ymin", "xmax", "ymax")]
        left, top, right, bottom = numbers(sides, "its bndbox's xmin, ymin, xmax and ymax")
        # VOC counts pixels from 1 and includes both ends.
        (mask,) = fill_shapes([[box_polygon(left - 1, top - 1, right, bottom)]], shape)
        drafts.append(
            Draft(_name(each), mask, _attributes(each), id + place, id if place else None)
        )
    report.lose("boxes without a mask filled as rectangles", len(drafts))
    return drafts


def _name(element: Element) -> str:
    return element.findtext("name", "").strip()


def _attributes(element: Element) -> dict[str, object]:
    flags = [flag for flag in _FLAGS if element.findtext(flag, "").strip() == "1"]
    pose = element.findtext("pose", "").strip()
    return dict.fromkeys(flags, True) | ({"pose": pose} if pose not in ("", "Unspecified") else {})


def spelled(name: str) -> str:
    return xml_text(label_images.one_line(name))


def photo_path(name: str, subset: str) -> str:
    return f"JPEGImages/{name}"


def paths(stem: str, subset: str) -> list[str]:
    return [f"{folder}/{stem}{suffix}" for folder, suffix in FOLDERS.items()]


def encode(selection: Selection) -> Encoded:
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
    files = {label_images.NAMES_FILE: label_images.names_file(map(spelled, options.classes))}
    # CVAT and Datumaro look for the classes' colours here.
    names = ("background", *(re.sub(r"[:\s]+", " ", name).lstrip("#") for name in options.classes))
    colors = label_images.VOC_PALETTE.tolist()
    lines = (f"{name}:{r},{g},{b}::\n" for name, (r, g, b) in zip(names, colors, strict=False))
    files["labelmap.txt"] = "".join(lines).encode()
    for subset, images in entries.items():
        stems = "".join(f"{stem}\n" for (stem,) in images)
        files[f"ImageSets/Segmentation/{subset or 'train'}.txt"] = stems.encode()
    return files

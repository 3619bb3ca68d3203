"""YOLO segmentation: a text file for each image, with a class and one polygon on each line."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import yaml

from scenetree._support.errors import SceneError
from scenetree.formats.reading.drafts import Draft
from scenetree.formats.reading.label_images import Names, class_names, numbers_in
from scenetree.formats.reading.parsing import numbers, read_text
from scenetree.formats.reading.records import Record, Search, Sheet
from scenetree.formats.reading.shapes import Polygon, box_polygon, fill_shapes
from scenetree.formats.report import Report
from scenetree.formats.writing.outlines import join, piece_outlines
from scenetree.formats.writing.selection import (
    Encoded,
    Entries,
    Options,
    Selection,
    training_photo_path,
)
from scenetree.scene.mask import Shape

SUFFIXES = (".txt",)
HOLDS = frozenset({"full masks", "polygons"})
photo_path = training_photo_path

_LINE = re.compile(r"\s*\d+(\.0*)?([ \t,]+[-+.\deE]+){4}")


def recognises(start: str) -> bool:
    return bool(_LINE.match(start))


def find(path: Path, search: Search) -> Iterator[Record]:
    names = class_names(path, search)
    if names is not None and search.listed_classes is None:
        search.list_classes([names[n] or f"class {n}" for n in numbers_in(names)])
    yield search.record_for(path, partial(_read, path, names))


def _read(path: Path, names: Names | None, name: str, photo: Path | None, report: Report) -> Sheet:
    sheet = Sheet(name, photo)
    labels, polygons = [], []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        if line.strip():
            with report.attempt(f"{path}, line {number}"):
                label, *values = numbers(line.split(), "its values")
                attributes = {"score": values.pop()} if len(values) % 2 else {}
                label_name, polygon = _name(label, names), _polygon(values, sheet.shape, report)
                labels.append((label_name, attributes))
                polygons.append([polygon])
    masks = fill_shapes(polygons, sheet.shape)
    sheet.drafts = [Draft(n, mask, more) for (n, more), mask in zip(labels, masks, strict=True)]
    return sheet


def _name(label: float, names: Names | None) -> str:
    if not label.is_integer() or label < 0:
        raise SceneError(f"{label:g} is not a class number")
    if names is None:
        return f"class {int(label)}"
    if label not in names:
        raise SceneError(f"class {int(label)} is not among the {len(names)} named classes")
    return names[int(label)] or f"class {int(label)}"


def _polygon(values: list[float], shape: Shape, report: Report) -> Polygon:
    points = np.array(values).reshape(-1, 2)
    if len(points) < 2 or not -1 <= points.min() <= points.max() <= 2:
        raise SceneError("expected a box or a polygon in fractions of the image, from 0 to 1")
    scaled = (points * shape[::-1]).ravel().tolist()
    if len(scaled) > 4:
        return scaled
    report.lose("boxes without a mask filled as rectangles")
    x, y, width, height = scaled
    return box_polygon(x - width / 2, y - height / 2, x + width / 2, y + height / 2)


def paths(stem: str, subset: str) -> list[str]:
    return [f"labels/{subset or 'train'}/{stem}.txt"]


def encode(selection: Selection) -> Encoded:
    height, width = selection.tree.shape
    # Enough digits to name a corner to a hundredth of a pixel.
    number_format = f" %.{max(6, len(str(max(height, width))) + 2)}f"
    lines = []
    for node, number, mask in selection.instances:
        if node.attributes.get("crowd") is True:
            selection.report.lose("crowds left out")
            continue
        values = (join(piece_outlines(mask)) / (width, height)).ravel().tolist()
        lines.append(str(number - 1) + number_format * len(values) % tuple(values) + "\n")
    selection.report.regions += len(lines)
    return Encoded(["".join(lines).encode()])


def index(entries: Entries, options: Options) -> dict[str, bytes]:
    content = {
        "train": "images/train",
        "val": "images/val" if "val" in entries else "images/train",
        "names": dict(enumerate(options.classes)),
    }
    # PyYAML garbles some line breaks unless it escapes them.
    is_plain = "".join(options.classes).isprintable()
    return {"data.yaml": yaml.safe_dump(content, allow_unicode=is_plain, sort_keys=False).encode()}

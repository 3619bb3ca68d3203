"""COCO instances: polygons, both kinds of run-length mask, crowds, and our tree."""

from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from scenetree._support.errors import SceneError
from scenetree._support.files import file_stamp
from scenetree.formats import bulk, coco_index, placement
from scenetree.formats.coco_index import Entry, Id
from scenetree.formats.placement import Placement
from scenetree.formats.reading.drafts import Draft
from scenetree.formats.reading.records import Record, Search, Sheet
from scenetree.formats.reading.shapes import Polygon, Runs, box_polygon, fill_shapes, read_runs
from scenetree.formats.report import BAD_INPUT, Report
from scenetree.formats.writing.outlines import piece_outlines
from scenetree.formats.writing.selection import (
    Encoded,
    Entries,
    Options,
    Selection,
    training_photo_path,
)
from scenetree.scene import Mask
from scenetree.scene.mask import Shape

SUFFIXES = (".json",)
HOLDS = frozenset({"tree", "full masks", "polygons"})
photo_path = training_photo_path


class _Annotation(msgspec.Struct, gc=False):
    category_id: Id
    segmentation: list[list[float] | float] | Runs | None = None
    bbox: list[float] | None = None
    iscrowd: bool | float | None = None
    score: float | None = None
    attributes: dict[str, Any] | list[Any] | None = None
    keypoints: list[float] | None = None
    scenetree: Placement | None = None


class _Numbered(msgspec.Struct):
    id: msgspec.Raw = msgspec.Raw(b"without an id")


class _Written(msgspec.Struct, omit_defaults=True, gc=False):
    category_id: int
    segmentation: Any
    area: int
    bbox: tuple[int, int, int, int]
    iscrowd: int
    scenetree: Placement
    attributes: Any = None


_decode = msgspec.json.Decoder(list[_Annotation], strict=False).decode


def recognises(top: dict[str, msgspec.Raw]) -> bool:
    if not {"images", "annotations", "categories"} <= top.keys():
        return False
    return b'"segments_info"' not in coco_index.first_annotation(top)


def find(path: Path, search: Search) -> Iterator[Record]:
    categories, entries = coco_index.read_index(path, search)
    names, stamp = {id: category.name for id, category in categories.items()}, file_stamp(path)
    for entry in entries:
        # One piece of text is much cheaper to send to a worker than many.
        annotations = b"[" + b",".join(entry.annotations) + b"]"
        entry.annotations.clear()
        yield Record(entry.name, partial(_read, entry, annotations, names), stamp, entry.photo)


def _read(entry: Entry, annotations: bytes, names: dict[Id, str], report: Report) -> Sheet:
    sheet = entry.sheet()
    attempt = Report()
    try:
        found = _drafts(annotations, names, sheet.shape, attempt)
        report.losses.update(attempt.losses)
    except BAD_INPUT:
        # Reading one at a time is slower, but finds the annotations at fault.
        found = []
        for text in map(bytes, msgspec.json.decode(annotations, type=list[msgspec.Raw])):
            id = msgspec.json.decode(text, type=_Numbered).id
            with report.attempt(f"{entry.name}, annotation {bytes(id).decode(errors='replace')}"):
                found += _drafts(b"[" + text + b"]", names, sheet.shape, report)
    sheet.drafts = [draft for draft, _ in found]
    placed = [(draft, place) for draft, place in found if place is not None]
    if placed or entry.image.scenetree:
        placement.restore(sheet, placed, entry.image.scenetree, report)
    return sheet


def _drafts(
    text: bytes, names: dict[Id, str], shape: Shape, report: Report
) -> list[tuple[Draft, Placement | None]]:
    annotations = _decode(text)
    runs = [each.segmentation for each in annotations if isinstance(each.segmentation, Runs)]
    drawn = [_polygons(a, report) for a in annotations if not isinstance(a.segmentation, Runs)]
    decoded = iter(read_runs(runs, shape))
    filled = iter(fill_shapes(drawn, shape))
    return [
        (
            Draft(
                coco_index.category_of(annotation.category_id, names),
                next(decoded if isinstance(annotation.segmentation, Runs) else filled),
                _attributes(annotation, report),
            ),
            annotation.scenetree,
        )
        for annotation in annotations
    ]


def _polygons(annotation: _Annotation, report: Report) -> list[Polygon]:
    polygons: Any = annotation.segmentation
    if polygons and not isinstance(polygons[0], list):
        return [msgspec.convert(polygons, Polygon)]
    if polygons and any(polygons):
        return polygons
    if annotation.bbox is None or len(annotation.bbox) != 4:
        raise SceneError("it has neither a segmentation nor a bbox of four numbers")
    report.lose("boxes without a mask filled as rectangles")
    left, top, width, height = annotation.bbox
    return [box_polygon(left, top, left + width, top + height)]


def _attributes(annotation: _Annotation, report: Report) -> dict[str, Any]:
    given = annotation.attributes or {}
    attributes: dict[str, Any] = given if isinstance(given, dict) else {"attributes": given}
    if annotation.iscrowd:
        attributes.setdefault("crowd", True)
    if annotation.score is not None:
        attributes["score"] = annotation.score
    if annotation.keypoints and any(annotation.keypoints):
        report.lose("sets of keypoints left out")
    return attributes


def paths(stem: str, subset: str) -> list[str]:
    return []


def encode(selection: Selection) -> Encoded:
    bulk.encode([mask for each in selection.instances for mask in (each.mask, each.node.mask)])
    places, notes = placement.describe(selection)
    entries = [coco_index.image_entry(selection, scenetree=notes)]
    for (node, number, mask), place in zip(selection.instances, places, strict=True):
        top, left, bottom, right = mask.box
        crowd = node.attributes.get("crowd") is True
        written = _Written(
            number,
            _segmentation(mask, crowd, selection.options.polygons),
            mask.area,
            (left, top, right - left, bottom - top),
            int(crowd),
            place,
            node.attributes or None,
        )
        entries.append(coco_index.to_text(written))
    selection.report.regions += len(places)
    return Encoded(entries=entries)


def _segmentation(mask: Mask, crowd: bool, polygons: bool) -> Any:
    if crowd:
        counts = np.diff(mask.edges, prepend=0, append=mask.shape[0] * mask.shape[1])
        return Runs(mask.shape, np.trim_zeros(counts, "b").tolist())
    if polygons:
        return [outline.ravel().tolist() for outline in piece_outlines(mask)]
    return Runs(mask.shape, mask.counts_text)


def index(entries: Entries, options: Options) -> dict[str, bytes]:
    ids = count(1)
    return {
        f"annotations/instances_{subset or 'train'}.json": coco_index.write_index(
            images,
            (
                coco_index.with_fields(annotation, f'"id":{next(ids)},"image_id":{image_id}')
                for image_id, image in enumerate(images, 1)
                for annotation in image[1:]
            ),
            coco_index.categories_of(options),
        )
        for subset, images in entries.items()
    }

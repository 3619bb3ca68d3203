"""COCO instances: polygons, both kinds of run-length mask, crowds, and our tree."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from scenetree._support.errors import SceneError
from scenetree._support.files import file_stamp
from scenetree.formats import bulk, coco_index, placement
from scenetree.formats.coco_index import Id, ListedImage
from scenetree.formats.placement import Placement
from scenetree.formats.reading.drafts import Draft
from scenetree.formats.reading.parsing import count_unknown, numbers
from scenetree.formats.reading.records import ImageRecord, Sheet, SourceSearch
from scenetree.formats.reading.shapes import Polygon, Runs, box_polygon, fill_shapes, read_runs
from scenetree.formats.report import BAD_INPUT, Report
from scenetree.formats.writing.outlines import coco_polygons
from scenetree.formats.writing.selection import (
    Encoded,
    Entries,
    Options,
    RegionSelection,
    is_crowd,
    training_photo_path,
)
from scenetree.scene import Mask
from scenetree.scene.mask import Shape

SUFFIXES = (".json",)
HOLDS = frozenset({"tree", "full masks", "polygons", "ids"})
LISTS_IMAGES = True
photo_path = training_photo_path

_CROWDS = 'crowds, which trainers pass over unless they are written with crowds="objects"'


class _CocoAnnotation(msgspec.Struct, gc=False):
    category_id: Id | msgspec.UnsetType | None = msgspec.UNSET
    segmentation: list[list[float] | float] | Runs | None = None
    bbox: list[float] | None = None
    iscrowd: bool | float | None = None
    score: float | None = None
    attributes: dict[str, Any] | list[Any] | None = None
    keypoints: list[float] | None = None
    scenetree: Placement | None = None


class _UsualAnnotation(_CocoAnnotation, forbid_unknown_fields=True):
    """With the other fields that need not be kept, so that any further one is noticed."""

    id: Any = None
    image_id: Any = None
    area: Any = None
    num_keypoints: Any = None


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


_decode = msgspec.json.Decoder(list[_CocoAnnotation], strict=False).decode
_decode_usual = msgspec.json.Decoder(list[_UsualAnnotation], strict=False).decode


def recognises(top: dict[str, msgspec.Raw]) -> bool:
    if not {"images", "annotations"} <= top.keys():
        return False
    first = coco_index.first_annotation(top)
    has_shapes = b'"segmentation"' in first and b'"regions"' not in first
    return ("categories" in top or has_shapes) and b'"segments_info"' not in first


def find(path: Path, search: SourceSearch) -> Iterator[ImageRecord]:
    categories, entries = coco_index.read_index(path, search)
    names, stamp = {id: category.name for id, category in categories.items()}, file_stamp(path)
    for entry in entries:
        # One piece of text is much cheaper to send to a worker than many.
        annotations = b"[" + b",".join(entry.annotations) + b"]"
        entry.annotations.clear()
        yield entry.record(partial(_read, entry, annotations, names), stamp)


def _read(entry: ListedImage, annotations: bytes, names: dict[Id, str], report: Report) -> Sheet:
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
    try:
        annotations: Sequence[_CocoAnnotation] = _decode_usual(text)
    except msgspec.ValidationError:
        annotations = _decode(text)
        for fields in msgspec.json.decode(text, type=list[dict[str, msgspec.Raw]]):
            count_unknown(fields, _UsualAnnotation.__struct_fields__, report)
    runs = [each.segmentation for each in annotations if isinstance(each.segmentation, Runs)]
    drawn = [_polygons(a, report) for a in annotations if not isinstance(a.segmentation, Runs)]
    decoded = iter(read_runs(runs, shape))
    filled = iter(fill_shapes(drawn, shape))
    return [
        (
            Draft(
                _name(annotation, names),
                next(decoded if isinstance(annotation.segmentation, Runs) else filled),
                _attributes(annotation, report),
            ),
            annotation.scenetree,
        )
        for annotation in annotations
    ]


def _name(annotation: _CocoAnnotation, names: dict[Id, str]) -> str:
    if (id := annotation.category_id) is msgspec.UNSET or (id is None and not names):
        return ""
    return coco_index.category_of(id, names)


def _polygons(annotation: _CocoAnnotation, report: Report) -> list[Polygon]:
    polygons: Any = annotation.segmentation
    if polygons and not isinstance(polygons[0], list):
        return [msgspec.convert(polygons, Polygon)]
    if polygons and any(polygons):
        return polygons
    if annotation.bbox is None or len(annotation.bbox) != 4:
        raise SceneError("it has neither a segmentation nor a bbox of four numbers")
    report.lose("boxes without a mask filled as rectangles")
    left, top, width, height = annotation.bbox
    # CVAT gives a turned box as the upright one and its rotation.
    given = annotation.attributes if isinstance(annotation.attributes, dict) else {}
    (turn,) = numbers([str(given.get("rotation") or 0)], "its rotation")
    return [box_polygon(left, top, left + width, top + height, turn)]


def _attributes(annotation: _CocoAnnotation, report: Report) -> dict[str, Any]:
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


def encode(selection: RegionSelection) -> Encoded:
    instances, options = selection.instances, selection.options
    masks = [instance.mask for instance in instances]
    if options.polygons:
        drawn: list[Any] = coco_polygons(masks)
    else:
        bulk.encode(masks)
        drawn = [Runs(mask.shape, mask.counts_text) for mask in masks]
    places, notes = placement.describe(selection)
    entries = [coco_index.image_entry(selection, scenetree=notes)]
    for (node, number, mask), place, segmentation in zip(instances, places, drawn, strict=True):
        top, left, bottom, right = mask.box
        crowd = selection.writes_as_crowd(node)
        attributes = dict(node.attributes)
        if is_crowd(node) and not crowd:
            del attributes["crowd"]
        selection.report.lose(_CROWDS, crowd)
        written = _Written(
            options.coco_ids[number],
            _plain_runs(mask) if crowd else segmentation,
            mask.area,
            (left, top, right - left, bottom - top),
            int(crowd),
            place,
            attributes or None,
        )
        entries.append(coco_index.to_text(written))
    selection.report.regions += len(places)
    return Encoded(entries=entries)


def _plain_runs(mask: Mask) -> Runs:
    counts = np.diff(mask.edges, prepend=0, append=mask.shape[0] * mask.shape[1])
    return Runs(mask.shape, np.trim_zeros(counts, "b").tolist())


def index(entries: Entries, options: Options) -> dict[str, Iterable[bytes]]:
    ids = count(1)
    return {
        f"annotations/instances_{subset or 'train'}.json": coco_index.write_index(
            images,
            (
                coco_index.with_fields(annotation, f'"id":{next(ids)},"image_id":{image.id}')
                for image in images
                for annotation in image.entries[1:]
            ),
            coco_index.categories_of(options),
        )
        for subset, images in entries.items()
    }

"""COCO panoptic: a JSON file of segments, and a PNG of their ids for each image."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import msgspec
import numpy as np

from scenetree._support.errors import FileError, SceneError
from scenetree._support.files import file_stamp
from scenetree.formats import bulk, coco_index
from scenetree.formats.coco_index import CocoCategory, Id, ListedImage
from scenetree.formats.reading.drafts import Draft
from scenetree.formats.reading.label_images import masks_by_value, png
from scenetree.formats.reading.parsing import read_pixels
from scenetree.formats.reading.paths import path_parts
from scenetree.formats.reading.records import ImageRecord, Sheet, SourceSearch
from scenetree.formats.report import Report
from scenetree.formats.writing.selection import (
    Encoded,
    Entries,
    Options,
    RegionSelection,
    training_photo_path,
)
from scenetree.scene.runs import label_runs

SUFFIXES = (".json",)
HOLDS = frozenset({"ids"})
LISTS_IMAGES = True
photo_path = training_photo_path

# An odd factor spreads small numbers over distinct colours.
_ID_SPREAD = 0x9E3779


class _Segment(msgspec.Struct):
    id: int
    category_id: Id
    iscrowd: bool | float = False


class _PanopticAnnotation(msgspec.Struct):
    file_name: str
    segments_info: list[msgspec.Raw]


def recognises(top: dict[str, msgspec.Raw]) -> bool:
    return "annotations" in top and b'"segments_info"' in coco_index.first_annotation(top)


def find(path: Path, search: SourceSearch) -> Iterator[ImageRecord]:
    categories, entries = coco_index.read_index(path, search)
    for entry in entries:
        with search.report.attempt(entry.name):
            if len(entry.annotations) != 1:
                raise FileError(f"it has {len(entry.annotations)} annotations, not one")
            annotation = msgspec.json.decode(entry.annotations.pop(), type=_PanopticAnnotation)
            parts = [path.stem, *path_parts(annotation.file_name)]
            if (ids := search.photos.descend(path.parent, parts)) is None:
                raise FileError(f"{path.parent.joinpath(*parts)} is missing")
            read = partial(_read, entry, ids, annotation.segments_info, categories)
            yield entry.record(read, (file_stamp(path), file_stamp(ids)))


def _read(
    entry: ListedImage,
    path: Path,
    segments: list[msgspec.Raw],
    categories: dict[Id, CocoCategory],
    report: Report,
) -> Sheet:
    ids = read_pixels(path, "RGBX").view("<i4")[..., 0] & 0xFFFFFF
    sheet = entry.sheet()
    if ids.shape != sheet.shape:
        raise FileError(f"{path} has size {ids.shape}, not the image's {sheet.shape}")
    masks = masks_by_value(label_runs(ids))
    for place, text in enumerate(segments):
        with report.attempt(f"{entry.name}, segments_info[{place}]"):
            segment = msgspec.json.decode(text, type=_Segment, strict=False)
            category = coco_index.category_of(segment.category_id, categories)
            if segment.id not in masks:
                raise SceneError(f"{path.name} has no pixel with id {segment.id}")
            flags = {"crowd": segment.iscrowd, "stuff": not category.isthing}
            attributes = {key: True for key, is_set in flags.items() if is_set}
            sheet.drafts.append(Draft(category.name, masks.pop(segment.id), attributes))
    report.lose("segments that are not listed left out", len(masks.keys() - {0}))
    return sheet


def paths(stem: str, subset: str) -> list[str]:
    return [f"{_stem(subset)}/{stem}.png"]


def encode(selection: RegionSelection) -> Encoded:
    screen = selection.screen()
    masks = {place: mask for place, mask in screen.masks().items() if place}
    bulk.measure(list(masks.values()))
    ids = np.arange(len(selection.instances) + 1) * _ID_SPREAD % 2**24
    segments, stuff = [], []
    for place, mask in masks.items():
        node, number, _ = selection.instances[place - 1]
        top, left, bottom, right = mask.box
        segments.append(
            {
                "id": int(ids[place]),
                "category_id": selection.options.coco_ids[number],
                "area": mask.area,
                "bbox": [left, top, right - left, bottom - top],
                "iscrowd": int(selection.writes_as_crowd(node)),
            }
        )
        stuff += [str(number)] if node.attributes.get("stuff") is True else []
    selection.count_shown(len(segments))
    colors = screen.relabel(ids.astype("<u4")).to_array()[..., None].view(np.uint8)
    name = selection.stem + ".png"
    return Encoded(
        [png(colors)],
        [
            coco_index.image_entry(selection),
            coco_index.to_text({"file_name": name, "segments_info": segments}),
            *set(stuff),
        ],
    )


def index(entries: Entries, options: Options) -> dict[str, Iterable[bytes]]:
    stuff = {int(n) for images in entries.values() for each in images for n in each.entries[2:]}
    categories = [
        category
        | {"isthing": int(number not in stuff)}
        | {"color": list(bytes.fromhex(options.colors[category["name"]][1:]))}
        for number, category in zip(
            options.coco_ids, coco_index.categories_of(options), strict=True
        )
    ]
    return {
        f"{_stem(subset)}.json": coco_index.write_index(
            images,
            [coco_index.with_fields(each[1], f'"image_id":{id}') for id, each in images],
            categories,
        )
        for subset, images in entries.items()
    }


def _stem(subset: str) -> str:
    return f"annotations/panoptic_{subset or 'train'}"

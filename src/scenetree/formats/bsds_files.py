"""Folders of Berkeley ground truth and their photos. `bsds` reads one file."""

import math
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path

from scenetree._support.errors import FileError
from scenetree._support.files import file_stamp
from scenetree.formats.bsds import Annotation, read_annotations
from scenetree.formats.reading.drafts import Draft
from scenetree.formats.reading.label_images import masks_by_value
from scenetree.formats.reading.matlab import variable_shapes
from scenetree.formats.reading.records import Record, Search, Sheet
from scenetree.formats.report import Report

SUFFIXES = (".mat",)

_MOST_PEOPLE = 1000


def recognises(variables: dict[str, tuple[int, ...]]) -> bool:
    return "groundTruth" in variables


def find(path: Path, search: Search) -> Iterator[Record]:
    """A record for each person who segmented the image."""
    people = math.prod(variable_shapes(path).get("groundTruth", [0]))
    if not 0 < people <= _MOST_PEOPLE:
        raise FileError(f"{path} needs a groundTruth of 1 to {_MOST_PEOPLE:,} cells")
    for person in range(people):
        yield search.record_for(path, partial(_read, path, person))


@lru_cache(1)
def _people(path: Path, stamp: object) -> list[Annotation]:
    """The records of one file follow each other, and share one reading of it."""
    return read_annotations(path)


def _read(path: Path, person: int, name: str, photo: Path | None, report: Report) -> Sheet:
    if (labels := _people(path, file_stamp(path))[person].segmentation) is None:
        raise FileError(f"{path} holds boundaries, but no Segmentation")
    sheet = Sheet(name, photo, labels.shape)
    sheet.drafts = [Draft("", mask) for mask in masks_by_value(labels).values()]
    return sheet

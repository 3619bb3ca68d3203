"""Folders of Berkeley ground truth and their photos. `bsds` reads one file."""

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from scenetree.scene.errors import FileError

from .bsds import read_annotations
from .drafts import Draft
from .label_images import masks_by_value
from .parsing import matlab_variables
from .records import Record, Search, Sheet
from .report import Report

SUFFIXES = (".mat",)


def recognises(variables: dict[str, tuple[int, ...]]) -> bool:
    return "groundTruth" in variables


def find(path: Path, search: Search) -> Iterator[Record]:
    """A record for each person who segmented the image."""
    for person in range(math.prod(matlab_variables(path)["groundTruth"])):
        yield search.record_for(path, partial(_read, path, person))


def _read(path: Path, person: int, name: str, photo: Path | None, report: Report) -> Sheet:
    if (labels := read_annotations(path)[person].segmentation) is None:
        raise FileError(f"{path} holds boundaries, but no Segmentation")
    sheet = Sheet(name, photo, labels.shape)
    sheet.drafts = [Draft("", mask) for mask in masks_by_value(labels).values()]
    return sheet

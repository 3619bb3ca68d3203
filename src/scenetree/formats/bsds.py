"""The MATLAB files of the Berkeley Segmentation Data Set."""

import math
from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scenetree._support.errors import FileError
from scenetree._support.files import file_stamp
from scenetree.formats.reading.drafts import Draft
from scenetree.formats.reading.label_images import masks_by_value
from scenetree.formats.reading.matlab import read_variables, variable_shapes
from scenetree.formats.reading.records import ImageRecord, Sheet, SourceSearch
from scenetree.formats.report import Report
from scenetree.scene.runs import label_runs

SUFFIXES = (".mat",)

_MOST_PEOPLE = 1000


class PersonsMaps(NamedTuple):
    """One person's work. Edge data sets in this format have no segmentation."""

    segmentation: np.ndarray | None
    boundaries: np.ndarray


def read_annotations(path: Path) -> list[PersonsMaps]:
    """The label map and the boundary map of each person in a ``groundTruth`` file."""
    annotations = []
    for cell in _read_variable(path, ["groundTruth"])[1].flat:
        fields = (isinstance(cell, np.ndarray | np.void) and cell.dtype.names) or ()
        if "Boundaries" not in fields or cell.size != 1:
            raise FileError(f"{path}: each cell of groundTruth must be a struct with Boundaries.")
        maps = dict(zip(fields, cell.item(), strict=True))
        labels = _labels(maps["Segmentation"], path) if "Segmentation" in maps else None
        annotations.append(PersonsMaps(labels, _labels(maps["Boundaries"], path) != 0))
    if len({part.shape for person in annotations for part in person if part is not None}) != 1:
        raise FileError(f"{path}: groundTruth must hold one or more maps, all of one size.")
    return annotations


def read_prediction(path: Path) -> np.ndarray | list[np.ndarray]:
    """A file's contour map (``ucm2`` or ``ucm``), or its list of label maps (``segs``)."""
    # MATLAB stores logicals, and doubles that are whole, as bytes. Those would pass for 0 to 255.
    name, value = _read_variable(path, ["ucm2", "ucm", "segs"], mat_dtype=True)
    if name != "segs":
        return value
    return [_labels(cell, path) for cell in (value.flat if value.dtype == object else [value])]


def recognises(variables: dict[str, tuple[int, ...]]) -> bool:
    return "groundTruth" in variables


def find(path: Path, search: SourceSearch) -> Iterator[ImageRecord]:
    """A record for each person who segmented the image."""
    people = math.prod(variable_shapes(path).get("groundTruth", [0]))
    if not 0 < people <= _MOST_PEOPLE:
        raise FileError(f"{path} needs a groundTruth of 1 to {_MOST_PEOPLE:,} cells")
    for person in range(people):
        yield search.record_for(path, partial(_read, path, person))


@lru_cache(1)
def _people(path: Path, stamp: object) -> list[PersonsMaps]:
    """The records of one file follow each other, and share one reading of it."""
    return read_annotations(path)


def _read(path: Path, person: int, name: str, photo: Path | None, report: Report) -> Sheet:
    if (labels := _people(path, file_stamp(path))[person].segmentation) is None:
        raise FileError(f"{path} holds boundaries, but no Segmentation")
    sheet = Sheet(name, photo, labels.shape)
    sheet.drafts = [Draft("", mask) for mask in masks_by_value(label_runs(labels)).values()]
    return sheet


def _read_variable(path: Path, names: list[str], **options: bool) -> tuple[str, np.ndarray]:
    variables = read_variables(path, names, **options)
    for name in names:
        if isinstance(variables.get(name), np.ndarray):
            return name, variables[name]
    raise FileError(f"{path} holds no array named {' or '.join(names)}.")


def _labels(values: object, path: Path) -> np.ndarray:
    labels = np.asarray(values)
    is_map = labels.ndim == 2 and labels.size and labels.dtype.kind in "biuf"
    if not is_map or (labels.dtype.kind == "f" and not (np.abs(labels) < 2**31).all()):
        raise FileError(f"{path}: expected a 2-D map of finite numbers, not {labels.dtype}.")
    if labels.dtype.kind == "f" and (labels % 1).any():
        raise FileError(f"{path}: a map of labels or of true boundaries holds fractions.")
    return labels.astype(np.int32) if labels.dtype.kind == "f" else labels

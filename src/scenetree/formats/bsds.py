"""The MATLAB files of the Berkeley Segmentation Data Set."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from scenetree._support.errors import FileError
from scenetree.formats.reading.matlab import read_variables


class Annotation(NamedTuple):
    """One person's work. Edge data sets in this format have no segmentation."""

    segmentation: np.ndarray | None
    boundaries: np.ndarray


def read_annotations(path: Path) -> list[Annotation]:
    """The label map and the boundary map of each person in a ``groundTruth`` file."""
    annotations = []
    for cell in _read_variable(path, ["groundTruth"])[1].flat:
        fields = (isinstance(cell, np.ndarray | np.void) and cell.dtype.names) or ()
        if "Boundaries" not in fields or cell.size != 1:
            raise FileError(f"{path}: each cell of groundTruth must be a struct with Boundaries.")
        maps = dict(zip(fields, cell.item(), strict=True))
        labels = _labels(maps["Segmentation"], path) if "Segmentation" in maps else None
        annotations.append(Annotation(labels, _labels(maps["Boundaries"], path) != 0))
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

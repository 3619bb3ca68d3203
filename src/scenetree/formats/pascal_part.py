"""Pascal-Part (Chen et al. 2014): objects, each with a flat list of parts, in MATLAB files."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from scenetree._support.errors import FileError
from scenetree.formats.reading.drafts import Draft
from scenetree.formats.reading.matlab import read_variables
from scenetree.formats.reading.records import ImageRecord, Sheet, SourceSearch
from scenetree.formats.report import Report
from scenetree.scene import Mask

SUFFIXES = (".mat",)

_NUMBERED = re.compile(r"(.+)_(\d{1,9})")


def recognises(variables: dict[str, tuple[int, ...]]) -> bool:
    return "anno" in variables


def find(path: Path, search: SourceSearch) -> Iterator[ImageRecord]:
    yield search.record_for(path, partial(_read, path))


def _read(path: Path, name: str, photo: Path | None, report: Report) -> Sheet:
    try:
        drafts = _drafts(read_variables(path, ["anno"])["anno"]["objects"].item())
    except (LookupError, TypeError, ValueError, AttributeError):
        raise FileError(
            f"{path} needs anno.objects, each with a class, a mask and a list of parts"
        ) from None
    if len(shapes := {draft.mask.shape for draft in drafts}) > 1:
        raise FileError(f"{path}: its masks are of several sizes")
    sheet = Sheet(name, photo, next(iter(shapes), None))
    sheet.drafts = drafts
    return sheet


def _drafts(objects: np.ndarray) -> list[Draft]:
    drafts: list[Draft] = []
    for found in objects.flat:
        whole = len(drafts) + 1
        drafts.append(Draft(str(found["class"].item()), Mask.from_array(found["mask"]), id=whole))
        for part in found["parts"].flat:
            draft = Draft(str(part["part_name"].item()), Mask.from_array(part["mask"]))
            draft.id, draft.parent = len(drafts) + 1, whole
            # wheel_1 and wheel_2 are both wheels.
            if numbered := _NUMBERED.fullmatch(draft.name):
                draft.name, draft.attributes = numbered[1], {"number": int(numbered[2])}
            drafts.append(draft)
    return drafts

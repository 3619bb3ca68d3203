"""Pascal-Part (Chen et al. 2014): objects, each with a flat list of parts, in MATLAB files."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from scenetree.scene import Mask
from scenetree.scene.errors import FileError

from .drafts import Draft
from .matlab import read_variables
from .records import Record, Search, Sheet
from .report import Report

SUFFIXES = (".mat",)

_NUMBERED = re.compile(r"(.+)_(\d+)")


def recognises(variables: dict[str, tuple[int, ...]]) -> bool:
    return "anno" in variables


def find(path: Path, search: Search) -> Iterator[Record]:
    yield search.record_for(path, partial(_read, path))


def _read(path: Path, name: str, photo: Path | None, report: Report) -> Sheet:
    drafts: list[Draft] = []
    if (anno := read_variables(path, ["anno"]).get("anno")) is None:
        raise FileError(f"{path} holds no variable named anno")
    for found in anno["objects"].item().flat:
        whole = Draft(
            str(found["class"].item()), Mask.from_array(found["mask"]), id=len(drafts) + 1
        )
        drafts.append(whole)
        for part in found["parts"].flat:
            # wheel_1 and wheel_2 are both wheels.
            numbered = _NUMBERED.fullmatch(label := str(part["part_name"].item()))
            drafts.append(
                Draft(
                    numbered[1] if numbered else label,
                    Mask.from_array(part["mask"]),
                    {"number": int(numbered[2])} if numbered else {},
                    id=len(drafts) + 1,
                    parent=whole.id,
                )
            )
    if len(shapes := {draft.mask.shape for draft in drafts}) > 1:
        raise FileError(f"{path}: its masks are of several sizes")
    sheet = Sheet(name, photo, next(iter(shapes), None))
    sheet.drafts = drafts
    return sheet

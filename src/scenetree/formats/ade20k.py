"""ADE20K (Zhou et al., 2021 release): objects with their parts and their chains of kinds."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import msgspec

from scenetree._support.errors import FileError
from scenetree.formats.reading.drafts import Draft
from scenetree.formats.reading.parsing import decode_json, read_pixels
from scenetree.formats.reading.paths import path_parts
from scenetree.formats.reading.photos import Photos
from scenetree.formats.reading.records import ImageRecord, Sheet, SourceSearch
from scenetree.formats.report import Report
from scenetree.scene import Mask

SUFFIXES = (".json",)


class _Parts(msgspec.Struct):
    ispartof: int | list[int] = []


class _AdeObject(msgspec.Struct):
    id: int
    name: str
    instance_mask: str
    hypernym: list[str] | str = []
    attributes: list[str] | str = []
    occluded: list[str] | str = []
    crop: int = 0
    parts: _Parts = msgspec.field(default_factory=_Parts)


class _AdeAnnotation(msgspec.Struct):
    imsize: Annotated[list[int], msgspec.Meta(min_length=2)]
    object: list[Any] | dict[str, Any] = []
    scene: list[str] | str = []


class _AdeFile(msgspec.Struct):
    annotation: _AdeAnnotation


def recognises(top: dict[str, msgspec.Raw]) -> bool:
    return b'"imsize"' in bytes(top.get("annotation", b""))


def find(path: Path, search: SourceSearch) -> Iterator[ImageRecord]:
    yield search.record_for(path, partial(_read, path))


def _read(path: Path, name: str, photo: Path | None, report: Report) -> Sheet:
    # A few files of the release have a stray Latin-1 byte in a comment.
    text = path.read_text("utf-8-sig", errors="replace")
    annotation = decode_json(text.encode(), _AdeFile, path).annotation
    height, width, *_ = annotation.imsize
    sheet = Sheet(name, photo, (height, width))
    report.lose("tags of whole images left out", bool(annotation.scene))
    files = Photos()
    objects = annotation.object
    for place, fields in enumerate(objects if isinstance(objects, list) else [objects]):
        with report.attempt(f"{path.name}, object[{place}]"):
            found = msgspec.convert(fields, _AdeObject, strict=False)
            if (file := files.descend(path.parent, path_parts(found.instance_mask))) is None:
                raise FileError(f"{found.instance_mask} is missing")
            if (pixels := read_pixels(file, "L")).shape != sheet.shape:
                raise FileError(f"{file} has size {pixels.shape}, not the image's {sheet.shape}")
            sheet.drafts.append(_draft(found, Mask.from_array(pixels)))
    return sheet


def _draft(found: _AdeObject, mask: Mask) -> Draft:
    name, *synonyms = found.name.split(", ")
    wholes = _listed(found.parts.ispartof)
    attributes = {
        "synonyms": synonyms,
        "kinds": [kind.split(", ")[0] for kind in _listed(found.hypernym) if kind != found.name],
        "notes": [note for note in _listed(found.attributes) if note],
        "occluded": found.occluded == "yes",
        "cropped": bool(found.crop),
    }
    # depth_ordering_rank only repeats the order of the list, so it is no occlusion order.
    return Draft(
        name,
        mask,
        {key: value for key, value in attributes.items() if value},
        id=found.id + 1,
        parent=wholes[0] + 1 if wholes else None,
    )


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]

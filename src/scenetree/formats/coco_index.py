"""What COCO's instance and panoptic files share: their lists of images and of categories."""

import io
import json
import re
from collections import Counter
from collections.abc import Iterable
from itertools import chain, repeat
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from scenetree._support.errors import FileError, SceneError
from scenetree.formats.placement import ImageNotes
from scenetree.formats.reading.parsing import read_json
from scenetree.formats.reading.paths import safe_name
from scenetree.formats.reading.records import Search, Sheet
from scenetree.formats.writing.selection import Options, Selection

Id = int | str


class Category(msgspec.Struct):
    id: Id
    name: str
    supercategory: str | None = None
    isthing: bool | float = True


class Image(msgspec.Struct, gc=False):
    id: Id
    file_name: str = ""
    coco_url: str | None = None
    height: int | None = None
    width: int | None = None
    scenetree: ImageNotes | None = None


class _File(msgspec.Struct):
    images: list[msgspec.Raw]
    annotations: list[msgspec.Raw]
    categories: list[Category]


class _Owned(msgspec.Struct, gc=False):
    image_id: Id


class Entry(NamedTuple):
    """One image of a file, with its annotations still as text."""

    name: str
    photo: str | None
    image: Image
    annotations: list[msgspec.Raw]

    def sheet(self) -> Sheet:
        height, width = self.image.height, self.image.width
        photo = None if self.photo is None else Path(self.photo)
        return Sheet(self.name, photo, (height, width) if height and width else None)


def first_annotation(top: dict[str, msgspec.Raw]) -> bytes:
    """Enough of a file's annotations to tell their kind."""
    return bytes(memoryview(top["annotations"])[:100_000])


def read_index(path: Path, search: Search) -> tuple[dict[Id, Category], list[Entry]]:
    """The categories by id, and the images. Each id is there as a number and as text."""
    file = read_json(path, _File)
    categories: dict[Id, Category] = {}
    for category in file.categories:
        categories |= dict.fromkeys(_spellings(category.id), category)
    search.list_classes([category.name for category in file.categories])
    search.report.lose(
        "supercategories left out", len({c.supercategory for c in file.categories} - {"", None})
    )

    images: list[Image] = []
    decode_image = msgspec.json.Decoder(Image, strict=False).decode
    for place, text in enumerate(file.images):
        with search.report.attempt(f"{path.name}, images[{place}]"):
            images.append(decode_image(text))
    names = [image.file_name or image.coco_url or "" for image in images]
    uses = Counter(str(image.id) for image in images)
    entries: list[Entry] = []
    by_id: dict[Id, list[msgspec.Raw]] = {}
    for image, name, photo in zip(
        images, names, search.photos.each_named(names, path), strict=True
    ):
        annotations: list[msgspec.Raw] = []
        by_id |= dict.fromkeys(_spellings(image.id), annotations)
        with search.report.attempt(f"{path.name}, image {image.id} ({name})"):
            if uses[str(image.id)] > 1:
                raise FileError("another image has the same id, so their annotations are mixed")
            entries.append(
                Entry(safe_name(name), str(photo) if photo else None, image, annotations)
            )

    decode_owner = msgspec.json.Decoder(_Owned, strict=False).decode
    for place, text in enumerate(file.annotations):
        try:
            by_id[decode_owner(text).image_id].append(text)
        except KeyError as error:
            search.report.fail(f"{path.name}, annotations[{place}]", f"no image has id {error}")
        except msgspec.ValidationError as error:
            search.report.fail(f"{path.name}, annotations[{place}]", str(error))
    return categories, entries


def category_of(id: Id, categories: dict[Id, Any]) -> Any:
    if id not in categories:
        raise SceneError(f"no category has id {id}")
    return categories[id]


def _spellings(id: Id) -> list[Id]:
    is_number = isinstance(id, str) and id.isdecimal() and len(id) < 20
    return [id, int(id) if is_number else str(id)]


def image_entry(selection: Selection, **extra: Any) -> str:
    height, width = selection.tree.shape
    return to_text({"file_name": selection.name, "height": height, "width": width, **extra})


def to_text(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def with_fields(entry: str, fields: str) -> str:
    """Add the numbers that only the whole file can give to an entry that a worker wrote."""
    return f"{{{fields},{entry[1:]}"


def categories_of(options: Options) -> list[dict[str, Any]]:
    return [{"id": id, "name": name, "supercategory": ""} for name, id in options.numbers.items()]


def write_index(
    images: list[list[str]], annotations: Iterable[str], categories: list[dict[str, Any]]
) -> bytes:
    """A whole file, a record to a line. Each image's first entry is its own, and ids count up."""
    sections = {
        "categories": map(to_text, categories),
        "images": (with_fields(each[0], f'"id":{id}') for id, each in enumerate(images, 1)),
        "annotations": annotations,
    }
    content = io.BytesIO()
    content.write(b'{"info":{"description":"Exported from scenetree"},"licenses":[]')
    for key, records in sections.items():
        content.write(f',\n"{key}":['.encode())
        for separator, record in zip(chain(["\n"], repeat(",\n")), records, strict=False):
            # pycocotools opens files in the system's encoding, so only ASCII is safe.
            text = record if record.isascii() else _NOT_ASCII.sub(_escaped, record)
            content.write((separator + text).encode())
        content.write(b"\n]")
    content.write(b"}\n")
    return content.getvalue()


_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")


def _escaped(match: re.Match[str]) -> str:
    return json.dumps(match[0])[1:-1]

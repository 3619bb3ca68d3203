"""What COCO's instance and panoptic files share: their lists of images and of categories."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain, repeat
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from scenetree._support.errors import FileError, SceneError
from scenetree.formats.placement import ImageNotes
from scenetree.formats.reading.class_tables import ListedClass
from scenetree.formats.reading.parsing import read_json
from scenetree.formats.reading.paths import safe_name
from scenetree.formats.reading.records import ImageRecord, Sheet, SourceSearch
from scenetree.formats.report import Report
from scenetree.formats.writing.selection import ImageEntries, Options, RegionSelection
from scenetree.scene.values import as_color

Id = int | str


class CocoCategory(msgspec.Struct):
    id: Id
    name: str
    supercategory: str | None = None
    isthing: bool | float = True
    color: Any = None


class CocoImage(msgspec.Struct, gc=False):
    id: Id
    file_name: str = ""
    coco_url: str | None = None
    height: int | None = None
    width: int | None = None
    scenetree: ImageNotes | None = None


class _CocoFile(msgspec.Struct):
    images: list[msgspec.Raw]
    annotations: list[msgspec.Raw]
    categories: list[CocoCategory] = []


class _Owned(msgspec.Struct, gc=False):
    image_id: Id
    category_id: Any = None


class ListedImage(NamedTuple):
    """One image of a file, with its annotations still as text."""

    name: str
    photo: str | None
    image: CocoImage
    annotations: list[msgspec.Raw]

    def sheet(self) -> Sheet:
        height, width = self.image.height, self.image.width
        photo = None if self.photo is None else Path(self.photo)
        sheet = Sheet(self.name, photo, (height, width) if height and width else None)
        sheet.facts["image_id"] = _whole_number(self.image.id)
        return sheet

    def record(self, read: Callable[[Report], Sheet], stamp: object) -> ImageRecord:
        notes = self.image.scenetree
        return ImageRecord(self.name, read, stamp, self.photo, notes.split if notes else None)


def first_annotation(top: dict[str, msgspec.Raw]) -> bytes:
    """Enough of a file's annotations to tell their kind."""
    return bytes(memoryview(top["annotations"])[:100_000])


def read_index(
    path: Path, search: SourceSearch
) -> tuple[dict[Id, CocoCategory], list[ListedImage]]:
    """The categories by id, and the images. Each id is there as a number and as text."""
    file = read_json(path, _CocoFile)
    categories: dict[Id, CocoCategory] = {}
    for category in file.categories:
        categories |= dict.fromkeys(_spellings(category.id), category)

    images: list[CocoImage] = []
    decode_image = msgspec.json.Decoder(CocoImage, strict=False).decode
    for place, text in enumerate(file.images):
        with search.report.attempt(f"{path.name}, images[{place}]"):
            images.append(decode_image(text))
    names = [image.file_name or image.coco_url or "" for image in images]
    uses = Counter(str(image.id) for image in images)
    entries: list[ListedImage] = []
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
                ListedImage(safe_name(name), str(photo) if photo else None, image, annotations)
            )

    decode_owner = msgspec.json.Decoder(_Owned, strict=False).decode
    used = set()
    for place, text in enumerate(file.annotations):
        try:
            by_id[(owned := decode_owner(text)).image_id].append(text)
            used.add(str(owned.category_id))
        except KeyError as error:
            search.report.fail(f"{path.name}, annotations[{place}]", f"no image has id {error}")
        except msgspec.ValidationError as error:
            search.report.fail(f"{path.name}, annotations[{place}]", str(error))
    _list_classes(file.categories, used, search)
    kept = sum(_whole_number(image.id) is not None for image in images)
    search.report.lose("image ids that are not numbers left out", len(images) - kept)
    return categories, entries


def _list_classes(categories: list[CocoCategory], used: set[str], search: SourceSearch) -> None:
    """A category that nothing has is no class if it only heads the others, or is the background."""
    is_panoptic = used == {"None"}
    headings = {c.supercategory for c in categories if c.supercategory != c.name} - {"", None}
    # Roboflow's heading has the name of a set's only class.
    headings |= {each.name for each in categories if str(each.id) in used}
    classes = [
        ListedClass(each.name, _color(each.color), _whole_number(each.id))
        for each in categories
        if str(each.id) in used or is_panoptic or not (each.name in headings or _is_backdrop(each))
    ]
    search.list_classes(classes, are_all=bool(classes))
    changed = sum(search.listed.get(each.name, each).coco_id != each.coco_id for each in classes)
    search.report.lose("category ids changed, since their class has another", changed)
    kept = {each.coco_id for each in classes}
    unlisted = {each.name for each in categories if _whole_number(each.id) not in kept}
    supercategories = {each.supercategory for each in categories} - {"", None, "none", *unlisted}
    search.report.lose("supercategories left out", len(supercategories))


def _is_backdrop(category: CocoCategory) -> bool:
    return category.name != "background" and category.name.strip("_") == "background"


def _color(given: Any) -> str | None:
    with suppress(SceneError):
        return as_color(given)
    return None


def _whole_number(id: Id) -> int | None:
    numbers = (each for each in _spellings(id) if isinstance(each, int) and 0 <= each < 2**63)
    return next(numbers, None)


def category_of(id: Id | None, categories: dict[Id, Any]) -> Any:
    if id not in categories:
        raise SceneError(f"no category has id {id}")
    return categories[id]


def _spellings(id: Id) -> list[Id]:
    is_number = isinstance(id, str) and id.isdecimal() and len(id) < 20
    return [id, int(id) if is_number else str(id)]


def image_entry(selection: RegionSelection, **extra: Any) -> str:
    height, width = selection.tree.shape
    return to_text({"file_name": selection.name, "height": height, "width": width, **extra})


def to_text(value: Any) -> str:
    return msgspec.json.encode(value).decode()


def with_fields(entry: str, fields: str) -> str:
    """Add the numbers that only the whole file can give to an entry that a worker wrote."""
    return f"{{{fields},{entry[1:]}"


def categories_of(options: Options) -> list[dict[str, Any]]:
    return [
        {"id": id, "name": options.classes[number - 1], "supercategory": ""}
        for number, id in options.coco_ids.items()
    ]


def write_index(
    images: list[ImageEntries], annotations: Iterable[str], categories: list[dict[str, Any]]
) -> Iterator[bytes]:
    """A whole file, a record to a line. Each image's first entry is its own."""
    sections = {
        "categories": map(to_text, categories),
        "images": (with_fields(entries[0], f'"id":{id}') for id, entries in images),
        "annotations": annotations,
    }
    yield b'{"info":{"description":"Exported from scenetree"},"licenses":[]'
    for key, records in sections.items():
        yield f',\n"{key}":['.encode()
        for separator, record in zip(chain(["\n"], repeat(",\n")), records, strict=False):
            # pycocotools opens files in the system's encoding, so only ASCII is safe.
            text = record if record.isascii() else _NOT_ASCII.sub(_escaped, record)
            yield (separator + text).encode()
        yield b"\n]"
    yield b"}\n"


_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")


def _escaped(match: re.Match[str]) -> str:
    return json.dumps(match[0])[1:-1]

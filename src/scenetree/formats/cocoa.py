"""COCOA (Zhu et al. 2017): full extents with depth order. A file has one image, or lists many."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import msgspec

from scenetree._support.files import file_stamp
from scenetree.formats.reading.drafts import Draft
from scenetree.formats.reading.parsing import read_json
from scenetree.formats.reading.paths import safe_name
from scenetree.formats.reading.records import ImageRecord, Sheet, SourceSearch
from scenetree.formats.reading.shapes import Polygon, Runs, fill_shapes, read_runs
from scenetree.formats.report import Report
from scenetree.scene.mask import Shape

SUFFIXES = (".json",)
LISTS_IMAGES = True


class _CocoaRegion(msgspec.Struct):
    name: str
    segmentation: Polygon | Runs
    order: float | None = None
    is_stuff: bool | float = msgspec.field(name="isStuff", default=False)


class _CocoaImage(msgspec.Struct):
    id: int = 0
    file_name: str = ""
    height: int = 0
    width: int = 0


class _CocoaAnnotation(msgspec.Struct):
    regions: list[msgspec.Raw] = []
    image_id: int = 0
    url: str = ""


class _CocoaFile(_CocoaAnnotation):
    annotations: list[_CocoaAnnotation] | None = None
    images: list[_CocoaImage] = []


def recognises(top: dict[str, msgspec.Raw]) -> bool:
    if "regions" in top:
        return "image_id" in top or b'"order"' in bytes(top["regions"])
    listed = top.get("annotations", b"")
    return "categories" not in top and b'"regions"' in bytes(memoryview(listed)[:100_000])


def find(path: Path, search: SourceSearch) -> Iterator[ImageRecord]:
    file, stamp = read_json(path, _CocoaFile), file_stamp(path)
    if file.annotations is None:
        photo = search.photos.matching(path, search.root) or search.photos.named(file.url, path)
        name = search.name_for(path, photo)
        yield ImageRecord(name, partial(_read, name, photo, None, file.regions), stamp)
        return
    images = {image.id: image for image in file.images}
    for place, annotation in enumerate(file.annotations):
        with search.report.attempt(f"{path.name}, annotations[{place}]"):
            image = images.get(annotation.image_id, _CocoaImage())
            stated = image.file_name or annotation.url.rpartition("/")[2]
            name, photo = safe_name(stated), search.photos.named(stated, path)
            shape = (image.height, image.width) if image.height else None
            yield ImageRecord(name, partial(_read, name, photo, shape, annotation.regions), stamp)


def _read(
    name: str, photo: Path | None, shape: Shape | None, regions: list[msgspec.Raw], report: Report
) -> Sheet:
    sheet = Sheet(name, photo, shape)
    for place, text in enumerate(regions):
        with report.attempt(f"{name}, regions[{place}]"):
            region = msgspec.json.decode(text, type=_CocoaRegion, strict=False)
            if isinstance(region.segmentation, list):
                (mask,) = fill_shapes([[region.segmentation]], sheet.shape)
            else:
                (mask,) = read_runs([region.segmentation], sheet.shape)
            attributes = {"stuff": True} if region.is_stuff else {}
            sheet.drafts.append(Draft(region.name.strip(), mask, attributes, depth=region.order))
    return sheet

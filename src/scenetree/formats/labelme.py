"""labelme: one JSON file of shapes for each image, which may hold the image too."""

import base64
import io
import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from PIL import Image, ImageDraw

from scenetree._support.errors import FileError, SceneError
from scenetree._support.files import file_stamp
from scenetree.formats import placement
from scenetree.formats.placement import ImageNotes, Placement
from scenetree.formats.reading.drafts import Draft, merge_groups
from scenetree.formats.reading.embedded import EmbeddedScene
from scenetree.formats.reading.label_images import png
from scenetree.formats.reading.parsing import read_json, read_pixels
from scenetree.formats.reading.records import Record, Search, Sheet
from scenetree.formats.report import Report
from scenetree.formats.writing.outlines import piece_outlines
from scenetree.formats.writing.selection import Encoded, Entries, Options, Selection, within
from scenetree.images.reading import image_shape
from scenetree.scene import Mask
from scenetree.scene.mask import Shape

SUFFIXES = (".json",)
HOLDS = frozenset({"tree", "full masks", "polygons"})

# A release that reads mask shapes.
_VERSION = "5.4.1"
_WITHOUT_AREA = {"point", "points", "line", "linestrip"}
_FARTHEST_POINT = 1e5

Points = list[tuple[float, float]]


class _Shape(msgspec.Struct):
    label: str
    points: Points
    group_id: int | None = None
    description: str | None = None
    shape_type: str | None = None
    flags: dict[str, Any] | None = None
    mask: bytes | None = None
    attributes: dict[str, Any] | None = None
    scenetree: Placement | None = None


class _File(msgspec.Struct, rename="camel"):
    shapes: list[msgspec.Raw]
    flags: dict[str, Any] | None = None
    image_path: str | None = None
    image_data: str | None = None
    image_height: int | None = None
    image_width: int | None = None
    scenetree: ImageNotes | None = None


def recognises(top: dict[str, msgspec.Raw]) -> bool:
    return "shapes" in top


def find(path: Path, search: Search) -> Iterator[Record]:
    # The file names its photo, so the search for it travels with the record.
    name = search.name_for(path, None, path.suffix)
    yield Record(name, partial(_read, path, Search(search.root, search.photos)), file_stamp(path))


def _read(path: Path, search: Search, report: Report) -> Sheet:
    file = read_json(path, _File)
    sheet = _open_sheet(file, path, search)
    report.lose("tags of whole images left out", sum(map(bool, (file.flags or {}).values())))
    grouped, places = [], {}
    for number, text in enumerate(file.shapes):
        with report.attempt(f"{search.name_for(path, path)}, shapes[{number}]"):
            shape = msgspec.json.decode(text, type=_Shape, strict=False)
            if shape.shape_type in _WITHOUT_AREA:
                report.lose("points and lines left out")
                continue
            draft = Draft(shape.label, _mask(shape, sheet.shape), _attributes(shape))
            grouped.append((draft, shape.group_id))
            places[id(draft)] = shape.scenetree
    sheet.drafts = merge_groups(grouped, sheet.shape, report)
    placed = [(draft, place) for draft in sheet.drafts if (place := places[id(draft)])]
    placement.restore(sheet, placed, file.scenetree, report)
    return sheet


def _open_sheet(file: _File, path: Path, search: Search) -> Sheet:
    stated = (
        (file.image_height, file.image_width) if file.image_height and file.image_width else None
    )
    photo = search.photos.named(file.image_path or "", path) or search.photos.matching(
        path, search.root
    )
    if not file.image_data:
        suffix = Path(file.image_path or "").suffix or ".jpg"
        return Sheet(search.name_for(path, photo, suffix), photo, stated)
    try:
        embedded = EmbeddedScene(base64.b64decode(file.image_data), str(path))
    except ValueError:
        raise FileError(f"{path}: its imageData is not base64") from None
    # labelme shows the embedded image, so the shapes were drawn at its size, upright or not.
    drawn = stated if stated == embedded.stored_shape[::-1] else embedded.stored_shape
    if photo is not None and sorted(image_shape(photo)) == sorted(drawn):
        return Sheet(search.name_for(path, photo), photo, drawn)
    return Sheet(search.name_for(path, None, embedded.suffix), embedded, drawn)


def _attributes(shape: _Shape) -> dict[str, Any]:
    description = {"description": shape.description} if shape.description else {}
    return {**(shape.attributes or {}), **(shape.flags or {}), **description}


def _mask(shape: _Shape, size: Shape) -> Mask:
    points, kind = shape.points, shape.shape_type or "polygon"
    if not points or not np.abs(points).max() <= max(_FARTHEST_POINT, *size):
        raise SceneError("it has no points, or one that is nowhere near the image")
    if kind in ("polygon", "oriented_rectangle"):
        return _drawn("polygon", points, size) if len(points) > 2 else Mask.empty(size)
    least, most = np.min(points, axis=0).tolist(), np.max(points, axis=0).tolist()
    if kind == "rectangle":
        return _drawn("rectangle", [least, most], size)
    if kind == "circle" and len(points) == 2:
        (x, y), radius = points[0], math.dist(*points)
        return _drawn("ellipse", [(x - radius, y - radius), (x + radius, y + radius)], size)
    if kind == "mask" and shape.mask:
        crop = read_pixels(io.BytesIO(shape.mask), "L")
        return Mask.from_crop(crop, (round(least[1]), round(least[0])), size)
    raise SceneError(f"a {kind!r} with {len(points)} points is no shape of labelme's")


def _drawn(figure: str, points: Any, size: Shape) -> Mask:
    """Fill a figure with Pillow, as labelme does, on a canvas no larger than it needs."""
    # Pillow drops fractions first, so moving by whole pixels afterwards changes nothing.
    corners = np.trunc(points).astype(int)
    top = int(corners[:, 1].min().clip(0, size[0]))
    right, bottom = (corners.max(axis=0) + 1).clip(0, size[::-1]).tolist()
    canvas = Image.new("1", (right, bottom - top))
    getattr(ImageDraw.Draw(canvas), figure)((corners - (0, top)).ravel().tolist(), 1, 1)
    left = int(corners[:, 0].min().clip(0, right))
    if left == right or top == bottom:
        return Mask.empty(size)
    return Mask.from_crop(np.asarray(canvas.crop((left, 0, *canvas.size))), (top, left), size)


def photo_path(name: str, subset: str) -> str:
    return within(subset, name)


def paths(stem: str, subset: str) -> list[str]:
    return [within(subset, stem + ".json")]


def encode(selection: Selection) -> Encoded:
    places, notes = placement.describe(selection)
    shapes = []
    for (node, number, mask), place in zip(selection.instances, places, strict=True):
        attributes = dict(node.attributes)
        flags = {key: attributes.pop(key) for key, v in node.attributes.items() if type(v) is bool}
        pieces = _pieces(mask, selection)
        shapes += [
            _Shape(
                label=selection.options.classes[number - 1],
                group_id=node.id if len(pieces) > 1 else None,
                description="",
                flags=flags,
                attributes=attributes,
                scenetree=place,
                **piece,
            )
            for piece in pieces
        ]
    selection.report.regions += len(places)
    content: dict[str, Any] = {
        "version": _VERSION,
        "flags": {},
        "shapes": shapes,
        "imagePath": selection.name.rpartition("/")[2],
        "imageData": None,
        "imageHeight": selection.tree.shape[0],
        "imageWidth": selection.tree.shape[1],
        "scenetree": notes,
    }
    text = msgspec.json.format(msgspec.json.encode(content))
    return Encoded([text])


def _pieces(mask: Mask, selection: Selection) -> list[dict[str, Any]]:
    if selection.options.polygons:
        outlines = piece_outlines(mask, through_centres=True)
        drawn = [_drawn("polygon", outline, mask.shape) for outline in outlines]
        if Mask.union(drawn, mask.shape) == mask:
            return [{"shape_type": "polygon", "points": outline.tolist()} for outline in outlines]
        selection.report.lose("regions that no polygon fits written as masks")
    top, left, bottom, right = mask.box
    pixels = png(mask.crop().astype(np.uint8))
    return [
        {"shape_type": "mask", "points": [(left, top), (right - 1, bottom - 1)], "mask": pixels}
    ]


def index(entries: Entries, options: Options) -> dict[str, bytes]:
    return {}

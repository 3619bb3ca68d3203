"""labelme: one JSON file of shapes for each image, which may hold the image too."""

import base64
import filecmp
import io
import math
import re
from collections import Counter
from collections.abc import Hashable, Iterator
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
from scenetree.formats.reading.parsing import count_unknown, read_json, read_pixels
from scenetree.formats.reading.photos import fold
from scenetree.formats.reading.records import ImageRecord, Sheet, SourceSearch
from scenetree.formats.report import Report
from scenetree.formats.writing.outlines import inner_outlines
from scenetree.formats.writing.selection import Encoded, Entries, Options, RegionSelection, within
from scenetree.images.fingerprint import show_the_same
from scenetree.images.reading import image_header, image_shape, read_values, upright
from scenetree.scene import Mask
from scenetree.scene.mask import Shape

SUFFIXES = (".json",)
HOLDS = frozenset({"tree", "full masks", "polygons"})

# A release that reads mask shapes.
_VERSION = "5.4.1"
_WITHOUT_AREA = {"point", "points", "line", "linestrip"}
_FARTHEST_POINT = 1e5
# labelme spells them _background_ and __ignore__.
_CUTTING = re.compile(r"_+(background|ignore)_+", re.IGNORECASE)

Points = list[tuple[float, float]]


class _LabelmeShape(msgspec.Struct):
    label: str
    points: Points
    group_id: int | None = None
    description: str | None = None
    shape_type: str | None = None
    flags: dict[str, Any] | None = None
    mask: bytes | None = None
    attributes: dict[str, Any] | None = None
    scenetree: Placement | None = None
    score: float | msgspec.UnsetType | None = msgspec.UNSET


class _LabelmeFile(msgspec.Struct, rename="camel"):
    shapes: list[msgspec.Raw]
    flags: dict[str, Any] | None = None
    image_path: str | None = None
    image_data: str | None = None
    image_height: int | None = None
    image_width: int | None = None
    scenetree: ImageNotes | None = None


_KNOWN = {*_LabelmeShape.__struct_fields__, "line_color", "fill_color", "direction"}


def recognises(top: dict[str, msgspec.Raw]) -> bool:
    return "shapes" in top


def find(path: Path, search: SourceSearch) -> Iterator[ImageRecord]:
    # The file names its photo, so the search for it travels with the record.
    name = search.name_for(path, None, path.suffix)
    yield ImageRecord(
        name,
        partial(_read, path, SourceSearch(search.path, search.root, search.photos)),
        file_stamp(path),
    )


def _read(path: Path, search: SourceSearch, report: Report) -> Sheet:
    file = read_json(path, _LabelmeFile)
    sheet = _open_sheet(file, path, search)
    report.lose("tags of whole images left out", sum(map(bool, (file.flags or {}).values())))
    grouped: list[tuple[Draft, Hashable]] = []
    places, copies = {}, Counter[tuple[int, int]]()
    for number, text in enumerate(file.shapes):
        with report.attempt(f"{search.name_for(path, path)}, shapes[{number}]"):
            shape = msgspec.json.decode(text, type=_LabelmeShape, strict=False)
            if shape.shape_type in _WITHOUT_AREA:
                sheet.leave_out("points and lines left out", report)
                continue
            count_unknown(msgspec.json.decode(text, type=dict[str, msgspec.Raw]), _KNOWN, report)
            draft = Draft(shape.label, _mask(shape, sheet.shape), _attributes(shape))
            if _CUTTING.fullmatch(shape.label) and not shape.scenetree:
                report.lose(f"shapes called {shape.label} cut out of the shapes before them")
                for earlier, _ in grouped:
                    earlier.mask -= draft.mask
                continue
            group: Hashable = shape.group_id
            if (place := shape.scenetree) and place.piece is not None:
                # labelme gives a duplicate the group of its original.
                copies[place.id, place.piece] += 1
                group = group and (group, copies[place.id, place.piece])
            grouped.append((draft, group))
            places[id(draft)] = place
    sheet.drafts = merge_groups(grouped, sheet.shape, report)
    placed = [(draft, place) for draft in sheet.drafts if (place := places[id(draft)])]
    placement.restore(sheet, placed, file.scenetree, report)
    return sheet


def _open_sheet(file: _LabelmeFile, path: Path, search: SourceSearch) -> Sheet:
    stated = (
        (file.image_height, file.image_width) if file.image_height and file.image_width else None
    )
    photos = _candidate_photos(file, path, search)
    if not file.image_data:
        fitting = [p for p in photos if len(photos) == 1 or not stated or _fits(p, stated)]
        if len(fitting) > 1 and not filecmp.cmp(fitting[0], fitting[1], shallow=False):
            raise FileError(
                f"{path} is named after {photos[1].name}, but its imagePath is {photos[0].name}. "
                "Correct whichever is wrong."
            )
        photo = fitting[-1] if fitting else next(iter(photos), None)
        suffix = Path(file.image_path or "").suffix or ".jpg"
        return Sheet(search.name_for(path, photo, suffix), photo, stated)
    try:
        embedded = EmbeddedScene(base64.b64decode(file.image_data), str(path))
    except ValueError:
        raise FileError(f"{path}: its imageData is not base64") from None
    # labelme shows the embedded image, so the shapes were drawn at its size, upright or not.
    drawn = stated if stated == embedded.stored_shape[::-1] else embedded.stored_shape
    for photo in reversed(photos):
        if _fits(photo, drawn) and (turned := _shows(embedded, photo)) is not None:
            sheet = Sheet(search.name_for(path, photo), photo, drawn)
            sheet.drawn_unturned = turned if embedded.orientation == 1 else None
            return sheet
    return Sheet(search.name_for(path, None, embedded.suffix), embedded, drawn)


def _candidate_photos(file: _LabelmeFile, path: Path, search: SourceSearch) -> list[Path]:
    """The photo that the file states, and another that it is named after."""
    stated = search.photos.named(file.image_path or "", path)
    if stated is not None and fold(path.stem) in (fold(stated.stem), fold(stated.name)):
        return [stated]
    return list(filter(None, [stated, search.photos.matching(path, search.root)]))


def _fits(photo: Path, shape: Shape) -> bool:
    return sorted(image_shape(photo)) == sorted(shape)


def _shows(embedded: EmbeddedScene, photo: Path) -> bool | None:
    """Whether the embedded picture is the photo before its EXIF turn; None if it is another."""
    # labelme shows a picture of more than 8 bits in a way of its own.
    if photo.read_bytes() == embedded.photo or read_values(photo).dtype.itemsize > 1:
        return False
    if show_the_same(embedded.image, photo):
        return False
    return show_the_same(upright(embedded.image, image_header(photo)[1]), photo) or None


def _attributes(shape: _LabelmeShape) -> dict[str, Any]:
    description = {"description": shape.description} if shape.description else {}
    score = {"score": shape.score} if isinstance(shape.score, float) else {}
    return {**(shape.attributes or {}), **(shape.flags or {}), **description, **score}


def _mask(shape: _LabelmeShape, size: Shape) -> Mask:
    points, kind = shape.points, shape.shape_type or "polygon"
    if not points or not np.abs(points).max() <= max(_FARTHEST_POINT, *size):
        raise SceneError("it has no points, or one that is nowhere near the image")
    # Some forks of labelme give the four corners of a box, which may be turned.
    if kind in ("polygon", "oriented_rectangle", "rotation") or (kind, len(points)) == (
        "rectangle",
        4,
    ):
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


def encode(selection: RegionSelection) -> Encoded:
    places, notes = placement.describe(selection)
    shapes = []
    for (node, number, mask), place in zip(selection.instances, places, strict=True):
        attributes = dict(node.attributes)
        flags = {key: attributes.pop(key) for key, v in node.attributes.items() if type(v) is bool}
        pieces = _pieces(mask, selection)
        shapes += [
            _LabelmeShape(
                label=selection.options.classes[number - 1],
                group_id=node.id if len(pieces) > 1 else None,
                description="",
                flags=flags,
                attributes=attributes,
                scenetree=msgspec.structs.replace(place, piece=n) if len(pieces) > 1 else place,
                **piece,
            )
            for n, piece in enumerate(pieces)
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


def _pieces(mask: Mask, selection: RegionSelection) -> list[dict[str, Any]]:
    if selection.options.polygons:
        outlines = inner_outlines(mask)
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

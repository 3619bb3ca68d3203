"""The VGG Image Annotator: projects and exports of versions 1 to 3, and the CSV of version 2."""

import csv
import io
import math
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from scenetree._support.errors import FileError, SceneError
from scenetree._support.files import file_stamp
from scenetree.formats.reading import shapes
from scenetree.formats.reading.drafts import Draft
from scenetree.formats.reading.parsing import count_unknown, decode_json, read_json, read_text
from scenetree.formats.reading.paths import safe_name
from scenetree.formats.reading.records import ImageRecord, Sheet, SourceSearch
from scenetree.formats.report import BAD_INPUT, Report
from scenetree.images.reading import image_header

SUFFIXES = (".json", ".csv")
LISTS_IMAGES = True

_NAME_KEYS = ("label", "class", "name", "category", "class_name", "object", "object_name", "type")
# A new project names each region "not_defined".
_UNANSWERED: tuple[Any, ...] = ("", [], None, "not_defined")
# Version 3 numbers its shapes, and lists their values in this order.
_NUMBERED_SHAPES = {
    1: ("point",),
    2: ("rect", "x", "y", "width", "height"),
    3: ("circle", "cx", "cy", "r"),
    4: ("ellipse", "cx", "cy", "rx", "ry"),
    5: ("polyline",),
    6: ("polyline",),
    7: ("polygon",),
}


class _ViaShape(msgspec.Struct):
    name: str
    all_points_x: list[float] | None = None
    all_points_y: list[float] | None = None
    x: float | None = None
    y: float | None = None
    width: float | None = None
    height: float | None = None
    cx: float | None = None
    cy: float | None = None
    r: float | None = None
    rx: float | None = None
    ry: float | None = None
    theta: float = 0


class _ViaRegion(msgspec.Struct):
    shape_attributes: dict[str, Any] = {}
    region_attributes: dict[str, Any] = {}

    @property
    def answers(self) -> dict[str, Any]:
        """The attributes that somebody filled in."""
        answers = {key: _answer(value) for key, value in self.region_attributes.items()}
        return {key: value for key, value in answers.items() if value not in _UNANSWERED}


class _ViaImage(msgspec.Struct):
    filename: str
    regions: list[_ViaRegion] | dict[str, _ViaRegion] = []
    file_attributes: dict[str, Any] = {}

    @property
    def listed(self) -> list[_ViaRegion]:
        return self.regions if isinstance(self.regions, list) else list(self.regions.values())


class _ViaAttribute(msgspec.Struct):
    aname: str
    options: dict[str, str] = {}


class _ViaEntry(msgspec.Struct):
    vid: str | int
    xy: list[float] = []
    av: dict[str, Any] = {}


class _ViaProject(msgspec.Struct):
    file: dict[str, dict[str, Any]]
    metadata: dict[str, _ViaEntry]
    view: dict[str, dict[str, list[str | int]]] = {}
    attribute: dict[str, _ViaAttribute] = {}


def recognises(start: dict[str, msgspec.Raw] | str) -> bool:
    if isinstance(start, str):
        return "region_shape_attributes" in start.lower()
    if "_via_img_metadata" in start or {"project", "file", "metadata"} <= start.keys():
        return True
    first = bytes(next(iter(start.values()), b""))
    return b'"filename"' in first and b'"regions"' in first


def find(path: Path, search: SourceSearch) -> Iterator[ImageRecord]:
    images = []
    for key, fields in _images_in(path).items():
        with search.report.attempt(f"{path.name}, {key}"):
            images.append(msgspec.convert(fields, _ViaImage))
    name_keys = _name_keys(images, search.report)
    photos = search.photos.each_named([image.filename for image in images], path)
    stamp = file_stamp(path)
    proofs = set(map(_ignores_exif, images, photos)) - {None}
    for image, photo in zip(images, photos, strict=True):
        with search.report.attempt(f"{path.name}, {image.filename}"):
            name = safe_name(image.filename)
            read = partial(_read, name, photo, image, name_keys, proofs == {True})
            yield ImageRecord(name, read, stamp, photo)


def _name_keys(images: list[_ViaImage], report: Report) -> list[str]:
    """The attributes that may name a region, the likeliest first."""
    keys = [key for image in images for region in image.listed for key in region.answers]
    distinct = list(dict.fromkeys(keys))
    known = [key for wanted in _NAME_KEYS for key in distinct if key.strip().lower() == wanted]
    if len(distinct) > 1 and not known:
        what = f"regions named after {keys[0]!r}, the first of several attributes"
        report.lose(what, keys.count(keys[0]))
    return known or keys[:1]


def _ignores_exif(image: _ViaImage, photo: Path | None) -> bool | None:
    """Older browsers showed photos unturned. A shape that fits only one way round proves which."""
    with suppress(*BAD_INPUT):
        (height, width), orientation = image_header(photo) if photo else ((0, 0), 1)
        for region in image.listed if orientation > 4 else ():
            shape = msgspec.convert(region.shape_attributes, _ViaShape, strict=False)
            if shape.name in ("polygon", "rect"):
                corners = _polygon(shape)
                x, y = max(corners[0::2]) - 1, max(corners[1::2]) - 1
                if (x <= width and y <= height) != (x <= height and y <= width):
                    return x > width or y > height
    return None


def _images_in(path: Path) -> dict[Any, Any]:
    """Each image as version 2 exports it."""
    if path.suffix.lower() == ".csv":
        return _from_csv(path)
    content = read_json(path, dict[str, Any] | list[Any])
    if isinstance(content, list):
        return dict(enumerate(content))
    try:
        if "metadata" in content and "file" in content:
            return _from_version_3(msgspec.convert(content, _ViaProject))
        images = msgspec.convert(content.get("_via_img_metadata", content), dict)
        with suppress(AttributeError, LookupError, TypeError):
            _spell_out_numbers(images, content["_via_attributes"]["region"])
        return images
    except msgspec.ValidationError as error:
        raise FileError(f"{path}: {error}") from None


def _spell_out_numbers(images: dict[str, Any], attributes: dict[str, Any]) -> None:
    """Where a project's options are numbers, their descriptions are the names."""
    for key, attribute in attributes.items():
        names = {id: text for id, text in attribute.get("options", {}).items() if id.isdecimal()}
        for region in (region for image in images.values() for region in image["regions"]):
            if isinstance(answer := region["region_attributes"].get(key), str):
                region["region_attributes"][key] = names.get(answer) or answer


def _from_csv(path: Path) -> dict[Any, Any]:
    lines = io.StringIO(read_text(path), newline=None)
    header = next((line for line in lines if "region_shape_attributes" in line.lower()), "").strip(
        "#\r\n"
    )
    delimiter = max(",;\t", key=header.count)
    images: dict[Any, Any] = {}
    try:
        columns = [
            each.strip().lower() for each in next(csv.reader([header], delimiter=delimiter), [])
        ]
        for row in csv.DictReader(lines, columns, restval="", delimiter=delimiter):
            tags, shape, answers = (
                decode_json((row.get(column) or "{}").encode(), Any, path)
                for column in ("file_attributes", "region_shape_attributes", "region_attributes")
            )
            if name := row.get("filename", "").strip():
                image = {"filename": name, "file_attributes": tags, "regions": []}
                regions = images.setdefault(name, image)["regions"]
                regions += [{"shape_attributes": shape, "region_attributes": answers}] * bool(shape)
    except csv.Error as error:
        raise FileError(f"{path}: {error}") from None
    return images


def _from_version_3(project: _ViaProject) -> dict[Any, Any]:
    images: dict[str, dict[str, Any]] = {
        id: {"filename": file.get("fname"), "regions": [], "file_attributes": {}}
        for id, file in project.file.items()
    }
    for key, entry in project.metadata.items():
        file, *_ = project.view.get(str(entry.vid), {}).get("fid_list") or [entry.vid]
        if (image := images.get(str(file))) is None:
            raise FileError(f"the region {key} is on no file of the project")
        answers = {}
        for id, value in entry.av.items():
            attribute = project.attribute.get(id) or _ViaAttribute(id)
            answers[attribute.aname] = attribute.options.get(str(value), value)
        if not entry.xy:
            image["file_attributes"] |= answers
            continue
        kind, *values = entry.xy
        name, *keys = _NUMBERED_SHAPES.get(kind, (f"shape {kind:g}",))  # type: ignore[call-overload]
        corners = {"all_points_x": values[0::2], "all_points_y": values[1::2]}
        shape = {"name": name} | (dict(zip(keys, values, strict=False)) or corners)
        image["regions"].append({"shape_attributes": shape, "region_attributes": answers})
    return images


def _read(
    name: str,
    photo: Path | None,
    image: _ViaImage,
    name_keys: list[str],
    others_ignore_exif: bool,
    report: Report,
) -> Sheet:
    sheet = Sheet(name, photo)
    if sheet.orientation != 1 and (others_ignore_exif or _ignores_exif(image, photo)):
        sheet = Sheet(name, photo, sheet.shape[::-1] if sheet.orientation > 4 else sheet.shape)
        sheet.drawn_unturned = True
    report.lose("tags of whole images left out", sum(map(bool, image.file_attributes.values())))
    for place, region in enumerate(image.listed):
        with report.attempt(f"{name}, region {place}"):
            shape = msgspec.convert(region.shape_attributes, _ViaShape, strict=False)
            if shape.name in ("point", "polyline"):
                sheet.leave_out("points and lines left out", report)
                continue
            count_unknown(region.shape_attributes, _ViaShape.__struct_fields__, report)
            (mask,) = shapes.fill_shapes([[_polygon(shape)]], sheet.shape)
            answers = region.answers
            key = next((key for key in name_keys if key in answers), "")
            if isinstance(label := answers.pop(key, ""), list):
                label, *others = label
                answers |= {key: others} if others else {}
            sheet.drafts.append(Draft(str(label).strip(), mask, answers))
    return sheet


def _answer(value: Any) -> Any:
    """Check boxes are a mapping of the options to whether each is ticked."""
    return [key for key, is_on in value.items() if is_on] if isinstance(value, dict) else value


def _polygon(shape: _ViaShape) -> shapes.Polygon:
    xs, ys = shape.all_points_x, shape.all_points_y
    if shape.name == "polygon" and xs is not None and ys is not None and len(xs) == len(ys):
        return [value for corner in zip(xs, ys, strict=True) for value in corner]
    given: dict[str, tuple[Any, ...]] = {
        "rect": (shape.x, shape.y, shape.width, shape.height),
        "circle": (shape.cx, shape.cy, shape.r, shape.r),
        "ellipse": (shape.cx, shape.cy, shape.rx, shape.ry),
    }
    if None in (values := given.get(shape.name, (None,))):
        raise SceneError(f"this {shape.name!r} is no shape of VIA's")
    x, y, across, down = values
    if shape.name == "rect":
        return shapes.box_polygon(x, y, x + across, y + down)
    return shapes.ellipse_polygon(x, y, across, down, math.degrees(shape.theta))

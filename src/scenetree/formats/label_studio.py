"""Label Studio's JSON and JSON-MIN: polygons, boxes, ellipses and brush masks, in percent."""

import base64
import io
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import parse_qs, unquote, urlsplit

import msgspec
import numpy as np

from scenetree._support.errors import FileError, SceneError
from scenetree._support.files import file_stamp
from scenetree._support.limits import check_size
from scenetree.formats.reading import shapes
from scenetree.formats.reading.drafts import Draft
from scenetree.formats.reading.parsing import count_unknown, read_json, read_pixels
from scenetree.formats.reading.paths import safe_name
from scenetree.formats.reading.photos import is_photo
from scenetree.formats.reading.records import ImageRecord, Sheet, SourceSearch
from scenetree.formats.report import Report
from scenetree.scene import Mask
from scenetree.scene.mask import Shape

SUFFIXES = (".json",)
LISTS_IMAGES = True

_ANSWERS = ("choices", "text", "rating", "number", "taxonomy", "datetime")


class _Result(msgspec.Struct):
    value: dict[str, Any] = {}
    type: str = ""
    id: str | int | None = None
    from_name: str = ""
    original_width: int | None = None
    original_height: int | None = None
    score: float | None = None
    parent: str | int | None = msgspec.field(name="parentID", default=None)
    item_index: int | None = None
    meta: dict[str, Any] | None = None


class _Completion(msgspec.Struct):
    result: list[dict[str, Any]] = []
    was_cancelled: bool = False
    ground_truth: bool = False
    score: float | None = None


class _StudioTask(msgspec.Struct):
    data: dict[str, Any]
    annotations: list[_Completion] = []
    completions: list[_Completion] = []
    predictions: list[_Completion | int] = []


class _Figure(msgspec.Struct, rename="camel"):
    points: list[tuple[float, float]] | None = None
    x: float | None = None
    y: float | None = None
    width: float | None = None
    height: float | None = None
    radius_x: float | None = None
    radius_y: float | None = None
    rotation: float = 0
    rle: list[Annotated[int, msgspec.Meta(ge=0, le=255)]] | None = None
    bitmask: str | None = msgspec.field(name="imageDataURL", default=None)


_GEOMETRY = {*_Figure.__struct_encode_fields__, "vertices"}
_KNOWN = {*_GEOMETRY, *_ANSWERS, "format", "closed", "score", "original_width", "original_height"}


def recognises(top: dict[str, msgspec.Raw]) -> bool:
    if "[0]" in top:
        first = bytes(top["[0]"])
        is_task = b'"data"' in first and re.search(rb'"(annota|predic|comple)tions"', first)
        return bool(is_task or b'"annotation_id"' in first or b'"original_width"' in first)
    lists = top.keys() & {"annotations", "predictions", "completions"}
    return ("data" in top and bool(lists)) or {"task", "result"} <= top.keys()


def find(path: Path, search: SourceSearch) -> Iterator[ImageRecord]:
    content, tasks = read_json(path, list[Any] | dict[str, Any]), {}
    for place, fields in enumerate(content if isinstance(content, list) else [content]):
        with search.report.attempt(label := f"{path.name}, task {place}"):
            tasks[label] = _task(msgspec.convert(fields, dict[str, Any]))
    has_annotations = any(task.annotations or task.completions for task in tasks.values())
    images: list[tuple[str, _Completion]] = []
    for label, task in tasks.items():
        with search.report.attempt(label):
            if chosen := _chosen(task, has_annotations, search.report):
                images += _by_photo(task.data, chosen).items()
    distinct = list(dict.fromkeys(stated for stated, _ in images))
    photos = dict(zip(distinct, search.photos.each_named(distinct, path), strict=True))
    stamp = file_stamp(path)
    for stated, chosen in images:
        with search.report.attempt(f"{path.name}, {stated}"):
            name, photo = safe_name(stated), photos[stated]
            name = name[: name.rfind("/") + 1] + photo.name if photo else name
            yield ImageRecord(name, partial(_read, name, photo, chosen), stamp, photo)


def _chosen(task: _StudioTask, has_annotations: bool, report: Report) -> _Completion | None:
    """The ground truth, or else the last annotation."""
    predictions = [each for each in task.predictions if isinstance(each, _Completion)]
    given = [each for each in task.annotations + task.completions if not each.was_cancelled]
    if has_annotations:
        report.lose("predictions left out", len(predictions))
    else:
        given = predictions
        report.lose("predictions read, since the file has no annotations", bool(given))
    if not given:
        report.lose("tasks that were skipped or never annotated left out")
        return None
    report.lose("further annotations of one image left out", len(given) - 1)
    return max(reversed(given), key=lambda each: each.ground_truth)


def _task(fields: dict[str, Any]) -> _StudioTask:
    if "task" in fields and "result" in fields:
        # Cloud storage gets a file for each annotation.
        fields = {
            "data": msgspec.convert(fields["task"], dict).get("data"),
            "annotations": [fields],
        }
    elif "data" not in fields:
        lists = {key: value for key, value in fields.items() if isinstance(value, list)}
        # JSON-MIN drops the ids, and repeats a shape under each control that describes it.
        results = [
            {"from_name": key, "value": value, "id": _shape_as_text(value)}
            | {k: v for k, v in value.items() if "original" in k}
            for key, values in lists.items()
            for value in values
            if isinstance(value, dict)
        ]
        is_annotated = results or "annotation_id" in fields
        fields = {"data": fields, "annotations": [{"result": results}] * bool(is_annotated)}
    return msgspec.convert(fields, _StudioTask, strict=False)


def _shape_as_text(value: dict[str, Any]) -> str:
    return "".join(f"{key} {value[key]} " for key in sorted(_GEOMETRY & value.keys()))


def _by_photo(data: dict[str, Any], completion: _Completion) -> dict[str, _Completion]:
    """The results on each of a task's photos, by the path that it states."""
    photos = {key: stated for key, value in data.items() if (stated := _stated_photo(value))}
    if not photos:
        raise FileError("its data names no single photo")
    targets = {str(each["to_name"]) for each in completion.result if "to_name" in each}
    if len(photos) > 1 and targets and targets <= photos.keys():
        results = {
            photos[key]: [each for each in completion.result if each.get("to_name") == key]
            for key in sorted(targets)
        }
        return {k: msgspec.structs.replace(completion, result=v) for k, v in results.items()}
    if len(photos) > 1 and (len(targets) > 1 or "image" not in photos):
        raise FileError(
            f"its shapes may be on any of its photos ({', '.join(photos)}). "
            "Give each result that key of the task's data as its to_name"
        )
    return {photos.get("image") or next(iter(photos.values())): completion}


def _stated_photo(value: Any) -> str | None:
    url = urlsplit(value if isinstance(value, str) else "")
    # Files on the server's own disk are named in the query.
    stated = parse_qs(url.query).get("d", [unquote(url.path)])[0]
    return stated if is_photo(stated) else None


def _read(name: str, photo: Path | None, completion: _Completion, report: Report) -> Sheet:
    # One region may be several results with one id: its shape, its label, and answers about it.
    regions: dict[object, list[_Result]] = {}
    for place, fields in enumerate(completion.result):
        with report.attempt(f"{name}, result {place}"):
            result = msgspec.convert(fields, _Result, strict=False)
            regions.setdefault(result.id or (place,), []).append(result)
    results = [result for each in regions.values() for result in each]
    sizes = ((each.original_height, each.original_width) for each in results)
    sheet = Sheet(name, photo, next((size for size in sizes if all(size)), None))  # type: ignore[arg-type]
    ids = {key: id for id, key in enumerate(regions, 1)}
    for key, own in regions.items():
        value = {k: v for result in reversed(own) for k, v in result.value.items()}
        if own[0].type == "relation":
            report.lose("relations between regions left out")
        elif _GEOMETRY.isdisjoint(value):
            report.lose("tags of whole images left out")
        elif "vertices" in value or ("x" in value and not value.keys() & {"height", "radiusX"}):
            sheet.leave_out("points and lines left out", report)
        else:
            with report.attempt(f"{name}, region {ids[key]}"):
                draft = _draft(own, value, sheet.shape, completion.score, report)
                draft.id, draft.parent = ids[key], ids.get(own[0].parent)
                report.lose("shapes that cover no pixel left out", not draft.mask)
                sheet.skipped_shapes |= not draft.mask
                sheet.drafts += [draft] if draft.mask else []
    return sheet


def _draft(
    results: list[_Result], value: dict[str, Any], shape: Shape, score: float | None, report: Report
) -> Draft:
    first = results[0]
    if first.item_index:
        raise SceneError("it is on another of the task's photos")
    label_keys = [key for key in value if key.endswith("labels")]
    count_unknown(value, {*_KNOWN, *label_keys}, report)
    labels = [
        label.strip()
        for result in results
        for key in label_keys
        for label in msgspec.convert(result.value.get(key) or [], list[str])
    ]
    name, *others = list(dict.fromkeys(labels)) or [""]
    attributes: dict[str, Any] = {"labels": others} if others else {}
    for result in results:
        for answer in (result.value[key] for key in _ANSWERS if key in result.value):
            is_one = isinstance(answer, list) and len(answer) == 1
            attributes[result.from_name] = answer[0] if is_one else answer
    if first.meta and first.meta.get("text"):
        attributes["description"] = first.meta["text"]
    scores = (each for each in (first.score, value.get("score"), score) if each is not None)
    if (score := next(scores, None)) is not None:
        attributes["score"] = score
    size = (first.original_height or shape[0], first.original_width or shape[1])
    return Draft(
        name, _mask(msgspec.convert(value, _Figure, strict=False), size, shape), attributes
    )


def _mask(figure: _Figure, stated: Shape, shape: Shape) -> Mask:
    if figure.rle is not None or figure.bitmask is not None:
        if figure.rle is not None:
            opacity = _brush_opacity(figure.rle, check_size(stated))
        else:
            picture = base64.b64decode((figure.bitmask or "").partition(",")[2])
            opacity = read_pixels(io.BytesIO(picture), "RGBA")[..., 3]
        if opacity.shape != shape:
            raise SceneError(f"its mask has size {opacity.shape}, not the image's {shape}")
        # A brush has soft edges, and some versions store it half transparent.
        return Mask.from_array(opacity > opacity.max() // 2)
    down, across = shape[0] / 100, shape[1] / 100
    x, y, width, height = figure.x, figure.y, figure.width, figure.height
    if figure.points is not None:
        polygon = [value for x, y in figure.points for value in (x * across, y * down)]
    elif x is not None and y is not None and figure.radius_x and figure.radius_y:
        radii = figure.radius_x * across, figure.radius_y * down
        polygon = shapes.ellipse_polygon(x * across, y * down, *radii, figure.rotation)
    elif x is not None and y is not None and width is not None and height is not None:
        # A box turns about its top left corner.
        corners = np.reshape(shapes.box_polygon(0, 0, width * across, height * down), (4, 2))
        polygon = shapes.turned(corners, figure.rotation, x * across, y * down)
    else:
        raise SceneError("that is no shape of Label Studio's")
    return shapes.fill_shapes([[polygon]], shape)[0]


def _brush_opacity(rle: list[int], shape: Shape) -> np.ndarray:
    """Unpack a brush's RGBA bytes.

    The bits are a count (32), the size of a value less one (5) and four sizes of a length less one
    (4 each). Each block then has a flag (1), which of those sizes it uses (2) and its length less
    one, and holds one value to repeat if the flag is set, or else that many values.
    """
    content = bytes(rle)
    bits = f"{int.from_bytes(content):0{8 * len(content)}b}"
    total, at = 4 * shape[0] * shape[1], 53
    if len(bits) < at or (int(bits[:32], 2), int(bits[32:37], 2)) != (total, 7):
        raise SceneError(f"its brush mask is not one of {shape[1]} × {shape[0]} pixels")
    sizes = [int(bits[start : start + 4], 2) + 1 for start in range(37, at, 4)]
    pixels = bytearray()
    while len(pixels) < total and at + 12 <= len(bits):
        repeats, start = bits[at] == "1", at + 3 + sizes[int(bits[at + 1 : at + 3], 2)]
        length = int(bits[at + 3 : start], 2) + 1
        at = start + (8 if repeats else 8 * length)
        if at <= len(bits):
            values = int(bits[start:at], 2).to_bytes((at - start) // 8)
            pixels += values * length if repeats else values
    if len(pixels) < total:
        raise SceneError("its brush mask is cut short")
    return np.frombuffer(pixels, np.uint8)[3:total:4].reshape(shape)

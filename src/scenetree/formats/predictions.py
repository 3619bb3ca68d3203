"""What a model says of one image, in the forms in which models say it."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from numbers import Integral
from typing import Any

import msgspec
import numpy as np

from scenetree.formats import bulk
from scenetree.formats.reading.shapes import box_polygon, fill_shapes
from scenetree.formats.writing.selection import is_crowd
from scenetree.scene import Mask, Scene, SceneError, label_maps, rules
from scenetree.scene.mask import Shape
from scenetree.scene.order import paint_order
from scenetree.scene.tree import Tree
from scenetree.scene.values import as_name

# The name of a class number, or None if no class has it.
ClassNames = Callable[[int], str | None]

_MASK_KEYS = ("mask", "segmentation")
_NAME_KEYS = ("name", "label", "class_name", "class", "category", "category_id", "class_id")
_SCORE_KEYS = ("score", "weight", "confidence", "predicted_iou")
_COLUMN_KEYS = (
    ("masks", "pred_masks"),
    ("names", "labels", "classes", "pred_classes"),
    ("scores", "weights", "confidences"),
)
_FORMS = (
    "Return a Scene, a label array, (labels, names), a list of (mask, name, score), or a dict "
    "of masks, names and scores."
)


class Instance(msgspec.Struct, gc=False):
    """A region in a flat list, predicted or true. Siblings whose order is known are nearest first.

    Attributes
    ----------
    parent : int or None
        The position of its whole in the list.
    id : int
        Its id, if it is a scene's region.
    stated_area : float or None
        The area that COCO's tools would sort it by, where that is not its mask's.
    """

    name: str
    mask: Mask
    score: float = 1.0
    parent: int | None = None
    id: int = 0
    crowd: bool = False
    stated_area: float | None = None


def instances_in(tree: Tree, *, visible: bool = False) -> list[Instance]:
    """The regions that have pixels and are not virtual, each whole before its parts."""
    seen = bulk.visible_extents(tree, paint_order(tree)) if visible else None
    instances: list[Instance] = []
    places: dict[int, int | None] = {}
    for node in tree.descendants():
        places[node.id] = whole = places.get(node.parent)
        if not node.virtual and (mask := node.mask if seen is None else seen[node.id]):
            given = (node.attributes.get(key) for key in _SCORE_KEYS) if node.attributes else ()
            score = next((each for each in given if isinstance(each, int | float)), 1.0)
            places[node.id] = len(instances)
            name = node.name.strip()
            instances.append(Instance(name, mask, score, whole, node.id, is_crowd(node)))
    return instances


def as_predictions(
    result: Any, shape: Shape, classes: ClassNames, *, visible: bool = False
) -> list[Instance]:
    """Read what a function returned for an image of this size. Empty masks are left out."""
    if isinstance(result, Scene):
        _check_shape("The scene", result.shape, shape)
        with result.history.lock:
            return instances_in(result.tree.copy(), visible=visible)
    rows = _rows(result, shape)
    rules.check_region_count(len(rows))
    found = (
        Instance(_name(name, classes), _mask(mask, shape), as_score(score))
        for mask, name, score in rows
    )
    return [each for each in found if each.mask]


def _rows(result: Any, shape: Shape) -> list[tuple[Any, Any, Any]]:
    """The mask, the name and the score of each region, as they were given."""
    if isinstance(result, Mapping):
        columns = [_first(result, keys) for keys in _COLUMN_KEYS]
        return [_row(result)] if columns[0] is None else _from_columns(shape, *columns)
    if _is_array(result):
        return _from_columns(shape, result)
    if result is None or isinstance(result, str | bytes) or not isinstance(result, Iterable):
        raise SceneError(f"It returned {result!r:.60}. {_FORMS}")
    items = list(result)
    # A network answers a batch of one image with a list of one result.
    if len(items) == 1 and isinstance(only := items[0], Mapping):
        return _rows(only, shape)
    if items and _is_sequence(first := items[0]) and first and np.isscalar(first[0]):
        is_line_of_pixels = len(first) == shape[1] and all(map(np.isscalar, first))
        return _from_columns(shape, np.asarray(items)) if is_line_of_pixels else [*map(_row, items)]
    if len(items) in (2, 3) and _holds_masks(items[0]) and not _is_row(items[1]):
        return _from_columns(shape, *items)
    return [_row(item) for item in items]


def _from_columns(
    shape: Shape, masks: Any, names: Any = None, scores: Any = None
) -> list[tuple[Any, Any, Any]]:
    """Masks in a list, in a stack or in one label array, with a name and a score for each."""
    masks = _array(masks) if _is_array(masks) else list(masks)
    numbers: Sequence[int] = range(len(masks))
    first, is_label_array = 0, False
    if isinstance(masks, np.ndarray) and masks.size:
        if masks.shape == (*shape, 1) != (len(masks), *shape):
            masks = masks[..., 0]
        _check_shape("The array", masks.shape, shape)
        if masks.ndim == 2 and masks.dtype.kind == "f" and (masks != np.floor(masks)).any():
            masks, numbers = [masks], [0]
        elif masks.ndim == 2:
            nodes = list(label_maps.tree_of(masks, "").descendants())
            masks, numbers = [node.mask for node in nodes], [node.id for node in nodes]
            first, is_label_array = 1, True

    def column(values: Any, noun: str) -> list[Any]:
        values = _array(values).tolist() if _is_array(values) else values
        if values is None or np.isscalar(values):
            return [values] * len(masks)
        if not isinstance(values, Mapping):
            values = dict(enumerate(values, first))
            if not is_label_array and len(values) != len(masks):
                raise SceneError(f"There are {len(masks):,} masks, but {len(values):,} {noun}s.")
        if lacking := [number for number in numbers if number not in values]:
            raise SceneError(f"The labels have the value {lacking[0]}, which has no {noun}.")
        return [values[number] for number in numbers]

    return list(zip(masks, column(names, "name"), column(scores, "score"), strict=True))


def _row(item: Any) -> tuple[Any, Any, Any]:
    if isinstance(item, Mapping) and "counts" not in item:
        mask = _first(item, _MASK_KEYS)
        if mask is None:
            raise SceneError(f"A result has no mask, only the keys {list(item)!r:.80}. {_FORMS}")
        return mask, _first(item, _NAME_KEYS), _first(item, _SCORE_KEYS)
    values = list(item) if _is_sequence(item) else [item]
    masks, rest = ([each for each in values if _is_mask(each) == is_it] for is_it in (True, False))
    if len(masks) != 1 or len(rest) > 2:
        raise SceneError(f"{item!r:.60} is no mask with a name and a score. {_FORMS}")
    rest = [_scalar(each) for each in rest]
    if rest and isinstance(rest[0], float) and not (rest[1:] and isinstance(rest[1], float)):
        rest = [*(rest[1:] or [None]), rest[0]]
    name, score, *_ = *rest, None, None
    return masks[0], name, score


def _mask(given: Any, shape: Shape) -> Mask:
    if isinstance(given, Mapping):
        given = Mask.from_coco(given)
    if isinstance(given, Mask):
        _check_shape("A mask", given.shape, shape)
        return given
    if isinstance(given, list) and not _is_grid(given, shape):
        return polygon_mask(given, None, shape)
    pixels = _array(given)
    _check_shape("A mask", pixels.shape, shape)
    if pixels.size != shape[0] * shape[1] or pixels.dtype.kind not in "buif":
        raise SceneError(f"A mask is one {shape} array, not {pixels.dtype} of {pixels.shape}.")
    if pixels.dtype.kind == "f":
        if np.isnan(least := pixels.min()):
            raise SceneError("A mask holds NaN.")
        # Only logits are negative.
        pixels = pixels > (0 if least < 0 else 0.5)
    return Mask.from_array(pixels.reshape(shape))


def polygon_mask(polygons: Any, box: Sequence[float] | None, shape: Shape) -> Mask:
    """The pixels of COCO's polygons, or if there are none, of its box."""
    if not polygons and box is not None:
        left, top, width, height = box
        polygons = [box_polygon(left, top, left + width, top + height)]
    try:
        listed = [polygons] if polygons and np.isscalar(polygons[0]) else polygons
        flat = [np.ravel(each).astype(float).tolist() for each in listed]
    except (TypeError, ValueError, OverflowError):
        raise SceneError(f"A polygon is a list of numbers, not {polygons!r:.60}.") from None
    return fill_shapes([flat], shape)[0]


def _name(given: Any, classes: ClassNames) -> str:
    given = _scalar(given)
    if isinstance(given, float) and given.is_integer():
        given = int(given)
    if not isinstance(given, Integral):
        return "" if given is None else as_name(given).strip()
    if (name := classes(int(given))) is None:
        raise SceneError(
            f"No class has the number {given}. Numbers are the category ids of the folder's "
            "COCO export; for any others, give names."
        )
    return name


def as_score(given: Any) -> float:
    score = given if type(given) is float else 1.0 if given is None else _scalar(given)
    if isinstance(score, str):
        with suppress(ValueError):
            score = float(score)
    if not isinstance(score, int | float) or not math.isfinite(score):
        raise SceneError(f"A score is a finite number, not {given!r:.60}.")
    return float(score)


def _check_shape(what: str, given: tuple[int, ...], shape: Shape) -> None:
    if given[-2:] != shape:
        advice = (
            "Stack masks along the first axis."
            if given[:2] == shape
            else "Resize it to the image's height and width."
        )
        raise SceneError(f"{what} has shape {given}, but the image has {shape}. {advice}")


def _first(fields: Mapping[str, Any], keys: Sequence[str]) -> Any:
    return next((fields[key] for key in keys if fields.get(key) is not None), None)


def _array(given: Any) -> np.ndarray:
    """A PyTorch tensor may be on another device, or carry gradients."""
    return np.asarray(given.detach().cpu() if hasattr(given, "detach") else given)


def _scalar(given: Any) -> Any:
    return _array(given).item() if _is_array(given) and _array(given).size == 1 else given


def _is_array(given: Any) -> bool:
    return hasattr(given, "__array__") or hasattr(given, "__array_interface__")


def _is_sequence(given: Any) -> bool:
    return isinstance(given, list | tuple)


def _is_grid(given: list[Any], shape: Shape) -> bool:
    return len(given) == shape[0] and _is_sequence(given[0]) and len(given[0]) == shape[1]


def _is_mask(given: Any) -> bool:
    if isinstance(given, Mapping):
        return "counts" in given
    return _is_array(given) and len(getattr(given, "shape", (0, 0))) > 1


def _holds_masks(given: Any) -> bool:
    return _is_array(given) or (_is_sequence(given) and all(map(_is_mask, given)))


def _is_row(given: Any) -> bool:
    if isinstance(given, Mapping):
        return _first(given, (*_MASK_KEYS, "counts")) is not None
    return _is_mask(given) or (_is_sequence(given) and any(map(_is_mask, given)))

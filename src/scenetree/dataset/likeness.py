"""Describing each region by numbers, so that regions that look alike have like numbers."""

from concurrent.futures import Executor
from functools import partial
from typing import Any

import numpy as np
import pandas
from PIL import Image

from scenetree._support.cache import cached
from scenetree._support.files import file_stamp
from scenetree.dataset.measuring import measure
from scenetree.images.reading import read_picture
from scenetree.scene import Mask, Scene, SceneError
from scenetree.storage.folder import Folder

_MODEL = "region likeness 1"
# Each region's box is sampled on a square of this side, in 4 × 4 cells.
_SIDE, _CELLS = 24, 4
_ORIENTATIONS = 6
_MARGIN = 0.15
_NETWORK_CELLS = 32
# Where the sizes, the outline, the colours, the layout of light and the edges end in a description.
_GROUP_ENDS = np.cumsum([3, _CELLS**2, 9, _CELLS**2])


def describe(
    folder: Folder, rows: pandas.DataFrame, by: Any, executor: Executor | None, progress: bool
) -> np.ndarray:
    """A row of numbers for each of ``rows``, to be compared by distance; NaN if there is none."""
    if isinstance(by, str) and by in ("appearance", "network"):
        if by == "network":
            from scenetree.models.weights import DINO

            DINO.fetch()
        found = measure(folder, rows, partial(_descriptions, by), executor, progress)
        numbers = found.to_numpy(np.float32)
        if by == "network" or not numbers.size:
            return numbers
        # Each kind of evidence counts the same, however many numbers it has.
        groups = np.split(_standard(numbers), _GROUP_ENDS, axis=1)
        return np.hstack([group / np.sqrt(group.shape[1]) for group in groups])
    try:
        names = [by] if isinstance(by, str) else by
        is_names = isinstance(names, list | tuple) and all(isinstance(n, str) for n in names)
        numbers = np.asarray(rows[list(names)].astype(float) if is_names else by, np.float32)
        if numbers.ndim != 2 or len(numbers) != len(rows):
            raise ValueError
    except (KeyError, TypeError, ValueError):
        raise SceneError(
            'by is "appearance", "network", the names of columns that hold numbers, '
            f"or an array with a row for each of the {len(rows):,} regions."
        ) from None
    return _standard(numbers) if is_names else numbers


def _standard(numbers: np.ndarray) -> np.ndarray:
    known = numbers[np.isfinite(numbers).all(axis=1)]
    return (numbers - known.mean(0)) / (known.std(0) + 1e-6) if len(known) else numbers


def _descriptions(by: str, scene: Scene) -> pandas.DataFrame:
    masks = {region.id: region.extent for region in scene.regions if region.extent}
    if not masks or scene.image_path is None:
        return pandas.DataFrame()
    function = _appearance if by == "appearance" else _network_features
    # Names are not in the key, so a renaming costs nothing.
    outlines = [mask.counts_text for mask in masks.values()]
    key = ascii([scene.image_path, file_stamp(scene.image_path), scene.display, outlines])
    arrays = cached(key, f"{_MODEL} {by}", lambda: {"rows": function(scene, [*masks.values()])})
    return pandas.DataFrame(arrays["rows"], list(masks))


def _appearance(scene: Scene, masks: list[Mask]) -> np.ndarray:
    boxes = np.array([mask.box for mask in masks], float)
    sides = boxes[:, 2:] - boxes[:, :2]
    # A region is known partly by what is just around it.
    boxes = (boxes + _MARGIN * np.hstack([-sides, sides])).clip(0, np.tile(scene.shape, 2))
    scale = min(1, _SIDE / np.quantile(sides.max(axis=1), 0.25))
    picture = read_picture(scene.image_path, scene.display, least_scale=scale)  # type: ignore[arg-type]
    zoom = np.tile(np.divide(picture.size, scene.shape[::-1]), 2)
    windows = np.minimum(boxes[:, [1, 0, 3, 2]] * zoom, np.tile(picture.size, 2)).tolist()
    size, average = (_SIDE, _SIDE), Image.Resampling.BOX
    pixels = np.array([picture.resize(size, average, tuple(w)) for w in windows], np.float32)
    inside = np.array(
        [_sampled(mask, box, _SIDE) for mask, box in zip(masks, boxes, strict=True)], np.float32
    )

    red, green, blue = np.moveaxis(pixels, -1, 0)
    light = (red + green + blue) / 3
    colors = np.stack([light, red - green, (red + green) / 2 - blue], axis=1)

    def mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        weights = weights[:, None] + 1e-3
        return (values * weights).sum((2, 3)) / weights.sum((2, 3))

    def cells(values: np.ndarray, count: int) -> np.ndarray:
        blocks = values.reshape(len(masks), -1, count, _SIDE // count, count, _SIDE // count)
        return blocks.mean((3, 5)).reshape(len(masks), -1)

    own = mean(colors, inside)
    spread = np.sqrt(mean((colors - own[..., None, None]) ** 2, inside))
    layout = cells(light - own[:, 0, None, None], _CELLS) / (light.std((1, 2))[:, None] + 8)
    down, across = np.gradient(light, axis=(1, 2))
    turns = np.rint(np.arctan2(down, across) / np.pi * _ORIENTATIONS) % _ORIENTATIONS
    by_turn = turns[:, None] == np.arange(_ORIENTATIONS)[:, None, None]
    edges = cells(by_turn * np.hypot(down, across)[:, None], 2)
    areas = np.array([mask.area for mask in masks])
    sizes = np.log(areas / np.prod(scene.shape)), np.log(sides[:, 0] / sides[:, 1])
    parts = [
        *sizes,
        areas / sides.prod(axis=1),
        cells(inside, _CELLS),
        *(own, np.log1p(spread), own - mean(colors, 1 - inside)),
        layout,
        np.sqrt(edges / (edges.sum(axis=1, keepdims=True) + 1)),
    ]
    return np.column_stack(parts).astype(np.float32)


def _network_features(scene: Scene, masks: list[Mask]) -> np.ndarray:
    """The mean of the network's features over each region, at unit length."""
    from scenetree.models.dino import patch_features

    grid = np.rint(np.multiply(scene.shape, _NETWORK_CELLS / max(scene.shape))).clip(1).astype(int)
    features = patch_features(np.asarray(scene.image), (int(grid[0]), int(grid[1])))
    means = np.zeros((len(masks), features.shape[2]), np.float32)
    for mean, mask in zip(means, masks, strict=True):
        box = np.array(mask.box, float)
        rows, columns = (_steps(box, _SIDE) * grid[:, None] / np.c_[list(scene.shape)]).astype(int)
        weights = _sampled(mask, box, _SIDE) + np.float32(1e-3)
        mean += np.tensordot(weights, features[np.ix_(rows, columns)], 2)
    return means / np.linalg.norm(means, axis=1, keepdims=True)


def _steps(box: np.ndarray, count: int) -> np.ndarray:
    """The rows and the columns of evenly spaced points in a box."""
    return box[:2, None] + (box[2:] - box[:2])[:, None] * (np.arange(count) + 0.5) / count


def _sampled(mask: Mask, box: np.ndarray, count: int) -> np.ndarray:
    rows, columns = _steps(box, count).astype(np.int32)
    return mask.edges.searchsorted(columns * mask.shape[0] + rows[:, None], "right") % 2 == 1

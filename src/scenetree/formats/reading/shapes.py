"""Masks from the shapes that tools draw. Coordinates are x and y from the top left corner."""

import math
from collections.abc import Sequence
from itertools import chain, islice

import msgspec
import numpy as np
from pycocotools import mask as coco_mask

from scenetree._support.errors import LimitError, SceneError
from scenetree.formats.bulk import Undecoded, read_counts
from scenetree.scene.mask import Mask, Shape

Polygon = list[float]

# pycocotools walks every outline, even outside the image, and holds one at a time in memory.
LONGEST_OUTLINE = 5_000_000
_LONGEST_IN_ALL = 10 * LONGEST_OUTLINE
# Some of its releases count the masks that they measure in a byte.
_MOST_MEASURED = 255


class Runs(msgspec.Struct, gc=False):
    """A mask in either of COCO's run-length forms."""

    size: tuple[int, int]
    counts: str | list[int]


def read_runs(masks: Sequence[Runs], shape: Shape) -> list[Mask]:
    if other := next((mask.size for mask in masks if mask.size != shape), None):
        raise SceneError(f"its mask has size {list(other)}, not the image's {list(shape)}")
    return read_counts([mask.counts for mask in masks], shape)


def fill_shapes(shapes: Sequence[Sequence[Polygon]], shape: Shape) -> list[Mask]:
    """The mask that COCO's tools give each shape, which is a list of flat lists of x and y."""
    # pycocotools would take two corners for a box.
    shapes = [[polygon for polygon in polygons if _has_area(polygon)] for polygons in shapes]
    polygons = list(chain.from_iterable(shapes))
    _check_lengths(polygons)
    filled = iter(coco_mask.frPyObjects(polygons, *shape) if polygons else ())
    runs = [
        next(filled) if count == 1 else coco_mask.merge(list(islice(filled, count)))
        for count in filter(None, map(len, shapes))
    ]
    batches = (runs[at : at + _MOST_MEASURED] for at in range(0, len(runs), _MOST_MEASURED))
    areas = chain.from_iterable(coco_mask.area(batch).tolist() for batch in batches)
    masks = (
        Undecoded(each["counts"].decode(), area, shape)
        for each, area in zip(runs, areas, strict=True)
    )
    return [next(masks) if own else Mask.empty(shape) for own in shapes]


def _has_area(polygon: Polygon) -> bool:
    if not isinstance(polygon, list) or len(polygon) % 2:
        raise SceneError("a polygon is a list of numbers, with a y for each x")
    return len(polygon) > 4


def _check_lengths(polygons: list[Polygon]) -> None:
    # No outline is longer than twice the sum of its coordinates, which is far quicker to find.
    if 2 * sum(map(abs, chain.from_iterable(polygons))) < LONGEST_OUTLINE:
        return
    corners = [np.reshape(polygon, (-1, 2)) for polygon in polygons]
    if not all(np.abs(each).max() < _LONGEST_IN_ALL for each in corners):
        raise SceneError("a polygon has a corner that is nowhere near the image")
    lengths = [np.abs(each - np.roll(each, 1, axis=0)).max(axis=1).sum() for each in corners]
    if max(lengths) > LONGEST_OUTLINE or sum(lengths) > _LONGEST_IN_ALL:
        raise LimitError(
            f"outlines are limited to {LONGEST_OUTLINE:,} pixels each, {_LONGEST_IN_ALL:,} in all"
        )


def box_polygon(left: float, top: float, right: float, bottom: float, turn: float = 0) -> Polygon:
    """A box, turned clockwise about its centre by `turn` degrees."""
    corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    if not turn:
        return corners.ravel().tolist()
    return turned(corners - corners.mean(axis=0), turn, *corners.mean(axis=0))


def ellipse_polygon(x: float, y: float, radius_x: float, radius_y: float, turn: float) -> Polygon:
    """An ellipse, with corners enough to stay within a small fraction of a pixel."""
    corners = int(min(32 + 16 * math.sqrt(max(abs(radius_x), abs(radius_y))), 4096))
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    points = np.column_stack([radius_x * np.cos(angles), radius_y * np.sin(angles)])
    return turned(points, turn, x, y)


def turned(offsets: np.ndarray, degrees: float, x: float, y: float) -> Polygon:
    """Corners given from the point (x, y), turned clockwise about it."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return (offsets @ np.array([[cos, sin], [-sin, cos]]) + (x, y)).ravel().tolist()


def from_row_runs(counts: np.ndarray, size: Shape, corner: tuple[int, int], shape: Shape) -> Mask:
    """Place runs that go along the rows of a box of `size`, starting with a run of zeros."""
    if min(size) < 1 or counts.min() < 0 or counts.sum(dtype=float) != size[0] * size[1]:
        raise SceneError(f"its runs do not add up to {size[1]} × {size[0]} pixels")
    if size[0] > 2 * shape[0] or size[1] > 2 * shape[1]:
        raise SceneError(f"its box of {size[1]} × {size[0]} pixels is far larger than the image")
    rows, columns = _changes(counts.cumsum()[: len(counts) // 2 * 2], size[1])
    rows, columns = np.clip(rows + corner[0], 0, shape[0]), columns + corner[1]
    inside = (columns >= 0) & (columns < shape[1])
    return Mask.from_edges(np.sort(columns[inside] * shape[0] + rows[inside]), shape)


def to_row_runs(mask: Mask) -> np.ndarray:
    """The runs along the rows of a mask's box, starting with a run of zeros."""
    top, left, bottom, right = mask.box
    columns, rows = _changes(mask.edges.astype(np.int64), mask.shape[0])
    turned = (right - left, bottom - top)
    edges = Mask.from_edges(np.sort((rows - top) * turned[0] + columns - left), turned).edges
    return np.trim_zeros(np.diff(edges, prepend=0, append=turned[0] * turned[1]), "b")


def _changes(edges: np.ndarray, line_length: int) -> tuple[np.ndarray, np.ndarray]:
    """The line and the place in it of each pixel that differs from the line before."""
    points = np.sort(np.concatenate([edges, edges + line_length]))
    starts, lengths = points[0::2], points[1::2] - points[0::2]
    pixels = np.repeat(starts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())
    return np.divmod(pixels, line_length)

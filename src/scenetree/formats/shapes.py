"""Masks from the shapes that tools draw. Coordinates are x and y from the top left corner."""

import math
from collections.abc import Sequence

import numpy as np

from scenetree.scene.errors import SceneError
from scenetree.scene.mask import Mask, Shape

from .bulk import fill_polygons

Polygon = Sequence[float]


def fill_shapes(shapes: Sequence[Sequence[Polygon]], shape: Shape) -> list[Mask]:
    """The mask of each shape, which is the union of its polygons."""
    filled = iter(fill_polygons([polygon for polygons in shapes for polygon in polygons], shape))
    return [
        next(filled) if len(polygons) == 1 else Mask.union([next(filled) for _ in polygons], shape)
        for polygons in shapes
    ]


def box_polygon(left: float, top: float, right: float, bottom: float, turn: float = 0) -> Polygon:
    """A box, turned clockwise about its centre by `turn` degrees."""
    corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    if not turn:
        return corners.ravel().tolist()
    return _turned(corners - corners.mean(axis=0), turn, *corners.mean(axis=0))


def ellipse_polygon(x: float, y: float, radius_x: float, radius_y: float, turn: float) -> Polygon:
    """An ellipse, with corners enough to stay within a small fraction of a pixel."""
    corners = int(min(32 + 16 * math.sqrt(max(abs(radius_x), abs(radius_y))), 4096))
    angles = np.linspace(0, 2 * np.pi, corners, endpoint=False)
    points = np.column_stack([radius_x * np.cos(angles), radius_y * np.sin(angles)])
    return _turned(points, turn, x, y)


def _turned(offsets: np.ndarray, degrees: float, x: float, y: float) -> Polygon:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return (offsets @ np.array([[cos, sin], [-sin, cos]]) + (x, y)).ravel().tolist()


def from_row_runs(counts: np.ndarray, size: Shape, corner: tuple[int, int], shape: Shape) -> Mask:
    """Place runs that go along the rows of a box of `size`, starting with a run of zeros."""
    if min(size) < 1 or counts.min() < 0 or counts.sum(dtype=float) != size[0] * size[1]:
        raise SceneError(f"its runs do not add up to {size[1]} × {size[0]} pixels")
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

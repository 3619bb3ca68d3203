"""A photo's tiles with a few features each, for heads that learn from a handful of strokes.

Such a head would overfit the networks' hundreds of channels, so each map is reduced to its
principal components within the photo.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import eigh
from scipy.special import expit, softmax

from scenetree.cite.photos import scale
from scenetree.cite.photos.head import Batch, Head
from scenetree.cite.photos.maps import enlarged, feature_maps, resized
from scenetree.cite.picture import Picture
from scenetree.cite.viewport import Viewport
from scenetree.scene.mask import Box, Mask, Shape
from scenetree.scene.shaping import filled

COMPONENTS = (24, 16, 12, 6, 6)
"""How many are kept of each of :func:`feature_maps`."""
# SAM's sharper maps tell much of texture, in which one instance is unlike the next.
_SPREADS = (1, 0.5, 0.5, 1, 1)
_WHITENING = 0.2
_MOST_SAMPLES = 4096
_GRID_SIDES = 320, 480
_LEAST_GRID_WIDTH = 8
_TILES_KEPT = 6
_STRIP_PIXELS = 4096


class Crop(NamedTuple):
    """A region on a tile's grid."""

    corner: tuple[int, int]
    pixels: np.ndarray

    @classmethod
    def of(cls, mask: Mask) -> "Crop":
        return cls(mask.box[:2], mask.crop())

    @property
    def area(self) -> int:
        return int(np.count_nonzero(self.pixels))

    @property
    def slices(self) -> tuple[slice, slice]:
        (top, left), (height, width) = self.corner, self.pixels.shape
        return np.s_[top : top + height, left : left + width]

    def padded(self, margin: int, shape: Sequence[int]) -> "Crop":
        """With a margin, as far as a grid of that shape has room."""
        rows, columns = self.slices
        top, left = max(rows.start - margin, 0), max(columns.start - margin, 0)
        bottom, right = min(rows.stop + margin, shape[0]), min(columns.stop + margin, shape[1])
        pixels = np.zeros((bottom - top, right - left), bool)
        pixels[Crop((rows.start - top, columns.start - left), self.pixels).slices] = self.pixels
        return Crop((top, left), pixels)


@dataclass(frozen=True, eq=False)
class Tile:
    """A box of a photo, on a grid of working pixels.

    Attributes
    ----------
    features : (rows, columns, channels) float32 array
    """

    viewport: Viewport
    features: np.ndarray

    @property
    def shape(self) -> Shape:
        return self.viewport.picture.shape

    @property
    def points(self) -> np.ndarray:
        """(pixels, channels)."""
        return self.features.reshape(-1, self.features.shape[2])

    @property
    def sums(self) -> np.ndarray:
        return _sums_of_latest(self)

    def answers(self, head: Head) -> np.ndarray:
        """(rows, columns, outputs)."""
        starts = range(0, len(self.points), _STRIP_PIXELS)
        strips = [head(self.points[start : start + _STRIP_PIXELS]) for start in starts]
        return np.concatenate(strips).reshape(*self.shape, -1)

    def enter(self, mask: Mask, *, keep: bool = False) -> Mask:
        """A mask of the photo on the grid. ``keep`` leaves it a pixel at least."""
        return self.viewport.enter(mask, keep_small=keep)

    def cell(self, pixel: tuple[int, int]) -> tuple[int, int]:
        """The row and column on the grid of one of the photo's pixels."""
        row, column = ((np.add(pixel, 0.5) - self.viewport.box[:2]) // self._scale).tolist()
        return int(row), int(column)

    def place(self, points: ArrayLike) -> np.ndarray:
        """Points of the grid, in the photo."""
        return np.asarray(np.multiply(points, self._scale) + self.viewport.box[:2])

    def leave_box(self, corners: np.ndarray) -> Mask:
        """The rectangle between two corners on the grid, in the photo's own pixels."""
        (top, left), (bottom, right) = self.place(corners).round().astype(int).tolist()
        return filled((top, left, bottom, right), self.viewport.shape)

    def leave(self, heights: np.ndarray, corner: tuple[int, int] = (0, 0)) -> Mask:
        """Where a patch of the grid is above 0, in the photo's own pixels."""
        top, left, bottom, right = self.viewport.box
        mask = enlarged(heights, corner, self.shape, (bottom - top, right - left))
        if mask.shape == self.viewport.shape:
            return mask
        corner = top + mask.box[0], left + mask.box[1]
        return Mask.from_crop(mask.crop(), corner, self.viewport.shape)

    @cached_property
    def _scale(self) -> np.ndarray:
        origin, far = np.reshape(self.viewport.box, (2, 2))
        return np.asarray((far - origin) / self.shape)


@lru_cache(1)
def _sums_of_latest(tile: Tile) -> np.ndarray:
    """They are as large as the features, and quick to make again."""
    return summed_areas(tile.features)


class ReducedTiles:
    """The tiles of a photo, by their indices. Most photos are one tile.

    Attributes
    ----------
    shape : (height, width)
        Of the photo.
    cores : list of boxes
        The part of the photo for which each tile answers.
    """

    def __init__(self, picture: Picture, grid_side: int) -> None:
        self._picture, self._grid_side = picture, grid_side
        self.shape: Shape = picture.source.shape[0], picture.source.shape[1]
        self._viewport = Viewport(picture, (0, 0, *self.shape), self.shape)
        self.cores = self._viewport.windows
        self._basis: list[tuple[np.ndarray, np.ndarray]] = []
        self.tile = lru_cache(_TILES_KEPT)(self._tile)

    @classmethod
    def of(cls, picture: Picture, examples: Sequence[Mask] = ()) -> "ReducedTiles":
        """The tiles in which things like these are seen well; without any, a single tile."""
        across, span = scale.side_of(picture.source.shape), scale.span_for(examples)
        if scale.needs_tiles(picture.source.shape, span):
            # With powers of two, a further example seldom makes the tiles be encoded again.
            across = 2 ** round(math.log2(span))
            picture = scale.tiled(picture.source, across).picture
        width = math.sqrt(np.median([each.area for each in examples])) if examples else across
        side = _GRID_SIDES[width * _GRID_SIDES[0] / across < _LEAST_GRID_WIDTH]
        return picture.keep(("reduced", side), lambda: cls(picture, side))

    def holding(self, box: Box) -> int:
        """The tile that answers for the middle of a box."""
        top, left, bottom, right = self._viewport.enter_box(box)
        return self._picture.tile_at((top + bottom) // 2, (left + right) // 2)

    def near(self, view: Box, most: int) -> list[int]:
        """The tiles that answer for some of a view, from its middle outward."""
        seen = scale.tiles_met(self._picture, self._viewport.enter_box(view))
        return sorted(seen, key=lambda at: np.hypot(*_middle(self.cores[at]) - _middle(view)))[
            :most
        ]

    def _tile(self, index: int) -> Tile:
        """All are reduced as the first one was, so that one head serves them."""
        seen = scale.tile(self._picture, index)
        shape = seen.picture.source.shape[:2]
        zoom = min(self._grid_side / scale.side_of(shape), 2)
        rows, columns = (max(round(side * zoom), 1) for side in shape)
        maps = feature_maps(seen.picture)
        if not self._basis:
            self._basis = list(map(_components, maps, COMPONENTS, _SPREADS))
        reduced = [
            resized(_projected(grid, *projection), (rows, columns))
            for grid, projection in zip(maps, self._basis, strict=True)
        ]
        features, box = np.concatenate(reduced, axis=2), self._viewport.leave_box(seen.box)
        return Tile(Viewport(Picture(features), box, self.shape), features)


def train_noisily(
    head: Head, points: np.ndarray, targets: np.ndarray, noise: float, random: np.random.Generator
) -> None:
    """Train on (steps, batch, channels) points, whose (batch, classes) targets never change.

    Strong noise on the inputs makes a head answer for all that lies near a point, and so carry a
    few strokes over a whole photo.
    """
    noises = noise * random.standard_normal(2 * points[0].size, np.float32)
    batches = zip(points, random.integers(points[0].size, size=len(points)), strict=True)

    def slope(outputs: np.ndarray) -> np.ndarray:
        chances = expit(outputs) if outputs.shape[1] == 1 else softmax(outputs, axis=1)
        return np.asarray((chances - targets) / len(targets))

    def draw() -> Batch:
        batch, start = next(batches)
        return batch + noises[start : start + batch.size].reshape(batch.shape), slope

    head.train(draw, len(points), rate=0.02)


def summed_areas(grid: np.ndarray) -> np.ndarray:
    """At each corner between pixels, the sum of all above it and to its left."""
    sums = np.zeros((grid.shape[0] + 1, grid.shape[1] + 1, *grid.shape[2:]), grid.dtype)
    sums[1:, 1:] = grid
    # Adding whole lines is several times as fast as cumsum, which walks one column at a time.
    for lines in (sums, sums.swapaxes(0, 1)):
        for before, line in pairwise(lines):
            line += before
    return sums


def _middle(box: Box) -> np.ndarray:
    return np.asarray(np.reshape(box, (2, 2)).mean(axis=0))


def _components(grid: np.ndarray, count: int, spread: float) -> tuple[np.ndarray, np.ndarray]:
    """A map's mean, and the projection onto components that have that spread on average."""
    points = grid.reshape(-1, grid.shape[2])
    if len(points) > _MOST_SAMPLES:
        points = points[np.random.default_rng(0).integers(len(points), size=_MOST_SAMPLES)]
    mean, deviation = points.mean(axis=0), points.std(axis=0) + 1e-4
    points = (points - mean) / deviation
    greatest = len(mean) - count, len(mean) - 1
    variances, axes = eigh(points.T @ points / len(points), subset_by_index=greatest)
    variances = variances.clip(1e-3)
    gains = variances ** (-_WHITENING / 2)
    gains *= spread / np.sqrt(np.mean(variances * gains**2))
    return mean, (axes * gains / deviation[:, None]).astype(np.float32)


def _projected(grid: np.ndarray, mean: np.ndarray, projection: np.ndarray) -> np.ndarray:
    points = grid.reshape(-1, len(mean)) @ projection - mean @ projection
    return np.asarray(points.reshape(*grid.shape[:2], -1))

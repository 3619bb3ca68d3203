"""Tiles of a photo, each with the few features that tell that photo's pixels apart.

A head that learns from a handful of strokes would overfit the networks' hundreds of channels, so
each map is reduced to its principal components within the photo.
"""

import math
from dataclasses import dataclass
from itertools import pairwise, product

import numpy as np
from PIL import Image
from scipy.linalg import eigh

from scenetree.cite.photos.maps import feature_maps, resized
from scenetree.cite.picture import Picture
from scenetree.cite.viewport import Viewport
from scenetree.scene.mask import Box, Mask, Shape

COMPONENTS = (24, 16, 12, 6, 6)
"""How many are kept of each of :func:`feature_maps`."""
GRID_PIXELS = 320**2
WHITENING = 0.5
_MOST_SAMPLES = 4096
_LEAST_TILE_SIDE = 512
_MOST_WIDTHS_ACROSS = 64
"""The networks lose things of which more than so many fit across what they are shown."""
_OVERLAP = 1 / 8

Basis = list[tuple[np.ndarray, np.ndarray]]
"""For each map, its mean and the projection onto its components."""


@dataclass(frozen=True, eq=False)
class Tile:
    """A box of a photo, on a grid of working pixels.

    Attributes
    ----------
    features : (rows, columns, channels) float32 array
    basis : Basis
    """

    viewport: Viewport
    features: np.ndarray
    basis: Basis

    @classmethod
    def of(cls, pixels: np.ndarray, box: Box, basis: Basis | None = None) -> "Tile":
        """Tiles that are to be compared must share a ``basis``. By default it is this tile's."""
        top, left, bottom, right = box
        crop = np.ascontiguousarray(pixels[top:bottom, left:right])
        scale = min(math.sqrt(GRID_PIXELS / crop[..., 0].size), 2)
        rows, columns = (max(round(side * scale), 1) for side in crop.shape[:2])
        small = np.asarray(Image.fromarray(crop).resize((columns, rows), reducing_gap=2))
        maps = feature_maps(Picture(small, crop))
        basis = basis or [_components(*each) for each in zip(maps, COMPONENTS, strict=True)]
        reduced = [
            resized(_projected(each, *projection), (rows, columns))
            for each, projection in zip(maps, basis, strict=True)
        ]
        viewport = Viewport(Picture(small), box, (pixels.shape[0], pixels.shape[1]))
        return cls(viewport, np.concatenate(reduced, axis=2), basis)

    @property
    def shape(self) -> Shape:
        return self.viewport.picture.shape

    @property
    def points(self) -> np.ndarray:
        """(pixels, channels)."""
        return self.features.reshape(-1, self.features.shape[2])

    def enter(self, mask: Mask) -> Mask:
        """A mask of the photo on the grid, with a pixel at least if it lies in the tile."""
        top, left, bottom, right = self.viewport.box
        above, before, below, after = mask.box
        is_inside = top <= above and left <= before and below <= bottom and after <= right
        return self.viewport.enter(mask, keep_small=is_inside)

    def leave(self, heights: np.ndarray, corner: tuple[int, int] = (0, 0)) -> Mask:
        """Where a patch of the grid, interpolated to the photo's own pixels, is above 0."""
        origin, far = np.reshape(self.viewport.box, (2, 2))
        scale = (far - origin) / self.shape
        first = np.ceil(corner * scale - 1e-6).astype(int)
        last = np.floor(np.add(corner, heights.shape) * scale + 1e-6).astype(int)
        if (last <= first).any():
            return Mask.empty(self.viewport.shape)
        (top, left), (bottom, right) = (
            (edge / scale - corner).clip(0, heights.shape).tolist() for edge in (first, last)
        )
        height, width = (last - first).tolist()
        smooth = Image.fromarray(heights).resize(
            (width, height), Image.Resampling.BILINEAR, (left, top, right, bottom)
        )
        row, column = (origin + first).tolist()
        return Mask.from_crop(np.asarray(smooth) > 0, (row, column), self.viewport.shape)


def tile_boxes(shape: Shape, width: float) -> dict[Box, Box]:
    """Overlapping tiles in which things of that width are seen well, each with its own share.

    Their sides are powers of two, so that examples of about one size are sought in the same
    tiles, which are then encoded once. Most photos are one tile.
    """
    side = max(2 ** round(math.log2(width * _MOST_WIDTHS_ACROSS / 1.5)), _LEAST_TILE_SIDE)
    if math.prod(shape) <= max(width * _MOST_WIDTHS_ACROSS, 2 * _LEAST_TILE_SIDE) ** 2:
        side = max(shape)
    spans = []
    for length in shape:
        count = max(math.ceil((length - side) / (side * (1 - _OVERLAP))), 0) + 1
        starts = np.linspace(0, max(length - side, 0), count).round().astype(int).tolist()
        cuts = [0, *((one + side + other) // 2 for one, other in pairwise(starts)), length]
        ends = [min(start + side, length) for start in starts]
        spans.append(list(zip(starts, ends, cuts[:-1], cuts[1:], strict=True)))
    return {
        (down[0], across[0], down[1], across[1]): (down[2], across[2], down[3], across[3])
        for down, across in product(*spans)
    }


def _components(grid: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    points = grid.reshape(-1, grid.shape[2])
    points = points[np.random.default_rng(0).permutation(len(points))[:_MOST_SAMPLES]]
    mean, spread = points.mean(axis=0), points.std(axis=0) + 1e-4
    points = (points - mean) / spread
    channels = len(mean)
    variances, axes = eigh(
        points.T @ points / len(points), subset_by_index=(channels - count, channels - 1)
    )
    variances = variances.clip(1e-3)
    gains = variances ** (-WHITENING / 2)
    gains /= np.sqrt(np.mean(variances * gains**2))
    return mean, (axes * gains / spread[:, None]).astype(np.float32)


def _projected(grid: np.ndarray, mean: np.ndarray, projection: np.ndarray) -> np.ndarray:
    points = grid.reshape(-1, len(mean)) @ projection - mean @ projection
    return points.reshape(*grid.shape[:2], -1)

"""An image under analysis, with whatever the strategies have worked out about it."""

import math
import weakref
from bisect import bisect
from collections.abc import Callable, Hashable
from functools import cached_property
from hashlib import blake2b
from itertools import pairwise, product
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from scenetree._support.cache import content_key
from scenetree.scene.mask import Box, Mask

T = TypeVar("T")
TILE_MARGIN = 1 / 16
"""How far a tile reaches past its core, as a share of its side."""


class TileBoxes(NamedTuple):
    """The cores of a picture's tiles cover it once. Their boxes overlap, and are of one size."""

    box: Box
    core: Box


class Picture:
    """An image under analysis, and a place for strategies to keep what they compute from it.

    Parameters
    ----------
    pixels : (H, W, 3) uint8 array
    source : array, optional
        The larger image that it was reduced from.
    span : int, optional
        The side of the tiles in which it is seen, if it is too large to be seen whole.

    Attributes
    ----------
    shape : (H, W)
    everything : Mask
        All its pixels.
    """

    def __init__(
        self, pixels: np.ndarray, source: np.ndarray | None = None, span: int | None = None
    ) -> None:
        self.span = span
        self.pixels, self.source = pixels, pixels if source is None else source
        self.shape: tuple[int, int] = (pixels.shape[0], pixels.shape[1])
        self.everything = Mask([0, self.shape[0] * self.shape[1]], self.shape)
        self._kept: dict[Hashable, Any] = {}

    @cached_property
    def digest(self) -> str:
        """Tells this picture from any with other pixels."""
        return content_key(self.pixels)

    @cached_property
    def lesson_key(self) -> str:
        """What its lessons are filed under. Saved knowledge bases hold it, so it never changes.

        :meta private:
        """
        content = blake2b(np.ascontiguousarray(self.pixels).data, digest_size=12)
        content.update(repr(self.shape).encode())
        return content.hexdigest()

    @cached_property
    def _seams(self) -> list[list[int]]:
        """Where the cores of its tiles begin and end, down and across."""
        span = self.span or max(self.shape)
        margin = round(TILE_MARGIN * span)
        counts = (max(math.ceil((n - 2 * margin) / (span - 2 * margin)), 1) for n in self.shape)
        return [
            [0, *(margin + (length - 2 * margin) * k // count for k in range(1, count)), length]
            for length, count in zip(self.shape, counts, strict=True)
        ]

    @cached_property
    def tiles(self) -> list[TileBoxes]:
        """Row by row.

        :meta private:
        """
        axes = []
        for length, seams in zip(self.shape, self._seams, strict=True):
            span = min(self.span or length, length)
            starts = np.linspace(0, length - span, len(seams) - 1).round().astype(int).tolist()
            axes.append(
                [((a, a + span), core) for a, core in zip(starts, pairwise(seams), strict=True)]
            )
        return [
            TileBoxes(
                (rows[0], columns[0], rows[1], columns[1]), (down[0], across[0], down[1], across[1])
            )
            for (rows, down), (columns, across) in product(*axes)
        ]

    def tile_at(self, row: int, column: int) -> int:
        """The index of the tile whose core has a pixel.

        :meta private:
        """
        down, across = self._seams
        return bisect(down[1:-1], row) * (len(across) - 1) + bisect(across[1:-1], column)

    def keep(self, key: Hashable, compute: Callable[[], T]) -> T:
        """The result of ``compute()``, which runs once for each ``key``."""
        if key not in self._kept:
            self._kept[key] = compute()
        return self._kept[key]

    def keep_latest(self, key: Hashable, version: object, compute: Callable[[], T]) -> T:
        """As :meth:`keep`, but computed again, in place of the last result, for a new version.

        :meta private:
        """
        kept = self._kept.get(key)
        if kept is None or kept[0]() is not version:
            kept = self._kept[key] = weakref.ref(version), compute()
        return cast(T, kept[1])

    @property
    def measurements(self) -> int:
        return len(self._kept)

    def outline(self, mask: Mask) -> "Outline":
        """The geometry of ``mask``, which is measured only once."""
        return self.keep(mask, lambda: Outline(mask))


class Outline:
    """The geometry of a set of pixels, which need not be connected. Measured on demand.

    Parameters
    ----------
    mask : Mask

    Attributes
    ----------
    area : int
    box : (top, left, bottom, right)
    """

    def __init__(self, mask: Mask) -> None:
        self.mask = mask
        self.area = mask.area
        self.box = mask.box

    @cached_property
    def padded(self) -> np.ndarray:
        """The pixels of the box, inside an empty frame two wide."""
        top, left, bottom, right = self.box
        padded = np.zeros((bottom - top + 4, right - left + 4), bool)
        padded[2:-2, 2:-2] = self.mask.crop()
        return padded

    @property
    def crop(self) -> np.ndarray:
        """The pixels of the box, as a boolean array."""
        return self.padded[2:-2, 2:-2]

    @cached_property
    def interior(self) -> np.ndarray:
        """The pixels of the box whose four neighbours all belong."""
        grid = self.padded[1:-1, 1:-1]
        return self.crop & grid[:-2, 1:-1] & grid[2:, 1:-1] & grid[1:-1, :-2] & grid[1:-1, 2:]

    @cached_property
    def boundary(self) -> tuple[np.ndarray, np.ndarray]:
        """Rows and columns, in the image, of the pixels that are not interior."""
        rows, columns = np.divmod(np.flatnonzero(self.crop ^ self.interior), self.crop.shape[1])
        return rows + self.box[0], columns + self.box[1]

    @cached_property
    def row_areas(self) -> np.ndarray:
        """How many pixels it has in each row of the box."""
        return self.crop.sum(axis=1, dtype=np.int32)

    @cached_property
    def center(self) -> tuple[float, float]:
        """The centroid, (row, column)."""
        top, left, bottom, right = self.box
        row = self.row_areas @ np.arange(top, bottom)
        column = self.crop.sum(axis=0, dtype=np.int32) @ np.arange(left, right)
        return float(row / self.area), float(column / self.area)

    @property
    def unbounded(self) -> bool:
        """Whether it runs off at least two sides of the image, as sky and ground do."""
        top, left, bottom, right = self.box
        height, width = self.mask.shape
        return (top == 0) + (left == 0) + (bottom == height) + (right == width) >= 2

    def shared_boundary(self, other: "Outline") -> int:
        """How many of its boundary pixels are in ``other`` or one step from it."""
        top, left, bottom, right = other.box
        if self.box[0] > bottom or self.box[2] < top or self.box[1] > right or self.box[3] < left:
            return 0
        rows, columns = self.boundary
        near = (rows >= top - 1) & (rows <= bottom) & (columns >= left - 1) & (columns <= right)
        rows, columns, grid = rows[near] - top + 2, columns[near] - left + 2, other.padded
        touching = grid[rows - 1, columns] | grid[rows + 1, columns] | grid[rows, columns]
        return int(np.count_nonzero(touching | grid[rows, columns - 1] | grid[rows, columns + 1]))


def around(mask: Mask, margin: int = 0) -> tuple[slice, slice]:
    """The slices of an image that hold a mask and a margin."""
    top, left, bottom, right = mask.box
    return np.s_[max(top - margin, 0) : bottom + margin, max(left - margin, 0) : right + margin]

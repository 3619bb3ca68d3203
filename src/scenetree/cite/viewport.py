"""A box of a picture at another size, and how masks pass in and out of it."""

import math
import threading
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from scenetree.cite.picture import Picture
from scenetree.scene.mask import Box, Mask

_PICTURES_KEPT = 3
_MOST_MEASUREMENTS = 20_000
_recent: list["Viewport"] = []
_recent_lock = threading.Lock()


@dataclass(frozen=True)
class Viewport:
    """``picture`` shows ``box`` of an outer image of that ``shape``."""

    picture: Picture
    box: Box
    shape: tuple[int, int]

    @classmethod
    def of(cls, picture: Picture) -> "Viewport":
        """All of a picture, as it is."""
        return cls(picture, (0, 0, *picture.shape), picture.shape)

    @classmethod
    def reduced(cls, pixels: np.ndarray, most_pixels: int) -> "Viewport":
        """All of an image, at no more than about that many pixels."""
        shape = (pixels.shape[0], pixels.shape[1])
        return cls(Picture(_within(pixels, most_pixels), pixels), (0, 0, *shape), shape)

    @classmethod
    def recent(cls, pixels: np.ndarray, most_pixels: int) -> "Viewport":
        """:meth:`reduced`, with all that was measured in it if it is one of the latest few."""
        with _recent_lock:
            same = [viewport for viewport in _recent if viewport.picture.source is pixels]
            equal = (
                viewport for viewport in _recent if np.array_equal(viewport.picture.source, pixels)
            )
            if (found := next(iter(same or equal), None)) is not None:
                _recent.remove(found)
                if found.picture.measurements < _MOST_MEASUREMENTS:
                    _recent.append(found)
                    return found
        viewport = cls.reduced(pixels.copy() if pixels.flags.writeable else pixels, most_pixels)
        with _recent_lock:
            _recent[:] = [*_recent, viewport][-_PICTURES_KEPT:]
        return viewport

    @classmethod
    def cropped(cls, picture: Picture, box: Box, most_pixels: int) -> "Viewport":
        """A box of a picture, with whatever more detail its source has."""
        scales = np.divide(picture.source.shape[:2], picture.shape)
        top, left, bottom, right = (np.tile(scales, 2) * box).round().astype(int)
        pixels = np.ascontiguousarray(picture.source[top:bottom, left:right])
        return cls(Picture(_within(pixels, most_pixels)), box, picture.shape)

    @property
    def windows(self) -> list[Box]:
        """Boxes of the outer image that can be searched one at a time. Most photos have one."""
        return [self.box]

    @property
    def _changes_nothing(self) -> bool:
        return self.box == (0, 0, *self.shape) and self.shape == self.picture.shape

    @cached_property
    def _samples(self) -> list[np.ndarray]:
        """The outer image's row at the centre of each of the picture's, and likewise columns."""
        return [
            (low + (2 * np.arange(count) + 1) * (high - low) // (2 * count)).astype(np.int32)
            for low, high, count in zip(self.box[:2], self.box[2:], self.picture.shape, strict=True)
        ]

    def enter(self, mask: Mask, *, keep_small: bool = False) -> Mask:
        """A mask of the outer image, in the picture. ``keep_small`` leaves it a pixel at least."""
        if self._changes_nothing or not mask:
            return mask if mask else Mask.empty(self.picture.shape)
        (rows, columns), height = self._samples, self.shape[0]
        seen = np.arange(*columns.searchsorted(mask.box[1::2]))
        tops = columns[seen] * height
        # The edges of the runs that reach each column, in whole pairs.
        firsts = mask.edges.searchsorted(tops, side="right") & ~1
        counts = (mask.edges.searchsorted(tops + height) + 1 & ~1) - firsts
        edges = mask.edges[
            np.repeat(firsts - counts.cumsum() + counts, counts) + np.arange(counts.sum())
        ]
        edges = rows.searchsorted(edges - tops.repeat(counts)) + seen.repeat(counts) * len(rows)
        if (inside := Mask.from_edges(edges, self.picture.shape)) or not keep_small:
            return inside
        column, row = divmod(int(mask.edges[0]), height)
        nearest = [np.abs(rows - row).argmin()], [np.abs(columns - column).argmin()]
        return Mask.from_pixels(*nearest, self.picture.shape)

    def leave(self, mask: Mask) -> Mask:
        """A mask of the picture, in the outer image."""
        if self._changes_nothing or not mask:
            return mask if mask else Mask.empty(self.shape)
        corner, size, source = [], [], []
        for axis, count in enumerate(self.picture.shape):
            scale = (self.box[axis + 2] - self.box[axis]) / count
            first, last = math.floor(mask.box[axis] * scale), math.ceil(mask.box[axis + 2] * scale)
            corner.append(self.box[axis] + first)
            size.append(last - first)
            source.append((first / scale, min(last / scale, count)))
        (top, bottom), (left, right) = source
        image = Image.fromarray(mask.to_array().astype(np.uint8) * 255)
        crop = image.resize(
            (size[1], size[0]), Image.Resampling.BILINEAR, (left, top, right, bottom)
        )
        return Mask.from_crop(np.asarray(crop) > 127, (corner[0], corner[1]), self.shape)


def _within(pixels: np.ndarray, most_pixels: int) -> np.ndarray:
    height, width = pixels.shape[:2]
    if height * width <= most_pixels:
        return pixels
    scale = math.sqrt(most_pixels / (height * width))
    size = (max(round(width * scale), 1), max(round(height * scale), 1))
    return np.asarray(Image.fromarray(pixels).resize(size, reducing_gap=1.5))

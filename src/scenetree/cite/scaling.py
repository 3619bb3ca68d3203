"""A box of a picture at another size, and how masks pass in and out of it."""

import math
import threading
from dataclasses import dataclass

import numpy as np
from PIL import Image

from scenetree.cite.picture import Picture
from scenetree.scene import Mask

Box = tuple[int, int, int, int]
_PICTURES_KEPT = 3
_MOST_MEASUREMENTS = 20_000
_recent: list["Window"] = []
_recent_lock = threading.Lock()


@dataclass(frozen=True)
class Window:
    """``picture`` shows ``box`` of an outer image of that ``shape``."""

    picture: Picture
    box: Box
    shape: tuple[int, int]

    @classmethod
    def of(cls, picture: Picture) -> "Window":
        """All of a picture, as it is."""
        return cls(picture, (0, 0, *picture.shape), picture.shape)

    @classmethod
    def reduced(cls, pixels: np.ndarray, most_pixels: int | None) -> "Window":
        """All of an image, at no more than about that many pixels."""
        shape = (pixels.shape[0], pixels.shape[1])
        return cls(Picture(_within(pixels, most_pixels), pixels), (0, 0, *shape), shape)

    @classmethod
    def recent(cls, pixels: np.ndarray, most_pixels: int) -> "Window":
        """:meth:`reduced`, with all that was measured in it if it is one of the latest few."""
        with _recent_lock:
            same = [window for window in _recent if window.picture.source is pixels]
            equal = (window for window in _recent if np.array_equal(window.picture.source, pixels))
            if (found := next(iter(same or equal), None)) is not None:
                _recent.remove(found)
                if found.picture.measurements < _MOST_MEASUREMENTS:
                    _recent.append(found)
                    return found
        window = cls.reduced(pixels.copy() if pixels.flags.writeable else pixels, most_pixels)
        with _recent_lock:
            _recent[:] = [*_recent, window][-_PICTURES_KEPT:]
        return window

    @classmethod
    def cropped(cls, picture: Picture, box: Box, most_pixels: int) -> "Window":
        """A box of a picture, with whatever more detail its source has."""
        scales = np.divide(picture.source.shape[:2], picture.shape)
        top, left, bottom, right = (np.tile(scales, 2) * box).round().astype(int)
        pixels = np.ascontiguousarray(picture.source[top:bottom, left:right])
        return cls(Picture(_within(pixels, most_pixels)), box, picture.shape)

    @property
    def _changes_nothing(self) -> bool:
        return self.box == (0, 0, *self.shape) and self.shape == self.picture.shape

    def enter(self, mask: Mask, *, keep_small: bool = False) -> Mask:
        """A mask of the outer image, in the picture. ``keep_small`` leaves it a pixel at least."""
        if self._changes_nothing or not mask:
            return mask if mask else Mask.empty(self.picture.shape)
        centers, firsts, nearest = [], [], []
        start = divmod(int(mask.edges[0]), self.shape[0])[::-1]
        for axis, count in enumerate(self.picture.shape):
            low, high = self.box[axis], self.box[axis + 2]
            along = low + (2 * np.arange(count) + 1) * (high - low) // (2 * count)
            first, last = along.searchsorted((mask.box[axis], mask.box[axis + 2]))
            centers.append(along[first:last])
            firsts.append(int(first))
            nearest.append([np.abs(along - start[axis]).argmin()])
        numbers = (centers[1][:, None] * self.shape[0] + centers[0]).astype(np.int32)
        crop = mask.edges.searchsorted(numbers, side="right").T & 1 == 1
        inside = Mask.from_crop(crop, (firsts[0], firsts[1]), self.picture.shape)
        if keep_small and not inside:
            return Mask.from_pixels(nearest[0], nearest[1], self.picture.shape)
        return inside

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


def _within(pixels: np.ndarray, most_pixels: int | None) -> np.ndarray:
    height, width = pixels.shape[:2]
    if most_pixels is None or height * width <= most_pixels:
        return pixels
    scale = math.sqrt(most_pixels / (height * width))
    size = (max(round(width * scale), 1), max(round(height * scale), 1))
    return np.asarray(Image.fromarray(pixels).resize(size, reducing_gap=1.5))

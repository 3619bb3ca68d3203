"""A box of a picture at another size, and how masks pass in and out of it."""

import math
import threading
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from PIL import Image

from scenetree.cite.picture import Picture
from scenetree.scene.mask import Box, Mask

_RIM = 3
_STRIP_PIXELS = 2**23
_PICTURES_KEPT = 3
_MOST_MEASUREMENTS = 20_000
_recent: list[tuple["Viewport", tuple[int, int | None]]] = []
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
    def reduced(cls, pixels: np.ndarray, most_pixels: int, span: int | None = None) -> "Viewport":
        """All of an image, at about that many pixels or fewer, in tiles of ``span`` of those."""
        shape = (pixels.shape[0], pixels.shape[1])
        return cls(Picture(_within(pixels, most_pixels), pixels, span), (0, 0, *shape), shape)

    @classmethod
    def recent(cls, pixels: np.ndarray, most_pixels: int, span: int | None = None) -> "Viewport":
        """:meth:`reduced`, with all that was measured in it if it is one of the latest few."""
        scale = most_pixels, span
        with _recent_lock:
            kept = [viewport for viewport, its_scale in _recent if its_scale == scale]
            same = [viewport for viewport in kept if viewport.picture.source is pixels]
            equal = (each for each in kept if np.array_equal(each.picture.source, pixels))
            if (found := next(iter(same or equal), None)) is not None:
                _recent.remove((found, scale))
                if found.picture.measurements < _MOST_MEASUREMENTS:
                    _recent.append((found, scale))
                    return found
        viewport = cls.reduced(pixels.copy() if pixels.flags.writeable else pixels, *scale)
        with _recent_lock:
            _recent[:] = [*_recent, (viewport, scale)][-_PICTURES_KEPT:]
        return viewport

    @classmethod
    def cropped(cls, picture: Picture, box: Box, most_pixels: int) -> "Viewport":
        """A box of a picture, with whatever more detail its source has."""
        scales = np.divide(picture.source.shape[:2], picture.shape)
        top, left, bottom, right = (np.tile(scales, 2) * box).round().astype(int)
        pixels = np.ascontiguousarray(picture.source[top:bottom, left:right])
        return cls(Picture(_within(pixels, most_pixels), pixels), box, picture.shape)

    @property
    def windows(self) -> list[Box]:
        """Boxes of the outer image that can be searched one at a time. Most photos have one."""
        return [self.leave_box(tile.core) for tile in self.picture.tiles]

    def leave_box(self, box: Box) -> Box:
        """A box of the picture, in the outer image."""
        scales = np.subtract(self.box[2:], self.box[:2]) / self.picture.shape
        corners = np.reshape(box, (2, 2)) * scales + self.box[:2]
        top, left, bottom, right = corners.round().astype(int).ravel().tolist()
        return top, left, bottom, right

    def enter_box(self, box: Box) -> Box:
        """A box of the outer image, as the pixels of the picture that it plainly covers."""
        scales = self.picture.shape / np.subtract(self.box[2:], self.box[:2])
        corner, far_corner = (np.reshape(box, (2, 2)) - self.box[:2]) * scales
        corner = np.ceil(corner).clip(0, np.subtract(self.picture.shape, 1))
        far_corner = np.floor(far_corner).clip(corner + 1, self.picture.shape)
        top, left, bottom, right = map(int, (*corner, *far_corner))
        return top, left, bottom, right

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
        top, left, bottom, right = mask.box
        if mask.area == (bottom - top) * (right - left):
            # Smoothing would round the corners of a box.
            top, left, bottom, right = self.leave_box(mask.box)
            return Mask.from_crop(
                np.ones((bottom - top, right - left), bool), (top, left), self.shape
            )
        corner, size, source = [], [], []
        for axis, count in enumerate(self.picture.shape):
            scale = (self.box[axis + 2] - self.box[axis]) / count
            first, last = math.floor(mask.box[axis] * scale), math.ceil(mask.box[axis + 2] * scale)
            corner.append(self.box[axis] + first)
            size.append(last - first)
            start = mask.box[axis] - _RIM
            source.append((max(first / scale - start, 0), min(last / scale, count) - start))
        padded = np.pad(mask.crop().astype(np.uint8) * 255, _RIM)
        # Past the picture's frame, a mask goes on as it ends.
        for view, at_frame in (
            (padded, top == 0),
            (padded.T, left == 0),
            (padded[::-1], bottom == self.picture.shape[0]),
            (padded.T[::-1], right == self.picture.shape[1]),
        ):
            view[:_RIM] = view[_RIM] * at_frame
        down, across = source
        box = across[0], down[0], min(across[1], padded.shape[1]), min(down[1], padded.shape[0])
        crop = Image.fromarray(padded).resize((size[1], size[0]), Image.Resampling.BILINEAR, box)
        return Mask.from_crop(np.asarray(crop) > 127, (corner[0], corner[1]), self.shape)


def onto_grid(mask: Mask, grid: tuple[int, int]) -> Mask:
    """A mask at the centres of the cells of a grid that is laid over its image."""
    return Viewport(Picture(np.empty((*grid, 0), np.uint8)), (0, 0, *mask.shape), mask.shape).enter(
        mask
    )


def _within(pixels: np.ndarray, most_pixels: int) -> np.ndarray:
    height, width = pixels.shape[:2]
    if height * width <= most_pixels:
        return pixels
    scale = math.sqrt(most_pixels / (height * width))
    size = (max(round(width * scale), 1), max(round(height * scale), 1))
    if height * width <= _STRIP_PIXELS:
        return np.asarray(Image.fromarray(pixels).resize(size, reducing_gap=1.5))
    # Pillow would copy all of it, at four bytes a pixel.
    reduced, factor = np.empty((size[1], size[0], 3), np.uint8), height / size[1]
    step = max(int(_STRIP_PIXELS / (width * factor)), 1)
    for top in range(0, size[1], step):
        rows = len(reduced[top : top + step])
        first = max(int((top - _RIM) * factor), 0)
        strip = Image.fromarray(pixels[first : math.ceil((top + rows + _RIM) * factor)])
        box = 0, top * factor - first, width, min((top + rows) * factor - first, strip.height)
        reduced[top : top + step] = strip.resize((size[0], rows), box=box, reducing_gap=1.5)
    return reduced

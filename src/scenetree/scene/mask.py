"""An immutable set of pixels, stored as runs."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from scenetree._support.errors import SceneError
from scenetree._support.limits import check_size
from scenetree.scene.coco_counts import decode_counts, encode_counts

Shape = tuple[int, int]
# Top, left, bottom and right, the last two excluded.
Box = tuple[int, int, int, int]


class Mask:
    """A set of pixels whose memory follows its outline, not the image.

    Masks combine with ``|``, ``&`` and ``-``; ``a <= b`` asks whether ``a`` lies inside ``b``.
    The second of the two may be a boolean array.

    Attributes
    ----------
    edges : (2 N,) int32 array
        Start and stop of each run, strictly increasing. Pixel (row, column) has the
        number ``column * height + row``, as in COCO.
    shape : (height, width)
    """

    def __init__(self, edges: ArrayLike, shape: Shape) -> None:
        self.edges = np.ascontiguousarray(edges, np.int32)
        self.edges.flags.writeable = False
        self.shape = shape

    @classmethod
    def empty(cls, shape: Shape) -> "Mask":
        """A mask with no pixels, for an image of (height, width)."""
        return cls((), shape)

    @classmethod
    def from_edges(cls, edges: np.ndarray, shape: Shape) -> "Mask":
        """Make a mask from starts and stops that come from outside; runs may be empty or touch."""
        total = shape[0] * shape[1]
        if len(edges) == 0:
            return cls.empty(shape)
        shortest = (edges[1:].astype(np.int64) - edges[:-1]).min(initial=1)
        if len(edges) % 2 or shortest < 0 or edges[0] < 0 or edges[-1] > total:
            raise SceneError(f"The mask's runs do not fit {shape[1]} × {shape[0]} pixels.")
        if shortest == 0:
            points, repeats = np.unique(edges, return_counts=True)
            edges = points[repeats % 2 == 1]
        return cls(edges, shape)

    @classmethod
    def from_array(cls, array: ArrayLike) -> "Mask":
        """Make a mask of the non-zero pixels of an (H, W) array."""
        pixels = np.asarray(array)
        if pixels.ndim != 2 or pixels.dtype.kind not in "buif":
            raise SceneError(
                f"A mask is a 2-D boolean array, not {pixels.dtype} of shape {pixels.shape}."
            )
        shape = check_size(pixels.shape)
        if pixels.dtype.kind == "f" and not ((pixels == 0) | (pixels == 1)).all():
            raise SceneError("This mask has values other than 0 and 1. Threshold it first.")
        rows = np.flatnonzero(pixels.any(axis=1))
        if not len(rows):
            return cls.empty(shape)
        band = pixels[rows[0] : rows[-1] + 1]
        columns = np.flatnonzero(band.any(axis=0))
        return cls.from_crop(band[:, columns[0] : columns[-1] + 1], (rows[0], columns[0]), shape)

    @classmethod
    def from_crop(cls, crop: np.ndarray, corner: tuple[int, int], shape: Shape) -> "Mask":
        """Place an array at ``corner``, (top, left). What falls outside the image is dropped."""
        crop = np.asarray(crop)
        top, left = int(corner[0]), int(corner[1])
        crop = crop[max(-top, 0) : max(shape[0] - top, 0), max(-left, 0) : max(shape[1] - left, 0)]
        if not crop.size:
            return cls.empty(shape)
        padded = np.zeros((crop.shape[0] + 2, crop.shape[1]), bool)
        padded[1:-1] = crop
        rows, columns = np.divmod(np.flatnonzero(padded[1:] != padded[:-1]), crop.shape[1])
        edges = (columns + max(left, 0)) * shape[0] + rows + max(top, 0)
        return cls.from_edges(np.sort(edges), shape)

    @classmethod
    def from_pixels(cls, rows: ArrayLike, columns: ArrayLike, shape: Shape) -> "Mask":
        """Make a mask from pixel coordinates inside the image, in any order."""
        pixels = np.asarray(columns, np.int64), np.asarray(rows, np.int64)
        starts = np.ravel_multi_index(pixels, shape[::-1])
        return cls._from_overlapping(starts, starts + 1, shape)

    @classmethod
    def from_coco(cls, rle: Mapping[str, Any]) -> "Mask":
        """Read ``{"size": [h, w], "counts": ...}``, with counts as text or as a list."""
        if not (isinstance(rle, Mapping) and "size" in rle and "counts" in rle):
            raise SceneError("A COCO mask is a mapping with a size and counts.")
        shape = check_size(rle["size"])
        given = rle["counts"]
        counts = decode_counts(given) if isinstance(given, str | bytes) else np.asarray(given)
        total = shape[0] * shape[1]
        valid = counts.ndim == 1 and counts.dtype.kind in "ui"
        if not valid or counts.min() < 0 or counts.max() > total or counts.sum() != total:
            raise SceneError(f"The mask's runs do not add up to {shape[1]} × {shape[0]} pixels.")
        mask = cls.from_edges(counts.cumsum()[: len(counts) // 2 * 2], shape)
        if isinstance(given, str):
            mask.__dict__["counts_text"] = given
        return mask

    @classmethod
    def union(cls, masks: Iterable["Mask"], shape: Shape) -> "Mask":
        """The pixels that any of the masks has, in an image of (height, width)."""
        edges = np.concatenate([np.empty(0, np.int32), *(as_mask(m, shape).edges for m in masks)])
        return cls._from_overlapping(edges[0::2], edges[1::2], shape)

    @classmethod
    def _from_overlapping(cls, starts: np.ndarray, stops: np.ndarray, shape: Shape) -> "Mask":
        if not len(starts):
            return cls.empty(shape)
        starts, stops = np.sort(starts), np.sort(stops)
        edges, is_edge = np.empty(2 * len(starts), np.int32), np.ones(2 * len(starts), bool)
        edges[0::2], edges[1::2] = starts, stops
        is_edge[1:-1:2] = is_edge[2::2] = starts[1:] > stops[:-1]
        return cls(edges[is_edge], shape)

    @cached_property
    def area(self) -> int:
        """How many pixels it has."""
        return int((self.edges[1::2] - self.edges[0::2]).sum())

    @cached_property
    def box(self) -> Box:
        """(top, left, bottom, right), bottom and right excluded; all 0 if empty."""
        if not self:
            return 0, 0, 0, 0
        first_columns, tops = np.divmod(self.edges[0::2], self.shape[0])
        last_columns, bottoms = np.divmod(self.edges[1::2] - 1, self.shape[0])
        left, right = int(first_columns[0]), int(last_columns[-1]) + 1
        if (first_columns != last_columns).any():
            return 0, left, self.shape[0], right
        return int(tops.min()), left, int(bottoms.max()) + 1, right

    def crop(self) -> np.ndarray:
        """The pixels inside :attr:`box`, as a boolean array."""
        top, left, bottom, right = self.box
        height, width = bottom - top, right - left
        columns, rows = np.divmod(self.edges, self.shape[0])
        # A run that ends at the foot of the image is numbered as the head of the next column.
        local = (columns - left) * height + np.maximum(rows - top, 0)
        lengths = np.diff(local, prepend=0, append=height * width)
        return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(width, height).T

    def to_array(self) -> np.ndarray:
        """A boolean array of the image's size."""
        top, left, bottom, right = self.box
        array = np.zeros(self.shape, bool)
        array[top:bottom, left:right] = self.crop()
        return array

    def to_coco(self) -> dict[str, Any]:
        """The compressed run-length form that pycocotools reads."""
        return {"size": list(self.shape), "counts": self.counts_text}

    @cached_property
    def counts_text(self) -> str:
        counts = np.diff(self.edges, prepend=0, append=self.shape[0] * self.shape[1])
        return encode_counts(counts if counts[-1] else counts[:-1])

    def iou(self, other: "Mask") -> float:
        """Intersection over union; 0 if either is empty."""
        other = as_mask(other, self.shape)
        shared = self.shared_area(other)
        return shared / (self.area + other.area - shared) if shared else 0.0

    def shared_area(self, other: "Mask") -> int:
        """``(self & other).area``, without making that mask.

        :meta private:
        """
        if not self.may_touch(other):
            return 0
        # How many of its pixels come before each of its edges, and so before each of the other's.
        before = np.zeros(len(self.edges))
        before[1::2] = self.edges[1::2] - self.edges[0::2]
        reached = np.interp(other.edges, self.edges, before.cumsum())
        return int((reached[1::2] - reached[0::2]).sum())

    def may_touch(self, other: "Mask") -> bool:
        """Whether the two boxes overlap.

        :meta private:
        """
        a, b = self.box, other.box
        return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]

    def _combine(self, other: "Mask", keep: Callable[..., np.ndarray]) -> "Mask":
        other = as_mask(other, self.shape)
        points = np.sort(np.concatenate((self.edges, other.edges)))
        on = keep(self._holds(points), other._holds(points))
        on[1:] ^= on[:-1].copy()
        return Mask(points[on], self.shape)

    def _holds(self, pixels: np.ndarray) -> np.ndarray:
        return self.edges.searchsorted(pixels, side="right") & 1 == 1

    def __or__(self, other: "Mask") -> "Mask":
        return self._combine(other, np.logical_or)

    def __and__(self, other: "Mask") -> "Mask":
        return self._combine(other, np.logical_and)

    def __sub__(self, other: "Mask") -> "Mask":
        return self._combine(other, np.greater)

    def __le__(self, other: "Mask") -> bool:
        other = as_mask(other, self.shape)
        after = other.edges.searchsorted(self.edges[0::2], side="right")
        return bool((after & 1).all() and (other.edges[after] >= self.edges[1::2]).all())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Mask):
            return NotImplemented
        return self is other or (
            (self.shape, len(self.edges)) == (other.shape, len(other.edges))
            and self.edges.tobytes() == other.edges.tobytes()
        )

    def __hash__(self) -> int:
        return hash((self.shape, self.edges.tobytes()))

    def __bool__(self) -> bool:
        return len(self.edges) > 0

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(self.to_array(), dtype)

    def __repr__(self) -> str:
        return f"<Mask of {self.area:,} pixels in {self.shape[1]} × {self.shape[0]}>"


def as_mask(pixels: Mask | ArrayLike | None, shape: Shape) -> Mask:
    """Take a mask in any accepted form, and check that it has the image's size."""
    if pixels is None:
        return Mask.empty(shape)
    mask = pixels if isinstance(pixels, Mask) else Mask.from_array(pixels)
    if mask.shape != shape:
        raise SceneError(f"The mask has shape {mask.shape}, but the image has shape {shape}.")
    return mask

"""The paper's three segmenters. Each works on any subset of a picture's pixels."""

from dataclasses import dataclass
from functools import reduce
from numbers import Integral, Real

import numpy as np
from scipy import ndimage

from scenetree.cite.picture import Picture
from scenetree.cite.published import growing
from scenetree.scene import Mask, SceneError

_HISTOGRAM_BINS = 32


@dataclass(frozen=True)
class _Published:
    """What the three share: smoothing before, and removing small regions after."""

    threshold: float
    window: int = 3
    smallest: int = 30

    title = ""
    by_ratio = False
    pools_small_regions = False

    def __post_init__(self) -> None:
        for setting, kind in (("threshold", Real), ("window", Integral), ("smallest", Integral)):
            value = getattr(self, setting)
            if not isinstance(value, kind) or float(value) < (setting == "window"):
                raise SceneError(f"{value!r} will not do as a segmenter's {setting}.")

    @property
    def name(self) -> str:
        """The method with its settings, as ``segmenter=`` takes it."""
        return f"{self.title} {self.threshold:g}, window {self.window}, least {self.smallest} px"

    def __call__(self, picture: Picture, mask: Mask) -> np.ndarray:
        if not mask:
            return np.zeros((0, 0), np.int32)
        inside = picture.outline(mask).crop
        # The loops need a frame of outside pixels, as the colours have.
        cells, labels = _framed(mask), np.full(np.add(inside.shape, 2), -1, np.int32)
        labels[1:-1, 1:-1] += inside
        colors = np.ascontiguousarray(_colors(picture, self.window, self.by_ratio)[cells])
        count = self._label(picture, mask, labels, colors)
        means = growing.merge_small(
            labels,
            count,
            colors,
            float(self.smallest),
            0.35 * self.window,
            self.pools_small_regions,
        )
        sharp = np.ascontiguousarray(_colors(picture, min(self.window, 3), self.by_ratio)[cells])
        growing.settle_boundaries(labels, sharp, means, self.window // 2 + 1)
        growing.trim_whiskers(labels)
        return inside * labels[1:-1, 1:-1]

    def _label(self, picture: Picture, mask: Mask, labels: np.ndarray, colors: np.ndarray) -> int:
        """Label every inside pixel, and return the highest label."""

        def commonest_first() -> np.ndarray:
            pixels = np.flatnonzero(labels == 0).astype(np.int32)
            bins = _bins(picture, self.window)[_framed(mask)].ravel()[pixels]
            rank = np.empty(_HISTOGRAM_BINS**3, np.uint16)
            counts = np.bincount(bins, minlength=len(rank))
            used = np.flatnonzero(counts)
            rank[used[np.argsort(-counts[used], kind="stable")]] = np.arange(len(used))
            return pixels[np.argsort(rank[bins], kind="stable")]

        seeds = picture.keep(("seeds", mask, self.window), commonest_first)
        return growing.grow_from_seeds(labels, colors, seeds, float(self.threshold))


class SeedGrowing(_Published):
    """Grows regions from the commonest colours, over pixels within ``threshold`` of the seed.

    Parameters
    ----------
    threshold : float
        The colour difference that parts two regions, with channels in [0, 1].
    window : int
        The side of the square over which colours are averaged.
    smallest : int
        The fewest pixels that a region may have, not counting its rim.
    """

    title = "seed growing"


class RatioGrowing(_Published):
    """Seed growing on ratios of colours, which tells dark surfaces apart as well as bright ones.

    Parameters
    ----------
    threshold : float
        The difference in the logarithms of colours that parts two regions.
    window, smallest : int
        As for :class:`SeedGrowing`.
    """

    title = "ratio growing"
    by_ratio = True


class EdgeMerging(_Published):
    """Fills between Sobel edges, then merges small regions with each other and with large ones.

    Parameters
    ----------
    threshold : float
        Edges start at gradients above this, and grow down to two thirds of it.
    window, smallest : int
        As for :class:`SeedGrowing`.
    """

    title = "edge merging"
    pools_small_regions = True

    def _label(self, picture: Picture, mask: Mask, labels: np.ndarray, colors: np.ndarray) -> int:
        inside = labels == 0
        strength = _sobel(picture, self.window)[_framed(mask)]
        weak, chains = ndimage.label(inside & (strength > self.threshold * 2 / 3), np.ones((3, 3)))
        is_edge = np.zeros(chains + 1, bool)
        is_edge[weak[inside & (strength > self.threshold)]] = True
        filled, count = ndimage.label(inside & ~is_edge[weak])
        labels += filled
        growing.erode_unlabelled(labels, np.full(labels.size, count + 1, np.int32))
        return int(count) + 1


PUBLISHED_SEGMENTERS = (
    *(SeedGrowing(t, w) for w in (3, 7) for t in (0.14, 0.07, 0.1, 0.2, 0.28, 0.4)),
    *(RatioGrowing(t, w) for w in (3, 7) for t in (0.3, 0.2, 0.45, 0.65, 0.9)),
    SeedGrowing(0.045),
    RatioGrowing(0.14),
    *(EdgeMerging(t, 3) for t in (0.08, 0.13, 0.2)),
)


def _framed(mask: Mask) -> tuple[slice, slice]:
    """A mask's box with a pixel more on each side, in an image that has such a frame."""
    top, left, bottom, right = mask.box
    return np.s_[top : bottom + 2, left : right + 2]


def _colors(picture: Picture, window: int, by_ratio: bool) -> np.ndarray:
    """Smoothed colours in [0, 1], or their logarithms, inside a frame one pixel wide."""

    def compute() -> np.ndarray:
        if by_ratio:
            return np.log(_colors(picture, window, False) + np.float32(0.04))
        reach, (height, width) = window // 2 + 1, picture.shape
        frame = ((reach, reach), (reach, reach), (0, 0))
        colors = np.pad(picture.pixels.astype(np.float32), frame, "edge")
        side = 2 * reach - 1
        colors = reduce(np.add, (colors[at : at + height + 2] for at in range(side)))
        colors = reduce(np.add, (colors[:, at : at + width + 2] for at in range(side)))
        return colors * np.float32(1 / (255 * side**2))

    return picture.keep(("colors", window, by_ratio), compute)


def _bins(picture: Picture, window: int) -> np.ndarray:
    def compute() -> np.ndarray:
        levels = (_colors(picture, window, False) * (_HISTOGRAM_BINS - 0.01)).astype(np.uint16)
        red, green, blue = np.moveaxis(levels, -1, 0)
        return (red * _HISTOGRAM_BINS + green) * _HISTOGRAM_BINS + blue

    return picture.keep(("bins", window), compute)


def _sobel(picture: Picture, window: int) -> np.ndarray:
    """The gradient's magnitude, added over the three colour planes."""

    def compute() -> np.ndarray:
        colors = _colors(picture, window, False)
        down, across = colors[2:] - colors[:-2], colors[:, 2:] - colors[:, :-2]
        down = down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]
        across = across[:-2] + 2 * across[1:-1] + across[2:]
        return np.pad(np.sqrt(down**2 + across**2) @ np.full(3, 0.25, np.float32), 1)

    return picture.keep(("sobel", window), compute)

"""The paper's features, with embeddings and with left and right added."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from scipy import ndimage

from scenetree.cite.photos.maps import embeddings, unit
from scenetree.cite.photos.scale import tile_around
from scenetree.cite.picture import Outline, Picture
from scenetree.cite.published.features import PublishedBinary, PublishedUnary
from scenetree.cite.strategies import Feature
from scenetree.models.dino import CHANNELS

_SHAPE_SAMPLES = 4096
_PURITY = 2
"""The power on a patch's share inside a region, so that those it shares count for little."""


class PhotoUnary:
    """Table 2, where a region lies in its whole, and DINOv2 pooled over both of them."""

    features = (
        Feature("look", 0.4, width=CHANNELS),
        Feature("facing", 0.5, width=CHANNELS, handed=True),
        Feature("whole's look", 0.5, width=CHANNELS),
        Feature("whole's facing", 1, width=CHANNELS, handed=True),
        Feature("left/right", 1, handed=True),
        Feature("slant", 1, handed=True),
        Feature("height in whole", 1),
        Feature("off center", 1),
        Feature("width", 1),
        Feature("height", 1),
        Feature("pieces", math.inf),
        Feature("log area", math.inf),
        Feature("stretch", math.inf),
        Feature("fill", math.inf),
        *(Feature(each.name, 20 * each.tolerance) for each in PublishedUnary.features),
    )

    def measure(self, picture: Picture, region: Outline, whole: Outline | None) -> np.ndarray:
        if picture.span is not None:
            viewport = tile_around(picture, region.mask)
            picture, own = viewport.picture, viewport.enter(region.mask, keep_small=True)
            region = picture.outline(own)
            whole = whole and picture.outline(viewport.enter(whole.mask) | own)
        around = whole or picture.outline(picture.everything)
        top, left, bottom, right = around.box
        row, column = region.center
        across = (2 * column + 1 - left - right) / (right - left)
        height, width = region.crop.shape
        layout = [
            across,
            _slant(region),
            (row - top) / (bottom - top),
            abs(across),
            math.sqrt(width / (right - left)),
            math.sqrt(height / (bottom - top)),
            _pieces(region),
            *shape(region.crop, around.area),
        ]
        published = PublishedUnary().measure(picture, region, whole)
        parts = (pooled(picture, region), pooled(picture, around), layout, published)
        return np.concatenate(parts, dtype=np.float32)


class PhotoBinary:
    """Table 3, and the direction from one region to the other."""

    features = (
        Feature("size ratio", 0.2),
        Feature("distance", 0.08),
        Feature("boundary", 0.2),
        Feature("above/below", 0.4),
        Feature("left/right", 0.4, handed=True),
        Feature("up/down", 0.4),
    )

    def measure(self, picture: Picture, region: Outline, other: Outline) -> np.ndarray:
        down, across = (a - b for a, b in zip(region.center, other.center, strict=True))
        # Between regions that nearly share a centre, the direction means little.
        reach = math.hypot(down, across, math.sqrt(min(region.area, other.area)) / 2)
        published = PublishedBinary().measure(picture, region, other)
        return np.array([*published, across / reach, down / reach], np.float32)


def pooled(picture: Picture, region: Outline) -> np.ndarray:
    """A region's look, of unit length, and then its facing on the same scale."""

    def compute() -> np.ndarray:
        patches = embeddings(picture)
        weights = coverage(picture, region).ravel() ** _PURITY
        used = np.flatnonzero(weights)
        mean = unit(weights[used]) @ patches.reshape(len(weights), -1)[used]
        return np.asarray(mean / np.linalg.norm(mean[:CHANNELS]))

    return picture.keep(("pooled", region), compute)


def coverage(picture: Picture, region: Outline) -> np.ndarray:
    """(rows, columns): the share of each of DINOv2's patches that a region covers."""
    (rows, columns), (top, left, bottom, right) = embeddings(picture).shape[:2], region.box
    down = _shares(picture.shape[0], rows)[:, top:bottom]
    across = _shares(picture.shape[1], columns)[:, left:right]
    return np.asarray(down @ region.crop.astype(np.float32) @ across.T)


@lru_cache(maxsize=64)
def _shares(pixels: int, cells: int) -> np.ndarray:
    """(cells, pixels): how much of each cell each pixel is, along one axis."""
    edges = np.arange(pixels + 1) * cells / pixels - np.arange(cells)[:, None]
    return np.diff(edges.clip(0, 1)).astype(np.float32)


def columns(features: Sequence[Feature], *names: str) -> np.ndarray:
    """Where the named features lie in a vector."""
    each = np.repeat([feature.name for feature in features], [f.width for f in features])
    return np.concatenate([np.flatnonzero(each == name) for name in names])


def shape(pixels: np.ndarray, whole_area: int) -> np.ndarray:
    """Log area within the whole, log ratio of the axes, and the share of its ellipse it fills."""
    rows, columns = np.nonzero(pixels)
    step = len(rows) // _SHAPE_SAMPLES | 1
    spread = np.cov(rows[::step], columns[::step], bias=True) + np.eye(2) / 12
    minor, major = np.sqrt(np.linalg.eigvalsh(spread))
    fill = len(rows) / (4 * math.pi * minor * major)
    return np.array([math.log(len(rows) / whole_area), math.log(major / minor), fill])


def _pieces(region: Outline) -> int:
    """How many separate pieces of any size it has."""
    step = math.isqrt(region.area // _SHAPE_SAMPLES) // 2 + 1
    labels = ndimage.label(region.crop[::step, ::step], np.ones((3, 3)))[0]
    areas = np.bincount(labels.ravel())[1:]
    return max(int(np.count_nonzero(areas > 0.05 * areas.sum())), 1)


def _slant(region: Outline) -> float:
    """The correlation of rows with columns along the outline."""
    rows, columns = (each - each.mean() for each in region.boundary)
    return float(rows @ columns / (math.sqrt((rows @ rows) * (columns @ columns)) + 1))

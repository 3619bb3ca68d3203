"""The scale at which a large image is taught and searched, and the tiles that cover it."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from itertools import product

import numpy as np

from scenetree.cite.photos.seams import is_at_home
from scenetree.cite.picture import Picture
from scenetree.cite.viewport import Viewport
from scenetree.scene.mask import Box, Mask

TILE_PIXELS = 640 * 480
"""What a tile, or a photo that needs no more than one, is reduced to."""
_REGIONS_ACROSS = 32
"""A tile spans this many typical regions, which makes each about one of DINOv2's patches."""
_LEAST_SPAN = 512
_STRETCH = 1.75
"""An image up to this many spans wide is still seen whole, as is one of a megapixel."""
_TILES_KEPT = 4
_LEAST_TILES, _MOST_TILES = 2, 4


def side_of(shape: Sequence[int]) -> float:
    return math.sqrt(shape[0] * shape[1])


def span_for(masks: Sequence[Mask]) -> float:
    """The side of a tile that suits regions of these sizes."""
    areas = [mask.area for mask in masks if mask]
    return max(_REGIONS_ACROSS * math.sqrt(np.median(areas)), _LEAST_SPAN) if areas else math.inf


def needs_tiles(shape: Sequence[int], span: float) -> bool:
    return side_of(shape) > max(_STRETCH * span, 2 * _LEAST_SPAN)


def tiled(pixels: np.ndarray, span: float) -> Viewport:
    """An image that is to be seen in tiles of ``span`` of its pixels."""
    return Viewport.recent(pixels, pixels.shape[0] * pixels.shape[1], round(span))


def tile(picture: Picture, index: int) -> Viewport:
    """One of a picture's tiles. The latest few keep what was measured in them."""
    if picture.span is None:
        return Viewport.of(picture)

    def cutter() -> Callable[[Box], Viewport]:
        return lru_cache(_TILES_KEPT)(lambda box: Viewport.cropped(picture, box, TILE_PIXELS))

    picture.keep("latest tile", list[int])[:] = [index]
    return picture.keep("tiles", cutter)(picture.tiles[index].box)


def tile_around(picture: Picture, mask: Mask) -> Viewport:
    """The tile to measure a mask in. For one on a seam, the networks need not run once more."""
    latest = picture.keep("latest tile", list[int])
    near = (index for index in latest if is_at_home(mask, picture.tiles[index].core))
    return tile(picture, next(near, tile_holding(picture, mask)))


def tile_holding(picture: Picture, mask: Mask) -> int:
    """The index of the tile that has the middle of a mask's box."""
    top, left, bottom, right = mask.box
    return picture.tile_at((top + bottom) // 2, (left + right) // 2)


def richest_tiles(homes: Sequence[int], concepts: Sequence[Hashable]) -> list[int]:
    """The few tiles to learn from, given each region's: those with new concepts, and then many."""
    held, counts = defaultdict(set), Counter(homes)
    for home, concept in zip(homes, concepts, strict=True):
        held[home].add(concept)
    chosen: list[int] = []
    missing = set(concepts)
    while held and len(chosen) < (_MOST_TILES if missing else _LEAST_TILES):
        chosen.append(max(held, key=lambda home: (len(held[home] & missing), counts[home])))
        missing -= held.pop(chosen[-1])
    return chosen


def tiles_met(picture: Picture, box: Box) -> list[int]:
    """The indices of the tiles whose cores meet a box, row by row."""
    first, last = picture.tile_at(*box[:2]), picture.tile_at(box[2] - 1, box[3] - 1)
    across = picture.tile_at(0, picture.shape[1] - 1) + 1
    rows = range(first // across, last // across + 1)
    columns = range(first % across, last % across + 1)
    return [row * across + column for row, column in product(rows, columns)]

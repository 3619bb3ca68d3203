"""Seams between tiles, at which a thing may be found twice, or in pieces."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Protocol, TypeVar

import numpy as np
from scipy import ndimage

from scenetree.cite.picture import TILE_MARGIN, TileBoxes
from scenetree.scene.mask import Box, Mask
from scenetree.scene.shaping import filled

_SLACK = 1 / 100
"""Two tiles may each put a thing's middle on the other's side, by this share of a core."""
_SAME_OUTLINE = 0.7


class _HasMask(Protocol):
    @property
    def mask(self) -> Mask: ...


Found = TypeVar("Found", bound=_HasMask)


def is_cut(mask: Mask, tile: TileBoxes) -> bool:
    """Whether it runs off a tile into the next."""
    sides = zip(mask.box, tile.box, tile.core, strict=True)
    return any(abs(own - end) < 2 and end != core for own, end, core in sides)


def is_at_home(mask: Mask, core: Box, slack: float = _SLACK) -> bool:
    """Whether its middle is in a tile's core, or so near that the next tile may disown it."""
    middle, (first, last) = np.reshape(mask.box, (2, 2)).mean(axis=0), np.reshape(core, (2, 2))
    margin = slack * (last - first)
    return bool(((first - margin <= middle) & (middle < last + margin)).all())


def stitched(
    earlier: Sequence[Found],
    new: Iterable[Found],
    core: Box,
    rate: Callable[[Found], tuple[Hashable, float]],
    merge: Callable[[Found, Found, Mask], Found],
) -> list[Found]:
    """What other tiles have found, with what the tile of this core has.

    Parameters
    ----------
    rate : callable
        Gives a find's kind and score.
    merge : callable
        Makes one find of the better and the worse of two, with the mask that it is to have.
    """
    found, own = dict(enumerate(earlier)), []
    boxes, places = np.reshape([each.mask.box for each in earlier], (-1, 4)), np.arange(len(found))
    for each in new:
        piece, kind, place = each.mask, rate(each)[0], None
        first, last = np.reshape(piece.box, (2, 2))
        meets = (boxes[:, :2] <= last + 1).all(axis=1) & (boxes[:, 2:] >= first - 1).all(axis=1)
        for at in np.flatnonzero(meets).tolist():
            if places[at] == place or rate(other := found[places[at]])[0] != kind:
                continue
            mask = earlier[at].mask
            larger, smaller = sorted((other, each), key=lambda one: -one.mask.area)
            if each.mask.iou(other.mask) > _SAME_OUTLINE:
                better, worse = sorted((other, each), key=lambda one: -rate(one)[1])
                each = merge(better, worse, better.mask)
            elif 2 * piece.shared_area(mask) > min(piece.area, mask.area):
                each = merge(larger, smaller, larger.mask)
            elif _goes_on(piece, mask, core):
                each = merge(larger, smaller, each.mask | other.mask)
            else:
                continue
            if place is not None:
                del found[place]
                places[places == place] = places[at]
            found[place := int(places[at])] = each
        if place is None:
            own.append(each)
    return [*found.values(), *own]


def _goes_on(piece: Mask, other: Mask, core: Box) -> bool:
    """Whether two masks meet along a seam, and were too large for either tile to see them both."""
    first, last = np.reshape(core, (2, 2))
    corner, far_corner = np.reshape(piece.box, (2, 2))
    sides = np.append(far_corner - corner, np.subtract(other.box[2:], other.box[:2]))
    if sides.max() < TILE_MARGIN * (last - first).min():
        return False
    inner = filled((core[0] + 1, core[1] + 1, core[2] - 1, core[3] - 1), piece.shape)
    if (corner < first - 1).any() or (far_corner > last + 1).any() or other & inner:
        return False
    wider = ndimage.maximum_filter(np.pad(piece.crop(), 2), 5)
    return bool(Mask.from_crop(wider, (corner[0] - 2, corner[1] - 2), piece.shape) & other)

"""Gives a region of a few patches, which they can only blur, the outline of its segments."""

import higra
import numpy as np
from scipy import ndimage

from scenetree.cite.photos.patches import hierarchy
from scenetree.cite.picture import Picture, around
from scenetree.scene import Mask

_REACH = 6
_SEGMENT_COST = 0.08
"""As a share of all that there is to gain."""
_LOYALTY = 0.2
_LEAST_AGREEMENT = 0.5


def snapped(picture: Picture, mask: Mask, values: np.ndarray, tiles: np.ndarray) -> Mask:
    """The few segments, of any size, that best hold the top half of a peak of ``values[tiles]``.

    Where none agree with the mask, it is left as it is.
    """
    segments = hierarchy(picture)
    box = around(mask, _REACH)
    inside, heights = mask.to_array()[box], values[tiles[box]]
    near = ndimage.binary_dilation(inside, iterations=_REACH)
    gains = near * heights / max(np.quantile(heights[inside], 0.9), 1e-3) + _LOYALTY * inside
    loss = (1 + _LOYALTY) / 2
    tree, sums = picture.keep("tree", lambda: higra.Tree(segments.parents)), higra.Accumulators.sum
    of_leaves = np.bincount(segments.leaves[box].ravel(), gains.ravel(), segments.leaf_count)
    own = higra.accumulate_sequential(tree, of_leaves, sums) - loss * segments.areas
    own -= _SEGMENT_COST * (gains - loss).clip(0).sum()
    best = higra.accumulate_and_max_sequential(tree, own, own[: segments.leaf_count].clip(0), sums)
    taken = ((own >= best) & (own > 0)).astype(np.int32)
    held = higra.propagate_sequential_and_accumulate(tree, taken, higra.Accumulators.max)
    found = Mask.from_crop(
        held[segments.leaves[box]] > 0, (box[0].start, box[1].start), picture.shape
    )
    return found if found.iou(mask) > _LEAST_AGREEMENT else mask

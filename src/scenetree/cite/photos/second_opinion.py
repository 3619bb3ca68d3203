"""SAM's outlines for regions' boxes: a second segmenter, for the kinds that it suits."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from scenetree.cite.photos import maps
from scenetree.cite.picture import Picture
from scenetree.cite.viewport import onto_grid
from scenetree.models import sam_boxes
from scenetree.models.sam import LOGIT_SIDE
from scenetree.scene import Mask

_GRID = LOGIT_SIDE, LOGIT_SIDE
_MOST_CELLS = 20_000
"""What the boxes of one picture may attend to in all, which bounds the time."""


class Reading(NamedTuple):
    """One of SAM's answers to a box, with the IoU that it expects, and its patch of logits."""

    mask: Mask
    score: float
    logits: np.ndarray
    corner: tuple[int, int]

    def fused(self, own: Mask, doubt: float) -> Mask:
        """SAM's outline, but ``own`` where its logits are within ``doubt`` of 0."""
        (top, left), (height, width) = self.corner, self.logits.shape
        inside = onto_grid(own, _GRID).to_array()[top : top + height, left : left + width]
        say = ndimage.gaussian_filter(np.where(inside, doubt, -doubt), 1, output=np.float32)
        return maps.enlarged(self.logits + say, self.corner, _GRID, own.shape)


def readings(picture: Picture, boxes: ArrayLike) -> list[list[Reading]]:
    """Those of each box, first the one that is meant for boxes; none once time is up."""
    shares = np.reshape(boxes, (-1, 2, 2)) / picture.shape
    costs = np.cumsum([math.prod(sam_boxes.window_shape(box)) for box in shares])
    found = []
    for corner, logits, scores in sam_boxes.decode_boxes(
        maps.encoding(picture), shares[costs <= _MOST_CELLS]
    ):
        # Smoothing rids a large outline of the specks and frays that nobody would draw.
        blur = min(math.sqrt(logits[0].size) / 100, 1.5)
        found.append(
            [
                Reading(maps.enlarged(each, corner, _GRID, picture.shape), score, each, corner)
                for each, score in zip(
                    ndimage.gaussian_filter(logits, (0, blur, blur)), scores.tolist(), strict=True
                )
            ]
        )
    return found + [[] for _ in shares[len(found) :]]


def nearest_readings(picture: Picture, masks: Sequence[Mask]) -> list[Reading | None]:
    """For each mask, the reading of its box that is most like it, and that SAM is surest of."""
    return [
        max(own, key=lambda each: mask.iou(each.mask) + each.score, default=None)
        for mask, own in zip(masks, readings(picture, [mask.box for mask in masks]), strict=True)
    ]

"""SAM's outlines for regions' boxes: a second segmenter, for the kinds that it suits."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from scenetree.cite.photos import maps
from scenetree.cite.picture import Picture
from scenetree.models import sam_boxes
from scenetree.models.sam import LOGIT_SIDE
from scenetree.scene import Mask

_MOST_CELLS = 20_000
"""What the boxes of one picture may attend to in all, which bounds the time."""


def answers(picture: Picture, boxes: ArrayLike) -> list[list[tuple[Mask, float]]]:
    """For each box, SAM's readings and the IoU that it expects of each; none once time is up."""
    shares = np.reshape(boxes, (-1, 2, 2)) / picture.shape
    costs = np.cumsum([np.prod(sam_boxes.window_shape(box)) for box in shares])
    found = []
    for corner, logits, scores in sam_boxes.decode_boxes(
        maps.encoding(picture), shares[costs <= _MOST_CELLS]
    ):
        # Smoothing rids a large outline of the specks and frays that nobody would draw.
        blur = min(math.sqrt(logits[0].size) / 100, 1.5)
        logits = ndimage.gaussian_filter(logits, (0, blur, blur))
        masks = (maps.enlarged(each, corner, (LOGIT_SIDE,) * 2, picture.shape) for each in logits)
        found.append(list(zip(masks, scores.tolist(), strict=True)))
    return found + [[] for _ in shares[len(found) :]]


def nearest_answers(picture: Picture, masks: Sequence[Mask]) -> list[tuple[Mask, float] | None]:
    """The reading of each mask's box that is most like the mask, and that SAM is surest of."""
    return [
        max(readings, key=lambda each: mask.iou(each[0]) + each[1], default=None)
        for mask, readings in zip(masks, answers(picture, [m.box for m in masks]), strict=True)
    ]

"""Pairing the regions of two annotations of one image, by how their pixels overlap."""

from collections.abc import Callable, Sequence

import numpy as np
from pycocotools.mask import iou
from scipy.optimize import linear_sum_assignment

from scenetree.scene.mask import Mask


def ious(ones: Sequence[Mask], others: Sequence[Mask]) -> np.ndarray:
    """(ones, others): intersection over union."""
    if not ones or not others:
        return np.zeros((len(ones), len(others)))
    first, second = ([mask.to_coco() for mask in side] for side in (ones, others))
    return np.asarray(iou(first, second, [0] * len(second)))


def match_masks(
    ones: Sequence[Mask],
    others: Sequence[Mask],
    min_iou: float,
    bonus: Callable[[int, int], float] = lambda one, other: 0,
) -> list[tuple[int, int, float]]:
    """Pairs of indices with their IoU, one to one, for the greatest total. Empty masks are alike.

    ``bonus`` adds to the worth of a pair that overlaps by ``min_iou`` or more.
    """
    overlaps = ious(ones, others)
    overlaps[np.ix_(*([not mask for mask in side] for side in (ones, others)))] = 1
    gains = np.zeros_like(overlaps)
    for row, column in np.argwhere(overlaps >= min_iou).tolist():
        gains[row, column] = overlaps[row, column] + bonus(row, column)
    rows, columns = linear_sum_assignment(gains, maximize=True)
    return [
        (row, column, float(overlaps[row, column]))
        for row, column in zip(rows.tolist(), columns.tolist(), strict=True)
        if gains[row, column]
    ]

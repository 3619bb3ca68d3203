"""Clear things that are like nothing in the lessons, to be offered without a name."""

from collections.abc import Iterator

import numpy as np
from scipy import ndimage

from scenetree.cite.photos import second_opinion
from scenetree.cite.photos.features import coverage
from scenetree.cite.picture import Outline, Picture
from scenetree.scene import Mask

_UNLIKE = 0.6
"""A patch is unfamiliar if its likeness to the lessons is under this share of the usual one."""
_LEAST_PATCHES = 6
_MOST_THINGS = 3
_CLEAR = 0.85
_AGREEMENT = 0.5


def unfamiliar_things(picture: Picture, likeness: np.ndarray) -> Iterator[tuple[Mask, float]]:
    """Each with a weight: how well the unfamiliar patches agree with a clear outline of SAM's."""
    groups, _ = ndimage.label(likeness < _UNLIKE * np.quantile(likeness, 0.75))
    sizes, boxes = np.bincount(groups.ravel())[1:], ndimage.find_objects(groups)
    for index in np.argsort(-sizes)[:_MOST_THINGS]:
        if sizes[index] < _LEAST_PATCHES:
            return
        down, across = boxes[index]
        corners = np.array([[down.start, across.start], [down.stop, across.stop]])
        [readings] = second_opinion.readings(picture, corners / groups.shape * picture.shape)
        mask, score = readings[0][:2] if readings else (None, 0)
        if mask and score >= _CLEAR and not Outline(mask).unbounded:
            shares, own = coverage(picture, Outline(mask)), groups == index + 1
            agreement = np.minimum(shares, own).sum() / np.maximum(shares, own).sum()
            if agreement >= _AGREEMENT:
                yield mask, float(agreement * min(score, 1))

"""Sorting masks that overlap into layers in which none do."""

from collections.abc import Sequence

import numpy as np

from scenetree.scene.mask import Mask


def layers_of(masks: Sequence[Mask]) -> np.ndarray:
    """Each mask's layer, from 0: one past that of every earlier mask that it overlaps."""
    boxes = np.array([mask.box for mask in masks]).reshape(-1, 4)
    layers = np.zeros(len(masks), int)
    for at, mask in enumerate(masks):
        near = (boxes[:at, :2] < boxes[at, 2:]) & (boxes[:at, 2:] > boxes[at, :2])
        others = np.flatnonzero(near.all(axis=1))
        deepest_first = others[np.argsort(-layers[others])].tolist()
        layers[at] = next((layers[other] + 1 for other in deepest_first if masks[other] & mask), 0)
    return layers

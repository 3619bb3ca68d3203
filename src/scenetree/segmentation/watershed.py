"""The finest segments: basins of the boundary strength."""

import numpy as np

from scenetree.segmentation.labels import number_trees

# Colour edges that the detector passes over still bound leaves, so small parts can be snapped to.
CONTRAST_WEIGHT = 0.3
FLAT_LEAF_SIDE = 16


def relief(image: np.ndarray, strength: np.ndarray) -> np.ndarray:
    """Strength, plus ridges on the colour edges and a faint grid that divides flat areas."""
    planes = np.pad(np.moveaxis(image, 2, 0), ((0, 0), (1, 1), (1, 1)), "edge")
    planes = planes.astype(np.int16, order="C")
    down, across = planes[:, 2:] - planes[:, :-2], planes[:, :, 2:] - planes[:, :, :-2]
    down = down[:, :, 2:] + down[:, :, :-2] + 2 * down[:, :, 1:-1]
    across = across[:, 2:] + across[:, :-2] + 2 * across[:, 1:-1]
    squares = np.square(down, dtype=np.float32) + np.square(across, dtype=np.float32)
    contrast = np.sqrt(squares.sum(axis=0)) / 1024
    rows, columns = (
        np.abs(np.arange(side, dtype=np.float32) % FLAT_LEAF_SIDE - (FLAT_LEAF_SIDE / 2 - 0.25))
        for side in strength.shape
    )
    return strength + CONTRAST_WEIGHT * contrast + 1e-4 * (rows[:, None] + columns)


def basins(relief: np.ndarray) -> np.ndarray:
    """Label each pixel, from 0, by the minimum that it reaches in steepest descent."""
    pixels = np.arange(relief.size).reshape(relief.shape)
    downhill, lowest = pixels.copy(), relief.copy()
    before, after, every = slice(None, -1), slice(1, None), slice(None)
    for near, far in ((before, after), (after, before)):
        for here, there in (((near, every), (far, every)), ((every, near), (every, far))):
            is_lower = relief[there] < lowest[here]
            downhill[here] += is_lower * (pixels[there] - downhill[here])
            np.minimum(lowest[here], relief[there], out=lowest[here])
    return number_trees(downhill.ravel()).reshape(relief.shape)

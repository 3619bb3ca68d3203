"""Non-maximum suppression, which narrows a thick edge map to its ridges."""

import numba
import numpy as np
from numpy.typing import ArrayLike, NDArray

from scenetree._support.errors import SceneError

# A pixel may be this much weaker than its neighbour, so that a flat ridge is not broken up.
_SLACK = 1.01


def suppress_non_maxima(strength: ArrayLike, sigma: float = 2.0) -> NDArray[np.floating]:
    """Set to 0 each pixel that is weaker than a neighbour across the edge.

    Parameters
    ----------
    strength : (H, W) array
        An edge map.
    sigma : float
        The blur, in pixels, under which the direction of an edge is measured.

    Returns
    -------
    (H, W) array of float
        The pixels that stay keep their strength.

    Examples
    --------
    >>> suppress_non_maxima([[0, 0.25, 0.5, 0.25, 0]] * 3)[1].tolist()
    [0.0, 0.0, 0.5, 0.0, 0.0]
    """
    from scipy.ndimage import gaussian_filter

    strength = np.asarray(strength)
    if strength.ndim != 2 or not strength.size or strength.dtype.kind not in "biuf":
        raise SceneError(f"An edge map is 2-D numbers, not {strength.dtype} {strength.shape}.")
    if not sigma > 0:
        raise SceneError(f"sigma is above 0, not {sigma}.")
    padded = np.pad(strength.astype(np.float32, order="C"), 2, mode="edge")
    # The light blur puts the peak of a flat ridge in its middle.
    ridges = _find_ridges(gaussian_filter(padded, 0.6), gaussian_filter(padded, sigma))
    return strength * ridges * 1.0


@numba.njit(inline="always")
def _between(values: np.ndarray, row: float, column: float) -> float:
    top, left = int(row), int(column)
    down, across = row - top, column - left
    upper = values[top, left] * (1 - across) + values[top, left + 1] * across
    lower = values[top + 1, left] * (1 - across) + values[top + 1, left + 1] * across
    return upper * (1 - down) + lower * down


@numba.njit(cache=True, nogil=True)
def _find_ridges(values: np.ndarray, blurred: np.ndarray) -> np.ndarray:
    ridges = np.zeros((values.shape[0] - 4, values.shape[1] - 4), np.bool_)
    for row in range(2, values.shape[0] - 2):
        for column in range(2, values.shape[1] - 2):
            vertical = blurred[row - 1, column] + blurred[row + 1, column]
            horizontal = blurred[row, column - 1] + blurred[row, column + 1]
            falling = blurred[row - 1, column - 1] + blurred[row + 1, column + 1]
            rising = blurred[row - 1, column + 1] + blurred[row + 1, column - 1]
            # Across a ridge is the direction in which the map curves down the most.
            angle = np.arctan2((rising - falling) / 2, vertical - horizontal) / 2
            if np.isnan(angle):
                continue
            down, across = np.sin(angle), np.cos(angle)
            ridges[row - 2, column - 2] = _SLACK * values[row, column] >= max(
                _between(values, row + down, column + across),
                _between(values, row - down, column - across),
            )
    return ridges

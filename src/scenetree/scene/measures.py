"""The commonest of scikit-image's region properties, by its definitions, from a mask's runs.

Its own work on a label image follows the area of each box, and overlaps need many such images.
"""

import math
from functools import cached_property

import numpy as np

from scenetree.scene.mask import Mask
from scenetree.scene.shaping import strips

# The length of outline through a border pixel, by the border pixels at its sides and corners.
_LENGTHS = np.zeros((5, 5))
_LENGTHS[2:4, :3] = 1
_LENGTHS[[0, 1], [2, 3]] = math.sqrt(2)
_LENGTHS[1, 1:3] = (1 + math.sqrt(2)) / 2


class Measures:
    """Each public property is scikit-image's of that name, for a mask that has pixels."""

    def __init__(self, mask: Mask, values: np.ndarray | None, spacing: tuple[float, float]) -> None:
        self._mask, self._values, self._spacing = mask, values, spacing

    @property
    def area(self) -> float:
        return self._mask.area * math.prod(self._spacing)

    @property
    def equivalent_diameter_area(self) -> float:
        return math.sqrt(4 * self.area / math.pi)

    @property
    def centroid(self) -> np.ndarray:
        return (self._moments[0] + self._mask.box[:2]) * self._spacing

    @property
    def axis_major_length(self) -> float:
        return 4 * math.sqrt(self._spreads[1])

    @property
    def axis_minor_length(self) -> float:
        return 4 * math.sqrt(self._spreads[0])

    @property
    def eccentricity(self) -> float:
        least, most = self._spreads
        return math.sqrt(1 - least / most) if most else 0

    @property
    def perimeter(self) -> float:
        padded = np.pad(self._mask.crop().T, 1)
        inside, step = padded.ravel(), padded.shape[1]
        deep = inside[: -2 * step] & inside[2 * step :]
        deep &= inside[step - 1 : -step - 1] & inside[step + 1 : 1 - step]
        border = inside.copy()
        border[step:-step] &= ~deep
        at = np.flatnonzero(border)
        sides, corners = (
            border[np.add.outer(offsets, at)].sum(axis=0)
            for offsets in ([-step, -1, 1, step], [-step - 1, 1 - step, step - 1, step + 1])
        )
        return float(_LENGTHS[sides, corners].sum() * self._spacing[0])

    @property
    def intensity_mean(self) -> np.ndarray:
        return self._pixels.mean(axis=-1, dtype=float)

    @property
    def intensity_std(self) -> np.ndarray:
        return self._pixels.std(axis=-1, dtype=float)

    @property
    def intensity_min(self) -> np.ndarray:
        return self._pixels.min(axis=-1).astype(float)

    @property
    def intensity_max(self) -> np.ndarray:
        return self._pixels.max(axis=-1).astype(float)

    @cached_property
    def _moments(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the covariance of its rows and columns, within its box."""
        columns, tops, bottoms = strips(self._mask)
        (top, left, _, _), lengths, count = self._mask.box, bottoms - tops, self._mask.area
        middles = np.array([(tops + bottoms - 1) / 2 - top, columns - left])
        mean = middles @ lengths / count
        middles -= mean[:, None]
        sums = middles * lengths @ middles.T
        sums[0, 0] += (lengths**2 - 1.0) @ lengths / 12
        return mean, sums / count

    @cached_property
    def _spreads(self) -> list[float]:
        """The variances along its shorter and its longer axis."""
        covariance = self._moments[1] * np.outer(self._spacing, self._spacing)
        return np.linalg.eigvalsh(covariance).clip(0).tolist()

    @cached_property
    def _pixels(self) -> np.ndarray:
        """Its values, as (pixels,) or (channels, pixels)."""
        assert self._values is not None
        top, left, bottom, right = self._mask.box
        window, inside = self._values[top:bottom, left:right], self._mask.crop().copy()
        if window.ndim == 2:
            return window[inside]
        return np.array([channel[inside] for channel in np.moveaxis(window, 2, 0)])


NAMES = frozenset(name for name in vars(Measures) if not name.startswith("_"))

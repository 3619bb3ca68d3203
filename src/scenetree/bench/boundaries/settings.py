"""The choices that a score depends on."""

import math

import msgspec
import numpy as np

from scenetree._support.errors import SceneError

TOLERANCE = 0.0075
THRESHOLDS = 99
MAX_TOLERANCE = 0.1
MAX_THRESHOLDS = 999

BSDS, REGION_TREE = "BSDS", "region tree"


class Settings(msgspec.Struct, frozen=True):
    """See :func:`scenetree.bench.evaluate`."""

    tolerance: float = TOLERANCE
    thresholds: int = THRESHOLDS
    nms: bool | None = None
    regions: bool | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.tolerance <= MAX_TOLERANCE:
            raise SceneError(
                f"The tolerance is a share of the image's diagonal, from 0 to {MAX_TOLERANCE}, "
                f"not {self.tolerance}."
            )
        if not 1 <= self.thresholds <= MAX_THRESHOLDS:
            raise SceneError(
                f"The number of thresholds goes from 1 to {MAX_THRESHOLDS}, not {self.thresholds}."
            )

    @property
    def cuts(self) -> np.ndarray:
        """The thresholds themselves, evenly spaced between 0 and 1."""
        return np.arange(1, self.thresholds + 1) / (self.thresholds + 1)

    def pixels(self, shape: tuple[int, ...]) -> float:
        """The tolerance in pixels."""
        return self.tolerance * math.hypot(*shape)

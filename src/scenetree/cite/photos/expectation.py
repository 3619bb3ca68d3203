"""What the lessons, or a photo's own examples, expect of a class around one pixel."""

from dataclasses import dataclass

import numpy as np

from scenetree.scene.mask import Box, Mask

MOST_OUTLINES = 8


@dataclass(frozen=True)
class Expectation:
    """All is in the photo's own pixels.

    Attributes
    ----------
    outlines : list of (Mask, log odds)
        Those that hold the pixel, best first.
    chances : (rows, columns) array
        That the class is seen at each cell of a grid over ``box``.
    area : float
        That of a usual example.
    peers : (instances, 4) array
        The boxes of the instances that this photo probably has.
    """

    outlines: list[tuple[Mask, float]]
    chances: np.ndarray
    box: Box
    area: float
    peers: np.ndarray
    form: str

    def chances_at(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """(rows, columns). Past the box, they are those at its edge."""
        down, across = (
            ((pixels - low) * count // (high - low)).clip(0, count - 1)
            for pixels, low, high, count in zip(
                (rows, columns), self.box[:2], self.box[2:], self.chances.shape, strict=True
            )
        )
        return np.asarray(self.chances[np.ix_(down, across)])


def boxes_around(centres: np.ndarray, reach: np.ndarray) -> np.ndarray:
    return np.hstack((centres - reach, centres + reach))

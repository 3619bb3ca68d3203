"""The weights that turn measures of an outline into the odds that it is right.

One set serves every kind of photo. ``training/odds.py`` fits it.
"""

from functools import cache
from pathlib import Path

import msgspec
import numpy as np

ODDS_FILE = Path(__file__).with_suffix(".json")


class Odds(msgspec.Struct, frozen=True):
    """A logistic model: the log odds where each measure is ``usual``, and what each unit adds."""

    base: float
    names: list[str]
    usual: list[float]
    weights: list[float]

    def terms(self, measures: np.ndarray) -> np.ndarray:
        return np.asarray((measures - self.usual) * self.weights)

    def __call__(self, measures: np.ndarray) -> np.ndarray:
        return np.asarray(self.base + self.terms(measures).sum(axis=-1))


@cache
def fitted_odds() -> dict[str, Odds]:
    """For each stage of the choice."""
    return msgspec.json.decode(ODDS_FILE.read_bytes(), type=dict[str, Odds])

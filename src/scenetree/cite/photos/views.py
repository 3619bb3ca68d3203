"""The views of a whole, found from which of its parts appear together."""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

_MOST_VIEWS = 8
_ROUNDS = 8
_PRIOR = 0.1
_COST = 0.5
"""What each view must gain in log likelihood, for each part."""


class Views(NamedTuple):
    """For each view, its share of the examples and the mean count of each part."""

    shares: np.ndarray
    counts: np.ndarray

    def together(self) -> np.ndarray:
        """(parts, parts): how often the rarer of two parts is seen with the other."""
        seen = self.counts.clip(0.02, 1)
        both = (self.shares * seen.T) @ seen
        each = self.shares @ seen
        return np.asarray(both / np.minimum.outer(each, each))


def find_views(counts: np.ndarray) -> Views:
    """Fit a mixture to the parts that each example shows, (examples, parts).

    Each new view starts at the example that the others explain worst, and stays if it pays.
    """
    seen = (counts > 0).astype(float)
    members = np.ones((len(seen), 1))
    likelihoods = logsumexp(_joint(seen, members), axis=1)
    while members.shape[1] < _MOST_VIEWS:
        alike = np.abs(seen - seen[likelihoods.argmin()]).sum(axis=1)
        new = (alike <= np.quantile(alike, 0.1))[:, None]
        trial = np.hstack((members * ~new, new))
        for _ in range(_ROUNDS):
            joint = _joint(seen, trial)
            trial = np.exp(joint - joint.max(axis=1, keepdims=True))
            trial /= trial.sum(axis=1, keepdims=True)
        better = logsumexp(joint, axis=1)
        if better.sum() < likelihoods.sum() + _COST * seen.shape[1]:
            break
        members, likelihoods = trial, better
    members = members[:, members.sum(axis=0) > 0.5]
    members = members[:, np.argsort(-members.sum(axis=0), kind="stable")]
    sizes = members.sum(axis=0)
    return Views(sizes / sizes.sum(), members.T @ counts / sizes[:, None])


def _joint(seen: np.ndarray, members: np.ndarray) -> np.ndarray:
    """(examples, views): the log probability of each example and view together."""
    sizes = members.sum(axis=0) + 2 * _PRIOR
    rates = (seen.T @ members + _PRIOR) / sizes
    fits = seen @ np.log(rates) + (1 - seen) @ np.log1p(-rates)
    return np.asarray(fits + np.log(sizes / sizes.sum()))

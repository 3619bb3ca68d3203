"""Laying points out in a plane, each near those that it is nearest to.

Neighbours attract and points drawn at random repel, as in LargeVis (Tang et al., 2016) and UMAP
(McInnes et al., 2018), starting from the principal components.
"""

import numba
import numpy as np
from scipy.spatial import KDTree

_DIMENSIONS = 20
_NEIGHBOURS = 10
# A neighbour may be this much farther, as a share, than the true one. Exact search is quadratic.
_SLACK = 3
_REPULSIONS = 4
_PULLS = 30_000_000
_LEAST_ROUNDS, _MOST_ROUNDS = 60, 300


def embed(points: np.ndarray) -> np.ndarray:
    """(N, 2), from 0 to 1. The same points give the same places; two columns stay as they are."""
    places = np.zeros((len(points), 2), np.float32)
    if not points.size:
        return places
    points = points - points.mean(axis=0)
    if points.shape[1] > 2:
        points = points @ np.linalg.eigh(points.T @ points)[1][:, : -_DIMENSIONS - 1 : -1]
    places[:, : points.shape[1]] = points[:, :2]
    if points.shape[1] > 2 and len(points) > _NEIGHBOURS + 1:
        # Equal points would share one leaf of the search tree, and then one place.
        spread = points[:, 0].std() or 1
        points = points / spread + np.random.default_rng(0).normal(0, 1e-3, points.shape)
        neighbours = KDTree(points).query(points, _NEIGHBOURS + 1, _SLACK, workers=-1)[1]
        places = np.ascontiguousarray(4 * points[:, :2], np.float32)
        rounds = int(np.clip(_PULLS // neighbours.size, _LEAST_ROUNDS, _MOST_ROUNDS))
        _settle(places, neighbours[:, 1:].astype(np.int32), rounds)
    extent = np.ptp(places, axis=0)
    return np.where(extent, (places - places.min(axis=0)) / np.where(extent, extent, 1), 0.5)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _settle(places: np.ndarray, neighbours: np.ndarray, rounds: int) -> None:
    state = 1
    for round in range(rounds):
        rate = 1 - round / rounds
        for point in range(len(places)):
            x, y = places[point, 0], places[point, 1]
            for other in neighbours[point]:
                dx, dy = x - places[other, 0], y - places[other, 1]
                pull = rate / (1 + dx * dx + dy * dy)
                x, y = x - pull * dx, y - pull * dy
                places[other, 0] += pull * dx
                places[other, 1] += pull * dy
                for _ in range(_REPULSIONS):
                    state = (state * 1103515245 + 12345) & 0x7FFFFFFF
                    far = state * len(places) >> 31
                    dx, dy = x - places[far, 0], y - places[far, 1]
                    squared = dx * dx + dy * dy
                    push = rate / ((0.05 + squared) * (1 + squared))
                    x, y = x + push * dx, y + push * dy
            places[point, 0], places[point, 1] = x, y

"""Label maps: their connected pieces, and the pixels that face each other across a boundary."""

import numpy as np


def chain_ends(pointers: np.ndarray) -> np.ndarray:
    """Follow each pointer until it reaches one that points at itself."""
    while not np.array_equal(further := pointers.take(pointers), pointers):
        pointers = further
    return pointers


def number_trees(pointers: np.ndarray) -> np.ndarray:
    """Number, from 0, the groups whose pointers lead to the same end."""
    numbers = np.cumsum(pointers == np.arange(len(pointers)), dtype=np.int32) - 1
    return numbers.take(chain_ends(pointers))


def components(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Number, from 0, the groups that pairs (first[i], second[i]) join `count` things into.

    Merging calls this in every round, where scipy's takes ten times as long to set up.
    """
    roots = np.arange(count)
    while len(first):
        np.minimum.at(roots, np.maximum(first, second), np.minimum(first, second, dtype=np.intp))
        roots = chain_ends(roots)
        first, second = roots.take(first), roots.take(second)
        apart = first != second
        first, second = first[apart], second[apart]
    return number_trees(roots)


def connected_pieces(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Label the 4-connected pieces of equal value from 0; give each one's area and value too.

    It works on runs, which takes a quarter of the memory of `skimage.measure.label`.
    """
    width = values.shape[1]
    begins = np.ones(values.shape, bool)
    np.not_equal(values[:, 1:], values[:, :-1], out=begins[:, 1:])
    starts = np.flatnonzero(begins)
    # Wherever two runs of neighbouring rows overlap, one of them begins.
    above = np.flatnonzero((begins[:-1] | begins[1:]) & (values[:-1] == values[1:]))
    upper = np.searchsorted(starts, above, "right") - 1
    lower = np.searchsorted(starts, above + width, "right") - 1
    pieces = components(len(starts), upper, lower)
    lengths = np.diff(starts, append=values.size)
    areas = np.bincount(pieces, lengths).astype(np.int64)
    own_values = np.empty(len(areas), values.dtype)
    own_values[pieces] = values.take(starts)
    return np.repeat(pieces, lengths).reshape(values.shape), areas, own_values


def facing_pixels(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Flat indices of each pair of 4-neighbours that differ: the upper or left one, the other."""
    width = labels.shape[1]
    differs = np.zeros(labels.shape, bool)
    np.not_equal(labels[:, :-1], labels[:, 1:], out=differs[:, :-1])
    left = np.flatnonzero(differs)
    upper = np.flatnonzero(labels[:-1] != labels[1:])
    return np.concatenate([left, upper]), np.concatenate([left + 1, upper + width])


def relabel(labels: np.ndarray, table: np.ndarray, *, in_place: bool = False) -> np.ndarray:
    """``table[labels]``, without the 64-bit copy of the whole map that numpy would index by."""
    result = labels if in_place else np.empty(labels.shape, table.dtype)
    rows = max(1, 2**18 // labels.shape[1])
    for top in range(0, len(labels), rows):
        result[top : top + rows] = table.take(labels[top : top + rows])
    return result

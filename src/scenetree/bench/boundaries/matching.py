"""One-to-one matching of machine and true boundary pixels."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import ArrayLike, NDArray

from scenetree._support.errors import SceneError
from scenetree.bench.boundaries import planes as bit_planes
from scenetree.bench.boundaries.assignment import Pixels, follow_changes, pixels_of, reach_of
from scenetree.bench.boundaries.surplus import contested

# One large image is slow enough to share out. More at once would take too much memory.
_LARGE_RADIUS = 16
_ANNOTATORS_AT_ONCE = 3
# With more maps than this, repairing one matching is quicker than starting afresh for each.
_FEW_MAPS = 8


class Sweep(NamedTuple):
    """Counts for each map of a stack."""

    recalled: NDArray[np.int64]  # [map, class]: matched true pixels, summed over annotators
    matched: NDArray[np.int64]  # machine pixels that are matched for any annotator
    pairs: list[tuple[NDArray[np.int32], NDArray[np.int32]]]  # of the first map, by annotator


def match_boundaries(
    machine: ArrayLike, truth: ArrayLike, tolerance: float
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Match boundary pixels one to one.

    The matching is as large as possible and, among those, of least total distance.

    Parameters
    ----------
    machine, truth : (H, W) arrays of bool
        They are matched as they are, without thinning.
    tolerance : float
        The largest distance within a pair, in pixels.

    Returns
    -------
    machine_pixels, true_pixels : (N, 2) arrays of int
        The row and column of the two pixels of each pair.

    Examples
    --------
    >>> match_boundaries([[1, 0, 0, 1]], [[0, 1, 0, 0]], tolerance=2)[0].tolist()
    [[0, 0]]
    """
    machine, truth = np.asarray(machine, bool), np.asarray(truth, bool)
    if machine.ndim != 2 or machine.shape != truth.shape or not machine.size:
        raise SceneError(f"Expected two maps of one size, not {machine.shape} and {truth.shape}.")
    if not tolerance >= 0:
        raise SceneError(f"The tolerance must be 0 or more, not {tolerance}.")
    return sweep(bit_planes.pack([machine]), [truth], tolerance).pairs[0]


def sweep(
    planes: bit_planes.Planes,
    truths: Sequence[np.ndarray],
    tolerance: float,
    stop: NDArray[np.bool_] | None = None,
) -> Sweep:
    """Match each map of a stack with each annotator's map, from the last map to the first.

    A true map holds 0 off the boundary, and on it the class under which the pixel is counted.
    """
    shape = truths[0].shape
    reach = reach_of(min(tolerance, float(np.hypot(*shape))))
    ever_on = np.bitwise_or.reduce(planes, axis=0)
    machine = pixels_of(bit_planes.unpack(ever_on, shape[1]), reach)
    differences = planes[::-1].copy()
    differences[1:] ^= planes[:0:-1]
    step_ends = np.cumsum(bit_planes.count_on(differences))
    changes = _list_changes(differences, machine, step_ends[-1])
    del differences
    class_count = max(int(truth.max()) for truth in truths) + 1
    stop = np.zeros(1, bool) if stop is None else stop

    def match(true_map: np.ndarray) -> tuple:
        truth = pixels_of(true_map != 0, reach)
        classes = true_map[truth.rows, truth.columns].astype(np.int32)
        recalled = np.zeros((len(planes), class_count), np.int64)
        claimed = np.zeros((len(planes), len(machine.rows) // 8 + 1), np.uint8)
        mates = follow_changes(
            machine, truth, reach, changes, step_ends, classes, recalled, claimed, stop
        )
        found = np.flatnonzero(mates >= 0)
        return recalled, claimed, (_positions(machine, mates[found]), _positions(truth, found))

    recalled: Any = 0
    claimed: Any = 0
    pairs = []
    with ThreadPoolExecutor(_ANNOTATORS_AT_ONCE) as pool:
        each: Any = pool.map if reach.radius >= _LARGE_RADIUS and len(truths) > 1 else map
        for own_recalled, own_claimed, own_pairs in each(match, truths):
            recalled += own_recalled
            claimed |= own_claimed
            pairs.append(own_pairs)
    if stop[0]:
        raise KeyboardInterrupt
    return Sweep(np.flipud(recalled), bit_planes.count_on(np.flipud(claimed)), pairs)


def count_matches(
    planes: bit_planes.Planes,
    truths: Sequence[np.ndarray],
    tolerance: float,
    stop: NDArray[np.bool_] | None = None,
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The ``recalled`` and ``matched`` of :func:`sweep`, which need not take all of its pairs."""
    is_new = [not at or not np.array_equal(each, planes[at - 1]) for at, each in enumerate(planes)]
    if tolerance < _LARGE_RADIUS or len(truths) > 1 or sum(is_new) > _FEW_MAPS:
        return sweep(planes, truths, tolerance, stop)[:2]
    true_map, stop = truths[0], np.zeros(1, bool) if stop is None else stop
    reach = reach_of(min(tolerance, float(np.hypot(*true_map.shape))))
    truth = pixels_of(true_map != 0, reach)
    classes = true_map[truth.rows, truth.columns].astype(np.int32)
    recalled = np.zeros((sum(is_new), int(true_map.max()) + 1), np.int64)
    for counts, plane in zip(recalled[:, None], planes[is_new], strict=True):
        machine = pixels_of(bit_planes.unpack(plane, true_map.shape[1]), reach)
        wanted, rivals = contested(machine, truth, reach, stop)
        counts += np.bincount(classes[~rivals], minlength=counts.size)
        changes = np.random.default_rng(0).permutation(wanted.sum()).astype(np.int32)
        sides = _some(machine, wanted), _some(truth, rivals)
        ends, claimed = np.array([len(changes)]), np.zeros((1, len(changes) // 8 + 1), np.uint8)
        follow_changes(*sides, reach, changes, ends, classes[rivals], counts, claimed, stop)
        if stop[0]:
            raise KeyboardInterrupt
    recalled = recalled[np.cumsum(is_new) - 1]
    return recalled, recalled.sum(axis=1)


def _some(pixels: Pixels, chosen: np.ndarray) -> Pixels:
    before = np.append(0, chosen.cumsum()).astype(np.int32)
    return Pixels(pixels.rows[chosen], pixels.columns[chosen], before[pixels.starts])


def _positions(pixels: Pixels, chosen: np.ndarray) -> NDArray[np.int32]:
    return np.column_stack([pixels.rows[chosen], pixels.columns[chosen]])


@numba.njit(cache=True, nogil=True)
def _list_changes(planes: np.ndarray, machine: Pixels, total: int) -> np.ndarray:
    """The numbers of the pixels that are on in each map, in a fixed scrambled order.

    Added along a line, each pixel would push all the earlier ones along. Scrambled, it finds room
    close by.
    """
    count, rows, words = planes.shape
    numbers = np.empty((rows, 64 * words), np.int32)
    for pixel in range(len(machine.rows)):
        numbers[machine.rows[pixel] + 1, machine.columns[pixel] + 64] = pixel
    changes = np.empty(total, np.int32)
    listed, state = 0, 1
    for plane in range(count):
        start = listed
        for row in range(rows):
            for word in range(words):
                differing = planes[plane, row, word]
                column = 64 * word
                while differing:
                    if differing & np.uint64(1):
                        state = state * 48271 % 2147483647
                        slot = start + (state * (listed - start + 1) >> 31)
                        changes[listed] = changes[slot]
                        changes[slot] = numbers[row, column]
                        listed += 1
                    differing >>= np.uint64(1)
                    column += 1
    return changes

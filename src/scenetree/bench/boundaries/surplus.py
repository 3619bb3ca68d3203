"""The true pixels that a largest matching may leave out, and the machine pixels that they vie for.

Every other true pixel is matched in every largest matching (Dulmage and Mendelsohn, 1958), so only
here can distances change a recall. They are found from any one largest matching, which Hopcroft
and Karp's method gives far sooner than the one of least distance.
"""

# To numba, int and np.int64 are one type.
# mypy: disable-error-code="assignment, arg-type, call-overload, return-value"

import numba
import numpy as np

from scenetree.bench.boundaries.assignment import Pixels, Reach, bands_near, stretch_of


@numba.njit(cache=True, nogil=True)
def contested(machine: Pixels, truth: Pixels, reach: Reach, stop: np.ndarray) -> tuple:
    """True or false for each machine pixel, and for each true pixel."""
    mates = np.full(len(machine.rows), -1, np.int32)
    true_mates = np.full(len(truth.rows), -1, np.int32)
    # How many matched pairs lie between a pixel and a free true pixel; -1 if there is no way.
    depths, true_depths = np.empty_like(mates), np.empty_like(true_mates)
    queue, ends = np.empty_like(true_mates), np.empty_like(mates)
    path, steps = np.empty_like(mates), np.empty_like(mates)
    # Each machine pixel that has a depth points on towards the next that has none.
    onward = np.empty(len(mates) + 1, np.uint64)
    while True:
        depths[:], true_depths[:], onward[:] = -1, -1, np.arange(len(onward))
        queued = taken = end_count = 0
        for pixel in range(len(true_mates)):
            if true_mates[pixel] < 0:
                queue[queued], true_depths[pixel] = pixel, 0
                queued += 1
        while taken < queued:
            at = queue[taken]
            taken += 1
            row, column = truth.rows[at], truth.columns[at]
            first_band, end_band = bands_near(row, machine, reach)
            for band in range(first_band, end_band):
                first, last = stretch_of(row, column, band, machine, reach)
                while first < last:
                    near = first
                    if onward[near] != near:
                        first = onward[near] = onward[onward[near]]
                        continue
                    first = near + np.uint64(1)
                    if _is_within(row, column, near, machine, reach):
                        depths[near], onward[near] = true_depths[at], first
                        if mates[near] < 0:
                            ends[end_count] = near
                            end_count += 1
                        else:
                            queue[queued], true_depths[mates[near]] = mates[near], depths[near] + 1
                            queued += 1
        if not end_count or stop[0]:
            return depths >= 0, true_depths >= 0

        # From each free machine pixel, go back down the depths. No true pixel is tried twice.
        for end in ends[:end_count]:
            path[0], length = end, 1
            while length:
                at = path[length - 1]
                step = _find(
                    machine.rows[at], machine.columns[at], depths[at], true_depths, truth, reach
                )
                if step < 0:
                    length -= 1
                    continue
                steps[length - 1], true_depths[step] = step, -1
                if true_mates[step] < 0:
                    break
                path[length] = true_mates[step]
                length += 1
            for place in range(length):
                mates[path[place]], true_mates[steps[place]] = steps[place], path[place]


@numba.njit(inline="always")
def _is_within(row: int, column: int, other: int, pixels: Pixels, reach: Reach) -> bool:
    down, across = pixels.rows[other] - row, pixels.columns[other] - column
    return bool(down * down + across * across < len(reach.weights) - 1)


@numba.njit(nogil=True, error_model="numpy", _nrt=False)
def _find(
    row: int, column: int, depth: int, depths: np.ndarray, pixels: Pixels, reach: Reach
) -> int:
    """A pixel of that depth within reach, or -1."""
    first_band, end_band = bands_near(row, pixels, reach)
    for band in range(first_band, end_band):
        first, last = stretch_of(row, column, band, pixels, reach)
        for near in range(first, last):
            if depths[near] == depth and _is_within(row, column, near, pixels, reach):
                return np.int64(near)
    return -1

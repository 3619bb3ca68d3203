"""The largest matching of least total distance, kept up to date as pixels come and go.

This is a maximum-weight matching. Every pixel holds a dual value of 0 or more; the duals of two
pixels within reach add up to at least the pair's weight, and to exactly that if they are matched.
The matching is the best one when every unmatched pixel has the dual 0, so one shortest-path search
from each pixel that breaks this rule repairs it.

Pairs are never listed, since a large image has billions. Pixels are sorted into horizontal bands
and by column within each, which makes the neighbours of a pixel a few stretches of that order.
"""

# To numba, int and np.int64 are one type.
# mypy: disable-error-code="assignment, arg-type, call-overload, call-arg"

import math
from typing import NamedTuple

import numba
import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

# Larger than any total of distances, so that one more pair always outweighs them.
PAIR_WEIGHT = 1 << 48
# Distances are compared in hundredths of a pixel.
DISTANCE_UNITS = np.float32(100)

# The dual of a machine pixel that is off. It puts the pixel out of every search's reach.
_OFF = 4 * PAIR_WEIGHT
_UNSEEN = 2 * PAIR_WEIGHT
# Unsigned, which spares numba a check for negative indices.
_ONE, _FEW, _WORD = np.uint64(1), np.uint64(12), np.uint64(64)


class Reach(NamedTuple):
    """What a tolerance means for the search."""

    radius: int
    band_height: int
    weights: np.ndarray  # by squared distance; the last entry stands for all that are too far
    half_widths: np.ndarray  # how many columns the tolerance spans, by rows away


class Pixels(NamedTuple):
    """The pixels of one side, in band order."""

    rows: np.ndarray
    columns: np.ndarray
    starts: np.ndarray  # [band, column]: the first pixel of the band at or after the column


def reach_of(tolerance: float) -> Reach:
    """Prepare for matching within a distance in pixels."""
    farthest = int(tolerance * tolerance)
    costs = np.rint(DISTANCE_UNITS * np.sqrt(np.arange(farthest + 1, dtype=np.float32)))
    weights = np.append(PAIR_WEIGHT - costs.astype(np.int64), -_OFF)
    radius = math.isqrt(farthest)
    half_widths = np.sqrt(farthest - np.arange(radius + 1) ** 2).astype(np.int64)
    return Reach(radius, max(8, radius), weights, half_widths)


def pixels_of(on: np.ndarray, reach: Reach) -> Pixels:
    """List the pixels that are on in a boolean map."""
    return Pixels(*_sort_into_bands(np.array(on, order="C"), reach.band_height))


@numba.njit(cache=True, nogil=True)
def _sort_into_bands(on: np.ndarray, band_height: int) -> tuple:
    height, width = on.shape
    starts = np.zeros(((height - 1) // band_height + 1, width + 1), np.int32)
    for row in range(height):
        counts = starts[row // band_height]
        for column in range(width):
            counts[column] += on[row, column]
    total = 0
    for band in range(len(starts)):
        for column in range(width + 1):
            total += starts[band, column]
            starts[band, column] = total
    rows, columns = np.empty(total, np.int32), np.empty(total, np.int32)
    for row in range(height - 1, -1, -1):
        ends = starts[row // band_height]
        for column in range(width):
            if on[row, column]:
                ends[column] -= 1
                rows[ends[column]], columns[ends[column]] = row, column
    return rows, columns, starts


@numba.njit(inline="always")
def _bands(row: int, pixels: Pixels, reach: Reach) -> tuple:
    first = max(row - reach.radius, 0) // reach.band_height
    return first, min((row + reach.radius) // reach.band_height + 1, len(pixels.starts))


@numba.njit(inline="always")
def _stretch(row: int, column: int, band: int, pixels: Pixels, reach: Reach) -> tuple:
    """The pixels of a band that may be within reach."""
    top = band * reach.band_height
    half = reach.half_widths[max(top - row, row - top - reach.band_height + 1, 0)]
    right = min(column + half + 1, pixels.starts.shape[1] - 1)
    first, end = pixels.starts[band, max(column - half, 0)], pixels.starts[band, right]
    return np.uint64(first), np.uint64(end)


@numba.njit(inline="always")
def _weight(row: int, column: int, other: int, pixels: Pixels, reach: Reach) -> int:
    down, across = pixels.rows[other] - row, pixels.columns[other] - column
    return reach.weights[np.uint64(min(down * down + across * across, len(reach.weights) - 1))]


@numba.njit(inline="always")
def _computed_weight(row: int, column: int, other: int, pixels: Pixels, reach: Reach) -> int:
    """The same as ``_weight``, without the table, so that many are worked out at once."""
    down = np.float32(np.int32(pixels.rows[other] - row))
    across = np.float32(np.int32(pixels.columns[other] - column))
    squared = down * down + across * across
    weight: int = PAIR_WEIGHT - np.int32(np.rint(DISTANCE_UNITS * np.sqrt(squared)))
    return weight if squared <= np.float32(len(reach.weights) - 2) else -_OFF


@numba.njit(inline="always")
def _rise(heap: np.ndarray, place: np.ndarray, distance: np.ndarray, pixel: int) -> None:
    slot = np.int64(place[pixel])
    while slot and distance[heap[(slot - 1) >> 1]] > distance[pixel]:
        heap[slot] = heap[(slot - 1) >> 1]
        place[heap[slot]] = slot
        slot = (slot - 1) >> 1
    heap[slot], place[pixel] = pixel, slot


@numba.njit(inline="always")
def _drop_first(heap: np.ndarray, place: np.ndarray, distance: np.ndarray, left: int) -> None:
    sinking, slot = heap[left], 0
    while 2 * slot + 1 < left:
        child = 2 * slot + 1
        child += distance[heap[child + 1]] < distance[heap[child]]
        if distance[heap[child]] >= distance[sinking]:
            break
        heap[slot] = heap[child]
        place[heap[slot]] = slot
        slot = child
    heap[slot], place[sinking] = sinking, slot


# It allocates nothing, and counting references to its arrays would take a third of its time.
@numba.njit(cache=True, nogil=True, error_model="numpy", _nrt=False)
def _repair(source: int, own: tuple, other: tuple, reach: Reach, scratch: tuple) -> None:
    """Match a free pixel or bring its dual to 0: Dijkstra's search over the slack of pairs."""
    own_pixels, own_duals, own_mates = own
    pixels, duals, mates = other
    distance, came_from, place, heap, seen = scratch
    # The search ends at a free pixel of the other side, or by unseating that one's mate.
    shortest, end = own_duals[source], -1
    queued = seen_count = 0
    at, so_far = source, 0
    while True:
        row, column = own_pixels.rows[at], own_pixels.columns[at]
        base = so_far + own_duals[at]
        first_band, end_band = _bands(row, pixels, reach)
        for band in range(first_band, end_band):
            first, last = _stretch(row, column, band, pixels, reach)
            for start in range(first, last, _WORD):
                count = min(last - start, _WORD)
                hopeful = np.uint64(0)
                if count < _FEW:
                    hopeful = (_ONE << count) - _ONE
                else:
                    # Most neighbours gain nothing. This loop has no branch, so it is vectorised.
                    for bit in range(count):
                        near = start + bit
                        slack = duals[near] - _computed_weight(row, column, near, pixels, reach)
                        hopeful |= np.uint64(base + slack < min(shortest, distance[near])) << bit
                while hopeful:
                    near = start + trailing_zeros(hopeful)
                    hopeful &= hopeful - _ONE
                    length = base + duals[near] - _weight(row, column, near, pixels, reach)
                    if length >= min(shortest, distance[near]):
                        continue
                    came_from[near] = at
                    if mates[near] < 0:
                        shortest, end = length, np.int64(near)
                        continue
                    if length + own_duals[mates[near]] < shortest:
                        shortest, end = length + own_duals[mates[near]], np.int64(near)
                    if distance[near] == _UNSEEN:
                        seen[seen_count], place[near] = near, queued
                        seen_count += 1
                        queued += 1
                    distance[near] = length
                    _rise(heap, place, distance, near)
        if not queued or distance[heap[0]] >= shortest:
            break
        at, so_far = np.int64(mates[heap[0]]), distance[heap[0]]
        queued -= 1
        _drop_first(heap, place, distance, queued)

    own_duals[source] -= shortest
    for slot in range(seen_count):
        passed = seen[slot]
        gain = max(shortest - distance[passed], 0)
        duals[passed] += gain
        own_duals[mates[passed]] -= gain
        distance[passed] = _UNSEEN
    if end >= 0 and mates[end] >= 0:
        own_mates[mates[end]] = -1
    while end >= 0:
        at = np.int64(came_from[end])
        mates[end] = at
        own_mates[at], end = end, np.int64(own_mates[at])


@numba.njit(cache=True, nogil=True, error_model="numpy")
def follow_changes(
    machine: Pixels,
    truth: Pixels,
    reach: Reach,
    changes: np.ndarray,
    step_ends: np.ndarray,
    classes: np.ndarray,
    recalled: np.ndarray,
    claimed: np.ndarray,
    stop: np.ndarray,
) -> np.ndarray:
    """Switch machine pixels on and off in steps, and match them after each.

    Step ``s`` toggles the pixels ``changes[step_ends[s - 1]:step_ends[s]]``. Then each matched true
    pixel adds one to ``recalled[s, its class]`` and sets its mate's bit in ``claimed[s]``. Another
    thread can end the run early by setting ``stop[0]``. Returns the last mates of the true pixels.
    """
    machine_count, true_count = len(machine.rows), len(truth.rows)
    duals, mates = np.full(machine_count, _OFF, np.int64), np.full(machine_count, -1, np.int32)
    true_duals, true_mates = np.zeros(true_count, np.int64), np.full(true_count, -1, np.int32)
    machine_side, true_side = (machine, duals, mates), (truth, true_duals, true_mates)
    size = max(machine_count, true_count)
    came_from, place, heap, seen = np.empty((4, size), np.int32)
    scratch = (np.full(size, _UNSEEN, np.int64), came_from, place, heap, seen)
    bereft = np.empty(true_count, np.int32)
    start = 0
    for step in range(len(step_ends)):
        toggled = changes[start : step_ends[step]]
        start = step_ends[step]
        # Thinning mostly swaps a pixel for its neighbour, so the mates of the pixels that go wait
        # until the new ones have had their pick. The dual -1 marks a pixel as just gone.
        bereft_count = 0
        for pixel in toggled:
            if duals[pixel] != _OFF:
                duals[pixel] = -1
                if mates[pixel] >= 0:
                    bereft[bereft_count] = mates[pixel]
                    bereft_count += 1
                    true_mates[mates[pixel]] = -1
                    mates[pixel] = -1
        for pixel in toggled:
            if stop[0]:
                return true_mates
            if duals[pixel] == -1:
                duals[pixel] = _OFF
                continue
            row, column, dual = machine.rows[pixel], machine.columns[pixel], 0
            first_band, end_band = _bands(row, truth, reach)
            for band in range(first_band, end_band):
                first, last = _stretch(row, column, band, truth, reach)
                for near in range(first, last):
                    dual = max(dual, _weight(row, column, near, truth, reach) - true_duals[near])
            duals[pixel] = dual
            if dual:
                _repair(np.int64(pixel), machine_side, true_side, reach, scratch)
        for pixel in bereft[:bereft_count]:
            if true_mates[pixel] < 0 and true_duals[pixel] and not stop[0]:
                _repair(np.int64(pixel), true_side, machine_side, reach, scratch)
        for pixel in range(true_count):
            mate = true_mates[pixel]
            if mate >= 0:
                recalled[step, classes[pixel]] += 1
                claimed[step, mate >> 3] |= 1 << (mate & 7)
    return true_mates

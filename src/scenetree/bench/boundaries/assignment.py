"""The largest matching of least total distance, kept up to date as pixels come and go.

This is a maximum-weight matching. Every pixel holds a dual value of 0 or more; the duals of two
pixels within reach add up to at least the pair's weight, and to exactly that if they are matched.
The matching is the best one when every unmatched pixel has the dual 0, so one shortest-path search
from each pixel that breaks this rule repairs it.

Pairs are never listed, since a large image has billions. Pixels are sorted into horizontal bands
and by column within each, which makes the neighbours of a pixel a few stretches of that order.
A search works on blocks of that order: it tests a block's pixels at once, and queues blocks.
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
# Marks in place of a distance: for a pixel or a block; for a block; for a pixel.
_UNSEEN, _SPENT, _PASSED = 2 * PAIR_WEIGHT, 3 * PAIR_WEIGHT, -1
# Unsigned, which spares numba a check for negative indices.
_ONE, _BLOCK = np.uint64(1), np.uint64(32)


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
def bands_near(row: int, pixels: Pixels, reach: Reach) -> tuple:
    first = max(row - reach.radius, 0) // reach.band_height
    return first, min((row + reach.radius) // reach.band_height + 1, len(pixels.starts))


@numba.njit(inline="always")
def stretch_of(row: int, column: int, band: int, pixels: Pixels, reach: Reach) -> tuple:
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
def _members(block: int, pixels: Pixels) -> tuple:
    first = np.uint64(block) * _BLOCK
    return first, min(_BLOCK, np.uint64(len(pixels.rows)) - first)


@numba.njit(inline="always")
def _may_be_nearer(row: int, column: int, other: int, room: int, pixels: Pixels) -> bool:
    """Whether a pair's rounded distance may be under ``room``. It has no branch and no root."""
    down = np.float32(np.int32(pixels.rows[other] - row))
    across = np.float32(np.int32(pixels.columns[other] - column))
    limit = (np.float32(room) - np.float32(0.25)) * (np.float32(1) / DISTANCE_UNITS)
    return bool(down * down + across * across < limit * abs(limit))


@numba.njit(inline="always")
def _rise(heap: np.ndarray, place: np.ndarray, keys: np.ndarray, item: int) -> None:
    slot = np.int64(place[item])
    while slot and keys[heap[(slot - 1) >> 1]] > keys[item]:
        heap[slot] = heap[(slot - 1) >> 1]
        place[heap[slot]] = slot
        slot = (slot - 1) >> 1
    heap[slot], place[item] = item, slot


@numba.njit(inline="always")
def _sink_first(heap: np.ndarray, place: np.ndarray, keys: np.ndarray, left: int) -> None:
    sinking, slot = heap[0], 0
    while 2 * slot + 1 < left:
        child = 2 * slot + 1
        child += child + 1 < left and keys[heap[child + 1]] < keys[heap[child]]
        if keys[heap[child]] >= keys[sinking]:
            break
        heap[slot] = heap[child]
        place[heap[slot]] = slot
        slot = child
    heap[slot], place[sinking] = sinking, slot


@numba.njit(inline="always")
def _pass_nearest(block: int, least: int, distance: np.ndarray, pixels: Pixels) -> tuple:
    """Mark a block's nearest pixel as passed. Returns it, and the least distance that is left."""
    start, count = _members(block, pixels)
    ties, rest = np.uint64(0), np.uint64(_SPENT)
    for bit in range(count):
        ties |= np.uint64(distance[start + bit] == least) << bit
    nearest = start + trailing_zeros(ties)
    distance[nearest] = _PASSED
    # Without a sign, _PASSED is the greatest number.
    for near in range(start, start + count):
        rest = min(rest, np.uint64(distance[near]))
    return np.int64(nearest), np.int64(rest)


# It allocates nothing, and counting references to its arrays would take a third of its time.
@numba.njit(cache=True, nogil=True, error_model="numpy", _nrt=False)
def _repair(source: int, own: tuple, other: tuple, reach: Reach, scratch: tuple) -> None:
    """Match a free pixel or bring its dual to 0: Dijkstra's search over the slack of pairs."""
    own_pixels, own_duals, own_mates = own
    pixels, duals, mates = other
    distance, came_from, passed, passed_at, least, place, heap, touched = scratch
    too_far = PAIR_WEIGHT - reach.weights[-2] + 1
    # The search ends at a free pixel of the other side, or by unseating that one's mate.
    shortest, end = own_duals[source], -1
    queued = touched_count = passed_count = 0
    at, so_far = source, 0
    while True:
        row, column = own_pixels.rows[at], own_pixels.columns[at]
        base = so_far + own_duals[at]
        first_band, end_band = bands_near(row, pixels, reach)
        for band in range(first_band, end_band):
            first, last = stretch_of(row, column, band, pixels, reach)
            for block in range(first // _BLOCK, (last + _BLOCK - _ONE) // _BLOCK):
                if first == last or least[block] == _SPENT:
                    continue
                start, count = _members(block, pixels)
                hopeful = np.uint64(0)
                for bit in range(count):
                    near = start + bit
                    room = min(shortest, distance[near]) - duals[near] + (PAIR_WEIGHT - base)
                    is_hopeful = _may_be_nearer(row, column, near, min(room, too_far), pixels)
                    hopeful |= np.uint64(is_hopeful) << bit
                lowest = least[block]
                while hopeful:
                    near = start + trailing_zeros(hopeful)
                    hopeful &= hopeful - _ONE
                    length = base + duals[near] - _weight(row, column, near, pixels, reach)
                    if length < min(shortest, distance[near]):
                        came_from[near] = at
                        if mates[near] < 0:
                            shortest, end = length, np.int64(near)
                        else:
                            distance[near], lowest = length, min(lowest, length)
                if lowest < least[block]:
                    if place[block] < 0:
                        touched[touched_count] = block
                        touched_count += 1
                    if least[block] == _UNSEEN:
                        place[block] = queued
                        queued += 1
                    least[block] = lowest
                    _rise(heap, place, least, block)
        if not queued or least[heap[0]] >= shortest:
            break
        so_far = least[heap[0]]
        nearest, least[heap[0]] = _pass_nearest(heap[0], so_far, distance, pixels)
        if least[heap[0]] >= _UNSEEN:
            queued -= 1
            heap[0] = heap[queued]
        _sink_first(heap, place, least, queued)
        passed[passed_count], passed_at[passed_count] = nearest, so_far
        passed_count += 1
        at = np.int64(mates[nearest])
        if so_far + own_duals[at] < shortest:
            shortest, end = so_far + own_duals[at], nearest

    own_duals[source] -= shortest
    for slot in range(passed_count):
        duals[passed[slot]] += shortest - passed_at[slot]
        own_duals[mates[passed[slot]]] -= shortest - passed_at[slot]
    for slot in range(touched_count):
        least[touched[slot]], place[touched[slot]] = _UNSEEN, -1
        start, count = _members(touched[slot], pixels)
        for near in range(start, start + count):
            distance[near] = _UNSEEN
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
    came_from, passed = np.empty((2, size), np.int32)
    distance, passed_at = np.full(size, _UNSEEN, np.int64), np.empty(size, np.int64)
    blocks = size // np.int64(_BLOCK) + 1
    least = np.full(blocks, _UNSEEN, np.int64)
    place, heap, touched = np.full((3, blocks), -1, np.int32)
    scratch = (distance, came_from, passed, passed_at, least, place, heap, touched)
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
            first_band, end_band = bands_near(row, truth, reach)
            for band in range(first_band, end_band):
                first, last = stretch_of(row, column, band, truth, reach)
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

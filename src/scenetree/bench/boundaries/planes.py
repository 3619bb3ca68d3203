"""Stacks of binary maps at 64 pixels to a word, and their thinning.

A stack has the shape (maps, rows + 2, words + 2). The empty frame around each map lets the loops
read any neighbour. Column ``c`` is bit ``c % 64`` of word ``c // 64 + 1``.
"""

from collections.abc import Sequence

import numba
import numpy as np
from numpy.typing import NDArray

Planes = NDArray[np.uint64]

_ONE, _LAST = np.uint64(1), np.uint64(63)


def pack(maps: Sequence[NDArray[np.bool_]]) -> Planes:
    """Stack boolean maps of one shape."""
    planes = _empty(len(maps), maps[0].shape)
    for plane, on in zip(planes, maps, strict=True):
        packed = np.packbits(on, axis=1, bitorder="little")
        plane.view(np.uint8)[1:-1, 8 : 8 + packed.shape[1]] = packed
    return planes


def unpack(plane: Planes, width: int) -> NDArray[np.bool_]:
    """One map of a stack, as a boolean array."""
    packed = plane.view(np.uint8)[1:-1, 8:]
    return np.unpackbits(packed, axis=1, count=width, bitorder="little").view(np.bool_)


def above_thresholds(strength: NDArray[np.floating], thresholds: NDArray[np.floating]) -> Planes:
    """Stack ``strength >= threshold`` for each of the rising thresholds."""
    planes = _empty(len(thresholds), strength.shape)
    # In the map's own precision, so that a float32 0.35 is on at 0.35.
    rounded = thresholds.astype(strength.dtype).astype(np.float64)
    _fill_above(planes, np.ascontiguousarray(strength, np.float64), rounded)
    return planes


def thin(on: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Thin a map to lines one pixel wide, as MATLAB's ``bwmorph(on, 'thin', inf)`` does."""
    planes = pack([on])
    thin_in_place(planes)
    return unpack(planes[0], on.shape[1])


def count_on(planes: np.ndarray) -> NDArray[np.int64]:
    """The number of pixels that are on in each map."""
    return np.bitwise_count(planes).reshape(len(planes), -1).sum(axis=1, dtype=np.int64)


def _empty(count: int, shape: tuple[int, ...]) -> Planes:
    return np.zeros((count, shape[0] + 2, (shape[1] + 63) // 64 + 2), np.uint64)


@numba.njit(cache=True, nogil=True)
def _fill_above(planes: Planes, strength: np.ndarray, thresholds: np.ndarray) -> None:
    count, rows, words = planes.shape
    for row in range(strength.shape[0]):
        for column in range(strength.shape[1]):
            value = strength[row, column]
            if value >= thresholds[0]:
                low, high = 0, count
                while high - low > 1:
                    middle = (low + high) // 2
                    low, high = (middle, high) if thresholds[middle] <= value else (low, middle)
                planes[low, row + 1, column // 64 + 1] |= _ONE << np.uint64(column % 64)
    for step in range(count - 2, -1, -1):
        for row in range(rows):
            for word in range(words):
                planes[step, row, word] |= planes[step + 1, row, word]


@numba.njit(inline="always")
def _tally(a: np.uint64, b: np.uint64, c: np.uint64, d: np.uint64) -> tuple:
    """For each bit: is it set in at least one, in at least two, in all four?"""
    return a | b | c | d, (a & b) | (c & d) | ((a | b) & (c | d)), a & b & c & d


@numba.njit(inline="always")
def _beside(bits: np.ndarray, at: int) -> tuple:
    """The western neighbours of a word's pixels, the pixels, and their eastern neighbours."""
    word = bits[at]
    return (word << _ONE) | (bits[at - 1] >> _LAST), word, (word >> _ONE) | (bits[at + 1] << _LAST)


@numba.njit(cache=True, nogil=True)
def thin_in_place(planes: Planes) -> None:
    """Thin every map of a stack by Guo and Hall's two alternating passes, a word at a time.

    A word is looked at again only in the two passes after something beside it has changed.
    """
    count, rows, stride = planes.shape
    size = rows * stride
    flat = planes.reshape(count, size)
    due = np.empty(size, np.int64)
    last_pass = np.empty(size, np.int64)
    removed = np.empty(size, np.uint64)
    for plane in range(count):
        bits = flat[plane]
        waiting = 0
        for at in range(size):
            last_pass[at] = 1 if bits[at] else -1
            due[waiting] = at
            waiting += bits[at] != 0
        this_pass = 0
        while waiting:
            for slot in range(waiting):
                at = due[slot]
                nw, n, ne = _beside(bits, at - stride)
                w, centre, e = _beside(bits, at)
                sw, s, se = _beside(bits, at + stride)
                crossed, crossed_twice, _ = _tally(
                    ~e & (ne | n), ~n & (nw | w), ~w & (sw | s), ~s & (se | e)
                )
                _, two, four = _tally(e | ne, n | nw, w | sw, s | se)
                _, other_two, other_four = _tally(ne | n, nw | w, sw | s, se | e)
                kept = (sw | s | ~nw) & w if this_pass % 2 else (ne | n | ~se) & e
                simple = crossed & ~crossed_twice & two & other_two & ~(four & other_four)
                removed[slot] = centre & simple & ~kept
            looked_at = waiting
            for slot in range(looked_at):
                if removed[slot]:
                    at = due[slot]
                    bits[at] ^= removed[slot]
                    first = at - np.int64(removed[slot] & _ONE)
                    last = at + np.int64(removed[slot] >> _LAST)
                    for shift in range(-stride, stride + 1, stride):
                        for near in range(first + shift, last + shift + 1):
                            if last_pass[near] < this_pass and bits[near]:
                                due[waiting] = near
                                waiting += 1
                            last_pass[near] = this_pass + 2
            this_pass += 1
            looked_at, waiting = waiting, 0
            for slot in range(looked_at):
                if last_pass[due[slot]] >= this_pass and bits[due[slot]]:
                    due[waiting] = due[slot]
                    waiting += 1

"""Compiled loops over packed masks: one array of run edges, and where each mask's end in it.

A numpy call costs more than a small mask's whole outline, so data sets go through these, a scene
at a time. Tests hold them equal to `Mask` and to the renderer, which do the same work in numpy for
those who cannot wait for numba to load.
"""

from typing import Any

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

from scenetree.formats.writing import outlines

_ONE = np.uint64(1)
_ALL = np.uint64(2**64 - 1)
_OPEN, _COMMA, _CLOSE = b"[,]"

trace = njit(cache=True, nogil=True)(outlines.trace)


@njit(cache=True, nogil=True)
def uncover(
    edges: np.ndarray, ends: np.ndarray, pixels: int, room: int
) -> tuple[np.ndarray, np.ndarray]:
    """Take from each mask the ones before it. An end past `room` asks for that much room."""
    covered = np.zeros(pixels // 64 + 1, np.uint64)
    seen, seen_ends = np.empty(room, np.int32), np.empty_like(ends)
    count = first = 0
    for index, end in enumerate(ends):
        for run in range(first, end, 2):
            start, stop = edges[run], edges[run + 1]
            carry = np.uint64(0)
            for word in range(start >> 6, (stop >> 6) + 1):
                bits = _ALL << np.uint64(max(start - 64 * word, 0))
                if stop - 64 * word < 64:
                    bits &= ~(_ALL << np.uint64(stop - 64 * word))
                fresh = bits & ~covered[word]
                covered[word] |= bits
                flips = fresh ^ (fresh << _ONE | carry)
                carry = fresh >> np.uint64(63)
                while flips:
                    if count < room:
                        seen[count] = 64 * word + np.int64(trailing_zeros(flips))  # type: ignore[call-arg]
                    count += 1
                    flips &= flips - _ONE
        seen_ends[index] = count
        first = end
    return seen, seen_ends


@njit(cache=True, nogil=True)
def measure(edges: np.ndarray, ends: np.ndarray, height: int) -> np.ndarray:
    """A row of area, top, left, bottom and right for each mask."""
    rows = np.zeros((len(ends), 5), np.int64)
    first = 0
    for index, end in enumerate(ends):
        if end > first:
            area, top, bottom = 0, height, 0
            for run in range(first, end, 2):
                row: Any = np.int64(np.uint32(edges[run]) % np.uint32(height))
                length = edges[run + 1] - edges[run]
                area += length
                top, bottom = min(top, row), max(bottom, row + length)
            rows[index, 0] = area
            rows[index, 1] = 0 if bottom > height else top
            rows[index, 2] = edges[first] // height
            rows[index, 3] = min(bottom, height)
            rows[index, 4] = (edges[end - 1] - 1) // height + 1
        first = end
    return rows


@njit(cache=True, nogil=True)
def encode(edges: np.ndarray, ends: np.ndarray, pixels: int) -> np.ndarray:
    """Each mask as COCO's run-length text, followed by a space."""
    text = np.empty(7 * (len(edges) + 2 * len(ends)), np.uint8)
    length = first = 0
    for end in ends:
        position = last = before_last = 0
        for run in range(first, end + 1):
            if position == pixels:
                break
            count = (edges[run] if run < end else pixels) - position
            value = count - before_last if run - first > 2 else count
            position, before_last, last = position + count, last, count
            more = True
            while more:
                digit = value & 0x1F
                value >>= 5
                more = value != -(digit >> 4)
                text[length] = 48 + digit + (0x20 if more else 0)
                length += 1
        text[length] = 32
        length += 1
        first = end
    return text[:length]


@njit(cache=True, nogil=True)
def decode(text: np.ndarray, text_ends: np.ndarray, pixels: int) -> tuple[np.ndarray, ...]:
    """Packed masks from COCO's text, and whether each was well formed, with no empty run."""
    edges = np.empty(len(text), np.int32)
    ends, regular = np.empty_like(text_ends), np.ones(len(text_ends), np.bool_)
    count = read = 0
    for index, text_end in enumerate(text_ends):
        first = count
        position = last = before_last = value = shift = 0
        while read < text_end and regular[index]:
            digit: Any = np.int64(text[read]) - 48
            read += 1
            value |= (digit & 0x1F) << shift
            shift += 5
            regular[index] = 0 <= digit < 64 and shift <= 35
            if not digit & 0x20:
                value -= (digit >> 4 & 1) << shift
                value += before_last if count - first > 2 else 0
                regular[index] &= value > 0 or (value == 0 and count == first)
                position, before_last, last = position + value, last, value
                edges[count] = position
                count += 1
                value = shift = 0
        regular[index] &= position == pixels and shift == 0
        count -= (count - first) % 2
        ends[index], read = count, text_end
    return edges[:count], ends, regular


@njit(cache=True, nogil=True)
def spell(corners: np.ndarray, polygons: np.ndarray) -> np.ndarray:
    """What `trace` found, as a JSON list of flat lists for each mask, followed by a space."""
    values, text = corners.ravel(), np.empty(20 * len(corners) + 4 * len(polygons), np.uint8)
    length = first = 0
    for polygon in range(len(polygons)):
        index, end = polygons[polygon, 0], 2 * polygons[polygon, 2]
        is_first = polygon == 0 or polygons[polygon - 1, 0] != index
        text[length], text[length + 1] = _OPEN if is_first else _COMMA, _OPEN
        length += 2
        for place in range(first, end):
            value, power = values[place], 10
            while power <= value:
                power, length = power * 10, length + 1
            at = length
            while power > 1:
                text[at] = 48 + value % 10
                value, power, at = value // 10, power // 10, at - 1
            text[length + 1] = _COMMA
            length += 2
        text[length - 1], first = _CLOSE, end
        if polygon + 1 == len(polygons) or polygons[polygon + 1, 0] != index:
            text[length], text[length + 1] = _CLOSE, 32
            length += 2
    return text[:length]

"""Compiled loops over packed masks: one array of run edges, and where each mask's end in it.

A numpy call costs more than a small mask's whole outline, so data sets go through these, a scene
at a time. Tests hold them equal to `Mask`, to the renderer and to pycocotools.
"""

from typing import Any

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

# COCO traces a polygon on a grid five times finer than the pixels.
_FINE = 5
_ONE = np.uint64(1)
_ALL = np.uint64(2**64 - 1)


@njit(cache=True, inline="always")
def _traced(start: int, slope: float, step: int) -> int:
    return int(start + slope * step + 0.5)


@njit(cache=True, nogil=True)
def polygon_crossings(
    points: np.ndarray, ends: np.ndarray, height: int, width: int, limit: int
) -> np.ndarray:
    """Where each polygon's outline crosses the middle of a column, as polygon << 32 | pixel."""
    crossings = np.empty(limit, np.int64)
    count = first = 0
    for polygon, end in enumerate(ends):
        for corner in range(first, end, 2):
            following = corner + 2 if corner + 2 < end else first
            x0, y0 = _traced(0, points[corner], _FINE), _traced(0, points[corner + 1], _FINE)
            x1, y1 = _traced(0, points[following], _FINE), _traced(0, points[following + 1], _FINE)
            if x0 == x1:
                continue
            columns = range(
                max((min(x0, x1) + 2) // _FINE, 0), min((max(x0, x1) + 2) // _FINE, width)
            )
            steep = abs(y1 - y0) > abs(x1 - x0)
            if y0 > y1 if steep else x0 > x1:
                x0, y0, x1, y1 = x1, y1, x0, y0
            slope = (x1 - x0) / (y1 - y0) if steep else (y1 - y0) / (x1 - x0)
            for column in columns:
                x = _FINE * column + 2
                if steep:
                    step = max(int((x + 0.5 - x0) / slope) - 1, 0)
                    while (_traced(x0, slope, step + 1) > x) == (x0 > x):
                        step += 1
                    y = y0 + step
                else:
                    y = min(_traced(y0, slope, x - x0), _traced(y0, slope, x + 1 - x0))
                if count < limit:
                    row = min(max((y + 2) // _FINE, 0), height)
                    crossings[count] = polygon << 32 | column * height + row
                count += 1
        first = end
    if count > limit:
        return np.array([-count], np.int64)
    return crossings[:count]


@njit(cache=True, nogil=True)
def pair_crossings(crossings: np.ndarray, polygons: int) -> tuple[np.ndarray, ...]:
    """Sorted crossings as packed masks, with their areas. Two at one pixel cancel."""
    edges = np.empty(len(crossings), np.int32)
    ends, areas = np.empty(polygons, np.int64), np.zeros(polygons, np.int64)
    count = read = 0
    for polygon in range(polygons):
        first = count
        while read < len(crossings) and crossings[read] >> 32 == polygon:
            pixel = crossings[read] & 0xFFFFFFFF
            areas[polygon] += pixel if read % 2 else -pixel
            if count > first and edges[count - 1] == pixel:
                count -= 1
            else:
                edges[count] = pixel
                count += 1
            read += 1
        ends[polygon] = count
    return edges[:count], ends, areas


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

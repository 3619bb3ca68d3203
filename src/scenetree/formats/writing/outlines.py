"""Masks as polygons along the pixels' edges, which fill back to exactly the same pixels."""

from collections.abc import Sequence
from itertools import pairwise

import msgspec
import numpy as np

from scenetree.formats import bulk
from scenetree.scene import Mask

# Tracing this many edges in plain Python takes as long as one of `bulk`'s steps.
_EDGES_A_STEP = 5


def outlines(masks: Sequence[Mask]) -> list[list[np.ndarray]]:
    """For each mask, an (n, 2) polygon of x and y for each piece.

    Holes are joined on by upright cuts of no width.
    """
    found: list[list[np.ndarray]] = [[] for _ in masks]
    for index, _, polygon in _traced(masks, with_cuts=True):
        found[index].append(polygon)
    return found


def inner_outlines(mask: Mask) -> list[np.ndarray]:
    """A polygon through the outermost pixels of each piece, for tools that fill outlines too."""
    pieces: dict[int, list[np.ndarray]] = {}
    for _, piece, ring in _traced([mask], with_cuts=False):
        # Right sides move left, and bottom sides up.
        heading = np.roll(ring, -1, axis=0) - np.roll(ring, 1, axis=0)
        inset = ring - np.column_stack([heading[:, 1] > 0, heading[:, 0] < 0])
        pieces.setdefault(piece, []).append(inset)
    return list(map(join, pieces.values()))


def join(rings: list[np.ndarray]) -> np.ndarray:
    """Make one polygon of several: each is reached from the first by a cut, walked both ways."""
    first, *others = rings
    if not others:
        return first
    from scipy.spatial import KDTree

    corners = KDTree(first)
    detours = []
    for ring in others:
        distances, nearest = corners.query(ring)
        start = int(np.argmin(distances))
        place = int(nearest[start])
        detours.append((place, np.concatenate([ring[start:], ring[: start + 1]])))
    path, walked = [], 0
    for place, detour in sorted(detours, key=lambda pair: pair[0]):
        path += [first[walked : place + 1], detour]
        walked = place
    return np.concatenate([*path, first[walked:]])


def coco_polygons(masks: Sequence[Mask]) -> list[msgspec.Raw]:
    """The outlines of each mask as JSON: a list with a flat list of x and y for each piece."""
    if not masks or not (kernels := bulk.compiled.kernels(masks)):
        lists = ([ring.ravel().tolist() for ring in each] for each in outlines(masks))
        return [msgspec.Raw(msgspec.json.encode(each)) for each in lists]
    corners, polygons = kernels.trace(*bulk.pack(masks), masks[0].shape[0], True)
    return list(map(msgspec.Raw, kernels.spell(corners, polygons).tobytes().split()))


def _traced(masks: Sequence[Mask], with_cuts: bool) -> list[tuple[int, int, np.ndarray]]:
    """Each polygon, after the index of its mask and a number for its piece."""
    if not masks:
        return []
    edges, ends = bulk.pack(masks)
    kernels = bulk.compiled.kernels(range(len(edges) // _EDGES_A_STEP + 1))
    tracer = kernels.trace if kernels else trace
    corners, polygons = tracer(edges, ends, masks[0].shape[0], with_cuts)
    bounds = pairwise([0, *polygons[:, 2].tolist()])
    return [
        (index, piece, corners[start:end])
        for (index, piece, _), (start, end) in zip(polygons.tolist(), bounds, strict=True)
    ]


def trace(
    edges: np.ndarray, ends: np.ndarray, height: int, with_cuts: bool
) -> tuple[np.ndarray, np.ndarray]:
    """All corners of packed masks, and each polygon's mask, piece and the end of its corners.

    Run `r` lies in one column. Its top, edge `2 r`, is at `rows[2 r]` and heads right; its bottom,
    the next edge, heads left. `kernels` compiles this very function.
    """
    # The masks stand side by side, well apart: a column's upper bits are its mask's index.
    room = len(edges)
    for run in range(0, len(edges), 2):
        if edges[run + 1] - edges[run] > height:
            room += int(edges[run + 1] - edges[run]) // height
    columns, rows = np.empty(room, np.int64), np.empty(2 * room, np.int32)
    count = first = 0
    for index in range(len(ends)):
        column = int(edges[first]) // height if first < ends[index] else 0
        head = column * height
        for run in range(first, ends[index], 2):
            start, stop = int(edges[run]), int(edges[run + 1])
            while start < stop:
                while start >= head + height:
                    column, head = column + 1, head + height
                columns[count >> 1] = index << 32 | column
                rows[count], rows[count + 1] = start - head, min(stop - head, height)
                start, count = head + height, count + 2
        first = int(ends[index])

    after, before = np.empty(count, np.int64), np.empty(count, np.int64)
    # Down the line between two columns, the edges that touch it pair up into upright sides.
    left = right = arriving = leaving = 0
    for end in range(2 * count):
        is_right = False
        if right < count:
            ahead = columns[right >> 1] - columns[left >> 1] - 1
            # Where two pixels only share a corner, the bottom comes first and keeps them apart.
            lower = 2 * (rows[right] - rows[left]) - (right & 1) + (left & 1)
            is_right = ahead < 0 or (ahead == 0 and lower < 0)
        edge = right if is_right else left
        left, right = (left, right + 1) if is_right else (left + 1, right)
        if is_right == (edge & 1 == 1):
            arriving = edge
        else:
            leaving = edge
        if end & 1:
            after[arriving], before[leaving] = leaving, arriving

    piece = np.full(count, -1, np.int64)
    for start in range(count):
        edge = start
        while piece[edge] < 0:
            piece[edge] = start
            edge = after[edge]
    # A run whose ends lie on different rings joins them. Its left side is the cut.
    for top in range(0, count, 2):
        one, other = piece[top], piece[top + 1]
        while piece[one] != one or piece[other] != other:
            piece[one], piece[other] = piece[piece[one]], piece[piece[other]]
            one, other = piece[one], piece[other]
        if one != other:
            piece[max(one, other)] = min(one, other)
            if with_cuts:
                arriving, leaving = before[top], after[top + 1]
                after[arriving], before[leaving] = leaving, arriving
                after[top + 1], before[top] = top, top + 1

    corners, polygons = np.empty((2 * count, 2), np.int32), np.empty((count, 3), np.int64)
    corner = polygon = 0
    for start in range(count):
        piece[start] = piece[piece[start]]
        if after[start] < 0:
            continue
        edge, index = start, columns[start >> 1] >> 32
        while after[edge] >= 0:
            following, after[edge] = after[edge], -1
            if rows[following] != rows[edge]:
                x = (columns[edge >> 1] & 0xFFFFFFFF) + 1 - (edge & 1)
                corners[corner, 0] = corners[corner + 1, 0] = x
                corners[corner, 1], corners[corner + 1, 1] = rows[edge], rows[following]
                corner += 2
            edge = following
        polygons[polygon, 0], polygons[polygon, 1] = index, piece[start]
        polygons[polygon, 2] = corner
        polygon += 1
    return corners[:corner], polygons[:polygon]

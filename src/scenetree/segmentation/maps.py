"""Trees of segments from a user's own label map or UCM."""

import numpy as np

from scenetree._support.errors import SceneError
from scenetree._support.limits import check_size
from scenetree.segmentation.labels import connected_pieces, facing_pixels, relabel
from scenetree.segmentation.libraries import higra

Tree = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Leaves, parents and altitudes, as `Hierarchy` takes them."""


def tree_of_labels(labels: np.ndarray) -> Tree:
    """One leaf for each distinct value, all under the root."""
    _check_plane(labels, "label map")
    check_size(labels.shape)
    if labels.dtype.kind == "f" and not (np.floor(labels) == labels).all():
        raise SceneError(
            "A label map holds whole numbers. For boundary strengths, use Hierarchy.from_ucm."
        )
    flat = labels.ravel()
    starts = np.flatnonzero(np.concatenate([[True], flat[1:] != flat[:-1]]))
    values, numbers = np.unique(flat[starts], return_inverse=True)
    leaves = np.repeat(numbers.astype(np.int32), np.diff(starts, append=flat.size))
    count = len(values)
    if count == 1:
        return leaves.reshape(labels.shape), np.zeros(1, int), np.zeros(1)
    return leaves.reshape(labels.shape), np.full(count + 1, count), np.append(np.zeros(count), 1)


def tree_of_ucm(ucm: np.ndarray, shape: tuple[int, int] | None) -> Tree:
    """The tree whose cuts are the regions that the map's contours enclose."""
    _check_plane(ucm, "UCM")
    is_double = _is_double(ucm, shape)
    check_size(ucm[1::2, 1::2].shape if is_double else ucm.shape)
    ucm = _unit_strengths(ucm)
    leaves = _leaves_between(ucm) if is_double else _flooded_leaves(ucm)
    first, second = facing_pixels(leaves)
    if not len(first):
        return leaves, np.zeros(1, int), np.zeros(1)
    if is_double:
        (rows, other_rows), (columns, other_columns) = np.divmod([first, second], leaves.shape[1])
        strengths = ucm[rows + other_rows + 1, columns + other_columns + 1]
    else:
        strengths = np.maximum(ucm.take(first), ucm.take(second))
    # Only the weakest crossing between two leaves matters.
    count = int(leaves.max()) + 1
    pairs = leaves.take(first) * np.int64(count) + leaves.take(second)
    pairs, edges = np.unique(pairs, return_inverse=True)
    weakest = np.ones(len(pairs), np.float32)
    np.minimum.at(weakest, edges, strengths)
    graph = higra.UndirectedGraph(count)
    graph.add_edges(*np.divmod(pairs, count))
    tree, altitudes = higra.quasi_flat_zone_hierarchy(graph, weakest)
    return leaves, tree.parents(), altitudes


def _check_plane(values: np.ndarray, kind: str) -> None:
    if values.ndim != 2 or not values.size or values.dtype.kind not in "biuf":
        raise SceneError(
            f"A {kind} is a 2-D array with one number for each pixel; "
            f"this one has shape {values.shape} and type {values.dtype}."
        )


def _is_double(ucm: np.ndarray, shape: tuple[int, int] | None) -> bool:
    if shape is None:
        inside = ucm[1::2, 1::2]
        return all(side % 2 for side in ucm.shape) and inside.size > 0 and not inside.any()
    height, width = shape
    sizes = [(height, width), (2 * height + 1, 2 * width + 1)]
    if ucm.shape not in sizes:
        raise SceneError(
            f"A UCM of this image has shape {sizes[0]} or {sizes[1]}, not {ucm.shape}."
        )
    return ucm.shape == sizes[1]


def _unit_strengths(ucm: np.ndarray) -> np.ndarray:
    full = np.iinfo(ucm.dtype).max if ucm.dtype.kind == "u" and ucm.itemsize <= 2 else 1
    if not (ucm.min() >= 0 and ucm.max() <= full):
        raise SceneError(
            f"A UCM's strengths go from 0 to 1, unless it is uint8 or uint16; these go from "
            f"{ucm.min()} to {ucm.max()}. For segment numbers, use Hierarchy.from_labels."
        )
    return np.divide(ucm, full, dtype=np.float32, order="C")


def _leaves_between(ucm: np.ndarray) -> np.ndarray:
    """The pixels of a double-size map, joined wherever no contour passes between them."""
    is_open = ucm == 0
    is_open[::2, ::2] = False
    is_open[1::2, 1::2] = True
    return tree_of_labels(connected_pieces(is_open)[0][1::2, 1::2])[0]


def _flooded_leaves(ucm: np.ndarray) -> np.ndarray:
    """The flat minima of an image-size map, each grown uphill over the contours' own pixels."""
    zones, areas, _ = connected_pieces(ucm)
    first, second = facing_pixels(zones)
    is_minimum = np.ones(len(areas), bool)
    is_minimum[zones.take(np.where(ucm.take(first) > ucm.take(second), first, second))] = False
    numbers = np.where(is_minimum, np.cumsum(is_minimum) - 1, -1).astype(np.int32)
    leaves = np.pad(relabel(zones, numbers), 1, constant_values=-2)
    heights, flat = np.pad(ucm, 1).ravel(), leaves.ravel()
    # A contour is drawn on the pixels above and to the left of it, so those neighbours go first.
    steps = np.array([-leaves.shape[1], -1, 1, leaves.shape[1]])
    waiting = np.flatnonzero(flat == -1)
    while len(waiting):
        claims = np.full(len(waiting), -1, np.int32)
        for step in steps[::-1]:
            offers = flat[waiting + step]
            is_downhill = (offers >= 0) & (heights[waiting + step] <= heights[waiting])
            claims = np.where(is_downhill, offers, claims)
        flat[waiting] = claims
        beside = (waiting[claims >= 0, None] + steps).ravel()
        waiting = np.unique(beside[flat[beside] == -1])
    return leaves[1:-1, 1:-1].copy()

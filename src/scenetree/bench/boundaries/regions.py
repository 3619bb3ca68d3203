"""Covering, Rand index and variation of information, for every cut of a hierarchy at once."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numba
import numpy as np

from scenetree.scene.scene import Scene
from scenetree.scene.tree import ROOT


class Merges(NamedTuple):
    """Nested segmentations: a label map, and the pairs of labels that are joined at each step."""

    leaves: np.ndarray
    joins: np.ndarray  # rows of (step, label, label), in the order of their steps
    steps: int


def merges_of_labels(labels: np.ndarray) -> Merges:
    """One segmentation."""
    return Merges(_numbered(labels), np.empty((0, 3), np.int64), 1)


def merges_of_tree(
    leaves: np.ndarray, parents: np.ndarray, altitudes: np.ndarray, thresholds: np.ndarray
) -> Merges:
    """The cuts of a tree in which each node forms at its altitude."""
    pairs = np.column_stack([np.arange(len(parents)), parents])
    return _merges(leaves, pairs, altitudes[parents], thresholds)


def merges_of_scene(scene: Scene, thresholds: np.ndarray) -> Merges:
    """The cuts of a scene's UCM: a part joins its whole at the strength of its level."""
    real = [region for region in scene.regions if not region.virtual]
    paths = [[ROOT, *scene.tree.real_path(region.id)] for region in real]
    levels = np.array([len(path) - 1 for path in paths], int)
    deepest = levels.max(initial=1)
    strengths = ((deepest + 1 - levels) / deepest).astype(np.float32)
    ids = np.unique([ROOT, *(region.id for region in real)])
    pairs = ids.searchsorted([path[-2:] for path in paths]).reshape(-1, 2)
    return _merges(ids.searchsorted(scene.render()), pairs, strengths, thresholds)


def merges_of_ucm2(ucm2: np.ndarray, thresholds: np.ndarray) -> Merges:
    """The 8-connected parts of ``ucm2 <= threshold``, at the image's size."""
    from scipy import ndimage

    thresholds = thresholds.astype(ucm2.dtype)
    closed = np.pad(ucm2 > thresholds[0], 1, constant_values=True)
    labels, count = ndimage.label(~closed, np.ones((3, 3)))
    rows, columns = np.nonzero(closed[1:-1, 1:-1])
    steps = thresholds.searchsorted(ucm2[rows, columns]).astype(np.uint16)
    order = np.argsort(steps, kind="stable")
    joins = _open_contours(labels, count, rows[order] + 1, columns[order] + 1, steps[order])
    return Merges(labels[2:-1:2, 2:-1:2], joins, len(thresholds))


def region_scores(merges: Merges, truths: Sequence[np.ndarray]) -> np.ndarray:
    """Covering, Rand index and variation of information (rows) at each step (columns).

    Each is the mean over the true label maps.
    """
    leaves = merges.leaves.ravel()
    label_count = int(max(leaves.max(), merges.joins[:, 1:].max(initial=0))) + 1
    leaf_changes = leaves[1:] != leaves[:-1]
    tables = []
    for truth in truths:
        labels = truth.ravel()
        starts = np.flatnonzero(np.append(True, leaf_changes | (labels[1:] != labels[:-1])))
        regions = np.unique(labels[starts], return_inverse=True)[1]
        cells, cell_of_run = np.unique(regions * label_count + leaves[starts], return_inverse=True)
        overlaps = np.bincount(cell_of_run, np.diff(starts, append=len(labels)))
        true_regions, cell_leaves = np.divmod(cells, label_count)
        ends = np.bincount(true_regions).cumsum()
        tables.append(_scores(merges.joins, merges.steps, label_count, ends, cell_leaves, overlaps))
    return np.mean(tables, axis=0)


def _merges(
    leaves: np.ndarray, pairs: np.ndarray, strengths: np.ndarray, thresholds: np.ndarray
) -> Merges:
    steps = thresholds.astype(strengths.dtype).searchsorted(strengths)
    joins = np.column_stack([steps, pairs])
    return Merges(leaves, joins[np.argsort(steps, kind="stable")], len(thresholds))


def _numbered(labels: np.ndarray) -> np.ndarray:
    if labels.min() >= 0 and labels.max() <= labels.size:
        return labels.astype(np.int32)
    return np.unique(labels, return_inverse=True)[1].reshape(labels.shape).astype(np.int32)


@numba.njit(inline="always")
def _root(owners: np.ndarray, label: Any) -> int:
    while owners[label] != label:
        owners[label] = owners[owners[label]]
        label = owners[label]
    return label


@numba.njit(cache=True, nogil=True)
def _open_contours(
    labels: np.ndarray, count: int, rows: np.ndarray, columns: np.ndarray, steps: np.ndarray
) -> np.ndarray:
    """Give the contour pixels a label each, weakest first, and list the joins that this makes."""
    owners = np.arange(count + 1 + len(rows))
    joins = np.empty((len(owners), 3), np.int64)
    joined = 0
    for pixel in range(len(rows)):
        own = 0
        for row in range(rows[pixel] - 1, rows[pixel] + 2):
            for column in range(columns[pixel] - 1, columns[pixel] + 2):
                other = _root(owners, np.int64(labels[row, column]))
                if not own:
                    own = other
                elif other and other != own:
                    owners[other] = own
                    joins[joined, 0], joins[joined, 1], joins[joined, 2] = steps[pixel], own, other
                    joined += 1
        if not own:
            count += 1
            own = count
        labels[rows[pixel], columns[pixel]] = own
    return joins[:joined]


@numba.njit(cache=True, nogil=True, error_model="numpy")
def _scores(
    joins: np.ndarray,
    steps: int,
    label_count: int,
    ends: np.ndarray,
    leaves: np.ndarray,
    overlaps: np.ndarray,
) -> np.ndarray:
    """Score a table of overlaps whose cells are grouped by true region; ``ends`` ends each."""
    scores = np.empty((3, steps))
    owners = np.arange(label_count)
    areas, shared = np.zeros(label_count), np.zeros(label_count)
    total = 0.0
    for cell in range(len(leaves)):
        areas[leaves[cell]] += overlaps[cell]
        total += overlaps[cell]
    joined = 0
    for step in range(steps):
        while joined < len(joins) and joins[joined, 0] <= step:
            one, other = _root(owners, joins[joined, 1]), _root(owners, joins[joined, 2])
            if one != other:
                owners[one] = other
                areas[other] += areas[one]
            joined += 1
        covered = disagreements = information = 0.0
        start = 0
        for end in ends:
            true_area = best = 0.0
            for cell in range(start, end):
                shared[_root(owners, leaves[cell])] += overlaps[cell]
                true_area += overlaps[cell]
            for cell in range(start, end):
                segment = _root(owners, leaves[cell])
                both = shared[segment]
                if both:
                    shared[segment] = 0
                    best = max(best, both / (true_area + areas[segment] - both))
                    disagreements += both * (true_area + areas[segment] - 2 * both)
                    information += both * np.log2(true_area * areas[segment] / both**2)
            covered += true_area * best
            start = end
        scores[0, step] = covered / total
        scores[1, step] = 1 - disagreements / max(total * (total - 1), 1)
        scores[2, step] = information / total
    return scores

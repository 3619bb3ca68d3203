"""From SAM's coarse logits to a mask at full resolution, in time that follows its outline."""

import numpy as np
from scipy import ndimage

from scenetree.scene.mask import Box, Mask, Shape
from scenetree.scene.runs import LabelRuns, label_runs
from scenetree.segmentation.hierarchy import Hierarchy

FAINT = 0.05
"""Boundaries up to this altitude are not fitted to, as they only make an outline ragged."""
DOUBT = 1.25
"""Where a logit is nearer to 0 than this, the segments may overrule it."""
MAJORITY = 0.6
"""The share of a segment that must lie on one side of the outline for the rest to follow."""
SPECK = 0.01
"""Islands and holes are dropped if under this share of the answer's area, and in doubt."""
SPECK_DOUBT = 2.0


def without_specks(logits: np.ndarray, clicked: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """Logits without their small, doubtful islands and holes, but for those at `clicked` cells."""
    least_area = SPECK * np.count_nonzero(logits > 0)
    for sign in (1, -1):
        pieces, _ = ndimage.label(sign * logits > 0)
        is_speck = np.bincount(pieces.ravel()) < least_area
        is_speck[pieces[sign * logits > SPECK_DOUBT]] = is_speck[pieces[clicked]] = False
        is_speck[0] = False
        logits = np.where(is_speck[pieces], np.float32(-sign * DOUBT), logits)
    return logits


def level_set(logits: np.ndarray, level: float, window: Box, shape: Shape) -> Mask:
    """Where `logits`, stretched bilinearly over `window`, are above `level`."""
    top, left, bottom, right = window
    cells_down, cells_across = logits.shape
    # A row below the level at the top and at the foot closes every run.
    heights = np.pad(logits - np.float32(level), ((1, 1), (0, 0)), constant_values=-1)
    heights = np.hstack([heights, heights[:, -1:]])
    over = heights > 0
    corner = over[:-1, :-1]
    crossed = (corner != over[1:, :-1]) | (corner != over[:-1, 1:]) | (corner != over[1:, 1:])
    cell_rows, cell_columns = np.nonzero(crossed)

    # Pair each square of logits that the outline crosses with the columns of pixels in it.
    across = (np.arange(right - left) + 0.5) * cells_across / (right - left) - 0.5
    across = across.clip(0, cells_across - 1)
    firsts = across.searchsorted(np.arange(cells_across + 1))
    counts = np.diff(firsts)[cell_columns]
    skips = firsts[cell_columns] - (counts.cumsum() - counts)
    columns = np.arange(counts.sum()) + skips.repeat(counts)
    cell_rows, cell_columns = cell_rows.repeat(counts), cell_columns.repeat(counts)

    # Down a column of pixels the logits are piecewise linear, so the crossings can be solved.
    share = across[columns] - cell_columns
    above, below = (
        heights[rows, cell_columns] * (1 - share) + heights[rows, cell_columns + 1] * share
        for rows in (cell_rows, cell_rows + 1)
    )
    crosses = (above > 0) != (below > 0)
    above, below, cell_rows, columns = (x[crosses] for x in (above, below, cell_rows, columns))
    down = (cell_rows - 0.5 + above / (above - below)) / cells_down
    down[cell_rows == 0], down[cell_rows == cells_down] = 0, 1
    rows = np.ceil(down * (bottom - top) - 0.5).astype(int)
    return Mask.from_edges(np.sort((columns + left) * shape[0] + top + rows), shape)


class Segments:
    """A hierarchy's fine segments as runs over the whole image. Label 0 is outside its window."""

    def __init__(self, hierarchy: Hierarchy, shape: Shape) -> None:
        top, left, bottom, right = hierarchy.box
        labels = np.zeros(shape, np.int32)
        np.add(hierarchy.cut(FAINT), 1, out=labels[top:bottom, left:right])
        self.runs: LabelRuns = label_runs(labels)
        self.ends = np.append(self.runs.starts, labels.size)
        self.areas = np.bincount(self.runs.labels, np.diff(self.ends))

    def overlaps(self, mask: Mask) -> np.ndarray:
        """The number of the mask's pixels with each label."""
        if not mask:
            return np.zeros_like(self.areas)
        lengths = np.diff(mask.edges, prepend=0)
        lengths[0::2] = 0
        covered_before = np.interp(self.ends, mask.edges, lengths.cumsum())
        return np.bincount(self.runs.labels, np.diff(covered_before))

    def fit(self, logits: np.ndarray, window: Box) -> Mask:
        """The logits' mask, moved to nearby boundaries between segments where it is in doubt."""
        sure, likely, possible = (
            level_set(logits, level, window, self.runs.shape) for level in (DOUBT, 0, -DOUBT)
        )
        inside = self.overlaps(likely)
        joins, drops = inside > MAJORITY * self.areas, inside < (1 - MAJORITY) * self.areas
        joins[0] = drops[0] = False
        gained = self.runs.where(joins, possible - likely)
        lost = self.runs.where(drops, likely - sure)
        return (likely | gained) - lost

"""The snapping brush in the hand of someone who knows the truth."""

from typing import NamedTuple

import higra
import numpy as np

from scenetree.segmentation.hierarchy import Hierarchy


class Snap(NamedTuple):
    """A click that adds or removes one segment, and the IoU that it leads to."""

    node: int
    adds: bool
    iou: float


class Brush:
    """Finds the best snaps, and tracks which scales would have allowed all since the last change.

    Parameters
    ----------
    hierarchy : Hierarchy
    truth : (height, width) array of bool
    scale : float or None
        The only threshold that the brush may be set to.
    """

    def __init__(self, hierarchy: Hierarchy, truth: np.ndarray, scale: float | None) -> None:
        self.hierarchy, self.truth = hierarchy, truth
        self.tree = higra.Tree(hierarchy.parents)
        self.true_areas = self._areas(truth)
        # A segment is under the brush from the altitude where it forms to where its parent does.
        self.forms = hierarchy.altitudes
        self.ends = np.append(hierarchy.altitudes[hierarchy.parents[:-1]], np.inf)
        self.offered = self.forms < self.ends
        if scale is not None:
            self.offered = (self.forms <= scale) & (scale < self.ends)
        self.fixed = scale is not None
        self.scales = (0.0, 0.0)

    def best_snap(self, region: np.ndarray) -> Snap | None:
        """The snap that raises IoU most, if any raises it."""
        right, wrong = self._areas(region & self.truth), self._areas(region & ~self.truth)
        missed = self.true_areas - right
        clear = self.hierarchy.areas - self.true_areas - wrong
        shared, joint = right[-1], self.true_areas[-1] + wrong[-1]
        ious = np.stack([(shared - right) / (joint - wrong), (shared + missed) / (joint + clear)])
        ious *= self.offered
        adds, node = np.unravel_index(ious.argmax(), ious.shape)
        best = float(ious[adds, node])
        return Snap(int(node), bool(adds), best) if best > shared / joint else None

    def apply(self, snap: Snap, region: np.ndarray) -> tuple[np.ndarray, bool]:
        """The region after a snap, and whether the scale had to be set for it."""
        needed = (self.forms[snap.node], self.ends[snap.node])
        common = (max(self.scales[0], needed[0]), min(self.scales[1], needed[1]))
        changed = bool(common[0] >= common[1]) and not self.fixed
        self.scales = needed if changed else common
        segment = self.hierarchy.mask(snap.node)
        return region | segment if snap.adds else region & ~segment, changed

    def _areas(self, pixels: np.ndarray) -> np.ndarray:
        counts = np.bincount(self.hierarchy.leaves[pixels], minlength=self.hierarchy.leaf_count)
        return higra.accumulate_sequential(self.tree, counts, higra.Accumulators.sum)

"""Scores a proposed scene against the true one, and counts the actions that would correct it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from scenetree.bench.annotator import MAX_CLICKS, Brush, iou
from scenetree.scene import Mask, Region, Scene
from scenetree.segmentation.hierarchy import Hierarchy

GOAL = 0.8


@dataclass
class ProposalScores:
    """Totals over photos, by name, of what is seen of each region.

    Attributes
    ----------
    names : sequence of str
        The names that count. Other regions matter only as parents.
    """

    names: Sequence[str]
    _totals: dict[tuple[str, str], float] = field(
        default_factory=lambda: defaultdict(float), init=False
    )
    _parents: list[bool] = field(default_factory=list, init=False)

    def add(self, proposal: Scene, truth: Scene, ignored: Mask | None = None) -> None:
        """Count one photo, leaving out the ``ignored`` pixels."""
        ignored = ignored or Mask.empty(truth.shape)
        for name in self.names:
            found, true = (
                {r: mask for r in scene.find(name) if (mask := r.visible_extent - ignored)}
                for scene in (proposal, truth)
            )
            one, other = (Mask.union(each.values(), truth.shape) for each in (found, true))
            self._totals[name, "shared"] += (one & other).area
            self._totals[name, "joint"] += (one | other).area
            self._totals[name, "regions"] += len(found) + len(true)
            for region, mask in found.items():
                for twin, true_mask in true.items():
                    if (fit := mask.iou(true_mask)) > 0.5:
                        self._totals[name, "overlap"] += fit
                        self._parents.append(_same_parent(region, twin))

    @property
    def ious(self) -> dict[str, float]:
        """Of each name that was proposed or true anywhere."""
        totals = self._totals
        return {
            n: totals[n, "shared"] / totals[n, "joint"] for n in self.names if totals[n, "joint"]
        }

    @property
    def mean_iou(self) -> float:
        return float(np.mean([*self.ious.values()]))

    @property
    def panoptic_quality(self) -> float:
        """As Kirillov et al. (2019) define it, averaged over the names."""
        qualities = [
            2 * self._totals[name, "overlap"] / self._totals[name, "regions"] for name in self.ious
        ]
        return float(np.mean(qualities))

    @property
    def right_parents(self) -> float:
        """Of the regions found, the share whose parent matches too, by name and IoU over 0.5."""
        return float(np.mean(self._parents or [False]))


def _same_parent(region: Region, twin: Region) -> bool:
    if region.parent is None or twin.parent is None:
        return region.parent is twin.parent
    fit = region.parent.visible_extent.iou(twin.parent.visible_extent)
    return region.parent.name == twin.parent.name and fit > 0.5


class Actions(NamedTuple):
    """What it took to finish a photo. ``unfinished`` counts regions that missed the goal."""

    clicks: int = 0
    names: int = 0
    deletions: int = 0
    accepts: int = 0
    unfinished: int = 0

    @property
    def total(self) -> int:
        return self.clicks + self.names + self.deletions + self.accepts


def simulate_corrections(
    truths: Iterable[Region], proposals: Iterable[Region], hierarchy: Hierarchy, goal: float = GOAL
) -> Actions:
    """Bring each true region to the goal's IoU by clicks, and name it.

    Each click is the better of a snap to the hierarchy and a dab of the round brush.
    A region starts from the proposal that overlaps it most, unless deleting that and starting
    afresh is cheaper. Editing a proposal accepts it; each untouched one costs an accept, and each
    unused one a deletion. With no proposals, this is the cost of annotating from nothing.
    """
    waiting, unused = [each for each in truths if each.visible_extent], list(proposals)
    pairs = [(t.visible_extent.iou(p.visible_extent), t, p) for t in waiting for p in unused]
    starts: dict[Region, Region] = {}
    for fit, truth, proposal in sorted(pairs, key=lambda pair: -pair[0]):
        if fit and truth not in starts and proposal not in starts.values():
            starts[truth] = proposal
    rows = [Actions()]
    for truth in waiting:
        pixels, kept = truth.visible_mask, None
        if (start := starts.get(truth)) is not None:
            clicks, missed = _clicks(start.visible_mask, pixels, hierarchy, goal)
            renamed = int(start.name != truth.name)
            kept = Actions(clicks, renamed, 0, int(not clicks and not renamed), missed)
        # Starting afresh takes a deletion, a click and a name at least.
        if kept is None or kept.total > 3:
            clicks, missed = _clicks(np.zeros_like(pixels), pixels, hierarchy, goal)
            afresh = Actions(clicks, 1, int(kept is not None), 0, missed)
            kept = min(kept or afresh, afresh, key=lambda each: each.total)
        rows.append(kept)
    rows.append(Actions(deletions=len(unused) - len(starts)))
    return Actions(*np.sum(rows, axis=0).tolist())


def _clicks(
    region: np.ndarray, truth: np.ndarray, hierarchy: Hierarchy, goal: float
) -> tuple[int, bool]:
    """The clicks, which are all that are allowed if the goal is missed, and whether it is."""
    brush = Brush(hierarchy, truth, None)
    for clicks in range(MAX_CLICKS + 1):
        if iou(region, truth) >= goal:
            return clicks, False
        options = _dabs(region, truth)
        if (snap := brush.best_snap(region)) is not None:
            options.append(brush.apply(snap, region)[0])
        region = max(options, key=lambda each: iou(each, truth))
    return MAX_CLICKS, True


def _dabs(region: np.ndarray, truth: np.ndarray) -> list[np.ndarray]:
    """The region after one touch of a round brush, and after one of a round eraser.

    Each is centred deepest in the error, and is as large as it can be without doing harm.
    """
    [box] = ndimage.find_objects((region | truth).view(np.uint8))
    rows, columns = np.indices(truth[box].shape, sparse=True)
    options = []
    for paints in (True, False):
        harmless = truth[box] == paints
        if (error := harmless & (region[box] != paints)).any():
            depth = ndimage.distance_transform_cdt(np.pad(error, 1))[1:-1, 1:-1]
            row, column = np.unravel_index(depth.argmax(), depth.shape)
            squares = (rows - row) ** 2 + (columns - column) ** 2
            options.append(region.copy())
            options[-1][box][squares < squares[~harmless].min(initial=squares.max() + 1)] = paints
    return options

"""Scores a proposed scene against the true one, and counts the actions that would correct it."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from scenetree.bench.annotator import MAX_CLICKS, Brush, iou
from scenetree.scene import Mask, Region, Scene
from scenetree.scene.matching import match_masks
from scenetree.segmentation.hierarchy import Hierarchy

HIT = 0.7
"""The IoU from which an outline is right."""
_SAME_THING = 0.5
_PARTLY_HIDDEN = 0.95


@dataclass
class ProposalScores:
    """Totals over photos, of what is seen of each region.

    Attributes
    ----------
    left_out : collection of str
        The names of regions that matter only as parents.
    weights, hits : list
        For each proposal, its weight, and whether it has a true region's name and outline.
    hidden_ious : dict
        By name: for each partly hidden region that was found, the IoU of the full extents.
    """

    left_out: Collection[str] = ()
    weights: list[float] = field(default_factory=list)
    hits: list[bool] = field(default_factory=list)
    hidden_ious: defaultdict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    _true: int = 0
    _shared: Counter[str] = field(default_factory=Counter)
    _joint: Counter[str] = field(default_factory=Counter)
    _parents: list[bool] = field(default_factory=list)

    def add(self, proposal: Scene, truth: Scene, ignored: Mask | None = None) -> None:
        """Count one photo, leaving out the ``ignored`` pixels."""
        ignored = ignored or Mask.empty(truth.shape)
        names = {region.name for region in (*proposal.regions, *truth.regions)}
        for name in sorted(names - {*self.left_out}):
            found, true = (
                {
                    r: mask
                    for r in scene.regions
                    if r.name == name and (mask := r.visible_extent - ignored)
                }
                for scene in (proposal, truth)
            )
            one, other = (Mask.union(each.values(), truth.shape) for each in (found, true))
            if name:
                self._shared[name] += one.shared_area(other)
                self._joint[name] += (one | other).area
            regions, twins, hits = [*found], [*true], [False] * len(found)
            for index, at, fit in match_masks([*found.values()], [*true.values()], _SAME_THING):
                region, twin, hits[index] = regions[index], twins[at], fit >= HIT
                self._parents.append(_same_parent(region, twin))
                if twin.visible_extent.area < _PARTLY_HIDDEN * twin.extent.area:
                    self.hidden_ious[name].append(region.extent.iou(twin.extent))
            self.weights += [region.attributes.get("weight", 1) for region in regions]
            self.hits += hits
            self._true += len(true)

    @property
    def f_score(self) -> float:
        """Twice the hits, over the number proposed plus the number true."""
        return 2 * sum(self.hits) / max(len(self.hits) + self._true, 1)

    @property
    def best_f_score(self) -> float:
        """F without the proposals under some weight, which is chosen in hindsight."""
        hits = np.array(self.hits, int)[np.argsort(self.weights, kind="stable")[::-1]].cumsum()
        return float((2 * hits / (np.arange(len(hits)) + 1 + self._true)).max(initial=0))

    @property
    def mean_iou(self) -> float:
        """Over the names that were proposed or true anywhere."""
        return float(np.mean([self._shared[name] / area for name, area in (+self._joint).items()]))

    @property
    def calibration_error(self) -> float:
        """The mean gap between weight and share of hits, in ten bins of weight."""
        bins = (np.array(self.weights) * 10).astype(int).clip(0, 9)
        gaps = np.bincount(bins, np.subtract(self.weights, self.hits))
        return float(np.abs(gaps).sum() / max(len(bins), 1))

    @property
    def right_parents(self) -> float:
        """Of the regions found, the share whose parent matches too, by name and IoU over 0.5."""
        return float(np.mean(self._parents or [False]))


def _same_parent(region: Region, twin: Region) -> bool:
    if region.parent is None or twin.parent is None:
        return region.parent is twin.parent
    fit = region.parent.visible_extent.iou(twin.parent.visible_extent)
    return region.parent.name == twin.parent.name and fit > _SAME_THING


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
    truths: Iterable[Region], proposals: Iterable[Region], hierarchy: Hierarchy, goal: float = HIT
) -> Actions:
    """Bring each true region to the goal's IoU by clicks, and name it.

    Each click is the better of a snap to the hierarchy and a dab of the round brush.
    A region starts from the proposal that is matched to it, unless deleting that and starting
    afresh is cheaper. Editing a proposal accepts it; each untouched one costs an accept, and each
    unused one a deletion. With no proposals, this is the cost of annotating from nothing.
    """
    waiting, unused = [each for each in truths if each.visible_extent], list(proposals)
    first, second = ([each.visible_extent for each in side] for side in (waiting, unused))
    starts = {waiting[one]: unused[other] for one, other, _ in match_masks(first, second, 1e-9)}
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

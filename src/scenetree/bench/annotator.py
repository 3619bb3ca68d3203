"""A simulated annotator, who outlines a known region with the editor's tools and counts clicks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import higra
import numpy as np
from scipy import ndimage

from scenetree._support.errors import SceneError
from scenetree.scene.mask import Mask
from scenetree.segmentation.hierarchy import Hierarchy

if TYPE_CHECKING:
    from scenetree.segmentation.prompts import ClickTool

GOAL = 0.9
MAX_CLICKS = 20
PATIENCE = 2
"""With both tools, the brush takes over after this many prompts that did not help."""


class Move(NamedTuple):
    """The region after one click, and the changes of scale that the click needed."""

    region: np.ndarray
    scale_changes: int


@dataclass(frozen=True)
class Attempt:
    """What it cost to outline one region.

    Attributes
    ----------
    ious : tuple of float
        The IoU with the truth after each click.
    scale_changes : int
        How often the brush was set to another scale, plus the steps through SAM's answers.
    reached : bool
        Whether the last IoU meets the goal.
    clicks : int
        The clicks made, or all that were allowed if the goal was not reached.
    """

    ious: tuple[float, ...]
    scale_changes: int
    reached: bool
    clicks: int


class Effort(NamedTuple):
    """Means over attempts.

    Attributes
    ----------
    clicks, scale_changes : float
    never : float
        The share of attempts that do not reach the goal.
    """

    clicks: float
    scale_changes: float
    never: float

    @classmethod
    def of(cls, attempts: Iterable[Attempt]) -> "Effort":
        """Average some `attempts`, as `simulate` returns them."""
        rows = [(each.clicks, each.scale_changes, not each.reached) for each in attempts]
        if not rows:
            raise SceneError("There are no attempts to average.")
        return cls(*np.mean(rows, axis=0).tolist())

    def __str__(self) -> str:
        return (
            f"{self.clicks:.2f} clicks, {self.scale_changes:.2f} changes of scale, "
            f"{self.never:.1%} never reached"
        )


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


def target_regions(segmentation: np.ndarray) -> list[np.ndarray]:
    """The up to four largest regions of a label map that cover 1% to 50% of it."""
    labels, areas = np.unique(segmentation, return_counts=True)
    fits = (areas >= 0.01 * segmentation.size) & (areas <= 0.5 * segmentation.size)
    largest = labels[fits][np.argsort(-areas[fits], kind="stable")[:4]]
    return [segmentation == label for label in largest]


def simulate(
    truth: np.ndarray,
    hierarchy: Hierarchy | None = None,
    tool: "ClickTool | None" = None,
    *,
    scale: float | None = None,
    step: bool = True,
    goal: float = GOAL,
    max_clicks: int = MAX_CLICKS,
) -> Attempt:
    """Outline a region by snapping, with the click tool, or with both.

    A snap adds or removes the segment that helps IoU most, which the brush shows before the
    click. The click tool is aimed deepest inside the largest error, and its answer is unknown
    until the click is paid for. With both, the annotator prompts until one snap would reach the
    goal. After two prompts that did not help, it undoes back to the best outline and snaps from
    there; the undone clicks count.

    Parameters
    ----------
    truth : (height, width) array of bool, or Mask
        The region to outline.
    hierarchy : Hierarchy, optional
        What the brush snaps to.
    tool : ClickTool, optional
        The click tool, for the same image.
    scale : float, optional
        Keep the brush at this threshold. By default it takes a segment of any scale.
    step : bool
        Whether to step through the click tool's answers to the best one.
    goal : float
        The IoU at which to stop.
    max_clicks : int
        When to give up.

    Returns
    -------
    Attempt
        With ``clicks``, ``scale_changes``, ``reached``, and the IoU after each click in ``ious``.

    Examples
    --------
    >>> hierarchy = Hierarchy([[0, 1, 2]], [3, 3, 4, 4, 4], [0, 0, 0, 0.25, 0.75])
    >>> simulate([[False, True, True]], hierarchy).clicks
    2
    """
    truth = np.asarray(truth, bool)
    if not isinstance(hierarchy, Hierarchy | None):
        raise SceneError(f"hierarchy is what st.segment gives, not a {type(hierarchy).__name__}.")
    if not (0 < goal <= 1 and max_clicks >= 1):
        raise SceneError("goal is an IoU above 0 and at most 1, and max_clicks is 1 or more.")
    if not truth.any():
        raise SceneError("The region to outline is empty.")
    for shape in (hierarchy and hierarchy.shape, tool and tool.encoding.shape):
        if shape and shape != truth.shape:
            raise SceneError(f"The region has shape {truth.shape}, but the image has {shape}.")
    if hierarchy and tool:
        moves = _with_both(_prompting(truth, tool, step), Brush(hierarchy, truth, scale), goal)
    elif hierarchy:
        moves = _snapping(Brush(hierarchy, truth, scale), np.zeros_like(truth))
    elif tool:
        moves = _prompting(truth, tool, step)
    else:
        raise SceneError("The annotator needs a hierarchy to snap to, a click tool, or both.")
    ious, scale_changes = [], 0
    for move in islice(moves, max_clicks):
        ious.append(iou(move.region, truth))
        scale_changes += move.scale_changes
        if ious[-1] >= goal:
            return Attempt(tuple(ious), scale_changes, True, len(ious))
    return Attempt(tuple(ious), scale_changes, False, max_clicks)


def iou(region: np.ndarray, truth: np.ndarray) -> float:
    return float(np.count_nonzero(region & truth) / np.count_nonzero(region | truth))


def deepest_error(region: np.ndarray, truth: np.ndarray) -> tuple[int, int, bool]:
    """The pixel deepest inside the largest connected error, and whether it belongs in the truth."""
    (near,) = ndimage.find_objects((region ^ truth).view(np.uint8))
    region, truth = region[near], truth[near]
    missed, count = ndimage.label(truth & ~region)
    extra, _ = ndimage.label(region & ~truth)
    errors = np.where(extra, extra + count, missed)
    largest = np.bincount(errors.ravel())[1:].argmax() + 1
    rows, columns = box = ndimage.find_objects(errors, largest)[-1]
    depth = ndimage.distance_transform_edt(np.pad(errors[box] == largest, 1))
    row, column = np.unravel_index(depth.argmax(), depth.shape)
    top, left = near[0].start + rows.start - 1, near[1].start + columns.start - 1
    return int(top + row), int(left + column), bool(largest <= count)


def _snapping(brush: Brush, region: np.ndarray) -> Iterator[Move]:
    while snap := brush.best_snap(region):
        region, changed = brush.apply(snap, region)
        yield Move(region, changed)


def _prompting(truth: np.ndarray, tool: "ClickTool", step: bool) -> Iterator[Move]:
    outline, region, wanted = tool.start(), np.zeros_like(truth), Mask.from_array(truth)
    while True:
        outline = outline.click(*deepest_error(region, truth))
        # The answers form a ring, and each is reached by the shorter way round.
        turns = (0, 1, -1, 2)[: outline.count if step else 1]
        answers = [outline.step(turn) for turn in turns]
        best = int(np.argmax([answer.mask.iou(wanted) for answer in answers]))
        outline, region = answers[best], answers[best].mask.to_array()
        yield Move(region, abs(turns[best]))


def _with_both(prompts: Iterator[Move], brush: Brush, goal: float) -> Iterator[Move]:
    """Prompt until one snap would finish the job or patience runs out, then snap."""
    regions, ious, failures = [np.zeros_like(brush.truth)], [0.0], 0
    while True:
        snap = brush.best_snap(regions[-1])
        if snap and snap.iou >= goal:
            start = regions[-1]
            break
        if snap and failures >= PATIENCE:
            start = regions[np.argmax(ious)]
            break
        move = next(prompts)
        regions.append(move.region)
        ious.append(iou(move.region, brush.truth))
        failures += ious[-1] <= ious[-2]
        yield move
    yield from _snapping(brush, start)

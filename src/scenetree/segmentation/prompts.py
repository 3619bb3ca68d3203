"""Click to segment: SAM's answers to clicks and a box, as masks."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from scenetree._support.errors import SceneError
from scenetree.models import sam
from scenetree.models.pixels import box_edges
from scenetree.models.sam import Encoding
from scenetree.scene.mask import Box, Mask, Shape, as_mask
from scenetree.scene.shaping import filled

SAME_ANSWER = 0.95
"""Answers that overlap by more than this IoU are offered once."""
SPECK = 0.01
"""Islands and holes are dropped if under this share of the answer's area, and in doubt."""
SPECK_DOUBT = 2.0
_SURE = 8


class Click(NamedTuple):
    """A pixel that is to be inside the outline, if positive, or outside it."""

    row: int
    column: int
    positive: bool


class _Answer(NamedTuple):
    logits: np.ndarray
    score: float
    mask: Mask | None = None
    """Its exact pixels, if it did not come from SAM."""


class ClickTool:
    """Outlines things in one image.

    Parameters
    ----------
    encoding : Encoding
        From `scenetree.models.sam.encode`.
    """

    def __init__(self, encoding: Encoding) -> None:
        if not isinstance(encoding, Encoding):
            raise SceneError("The click tool takes an image's encoding, from models.sam.encode.")
        sam.load()
        self.encoding = encoding

    def start(self, allowed: Mask | ArrayLike | None = None) -> "ClickOutline":
        """An empty outline, whose masks will stay inside `allowed`, such as a parent's mask."""
        return ClickOutline(
            self, None if allowed is None else as_mask(allowed, self.encoding.shape)
        )


@dataclass(frozen=True, eq=False)
class ClickOutline:
    """The prompts so far and their answers. It never changes, so an earlier one undoes a click.

    Attributes
    ----------
    clicks : tuple of (row, column, positive)
    box : (top, left, bottom, right) or None
    index : int
        Which of the `count` answers is shown. They go from the smallest to the largest.
    """

    tool: ClickTool = field(repr=False)
    allowed: Mask | None = field(repr=False)
    clicks: tuple[Click, ...] = ()
    box: Box | None = None
    index: int = 0
    _answers: tuple[_Answer, ...] = field(default=(), repr=False)

    @property
    def count(self) -> int:
        """How many different answers there are to step through."""
        return len(self._answers)

    @cached_property
    def mask(self) -> Mask:
        """The answer that is shown, at the image's size."""
        if not self._answers:
            return Mask.empty(self.tool.encoding.shape)
        logits, _, mask = self._answers[self.index]
        if mask is None:
            window, shape = self.tool.encoding.window, self.tool.encoding.shape
            mask = level_set(without_specks(logits, self._clicked_cells()), window, shape)
        return mask if self.allowed is None else mask & self.allowed

    @property
    def score(self) -> float:
        """The IoU that SAM expects of the answer that is shown."""
        return self._answers[self.index].score if self._answers else 0.0

    def click(self, row: float, column: float, positive: bool = True) -> "ClickOutline":
        """Include the thing at a pixel or, if not `positive`, leave it out."""
        top, left, bottom, right = self.tool.encoding.window
        if not (top <= row < bottom and left <= column < right):
            raise SceneError(f"Row {row}, column {column} is outside the part that was encoded.")
        clicks = (*self.clicks, Click(int(row), int(column), bool(positive)))
        answered = replace(self, clicks=clicks)._answered(refine=True)
        offered = self._answers[self.index].mask if self._answers else None
        if offered and offered.area == np.subtract(offered.box[2:], offered.box[:2]).prod():
            hints = [m.box for m in (answered.step(n).mask for n in range(answered.count)) if m]
            top, left, bottom, right = _corrected_box(offered.box, clicks, hints)
            return answered.offering(filled((top, left, bottom, right), offered.shape))
        return answered

    def with_box(self, box: Box) -> "ClickOutline":
        """Outline what fills a box, (top, left, bottom, right). It replaces any earlier box."""
        window = np.reshape(self.tool.encoding.window, (2, 2))
        corners = np.sort(box_edges(box).reshape(2, 2), axis=0).clip(*window).round()
        if not (corners[0] < corners[1]).all():
            raise SceneError(f"The box {box} holds no pixel of the part that was encoded.")
        return replace(self, box=tuple(corners.astype(int).ravel().tolist()))._answered(
            refine=False
        )

    def step(self, steps: int = 1) -> "ClickOutline":
        """The next larger answer, or smaller if `steps` is negative. It wraps round at the ends."""
        return replace(self, index=(self.index + steps) % max(self.count, 1))

    def offering(self, mask: Mask) -> "ClickOutline":
        """With `mask` among the answers, and shown. Clicks correct it, and keep a box a box."""
        mask = as_mask(mask, self.tool.encoding.shape)
        for outline in map(self.step, range(self.count)):
            if outline.mask == mask:
                return outline
        logits = np.where(self._cells(mask), _SURE, -_SURE).astype(np.float32)
        answers = [*self._answers, _Answer(logits, 1, mask)]
        order = np.argsort([np.count_nonzero(each.logits > 0) for each in answers]).tolist()
        by_size = tuple(answers[at] for at in order)
        return replace(self, _answers=by_size, index=order.index(len(answers) - 1))

    def _answered(self, refine: bool) -> "ClickOutline":
        if self.box is None and not any(click.positive for click in self.clicks):
            return self
        points = [(click.row + 0.5, click.column + 0.5) for click in self.clicks]
        labels = [sam.INSIDE if click.positive else sam.OUTSIDE for click in self.clicks]
        if self.box is not None:
            points += [self.box[:2], self.box[2:]]
            labels += [sam.TOP_LEFT, sam.BOTTOM_RIGHT]
        previous = self._answers[self.index].logits if refine and self._answers else None
        logits, scores = sam.decode(
            self.tool.encoding, np.array(points), np.array(labels), previous
        )
        wanted = [click.positive for click in self.clicks]
        obeyed = ((logits[:, *self._clicked_cells()] > 0) == wanted).sum(axis=1)
        allowed = self._allowed_cells()
        shown = ((logits > 0) & allowed).reshape(len(logits), -1)
        sizes = np.count_nonzero(shown, axis=1)
        # Whoever clicks inside a parent wants a part of it, not the parent again.
        is_parent = sizes > SAME_ANSWER * allowed.sum()
        ranking = _distinct(shown, np.lexsort((-scores, is_parent, -obeyed)))
        by_size = sorted(ranking, key=sizes.__getitem__)
        answers = tuple(map(_Answer, logits[by_size], scores[by_size].tolist()))
        return replace(self, _answers=answers, index=by_size.index(ranking[0]))

    def _allowed_cells(self) -> np.ndarray:
        """Which of the logits have their centre in the allowed mask; all, if none has."""
        if self.allowed is not None and (cells := self._cells(self.allowed)).any():
            return cells
        return np.ones((sam.LOGIT_SIDE, sam.LOGIT_SIDE), bool)

    def _cells(self, mask: Mask) -> np.ndarray:
        top, left, bottom, right = self.tool.encoding.window
        centres = (np.arange(sam.LOGIT_SIDE) + 0.5) / sam.LOGIT_SIDE
        rows = (top + centres * (bottom - top)).astype(int)
        columns = (left + centres * (right - left)).astype(int)
        pixels = columns[:, None] * mask.shape[0] + rows
        return np.asarray(mask.edges.searchsorted(pixels, side="right").T % 2 == 1)

    def _clicked_cells(self) -> tuple[np.ndarray, np.ndarray]:
        """The clicks' rows and columns in the logits."""
        pixels = np.reshape([click[:2] for click in self.clicks], (-1, 2))
        cells = self.tool.encoding.fractions(pixels + 0.5) * sam.LOGIT_SIDE
        return tuple(cells.astype(int).T)


def _corrected_box(box: Box, clicks: tuple[Click, ...], hints: list[Box]) -> list[int]:
    """The box with a side moved to obey the last click: on to a hint's side, if one is near."""
    # With the top and the left negated, every side grows outward.
    outward = np.array([-1, -1, 1, 1])
    sides, (*earlier, last) = outward * box, clicks
    needs = [outward * (row, column, row + 1, column + 1) for row, column, _ in clicks]
    if last.positive:
        targets, moving = needs[-1], np.flatnonzero(needs[-1] > sides)
    else:
        kept = [need for need, click in zip(needs, earlier, strict=False) if click.positive]
        least = np.max(kept, axis=0) if kept else 1 - np.roll(sides, 2)
        targets = needs[-1] - 1
        cuts = np.flatnonzero((targets >= least) & (targets < sides).all())
        moving = cuts[np.argsort((sides - targets)[cuts])[:1]]
    for side in moving:
        way, moved = np.sign(targets[side] - sides[side]), targets[side]
        beyond = [way * (outward[side] * hint[side] - moved) for hint in hints]
        room = 2 * abs(moved - sides[side]) + 4
        room = room if last.positive else min(room, moved - least[side])
        sides[side] = moved + way * min((gap for gap in beyond if 0 <= gap <= room), default=0)
    return list(map(int, outward * sides))


def _distinct(shown: np.ndarray, ranking: np.ndarray) -> list[int]:
    """The first answer, and those that show something unlike every one ranked before them."""
    kept = [int(ranking[0])]
    for answer in ranking[1:].tolist():
        shared = np.count_nonzero(shown[kept] & shown[answer], axis=1)
        joint = np.count_nonzero(shown[kept] | shown[answer], axis=1)
        if shown[answer].any() and (shared < SAME_ANSWER * joint).all():
            kept.append(answer)
    return kept


def without_specks(logits: np.ndarray, clicked: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
    """Logits without their small, doubtful islands and holes, but for those at `clicked` cells."""
    least_area = SPECK * np.count_nonzero(logits > 0)
    for sign in (1, -1):
        pieces, _ = ndimage.label(sign * logits > 0)
        is_speck = np.bincount(pieces.ravel()) < least_area
        is_speck[pieces[sign * logits > SPECK_DOUBT]] = is_speck[pieces[clicked]] = False
        is_speck[0] = False
        logits = np.where(is_speck[pieces], np.float32(-sign), logits)
    return logits


def level_set(logits: np.ndarray, window: Box, shape: Shape) -> Mask:
    """Where `logits`, stretched bilinearly over `window`, are above 0."""
    top, left, bottom, right = window
    cells_down, cells_across = logits.shape
    # A row below 0 at the top and at the foot closes every run.
    heights = np.pad(logits, ((1, 1), (0, 0)), constant_values=-1)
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

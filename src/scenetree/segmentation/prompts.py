"""Click to segment: SAM's answers to clicks and a box, as masks."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from scenetree.models import sam
from scenetree.models.sam import Box, Encoding
from scenetree.scene.errors import SceneError
from scenetree.scene.mask import Mask, as_mask
from scenetree.segmentation.hierarchy import Hierarchy
from scenetree.segmentation.prompts_fitting import Leaves, level_set, without_specks

SAME_ANSWER = 0.95
"""Answers that overlap by more than this IoU are offered once."""


class Click(NamedTuple):
    """A pixel that is to be inside the outline, if positive, or outside it."""

    row: int
    column: int
    positive: bool


class ClickTool:
    """Outlines things in one image. Make it once, as that takes longer than a click.

    Parameters
    ----------
    encoding : Encoding
        From `scenetree.models.sam.encode`.
    hierarchy : Hierarchy, optional
        Of the same image, or of a window in it. Outlines are fitted to its boundaries.
    """

    def __init__(self, encoding: Encoding, hierarchy: Hierarchy | None = None) -> None:
        height, width = encoding.shape
        if hierarchy is not None and (hierarchy.box[2] > height or hierarchy.box[3] > width):
            raise SceneError(f"The hierarchy reaches outside the {width} × {height} image.")
        sam.load()
        self.encoding = encoding
        self._leaves = None if hierarchy is None else Leaves(hierarchy, encoding.shape)

    def start(self, allowed: Mask | ArrayLike | None = None) -> "Outline":
        """An empty outline, whose masks will stay inside `allowed`, such as a parent's mask."""
        return Outline(self, None if allowed is None else as_mask(allowed, self.encoding.shape))

    def _mask(self, logits: np.ndarray) -> Mask:
        if self._leaves is None:
            return level_set(logits, 0, self.encoding.window, self.encoding.shape)
        return self._leaves.fit(logits, self.encoding.window)


@dataclass(frozen=True, eq=False)
class Outline:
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
    _answers: tuple[np.ndarray, ...] = field(default=(), repr=False)

    @property
    def count(self) -> int:
        """How many different answers there are to step through."""
        return len(self._answers)

    @cached_property
    def mask(self) -> Mask:
        """The answer that is shown, at the image's size."""
        if not self._answers:
            return Mask.empty(self.tool.encoding.shape)
        mask = self.tool._mask(without_specks(self._answers[self.index], self._clicked_cells()))
        return mask if self.allowed is None else mask & self.allowed

    def click(self, row: float, column: float, positive: bool = True) -> "Outline":
        """Include the thing at a pixel or, if not `positive`, leave it out."""
        top, left, bottom, right = self.tool.encoding.window
        if not (top <= row < bottom and left <= column < right):
            raise SceneError(f"Row {row}, column {column} is outside the part that was encoded.")
        clicks = (*self.clicks, Click(int(row), int(column), bool(positive)))
        return replace(self, clicks=clicks)._answered(refine=True)

    def with_box(self, box: Box) -> "Outline":
        """Outline what fills a box, (top, left, bottom, right). It replaces any earlier box."""
        window = np.reshape(self.tool.encoding.window, (2, 2))
        corners = np.sort(np.reshape(box, (2, 2)), axis=0).clip(*window).round()
        if not (corners[0] < corners[1]).all():
            raise SceneError(f"The box {box} holds no pixel of the part that was encoded.")
        return replace(self, box=tuple(corners.astype(int).ravel().tolist()))._answered(
            refine=False
        )

    def step(self, steps: int = 1) -> "Outline":
        """The next larger answer, or smaller if `steps` is negative. It wraps round at the ends."""
        return replace(self, index=(self.index + steps) % max(self.count, 1))

    def _answered(self, refine: bool) -> "Outline":
        if self.box is None and not any(click.positive for click in self.clicks):
            return self
        points = [(click.row + 0.5, click.column + 0.5) for click in self.clicks]
        labels = [sam.INSIDE if click.positive else sam.OUTSIDE for click in self.clicks]
        if self.box is not None:
            points += [self.box[:2], self.box[2:]]
            labels += [sam.TOP_LEFT, sam.BOTTOM_RIGHT]
        previous = self._answers[self.index] if refine and self._answers else None
        logits, scores = sam.decode(
            self.tool.encoding, np.array(points), np.array(labels), previous
        )
        wanted = [click.positive for click in self.clicks]
        obeyed = ((logits[:, *self._clicked_cells()] > 0) == wanted).sum(axis=1)
        answers = _distinct(logits[np.lexsort((-scores, -obeyed))])
        by_size = np.argsort([(answer > 0).sum() for answer in answers], kind="stable")
        return replace(
            self, _answers=tuple(answers[i] for i in by_size), index=int(by_size.argmin())
        )

    def _clicked_cells(self) -> tuple[np.ndarray, np.ndarray]:
        """The clicks' rows and columns in the logits."""
        pixels = np.reshape([click[:2] for click in self.clicks], (-1, 2))
        cells = self.tool.encoding.fractions(pixels + 0.5) * sam.LOGIT_SIDE
        return tuple(cells.astype(int).T)


def _distinct(ranked: np.ndarray) -> list[np.ndarray]:
    """The answers that differ from every one ranked before them."""
    kept: list[np.ndarray] = []
    for logits in ranked:
        if not kept or (logits.max() > 0 and all(_overlap(logits, k) < SAME_ANSWER for k in kept)):
            kept.append(logits)
    return kept


def _overlap(first: np.ndarray, second: np.ndarray) -> float:
    both, either = (np.count_nonzero(pick(first, second) > 0) for pick in (np.minimum, np.maximum))
    return float(both / either) if either else 1.0

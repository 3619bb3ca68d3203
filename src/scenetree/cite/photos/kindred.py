"""Things of the examples' kind, whatever their pose or colour, where a photo has only a few.

DINOv2's patches say what a thing is. Where they are most like the examples', SAM is asked what
lies there.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.special import expit, logit

from scenetree.cite.photos.features import coverage
from scenetree.cite.photos.forms import GEOMETRIC, drawn_around
from scenetree.cite.photos.maps import embeddings, encoding, unit
from scenetree.cite.picture import Outline, Picture
from scenetree.cite.viewport import Viewport
from scenetree.models.dino import CHANNELS
from scenetree.scene import Mask
from scenetree.segmentation.prompts import ClickTool

# The log odds that an outline is an instance. training/likeness_weights.py prints these.
WEIGHTS = {
    "likeness": 5.82,
    "stands out": 5.63,
    "sure": 1.18,
    "larger": -2.08,
    "smaller": -1.01,
    "bias": -6.19,
}
_MOST_PROMPTS = 6
_MOST_MISSES, _MISS = 2, 0.25
_LEAST_PEAK = 0.45
_COVERED = 0.3
_MOST_TAKEN = 0.3
_ALIKE, _UNLIKE_ODDS = 0.62, 12
"""A find that is less like the examples than this loses so many log odds for each unit."""
_FEW = 6
_SAME_THING, _UNCONFIRMED_ODDS = 0.5, -0.7


class Kin(NamedTuple):
    mask: Mask
    evidence: dict[str, float]

    @property
    def chance(self) -> float:
        return float(expit(sum(by * self.evidence[name] for name, by in WEIGHTS.items())))


class Kindred:
    """Masks are at the size of ``picture.source``."""

    def __init__(
        self, picture: Picture, examples: Sequence[Mask], rejected: Sequence[Mask]
    ) -> None:
        shape, self._rejected = examples[0].shape, rejected
        self._viewport = Viewport(picture, (0, 0, *shape), shape)
        self._patches = unit(embeddings(picture)[..., :CHANNELS])
        shares = [*map(self._shares, examples)]
        self._looks = np.array([*map(self._look, shares)])
        self._refused = [self._look(self._shares(mask)) for mask in rejected]
        self._areas = np.log([mask.area for mask in examples])
        own = self._patches[np.any([*map(_main_patches, shares)], axis=0)]
        nearest = [(self._patches @ each.T).max(axis=2) for each in (own, self._looks)]
        self._heights = np.asarray(np.mean(nearest, axis=0))

    def revised(
        self, found: Sequence[tuple[Mask, float]], known: Mask, form: str, least: float
    ) -> list[tuple[Mask, float]]:
        """Finds without those of another kind. If few are left, SAM redraws and adds to them."""
        found = [
            (mask, kept)
            for mask, weight in found
            if (kept := _shifted(weight, _UNLIKE_ODDS * min(self.likeness(mask) - _ALIKE, 0)))
            >= least
        ]
        if len(found) >= _FEW:
            return found
        rivals = [(kin.mask, kin.chance) for kin in self.outlines(known, [m for m, _ in found])]
        if form in GEOMETRIC:
            rivals = [(drawn_around(mask, form), chance) for mask, chance in rivals]
        elif rivals:
            found = [_redrawn(mask, weight, rivals) for mask, weight in found]
        chosen = []
        for mask, weight in sorted(found + rivals, key=lambda each: -each[1]):
            if weight >= least and (new := mask - known).area > (1 - _MOST_TAKEN) * mask.area:
                chosen.append((new, weight))
                known |= new
        return chosen

    def cosines(self, mask: Mask) -> np.ndarray:
        """Of a mask's look with each example's."""
        return np.asarray(self._looks @ self._look(self._shares(mask)))

    def likeness(self, mask: Mask) -> float:
        """The cosine with the nearest example, and less where a rejected thing is nearer."""
        look = self._look(self._shares(mask))
        nearest = float((self._looks @ look).max())
        return nearest - 2 * max([0, *(float(each @ look) - nearest for each in self._refused)])

    def outlines(self, known: Mask, found: Sequence[Mask] = ()) -> Iterator[Kin]:
        """SAM's answers to the boxes of what was found, and then at the likeliest other places."""
        is_known, boxes = self._shares(known) > _COVERED, [mask.box for mask in found]
        is_free = self._shares(Mask.union([known, *self._rejected], known.shape)) <= _COVERED
        heights = np.where(is_known, np.median(self._heights), self._heights)
        heights = ndimage.gaussian_filter(heights, 0.6)
        misses = 0
        for _ in range(_MOST_PROMPTS):
            outline = ClickTool(encoding(self._viewport.picture)).start()
            row, column = divmod(int(np.where(is_free, heights, -2).argmax()), heights.shape[1])
            if boxes:
                outline = outline.with_box(boxes.pop(0))
            elif (
                misses < _MOST_MISSES
                and is_free[row, column]
                and heights[row, column] >= _LEAST_PEAK
            ):
                is_free[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2] = False
                outline = outline.click(*np.add((row, column), 0.5) / heights.shape * known.shape)
            else:
                return
            answers = [
                self._measured(mask, each.score, is_known)
                for each in map(outline.step, range(outline.count))
                if (mask := each.mask - known).area > (1 - _MOST_TAKEN) * each.mask.area
            ]
            misses += bool(outline.clicks) and all(each.chance < _MISS for each in answers)
            if answers:
                is_free &= self._shares(max(answers, key=lambda each: each.chance).mask) < _COVERED
                yield from answers

    def _measured(self, mask: Mask, score: float, is_known: np.ndarray) -> Kin:
        inside = _main_patches(self._shares(mask))
        rim = ndimage.binary_dilation(inside) & ~inside & ~is_known
        height = self._heights[inside].mean()
        gaps = math.log(mask.area) - self._areas
        gap = float(gaps[np.abs(gaps).argmin()])
        evidence = {
            "likeness": self.likeness(mask),
            "stands out": float(height - self._heights[rim].mean()) if rim.any() else 0,
            "sure": score,
            "larger": max(gap, 0),
            "smaller": max(-gap, 0),
            "bias": 1,
        }
        return Kin(mask, evidence)

    def _shares(self, mask: Mask) -> np.ndarray:
        viewport = self._viewport
        return coverage(viewport.picture, Outline(viewport.enter(mask, keep_small=True)))

    def _look(self, shares: np.ndarray) -> np.ndarray:
        held = shares > 0
        return unit(shares[held] ** 2 @ self._patches[held])


def _redrawn(mask: Mask, weight: float, rivals: list[tuple[Mask, float]]) -> tuple[Mask, float]:
    outline, chance = max(rivals, key=lambda each: mask.iou(each[0]) + each[1] / 2)
    if mask.iou(outline) > _SAME_THING:
        return outline, max(weight, chance)
    return mask, _shifted(weight, _UNCONFIRMED_ODDS)


def _shifted(chance: float, odds: float) -> float:
    return float(expit(logit(chance) + odds))


def _main_patches(shares: np.ndarray) -> np.ndarray:
    return np.asarray(shares >= shares.max() / 2)

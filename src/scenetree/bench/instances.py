"""Predicted instances against true ones: COCO's mask AP, panoptic quality, and who matches whom."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from pycocotools.mask import iou

from scenetree.formats import bulk
from scenetree.formats.predictions import Instance
from scenetree.scene.mask import Mask, Shape
from scenetree.scene.runs import LabelRuns, stack

# As in COCO's tools, to the last bit.
IOU_THRESHOLDS = np.linspace(0.5, 0.95, 10)
_RECALLS = np.linspace(0, 1, 101)
SIZES = {"all": (0, 1e10), "small": (0, 32**2), "medium": (32**2, 96**2), "large": (96**2, 1e10)}

# COCO matches afresh for each size and threshold. Here each of those 40 is a bit of one number.
_STEPS = len(IOU_THRESHOLDS)
_OF_SIZE = np.array([(2**_STEPS - 1) << _STEPS * size for size in range(len(SIZES))])
_OF_FIRST_THRESHOLD = sum(1 << _STEPS * size for size in range(len(SIZES)))
_EVERY = int(_OF_SIZE.sum())


class Overlap(NamedTuple):
    """Positions of a prediction and a truth. With a crowd, ``iou`` is the prediction's share."""

    found: int
    true: int
    iou: float


class ImageInstances:
    """One image's true and predicted instances."""

    def __init__(self, true: list[Instance], found: list[Instance], shape: Shape) -> None:
        self.true, self.found, self.shape = true, found, shape
        masks = [each.mask for each in (*true, *found)]
        bulk.measure([mask for mask in masks if "area" not in vars(mask)])
        bulk.encode(masks)

    @cached_property
    def overlaps(self) -> list[Overlap]:
        """All of a half or more, of any two classes. The best is first, then the later truth."""
        if not self.true or not self.found:
            return []
        found, true = ([each.mask.to_coco() for each in side] for side in (self.found, self.true))
        ious = iou(found, true, [int(each.crowd) for each in self.true])
        rows, columns = np.nonzero(ious >= IOU_THRESHOLDS[0])
        order = np.lexsort((-columns, -ious[rows, columns]))
        rows, columns = rows[order], columns[order]
        return list(map(Overlap, rows.tolist(), columns.tolist(), ious[rows, columns].tolist()))

    def pairs(self, least_score: float) -> tuple[list[Overlap], list[int]]:
        """Sure predictions and truths one to one, namesakes first; and the predictions left over.

        Those in a crowd of their class are in neither.
        """
        true, found = self.true, self.found
        free = {place for place, each in enumerate(found) if each.score >= least_score}
        pairs: dict[int, Overlap] = {}

        def rank(each: Overlap) -> tuple[bool, bool, float]:
            one, other = found[each.found], true[each.true]
            return one.name != other.name, other.crowd, -one.score

        for each in sorted(self.overlaps, key=rank):
            is_misnamed, is_crowd, _ = rank(each)
            if each.found in free and each.true not in pairs and not (is_crowd and is_misnamed):
                free.remove(each.found)
                if not is_crowd:
                    pairs[each.true] = each
        return list(pairs.values()), sorted(free)


class Precision(NamedTuple):
    """``precision`` is (classes, sizes, thresholds); ``recall`` has the three limits last.

    Both are NaN where a class has no true region of a size.
    """

    precision: np.ndarray
    recall: np.ndarray


def average_precision(
    images: Sequence[ImageInstances], classes: Sequence[str], limit: int
) -> Precision:
    """As ``COCOeval`` has it, with 1, 10 and ``limit`` predictions for each image and class."""
    numbers = {name: number for number, name in enumerate(classes)}
    truths, found = ([each for i in images for each in getattr(i, s)] for s in ("true", "found"))
    unwanted = _outside([-1 if each.crowd else each.mask.area for each in truths])
    true_classes, found_classes = (
        np.array([numbers[each.name] for each in side], int) for side in (truths, found)
    )
    scores = np.array([each.score for each in found], float)
    groups = np.repeat(np.arange(len(images)), [len(each.found) for each in images])
    ranks = _ranks(groups * len(classes) + found_classes, scores)
    hits, excused = _match(images, unwanted.tolist(), ranks.tolist(), limit)
    areas = [each.mask.area if each.stated_area is None else each.stated_area for each in found]
    misses = ~(hits | excused | _outside(areas))

    shape = len(classes), len(SIZES), _STEPS
    result = Precision(np.full(shape, np.nan), np.full((*shape, 3), np.nan))
    order = np.lexsort((-scores, found_classes))
    order = order[ranks[order] < limit]
    bounds = found_classes[order].searchsorted(np.arange(len(classes) + 1))
    for number in range(len(classes)):
        own, true = order[bounds[number] : bounds[number + 1]], unwanted[true_classes == number]
        for size, bits in enumerate(_OF_SIZE):
            if not (wanted := np.count_nonzero(true & bits == 0)):
                continue
            for step in range(_STEPS):
                bit = 1 << size * _STEPS + step
                at = np.flatnonzero(hits[own] & bit)
                right, wrong = np.arange(1, len(at) + 1), np.cumsum(misses[own] & bit != 0)[at]
                precision = np.append(right / (right + wrong + np.spacing(1)), 0)
                best = np.maximum.accumulate(precision[::-1])[::-1]
                result.precision[number, size, step] = best[
                    (right / wanted).searchsorted(_RECALLS)
                ].mean()
                within = ranks[own[at], None] < (1, 10, limit)
                result.recall[number, size, step] = within.sum(axis=0) / wanted
    return result


def _outside(areas: Sequence[float]) -> np.ndarray:
    """The bits of the sizes that each area is not of."""
    least, most = np.array(list(SIZES.values())).T
    column = np.array(areas, float)[:, None]
    return ((column < least) | (column > most)) @ _OF_SIZE


def _ranks(groups: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Each one's place in its group, from the highest score. Of equals the earlier is first."""
    order = np.lexsort((-scores, groups))
    ranks = np.empty(len(order), int)
    ranks[order] = np.arange(len(order)) - groups[order].searchsorted(groups[order])
    return ranks


def _match(
    images: Sequence[ImageInstances], unwanted: list[int], ranks: list[int], limit: int
) -> tuple[np.ndarray, np.ndarray]:
    """For each prediction, the bits in which it takes a wanted truth, and an unwanted one."""
    hits, excused, taken = [0] * len(ranks), [0] * len(ranks), [0] * len(unwanted)
    first_true = first_found = 0
    thresholds = IOU_THRESHOLDS.tolist()
    for image in images:
        choices = defaultdict(list)
        for found, true, overlap in image.overlaps:
            if image.found[found].name == image.true[true].name:
                reached = _OF_FIRST_THRESHOLD * (2 ** bisect_right(thresholds, overlap) - 1)
                choice = first_true + true, reached, image.true[true].crowd
                choices[first_found + found].append(choice)
        for found in sorted(choices, key=ranks.__getitem__):
            unmatched = _EVERY if ranks[found] < limit else 0
            for results, flip in ((hits, _EVERY), (excused, 0)):
                for true, reached, is_crowd in choices[found]:
                    won = unmatched & reached & (unwanted[true] ^ flip) & ~taken[true]
                    results[found] |= won
                    unmatched &= ~won
                    taken[true] |= 0 if is_crowd else won
        first_true, first_found = first_true + len(image.true), first_found + len(image.found)
    return np.array(hits, np.int64), np.array(excused, np.int64)


def panoptic_outcomes(
    image: ImageInstances, least_score: float, stuff: Collection[str], *, has_void: bool
) -> Iterator[tuple[str, float]]:
    """A class and an IoU for each pair of segments, and a class and 0 for each one left over.

    ``stuff`` has one segment for each class. With ``has_void``, unlabelled pixels do not count.
    """
    sure = [each for each in image.found if each.score >= least_score and each.mask]
    true, true_runs = _segments(image.true, stuff, image.shape)
    found, found_runs = _segments(_without_doubles(sure), stuff, image.shape)
    starts = np.union1d(true_runs.starts, found_runs.starts)
    rows, columns = (
        runs.labels[runs.starts.searchsorted(starts, "right") - 1].astype(np.int64)
        for runs in (true_runs, found_runs)
    )
    lengths = np.diff(starts, append=image.shape[0] * image.shape[1])
    keys, places = np.unique(rows * (len(found) + 1) + columns, return_inverse=True)
    shared, (rows, columns) = np.bincount(places, lengths), np.divmod(keys, len(found) + 1)
    true_areas, found_areas = (np.bincount(side, shared).tolist() for side in (rows, columns))
    void, excused = defaultdict[int, float](float), defaultdict[int, float](float)
    unmatched_true, unmatched_found = set(rows.tolist()) - {0}, set(columns.tolist()) - {0}
    for row, column, pixels in zip(rows.tolist(), columns.tolist(), shared.tolist(), strict=True):
        if not row:
            void[column] = excused[column] = pixels * has_void
        elif column and (name := true[row - 1].name) == found[column - 1].name:
            overlap = pixels / (true_areas[row] + found_areas[column] - pixels - void[column])
            if true[row - 1].crowd:
                excused[column] += pixels
            elif overlap > 0.5:
                unmatched_true.remove(row)
                unmatched_found.remove(column)
                yield name, overlap
    yield from ((true[row - 1].name, 0) for row in unmatched_true if not true[row - 1].crowd)
    for column in unmatched_found:
        if 2 * excused[column] <= found_areas[column]:
            yield found[column - 1].name, 0


def _without_doubles(found: list[Instance]) -> list[Instance]:
    """Of two outlines of one thing under one name, the surer stays."""
    if len(found) < 2:
        return found
    runs = [each.mask.to_coco() for each in found]
    rows, columns = np.nonzero(np.triu(iou(runs, runs, [0] * len(runs)) > 0.5, 1))
    doubles = {
        other if found[one].score >= found[other].score else one
        for one, other in zip(rows.tolist(), columns.tolist(), strict=True)
        if found[one].name == found[other].name
    }
    return [each for place, each in enumerate(found) if place not in doubles]


def _segments(
    instances: list[Instance], stuff: Collection[str], shape: Shape
) -> tuple[list[Instance], LabelRuns]:
    """Give each pixel to the smallest that has it. Labels count from 1 in the list returned."""
    painted = sorted(instances, key=lambda each: (-each.mask.area, each.score))
    first: dict[object, int] = {}
    labels = [
        first.setdefault((each.name, each.crowd) if each.name in stuff else label, label)
        for label, each in enumerate(painted, 1)
    ]
    masks: list[Mask] = [each.mask for each in painted]
    return painted, stack(masks, shape).relabel(np.array([0, *labels]))

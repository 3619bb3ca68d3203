"""From counts to scores."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from scenetree.bench.boundaries.records import ImageScore

REGION_SCORES = ("covering", "rand", "voi")
AGREEMENTS = ("regions", "names", "parents", "order")


@dataclass(frozen=True)
class Counts:
    """The counts of several images, with images along the first axis of each array."""

    true: np.ndarray  # [image, level, figure/ground or object/part]
    recalled: np.ndarray  # [image, threshold, level, figure/ground or object/part]
    machine: np.ndarray  # [image, threshold]
    matched: np.ndarray
    weights: np.ndarray  # of each image in the covering
    regions: np.ndarray | None  # [image, score, threshold]
    sides: np.ndarray | None  # [image, right or wrong or undecided]
    agreement: np.ndarray | None  # [image, what, agreeing or total]

    @classmethod
    def of(cls, scores: Sequence[ImageScore]) -> "Counts":
        levels = max(1, *((len(score.true) + 1) // 2 for score in scores))
        true = np.zeros((len(scores), 2 * levels), np.int64)
        recalled = np.zeros((len(scores), len(scores[0].machine), 2 * levels), np.int64)
        for image, score in enumerate(scores):
            true[image, : len(score.true)] = score.true
            recalled[image, :, : len(score.true)] = score.recalled

        def of_all(values: list) -> np.ndarray | None:
            return np.array(values) if all(values) else None

        return cls(
            true.reshape(len(scores), levels, 2),
            recalled.reshape(len(scores), -1, levels, 2),
            np.array([score.machine for score in scores]),
            np.array([score.matched for score in scores]),
            np.array([score.area * score.annotators for score in scores]),
            of_all([score.regions for score in scores]),
            of_all([score.sides for score in scores]),
            of_all(
                [s.agreement and [s.agreement.get(w, (0, 0)) for w in AGREEMENTS] for s in scores]
            ),
        )

    def take(self, images: np.ndarray | list[int]) -> "Counts":
        arrays: list[Any] = [getattr(self, field.name) for field in fields(self)]
        arrays = [each if each is None else each[images] for each in arrays]
        return Counts(*arrays)

    @property
    def precision(self) -> np.ndarray:
        return share(self.matched.sum(0), self.machine.sum(0))

    @property
    def recall(self) -> np.ndarray:
        return share(self.recalled.sum((0, 2, 3)), self.true.sum())

    @property
    def best_step(self) -> int:
        """Which threshold has the highest F. The ODS's may lie between it and a far worse one."""
        return int(f_measure(self.precision, self.recall).argmax())

    @property
    def image_curves(self) -> tuple[np.ndarray, np.ndarray]:
        """Precision and recall of each image at each threshold."""
        recall = share(self.recalled.sum((2, 3)), self.true.sum((1, 2))[:, None])
        return share(self.matched, self.machine), recall

    @property
    def region_curves(self) -> np.ndarray | None:
        return None if self.regions is None else self._over_images(self.regions)

    def measure(self, thresholds: np.ndarray) -> dict[str, float]:
        """Every score that these counts allow."""
        precision, recall = self.precision, self.recall
        scores = best_point(thresholds, precision, recall)
        best = np.arange(len(self.true)), f_measure(*self.image_curves).argmax(axis=1)
        scores["ois"] = f_measure(
            share(self.matched[best].sum(), self.machine[best].sum()),
            share(self.recalled[best].sum(), self.true.sum()),
        )
        scores["ap"] = average_precision(precision, recall)
        true, recalled = self.true.sum((0, 2)), self.recalled.sum((0, 3))
        if true[0] and true[1:].any():
            scores["order"] = order(
                recalled[:, 0] / true[0], recalled[:, 1:].sum(1) / sum(true[1:])
            )
        if self.regions is not None:
            # The variation of information is the one score of which less is better.
            signs = np.array([1, 1, -1])
            gains = self.regions * signs[:, None]
            fixed = self._over_images(gains).max(axis=1) * signs
            free = self._over_images(gains.max(axis=2)) * signs
            for name, for_all, for_each in zip(REGION_SCORES, fixed, free, strict=True):
                scores[name], scores[f"{name}_ois"] = for_all, for_each
        if self.sides is not None and self.sides.any():
            right, _, undecided = self.sides.sum(0) / self.sides.sum()
            scores["figure_ground"], scores["figure_ground_undecided"] = right, undecided
        if self.agreement is not None:
            for what, (agreeing, total) in zip(AGREEMENTS, self.agreement.sum(0), strict=True):
                if total:
                    scores[f"same_{what}"] = agreeing / total
        # Adding 0 turns -0 into 0.
        return {name: float(value) + 0.0 for name, value in scores.items()}

    def _over_images(self, scores: np.ndarray) -> np.ndarray:
        covering = np.average(scores[:, :1], axis=0, weights=self.weights)
        return np.concatenate([covering, scores[:, 1:].mean(axis=0)])


def share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """A ratio of counts, which is 0 where there is nothing to count."""
    return part / np.maximum(whole, 1)


def f_measure(precision: np.ndarray, recall: np.ndarray) -> np.ndarray:
    return 2 * precision * recall / np.maximum(precision + recall, 1e-300)


def best_point(thresholds: np.ndarray, precision: np.ndarray, recall: np.ndarray) -> dict:
    """The point of highest F, trying 100 points from each threshold to the next."""
    steps = np.arange(len(thresholds))
    between = np.arange(99 * steps[-1] + 1) / 99
    at, precision, recall = (np.interp(between, steps, c) for c in (thresholds, precision, recall))
    f = f_measure(precision, recall)
    best = np.argmax(f >= f.max() - 1e-12)
    return {
        "ods": f[best],
        "threshold": at[best],
        "precision": precision[best],
        "recall": recall[best],
    }


def average_precision(precision: np.ndarray, recall: np.ndarray) -> float:
    """Precision summed at recall 0, 0.01 … 1, as 0 outside the curve, times 0.01."""
    recalls, highest = np.unique(recall[::-1], return_index=True)
    sampled = np.interp(np.arange(101) / 100, recalls, precision[::-1][highest], left=0, right=0)
    return min(float(sampled.sum()) / 100, 1)


def order(top_recall: np.ndarray, deeper_recall: np.ndarray) -> float:
    """The area under level-1 recall against deeper recall, closed at (0, 0) and (1, 1)."""
    rising = np.argsort((top_recall + deeper_recall)[::-1], kind="stable")
    top, deeper = (np.r_[0, each[::-1][rising], 1] for each in (top_recall, deeper_recall))
    return float(np.trapezoid(top, deeper))

"""The matchers for photos: kernels on embeddings for regions, and densities for relations."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_softmax

from scenetree.cite.photos.features import columns
from scenetree.cite.photos.ridge import gaussian, solve_leaving_out
from scenetree.cite.photos.sides import mirror_signs
from scenetree.cite.strategies import Feature

_PENALTY = 0.03
_LOOK_SHARE = 0.3
"""The part of a likeness that rests on the look alone, wherever the region lies."""
_LOOSENESS = 0.4
"""That part is the more lenient, for things that vary much from one to the next."""
_MIRROR_TRUST = 0.9
"""How like itself a thing is in a mirror. Under 1, so that a 'b' can be told from a 'd'."""
_NONE_SCORE = 0.1
"""What a label must score to beat "none of them", where its own examples score 1."""
_SHARPNESSES = np.geomspace(3, 30, 16)
_USUAL_SHARPNESS = 10
_VETO_SHARPNESS = 12
_RELATIONS_KEPT = 48
_ODD_RELATION = 0.3
_WORST_RELATION = 0.03


class _Fit(NamedTuple):
    points: np.ndarray
    mirrored: np.ndarray
    labels: dict[Hashable, int]
    owners: np.ndarray
    coefficients: np.ndarray
    sharpness: float
    unaided: np.ndarray


class KernelMatcher:
    """Kernel ridge regression over the examples and their mirror images.

    The weights of a region add up to at most 1. Their sharpness is the one that best predicts
    each lesson from the others. A negative example vetoes its label for whatever is more like
    it than like any positive one.

    Attributes
    ----------
    twins : mapping
        What each label is in a mirror; None for nothing known. By default, itself.
    lesson : int
        Set it before :meth:`learn`: examples of one lesson are left out together.
    """

    def __init__(self, features: Sequence[Feature]) -> None:
        self.twins: Mapping[Hashable, Hashable | None] = {}
        self.lesson = 0
        self._widths = [feature.width for feature in features]
        tolerances = [feature.tolerance for feature in features]
        self._scales = 1 / np.repeat(tolerances, self._widths).astype(np.float32)
        self._signs, self._look = mirror_signs(features), columns(features, "look")
        self._positives: list[tuple[Hashable, np.ndarray, int]] = []
        self._negatives: list[tuple[Hashable, np.ndarray]] = []

    def learn(self, label: Hashable, point: np.ndarray, positive: bool) -> None:
        if positive:
            self._positives.append((label, point * self._scales, self.lesson))
            self.__dict__.pop("fit", None)
        else:
            self._negatives.append((label, point * self._scales))

    @cached_property
    def fit(self) -> _Fit:
        rows = [(label, point, lesson, False) for label, point, lesson in self._positives]
        for label, point, lesson in self._positives:
            if (twin := self.twins.get(label, label)) is not None:
                rows.append((twin, point * self._signs, lesson, twin == label))
        names, vectors, lessons, flags = zip(*rows, strict=True)
        labels = {label: column for column, label in enumerate(dict.fromkeys(names))}
        owners = np.array([labels[name] for name in names])
        points, mirrored, lesson_of = np.array(vectors), np.array(flags), np.array(lessons)
        gram = self._likeness(points, points)
        gram[mirrored[:, None] != mirrored] *= _MIRROR_TRUST
        targets = np.eye(len(labels), dtype=np.float32)[owners]
        groups = [np.flatnonzero(lesson_of == lesson) for lesson in set(lessons)]
        coefficients, unaided = solve_leaving_out(gram, targets, _PENALTY, groups)
        coefficients[mirrored] *= _MIRROR_TRUST
        elsewhere = np.empty(len(owners), bool)
        for group in groups:
            elsewhere[group] = np.isin(owners[group], np.delete(owners, group))
        sharpness = _best_sharpness(unaided[elsewhere], owners[elsewhere])
        return _Fit(points, mirrored, labels, owners, coefficients, sharpness, unaided)

    def _likeness(self, points: np.ndarray, others: np.ndarray) -> np.ndarray:
        looks = points[:, self._look] * _LOOSENESS
        other_looks = looks if others is points else others[:, self._look] * _LOOSENESS
        likeness = gaussian(points, others)
        likeness *= 1 - _LOOK_SHARE
        likeness += _LOOK_SHARE * gaussian(looks, other_looks)
        return likeness

    def match(self, points: np.ndarray, labels: tuple[Hashable, ...]) -> np.ndarray:
        fit, points = self.fit, (points * self._scales).astype(np.float32)
        likeness = self._likeness(points, fit.points)
        weights = np.exp(_log_weights(likeness @ fit.coefficients, fit.sharpness))
        if vetoes := [each for each in self._negatives if each[0] in fit.labels]:
            against = self._likeness(points, np.array([point for _, point in vetoes]))
            for label in {label for label, _ in vetoes}:
                column = fit.labels[label]
                worst = against[:, [each[0] == label for each in vetoes]].max(axis=1)
                best = likeness[:, fit.owners == column].max(axis=1)
                nearer = np.log((1.001 - worst) / (1.001 - best))
                weights[:, column] *= expit(_VETO_SHARPNESS * nearer + 1)
        return np.asarray(weights[:, [fit.labels[label] for label in labels]], float)

    def likeness_to_examples(self, point: np.ndarray) -> np.ndarray:
        """From 0 to 1 for each positive example, in the order learned, or for its mirror image."""
        points = (np.array([point, point * self._signs]) * self._scales).astype(np.float32)
        return np.asarray(self._likeness(points, self.fit.points[: len(self._positives)]).max(0))

    def unaided(self, labels: Sequence[Hashable]) -> np.ndarray:
        """The weights of each positive example, in the order learned, without its own lesson."""
        fit = self.fit
        weights = np.exp(_log_weights(fit.unaided[: len(self._positives)], fit.sharpness))
        return np.asarray(weights[:, [fit.labels[label] for label in labels]])

    def mismatches(self, point: np.ndarray, label: Hashable) -> np.ndarray:
        """Each feature's share of the squared distance to the label's nearest example."""
        fit = self.fit
        squares = (fit.points[fit.owners == fit.labels[label]] - point * self._scales) ** 2
        starts = np.cumsum([0, *self._widths[:-1]])
        return np.asarray(np.add.reduceat(squares[squares.sum(axis=1).argmin()], starts))


def _log_weights(scores: np.ndarray, sharpness: float) -> np.ndarray:
    """The last column is for "none of them"."""
    scores = np.pad(scores, ((0, 0), (0, 1)), constant_values=_NONE_SCORE)
    return np.asarray(log_softmax(sharpness * scores, axis=1))


def _best_sharpness(scores: np.ndarray, owners: np.ndarray) -> float:
    def loss(sharpness: float) -> float:
        right = _log_weights(scores, sharpness)[np.arange(len(owners)), owners]
        return float(5 * np.log(sharpness / _USUAL_SHARPNESS) ** 2 - right.sum())

    return float(min(_SHARPNESSES, key=loss))


class RelationMatcher:
    """How near a relation comes to the taught ones of its label."""

    def __init__(self, features: Sequence[Feature]) -> None:
        self._scales = np.array([1 / feature.tolerance for feature in features], np.float32) * 0.7
        self._points: defaultdict[tuple[Hashable, bool], list[np.ndarray]] = defaultdict(list)
        self._stacks: dict[tuple[Hashable, ...], tuple[np.ndarray, np.ndarray]] = {}

    def learn(self, label: Hashable, point: np.ndarray, positive: bool) -> None:
        self._points[label, positive].append(point)
        self._stacks.clear()

    def _examples(self, label: Hashable, positive: bool = True) -> np.ndarray:
        return np.array(self._points[label, positive][-_RELATIONS_KEPT:]) * self._scales

    def match(self, points: np.ndarray, labels: tuple[Hashable, ...]) -> np.ndarray:
        if labels not in self._stacks:
            examples = [self._examples(label) for label in labels]
            self._stacks[labels] = np.concatenate(examples), np.array([*map(len, examples)])
        stack, counts = self._stacks[labels]
        points = (points * self._scales).astype(np.float32)
        sums = np.add.reduceat(gaussian(points, stack), counts.cumsum() - counts, axis=1)
        # The fewer the examples, the less it means to be unlike all of them.
        weights = (sums + _ODD_RELATION) / (counts + _ODD_RELATION) * (
            1 - _WORST_RELATION
        ) + _WORST_RELATION
        for column, label in enumerate(labels):
            if (label, False) in self._points:
                weights[:, column] *= 1 - gaussian(points, self._examples(label, False)).max(axis=1)
        return np.asarray(weights)

    def mismatches(self, point: np.ndarray, label: Hashable) -> np.ndarray:
        squares = (self._examples(label) - point * self._scales) ** 2
        return np.asarray(squares[squares.sum(axis=1).argmin()])

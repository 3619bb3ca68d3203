"""The segmenter that is trained on the lessons: it says what lies at each pixel, and how deep."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from scipy import linalg, ndimage
from scipy.special import softmax

from scenetree._support.cache import Arrays, cached
from scenetree.cite.knowledge.lessons import Lesson
from scenetree.cite.photos.head import Batch, Head
from scenetree.cite.photos.kinds import Kind, Lineage, find_kinds, lineages
from scenetree.cite.photos.maps import LOOKS, WIDTHS, embeddings, feature_maps, mean_features, unit
from scenetree.cite.photos.samples import (
    sample_count,
    sample_features,
    shown,
    taught_span,
    was_tiled,
)
from scenetree.cite.picture import Picture, around
from scenetree.scene import Mask
from scenetree.segmentation.cache import cached_hierarchy

_TRAINING = 5
"""Changes with the way that the head is trained, so that cached ones go out of date."""
_SAMPLES = 48_000
_COMPONENTS = (128, 48, 32, 128, 12)
"""The principal components kept of each map."""
_HIDDEN_UNITS = (128, 64)
_STEPS, _BATCH, _RATE = 800, 512, 0.006
_NOISE = 1.0
_PICTURE_MEAN = 0.7
"""How much of a picture's mean features the head sees, where classes are painted.

Instances stand out from their picture, whose mean tells only of light, stain and camera.
"""
_DEPTH_SAY, _OFFSET_SAY = 16, 6
_LEAST_HIDDEN = 0.01
"""The share of a kind that one other must hide, for the head to learn it there."""
_LOOKS_KEPT = 3000
_FIELD_PIXELS = 320**2
_WHOLE_REGIONS = 0.44


class _Regimen(NamedTuple):
    """How loud each map is beside the noise, how often it is left out, and the weights' decay."""

    gains: tuple[float, ...]
    dropped: float
    decay: float


_FOR_INSTANCES = _Regimen((1, 1, 1, 1, 1), 0, 0.1)
_FOR_PAINTED = _Regimen((0.7, 1, 1.5, 1.4, 1.5), 0.2, 0.5)
"""Painted classes differ by texture and look, and less by what SAM takes for an object."""


class Label(NamedTuple):
    """What a pixel can be: the innermost thing seen there, and what lies hidden behind it."""

    seen: Lineage
    hidden: Lineage = ()

    def shows(self, kind: Kind) -> bool:
        return self.seen[: len(kind.lineage)] == kind.lineage


class Field(NamedTuple):
    """The segmenter's answer for one picture, on a grid of its own.

    Attributes
    ----------
    chances : (labels, rows, columns) array
    depths : (levels, rows, columns) array
        For objects, their parts and so on: 0 at the outline, and 1 where farthest from it.
    """

    labels: list[Label]
    chances: np.ndarray
    depths: np.ndarray

    def seen(self, kind: Kind) -> np.ndarray:
        return np.asarray(self.chances[[each.shows(kind) for each in self.labels]].sum(axis=0))

    def hidden(self, kind: Kind) -> np.ndarray:
        rows = [each.hidden == kind.lineage for each in self.labels]
        return np.asarray(self.chances[rows].sum(axis=0))


class UntrainedSegmenter:
    """What stands for the segmenter where there are no lessons: the snapping hierarchy."""

    name = "taught segments"

    def __call__(self, picture: Picture, mask: Mask) -> np.ndarray:
        segments = cached_hierarchy(picture.pixels).cut(_WHOLE_REGIONS)[around(mask)]
        return np.asarray((segments + 1) * mask.crop())


class _Targets(NamedTuple):
    """For each sample: its label, its depth at each level, and its offset; NaN for no matter."""

    labels: list[Label]
    depths: np.ndarray
    offsets: np.ndarray


class TrainedSegmenter:
    """A head on the frozen feature maps, trained on the samples of some lessons in taught order."""

    def __init__(self, lessons: Sequence[Lesson], family_of: Mapping[int, str]) -> None:
        self.lessons, self._lineages = lessons, lineages(lessons, family_of)
        self.kinds = find_kinds(lessons, self._lineages)
        self._levels = max((len(kind.lineage) for kind in self.kinds), default=1)
        painted = 2 * sum(kind.scattered for kind in self.kinds) > len(self.kinds)
        self._mean_seen = _PICTURE_MEAN * painted
        self._regimen = _FOR_PAINTED if painted else _FOR_INSTANCES
        # Each lesson has an equal say, but one that brings a new kind is heard in full.
        known: set[Lineage] = set()
        self._counts = []
        for lesson, own in zip(lessons, self._lineages, strict=True):
            share = max(_SAMPLES // len(lessons), 0 if known >= {*own} else _SAMPLES // 16, 1)
            self._counts.append(min(sample_count(lesson), share))
            known |= {*own}

    @cached_property
    def span(self) -> float:
        """The usual side, in its image's pixels, of what a lesson saw at once."""
        return float(np.median([*map(taught_span, self.lessons)]))

    @cached_property
    def taught_in_tiles(self) -> bool:
        return 2 * sum(map(was_tiled, self.lessons)) >= len(self.lessons)

    def familiarity(self, picture: Picture) -> float:
        """How like their nearest in the lessons a picture's patches are."""
        return float(self.likeness(picture).mean())

    def likeness(self, picture: Picture) -> np.ndarray:
        """(rows, columns): that of each patch to the nearest in the lessons."""
        patches = unit(embeddings(picture)[..., : self.looks.shape[1]])
        nearest = (patches.reshape(-1, patches.shape[2]) @ self.looks.T).max(axis=1)
        return np.asarray(nearest.reshape(patches.shape[:2]))

    def field(self, picture: Picture) -> Field:
        return picture.keep_latest("field", self, lambda: self._field(picture))

    def _field(self, picture: Picture) -> Field:
        labels, head = self.trained
        maps, scale = feature_maps(picture), math.sqrt(_FIELD_PIXELS / picture.everything.area)
        rows, columns = (max(round(length * min(scale, 1)), 1) for length in picture.shape)
        centered = head.after((1 - self._mean_seen) * mean_features(maps))
        outputs = centered.over(maps, (rows, columns)).transpose(2, 0, 1)[:-2]
        outputs = ndimage.gaussian_filter(np.ascontiguousarray(outputs), (0, 1, 1), truncate=2)
        return Field(labels, softmax(outputs[: len(labels)], axis=0), outputs[len(labels) :])

    @cached_property
    def looks(self) -> np.ndarray:
        """A fair draw of all that the lessons showed, background included, as unit vectors."""
        count = _LOOKS_KEPT // len(self.lessons) + 1
        drawn = (np.add(*sample_features(lesson, count))[:, LOOKS] for lesson in self.lessons)
        return unit(np.concatenate(list(drawn)))

    @cached_property
    def trained(self) -> tuple[list[Label], Head]:
        """Training takes seconds, so its result is cached under all that it depends on."""
        targets = [*map(self._targets, self.lessons, self._lineages, self._counts)]
        labels, numbers = _numbered([label for each in targets for label in each.labels])
        allowed = self._allowed(labels)
        depths, offsets = (np.concatenate([each[at] for each in targets]) for at in (1, 2))
        digest = blake2b(b"".join(lesson.arrays["summary"] for lesson in self.lessons))
        for array in (
            numbers,
            allowed,
            depths,
            offsets,
            np.array([*self._counts, self._mean_seen]),
        ):
            digest.update(array.tobytes())

        def train() -> Arrays:
            lesson_of = np.repeat(np.arange(len(self.lessons)), self._counts)
            barred = np.where(allowed, 0, -1e4).astype(np.float32)
            features = self._features()
            head = _fit(features, numbers, lesson_of, barred, depths, offsets, self._regimen)
            return {str(at): array for at, array in enumerate([*head.weights, *head.biases])}

        arrays = list(cached(digest.hexdigest(), f"segmenter {_TRAINING}", train).values())
        return labels, Head(arrays[: len(arrays) // 2], arrays[len(arrays) // 2 :])

    def _features(self) -> np.ndarray:
        each = map(sample_features, self.lessons, self._counts)
        return np.concatenate([centered + self._mean_seen * mean for centered, mean in each])

    def _targets(self, lesson: Lesson, own: Sequence[Lineage], count: int) -> _Targets:
        names, scattered = [(), *own], {kind.lineage for kind in self.kinds if kind.scattered}
        seen, hidden = np.zeros((2, count), int)
        depths, offsets = np.zeros((count, self._levels)), np.full((count, 2), np.nan)
        for number, outline in enumerate(map(shown, lesson.examples), 1):
            if outline is not None:
                pixels = outline.pixels[outline.pixels["sample"] < count]
                hidden[pixels["sample"][~pixels["seen"]]] = number
                pixels = pixels[pixels["seen"]]
                seen[pixels["sample"]], offsets[pixels["sample"]] = number, pixels["offset"] / 127
                depths[pixels["sample"], len(names[number]) - 1] = pixels["depth"] / 255
                if names[number] in scattered:
                    depths[pixels["sample"]] = offsets[pixels["sample"]] = np.nan
        pairs = list(zip(seen.tolist(), hidden.tolist(), strict=True))
        labels = {pair: Label(names[pair[0]], names[pair[1]]) for pair in set(pairs)}
        return _Targets([labels[pair] for pair in pairs], depths, offsets)

    def _allowed(self, labels: Sequence[Label]) -> np.ndarray:
        """(lessons, labels): a lesson from before a kind was first used says nothing against it."""
        known: set[Lineage] = {()}
        rows = []
        for own in self._lineages:
            known |= {*own}
            rows.append([label.seen in known and label.hidden in known for label in labels])
        return np.array(rows)


def _numbered(labels: Sequence[Label]) -> tuple[list[Label], np.ndarray]:
    """The labels that are worth learning, and the number of each sample's among them."""
    counts, totals = Counter(labels), Counter(label.seen for label in labels)
    kept: dict[Label, int] = {}
    numbers = {}
    for label, count in counts.items():
        matters = label.hidden != label.seen and count > _LEAST_HIDDEN * totals[label.hidden] + 20
        numbers[label] = kept.setdefault(label if matters else Label(label.seen), len(kept))
    return list(kept), np.array([numbers[label] for label in labels])


def _fit(
    features: np.ndarray,
    labels: np.ndarray,
    lessons: np.ndarray,
    barred: np.ndarray,
    depths: np.ndarray,
    offsets: np.ndarray,
    regimen: _Regimen,
) -> Head:
    """The outputs are a score for each label, the depths, and the offsets.

    Nothing reads the offsets: learning them makes the hidden units attend to whole instances.
    """
    random, count = np.random.default_rng(0), barred.shape[1]
    mean = features.mean(axis=0)
    features -= mean
    projection = _principal_components(features[:: len(features) // 8000 + 1])
    projection *= np.repeat(regimen.gains, _COMPONENTS)
    points = features @ projection
    numbers = np.hstack((depths, offsets)).astype(np.float32)
    says = np.array([_DEPTH_SAY] * depths.shape[1] + [_OFFSET_SAY] * 2, np.float32) * ~np.isnan(
        numbers
    )
    numbers = np.nan_to_num(numbers)
    noise = _NOISE * random.standard_normal((8 * _BATCH, points.shape[1]), np.float32)

    def draw() -> Batch:
        chosen, start = random.integers(len(points), size=_BATCH), random.integers(7 * _BATCH)

        def slope(outputs: np.ndarray) -> np.ndarray:
            errors = softmax(outputs[:, :count].clip(-30, 30) + barred[lessons[chosen]], axis=1)
            errors[np.arange(_BATCH), labels[chosen]] -= 1
            misses = says[chosen] * (outputs[:, count:] - numbers[chosen])
            return np.hstack((errors, misses)) / _BATCH

        inputs = points[chosen]
        if regimen.dropped:
            kept = random.random((_BATCH, len(WIDTHS))) > regimen.dropped
            inputs *= (kept / np.float32(1 - regimen.dropped)).repeat(_COMPONENTS, axis=1)
        return inputs + noise[start : start + _BATCH], slope

    head = Head.untrained([points.shape[1], *_HIDDEN_UNITS, count + numbers.shape[1]], random)
    head.train(draw, _STEPS, rate=_RATE, decay=regimen.decay)
    return head.after(mean, projection)


def _principal_components(centered: np.ndarray) -> np.ndarray:
    """Of each map on its own, half whitened: the strong ones stay above the noise in training."""
    blocks = []
    for block, count in zip(
        np.split(centered, np.cumsum(WIDTHS)[:-1], 1), _COMPONENTS, strict=True
    ):
        spreads = block.std(axis=0) + 1e-3 * block.std() + 1e-6
        block = block / spreads
        variances, axes = np.linalg.eigh(block.T @ block / len(block))
        variances, axes = variances[-count:].clip(1e-3), axes[:, -count:]
        gains = variances**-0.25 / math.sqrt(np.sqrt(variances).mean())
        blocks.append(axes * gains / spreads[:, None])
    return np.asarray(linalg.block_diag(*blocks), np.float32)

"""The patches that a lesson keeps, from which the segmenter learns what lies where."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec import structs
from PIL import Image

from scenetree.cite.knowledge.lessons import NO_WHOLE, Lesson
from scenetree.cite.photos.patches import close_up, coverage, embeddings, unit
from scenetree.cite.picture import Picture
from scenetree.cite.viewport import Viewport
from scenetree.models.dino import CHANNELS
from scenetree.scene import Mask

WIDTH = CHANNELS + 3
_SAMPLES = 384
_COLOR_WEIGHT = 0.3
_BALANCE = 0.8
"""0 samples by area, and 1 takes as many patches from a small region as from a large one."""


class Samples(NamedTuple):
    """Patches, and the share of each that is each example's own, not counting its parts."""

    patches: np.ndarray
    shares: np.ndarray


def codes(picture: Picture) -> np.ndarray:
    """(patches, WIDTH) int8: each patch's look and colour."""

    def compute() -> np.ndarray:
        looks = embeddings(picture)[..., :CHANNELS]
        colors = Image.fromarray(picture.pixels).resize(looks.shape[1::-1], Image.Resampling.BOX)
        scaled = 127 * looks / np.abs(looks).max(axis=2, keepdims=True)
        both = np.concatenate((scaled.round(), np.asarray(colors, float) - 128), axis=2)
        return both.astype(np.int8).reshape(-1, WIDTH)

    return picture.keep("codes", compute)


def points(patches: np.ndarray) -> np.ndarray:
    """Coded patches as vectors whose distances mean something."""
    vectors = patches.astype(np.float32)
    vectors[:, :CHANNELS] = unit(vectors[:, :CHANNELS])
    vectors[:, CHANNELS:] *= _COLOR_WEIGHT / 255
    return vectors


def with_samples(
    lesson: Lesson, picture: Picture, masks: Sequence[Mask], *, complete: bool
) -> Lesson:
    """The lesson with its patches. Only if ``complete`` are unlabelled pixels background."""
    examples, nothing = lesson.examples, Mask.empty(picture.shape)
    own = [mask if each.positive else nothing for each, mask in zip(examples, masks, strict=True)]
    wholes = {each.whole for each in examples if each.positive} - {NO_WHOLE}
    for each, mask in zip(examples, masks, strict=True):
        if each.positive and each.whole != NO_WHOLE:
            own[each.whole] -= mask
    wrong = [mask for each, mask in zip(examples, masks, strict=True) if not each.positive]
    rejected = Mask.union(wrong, picture.shape)
    found = [_sample(Viewport.of(picture), own, rejected, _SAMPLES, complete)]
    # The segmenter looks again at small wholes, so it must know how their parts look from close.
    viewports = (close_up(picture, masks[i]) for i in sorted(wholes, key=lambda i: -masks[i].area))
    if (viewport := next(filter(None, viewports), None)) is not None:
        found.append(_sample(viewport, own, rejected, _SAMPLES // 2, complete))
    patches, shares = (np.concatenate(each) for each in zip(*found, strict=True))
    examples = [
        structs.replace(each, shares=column.tobytes() if column.any() else b"")
        for each, column in zip(examples, shares.T, strict=True)
    ]
    return Lesson(examples, lesson.relations, patches.tobytes())


def read_samples(lesson: Lesson) -> Samples:
    patches = np.frombuffer(lesson.samples, np.int8).reshape(-1, WIDTH)
    columns = b"".join(each.shares or bytes(len(patches)) for each in lesson.examples)
    shares = np.frombuffer(columns, np.uint8).reshape(len(lesson.examples), len(patches))
    return Samples(patches, shares.T)


def _sample(
    viewport: Viewport, own: Sequence[Mask], rejected: Mask, count: int, complete: bool
) -> Samples:
    picture = viewport.picture
    patches = codes(picture)
    shares = np.zeros((len(patches), len(own) + 1))
    for column, mask in enumerate([*own, rejected]):
        if seen := viewport.enter(mask):
            shares[:, column] = coverage(picture, picture.outline(seen)).ravel()
    shares, mistaken = shares[:, :-1], shares[:, -1]
    rest = (1 - shares.sum(axis=1, keepdims=True)).clip(0)
    everything = np.hstack((shares, rest))
    appeal = everything @ (everything.sum(axis=0) + 1) ** -_BALANCE * (1 + 3 * mistaken)
    candidates = np.flatnonzero(complete | (rest[:, 0] < 0.5))
    # Sorted by this race, every first few are themselves a fair sample.
    race = np.random.default_rng(int(picture.digest, 16)).exponential(size=len(candidates))
    chosen = candidates[np.argsort(race / appeal[candidates])[:count]]
    return Samples(patches[chosen], (255 * shares[chosen]).round().astype(np.uint8))

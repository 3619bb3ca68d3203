"""A click that knows the class: the outline that this user would draw around a pixel."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from scenetree.cite.photos.likeness import outlines_like
from scenetree.cite.photos.memory import PhotoMemory
from scenetree.cite.photos.search import outlines_at
from scenetree.scene import Mask

if TYPE_CHECKING:
    from scenetree.cite.knowledge.base import KnowledgeBase

_MOST_OUTLINES = 6
# People click near the middle of a thing. This is in log odds for each squared radius off it.
_OFF_CENTRE = 6.0
_LEAST_ODDS = -6.0


def class_outline(
    knowledge: "KnowledgeBase",
    pixels: np.ndarray,
    name: str,
    examples: Sequence[Mask],
    pixel: tuple[int, int],
) -> Mask | None:
    """The instance of a class at a (row, column), if the lessons or the examples here show one."""
    odds = {
        mask: odds - _OFF_CENTRE * _off_centre(mask, pixel) ** 2
        for mask, odds in _outlines(knowledge, pixels, name, examples, pixel)
        if mask
    }
    best = max(odds, key=odds.__getitem__, default=None)
    return best if best and odds[best] >= _LEAST_ODDS else None


def _outlines(
    knowledge: "KnowledgeBase",
    pixels: np.ndarray,
    name: str,
    examples: Sequence[Mask],
    pixel: tuple[int, int],
) -> Iterator[tuple[Mask, float]]:
    memory = knowledge.memory
    if not isinstance(memory, PhotoMemory):
        return
    concepts = memory.taxonomy.described(name) or memory.taxonomy.titled(name)
    families = {memory.family_of[each] for each in concepts if each in memory.family_of}
    if families and (segmenter := knowledge.train().segmenter):
        viewport = knowledge.strategies.viewport(pixels, memory)
        row, column = (np.multiply(pixel, viewport.picture.shape) // viewport.shape).tolist()
        for family in families:
            found = outlines_at(viewport.picture, segmenter, family, row, column)
            yield from (
                (viewport.leave(mask), odds) for mask, odds in islice(found, _MOST_OUTLINES)
            )
    if any(examples):
        picture = knowledge.strategies.viewport(pixels).picture
        yield from islice(outlines_like(picture, examples, pixel), _MOST_OUTLINES)


def _off_centre(mask: Mask, pixel: tuple[int, int]) -> float:
    """How far a pixel is from the middle of a mask's box, where the box's sides are 1 away."""
    corners = np.reshape(mask.box, (2, 2))
    return math.hypot(*(2 * np.add(pixel, 0.5) - corners.sum(axis=0)) / np.diff(corners, axis=0)[0])

"""A click that knows the class: the outline that this user would draw around a pixel."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import expit

from scenetree.cite.photos.forms import in_form
from scenetree.cite.photos.likeness import outlines_like
from scenetree.cite.photos.memory import PhotoMemory
from scenetree.cite.photos.search import outlines_at
from scenetree.scene import Mask

if TYPE_CHECKING:
    from scenetree.cite.knowledge.base import KnowledgeBase
    from scenetree.segmentation.prompts import ClickOutline

_MOST_OUTLINES = 6
_VOTERS = 3
# People click near the middle of a thing.
_OFF_CENTRE = 3
_LATER_ANSWER = 0.7
_BOX_VOTES = 1.6
_LEAST_SUPPORT = 0.02


def knowing_class(
    clicked: "ClickOutline",
    knowledge: "KnowledgeBase",
    pixels: np.ndarray,
    name: str,
    examples: Sequence[Mask],
) -> "ClickOutline":
    """A first click's outline, showing the instance of a class if that is known.

    The lessons and the examples here know what is meant, and SAM where things end. So their
    outlines vote, and the one that agrees best with the others wins.
    """
    pixel = clicked.clicks[0][:2]
    found = _outlines(knowledge, pixels, name, examples, pixel)
    support = {mask: expit(odds / 2) * _centred(mask, pixel) for mask, odds in found if mask}
    own = sorted(support, key=support.__getitem__, reverse=True)[:_VOTERS]
    if not own or support[own[0]] < _LEAST_SUPPORT:
        return clicked
    form = "box" if own[0].crop().all() else "free outline"
    votes = [(mask, support[mask]) for mask in own]
    for at, answer in enumerate(_answers(clicked)):
        mask = in_form(answer, form)
        trust = _centred(mask, pixel) * (_LATER_ANSWER if at else 1)
        votes.append((mask, trust * math.sqrt(max(map(mask.iou, own)))))
    if form != "box":
        boxed = _answers(clicked.tool.start().with_box(own[0].box))
        votes += [(mask, _BOX_VOTES * support[own[0]] / len(boxed)) for mask in boxed]
    agreements = [sum(vote * mask.iou(other) for other, vote in votes) for mask, _ in votes]
    return clicked.offering(votes[np.argmax(agreements)][0])


def _answers(outline: "ClickOutline") -> list[Mask]:
    return [mask for steps in range(outline.count) if (mask := outline.step(steps).mask)]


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
    if families and (segmenter := memory.segmenter):
        knowledge.train()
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


def _centred(mask: Mask, pixel: tuple[int, int]) -> float:
    """1 for a pixel in the middle of a mask's box, and nearly 0 for one on its side."""
    corners = np.reshape(mask.box, (2, 2))
    offsets = (2 * np.add(pixel, 0.5) - corners.sum(axis=0)) / (corners[1] - corners[0])
    return math.exp(-_OFF_CENTRE * offsets @ offsets)

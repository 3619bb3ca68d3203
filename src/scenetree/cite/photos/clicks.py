"""A click that knows the class: the outline that this user would draw around a pixel.

The lessons and the examples here know what is meant, and SAM knows where things end. Both offer
outlines, each outline is measured against both, and the likeliest ones vote on every pixel.
"""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import softmax

from scenetree.cite.photos.click_outlines import evidence, offers
from scenetree.cite.photos.expectation import Expectation
from scenetree.cite.photos.forms import GEOMETRIC, in_form
from scenetree.cite.photos.likeness import expectation_from
from scenetree.cite.photos.memory import PhotoMemory
from scenetree.cite.photos.search import taught_expectation
from scenetree.scene import Mask
from scenetree.scene.matching import ious
from scenetree.segmentation.prompts import ClickOutline

if TYPE_CHECKING:
    from scenetree.cite.knowledge.base import KnowledgeBase

# What each measure adds to an outline's score. training/click_weights.py prints these.
WEIGHTS = {
    "class inside": 2.43,
    "class stands out": 0.42,
    "click is deep": 3.04,
    "click is off centre": -0.5,
    "roughness": -0.29,
    "larger than usual": -0.26,
    "in line with peers": 0.37,
    "score as class": 0.29,
    "like a class": 1.68,
    "like every class": -0.68,
    "score as click": 0.32,
    "like a click": 1.99,
    "like every click": 0.32,
    "score as box": 0.41,
    "like a box": 0.1,
    "like every box": 0.78,
}
_SHARPNESS = 4
_SAME_THING, _LEAST_SAY = 0.4, 0.02


def knowing_class(
    clicked: ClickOutline,
    knowledge: "KnowledgeBase",
    pixels: np.ndarray,
    name: str,
    examples: Sequence[Mask],
) -> ClickOutline:
    """A first click's outline, showing the instance of a class if that is known."""
    pixel = clicked.clicks[0][:2]
    known = list(expectations(knowledge, pixels, name, examples, pixel))
    found = [offer for each in known for offer in offers(clicked, each)]
    if not found:
        return clicked
    tables = [evidence(found, each, pixel) for each in known]
    scores = np.mean([sum(by * each[key] for key, by in WEIGHTS.items()) for each in tables], 0)
    return clicked.offering(voted([each.mask for each in found], scores, known[-1].form))


def expectations(
    knowledge: "KnowledgeBase",
    pixels: np.ndarray,
    name: str,
    examples: Sequence[Mask],
    pixel: tuple[int, int],
) -> Iterator[Expectation]:
    """That of the lessons if the class was taught, then that of its examples here if it has any."""
    memory = knowledge.memory
    if not isinstance(memory, PhotoMemory):
        return
    concepts = memory.taxonomy.described(name) or memory.taxonomy.titled(name)
    families = {memory.family_of[each] for each in concepts if each in memory.family_of}
    if families and (segmenter := memory.segmenter):
        knowledge.train()
        photo = knowledge.strategies.viewport(pixels, memory)
        kinds = [kind for kind in segmenter.kinds if kind.family in families]
        # A class that was taught in several wholes is taken as the one that is seen here.
        if each_kind := [taught_expectation(photo, segmenter, kind, pixel) for kind in kinds]:
            yield max(each_kind, key=lambda each: each.chances_at(*np.c_[list(pixel)]).item())
    if any(examples):
        yield expectation_from(knowledge.strategies.viewport(pixels).picture, examples, pixel)


def voted(masks: Sequence[Mask], scores: np.ndarray, form: str) -> Mask:
    """The mean of the outline that most agree with and of those like it, each by its score."""
    overlaps, says = ious(masks, masks), softmax(_SHARPNESS * scores)
    best = (overlaps @ says).argmax()
    says *= overlaps[best] > _SAME_THING
    voters = np.flatnonzero(says >= _LEAST_SAY * says.max()).tolist()
    says, boxes = says[voters] / says[voters].sum(), np.array([masks[at].box for at in voters])
    if form == "box":
        top, left, bottom, right = (says @ boxes).round().astype(int).tolist()
        votes = np.ones((bottom - top, right - left), np.float32)
    else:
        (top, left), far_corner = boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)
        votes = np.zeros(far_corner - (top, left), np.float32)
        for at, say, box in zip(voters, says.tolist(), boxes - (top, left) * 2, strict=True):
            votes[box[0] : box[2], box[1] : box[3]][masks[at].crop()] += say
    mask = Mask.from_crop(votes > 0.45, (top, left), masks[best].shape) or masks[best]
    return in_form(mask, form) if form in GEOMETRIC else mask

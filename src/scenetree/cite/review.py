"""Help for an annotator that any strategies can give: doubtful labels, and more of the same."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from scenetree.cite.doubts import segment
from scenetree.cite.lessons import Lesson
from scenetree.cite.memory import Memory
from scenetree.cite.picture import Picture
from scenetree.cite.strategies import Strategies
from scenetree.cite.taxonomy import REST_NAME, same
from scenetree.scene import Mask

_LEAST_DOUBT = 0.6
_LEAST_LIKENESS = 0.1


class Doubt(NamedTuple):
    """A taught region that the other lessons would call ``better``, with that weight."""

    lesson: str
    region: int
    taught: str
    better: str
    weight: float


def doubtful(memory: Memory, lessons: Mapping[str, Lesson]) -> list[Doubt]:
    taxonomy, doubts = memory.taxonomy, []
    labels = [taxonomy.label(concept) for concept in memory.concepts]
    for key, rows in memory.unaided(lessons) if labels else ():
        examples = lessons[key].examples
        own = Counter(each.concept for each in examples if each.positive)
        for each, row in zip(examples, rows, strict=True):
            # A name that no other lesson has is new, and cannot be judged.
            is_new = memory.records[each.concept].examples == own[each.concept]
            if not each.positive or each.region is None or is_new:
                continue
            weights: defaultdict[str, float] = defaultdict(float)
            for label, weight in zip(labels, row.tolist(), strict=True):
                weights[label] += weight * (label != REST_NAME)
            better, taught = max(weights, key=weights.__getitem__), taxonomy.label(each.concept)
            if weights[better] >= _LEAST_DOUBT and not same(better, taught):
                doubts.append(Doubt(key, each.region, taught, better, round(weights[better], 4)))
    return sorted(doubts, key=lambda doubt: -doubt.weight)


def segments_like(
    picture: Picture, example: Mask, known: Mask, strategies: Strategies
) -> list[tuple[Mask, float]]:
    """The segments, by any of the segmenters, that match one example. Best first."""

    def measure(mask: Mask) -> np.ndarray:
        return strategies.unary.measure(picture, picture.outline(mask), None)

    matcher = next(iter(strategies.matchers.values()))(strategies.unary.features)
    matcher.learn(0, measure(example), True)
    masks = [
        mask
        for segmenter in strategies.segmenters
        for mask in segment(picture, picture.everything, segmenter)
        if example.area / 4 < mask.area < example.area * 4
    ]
    weights = matcher.match(np.array([*map(measure, masks)]), (0,))[:, 0].tolist() if masks else []
    found = []
    for mask, weight in sorted(zip(masks, weights, strict=True), key=lambda each: -each[1]):
        if weight >= _LEAST_LIKENESS and 5 * (mask & known).area < mask.area:
            found.append((mask - known, round(weight, 4)))
            known |= mask
    return found

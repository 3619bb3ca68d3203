"""Taught regions whose names look wrong."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from scenetree.cite.knowledge.lessons import Lesson
from scenetree.cite.knowledge.memory import Memory
from scenetree.cite.knowledge.names import REST_NAME, same

_LEAST_DOUBT = 0.6


class Doubt(NamedTuple):
    """A taught region that the other lessons would call ``better``, with that weight."""

    lesson: str
    region: int
    taught: str
    better: str
    weight: float


def doubtful(memory: Memory, lessons: Mapping[str, Lesson]) -> list[Doubt]:
    taxonomy, doubts = memory.taxonomy, []
    # Parts of one name in several wholes share a column.
    labels, column = np.unique([*map(taxonomy.label, memory.concepts)], return_inverse=True)
    can_be_better = labels != REST_NAME
    for key, rows in memory.unaided(lessons) if memory.concepts else ():
        lesson = lessons[key]
        for each, row in zip(lesson.examples, rows, strict=True):
            # A name that no other lesson has is new, and cannot be judged.
            is_new = memory.records[each.concept].examples == lesson.counts[each.concept]
            if not each.positive or each.region is None or is_new:
                continue
            weights = np.bincount(column, row) * can_be_better
            better, weight = str(labels[weights.argmax()]), round(float(weights.max()), 4)
            if weight >= _LEAST_DOUBT and not same(better, taught := taxonomy.label(each.concept)):
                doubts.append(Doubt(key, each.region, taught, better, weight))
    return sorted(doubts, key=lambda doubt: -doubt.weight)

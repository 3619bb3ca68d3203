"""What one image taught. Matchers are derived from lessons, so dropping one unlearns it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property

import numpy as np
from msgspec import Struct, structs

from scenetree.cite.knowledge.taxonomy import WORLD, Taxonomy

NO_WHOLE = -1


class Example(Struct, frozen=True, omit_defaults=True):
    """One region that is, or is not, an instance of a concept.

    Attributes
    ----------
    features : bytes
        Little-endian float32.
    whole : int
        The index of the earlier example that this is a part of.
    scores : dict
        How well each segmenter reproduced it, from 0 to 1.
    region : int or None
        The id that it had in its scene.
    shares : bytes
        How much of each of the lesson's samples is its own, out of 255; empty for none.
    description : str
        Its region's name, if that gave types or views.
    """

    concept: int
    features: bytes
    whole: int = NO_WHOLE
    positive: bool = True
    unbounded: bool = False
    scores: dict[str, float] = {}
    region: int | None = None
    shares: bytes = b""
    description: str = ""


class Relation(Struct, frozen=True, array_like=True):
    """The binary features of one example with respect to a sibling, both given by index."""

    first: int
    second: int
    features: bytes


class Lesson(Struct, frozen=True, omit_defaults=True, dict=True):
    """``samples`` are patches of the image, coded by a segmenter that learns from them."""

    examples: list[Example]
    relations: list[Relation]
    samples: bytes = b""

    @cached_property
    def links(self) -> set[tuple[int, int]]:
        """The part-of links that it shows, as (whole, part)."""
        return {(self._concept_at(e.whole), e.concept) for e in self.examples if e.positive}

    @cached_property
    def siblings(self) -> list[tuple[int, list[int]]]:
        """The concept of each whole, the world included, and those of its parts, nearest first."""
        parts: defaultdict[int, list[int]] = defaultdict(list)
        for each in self.examples:
            if each.positive and (each.whole == NO_WHOLE or self.examples[each.whole].positive):
                parts[each.whole].append(each.concept)
        return [(self._concept_at(whole), concepts) for whole, concepts in parts.items()]

    @property
    def concepts(self) -> dict[int, int | str]:
        """What each region of its scene was learned as, by id."""
        return {each.region: each.concept for each in self.examples if each.region}

    def _concept_at(self, index: int) -> int:
        return WORLD if index == NO_WHOLE else self.examples[index].concept

    def labelled_relations(self) -> Iterator[tuple[tuple[int, int, int], np.ndarray, bool]]:
        """Each one's label, (whole, first part, second part), its features and whether it holds."""
        for relation in self.relations:
            first, second = self.examples[relation.first], self.examples[relation.second]
            whole = self.examples[first.whole]
            # Where the parts were wrong too, their arrangement is not to blame.
            if first.positive and second.positive:
                label = (whole.concept, first.concept, second.concept)
                yield label, unpack(relation.features), whole.positive

    def renamed(self, concept_of: Callable[[int], int | None]) -> "Lesson":
        """The lesson with its concepts replaced, and without the examples that get None."""
        if all(concept_of(example.concept) == example.concept for example in self.examples):
            return self
        concepts = [concept_of(example.concept) for example in self.examples]
        return Lesson([], [], self.samples)._extended(self, concepts)

    def with_negatives_of(self, earlier: "Lesson") -> "Lesson":
        """The lesson with what an earlier one rejected, except the concepts that it takes back."""
        taken_back = self._positives() - earlier._positives()
        concepts: list[int | None] = []
        for each in earlier.examples:
            if each.whole == NO_WHOLE:
                kept = not (each.positive or each.concept in taken_back or each in self.examples)
            else:
                kept = concepts[each.whole] is not None
            concepts.append(each.concept if kept else None)
        # Shares are of the earlier lesson's samples, which do not come along.
        examples = [structs.replace(each, shares=b"") for each in earlier.examples]
        return self._extended(Lesson(examples, earlier.relations), concepts)

    def _positives(self) -> Counter[int]:
        return Counter(example.concept for example in self.examples if example.positive)

    def _extended(self, other: "Lesson", concepts: list[int | None]) -> "Lesson":
        """The lesson with another's examples as those concepts, leaving out any that get None."""
        examples = list(self.examples)
        moved: dict[int, int] = {}
        for index, (example, concept) in enumerate(zip(other.examples, concepts, strict=True)):
            if concept is not None:
                moved[index] = len(examples)
                whole = moved.get(example.whole, NO_WHOLE)
                examples.append(structs.replace(example, concept=concept, whole=whole))
        relations = [
            Relation(moved[relation.first], moved[relation.second], relation.features)
            for relation in other.relations
            if {relation.first, relation.second, other.examples[relation.first].whole}
            <= moved.keys()
        ]
        return Lesson(examples, self.relations + relations, self.samples)


def links_shown(lessons: Iterable[Lesson], taxonomy: Taxonomy) -> set[tuple[int, int]]:
    """The part-of links that some lessons show, between the concepts as they now are."""
    return {
        (taxonomy.current(whole) or WORLD, current)
        for whole, part in set().union(*(lesson.links for lesson in lessons))
        if (current := taxonomy.current(part)) is not None
    }


def pack(vector: np.ndarray) -> bytes:
    return vector.astype("<f4").tobytes()


def unpack(features: bytes) -> np.ndarray:
    return np.frombuffer(features, "<f4")

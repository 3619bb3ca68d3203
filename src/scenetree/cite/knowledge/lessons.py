"""What one image taught. Matchers are derived from lessons, so dropping one unlearns it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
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
        Its part in the lesson's samples, as the segmenter codes it.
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


class Outcomes(Struct, frozen=True):
    """What became of an image's proposals."""

    proposed: int = 0
    accepted: int = 0
    corrected: int = 0
    drawn: int = 0


class Meaning(Struct, frozen=True, array_like=True):
    """What some regions of one name are learned as, for as long as they keep that name.

    ``concept`` is a number, or the description of a concept that no lesson shows any more, or
    empty for one that the user removed.
    """

    name: str
    concept: int | str
    regions: list[int]


class LessonSource(Struct, frozen=True, omit_defaults=True):
    """The annotation that a lesson was made from.

    Attributes
    ----------
    image : str
        Its image's name as seen from the knowledge base's folder, percent-encoded.
    digest : str
        Of all that bears on the lesson but the names; empty if it must be taught again.
    """

    image: str
    digest: str = ""
    meanings: list[Meaning] = []
    outcomes: Outcomes = Outcomes()


class Lesson(Struct, frozen=True, omit_defaults=True, dict=True):
    """What one image taught.

    Attributes
    ----------
    arrays : dict
        What a segmenter learns from, as it codes that.
    edition : str
        Differs once the image is taught again, and not when concepts are edited.
    source : LessonSource or None
        None for a lesson that no folder taught.
    withdrawn : bool
        Only its source is left, because its image is no longer done or its file was damaged.
    """

    examples: list[Example]
    relations: list[Relation]
    arrays: dict[str, bytes] = {}
    edition: str = ""
    source: LessonSource | None = None
    withdrawn: bool = False

    def withdraw(self) -> "Lesson":
        source = self.source and structs.replace(self.source, digest="")
        return Lesson([], [], edition="withdrawn", source=source, withdrawn=True)

    @cached_property
    def links(self) -> set[tuple[int, int]]:
        """The part-of links that it shows, as (whole, part)."""
        return {(self.concept_at(e.whole), e.concept) for e in self.examples if e.positive}

    @cached_property
    def siblings(self) -> list[tuple[int, list[int]]]:
        """The concept of each whole, the world included, and those of its parts, nearest first."""
        parts: defaultdict[int, list[int]] = defaultdict(list)
        for each in self.examples:
            if each.positive and (each.whole == NO_WHOLE or self.examples[each.whole].positive):
                parts[each.whole].append(each.concept)
        return [(self.concept_at(whole), concepts) for whole, concepts in parts.items()]

    @cached_property
    def counts(self) -> Counter[int]:
        """How many positive examples it has of each concept."""
        return Counter(example.concept for example in self.examples if example.positive)

    def concept_at(self, index: int) -> int:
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

    def renamed(
        self, concept_of: Callable[[int], int | None], lost: Callable[[int], str] = lambda _: ""
    ) -> "Lesson":
        """The lesson with its concepts replaced, and without the examples that get None.

        ``lost`` gives what the regions of such a concept are to be learned as.
        """
        lesson = self
        if any(concept_of(each) != each for each in {e.concept for e in self.examples}):
            concepts = [concept_of(example.concept) for example in self.examples]
            lesson = structs.replace(self, examples=[], relations=[])._extended(self, concepts)
        return lesson.with_meanings(
            each
            if isinstance(old := each.concept, str)
            else structs.replace(each, concept=concept_of(old) or lost(old))
            for each in self.meanings
        )

    @property
    def meanings(self) -> list[Meaning]:
        return self.source.meanings if self.source else []

    def with_meanings(self, meanings: Iterable[Meaning]) -> "Lesson":
        if self.source is None or (meanings := list(meanings)) == self.meanings:
            return self
        return structs.replace(self, source=structs.replace(self.source, meanings=meanings))

    def with_negatives_of(self, earlier: "Lesson") -> "Lesson":
        """The lesson with what an earlier one rejected, except the concepts that it takes back."""
        taken_back = self.counts - earlier.counts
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
        return structs.replace(self, examples=examples, relations=self.relations + relations)


def grouped_meanings(names: Mapping[int, str], concepts: Mapping[int, int | str]) -> list[Meaning]:
    """From the name and the concept of each region, by id."""
    regions = defaultdict(list)
    for id in sorted(concepts.keys() & names.keys()):
        regions[names[id], concepts[id]].append(id)
    return [Meaning(name, concept, ids) for (name, concept), ids in regions.items()]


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

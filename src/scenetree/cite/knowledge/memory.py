"""The matchers and statistics that are derived from a knowledge base's lessons."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from scenetree.cite.knowledge.lessons import NO_WHOLE, Example, Lesson, unpack
from scenetree.cite.knowledge.taxonomy import WORLD, Taxonomy
from scenetree.cite.strategies import Matcher, Segmenter, Strategies

_BEST_SEGMENTERS = 3
_FOLDS = 8
_TINY = 1e-30


@dataclass
class ConceptRecord:
    """What the positive examples of one concept add up to."""

    examples: int = 0
    unbounded: int = 0
    divided: int = 0
    """Examples that had parts."""
    as_part: int = 0
    """Examples that were in a whole."""
    sum_as_part: np.ndarray | float = 0.0
    """The sum of their features."""
    description: str = ""
    """That of the latest."""
    most: Counter[int] = field(default_factory=Counter)
    """The most of each part in one example."""
    total: Counter[int] = field(default_factory=Counter)
    relations: dict[tuple[int, int, int], None] = field(default_factory=dict)
    scores: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))


@dataclass(frozen=True)
class Whole:
    """What a concept is constructed from."""

    slots: dict[int, int]
    """Each part's index in the arrays and lists here."""
    most: list[int]
    views: np.ndarray
    """(views, parts): how many of each part it usually shows."""

    def options(self, scores: dict[int, float]) -> dict[int, float]:
        """Of a region's scores by concept, those of these parts, by slot."""
        return {self.slots[part]: score for part, score in scores.items() if part in self.slots}


class Memory:
    """Answers how well features match each concept. It takes lessons one at a time."""

    untaught_relation = 0.3

    def __init__(self, taxonomy: Taxonomy, strategies: Strategies, lessons: Mapping[str, Lesson]):
        self.taxonomy, self.strategies = taxonomy, strategies
        kinds = strategies.matchers
        self._unary = {kind: make(strategies.unary.features) for kind, make in kinds.items()}
        self._binary = {kind: make(strategies.binary.features) for kind, make in kinds.items()}
        self.records: defaultdict[int, ConceptRecord] = defaultdict(ConceptRecord)
        self._kinds: dict[int, str] = {}
        for lesson in lessons.values():
            self.add(lesson)

    def prepare(self) -> None:
        """Do now what the first match would otherwise wait for."""

    def add(self, lesson: Lesson) -> None:
        for example in lesson.examples:
            self._learn_example(example)
        self.count(lesson)
        for relation in lesson.labelled_relations():
            self.learn_relation(*relation)
        for derived in ("concepts", "wholes", "wholes_of", "backgrounds", "alone", "_batches"):
            self.__dict__.pop(derived, None)

    def _learn_example(self, example: Example) -> None:
        """A rejected part is learned with the usual values of the features that need its whole.

        A part is matched before its whole is known, so they must not be what tells it apart.
        """
        point, record = unpack(example.features), self.records[example.concept]
        if example.positive and example.whole != NO_WHOLE:
            record.as_part += 1
            record.sum_as_part = record.sum_as_part + point.astype(float)
        elif not example.positive and record.as_part:
            features = self.strategies.unary.features
            contextual = [each.contextual for each in features for _ in range(each.width)]
            point = np.where(contextual, record.sum_as_part / record.as_part, point)
        self.unary_matcher(example.concept).learn(example.concept, point, example.positive)

    def count(self, lesson: Lesson) -> None:
        for example in lesson.examples:
            if example.positive:
                record = self.records[example.concept]
                record.examples += 1
                record.unbounded += example.unbounded
                record.description = example.description
                for name, score in example.scores.items():
                    record.scores[name] += score
                    self.records[WORLD].scores[name] += score
        for whole, parts in lesson.siblings:
            if whole != WORLD:
                record = self.records[whole]
                record.divided += 1
                record.most |= Counter(parts)
                record.total.update(parts)

    def learn_relation(self, label: tuple[int, int, int], point: np.ndarray, holds: bool) -> None:
        self.binary_matcher(label[0]).learn(label, point, holds)
        if holds:
            self.records[label[0]].relations[label] = None

    def knows(self, concept: int) -> bool:
        """Whether its matcher has had a positive example."""
        return self.records[concept].examples > 0

    def unaided(self, lessons: Mapping[str, Lesson]) -> Iterator[tuple[str, np.ndarray]]:
        """Each lesson's weights, (examples, concepts), by matchers that have not learned it."""
        keys = [key for key, lesson in lessons.items() if lesson.examples]
        for fold in range(min(len(keys), _FOLDS)):
            left_out = keys[fold::_FOLDS]
            rest = {key: lessons[key] for key in keys if key not in left_out}
            others = Memory(self.taxonomy, self.strategies, rest)
            columns = np.searchsorted(self.concepts, others.concepts)
            for key in left_out:
                points = np.array([unpack(each.features) for each in lessons[key].examples])
                weights = np.zeros((len(points), len(self.concepts)))
                weights[:, columns] = others.match(points, in_context=True)
                yield key, weights / weights.sum(axis=1, keepdims=True).clip(0.1)

    def nearest_examples(self, point: np.ndarray, concept: int) -> list[tuple[str, int, float]]:
        """The lesson's key, index and likeness of a few, if the matcher keeps its examples."""
        return []

    def nearness(self, siblings: list[int]) -> dict[int, float]:
        """Higher for a concept that was taught in front of the others; 0 if nothing is known."""
        return dict.fromkeys(siblings, 0.0)

    def usual_parts(self, whole: int) -> list[tuple[float, list[int]]]:
        """For each view that has been found, its share of the examples and its parts."""
        return []

    def label(self, concept: int, *, as_taught: bool) -> str:
        """``as_taught`` gives its latest region's description, while that is still true."""
        description = self.records[concept].description if as_taught else ""
        is_true = description and concept in self.taxonomy.described(description)
        return description if is_true else self.taxonomy.label(concept)

    def kind(self, concept: int) -> str:
        """The name of a concept's matcher: its own, or the nearest above it."""
        if concept not in self._kinds:
            self._kinds[concept] = inherited_matcher(self.taxonomy, self.strategies, concept)
        return self._kinds[concept]

    def is_stale(self) -> bool:
        """Whether the taxonomy has moved a concept that was learned, to inherit another matcher."""
        return len(self._unary) > 1 and any(
            kind != inherited_matcher(self.taxonomy, self.strategies, concept)
            for concept, kind in self._kinds.items()
        )

    def unary_matcher(self, concept: int) -> Matcher:
        return self._unary[self.kind(concept)]

    def binary_matcher(self, whole: int) -> Matcher:
        return self._binary[self.kind(whole)]

    @cached_property
    def concepts(self) -> list[int]:
        """Those with a positive example, in the order of :meth:`match`'s columns."""
        return sorted(filter(self.knows, self.taxonomy.graph))

    @cached_property
    def alone(self) -> set[int]:
        return {concept for concept in self.taxonomy.graph if self.taxonomy.stands_alone(concept)}

    @cached_property
    def wholes(self) -> dict[int, Whole]:
        wholes = {}
        for concept in list(self.taxonomy.graph):
            if concept != WORLD and (parts := self.taxonomy.below(concept, "part-of")):
                wholes[concept] = self.whole(concept, parts)
        return wholes

    def whole(self, concept: int, parts: list[int]) -> Whole:
        record = self.records[concept]
        return Whole(
            {part: slot for slot, part in enumerate(parts)},
            [record.most[part] or 1 for part in parts],
            np.array([[record.total[part] / (record.divided or 1) for part in parts]]),
        )

    @cached_property
    def wholes_of(self) -> dict[int, list[int]]:
        return {concept: self.taxonomy.wholes(concept) for concept in self.taxonomy.graph}

    @cached_property
    def backgrounds(self) -> set[int]:
        """Concepts of unlimited extent, such as sky: no parts, no whole and no shape."""
        return {
            concept
            for concept in self.concepts
            if 2 * self.records[concept].unbounded > self.records[concept].examples
            and concept not in self.wholes
            and not self.wholes_of[concept]
        }

    def needs_parts(self, concept: int) -> bool:
        """Whether it was only ever taught with parts."""
        record = self.records[concept]
        return concept in self.wholes and record.divided >= record.examples

    def segmenters(self, concept: int) -> list[Segmenter]:
        """Its best segmenters, or those of the nearest concept above that has any."""
        known = {segmenter.name: segmenter for segmenter in self.strategies.segmenters}
        for ancestor in self.taxonomy.lineage(concept):
            scores = self.records[ancestor].scores
            names = sorted((name for name in known if name in scores), key=lambda n: -scores[n])
            if (chosen := self.taxonomy.graph.nodes[ancestor].get("segmenter")) in known:
                names = [chosen, *(name for name in names if name != chosen)]
            if names:
                return [known[name] for name in names[:_BEST_SEGMENTERS]]
        return [self.strategies.segmenters[0]]

    def hidden(self, concept: int, *, in_context: bool, fragment: bool = False) -> tuple[bool, ...]:
        """The features that say nothing about whether a region is this concept."""
        shapeless = fragment or concept in self.backgrounds
        homeless = not in_context and bool(self.wholes_of[concept])
        return tuple(
            (shapeless and feature.geometric) or (homeless and feature.contextual)
            for feature in self.strategies.unary.features
        )

    @cached_property
    def _batches(self) -> dict[tuple[bool, bool], list]:
        return {}

    def match(
        self, points: np.ndarray, *, in_context: bool = False, fragment: bool = False
    ) -> np.ndarray:
        """Unary matches, (points, concepts).

        Parameters
        ----------
        in_context : bool
            The points were measured inside their wholes.
        fragment : bool
            They may be pieces of regions, so only appearance counts.
        """
        if (in_context, fragment) not in self._batches:
            alike: defaultdict[Hashable, list[int]] = defaultdict(list)
            for column, concept in enumerate(self.concepts):
                role = (concept in self.backgrounds, bool(self.wholes_of[concept]))
                alike[self.kind(concept), role].append(column)
            self._batches[in_context, fragment] = [
                (np.array(columns), tuple(self.concepts[column] for column in columns))
                for columns in alike.values()
            ]
        weights = np.empty((len(points), len(self.concepts)))
        for columns, labels in self._batches[in_context, fragment]:
            hidden = self.hidden(labels[0], in_context=in_context, fragment=fragment)
            known = np.where(hidden, np.nan, points)
            weights[:, columns] = self.unary_matcher(labels[0]).match(known, labels)
        return weights

    def relate(self, whole: int, forth: np.ndarray, back: np.ndarray) -> np.ndarray:
        """Log binary matches of pairs, measured both ways: (pairs, first's slot, second's slot)."""
        slots = self.wholes[whole].slots
        taught = self.records[whole].relations
        labels = tuple(label for label in taught if label[1] in slots and label[2] in slots)
        weights = np.full((2 * len(forth), len(slots), len(slots)), self.untaught_relation)
        if labels:
            firsts, seconds = ([slots[label[side]] for label in labels] for side in (1, 2))
            points = np.concatenate((forth, back))
            weights[:, firsts, seconds] = self.binary_matcher(whole).match(points, labels)
        logs = np.log(weights + _TINY)
        return np.asarray(logs[: len(forth)] + logs[len(forth) :].transpose(0, 2, 1)) / 2


def inherited_matcher(taxonomy: Taxonomy, strategies: Strategies, concept: int) -> str:
    kinds = (taxonomy.graph.nodes[each].get("matcher") for each in taxonomy.lineage(concept))
    return next((kind for kind in kinds if kind), next(iter(strategies.matchers)))

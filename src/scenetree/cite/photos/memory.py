"""What the photo strategies derive from the lessons, in a time that stops growing with them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import combinations

import numpy as np

from scenetree.cite.knowledge.lessons import Lesson, unpack
from scenetree.cite.knowledge.memory import Memory, Whole
from scenetree.cite.knowledge.taxonomy import WORLD, Taxonomy
from scenetree.cite.photos.matchers import KernelMatcher, RelationMatcher
from scenetree.cite.photos.samples import sample_count
from scenetree.cite.photos.segmenter import TrainedSegmenter
from scenetree.cite.photos.sides import mirror_signs, twins
from scenetree.cite.photos.views import Views, find_views
from scenetree.cite.strategies import Strategies

_MOST_EXAMPLES = 850
_MOST_NEGATIVES = 200
_EXAMPLES_SHOWN = 3
_RECENT_LESSONS = 60
_EXAMPLES_IN_LESSONS = 8
"""An older lesson still teaches relations and order if it has one of a concept's latest."""


class PhotoMemory(Memory):
    """The matchers hold the latest examples of each concept, and are built anew for each lesson.

    Attributes
    ----------
    held : list of (lesson's key, index)
        The positive examples in the unary matcher, in the order that it learned them.
    """

    find_twins = staticmethod(twins)
    untaught_relation = 0.05

    def __init__(self, taxonomy: Taxonomy, strategies: Strategies, lessons: Mapping[str, Lesson]):
        super().__init__(taxonomy, strategies, {})
        self.lessons, self.twins = lessons, self.find_twins(taxonomy)
        self.matcher = KernelMatcher(strategies.unary.features)
        self.matcher.twins = dict(self.twins.items())
        self._unary = dict.fromkeys(self._unary, self.matcher)
        self._binary = dict.fromkeys(self._binary, RelationMatcher(strategies.binary.features))
        self.held: list[tuple[str, int]] = []
        self._recent = self._choose_examples()
        signs = mirror_signs(strategies.binary.features)
        for lesson in lessons.values():
            self.count(lesson)
        for lesson in self._recent:
            for (whole, first, second), point, positive in lesson.labelled_relations():
                self.learn_relation((whole, first, second), point, positive)
                one, other = self.twins[first], self.twins[second]
                if one is not None and other is not None:
                    self.learn_relation((whole, one, other), point * signs, positive)

    def _choose_examples(self) -> list[Lesson]:
        """Teach the unary matcher, and return the lessons that the others are to learn from."""
        seen: Counter[tuple[int, bool]] = Counter()
        ages: dict[bool, list[tuple[int, int, str, int]]] = {True: [], False: []}
        recent = {}
        for number, (key, lesson) in enumerate(reversed(list(self.lessons.items()))):
            for index, each in enumerate(lesson.examples):
                age = seen[each.concept, each.positive]
                seen[each.concept, each.positive] += 1
                ages[each.positive].append((age, number, key, index))
                if number < _RECENT_LESSONS or age < _EXAMPLES_IN_LESSONS:
                    recent[key] = lesson
        for positive, room in ((True, max(_MOST_EXAMPLES, len(seen))), (False, _MOST_NEGATIVES)):
            for _, number, key, index in sorted(ages[positive])[:room]:
                example, self.matcher.lesson = self.lessons[key].examples[index], number
                self.matcher.learn(example.concept, unpack(example.features), positive)
                self.held += [(key, index)] * positive
        return list(recent.values())[::-1]

    def prepare(self) -> None:
        if self.concepts:
            _ = self.matcher.fit, self.wholes, self._precedence
        if self.segmenter is not None:
            _ = self.segmenter.trained, self.segmenter.looks

    def knows(self, concept: int) -> bool:
        twin = self.twins.get(concept)
        return super().knows(concept) or (twin is not None and super().knows(twin))

    def match(
        self, points: np.ndarray, *, in_context: bool = False, fragment: bool = False
    ) -> np.ndarray:
        if not self.concepts:
            return np.empty((len(points), 0))
        return self.matcher.match(points, tuple(self.concepts))

    def unaided(self, lessons: Mapping[str, Lesson]) -> Iterator[tuple[str, np.ndarray]]:
        held = dict(zip(self.held, self.matcher.unaided(self.concepts), strict=True))
        for key, lesson in lessons.items():
            rows = [held.get((key, index)) for index in range(len(lesson.examples))]
            rest = [e for e, row in zip(lesson.examples, rows, strict=True) if row is None]
            matched = iter(self.match(np.array([unpack(e.features) for e in rest])) if rest else ())
            yield key, np.array([next(matched) if row is None else row for row in rows])

    def nearest_examples(self, point: np.ndarray, concept: int) -> list[tuple[str, int, float]]:
        likeness, family = (
            self.matcher.likeness_to_examples(point).tolist(),
            self.family_of[concept],
        )
        examples = [
            (key, index, value)
            for (key, index), value in zip(self.held, likeness, strict=True)
            if self.family_of[self.lessons[key].examples[index].concept] == family
        ]
        return sorted(examples, key=lambda each: -each[2])[:_EXAMPLES_SHOWN]

    def relate(self, whole: int, forth: np.ndarray, back: np.ndarray) -> np.ndarray:
        """Parts also match less the more rarely that a view shows them together."""
        return np.asarray(super().relate(whole, forth, back) + self._together[whole])

    @cached_property
    def views(self) -> dict[int, Views]:
        """For each whole; the parts are in the order of its slots."""
        shown: defaultdict[int, list[list[int | None]]] = defaultdict(list)
        for lesson in self._recent:
            for whole, parts in lesson.siblings:
                shown[whole] += [[*parts], [self.twins[part] for part in parts]]
        found = {}
        for whole in shown.keys() - {WORLD}:
            if slots := self.taxonomy.below(whole, "part-of"):
                counts = [[parts.count(part) for part in slots] for parts in shown[whole]]
                found[whole] = find_views(np.array(counts))
        return found

    def usual_parts(self, whole: int) -> list[tuple[float, list[int]]]:
        if whole not in self.views:
            return []
        parts, views = np.array([*self.wholes[whole].slots]), zip(*self.views[whole], strict=True)
        return [(float(share), parts[counts >= 0.5].tolist()) for share, counts in views]

    def whole(self, concept: int, parts: list[int]) -> Whole:
        plain, most = super().whole(concept, parts), self.records[concept].most
        mosts = [max(most[part], most[self.twins[part] or part], 1) for part in parts]
        views = self.views.get(concept)
        return replace(plain, most=mosts, views=plain.views if views is None else views.counts)

    @cached_property
    def _together(self) -> dict[int, np.ndarray]:
        logs = {whole: np.zeros((len(each.slots),) * 2) for whole, each in self.wholes.items()}
        return logs | {whole: np.log(views.together()) for whole, views in self.views.items()}

    def family(self, concept: int) -> str:
        """What the segmenter knows a concept as. Sides and views are left to the matchers."""
        while above := self.taxonomy.above(concept, "view-of"):
            concept = above[0]
        sides = (concept, self.twins[concept] or concept)
        return min(self.taxonomy.name(side).casefold() for side in sides)

    @cached_property
    def family_of(self) -> dict[int, str]:
        return {concept: self.family(concept) for concept in self.taxonomy.graph}

    @cached_property
    def segmenter(self) -> TrainedSegmenter | None:
        """None until a lesson has samples. It is trained when it is first used."""
        lessons = [lesson for lesson in self.lessons.values() if sample_count(lesson)]
        return TrainedSegmenter(lessons, self.family_of) if lessons and self.concepts else None

    @cached_property
    def _precedence(self) -> Counter[tuple[str, str]]:
        """How often each family was taught in front of each other one."""
        return Counter(
            pair
            for lesson in self._recent
            for _, parts in lesson.siblings
            for pair in combinations(dict.fromkeys(self.family_of[part] for part in parts), 2)
        )

    def nearness(self, siblings: list[int]) -> dict[int, float]:
        families = [self.family_of.get(concept, "") for concept in siblings]
        counts, taught = Counter(families), self._precedence
        lead: defaultdict[str, float] = defaultdict(float)
        for (front, back), times in taught.items():
            if front in counts and back in counts:
                share = times / (times + taught[back, front] + 0.5)
                lead[front] += share * counts[back]
                lead[back] -= share * counts[front]
        return {c: round(lead[family], 9) for c, family in zip(siblings, families, strict=True)}

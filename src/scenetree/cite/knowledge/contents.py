"""One state of a knowledge base, and the changes that lead to the next."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from hashlib import blake2b

import msgspec
from msgspec import structs

from scenetree.cite.knowledge.lessons import NO_WHOLE, Lesson, links_shown
from scenetree.cite.knowledge.names import check_name, is_description
from scenetree.cite.knowledge.taxonomy import WORLD, Link, Taxonomy
from scenetree.cite.knowledge.teaching import (
    TrainingRegion,
    make_lesson,
    pixels_of,
    training_regions,
    whole_around,
)
from scenetree.cite.picture import Picture
from scenetree.cite.strategies import Strategies
from scenetree.scene import Mask, Scene, SceneError


@dataclass(eq=False)
class KnowledgeContents:
    """The concepts and the lessons. Only a fresh :meth:`copy` is changed, so readers need no lock.

    Attributes
    ----------
    lessons : dict
        By key, in the order taught, the withdrawn ones included.
    edits : int
        How often the concepts have been edited by hand.
    """

    strategies: Strategies
    taxonomy: Taxonomy = field(default_factory=Taxonomy)
    lessons: dict[str, Lesson] = field(default_factory=dict)
    edits: int = 0

    def copy(self) -> "KnowledgeContents":
        return replace(self, taxonomy=self.taxonomy.copy(), lessons=dict(self.lessons))

    def taught(self) -> dict[str, Lesson]:
        return {key: lesson for key, lesson in self.lessons.items() if not lesson.withdrawn}

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Keep all the changes in the block, or none."""
        before = self.copy()
        try:
            yield
            self.settle(before)
        except BaseException:
            self.taxonomy, self.lessons = before.taxonomy, before.lessons
            raise

    def settle(self, before: "KnowledgeContents") -> None:
        """Check the result of some changes, and let the lessons follow their concepts."""
        taxonomy, earlier = self.taxonomy, before.taxonomy
        taxonomy.check()
        if earlier.graph.nodes - taxonomy.graph.nodes or taxonomy.merged != earlier.merged:
            self._follow(lambda id: earlier.description(id) if id in earlier.graph else "")

    def _follow(self, lost: Callable[[int], str]) -> None:
        current = self.taxonomy.current
        self.lessons = {key: each.renamed(current, lost) for key, each in self.lessons.items()}

    def lesson_from(
        self, scene: Scene, rejected: Iterable[tuple[int, Mask]], names: Mapping[int, str]
    ) -> tuple[Lesson, Picture]:
        """Measure a scene that nobody is editing, and add its concepts to the taxonomy."""
        strategies = self.strategies
        viewport = strategies.viewport_to_teach(pixels_of(scene), [r.extent for r in scene.regions])
        regions = training_regions(scene.children, viewport, strategies, names)
        negatives = []
        for concept, wrong in rejected:
            if mask := viewport.enter(wrong):
                in_whole = strategies.matches_in_place and self.taxonomy.wholes(concept)
                whole = whole_around(mask, regions) if in_whole else None
                negatives.append(TrainingRegion(concept, mask, positive=False, context=whole))
        return self.measured(viewport.picture, regions + negatives, complete=True), viewport.picture

    def measured(
        self, picture: Picture, regions: Sequence[TrainingRegion], *, complete: bool
    ) -> Lesson:
        """A lesson of some regions, which are ``complete`` if the picture has no others."""
        earlier = self.taught().values()
        return make_lesson(
            picture, regions, self.taxonomy, self.strategies, complete=complete, earlier=earlier
        )

    def put(self, key: str, lesson: Lesson) -> None:
        """File a lesson whose concepts are in the taxonomy, in place of any that has the key."""
        old = self.lessons.get(key)
        # Lessons before a concept's first are no evidence against it, so a correction to an
        # early image keeps its place unless it brings a concept.
        if old and not (lesson.source and lesson.counts.keys() <= old.counts.keys()):
            del self.lessons[key]
        edition = (
            lesson.edition or blake2b(msgspec.msgpack.encode(lesson), digest_size=8).hexdigest()
        )
        self.lessons[key] = structs.replace(lesson, edition=edition)
        self._drop_unsupported([old] if old else [])

    def forget(self, keys: Iterable[str]) -> None:
        self._drop_unsupported([self.lessons.pop(key) for key in keys])

    def _drop_unsupported(self, gone: list[Lesson]) -> None:
        """Remove the part-of links that only lessons which are gone showed, and what they held."""
        taxonomy = self.taxonomy
        self.strategies.complete_taxonomy(taxonomy, self.taught())
        made = links_shown(gone, taxonomy)
        if not made or made <= (shown := links_shown(self.lessons.values(), taxonomy)):
            return
        taught = {concept for _, concept in shown}
        taxonomy.graph.remove_edges_from(made - shown)
        pending = [concept for _, concept in made]
        while pending:
            concept = pending.pop()
            if concept in taxonomy.graph and concept not in taught and not taxonomy.graph[concept]:
                pending += [above for above in taxonomy.graph.pred[concept] if above != WORLD]
                taxonomy.graph.remove_node(concept)
        self.strategies.complete_taxonomy(taxonomy, self.taught())

    def differing(self, other: "KnowledgeContents") -> list[str]:
        """The keys of the lessons that were taught, taught again or forgotten between the two."""
        mine, theirs = ({k: v.edition for k, v in each.lessons.items()} for each in (self, other))
        return [key for key in theirs | mine if mine.get(key) != theirs.get(key)]

    def adopt(
        self, other: "KnowledgeContents", keys: Collection[str], base: "KnowledgeContents"
    ) -> None:
        """Make some lessons as they are in ``other``, which grew from ``base`` as this did."""
        taxonomy = self.taxonomy
        taxonomy.next_id = max(taxonomy.next_id, other.taxonomy.next_id)
        shared = base.taxonomy if other.taxonomy.origin == taxonomy.origin else Taxonomy()
        for key in keys:
            if key in other.lessons:
                self.put(key, self._translated(other.lessons[key], other.taxonomy, shared))
        self.forget([key for key in keys if key in self.lessons and key not in other.lessons])

    def _translated(self, lesson: Lesson, theirs: Taxonomy, base: Taxonomy) -> Lesson:
        """Concepts that both had keep their numbers, and newer ones go by their descriptions."""
        taxonomy, current = self.taxonomy, self.taxonomy.current
        own: dict[int, int] = {}
        for each in (each for each in lesson.examples if each.positive):
            whole = None if each.whole == NO_WHOLE else lesson.examples[each.whole].concept
            place = current(own.get(whole, WORLD) if whole else WORLD) or WORLD
            if each.concept not in base.graph:
                own[each.concept] = taxonomy.resolve(theirs.description(each.concept), place)
            elif (kept := current(each.concept)) is not None:
                own[each.concept] = taxonomy.place(kept, place)

        def concept_of(id: int) -> int | None:
            if id in own or id in base.graph:
                return current(own.get(id, id))
            return next(iter(taxonomy.described(theirs.description(id))), None)

        return lesson.renamed(
            concept_of, lambda id: "" if id in base.graph else theirs.description(id)
        )

    def rename(self, concept: int, name: str) -> None:
        taxonomy, name = self.taxonomy, single_name(name)
        for other in set(taxonomy.called(name)) - {concept}:
            if taxonomy.beside(concept, other):
                title = taxonomy.title(other)
                raise SceneError(f"There is a {title!r} already. Merge them to make them one.")
        taxonomy.rename(concept, name)

    def can_merge(self, concept: int, into: int) -> bool:
        """Whether neither holds the other, except as the type or view just above it."""
        above = self.taxonomy.generalizations
        is_direct = into in above(concept)[:1] or concept in above(into)[:1]
        return is_direct or not self.taxonomy.related(concept, into)

    def merge(self, concept: int, into: int) -> None:
        taxonomy = self.taxonomy
        if not self.can_merge(concept, into):
            titles = f"{taxonomy.title(concept)!r} and {taxonomy.title(into)!r}"
            raise SceneError(f"{titles} cannot merge, because one holds the other.")
        taxonomy.graph.remove_edges_from([(concept, into), (into, concept)])
        taxonomy.merge(concept, into)

    def separate(self, part: int, whole: int) -> int:
        taxonomy = self.taxonomy
        if whole not in taxonomy.wholes(part):
            raise SceneError(f"{taxonomy.title(part)!r} is no part of {taxonomy.title(whole)!r}.")
        twin = taxonomy.add(taxonomy.name(part))
        taxonomy.graph.nodes[twin].update(taxonomy.graph.nodes[part], separate=True)
        taxonomy.graph.remove_edge(whole, part)
        taxonomy.link(twin, whole, "part-of")
        for inner in taxonomy.below(part, "part-of"):
            taxonomy.link(inner, twin, "part-of")
        for key, lesson in self.lessons.items():
            examples = [
                structs.replace(each, concept=twin)
                if each.concept == part and lesson.concept_at(each.whole) == whole
                else each
                for each in lesson.examples
            ]
            if examples != lesson.examples:
                self.lessons[key] = structs.replace(lesson, examples=examples)
        if not taxonomy.graph.pred[part]:
            taxonomy.merge(part, twin)
        return twin

    def move(self, concept: int, parent: int, link: Link) -> None:
        taxonomy = self.taxonomy
        if link not in ("type-of", "view-of", "part-of"):
            raise SceneError(f"A link is type-of, view-of or part-of, not {link!r}.")
        kinds: tuple[Link, ...] = ("part-of",) if link == "part-of" else ("type-of", "view-of")
        taxonomy.graph.remove_edges_from((old, concept) for old in taxonomy.above(concept, *kinds))
        if parent != WORLD or link == "part-of":
            taxonomy.link(concept, parent, link)

    def remove(self, concept: int) -> None:
        """Its regions are passed over from now on, until they are renamed."""
        self.taxonomy.remove(concept)
        self._follow(lambda _: "")


@dataclass(frozen=True)
class UndoStep:
    """A change that can be taken back.

    Attributes
    ----------
    action : str
        What it did, in words.
    keys : list of str
        The lessons that it taught or forgot.
    renaming : str
        The folder's renaming that it belongs to, if any.
    """

    action: str
    before: KnowledgeContents
    keys: list[str]
    renaming: str = ""

    def taken_back(self, now: KnowledgeContents) -> KnowledgeContents:
        """The contents before it, with the lessons that have been taught since."""
        contents = self.before.copy()
        contents.edits = now.edits + 1
        contents.taxonomy.next_id = now.taxonomy.next_id
        if contents.strategies.name == now.strategies.name:
            own = set(self.keys)
            since = [key for key in now.differing(self.before) if key not in own]
            contents.adopt(now, since, self.before)
        contents.settle(self.before)
        return contents


def single_name(name: str) -> str:
    if is_description(name := check_name(name)):
        raise SceneError(f"{name!r} is not one name. Move a concept to give it a type or a view.")
    return name

"""A knowledge base's contents, and the edits to its concepts."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from types import EllipsisType

import networkx as nx
from msgspec import structs

from scenetree.cite.knowledge.concept import Concept
from scenetree.cite.knowledge.lessons import NO_WHOLE, Lesson
from scenetree.cite.knowledge.memory import Memory
from scenetree.cite.knowledge.names import check_name, is_description, same
from scenetree.cite.knowledge.taxonomy import WORLD, Link, Taxonomy
from scenetree.cite.strategies import Strategies
from scenetree.scene import SceneError

ConceptLike = Concept | int | str | tuple[str, ...]


class EditableKnowledge:
    """The taxonomy and the lessons. Every change to them is all or nothing."""

    def __init__(self, strategies: Strategies) -> None:
        self.strategies = strategies
        self.taxonomy = Taxonomy()
        self.lessons: dict[str, Lesson] = {}
        self.revision = 0
        self._memory: Memory | None = None
        self._lock = threading.RLock()

    def __getstate__(self) -> dict[str, object]:
        with self._lock:
            return vars(self) | {"_lock": None, "_memory": None}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state, _lock=threading.RLock())

    @property
    def memory(self) -> Memory:
        """The matchers, derived from the lessons when first needed.

        :meta private:
        """
        if (memory := self._memory) is not None:
            return memory
        with self._lock:
            if self._memory is None:
                self._memory = self.strategies.remember(self.taxonomy, self.lessons)
            return self._memory

    @property
    def graph(self) -> nx.DiGraph:
        """A read-only view: an edge, with its ``link``, to each part, type and view of a concept.

        Node 0 is the world, of which every concept that can stand alone is a part.
        """
        return self.taxonomy.graph.copy(as_view=True)

    @property
    def concepts(self) -> list[Concept]:
        """Every concept but the world."""
        return [Concept(self, id) for id in self.taxonomy.graph if id != WORLD]

    def __len__(self) -> int:
        return len(self.taxonomy.graph) - 1

    def __iter__(self) -> Iterator[Concept]:
        return iter(self.concepts)

    def __contains__(self, key: ConceptLike) -> bool:
        return bool(self._find(key))

    def __getitem__(self, key: ConceptLike) -> Concept:
        """A concept by its id, its name or title, or a path such as ``kb["oak", "trunk"]``."""
        found = self._find(key)
        if len(found) != 1:
            titles = ", ".join(f"{self.taxonomy.title(id)!r} ({id})" for id in found)
            problem = f"could be any of {titles}" if found else "is not in the knowledge base"
            raise SceneError(f"The concept {key!r} {problem}.")
        return Concept(self, found[0])

    def _find(self, key: ConceptLike) -> list[int]:
        taxonomy = self.taxonomy
        match key:
            case Concept():
                return self._find(key.id)
            case Integral():
                return [] if (id := taxonomy.current(int(key))) is None else [id]
            case str():
                titled = [id for id in taxonomy.graph if same(taxonomy.title(id), key)]
                own = [id for id in titled if id != WORLD]
                return own or taxonomy.called(key) or taxonomy.described(key) or titled
            case (only,):
                return self._find(only)
            case (*path, str(name)):
                below = (id for above in self._find(tuple(path)) for id in taxonomy.graph[above])
                return [id for id in below if same(taxonomy.name(id), name)]
        raise SceneError(f"A concept is given by its name, its id or a path of names, not {key!r}.")

    def _own(self, key: ConceptLike) -> int:
        if (id := self[key].id) == WORLD:
            raise SceneError("The world itself cannot be changed in that way.")
        return id

    @contextmanager
    def _editing(self, *, refit: bool = False) -> Iterator[Taxonomy]:
        """Work on copies, so that a refusal loses nothing and earlier results keep their names.

        With ``refit``, other threads go on using the old matchers until the new ones are ready.
        """
        with self._lock:
            before = self.taxonomy, self.lessons
            self.taxonomy, self.lessons = self.taxonomy.copy(), dict(self.lessons)
            try:
                yield self.taxonomy
                self.taxonomy.check()
                lost = before[0].graph.nodes - self.taxonomy.graph.nodes
                if lost or self.taxonomy.merged != before[0].merged:
                    current = self.taxonomy.current
                    self.lessons = {
                        key: each.renamed(current) for key, each in self.lessons.items()
                    }
                    self.taxonomy.follow(before[0].description)
                memory = self.strategies.remember(self.taxonomy, self.lessons) if refit else None
                if memory is not None:
                    memory.prepare()
            except BaseException:
                self.taxonomy, self.lessons = before
                raise
            self._memory = memory
            self.revision += 1

    def rename(self, concept: ConceptLike, name: str) -> None:
        """Give a concept another name.

        Parameters
        ----------
        concept : Concept, str, int or tuple of str
            Anything that ``kb[...]`` takes.
        name : str
            One that no concept beside it has.
        """
        id, name = self._own(concept), _single_name(name)
        with self._editing() as taxonomy:
            above, roots = taxonomy.graph.pred, set(taxonomy.roots())
            for other in set(taxonomy.called(name)) - {id}:
                if above[id].keys() & above[other].keys() or {id, other} <= roots:
                    title = taxonomy.title(other)
                    raise SceneError(f"There is a {title!r} already. Merge them to make them one.")
            taxonomy.renamings.append((taxonomy.name(id), name))
            taxonomy.rename(id, name)

    def merge(self, concept: ConceptLike, into: ConceptLike) -> None:
        """Make two concepts one, with the examples and links of both.

        Their parts of the same name merge too. Merging parts of two wholes shares the part.

        Parameters
        ----------
        concept, into : Concept, str, int or tuple of str
            ``into`` keeps its name.
        """
        id, target = self._own(concept), self._own(into)
        with self._editing() as taxonomy:
            if (
                target in taxonomy.generalizations(id)[:1]
                or id in taxonomy.generalizations(target)[:1]
            ):
                taxonomy.graph.remove_edges_from([(id, target), (target, id)])
            if taxonomy.related(id, target):
                titles = f"{taxonomy.title(id)!r} and {taxonomy.title(target)!r}"
                raise SceneError(f"{titles} cannot merge, because one holds the other.")
            taxonomy.renamings.append((taxonomy.name(id), taxonomy.name(target)))
            taxonomy.merge(id, target)

    def separate(self, part: ConceptLike, whole: ConceptLike) -> Concept:
        """Give a whole its own copy of a shared part, with the examples taught inside it.

        Parameters
        ----------
        part, whole : Concept, str, int or tuple of str

        Returns
        -------
        Concept
            The copy.
        """
        id, whole_id = self._own(part), self._own(whole)
        with self._editing() as taxonomy:
            if whole_id not in taxonomy.wholes(id):
                raise SceneError(
                    f"{taxonomy.title(id)!r} is no part of {taxonomy.title(whole_id)!r}."
                )
            twin = taxonomy.add(taxonomy.name(id))
            taxonomy.graph.nodes[twin].update(taxonomy.graph.nodes[id], separate=True)
            taxonomy.graph.remove_edge(whole_id, id)
            taxonomy.link(twin, whole_id, "part-of")
            for inner in taxonomy.below(id, "part-of"):
                taxonomy.link(inner, twin, "part-of")
            self._reassign(id, whole_id, twin)
            if not taxonomy.graph.pred[id]:
                taxonomy.merge(id, twin)
        return Concept(self, twin)

    def _reassign(self, concept: int, whole: int, twin: int) -> None:
        for key, lesson in self.lessons.items():
            examples = [
                structs.replace(each, concept=twin)
                if each.concept == concept
                and each.whole != NO_WHOLE
                and lesson.examples[each.whole].concept == whole
                else each
                for each in lesson.examples
            ]
            self.lessons[key] = structs.replace(lesson, examples=examples)

    def move(
        self, concept: ConceptLike, parent: ConceptLike | None, link: Link = "type-of"
    ) -> None:
        """Put a concept under another, in place of its links of that kind.

        Parameters
        ----------
        concept : Concept, str, int or tuple of str
        parent : the same, or None
            None moves it to the top. A name that is not known yet makes a new concept.
        link : {"type-of", "view-of", "part-of"}
            A concept has one type or view above it, so either of those replaces both.
        """
        id = self._own(concept)
        if link not in ("type-of", "view-of", "part-of"):
            raise SceneError(f"A link is type-of, view-of or part-of, not {link!r}.")
        with self._editing() as taxonomy:
            if isinstance(parent, str) and parent not in self:
                parent = taxonomy.add(_single_name(parent))
            above = WORLD if parent is None else self[parent].id
            kinds: tuple[Link, ...] = ("part-of",) if link == "part-of" else ("type-of", "view-of")
            taxonomy.graph.remove_edges_from((old, id) for old in taxonomy.above(id, *kinds))
            if above != WORLD or link == "part-of":
                taxonomy.link(id, above, link)

    def remove(self, concept: ConceptLike) -> None:
        """Remove a concept with its examples, its own parts and its views. Its types move up.

        Parameters
        ----------
        concept : Concept, str, int or tuple of str
        """
        id = self._own(concept)
        with self._editing() as taxonomy:
            taxonomy.remove(id)
            taxonomy.follow(lambda _: None)

    def configure(
        self,
        concept: ConceptLike,
        *,
        matcher: str | EllipsisType | None = ...,
        segmenter: str | EllipsisType | None = ...,
    ) -> None:
        """Choose a concept's matcher and first segmenter. The concepts below inherit them.

        Parameters
        ----------
        concept : Concept, str, int or tuple of str
        matcher, segmenter : str or None, optional
            The name of one of the strategies'. None takes a choice back.
        """
        id = self[concept].id
        segmenters = [each.name for each in self.strategies.segmenters]
        for choice, known in ((matcher, list(self.strategies.matchers)), (segmenter, segmenters)):
            if choice not in (None, ..., *known):
                raise SceneError(f"There is no {choice!r}. Choose from: {'; '.join(known)}.")
        with self._editing() as taxonomy:
            choices = {"matcher": matcher, "segmenter": segmenter}.items()
            taxonomy.graph.nodes[id].update(each for each in choices if each[1] is not ...)


def _single_name(name: str) -> str:
    if is_description(name := check_name(name)):
        raise SceneError(f"{name!r} is not one name. Move a concept to give it a type or a view.")
    return name

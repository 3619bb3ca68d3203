"""The graph of concepts, and how short descriptions such as ``tree > oak`` extend it."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import Literal
from uuid import uuid4

import networkx as nx

from scenetree.cite.knowledge.names import UNKNOWN_NAME, folded, parse, same, terms
from scenetree.scene import LimitError, SceneError

Link = Literal["part-of", "type-of", "view-of"]
WORLD = 0
UNKNOWN = -1
MAX_DEPTH = 128
_LINKS: dict[str, Link] = {">": "type-of", "@": "view-of"}


class Taxonomy:
    """Concepts by number, with an edge from each to its parts, types and views.

    A concept that can stand alone is part of the world. Each has at most one type or view
    above it, and any number of wholes. Nodes carry ``name`` and, where they are set,
    ``matcher``, ``segmenter`` and ``separate`` (never shared with a namesake automatically).
    """

    def __init__(self) -> None:
        self.graph = nx.DiGraph()
        self.graph.add_node(WORLD, name="World")
        self.next_id = 1
        self.merged: dict[int, int] = {}
        """Where each concept that was merged away went."""
        self.origin = uuid4().hex[:12]
        """Taxonomies that grew from one have it in common, and their older numbers agree."""

    def copy(self) -> "Taxonomy":
        twin = Taxonomy()
        twin.graph, twin.next_id, twin.merged = self.graph.copy(), self.next_id, dict(self.merged)
        twin.origin = self.origin
        return twin

    def add(self, name: str) -> int:
        concept, self.next_id = self.next_id, self.next_id + 1
        self._by_name[folded(name)].append(concept)
        self.graph.add_node(concept, name=name)
        return concept

    def rename(self, concept: int, name: str) -> None:
        self.graph.nodes[concept]["name"] = name
        self.__dict__.pop("_by_name", None)

    @cached_property
    def _by_name(self) -> defaultdict[str, list[int]]:
        """It keeps concepts that have since been removed."""
        index = defaultdict(list)
        for concept, name in self.graph.nodes(data="name"):
            if concept != WORLD:
                index[folded(name)].append(concept)
        return index

    def check(self) -> None:
        try:
            levels = sum(1 for _ in nx.topological_generations(self.graph)) - 1
        except nx.NetworkXUnfeasible:
            raise SceneError("That would put a concept inside itself.") from None
        if levels > MAX_DEPTH:
            raise LimitError(f"That is past the limit of {MAX_DEPTH} levels of concepts.")

    def current(self, concept: int) -> int | None:
        """What a concept has become through merges; None if it was removed."""
        while concept in self.merged:
            concept = self.merged[concept]
        return concept if concept in self.graph else None

    def name(self, concept: int) -> str:
        return UNKNOWN_NAME if concept == UNKNOWN else str(self.graph.nodes[concept]["name"])

    def label(self, concept: int) -> str:
        """The name to give a region: a view is named with its object."""
        if concept != UNKNOWN and (above := self.above(concept, "view-of")):
            return f"{self.label(above[0])} @ {self.name(concept)}"
        return self.name(concept)

    def description(self, concept: int) -> str:
        """The text that names it under all its types and views, as in ``tree > oak``."""
        for sign, link in _LINKS.items():
            if above := self.above(concept, link):
                return f"{self.description(above[0])} {sign} {self.name(concept)}"
        return self.name(concept)

    def title(self, concept: int) -> str:
        """A label that tells a part from its namesakes in other wholes."""
        if concept == UNKNOWN or self.stands_alone(concept) or len(self.wholes(concept)) != 1:
            return self.label(concept)
        return f"{self.label(concept)} of {self.label(self.wholes(concept)[0])}"

    def above(self, concept: int, *links: Link) -> list[int]:
        parents = self.graph.pred[concept].items()
        return sorted(other for other, edge in parents if edge["link"] in links)

    def below(self, concept: int, *links: Link) -> list[int]:
        return [other for other, edge in self.graph.succ[concept].items() if edge["link"] in links]

    def wholes(self, concept: int) -> list[int]:
        return [whole for whole in self.above(concept, "part-of") if whole != WORLD]

    def stands_alone(self, concept: int) -> bool:
        return self.graph.has_edge(WORLD, concept) or not self.wholes(concept)

    def not_always_part_of(self, concept: int) -> bool:
        return self.graph.has_edge(WORLD, concept) and bool(self.wholes(concept))

    def generalizations(self, concept: int) -> list[int]:
        """What it is a type or view of, and so on upwards."""
        chain = [concept]
        while above := self.above(chain[-1], "type-of", "view-of"):
            chain += above
        return chain[1:]

    def lineage(self, concept: int) -> Iterator[int]:
        """The concept, then what it inherits from: its generalisations, its whole, the world."""
        while concept != WORLD:
            yield concept
            above = self.above(concept, "type-of", "view-of") or self.wholes(concept)
            concept = above[0] if above else WORLD
        yield WORLD

    def roots(self) -> list[int]:
        """The concepts to list directly under the world."""
        return [
            concept
            for concept in self.graph
            if concept != WORLD
            and self.stands_alone(concept)
            and not self.above(concept, "type-of", "view-of")
        ]

    def called(self, name: str) -> list[int]:
        return [concept for concept in self._by_name.get(folded(name), ()) if concept in self.graph]

    def described(self, description: str) -> list[int]:
        """The concepts that a region of this name could be. It need not give every type."""
        sign, name = parse(description)[-1]
        return [
            concept
            for concept in self.called(name)
            if (sign == "@") == bool(self.above(concept, "view-of"))
            and terms(description)
            <= {folded(self.name(each)) for each in (concept, *self.generalizations(concept))}
        ]

    def titled(self, title: str) -> list[int]:
        return [each for each in self.graph if each != WORLD and same(self.title(each), title)]

    def find(self, text: str) -> list[int]:
        """The concepts that have a title, or else a name or a description."""
        found = self.titled(text) or self.called(text) or self.described(text)
        return found or [WORLD] * same(self.name(WORLD), text)

    def beside(self, concept: int, other: int) -> bool:
        """Whether two concepts hang from the same one, or are both listed under the world."""
        above = self.graph.pred
        return bool(above[concept].keys() & above[other].keys()) or all(
            self.stands_alone(each) and not self.generalizations(each) for each in (concept, other)
        )

    def outline(self) -> Iterator[tuple[int, str, int]]:
        """(concept, its link to the row it hangs from, depth), each before what is below it.

        A shared concept is spelled out where it stands alone, or else where it first comes.
        """
        pending = [(root, "", 0) for root in self.roots()[::-1]]
        spelled = set()
        while pending:
            yield (row := pending.pop())
            concept, link, depth = row
            if concept not in spelled and not (link == "part-of" and self.stands_alone(concept)):
                spelled.add(concept)
                below = self.graph[concept].items()
                pending += [(child, edge["link"], depth + 1) for child, edge in below][::-1]

    def link(self, concept: int, parent: int, link: Link) -> None:
        """Add a link. A type or view takes the place of the one that the concept had."""
        if nx.has_path(self.graph, concept, parent):
            raise SceneError(
                f"{self.title(concept)!r} cannot be {link} {self.title(parent)!r}: "
                "that would put it inside itself."
            )
        if link != "part-of":
            for old in self.above(concept, "type-of", "view-of"):
                self.graph.remove_edge(old, concept)
        self.graph.add_edge(parent, concept, link=link)

    def resolve(self, description: str, whole: int) -> int:
        """The concept that a region of this name is, inside ``whole``. Adds what is new."""
        (_, first), *rest = parse(description)
        if len(rest) > MAX_DEPTH // 2:
            raise LimitError(f"A description has at most {MAX_DEPTH // 2} types and views.")
        if not rest and whole != WORLD:
            for part in self.below(whole, "part-of"):
                if same(self.name(part), first):
                    return part
        concept = self._public(first, share=bool(rest) or whole == WORLD)
        for sign, name in rest:
            concept = self._special(concept, _LINKS[sign], name)
        return self.place(concept, whole)

    def place(self, concept: int, whole: int) -> int:
        """Make a concept part of ``whole``; a namesake stands in where it would contain itself."""
        if self.graph.has_edge(whole, concept) and whole in self.above(concept, "part-of"):
            return concept
        if self.graph.has_edge(whole, concept) or nx.has_path(self.graph, concept, whole):
            parts = [p for p in self.below(whole, "part-of") if self.name(p) == self.name(concept)]
            concept = parts[0] if parts else self.add(self.name(concept))
            self.graph.nodes[concept]["separate"] = True
        self.link(concept, whole, "part-of")
        return concept

    def _public(self, name: str, *, share: bool) -> int:
        """The concept known outside any whole by that name, or else a new one."""
        namesakes = [each for each in self.called(name) if not self.above(each, "view-of")]
        for concept in namesakes:
            if self.stands_alone(concept) or self.above(concept, "type-of"):
                return concept
        concept = self.add(name)
        for part in namesakes if share else ():
            shareable = part in self.graph and not self.graph.nodes[part].get("separate")
            if shareable and not self.related(part, concept):
                self.merge(part, concept)
        return concept

    def _special(self, general: int, link: Link, name: str) -> int:
        """The type or view of that name below ``general``."""
        namesakes = self.called(name)
        for concept in namesakes:
            if self.above(concept, link) and general in self.generalizations(concept):
                return concept
        # A known concept moves down to a finer place. One in another family is a homonym.
        finer = {general, *self.generalizations(general)}
        for concept in namesakes if link == "type-of" else ():
            fits = set(self.generalizations(concept)) <= finer and self.stands_alone(concept)
            if fits:
                break
        else:
            concept = self._public(name, share=True) if self._is_new(link, name) else self.add(name)
        if nx.has_path(self.graph, concept, general) or self.graph.has_edge(general, concept):
            concept = self.add(name)
        self.link(concept, general, link)
        return concept

    def _is_new(self, link: Link, name: str) -> bool:
        public = (self.stands_alone(c) or self.above(c, "type-of") for c in self.called(name))
        return link == "type-of" and not any(public)

    def related(self, concept: int, other: int) -> bool:
        """Whether one is above the other."""
        return bool(
            nx.has_path(self.graph, concept, other) or nx.has_path(self.graph, other, concept)
        )

    def merge(self, concept: int, into: int) -> None:
        """Give a concept's links to an unrelated one. Their parts and views merge by name."""
        parents, children = dict(self.graph.pred[concept]), dict(self.graph.succ[concept])
        self.graph.remove_node(concept)
        self.merged[concept] = into
        for parent, edge in parents.items():
            if edge["link"] == "part-of" or not self.generalizations(into):
                self.graph.add_edge(parent, into, **edge)
        for child, edge in children.items():
            self.graph.add_edge(into, child, **edge)
        for child, edge in children.items():
            if child not in self.graph or into not in self.graph:
                continue
            for twin in self.below(into, edge["link"]):
                if same(self.name(twin), self.name(child)) and not self.related(twin, child):
                    self.merge(child, twin)
                    break

    def remove(self, concept: int) -> None:
        """Remove a concept with its own parts and views. Its types move up a level."""
        general = self.generalizations(concept)[:1]
        parts, views = self.below(concept, "part-of"), self.below(concept, "view-of")
        for special in self.below(concept, "type-of") if general else ():
            self.graph.add_edge(general[0], special, link="type-of")
        self.graph.remove_node(concept)
        for view in views:
            if view in self.graph:
                self.remove(view)
        for part in parts:
            if part in self.graph and not self.graph.pred[part]:
                self.remove(part)

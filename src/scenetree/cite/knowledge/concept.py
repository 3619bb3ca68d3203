"""A concept, as users hold it: a live, read-only view of one node of a knowledge base."""

from typing import TYPE_CHECKING

from scenetree.cite.knowledge.taxonomy import Link, Taxonomy
from scenetree.cite.strategies import Matcher, Segmenter
from scenetree.scene import SceneError

if TYPE_CHECKING:
    from scenetree.cite.knowledge.base import KnowledgeBase


class Concept:
    """One node of a :class:`KnowledgeBase`, as ``kb[name]`` gives it. Change it through that."""

    def __init__(self, knowledge: "KnowledgeBase", id: int) -> None:
        self._knowledge, self._id = knowledge, id

    @property
    def _taxonomy(self) -> Taxonomy:
        return self._knowledge.taxonomy

    @property
    def id(self) -> int:
        """Its node in :attr:`KnowledgeBase.graph`; after a merge, the node it was merged into."""
        if (id := self._taxonomy.current(self._id)) is None:
            raise SceneError(f"Concept {self._id} is no longer in the knowledge base.")
        return id

    @property
    def name(self) -> str:
        """Its own name, without its types or whole."""
        return self._taxonomy.name(self.id)

    @property
    def title(self) -> str:
        """Its name with what tells it from namesakes: ``trunk of oak``, ``car @ front``."""
        return self._taxonomy.title(self.id)

    def _below(self, link: Link) -> list["Concept"]:
        return [Concept(self._knowledge, id) for id in self._taxonomy.below(self.id, link)]

    @property
    def parts(self) -> list["Concept"]:
        """What it is constructed from."""
        return self._below("part-of")

    @property
    def types(self) -> list["Concept"]:
        """The concepts that are a type of it."""
        return self._below("type-of")

    @property
    def views(self) -> list["Concept"]:
        """The concepts that are a view of it."""
        return self._below("view-of")

    @property
    def wholes(self) -> list["Concept"]:
        """What it is a part of."""
        return [Concept(self._knowledge, id) for id in self._taxonomy.wholes(self.id)]

    @property
    def general(self) -> "Concept | None":
        """What it is a type or a view of."""
        above = self._taxonomy.generalizations(self.id)
        return Concept(self._knowledge, above[0]) if above else None

    @property
    def not_always_part_of(self) -> bool:
        """Whether it occurs on its own as well as in wholes: the paper's ``*``."""
        return self._taxonomy.not_always_part_of(self.id)

    @property
    def examples(self) -> int:
        """How many positive examples it has had."""
        id = self.id
        return sum(lesson.counts[id] for lesson in self._knowledge.lessons.values())

    @property
    def unary_matcher(self) -> Matcher:
        """Its own or inherited matcher, in which its label is :attr:`id`."""
        return self._knowledge.memory.unary_matcher(self.id)

    @property
    def binary_matcher(self) -> Matcher:
        """The matcher of its parts' relations, with labels ``(id, part's id, part's id)``."""
        return self._knowledge.memory.binary_matcher(self.id)

    @property
    def segmenters(self) -> list[Segmenter]:
        """Those that best reproduced its examples, or else those that it inherits."""
        return self._knowledge.memory.segmenters(self.id)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Concept):
            return False
        return other._knowledge is self._knowledge and other.id == self.id

    def __hash__(self) -> int:
        return hash(self.id)

    def __repr__(self) -> str:
        if self._taxonomy.current(self._id) is None:
            return f"<Concept {self._id}, removed>"
        return f"<Concept {self.id} {self.title!r}: {self.examples} examples>"


ConceptLike = Concept | int | str | tuple[str, ...]

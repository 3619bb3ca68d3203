"""The doubly ordered tree as plain data, with a journal so that any change can be taken back."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import msgspec

from scenetree.scene.mask import Mask, Shape

ROOT = 0
MAX_ID = 2**30 - 1


class Origin(msgspec.Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The proposal that a region was accepted from, with the name and weight that it had.

    ``source`` names the function or the file that proposed it, and is empty for CITE.
    """

    proposal: int
    name: str
    weight: float
    source: str = ""


class Node(msgspec.Struct, frozen=True, kw_only=True):
    """One state of one region. The root is a node too, and its attributes are the scene's.

    Two kernels may give out one ``id``, but never one ``key``. Only a live scene gives keys.
    """

    id: int
    name: str
    mask: Mask
    color: str = "#000000"
    parent: int = ROOT
    children: tuple[int, ...] = ()
    virtual: bool = False
    link: int | None = None
    locked: bool = False
    attributes: Mapping[str, Any] = {}
    origin: Origin | None = None
    key: str = ""
    note: str = ""

    @property
    def title(self) -> str:
        """How messages call this region."""
        return f"“{self.name}”" if self.name else f"region {self.id}"


# The states of some nodes by id; None where the node does not exist.
States = dict[int, Node | None]


def _unshared() -> tuple[int, str]:
    return 1, ""


class Tree:
    """Nodes by id. It keeps no rules; :mod:`scenetree.scene.rules` checks them."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        whole_image = Mask((0, shape[0] * shape[1]), shape)
        self.nodes = {ROOT: Node(id=ROOT, name="the image", mask=whole_image)}
        self.next_id = 1
        self.writes = 0
        # For a new region: the least id that nobody else has given out, and its key.
        self.issue: Callable[[], tuple[int, str]] = _unshared
        self._journals: list[States] = []
        self._linked: set[int] | None = None
        self._positions: dict[int, tuple[tuple[int, ...], dict[int, int]]] = {}

    def __getitem__(self, id: int) -> Node:
        return self.nodes[id]

    def copy(self) -> "Tree":
        twin = Tree(self.shape)
        twin.nodes, twin.next_id = dict(self.nodes), self.next_id
        return twin

    def become(self, other: "Tree") -> None:
        """Take every node of another tree of the same size."""
        for id in self.nodes.keys() | other.nodes.keys():
            if self.nodes.get(id) != other.nodes.get(id):
                self.put(id, other.nodes.get(id))
        self.next_id = max(self.next_id, other.next_id)

    def adopt(self, other: "Tree") -> None:
        """:meth:`become`, for good."""
        self.nodes, self.next_id, self._linked = dict(other.nodes), other.next_id, None
        self.writes += 1

    def linked(self) -> list[Node]:
        """The regions that have a virtual link."""
        if self._linked is None:
            self._linked = {id for id, node in self.nodes.items() if node.link is not None}
        nodes = map(self.nodes.get, sorted(self._linked))
        return [node for node in nodes if node and node.link is not None]

    def position(self, id: int) -> int:
        """A region's place among its siblings. Asking for all of them takes linear time."""
        parent = self.nodes[id].parent
        siblings, known = self.nodes[parent].children, self._positions.get(parent)
        if known is None or known[0] is not siblings:
            # One question between two edits does not repay a table.
            self._positions[parent] = siblings, {}
            return siblings.index(id)
        if not known[1]:
            known = self._positions[parent] = siblings, {each: n for n, each in enumerate(siblings)}
        return known[1][id]

    def put(self, id: int, node: Node | None) -> None:
        """Set one node, or delete it with None."""
        if self._journals:
            self._journals[-1].setdefault(id, self.nodes.get(id))
        self._write(id, node)

    def update(self, id: int, **fields: Any) -> None:
        self.put(id, msgspec.structs.replace(self.nodes[id], **fields))

    def _write(self, id: int, node: Node | None) -> None:
        self.writes += 1
        if node is None:
            self.nodes.pop(id, None)
        else:
            self.nodes[id] = node
            if node.link is not None and self._linked is not None:
                self._linked.add(id)

    def begin(self) -> States:
        """Open a transaction. The result fills with the earlier state of each node written."""
        self._journals.append({})
        return self._journals[-1]

    def keep(self) -> None:
        journal = self._journals.pop()
        if self._journals:
            for id, node in journal.items():
                self._journals[-1].setdefault(id, node)

    def roll_back(self) -> None:
        for id, node in self._journals.pop().items():
            self._write(id, node)

    def ancestors(self, id: int) -> Iterator[Node]:
        """The wholes that hold a region, innermost first, without the root."""
        while (id := self.nodes[id].parent) != ROOT:
            yield self.nodes[id]

    def descendants(self, id: int = ROOT) -> Iterator[Node]:
        """Everything under a node: each whole before its parts, siblings nearest first."""
        waiting = list(reversed(self.nodes[id].children))
        while waiting:
            node = self.nodes[waiting.pop()]
            yield node
            waiting.extend(reversed(node.children))

    def subtree(self, id: int) -> list[Node]:
        return [self.nodes[id], *self.descendants(id)]

    def real_path(self, id: int) -> list[int]:
        """Ids from the top level down to a region, leaving out the virtual ones."""
        path = [self.nodes[id], *self.ancestors(id)]
        return [node.id for node in reversed(path) if not node.virtual]

"""What the operators share while one picture is interpreted."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import networkx as nx

from scenetree.cite.engine.cliques import disjoint
from scenetree.cite.engine.graphs import Graphs
from scenetree.cite.engine.matching import Matching
from scenetree.cite.engine.nodes import ConceptMatch, SceneNode, VisualNode, in_order
from scenetree.cite.engine.relaxation import Relaxation
from scenetree.cite.knowledge.memory import Memory
from scenetree.cite.knowledge.taxonomy import UNKNOWN
from scenetree.cite.neighbors import touching
from scenetree.cite.parameters import Parameters
from scenetree.cite.picture import Picture
from scenetree.scene.mask import Box, Mask

if TYPE_CHECKING:
    from scenetree.cite.photos.search import TileSearch


class Within(NamedTuple):
    """The region whose parts are sought, and the concepts that its name could mean."""

    mask: Mask
    concepts: list[int]


class State:
    """The graphs, and which operators have already seen them as they are."""

    def __init__(
        self,
        picture: Picture,
        memory: Memory,
        parameters: Parameters,
        within: Within | None = None,
        window: Box | None = None,
    ) -> None:
        self.within, self.window = within, window
        self.search: TileSearch | None = None
        """A trained segmenter's, until what it has found is in the graphs."""
        self.picture, self.memory, self.parameters = picture, memory, parameters
        self.matching = Matching(picture, memory, parameters)
        self.graphs = Graphs(picture)
        self.iteration = 0
        self.relaxation: Relaxation | None = None
        self.settled = False
        self.resegmentations = 0
        self.seen_leaves: set[str] = set()
        """The operators that have run since the leaves or their labels last changed."""
        self.seen_graph: set[str] = set()
        """The operators that have run since any node last changed."""
        self.proposed: set[frozenset[VisualNode]] = set()
        self.effort = 0
        """Pixels spent on trial segmentations."""
        self.tried: set[tuple[str, Mask]] = set()
        """The segmenters and pixels that ``effort`` has been charged for."""
        self.adopted: set[frozenset[Mask]] = set()
        """The resegmentations that took effect, none of which is taken twice."""
        self.deleted: set[Mask] = set()
        """Groups that the user removed, which are not to come back."""

    def changed(self, *, leaves: bool = False) -> None:
        """Note that nodes or matches have changed, so that weights must settle again."""
        self.graphs.clear_derived()
        self.relaxation, self.settled = None, False
        self.seen_graph.clear()
        if leaves:
            self.seen_leaves.clear()
            self.proposed = {frozenset(r.members) for r in self.graphs.regions() if r.members}
            self.__dict__.pop("adjacency", None)

    def remember(self, memory: Memory, parameters: Parameters) -> None:
        """Match the regions as they are against other knowledge or with other settings."""
        self.memory, self.parameters = memory, parameters
        self.matching = Matching(self.picture, memory, parameters)
        for node in self.graphs.every_node.values():
            for concept in node.hypotheses.keys() - memory.taxonomy.graph.nodes - {UNKNOWN}:
                del node.hypotheses[concept]
            # The parts that a match names may have gone too. Matching again finds the new ones.
            for hypothesis in node.hypotheses.values():
                hypothesis.match = ConceptMatch(hypothesis.match.score)
        for node in self.graphs.elements.values():
            node.matched, node.compatibilities = False, None
        self.resegmentations, self.effort, self.tried, self.adopted = 0, 0, set(), set()
        self.changed(leaves=True)

    def is_matched(self) -> bool:
        """Whether every region has a scene node with labels."""
        elements = self.graphs.elements
        return len(elements) == len(self.graphs.visual) - 1 > 0 and all(
            node.matched for node in elements.values()
        )

    def is_at_rest(self) -> bool:
        """Whether the weights have settled, and no segmentation is waiting."""
        return self.settled and not any(region.stack for region in self.graphs.elements)

    @cached_property
    def adjacency(self) -> nx.Graph:
        """The leaves, joined where they touch."""
        leaves = self.graphs.leaves()
        return nx.relabel_nodes(touching([n.outline for n in leaves]), dict(enumerate(leaves)))

    def components(self, leaves: Iterable[SceneNode]) -> list[tuple[SceneNode, ...]]:
        """The sets of these leaves that touch, always in the same order."""
        found = nx.connected_components(self.adjacency.subgraph(leaves))
        return sorted(map(in_order, found), key=lambda each: each[0].id)

    def top(self) -> list[SceneNode]:
        """The winning objects directly in the world. Together they cover the picture once."""
        if self.relaxation is None:
            nodes = self.graphs.elements.values()
            links = self.graphs.scene[self.graphs.world]
            ranked = sorted(nodes, key=lambda n: (-n.belief * links[n]["weight"], bool(n.members)))
        else:
            ranked = self.relaxation.ranked_nodes()
        return sorted(disjoint(ranked), key=lambda node: (*node.outline.box[:2], node.id))

    def given_top(self) -> list[SceneNode] | None:
        """The objects in the world, where the segmenter and the user have settled which."""
        if not self.memory.strategies.taught_segmenter:
            return None
        wholes = self.graphs.visual.pred

        def rank(node: SceneNode) -> tuple[bool, bool, int]:
            is_root = len(wholes[node.region]) == 1
            return is_root and node.given is not None, is_root, node.outline.area

        return disjoint(sorted(self.graphs.elements.values(), key=rank, reverse=True))

    def winners(self, nodes: Iterable[SceneNode] | None = None) -> Iterator[SceneNode]:
        """Every node of the present description, each whole before its parts."""
        for node in self.top() if nodes is None else nodes:
            yield node
            yield from self.winners(node.members)

    def objects(self, nodes: Iterable[SceneNode] | None = None) -> Iterator[SceneNode]:
        """The winners that one segmenter could produce: lone leaves, and wholes of leaves."""
        for node in self.top() if nodes is None else nodes:
            own_parts = node.best.concept != UNKNOWN and not any(
                member.members or member.best.concept in self.memory.alone
                for member in node.members
            )
            if own_parts or not node.members:
                yield node
            else:
                yield from self.objects(node.members)

    def leaves_of(self, nodes: Iterable[SceneNode]) -> list[SceneNode]:
        return [self.graphs.elements[leaf] for node in nodes for leaf in node.region.leaves]

    def given_leaves(self) -> set[SceneNode]:
        """The leaves of the nodes that the user has named or grouped."""
        nodes = self.graphs.elements.values()
        return set(self.leaves_of(node for node in nodes if node.given is not None))

    def is_background(self, node: SceneNode) -> bool:
        """Whether it is sky, ground or the like, and no piece of an object."""
        if node.members or not node.outline.unbounded:
            return False
        return node.best.concept == UNKNOWN or node.best.concept in self.memory.backgrounds

    def add_group(self, members: Iterable[SceneNode]) -> VisualNode | None:
        """Add a group to the visual interpretation, unless it was proposed before."""
        regions = [member.region for member in members]
        if frozenset(regions) in self.proposed:
            return None
        self.proposed.add(frozenset(regions))
        if self.deleted and VisualNode(self.picture, members=regions).outline.mask in self.deleted:
            return None
        self.changed()
        return self.graphs.add_region(members=regions)

"""The visual interpretation and the scene interpretation."""

from collections.abc import Iterable, Sequence
from itertools import count

import networkx as nx

from scenetree.cite.engine.nodes import ConceptMatch, Hypothesis, SceneNode, VisualNode
from scenetree.cite.knowledge.taxonomy import WORLD
from scenetree.cite.picture import Picture
from scenetree.scene import Mask


class Graphs:
    """The two graphs. Edges run from a parent to each child and carry a ``weight``.

    A node has several parents while cliques compete for it. The roots stand for the whole
    picture, and every region is also their child, with the weight of its standing alone.
    """

    def __init__(self, picture: Picture) -> None:
        self.picture = picture
        self.visual, self.scene = nx.DiGraph(), nx.DiGraph()
        self._visual_ids, self._scene_ids = count(1), count(1)
        self.image = VisualNode(picture, picture.everything)
        self.world = SceneNode(self.image)
        self.image.id = self.world.id = 0
        self.world.set_matches({WORLD: ConceptMatch(0.0)})
        self.world.belief = 1.0
        self.visual.add_node(self.image)
        self.scene.add_node(self.world)
        self.elements: dict[VisualNode, SceneNode] = {}
        """The scene node of each region."""
        self.derived: list[SceneNode] = []
        self.every_node: dict[int, SceneNode] = {0: self.world}
        """Scene nodes by id, removed ones included, for their histories."""

    def regions(self) -> list[VisualNode]:
        return [region for region in self.visual if region is not self.image]

    def leaves(self) -> list[SceneNode]:
        return [node for node in self.elements.values() if not node.region.members]

    def parts(self, node: SceneNode) -> list[SceneNode]:
        """Its members, and then the parts that it is missing."""
        return [*node.members, *(each for each in self.scene[node] if each.role == "missing")]

    def levels(self, node: SceneNode) -> list[SceneNode]:
        """The types and views above a node, nearest first."""
        above = next((each for each in self.scene.pred[node] if each.role == "level"), None)
        return [] if above is None else [above, *self.levels(above)]

    def add_region(
        self, mask: Mask | None = None, members: Sequence[VisualNode] = ()
    ) -> VisualNode:
        region = VisualNode(self.picture, mask, members)
        region.id = next(self._visual_ids)
        self.visual.add_edge(self.image, region, weight=0.0)
        self.visual.add_edges_from(((region, member) for member in members), weight=0.0)
        return region

    def add_element(self, region: VisualNode) -> SceneNode:
        """Mirror a region, whose members are mirrored already, in the scene interpretation."""
        node = self.elements.get(region) or self._number(SceneNode(region))
        self.elements[region] = node
        node.members = tuple(self.elements[member] for member in region.members)
        self.scene.add_edge(self.world, node, weight=0.0)
        self.scene.add_edges_from(((node, member) for member in node.members), weight=0.0)
        return node

    def add_derived(self, node: SceneNode, concept: int, weight: float) -> SceneNode:
        node.hypotheses[concept] = Hypothesis(concept, ConceptMatch(0.0), weight, weight)
        node.matched, node.belief = True, weight
        self.derived.append(self._number(node))
        return node

    def clear_derived(self) -> None:
        self.scene.remove_nodes_from(self.derived)
        for node in self.derived:
            del self.every_node[node.id]
        self.derived = []

    def _number(self, node: SceneNode) -> SceneNode:
        node.id = next(self._scene_ids)
        self.every_node[node.id] = node
        self.scene.add_node(node)
        return node

    def remove(self, regions: Iterable[VisualNode], keep: VisualNode | None = None) -> None:
        """Remove regions and all the groups that hold them, from both graphs."""
        doomed = list(regions)
        while doomed:
            region = doomed.pop()
            if region in self.visual and region is not self.image and region is not keep:
                doomed += self.visual.predecessors(region)
                self.visual.remove_node(region)
                if (node := self.elements.pop(region, None)) is not None:
                    self.scene.remove_node(node)

    def replace_members(self, region: VisualNode, members: Sequence[VisualNode]) -> None:
        """Give a region other parts. It and its wholes stay, to be matched again."""
        self.remove(nx.descendants(self.visual, region), keep=region)
        region.regroup(members)
        self.visual.add_edges_from(((region, member) for member in members), weight=0.0)
        self.elements[region].members = ()
        wholes = self.visual.subgraph(nx.ancestors(self.visual, region) - {self.image})
        for each in [region, *reversed(list(nx.topological_sort(wholes)))]:
            each.regroup(each.members)
            self.elements[each].matched, self.elements[each].compatibilities = False, None

    def link(self, parent: SceneNode, child: SceneNode) -> tuple[dict, dict]:
        """The attributes of an edge in the scene interpretation, and of its visual twin."""
        return self.scene.adj[parent][child], self.visual.adj[parent.region][child.region]

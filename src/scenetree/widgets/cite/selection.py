"""What is selected, which all the windows share."""

from collections.abc import Callable, Iterable

from scenetree.cite.engine.nodes import SceneNode, VisualNode
from scenetree.cite.interpretation import Interpretation

Item = SceneNode | VisualNode | int
"""A node of either graph, or the id of a concept."""


class Selection:
    """Some nodes of the picture, and at most one concept to teach them as."""

    def __init__(self, result: Interpretation, changed: Callable[[], None]) -> None:
        self.result, self._changed = result, changed
        self.several = False
        self.items: list[Item] = []

    def pick(self, item: Item | None) -> None:
        """Take a click on an item, or on nothing."""
        if isinstance(item, VisualNode):
            item = self.result.state.graphs.elements.get(item, item)
        if item is None:
            self.items = self.items if self.several else []
        elif item in self.items and (self.several or isinstance(item, int)):
            self.items.remove(item)
        elif isinstance(item, int):
            self.items = [*(each for each in self.items if not isinstance(each, int)), item]
        else:
            self.items = [*self.items, item] if self.several else [item]
        self._changed()

    def replace(self, items: Iterable[Item]) -> None:
        self.items = list(items)
        self._changed()

    def prune(self) -> None:
        """Drop what is no longer in the graphs, and follow regions that now have scene nodes."""
        graphs = self.result.state.graphs
        taxonomy = self.result.state.memory.taxonomy
        items = (graphs.elements.get(i, i) if isinstance(i, VisualNode) else i for i in self.items)
        present = (graphs.scene, graphs.visual, taxonomy.graph)
        self.items = [item for item in items if any(item in graph for graph in present)]

    @property
    def nodes(self) -> list[SceneNode]:
        return [item for item in self.items if isinstance(item, SceneNode)]

    @property
    def regions(self) -> list[VisualNode]:
        items = (item for item in self.items if not isinstance(item, int))
        return [item.region if isinstance(item, SceneNode) else item for item in items]

    @property
    def concept(self) -> int | None:
        return next((item for item in self.items if isinstance(item, int)), None)

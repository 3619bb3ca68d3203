"""The winning nodes as a list, in which they can be selected from the keyboard."""

from collections.abc import Iterable, Iterator

import ipywidgets

from scenetree.cite.engine.nodes import SceneNode
from scenetree.widgets.cite.layout import labelled
from scenetree.widgets.cite.selection import Selection


class NodeList:
    def __init__(self, selection: Selection) -> None:
        self.selection, self.result = selection, selection.result
        self.widget = labelled(ipywidgets.SelectMultiple(), "Nodes to select")
        self.widget.add_class("scenetree-cite-nodes")
        self.widget.observe(self._on_choice, "value")

    def _rows(self, nodes: Iterable[SceneNode], depth: int) -> Iterator[tuple[str, SceneNode]]:
        for node in nodes:
            yield f"{'    ' * depth}{self.result.label(node)} [{node.id}]", node
            yield from self._rows(node.members, depth + 1)

    def _on_choice(self, change: dict) -> None:
        self.selection.replace(change["new"])

    def refresh(self) -> None:
        rows, chosen = tuple(self._rows(self.result.objects, 0)), self.selection.nodes
        self.widget.unobserve(self._on_choice, "value")
        if rows != self.widget.options:
            self.widget.index, self.widget.options = (), rows
        self.widget.value = [node for _, node in rows if node in chosen]
        self.widget.observe(self._on_choice, "value")

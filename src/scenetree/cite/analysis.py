"""Running the engine on one image, a step at a time, and reading what it has found."""

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, Any, Self

import networkx as nx

from scenetree.cite.description import describe_scene
from scenetree.cite.engine.nodes import SceneNode
from scenetree.cite.engine.scheduler import Scheduler, Step, Timing
from scenetree.cite.engine.state import State, Within
from scenetree.cite.explanation import Explanation, explain
from scenetree.cite.knowledge.names import same, without_types
from scenetree.cite.parameters import Parameters
from scenetree.cite.viewport import Viewport
from scenetree.scene import Mask, SceneError
from scenetree.scene.mask import Box
from scenetree.scene.values import as_name

if TYPE_CHECKING:
    from scenetree.cite.knowledge.base import KnowledgeBase

NodeLike = SceneNode | int


class Analysis:
    def __init__(
        self,
        knowledge: "KnowledgeBase",
        viewport: Viewport,
        parameters: Parameters,
        within: tuple[Mask, list[int]] | None = None,
        window: Box | None = None,
    ):
        self.knowledge, self.picture, self._viewport = knowledge, viewport.picture, viewport
        self._within, self._window = within, window
        self.parameters = self._checked(parameters)
        self._listeners: list[Callable[[], None]] = []
        self.reset()

    def _checked(self, parameters: Parameters) -> Parameters:
        names = [segmenter.name for segmenter in self.knowledge.strategies.segmenters]
        if parameters.segmenter is not None and parameters.segmenter not in names:
            raise SceneError(
                f"There is no segmenter {parameters.segmenter!r}. Choose from: {'; '.join(names)}."
            )
        return parameters

    def reset(self) -> None:
        """Go back to before the first segmentation."""
        within = None
        if self._within is not None:
            within = Within(self._viewport.enter(self._within[0], keep_small=True), self._within[1])
        window = self._window and self._viewport.enter_box(self._window)
        self.state = State(self.picture, self.knowledge.memory, self.parameters, within, window)
        self._scheduler, self._revision = Scheduler(self.state), self.knowledge.revision
        self._notify()

    def on_change(self, callback: Callable[[], None]) -> Callable[[], None]:
        """Call ``callback()`` after every change, until the returned function is called.

        Parameters
        ----------
        callback : callable
        """
        self._listeners.append(callback)
        return lambda: self._listeners.remove(callback)

    def _notify(self) -> None:
        for callback in list(self._listeners):
            callback()

    def configure(self, **parameters: Any) -> None:
        """Change settings. They apply from the next step, to the regions as they are.

        Parameters
        ----------
        **parameters
            Any fields of :class:`Parameters`.
        """
        self.parameters = self._checked(self.parameters.replace(**parameters))
        self._notify()

    def _is_current(self) -> bool:
        return (self._revision, self.state.parameters) == (self.knowledge.revision, self.parameters)

    def _catch_up(self) -> None:
        if not self._is_current():
            self.state.remember(self.knowledge.memory, self.parameters)
            self._revision, self._scheduler.stable = self.knowledge.revision, False

    def step(self) -> Step | None:
        """Run one operator, and return what it did; None once the result is stable."""
        steps = len(self.log)
        self._advance(until=lambda: True)
        return self.log[-1] if len(self.log) > steps else None

    def settle(self) -> None:
        """Run until relaxation next comes to rest."""
        self._advance(until=lambda: self.log[-1].operator == "relaxation" and self.state.settled)

    def run(self) -> Self:
        """Run until the result is stable, or for ``parameters.steps`` operators. Returns itself."""
        self._advance(until=lambda: False)
        return self

    def _advance(self, until: Callable[[], bool]) -> None:
        self._catch_up()
        for _ in range(self.parameters.steps):
            if self._scheduler.step() is None or until():
                break
        self._notify()

    @property
    def stable(self) -> bool:
        """Whether the operators have nothing left to do."""
        return self._scheduler.stable and self._is_current()

    @property
    def log(self) -> list[Step]:
        """The ``iteration``, ``operator`` and ``note`` of each step so far."""
        return self._scheduler.log

    @property
    def profile(self) -> dict[str, Timing]:
        """The runs and time of each operator."""
        return self._scheduler.profile

    @property
    def visual_graph(self) -> nx.DiGraph:
        """The visual interpretation: weighted edges from a :class:`VisualNode` to its children."""
        return self.state.graphs.visual

    @property
    def scene_graph(self) -> nx.DiGraph:
        """The scene interpretation, of :class:`SceneNode`, with the cliques that lost."""
        return self.state.graphs.scene

    @property
    def objects(self) -> list[SceneNode]:
        """The winning nodes directly in the world. Their ``members`` are their parts."""
        return self.state.top()

    @property
    def nodes(self) -> list[SceneNode]:
        """All the winning nodes, each whole before its parts."""
        return list(self.state.winners())

    def __getitem__(self, node: NodeLike) -> SceneNode:
        if not isinstance(node, Hashable):
            raise SceneError(f"This takes one node, not a {type(node).__name__}.")
        found = self.state.graphs.every_node.get(node.id if isinstance(node, SceneNode) else node)
        if found is None or (isinstance(node, SceneNode) and found is not node):
            raise SceneError(f"There is no node {node!r} in this interpretation.")
        return found

    def label(self, node: NodeLike) -> str:
        """The name that a node was given, or else that of its leading hypothesis.

        Parameters
        ----------
        node : SceneNode or int
        """
        node = self[node]
        return node.given or self.state.memory.taxonomy.label(node.best.concept)

    def find(self, name: str) -> list[SceneNode]:
        """The winning nodes with a label.

        Parameters
        ----------
        name : str
            In any letter case. Types before it, as in ``tree > oak``, are ignored.
        """
        name = without_types(as_name(name))
        return [node for node in self.nodes if same(without_types(self.label(node)), name)]

    def explain(self, node: NodeLike, label: str | None = None) -> Explanation:
        """The features, relations, parents and children behind a node's label.

        Parameters
        ----------
        node : SceneNode or int
        label : str, optional
            One of its other hypotheses, in place of the best.
        """
        node, taxonomy = self[node], self.state.memory.taxonomy
        if label is None:
            return explain(self.state, node, node.best)
        for each in node.ranked():
            texts = taxonomy.label(each.concept), taxonomy.title(each.concept)
            if any(same(as_name(label), text) for text in texts):
                return explain(self.state, node, each)
        titles = ", ".join(taxonomy.title(each.concept) for each in node.ranked())
        raise SceneError(f"Node {node.id} has no hypothesis {label!r}; it has {titles}.")

    def __repr__(self) -> str:
        return describe_scene(self.state)

"""The analysis of one image, to be run, stepped through, read and corrected."""

from collections.abc import Callable, Hashable, Iterable
from hashlib import blake2b
from typing import TYPE_CHECKING, Any

import networkx as nx

from scenetree.cite import corrections
from scenetree.cite.description import describe_scene
from scenetree.cite.explanation import Explanation, explain
from scenetree.cite.graphs import SceneNode
from scenetree.cite.parameters import Parameters
from scenetree.cite.scaling import Window
from scenetree.cite.scheduler import Scheduler, Step, Timing
from scenetree.cite.state import State, Within
from scenetree.cite.taxonomy import REST_NAME, UNKNOWN, UNKNOWN_NAME, check_name, same
from scenetree.scene import Mask, Region, Scene, SceneError

if TYPE_CHECKING:
    from scenetree.cite.knowledge import KnowledgeBase
    from scenetree.widgets.cite.windows import Windows

NodeLike = SceneNode | int


class Interpretation:
    """What :meth:`KnowledgeBase.interpret` returns. It prints as the paper's text description.

    A node is given as itself or by the number that the description shows after its name.
    """

    def __init__(
        self,
        knowledge: "KnowledgeBase",
        window: Window,
        parameters: Parameters,
        within: tuple[Mask, list[int]] | None = None,
    ):
        self.knowledge, self.picture, self._window = knowledge, window.picture, window
        self._within = within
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
            within = Within(self._window.enter(self._within[0], keep_small=True), self._within[1])
        self.state = State(self.picture, self.knowledge.memory, self.parameters, within)
        self._scheduler, self._revision = Scheduler(self.state), self.knowledge.revision
        self._notify()

    def on_change(self, callback: Callable[[], None]) -> Callable[[], None]:
        """Call ``callback()`` after every change, until the returned function is called."""
        self._listeners.append(callback)
        return lambda: self._listeners.remove(callback)

    def _notify(self) -> None:
        for callback in list(self._listeners):
            callback()

    def configure(self, **parameters: Any) -> None:
        """Change settings. They apply from the next step, to the regions as they are."""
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

    def run(self) -> "Interpretation":
        """Run until the result is stable, or for ``parameters.steps`` operators."""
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
        """The name that a node was given, or else that of its leading hypothesis."""
        node = self[node]
        return node.given or self.state.memory.taxonomy.label(node.best.concept)

    def find(self, name: str) -> list[SceneNode]:
        """The winning nodes with that label."""
        return [node for node in self.nodes if same(self.label(node), name)]

    def explain(self, node: NodeLike, label: str | None = None) -> Explanation:
        """The features, relations, parents and children behind a node's best or another label."""
        node, taxonomy = self[node], self.state.memory.taxonomy
        if label is None:
            return explain(self.state, node, node.best)
        for each in node.ranked():
            if same(label, taxonomy.label(each.concept)) or same(
                label, taxonomy.title(each.concept)
            ):
                return explain(self.state, node, each)
        titles = ", ".join(taxonomy.title(each.concept) for each in node.ranked())
        raise SceneError(f"Node {node.id} has no hypothesis {label!r}; it has {titles}.")

    def to_scene(self) -> Scene:
        """The winners as regions, each with its ``weight`` and ``node`` among its attributes.

        Masks are of what is seen, at the image's full size. With the photo strategies, siblings
        are in the order that they were taught in, and what matches nothing is left out. With the
        published ones, it is named ``unknown``. The result of ``interpret(within=)`` has the
        parts of that region at its top level.
        """
        scene, state = Scene(self.picture.source), self.state
        nameless = () if not state.memory.strategies.taught_segmenter else (UNKNOWN_NAME,)

        def add(nodes: list[SceneNode], parent: Region | None, bounds: Mask | None) -> None:
            concepts = [node.best.concept for node in nodes]
            nearness = {each: state.memory.nearness(each, concepts) for each in set(concepts)}
            for node in sorted(nodes, key=lambda n: (nearness[n.best.concept], -n.outline.area)):
                mask = self._window.leave(node.mask)
                mask = mask if bounds is None else mask & bounds
                if mask and (label := self.label(node)) not in (REST_NAME, *nameless):
                    weight = 1.0 if node.given else round(node.best.weight, 4)
                    attributes = {"weight": weight, "node": node.id}
                    region = scene.add(label, mask, parent, attributes=attributes)
                    add(list(node.members), region, mask)

        top, bounds = self.objects, None
        if self._within is not None:
            bounds, wholes = self._within
            is_whole = [node.best.concept in (UNKNOWN, *wholes) for node in top]
            top = [
                part
                for node, opened in zip(top, is_whole, strict=True)
                for part in (node.members if opened else [node])
            ]
        with scene.batch():
            add(top, None, bounds)
        return scene.copy()

    def _editable(self, node: NodeLike) -> SceneNode:
        """The node of a region; a level stands for the node below it."""
        node = self[node]
        element = self.state.graphs.elements.get(node.region)
        if element is None or node.role == "missing":
            raise SceneError(f"Node {node.id} is not a region of the picture as it is now.")
        return element

    def _edited(self) -> None:
        self.state.changed(leaves=True)
        self._scheduler.stable = False
        self._notify()

    def edit(self, node: NodeLike, name: str) -> None:
        """Name a node in this result, without teaching. Use it for the parts of a new whole."""
        self._editable(node).given = check_name(name)
        self._edited()

    def group(self, nodes: Iterable[NodeLike], name: str | None = None) -> SceneNode:
        """Make a whole of some nodes, which no clique can take apart. It teaches nothing."""
        given = "" if name is None else check_name(name)
        members = list(dict.fromkeys(map(self._editable, nodes)))
        leaves = self.state.leaves_of(members)
        if len(members) < 2 or len(set(leaves)) < len(leaves):
            raise SceneError("A group needs two or more nodes, none of them inside another.")
        graphs = self.state.graphs
        existing = (each for each in graphs.elements.values() if set(each.members) == set(members))
        whole = next(existing, None)
        if whole is None:
            whole = graphs.add_element(graphs.add_region(members=[m.region for m in members]))
        whole.given = given
        self._edited()
        return whole

    def delete(self, node: NodeLike) -> None:
        """Remove a node, and the groups that hold it, from this result. Its parts stay."""
        node = self._editable(node)
        if node.members:
            self.state.deleted.add(node.mask)
        self.state.graphs.clear_derived()
        self.state.graphs.remove([node.region])
        self._edited()

    def correct(self, node: NodeLike, name: str | None) -> None:
        """Teach the knowledge base what a node is, and run again with that knowledge.

        The label that it had gets a negative example. Correcting the same region again replaces
        its name and keeps those negative examples. A part is taught together with its whole.

        Parameters
        ----------
        name : str or None
            A name or description. None says only that its present label is wrong.
        """
        node, state = self._editable(node), self.state
        name = None if name is None else check_name(name)
        if name is None and node.given:
            raise SceneError(f"Node {node.id} was named by hand, so it has no label to reject.")
        if name is None and node.best.concept == UNKNOWN:
            raise SceneError(f"Node {node.id} has no label to reject.")
        if self._revision != self.knowledge.revision:
            self.run()
            node = self._editable(node)
        specimens, taught = corrections.negative(state, node, name), node
        before = node.given, node.region.beliefs
        if name is not None:
            node.given, node.region.beliefs = name, {}
            taught = corrections.object_around(state, node)
            specimens.insert(0, corrections.positive(state, taught))
        region = blake2b(taught.mask.edges.tobytes(), digest_size=8).hexdigest()
        kind = "not " + self.label(node) if name is None else "corrected"
        key = f"{self.picture.digest} {region} {kind}"
        try:
            self.knowledge.take_lesson(key, self.picture, specimens, keep_negatives=True)
        except SceneError:
            node.given, node.region.beliefs = before
            raise
        # From here the knowledge base speaks for them.
        for each in state.winners([taught]):
            each.given = None
        self.run()

    def teach(self, nodes: NodeLike | Iterable[NodeLike], name: str) -> SceneNode:
        """Teach one node, or several as the parts of a whole such as ``refuel``. Returns it."""
        nodes = list(nodes) if isinstance(nodes, Iterable) else [nodes]
        node = self._editable(nodes[0]) if len(nodes) == 1 else self.group(nodes, name)
        self.correct(node, name)
        return node

    def show(self, node: NodeLike | None = None) -> "Windows":
        """The paper's windows on this interpretation, as one widget, with ``node`` selected."""
        from scenetree.widgets.cite.windows import Windows

        return Windows(self, node)

    def __repr__(self) -> str:
        return describe_scene(self.state)

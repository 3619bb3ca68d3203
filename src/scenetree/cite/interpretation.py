"""What was found in an image, to be corrected, taught from and turned into a scene."""

from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import TYPE_CHECKING

from scenetree.cite import corrections
from scenetree.cite.analysis import Analysis, NodeLike
from scenetree.cite.engine.nodes import Offer, SceneNode
from scenetree.cite.knowledge.names import REST_NAME, UNKNOWN_NAME, check_name
from scenetree.cite.knowledge.taxonomy import UNKNOWN
from scenetree.scene import Mask, Region, Scene, SceneError

if TYPE_CHECKING:
    from scenetree.widgets.cite.windows import Windows


class Interpretation(Analysis):
    """What :meth:`KnowledgeBase.interpret` returns. It prints as the paper's text description.

    A node is given as itself or by the number that the description shows after its name, and
    ``result[number]`` is that :class:`SceneNode`.
    """

    def to_scene(self, *, as_taught: bool = False) -> Scene:
        """The winners as regions, each with its ``weight`` and ``node`` among its attributes.

        Masks are at the image's full size. With the photo strategies, they include what is
        hidden, siblings are in the order that they were taught in, and a weight is the chance
        that both name and outline are right. A clear thing that matches nothing has no name.
        With the published ones, masks are of what is seen, and what matches nothing is named
        ``unknown``. The result of ``interpret(within=)`` has the parts of that region at its top
        level.

        Parameters
        ----------
        as_taught : bool
            Give ``tree > oak``, not ``oak``, for a concept that was last taught by that name.
        """
        scene, memory = Scene(self.picture.source), self.state.memory
        left_out = (REST_NAME, UNKNOWN_NAME) if memory.strategies.taught_segmenter else (REST_NAME,)

        def add(nodes: Sequence[SceneNode], parent: Region | None, bounds: Mask | None) -> None:
            nearness = memory.nearness([node.best.concept for node in nodes])
            for node in sorted(nodes, key=lambda n: (nearness[n.best.concept], -n.outline.area)):
                offer = node.region.offer
                mask = self._viewport.leave(offer.extent if offer else node.mask)
                mask = mask if bounds is None else mask & bounds
                label = node.given or memory.label(node.best.concept, as_taught=as_taught)
                label = "" if offer and offer.unnamed and not node.given else label
                if mask and label not in left_out:
                    weight = 1.0 if node.given else round(node.confidence(node.best), 4)
                    attributes = {"weight": weight, "node": node.id}
                    add(node.members, scene.add(label, mask, parent, attributes=attributes), mask)

        top, bounds = self.objects, None
        if self._within is not None:
            bounds, wholes = self._within
            top = [
                part
                for node in top
                for part in (node.members if node.best.concept in (UNKNOWN, *wholes) else [node])
            ]
        with scene.batch():
            add(top, None, bounds)
        return scene.copy()

    def mask_of(self, node: NodeLike) -> Mask:
        """What is seen of a node, at the image's full size.

        Parameters
        ----------
        node : SceneNode or int
        """
        return self._viewport.leave(self[node].mask)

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
        """Name a node in this result, without teaching. Use it for the parts of a new whole.

        Parameters
        ----------
        node : SceneNode or int
        name : str
        """
        self._editable(node).given = check_name(name)
        self._edited()

    def group(self, nodes: Iterable[NodeLike], name: str | None = None) -> SceneNode:
        """Make a whole of some nodes, which no clique can take apart. It teaches nothing.

        Parameters
        ----------
        nodes : iterable of SceneNode or int
        name : str, optional

        Returns
        -------
        SceneNode
            The whole.
        """
        given = "" if name is None else check_name(name)
        members = list(dict.fromkeys(map(self._editable, _several(nodes))))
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
        """Remove a node, and the groups that hold it, from this result. Its parts stay.

        Parameters
        ----------
        node : SceneNode or int
        """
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
        node : SceneNode or int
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
        regions, taught = corrections.negative(state, node, name), node
        before = node.given, node.region.offer
        if name is not None:
            offer = node.region.offer
            node.given, node.region.offer = name, offer and Offer(offer.extent, 1, {}, [])
            taught = corrections.object_around(state, node)
            regions.insert(0, corrections.positive(state, taught))
        region = blake2b(taught.mask.edges.tobytes(), digest_size=8).hexdigest()
        kind = "not " + self.label(node) if name is None else "corrected"
        key = f"{self.picture.lesson_key} {region} {kind}"
        try:
            self.knowledge.correct(key, self.picture, regions)
        except SceneError:
            node.given, node.region.offer = before
            raise
        # From here the knowledge base speaks for them.
        for each in state.winners([taught]):
            each.given = None
        self.run()

    def teach(self, nodes: NodeLike | Iterable[NodeLike], name: str) -> SceneNode:
        """Teach one node, or several as the parts of a whole such as ``refuel``. Returns it.

        Parameters
        ----------
        nodes : SceneNode, int or an iterable of them
        name : str
            A name or description.
        """
        nodes, name = _several(nodes), check_name(name)
        node = self._editable(nodes[0]) if len(nodes) == 1 else self.group(nodes, name)
        self.correct(node, name)
        return node

    def show(self, node: NodeLike | None = None) -> "Windows":
        """The paper's windows on this interpretation, as one widget.

        Parameters
        ----------
        node : SceneNode or int, optional
            What to select.
        """
        from scenetree.widgets.cite.windows import Windows

        return Windows(self, node)


def _several(nodes: NodeLike | Iterable[NodeLike]) -> list[NodeLike]:
    return list(nodes) if isinstance(nodes, Iterable) else [nodes]

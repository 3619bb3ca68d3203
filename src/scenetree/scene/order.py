"""Paint order: the one place that turns the tree and its links into a figure/ground order."""

from collections.abc import Iterable
from graphlib import TopologicalSorter
from typing import NamedTuple

from scenetree.scene.tree import ROOT, Tree


class Layer(NamedTuple):
    """One layer of the picture: the mask of ``region``, in the id of ``shown_as``."""

    region: int
    shown_as: int


def placing_order(tree: Tree, ids: Iterable[int]) -> TopologicalSorter[int]:
    """Some regions, each after its parent and its link's target. Links may form a cycle."""
    needs: dict[int, tuple[int, ...]] = {ROOT: ()}
    waiting = list(ids)
    while waiting:
        if (node := tree[waiting.pop()]).id not in needs:
            needs[node.id] = (node.parent,) if node.link is None else (node.parent, node.link)
            waiting += needs[node.id]
    return TopologicalSorter(needs)


def paint_order(tree: Tree) -> list[Layer]:
    """The layers from far to near, each whole before its parts."""
    # A place is a string, one character a step down the tree, so that places sort as drawn.
    step = {
        child: chr(rank)
        for node in tree.nodes.values()
        for rank, child in enumerate(reversed(node.children))
    }
    places = {ROOT: ""}
    for node in tree.descendants():
        places[node.id] = places[node.parent] + step[node.id]

    moved = set()
    linked = [node.id for node in tree.nodes.values() if node.link is not None]
    if linked:
        # These steps sort after every part of the target, and keep the unlinked order.
        linked.sort(key=places.__getitem__)
        link_step = {id: chr(len(tree.nodes) + rank) for rank, id in enumerate(linked)}
        for id in placing_order(tree, step).static_order():
            if id == ROOT:
                continue
            node = tree[id]
            places[id] = places[node.parent] + step[id]
            if node.link is not None and places[node.link] + link_step[id] > places[id]:
                places[id] = places[node.link] + link_step[id]
                moved.add(id)

    return [
        Layer(id, tree.real_path(id)[-1] if tree[id].virtual else id)
        for id in sorted(step, key=places.__getitem__)
        if id in moved or not tree[id].virtual
    ]

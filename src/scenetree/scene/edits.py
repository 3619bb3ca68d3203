"""The edits, as changes to a tree. :class:`Scene` wraps each in a transaction that checks it."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

from scenetree._support.errors import SceneError
from scenetree.scene.mask import Mask
from scenetree.scene.rules import find_broken_link
from scenetree.scene.tree import Node, Tree
from scenetree.scene.values import default_color


def add(tree: Tree, *, parent: int, index: int, color: str | None, **fields: Any) -> int:
    """Add a region and return its id."""
    id = tree.next_id
    tree.next_id += 1
    tree.put(id, Node(id=id, color=color or default_color(id), **fields))
    _attach(tree, [id], parent, index)
    return id


def fit(tree: Tree, id: int, *, clip: bool, grow: bool) -> None:
    """Make a region lie inside its parent, by clipping it and its parts or growing its wholes."""
    if clip and grow:
        raise SceneError("Ask to clip the part or to grow its wholes, not both.")
    if clip:
        allowed = tree[tree[id].parent].mask
        for node in tree.subtree(id):
            if not node.mask <= allowed:
                tree.update(node.id, mask=node.mask & allowed)
    if grow:
        needed = tree[id].mask
        for whole in list(tree.ancestors(id)):
            if not needed <= whole.mask:
                tree.update(whole.id, mask=whole.mask | needed)


def erase(tree: Tree, id: int, mask: Mask, *, clip: bool) -> None:
    if clip:
        mask -= Mask.union((tree[child].mask for child in tree[id].children), tree.shape)
    tree.update(id, mask=tree[id].mask - mask)


def move(tree: Tree, id: int, parent: int, index: int | None) -> None:
    if parent == id or any(whole.id == id for whole in tree.ancestors(parent)):
        raise SceneError(f"{tree[id].title} cannot become a part of itself.")
    if index is None and parent == tree[id].parent:
        return
    _detach(tree, id)
    _attach(tree, [id], parent, index or 0)


def remove(tree: Tree, id: int, *, keep_parts: bool) -> None:
    node = tree[id]
    index = _detach(tree, id)
    if keep_parts:
        _attach(tree, node.children, node.parent, index)
    for gone in [node] if keep_parts else tree.subtree(id):
        tree.put(gone.id, None)


def group(tree: Tree, ids: Sequence[int], name: str, color: str | None) -> int:
    """Put siblings under a new whole, where the nearest of them was, and return its id."""
    members = _in_occlusion_order(tree, ids, "grouped")
    parent = members[0].parent
    mask = Mask.union((member.mask for member in members), tree.shape)
    index = tree[parent].children.index(members[0].id)
    for member in members:
        _detach(tree, member.id)
    whole = add(tree, parent=parent, index=index, color=color, name=name, mask=mask)
    _attach(tree, [member.id for member in members], whole, 0)
    return whole


def merge(tree: Tree, ids: Sequence[int]) -> None:
    """Give the first of some siblings the pixels, parts, attributes and links of the others."""
    members = _in_occlusion_order(tree, ids, "merged")
    kept = tree[ids[0]]
    others = {member.id: member for member in members if member.id != kept.id}
    attributes = {
        key: value for other in others.values() for key, value in other.attributes.items()
    }
    links = (node.link for node in [kept, *others.values()] if node.link not in ids)
    tree.update(
        kept.id,
        mask=Mask.union((member.mask for member in members), tree.shape),
        attributes=attributes | dict(kept.attributes),
        link=next(filter(None, links), None),
        children=(),
    )
    _attach(tree, [child for member in members for child in member.children], kept.id, 0)
    for id in others:
        _detach(tree, id)
        tree.put(id, None)
    for node in list(tree.nodes.values()):
        if node.link in others:
            tree.update(node.id, link=kept.id)


def replace(tree: Tree, other: Tree) -> None:
    """Take every node of another tree of the same size."""
    for id in tree.nodes.keys() | other.nodes.keys():
        if tree.nodes.get(id) != other.nodes.get(id):
            tree.put(id, other.nodes.get(id))
    tree.next_id = max(tree.next_id, other.next_id)


def drop_broken_links(tree: Tree) -> list[str]:
    """Remove the links that an edit has made invalid, and say which."""
    notes = []
    while broken := find_broken_link(tree, tree.nodes.values()):
        node, reason = broken
        tree.update(node.id, link=None)
        notes.append(f"The virtual link of {node.title} was removed: {reason}.")
    return notes


def _in_occlusion_order(tree: Tree, ids: Sequence[int], verb: str) -> list[Node]:
    if not ids:
        raise SceneError(f"There are no regions to be {verb}.")
    parents = {tree[id].parent for id in ids}
    if len(parents) != 1:
        raise SceneError(f"Only regions with the same parent can be {verb}.")
    chosen = set(ids)
    return [tree[id] for id in tree[parents.pop()].children if id in chosen]


def _detach(tree: Tree, id: int) -> int:
    parent = tree[tree[id].parent]
    index = parent.children.index(id)
    tree.update(parent.id, children=parent.children[:index] + parent.children[index + 1 :])
    return index


def _attach(tree: Tree, ids: Sequence[int], parent: int, index: int) -> None:
    siblings = tree[parent].children
    if not isinstance(index, Integral):
        raise SceneError(f"An index is a whole number, not {index!r}.")
    if index < 0:
        index = max(len(siblings) + 1 + index, 0)
    tree.update(parent, children=siblings[:index] + tuple(ids) + siblings[index:])
    for id in ids:
        if tree[id].parent != parent:
            tree.update(id, parent=parent)

"""The edits, as changes to a tree. :class:`Scene` wraps each in a transaction that checks it."""

from collections.abc import Collection, Sequence
from numbers import Integral
from typing import Any

from scenetree._support.errors import SceneError
from scenetree.scene.mask import Mask
from scenetree.scene.rules import find_broken_link
from scenetree.scene.shaping import shifted
from scenetree.scene.tree import ROOT, Node, Tree
from scenetree.scene.values import default_color


def add(tree: Tree, *, parent: int, index: int, color: str | None, **fields: Any) -> int:
    """Add a region and return its id."""
    least, key = tree.issue()
    id = max(tree.next_id, least)
    tree.next_id = id + 1
    fields.setdefault("key", key)
    tree.put(id, Node(id=id, parent=parent, color=color or default_color(id), **fields))
    _attach(tree, [id], parent, index)
    return id


def fit(tree: Tree, id: int, *, clip: bool, grow: bool) -> None:
    """Make a region lie inside its parent, by clipping it and its parts or growing its wholes."""
    if clip and grow:
        raise SceneError("Ask to clip the part or to grow its wholes, not both.")
    if clip and tree[id].parent != ROOT:
        _clip(tree, id, tree[tree[id].parent].mask)
    if grow:
        needed = tree[id].mask
        for whole in list(tree.ancestors(id)):
            if not needed <= whole.mask:
                tree.update(whole.id, mask=whole.mask | needed)


def _clip(tree: Tree, id: int, allowed: Mask) -> None:
    for node in tree.subtree(id):
        if not node.mask <= allowed:
            tree.update(node.id, mask=node.mask & allowed)


def reshape(tree: Tree, id: int, mask: Mask) -> None:
    """Give a region other pixels. Its parts keep those that they still lie on."""
    tree.update(id, mask=mask)
    for part in tree[id].children:
        _clip(tree, part, mask)


def take(tree: Tree, id: int, mask: Mask) -> list[str]:
    """Make a region the only one of its siblings with these of its pixels. Call it after `fit`.

    Its wholes take them from their siblings too. A region that loses its last pixel is removed.
    Locked regions keep their pixels, which this region then gives up.
    """
    if not (mask := mask & tree[id].mask):
        return []
    line = [tree[id], *tree.ancestors(id)]
    losers = [
        node
        for own in line
        for sibling in tree[own.parent].children
        if sibling != own.id and tree[sibling].mask.may_touch(mask)
        for node in tree.subtree(sibling)
    ]
    if kept := Mask.union((node.mask for node in losers if node.locked), tree.shape) & mask:
        mask -= kept
        erase(tree, id, kept, clip=True)
    notes = []
    for node in losers:
        if node.id in tree.nodes and (left := node.mask - mask) != node.mask:
            tree.update(node.id, mask=left)
            if not left:
                remove(tree, node.id, keep_parts=False)
                notes.append(f"{node.title} lost its last pixel, and was removed.")
    return notes


def shift(tree: Tree, id: int, rows: int, columns: int) -> None:
    """Move a region and its parts across the image."""
    for node in tree.subtree(id):
        tree.update(node.id, mask=shifted(node.mask, rows, columns))


def duplicate(tree: Tree, id: int) -> int:
    """Copy a region and its parts to just in front of it, and return the copy's id."""
    node = tree[id]
    return _copy(
        tree, node, node.parent, tree[node.parent].children.index(id), node.mask, whole=True
    )


def split_off(tree: Tree, id: int, piece: Mask) -> int:
    """Make some of a region's pixels a new sibling, which gets the parts that lie on them."""
    node = tree[id]
    index = tree[node.parent].children.index(id) + 1
    new = _copy(tree, node, node.parent, index, node.mask & piece, whole=False)
    reshape(tree, id, node.mask - piece)
    return new


def _copy(tree: Tree, node: Node, parent: int, index: int, mask: Mask, *, whole: bool) -> int:
    """A new region like ``node``, with copies of its parts or else with what lies on ``mask``."""
    fields = {"name": node.name, "virtual": node.virtual, "attributes": node.attributes}
    new = add(tree, parent=parent, index=index, color=node.color, mask=mask, **fields)
    for part in map(tree.nodes.__getitem__, node.children):
        if whole:
            _copy(tree, part, new, -1, part.mask, whole=True)
        elif part.mask and part.mask <= mask:
            move(tree, [part.id], new, -1)
        elif shared := part.mask & mask:
            _copy(tree, part, new, -1, shared, whole=False)
    return new


def uncovered(tree: Tree, id: int) -> Mask:
    """The pixels of a region, or of the image, that none of its parts has."""
    return tree[id].mask - Mask.union((tree[c].mask for c in tree[id].children), tree.shape)


def set_state(tree: Tree, key: str, value: object) -> None:
    """Set something about the whole scene, or with None unset it."""
    state = {**tree[ROOT].attributes, key: value}
    tree.update(ROOT, attributes={k: v for k, v in state.items() if v is not None})


def erase(tree: Tree, id: int, mask: Mask, *, clip: bool) -> None:
    if clip:
        mask -= Mask.union((tree[child].mask for child in tree[id].children), tree.shape)
    tree.update(id, mask=tree[id].mask - mask)


def move(tree: Tree, ids: Sequence[int], parent: int, index: int) -> None:
    """Put regions at a place among a whole's other parts. Each list of parts is copied once."""
    moved = dict.fromkeys(ids)
    for whole in (tree[parent], *tree.ancestors(parent)):
        if whole.id in moved:
            raise SceneError(f"{whole.title} cannot become a part of itself.")
    for old in {tree[id].parent for id in moved} - {parent}:
        _detach_all(tree, old, moved)
    _attach(tree, list(moved), parent, index, _other_parts(tree, parent, moved))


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
    _detach_all(tree, parent, set(ids))
    whole = add(tree, parent=parent, index=index, color=color, name=name, mask=mask)
    _attach(tree, [member.id for member in members], whole, 0)
    return whole


def merge(tree: Tree, ids: Sequence[int]) -> None:
    """Give the first of some siblings the others' pixels, parts, attributes, notes and links."""
    members = _in_occlusion_order(tree, ids, "merged")
    kept = tree[ids[0]]
    others = {member.id: member for member in members if member.id != kept.id}
    attributes = {
        key: value for other in others.values() for key, value in other.attributes.items()
    }
    merged = set(ids)
    links = (node.link for node in [kept, *others.values()] if node.link not in merged)
    tree.update(
        kept.id,
        mask=Mask.union((member.mask for member in members), tree.shape),
        attributes=attributes | dict(kept.attributes),
        link=next(filter(None, links), None),
        note="; ".join(dict.fromkeys(member.note for member in members if member.note)),
        children=(),
    )
    _attach(tree, [child for member in members for child in member.children], kept.id, 0)
    _detach_all(tree, kept.parent, others)
    for id in others:
        tree.put(id, None)
    for node in tree.linked():
        if node.link in others:
            tree.update(node.id, link=kept.id)


def drop_broken_links(tree: Tree) -> list[str]:
    """Remove the links that an edit has made invalid, and say which."""
    notes = []
    while broken := find_broken_link(tree, tree.linked()):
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


def _detach_all(tree: Tree, parent: int, ids: Collection[int]) -> None:
    tree.update(parent, children=tuple(_other_parts(tree, parent, ids)))


def _other_parts(tree: Tree, parent: int, ids: Collection[int]) -> list[int]:
    if len(ids) > 1:
        return [id for id in tree[parent].children if id not in ids]
    others = list(tree[parent].children)
    for id in ids:
        if tree[id].parent == parent:
            others.remove(id)
    return others


def _attach(
    tree: Tree, ids: Sequence[int], parent: int, index: int, others: list[int] | None = None
) -> None:
    siblings = list(tree[parent].children) if others is None else others
    if not isinstance(index, Integral):
        raise SceneError(f"An index is a whole number, not {index!r}.")
    if index < 0:
        index = max(len(siblings) + 1 + index, 0)
    siblings[index:index] = ids
    tree.update(parent, children=tuple(siblings))
    for id in ids:
        if tree[id].parent != parent:
            tree.update(id, parent=parent)

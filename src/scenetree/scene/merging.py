"""Three-way merging: of two people's edits to one scene, and of an undo with what came since."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping
from itertools import count
from typing import Any

from msgspec.structs import replace

from scenetree._support.errors import SceneError
from scenetree.scene import rules
from scenetree.scene.mask import Mask
from scenetree.scene.tree import ROOT, Node, States, Tree

_FIELDS = tuple(name for name in Node.__struct_fields__ if name not in ("children", "attributes"))
_ABSENT = object()


class ConflictError(SceneError):
    """Two sets of edits cannot both be kept."""


def merge(
    base: Tree, ours: Tree, theirs: Tree, former: Iterable[Node] = ()
) -> tuple[Tree, dict[int, int]]:
    """A tree with what both sides have made of ``base``, and the new ids of our regions in it.

    Their regions keep their ids. ``former`` are nodes of ours that an undo could bring back.
    """
    if ours.shape != theirs.shape:
        raise ConflictError("The other is for an image of another size.")
    free_ids = count(max(ours.next_id, theirs.next_id))
    given = {node.key: id for id, node in theirs.nodes.items() if node.key}

    def new_ids(nodes: Mapping[int, Node]) -> dict[int, int]:
        found = {}
        for id, node in nodes.items():
            identity, other = node.key or f"#{id}", theirs.nodes.get(id)
            if identity not in given and other and not _is_same(node, other, id in base.nodes):
                given[identity] = next(free_ids)
            if given.get(identity, id) != id:
                found[id] = given[identity]
        return found

    start = renumber(base.nodes, new_ids(base.nodes))
    our_ids = new_ids({node.id: node for node in former} | base.nodes | ours.nodes)
    merged = Tree(ours.shape)
    merged.nodes = {id: node for id, node in renumber(ours.nodes, our_ids).items() if node}
    merged.next_id = next(free_ids)
    _refuse_twice_accepted(start, merged, theirs)
    apply(merged, start, theirs.nodes | {ROOT: _one_verdict(base[ROOT], merged, theirs[ROOT])})
    return merged, our_ids


def _is_same(ours: Node, theirs: Node, is_in_base: bool) -> bool:
    """Whether two nodes of one id are one region. Without keys, only history or looks can tell."""
    if ours.key or theirs.key:
        return ours.key == theirs.key
    return is_in_base or replace(ours, children=theirs.children) == theirs


def _refuse_twice_accepted(base: States, ours: Tree, theirs: Tree) -> None:
    our_new, their_new = (
        {
            node.origin.proposal: node
            for id, node in tree.nodes.items()
            if node.origin and id not in base
        }
        for tree in (ours, theirs)
    )
    for proposal, node in our_new.items():
        if their_new.get(proposal, node).id != node.id:
            raise ConflictError(f"Both accepted the proposal {node.title}.")


def _one_verdict(base: Node, ours: Tree, theirs: Node) -> Node:
    """Their root. If both have given a verdict, it and ours get the stricter one."""
    old, our, their = (root.attributes.get("review") for root in (base, ours[ROOT], theirs))
    if old in (our, their) or our == their:
        return theirs
    stricter = our if not their or (our and our["verdict"] == "needs work") else their
    dropped = "done" if stricter and stricter["verdict"] == "needs work" else None

    def settled(root: Node) -> Node:
        facts = {key: fact for key, fact in root.attributes.items() if key != dropped}
        return replace(root, attributes=facts | {"review": stricter})

    ours.put(ROOT, settled(ours[ROOT]))
    return settled(theirs)


def renumber(states: Mapping[int, Node | None], ids: Mapping[int, int]) -> States:
    """Some states with other ids, wherever an id is named."""
    if not ids:
        return dict(states)
    return {
        ids.get(id, id): node
        and replace(
            node,
            id=ids.get(id, id),
            parent=ids.get(node.parent, node.parent),
            link=node.link and ids.get(node.link, node.link),
            children=tuple(ids.get(child, child) for child in node.children),
        )
        for id, node in states.items()
    }


def apply(
    tree: Tree,
    start: Mapping[int, Node | None],
    end: Mapping[int, Node | None],
    *,
    by_pixel: bool = False,
) -> None:
    """Change a tree as ``start`` was changed into ``end``, keeping its other changes.

    With ``by_pixel``, two changes to one mask are no conflict. After a conflict the tree is spoilt.
    """
    before: States = {}
    for id in start.keys() | end.keys():
        old, ours, theirs = start.get(id), tree.nodes.get(id), end.get(id)
        if theirs != old and theirs != ours:
            before[id] = ours
            tree.put(id, theirs if ours == old else _merged_node(old, ours, theirs, by_pixel))
    try:
        rules.check_structure(tree, before)
        rules.check(tree, before)
    except SceneError as error:
        raise ConflictError(str(error)) from None


def _merged_node(base: Node | None, ours: Node | None, theirs: Node | None, by_pixel: bool) -> Node:
    if ours is None or theirs is None:
        assert base is not None
        raise ConflictError(f"One removed {base.title}, and the other changed it.")
    title = (base or ours).title
    if base is None:
        # One region that both have added may have had two ids, and so two default colours.
        ours = replace(ours, color=theirs.color)

    def pick(old: Any, our: Any, their: Any) -> Any:
        if their in (old, our):
            return our
        if our == old:
            return their
        if by_pixel and isinstance(old, Mask):
            return (our - (old - their)) | (their - old)
        # The root's lists are sets of decisions, about proposals and reported mistakes.
        if ours.id == ROOT and any(isinstance(each, list) for each in (our, their)):
            return _merged_set(*([] if each is _ABSENT else each for each in (old, our, their)))
        raise ConflictError(f"Both changed {title}.")

    is_replaced = base and not by_pixel and (_is_another(base, ours) or _is_another(base, theirs))
    if is_replaced or len({node.key for node in (base, ours, theirs) if node}) > 1:
        raise ConflictError(f"One replaced {title}, and the other changed it.")
    sides = (base.attributes if base else {}, ours.attributes, theirs.attributes)
    attributes = {
        key: pick(*(side.get(key, _ABSENT) for side in sides)) for key in {**sides[1], **sides[2]}
    }
    return Node(
        **{f: pick(*(getattr(node, f, _ABSENT) for node in (base, ours, theirs))) for f in _FIELDS},
        attributes={key: value for key, value in attributes.items() if value is not _ABSENT},
        children=_merged_order(base.children if base else (), ours.children, theirs.children),
    )


def _is_another(old: Node, new: Node) -> bool:
    """Without keys, an import or a script may have given the id to a thing that lies elsewhere."""
    return not old.key and 2 * old.mask.shared_area(new.mask) < min(old.mask.area, new.mask.area)


def _merged_set(base: list[Any], ours: list[Any], theirs: list[Any]) -> object:
    old, our, their = ({repr(each): each for each in side} for side in (base, ours, theirs))
    dropped = old.keys() - (our.keys() & their.keys())
    return [each for key, each in (our | their).items() if key not in dropped] or _ABSENT


def _merged_order(
    base: tuple[int, ...], ours: tuple[int, ...], theirs: tuple[int, ...]
) -> tuple[int, ...]:
    """Our order, with each sibling that they added or moved behind the same one as in theirs."""
    old, our = set(base), set(ours)
    staying = our.intersection(_unmoved(base, theirs)) | (our - old)
    following: dict[int, list[int]] = {}
    anchor = ROOT
    for id in theirs:
        if id in staying:
            anchor = id
        elif id in our or id not in old:
            following.setdefault(anchor, []).append(id)
    placed = (ROOT, *(id for id in ours if id in staying))
    return tuple(id for anchor in placed for id in (anchor, *following.get(anchor, ())))[1:]


def _unmoved(before: tuple[int, ...], after: tuple[int, ...]) -> list[int]:
    """As many ids as there can be that have kept their order, found by patience sorting."""
    place = {id: at for at, id in enumerate(before)}
    tops: list[int] = []
    previous = {}
    for at in (place[id] for id in after if id in place):
        pile = bisect_left(tops, at)
        previous[at] = tops[pile - 1] if pile else -1
        tops[pile : pile + 1] = [at]
    unmoved, at = [], tops[-1] if tops else -1
    while at >= 0:
        unmoved.append(before[at])
        at = previous[at]
    return unmoved

"""A person's decisions about proposals. They are edits of the scene, so they save and undo."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import Any

import msgspec

from scenetree.cite.knowledge.names import terms, without_types
from scenetree.learning.proposals import FIRST_ID, Proposal, already_drawn
from scenetree.scene import Mask, Scene, SceneError
from scenetree.scene.tree import ROOT, Node, Origin, Tree
from scenetree.scene.values import default_color


class Tally(msgspec.Struct, frozen=True):
    """What became of an image's proposals."""

    proposed: int = 0
    accepted: int = 0
    corrected: int = 0
    drawn: int = 0


def accepted_regions(tree: Tree) -> dict[int, int]:
    """The region that each accepted proposal has become."""
    return {node.origin.proposal: node.id for node in tree.nodes.values() if node.origin}


def decided_ids(tree: Tree) -> set[int]:
    state = tree[ROOT].attributes
    return {*state.get("accepted", []), *(each["proposal"] for each in state.get("rejected", []))}


def undecided(tree: Tree, proposals: Sequence[Proposal]) -> list[Proposal]:
    """The proposals that wait, each under what its parent now is, and clipped to that."""
    if not proposals:
        return []
    decided, regions = decided_ids(tree), accepted_regions(tree)
    waiting: dict[int, Proposal] = {}
    for proposal in proposals:
        parent = regions.get(proposal.parent, proposal.parent)
        whole = waiting.get(parent) or tree.nodes.get(parent)
        if whole is None or proposal.id in decided:
            continue
        # Drawing the thing by hand settles its proposal, whose parts then go to that region.
        siblings = [tree[id] for id in tree[parent].children] if parent < FIRST_ID else []
        parts = (each.mask for each in proposals if each.parent == proposal.id)
        if drawn := already_drawn([s for s in siblings if not s.origin], proposal.mask, parts):
            regions[proposal.id] = drawn.id
            continue
        mask = proposal.mask if proposal.mask <= whole.mask else proposal.mask & whole.mask
        if mask:
            waiting[proposal.id] = msgspec.structs.replace(proposal, parent=parent, mask=mask)
    return list(waiting.values())


def with_proposals(tree: Tree, proposals: Sequence[Proposal]) -> Tree:
    """For display only: the tree with the waiting proposals behind their real siblings."""
    shown, colors = tree.copy(), _colors(proposals)
    for each in undecided(tree, proposals):
        origin = Origin(each.id, each.name, each.weight)
        fields: dict[str, Any] = {"name": each.name, "mask": each.mask, "parent": each.parent}
        shown.put(each.id, Node(id=each.id, color=colors[each.id], origin=origin, **fields))
        shown.update(each.parent, children=(*shown[each.parent].children, each.id))
    return shown


def accept(
    scene: Scene, proposals: Sequence[Proposal], ids: Iterable[int], *, parts: bool = False
) -> None:
    """Make regions of some proposals and of their wholes; with ``parts``, of their parts too."""
    tree = scene.tree
    with scene.batch("accept"):
        waiting = {each.id: each for each in undecided(tree, proposals)}
        chosen = with_parts(waiting.values(), ids, tree) if parts else set(ids)
        for each in reversed(waiting.values()):
            chosen |= {each.parent} if each.id in chosen else set()
        rank = {each.id: position for position, each in enumerate(proposals)}
        colors = _colors(proposals)
        regions: dict[int, int] = {}
        for each in (each for each in waiting.values() if each.id in chosen):
            parent = regions.get(each.parent, each.parent)
            # Behind what a person drew, and in the proposed order among its own kind.
            origins = [tree[id].origin for id in tree[parent].children]
            nearer = [
                index
                for index, origin in enumerate(origins, 1)
                if origin is None or rank.get(origin.proposal, -1) < rank[each.id]
            ]
            index, color = max(nearer, default=0), colors[each.id]
            region = scene.add(each.name, each.mask, parent or None, index=index, color=color)
            tree.update(region.id, origin=Origin(each.id, each.name, each.weight))
            regions[each.id] = region.id
        _record(tree, "accepted", list(regions))


def reject(scene: Scene, proposals: Sequence[Proposal], ids: Iterable[int]) -> None:
    """Turn down some proposals with their parts. They become negative examples."""
    tree = scene.tree
    with scene.batch("reject"):
        waiting = {each.id: each for each in undecided(tree, proposals)}
        chosen = with_parts(waiting.values(), ids, tree)
        names = {id: each.name for id, each in (tree.nodes | waiting).items()}
        rejections = [
            {
                "proposal": each.id,
                "whole": names[each.parent] if each.parent else "",
                "name": each.name,
                "mask": each.mask.to_coco(),
            }
            for each in waiting.values()
            if each.id in chosen
        ]
        _record(tree, "rejected", rejections)


def region_for(scene: Scene, proposals: Sequence[Proposal], id: int) -> int:
    """A region's id as it is. A proposal is accepted first, since it is about to be edited."""
    if id < FIRST_ID:
        return id
    accept(scene, proposals, [id])
    if (region := accepted_regions(scene.tree).get(id)) is None:
        raise SceneError("An edit could not be made, because its proposal is gone.")
    return region


def regions_for(scene: Scene, proposals: Sequence[Proposal], ids: Sequence[int]) -> list[int]:
    return [region_for(scene, proposals, id) for id in ids]


def negatives(scene: Scene, proposals: Sequence[Proposal]) -> list[tuple[str, str, Mask]]:
    """The whole's name, the wrong name and the mask of each proposal that was turned down.

    That is one that was rejected, renamed, or accepted and then removed. If the person has given
    most of its pixels that same name, only its outline was wrong, and it is left out.
    """
    state, regions = scene.tree[ROOT].attributes, accepted_regions(scene.tree)
    found = [
        (each["whole"], each["name"], Mask.from_coco(each["mask"]))
        for each in state.get("rejected", [])
    ]
    found += [
        (region.parent.name if region.parent else "", region.origin.name, region.visible_extent)
        for region in scene.regions
        if region.origin and region.name.strip() not in ("", region.origin.name)
    ]
    names = {each.id: each.name for each in proposals}
    found += [
        (names.get(each.parent, ""), each.name, each.mask)
        for each in proposals
        if each.id in state.get("accepted", []) and each.id not in regions
    ]
    is_wrong = name_check(scene, {})
    return [(whole, name, mask) for whole, name, mask in found if is_wrong(name, mask)]


def name_check(scene: Scene, names: Mapping[int, str]) -> Callable[[str, Mask], bool]:
    """A test that most of a mask was not given a name. ``names`` replaces some regions' own."""

    @cache
    def pixels_named(name: str) -> Mask:
        own = terms(without_types(name))
        namesakes = (r.extent for r in scene.regions if own & terms(names.get(r.id, r.name)))
        return Mask.union(namesakes, scene.shape)

    return lambda name, mask: 2 * (mask & pixels_named(name)).area < mask.area


def tally(tree: Tree, proposals: Sequence[Proposal]) -> Tally:
    masks = {each.id: each.mask for each in proposals}
    kept = [(node, node.origin) for node in tree.descendants() if node.origin]
    untouched = sum(
        node.name == origin.name and node.mask == masks.get(origin.proposal, node.mask)
        for node, origin in kept
    )
    proposed = len(masks.keys() | decided_ids(tree))
    return Tally(proposed, untouched, len(kept) - untouched, len(tree.nodes) - 1 - len(kept))


def _colors(proposals: Sequence[Proposal]) -> dict[int, str]:
    return {each.id: default_color(position) for position, each in enumerate(proposals, 1)}


def with_parts(waiting: Collection[Proposal], ids: Iterable[int], tree: Tree) -> set[int]:
    """Some ids, with all that is proposed inside them. They may be of regions or the root."""
    regions = accepted_regions(tree)
    chosen = {regions.get(id, id) for id in ids}
    chosen |= {node.id for id in chosen if id in tree.nodes for node in tree.descendants(id)}
    for each in waiting:
        chosen |= {each.id} if each.parent in chosen else set()
    return chosen


def _record(tree: Tree, decision: str, new: list[Any]) -> None:
    if new:
        state = tree[ROOT].attributes
        tree.update(ROOT, attributes={**state, decision: [*state.get(decision, []), *new]})

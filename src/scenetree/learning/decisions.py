"""A person's decisions about proposals. They are edits of the scene, so they save and undo."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import cache
from itertools import accumulate
from typing import Any, NamedTuple

from msgspec import structs

from scenetree.cite.knowledge.names import terms, without_types
from scenetree.learning.overlap import MaskIndex
from scenetree.learning.proposals import FIRST_ID, Proposal
from scenetree.scene import Mask, Scene, SceneError
from scenetree.scene.tree import ROOT, Node, Origin, Tree
from scenetree.scene.values import default_color


class Rejection(NamedTuple):
    """Pixels that are not what they were proposed as, in a whole of that name."""

    whole: str
    name: str
    mask: Mask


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
    parts = defaultdict(list)
    for proposal in proposals:
        parts[proposal.parent].append(proposal.mask)

    @cache
    def drawn_in(parent: int) -> MaskIndex[Node]:
        siblings = tree[parent].children if parent < FIRST_ID else ()
        return MaskIndex(tree[id] for id in siblings if not tree[id].origin)

    waiting: dict[int, Proposal] = {}
    for proposal in proposals:
        parent, mask = regions.get(proposal.parent, proposal.parent), proposal.mask
        whole = waiting.get(parent) or tree.nodes.get(parent)
        is_decided = proposal.settled or proposal.id in decided
        if whole is None or is_decided or proposal.extends not in tree.nodes:
            continue
        # Drawing the thing by hand settles its proposal, whose parts then go to that region.
        if not proposal.extends and (drawn := drawn_in(parent).same_as(mask, parts[proposal.id])):
            regions[proposal.id] = drawn.id
            continue
        if mask := mask if parent == ROOT or mask <= whole.mask else mask & whole.mask:
            waiting[proposal.id] = structs.replace(proposal, parent=parent, mask=mask)
    return list(waiting.values())


def with_proposals(tree: Tree, proposals: Sequence[Proposal]) -> Tree:
    """For display only: the tree with the waiting proposals behind their real siblings."""
    shown, parts = tree.copy(), defaultdict(list)
    for each in undecided(tree, proposals):
        shown.put(each.id, _node(each, each.id, each.parent, tree))
        parts[each.parent].append(each.id)
    for parent, ids in parts.items():
        shown.update(parent, children=(*shown[parent].children, *ids))
    return shown


def _node(proposal: Proposal, id: int, parent: int, tree: Tree) -> Node:
    return Node(
        id=id,
        name=proposal.name,
        mask=proposal.mask,
        color=tree[proposal.extends].color if proposal.extends else default_color(proposal.id),
        parent=parent,
        origin=Origin(proposal.id, proposal.name, proposal.weight, proposal.source),
    )


def accept(
    scene: Scene, proposals: Sequence[Proposal], ids: Iterable[int], *, parts: bool = False
) -> None:
    """Make regions of some proposals and of their wholes; with ``parts``, of their parts too."""
    tree = scene.tree
    with scene.history.edit("accept"):
        waiting = undecided(tree, proposals)
        chosen = with_parts(waiting, ids, tree) if parts else set(ids)
        for each in reversed(waiting):
            if each.id in chosen:
                chosen.add(each.parent)
        regions: dict[int, int] = {}
        added = defaultdict(list)
        for each in (each for each in waiting if each.id in chosen):
            parent = regions.get(each.parent, each.parent)
            if id := each.extends:
                origin = Origin(each.id, each.name, each.weight)
                tree.update(id, mask=tree[id].mask | each.mask, origin=origin)
            else:
                least, key = tree.issue()
                tree.next_id = (id := max(tree.next_id, least)) + 1
                tree.put(id, structs.replace(_node(each, id, parent, tree), key=key))
                added[parent].append(id)
            regions[each.id] = id
        rank = {each.id: position for position, each in enumerate(proposals)}
        for parent, new in added.items():
            tree.update(parent, children=_in_order(tree, tree[parent].children, new, rank))
        _record(tree, "accepted", list(regions))


def _in_order(
    tree: Tree, siblings: Sequence[int], new: Sequence[int], rank: Mapping[int, int]
) -> tuple[int, ...]:
    """New regions go behind what a person drew, and in the proposed order among their own kind."""

    def rank_of(id: int) -> int:
        return rank.get(origin.proposal, -1) if (origin := tree[id].origin) else -1

    least_from_here = list(accumulate(map(rank_of, reversed(siblings)), min))[::-1]
    places = {id: (position, 1) for position, id in enumerate(siblings)}
    places |= {id: (bisect_left(least_from_here, rank_of(id)), 0) for id in new}
    return tuple(sorted(places, key=places.__getitem__))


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


def regions_for(scene: Scene, proposals: Sequence[Proposal], ids: Sequence[int]) -> list[int]:
    """Regions' ids as they are. Proposals are accepted first, since they are about to be edited."""
    if all(id < FIRST_ID for id in ids):
        return list(ids)
    accept(scene, proposals, ids)
    accepted = accepted_regions(scene.tree)
    if any(id >= FIRST_ID and id not in accepted for id in ids):
        raise SceneError("An edit could not be made, because its proposal is gone.")
    return [accepted.get(id, id) for id in ids]


def rejections(tree: Tree) -> list[Rejection]:
    """The proposals that were rejected outright."""
    rejected = tree[ROOT].attributes.get("rejected", [])
    return [
        Rejection(each["whole"], each["name"], Mask.from_coco(each["mask"])) for each in rejected
    ]


def turned_down(tree: Tree, proposals: Sequence[Proposal]) -> list[Rejection]:
    """The proposals that were rejected, renamed, or accepted and then removed."""
    nodes, proposed = list(tree.descendants()), {each.id: each for each in proposals}
    found = rejections(tree)
    found += [
        Rejection(tree[node.parent].name if node.parent else "", node.origin.name, node.mask)
        for node in nodes
        if node.origin and node.name.strip() not in ("", node.origin.name)
    ]
    removed = {*tree[ROOT].attributes.get("accepted", [])} - accepted_regions(tree).keys()
    found += [
        Rejection(whole.name if (whole := proposed.get(each.parent)) else "", each.name, each.mask)
        for each in proposals
        if each.id in removed
    ]
    return found


def wrongly_named(tree: Tree, found: list[Rejection], names: Mapping[int, str]) -> list[Rejection]:
    """Without those that were mostly given that very name, of which only the outline was wrong.

    ``names`` replaces some regions' own.
    """
    index = MaskIndex(tree.descendants() if found else ())

    def is_wrong(each: Rejection) -> bool:
        own, near = terms(without_types(each.name)), index.near(each.mask)
        namesakes = (node.mask for node in near if own & terms(names.get(node.id, node.name)))
        return 2 * (each.mask & Mask.union(namesakes, tree.shape)).area < each.mask.area

    return [each for each in found if each.name and is_wrong(each)]


def outcomes(tree: Tree, proposals: Sequence[Proposal]) -> tuple[int, int, int, int]:
    """How many regions were proposed, accepted as they were, corrected and drawn."""
    masks = {each.id: each.mask for each in proposals if not each.extends}
    kept = [(node, node.origin) for node in tree.descendants() if node.origin]
    untouched = sum(
        node.name == origin.name and node.mask == masks.get(origin.proposal, node.mask)
        for node, origin in kept
    )
    proposed = len({each.id for each in proposals if not each.settled} | decided_ids(tree))
    return proposed, untouched, len(kept) - untouched, len(tree.nodes) - 1 - len(kept)


def with_parts(waiting: Collection[Proposal], ids: Iterable[int], tree: Tree) -> set[int]:
    """Some ids, with all that is proposed inside them. They may be of regions or the root."""
    regions = accepted_regions(tree)
    chosen = {regions.get(id, id) for id in ids}
    chosen |= {node.id for id in chosen if id in tree.nodes for node in tree.descendants(id)}
    for each in waiting:
        if each.parent in chosen:
            chosen.add(each.id)
    return chosen


def _record(tree: Tree, decision: str, new: list[Any]) -> None:
    if new:
        state = tree[ROOT].attributes
        tree.update(ROOT, attributes={**state, decision: [*state.get(decision, []), *new]})

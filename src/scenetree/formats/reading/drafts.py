"""Regions as a foreign file states them, and the tree that keeps our rules made from them."""

import math
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping
from itertools import count
from typing import Any

import msgspec
import numpy as np

from scenetree.formats.report import Report
from scenetree.scene import rules
from scenetree.scene.edits import drop_broken_links
from scenetree.scene.mask import Mask, Shape
from scenetree.scene.tree import ROOT, Node, Tree
from scenetree.scene.values import as_attributes, default_color

# Outlines drawn by hand rarely keep a part wholly inside its whole.
NESTED_SHARE = 0.9

LOST_WHOLE = "parts whose whole is missing moved to the top level"
GROWN_WHOLE = "parts that reached outside their whole, which was grown to hold them"


class Draft(msgspec.Struct):
    """One region of a source. `parent` and `link` hold the `id` of another; low `depth` is near."""

    name: str
    mask: Mask
    attributes: Mapping[str, Any] = {}
    id: int | None = None
    parent: int | None = None
    depth: float | None = None
    color: str | None = None
    virtual: bool = False
    link: int | None = None
    locked: bool = False


def merge_groups(
    drafts: Iterable[tuple[Draft, Hashable]], shape: Shape, report: Report
) -> list[Draft]:
    """Make one region of the shapes that share a name and a group. None is no group."""
    groups: dict[object, list[Draft]] = {}
    for place, (draft, group) in enumerate(drafts):
        groups.setdefault(place if group is None else (draft.name, group), []).append(draft)
    names_in_group = Counter(key[1] for key in groups if isinstance(key, tuple))
    report.lose("groups of several labels split", sum(n > 1 for n in names_in_group.values()))
    for first, *others in groups.values():
        if others:
            members = [first, *others]
            first.mask = Mask.union([member.mask for member in members], shape)
            first.attributes = {k: v for each in members[::-1] for k, v in each.attributes.items()}
            first.depth = min((m.depth for m in members if m.depth is not None), default=None)
    return [members[0] for members in groups.values()]


def build_tree(drafts: list[Draft], shape: Shape, report: Report, *, nest: bool = False) -> Tree:
    """Keep the stated parts and order. Where no order is stated, the smaller region is nearer."""
    rules.check_region_count(len(drafts))
    kept = [draft for draft in drafts if draft.id is not None or draft.mask]
    report.lose("shapes that cover no pixel left out", len(drafts) - len(kept))
    by_id = _numbered(kept)
    if nest:
        _nest(by_id)
    has_relations = any(draft.parent or draft.link or draft.virtual for draft in kept)
    if has_relations:
        _mend_parts(by_id, shape, report)

    children: dict[int, tuple[int, ...]] = {}
    siblings: dict[int, list[tuple[float, int, int]]] = {ROOT: []}
    for id, draft in by_id.items():
        depth = -math.inf if draft.depth is None else draft.depth
        siblings.setdefault(draft.parent or ROOT, []).append((depth, draft.mask.area, -id))
    for parent, ranks in siblings.items():
        children[parent] = tuple([-rank[2] for rank in sorted(ranks)])

    tree = Tree(shape)
    for id, draft in by_id.items():
        tree.nodes[id] = Node(
            id=id,
            name=draft.name,
            mask=draft.mask,
            color=draft.color or default_color(id),
            parent=draft.parent or ROOT,
            children=children.get(id, ()),
            virtual=draft.virtual,
            link=draft.link,
            locked=draft.locked,
            attributes=as_attributes(draft.attributes or None),
        )
    tree.update(ROOT, children=children[ROOT])
    tree.next_id = max(by_id, default=0) + 1
    if has_relations:
        report.lose("virtual links that cannot hold left out", len(drop_broken_links(tree)))
        rules.check(tree, dict.fromkeys(by_id))
    return tree


def _numbered(drafts: list[Draft]) -> dict[int, Draft]:
    """Each draft by its own id where that is usable, else by one that nothing refers to."""
    stated = [
        id for draft in drafts for id in (draft.id, draft.parent, draft.link) if id and id < 2**29
    ]
    fresh = count(max([0, *stated]) + 1)
    by_id: dict[int, Draft] = {}
    for draft in drafts:
        usable = draft.id and 0 < draft.id < 2**29 and draft.id not in by_id
        by_id[draft.id if draft.id and usable else next(fresh)] = draft
    return by_id


def _mend_parts(drafts: dict[int, Draft], shape: Shape, report: Report) -> None:
    """Cut relations that lead nowhere or round a cycle, and grow each whole over its parts."""
    levels = {ROOT: 0}
    for id in drafts:
        path: dict[int, Draft] = {}
        while id not in levels:
            draft = path[id] = drafts[id]
            if draft.parent and (draft.parent in path or draft.parent not in drafts):
                report.lose(LOST_WHOLE)
                draft.parent = None
            id = draft.parent or ROOT
        levels.update(zip(reversed(path), count(levels[id] + 1)))

    parts: dict[int, list[Mask]] = {}
    for id in sorted(drafts, key=levels.__getitem__, reverse=True):
        draft = drafts[id]
        if outside := [part for part in parts.get(id, []) if not part <= draft.mask]:
            report.lose(GROWN_WHOLE, len(outside))
            draft.mask = Mask.union([draft.mask, *outside], shape)
        parts.setdefault(draft.parent or ROOT, []).append(draft.mask)
        draft.virtual &= bool(draft.parent)


def _nest(drafts: dict[int, Draft]) -> None:
    """Make each region a part of the smallest larger sibling that holds it."""
    ids = sorted(drafts, key=lambda id: drafts[id].mask.area)
    boxes = np.array([drafts[id].mask.box for id in ids]).reshape(-1, 4)
    parents = [drafts[id].parent for id in ids]
    for place, id in enumerate(ids):
        part, larger = drafts[id], boxes[place + 1 :]
        sides = np.minimum(larger[:, 2:], boxes[place, 2:])
        sides -= np.maximum(larger[:, :2], boxes[place, :2])
        needed = max(NESTED_SHARE * part.mask.area, 1)
        for other in place + 1 + np.flatnonzero(sides.clip(0).prod(axis=1) >= needed):
            whole = drafts[ids[other]]
            if (
                parents[other] == parents[place]
                and whole.mask.area > part.mask.area
                and not whole.attributes.get("crowd")
                and part.mask.shared_area(whole.mask) >= needed
                and _keeps_order(part, whole, drafts.values())
            ):
                part.parent = ids[other]
                break


def _keeps_order(part: Draft, whole: Draft, drafts: Iterable[Draft]) -> bool:
    """A part is drawn just in front of its whole, which must not contradict a stated order."""
    if part.depth is None or whole.depth is None or part.depth == whole.depth:
        return True
    return part.depth < whole.depth and not any(
        part.depth < other.depth < whole.depth
        and part.mask & other.mask
        and other.mask.shared_area(whole.mask) < NESTED_SHARE * other.mask.area
        for other in drafts
        if other.depth is not None
    )

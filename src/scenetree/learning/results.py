"""The results of a user's function or file as an image's proposals, and back again."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from msgspec import structs

from scenetree._support.errors import printable
from scenetree.formats.predictions import Instance, instances_in
from scenetree.learning import decisions
from scenetree.learning.nesting import PartOf, wholes_for
from scenetree.learning.overlap import MaskIndex
from scenetree.learning.proposals import FIRST_ID, Proposal, Stored, combined, propose
from scenetree.learning.proposer import Proposer, image_key, rejection_test
from scenetree.scene import Mask, Scene, SceneError
from scenetree.scene.tree import ROOT, Node, Tree

# SAM's estimates of its own overlap run a little over 1.
_HIGHEST_SCORE = 1.2


def source_of(given: Any) -> str:
    """What proposals call their function, file or list. The brackets tell a function."""
    if callable(given):
        inner = getattr(given, "func", given)
        return f"{getattr(inner, '__name__', type(inner).__name__)}()"
    if isinstance(path := getattr(given, "path", given), str | PathLike):
        # Never the whole path, which an accepted region would carry into shared files.
        return printable(Path(path).resolve().name)
    return "a list of results"


def picture_of(scene: Scene) -> np.ndarray:
    """What a function is given: a copy, so that it may write to it."""
    if (image := scene.image) is None:
        raise SceneError("The scene has no image.")
    return np.array(image)


def with_results(
    stored: Stored,
    tree: Tree,
    found: Sequence[Instance],
    source: str,
    known: PartOf | None,
    *,
    guess: bool = False,
    replace_all: bool = False,
) -> Stored:
    """An image's proposals, once these have come. Decided ones stay.

    They replace what can be made again, which is CITE's and any function's, the earlier results of
    their source, and others' outlines of the same things. ``known`` and ``guess`` nest them, as in
    :func:`wholes_for`; with None they stay as they are.
    """
    decided = decisions.decided_ids(tree)

    def stays(each: Proposal) -> bool:
        is_renewed = each.source in ("", source) or each.source.endswith("()") or replace_all
        return each.id in decided or each.within is None or not (is_renewed or each.settled)

    kept = list(filter(stays, stored.proposals))
    taken = {each.id: each.mask for each in kept}
    new = _proposals(found, tree, source, known, guess, taken)
    rivals = MaskIndex(each for each in new if not each.settled and each.id not in decided)
    heirs = {
        each.id: heir.id
        for each in kept
        if each.id not in decided and not each.extends and (heir := rivals.same_as(each.mask))
    }
    others = (
        structs.replace(each, parent=heirs.get(each.parent, each.parent))
        for each in kept
        if each.id not in heirs
    )
    latest = tuple(each.id for each in new)
    return structs.replace(stored, proposals=combined(others, new), latest=latest)


def offer_results(
    proposer: Proposer,
    found: Sequence[Instance],
    source: str,
    known: PartOf | None,
    **options: bool,
) -> int:
    """Show and store :func:`with_results`. Returns how many of them wait."""
    proposer.load()
    photo = proposer.annotation.scene.image_path
    key = image_key(photo) if photo else None

    def change(stored: Stored) -> Stored:
        changed = with_results(stored, proposer.tree, found, source, known, **options)
        return structs.replace(changed, image=key)

    proposer.live.update(change)
    return len({each.id for each in proposer.waiting} & {*(proposer.live.stored.latest or ())})


def _proposals(
    found: Sequence[Instance],
    tree: Tree,
    source: str,
    known: PartOf | None,
    guess: bool,
    taken: dict[int, Mask],
) -> list[Proposal]:
    if odd := [each.score for each in found if not 0 <= each.score <= _HIGHEST_SCORE]:
        raise SceneError(f"A proposal's score is from 0 to 1, not {odd[0]:g}.")
    drawn, wholes = instances_in(tree), [each.parent for each in found]
    if known is not None and all(whole is None for whole in wholes):
        wholes = wholes_for(found, known, drawn, guess=guess)
    # Only a scene's regions have ids, and an order. Of others the smaller is nearer.
    order = sorted(range(len(found)), key=lambda at: 0 if found[at].id else found[at].mask.area)
    parts = defaultdict(list)
    for place in order:
        parts[wholes[place]].append(place)
    decided, was_rejected = decisions.decided_ids(tree), rejection_test(tree)
    proposals: dict[int, Proposal] = {}

    @cache
    def extent(place: int) -> Mask:
        mask = found[place].mask
        outside = [part for part in map(extent, parts[place]) if not part <= mask]
        return Mask.union([mask, *outside], tree.shape) if outside else mask

    @cache
    def drawn_in(whole: int) -> MaskIndex[Node]:
        return MaskIndex(tree.descendants(whole))

    def add(places: list[int], parent: int) -> None:
        for place in places:
            name, mask = found[place].name, extent(place)
            rivals = drawn_in(parent if parent < FIRST_ID else ROOT)
            twin = rivals.same_as(mask, map(extent, parts[place]))
            new = propose(name, mask, 0, parent, ROOT, taken=taken)
            # One that was itself decided waits again if that is undone.
            is_settled = new.id not in decided and bool(twin or was_rejected(name, mask))
            weight = min(float(found[place].score), 1.0)
            if new.id not in proposals or proposals[new.id].weight < weight:
                proposals[new.id] = structs.replace(
                    new, weight=weight, source=source, settled=is_settled
                )
            add(parts[place], new.id if not is_settled else twin.id if twin else parent)

    add(parts[None], ROOT)
    for place, region in enumerate(drawn, len(found)):
        add(parts[place], region.id)
    return list(proposals.values())


def proposed_instances(stored: Stored, tree: Tree, *, visible: bool) -> list[Instance]:
    """What was proposed for an image, whatever became of it: the latest results, or CITE's."""
    latest = None if stored.latest is None else set(stored.latest)
    chosen = [
        each
        for each in stored.proposals
        if (not each.source if latest is None else each.id in latest)
    ]
    index, places = MaskIndex(chosen), {each.id: place for place, each in enumerate(chosen)}

    @cache
    def place_of(whole: int) -> int | None:
        twin = index.same_as(tree[whole].mask) if whole and whole in tree.nodes else None
        return places.get(twin.id if twin else whole)

    found = [
        Instance(each.name.strip(), each.mask, each.weight, None if whole == place else whole)
        for place, each in enumerate(chosen)
        for whole in [place_of(each.parent)]
    ]
    if visible and latest is None:
        # CITE proposes hidden pixels too.
        alone = [
            structs.replace(p, parent=p.parent * (p.parent in places), extends=0) for p in chosen
        ]
        seen = instances_in(decisions.with_proposals(Tree(tree.shape), alone), visible=True)
        masks = {each.id: each.mask for each in seen}
        for instance, proposal in zip(found, chosen, strict=True):
            instance.mask = masks.get(proposal.id, instance.mask)
    return found

"""Proposed regions. They are kept apart from the annotation, and can always be made again."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal
from weakref import WeakKeyDictionary

import msgspec

from scenetree._support.files import write_atomically
from scenetree.cite.knowledge.names import UNKNOWN_NAME
from scenetree.scene import Mask, Region, Scene, SceneError, native
from scenetree.scene.tree import ROOT, Node, Tree
from scenetree.storage.versions import HIDDEN_FOLDER

# Region ids stay below this, so one number can stand for either.
FIRST_ID = 2**30
_SAME_THING = 0.5


class Proposal(msgspec.Struct, frozen=True):
    """A region that nobody has confirmed.

    Attributes
    ----------
    id : int
        Follows from the name and mask, so a decision about it holds if it is proposed again.
    name : str
    weight : float
        The belief in that name, from 0 to 1.
    mask : Mask
    parent : int
        Another proposal, a region, or 0 for the top level. Parents come first in a list of
        proposals, and siblings are nearest first.
    within : int or None
        The region whose parts were being looked for, 0 for the whole image, or None if it
        was found as more of the same.
    """

    id: Annotated[int, msgspec.Meta(ge=FIRST_ID, lt=2 * FIRST_ID)]
    name: str
    weight: float
    parent: int
    within: int | None
    mask: Mask

    def __repr__(self) -> str:
        return f"<Proposal {self.name!r}: {self.weight:.0%}, {self.mask.area:,} pixels>"


class Stored(msgspec.Struct, kw_only=True):
    """An image's proposals.

    ``knowledge`` identifies the knowledge base that last looked at the whole image, and ``image``
    the content of the image's file, which stays the same when a folder is copied or moved.
    """

    format: Literal["scenetree proposals"] = "scenetree proposals"
    version: Literal[1] = 1
    knowledge: str = ""
    image: str | None = None
    proposals: list[Proposal] = []


def propose(name: str, mask: Mask, weight: float, parent: int, within: int | None) -> Proposal:
    digest = hashlib.sha256(name.encode() + mask.edges.tobytes()).digest()
    id = FIRST_ID + int.from_bytes(digest[:4]) % FIRST_ID
    return Proposal(id, name, round(float(weight), 4), parent, within, mask)


def already_drawn(rivals: Iterable[Node], mask: Mask, parts: Iterable[Mask] = ()) -> Node | None:
    """The region that outlines the same thing as ``mask``, and not rather one of its parts."""
    best = max(rivals, key=lambda node: mask.iou(node.mask), default=None)
    if best is None or (likeness := mask.iou(best.mask)) <= _SAME_THING:
        return None
    return None if any(part.iou(best.mask) > likeness for part in parts) else best


def was_rejected(tree: Tree, name: str, mask: Mask) -> bool:
    return any(
        rejection["name"] == name and mask.iou(Mask.from_coco(rejection["mask"])) > _SAME_THING
        for rejection in tree[ROOT].attributes.get("rejected", [])
    )


def proposals_from(found: Scene, tree: Tree, within: int = ROOT) -> list[Proposal]:
    """What an interpretation adds to a tree: neither what is drawn already nor what was refused."""
    proposals: dict[int, Proposal] = {}

    def add(regions: Iterable[Region], parent: int) -> None:
        for region in regions:
            mask, whole = region.extent, parent
            rivals = tree.descendants(parent if parent < FIRST_ID else within)
            if drawn := already_drawn(rivals, mask, [part.extent for part in region.children]):
                whole = drawn.id
            elif was_rejected(tree, region.name, mask):
                continue
            elif mask and region.name != UNKNOWN_NAME:
                # Under an accepted whole's own proposal, a part outlasts an undo of that.
                origin = tree[parent].origin if parent < FIRST_ID else None
                holder = origin.proposal if origin else parent
                new = propose(region.name, mask, region.attributes["weight"], holder, within)
                whole = proposals.setdefault(new.id, new).id
            add(region.children, whole)

    add(found.children, within)
    return list(proposals.values())


def combined(kept: Iterable[Proposal], new: Iterable[Proposal]) -> list[Proposal]:
    """Both, once each. A kept part moves behind its whole, if that has been proposed anew."""
    pending = {each.id: each for each in (*kept, *new)}
    ordered: list[Proposal] = []
    while ready := [pending.pop(id) for id in list(pending) if pending[id].parent not in pending]:
        ordered += ready
    return ordered


def proposals_path(annotation_path: Path) -> Path:
    name = annotation_path.name.removesuffix(native.SUFFIX)
    return annotation_path.parent / HIDDEN_FOLDER / "proposals" / f"{name}.json"


def read_proposals(annotation_path: Path, shape: Sequence[int]) -> Stored:
    """An image's stored proposals; none if the file is absent, damaged or for another size."""
    try:
        content = native.read_bytes(proposals_path(annotation_path))
        stored = msgspec.json.decode(content, type=Stored, dec_hook=_read_mask)
    except (SceneError, msgspec.DecodeError, KeyError, RecursionError):
        return Stored()
    place = {each.id: at for at, each in enumerate(stored.proposals)}
    fits = all(
        each.mask.shape == tuple(shape) and place.get(each.parent, -1) < at == place[each.id]
        for at, each in enumerate(stored.proposals)
    )
    return stored if fits else Stored()


def write_proposals(annotation_path: Path, stored: Stored) -> None:
    path = proposals_path(annotation_path)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path, msgspec.json.encode(stored, enc_hook=Mask.to_coco), durable=False)


def _read_mask(_: type, rle: Any) -> Mask:
    return Mask.from_coco(rle)


class LiveProposals:
    """The proposals of a live scene, which all its editors share. Get them from :meth:`of`."""

    def __init__(self) -> None:
        self.all: tuple[Proposal, ...] = ()

    @staticmethod
    def of(annotation: object) -> "LiveProposals":
        return _live.setdefault(annotation, LiveProposals())


_live: WeakKeyDictionary[object, LiveProposals] = WeakKeyDictionary()

"""The extra field that lets COCO and labelme files carry a whole tree. Other tools pass it by."""

from itertools import count
from typing import Annotated, Any, Literal

import msgspec

from scenetree._support.errors import SceneError
from scenetree.formats import bulk
from scenetree.formats.reading.drafts import NESTED_SHARE, Draft
from scenetree.formats.reading.records import Sheet
from scenetree.formats.report import Report
from scenetree.formats.writing.selection import RegionSelection
from scenetree.scene import Mask
from scenetree.scene.mask import Shape
from scenetree.scene.tree import ROOT, Node
from scenetree.scene.values import as_color

VERSION = 1
_FACTS = ("done", "split", "image_id", "background")


class Placement(msgspec.Struct, omit_defaults=True, gc=False):
    """A region's place in the tree. `order` counts siblings from 0, the nearest.

    `extent` is the full mask as COCO run-length text, where the record's own mask is not that.
    `area` is then that of the record's own mask, by which an edit in another tool shows. `piece`
    numbers the shapes of a region that labelme holds as several.
    """

    id: int
    parent: int | None
    order: int
    color: str | None = None
    name: str | None = None
    virtual: bool = False
    in_front_of: int | None = None
    locked: bool = False
    attributes: dict[str, Any] | None = None
    extent: str | None = None
    area: int | None = None
    piece: int | None = None


class ImageNotes(msgspec.Struct, omit_defaults=True):
    """`unlisted` has the regions that are nothing to train on, such as virtual or hidden ones."""

    version: int
    done: bool = False
    unlisted: list[Placement] = []
    split: Literal["train", "val", "test"] | None = None
    image_id: Annotated[int, msgspec.Meta(ge=0)] | None = None
    background: bool = False


def describe(selection: RegionSelection) -> tuple[list[Placement], ImageNotes]:
    """A placement for each instance, and the notes for the image."""
    nodes, level = selection.tree.nodes, selection.options.level
    order = {id: place for node in nodes.values() for place, id in enumerate(node.children)}
    listed = {instance.node.id for instance in selection.instances}
    unlisted = [
        node
        for id, node in nodes.items()
        if id not in listed
        and id != ROOT
        and not (level and len(selection.tree.real_path(id)) > level)
    ]
    areas = {n.id: mask.area for n, _, mask in selection.instances if mask.area != n.mask.area}
    bulk.encode([node.mask for node in [*(nodes[id] for id in areas), *unlisted]])

    def place(node: Node) -> Placement:
        is_unlisted = node.id not in listed
        return Placement(
            node.id,
            node.parent or None,
            order[node.id],
            node.color,
            node.name if is_unlisted or not node.name else None,
            node.virtual,
            node.link,
            node.locked,
            dict(node.attributes) or None if is_unlisted else None,
            node.mask.counts_text if is_unlisted or node.id in areas else None,
            areas.get(node.id),
        )

    facts = nodes[ROOT].attributes
    notes = ImageNotes(
        VERSION,
        selection.scene.done,
        [place(node) for node in unlisted],
        selection.subset or facts.get("split"),  # type: ignore[arg-type]
        facts.get("image_id"),
        facts.get("background", False),
    )
    return [place(instance.node) for instance in selection.instances], notes


def restore(
    sheet: Sheet, placed: list[tuple[Draft, Placement]], notes: ImageNotes | None, report: Report
) -> None:
    """Give drafts their places, and add the image's unlisted regions to the sheet."""
    if notes is not None:
        if notes.version > VERSION:
            raise SceneError(f"{sheet.scene.name} was written by a newer scenetree; upgrade")
        sheet.is_ours = True
        sheet.facts = {key: getattr(notes, key) for key in _FACTS}
        unlisted = [(Draft("", Mask.empty(sheet.shape)), place) for place in notes.unlisted]
        sheet.drafts += [draft for draft, _ in unlisted]
        placed = placed + unlisted
    _number_copies([place for _, place in placed])
    _restore_extents(placed, sheet.shape, report)
    for draft, place in placed:
        draft.id, draft.parent, draft.depth = place.id, place.parent, place.order
        draft.virtual, draft.link, draft.locked = place.virtual, place.in_front_of, place.locked
        draft.color = place.color and as_color(place.color)
        draft.name = draft.name if place.name is None else place.name
        draft.attributes = place.attributes or draft.attributes
    _follow_moved_parts([draft for draft, _ in placed], report)


def _number_copies(places: list[Placement]) -> None:
    """A shape that another tool has duplicated is a region of its own."""
    fresh = count(max((place.id for place in places), default=0) + 1)
    seen = set()
    for place in places:
        if place.id in seen:
            place.id, place.in_front_of = next(fresh), None
        seen.add(place.id)


def _follow_moved_parts(drafts: list[Draft], report: Report) -> None:
    """A part that another tool has copied or moved off its whole belongs where it now lies."""
    by_id = {draft.id: draft for draft in reversed(drafts)}
    for part in drafts:
        whole = by_id.get(part.parent) if part.parent else None
        if whole is None or not part.mask or part.mask <= whole.mask:
            continue
        if 2 * part.mask.shared_area(whole.mask) < part.mask.area:
            report.lose("parts that were moved off their whole elsewhere")
            alike = (each for each in drafts if each.name == whole.name and each is not part)
            holders = (
                e for e in alike if part.mask.shared_area(e.mask) >= NESTED_SHARE * part.mask.area
            )
            holder = min(holders, key=lambda each: each.mask.area, default=None)
            part.parent, part.link = holder.id if holder else None, None


def _restore_extents(placed: list[tuple[Draft, Placement]], shape: Shape, report: Report) -> None:
    """Give back the hidden pixels, without undoing what another tool has changed since."""
    stated = [(draft, place, place.extent) for draft, place in placed if place.extent is not None]
    extents = bulk.read_counts([extent for _, _, extent in stated], shape)
    bulk.measure([draft.mask for draft, _, _ in stated])
    seen = [(place, draft.mask) for draft, place in placed]
    for (draft, place, _), extent in zip(stated, extents, strict=True):
        if draft.mask.area == (place.area or 0) and draft.mask <= extent:
            draft.mask = extent
            continue
        report.lose("regions edited elsewhere, which keep only the hidden pixels still covered")
        if draft.mask & extent:
            draft.mask |= extent & Mask.union(_covers(place, seen), shape)


def _covers(place: Placement, seen: list[tuple[Placement, Mask]]) -> list[Mask]:
    """The visible masks of all but a region and its wholes."""
    parents = {other.id: other.parent for other, _ in seen}
    own: set[int | None] = set()
    id: int | None = place.id
    while id is not None and id not in own:
        own.add(id)
        id = parents.get(id)
    return [mask for other, mask in seen if other.id not in own]

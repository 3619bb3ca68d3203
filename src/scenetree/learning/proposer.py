"""Making one image's proposals, for the editor and for ``scenetree propose`` alike."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import structs

from scenetree._support.cache import content_key
from scenetree.cite.knowledge.names import UNKNOWN_NAME, same, without_types
from scenetree.learning import decisions
from scenetree.learning.knowledge_file import KnowledgeFile, Unsaved
from scenetree.learning.overlap import SAME_THING, MaskIndex
from scenetree.learning.proposals import (
    FIRST_ID,
    LiveProposals,
    Proposal,
    Stored,
    combined,
    proposals_path,
    propose,
    read_proposals,
)
from scenetree.scene import Mask, Region, Scene, SceneError
from scenetree.scene.mask import Box
from scenetree.scene.tree import ROOT, Node, Tree
from scenetree.storage.annotation import Annotation

if TYPE_CHECKING:
    from scenetree.cite import Interpretation, KnowledgeBase, SceneNode

_MOST_NAMES = 5


class Proposer:
    """Reads an annotation's committed states, and never edits it. One thread uses it at a time.

    Attributes
    ----------
    view : box or None
        What the user is looking at, where a large image is searched first.
    """

    def __init__(self, annotation: Annotation, knowledge: KnowledgeFile | Unsaved) -> None:
        self.annotation, self.knowledge = annotation, knowledge
        self.live = LiveProposals.of(annotation)
        self.view: Box | None = None
        # One scene serves every request, so that the image is read once.
        self._scene = annotation.scene.detached(self.tree)
        self._image_key: str | None = None
        self._last: tuple[int, Box, Interpretation] | None = None

    @property
    def tree(self) -> Tree:
        return self.annotation.committed.tree

    @property
    def waiting(self) -> list[Proposal]:
        return decisions.undecided(self.tree, self.live.all)

    def scene(self) -> Scene:
        """The annotation as it is now, with its pixels. It changes at the next call."""
        # Taken before the pixels are read, since the file may be replaced afterwards.
        if self._image_key is None and self._scene.image_path:
            self._image_key = image_key(self._scene.image_path)
        self._scene.adopt(self.tree)
        return self._scene

    def region(self, id: int) -> int:
        """The region of an id, which may be that of the proposal that it was accepted from."""
        id = decisions.accepted_regions(self.tree).get(id, id)
        if id not in self.tree.nodes or not self.tree[id].mask:
            raise SceneError("Paint the region, or accept it, first.")
        return id

    def load(self) -> Stored:
        """Show the stored proposals. If the image was replaced, only those that were decided."""
        if (path := self.annotation.path) and proposals_path(path).exists():
            self.live.update(lambda _: self._read(proposals_path(path)), save=False)
        return self.live.stored

    def _read(self, path: Path) -> Stored:
        stored, image = read_proposals(path, self._scene.shape), self._scene.image_path
        if stored.image is None or (image and image.exists() and stored.image == image_key(image)):
            return stored
        decided = decisions.decided_ids(self.tree)
        return Stored(proposals=tuple(each for each in stored.proposals if each.id in decided))

    @property
    def has_news(self) -> bool:
        """Whether the image is untouched, and the knowledge base has changed since it looked."""
        root = self.tree[ROOT]
        untouched = not (
            root.children or root.attributes.get("done") or "rejected" in root.attributes
        )
        untouched &= not any(each.source for each in self.live.all)
        return untouched and self.knowledge.stamp not in ("", self.live.stored.knowledge)

    def search(self, within: int = ROOT) -> Iterator[int]:
        """Look for the parts of a region, or for everything, in place of what waits there.

        It gives the number of new proposals after each window of the image.
        """
        within, stamp = self.region(within), self.knowledge.stamp
        (knowledge := self.knowledge.current()).check_can_propose()
        windows = self._windows(knowledge, self.tree[within].mask.box)
        others = [each for each in self.live.all if each.source]
        stale = decisions.with_parts(self.waiting, [within], self.tree) - {p.id for p in others}
        own: set[int] = set()
        while windows:
            windows.remove(window := min(windows, key=self._distance_from_view))
            found = self._interpret(within, window).to_scene(as_taught=True)
            is_complete = within == ROOT and not windows
            shown = decisions.with_proposals(self.tree, others) if others else self.tree
            new = proposals_from(found, shown, within, self.live.masks())
            if own:
                new, stale = self._stitched(own - decisions.decided_ids(self.tree), new, window)
            own |= {each.id for each in new}
            yield self.offer(new, stale, knowledge=stamp if is_complete else None)
            stale = set()

    def _stitched(
        self, ids: Collection[int], new: list[Proposal], window: Box
    ) -> tuple[list[Proposal], set[int]]:
        """The proposals that a window adds to or changes among some others, and those it ends."""
        from scenetree.cite.photos.seams import stitched

        earlier, heirs = {each.id: each for each in self.live.all if each.id in ids}, {}

        def merge(better: Proposal, worse: Proposal, mask: Mask) -> Proposal:
            if worse.id != better.id:
                heirs[worse.id] = better.id
            return structs.replace(better, mask=mask)

        def heir(id: int) -> int:
            return heir(heirs[id]) if id in heirs else id

        found = stitched([*earlier.values()], new, window, lambda p: (p.name, p.weight), merge)
        found = [structs.replace(each, parent=heir(each.parent)) for each in found]
        return [each for each in found if each != earlier.get(each.id)], set(heirs)

    def _windows(self, knowledge: "KnowledgeBase", box: Box) -> list[Box]:
        top, left, bottom, right = box
        windows = knowledge.windows(self.scene())
        return [w for w in windows if w[0] < bottom and top < w[2] and w[1] < right and left < w[3]]

    def _distance_from_view(self, window: Box) -> float:
        return math.dist(_centre(window), _centre(self.view or self.tree[ROOT].mask.box))

    def _interpret(self, within: int, window: Box) -> "Interpretation":
        scene = self.scene()
        whole = scene[within] if within else None
        result = self.knowledge.current().interpret(scene, within=whole, window=window)
        self._last = within, window, result
        return result

    def offer(
        self, new: Sequence[Proposal], stale: Collection[int], *, knowledge: str | None = None
    ) -> int:
        """Show and store proposals in place of the stale ones. Returns how many of them wait.

        What has been decided meanwhile stays as it was.
        """

        def replace(stored: Stored) -> Stored:
            decided, fresh = decisions.decided_ids(self.tree), {each.id for each in new}
            gone = set(stale) - decided - fresh
            kept = [each for each in stored.proposals if each.id not in gone]
            proposals = combined(kept, (each for each in new if each.id not in decided))
            stamp = stored.knowledge if knowledge is None else knowledge
            return structs.replace(
                stored, proposals=proposals, knowledge=stamp, image=self._image_key
            )

        self.live.update(replace)
        return len({each.id for each in new} & {each.id for each in self.waiting})

    def rank_names(self, id: int) -> list[tuple[str, float]]:
        scene, knowledge = self.scene(), self.knowledge.current()
        if id not in scene:
            scene.adopt(decisions.with_proposals(scene.tree, self.live.all))
        names = knowledge.name(scene, as_taught=True).get(id, []) if knowledge.lessons else []
        return [(name, float(weight)) for name, weight in names[:_MOST_NAMES] if weight >= 0.01]

    def proposal(self, id: int) -> Proposal:
        """A proposal by its id, or by that of the region that it has become."""
        node = self.tree.nodes.get(id)
        id = node.origin.proposal if node and node.origin else id
        if (found := next((each for each in self.live.all if each.id == id), None)) is None:
            raise SceneError("Only a proposal, or a region accepted from one, has an explanation.")
        return found

    def why(self, proposal: Proposal) -> "tuple[Interpretation, SceneNode]":
        """The interpretation behind a proposal of the knowledge base, and its node there."""
        within, label = proposal.within or ROOT, without_types(proposal.name)
        for window in self._windows(self.knowledge.current(), proposal.mask.box):
            is_at_hand = self._last is not None and self._last[:2] == (within, window)
            result = self._last[2] if self._last and is_at_hand else self._interpret(within, window)
            found = [each for each in result.to_scene().regions if same(each.name, label)]
            best = max(found, key=lambda each: each.extent.iou(proposal.mask), default=None)
            if best is not None and best.extent.iou(proposal.mask):
                return result, result[best.attributes["node"]]
        raise SceneError("The knowledge base has changed, and would no longer propose this.")


def image_key(image: Path) -> str:
    return content_key(image)[:24]


def _centre(box: Box) -> tuple[float, float]:
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def rejection_test(tree: Tree) -> Callable[[str, Mask], bool]:
    """A test of whether a thing was rejected under a name."""
    index = MaskIndex(decisions.rejections(tree))
    return lambda name, mask: any(
        each.name == name and mask.iou(each.mask) > SAME_THING for each in index.near(mask)
    )


def proposals_from(
    found: Scene, tree: Tree, within: int = ROOT, taken: dict[int, Mask] | None = None
) -> list[Proposal]:
    """What an interpretation adds to a tree: neither what is drawn already nor what was refused.

    ``taken`` is as in :func:`propose`.
    """
    taken = taken or {}
    proposals: dict[int, Proposal] = {}
    was_rejected = rejection_test(tree)

    @cache
    def drawn_in(whole: int) -> MaskIndex[Node]:
        return MaskIndex(tree.descendants(whole))

    def add(regions: Iterable[Region], parent: int) -> None:
        for region in regions:
            mask, whole = region.extent, parent
            rivals = drawn_in(parent if parent < FIRST_ID else within)
            if drawn := rivals.same_as(mask, [part.extent for part in region.children]):
                whole = drawn.id
            elif was_rejected(region.name, mask):
                continue
            elif mask and region.name != UNKNOWN_NAME:
                # Under an accepted whole's own proposal, a part outlasts an undo of that.
                origin = tree[parent].origin if parent < FIRST_ID else None
                holder = origin.proposal if origin else parent
                weight = region.attributes["weight"]
                new = propose(region.name, mask, weight, holder, within, taken=taken)
                whole = proposals.setdefault(new.id, new).id
            add(region.children, whole)

    add(found.children, within)
    return list(proposals.values())

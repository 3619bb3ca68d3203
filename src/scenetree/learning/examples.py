"""Proposals from an image's own regions, kept up to date: more like these, and grown scribbles."""

from collections import defaultdict
from collections.abc import Collection

from msgspec import structs

from scenetree.learning import decisions
from scenetree.learning.overlap import MaskIndex
from scenetree.learning.proposals import Proposal, propose
from scenetree.learning.proposer import Proposer, rejection_test
from scenetree.scene import Mask, SceneError
from scenetree.scene.tree import ROOT, Node, Tree

# An outline that a new search hardly changes stays as it is, so that the picture is calm.
_UNCHANGED = 0.95
# Nobody has asked, so it takes this many finds of this weight for any to be shown.
_CONVINCING_FINDS, _CONVINCING_WEIGHT = 2, 0.8
_LARGEST_REPEATED = 1 / 8
"""As a share of the image."""


class ExampleSearch:
    """Follows some classes of one image. Each :meth:`refresh` learns from the edits since.

    A class is followed until all of its proposals are rejected at once, or the image is done.
    """

    def __init__(self, proposer: Proposer) -> None:
        self._proposer = proposer
        # What each class was last sought from; None for one that is due.
        self._sought: dict[str, object] = {}
        self._first_examples: dict[str, int] = {}
        self._scribbled: dict[int, object] = {}

    @property
    def is_active(self) -> bool:
        return bool(self._sought or self._scribbled)

    def resume(self) -> None:
        """Follow the classes whose proposals still wait from an earlier visit."""
        for each in self._waiting():
            if each.extends:
                self._scribbled.setdefault(each.parent, None)
            else:
                self._sought.setdefault(each.name, None)

    def find_like(self, id: int) -> int:
        """Follow the class of a region. Returns how many of it are proposed."""
        node = self._proposer.tree[self._proposer.region(id)]
        if node.id == ROOT:
            raise SceneError("Select a region first, as the example.")
        count = self._find(node.name, ())
        self._first_examples[node.name] = node.id
        return count

    def may_suggest(self, id: int) -> bool:
        """Whether a region is a drawn example of a class that is neither followed nor dismissed."""
        tree = self._proposer.tree
        node, root = tree.nodes.get(id), tree[ROOT]
        if not (id and node and node.name.strip()) or node.origin or root.attributes.get("done"):
            return False
        if node.name in self._sought or self._scribbled:
            return False
        rejected = {each["proposal"] for each in root.attributes.get("rejected", [])}
        own = (p.id for p in self._proposer.live.all if p.within is None and p.name == node.name)
        return 0 < node.mask.area < _LARGEST_REPEATED * root.mask.area and rejected.isdisjoint(own)

    def suggest(self, id: int) -> None:
        """Follow the class of a region that was just drawn, if the image plainly has more."""
        if self.may_suggest(id):
            self._first_examples[name := self._proposer.tree[id].name] = id
            self._find(name, (), unasked=True)

    def prepare(self) -> None:
        """Do ahead what the first search needs."""
        from scenetree.cite.knowledge.teaching import pixels_of
        from scenetree.cite.photos.likeness import prepare

        if not (scene := self._proposer.scene()).done:
            strategies = self._proposer.knowledge.current().strategies
            prepare(strategies.viewport(pixels_of(scene)).picture)

    def grow_scribbles(self, id: int) -> int:
        """Share a whole out among the classes scribbled in it: a region's, or with 0 the image."""
        whole = self._proposer.tree[self._proposer.region(id)].parent
        if len(_scribbles(self._proposer.tree, whole)) < 2:
            raise SceneError("First scribble on two or more classes, each in a region of its name.")
        return self._grow(whole)

    def refresh(self, selected: Collection[int]) -> None:
        """Search again wherever the evidence has changed, leaving the selected proposals be."""
        tree, waiting = self._proposer.tree, self._waiting()
        if tree[ROOT].attributes.get("done"):
            self._sought, self._scribbled = {}, {}
        for name, before in list(self._sought.items()):
            examples, rejected = evidence = self.evidence(name)
            first = tree.nodes.get(self._first_examples.get(name, -1))
            if not examples:
                del self._sought[name]
                self._proposer.offer([], [each.id for each in self._waiting(name)])
                if first is not None and first.mask:
                    self.find_like(first.id)
            elif self._was_dismissed(name, before, rejected):
                del self._sought[name]
            elif evidence != before:
                self._find(name, selected)
        for whole, before in list(self._scribbled.items()):
            is_waiting = any(each.extends and each.parent == whole for each in waiting)
            if not is_waiting or whole not in tree.nodes or len(_scribbles(tree, whole)) < 2:
                del self._scribbled[whole]
            elif _scribbles(tree, whole) != before:
                self._grow(whole)

    def _was_dismissed(self, name: str, before: object, rejected: list[Mask]) -> bool:
        has_grown = not isinstance(before, tuple) or len(rejected) > len(before[1])
        return has_grown and bool(rejected) and not self._waiting(name)

    def _waiting(self, name: str | None = None) -> list[Proposal]:
        own = (each for each in self._proposer.waiting if each.within is None)
        return [each for each in own if name is None or (each.name == name and not each.extends)]

    def evidence(self, name: str) -> tuple[list[Node], list[Mask]]:
        """A class's regions in this image, and what was wrongly proposed as one."""
        tree = self._proposer.tree
        refused = decisions.turned_down(tree, self._proposer.live.all)
        wrong = decisions.wrongly_named(tree, [each for each in refused if each.name == name], {})
        examples = [node for node in tree.descendants() if node.name == name and node.mask]
        return examples, [each.mask for each in wrong]

    def _find(self, name: str, selected: Collection[int], *, unasked: bool = False) -> int:
        proposer = self._proposer
        examples, rejected = evidence = self.evidence(name)
        scene = proposer.scene()
        regions = [scene[each.id] for each in examples if each.id in scene]
        seen = [each for each in regions if each.visible_extent] or regions
        knowledge = proposer.knowledge.current()
        found = knowledge.find_like(scene, seen, rejected=rejected, view=proposer.view)

        tree, earlier = proposer.tree, self._waiting(name)
        stale = {each.id for each in earlier} - set(selected)
        shown = decisions.with_proposals(tree, [p for p in proposer.live.all if p.id not in stale])
        kin = {scene.tree[each.parent].name for each in examples if each.parent}
        wholes = MaskIndex(node for node in tree.descendants() if node.name in kin)
        # A part may fill most of its whole, as a window does its frame.
        taken = MaskIndex(node for node in shown.descendants() if node.name not in kin - {name})
        forerunners = MaskIndex(each for each in earlier if each.id in stale)
        was_rejected, ids, new = rejection_test(tree), proposer.live.masks(), []
        for mask, weight in found:
            if taken.same_as(mask) or was_rejected(name, mask):
                continue
            # Another wheel belongs to whichever car holds most of it.
            held = [(mask.shared_area(whole.mask), whole.id) for whole in wholes.near(mask)]
            area, parent = max(held, default=(0, ROOT))
            parent = parent if 2 * area > mask.area else ROOT
            proposal = propose(name, mask, weight, parent, None, taken=ids)
            new.append(_in_place_of(forerunners.same_as(mask), proposal))
        if unasked and sum(each.weight >= _CONVINCING_WEIGHT for each in new) < _CONVINCING_FINDS:
            return 0
        self._sought[name] = evidence
        return proposer.offer(new, stale)

    def _grow(self, whole: int) -> int:
        from scenetree.cite.knowledge.teaching import pixels_of
        from scenetree.cite.photos.scribbles import fill_from_scribbles

        proposer = self._proposer
        scene, strategies = proposer.scene(), proposer.knowledge.current().strategies
        tree, scribbles = scene.tree, _scribbles(scene.tree, whole)
        strokes = {n: Mask.union((r.mask for r in own), tree.shape) for n, own in scribbles.items()}
        filled = fill_from_scribbles(strategies.viewport(pixels_of(scene)).picture, strokes)
        self._scribbled[whole] = scribbles

        siblings = (tree[id].mask for id in tree[whole].children)
        free = tree[whole].mask - Mask.union(siblings, tree.shape)
        earlier = {p.name: p for p in self._waiting() if p.extends and p.parent == whole}
        new = [
            _in_place_of(earlier.get(name), propose(name, mask, weight, whole, None, first.id))
            for name, (grown, weight) in filled.items()
            if (mask := grown & free) and (first := scribbles[name][0])
        ]
        return proposer.offer(new, [each.id for each in earlier.values()])


def _scribbles(tree: Tree, whole: int) -> dict[str, list[Node]]:
    by_name = defaultdict(list)
    for node in (tree[id] for id in tree[whole].children):
        if node.name and node.mask:
            by_name[node.name].append(node)
    return dict(by_name)


def _in_place_of(earlier: Proposal | None, new: Proposal) -> Proposal:
    """A better outline of the same thing keeps its id, and so its row and its colour."""
    if earlier is None:
        return new
    is_unchanged = not new.extends and earlier.mask.iou(new.mask) > _UNCHANGED
    return structs.replace(new, id=earlier.id, mask=earlier.mask if is_unchanged else new.mask)

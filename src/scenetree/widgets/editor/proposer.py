"""Asking the knowledge base about the image that an editor shows."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from scenetree.cite.knowledge.names import same, without_types
from scenetree.learning import decisions
from scenetree.learning.knowledge_file import KnowledgeFile
from scenetree.learning.proposals import (
    LiveProposals,
    Proposal,
    Stored,
    already_drawn,
    combined,
    proposals_from,
    propose,
    was_rejected,
    write_proposals,
)
from scenetree.learning.proposing import stored_for
from scenetree.scene import Scene, SceneError
from scenetree.scene.tree import ROOT
from scenetree.storage.annotation import Annotation
from scenetree.storage.unsaved import image_key

if TYPE_CHECKING:
    from scenetree.cite import Interpretation, SceneNode

_MOST_NAMES = 5


class Proposer:
    """For one annotation, in the background. It reads committed states, and never edits."""

    def __init__(self, annotation: Annotation, file: KnowledgeFile) -> None:
        self.annotation, self._file = annotation, file
        self._live, self._stamp = LiveProposals.of(annotation), ""
        self._image_key: str | None = None
        # One scene serves every request, so that the image is read once.
        self._scene = annotation.scene.detached(annotation.committed.tree)
        self._results: dict[int, Interpretation] = {}

    def _show(self, proposals: Sequence[Proposal]) -> None:
        self._live.all = tuple(proposals)
        self.annotation.offer(proposals)

    def _current(self) -> Scene:
        # Taken before the pixels are read, since the file may be replaced afterwards.
        self._image_key = self._image_key or image_key(self._scene.image_path)
        self._scene.adopt(self.annotation.committed.tree)
        return self._scene

    def _region(self, id: int) -> int:
        tree = self.annotation.committed.tree
        id = decisions.accepted_regions(tree).get(id, id)
        if id not in tree.nodes or not tree[id].mask:
            raise SceneError("Paint the region, or accept it, first.")
        return id

    def load(self) -> None:
        """Show the stored proposals."""
        if self.annotation.path:
            stored = stored_for(self.annotation)
            self._stamp = stored.knowledge
            if stored.proposals != list(self._live.all):
                self._show(stored.proposals)

    def prepare(self) -> None:
        """Compute the image's features ahead, so that names come at once."""
        self._file.current().prepare(self._current())

    @property
    def wants_proposals(self) -> bool:
        """Whether the image is untouched, and the knowledge base has news for it."""
        root = self.annotation.committed.tree[ROOT]
        untouched = not root.children and not root.attributes
        return untouched and self._file.stamp not in ("", self._stamp)

    def propose(self, within: int) -> int:
        """Look for the parts of a region, or with 0 for everything. Returns how many are new."""
        within = self._region(within)
        found = self._interpret(within).to_scene(as_taught=True)
        tree = self.annotation.committed.tree
        stale = decisions.with_parts(decisions.undecided(tree, self._live.all), [within], tree)
        kept = [each for each in self._live.all if each.id not in stale]
        self._stamp = self._stamp if within else self._file.stamp
        return self._offer(kept, proposals_from(found, tree, within))

    def find_like(self, id: int) -> int:
        scene = self._current()
        region = scene[self._region(id)]
        found = self._file.current().find_like(scene, region)
        tree = self.annotation.committed.tree
        shown = decisions.with_proposals(tree, self._live.all)
        kin = region.parent.name if region.parent else None
        wholes = [node for node in tree.descendants() if node.name == kin]
        new = []
        for mask, weight in found:
            # Another wheel belongs to whichever car holds most of it.
            held = [((mask & whole.mask).area, whole.id) for whole in wholes]
            area, parent = max(held, default=(0, ROOT))
            parent = parent if 2 * area > mask.area else ROOT
            known = already_drawn(shown.descendants(parent), mask)
            if not known and not was_rejected(tree, region.name, mask):
                new.append(propose(region.name, mask, weight, parent, None))
        return self._offer(self._live.all, new)

    def rank_names(self, id: int) -> list[tuple[str, float]]:
        scene = self._current()
        if id not in scene:
            scene.adopt(decisions.with_proposals(scene.tree, self._live.all))
        knowledge = self._file.current()
        names = knowledge.name(scene, as_taught=True).get(id, []) if knowledge.lessons else []
        return [(name, float(weight)) for name, weight in names[:_MOST_NAMES] if weight >= 0.01]

    def why(self, id: int) -> "tuple[Interpretation, SceneNode]":
        """The interpretation behind a proposal, and its node there."""
        node = self.annotation.committed.tree.nodes.get(id)
        id = node.origin.proposal if node and node.origin else id
        proposal = next((each for each in self._live.all if each.id == id), None)
        if proposal is None:
            raise SceneError("Only a proposal, or a region accepted from one, has an explanation.")
        if proposal.within is None:
            raise SceneError(f"It looks like the example that you chose: {proposal.weight:.0%}.")
        result = self._results.get(proposal.within)
        if result is None or result.knowledge is not self._file.current():
            result = self._interpret(proposal.within)
        label = without_types(proposal.name)
        found = [each for each in result.to_scene().regions if same(each.name, label)]
        best = max(found, key=lambda each: each.extent.iou(proposal.mask), default=None)
        if best is None or not best.extent.iou(proposal.mask):
            raise SceneError("The knowledge base has changed, and would no longer propose this.")
        return result, result[best.attributes["node"]]

    def _interpret(self, within: int) -> "Interpretation":
        scene = self._current()
        knowledge = self._file.current()
        if not knowledge.lessons:
            raise SceneError("Nothing has been learned yet. Finish an image and mark it done.")
        result = knowledge.interpret(scene, within=scene[within] if within else None)
        result.on_change(lambda: self._file.save_changes(knowledge))
        self._results[within] = result
        return result

    def _offer(self, kept: Sequence[Proposal], new: Sequence[Proposal]) -> int:
        proposals = combined(kept, new)
        self._show(proposals)
        if self.annotation.path:
            stored = Stored(knowledge=self._stamp, image=self._image_key, proposals=proposals)
            write_proposals(self.annotation.path, stored)
        waiting = decisions.undecided(self.annotation.committed.tree, proposals)
        return len({each.id for each in new} & {each.id for each in waiting})

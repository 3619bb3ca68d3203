"""What is taught in the CITE windows is also an edit of the annotation, and so outlasts Done."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from scenetree.learning import decisions
from scenetree.learning.overlap import MaskIndex
from scenetree.learning.proposer import Proposer, proposals_from
from scenetree.scene import Mask

if TYPE_CHECKING:
    from scenetree.cite import Interpretation


def apply_correction(
    proposer: Proposer,
    result: "Interpretation",
    within: int,
    masks: Sequence[Mask],
    name: str | None,
) -> None:
    """Name one thing or a group of several, or with None reject it. Then show the new result."""
    scene, proposals = proposer.annotation.scene, proposer.live.all
    with scene.batch("teach"):
        shown = MaskIndex(decisions.with_proposals(scene.tree, proposals).descendants())
        matches = [(shown.same_as(mask), mask) for mask in masks]
        ids = [node.id for node, _ in matches if node]
        if name is None:
            decisions.reject(scene, proposals, ids)
            for id in (id for id in ids if id in scene and scene[id].origin):
                scene.remove(id, keep_parts=True)
        else:
            regions = decisions.regions_for(scene, proposals, ids)
            for mask in (mask for node, mask in matches if node is None):
                regions.append(scene.add("", mask, within or None, clip=True).id)
            if len(regions) > 1:
                scene.group(regions, name)
            else:
                scene.rename(regions[0], name)
    found = result.to_scene(as_taught=True)
    covered = MaskIndex(found.tree.descendants())
    own = (each for each in proposer.waiting if each.within == within and not each.source)
    stale = [each.id for each in own if covered.near(each.mask)]
    proposer.offer(proposals_from(found, proposer.tree, within), stale)

"""Turning one finished annotation into its lesson."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from scenetree.project import review
from scenetree.project.ledger import Entry, digest_of
from scenetree.project.proposals import Proposal
from scenetree.scene import Mask, Scene, SceneError

if TYPE_CHECKING:
    from scenetree.cite import KnowledgeBase


def give_lesson(
    knowledge: "KnowledgeBase",
    scene: Scene,
    proposals: Sequence[Proposal],
    earlier: Entry | None,
    shared: str,
) -> Entry:
    """Teach a scene in place of its earlier lesson. ``shared`` names a knowledge base elsewhere."""
    taught = scene.copy()
    if earlier is not None:
        _follow_renamed_concepts(knowledge, taught, earlier)
    rejected = _known_negatives(knowledge, scene, proposals)
    key = knowledge.learn(taught, rejected=rejected, refit=False)
    forget_image(knowledge, key, itself=False)
    names = {region.id: region.name for region in scene.regions}
    return Entry(key, digest_of(scene.tree, shared), review.tally(scene.tree, proposals), names)


def _follow_renamed_concepts(knowledge: "KnowledgeBase", copy: Scene, entry: Entry) -> None:
    """A region whose name has not changed stays with its concept, whatever that is now called."""
    lesson = knowledge.lessons.get(entry.lesson)
    for example in lesson.examples if lesson else ():
        id = example.region or 0
        if example.positive and id in copy and copy[id].name == entry.names.get(id):
            copy.rename(id, knowledge.taxonomy.description(example.concept))


def forget_image(knowledge: "KnowledgeBase", lesson: str, *, itself: bool) -> None:
    """Drop an image's corrections from the CITE windows, and with ``itself`` its lesson too."""
    for key in list(knowledge.lessons):
        if key.startswith(f"{lesson} ") or (itself and key == lesson):
            knowledge.forget(key)


def _known_negatives(
    knowledge: "KnowledgeBase", scene: Scene, proposals: Sequence[Proposal]
) -> Sequence[tuple[int, Mask]]:
    """A concept that has since been removed needs no negative example."""
    found = []
    for whole, name, mask in review.negatives(scene, proposals):
        with suppress(SceneError):
            found.append(
                (knowledge[(whole, name) if (whole, name) in knowledge else name].id, mask)
            )
    return found

"""Turning one finished annotation into its lesson."""

from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from scenetree.cite.names import without_types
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
    overruled = {} if earlier is None else _overruled_names(knowledge, scene, earlier)
    rejected = _known_negatives(knowledge, scene, proposals)
    key = knowledge.learn(scene, rejected=rejected, names=overruled, refit=False)
    forget_image(knowledge, key, itself=False)
    names = {region.id: region.name for region in scene.regions}
    learned = {each.region for each in knowledge.lessons[key].examples if each.region}
    learned |= {id for id, name in overruled.items() if not name}
    digest, tally = digest_of(scene.tree, shared), review.tally(scene.tree, proposals)
    return Entry(key, digest, tally, names, sorted(learned))


def _overruled_names(knowledge: "KnowledgeBase", scene: Scene, entry: Entry) -> dict[int, str]:
    """A region whose name has not changed follows its concept, be that renamed or removed."""
    if (lesson := knowledge.lessons.get(entry.lesson)) is None:
        return {}
    describe = knowledge.taxonomy.description
    names = dict.fromkeys(entry.learned, "")
    names |= {each.region: describe(each.concept) for each in lesson.examples if each.region}
    return {
        id: name
        for id, name in names.items()
        if id in scene and scene[id].name == entry.names.get(id)
    }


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
        part = (whole, without_types(name))
        with suppress(SceneError):
            found.append((knowledge[part if part in knowledge else name].id, mask))
    return found

"""Turning finished annotations into lessons, in step with the ledger."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import product
from typing import TYPE_CHECKING

from scenetree.cite.knowledge.names import spellings, without_types
from scenetree.learning import decisions
from scenetree.learning.knowledge_file import KnowledgeFile
from scenetree.learning.ledger import Entries, Entry, Ledger, digest_of
from scenetree.learning.proposals import Proposal
from scenetree.scene import Mask, Scene, SceneError

if TYPE_CHECKING:
    from scenetree.cite import KnowledgeBase


@contextmanager
def teaching(
    file: KnowledgeFile, ledger: Ledger
) -> Iterator[tuple["KnowledgeBase", Entries, Entries]]:
    """Change the knowledge base and the ledger together. Lessons left without an entry go.

    It gives the entries, and then those with the last ones of unlearned images.
    """
    with file.exclusive():
        entries, unlearned = ledger.read_all()
        known, before = unlearned | entries, _lessons(entries)
        with file.editing() as knowledge:
            yield knowledge, entries, known
            after = _lessons(entries)
            unlearned = {name: each for name, each in known.items() if each.lesson not in after}
            # What their regions have become must hold when these images are done again.
            for key in _lessons(unlearned) & (before - after) & knowledge.lessons.keys():
                knowledge.taxonomy.set_aside[key] = knowledge.lessons[key].concepts
            for key in before - after:
                _forget_image(knowledge, key, itself=True)
        ledger.write(entries, unlearned)


def _lessons(entries: Entries) -> set[str]:
    return {entry.lesson for entry in entries.values()}


def give_lesson(
    knowledge: "KnowledgeBase",
    scene: Scene,
    proposals: Sequence[Proposal],
    image: str,
    known: Entries,
    shared: str,
) -> Entry:
    """Teach a scene in place of its earlier lesson. ``shared`` names a knowledge base elsewhere."""
    digest = digest_of(scene.tree, shared)
    earlier = _earlier_entry(image, digest, known)
    overruled = {} if earlier is None else _overruled_names(knowledge, scene, earlier)
    rejected = _known_negatives(knowledge, scene, proposals, overruled)
    key = knowledge.learn(scene, rejected=rejected, names=overruled, refit=False)
    knowledge.taxonomy.set_aside.pop(known[image].lesson if image in known else key, None)
    _forget_image(knowledge, key, itself=False)
    names = {region.id: region.name for region in scene.regions}
    learned = {*knowledge.lessons[key].concepts} | {id for id in overruled if not overruled[id]}
    return Entry(key, digest, decisions.tally(scene.tree, proposals), names, sorted(learned))


def _earlier_entry(image: str, digest: str, known: Entries) -> Entry | None:
    """How an annotation was last taught, even if that was under another file name."""
    earlier = known.get(image) or next((e for e in known.values() if e.digest == digest), None)
    # Copies of one photo share a lesson, whose regions may then be the other's.
    if earlier and any(
        each.lesson == earlier.lesson and each.names != earlier.names for each in known.values()
    ):
        return None
    return earlier


def _overruled_names(knowledge: "KnowledgeBase", scene: Scene, entry: Entry) -> dict[int, str]:
    """A region whose name has not changed follows its concept, be that renamed or removed."""
    taxonomy, lesson = knowledge.taxonomy, knowledge.lessons.get(entry.lesson)
    if (concepts := lesson.concepts if lesson else taxonomy.set_aside.get(entry.lesson)) is None:
        return {}
    names = dict.fromkeys(entry.learned, "")
    for id, concept in concepts.items():
        names[id] = concept if isinstance(concept, str) else taxonomy.description(concept)
    return {
        id: name
        for id, name in names.items()
        if id in scene and scene[id].name == entry.names.get(id)
    }


def _forget_image(knowledge: "KnowledgeBase", lesson: str, *, itself: bool) -> None:
    """Drop an image's corrections from the CITE windows, and with ``itself`` its lesson too."""
    for key in list(knowledge.lessons):
        if key.startswith(f"{lesson} ") or (itself and key == lesson):
            knowledge.forget(key)


def _known_negatives(
    knowledge: "KnowledgeBase", scene: Scene, proposals: Sequence[Proposal], names: dict[int, str]
) -> Sequence[tuple[int, Mask]]:
    """Rejections follow their concepts. One that has since been removed needs none."""
    found, taxonomy, is_wrong = [], knowledge.taxonomy, decisions.name_check(scene, names)
    for whole, name, mask in decisions.negatives(scene, proposals):
        descriptions = spellings(name, taxonomy.renamings)
        labels = [without_types(each) for each in descriptions]
        parts = product(spellings(whole, taxonomy.renamings), labels)
        keys: list[tuple[str, str] | str] = [*parts, *descriptions, *labels]
        with suppress(SceneError):
            concept = knowledge[next((key for key in keys if key in knowledge), name)].id
            # A name that was corrected is no mistake once the two concepts are merged.
            if is_wrong(taxonomy.label(concept), mask):
                found.append((concept, mask))
    return found

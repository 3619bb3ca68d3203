"""Make a folder's knowledge base follow the renaming of its labels."""

from collections.abc import Iterable

from scenetree.cite.knowledge.names import folded, is_description, is_nameless, terms
from scenetree.learning.learner import Learner
from scenetree.learning.ledger import Ledger
from scenetree.storage.folder import Folder


def follow_renaming(folder: Folder, images: Iterable[str], changes: set[tuple[str, str]]) -> None:
    """Labels in these images have changed, each from the first name of a pair to the second.

    A concept that only changes its name keeps its examples and its place in the taxonomy. In any
    other case the images are taught again, which unlike merging concepts can be taken back.
    """
    learner, (taught, unlearned) = Learner(folder), Ledger(folder.annotations).read_all()
    if len(changes) == 1:
        ((old, new),) = changes
        labels = {label for image in taught | unlearned for label in folder.survey(image).labels}
        if _rename_concept(learner, old, new, labels):
            return
    learner.teach(*(name for name in images if name in taught and folder.image_path(name).exists()))


def _rename_concept(learner: Learner, old: str, new: str, labels: set[str]) -> bool:
    """Rename a concept that no taught label refers to any more, if the new name is free."""
    is_in_use = any(folded(old) in terms(label) for label in labels - {new})
    if is_in_use or is_description(old) or is_description(new) or is_nameless(new):
        return False
    with learner.file.editing() as knowledge:
        concepts = knowledge.taxonomy.called(old)
        if not concepts or set(knowledge.taxonomy.called(new)) - set(concepts):
            return False
        for concept in concepts:
            knowledge.rename(concept, new)
    return True

"""Whether an image's stored proposals still hold, and making them in a worker of a batch job."""

from contextlib import suppress
from pathlib import Path

from scenetree.learning import decisions
from scenetree.learning.knowledge_file import KnowledgeFile
from scenetree.learning.proposals import (
    Stored,
    combined,
    proposals_from,
    read_proposals,
    write_proposals,
)
from scenetree.scene import SceneError
from scenetree.storage.annotation import Annotation
from scenetree.storage.folder import Folder
from scenetree.storage.unsaved import image_key

# A worker keeps its knowledge base from one image to the next.
_in_worker: list[KnowledgeFile] = []


def stored_for(annotation: Annotation) -> Stored:
    """The stored proposals. If the image has been replaced, only those that were decided."""
    scene = annotation.scene
    stored = read_proposals(annotation.path, scene.shape) if annotation.path else Stored()
    if stored.image is None or stored.image == image_key(scene.image_path):
        return stored
    decided = decisions.decided_ids(annotation.committed.tree)
    return Stored(proposals=[each for each in stored.proposals if each.id in decided])


def is_proposed(folder: Folder, knowledge_stamp: str, name: str) -> bool:
    """Whether the stored proposals are of this knowledge base, and of the image as it is now."""
    with suppress(SceneError, OSError):
        return stored_for(folder.open(name)).knowledge == knowledge_stamp
    return False


def propose_for(root: Path, annotations: Path, knowledge: Path | None, name: str) -> int:
    """Returns how many are new. Those that have been decided are kept."""
    _in_worker[:] = [file := KnowledgeFile.at(knowledge)]
    image = Folder(root / name, (annotations / name).parent)
    annotation = image.open(image.names[0])
    scene = annotation.scene.copy()
    key = image_key(scene.image_path)
    new = proposals_from(file.current().interpret(scene).to_scene(as_taught=True), scene.tree)
    earlier = read_proposals(annotation.path, scene.shape).proposals
    decided = decisions.decided_ids(scene.tree)
    proposals = combined((each for each in earlier if each.id in decided), new)
    write_proposals(annotation.path, Stored(knowledge=file.stamp, image=key, proposals=proposals))
    return len(new)

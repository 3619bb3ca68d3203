"""Storing one image's proposals, in a worker of a batch job."""

from contextlib import suppress
from pathlib import Path

from scenetree.project import review
from scenetree.project.folder import Folder
from scenetree.project.knowledge_file import KnowledgeFile
from scenetree.project.proposals import (
    Stored,
    proposals_from,
    proposals_path,
    read_proposals,
    write_proposals,
)
from scenetree.scene import SceneError

# A worker keeps its knowledge base from one image to the next.
_in_worker: list[KnowledgeFile] = []


def is_proposed(folder: Folder, knowledge_stamp: str, name: str) -> bool:
    """Whether the stored proposals are of this knowledge base, and of the image as it is now."""
    with suppress(SceneError, OSError):
        annotation = folder.open(name)
        stored = read_proposals(annotation.path, annotation.scene.shape)
        made_ns = proposals_path(annotation.path).stat().st_mtime_ns
        image_ns = folder.image_path(name).stat().st_ctime_ns
        return stored.knowledge == knowledge_stamp and image_ns <= made_ns
    return False


def propose_for(root: Path, annotations: Path, knowledge: Path | None, name: str) -> int:
    """Returns how many are new. Those that have been decided are kept."""
    _in_worker[:] = [file := KnowledgeFile.at(knowledge)]
    image = Folder(root / name, (annotations / name).parent)
    annotation = image.open(image.names[0])
    scene = annotation.scene.copy()
    new = proposals_from(file.current().interpret(scene).to_scene(as_taught=True), scene.tree)
    earlier = read_proposals(annotation.path, scene.shape).proposals
    decided = review.decided_ids(scene.tree)
    proposals = {each.id: each for each in earlier if each.id in decided}
    proposals |= {each.id: each for each in new}
    write_proposals(annotation.path, Stored(knowledge=file.stamp, proposals=[*proposals.values()]))
    return len(new)

"""Storing one image's proposals, in a worker of a batch job."""

from pathlib import Path

from scenetree.project import review
from scenetree.project.folder import Folder
from scenetree.project.knowledge_file import KnowledgeFile
from scenetree.project.proposals import Stored, proposals_from, read_proposals, write_proposals

# A worker keeps its knowledge base from one image to the next.
_in_worker: list[KnowledgeFile] = []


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

"""Giving chosen regions, in any number of images, a name."""

from collections.abc import Iterable
from dataclasses import dataclass

from scenetree.formats.report import Report
from scenetree.scene import SceneError
from scenetree.scene.tree import ROOT, Tree
from scenetree.scene.values import as_name
from scenetree.storage.folder import Folder
from scenetree.storage.scene_files import edit_files


@dataclass
class Renamed:
    """What was done. ``before`` has the earlier names, by image and id."""

    folder: Folder
    name: str
    before: dict[str, dict[int, str]]
    report: Report

    def undo(self) -> Report:
        """Give the earlier names back to the regions that have not been renamed again."""

        def edit(image: str, tree: Tree) -> int:
            nodes = [tree.nodes.get(id) for id in self.before[image]]
            ids = [node.id for node in nodes if node and node.name == self.name]
            for id in ids:
                tree.update(id, name=self.before[image][id])
            return len(ids)

        return edit_files(self.folder, list(self.before), edit, "rename", "Renaming")


def rename_regions(folder: Folder, regions: Iterable[tuple[str, int]], name: str) -> Renamed:
    """Name the regions of these (image, id) that are still there."""
    if not (name := as_name(name).strip()):
        raise SceneError("Give the regions a name.")
    wanted: dict[str, set[int]] = {}
    for image, id in regions:
        wanted.setdefault(image, set()).add(id)
    before: dict[str, dict[int, str]] = {}

    def edit(image: str, tree: Tree) -> int:
        nodes = [tree[id] for id in wanted[image] if id != ROOT and id in tree.nodes]
        names = {node.id: node.name for node in nodes if node.name != name}
        for id in names:
            tree.update(id, name=name)
        if names:
            before[image] = names
        return len(names)

    report = edit_files(folder, list(wanted), edit, "rename", "Renaming")
    return Renamed(folder, name, before, report)

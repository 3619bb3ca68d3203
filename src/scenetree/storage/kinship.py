"""What another scene file has in common with the one that a live scene has been saving."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from scenetree.scene import SceneError
from scenetree.scene.native import Document
from scenetree.scene.tree import ROOT, Node, Tree
from scenetree.storage.pairing import OpenPhoto
from scenetree.storage.saving import read_file

Kinship = Literal["same work", "same photo", "absent", "none"]


class Lineage:
    """What a file has held while it was open here, by which to know it when it changes or moves.

    Attributes
    ----------
    worked_on : set
        The regions that were edited here, and that no kept version holds as they were left.
    """

    def __init__(self, content: bytes | None) -> None:
        self._hashes = {hash(content)}
        self.worked_on: set[str | int] = set()

    def has_held(self, content: bytes | None) -> bool:
        return hash(content) in self._hashes

    def note_read(self, content: bytes | None) -> None:
        self._hashes.add(hash(content))

    def note_written(self, content: bytes, before: Tree, after: Tree) -> None:
        self._hashes.add(hash(content))
        self.worked_on.update(
            node.key or id for id, node in after.nodes.items() if before.nodes.get(id) is not node
        )

    def alters_our_work(self, base: Tree, theirs: Tree) -> bool:
        their_regions = _by_identity(theirs)
        return any(
            not _is_unchanged(node, their_regions.get(identity))
            for identity, node in _by_identity(base).items()
            if identity in self.worked_on
        )

    def kinship(self, path: Path, base: Document, photo: OpenPhoto) -> Kinship:
        with suppress(SceneError):
            other = read_file(path, base.tree.shape)
            if other.content is None:
                return "absent"
            if self.has_held(other.content) or _descends(other.document.tree, base.tree):
                return "same work"
            if other.document.fingerprint in {photo.fingerprint, base.fingerprint} - {None}:
                return "same photo"
        return "none"


def is_for_another_photo(theirs: Document, base: Document, photo: OpenPhoto) -> bool:
    ours, mark = photo.fingerprint, theirs.fingerprint
    if not ours or not mark or mark in (ours, base.fingerprint):
        return False
    return not (_descends(theirs.tree, base.tree) or all(map(photo.resembles, (ours, mark))))


def _by_identity(tree: Tree) -> Mapping[str | int, Node]:
    return {node.key or id: node for id, node in tree.nodes.items() if id != ROOT}


def _descends(tree: Tree, earlier: Tree) -> bool:
    """Whether a tree has a region of an earlier one's. Without keys, it must have them all."""
    old, new = _by_identity(earlier), _by_identity(tree)
    has_key = any(node.key in new for node in old.values())
    return has_key or (bool(old) and all(new.get(id) == node for id, node in old.items()))


def _is_unchanged(ours: Node, theirs: Node | None) -> bool:
    return theirs is not None and replace(theirs, children=ours.children) == ours

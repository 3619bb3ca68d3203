"""Which of a folder's images have been taught, and how their proposals fared."""

import hashlib
import os
from pathlib import Path
from typing import Literal
from urllib.parse import quote

import msgspec

from scenetree._support.files import write_atomically
from scenetree.learning.decisions import Tally
from scenetree.scene import SceneError, native
from scenetree.scene.tree import Tree
from scenetree.storage.versions import HIDDEN_FOLDER


class Entry(msgspec.Struct, frozen=True):
    """The key of an image's lesson, a digest of its annotation, and the names that were taught."""

    lesson: str
    digest: str
    tally: Tally
    names: dict[int, str]
    learned: list[int] = []
    """The regions that became examples. Any that the lesson now lacks was removed on purpose."""


Entries = dict[str, Entry]


class _File(msgspec.Struct):
    """The record for the knowledge base that was taught last, and those for any others."""

    format: Literal["scenetree ledger"]
    version: Literal[1]
    images: Entries
    unlearned: Entries = {}
    knowledge: str = ""
    others: dict[str, tuple[Entries, Entries]] = {}


class Ledger:
    """Entries by image name, in the order taught. Without its file, images are taught again.

    Each knowledge base has its own entries. ``shared`` is the path of one that lies elsewhere.
    """

    def __init__(self, annotations: Path, shared: str = "") -> None:
        self._knowledge = quote(os.fsencode(shared))
        self._path = annotations / HIDDEN_FOLDER / "taught.json"

    def read(self) -> Entries:
        return self.read_all()[0]

    def read_all(self) -> tuple[Entries, Entries]:
        """The entries, and the last ones of images that have been unlearned since."""
        content = self._content()
        # A knowledge base that is new here may be the last one, moved.
        return content.others.get(self._knowledge, (content.images, content.unlearned))

    def _content(self) -> _File:
        try:
            return msgspec.json.decode(native.read_bytes(self._path), type=_File)
        except (SceneError, msgspec.DecodeError, RecursionError):
            return _File("scenetree ledger", 1, {}, knowledge=self._knowledge)

    def write(self, entries: Entries, unlearned: Entries) -> None:
        last = self._content()
        others = last.others | {last.knowledge: (last.images, last.unlearned)}
        others.pop(self._knowledge, None)
        content = _File("scenetree ledger", 1, entries, unlearned, self._knowledge, others)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self._path, msgspec.json.encode(content))


def digest_of(tree: Tree, knowledge: str) -> str:
    """Identifies an annotation as taught to one knowledge base, since there may be several."""
    tree = tree.copy()
    tree.next_id = 1
    content = native.encode(native.Document(tree, None), Path())
    return hashlib.sha256(ascii(knowledge).encode() + content).hexdigest()[:16]

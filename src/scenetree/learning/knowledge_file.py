"""A knowledge base on disk, which several editors and kernels may teach at once."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from scenetree import cite
from scenetree._support.files import file_stamp
from scenetree.scene import FileError
from scenetree.storage import versions

if TYPE_CHECKING:
    from scenetree.cite import KnowledgeBase

FILE_NAME = "scenetree-knowledge.json"
_PATIENCE_SECONDS = 300


class KnowledgeFile:
    """Get one from :meth:`at`."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self._reading, self._teaching = threading.RLock(), threading.RLock()
        self._is_locked = False
        self._knowledge: KnowledgeBase | None = None
        self._stamp: object = None
        self._saved_revision = 0

    @staticmethod
    def at(place: str | PathLike[str] | None) -> "KnowledgeFile":
        """The kernel's one object for a file, or for a folder's. With None, one in memory."""
        if place is None:
            return KnowledgeFile(None)
        path = Path(place).expanduser().resolve()
        path = path / FILE_NAME if path.is_dir() else path
        if not path.exists() and path.suffix.lower() != ".json":
            raise FileError(
                f"There is no folder or knowledge base {path}. A new one ends in .json."
            )
        return _open.setdefault(path, KnowledgeFile(path))

    @property
    def stamp(self) -> str:
        """Changes whenever the file does; empty if there is none."""
        return str(file_stamp(self.path) or "")

    def current(self) -> "KnowledgeBase":
        """The knowledge base, read again if it was changed elsewhere. A damaged file raises."""
        with self._reading:
            stamp = file_stamp(self.path)
            if self._knowledge is None or stamp != self._stamp:
                saved = self.path if stamp else None
                self._knowledge = cite.KnowledgeBase.load(saved) if saved else cite.KnowledgeBase()
                self._stamp, self._saved_revision = stamp, self._knowledge.revision
            return self._knowledge

    @contextmanager
    def editing(self) -> Iterator["KnowledgeBase"]:
        """Change the latest knowledge base and save it, while no other kernel can."""
        with self.exclusive():
            knowledge = self.current()
            try:
                yield knowledge
            finally:
                if knowledge.revision != self._saved_revision:
                    self._save(knowledge)

    def save_changes(self, knowledge: "KnowledgeBase") -> None:
        """Save what was taught outside :meth:`editing`, as from the CITE windows."""
        if knowledge is self._knowledge and knowledge.revision == self._saved_revision:
            return
        with self.editing() as latest:
            if latest is not knowledge:
                raise FileError(
                    f"{self.path} was changed elsewhere, so nothing taught in these windows is "
                    "kept. Ask “Why?” again, and teach it there."
                )

    def use_strategies(self, strategies: str) -> None:
        """Start again with other strategies and the same taxonomy. The old file is kept."""
        with self.exclusive():
            old, new = self.current(), cite.KnowledgeBase(strategies)
            if old.strategies.name == new.strategies.name:
                return
            new.taxonomy = old.taxonomy.copy()
            new.taxonomy.set_aside |= {k: each.concepts for k, each in old.lessons.items()}
            for _, attributes in new.taxonomy.graph.nodes.items():
                attributes.update(matcher=None, segmenter=None)
            if self.path and self.path.exists():
                old.save(versions.new_version(self.path, "replaced"))
            self._save(new)

    def _save(self, knowledge: "KnowledgeBase") -> None:
        with self._reading:
            if self.path:
                # If the save fails, what is in memory is not what is on disk, and is dropped.
                self._knowledge = None
                knowledge.save(self.path, split=True)
            self._knowledge, self._stamp = knowledge, file_stamp(self.path)
            self._saved_revision = knowledge.revision

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keep other threads and kernels from teaching. Blocks nest."""
        with self._teaching:
            if self.path is None or self._is_locked:
                yield
                return
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with versions.folder_lock(self.path, "knowledge.lock", _PATIENCE_SECONDS):
                self._is_locked = True
                try:
                    yield
                finally:
                    self._is_locked = False


_open: WeakValueDictionary[Path, KnowledgeFile] = WeakValueDictionary()

"""The one owner of a knowledge base on disk, which several editors and kernels may change."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Protocol
from urllib.parse import quote, unquote_to_bytes
from weakref import WeakSet, WeakValueDictionary

from scenetree._support.files import make_folder
from scenetree.scene import FileError, SceneError, native
from scenetree.storage.folder import Folder

if TYPE_CHECKING:
    from scenetree.cite import KnowledgeBase
    from scenetree.cite.knowledge.contents import KnowledgeContents, UndoStep
    from scenetree.cite.knowledge.storage import Store

FILE_NAME = "scenetree-knowledge.json"
Place = str | PathLike[str]


class View(Protocol):
    def refresh(self) -> None: ...


class KnowledgeFile:
    """Saves every change to its knowledge base, and reads those of others. Get one from :meth:`at`.

    Attributes
    ----------
    folders : dict
        The folders that use it in this kernel, by where their annotations are.
    views : WeakSet
        What is refreshed after each change.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self.folders: dict[Path, Folder] = {}
        self.views: WeakSet[View] = WeakSet()
        # The first is held for a whole change, and the second only to read or write the file.
        self._changing, self._filing = threading.RLock(), threading.RLock()
        self._depth = 0
        self._knowledge: KnowledgeBase | None = None
        self._has_new_folder = False

    @property
    def path(self) -> Path:
        """The file. It goes with a folder that holds it and is renamed."""
        for was, folder in list(self.folders.items()):
            if (now := folder.annotations_now()) != was:
                with self._filing:
                    self.folders = {each.annotations: each for each in self.folders.values()}
                    if self._path.is_relative_to(was):
                        _open.pop(self._path, None)
                        self._path = now / self._path.relative_to(was)
                        _open.setdefault(self._path, self)
        return self._path

    @staticmethod
    def at(place: Place) -> "KnowledgeFile":
        """The kernel's one object for a file, or for a folder's."""
        path = Path(place).expanduser().resolve()
        path = path / FILE_NAME if path.is_dir() else path
        if not path.exists() and path.suffix.lower() != ".json":
            raise FileError(
                f"There is no folder or knowledge base {path}. A new one ends in .json."
            )
        return _open.setdefault(path, KnowledgeFile(path))

    @staticmethod
    def of(folder: Folder) -> "list[KnowledgeFile]":
        """The folder's own, and any other that it uses in this kernel, as far as they exist."""
        (own := KnowledgeFile.at(folder.annotations / FILE_NAME)).serve(folder)
        used = {own} | {file for file in list(_open.values()) if folder.annotations in file.folders}
        return [file for file in used if file.path.exists()]

    def serve(self, folder: Folder) -> None:
        with self._filing:
            self._has_new_folder |= folder.annotations not in self.folders
            self.folders[folder.annotations] = folder

    def key_of(self, folder: Folder, image: str) -> str:
        """What an image's lesson is filed under: its annotation's place, as seen from the file."""
        return quote(os.fsencode(self._way_to(folder) + image))

    def images_of(self, folder: Folder, contents: "KnowledgeContents") -> dict[str, str]:
        """The keys of a folder's lessons, withdrawn ones too, by image and in the order taught."""
        way = self._way_to(folder)
        places = {
            path_in(key): key
            for key, each in contents.lessons.items()
            if each.source and each.source.image
        }
        found = {
            each.removeprefix(way): key for each, key in places.items() if each.startswith(way)
        }
        return {image: key for image, key in found.items() if not image.startswith("../")}

    def annotation_of(self, key: str) -> Path:
        return self.path.parent / native.annotation_name(path_in(key))

    def _way_to(self, folder: Folder) -> str:
        way = Path(os.path.relpath(folder.annotations, self.path.parent)).as_posix()
        return "" if way == "." else f"{way}/"

    @property
    def stamp(self) -> str:
        """Identifies what the file holds, also in a copy of the folder; empty if there is none."""
        if not self.path.exists():
            return ""
        return self._store.digest

    @property
    def _store(self) -> "Store":
        return self.current().stores[self._path]

    def current(self, *, verify: bool = False) -> "KnowledgeBase":
        """The knowledge base, with what was changed elsewhere. A damaged lesson is withdrawn.

        ``verify`` also looks whether the lessons' files are as they were.
        """
        from scenetree.cite import KnowledgeBase
        from scenetree.cite.knowledge.storage import Store
        from scenetree.learning.ledger import with_sources_from_ledger

        with self._filing:
            if (knowledge := self._knowledge) is None:
                knowledge = self._knowledge = KnowledgeBase()
                knowledge.keeper = self
            if (store := knowledge.stores.get(path := self.path)) is None:
                store = knowledge.stores[path] = Store(path, self.origins)
            contents = knowledge.contents
            if is_new := store.has_changed(lessons_too=verify):
                contents = store.read() if self.path.exists() else store.emptied(contents)
            if is_new or self._has_new_folder:
                for folder in self.folders.values():
                    contents = with_sources_from_ledger(contents, self, folder)
                self._has_new_folder = False
            if contents is not knowledge.contents:
                knowledge.contents = contents
            return knowledge

    @contextmanager
    def editing(self) -> Iterator["KnowledgeBase"]:
        """The knowledge base, for a block of changes. Each is saved as it is made."""
        yield self.current()

    # What the knowledge base asks of its keeper.

    @property
    def has_classes(self) -> bool:
        return bool(self.folders)

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        with self._changing:
            try:
                make_folder(self.path.parent)
            except OSError as error:
                raise FileError(f"Cannot write {self.path}: {error.strerror}.") from error
            self._depth += 1
            try:
                with self._store.locked():
                    self.current()
                    yield
            finally:
                self._depth -= 1
            is_outermost = not self._depth
        for view in list(self.views) if is_outermost else ():
            view.refresh()

    def keep(self, contents: "KnowledgeContents", step: "UndoStep | None") -> None:
        with self._filing:
            self._store.write(contents, step)

    def origins(self, key: str) -> list[Path]:
        place, files = path_in(key), [self.annotation_of(key)]
        for folder in list(self.folders.values()):
            if place.startswith(way := self._way_to(folder)):
                files.append(folder.root / place.removeprefix(way))
        return files

    def last_action(self) -> str:
        return "".join(action for action, _ in self._store.steps()[-1:])

    def take_back(self, now: "KnowledgeContents") -> "KnowledgeContents":
        self.keep(contents := self._store.last_step().taken_back(now), None)
        self._store.drop_step()
        return contents

    def renamings(self) -> list[str]:
        """The folder's renaming that each step belongs to, or nothing; the latest last."""
        return [renaming for _, renaming in self._store.steps()]

    def drop_renaming(self, renaming: str) -> None:
        while renaming in (renamings := self.renamings()):
            self._store.drop_step(renamings.index(renaming))

    def rename_class(self, concept: int, name: str, *, into: int | None = None) -> None:
        from scenetree.learning.renaming import rename_concept

        for folder in list(self.folders.values()):
            rename_concept(folder, self.current().taxonomy, concept, name, into)

    def undo_renaming(self) -> bool:
        from scenetree.learning.renaming import undo_if_latest

        renaming = "".join(self.renamings()[-1:])
        folders = list(self.folders.values()) if renaming else []
        return any(undo_if_latest(folder, renaming) for folder in folders)


_open: WeakValueDictionary[Path, KnowledgeFile] = WeakValueDictionary()


class Unsaved:
    """Stands in for the file where an editor's scene has no folder."""

    def __init__(self) -> None:
        self.views: WeakSet[View] = WeakSet()
        self._knowledge: KnowledgeBase | None = None

    @property
    def stamp(self) -> str:
        return "" if self._knowledge is None else str(self._knowledge.revision)

    def current(self) -> "KnowledgeBase":
        from scenetree.cite import KnowledgeBase

        if self._knowledge is None:
            self._knowledge = KnowledgeBase()
        return self._knowledge


def path_in(key: str) -> str:
    """The way from a knowledge base's folder to the image that a lesson's key stands for."""
    return os.fsdecode(unquote_to_bytes(key))


def knowledge_problems(annotations: Path) -> list[str]:
    """What is wrong with the knowledge base among some annotations. It changes nothing."""
    if not (path := annotations / FILE_NAME).exists():
        return []
    from scenetree.cite.knowledge.storage import Store

    store = Store(path)
    try:
        store.read()
    except SceneError as error:
        return [str(error)]
    return [
        f"In the knowledge base, {why}. `scenetree learn` teaches {path_in(key)} again."
        for key, why in store.damaged.items()
    ]

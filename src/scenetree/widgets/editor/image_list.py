"""The images that one editor steps through: a folder's, or a single scene in memory."""

import hashlib
import operator
import threading
from contextlib import suppress
from os import PathLike
from pathlib import Path, PureWindowsPath
from typing import SupportsIndex
from uuid import uuid4

from scenetree.images.fingerprint import is_same_file, quick_fingerprint
from scenetree.images.reading import ImageSource, image_shape
from scenetree.scene import FileError, Scene, SceneError
from scenetree.storage.annotation import Annotation
from scenetree.storage.folder import Folder
from scenetree.storage.store import open_or_blocked
from scenetree.storage.vocabulary import Vocabulary

# Their undo history lasts while the user looks at other images.
_SCENES_KEPT = 32


class ImageList:
    """Names in order, and the annotation of each. Its lists are replaced, and never changed.

    Attributes
    ----------
    key : str
        Under this the browser stores edits that are not yet saved.
    """

    def __init__(
        self, source: ImageSource | Scene, annotations: str | PathLike[str] | None
    ) -> None:
        self.folder: Folder | None = None
        self._recent: dict[str, Annotation] = {}
        # Where photos were last found, so that a queue of edits costs one search.
        self._found: dict[str, str] = {}
        self._lock = threading.Lock()
        if isinstance(source, str | PathLike):
            self.folder = Folder(source, annotations)
            self._list(self.folder.names)
            if not self.names:
                raise FileError(f"There are no images in {self.folder.root}.")
            if self.folder.is_one_image:
                image_shape(source)
            places = ascii((str(self.folder.root), str(self.folder.annotations)))
            self.key = hashlib.sha256(places.encode()).hexdigest()[:16]
        elif annotations is not None:
            raise SceneError("annotations= needs image files. Use editor.scene.save(path) instead.")
        else:
            scene = source if isinstance(source, Scene) else Scene(source)
            self._list([scene.name or "untitled"])
            self._recent[self.names[0]] = Annotation.of(scene)
            self.key = uuid4().hex[:16]
        self.vocabulary = self.folder.vocabulary if self.folder else Vocabulary()

    def _list(self, names: list[str]) -> None:
        shown = list(map(valid_unicode, names))
        self._index = {name: index for index, name in enumerate(shown)}
        self.names, self.shown_names = names, shown

    def position(self, name: str) -> int:
        return self._index[valid_unicode(name)]

    def include(self, name: str, index: int) -> None:
        """List an image that is on screen, even if its file has gone."""
        if valid_unicode(name) not in self._index:
            self._list([*self.names[:index], name, *self.names[index:]])

    def refresh(self, shown: Annotation, name: str, index: int) -> str:
        """Read the folder again. Returns the name that the image on screen now has."""
        if (folder := self.folder) is None:
            return name
        folder.refresh()
        name = self._name_of(shown, name)
        names = [name] if folder.is_one_image else folder.names
        names = names if name in names else [*names[:index], name, *names[index:]]
        if names != self.names:
            self._list(names)
            with self._lock:
                self._recent = {self._name_of(a, old): a for old, a in self._recent.items()}
        return name

    def _name_of(self, annotation: Annotation, otherwise: str) -> str:
        photo = annotation.scene.image_path
        return (self.folder and photo and self.folder.name_of(photo)) or otherwise

    def index(self, image: int | str | PathLike[str]) -> int:
        """The position of an image given by position, name or path."""
        if not isinstance(image, str | PathLike):
            if not isinstance(image, SupportsIndex):
                raise SceneError(f"Give an image by its position or name, not as {image!r}.")
            if not -len(self.names) <= image < len(self.names):
                raise SceneError(f"There is no image {image}; there are {len(self.names):,}.")
            return operator.index(image) % len(self.names)
        spellings = [str(image), PureWindowsPath(image).as_posix()]
        if self.folder and (path := Path(image).resolve()).is_relative_to(self.folder.root):
            spellings.append(path.relative_to(self.folder.root).as_posix())
        for name in spellings:
            if name in self._index:
                return self._index[name]
        raise SceneError(f"This editor has no image {str(image)!r}.")

    def locate(self, image: str, photo: str) -> tuple[str | None, bool]:
        """The name of the photo that was once shown as ``image``, and whether it was found.

        If it was not, this is the name of whichever image has taken its place.
        """
        if (folder := self.folder) is None:
            return self.names[0], True
        named = self.names[self._index[image]] if image in self._index else None
        for name in (named, self._found.get(photo)):
            if name and photo_key(folder.image_path(name)) == photo:
                return name, True
        folder.refresh(thorough=True)
        for name in folder.names:
            with suppress(SceneError):
                if is_same_file(photo, folder.image_path(name)):
                    self._found[photo] = name
                    return name, True
        return next((name for name in folder.names if valid_unicode(name) == image), None), False

    def open(self, name: str) -> Annotation:
        """An image's annotation, brought up to date with its file. It is read-only if damaged."""
        if self.folder is None:
            return self._recent[name]
        annotation = open_or_blocked(self.folder, name)
        with self._lock:
            others = [item for item in self._recent.items() if item[0] != name]
            old, new = others[: 1 - _SCENES_KEPT], others[1 - _SCENES_KEPT :]
            unsaved = [item for item in old if item[1].status.state not in ("saved", "blocked")]
            self._recent = dict([*unsaved, *new, (name, annotation)])
        return annotation

    def recent(self) -> dict[str, Annotation]:
        """The annotations opened lately, and all whose edits are not in their files, by name."""
        return self._recent


def valid_unicode(name: str) -> str:
    """A file name need not be valid Unicode, but a message must be."""
    return name.encode(errors="backslashreplace").decode()


def photo_key(path: Path | None) -> str:
    """Tells an image's file from the others, under any name, without reading it all."""
    with suppress(FileError):
        return quick_fingerprint(path) if path else ""
    return ""

"""The images that one editor steps through: a folder's, or a single scene in memory."""

import hashlib
import operator
import os
from collections import OrderedDict
from contextlib import suppress
from os import PathLike
from pathlib import Path, PureWindowsPath
from typing import SupportsIndex
from uuid import uuid4

from scenetree.images.reading import ImageSource, image_shape
from scenetree.scene import FileError, Scene, SceneError
from scenetree.storage.annotation import Annotation
from scenetree.storage.folder import Folder
from scenetree.storage.store import blocked_annotation
from scenetree.storage.vocabulary import Vocabulary

# Their undo history lasts while the user looks at other images.
_SCENES_KEPT = 32
_SAMPLE_BYTES = 2**16


class ImageList:
    """Names in order, and the annotation of each.

    Attributes
    ----------
    key : str
        Under this the browser stores edits that are not yet saved.
    recent : dict
        The annotations opened lately, by name.
    """

    def __init__(
        self, source: ImageSource | Scene, annotations: str | PathLike[str] | None
    ) -> None:
        self.folder: Folder | None = None
        self.recent: OrderedDict[str, Annotation] = OrderedDict()
        if isinstance(source, str | PathLike):
            self.folder = Folder(source, annotations)
            self.names = self.folder.names
            if not self.names:
                raise FileError(f"There are no images in {self.folder.root}.")
            if Path(source).expanduser().is_file():
                image_shape(source)
            places = ascii((str(self.folder.root), str(self.folder.annotations)))
            self.key = hashlib.sha256(places.encode()).hexdigest()[:16]
        elif annotations is not None:
            raise SceneError("annotations= needs image files. Use editor.scene.save(path) instead.")
        else:
            scene = source if isinstance(source, Scene) else Scene(source)
            self.names = [scene.name or "untitled"]
            self.recent[self.names[0]] = Annotation.of(scene)
            self.key = uuid4().hex[:16]
        self.vocabulary = Vocabulary(self.folder.annotations if self.folder else None)
        # A file name need not be valid Unicode, but a message must be.
        self.shown_names = [name.encode(errors="backslashreplace").decode() for name in self.names]
        self._index = {name: index for index, name in enumerate(self.shown_names)}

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

    def locate(self, image: str, photo: str) -> tuple[int | None, bool]:
        """Where the photo is that once had a name, or else who has that name now; and which."""
        named = self._index.get(image)
        if self.folder is None:
            return named, True
        size = photo.partition(":")[0]
        for index in [*([] if named is None else [named]), *range(len(self.names))]:
            path = self.folder.image_path(self.names[index])
            with suppress(OSError):
                if str(path.stat().st_size) == size and photo_key(path) == photo:
                    return index, True
        return named, False

    def open(self, index: int) -> Annotation:
        """An image's annotation, brought up to date with its file. It is read-only if damaged."""
        name, shown = self.names[index], self.shown_names[index]
        if self.folder is None:
            return self.recent[shown]
        try:
            annotation = self.folder.open(name)
        except SceneError as error:
            paths = self.folder.image_path(name), self.folder.annotation_path(name)
            annotation = blocked_annotation(*paths, str(error))
        self.recent[shown] = annotation
        self.recent.move_to_end(shown)
        for old, kept in list(self.recent.items())[:-_SCENES_KEPT]:
            if kept.status.state in ("saved", "blocked"):
                self.recent.pop(old, None)
        return annotation


def photo_key(path: Path | None) -> str:
    """Tells an image's file from the others of its folder, under any name, without reading it all."""
    if path is None or not os.path.isfile(path):
        return ""
    with suppress(OSError), path.open("rb") as file:
        size, digest = os.fstat(file.fileno()).st_size, hashlib.sha256()
        for start in (0, size // 2, max(size - _SAMPLE_BYTES, 0)):
            file.seek(start)
            digest.update(file.read(_SAMPLE_BYTES))
        return f"{size}:{digest.hexdigest()[:16]}"
    return ""

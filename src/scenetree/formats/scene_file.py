"""Our own files as a source, so that one folder can be imported into another."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from scenetree._support.errors import FileError
from scenetree._support.files import file_stamp
from scenetree.formats.reading.records import ImageRecord, SourceSearch
from scenetree.formats.report import Report
from scenetree.images.fingerprint import difference
from scenetree.scene import Scene, native

SUFFIXES = (native.SUFFIX,)


def find(path: Path, search: SourceSearch) -> Iterator[ImageRecord]:
    name = path.relative_to(search.root).as_posix().removesuffix(native.SUFFIX)
    read = partial(_read, path, name, search.photos.named(name, path))
    yield ImageRecord(name, read, file_stamp(path), split=native.summary(path).split)


def _read(path: Path, name: str, photo: Path | None, report: Report) -> Scene:
    document = native.read(path)
    if document.image_path is not None and document.image_path.is_file():
        photo = document.image_path
    if photo and document.fingerprint and difference(document.fingerprint, photo) > 1:
        raise FileError(f"{path} was drawn on another photo than {photo}; check its folder first")
    scene = Scene(photo, shape=document.tree.shape, name=name)
    scene.adopt(document.tree)
    return scene

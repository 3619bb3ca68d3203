"""Our own files as a source, so that one folder can be imported into another."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from scenetree._support.files import file_stamp
from scenetree.formats.reading.records import Record, Search
from scenetree.formats.report import Report
from scenetree.scene import Scene, load
from scenetree.scene.native import SUFFIX

SUFFIXES = (SUFFIX,)


def find(path: Path, search: Search) -> Iterator[Record]:
    name = path.relative_to(search.root).as_posix().removesuffix(SUFFIX)
    yield Record(
        name, partial(_read, path, name, search.photos.named(name, path)), file_stamp(path)
    )


def _read(path: Path, name: str, photo: Path | None, report: Report) -> Scene:
    stored = load(path)
    if stored.image_path is not None and stored.image_path.is_file():
        photo = stored.image_path
    scene = Scene(photo, shape=stored.shape, name=name)
    scene.adopt(stored.tree)
    return scene

"""Folders of ``.ann`` files and their photos. `ann` reads and writes one file."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from scenetree._support.errors import FileError
from scenetree.formats.ann import encode_ann, read_ann
from scenetree.formats.reading.records import Record, Search
from scenetree.formats.report import Report
from scenetree.formats.writing.selection import Encoded, Entries, Options, Selection, within
from scenetree.images.reading import image_shape
from scenetree.scene import Scene

SUFFIXES = (".ann",)
HOLDS = frozenset({"tree", "whole scenes only"})


def recognises(path: Path) -> bool:
    return True


def find(path: Path, search: Search) -> Iterator[Record]:
    # The paper's scenes come without photos, but with a contour map of the same size.
    maps = ([path.stem + "_ucm.bmp"], ["ucm", path.stem + "_ucm.bmp"])
    found = (search.photos.descend(folder, name) for folder in path.parents[:2] for name in maps)
    yield search.record_for(path, partial(_read, path, next(filter(None, found), None)))


def _read(path: Path, ucm: Path | None, name: str, photo: Path | None, report: Report) -> Scene:
    if (sized := photo or ucm) is None:
        raise FileError(
            f"{path} stores no size and its photo was not found; "
            "name the photos' folder with images= or --images"
        )
    scene = read_ann(path, image=photo, shape=image_shape(sized), losses=report.losses)
    scene.name = name
    return scene


def spelled(name: str) -> str:
    return name.rstrip("\0 ")


def photo_path(name: str, subset: str) -> str:
    return within(subset, name)


def paths(stem: str, subset: str) -> list[str]:
    return [within(subset, stem + ".ann")]


def encode(selection: Selection) -> Encoded:
    selection.report.regions += sum(not node.virtual for node in selection.tree.descendants())
    content = encode_ann(selection.scene, selection.report.losses)
    return Encoded([content])


def index(entries: Entries, options: Options) -> dict[str, bytes]:
    return {}

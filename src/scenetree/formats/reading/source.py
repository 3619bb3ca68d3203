"""Read the annotations of other tools as scenes."""

import os
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from copy import deepcopy
from os import PathLike
from pathlib import Path
from typing import Any

from scenetree._support.errors import FileError
from scenetree._support.jobs import failure_lines
from scenetree.formats import registry
from scenetree.formats.reading.label_images import Names, read_names
from scenetree.formats.reading.paths import as_path
from scenetree.formats.reading.photos import Photos
from scenetree.formats.reading.records import Record, Search
from scenetree.formats.report import Report, counted
from scenetree.formats.writing.selection import as_classes
from scenetree.scene import Scene, SceneWarning

PathArgument = str | PathLike[str]


class Source:
    """The scenes of a file or a folder, each read when it is reached. `read` makes one.

    It has a length, and can be looped over, indexed and sliced.

    Attributes
    ----------
    format : str
        The one of `READABLE` that the files are in.
    classes : list of str or None
        Every class, in the source's order, where it lists them.
    report : Report
        What the latest loop or index could not carry, and which records failed.
    """

    def __init__(self, path: Path, format: str, records: list[Record], search: Search) -> None:
        self.path, self.format, self.records = path, format, records
        self.classes = search.listed_classes
        self.class_order = self.classes or search.numbered_classes
        self.first_report = search.report
        self.report = deepcopy(search.report)

    def __len__(self) -> int:
        return len(self.records)

    def __getitem__(self, index: int | slice) -> Any:
        """One scene, or a list of some."""
        report = self.report = Report()
        records = self.records[index] if isinstance(index, slice) else [self.records[index]]
        scenes = [record.load(report) for record in records]
        _warn_of_failures(report)
        return scenes if isinstance(index, slice) else scenes[0]

    def __iter__(self) -> Iterator[Scene]:
        report = self.report = Report()
        for scene in self.scenes(report):
            report.images += 1
            report.regions += len(scene.tree.nodes) - 1
            yield scene
        _warn_of_failures(report)

    def scenes(self, report: Report) -> Iterator[Scene]:
        """The scenes that can be read. Raises if there are records, but none of them can.

        :meta private:
        """
        report.include(self.first_report)
        any_read = False
        for record in self.records:
            scene = None
            with report.attempt(record.name):
                scene = record.load(report)
            if scene is not None:
                any_read = True
                yield scene
        if report.failures and not any_read:
            raise FileError(failure_lines(report.failures)[0])

    def __repr__(self) -> str:
        head = f"<{counted(len(self), 'scene')} of {self.format} in {self.path}>"
        return f"{head}\n{self.report!r}" if self.report.images or self.report.failures else head


def _warn_of_failures(report: Report) -> None:
    if report.failures:
        first = failure_lines(report.failures)[0]
        message = f"{counted(len(report.failures), 'record')} failed; see .report. {first}"
        warnings.warn(message, SceneWarning, stacklevel=3)


def read(
    path: PathArgument,
    format: str | None = None,
    *,
    images: PathArgument | None = None,
    classes: Sequence[str] | PathArgument | None = None,
    nest: bool = False,
) -> Source:
    """Read another tool's annotations.

    Parameters
    ----------
    path : path
        A file, or a folder with its subfolders.
    format : str, optional
        One of `READABLE`. By default the files' content tells.
    images : path, optional
        The folder of photos, if it is not where the format's tools keep it.
    classes : list of str or path, optional
        The names of class numbers, from 0, for YOLO, label PNGs and Pascal VOC.
    nest : bool
        Make each region a part of the smallest one that contains it.

    Returns
    -------
    Source
        An iterable of scenes. A bad record costs only itself, and is named in its `report`.
    """
    return open_source(path, format, photos_in(images), classes, nest)


def photos_in(images: PathArgument | None, fallback: Path | None = None) -> Photos:
    if images is None:
        return Photos(fallback=fallback)
    if not (folder := as_path(images, "images").resolve()).is_dir():
        raise FileError(f"There is no folder {folder}.")
    return Photos(folder)


def open_source(
    path: PathArgument,
    format: str | None,
    photos: Photos,
    classes: Sequence[str] | PathArgument | None,
    nest: bool,
) -> Source:
    path = as_path(path, "path")
    path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    if path.suffix.lower() in (".yaml", ".yml") and path.is_file():
        path, format, classes = path.parent, format or "yolo", classes or path
    format, files = registry.detect(path, format)
    search = Search(_common_folder(files), photos, _class_names(classes))
    find = registry.module_of(format).find
    by_file: dict[Path, list[Record]] = {}
    for file in files:
        with search.report.attempt(str(file)):
            by_file[file] = list(find(file, search))
    records = [record for found in by_file.values() for record in found]
    if not records and search.report.failures:
        raise FileError(failure_lines(search.report.failures)[0])
    if search.listed_classes is not None:
        _keep_names_apart(by_file, search.root)
    for record in records:
        record.nest = nest
    return Source(path, format, records, search)


def _class_names(classes: Sequence[str] | PathArgument | None) -> Names | None:
    if isinstance(classes, str | PathLike):
        return read_names(as_path(classes, "classes"))
    return None if classes is None else dict(enumerate(as_classes(classes)))


def _common_folder(files: list[Path]) -> Path:
    return Path(os.path.commonpath({file.parent for file in files}))


def _keep_names_apart(by_file: dict[Path, list[Record]], root: Path) -> None:
    """Where the files of several subsets use the same image names, give each its own folder."""
    uses = Counter(name for found in by_file.values() for name in {each.name for each in found})
    if max(uses.values(), default=1) > 1:
        for file, found in by_file.items():
            folder = file.parent if file.parent != root else root / file.stem
            for record in found:
                record.name = f"{folder.relative_to(root).as_posix()}/{record.name}"
                record.renamed = True

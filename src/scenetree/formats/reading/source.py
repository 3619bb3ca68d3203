"""Read the annotations of other tools as scenes."""

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache, lru_cache
from os import PathLike
from pathlib import Path
from typing import Any, Literal
from uuid import uuid4

from scenetree._support.errors import FileError, SceneError
from scenetree._support.jobs import failure_lines
from scenetree.formats import registry
from scenetree.formats.reading.class_tables import ClassTable, read_table
from scenetree.formats.reading.detection import detect, no_annotations
from scenetree.formats.reading.paths import as_path
from scenetree.formats.reading.photos import ANNOTATION_FOLDERS, Photos, common_folder
from scenetree.formats.reading.records import ImageRecord, Sheet, SourceSearch
from scenetree.formats.report import BAD_INPUT, Report, counted
from scenetree.formats.splits import split_in, split_named
from scenetree.formats.writing.selection import as_classes
from scenetree.images.reading import image_header
from scenetree.scene import Scene, SceneWarning

PathArgument = str | PathLike[str]

_EXIF_PROOFS = 20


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

    def __init__(
        self, path: Path, format: str, records: list[ImageRecord], search: SourceSearch
    ) -> None:
        self.path, self.format, self.records = path, format, records
        self.listed = list(search.listed.values())
        self.classes = list(search.listed) if search.lists_all else None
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
    values: Literal["numbers", "colors", "instances"] | None = None,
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
        The names of class numbers from 0, or a class table, for YOLO, label images and Pascal VOC.
    values : {"numbers", "colors", "instances"}, optional
        What the pixels of label images stand for. By default the table and the files tell.
    nest : bool
        Make each region a part of the smallest one that contains it.

    Returns
    -------
    Source
        An iterable of scenes. A bad record costs only itself, and is named in its `report`.
    """
    return open_source(path, format, images, classes, values, nest)


def open_source(
    path: PathArgument,
    format: str | None,
    images: PathArgument | None,
    classes: Sequence[str] | PathArgument | None,
    values: str | None,
    nest: bool,
    fallback: Path | None = None,
) -> Source:
    """`read`, which also looks for photos in the folder `fallback`."""
    path = as_path(path, "path")
    path = path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    folder = None if images is None else as_path(images, "images").resolve()
    if folder is not None and not folder.is_dir():
        raise FileError(f"There is no folder {folder}.")
    if values not in (None, "numbers", "colors", "instances"):
        raise SceneError(f'values is "numbers", "colors" or "instances", not {values!r}.')
    if isinstance(classes, str | PathLike):
        table: ClassTable | None = read_table(as_path(classes, "classes"))
    else:
        table = None if classes is None else ClassTable.of_names(as_classes(classes))
    request = _Request(path, format, folder, fallback, values, table)
    records, search = request.records()
    for record in records:
        record.nest, record.ignores_exif = nest, request.ignores_exif
    return Source(path, search.format, records, search)


@dataclass(frozen=True)
class _Request:
    """All that opens a source. It is small, so a worker that needs the other records gets this."""

    path: Path
    format: str | None
    images: Path | None
    fallback: Path | None
    values: str | None
    table: ClassTable | None = field(compare=False)
    token: int = field(default_factory=lambda: uuid4().int)

    def records(self) -> tuple[list[ImageRecord], SourceSearch]:
        format, files, unknown = detect(self.path, self.format)
        photos = Photos(self.images, None if self.images else self.fallback)
        search = SourceSearch(
            self.path, common_folder(files), photos, format, self.table, self.values
        )
        search.unknown = unknown
        reader = registry.module_of(format)
        if hasattr(reader, "find_all"):
            by_file = reader.find_all(files, search)
        else:
            by_file = search.each(files, reader.find)
        records = [record for found in by_file.values() for record in found]
        if not records and search.report.failures:
            raise FileError(failure_lines(search.report.failures)[0])
        if not by_file:
            raise no_annotations(self.path, unknown)
        search.report.lose("files in no known format passed over", len(unknown))
        _note_origins(by_file, search)
        if search.lists_all:
            _keep_names_apart(by_file, search.root)
        _keep_photos_apart(records)
        return records, search

    def ignores_exif(self) -> bool | None:
        return _ignores_exif(self)


@lru_cache(1)
def _ignores_exif(request: _Request) -> bool | None:
    """What the images with a quarter turn prove of the source's tool, if they agree."""
    proofs: list[bool] = []
    for record in request.records()[0]:
        with suppress(*BAD_INPUT):
            if record.photo is None or image_header(Path(record.photo))[1] > 4:
                sheet = record.read(Report())
                if isinstance(sheet, Sheet) and sheet.ignores_exif is not None:
                    proofs.append(sheet.ignores_exif)
        if len(proofs) == _EXIF_PROOFS:
            break
    return proofs[0] if len(set(proofs)) == 1 else None


def _note_origins(by_file: dict[Path, list[ImageRecord]], search: SourceSearch) -> None:
    """Give each record its file, and the split that a folder or that file is named after."""
    top = search.top
    around = _split_beside_others(top.parent if top.name.lower() in ANNOTATION_FOLDERS else top)
    lists_images = getattr(registry.module_of(search.format), "LISTS_IMAGES", False)

    @cache
    def of_folder(folder: Path) -> str | None:
        if folder == top or not folder.is_relative_to(top):
            return None
        return of_folder(folder.parent) or split_named(folder.name) or _split_beside_others(folder)

    for file, records in by_file.items():
        named = of_folder(file.parent)
        if lists_images and not named:
            # Anyone may call a file test.json.
            named = None if file.stem.isalpha() else split_named(file.stem)
            named = named or _split_beside_others(file)
        for record in records:
            record.file = record.file or file
            record.split = record.split or named or around


def _split_beside_others(path: Path) -> str | None:
    """The split in a name, if a name beside it differs only in being another's."""
    own, words = split_in(path.stem)
    beside = (split_in(each.stem) for each in path.parent.glob("*")) if own else ()
    return own if any(s not in (None, own) and others == words for s, others in beside) else None


def _keep_photos_apart(records: list[ImageRecord]) -> None:
    """Where different photos would get one name, all keep the folders that they are in."""
    photos = [(record, str(record.photo)) for record in records if record.photo]
    if len({(record.name, photo) for record, photo in photos}) > len({r.name for r, _ in photos}):
        root = common_folder(Path(photo) for _, photo in photos)
        for record, photo in photos:
            record.name, record.renamed = Path(photo).relative_to(root).as_posix(), True


def _keep_names_apart(by_file: dict[Path, list[ImageRecord]], root: Path) -> None:
    """Where the files of several subsets use the same image names, give each its own folder."""
    uses = Counter(name for found in by_file.values() for name in {each.name for each in found})
    if max(uses.values(), default=1) > 1:
        for file, found in by_file.items():
            folder = file.parent if file.parent != root else root / file.stem
            for record in found:
                record.name = f"{folder.relative_to(root).as_posix()}/{record.name}"
                record.renamed = True

"""One run of an export: names and subsets, the work on each image, and the files that list all."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from scenetree._support.checkpoint import Checkpoint
from scenetree._support.errors import FileError, SceneError
from scenetree._support.files import make_folder, most_private, write_atomically
from scenetree._support.jobs import failure_lines, run_jobs
from scenetree.formats import bulk, registry
from scenetree.formats.reading.class_tables import ListedClass
from scenetree.formats.reading.paths import as_path, write_inside
from scenetree.formats.reading.records import ImageRecord, spread
from scenetree.formats.report import BAD_INPUT, Report, counted
from scenetree.formats.splits import subsets_of
from scenetree.formats.writing.file_names import file_names
from scenetree.formats.writing.journal import Journal
from scenetree.formats.writing.photo_files import exported_photo, is_turned
from scenetree.formats.writing.selection import (
    Entries,
    ImageEntries,
    Options,
    RegionSelection,
    as_classes,
    is_crowd,
    stem_of,
)
from scenetree.scene import Scene
from scenetree.scene.tree import ROOT

_ONE_FILE = {".json": "coco", ".xml": "cvat"}
_CHECKPOINT = ".scenetree-export-progress.jsonl"
_STEPS_AN_IMAGE = 150
_IMAGES_SEARCHED_FOR_CROWDS = 100
_FEW_UNNAMED = 10


class _ExportTask(NamedTuple):
    record: ImageRecord
    name: str
    subset: str
    images: int

    @property
    def key(self) -> str:
        return f"{self.subset}/{self.name}"


class _ExportedImage(msgspec.Struct, gc=False):
    files: list[str]
    entries: list[str]
    image_id: int | None
    regions: int
    losses: dict[str, int]
    failures: dict[str, str]


@dataclass(frozen=True)
class Export:
    """Where and how to write. Calling it exports one image, in whichever process."""

    target: Path
    format: str
    options: Options
    photos: bool
    keep_gps: bool
    started_ns: int | None = None

    @classmethod
    def checked(
        cls,
        target: str | PathLike[str],
        format: str | None,
        classes: Iterable[str] | None = None,
        masks: Literal["visible", "full"] | None = None,
        level: int | None = None,
        polygons: bool | None = None,
        photos: bool = True,
        crowds: Literal["objects", "omit"] | None = None,
        keep_gps: bool = False,
    ) -> "Export":
        """Refuse choices that the format cannot follow."""
        path = as_path(target, "target")
        format = format or _ONE_FILE.get(path.suffix.lower(), "coco")
        holds = registry.module_of(format, registry.WRITABLE).HOLDS
        if masks not in (None, "visible", "full"):
            raise SceneError(f'masks is "visible" or "full", not {masks!r}.')
        if crowds not in (None, "objects", "omit"):
            raise SceneError(f'crowds is "objects" or "omit", not {crowds!r}.')
        if not (level is None or (isinstance(level, Integral) and level >= 1)):
            raise SceneError(f"level is a whole number; levels count from 1. Got {level!r}.")
        if "whole scenes only" in holds and (level or masks == "visible"):
            raise SceneError(f"The format {format} holds whole trees with their full masks.")
        if masks == "full" and not holds & {"full masks", "whole scenes only"}:
            raise SceneError(f"The format {format} has one label a pixel, so only visible masks.")
        if polygons and "polygons" not in holds:
            raise SceneError(f"The format {format} is written as masks, not polygons.")
        if polygons is None:
            # CVAT takes masks in a task's annotations, and drops them from a project's data set.
            polygons = format == "coco" or (format == "cvat" and not _is_one_file(path))
        chosen = () if classes is None else tuple(filter(str.strip, as_classes(classes)))
        options = Options(tuple(dict.fromkeys(chosen)), masks or "visible", level, polygons, crowds)
        return cls(path, format, options, photos, keep_gps)

    @property
    def writer(self) -> Any:
        return registry.module_of(self.format, registry.WRITABLE)

    @cached_property
    def is_one_file(self) -> bool:
        return _is_one_file(self.target)

    def check_names(self, names: Counter[str]) -> None:
        """Refuse to go on if most regions, whose names are counted, would be left out unasked."""
        if classes := self.options.classes:
            if names and set(classes).isdisjoint(names):
                wanted = " or ".join(map(repr, classes[:5])) + " or the others" * (len(classes) > 5)
                raise SceneError(f"Nothing was written: no region is called {wanted}.")
            return
        unnamed, total = sum(n for name, n in names.items() if not name.strip()), names.total()
        is_most = 2 * unnamed > total and unnamed >= min(total, _FEW_UNNAMED)
        if is_most and "unnamed regions" not in self.writer.HOLDS:
            raise SceneError(
                f"Nothing was written: {unnamed:,} of {counted(total, 'region')} have no name, and "
                'would be left out. Name them, as with rename("", "thing"), or choose what to '
                "write with classes= or --classes."
            )

    def with_classes(self, names: Iterable[str], listed: Iterable[ListedClass]) -> "Export":
        """With a source's or a folder's classes in the order of their numbers."""
        classes = tuple(dict.fromkeys(filter(str.strip, names)))
        unnamed = "unnamed regions" in self.writer.HOLDS
        options = replace(self.options, classes=classes, listed=tuple(listed), unnamed=unnamed)
        return replace(self, options=options)

    def run(
        self,
        records: Sequence[ImageRecord],
        report: Report,
        val: float,
        seed: int,
        overwrite: bool,
        executor: Executor | None,
        progress: bool,
    ) -> Report:
        """Export every record, and add to the report."""
        self._check(records, val, overwrite)
        tasks = self._plan(records, val, seed, report)
        spelled = getattr(self.writer, "spelled", str)
        changed = sum(spelled(name) != name for name in self.options.classes)
        report.lose("class names respelled, since the format cannot hold them", changed)
        private = most_private({record.file for record in records if record.file})
        if self.is_one_file:
            finished = {t.key: image for t, image in self._work(tasks, report, executor, progress)}
            (content,) = self._index(tasks, finished, report).values()
            make_folder(self.target.parent)
            write_atomically(self.target, content, durable=False, like=private)
            return report

        journal = Journal(self.target, overwrite)
        lists = self.writer.index({task.subset: [] for task in tasks}, self.options)
        journal.begin([*(path for task in tasks for path in self._paths(task)), *lists])
        inputs = {task.key: task.record.inputs for task in tasks if task.record.stamp}
        job = self.format, self.options, self.photos, self.keep_gps
        checkpoint = Checkpoint(job, inputs, _ExportedImage, self.target / _CHECKPOINT)
        finished = dict(checkpoint.results)
        dated = replace(self, started_ns=journal.started_ns)
        unfinished = [task for task in tasks if task.key not in finished]
        for task, image in dated._work(unfinished, report, executor, progress):
            finished[task.key] = image
            if task.key in inputs:
                checkpoint.add(task.key, image, map(self.target.joinpath, image.files))
        lists = self._index(tasks, finished, report)
        dated._write(lists, private)
        journal.complete({path for image in finished.values() for path in image.files}, lists)
        checkpoint.discard()
        return report

    def _check(self, records: Sequence[ImageRecord], val: float, overwrite: bool) -> None:
        if not records:
            raise SceneError("There is nothing to export.")
        if "no crowds" in self.writer.HOLDS and self.options.crowds is None:
            self._check_crowds(records)
        if not self.is_one_file:
            return
        if _ONE_FILE[self.target.suffix.lower()] != self.format or val:
            what = "A split" if val else f"The format {self.format}"
            raise SceneError(f"{what} needs a folder, not the file {self.target.name}.")
        if self.target.exists() and not overwrite:
            raise FileError(f"{self.target} exists. Pass overwrite=True or --overwrite.")

    def _check_crowds(self, records: Sequence[ImageRecord]) -> None:
        crowds: list[bool] = []
        for record in spread(records)[:_IMAGES_SEARCHED_FOR_CROWDS]:
            with suppress(*BAD_INPUT):
                nodes = record.load(Report()).tree.descendants()
                crowds += [is_crowd(node) for node in nodes if node.name in self.options.numbers]
        if 2 * sum(crowds) > len(crowds):
            raise SceneError(
                f"Nothing was written: most regions are crowds, which {self.format} cannot hold. "
                'CVAT calls every mask a crowd. Pass crowds="objects" or --crowds objects to '
                'write them as objects, or "omit" to leave them out.'
            )

    def _plan(
        self, records: Sequence[ImageRecord], val: float, seed: int, report: Report
    ) -> list[_ExportTask]:
        """Give each image a subset, and a name that no other's files can collide with."""
        stated = [record.name or f"scene-{number}" for number, record in enumerate(records, 1)]
        # Namesakes may come from different splits.
        splits = {(name, record.split) for name, record in zip(stated, records, strict=True)}
        uses = Counter(name for name, _ in splits)
        keys = [
            name if uses[name] == 1 else f"{name} {record.split}"
            for name, record in zip(stated, records, strict=True)
        ]
        by_key = subsets_of({k: r.split for k, r in zip(keys, records, strict=True)}, val, seed)
        subsets = [by_key[key] for key in keys]
        if val and any(record.split == "val" for record in records):
            kept = sum(record.split is not None for record in records)
            report.lose("images kept in the split that they came with, whatever val is", kept)
        if self.is_one_file:
            apart = len(subsets) - max(Counter(subsets).values())
            report.lose("images of other splits written into the same file", apart)
            subsets = [""] * len(subsets)
        names = file_names(zip(stated, subsets, strict=True), self.writer, report)
        return [
            _ExportTask(record, name, subset, len(records))
            for record, name, subset in zip(records, names, subsets, strict=True)
        ]

    def _work(
        self, tasks: list[_ExportTask], report: Report, executor: Executor | None, progress: bool
    ) -> Iterator[tuple[_ExportTask, _ExportedImage]]:
        title = "Exporting" if progress else None
        for outcome in run_jobs(self, tasks, executor=executor, progress=title, chunk_size=None):
            if outcome.error is None:
                yield outcome.item, outcome.result
            else:
                report.fail(outcome.item.record.name, outcome.error)

    def _index(
        self, tasks: list[_ExportTask], finished: dict[str, _ExportedImage], report: Report
    ) -> dict[str, Any]:
        subsets: dict[str, list[_ExportedImage]] = {}
        for task in tasks:
            if image := finished.get(task.key):
                subsets.setdefault(task.subset, []).append(image)
                report.include(Report(1, image.regions, image.losses, image.failures))  # type: ignore[arg-type]
        if not subsets:
            raise FileError(f"No image could be exported. {failure_lines(report.failures)[0]}")
        report.splits = {subset: len(images) for subset, images in subsets.items() if subset}
        entries: Entries = {s: list(self._numbered(each, report)) for s, each in subsets.items()}
        return self.writer.index(entries, self.options)

    def _numbered(self, images: list[_ExportedImage], report: Report) -> Iterator[ImageEntries]:
        """Each image keeps the id that it came with, unless an earlier one has it."""
        unclaimed = {image.image_id for image in images if image.image_id is not None}
        fresh = count(max(unclaimed, default=0) + 1)
        for image in images:
            if (id := image.image_id) is not None and id in unclaimed:
                unclaimed.remove(id)
                yield ImageEntries(id, image.entries)
                continue
            if id is not None and "ids" in self.writer.HOLDS:
                report.lose("image ids changed, since another image has the same")
            yield ImageEntries(next(fresh), image.entries)

    def _paths(self, task: _ExportTask) -> list[str]:
        """An image's own files, then its photo."""
        photo = [self.writer.photo_path(task.name, task.subset)] if self.photos else []
        return [*self.writer.paths(stem_of(task.name), task.subset), *photo]

    def __call__(self, task: _ExportTask) -> _ExportedImage:
        bulk.compiled.expect(_STEPS_AN_IMAGE * task.images)
        writer, report = self.writer, Report()
        scene = task.record.load(report)
        selection = RegionSelection(scene, task.name, task.subset, self.options, report)
        encoded = writer.encode(selection)
        selection.count_losses(writer.HOLDS)
        files = [] if self.is_one_file else self._paths(task)
        if files:
            self._write(dict(zip(files, encoded.files, strict=False)), task.record.file)
        if files and self.photos and not self._write_photo(scene, files[-1], report):
            report.lose("images written without a photo")
            files.pop()
        elif not (files and self.photos) and is_turned(scene):
            report.lose(
                "photos not copied, whose EXIF orientation must be applied to fit the masks"
            )
        image_id = selection.tree[ROOT].attributes.get("image_id", task.record.image_id)
        return _ExportedImage(
            files, encoded.entries, image_id, report.regions, dict(report.losses), report.failures
        )

    def _write_photo(self, scene: Scene, name: str, report: Report) -> bool:
        source, copy = scene.image_path, self.target / name
        if source and copy.exists() and source.exists() and copy.samefile(source):
            return True
        if (photo := exported_photo(scene, name, self.keep_gps, report)) is not None:
            self._write({name: getattr(self.writer, "mended_photo", bytes)(photo)}, source)
        return photo is not None

    def _write(self, files: dict[str, Any], like: Path | None) -> None:
        for name, content in files.items():
            write_inside(self.target, name, content, like, self.started_ns)


def _is_one_file(target: Path) -> bool:
    return target.suffix.lower() in _ONE_FILE and not target.is_dir()

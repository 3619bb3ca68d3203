"""One run of an export: names and subsets, the work on each image, and the files that list all."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from os import PathLike
from pathlib import Path
from typing import Any, Literal, NamedTuple

from scenetree._support.errors import FileError, SceneError
from scenetree._support.files import file_stamp, write_atomically
from scenetree._support.jobs import failure_lines, run_jobs
from scenetree.formats import bulk, registry
from scenetree.formats.reading.paths import as_path, write_inside
from scenetree.formats.reading.records import Record
from scenetree.formats.report import Report
from scenetree.formats.writing.file_names import file_names
from scenetree.formats.writing.journal import Finished, Journal
from scenetree.formats.writing.photo_files import orientation, upright_photo
from scenetree.formats.writing.selection import Entries, Options, Selection, as_classes, stem_of
from scenetree.formats.writing.splits import split
from scenetree.scene import Scene

_ONE_FILE = {".json": "coco", ".xml": "cvat"}
_STEPS_AN_IMAGE = 40


class _Task(NamedTuple):
    record: Record
    name: str
    subset: str
    key: str
    images: int


@dataclass(frozen=True)
class Export:
    """Where and how to write. Calling it exports one image, in whichever process."""

    target: Path
    format: str
    options: Options
    photos: bool
    started_ns: int | None = None

    @classmethod
    def checked(
        cls,
        target: str | PathLike[str],
        format: str | None,
        classes: Iterable[str],
        masks: Literal["visible", "full"] | None,
        level: int | None,
        polygons: bool,
        photos: bool,
    ) -> "Export":
        """Refuse choices that the format cannot follow."""
        path = as_path(target, "target")
        format = format or _ONE_FILE.get(path.suffix.lower(), "coco")
        holds = registry.module_of(format, registry.WRITABLE).HOLDS
        if masks not in (None, "visible", "full"):
            raise SceneError(f'masks is "visible" or "full", not {masks!r}.')
        if not (level is None or (isinstance(level, Integral) and level >= 1)):
            raise SceneError(f"level is a whole number; levels count from 1. Got {level!r}.")
        if "whole scenes only" in holds and (level or masks == "visible"):
            raise SceneError(f"The format {format} holds whole trees with their full masks.")
        if masks == "full" and not holds & {"full masks", "whole scenes only"}:
            raise SceneError(f"The format {format} has one label a pixel, so only visible masks.")
        if polygons and "polygons" not in holds:
            raise SceneError(f"The format {format} is written as masks, not polygons.")
        options = Options(
            tuple(dict.fromkeys(as_classes(classes))), masks or "visible", level, polygons
        )
        return cls(path, format, options, photos)

    @property
    def writer(self) -> Any:
        return registry.module_of(self.format, registry.WRITABLE)

    @cached_property
    def is_one_file(self) -> bool:
        return self.target.suffix.lower() in _ONE_FILE and not self.target.is_dir()

    def run(
        self,
        records: Sequence[Record],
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
        self._count_respelled(report)
        if self.is_one_file:
            lists = self._index(tasks, self._work(tasks, report, executor, progress), report)
            self.target.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self.target, *lists.values(), durable=False)
            return report

        journal = Journal(self.target, overwrite)
        resumed = (journal.resume(task.key) for task in tasks if task.record.stamp)
        finished = {image.key: image for image in resumed if image}
        journal.claim(path for task in tasks for path in self._paths(task))
        journal.claim(self.writer.index({task.subset: [] for task in tasks}, self.options))
        dated = replace(self, started_ns=journal.started_ns)
        with journal.recording(finished.values()) as note:
            unfinished = [task for task in tasks if task.key not in finished]
            finished |= dated._work(unfinished, report, executor, progress, note)
        lists = self._index(tasks, finished, report)
        dated._write(lists)
        journal.complete({path for image in finished.values() for path in image.files}, lists)
        return report

    def _work(
        self,
        tasks: list[_Task],
        report: Report,
        executor: Executor | None,
        progress: bool,
        note: Callable[[Finished], object] = id,
    ) -> dict[str, Finished]:
        title = "Exporting" if progress else None
        finished = {}
        for outcome in run_jobs(self, tasks, executor=executor, progress=title, chunk_size=None):
            if outcome.error is None:
                finished[outcome.item.key] = outcome.result
                note(outcome.result)
            else:
                report.fail(outcome.item.record.name, outcome.error)
        return finished

    def _index(
        self, tasks: list[_Task], finished: dict[str, Finished], report: Report
    ) -> dict[str, bytes]:
        entries: Entries = {}
        for task in tasks:
            if image := finished.get(task.key):
                entries.setdefault(task.subset, []).append(image.entries)
                report.include(Report(1, image.regions, image.losses, image.failures))  # type: ignore[arg-type]
        if not entries:
            raise FileError(f"No image could be exported. {failure_lines(report.failures)[0]}")
        return self.writer.index(entries, self.options)

    def _paths(self, task: _Task) -> list[str]:
        """An image's own files, then its photo."""
        photo = [self.writer.photo_path(task.name, task.subset)] if self.photos else []
        return [*self.writer.paths(stem_of(task.name), task.subset), *photo]

    def _check(self, records: Sequence[Record], val: float, overwrite: bool) -> None:
        if not records:
            raise SceneError("There is nothing to export.")
        if not self.is_one_file:
            return
        if _ONE_FILE[self.target.suffix.lower()] != self.format or val:
            what = "A split" if val else f"The format {self.format}"
            raise SceneError(f"{what} needs a folder, not the file {self.target.name}.")
        if self.target.exists() and not overwrite:
            raise FileError(f"{self.target} exists. Pass overwrite=True or --overwrite.")

    def _plan(
        self, records: Sequence[Record], val: float, seed: int, report: Report
    ) -> list[_Task]:
        """Give each image a subset, and a name that no other's files can collide with."""
        stated = [record.name or f"scene-{number}" for number, record in enumerate(records, 1)]
        subsets = split(stated, val, seed) if val else {}
        suffix = ".jpg" if "photos as .jpg" in self.writer.HOLDS else None
        names = file_names(stated, suffix, bool(self.writer.paths("", "")), report)
        settings = hashlib.sha256(ascii((self.format, self.options, self.photos)).encode())
        prefix, tasks = settings.hexdigest()[:16], []
        for record, was, name in zip(records, stated, names, strict=True):
            subset = subsets.get(was, "")
            # An export to one file never resumes, and need not look at every photo.
            photo = record.photo and not self.is_one_file and file_stamp(Path(record.photo))
            key = f"{prefix} {subset} {name} {record.nest} {record.stamp} {photo}"
            tasks.append(_Task(record, name, subset, key, len(records)))
        return tasks

    def _count_respelled(self, report: Report) -> None:
        spelled = getattr(self.writer, "spelled", str)
        changed = sum(spelled(name) != name for name in self.options.classes)
        report.lose("class names respelled, since the format cannot hold them", changed)

    def __call__(self, task: _Task) -> Finished:
        bulk.compiled.expect(_STEPS_AN_IMAGE * task.images)
        writer, report = self.writer, Report()
        scene = task.record.load(report)
        selection = Selection(scene, task.name, self.options, report)
        encoded = writer.encode(selection)
        selection.count_losses(writer.HOLDS)
        files = [] if self.is_one_file else self._paths(task)
        if files:
            self._write(dict(zip(files, encoded.files, strict=False)))
        if files and self.photos and not self._write_photo(scene, files[-1], report):
            report.lose("images written without a photo")
            files.pop()
        elif not (files and self.photos) and orientation(scene) != 1:
            report.lose(
                "photos not copied, whose EXIF orientation must be applied to fit the masks"
            )
        return Finished(
            task.key,
            files,
            encoded.entries,
            report.regions,
            dict(report.losses),
            report.failures,
        )

    def _write_photo(self, scene: Scene, name: str, report: Report) -> bool:
        source, copy = scene.image_path, self.target / name
        if source and copy.exists() and source.exists() and copy.samefile(source):
            return True
        if (photo := upright_photo(scene, name, report)) is not None:
            self._write({name: photo})
        return photo is not None

    def _write(self, files: dict[str, bytes]) -> None:
        for name, content in files.items():
            write_inside(self.target, name, content, self.started_ns)

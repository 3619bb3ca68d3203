"""Many annotation files at once: listing them, and reading or editing them without their images."""

import os
from collections.abc import Callable, Container
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from scenetree._support.files import write_atomically
from scenetree._support.jobs import describe, run_jobs
from scenetree.formats import bulk
from scenetree.formats.report import Report
from scenetree.scene import FileError, native
from scenetree.scene.tree import Tree
from scenetree.storage import autosave, store, versions
from scenetree.storage.annotation_file import AnnotationFile
from scenetree.storage.folder import Folder

# Changes the tree of the named image, and says in how many regions.
Edit = Callable[[str, Tree], int]

_FILES_PER_LOCK = 50
# A disk makes many files durable in little more time than one.
_WRITERS = 16


class Saved(NamedTuple):
    """Where an image's latest annotation is, and text that changes whenever that file does."""

    path: str
    stamp: str


def saved_annotations(folder: Folder) -> dict[str, Saved]:
    """The file of each annotated image, by the image's name, or the spare that stands in for it.

    Edits that this kernel has yet to save are saved first.
    """
    autosave.flush()
    saved = {}
    waiting = [(os.fspath(folder.annotations), "")] if folder.annotations.is_dir() else []
    while waiting:
        parent, prefix = waiting.pop()
        if not os.access(parent, os.R_OK):
            continue
        with os.scandir(parent) as entries:
            for entry in entries:
                name = entry.name
                if name[0] == "." or name == "__MACOSX":
                    continue
                if entry.is_dir(follow_symlinks=False):
                    waiting.append((entry.path, f"{prefix}{name}/"))
                elif name.endswith(native.SUFFIX) and entry.is_file():
                    stat = entry.stat()
                    stamp = f"{stat.st_mtime_ns} {stat.st_ctime_ns} {stat.st_size} {stat.st_ino}"
                    saved[prefix + name.removesuffix(native.SUFFIX)] = Saved(entry.path, stamp)
    return saved | {n: Saved(str(spare), spare.name) for n, spare in folder.spare_files().items()}


def read_document(path: Path) -> native.Document:
    return native.decode(native.read_bytes(path), path, bulk.read_counts)


def editable(path: Path) -> AnnotationFile:
    """A file's live scene if the kernel has one, or else one that saves in the same safe way."""
    if (live := store.live_annotation(path)) is not None:
        live.refresh()
        return live
    content = native.read_bytes(path)
    return AnnotationFile(path, native.decode(content, path, bulk.read_counts), content)


def edit_files(folder: Folder, images: list[str], edit: Edit, action: str, title: str) -> Report:
    """Make an edit that cannot break the scene's rules, and that the caller can take back.

    In a live scene it is one undo step. Of other files no earlier version is kept.
    """
    by_folder: dict[Path, list[str]] = {}
    for image in images:
        by_folder.setdefault(folder.annotation_path(image).parent, []).append(image)
    groups = [
        siblings[start : start + _FILES_PER_LOCK]
        for siblings in by_folder.values()
        for start in range(0, len(siblings), _FILES_PER_LOCK)
    ]
    report, job = Report(), partial(_edit_group, folder, folder.spare_files(), edit, action)
    # Live scenes are in this process.
    for outcome in run_jobs(job, groups, progress=title, unit="group", threads=True):
        if outcome.error is None:
            report.include(outcome.result)
        else:
            report.failures |= dict.fromkeys(outcome.item, outcome.error)
    return report


def _edit_group(
    folder: Folder, spared: Container[str], edit: Edit, action: str, images: list[str]
) -> Report:
    report, counts, rewritten = Report(), {}, {}
    for image in images:
        path = folder.annotation_path(image)
        with report.attempt(image):
            live = folder.open(image) if image in spared else store.live_annotation(path)
            if live is None:
                before = native.read_bytes(path)
                document = native.decode(before, path, bulk.read_counts)
                counts[image] = edit(image, document.tree)
                rewritten[image] = path, before, native.encode(document, path)
            else:
                live.refresh()
                with live.scene.history.edit(action):
                    counts[image] = edit(image, live.scene.tree)
                live.flush()
    with versions.folder_lock(path), ThreadPoolExecutor(_WRITERS) as pool:
        writes = {image: pool.submit(_replace, *change) for image, change in rewritten.items()}
    report.failures |= {i: describe(e) for i, write in writes.items() if (e := write.exception())}
    done = [count for image, count in counts.items() if count and image not in report.failures]
    report.images, report.regions = len(done), sum(done)
    return report


def _replace(path: Path, before: bytes, after: bytes) -> None:
    if native.read_bytes(path) != before:
        raise FileError(f"{path} was changed elsewhere meanwhile, so it was left alone. Try again.")
    if after != before:
        write_atomically(path, after)

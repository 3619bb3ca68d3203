"""Bring another tool's annotations into a folder, without overwriting any that it has."""

import filecmp
from concurrent.futures import Executor
from functools import partial
from pathlib import Path
from typing import NamedTuple

from scenetree._support.jobs import run_jobs
from scenetree.formats import bulk
from scenetree.formats.reading.embedded import EmbeddedScene
from scenetree.formats.reading.paths import inside, safe_name, write_inside
from scenetree.formats.reading.records import Record
from scenetree.formats.reading.source import Source
from scenetree.formats.report import Report
from scenetree.scene import FileError, Scene, native
from scenetree.scene.tree import ROOT
from scenetree.storage import autosave, classes, store, versions
from scenetree.storage.annotation_file import read_if_present
from scenetree.storage.folder import Folder
from scenetree.storage.scene_files import editable

_SUBSETS = ("train", "val", "valid", "validation", "test")


class _Converted(NamedTuple):
    """One image, ready to be stored. `photo` is what must be copied in, if anything."""

    name: str
    content: bytes
    photo: Path | bytes | None
    report: Report


def import_source(
    folder: Folder,
    source: Source,
    done: bool,
    overwrite: bool,
    executor: Executor | None,
    progress: bool,
) -> Report:
    """Workers read the records. This process stores them, so the first claim on an image wins."""
    autosave.flush()
    report = Report()
    report.include(source.first_report)
    stored: set[str] = set()
    for outcome in run_jobs(
        partial(_convert, folder.root, folder.annotations, done),
        source.records,
        executor=executor,
        progress="Importing" if progress else None,
        chunk_size=None,
    ):
        if outcome.error is not None:
            report.fail(outcome.item.name, outcome.error)
        elif (image := outcome.result).name in stored:
            report.lose("further annotations of one image left out")
        else:
            with report.attempt(image.name):
                _store_photo(folder, image)
                _store_annotation(folder, image, overwrite)
                stored.add(image.name)
                report.include(image.report)
    if stored and source.class_order:
        classes.number_classes(folder, source.class_order, in_order=True)
    return report


def _convert(root: Path, annotations: Path, done: bool, record: Record) -> _Converted:
    report = Report(images=1)
    scene = record.load(report)
    tree, found = scene.tree, scene.image_path
    report.regions = len(tree.nodes) - 1
    photo: Path | bytes | None = scene.photo if isinstance(scene, EmbeddedScene) else found
    name = safe_name(scene.name)
    if found is not None and found.is_relative_to(root):
        name, photo = found.relative_to(root).as_posix(), None
    elif found is not None:
        name = _name_in(root, name[: name.rfind("/") + 1] + found.name, found)
    elif photo is None:
        report.lose("images whose photo was not found")
    if done:
        tree.update(ROOT, attributes={"done": True})
    bulk.encode([node.mask for id, node in tree.nodes.items() if id != ROOT])
    document = native.Document(tree, root / name)
    content = native.encode(document, annotations / (name + native.SUFFIX))
    return _Converted(name, content, photo, report)


def _name_in(root: Path, name: str, photo: Path) -> str:
    """A split's copy of a photo that the folder has is that photo. Twins would leak into val."""
    subset, _, rest = name.partition("/")
    if subset.lower() not in _SUBSETS or (root / name).exists() or not (root / rest).is_file():
        return name
    return rest if filecmp.cmp(root / rest, photo, shallow=False) else name


def _store_photo(folder: Folder, image: _Converted) -> None:
    if (photo := image.photo) is None:
        return
    path = folder.image_path(image.name)
    if not path.exists():
        content = photo if isinstance(photo, bytes) else photo.read_bytes()
        write_inside(folder.root, image.name, content)
    elif not (path.read_bytes() == photo if isinstance(photo, bytes) else filecmp.cmp(path, photo)):
        raise FileError(
            f"{path} is not the same file as the source's photo of that name. If it is the same "
            f"picture, pass images= or --images {folder.root}; else import to another folder."
        )


def _store_annotation(folder: Folder, image: _Converted, overwrite: bool) -> None:
    name = image.name + native.SUFFIX
    path = inside(folder.annotations, name)
    earlier = read_if_present(path)
    if earlier is None and store.live_annotation(path) is None:
        write_inside(folder.annotations, name, image.content)
        return
    if earlier == image.content:
        image.report.lose("images that were already imported")
        return
    annotation = editable(path)
    if (annotation.scene.children or annotation.scene.done) and not overwrite:
        raise FileError(
            f"{image.name} already has annotations, which were kept. "
            "Pass overwrite=True or --overwrite to replace them."
        )
    tree = native.decode(image.content, path, bulk.read_counts).tree
    imported = Scene(shape=tree.shape)
    imported.adopt(tree)
    if earlier is not None:
        versions.keep(path, earlier, "replaced")
    annotation.scene.replace(imported)
    annotation.flush()

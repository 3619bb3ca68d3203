"""A folder's finished images as the records of an export."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path

from scenetree.formats.jpeg import photo_shape
from scenetree.formats.reading.records import Record
from scenetree.formats.report import Report, counted
from scenetree.formats.writing.export import Export
from scenetree.formats.writing.selection import check_classes
from scenetree.scene import FileError, Scene, SceneError, native
from scenetree.storage.classes import class_list, number_classes
from scenetree.storage.folder import Folder
from scenetree.storage.scene_files import Saved, read_document


def choose_images(
    names: list[str], saved: dict[str, Saved], done_only: bool, report: Report
) -> dict[str, list[str]]:
    """The images to export, with their labels. The rest are counted; an empty set is refused."""
    chosen = {}
    for name in names:
        with report.attempt(name):
            glance = native.glance(Path(saved[name].path)) if name in saved else None
            if glance and (glance.done or (glance.regions and not done_only)):
                chosen[name] = [region.name for region in glance.regions if not region.virtual]
            elif glance and glance.regions:
                report.lose("images not marked done left out")
            else:
                # Training would take an image that nobody annotated for one that shows nothing.
                report.lose("images without annotations left out")
    if started := not chosen and report.losses["images not marked done left out"]:
        raise SceneError(
            f"Nothing was written: no image is marked done. To export the "
            f"{counted(started, 'unfinished one')}, pass done_only=False or --all."
        )
    if not chosen:
        raise SceneError("Nothing was written: no image has annotations that can be read.")
    return chosen


def fitted(export: Export, folder: Folder, chosen: dict[str, list[str]], report: Report) -> Export:
    """The export with the folder's class numbers, unless it has classes of its own."""
    if not export.is_one_file and export.target.resolve().is_relative_to(folder.root):
        raise FileError(
            f"{export.target} is inside {folder.root}, where its pictures would count as images "
            "to annotate. Export to a folder outside it."
        )
    names = {name for in_image in chosen.values() for name in in_image}
    if export.options.classes:
        check_classes(export.options.classes, names)
        return export
    try:
        classes = number_classes(folder, names)
    except OSError:
        report.lose("class lists that could not be saved in the folder, so numbers may change")
        classes = class_list(folder, names)
    return replace(export, options=replace(export.options, classes=tuple(classes)))


def records_of(folder: Folder, chosen: Iterable[str], saved: dict[str, Saved]) -> list[Record]:
    records = []
    for name in chosen:
        (path, stamp), photo = saved[name], folder.image_path(name)
        records.append(Record(name, partial(_read, path, photo, name), stamp, photo))
    return records


def _read(path: str, photo: Path, name: str, report: Report) -> Scene:
    tree = read_document(Path(path)).tree
    if photo.exists() and (shape := photo_shape(photo)) != tree.shape:
        raise FileError(resized(name, shape, tree.shape))
    scene = Scene(photo, shape=tree.shape, name=name)
    scene.adopt(tree)
    return scene


def resized(name: str, shape: tuple[int, int], drawn: tuple[int, int]) -> str:
    return (
        f"{name} is {shape[1]} × {shape[0]} pixels, but was annotated at {drawn[1]} × {drawn[0]}."
    )

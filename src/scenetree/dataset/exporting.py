"""A folder's finished images as the records of an export."""

from collections import Counter
from concurrent.futures import Executor
from contextlib import suppress
from functools import partial
from pathlib import Path

from scenetree.formats.reading.class_tables import ListedClass
from scenetree.formats.reading.records import ImageRecord
from scenetree.formats.report import Report, counted
from scenetree.formats.splits import check_share, subsets_of
from scenetree.formats.writing.export import Export
from scenetree.learning.export_ids import fix_ids
from scenetree.scene import FileError, Scene, SceneError, native
from scenetree.scene.review import state_of
from scenetree.storage.folder import Folder
from scenetree.storage.pairing import check_pair
from scenetree.storage.scene_files import Saved, read_document, saved_annotations

_CHANGED = "images changed since their review left out"


def export_folder(
    folder: Folder,
    only: list[str] | None,
    export: Export,
    done_only: bool,
    approved_only: bool,
    val: float,
    seed: int,
    overwrite: bool,
    executor: Executor | None,
    progress: bool,
) -> Report:
    """Export a folder's images, or `only` these, as this kernel shows them."""
    if not export.is_one_file and export.target.resolve().is_relative_to(folder.root):
        raise FileError(
            f"{export.target} is inside {folder.root}, where its pictures would count as images "
            "to annotate. Export to a folder outside it."
        )
    report, saved = Report(), saved_annotations(folder)
    images = folder.entries if only is None else only
    chosen = _choose_images(images, saved, done_only, approved_only, report)
    names = Counter(r.name for each in chosen.values() for r in each.regions if not r.virtual)
    export.check_names(names)
    if not (chosen_classes := export.options.classes):
        export = _with_classes(export, folder, set(names), report)
    in_conflict = sum(saved[name].in_conflict for name in chosen)
    report.lose(
        "images with a conflict still to settle, written as this kernel has them", in_conflict
    )
    ids = _image_ids(folder, chosen, export, chosen_classes, val, seed, report)
    records, others = [], folder.photos_to_search
    for name, summary in chosen.items():
        path, photo = Path(saved[name].path), folder.image_path(name)
        read = partial(_read, photo, path, others, name, approved_only)
        records.append(ImageRecord(name, read, saved[name].stamp, photo, summary.split, path))
        records[-1].image_id = ids.get(name)
    return export.run(records, report, val, seed, overwrite, executor, progress)


def _image_ids(
    folder: Folder,
    chosen: dict[str, native.FileSummary],
    export: Export,
    classes: tuple[str, ...],
    val: float,
    seed: int,
    report: Report,
) -> dict[str, int]:
    if "ids" not in export.writer.HOLDS:
        return {}
    splits = {name: each.split for name, each in chosen.items()}
    files = dict.fromkeys(chosen, "") if export.is_one_file else subsets_of(splits, val, seed)
    try:
        return fix_ids(folder, {name: s.image_id for name, s in chosen.items()}, files, classes)
    except (FileError, OSError):
        report.lose(
            "lists of image ids that could not be saved in the folder, so results need ids="
        )
        return {}


def subsets(folder: Folder, names: list[str], val: float, seed: int) -> dict[str, str]:
    """The subset that an export of these images gives each of them."""
    saved, stated = saved_annotations(folder), dict[str, str | None].fromkeys(names)
    for name in saved.keys() & stated.keys():
        with suppress(SceneError):
            stated[name] = native.summary(Path(saved[name].path)).split
    check_share(val)
    return subsets_of(stated, val, seed)


def _choose_images(
    names: list[str], saved: dict[str, Saved], done_only: bool, approved_only: bool, report: Report
) -> dict[str, native.FileSummary]:
    """The images to export. The rest are counted; an empty set is refused."""
    chosen = {}
    for name in names:
        with report.attempt(name):
            summary = native.summary(Path(saved[name].path)) if name in saved else None
            is_started = summary and (summary.regions or summary.background)
            if summary and approved_only and (is_started or summary.done):
                if (state := native.review_state(Path(saved[name].path), summary)) == "approved":
                    chosen[name] = summary
                else:
                    report.lose(_CHANGED if state == "changed" else "images not approved left out")
            elif summary and (summary.done or (is_started and not done_only)):
                chosen[name] = summary
            elif is_started:
                report.lose("images not marked done left out")
            else:
                # Training would take an image that nobody annotated for one that shows nothing.
                report.lose("images without annotations left out")
    if approved_only and not chosen:
        changed = report.losses[_CHANGED]
        since = f" {counted(changed, 'image')} changed since being reviewed." if changed else ""
        raise SceneError(f"Nothing was written: no image is approved.{since}")
    if started := not chosen and report.losses["images not marked done left out"]:
        raise SceneError(
            f"Nothing was written: no image is marked done. To export the "
            f"{counted(started, 'unfinished one')}, pass done_only=False or --all."
        )
    if not chosen:
        raise SceneError("Nothing was written: no image has annotations that can be read.")
    return chosen


def _with_classes(export: Export, folder: Folder, names: set[str], report: Report) -> Export:
    try:
        classes = folder.vocabulary.fix_numbers(names)
    except FileError:
        classes = folder.vocabulary.completed(names)
        report.lose("class lists that could not be saved in the folder, so numbers may change")
    listed = (ListedClass(each.name, each.color, each.coco_id) for each in classes.classes)
    return export.with_classes(classes.names_by_number(), listed)


def _read(
    photo: Path, path: Path, others: Path | None, name: str, approved_only: bool, report: Report
) -> Scene:
    # Not `read_scene`: what it does so that a scene can be saved again is a tenth of an export.
    document = read_document(path)
    if approved_only and state_of(document.tree) != "approved":
        raise SceneError("it has changed since it was approved")
    if photo.exists():
        check_pair(document, path, photo, others)
    scene = Scene(photo, shape=document.tree.shape, name=name)
    scene.adopt(document.tree)
    return scene

"""Many annotation files at once: listing, reading and editing them without making them live."""

import os
from collections.abc import Callable, Container
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path, PurePosixPath

import msgspec

from scenetree._support.files import file_stamp, folder_lock, sweep_temporaries
from scenetree._support.jobs import describe, run_jobs
from scenetree.formats import bulk
from scenetree.formats.report import Report
from scenetree.scene import Scene, native
from scenetree.scene.scene import from_document
from scenetree.scene.tree import ROOT, Node, Tree
from scenetree.storage import saving, store, unsaved
from scenetree.storage.folder import Folder
from scenetree.storage.pairing import check_pair

# Changes the tree of the named image, and says in how many regions.
Edit = Callable[[str, Tree], int]

_FILES_PER_LOCK = 50
# A disk makes many files durable in little more time than one.
_WRITERS = 16


class Saved(msgspec.Struct, frozen=True, gc=False):
    """Where an image's latest annotation is.

    Attributes
    ----------
    stamp : str
        It changes whenever that file does.
    in_conflict : bool
        Whether other edits wait in an unsaved copy for someone to decide.
    """

    path: str
    stamp: str
    in_conflict: bool = False


def saved_annotations(folder: Folder) -> dict[str, Saved]:
    """The file that holds what this kernel would show of each annotated image, by its name.

    That is an unsaved copy where the edits are in one. Edits that wait are saved first.
    """
    troubled = store.finish_saving()
    folder.refresh(thorough=True)
    prefix = f"{folder.annotations}{os.sep}"
    paths = {name: prefix + native.annotation_name(name) for name in folder.annotated}
    paths |= {name: str(copy) for name, copy in folder.recoverable().items()}
    for live in troubled:
        name, copy = folder.name_of(live.photo.path), live.copy
        if name and copy and folder.annotation_path(name) == live.path:
            paths[name] = str(copy.path)
    stems = set(map(unsaved.stem_of_copy, folder.undecided))
    return {
        name: Saved(path, str(stamp), bool(stems) and _stem(folder, name) in stems)
        for name, path in paths.items()
        if (stamp := file_stamp(path))
    }


def _stem(folder: Folder, name: str) -> str:
    return str(PurePosixPath(name).with_name(unsaved.stem(folder.annotation_path(name))))


def read_document(path: Path) -> native.Document:
    return native.decode(native.read_bytes(path), path, bulk.read_counts)


def read_scene(photo: Path, path: str | PathLike[str], root: Path | None) -> Scene:
    """A detached scene of a photo, which may be missing, from the file at ``path``.

    Raises
    ------
    WrongPhoto
        If it was drawn on another photo. ``root`` is the folder of photos, where that may lie.
    """
    document = read_document(path := Path(path))
    if photo.exists():
        check_pair(document, path, photo, root)
    scene = from_document(replace(document, image_path=photo), path)
    if path.parent == unsaved.user_folder():
        scene.annotation_path = None
    return scene


def put(path: Path, content: bytes, *, overwrite: bool, photo: Path | None = None) -> bool:
    """Make an imported scene an image's annotation. Returns False if it already is.

    In a live scene that is one undo step. Without ``overwrite``, other work there raises
    :class:`saving.ChangedError`.
    """
    if (live := store.live_annotation(path)) is None:
        with suppress(saving.ChangedError):
            saving.save(path, content, replaces=None, durable=False, photo=photo)
            return True
        if (earlier := native.read_bytes(path)) == content:
            return False
        current = native.decode(earlier, path, bulk.read_counts)
    else:
        live.exchange(wait=True)
        live.start_afresh()
        current = native.Document(live.committed.tree, None)
    new = native.decode(content, path, bulk.read_counts)
    if _without_keys(new.tree) == _without_keys(current.tree):
        return False
    root = current.tree[ROOT]
    if (root.children or root.attributes.get("done")) and not overwrite:
        raise saving.ChangedError(
            f"{path.name.removesuffix(native.SUFFIX)} already has annotations, which were kept. "
            "Pass overwrite=True or --overwrite to replace them."
        )
    if live is None:
        content = native.encode(replace(new, receipts=current.receipts), path)
        saving.save(path, content, replaces=earlier)
    else:
        live.replace_regions(new.tree, "import")
        live.flush()
    return True


def _without_keys(tree: Tree) -> dict[int, Node]:
    return {id: msgspec.structs.replace(node, key="") for id, node in tree.nodes.items()}


def edit_files(folder: Folder, images: list[str], edit: Edit, action: str, title: str) -> Report:
    """Make an edit that cannot break the scene's rules. In a live scene it is one undo step."""
    by_folder: dict[Path, list[str]] = {}
    for image in images:
        by_folder.setdefault(folder.annotation_path(image).parent, []).append(image)
    for parent in by_folder:
        sweep_temporaries(parent)
    groups = [
        siblings[start : start + _FILES_PER_LOCK]
        for siblings in by_folder.values()
        for start in range(0, len(siblings), _FILES_PER_LOCK)
    ]
    report, job = Report(), partial(_edit_group, folder, folder.recoverable(), edit, action)
    # Live scenes are in this process.
    for outcome in run_jobs(job, groups, progress=title, unit="group", threads=True):
        if outcome.error is None:
            report.include(outcome.result)
        else:
            report.failures |= dict.fromkeys(outcome.item, outcome.error)
    return report


def _edit_group(
    folder: Folder, in_copies: Container[str], edit: Edit, action: str, images: list[str]
) -> Report:
    report, counts, saves = Report(), {}, {}
    for image in images:
        path = folder.annotation_path(image)
        with report.attempt(image):
            live = folder.open(image) if image in in_copies else store.live_annotation(path)
            if live is None:
                before = native.read_bytes(path)
                document = native.decode(before, path, bulk.read_counts)
                earlier = replace(document, tree=document.tree.copy())
                counts[image] = edit(image, document.tree)
                if document.tree.nodes != earlier.tree.nodes:
                    content = native.encode(saving.signed(document, earlier), path)
                    saves[image] = partial(saving.save, path, content, replaces=before)
            else:
                live.exchange(wait=True)
                with live.scene.history.edit(action):
                    counts[image] = edit(image, live.scene.tree)
                live.flush()
    if saves:
        with folder_lock(path.parent, seconds=60), ThreadPoolExecutor(_WRITERS) as pool:
            writes = {i: pool.submit(s, reason="session", has_lock=True) for i, s in saves.items()}
        report.failures |= {i: describe(e) for i, w in writes.items() if (e := w.exception())}
    done = [count for image, count in counts.items() if count and image not in report.failures]
    report.images, report.regions = len(done), sum(done)
    return report

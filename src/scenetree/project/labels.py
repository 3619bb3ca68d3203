"""A folder's vocabulary: preset labels, class numbers that never change, and renaming."""

import os
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeVar
from urllib.parse import quote, unquote_to_bytes

import msgspec
from natsort import natsorted

from scenetree.formats.parsing import read_json
from scenetree.formats.report import Report
from scenetree.formats.selection import class_of
from scenetree.project import backups
from scenetree.project.dataset_files import editable
from scenetree.project.folder import LABELS_FILE, Folder
from scenetree.project.knowledge_file import FILE_NAME as KNOWLEDGE_FILE
from scenetree.project.table import Contents
from scenetree.scene import FileError, SceneError
from scenetree.scene.files import write_atomically
from scenetree.scene.jobs import run_jobs
from scenetree.scene.tree import ROOT, Tree

CLASSES_FILE = "class_numbers.json"
VERSION = 1

# The name of some regions, by image and then by id.
Names = Mapping[str, Mapping[int, str]]


class _Versioned(msgspec.Struct):
    version: int


_Content = TypeVar("_Content", bound=_Versioned)


class _Classes(_Versioned):
    classes: list[str]


class _Renaming(_Versioned):
    """Enough to take a renaming back without losing the edits made since.

    Images' names are percent-encoded, as they need not be valid Unicode. `replaces` says that the
    new name was not in use, and the old ones no longer are.
    """

    new: str
    regions: dict[str, dict[int, str]]
    classes: list[str] | None = None
    presets: list[str] | None = None
    replaces: bool = False


def set_preset_labels(folder: Folder, labels: Iterable[str]) -> None:
    if isinstance(labels, str):
        raise SceneError(f"Preset labels are a list of names, such as [{labels!r}].")
    names = list(dict.fromkeys(label.strip() for label in labels))
    if odd := [name for name in names if len(name.splitlines()) != 1]:
        raise SceneError(f"A preset label is one line of text; {odd[0]!r} is not.")
    folder.annotations.mkdir(parents=True, exist_ok=True)
    write_atomically(folder.annotations / LABELS_FILE, "".join(f"{n}\n" for n in names).encode())


def class_list(folder: Folder, in_use: Iterable[str] = ()) -> list[str]:
    """The classes that have numbers, then any new presets, then any other new names."""
    numbered = _read_classes(folder) or []
    others = natsorted(sorted({class_of(name) for name in in_use}))
    return list(dict.fromkeys([*numbered, *folder.preset_labels(), *others]))


def number_classes(folder: Folder, names: Iterable[str], *, in_order: bool = False) -> list[str]:
    """Give each new name the next free number for good, and return the whole list."""
    with backups.folder_lock(folder.annotations / CLASSES_FILE):
        classes = class_list(folder, () if in_order else names)
        if in_order:
            classes = list(dict.fromkeys([*classes, *map(class_of, names)]))
        if _read_classes(folder) != classes:
            _write_classes(folder, classes)
    return classes


def rename(
    folder: Folder,
    contents: Contents,
    images: list[str],
    old: list[str],
    new: str,
    everywhere: bool,
) -> Report:
    """Rename labels in these images. If that is `everywhere`, presets and numbers follow."""
    summaries = [contents.summaries[name] for name in images if name in contents.summaries]
    regions = {}
    for summary in summaries:
        pairs = zip(contents.column(summary.image, "id"), summary.names, strict=True)
        if found := {id: name for id, name in pairs if name in old}:
            regions[summary.image] = found
    if not regions:
        raise SceneError(f"No region is called {' or '.join(map(repr, old)) or 'anything else'}.")
    renaming = _Renaming(VERSION, new, {quote(os.fsencode(n)): ids for n, ids in regions.items()})
    if everywhere:
        renaming.classes = _read_classes(folder)
        renaming.presets = folder.preset_labels() or None
        renaming.replaces = not any(new in summary.names for summary in summaries)
    # Written first, so that an interrupted renaming can be taken back too.
    _renamings(folder).mkdir(parents=True, exist_ok=True)
    _write(_renamings(folder) / f"{datetime.now(UTC):%Y-%m-%dT%H-%M-%S-%f}.json", renaming)

    if everywhere:
        _pass_on_number(folder, old, class_of(new))
    if renaming.presets and set(old) & set(renaming.presets):
        set_preset_labels(folder, [new if name in old else name for name in renaming.presets])
    report = _apply(folder, regions, lambda was: (was, new), renaming.replaces, "Renaming")
    report.failures |= {summary.image: summary.damage for summary in summaries if summary.damage}
    return report


def undo_rename(folder: Folder) -> Report:
    """Take back the latest renaming, in the regions that still have the name it gave."""
    if not (files := sorted(_renamings(folder).glob("*.json"))):
        raise SceneError("There is no renaming to undo.")
    renaming = _read(files[-1], _Renaming)
    regions = {os.fsdecode(unquote_to_bytes(n)): ids for n, ids in renaming.regions.items()}
    report = _apply(
        folder, regions, lambda was: (renaming.new, was), renaming.replaces, "Renaming back"
    )
    if renaming.classes is not None:
        since = class_list(folder)[len(renaming.classes) :]
        # A name that came back meanwhile keeps its later number as a spare, so none moves.
        spares = [f"{n} (unused)" if n in renaming.classes else n for n in since]
        _write_classes(folder, renaming.classes + spares)
    elif renaming.replaces:
        # The folder was first numbered after the renaming.
        names = {name for in_image in renaming.regions.values() for name in in_image.values()}
        _pass_on_number(folder, [renaming.new], class_of(min(names)))
    if renaming.presets is not None:
        since = [name for name in folder.preset_labels() if name != renaming.new]
        set_preset_labels(folder, renaming.presets + since)
    if not report.failures:
        files[-1].unlink()
    return report


def _pass_on_number(folder: Folder, old: list[str], new: str) -> None:
    """A new name takes over the lowest old number. The others stay, unused, so none moves."""
    numbered = _read_classes(folder) or []
    first = next((name for name in numbered if name in map(class_of, old)), None)
    if first and new not in numbered:
        _write_classes(folder, [new if name == first else name for name in numbered])


def _apply(
    folder: Folder,
    regions: Names,
    change: Callable[[str], tuple[str, str]],
    replaces: bool,
    title: str,
) -> Report:
    """Give each region the second name of `change`, where it still has the first."""
    changes = {change(was) for names in regions.values() for was in names.values()}

    def rename_in(image: str) -> int:
        annotation = editable(folder.annotation_path(image))
        scene, renamed = annotation.scene, 0
        with scene.history.edit("rename"):
            for id, was in regions[image].items():
                expected, wanted = change(was)
                if id in scene and (node := scene.tree[id]).name == expected:
                    # Otherwise the new name would count as a correction of the proposal's.
                    if (origin := node.origin) and origin.name == expected:
                        origin = msgspec.structs.replace(origin, name=wanted)
                    scene.tree.update(id, name=wanted, origin=origin)
                    renamed += 1
            # A merge could not tell these apart again, to take it back.
            if replaces and len(changes) == 1:
                _rename_refusals(scene.tree, *next(iter(changes)))
        annotation.flush()
        return renamed

    report = Report()
    # Live scenes are in this process, and most of the time goes in waiting for the disk.
    for outcome in run_jobs(rename_in, list(regions), progress=title, threads=True):
        if outcome.error is None:
            report.include(Report(bool(outcome.result), outcome.result))
        else:
            report.fail(outcome.item, outcome.error)
    if (folder.annotations / KNOWLEDGE_FILE).exists():
        from scenetree.project.labels_learned import follow_renaming

        with report.attempt(KNOWLEDGE_FILE):
            follow_renaming(folder, [n for n in regions if n not in report.failures], changes)
    return report


def _rename_refusals(tree: Tree, old: str, new: str) -> None:
    """Proposals that were rejected or corrected stay negative examples of the renamed concept."""
    for node in list(tree.descendants()):
        if node.origin and node.origin.name == old:
            tree.update(node.id, origin=msgspec.structs.replace(node.origin, name=new))
    if rejected := (state := tree[ROOT].attributes).get("rejected"):
        rejected = [
            each | {key: new for key in ("name", "whole") if each[key] == old} for each in rejected
        ]
        tree.update(ROOT, attributes={**state, "rejected": rejected})


def _renamings(folder: Folder) -> Path:
    return folder.annotations / backups.HIDDEN_FOLDER / "renamings"


def _read_classes(folder: Folder) -> list[str] | None:
    """The classes that have numbers; None if the folder was never numbered."""
    path = folder.annotations / CLASSES_FILE
    return _read(path, _Classes).classes if path.exists() else None


def _write_classes(folder: Folder, classes: list[str]) -> None:
    _write(folder.annotations / CLASSES_FILE, _Classes(VERSION, classes))


def _read(path: Path, schema: type[_Content]) -> _Content:
    if read_json(path, _Versioned).version > VERSION:
        raise FileError(f"{path} is from a newer scenetree: upgrade to use it.")
    return read_json(path, schema)


def _write(path: Path, content: _Versioned) -> None:
    write_atomically(path, msgspec.json.format(msgspec.json.encode(content)) + b"\n")

"""Renaming labels throughout a folder, and taking that back."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote, unquote_to_bytes

import msgspec

from scenetree.dataset.table import Contents
from scenetree.formats.report import Report
from scenetree.formats.writing.selection import class_of
from scenetree.learning.knowledge_file import FILE_NAME as KNOWLEDGE_FILE
from scenetree.scene import SceneError
from scenetree.scene.tree import ROOT, Tree
from scenetree.storage import versions
from scenetree.storage.classes import (
    VERSION,
    Versioned,
    class_list,
    read_classes,
    read_versioned,
    set_preset_labels,
    write_classes,
    write_versioned,
)
from scenetree.storage.folder import Folder
from scenetree.storage.scene_files import edit_files, saved_annotations

# The name of some regions, by image and then by id.
Names = Mapping[str, Mapping[int, str]]


class _Renaming(Versioned):
    """Enough to take a renaming back without losing the edits made since.

    Images' names are percent-encoded, as they need not be valid Unicode. `replaces` says that the
    new name was not in use, and the old ones no longer are.
    """

    new: str
    regions: dict[str, dict[int, str]]
    classes: list[str] | None = None
    presets: list[str] | None = None
    replaces: bool = False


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
        renaming.classes = read_classes(folder)
        renaming.presets = folder.preset_labels() or None
        renaming.replaces = not any(new in summary.names for summary in summaries)
    # Noted first, so that an interrupted renaming can be taken back too.
    renaming = _note(folder, renaming)

    if everywhere:
        _pass_on_number(folder, old, class_of(new))
    if renaming.presets and set(old) & set(renaming.presets):
        set_preset_labels(folder, [new if name in old else name for name in renaming.presets])
    report = _apply(folder, regions, lambda was: (was, new), renaming.replaces, "Renaming")
    report.failures |= {summary.image: summary.damage for summary in summaries if summary.damage}
    return report


def _note(folder: Folder, renaming: _Renaming) -> _Renaming:
    """One that finishes the latest renaming shares its note, so that one undo takes back both."""
    with suppress(SceneError):
        latest = read_versioned(_latest(folder), _Renaming)
        if latest.new == renaming.new and all(
            ids.items() <= latest.regions.get(image, {}).items()
            for image, ids in renaming.regions.items()
        ):
            return latest
    _renamings(folder).mkdir(parents=True, exist_ok=True)
    write_versioned(_renamings(folder) / f"{datetime.now(UTC):%Y-%m-%dT%H-%M-%S-%f}.json", renaming)
    return renaming


def _latest(folder: Folder) -> Path:
    if not (files := list(_renamings(folder).glob("*.json"))):
        raise SceneError("There is no renaming to undo.")
    return max(files)


def undo_rename(folder: Folder) -> Report:
    """Take back the latest renaming, in the regions that still have the name it gave."""
    renaming = read_versioned(note := _latest(folder), _Renaming)
    noted = {os.fsdecode(unquote_to_bytes(n)): ids for n, ids in renaming.regions.items()}
    saved = saved_annotations(folder)
    regions = {image: ids for image, ids in noted.items() if image in saved}
    report = _apply(
        folder, regions, lambda was: (renaming.new, was), renaming.replaces, "Renaming back"
    )
    report.lose("annotations that have been moved or deleted since", len(noted) - len(regions))
    if renaming.classes is not None:
        since = class_list(folder)[len(renaming.classes) :]
        # A name that came back meanwhile keeps its later number as a spare, so none moves.
        spares = [f"{n} (unused)" if n in renaming.classes else n for n in since]
        write_classes(folder, renaming.classes + spares)
    elif renaming.replaces:
        # The folder was first numbered after the renaming.
        names = {name for in_image in renaming.regions.values() for name in in_image.values()}
        _pass_on_number(folder, [renaming.new], class_of(min(names)))
    if renaming.presets is not None:
        since = [name for name in folder.preset_labels() if name != renaming.new]
        set_preset_labels(folder, renaming.presets + since)
    if not report.failures:
        note.unlink()
    return report


def _pass_on_number(folder: Folder, old: list[str], new: str) -> None:
    """A new name takes over the lowest old number. The others stay, unused, so none moves."""
    numbered = read_classes(folder) or []
    first = next((name for name in numbered if name in map(class_of, old)), None)
    if first and new not in numbered:
        write_classes(folder, [new if name == first else name for name in numbered])


def _apply(
    folder: Folder,
    regions: Names,
    change: Callable[[str], tuple[str, str]],
    replaces: bool,
    title: str,
) -> Report:
    """Give each region the second name of `change`, where it still has the first."""
    changes = {change(was) for names in regions.values() for was in names.values()}

    def rename_in(image: str, tree: Tree) -> int:
        renamed = 0
        for id, was in regions[image].items():
            expected, wanted = change(was)
            if (node := tree.nodes.get(id)) and node.name == expected:
                # Otherwise the new name would count as a correction of the proposal's.
                if (origin := node.origin) and origin.name == expected:
                    origin = msgspec.structs.replace(origin, name=wanted)
                tree.update(id, name=wanted, origin=origin)
                renamed += 1
        # A merge could not tell these apart again, to take it back.
        if replaces and len(changes) == 1:
            _rename_refusals(tree, *next(iter(changes)))
        return renamed

    report = edit_files(folder, list(regions), rename_in, "rename", title)
    if (folder.annotations / KNOWLEDGE_FILE).exists():
        from scenetree.learning.labels_learned import follow_renaming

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
    return folder.annotations / versions.HIDDEN_FOLDER / "renamings"

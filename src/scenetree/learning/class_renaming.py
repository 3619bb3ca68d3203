"""Renaming and merging classes: in regions, the class list, lessons and proposals together."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from scenetree._support.files import folder_lock, sweep_temporaries
from scenetree.formats.report import Report
from scenetree.learning.renaming import follow_renaming, reverse_renaming, teach_again
from scenetree.learning.renaming_notes import (
    LOCK,
    Note,
    Uses,
    locate,
    new_note_path,
    notes,
    read_uses,
    write_note,
)
from scenetree.scene import SceneError, native
from scenetree.scene.tree import ROOT, Tree
from scenetree.storage.class_list import ClassList
from scenetree.storage.folder import Folder
from scenetree.storage.scene_files import edit_files, saved_annotations

_KNOWLEDGE = "the knowledge base"


def names_in_use(folder: Folder) -> set[str]:
    """The names of the folder's regions, and its listed classes."""
    names = set(folder.vocabulary.listed().by_name)
    for saved in saved_annotations(folder).values():
        with suppress(SceneError):
            names.update(region.name for region in native.summary(Path(saved.path)).regions)
    return names


def rename_classes(
    folder: Folder,
    changes: Mapping[str, str],
    images: Collection[str] | None = None,
    *,
    must_exist: bool = False,
) -> Report:
    """Give each class its new name, or merge it into the class that has that name.

    With ``images``, only their regions change. An interrupted renaming is finished first.
    """
    changes = {old: new for old, new in changes.items() if old != new}
    report, vocabulary = Report(), folder.vocabulary
    with _one_at_a_time(folder):
        for path, note in islice(notes(folder.annotations), 1):
            is_same = (note.changes, note.everywhere) == (changes, images is None)
            if note.state == "undoing":
                _take_back(folder, path, note)
            elif is_same and note.state != "undone":
                # Sharing the note of a run that left work lets one undo take back both runs.
                left, noted = _uses(folder, changes, report, images), note.uses
                if note.state == "begun" or (left and _is_within(left, noted)):
                    return _carry_out(folder, path, note, left | noted, report)
            elif note.state == "begun":
                _carry_out(folder, path, note, note.uses, Report())
        listed = vocabulary.listed()
        both = _uses(folder, changes | dict.fromkeys(changes.values(), ""), report, images)
        uses = {image: kept for image, each in both.items() if (kept := _of(each, changes)).names}
        if must_exist and not uses and (images is not None or not changes.keys() & listed.by_name):
            old = " or ".join(map(repr, changes)) or "anything else"
            raise SceneError(f"No region is called {old}.")
        note = Note(changes=changes, everywhere=images is None)
        if note.everywhere:
            taken = {n for each in both.values() for p, n in each.names.items() if p.isdigit()}
            taken |= listed.by_name.keys()
            for old in [*listed.names_by_number(), *sorted(changes)]:
                if old in changes and changes[old] not in taken:
                    note.heirs.setdefault(changes[old], old)
            note.classes, note.presets = listed.classes, vocabulary.presets
        return _carry_out(folder, new_note_path(folder.annotations), note, uses, report)


def undo_renaming(folder: Folder) -> Report:
    """Take back the latest renaming, wherever a region still has the name that it gave.

    Annotations that are damaged or cannot be found stay in the note. Once they are back, the next
    call restores them, and until then they do not hold up the undoing of earlier renamings.
    """
    late = Report()
    with _one_at_a_time(folder):
        for path, note in notes(folder.annotations):
            is_leftover, waiting = note.state == "undone", len(note.images)
            if late.images and not is_leftover:
                break
            report = _take_back(folder, path, note)
            if not is_leftover:
                return report
            if len(note.images) < waiting:
                late.include(report)
    if not late.images:
        raise SceneError("There is no renaming to undo.")
    return late


def latest_renaming(folder: Folder) -> dict[str, str] | None:
    """The changes that `undo_renaming` would take back."""
    return next((n.changes for _, n in notes(folder.annotations) if n.state != "undone"), None)


@contextmanager
def _one_at_a_time(folder: Folder) -> Iterator[None]:
    """Keep other renamings out, and clear away what a killed one was writing."""
    with folder_lock(folder.annotations_now(), LOCK, seconds=60):
        latest = next(notes(folder.annotations), None)
        if latest and latest[1].is_under_way:
            for parent, _, _ in os.walk(folder.annotations):
                sweep_temporaries(Path(parent))
        yield


def _uses(
    folder: Folder, names: Mapping[str, str], report: Report, images: Collection[str] | None = None
) -> dict[str, Uses]:
    found, saved = {}, saved_annotations(folder)
    for image in saved if images is None else [image for image in images if image in saved]:
        with report.attempt(image):
            if (uses := read_uses(Path(saved[image].path), names)).names:
                found[image] = uses
    return found


def _is_within(some: Mapping[str, Uses], all: Mapping[str, Uses]) -> bool:
    return all.keys() >= some.keys() and not any(
        uses.names.items() - all[image].names.items() for image, uses in some.items()
    )


def _of(uses: Uses, names: Collection[str]) -> Uses:
    kept = [name in names for name in uses.names.values()]
    return Uses(
        {place: name for place, name in uses.names.items() if name in names},
        [mark for mark, keep in zip(uses.marks, kept, strict=False) if keep],
    )


def _carry_out(
    folder: Folder, path: Path, note: Note, uses: dict[str, Uses], report: Report
) -> Report:
    """Every step can be made twice, so running them all again finishes an interrupted run."""
    note.set_uses(uses)
    write_note(path, note)
    if note.everywhere:
        folder.vocabulary.follow(note.changes)
    steps = {
        i: {p: (old, note.changes[old]) for p, old in u.names.items()} for i, u in uses.items()
    }
    report.include(_edit(folder, steps, "Renaming"))
    with report.attempt(_KNOWLEDGE):
        if note.everywhere:
            follow_renaming(folder, note.changes, path.stem)
        else:
            teach_again(folder, list(uses))
    note.state = "done"
    write_note(path, note)
    return report


def _take_back(folder: Folder, path: Path, note: Note) -> Report:
    is_first_try, noted, unreadable = note.state != "undone", note.uses, Report()
    if is_first_try:
        note.state = "undoing"
        write_note(path, note)
    either = note.changes | dict.fromkeys(note.changes.values(), "")
    now = locate(noted, _uses(folder, either, unreadable))
    steps = {
        now[image]: {place: (note.changes[old], old) for place, old in noted[image].names.items()}
        for image in now
    }
    report = _edit(folder, steps, "Renaming back")
    report.failures |= {image: why for image, why in unreadable.failures.items() if image in noted}
    # A readable file without the new name has been edited since, and has nothing to take back.
    there = saved_annotations(folder)
    lost = [image for image in noted if image not in now and image not in there]
    report.lose("annotations that have been moved away or deleted since", len(lost))
    if is_first_try and note.everywhere:
        vocabulary = folder.vocabulary
        presets = vocabulary.presets
        kept = [name for name in note.presets if name in note.changes or name in presets]
        since = [name for name in presets if name not in note.changes.values()]
        vocabulary.follow(note.heirs)
        vocabulary.change(partial(_with_merged_classes, note))
        vocabulary.presets = kept + since
        with report.attempt(_KNOWLEDGE):
            merged = len(note.heirs) < len(note.changes)
            reverse_renaming(folder, note.changes, path.stem, merged=merged)
    else:
        with report.attempt(_KNOWLEDGE):
            teach_again(folder, list(steps))
    failed = [image for image in noted if now.get(image, image) in report.failures]
    note.set_uses({image: noted[image] for image in lost + failed})
    note.state = "undone"
    if note.images:
        write_note(path, note)
    else:
        path.unlink()
    return report


def _with_merged_classes(note: Note, now: ClassList) -> ClassList:
    """The classes that were merged away are back in their places, also among others' wholes."""
    before = ClassList(classes=note.classes)
    keys, known = {each.key for each in now.classes}, now.by_name
    back = [
        replace(each, key=None if each.key in keys else each.key, number=now.unused.get(each.name))
        for each in before.classes
        if each.name in note.changes and each.name not in known
    ]
    merged = before.renamed(note.changes).renamed(note.heirs).by_name
    back += [
        replace(known[name], wholes=before.by_name[name].wholes)
        for name in merged.keys() & known.keys() & before.by_name.keys()
        if known[name].wholes == merged[name].wholes
    ]
    places = {each.name: place for place, each in enumerate(before.classes)}
    classes = sorted(now.having(back).classes, key=lambda c: places.get(c.name, len(places)))
    unused = {name: n for name, n in now.unused.items() if n not in {c.number for c in classes}}
    return replace(now, classes=tuple(classes), unused=unused)


def _edit(folder: Folder, steps: Mapping[str, Mapping[str, tuple[str, str]]], title: str) -> Report:
    """Give each place the second name of its pair, where it still has the first."""

    def rename_in(image: str, tree: Tree) -> int:
        def after(place: str, name: str) -> str:
            expected, wanted = steps[image].get(place, (name, name))
            return wanted if name == expected else name

        return _rename_places(tree, after)

    return edit_files(folder, list(steps), rename_in, "rename", title)


def _rename_places(tree: Tree, after: Callable[[str, str], str]) -> int:
    renamed = 0
    for node in list(tree.descendants()):
        name, origin = after(str(node.id), node.name), node.origin
        # Otherwise the new name would count as a correction of the proposal's.
        origin = origin and replace(origin, name=after(f"{node.id} origin", origin.name))
        if (name, origin) != (node.name, node.origin):
            tree.update(node.id, name=name, origin=origin)
            renamed += name != node.name
    if rejected := (state := tree[ROOT].attributes).get("rejected"):
        rejected = [
            each | {key: after(f"{each['proposal']} {key}", each[key]) for key in ("name", "whole")}
            for each in rejected
        ]
        tree.update(ROOT, attributes={**state, "rejected": rejected})
    return renamed

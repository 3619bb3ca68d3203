"""The note that a renaming leaves, by which it is resumed or taken back."""

import os
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import quote, unquote_to_bytes

import msgspec

from scenetree._support.files import (
    HIDDEN_FOLDER,
    file_lock,
    hidden_folder,
    sweep_temporaries,
    write_atomically,
)
from scenetree.formats.reading.parsing import read_json
from scenetree.scene import FileError, native
from scenetree.scene.history import warn
from scenetree.storage.class_list import Class

VERSION = 2
LOCK = "renaming.lock"
_FOLDER = "renamings"


class Uses(NamedTuple):
    """Where one annotation uses names.

    A place is a region's id, or ``"7 origin"`` for the name that region 7 was proposed with, or
    ``"9 name"`` and ``"9 whole"`` for rejected proposal 9. ``marks`` are checksums of the masks
    there, by which the annotation is recognised after it has been moved.
    """

    names: dict[str, str]
    marks: list[int]


class Note(msgspec.Struct, kw_only=True):
    """``heirs`` gives, for each new name that was free, the class that it took over."""

    version: int = VERSION
    state: Literal["begun", "done", "undoing", "undone"] = "begun"
    changes: dict[str, str]
    everywhere: bool
    heirs: dict[str, str] = {}
    classes: tuple[Class, ...] = ()
    presets: list[str] = []
    # Percent-encoded, as a file's name need not be valid Unicode.
    images: dict[str, Uses] = {}

    @property
    def is_under_way(self) -> bool:
        return self.state in ("begun", "undoing")

    @property
    def uses(self) -> dict[str, Uses]:
        return {os.fsdecode(unquote_to_bytes(name)): each for name, each in self.images.items()}

    def set_uses(self, uses: Mapping[str, Uses]) -> None:
        self.images = {quote(os.fsencode(name)): each for name, each in uses.items()}


class _NewerNote(FileError):
    pass


class _FirstNote(msgspec.Struct):
    new: str
    regions: dict[str, dict[str, str]]
    classes: list[str] | None = None
    presets: list[str] | None = None
    replaces: bool = False


class _Named(msgspec.Struct):
    name: str


class _Region(_Named):
    id: int
    mask: dict[str, Any]
    origin: _Named | None = None


class _Rejection(_Named):
    proposal: int
    whole: str
    mask: dict[str, Any]


class _Annotation(msgspec.Struct):
    regions: list[_Region]
    rejected: list[_Rejection] = []


def read_uses(path: Path, wanted: Mapping[str, object]) -> Uses:
    """The uses of the wanted names in an annotation file."""
    file = native.summary(path, _Annotation)
    places = [(str(each.id), each.name, each.mask) for each in file.regions]
    places += [(f"{r.id} origin", r.origin.name, r.mask) for r in file.regions if r.origin]
    for each in file.rejected:
        places.append((f"{each.proposal} name", each.name, each.mask))
        if each.whole:
            places.append((f"{each.proposal} whole", each.whole, each.mask))
    found = [each for each in places if each[1] in wanted]
    return Uses(
        {place: name for place, name, _ in found},
        [zlib.crc32(f"{place} {mask.get('counts')}".encode()) for place, _, mask in found],
    )


def notes(annotations: Path) -> Iterator[tuple[Path, Note]]:
    """A folder's notes, newest first. One that is damaged holds up no other."""
    for path in note_paths(annotations):
        try:
            note = _read(path)
        except _NewerNote:
            raise
        except FileError as error:
            warn(f"{error} That renaming cannot be taken back. Delete the file to end this notice.")
        else:
            yield path, note


def being_renamed(annotations: Path) -> Collection[str]:
    """The images that a running renaming, or its undoing, is changing."""
    if not (lock := annotations / HIDDEN_FOLDER / LOCK).exists():
        return ()
    with suppress(OSError), file_lock(lock, 0):
        return ()
    latest = next(notes(annotations), None)
    return latest[1].uses if latest and latest[1].is_under_way else ()


def note_paths(annotations: Path) -> list[Path]:
    """Newest first."""
    return sorted((annotations / HIDDEN_FOLDER / _FOLDER).glob("*.json"), reverse=True)


def new_note_path(annotations: Path) -> Path:
    # Another machine's clock may be ahead, and the names must sort in order.
    name = f"{datetime.now(UTC):%Y-%m-%dT%H-%M-%S-%f}"
    latest = max((path.stem for path in note_paths(annotations)), default="")
    sweep_temporaries(folder := hidden_folder(annotations, _FOLDER))
    return folder / f"{name if name > latest else latest + '_'}.json"


def write_note(path: Path, note: Note) -> None:
    write_atomically(path, msgspec.json.encode(note))


def _read(path: Path) -> Note:
    version = read_json(path, dict[str, msgspec.Raw]).get("version", b"")
    if bytes(version) == b"1":
        return _migrated(read_json(path, _FirstNote))
    if bytes(version).isdigit() and int(bytes(version)) > VERSION:
        raise _NewerNote(f"{path} is not a note that this scenetree can read: upgrade to use it.")
    return read_json(path, Note)


def _migrated(first: _FirstNote) -> Note:
    old = {name for names in first.regions.values() for name in names.values()}
    numbered = [name for name in first.classes or [] if name in old]
    heir = first.replaces and bool(old) and first.new not in (first.classes or [])
    # That version did not note the names of origins, which followed their regions'.
    origins = {
        image: names | {f"{id} origin": name for id, name in names.items()}
        for image, names in first.regions.items()
    }
    return Note(
        state="done",
        changes=dict.fromkeys(old, first.new),
        everywhere=bool(first.replaces or first.classes or first.presets),
        heirs={first.new: numbered[0] if numbered else min(old)} if heir else {},
        classes=tuple(Class(name, n) for n, name in enumerate(first.classes or [], 1)),
        presets=first.presets or [],
        images={image: Uses(names, []) for image, names in origins.items()},
    )


def locate(noted: Mapping[str, Uses], present: Mapping[str, Uses]) -> dict[str, str]:
    """What each noted image is called now. Masks that are still the same count before names do."""
    found: dict[str, str] = {}
    free = dict(present)
    for signs in _SIGNS:
        bearers = defaultdict(list)
        for image, uses in free.items():
            for sign in signs(image, uses):
                bearers[sign].append(image)
        for image in (image for image in noted if image not in found):
            # A sign that several images bear tells nothing.
            sole = (bearers[s][0] for s in signs(image, noted[image]) if len(bearers[s]) == 1)
            for name, _ in Counter(name for name in sole if name in free).most_common(1):
                found[image] = name
                del free[name]
    return found


def _file_name(image: str) -> str:
    return image.rpartition("/")[2]


# What an annotation is known by, the surest first.
_SIGNS: list[Callable[[str, Uses], Iterable[Hashable]]] = [
    lambda image, uses: [(image, *sorted(uses.marks))],
    lambda image, uses: [(_file_name(image), *sorted(uses.marks))],
    lambda _, uses: [tuple(sorted(uses.marks))],
    lambda _, uses: set(uses.marks),
    lambda image, _: [image],
    lambda image, _: [_file_name(image)],
]

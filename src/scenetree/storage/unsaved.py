"""Unsaved copies: edits that are not in their annotation file, each kept with the reason.

One that needs a decision lies beside the file, where everyone sees it. Where nothing can be
written, it goes to the user's own folder, under a name that says what it was meant for.
"""

import hashlib
import os
import re
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple, cast

import platformdirs

from scenetree._support.cache import content_key
from scenetree._support.files import fitting_name, starting_with, write_atomically
from scenetree.scene import SceneError, native
from scenetree.storage import versions

# The file cannot be written; someone else changed it; the regions that were edited are gone.
Reason = Literal["unwritable", "conflict", "stranded"]

_BESIDE = re.compile(r"(?P<stem>.+)\.(?P<reason>conflict|stranded)-[\dT-]+\.json", re.DOTALL)
_LONGEST_ENDING = len(".conflict-2000-01-01T00-00-00-000000.json")


class UnsavedCopy(NamedTuple):
    path: Path
    reason: Reason

    def explain(self, file: Path, photo: Path) -> str:
        """Tell the user where the edits for a file are going."""
        if self.reason == "conflict":
            is_beside = self.path.parent == file.parent
            return f"Your edits are being saved to {self.path.name if is_beside else self.path}."
        words = f"Your edits are kept in {self.path.parent} until it can be written"
        if photo.parent == file.parent:
            words += ", or until you open these images with annotations= naming another folder"
        return f"{words}."


class _Entry(NamedTuple):
    """A copy in the user's folder: the hashes of the file's path, its photo and what it held."""

    path: Path
    file: str
    photo: str
    base: str

    @property
    def copy(self) -> UnsavedCopy:
        reason = self.base if self.base in ("conflict", "stranded") else "unwritable"
        return UnsavedCopy(self.path, cast(Reason, reason))


def user_folder() -> Path:
    named = os.environ.get("SCENETREE_UNSAVED")
    return Path(named) if named else platformdirs.user_data_path("scenetree") / "unsaved"


def keep(
    path: Path,
    document: native.Document,
    reason: Reason,
    *,
    label: str = "",
    base: bytes | None = None,
    photo: str | None = None,
) -> UnsavedCopy:
    """Keep what was meant for ``path``.

    Parameters
    ----------
    path, document, reason
    label : str
        Digits, or a time. A copy beside the file replaces the one with the same label.
    base : bytes, optional
        What the file held before the edits.
    photo : str, optional
        The :func:`image_key` of the photo that they were drawn on.
    """
    if reason != "unwritable":
        with suppress(OSError):
            beside = path.with_name(f"{stem(path)}.{reason}-{label}.json")
            write_atomically(beside, native.encode(document, beside), like=path)
            return UnsavedCopy(beside, reason)
    follows = reason if reason != "unwritable" else base and hashlib.sha256(base).hexdigest()
    order = label if reason == "stranded" else time.time_ns()
    kept = user_folder() / f"{order}.{_key(path)}.{photo}.{follows}.json"
    kept.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    write_atomically(kept, native.encode(document, kept))
    return UnsavedCopy(kept, reason)


def image_key(image_path: Path | None) -> str | None:
    """A path is not enough: two memory cards may be mounted at one place, with the same names."""
    with suppress(SceneError):
        return content_key(image_path)[:24] if image_path else None
    return None


def stem(path: Path) -> str:
    """How the names of the copies beside a file begin."""
    return fitting_name(versions.image_name(path), " " * _LONGEST_ENDING)[:-_LONGEST_ENDING]


def stem_of_copy(name: str) -> str | None:
    """:func:`stem` of the file that a copy lies beside; None if this is no copy's name."""
    return match["stem"] if name.endswith(".json") and (match := _BESIDE.fullmatch(name)) else None


def beside(path: Path) -> list[UnsavedCopy]:
    return [
        UnsavedCopy(copy, cast(Reason, match["reason"]))
        for copy in starting_with(f"{stem(path)}.", path.parent)
        if copy.suffix == ".json"
        and (match := _BESIDE.fullmatch(copy.name))
        and match["stem"] == stem(path)
    ]


class UserCopies:
    """The copies that are in the user's folder now."""

    def __init__(self) -> None:
        self._by_file: dict[str, list[_Entry]] = {}
        for path in user_folder().glob("*.*.*.*.json"):
            entry = _Entry(path, *path.name.split(".")[1:4])
            self._by_file.setdefault(entry.file, []).append(entry)

    def __bool__(self) -> bool:
        return bool(self._by_file)

    def of(self, path: Path, photo: Path | None) -> list[UnsavedCopy]:
        """A file's copies, newest first."""
        return [entry.copy for entry in self._entries(path, photo, moved=True)]

    def standing_in(
        self, path: Path, photo: Path | None, *, moved: bool = False
    ) -> UnsavedCopy | None:
        """The copy to use in place of a file: this photo's newest, if it follows from the file.

        With ``moved``, also one from before the photo was moved. That costs reading the photo.
        """
        entries = [e for e in self._entries(path, photo, moved) if e.copy.reason == "unwritable"]
        key = image_key(photo) if entries else None
        for entry in entries:
            if key is None or entry.photo in (key, str(None)):
                with suppress(SceneError):
                    follows = not os.path.lexists(path) or entry.base == content_key(path)
                    return entry.copy if follows else None
        return None

    def _entries(self, path: Path, photo: Path | None, moved: bool) -> list[_Entry]:
        """Those meant for the file beside the photo count too, wherever annotations now go."""
        meant_for = {path, photo.with_name(native.annotation_name(photo.name)) if photo else path}
        found = {entry for each in meant_for for entry in self._by_file.get(_key(each), [])}
        if moved and self and (key := image_key(photo)):
            of_photo = (e for entries in self._by_file.values() for e in entries if e.photo == key)
            found.update(filter(_has_lost_its_photo, of_photo))
        return sorted(found, reverse=True)


def _has_lost_its_photo(entry: _Entry) -> bool:
    with suppress(SceneError):
        return image_key(native.read(entry.path).image_path) != entry.photo
    return False


def _key(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:24]

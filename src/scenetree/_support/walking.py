"""The files under a folder, and a cheap way to tell whether they are still the same."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from os import PathLike
from pathlib import Path

from scenetree._support.files import Stamp, file_stamp, last_writes

# The coarsest clock of a file system: a second change within it may leave the same stamp.
_TICK_SECONDS = 2
_FEW_FILES = 2000
_FEW_FOLDERS = 200
# Looking again, where that is slow and only a precaution, gets this share of the time.
_SHARE = 0.05


def walk_files(
    folder: str | PathLike[str], stamps: dict[str, Stamp | None] | None = None
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    """Each file under a folder, in no order, with its path from there written with ``/``.

    Hidden files and folders are passed over. A link to a folder is followed, unless that folder
    is listed anyway or lies above this one. ``stamps`` is filled with those of the folders read.
    """
    root = Path(folder)
    seen = {file_identity(above) for above in root.resolve().parents}
    folders, links = [("", os.fspath(root))], list[tuple[str, str]]()
    while folders or links:
        if not folders:
            links.sort(reverse=True)
        prefix, parent = (folders or links).pop()
        if (identity := file_identity(parent)) and identity in seen:
            continue
        seen.add(identity)
        if stamps is not None:
            stamps[parent] = file_stamp(parent)
        entries = []
        with suppress(OSError), os.scandir(parent) as found:
            entries = [entry for entry in found if entry.name[0] != "."]
        for entry in entries:
            is_link = entry.is_symlink()
            if not (os.path.isdir(entry) if is_link else entry.is_dir()):  # noqa: PTH112
                yield prefix + entry.name, entry
            elif entry.name != "__MACOSX":
                (links if is_link else folders).append((f"{prefix}{entry.name}/", entry.path))


def file_identity(path: str | PathLike[str]) -> tuple[int, int] | None:
    """What stays the same when a file or a folder is renamed; None where that is not known."""
    with suppress(OSError):
        status = Path(path).stat()
        return (status.st_dev, status.st_ino) if status.st_ino else None
    return None


class Listing:
    """The names that :func:`walk_files` gave, at one time."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._stamps: dict[str, Stamp | None] = {}
        now, started = time.time(), time.monotonic()
        self.names = [name for name, _ in walk_files(folder, self._stamps)]
        changes = (stamp[0] / 1e9 for stamp in self._stamps.values() if stamp)
        self._is_settled = all(abs(now - change) > _TICK_SECONDS for change in changes)
        self._started = started
        self._next_walk = _next_time(started) if len(self.names) > _FEW_FILES else 0
        self._next_look = 0.0

    def closed_folders(self) -> list[str]:
        """The subfolders that may not be read."""
        closed = (Path(path) for path in self._stamps if not os.access(path, os.R_OK | os.X_OK))
        return [f"{path.relative_to(self._folder).as_posix()}/" for path in closed if path.exists()]

    def is_current(self) -> bool:
        """Whether the names can still be used.

        The answer may be a moment late if there are hundreds of subfolders, or thousands of files
        among which this process has just saved one. Otherwise it is exact.
        """
        if (started := time.monotonic()) < self._next_look:
            return True
        changed = [path for path, stamp in self._stamps.items() if file_stamp(path) != stamp]
        self._next_look = _next_time(started) if len(self._stamps) > _FEW_FOLDERS else 0
        if any(last_writes.get(path, 0) < self._started - _TICK_SECONDS for path in changed):
            return False
        return (self._is_settled and not changed) or started < self._next_walk


def _next_time(started: float) -> float:
    """When to repeat the work that began at ``started`` and has just ended."""
    return started + (time.monotonic() - started) / _SHARE

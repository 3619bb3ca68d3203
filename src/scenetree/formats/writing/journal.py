"""An export's own list of its files, by which it spares others' and clears its stale ones."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import msgspec

from scenetree._support.errors import FileError
from scenetree._support.files import make_folder, write_atomically
from scenetree.formats.reading.paths import inside

NAME = ".scenetree-export.jsonl"
VERSION = 1


class _JournalHead(msgspec.Struct):
    version: int
    complete: bool
    files: list[Annotated[str, msgspec.Meta(pattern="^[^\0]+$")]]
    started_ns: int | None = None


class Journal:
    """It lists only files that an export made, and only those are ever deleted.

    A run dates its files at `started_ns`, so however it is cut off, a later date means that
    someone else has been there.
    """

    def __init__(self, folder: Path, overwrite: bool) -> None:
        self.folder, self.path, self.overwrite = folder, folder / NAME, overwrite
        self.files: set[str] = set()
        if self.path.is_file():
            self._read()
        elif folder.is_file():
            raise FileError(f"{folder} is a file, and this export needs a folder.")
        elif not overwrite and any(folder.glob("[!.]*")):
            raise _refusal(f"{folder} is not empty and is not an earlier export")
        self.started_ns = time.time_ns()

    def _read(self) -> None:
        with self.path.open("rb") as lines:
            try:
                head = msgspec.json.decode(lines.readline(), type=_JournalHead)
            except (ValueError, RecursionError):
                raise FileError(f"{self.path} is damaged. Export to another folder.") from None
        if head.version > VERSION:
            raise FileError(f"{self.folder} was exported by a newer scenetree.")
        self.files = set(head.files)
        # A file server's clock may be behind the one that dated the files.
        ended_ns = self.path.stat().st_mtime_ns if head.complete or not head.started_ns else 0
        written_ns = max(head.started_ns or 0, ended_ns)
        for name in [] if self.overwrite else sorted(self.files):
            with suppress(OSError):
                if (self.folder / name).stat().st_mtime_ns > written_ns:
                    raise _refusal(f"{self.folder / name} was changed after it was exported")

    def begin(self, names: Iterable[str]) -> None:
        """Claim the files that are nobody's yet. Another's are written over only if asked."""
        for name in sorted(set(names) - self.files):
            if not os.path.lexists(self.folder / name):
                self.files.add(name)
            elif not self.overwrite:
                raise _refusal(f"{self.folder / name} is in the way, and no export made it")
        make_folder(self.folder)
        self._write(self.files, complete=False)

    def complete(self, files: set[str], lists: Iterable[str]) -> None:
        """Delete the earlier files that are not among these: a stale one could leak into val."""
        files = (files & self.files).union(lists)
        for name in sorted(self.files - files):
            with suppress(FileError, OSError):
                path = inside(self.folder, name)
                path.unlink()
                os.removedirs(path.parent)
        self._write(files, complete=True)

    def _write(self, files: set[str], complete: bool) -> None:
        head = _JournalHead(VERSION, complete, sorted(files), self.started_ns)
        write_atomically(self.path, msgspec.json.encode(head) + b"\n")


def _refusal(reason: str) -> FileError:
    return FileError(f"{reason}. Choose another folder, or pass overwrite=True or --overwrite.")

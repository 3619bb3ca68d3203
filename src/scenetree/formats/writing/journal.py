"""An export's own list of its files, by which it resumes, and clears what it no longer writes."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated

import msgspec

from scenetree._support.errors import FileError
from scenetree._support.files import write_atomically
from scenetree.formats.reading.paths import inside

NAME = ".scenetree-export.jsonl"
VERSION = 1


class Finished(msgspec.Struct, gc=False):
    """One exported image. `key` changes with anything that its output depends on."""

    key: str
    files: list[str]
    entries: list[str]
    regions: int
    losses: dict[str, int]
    failures: dict[str, str]


class _Head(msgspec.Struct):
    version: int
    complete: bool
    files: list[Annotated[str, msgspec.Meta(pattern="^[^\0]+$")]]
    started_ns: int | None = None


class Journal:
    """A head that lists the export's files, then a line for each image while a run is under way.

    It lists only files that an export made, and only those are ever deleted. A run dates its files
    at `started_ns`, so however it is cut off, a later date means that someone else has been there.
    """

    def __init__(self, folder: Path, overwrite: bool) -> None:
        self.folder, self.path, self.overwrite = folder, folder / NAME, overwrite
        self.files: set[str] = set()
        self.edited: set[str] = set()
        self.finished: dict[str, Finished] = {}
        if self.path.is_file():
            self._read()
        elif folder.is_file():
            raise FileError(f"{folder} is a file, and this export needs a folder.")
        elif not overwrite and any(folder.glob("[!.]*")):
            raise _refusal(f"{folder} is not empty and is not an earlier export")
        if self.edited and not overwrite:
            raise _refusal(f"{folder / min(self.edited)} was changed after it was exported")
        self.started_ns = time.time_ns()

    def _read(self) -> None:
        with self.path.open("rb") as lines:
            try:
                head = msgspec.json.decode(lines.readline(), type=_Head)
            except (ValueError, RecursionError):
                raise FileError(f"{self.path} is damaged. Export to another folder.") from None
            if head.version > VERSION:
                raise FileError(f"{self.folder} was exported by a newer scenetree.")
            self.files = set(head.files)
            for line in lines:
                # An interruption can cut the last line short.
                with suppress(ValueError, RecursionError):
                    image = msgspec.json.decode(line, type=Finished)
                    self.finished[image.key] = image
        # A file server's clock may be behind the one that dated the files.
        ended_ns = self.path.stat().st_mtime_ns if head.complete or not head.started_ns else 0
        written_ns = max(head.started_ns or 0, ended_ns)
        for name in self.files:
            with suppress(OSError):
                if (self.folder / name).stat().st_mtime_ns > written_ns:
                    self.edited.add(name)

    def claim(self, names: Iterable[str]) -> None:
        """Take the files that are nobody's yet. Another's are written over only if asked."""
        for name in sorted(set(names) - self.files):
            if not os.path.lexists(self.folder / name):
                self.files.add(name)
            elif not self.overwrite:
                raise _refusal(f"{self.folder / name} is in the way, and no export made it")

    @contextmanager
    def recording(self, finished: Iterable[Finished]) -> Iterator[Callable[[Finished], object]]:
        """Save the claims and what is finished, and give a function that notes more images."""
        self.folder.mkdir(parents=True, exist_ok=True)
        lines = [_Head(VERSION, False, sorted(self.files), self.started_ns), *finished]
        write_atomically(self.path, msgspec.json.Encoder().encode_lines(lines))
        with self.path.open("ab", buffering=0) as file:
            yield lambda image: file.write(msgspec.json.encode(image) + b"\n")

    def resume(self, key: str) -> Finished | None:
        """What an interrupted run made of an image, if its files are as they were left."""
        image = self.finished.get(key)
        if image is None or self.edited.intersection(image.files):
            return None
        return image if all(map(os.path.isfile, map(self.folder.joinpath, image.files))) else None

    def complete(self, files: set[str], lists: Iterable[str]) -> None:
        """Delete the earlier files that are not among these: a stale one could leak into val."""
        files = (files & self.files).union(lists)
        for name in sorted(self.files - files):
            with suppress(FileError, OSError):
                path = inside(self.folder, name)
                path.unlink()
                os.removedirs(path.parent)
        head = _Head(VERSION, True, sorted(files), self.started_ns)
        write_atomically(self.path, msgspec.json.encode(head) + b"\n")


def _refusal(reason: str) -> FileError:
    return FileError(f"{reason}. Choose another folder, or pass overwrite=True or --overwrite.")

"""An export's own list of its files, by which it resumes, and clears what it no longer writes."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec

from scenetree.scene.errors import FileError
from scenetree.scene.files import write_atomically

from .photos import inside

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
    files: list[str]


class Journal:
    """A head that lists the export's files, then a line for each image while a run is under way.

    It lists only files that an export made, and only those are ever deleted.
    """

    def __init__(self, folder: Path, overwrite: bool) -> None:
        self.folder, self.path, self.overwrite = folder, folder / NAME, overwrite
        self.files: set[str] = set()
        self.finished: dict[str, Finished] = {}
        if self.path.is_file():
            self._read(overwrite)
        elif not overwrite and folder.exists() and any(n[0] != "." for n in os.listdir(folder)):  # noqa: PTH208
            raise _refusal(f"{folder} is not empty and is not an earlier export")

    def _read(self, overwrite: bool) -> None:
        with self.path.open("rb") as lines:
            try:
                head = msgspec.json.decode(lines.readline(), type=_Head)
            except msgspec.DecodeError:
                raise FileError(f"{self.path} is damaged. Export to another folder.") from None
            if head.version > VERSION:
                raise FileError(f"{self.folder} was exported by a newer scenetree.")
            self.files = set(head.files)
            for line in lines:
                # An interruption can cut the last line short.
                with suppress(msgspec.DecodeError):
                    image = msgspec.json.decode(line, type=Finished)
                    self.finished[image.key] = image
        if head.complete and not overwrite and (edited := self._edited()):
            raise _refusal(f"{edited} was changed after it was exported")

    def _edited(self) -> Path | None:
        ended = self.path.stat().st_mtime_ns
        paths = (self.folder / name for name in sorted(self.files))
        return next((p for p in paths if p.is_file() and p.stat().st_mtime_ns > ended), None)

    def claim(self, names: Iterable[str]) -> None:
        """Take the files that are nobody's yet. Another's are written over only if asked."""
        for name in sorted(set(names) - self.files):
            if not os.path.lexists(self.folder / name):
                self.files.add(name)
            elif not self.overwrite:
                raise _refusal(f"{self.folder / name} is in the way, and no export made it")

    @contextmanager
    def recording(self) -> Iterator[Callable[[Finished], object]]:
        """Save the claims, and give a function that notes images."""
        self.folder.mkdir(parents=True, exist_ok=True)
        lines = [_Head(VERSION, False, sorted(self.files)), *self.finished.values()]
        write_atomically(self.path, msgspec.json.Encoder().encode_lines(lines))
        with self.path.open("ab", buffering=0) as file:
            yield lambda image: file.write(msgspec.json.encode(image) + b"\n")

    def resume(self, key: str) -> Finished | None:
        image = self.finished.get(key)
        return image if image and all((self.folder / f).is_file() for f in image.files) else None

    def complete(self, files: set[str], lists: Iterable[str]) -> None:
        """Delete the earlier files that are not among these: a stale one could leak into val."""
        files = (files & self.files).union(lists)
        for name in sorted(self.files - files):
            with suppress(FileError, OSError):
                path = inside(self.folder, name)
                path.unlink()
                os.removedirs(path.parent)
        write_atomically(
            self.path, msgspec.json.encode(_Head(VERSION, True, sorted(files))) + b"\n"
        )


def _refusal(reason: str) -> FileError:
    return FileError(f"{reason}. Choose another folder, or pass overwrite=True or --overwrite.")

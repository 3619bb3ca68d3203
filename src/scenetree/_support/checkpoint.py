"""The results of an unfinished job that writes no files, kept so that it can go on later."""

import hashlib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec

from scenetree._support.files import cache_folder


class Checkpoint:
    """A line in the cache for each item. It counts only while that item's files are unchanged.

    No job depends on it, so a cache that cannot be read or written is passed over.

    Parameters
    ----------
    job : object
        Its ``repr`` tells this job from any that would give other results.
    inputs : mapping
        What each item's result depends on, by the item's name. Paths stand for their files.
    kind : type
        Of a result, for msgspec.
    """

    def __init__(self, job: object, inputs: Mapping[str, Iterable[object]], kind: Any) -> None:
        self._path = cache_folder() / "jobs" / f"{_digest((version('scenetree'), job))}.jsonl"
        self._stamps = {name: _digest([name, *map(_state, each)]) for name, each in inputs.items()}
        kept = {}
        with suppress(OSError):
            for line in self._path.read_bytes().splitlines():
                # A killed run may have left half a line.
                with suppress(msgspec.MsgspecError, UnicodeError):
                    stamp, result = msgspec.json.decode(line, type=tuple[str, kind])
                    kept[stamp] = result
        self.results = {name: kept[stamp] for name, stamp in self._stamps.items() if stamp in kept}

    def add(self, name: str, result: object) -> None:
        self.results[name] = result
        with suppress(OSError, UnicodeError):
            if not self._path.exists():
                self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab") as file:
                file.write(b"\n" + msgspec.json.encode((self._stamps[name], result)))

    def discard(self) -> None:
        with suppress(OSError):
            self._path.unlink()


def _state(source: object) -> object:
    if isinstance(source, Path):
        with suppress(OSError):
            status = source.stat()
            return source, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return source


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:32]

"""What a job has finished so far, kept so that it can go on later."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec

from scenetree._support.files import cache_folder, file_stamp, make_folder, open_to_append


class Checkpoint:
    """A line for each finished item. It counts while the item's inputs and outputs are unchanged.

    No job depends on it, so one that cannot be read or written is passed over.

    Parameters
    ----------
    job : object
        Its ``repr`` tells this job from any that would give other results.
    inputs : mapping
        What each item's result depends on, by the item's name. Paths stand for their files.
    kind : type
        Of a result, for msgspec.
    path : Path, optional
        Where to keep it; by default, in the cache.
    """

    def __init__(
        self,
        job: object,
        inputs: Mapping[str, Iterable[object]],
        kind: Any,
        path: Path | None = None,
    ) -> None:
        key = _digest([version("scenetree"), job])
        self._path = path or cache_folder() / "jobs" / f"{key}.jsonl"
        self._keys = {name: _digest([key, name, *each]) for name, each in inputs.items()}
        lines = {}
        with suppress(OSError):
            for line in self._path.read_bytes().splitlines():
                # A killed run may have left half a line.
                with suppress(ValueError, RecursionError):
                    key, *rest = msgspec.json.decode(line, type=tuple[str, kind, list[bytes], str])
                    lines[key] = rest
        self.results: dict[str, Any] = {}
        for name, key in self._keys.items():
            result, outputs, written = lines.get(key, (None, [], None))
            if written and written == _digest(Path(os.fsdecode(output)) for output in outputs):
                self.results[name] = result

    def add(self, name: str, result: object, outputs: Iterable[Path] = ()) -> None:
        """Note an item as finished, with the files that it wrote."""
        self.results[name] = result
        paths = [output.absolute() for output in outputs]
        line = self._keys[name], result, list(map(os.fsencode, paths)), _digest(paths)
        with suppress(OSError, UnicodeError):
            make_folder(self._path.parent)
            with open_to_append(self._path) as file:
                file.write(b"\n" + msgspec.json.encode(line))

    def discard(self) -> None:
        with suppress(OSError):
            self._path.unlink()


def _digest(values: Iterable[object]) -> str:
    states = [(each, file_stamp(each)) if isinstance(each, Path) else each for each in values]
    return hashlib.sha256(ascii(states).encode()).hexdigest()[:32]

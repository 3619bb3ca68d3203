"""The scores of an unfinished run on files, kept so that the same run can go on later."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import msgspec

from scenetree.bench.pairing import Pair
from scenetree.bench.records import VERSION, ImageScore
from scenetree.bench.settings import Settings
from scenetree.scene.files import cache_folder


class Checkpoint:
    """A line in the cache for each image. It counts only while that image's files are unchanged.

    Scoring does not depend on it, so a cache that cannot be read or written is passed over.
    """

    def __init__(self, pairs: Sequence[Pair], settings: Settings) -> None:
        run = (version("scenetree"), VERSION, settings, pairs[0].prediction.parent, pairs[0].truth)
        self._path = cache_folder() / "bench" / f"{_digest(run)}.jsonl"
        self._stamps = {pair.name: _stamp(pair) for pair in pairs}
        self.scores: dict[str, ImageScore] = {}
        with suppress(OSError):
            for line in self._path.read_bytes().splitlines():
                # A killed run may have left half a line.
                with suppress(msgspec.MsgspecError, UnicodeError):
                    stamp, score = msgspec.json.decode(line, type=tuple[str, ImageScore])
                    if self._stamps.get(score.name) == stamp:
                        self.scores[score.name] = score

    def add(self, score: ImageScore) -> None:
        self.scores[score.name] = score
        with suppress(OSError, UnicodeError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab") as file:
                file.write(b"\n" + msgspec.json.encode((self._stamps[score.name], score)))

    def discard(self) -> None:
        with suppress(OSError):
            self._path.unlink()


def _stamp(pair: Pair) -> str:
    states: list[object] = [pair]
    for source in (pair.prediction, pair.truth, pair.image, pair.depth):
        if isinstance(source, Path):
            with suppress(OSError):
                status = source.stat()
                states += [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
    return _digest(states)


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:32]

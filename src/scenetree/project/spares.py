"""Edits that could not be saved to their file, kept in the user's own folder meanwhile."""

import hashlib
import os
import time
from pathlib import Path

import platformdirs

from scenetree.scene import native
from scenetree.scene.files import write_atomically


def spare_folder() -> Path:
    named = os.environ.get("SCENETREE_UNSAVED")
    return Path(named) if named else platformdirs.user_data_path("scenetree") / "unsaved"


def keep(path: Path, base: str | None, document: native.Document) -> Path:
    """Keep what was meant for ``path``. ``base`` is the digest of the file that was edited."""
    spare = spare_folder() / f"{time.time_ns()}.{_key(path)}.{base}.json"
    spare.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    write_atomically(spare, native.encode(document, spare))
    return spare


def base_of(spare: Path) -> str:
    return spare.stem.rpartition(".")[2]


def listing() -> dict[str, list[Path]]:
    """Every spare, for :func:`find`."""
    by_key: dict[str, list[Path]] = {}
    for spare in spare_folder().glob("*.*.*.json"):
        by_key.setdefault(spare.name.split(".")[1], []).append(spare)
    return by_key


def find(path: Path, image_path: Path | None, among: dict[str, list[Path]]) -> list[Path]:
    """A file's spares, newest first. Those meant for the file beside its image count too."""
    meant_for = {path, Path(f"{image_path}{native.SUFFIX}")}
    return sorted(
        (spare for each in meant_for for spare in among.get(_key(each), [])), reverse=True
    )


def _key(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:24]

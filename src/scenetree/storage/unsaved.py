"""Edits that could not be saved to their file, kept in the user's own folder meanwhile."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

import platformdirs

from scenetree._support.cache import content_key
from scenetree._support.files import write_atomically
from scenetree.scene import SceneError, native


def spare_folder() -> Path:
    named = os.environ.get("SCENETREE_UNSAVED")
    return Path(named) if named else platformdirs.user_data_path("scenetree") / "unsaved"


def keep(path: Path, base: str | None, image: str | None, document: native.Document) -> Path:
    """Keep what was meant for ``path``.

    ``base`` is the SHA-256 of the file that was edited, and ``image`` its :func:`image_key`.
    """
    spare = spare_folder() / f"{time.time_ns()}.{_key(path)}.{image}.{base}.json"
    spare.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
    write_atomically(spare, native.encode(document, spare))
    return spare


def image_key(image_path: Path | None) -> str | None:
    """A path is not enough: two memory cards may be mounted at one place, with the same names."""
    with suppress(SceneError):
        return content_key(image_path)[:24] if image_path else None
    return None


def listing() -> dict[str, list[Path]]:
    """Every spare, for :func:`find`."""
    by_key: dict[str, list[Path]] = {}
    for spare in spare_folder().glob("*.*.*.*.json"):
        by_key.setdefault(spare.name.split(".")[1], []).append(spare)
    return by_key


def find(path: Path, image_path: Path | None, among: dict[str, list[Path]]) -> list[Path]:
    """A file's spares, newest first. Those meant for the file beside its image count too."""
    meant_for = {path, Path(f"{image_path}{native.SUFFIX}")}
    return sorted(
        (spare for each in meant_for for spare in among.get(_key(each), [])), reverse=True
    )


def standing_in(path: Path, image_path: Path | None, among: dict[str, list[Path]]) -> Path | None:
    """The spare to use in place of a file: this image's newest, if it follows from the file."""
    if not (found := find(path, image_path, among)):
        return None
    image = image_key(image_path)
    for spare in found:
        drawn_on, base = spare.name.split(".")[2:4]
        if image is None or drawn_on in (image, str(None)):
            with suppress(SceneError):
                return spare if not os.path.lexists(path) or base == content_key(path) else None
    return None


def _key(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:24]

"""Arrays that are slow to compute, kept on disk by content and model. Always safe to delete."""

import hashlib
import io
import os
import threading
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from weakref import WeakValueDictionary

import numpy as np

from scenetree._support.errors import FileError
from scenetree._support.files import cache_folder, make_folder, write_atomically

DEFAULT_MEGABYTES = 4096
Arrays = dict[str, np.ndarray]

# Listing a full cache is slow, so it is trimmed at the first write and then now and again.
_bytes_until_trim = 0
_in_use: "WeakValueDictionary[Path, threading.Lock]" = WeakValueDictionary()


def content_key(source: Path | np.ndarray) -> str:
    """What identifies an image, wherever it is and whatever it is called."""
    if isinstance(source, np.ndarray):
        digest = hashlib.sha256(repr(source.shape).encode())
        digest.update(np.ascontiguousarray(source).data)
        return digest.hexdigest()
    try:
        with source.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise FileError(f"Cannot read the image {source}: {error.strerror}.") from error


def is_cached(content: str, model: str) -> bool:
    return _entry(content, model).is_file()


def cached(content: str, model: str, compute: Callable[[], Arrays]) -> Arrays:
    """Read the arrays that ``model`` gives for ``content``, or compute and keep them."""
    path = _entry(content, model)
    # A thread that comes second waits for the first one's result.
    with _in_use.setdefault(path, threading.Lock()):
        return _read_or_compute(path, compute)


def _read_or_compute(path: Path, compute: Callable[[], Arrays]) -> Arrays:
    # A cache that cannot be read or written only costs time.
    with suppress(OSError):
        os.utime(path)
    with (
        suppress(OSError, ValueError, EOFError, zipfile.BadZipFile),
        path.open("rb") as file,
        np.load(file, allow_pickle=False) as entry,
    ):
        return dict(entry)
    arrays = compute()
    with suppress(OSError):
        _store(path, arrays)
    return arrays


def _entry(content: str, model: str) -> Path:
    name = hashlib.sha256(f"{content} {model}".encode()).hexdigest()[:40]
    return cache_folder() / "arrays" / f"{name}.npz"


def _store(path: Path, arrays: Arrays) -> None:
    global _bytes_until_trim
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    make_folder(path.parent)
    write_atomically(path, buffer.getvalue(), durable=False)
    _bytes_until_trim -= buffer.tell()
    if _bytes_until_trim < 0:
        bound = int(float(os.environ.get("SCENETREE_CACHE_MB", DEFAULT_MEGABYTES)) * 2**20)
        _bytes_until_trim = bound // 20
        _trim(path.parent, bound - _bytes_until_trim)


def _trim(folder: Path, room: int) -> None:
    """Delete the entries that were used longest ago, until the rest fit."""
    entries = [(path.stat(), path) for path in folder.glob("*.npz")]
    for stat, path in sorted(entries, key=lambda entry: -entry[0].st_mtime):
        room -= stat.st_size
        if room < 0:
            path.unlink(missing_ok=True)

"""Where files go, and writing them so that a crash never leaves half of one."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import platformdirs


def write_atomically(path: Path, content: bytes, *, durable: bool = True) -> None:
    """Leave either the old file or the new one, whole, whatever happens.

    Without ``durable`` that does not hold through a power cut, which suits what can be made again.
    """
    path = path.resolve()
    temporary = path.with_name(f".{uuid4().hex}.tmp")
    try:
        with temporary.open("xb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        with suppress(OSError):
            shutil.copymode(path, temporary)
        temporary.replace(path)
    finally:
        with suppress(OSError):
            temporary.unlink()


def cache_folder() -> Path:
    """The folder for results that can be computed again. ``SCENETREE_CACHE`` names another."""
    return Path(os.environ.get("SCENETREE_CACHE") or platformdirs.user_cache_dir("scenetree"))

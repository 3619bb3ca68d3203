"""Where files go, and writing them so that a crash never leaves half of one."""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

import platformdirs


def write_atomically(
    path: Path, content: bytes, *, durable: bool = True, modified_ns: int | None = None
) -> None:
    """Leave either the old file or the new one, whole, whatever happens.

    Without ``durable`` that does not hold through a power cut, which suits what can be made again.
    With ``modified_ns``, the new file has that time from the moment it appears.
    """
    path = path.resolve() if path.is_symlink() else path
    temporary = path.with_name(f".{uuid4().hex}.tmp")
    try:
        with temporary.open("xb") as file:
            file.write(content)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        with suppress(OSError):
            shutil.copymode(path, temporary)
        if modified_ns is not None:
            with suppress(OSError):
                os.utime(temporary, ns=(modified_ns, modified_ns))
        temporary.replace(path)
    except BaseException:
        with suppress(OSError):
            temporary.unlink()
        raise


def file_stamp(path: Path | None) -> tuple[int, int] | None:
    """Differs once a file has been changed; None if there is no such file."""
    if path is None or not path.is_file():
        return None
    stat = path.stat()
    return stat.st_mtime_ns, stat.st_size


def cache_folder() -> Path:
    """The folder for results that can be computed again. ``SCENETREE_CACHE`` names another."""
    return Path(os.environ.get("SCENETREE_CACHE") or platformdirs.user_cache_dir("scenetree"))

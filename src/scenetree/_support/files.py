"""Making files: whole or not at all, and open to the same people as the folder that holds them."""

import hashlib
import os
import platform
import re
import stat
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path
from uuid import uuid4

import platformdirs

HIDDEN_FOLDER = ".scenetree"
_LONGEST_NAME = 255
_MACHINE = f"{zlib.crc32(os.fsencode(platform.node())):08x}"
_TEMPORARY = re.compile(r"\.[0-9a-f]{32}(?:-(?P<machine>[0-9a-f]{8})-(?P<process>\d{1,9}))?\.tmp")
_ABANDONED_SECONDS = 3600

Stamp = tuple[int, int, int, int]

# When this process last wrote in each folder, which tells a listing why the folder has changed.
last_writes: dict[str, float] = {}


def write_atomically(
    path: Path,
    content: bytes | Iterable[bytes],
    *,
    durable: bool = True,
    modified_ns: int | None = None,
    like: Path | None = None,
    exclusive: bool = False,
) -> None:
    """Leave either the old file or the new one, whole, whatever happens.

    Parameters
    ----------
    path, content
        A file that is replaced keeps its permissions. A new one follows its folder's.
    durable : bool
        If false, a power cut may spoil the file, which suits what can be made again.
    modified_ns : int, optional
        The time that the file has from the moment it appears.
    like : Path, optional
        The content's source. The file is open to nobody whom that shuts out.
    exclusive : bool
        Raise FileExistsError rather than replace a file.
    """
    path = path.resolve() if path.is_symlink() else path
    folder = path.parent
    temporary = folder / f".{uuid4().hex}-{_MACHINE}-{os.getpid()}.tmp"
    last_writes[str(folder)] = time.monotonic()
    try:
        with temporary.open("xb") as file:
            _set_permissions(temporary, _status(path), _status(like))
            file.writelines(
                [content] if isinstance(content, bytes | bytearray | memoryview) else content
            )
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if modified_ns is not None:
            with suppress(OSError):
                os.utime(temporary, ns=(modified_ns, modified_ns))
        (_move_unless_taken if exclusive else os.replace)(temporary, path)
    except BaseException as error:
        with suppress(OSError):
            temporary.unlink()
        if isinstance(error, OSError) and error.filename:
            raise type(error)(error.errno, error.strerror, str(path)) from None
        raise


def _move_unless_taken(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except OSError:
        # A memory card has no links, so there the look and the move are two steps.
        if os.path.lexists(target):
            raise FileExistsError(f"{target} exists") from None
        source.replace(target)
    else:
        source.unlink()


def starting_with(start: str, folder: Path) -> list[Path]:
    """A folder's files by the start of their names. A glob would keep a pattern for each start."""
    try:
        names = os.listdir(folder)  # noqa: PTH208
    except OSError:
        return []
    return [folder / name for name in sorted(name for name in names if name.startswith(start))]


def sweep_temporaries(folder: Path) -> None:
    """Delete the half-written files that killed processes have left in a folder."""
    import psutil

    for path in folder.glob(".*.tmp"):
        if name := _TEMPORARY.fullmatch(path.name):
            has_ended = name["machine"] == _MACHINE and not psutil.pid_exists(int(name["process"]))
            with suppress(OSError):
                if has_ended or time.time() - path.stat().st_ctime > _ABANDONED_SECONDS:
                    path.unlink()


def open_to_append(path: Path) -> FileIO:
    """Open a file for unbuffered writing at its end. A new one follows its folder."""
    with suppress(FileExistsError):
        path.touch(exist_ok=False)
        _set_permissions(path)
    return path.open("ab", buffering=0)


def make_folder(path: Path) -> Path:
    """Make a folder and those above it that are missing, each following the one that holds it."""
    if not path.is_dir():
        if path.parent != path:
            make_folder(path.parent)
        path.mkdir(exist_ok=True)
        _set_permissions(path)
    return path


def hidden_folder(folder: Path, *subfolders: str) -> Path:
    """Make and return the place where scenetree keeps its own files for a folder."""
    hidden = make_folder(folder / HIDDEN_FOLDER)
    # The folder may have been shared since. Only the owner can let the others in.
    if _shared_bits(folder.stat()) & ~hidden.stat().st_mode:
        for parent, _, files in os.walk(hidden):
            for path in [Path(parent), *(Path(parent, f) for f in files if f.endswith("lock"))]:
                if not path.is_symlink():
                    _set_permissions(path)
    return make_folder(hidden.joinpath(*subfolders))


@contextmanager
def folder_lock(folder: Path, name: str = "lock", seconds: float = 5) -> Iterator[None]:
    """Keep out other threads, processes and accounts. Raises TimeoutError after ``seconds``."""
    with file_lock(hidden_folder(folder) / name, seconds):
        yield


@contextmanager
def file_lock(path: Path, seconds: float) -> Iterator[None]:
    """Hold the lock of a file, which is made if need be. It ends with the process."""
    from filelock import FileLock

    with open_to_append(path) as file:
        mode = stat.S_IMODE(os.fstat(file.fileno()).st_mode)
    with FileLock(path, seconds, mode, thread_local=False).acquire(poll_interval=0.005):
        yield


def _set_permissions(
    path: Path, earlier: os.stat_result | None = None, source: os.stat_result | None = None
) -> None:
    """Widen what the umask gave to all who may write in the folder, or follow an earlier file."""
    # Not every file system has owners and modes.
    with suppress(OSError):
        made, folder = path.stat(), path.parent.stat()
        shared = _shared_bits(folder) & (0o777 if stat.S_ISDIR(made.st_mode) else 0o666)
        mode = stat.S_IMODE(earlier.st_mode if earlier else made.st_mode | shared)
        group = (earlier or (folder if shared else source) or made).st_gid
        if group != made.st_gid:
            try:
                os.chown(path, -1, group)
            except OSError:
                mode, group = _group_as_others(mode), made.st_gid
        if source:
            allowed = source.st_mode if source.st_gid == group else _group_as_others(source.st_mode)
            mode &= allowed | stat.S_IRWXU
        if mode != stat.S_IMODE(made.st_mode):
            path.chmod(mode)


def most_private(files: Iterable[Path]) -> Path | None:
    """The file that the fewest may read; of equals, the last."""
    readers = {(s.st_mode & 0o044).bit_count(): file for file in files if (s := _status(file))}
    return readers[min(readers)] if readers else None


def is_shared(folder: Path) -> bool:
    """Whether others than its owner work in a folder."""
    return os.name == "posix" and bool(_shared_bits(folder.stat()))


def _shared_bits(folder: os.stat_result) -> int:
    """The rights of those besides the owner who work in a folder. In /tmp nobody shares."""
    mode = folder.st_mode
    if mode & stat.S_ISVTX and mode & stat.S_IWOTH:
        return 0
    return mode & (
        stat.S_IRWXG * bool(mode & stat.S_IWGRP) | stat.S_IRWXO * bool(mode & stat.S_IWOTH)
    )


def _group_as_others(mode: int) -> int:
    """A mode for a file of another group, whose members were mere others before."""
    return mode & ~stat.S_IRWXG | mode & (mode & stat.S_IRWXO) << 3


def _status(path: str | os.PathLike[str] | None) -> os.stat_result | None:
    try:
        return os.stat(path) if path else None  # noqa: PTH116, as making a Path takes longer
    except (OSError, ValueError):
        return None


def file_stamp(path: str | os.PathLike[str] | None) -> Stamp | None:
    """Differs once a file or a folder's list of names has changed; None if there is none."""
    if (status := _status(path)) is None:
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def fitting_name(stem: str, suffix: str) -> str:
    """``stem + suffix``, with the stem's end replaced by its hash if that is too long a name."""
    if len(os.fsencode(stem + suffix)) <= _LONGEST_NAME:
        return stem + suffix
    whole = os.fsencode(stem)
    ending = f"~{hashlib.sha256(whole).hexdigest()[:12]}{suffix}"
    return whole[: _LONGEST_NAME - len(os.fsencode(ending))].decode(errors="ignore") + ending


def cache_folder() -> Path:
    """The folder for results that can be computed again. ``SCENETREE_CACHE`` names another."""
    if named := os.environ.get("SCENETREE_CACHE"):
        return Path(named)
    folder = platformdirs.user_cache_path("scenetree")
    # It holds what was computed from photos that may be private.
    with suppress(OSError):
        folder.mkdir(0o700, parents=True)
    return folder

"""Earlier versions of an annotation file, kept in a hidden folder beside it."""

import glob
import shutil
import time
from datetime import datetime
from pathlib import Path
from typing import Literal

from filelock import BaseFileLock, FileLock

from scenetree._support.files import write_atomically
from scenetree.scene.native import SUFFIX

HIDDEN_FOLDER = ".scenetree"
SITTINGS_KEPT = 10
# A pause this long ends a sitting, as does the end of the kernel.
_PAUSE_SECONDS = 3600

Reason = Literal["sitting", "replaced", "conflict", "unreadable"]
_sittings_begun: set[Path] = set()


def folder_lock(path: Path, name: str = "lock", seconds: float = 5) -> BaseFileLock:
    """Held from looking at a file to replacing it, so that two kernels cannot both win."""
    (path.parent / HIDDEN_FOLDER).mkdir(exist_ok=True)
    return FileLock(path.parent / HIDDEN_FOLDER / name, timeout=seconds)


def versions(path: Path) -> list[Path]:
    """The kept versions of a file, newest first."""
    return sorted(_versions_folder(path).glob("*.json"), reverse=True)


def new_version(path: Path, reason: Reason) -> Path:
    """Where to write a version of a file."""
    _versions_folder(path).mkdir(parents=True, exist_ok=True)
    return _versions_folder(path) / f"{_now()}.{reason}.json"


def keep(path: Path, content: bytes, reason: Reason) -> None:
    """Keep one version of a file. Only those from the start of a sitting are ever pruned."""
    kept = new_version(path, reason)
    write_atomically(kept, content)
    for old in sorted(kept.parent.glob("*.sitting.json"))[:-SITTINGS_KEPT]:
        old.unlink()


def put_away(path: Path, file: Path, reason: Reason) -> Path:
    """Move ``file`` among the versions of ``path``."""
    return Path(shutil.move(file, new_version(path, reason)))


def keep_if_sitting_begins(path: Path, content: bytes | None) -> None:
    if content and (path not in _sittings_begun or _age(path) > _PAUSE_SECONDS):
        keep(path, content, "sitting")
    _sittings_begun.add(path)


def in_sitting(path: Path) -> bool:
    return path in _sittings_begun


def end_sitting(path: Path) -> None:
    """What is in the file now is someone else's, so keep it before the next save."""
    _sittings_begun.discard(path)


def new_conflict_copy(path: Path) -> Path:
    return path.with_name(f"{_image_name(path)}.conflict-{_now()}.json")


def conflict_copies(path: Path) -> list[Path]:
    return sorted(path.parent.glob(f"{glob.escape(_image_name(path))}.conflict-*.json"))


def _age(path: Path) -> float:
    return time.time() - path.stat().st_mtime


def _versions_folder(path: Path) -> Path:
    return path.parent / HIDDEN_FOLDER / "versions" / _image_name(path)


def _image_name(path: Path) -> str:
    return path.name.removesuffix(SUFFIX)


def _now() -> str:
    return datetime.now().strftime("%Y-%m-%dT%H-%M-%S-%f")

"""Who has a photo open. Each editor holds the lock of a small file, which ends with its kernel."""

import hashlib
import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import quote, unquote
from uuid import uuid4

from scenetree._support.files import (
    HIDDEN_FOLDER,
    file_lock,
    hidden_folder,
    is_shared,
    starting_with,
)
from scenetree.storage.saving import user_name

_FOLDER = "open"
# The files that this kernel holds.
_own: set[Path] = set()


def announce(path: Path) -> Callable[[], None]:
    """Say that an annotation file is on screen here, until the returned function is called.

    Merely looking makes no file in a folder that is one person's and has no annotations yet.
    """
    held = ExitStack()
    with suppress(OSError):
        if path.exists() or (path.parent / HIDDEN_FOLDER).exists() or is_shared(path.parent):
            name = f"{_key(path)}.{uuid4().hex[:12]}.{quote((user_name() or '')[:20], safe='')}"
            mark = hidden_folder(path.parent, _FOLDER) / name
            _own.add(mark)
            held.callback(_own.discard, mark)
            held.callback(_remove, mark)
            held.enter_context(file_lock(mark, 1))
    return held.close


def others(path: Path) -> list[str]:
    """The names of those who have an annotation file on screen in another kernel."""
    names = set()
    for mark in set(starting_with(f"{_key(path)}.", path.parent / HIDDEN_FOLDER / _FOLDER)) - _own:
        try:
            with file_lock(mark, 0):
                _remove(mark)
        except TimeoutError:
            names.add(unquote(mark.name.split(".", 2)[-1]) or "someone")
        except OSError:
            continue
    return sorted(names)


def _remove(mark: Path) -> None:
    with suppress(OSError):
        mark.unlink()


def _key(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path.name)).hexdigest()[:16]

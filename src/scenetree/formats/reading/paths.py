"""Paths that a file states, from any system, kept inside the folder that they are meant for."""

import os
from collections.abc import Iterable
from itertools import accumulate
from pathlib import Path, PureWindowsPath

from scenetree._support.errors import FileError
from scenetree._support.files import make_folder, write_atomically


def as_path(given: str | os.PathLike[str], argument: str) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise TypeError(f"{argument} is the path of a file or a folder, not {given!r:.60}.")
    return Path(given).expanduser().absolute()


def path_parts(stated: str) -> list[str]:
    """The names in a path from any system, without a drive, a root or a step up."""
    if ":" in stated or "\\" in stated or stated.startswith("//"):
        path = PureWindowsPath(stated)
        parts = [part.replace(":", "_") for part in path.parts[bool(path.anchor) :]]
    else:
        parts = stated.split("/")
    return [part for part in parts if part.strip(". ")]


def safe_name(stated: str) -> str:
    """A stated path as a relative one that stays inside any folder that it is joined to.

    Subfolders are kept, unless the path starts elsewhere, when only the file's name is.
    """
    parts = path_parts(stated)
    if not parts or "\0" in stated:
        raise FileError(f"{stated!r} is not the name of a file")
    if len(parts) > 1 and (PureWindowsPath(stated).anchor or ".." in PureWindowsPath(stated).parts):
        return parts[-1]
    return "/".join(parts)


def inside(folder: Path, name: str) -> Path:
    """`folder / name`, refused if a link or a step up would lead out of the folder."""
    path = folder / name
    parts = name.split("/")
    steps = accumulate(parts, os.path.join, initial=os.fspath(folder))
    is_plain = parts == path_parts(name) and not any(map(os.path.islink, list(steps)[1:]))
    if not is_plain and not path.resolve().is_relative_to(folder.resolve()):
        raise FileError(f"{name} lies outside {folder}")
    return path


def write_inside(
    folder: Path,
    name: str,
    content: bytes | Iterable[bytes],
    like: Path | None,
    modified_ns: int | None = None,
) -> None:
    """Write a file that can be made again from its source, `like`, and is no more open."""
    path = inside(folder, name)
    make_folder(path.parent)
    write_atomically(path, content, durable=False, modified_ns=modified_ns, like=like)

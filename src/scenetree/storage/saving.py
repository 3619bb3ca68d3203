"""The one way that a scene file is written: check what it replaces, keep that, write atomically."""

import getpass
import os
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from scenetree._support.errors import printable
from scenetree._support.files import Stamp, file_stamp, folder_lock, make_folder, write_atomically
from scenetree.scene import FileError, native
from scenetree.scene.native import Document
from scenetree.scene.review import regions_differ
from scenetree.scene.tree import ROOT, Tree
from scenetree.storage import versions


class ChangedError(FileError):
    """A file holds work that the writer has not seen."""

    def __init__(self, message: str | Path) -> None:
        if isinstance(message, Path):
            message = f"{message} was changed elsewhere meanwhile, so it was left alone. Try again."
        super().__init__(message)


class FileState(NamedTuple):
    """What a file held at one time. ``content`` is None if there was no file."""

    document: Document
    content: bytes | None
    stamp: Stamp | None = None


def save(
    path: Path,
    content: bytes,
    *,
    replaces: bytes | None,
    reason: versions.Reason = "replaced",
    durable: bool = True,
    photo: Path | None = None,
    has_lock: bool = False,
) -> Stamp | None:
    """Write a scene file if it still holds what the caller saw there.

    Parameters
    ----------
    path, content, durable
        As in `write_atomically`.
    replaces : bytes or None
        What the file must hold; None if there must be no file.
    reason : str
        Under which that is kept. ``"session"`` keeps only what the file held when one began.
    photo : Path, optional
        If it is closed to some people, so is a new file.
    has_lock : bool
        Whether the caller holds the folder's lock, to write many files at once.

    Returns
    -------
    tuple or None
        The file's stamp, where it is sure to be that of ``content``.

    Raises
    ------
    ChangedError, OSError
    """
    if replaces is None:
        make_folder(path.parent)
        try:
            write_atomically(path, content, durable=durable, like=private(photo), exclusive=True)
        except FileExistsError:
            raise ChangedError(path) from None
        if reason == "session":
            versions.sessions[path] = None
        return None
    # A link to the file may lie in another folder, whose writers must wait for the same lock.
    with nullcontext() if has_lock else folder_lock(path.resolve().parent):
        if read_if_present(path) != replaces:
            raise ChangedError(path)
        if content != replaces:
            if replaces and (reason != "session" or not versions.is_in_session(path)):
                versions.keep(path, replaces, reason, dated_as=path)
            write_atomically(path, content, durable=durable)
        return file_stamp(path)


def read_if_present(path: Path) -> bytes | None:
    return native.read_bytes(path) if os.path.lexists(path) else None


def read_file(path: Path, shape: tuple[int, int]) -> FileState:
    """What a file holds now. No file is an empty scene of that size."""
    stamp, content = file_stamp(path), read_if_present(path)
    document = Document(Tree(shape), None) if content is None else native.decode(content, path)
    return FileState(document, content, stamp)


def cause_of(error: Exception, path: Path) -> str:
    """Why a file could not be written. That may be another file, such as the folder's lock."""
    if not isinstance(error, OSError) or not error.strerror:
        return str(error).rstrip(".")
    return (
        error.strerror
        if error.filename in (None, str(path))
        else f"{error.filename}: {error.strerror}"
    )


def private(photo: Path | None) -> Path | None:
    """The photo, if not everyone may read it."""
    with suppress(OSError):
        return photo if photo and not photo.stat().st_mode & 0o004 else None
    return None


def signed(document: Document, earlier: Document) -> Document:
    """A document as this user saves it over another, credited with what differs from that."""
    user, old, new = user_name(), earlier.tree, document.tree
    was, verdict = (tree[ROOT].attributes.get("review") for tree in (old, new))
    return replace(
        document,
        saved_by=user,
        edited_by=user if regions_differ(old, new) else earlier.edited_by,
        reviewed_by=verdict and (earlier.reviewed_by if verdict == was else user),
    )


def user_name() -> str | None:
    """Whom a saved file names. Under JupyterHub, many people may share one account."""
    name = os.environ.get("SCENETREE_USER") or os.environ.get("JUPYTERHUB_USER")
    with suppress(OSError, KeyError):
        name = name or getpass.getuser()
    return name and printable(name)

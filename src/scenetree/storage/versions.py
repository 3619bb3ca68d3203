"""Earlier versions of an annotation file, kept in a hidden folder beside it."""

import time
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Literal, NamedTuple

from PIL import Image

from scenetree._support.files import HIDDEN_FOLDER, hidden_folder, write_atomically
from scenetree.scene import FileError, SceneError, display, native
from scenetree.scene.rendering import Rendering

SESSIONS_KEPT = 10
# A pause this long ends a session, as does the end of the kernel.
_PAUSE_SECONDS = 3600

Reason = Literal["session", "replaced", "conflict", "unreadable"]

# The files that this kernel is working on, each with the version from before it began, if any.
sessions: dict[Path, Path | None] = {}


class Version(NamedTuple):
    """What helps to choose among scene files. ``regions`` is None for one that is damaged."""

    path: Path
    reason: str
    when: datetime
    saved_by: str | None
    regions: int | None
    done: bool


def versions(path: Path) -> list[Path]:
    """The kept versions of a file, newest first."""
    return sorted(versions_folder(path).glob("[!.]*.json"), reverse=True)


def describe(file: Path) -> Version:
    """Describe a version, an unsaved copy or an annotation file. Only a version has a reason."""
    reason = _reason(file) if file.parent.parent.name == "versions" else ""
    try:
        when = datetime.fromtimestamp(file.stat().st_mtime).astimezone()
    except OSError as error:
        raise FileError(f"Cannot read {file}: {error.strerror}.") from error
    try:
        summary = native.summary(file)
    except SceneError:
        return Version(file, reason, when, None, None, False)
    return Version(file, reason, when, summary.saved_by, len(summary.regions), summary.done)


def preview(
    file: Path, picture: Image.Image, class_colors: display.ClassColors | None = None
) -> Image.Image:
    """A small picture of the photo, with a scene file's regions on it."""
    tree = native.read(file).tree
    return display.overlay(picture, tree, Rendering(tree).regions(), class_colors)


def keep(path: Path, content: bytes, reason: Reason, *, dated_as: Path | None = None) -> Path:
    """Keep one version of a file. Only those from the start of a session are ever pruned.

    It has the time and the permissions of ``dated_as``, the file that it was read from.
    """
    folder = hidden_folder(path.parent, "versions", image_name(path))
    if reason != "session":
        for earlier in versions(path)[:3]:
            with suppress(OSError):
                if _reason(earlier) != "session" and earlier.read_bytes() == content:
                    return earlier
    kept = folder / f"{now()}.{reason}.json"
    saved_ns = dated_as.stat().st_mtime_ns if dated_as else None
    durable, like = reason != "session", dated_as or path
    write_atomically(kept, content, durable=durable, modified_ns=saved_ns, like=like)
    if reason == "session":
        sessions[path] = kept
        for old in [each for each in versions(path) if _reason(each) == "session"][SESSIONS_KEPT:]:
            old.unlink(missing_ok=True)
    return kept


def put_away(path: Path, file: Path, reason: Reason) -> Path:
    """Move ``file`` among the versions of ``path``."""
    kept = keep(path, file.read_bytes(), reason, dated_as=file)
    file.unlink(missing_ok=True)
    return kept


def move_versions(old: Path, new: Path) -> None:
    """Let the versions of a file follow it to another name."""
    for version in versions(old):
        version.rename(hidden_folder(new.parent, "versions", image_name(new)) / version.name)


def is_in_session(path: Path) -> bool:
    return path in sessions and time.time() - path.stat().st_mtime < _PAUSE_SECONDS


def versions_folder(path: Path) -> Path:
    return path.parent / HIDDEN_FOLDER / "versions" / image_name(path)


def _reason(version: Path) -> str:
    """The first release called a session a sitting."""
    return version.stem.rpartition(".")[2].replace("sitting", "session")


def image_name(path: Path) -> str:
    return path.name.removesuffix(native.SUFFIX) or path.name


def now() -> str:
    return datetime.now().strftime("%Y-%m-%dT%H-%M-%S-%f")

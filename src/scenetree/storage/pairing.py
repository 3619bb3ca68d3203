"""Whether an annotation is its photo's own, and putting the two together again."""

import filecmp
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

import numpy as np

from scenetree._support.files import file_stamp, folder_lock, make_folder
from scenetree._support.jobs import run_jobs
from scenetree._support.walking import Listing, file_identity
from scenetree.formats.report import Report
from scenetree.images import fingerprint as fingerprints
from scenetree.images.reading import IMAGE_SUFFIXES, image_shape
from scenetree.scene import FileError, SceneError, native
from scenetree.scene.mask import Shape
from scenetree.scene.tree import ROOT
from scenetree.storage import autosave, saving, unsaved, versions

if TYPE_CHECKING:
    from scenetree.storage.folder import Folder

_UNKNOWN = "unknown"
PAIR_AGAIN = "Pair them again with data.pair_again() or scenetree check --pair"


class WrongPhoto(FileError):
    """An annotation was drawn on another photo than the one that now has its name."""


def check_pair(document: native.Document, path: Path, photo: Path, root: Path | None) -> None:
    """Raise :class:`WrongPhoto` unless the annotation at ``path`` was drawn on this photo.

    ``root`` is the folder of photos, where the original may lie under another name.
    """
    tree = document.tree
    is_blank = len(tree.nodes) == 1 and not tree[ROOT].attributes
    mark = None if is_blank else document.fingerprint
    if mark and fingerprints.is_same_file(mark, photo):
        return
    if (shape := image_shape(photo)) != tree.shape:
        raise WrongPhoto(resized_message(photo.name, shape, path, tree.shape))
    if mark and is_its_photo(mark, photo, root):
        return
    recorded = document.image_path
    is_of_this_folder = mark and recorded and root and recorded.is_relative_to(root)
    if (
        recorded
        and not is_of_this_folder
        and recorded.is_file()
        and not filecmp.cmp(recorded, photo)
    ):
        raise FileError(
            f"{path} belongs to another image, {recorded}. "
            "Give each folder of images its own folder of annotations."
        )
    if mark:
        raise WrongPhoto(wrong_photo_message(mark, path, photo, root))


def is_its_photo(mark: str, photo: Path, root: Path | None) -> bool:
    """A look-alike counts, unless the original is there too: a still camera's frames are alike."""
    if fingerprints.is_same_file(mark, photo):
        return True
    return fingerprints.difference(mark, photo) <= 1 and not (root and originals(mark, root))


def resized_message(name: str, shape: Shape, path: Path, drawn: Shape) -> str:
    return (
        f"{name} is {shape[1]} × {shape[0]} pixels, "
        f"but {path.name} was drawn on {drawn[1]} × {drawn[0]}."
    )


def wrong_photo_message(mark: str, path: Path, photo: Path, root: Path | None) -> str:
    found = originals(mark, root) if root else []
    drawn_on = f"the photo that is now {found[0]}" if found else "another photo"
    return (
        f"{path.name} was drawn on {drawn_on}, not on {photo.name}. {PAIR_AGAIN}. "
        "If it is the right one after all, use data.confirm_photo(name) or --confirm NAME."
    )


def originals(mark: str, root: Path) -> list[str]:
    """The photos under a folder that have the very bytes which gave a fingerprint."""
    found = []
    for name in _photos_under(root).by_size().get(fingerprints.file_size(mark), []):
        with suppress(SceneError):
            found += [name] if fingerprints.is_same_file(mark, root / name) else []
    return found


class _Photos:
    """A folder's photos by the size of their files, so that few need be read to find one."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._known: tuple[Listing, dict[int, list[str]]] | None = None

    def by_size(self) -> dict[int, list[str]]:
        if self._known is None or not self._known[0].is_current():
            listing, sizes = Listing(self._root), dict[int, list[str]]()
            for name in sorted(listing.names):
                if name[name.rfind(".") :].lower() in IMAGE_SUFFIXES:
                    with suppress(OSError):
                        sizes.setdefault((self._root / name).stat().st_size, []).append(name)
            self._known = listing, sizes
        return self._known[1]


_photos_under = lru_cache(maxsize=4)(_Photos)


class OpenPhoto:
    """The photo that a live scene was opened on, whatever has become of its file since.

    Attributes
    ----------
    fingerprint : str or None
        The one in the annotation file, until the photo's own is taken.
    key : str or None
        Its :func:`unsaved.image_key`, taken with the fingerprint, as it may be gone when needed.
    file : tuple or None
        Tells its file from any other, under any name.
    """

    def __init__(self, path: Path, fingerprint: str | None = None) -> None:
        self.path, self.fingerprint = path, fingerprint
        self.file, self._folder = _file_at(path), file_identity(path.parent)
        self._has_own_fingerprint = False
        self.key: str | None = None

    @property
    def is_in_place(self) -> bool:
        return _file_at(self.path) == self.file

    @property
    def has_left_with_its_folder(self) -> bool:
        return not self.path.exists() and file_identity(self.path.parent) != self._folder

    def take_fingerprint(self, path: Path | None = None) -> None:
        """Decoding is slow, so it waits until the photo is on screen or has an edit to save."""
        path = path or self.path
        if not self._has_own_fingerprint and _file_at(path) == self.file:
            with suppress(SceneError):
                self.fingerprint = fingerprints.fingerprint(path)
            self.key, self._has_own_fingerprint = unsaved.image_key(path), True

    def resembles(self, mark: str) -> bool:
        with suppress(SceneError):
            return fingerprints.difference(mark, self.path) <= 1
        return False

    def whereabouts(self, folder: "Folder") -> Iterator[tuple[str, bool]]:
        """Once it has left its place: each name it may have, and whether that is the very file."""
        if self.file is None or self.is_in_place:
            return
        folder.follow_root()
        if folder.is_one_image:
            names = [path.name for path in folder.root.glob("[!.]*")]
        else:
            names = _photos_under(folder.root).by_size().get(self.file[1], [])
        for name in names:
            if _file_at(folder.image_path(name)) == self.file:
                self.take_fingerprint(folder.image_path(name))
                yield name, True
        if self.fingerprint and not folder.is_one_image:
            copies = originals(self.fingerprint, folder.root)
            if self.path not in map(folder.image_path, copies):
                yield from ((name, False) for name in copies)

    def move_to(self, path: Path) -> None:
        self.path, self.file, self._folder = path, _file_at(path), file_identity(path.parent)


def _file_at(path: Path) -> tuple[int, ...] | None:
    """Renaming a file, or changing its permissions, alters only the second part of its stamp."""
    return (stamp[0], *stamp[2:]) if (stamp := file_stamp(path)) else None


def confirm(folder: "Folder", name: str) -> None:
    """Say that an annotation belongs with the photo that now has its name."""
    autosave.flush()
    path, photo = folder.annotation_path(name), folder.image_path(name)
    content = native.read_bytes(path)
    document = replace(native.decode(content, path), image_path=photo, fingerprint=None)
    check_pair(document, path, photo, None)
    document.fingerprint = fingerprints.fingerprint(photo)
    saving.save(path, native.encode(document, path), replaces=content, reason="session")


def pair_again(folder: "Folder", progress: bool = True) -> Report:
    """Give each annotation that has lost its photo the name which that photo now has.

    One whose photo is not found stays, unless it is in the way; then it gets a name of its own.
    Nothing is deleted, and a run that is cut off is finished by the next.
    """
    autosave.flush()
    folder.refresh(thorough=True)
    report, strays = Report(), {}
    title = "Recognising photos" if progress else None
    for outcome in run_jobs(
        lambda name: _stray(folder, name), folder.annotated, progress=title, threads=True
    ):
        if outcome.error is not None:
            report.fail(outcome.item, outcome.error)
        elif outcome.result == _UNKNOWN:
            with report.attempt(outcome.item):
                confirm(folder, outcome.item)
                report.lose(
                    "annotations without a fingerprint, now tied to the photo of their name"
                )
        elif outcome.result:
            strays[outcome.item] = outcome.result
    settled = set(folder.annotated) - strays.keys()
    free = [name for name in folder.names if name not in settled]
    moves = _matches(folder, strays, free, title)
    for name in strays.keys() - moves.keys():
        report.fail(name, "no photo without an annotation is surely the one that it was drawn on")

    # Names may go round in a circle, so all that are in the way step aside first.
    sources = {name: name for name in moves}
    for name in strays.keys() & moves.values():
        with report.attempt(name):
            aside = f"{name}.unpaired-{uuid4().hex[:6]}"
            _rename(folder.annotation_path(name), folder.annotation_path(aside))
            sources[name] = aside
    for name, target in moves.items():
        with report.attempt(name):
            _rename(folder.annotation_path(sources[name]), path := folder.annotation_path(target))
            content = native.read_bytes(path)
            document = replace(native.decode(content, path), image_path=folder.image_path(target))
            saving.save(path, native.encode(document, path), replaces=content, reason="session")
            report.images += 1
            report.regions += len(document.tree.nodes) - 1
    folder.refresh(thorough=True)
    return report


def _stray(folder: "Folder", name: str) -> str | None:
    """The fingerprint in an annotation that is not with its photo, or that it has none."""
    summary, photo = native.summary(folder.annotation_path(name)), folder.image_path(name)
    if (mark := summary.image.fingerprint) is None and not photo.exists():
        raise FileError(
            f"{name} is not there, and its annotation has no fingerprint to find it by."
        )
    if mark is None:
        return _UNKNOWN
    return None if photo.exists() and is_its_photo(mark, photo, folder.photos_to_search) else mark


def _matches(
    folder: "Folder", strays: dict[str, str], free: list[str], title: str | None
) -> dict[str, str]:
    """For each annotation, the one free photo that is its own and no other's."""
    is_free, candidates, altered = set(free), {}, {}
    for name, mark in strays.items():
        if found := originals(mark, folder.root):
            candidates[name] = [each for each in found if each in is_free]
        else:
            altered[name] = mark
    if altered:
        taken = {each for found in candidates.values() for each in found}
        outcomes = run_jobs(
            lambda name: fingerprints.fingerprint(folder.image_path(name)),
            [name for name in free if name not in taken],
            progress=title,
            threads=True,
        )
        marks = {outcome.item: outcome.result for outcome in outcomes if outcome.error is None}
        names, rows = list(marks), fingerprints.differences([*altered.values()], [*marks.values()])
        for name, row in zip(altered, rows, strict=True) if marks else ():
            candidates[name] = [names[index] for index in np.flatnonzero(row <= 1)]
    claims = Counter(each for found in candidates.values() for each in found)
    return {
        name: found[0]
        for name, found in candidates.items()
        if found and (claims[found[0]] == 1) and (len(found) == 1 or name not in altered)
    }


def _rename(old: Path, new: Path) -> None:
    """Move an annotation file with its versions and unsaved copies."""
    with folder_lock(old.parent):
        if new.exists():
            raise saving.ChangedError(new)
        old.rename(make_folder(new.parent) / new.name)
    versions.move_versions(old, new)
    for copy in unsaved.beside(old):
        ending = copy.path.name.removeprefix(unsaved.stem(old))
        copy.path.rename(new.with_name(unsaved.stem(new) + ending))

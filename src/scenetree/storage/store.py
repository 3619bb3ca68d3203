"""Opening scene files: live, with one scene for each file in a kernel, or as detached copies."""

import atexit
import os
import threading
import time
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from scenetree._support.files import HIDDEN_FOLDER
from scenetree.images.fingerprint import fingerprint
from scenetree.images.reading import IMAGE_SUFFIXES, image_shape
from scenetree.scene import FileError, Scene, SceneError, native
from scenetree.scene.history import warn
from scenetree.scene.merging import ConflictError
from scenetree.scene.scene import from_document
from scenetree.scene.tree import Tree
from scenetree.storage import annotation_file, autosave, saving
from scenetree.storage.annotation_file import AnnotationFile
from scenetree.storage.pairing import OpenPhoto, WrongPhoto, check_pair, is_its_photo
from scenetree.storage.saving import FileState, read_file
from scenetree.storage.unsaved import UserCopies
from scenetree.storage.vocabulary import CLASSES_FILE, Vocabulary

if TYPE_CHECKING:
    from scenetree.storage.folder import Folder

_TRIES = 20
_PATIENCE_SECONDS = 5
_opening = threading.Lock()
_by_photo: WeakValueDictionary[object, AnnotationFile] = WeakValueDictionary()


def _forget_live_scenes() -> None:
    """A forked process opens its own, since threads that it lacks may hold these ones' locks."""
    global _opening
    _opening = threading.Lock()
    annotation_file.live_annotations.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_live_scenes)


def open_annotation(folder: "Folder", name: str) -> AnnotationFile:
    """The live scene of an image, whose annotation file need not exist yet.

    Raises
    ------
    SceneError
        If the image or the file cannot be read, or if they do not belong together.
    """
    path, photo = folder.annotation_path(name), folder.image_path(name)
    opened, shape = OpenPhoto(photo), image_shape(photo)
    # The photo may be open under the name that it had.
    if (renamed := _by_photo.get(opened.file)) and live_annotation(renamed.path) is renamed:
        renamed.exchange()
    if (live := live_annotation(path)) is not None:
        live.exchange(wait=True)
        if live_annotation(path) is live and _is_still_right(live, folder, opened):
            return live
    # The editor and its read-ahead may come at once, and one reading serves both.
    with _opening:
        if (live := live_annotation(path)) is None:
            base = read_file(path, shape)
            if base.content is not None:
                check_pair(base.document, path, photo, folder.photos_to_search)
            opened.fingerprint = base.document.fingerprint
            live = AnnotationFile(folder, name, opened, base)
            live.resume()
            annotation_file.live_annotations[path.resolve()] = _by_photo[opened.file] = live
        return live


def _is_still_right(live: AnnotationFile, folder: "Folder", photo: OpenPhoto) -> bool:
    """Bring a live scene up to its photo and its file, or retire it if they have parted ways."""
    live.start_afresh()
    try:
        if photo.path != live.photo.path or not live.photo.is_in_place:
            drawn = native.Document(
                live.committed.tree, live.photo.path, {}, live.photo.fingerprint
            )
            check_pair(drawn, live.path, photo.path, folder.photos_to_search)
            live.use_photo(photo)
        if live.has_unsaved_edits or live.status.state in ("saved", "saving", "unwritable"):
            live.folder = live.folder if folder.is_one_image else folder
            return True
    except SceneError:
        if live.has_unsaved_edits or live.photo.is_in_place:
            raise
    live.block(f"{live.path.name} or its image was changed elsewhere. Open the image again.")
    annotation_file.live_annotations.pop(live.path.resolve(), None)
    return False


def open_or_blocked(folder: "Folder", name: str) -> AnnotationFile:
    """An image's live scene, or else an empty, read-only one that says why there is none."""
    try:
        return open_annotation(folder, name)
    except SceneError as error:
        shape, photo = None, folder.image_path(name)
        with suppress(SceneError):
            shape = image_shape(photo)
        empty = FileState(native.Document(Tree(shape or (1, 1)), photo), None)
        blocked = AnnotationFile(folder, name, OpenPhoto(photo), empty)
        blocked.can_be_set_aside = shape is not None and os.path.lexists(blocked.path)
        blocked.wrong_photo = isinstance(error, WrongPhoto)
        blocked.block(str(error))
        return blocked


def live_annotation(path: Path) -> AnnotationFile | None:
    """The live scene of a file, if this kernel has it open."""
    live = annotation_file.live_annotations
    return live.get(path.resolve()) if live else None


@atexit.register
def finish_saving() -> list[AnnotationFile]:
    """Save this kernel's edits now. Returns the live scenes whose edits went to unsaved copies."""
    live = [each for ref in annotation_file.live_annotations.valuerefs() if (each := ref())]
    for each in live:
        each.catch_up()
    autosave.flush()
    # A merge needs the scene. A cell may hold that for long, and may be waiting for this thread.
    deadline = time.monotonic() + _PATIENCE_SECONDS
    for each in live:
        while each.has_unsaved_edits and not each.exchange() and time.monotonic() < deadline:
            time.sleep(0.005)
    return [each for each in live if each.copy]


def load(path: str | PathLike[str]) -> Scene:
    """Read a scene file, or the one beside an image, once this kernel's edits are saved.

    The scene is detached: its edits are not saved unless you save them. If it was drawn on another
    photo than the one that now has its name, it comes without a photo and with a warning.
    """
    file = Path(path).expanduser()
    if file.suffix.lower() in IMAGE_SUFFIXES:
        file = file.with_name(native.annotation_name(file.name))
    finish_saving()
    path = Path(os.path.realpath(file.parent), file.name)
    beside = path.with_name(path.name.removesuffix(native.SUFFIX) or path.name)
    copy = UserCopies().standing_in(path, beside if beside != path else None)
    document = native.read(copy.path if copy else file)
    scene = from_document(document, file)
    if copy:
        scene.files_seen = {path.resolve(): read_file(path, scene.shape).document}
    mark, photo = document.fingerprint, scene.image_path
    with suppress(SceneError):
        if mark and photo and scene.children and not is_its_photo(mark, photo, None):
            scene.image_path = None
            warn(f"{file.name} was not drawn on {photo.name}, so the scene has no photo.")
    marked = (at for at in path.parents if _holds_classes(at))
    scene.class_colors = Vocabulary(next(marked, None)).colors
    return scene


def _holds_classes(folder: Path) -> bool:
    return any(
        os.access(folder / name, os.F_OK) for name in (CLASSES_FILE, f"{HIDDEN_FOLDER}/colors.json")
    )


def save_scene(scene: Scene, path: Path, overwrite: bool) -> None:
    """:meth:`Scene.save`."""
    if (live := live_annotation(path)) is not None:
        live.exchange(wait=True)
    for tries_left in reversed(range(_TRIES)):
        try:
            _save_once(scene, path.absolute(), overwrite)
            break
        except saving.ChangedError:
            if not tries_left:
                raise
        except OSError as error:
            cause = saving.cause_of(error, path.absolute())
            raise FileError(f"Cannot write {path}: {cause}.") from error
    if live is not None:
        live.exchange(wait=True)


def _save_once(scene: Scene, path: Path, overwrite: bool) -> None:
    key, content = path.resolve(), saving.read_if_present(path)
    try:
        theirs = native.decode(content, path) if content else None
    except SceneError as error:
        raise FileError(f"{error} It was not overwritten.") from None
    base, note = scene.files_seen.get(key), None
    has_seen = base and theirs and theirs.tree.nodes == base.tree.nodes
    if base and theirs and not has_seen and not overwrite:
        changed = f"{path} was changed since this scene last saw it"
        note = f"{changed}. The changes of both were kept; overwrite=True keeps only the scene's."
        try:
            scene.history.take_in(base.tree, theirs.tree, note)
        except ConflictError as conflict:
            raise FileError(
                f"{changed}, so it was left alone. {conflict} Save to another path, or pass "
                "overwrite=True, which keeps theirs among the earlier versions."
            ) from None
        scene.files_seen[key] = theirs
    with scene.history.lock:
        document = native.Document(scene.tree.copy(), scene.image_path, {}, _fingerprint(scene))
    if theirs:
        document = replace(document, receipts=theirs.receipts)
        document = saving.signed(document, theirs) if theirs.saved_by else document
    saving.save(
        path,
        native.encode(document, path),
        replaces=content,
        reason="session" if has_seen or note else "replaced",
        photo=scene.image_path,
    )
    scene.files_seen[key] = document
    if note:
        warn(note)


def _fingerprint(scene: Scene) -> str | None:
    """That of the photo which the regions were drawn on, unless the scene was given another."""
    for seen in scene.files_seen.values():
        if seen.fingerprint and scene.image_path in (None, seen.image_path):
            return seen.fingerprint
    with suppress(SceneError):
        return fingerprint(scene.image_path) if scene.image_path else None
    return None

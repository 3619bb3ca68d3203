"""The kernel's live scenes: one for each annotation file, shared by every editor and job."""

import atexit
import filecmp
import os
import threading
from contextlib import suppress
from os import PathLike
from pathlib import Path
from weakref import WeakValueDictionary

from scenetree import scene as detached
from scenetree.images.reading import IMAGE_SUFFIXES, image_shape
from scenetree.scene import FileError, Scene, SceneError, native
from scenetree.scene.tree import Tree
from scenetree.storage import autosave, unsaved
from scenetree.storage.annotation_file import AnnotationFile, read_if_present

_live: WeakValueDictionary[Path, AnnotationFile] = WeakValueDictionary()
_lock = threading.Lock()


def open_annotation(image_path: Path, path: Path) -> AnnotationFile:
    """The live scene of an annotation file, which need not exist yet.

    Raises
    ------
    SceneError
        If the image or the file cannot be read, or if they do not belong together.
    """
    key = path.resolve()
    shape = image_shape(image_path)
    if (live := _live.get(key)) is not None:
        if live.scene.image_path is not None:
            _check_same_image(live.scene.image_path, image_path, path)
        live.use_image(image_path)
        try:
            live.refresh()
            if live.has_unsaved_edits or live.scene.shape == shape:
                return live
        except SceneError:
            pass
        live.scene.history.read_only_reason = (
            f"{path.name} or its image was changed elsewhere. Open the image again."
        )
        live.commit()
        _live.pop(key, None)
    # The editor and its read-ahead may come at once, and one reading serves both.
    with _lock:
        if (opened := _live.get(key)) is None:
            opened = _read(image_path, path, shape)
            opened.resume()
            _live[key] = opened
        return opened


def live_annotation(path: Path) -> AnnotationFile | None:
    """The live scene of a file, if this kernel has it open."""
    return _live.get(path.resolve())


def blocked_annotation(image_path: Path, path: Path, reason: str) -> AnnotationFile:
    """An empty, read-only stand-in for a file that cannot be opened."""
    shape = None
    with suppress(SceneError):
        shape = image_shape(image_path)
    annotation = AnnotationFile(path, native.Document(Tree(shape or (1, 1)), image_path), None)
    annotation.can_be_set_aside = shape is not None and os.path.lexists(path)
    annotation.scene.history.read_only_reason = reason
    return annotation


def load(path: str | PathLike[str]) -> Scene:
    """Read a scene file, or the one beside an image, once this kernel's edits are saved.

    The scene is detached: its edits are not saved unless you save them.
    """
    file = Path(path).expanduser()
    if file.suffix.lower() in IMAGE_SUFFIXES:
        file = file.with_name(file.name + native.SUFFIX)
    _catch_up()
    autosave.flush()
    path = Path(os.path.realpath(file.parent), file.name)
    beside = path.with_name(path.name.removesuffix(native.SUFFIX))
    image_path = beside if beside != path else None
    return detached.load(unsaved.standing_in(path, image_path, unsaved.listing()) or file)


@atexit.register
def _catch_up() -> None:
    for annotation in list(_live.values()):
        annotation.catch_up()


def _read(image_path: Path, path: Path, shape: tuple[int, int]) -> AnnotationFile:
    content = read_if_present(path)
    if content is None:
        return AnnotationFile(path, native.Document(Tree(shape), image_path), None)
    document = native.decode(content, path)
    if document.image_path is not None:
        _check_same_image(document.image_path, image_path, path)
    if document.tree.shape != shape:
        height, width = document.tree.shape
        raise FileError(
            f"{image_path.name} is {shape[1]} × {shape[0]} pixels, "
            f"but {path.name} was drawn on {width} × {height}."
        )
    document.image_path = image_path
    return AnnotationFile(path, document, content)


def _check_same_image(recorded: Path, image_path: Path, path: Path) -> None:
    if recorded != image_path and recorded.is_file() and not filecmp.cmp(recorded, image_path):
        raise FileError(
            f"{path} belongs to another image, {recorded}. "
            "Give each folder of images its own folder of annotations."
        )

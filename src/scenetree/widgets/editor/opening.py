""":func:`annotate`, which checks its arguments and makes an editor."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np

from scenetree.images.reading import ImageSource
from scenetree.learning.learner import Place
from scenetree.scene import Scene, SceneError
from scenetree.segmentation.cache import as_hierarchy
from scenetree.segmentation.detectors import as_detector
from scenetree.widgets.editor.editor import LEAST_HEIGHT, Editor, ImageName
from scenetree.widgets.editor.image_list import ImageList
from scenetree.widgets.editor.own_model import Function


def annotate(
    source: ImageSource | Scene,
    *,
    annotations: str | PathLike[str] | None = None,
    start: ImageName = 0,
    segments: Any = None,
    knowledge: Place | bool = True,
    proposer: Function | None = None,
    height: int = 620,
) -> Editor:
    """Open the editor.

    Parameters
    ----------
    source : folder, image file, array, PIL image or Scene
        Edits to files are saved as they are made, and opening them again resumes.
    annotations : path, optional
        A folder for the annotation files. By default each lies beside its image.
    start : int or str
        The first image to show, by position or name.
    segments : optional
        What the brush snaps to; by default, :func:`segment` of each image. Give a detector
        or its name, a :class:`Hierarchy`, a label map (integers), a UCM (floats), a function
        from an image to one of the last three, or a dict of any of these by image name.
    knowledge : path or bool
        The knowledge base that finished images teach, and that proposes regions: its file, or
        another folder whose knowledge base to share. By default it lies with the annotations.
        False turns learning off.
    proposer : callable, optional
        Your own model, which proposes in CITE's place. It is given an (H, W, 3) uint8 image, and
        returns a Scene, a label array, ``(labels, names)``, or masks with names and scores. It
        runs in the background, on unfinished images.
    height : int
        In CSS pixels. The editor's lower edge can also be dragged.

    Returns
    -------
    Editor
        A widget: make it a cell's last line to show it.
    """
    if not isinstance(height, int) or height < LEAST_HEIGHT:
        raise SceneError(f"height= is a whole number from {LEAST_HEIGHT} up, not {height!r}.")
    if not isinstance(annotations, str | PathLike | None):
        raise SceneError(f"annotations= is a folder, not {annotations!r}.")
    if not isinstance(knowledge, str | PathLike | bool | None):
        raise SceneError(f"knowledge= is a file, a folder or False, not {knowledge!r}.")
    images = ImageList(source, annotations)
    index = images.index(start)
    segments = _checked(segments, images)
    return Editor(
        images,
        start=index,
        segments=segments,
        knowledge=knowledge,
        proposer=proposer,
        height=height,
    )


def _checked(segments: Any, images: ImageList) -> Any:
    """Refuse now what could otherwise only fail later, in the background."""
    if isinstance(segments, Mapping):
        return {images.names[images.index(name)]: given for name, given in segments.items()}
    if isinstance(segments, str):
        return as_detector(segments)
    if isinstance(segments, np.ndarray | list) or hasattr(segments, "leaves"):
        if len(images.names) > 1:
            raise SceneError("These segments fit one image. Give a function or a dict by name.")
        return as_hierarchy(segments, images.open(images.names[0]).scene.shape)
    if not (segments is None or callable(segments) or hasattr(segments, "key")):
        raise SceneError(f"segments= cannot be {segments!r}; see help(st.annotate).")
    return segments

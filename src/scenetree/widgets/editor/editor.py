"""The editor widget and :func:`annotate`."""

import base64
from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import anywidget
import IPython.display
import ipywidgets
import numpy as np
import traitlets

from scenetree.project import backups, review
from scenetree.project.annotation_file import AnnotationFile
from scenetree.project.learner import Place
from scenetree.project.proposals import Proposal
from scenetree.project.segments import as_hierarchy
from scenetree.scene import Region, Scene, SceneError, display
from scenetree.scene.history import Listener
from scenetree.scene.images import ImageSource
from scenetree.segmentation.detectors import as_detector
from scenetree.widgets.editor.album import Album
from scenetree.widgets.editor.assistant import Assistant
from scenetree.widgets.editor.controller import Controller

if TYPE_CHECKING:
    from scenetree.cite import KnowledgeBase

_STATIC = Path(__file__).parents[1] / "static"
_LEAST_HEIGHT = 320
ImageName = int | str | PathLike[str]


class Editor(anywidget.AnyWidget):
    """A canvas and a tree that edit live scenes. Make one with :func:`annotate`."""

    _esm = (_STATIC / "editor.js").read_text("utf-8")
    _css = (_STATIC / "editor.css").read_text("utf-8")

    height = traitlets.Int(620, min=_LEAST_HEIGHT, help="In CSS pixels.").tag(sync=True)
    # Shown until the kernel answers, which in a saved notebook it never does.
    _still = traitlets.Unicode().tag(sync=True)

    def __init__(
        self, album: Album, *, start: int, segments: Any, knowledge: Place | bool, height: int
    ) -> None:
        self._controller = Controller(album, segments, self.send)
        if knowledge is not False:
            place, post = None if knowledge is True else knowledge, self._controller.publisher.post
            self._controller.assistant = Assistant(album.folder, place, post)
        # The page loads the widget's code while the first image is read.
        super().__init__(height=height)
        self._controller.open(start)
        self.on_msg(lambda _, content, buffers: self._controller.handle(content, buffers))

    @property
    def scene(self) -> Scene:
        """The live scene that the canvas shows."""
        return self._controller.visit.annotation.scene

    @property
    def images(self) -> list[str]:
        """The names of the images, in order."""
        return list(self._controller.album.names)

    @property
    def index(self) -> int:
        """The position of the current image."""
        return self._controller.visit.index

    @property
    def path(self) -> Path | None:
        """The current annotation file; None for a scene that has none."""
        return self._controller.visit.annotation.path

    @property
    def selected(self) -> list[Region]:
        """The selected regions. Assign to select others."""
        return [self.scene[id] for id in self._controller.visit.selected if id in self.scene]

    @selected.setter
    def selected(self, regions: Iterable[Region | int] | Region | None) -> None:
        chosen = [regions] if isinstance(regions, Region) else regions or []
        self._controller.select([self.scene[region].id for region in chosen], reveal=False)

    def go_to(self, image: ImageName, *, region: Region | int | None = None) -> None:
        """Show an image, given by position, name or path, and zoom to one of its regions."""
        self._controller.open(self._controller.album.index(image))
        if region is not None:
            id = self.scene[region.id if isinstance(region, Region) else region].id
            self._controller.select([id], reveal=True)

    def on_change(self, callback: Listener) -> Callable[[], None]:
        """Call ``callback(change)`` after each edit, and when another image opens.

        ``change.scene`` is the scene, ``change.action`` says what happened (``"paint"``,
        ``"undo"``, ``"open"``, ...) and ``change.ids`` to which regions. Returns a function
        that stops the calls.
        """
        listeners = self._controller.listeners
        listeners.append(callback)
        return lambda: listeners.remove(callback) if callback in listeners else None

    @property
    def proposals(self) -> list[Proposal]:
        """The current image's proposals that wait for a decision. They are not in the scene."""
        committed = self._controller.visit.annotation.committed
        return review.undecided(committed.tree, committed.proposals)

    def accept(self, proposals: Iterable[Proposal]) -> None:
        """Make regions of some proposals and of their wholes, in one undo step."""
        annotation = self._controller.visit.annotation
        review.accept(self.scene, annotation.proposals, [each.id for each in proposals])

    def reject(self, proposals: Iterable[Proposal]) -> None:
        """Turn down some proposals and their parts, in one undo step."""
        annotation = self._controller.visit.annotation
        review.reject(self.scene, annotation.proposals, [each.id for each in proposals])

    @property
    def knowledge(self) -> "KnowledgeBase":
        """The knowledge base, once the lessons and proposals that are due have been made."""
        self._assistant.wait()
        return self._assistant.file.current()

    @property
    def drawer(self) -> ipywidgets.Widget:
        """Where explanations, the learning curve and the knowledge base open.

        It shows under an editor that is displayed alone. In a layout, place it yourself.
        """
        return self._assistant.drawer

    @property
    def _assistant(self) -> Assistant:
        if self._controller.assistant is None:
            raise SceneError("This editor does not learn: it was opened with knowledge=False.")
        return self._controller.assistant

    @property
    def versions(self) -> list[Path]:
        """Earlier versions of the current file, newest first."""
        return backups.versions(self.path) if self.path else []

    def restore(self, version: str | PathLike[str] | None = None) -> None:
        """Bring back a version, by default the one from before this sitting. It can be undone."""
        self._file.flush()
        sittings = [path for path in self.versions if path.name.endswith(".sitting.json")]
        if version is None and not (sittings and backups.in_sitting(self._file.path)):
            raise SceneError("There is no version from before this sitting's edits to go back to.")
        self._file.restore(sittings[0] if version is None else Path(str(version)))

    def resolve_conflict(self, keep: str) -> None:
        """Keep ``"mine"`` or ``"theirs"`` after another kernel changed the file."""
        self._file.resolve_conflict(keep)

    @property
    def _file(self) -> AnnotationFile:
        annotation = self._controller.visit.annotation
        if not isinstance(annotation, AnnotationFile):
            raise SceneError(annotation.status.message)
        return annotation

    def close(self) -> None:
        if hasattr(self._controller, "visit"):
            self._controller.close()
        super().close()

    def __repr__(self) -> str:
        position = f"image {self.index + 1:,} of {len(self._controller.album.names):,}"
        return f"<Editor on {position}: {display.summary(self.scene)}>"

    def _ipython_display_(self) -> None:
        bundle, metadata = self._repr_mimebundle_()
        IPython.display.display(bundle, metadata=metadata, raw=True)
        if self._controller.assistant:
            drawer = self.drawer._repr_mimebundle_() | {"text/plain": ""}
            IPython.display.display(drawer, raw=True)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        bundle, metadata = super()._repr_mimebundle_(**options) or ({}, {})
        media = self._controller.visit.media
        rendering = self.scene.rendering
        regions = rendering.regions()
        picture = media.thumbnail.result() if media else display.thumbnail(self.scene)
        if picture is not None:
            still = display.jpeg(display.overlay(picture, rendering.tree, regions))
            bundle["image/jpeg"] = base64.b64encode(still).decode()
            self._still = bundle["image/jpeg"]
        return bundle, metadata


def annotate(
    source: ImageSource | Scene,
    *,
    annotations: str | PathLike[str] | None = None,
    start: ImageName = 0,
    segments: Any = None,
    knowledge: Place | bool = True,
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
    height : int
        In CSS pixels. The editor's lower edge can also be dragged.
    """
    if height < _LEAST_HEIGHT:
        raise SceneError(f"The editor needs a height of at least {_LEAST_HEIGHT}, not {height}.")
    album = Album(source, annotations)
    index = album.index(start)
    segments = _checked(segments, album)
    return Editor(album, start=index, segments=segments, knowledge=knowledge, height=height)


def _checked(segments: Any, album: Album) -> Any:
    """Refuse now what could otherwise only fail later, in the background."""
    if isinstance(segments, Mapping):
        return {album.names[album.index(name)]: given for name, given in segments.items()}
    if isinstance(segments, str):
        return as_detector(segments)
    if isinstance(segments, np.ndarray | list) or hasattr(segments, "leaves"):
        if len(album.names) > 1:
            raise SceneError("These segments fit one image. Give a function or a dict by name.")
        return as_hierarchy(segments, album.open(0).scene.shape)
    return segments

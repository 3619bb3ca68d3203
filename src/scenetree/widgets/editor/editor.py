"""The editor widget."""

from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import anywidget
import IPython.display
import ipywidgets
import traitlets
from PIL import Image

from scenetree.learning import decisions
from scenetree.learning.learner import Place
from scenetree.learning.proposals import LiveProposals, Proposal
from scenetree.scene import Region, Scene, SceneError, display, drawing
from scenetree.scene.history import Listener
from scenetree.storage import versions
from scenetree.storage.annotation_file import AnnotationFile
from scenetree.storage.vocabulary import Vocabulary
from scenetree.widgets.editor.assistant import Assistant
from scenetree.widgets.editor.beside_cells import answer_beside_cells
from scenetree.widgets.editor.classes import Classes
from scenetree.widgets.editor.clicks import Clicks
from scenetree.widgets.editor.controller import Controller
from scenetree.widgets.editor.display import DisplaySettings
from scenetree.widgets.editor.image_list import ImageList
from scenetree.widgets.editor.own_model import Function, OwnModel
from scenetree.widgets.still import Still

if TYPE_CHECKING:
    from scenetree.cite import KnowledgeBase

_STATIC = Path(__file__).parents[1] / "static"
LEAST_HEIGHT = 320
ImageName = int | str | PathLike[str]


class Editor(Still, anywidget.AnyWidget):
    """A canvas and a tree that edit live scenes. Make one with :func:`annotate`."""

    _esm = (_STATIC / "editor.js").read_text("utf-8")
    _css = (_STATIC / "editor.css").read_text("utf-8")

    height = traitlets.Int(620, min=LEAST_HEIGHT, help="In CSS pixels.").tag(sync=True)
    # Shown until the kernel answers, which in a saved notebook it never does.
    _still = traitlets.Unicode().tag(sync=True)
    # The model id of :attr:`drawer`.
    _drawer = traitlets.Unicode().tag(sync=True)

    def __init__(
        self,
        images: ImageList,
        *,
        start: int,
        segments: Any,
        knowledge: Place | bool,
        proposer: Function | None,
        height: int,
    ) -> None:
        self._controller = controller = Controller(images, segments, self.send)
        controller.features += [
            DisplaySettings(controller),
            Clicks(controller),
            Classes(controller),
        ]
        self._learning: Assistant | None = None
        if knowledge is not False:
            self._learning = Assistant(controller, None if knowledge is True else knowledge)
            controller.features.append(self._learning)
        self._model = OwnModel(controller, self._learning)
        self._model.use(proposer)
        controller.features.append(self._model)
        # The page loads the widget's code while the first image is read.
        super().__init__(height=height, _drawer=self.drawer.model_id if self._learning else "")
        self._controller.open(start)
        self.on_msg(lambda _, content, buffers: self._controller.handle(content, buffers))
        answer_beside_cells(self.model_id, controller)

    @property
    def scene(self) -> Scene:
        """The live scene that the canvas shows."""
        return self._controller.visit.annotation.scene

    @property
    def images(self) -> list[str]:
        """The names of the images, in order."""
        return list(self._controller.images.names)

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
        visit = self._controller.visit
        scene = visit.annotation.scene
        with scene.history.lock:
            return [scene[id] for id in visit.selected if id in scene]

    @selected.setter
    def selected(self, regions: Iterable[Region | int] | Region | int | None) -> None:
        chosen = [regions] if isinstance(regions, Region | int) else regions or []
        self._controller.select([self.scene[region].id for region in chosen], reveal=False)

    def go_to(self, image: ImageName, *, region: Region | int | None = None) -> None:
        """Show an image, and zoom to one of its regions.

        Parameters
        ----------
        image : int, str or path
            Its position, its name in :attr:`images`, or its path.
        region : Region or int, optional
            A region of that image, or its id, to select and zoom to.
        """
        self._controller.open(self._controller.images.index(image))
        if region is not None:
            id = self.scene[region.id if isinstance(region, Region) else region].id
            self._controller.select([id], reveal=True)

    def on_change(self, callback: Listener) -> Callable[[], None]:
        """Call ``callback(change)`` after each edit, and when another image opens.

        Parameters
        ----------
        callback : callable
            ``change.scene`` is the scene, ``change.action`` says what happened (``"paint"``,
            ``"undo"``, ``"open"``, ...) and ``change.ids`` to which regions.

        Returns
        -------
        callable
            Call it to stop the calls.
        """
        if not callable(callback):
            raise SceneError(f"The callback must be a function, not {callback!r}.")
        listeners = self._controller.listeners
        listeners.append(callback)
        return lambda: listeners.remove(callback) if callback in listeners else None

    @property
    def proposals(self) -> list[Proposal]:
        """The current image's proposals that wait for a decision. They are not in the scene."""
        annotation = self._controller.visit.annotation
        return decisions.undecided(annotation.committed.tree, LiveProposals.of(annotation).all)

    @property
    def proposer(self) -> Function | None:
        """Your own model; see :func:`annotate`. Assign it after training, for new proposals."""
        return self._model.function

    @proposer.setter
    def proposer(self, function: Function | None) -> None:
        self._model.use(function)

    def propose(self) -> list[Proposal]:
        """Run :attr:`proposer` on the current image, and wait for :attr:`proposals`.

        Raises
        ------
        SceneError
            If the function fails. The traceback includes its own.
        """
        self._model.propose()
        return self.proposals

    def accept(self, proposals: Iterable[Proposal]) -> None:
        """Make regions of some proposals and of their wholes, in one undo step.

        Parameters
        ----------
        proposals : iterable of Proposal
            Some of :attr:`proposals`.
        """
        annotation = self._controller.visit.annotation
        decisions.accept(annotation.scene, LiveProposals.of(annotation).all, _ids(proposals))

    def reject(self, proposals: Iterable[Proposal]) -> None:
        """Turn down some proposals and their parts, in one undo step.

        Parameters
        ----------
        proposals : iterable of Proposal
            Some of :attr:`proposals`.
        """
        annotation = self._controller.visit.annotation
        decisions.reject(annotation.scene, LiveProposals.of(annotation).all, _ids(proposals))

    @property
    def knowledge(self) -> "KnowledgeBase":
        """The knowledge base, once the lessons and proposals that are due have been made."""
        return self._assistant.knowledge_when_due()

    @property
    def vocabulary(self) -> Vocabulary:
        """The folder's classes, which the class panel also edits."""
        return self._controller.images.vocabulary

    @property
    def drawer(self) -> ipywidgets.Widget:
        """Where explanations, the learning curve and the knowledge base open.

        It opens over the editor, unless you display it somewhere yourself.
        """
        return self._assistant.drawer

    @property
    def _assistant(self) -> Assistant:
        if self._learning is None:
            raise SceneError("This editor does not learn: it was opened with knowledge=False.")
        return self._learning

    @property
    def versions(self) -> list[Path]:
        """Earlier versions of the current file, newest first."""
        return versions.versions(self.path) if self.path else []

    def restore(self, version: str | PathLike[str] | None = None) -> None:
        """Bring back an earlier version of the current file. It can be undone.

        Parameters
        ----------
        version : path, optional
            One of :attr:`versions`; by default the one from before this session, or for a
            damaged file the newest that can be read.
        """
        if not isinstance(version, str | PathLike | None):
            raise SceneError(f"A version is one of editor.versions, not {version!r}.")
        file = self._file
        file.restore(None if version is None else Path(version))
        if file.status.state == "blocked":
            self._controller.open(self.index)

    def resolve_conflict(self, keep: str) -> None:
        """Decide between your edits and those that another kernel made to the file.

        Parameters
        ----------
        keep : {"mine", "theirs"}
            The other goes among :attr:`versions`.
        """
        self._file.resolve_conflict(keep)

    @property
    def _file(self) -> AnnotationFile:
        annotation = self._controller.visit.annotation
        if not isinstance(annotation, AnnotationFile):
            raise SceneError(annotation.status.message)
        return annotation

    def close(self) -> None:
        """Take the editor off the page. Its scenes stay live, and are still saved."""
        if hasattr(self._controller, "visit"):
            self._controller.close()
        super().close()

    def __repr__(self) -> str:
        position = f"image {self.index + 1:,} of {len(self._controller.images.names):,}"
        return f"<Editor on {position}: {display.summary(self.scene)}>"

    def _ipython_display_(self) -> None:
        self._controller.expect_page()
        bundle, metadata = self._repr_mimebundle_()
        self._still = bundle.get("image/jpeg", "")
        IPython.display.display(bundle, metadata=metadata, raw=True)

    def still(self) -> Image.Image | None:
        """The open image with its regions, as a small picture."""
        media, scene = self._controller.visit.media, self.scene
        picture = media.thumbnail.result() if media else display.thumbnail(scene)
        return None if picture is None else drawing.draw(scene, picture)


def _ids(proposals: Iterable[Proposal]) -> list[int]:
    chosen = list(proposals) if isinstance(proposals, Iterable) else [proposals]
    if not all(isinstance(each, Proposal) for each in chosen):
        raise SceneError(f"Give some of editor.proposals, not {proposals!r}.")
    return [each.id for each in chosen]

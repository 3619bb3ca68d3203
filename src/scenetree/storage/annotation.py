"""A scene as editors see it: its last committed state, and which browser edits are in it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Literal
from weakref import WeakValueDictionary

from scenetree.scene import Change, Scene
from scenetree.scene.native import Receipt
from scenetree.scene.tree import Tree

if TYPE_CHECKING:
    from scenetree.learning.proposals import Proposal

_BROWSERS_REMEMBERED = 8
_STEPS_NAMED = 64


@dataclass(frozen=True)
class Committed:
    """The scene between two edits. Other threads read this, so they never wait for a cell."""

    tree: Tree
    revision: int
    receipts: dict[str, Receipt]
    undo: list[Change]
    redo: list[Change]
    proposals: Sequence["Proposal"]


@dataclass(frozen=True)
class SaveStatus:
    """Where the latest edits are. ``message`` explains any state that needs attention."""

    state: Literal["saved", "saving", "spare", "failed", "conflict", "blocked", "no file"]
    message: str = ""


class Annotation:
    """A scene that has no file. :class:`AnnotationFile` adds one."""

    def __init__(self, scene: Scene, receipts: dict[str, Receipt] | None = None) -> None:
        self.scene = scene
        self.receipts = dict(receipts or {})
        self.proposals: Sequence[Proposal] = ()
        self.watchers: list[Callable[[], None]] = []
        self.committed = self._capture()
        scene.on_change(lambda _: self.commit())
        _of_scene[id(scene)] = self

    @staticmethod
    def of(scene: Scene) -> "Annotation":
        """The one annotation of a scene, so that all its editors share receipts and a file."""
        return _of_scene.get(id(scene)) or Annotation(scene)

    @property
    def path(self) -> Path | None:
        return None

    @property
    def status(self) -> SaveStatus:
        return SaveStatus(
            "no file", "This scene has no file. Keep it with editor.scene.save(path)."
        )

    @property
    def safe_receipts(self) -> dict[str, Receipt]:
        """The receipts of edits that a browser need no longer keep."""
        return self.committed.receipts

    def record(self, browser: str, receipt: Receipt) -> None:
        """Note a browser's edit as applied. Call it under the scene's lock, before the commit."""
        others = [item for item in self.receipts.items() if item[0] != browser]
        self.receipts = dict([*others, (browser, receipt)][-_BROWSERS_REMEMBERED:])

    def offer(self, proposals: Sequence["Proposal"]) -> None:
        """Show these proposals beside the scene, in place of any others."""
        self.proposals = proposals
        self.commit()

    def commit(self) -> None:
        with self.scene.history.lock:
            self.committed = self._capture()
        self._tell_watchers()

    def catch_up(self) -> None:
        """Commit an edit whose announcement was cut short by an interrupt."""
        history = self.scene.history
        if history.lock.acquire(blocking=False):
            try:
                if not history.is_editing and history.tree.nodes != self.committed.tree.nodes:
                    self.commit()
            finally:
                history.lock.release()

    def _capture(self) -> Committed:
        history = self.scene.history
        with history.lock:
            undo, redo = (
                list(islice(reversed(steps), _STEPS_NAMED))
                for steps in (history.done, history.undone)
            )
            return Committed(
                history.tree.copy(), history.revision, self.receipts, undo, redo, self.proposals
            )

    def _tell_watchers(self) -> None:
        for watcher in list(self.watchers):
            watcher()


# An annotation lives as long as its scene, which holds it as a listener.
_of_scene: WeakValueDictionary[int, Annotation] = WeakValueDictionary()

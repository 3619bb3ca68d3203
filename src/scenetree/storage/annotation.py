"""A scene as editors see it: its last committed state, and where that is saved."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Literal
from weakref import WeakValueDictionary

from scenetree.scene import Change, Scene
from scenetree.scene.native import Receipt
from scenetree.scene.tree import Tree

_BROWSERS_REMEMBERED = 64
_STEPS_NAMED = 64


@dataclass(frozen=True)
class Committed:
    """The scene between two edits. Other threads read this, so they never wait for a cell."""

    tree: Tree
    revision: int
    receipts: dict[str, Receipt]
    undo: list[Change]
    redo: list[Change]
    reloads: int


@dataclass(frozen=True)
class SaveStatus:
    """Where the latest edits are. ``message`` explains any state that needs attention."""

    state: Literal[
        "saved", "saving", "unwritable", "conflict", "failed", "deleted", "blocked", "no file"
    ]
    message: str = ""


class Annotation:
    """A scene, its last committed state, and which browser edits are in it. This one has no file.

    Attributes
    ----------
    watchers : list of callable
        Called on any thread, with no lock held, when the state or the status has changed.
    """

    def __init__(self, scene: Scene, receipts: dict[str, Receipt] | None = None) -> None:
        self.scene = scene
        self.receipts = dict(receipts or {})
        self.watchers: list[Callable[[], None]] = []
        self._captured: object = None
        with scene.history.lock:
            self._capture()
            self._published = self.committed
            scene.history.capture, scene.history.publish = self._capture, self._publish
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
        """Note a browser's edit as applied. Call it in the same turn of the scene's history."""
        others = [item for item in self.receipts.items() if item[0] != browser]
        self.receipts = dict([*others, (browser, receipt)][-_BROWSERS_REMEMBERED:])

    def catch_up(self) -> None:
        """Commit an edit that an interrupt cut short."""
        with self.scene.history.turn(wait=False):
            pass

    def sync(self) -> None:
        """Bring the committed state up to date. It never waits for a cell, and never raises."""
        self.catch_up()

    def _capture(self) -> None:
        history = self.scene.history
        if (state := (history.tree.writes, history.revision, self.receipts)) != self._captured:
            undo, redo = (
                list(islice(reversed(steps), _STEPS_NAMED))
                for steps in (history.done, history.undone)
            )
            tree = history.tree.copy()
            self.committed = Committed(
                tree, history.revision, self.receipts, undo, redo, history.reloads
            )
            self._captured = state

    def _publish(self) -> None:
        if (committed := self.committed) is not self._published:
            self._changed()
            self._published = committed

    def _changed(self) -> None:
        self._tell_watchers()

    def _tell_watchers(self) -> None:
        for watcher in list(self.watchers):
            watcher()


# An annotation lives as long as its scene, whose history holds it.
_of_scene: WeakValueDictionary[int, Annotation] = WeakValueDictionary()

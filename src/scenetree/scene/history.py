"""The commit point: every change to a tree is checked, recorded and announced here."""

import logging
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING
from uuid import uuid4

from scenetree._support.errors import SceneError, SceneWarning
from scenetree.scene import rules
from scenetree.scene.tree import ROOT, States

if TYPE_CHECKING:
    from scenetree.scene.scene import Scene

UNDO_STEPS = 500
_CALLER_OF_AN_EDIT = 7
_log = logging.getLogger("scenetree")


@dataclass
class Change:
    """One committed edit.

    Attributes
    ----------
    scene : Scene
    action : str
        The method that made it, such as ``"paint"`` or ``"undo"``, or a batch's label.
    revision : int
        The scene's revision after it.
    notes : list of str
        Its side effects, in words.
    gesture : str or None
        The editor gesture that it came from; None if it came from Python.
    """

    scene: "Scene" = field(repr=False)
    action: str
    gesture: str | None = None
    revision: int = 0
    notes: list[str] = field(default_factory=list)
    before: States = field(default_factory=dict, repr=False)
    after: States = field(default_factory=dict, repr=False)
    token: str = field(default="", repr=False)

    @property
    def ids(self) -> list[int]:
        """The regions that it added, changed or removed."""
        return sorted(self.after.keys() - {ROOT})


def _joined(step: Change, answer: Change) -> Change:
    return replace(step, before=answer.before | step.before, after=step.after | answer.after)


Listener = Callable[[Change], object]


class History:
    """Transactions, undo and listeners for one tree. Safe to use from several threads."""

    def __init__(self, scene: "Scene") -> None:
        self._scene = scene
        self.tree = scene.tree
        self.lock = threading.RLock()
        self.revision = 0
        self.done: deque[Change] = deque(maxlen=UNDO_STEPS)
        self.undone: deque[Change] = deque(maxlen=UNDO_STEPS)
        # While set, every edit is refused with these words.
        self.read_only_reason: str | None = None
        self._listeners: list[Listener] = []
        self._unannounced: deque[Change] = deque()
        self._open: Change | None = None

    @property
    def is_editing(self) -> bool:
        return self._open is not None

    @contextmanager
    def batch(self, action: str, gesture: str | None = None) -> Iterator[Change]:
        """Make the edits in the block one step, and keep all of them or none. Blocks nest."""
        with self.lock:
            outer = self._open
            change = outer or Change(self._scene, action, gesture)
            notes_before = len(change.notes)
            try:
                self._open = change
                with self._transaction() as before:
                    yield change
                    is_step = outer is None and self._describe(change, before)
            except BaseException:
                del change.notes[notes_before:]
                raise
            finally:
                self._open = outer
            if is_step:
                # What a listener does in answer to a step is undone with that step.
                answers = bool(self._unannounced and self.done)
                self.done.append(_joined(self.done.pop(), change) if answers else change)
                self.undone.clear()
                self._announce(change)

    @contextmanager
    def edit(self, action: str, *, obey_locks: bool = True) -> Iterator[Change]:
        """A batch that writes to the tree directly, and so is checked against the rules."""
        with self.batch(action) as change, self._transaction() as before:
            yield change
            if obey_locks:
                rules.check_locks(self.tree, before)
            rules.check(self.tree, before)

    def undo(self, gesture: str | None = None) -> bool:
        return self._travel(Change(self._scene, "undo", gesture), self.done, self.undone)

    def redo(self, gesture: str | None = None) -> bool:
        return self._travel(Change(self._scene, "redo", gesture), self.undone, self.done)

    def subscribe(self, listener: Listener) -> Callable[[], None]:
        """Call ``listener`` after each change, until the returned function is called."""
        if not callable(listener):
            raise SceneError(f"Give a function to call after each change, not {listener!r}.")
        self._listeners.append(listener)

        def unsubscribe() -> None:
            with suppress(ValueError):
                self._listeners.remove(listener)

        return unsubscribe

    @contextmanager
    def _transaction(self) -> Iterator[States]:
        if self.read_only_reason:
            raise SceneError(self.read_only_reason)
        before = self.tree.begin()
        try:
            yield before
        except BaseException:
            self.tree.roll_back()
            raise
        self.tree.keep()

    def _travel(self, change: Change, source: deque[Change], target: deque[Change]) -> bool:
        with self.lock:
            if self._open:
                raise SceneError(f"Cannot {change.action} inside a batch.")
            if not source:
                return False
            with self._transaction() as before:
                states = source[-1].before if source is self.done else source[-1].after
                for id, node in states.items():
                    self.tree.put(id, node)
            target.append(source.pop())
            self._describe(change, before)
            self._announce(change)
            return True

    def _describe(self, change: Change, before: States) -> bool:
        """Fill in what changed, and say whether anything did."""
        nodes = self.tree.nodes
        change.before = {id: old for id, old in before.items() if old != nodes.get(id)}
        change.after = {id: nodes.get(id) for id in change.before}
        change.token = change.gesture or uuid4().hex[:12]
        return bool(change.before)

    def _announce(self, change: Change) -> None:
        self.revision += 1
        change.revision = self.revision
        # A listener may edit. Its change waits, so that everyone hears changes in order.
        self._unannounced.append(change)
        if len(self._unannounced) > 1:
            return
        try:
            while self._unannounced:
                for listener in list(self._listeners):
                    try:
                        listener(self._unannounced[0])
                    except Exception:
                        _log.exception("A listener failed; the edit itself was kept.")
                self._unannounced.popleft()
        finally:
            self._unannounced.clear()
        if change.gesture is None:
            for note in change.notes:
                warnings.warn(note, SceneWarning, stacklevel=_CALLER_OF_AN_EDIT)

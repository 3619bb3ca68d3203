"""The commit point: every change to a tree is checked, recorded and announced here."""

import inspect
import logging
import threading
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import Context, copy_context
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING
from uuid import uuid4

from scenetree._support.errors import SceneError, SceneWarning
from scenetree._support.limits import MAX_REGIONS
from scenetree.scene import merging, rules
from scenetree.scene.tree import ROOT, States, Tree

if TYPE_CHECKING:
    from scenetree.scene.scene import Scene

UNDO_STEPS = 500
UNDO_BYTES = 256 * 2**20
_NODE_BYTES = 300

# Listeners may answer an edit by editing every region, and answer that in turn a few times.
_MOST_ANSWERS = 2 * MAX_REGIONS
_USUAL_DEPTH = 3
_MOST_DEEP_ANSWERS = 100
_ENDLESS = (
    "An on_change callback keeps answering its own edits, so it was stopped. "
    "Make it edit only when the scene is not yet as it should be."
)
_log = logging.getLogger("scenetree")


@dataclass
class Change:
    """One committed edit.

    Attributes
    ----------
    scene : Scene
    action : str
        The method that made it, such as ``"paint"`` or ``"undo"``, or a batch's label.
        ``"reload"`` brings in what someone else saved.
    revision : int
        The scene's revision after it.
    notes : list of str
        Its side effects, in words.
    gesture : str or None
        The editor gesture that it came from; None if it came from Python.
    renumbered : dict
        The new id of each region whose id someone else had given out too.
    """

    scene: "Scene" = field(repr=False)
    action: str
    gesture: str | None = None
    revision: int = 0
    notes: list[str] = field(default_factory=list)
    renumbered: dict[int, int] = field(default_factory=dict, repr=False)
    before: States = field(default_factory=dict, repr=False)
    after: States = field(default_factory=dict, repr=False)
    token: str = field(default="", repr=False)
    size: int = field(default=0, repr=False)

    @property
    def ids(self) -> list[int]:
        """The regions that it added, changed or removed."""
        return sorted(self.after.keys() - {ROOT})


Listener = Callable[[Change], object]


@dataclass(eq=False)
class _Chain:
    """An edit, and a count of the edits that listeners have made because of it."""

    first: Change
    answers: int = 0
    deep_answers: int = 0
    # Another thread may call the listeners. What they print still goes where the edit came from.
    context: Context = field(default_factory=copy_context)

    @property
    def is_endless(self) -> bool:
        return self.answers > _MOST_ANSWERS or self.deep_answers > _MOST_DEEP_ANSWERS


# A change, the chain that it is part of, and how many answers lie between it and the first.
_News = tuple[Change, _Chain, int]


class History:
    """Transactions, undo and listeners for one tree. Safe to use from several threads.

    Attributes
    ----------
    lock : RLock
        Hold it to read several nodes as one state. To edit, take a :meth:`turn`.
    read_only_reason : str or None
        While it is set, every edit is refused with these words.
    capture, publish : callable
        For the scene's owner: called at the end of each turn, under the lock and then outside it.
    """

    def __init__(self, scene: "Scene") -> None:
        self._scene = scene
        self.tree = scene.tree
        self.lock = threading.RLock()
        self.revision = 0
        self.reloads = 0
        self.done: deque[Change] = deque(maxlen=UNDO_STEPS)
        self.undone: deque[Change] = deque(maxlen=UNDO_STEPS)
        self.read_only_reason: str | None = None
        self.capture: Callable[[], object] = lambda: None
        self.publish: Callable[[], object] = lambda: None
        self._open: Change | None = None
        self._turn: list[_News] | None = None
        self._latest: _Chain | None = None
        # For each region, the revision at which each author last changed it.
        self._authors: dict[int, dict[str, int]] = {}
        self._listeners: list[Listener] = []
        self._unannounced: deque[_News] = deque()
        self._announcing = threading.Lock()
        self._heard: dict[int, _News] = {}

    @property
    def is_editing(self) -> bool:
        return self._open is not None

    @contextmanager
    def turn(self, *, wait: bool = True) -> Iterator[bool]:
        """Hold the lock. Listeners hear of the edits made meanwhile once it is released.

        Without ``wait``, it gives False and holds nothing if any turn is under way.
        """
        if not (wait or self.lock.acquire(blocking=False)):
            yield False
            return
        news: list[_News] | None = None
        try:
            with self.lock:
                if not wait:
                    self.lock.release()
                if self._turn is not None:
                    yield wait
                    return
                try:
                    self._turn = news = []
                    yield True
                finally:
                    self._turn = None
                    self.capture()
                    self._unannounced.extend(news or ())
        finally:
            if news is not None:
                self.publish()
            if news:
                self._announce(news)

    def batch(self, action: str, gesture: str | None = None) -> AbstractContextManager[Change]:
        """Make the edits in the block one step, and keep all of them or none. Blocks nest."""
        return self._step(action, gesture, ())

    def edit(self, action: str, *, obey_locks: bool = True) -> AbstractContextManager[Change]:
        """A batch that writes to the tree directly, and so is checked against the rules."""
        return self._step(action, None, (rules.check_locks, rules.check)[not obey_locks :])

    @contextmanager
    def _step(
        self, action: str, gesture: str | None, checks: Iterable[Callable[[Tree, States], None]]
    ) -> Iterator[Change]:
        with self.turn():
            outer = self._open
            change = outer or Change(self._scene, action, gesture)
            notes_before = len(change.notes)
            try:
                self._open = change
                with self._transaction() as before:
                    yield change
                    for check in checks:
                        check(self.tree, before)
                    is_step = outer is None and self._describe(change, before)
            except BaseException:
                del change.notes[notes_before:]
                raise
            finally:
                self._open = outer
            if is_step:
                self._remember(change)
                self._commit(change)

    def undo(self, gesture: str | None = None) -> bool:
        return self._travel(Change(self._scene, "undo", gesture), self.done, self.undone)

    def redo(self, gesture: str | None = None) -> bool:
        return self._travel(Change(self._scene, "redo", gesture), self.undone, self.done)

    def _travel(self, change: Change, source: deque[Change], target: deque[Change]) -> bool:
        """Others may have changed the scene since the step, so it is merged and not imposed."""
        with self.turn():
            if self._open:
                raise SceneError(f"Cannot {change.action} inside a batch.")
            if not source:
                return False
            step, is_undo = source[-1], source is self.done
            start, end = (step.after, step.before) if is_undo else (step.before, step.after)
            try:
                with self._transaction() as before:
                    merging.apply(self.tree, start, end, by_pixel=True)
                    self._describe(change, before)
            except merging.ConflictError as conflict:
                source.pop()
                self._commit(change)
                raise SceneError(
                    f"Cannot {change.action} “{step.action}” without losing someone else's work, "
                    f"so that step is skipped. {conflict}"
                ) from None
            states = (change.after, change.before) if is_undo else (change.before, change.after)
            target.append(replace(source.pop(), before=states[0], after=states[1]))
            self._commit(change)
            return True

    def take_in(self, base: Tree, theirs: Tree, note: str, *, keep_ours: bool = True) -> None:
        """Bring in what someone else has made of ``base``. That is no step to undo.

        Raises :class:`merging.ConflictError`, and changes nothing, if it clashes with edits here.
        """
        with self.turn():
            if self._open:
                raise SceneError("Cannot take in another's changes inside a batch.")
            steps = [*self.done, *self.undone]
            former = (n for step in steps for n in (step.before | step.after).values() if n)
            merged, new_ids = merging.merge(
                base if keep_ours else self.tree, self.tree, theirs, former
            )
            change = Change(self._scene, "reload", notes=[note], renumbered=new_ids)
            with self._transaction() as before:
                self.tree.become(merged)
                has_changed = self._describe(change, before)
            if new_ids:
                self._scene.renumber(new_ids)
                for each in (self.done, self.undone):
                    for index, step in enumerate(list(each)):
                        old, new = (merging.renumber(s, new_ids) for s in (step.before, step.after))
                        each[index] = replace(step, before=old, after=new)
                moved = {new: self._authors.pop(old, {}) for old, new in new_ids.items()}
                self._authors |= moved
            if has_changed:
                self.reloads += 1
                self._commit(change, except_for=new_ids.values())

    def changed_elsewhere(self, ids: Iterable[int], since: int, by: str) -> bool:
        """Whether a change after a revision, by no gesture that starts with ``by``, met these."""
        return any(
            revision > since and not author.startswith(by)
            for id in ids
            for author, revision in self._authors.get(id, {}).items()
        )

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
        if (heard := self._heard.get(threading.get_ident())) and heard[1].is_endless:
            raise SceneError(_ENDLESS)
        before = self.tree.begin()
        try:
            yield before
        except BaseException:
            self.tree.roll_back()
            raise
        self.tree.keep()

    def _describe(self, change: Change, before: States) -> bool:
        """Fill in what changed, and say whether anything did."""
        nodes = self.tree.nodes
        change.before = {id: old for id, old in before.items() if old != nodes.get(id)}
        change.after = {id: nodes.get(id) for id in change.before}
        change.token = change.gesture or uuid4().hex[:12]
        change.size = _size(change)
        return bool(change.before)

    def _remember(self, change: Change) -> None:
        heard = self._heard.get(threading.get_ident())
        cause = heard[1].first.action if heard else None
        if heard and heard[1] is self._latest and cause != "reload":
            # An answer belongs to the state that it answers, so the steps on both sides take it in.
            if self.done and _agree(self.done[-1].after, change.before):
                self.done[-1] = _joined(self.done[-1], change.before, change.after, change.size)
            if self.undone and _agree(self.undone[-1].before, change.before):
                back = _reversed(self.undone[-1])
                self.undone[-1] = _reversed(_joined(back, change.before, change.after, change.size))
        elif cause not in ("undo", "redo", "reload"):
            self.done.append(change)
            self.undone.clear()
        held = sum(step.size for step in self.done)
        while held > UNDO_BYTES and len(self.done) > 1:
            held -= self.done.popleft().size

    def _commit(self, change: Change, except_for: Iterable[int] = ()) -> None:
        assert self._turn is not None
        self.revision += 1
        change.revision = self.revision
        chain, depth = _Chain(change), 0
        if heard := self._heard.get(threading.get_ident()):
            chain, depth = heard[1], heard[2] + 1
            chain.answers += 1
            chain.deep_answers += depth > _USUAL_DEPTH
        else:
            self._latest = chain
        gesture = None if change.action == "reload" else chain.first.gesture
        author = "".join((gesture or "").rpartition(":")[:2])
        for id in change.after.keys() - except_for:
            self._authors.setdefault(id, {})[author] = self.revision
        self._turn.append((change, chain, depth))

    def _announce(self, own: list[_News]) -> None:
        """Whoever finds the listeners idle tells them of every waiting change. Nobody waits."""
        thread = threading.get_ident()
        while self._unannounced and self._announcing.acquire(blocking=False):
            try:
                while self._unannounced:
                    change, chain, _ = self._heard[thread] = self._unannounced.popleft()
                    chain.context.run(self._tell, change, chain)
            finally:
                self._heard.pop(thread, None)
                self._announcing.release()
        for change, chain, depth in own:
            if chain.is_endless and not depth:
                raise SceneError(_ENDLESS)
            if change.gesture is None and change.action != "reload":
                for note in change.notes:
                    warn(note)

    def _tell(self, change: Change, chain: _Chain) -> None:
        for listener in list(self._listeners):
            try:
                listener(change)
            except Exception:
                if not chain.is_endless:
                    _log.exception("A listener failed; the edit itself was kept.")


def warn(text: str) -> None:
    """Give a warning at the line of the user's program that called scenetree."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith(("scenetree.", "contextlib")):
        frame, level = frame.f_back, level + 1
    warnings.warn(text, SceneWarning, stacklevel=level)


def _agree(one: States, other: States) -> bool:
    return all(one.get(id, node) == node for id, node in other.items())


def _joined(step: Change, before: States, after: States, size: int) -> Change:
    before, after = before | step.before, step.after | after
    return replace(step, before=before, after=after, size=step.size + size)


def _reversed(step: Change) -> Change:
    return replace(step, before=step.after, after=step.before)


def _size(change: Change) -> int:
    """About how many bytes only this step holds. A saved mask keeps its text beside its runs."""
    size = 0
    for id, old in change.before.items():
        size += _NODE_BYTES + (8 * len(old.children) if old else 0)
        if old and ((new := change.after[id]) is None or new.mask is not old.mask):
            size += old.mask.edges.nbytes * 3 // 2
    return size

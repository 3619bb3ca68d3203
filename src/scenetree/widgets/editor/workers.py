"""The one owner of the editors' background work: its threads, and the order of its jobs."""

import logging
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from contextlib import suppress
from contextvars import Context, copy_context
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, Literal, TypeVar

from scenetree.scene import SceneError

Result = TypeVar("Result")
# Each has one thread, so a slow kind of job never holds up a quick kind.
Lane = Literal["pictures", "segments", "encodings", "clicks", "learning", "folder", "model"]

_log = logging.getLogger("scenetree")
_EXIT_CHECK_SECONDS = 0.1
_CLASH_WORDS = ("partially initialized module", "deadlock detected by _ModuleLock")
_CLASH_PAUSES = (0.2, 1.0)


class Urgency(IntEnum):
    """How soon the user needs a job's result."""

    WAITING = 0
    SOON = 1
    AHEAD = 2


@dataclass(eq=False)
class _Job:
    run: Callable[[], Any]
    urgency: Urgency
    key: Hashable
    wanted: Callable[[], object]
    due: float
    after: Future[Any] | None
    future: Future[Any] = field(default_factory=Future)
    # What it prints then belongs to whoever asked for it, and not to the cell that is running.
    context: Context = field(default_factory=copy_context)

    @property
    def is_ready(self) -> bool:
        return self.due <= time.monotonic() and (self.after is None or self.after.done())


class Workers:
    """Runs jobs on snapshots. A job opens no live scene, builds no widget and awaits no job."""

    def __init__(self) -> None:
        # A lane is here for as long as its thread runs.
        self._queues: dict[Lane, list[_Job]] = {}
        self._changed = threading.Condition()

    def submit(
        self,
        lane: Lane,
        job: Callable[[], Result],
        urgency: Urgency = Urgency.SOON,
        *,
        key: Hashable = None,
        wanted: Callable[[], object] = lambda: True,
        delay: float = 0,
        after: Future[Any] | None = None,
    ) -> Future[Result]:
        """Queue a job. The most urgent in a lane runs first, and of those the oldest.

        Parameters
        ----------
        key : hashable, optional
            A job of this lane that still waits under the same key is dropped.
        wanted : callable
            Asked when the job's turn comes; it is dropped if the answer is false.
        delay : float
            Seconds before it may start. Other jobs pass it meanwhile.
        after : Future, optional
            It starts once this has ended, in any way.

        Returns
        -------
        Future
            Cancelled if the job is dropped, as all are when Python exits.
        """
        new = _Job(job, urgency, key, wanted, time.monotonic() + delay, after)
        with self._changed:
            if lane not in self._queues:
                with suppress(RuntimeError):  # No thread can start once Python is exiting.
                    threading.Thread(target=self._work, args=[lane], name=lane).start()
                    self._queues[lane] = []
            queue = self._queues.get(lane)
            dropped = [new] if queue is None else []
            if queue is not None:
                dropped = [old for old in queue if key is not None and old.key == key]
                queue[:] = [*(old for old in queue if old not in dropped), new]
            self._changed.notify_all()
        for old in dropped:
            old.future.cancel()
        if after:
            after.add_done_callback(self._wake)
        return new.future

    @property
    def is_busy(self) -> bool:
        return bool(self._queues)

    def is_needed(self, lane: Lane, urgency: Urgency) -> bool:
        """Whether a long job of this urgency should stop, or put off its rest, for another."""
        with self._changed:
            waiting = self._queues.get(lane, [])
            return is_exiting() or any(job.urgency < urgency and job.is_ready for job in waiting)

    def _wake(self, _: object) -> None:
        with self._changed:
            self._changed.notify_all()

    def _work(self, lane: Lane) -> None:
        while job := self._next(lane):
            job.context.run(self._run, job, lane)

    def _run(self, job: _Job, lane: Lane) -> None:
        try:
            if is_exiting() or not job.wanted():
                job.future.cancel()
            elif job.future.set_running_or_notify_cancel():
                job.future.set_result(past_import_clashes(job.run))
        except Exception as error:
            describe_failure(f"A job for {lane}", error)
            job.future.set_exception(error)

    def _next(self, lane: Lane) -> _Job | None:
        with self._changed:
            queue = self._queues[lane]
            while queue:
                if ready := [job for job in queue if job.is_ready or is_exiting()]:
                    queue.remove(job := min(ready, key=lambda job: job.urgency))
                    return job
                pauses = (job.due - time.monotonic() for job in queue)
                self._changed.wait(min([_EXIT_CHECK_SECONDS, *(p for p in pauses if p > 0)]))
            del self._queues[lane]
            return None


workers = Workers()


def past_import_clashes(work: Callable[[], Result]) -> Result:
    """Try again if Python refused an import because another thread was at the same package."""
    for pause in _CLASH_PAUSES:
        try:
            return work()
        except (ImportError, AttributeError, RuntimeError) as error:
            if not any(words in str(error) for words in _CLASH_WORDS):
                raise
        time.sleep(pause)
    return work()


def is_exiting() -> bool:
    """Python waits for the running jobs before it exits, so a long one should then stop."""
    return not threading.main_thread().is_alive()


def describe_failure(job: str, error: Exception) -> str:
    """Words for the user. A failure that is no refusal is also logged with its traceback."""
    if isinstance(error, SceneError):
        return str(error)
    if not is_exiting():
        _log.error("%s failed.", job, exc_info=error)
    return f"{job} failed: {error!r}"

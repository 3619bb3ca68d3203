"""One background thread that saves edited files, and tries again while a save fails."""

import atexit
import logging
import multiprocessing
import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from contextvars import Context, copy_context

from scenetree._support.jobs import describe

_RETRY_SECONDS = 1.0
_log = logging.getLogger("scenetree")

# Saves a file, and returns why it could not, if so.
Save = Callable[[], str | None]


class _Autosaver:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        # Holding the bound method also keeps a scene with unsaved edits alive.
        self._waiting: dict[Save, Context] = {}
        self._lock = threading.Lock()
        self._wake = threading.Event()
        self._thread: threading.Thread | None = None

    def schedule(self, save: Save) -> None:
        with self._lock:
            # A merge calls listeners, whose output then goes where the edit's did.
            self._waiting[save] = copy_context()
        # A pool ends its workers without warning, as soon as their last jobs have returned.
        if multiprocessing.parent_process() and not self._try(save):
            return
        with self._lock:
            if self._thread is None or not self._thread.is_alive():
                self._thread = threading.Thread(target=self._run, name="autosave", daemon=True)
                # Once Python is ending no thread starts, and the last flush does the work.
                with suppress(RuntimeError):
                    self._thread.start()
        self._wake.set()

    def flush(self) -> list[str]:
        """Save everything that waits, now, and return the failures."""
        with self._lock:
            waiting = list(self._waiting)
        return [failure for save in waiting if (failure := self._try(save))]

    def _try(self, save: Save) -> str | None:
        ticket = self._waiting.get(save)
        try:
            failure = None if ticket is None else ticket.copy().run(save)
        except Exception as error:
            # It must not hold up the other files.
            return f"A save failed. {describe(error)}"
        with self._lock:
            if ticket is not None and not failure and self._waiting.get(save) is ticket:
                del self._waiting[save]
        return failure

    def _run(self) -> None:
        while True:
            self._wake.wait(_RETRY_SECONDS if self._waiting else None)
            self._wake.clear()
            started = time.monotonic()
            self.flush()
            # A loop of edits in a cell then gets most of the time, and its saves are joined.
            time.sleep(min(4 * (time.monotonic() - started), 0.1))


_autosaver = _Autosaver()
schedule, flush = _autosaver.schedule, _autosaver.flush
if hasattr(os, "register_at_fork"):
    # What waits is the parent's to save, and its thread may hold the lock.
    os.register_at_fork(after_in_child=_autosaver.reset)


@atexit.register
def _flush_at_exit() -> None:
    for failure in flush():
        _log.error(failure)

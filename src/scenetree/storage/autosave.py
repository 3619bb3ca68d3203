"""One background thread that saves edited files, and tries again while a save fails."""

import atexit
import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

_RETRY_SECONDS = 1.0
_log = logging.getLogger("scenetree")

# Saves a file, and returns why it could not, if so.
Save = Callable[[], str | None]


class _Autosaver:
    def __init__(self) -> None:
        # Holding the bound method also keeps a scene with unsaved edits alive.
        self._waiting: dict[Save, object] = {}
        self._lock = threading.Lock()
        self._wake = threading.Event()
        self._thread: threading.Thread | None = None

    def schedule(self, save: Save) -> None:
        with self._lock:
            self._waiting[save] = object()
            if self._thread is None or not self._thread.is_alive():
                self._thread = threading.Thread(target=self._run, name="autosave", daemon=True)
                # Once Python is ending no thread starts, and the last flush does the work.
                with suppress(RuntimeError):
                    self._thread.start()
        self._wake.set()

    def flush(self) -> list[str]:
        """Save everything that waits, now, and return the failures."""
        failures = []
        with self._lock:
            waiting = list(self._waiting.items())
        for save, ticket in waiting:
            if failure := save():
                failures.append(failure)
                continue
            with self._lock:
                if self._waiting.get(save) is ticket:
                    del self._waiting[save]
        return failures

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


@atexit.register
def _flush_at_exit() -> None:
    for failure in flush():
        _log.error(failure)

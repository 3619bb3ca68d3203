"""What the editor's background jobs have in common."""

import logging
import threading

from scenetree.scene import SceneError

_log = logging.getLogger("scenetree")


def is_exiting() -> bool:
    """Python waits for queued jobs before it exits, so they should then do nothing."""
    return not threading.main_thread().is_alive()


def describe_failure(job: str, error: Exception) -> str:
    """Words for the user. A failure that is no refusal is also logged with its traceback."""
    if isinstance(error, SceneError):
        return str(error)
    if not is_exiting():
        _log.error("%s failed.", job, exc_info=error)
    return f"{job} failed: {error!r}"

"""Answering an editor's page while a cell runs. All use of ipykernel's internals is here.

ipykernel 7 reads the shell socket on a thread of its own, and queues what comes for the main
thread. An editor's requests are taken out before that queue, and answered on one more thread.

A subshell would need a setting in JupyterLab. With each request it would also run IPython's
end-of-cell hooks, which close the cell's figures, and take the output of the cell's threads.
"""

import logging
import queue
import sys
import threading
import time
from contextlib import suppress
from contextvars import Context
from functools import cache
from typing import Any
from weakref import WeakValueDictionary

from IPython import get_ipython

from scenetree.widgets.editor.controller import Controller
from scenetree.widgets.editor.workers import workers

Message = dict[str, Any]

# From, and up to. Raise the bound once tests/browser/test_beside_cells.py passes with a newer one.
_IPYKERNEL = (7, 4), (7, 5)
# A thread gives up the interpreter at each array operation, file or import. A cell of pure Python
# then keeps it for the switch interval, which is 5 ms by default.
_SHORT_SWITCH_SECONDS = 2e-5
_QUIET_SECONDS = 2.0
# A cell waits this long for the requests that came before it, in case a callback hangs.
_PATIENCE_SECONDS = 10.0
_log = logging.getLogger("scenetree")


def answer_beside_cells(comm_id: str, controller: Controller) -> None:
    """Give a widget's requests to its controller at once, whatever the main thread is doing.

    In any other kernel this does nothing, and they reach ``on_msg`` when the host delivers them.
    """
    kernel = getattr(get_ipython(), "kernel", None)
    if getattr(kernel, "shell_channel_thread", None):
        import ipykernel

        if _IPYKERNEL[0] <= ipykernel.version_info[:2] < _IPYKERNEL[1]:
            _bypass(kernel).controllers[comm_id] = controller


class _Bypass:
    """Takes the editors' messages past a kernel's queue, in the order in which they come."""

    def __init__(self, kernel: Any) -> None:
        self.controllers = WeakValueDictionary[str, Controller]()
        self._kernel = kernel
        self._inbox = queue.SimpleQueue[tuple[Controller, Message, threading.Event]]()
        self._usual_switch: float | None = None
        threading.Thread(target=self._serve, name="requests", daemon=True).start()
        stream = kernel.shell_stream
        stream.io_loop.add_callback(stream.on_recv, self._sort, copy=False)

    def _sort(self, frames: list[Any]) -> object:
        """On the thread that reads the socket. Whatever is not understood is the kernel's."""
        session = self._kernel.session
        with suppress(Exception):
            _, parts = session.feed_identities(frames, copy=False)
            message = session.deserialize(parts, content=False, copy=False)
            content = session.unpack(message["content"])
            if message["msg_type"] == "comm_msg" and content["data"]["method"] == "custom":
                controller = self.controllers[content["comm_id"]]
                # Reading it whole also refuses a message that is sent a second time.
                message, answered = session.deserialize(parts, copy=False), threading.Event()
                self._inbox.put((controller, message, answered))
                deadline = time.monotonic() + _PATIENCE_SECONDS
                self._kernel.io_loop.add_callback(self._end, message["header"], answered, deadline)
                return None
        return self._kernel.shell_channel_thread_main(frames)

    async def _end(self, header: Message, answered: threading.Event, deadline: float) -> None:
        """On the main thread, between cells: the next sees the edit, and "idle" is true."""
        async with self._kernel._main_asyncio_lock:
            answered.wait(deadline - time.monotonic())
            self._kernel._publish_status("idle", "shell", header)

    def _serve(self) -> None:
        while True:
            try:
                self._answer(*self._inbox.get(timeout=_QUIET_SECONDS))
            except queue.Empty:
                self._share_interpreter(workers.is_busy)

    def _answer(self, controller: Controller, message: Message, answered: threading.Event) -> None:
        self._share_interpreter(True)
        # What a callback prints belongs to the request. Other threads' output stays the cell's.
        kernel, elsewhere = self._kernel, Context().run
        kernel._shell_parent.set(message)
        kernel.shell.set_thread_parent(message)
        try:
            controller.handle(message["content"]["data"]["content"], message["buffers"])
        except BaseException:  # A callback's sys.exit() must not end this thread.
            _log.exception("The editor could not answer a request.")
        finally:
            # An Output widget claims all threads' output, and does not give it back.
            if elsewhere(kernel.shell.get_parent) is message:
                kernel.shell.set_parent(elsewhere(kernel.get_parent))
            sys.stdout.flush()
            sys.stderr.flush()
            answered.set()

    def _share_interpreter(self, has_work: bool) -> None:
        """Switch threads often, for as long as both an editor and a cell have work."""
        is_needed = has_work and self._kernel._main_asyncio_lock.locked()
        if is_needed and self._usual_switch is None:
            self._usual_switch = sys.getswitchinterval()
            sys.setswitchinterval(_SHORT_SWITCH_SECONDS)
        elif not is_needed and self._usual_switch is not None:
            sys.setswitchinterval(self._usual_switch)
            self._usual_switch = None


_bypass = cache(_Bypass)

"""The one thread that talks to an editor's pages, so that it goes on while a cell runs."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from scenetree.learning.decisions import with_proposals
from scenetree.scene.values import PALETTE
from scenetree.storage.annotation import Committed
from scenetree.widgets.editor import interim
from scenetree.widgets.editor.image_list import ImageList
from scenetree.widgets.editor.messages import Outgoing
from scenetree.widgets.editor.progress import Progress
from scenetree.widgets.editor.recovery import describe_copy
from scenetree.widgets.editor.visit import Visit

_log = logging.getLogger("scenetree")
_HEARTBEAT_SECONDS = 1.5
# Jupyter drops messages past 1,000 a second, so the edits of a fast loop are sent joined.
_PAUSE_SECONDS = 0.008
# How long after the preview big messages follow, so that they hold up neither it nor the next.
_WAIT_SECONDS = {"segments": 0.2, "tile": 0.8}
_BIG_BYTES = 300_000


class Publisher:
    """Sends whatever the pages have not seen yet, whenever it is woken."""

    def __init__(
        self, images: ImageList, send: Callable[[dict[str, Any], list[Any]], None]
    ) -> None:
        self.visit: Visit | None = None
        self.progress = Progress(images, self.post)
        self._images, self._send = images, send
        self._pages: set[str] = set()
        self._posted: deque[Outgoing] = deque(maxlen=200)
        self._woken = threading.Event()
        self._lock = threading.Lock()
        self._running = False
        self._start_over = False
        self._sent_visit: Visit | None = None
        self._sent_scene: Committed | None = None
        self._sent_from: Committed | None = None
        self._sent_proposals: object = None
        self._sent_media: set[int] = set()
        self._picture_sent = 0.0
        self._sent_status: tuple[float, dict[str, Any]] = 0, {}

    @property
    def has_pages(self) -> bool:
        return bool(self._pages)

    def join(self, page: str, *, start_over: bool = True) -> None:
        with self._lock:
            self._pages.add(page)
            self._start_over |= start_over or not self._running
            if not self._running:
                self._running = True
                threading.Thread(target=self._run, name="editor", daemon=True).start()
        self.wake()

    def leave(self, page: str | None = None) -> None:
        """Stop for one page, or for all."""
        with self._lock:
            self._pages -= {page} if page else self._pages
        self.wake()

    def post(self, message: Outgoing) -> None:
        self._posted.append(message)
        self.wake()

    def notify(self, text: str, **details: Any) -> None:
        self.post(Outgoing({"type": "notice", "text": text, **details}))

    def wake(self) -> None:
        self._woken.set()

    def _run(self) -> None:
        while True:
            self._woken.wait(_HEARTBEAT_SECONDS)
            self._woken.clear()
            with self._lock:
                if not self._pages:
                    self._running, self._sent_visit, self._sent_scene = False, None, None
                    return
                start_over, self._start_over = self._start_over, False
            try:
                if self.visit is not None:
                    self._publish(self.visit, start_over)
            except Exception:
                _log.exception("The editor could not be updated.")
            time.sleep(_PAUSE_SECONDS)

    def _publish(self, visit: Visit, start_over: bool) -> None:
        def send(message: Outgoing) -> None:
            self._send({"visit": visit.number, **message.content}, list(message.buffers))

        # Taken first, so that each is sent after the change that it speaks of.
        posted = [self._posted.popleft() for _ in range(len(self._posted))]
        status = self._status(visit)
        if start_over:
            images = {
                "key": self._images.key,
                "names": self._images.shown_names,
                "palette": PALETTE,
            }
            send(Outgoing({"type": "images", **images}))
        if start_over or visit is not self._sent_visit:
            self._sent_visit, self._sent_scene, self._sent_media = visit, None, set()
            self._sent_status = 0, {}
        committed, proposals = visit.annotation.committed, interim.proposals(visit.annotation)
        is_news = committed is not self._sent_from or proposals is not self._sent_proposals
        if is_news or not self._sent_scene:
            shown = replace(committed, tree=with_proposals(committed.tree, proposals))
            send(visit.scene_message(shown, self._sent_scene))
            self._sent_from, self._sent_proposals, self._sent_scene = committed, proposals, shown
        for message in posted:
            send(message)
        self._send_status(send, status | {"revision": committed.revision})
        self._send_media(send, visit.media.messages if visit.media else [])
        if start_over:
            self.progress.start()

    def _send_media(self, send: Callable[[Outgoing], None], messages: list[Outgoing]) -> None:
        """One at a time, so that a confirmation never waits behind a row of tiles."""
        stay = time.monotonic() - self._picture_sent if self._sent_media else math.inf
        for index, message in enumerate(messages):
            if index not in self._sent_media:
                self.wake()
                if stay >= _wait_of(message):
                    send(message)
                    if not self._sent_media:
                        self._picture_sent = time.monotonic()
                    self._sent_media.add(index)
                    return

    def _send_status(self, send: Callable[[Outgoing], None], status: dict[str, Any]) -> None:
        when, last = self._sent_status
        if status != last or time.monotonic() - when >= _HEARTBEAT_SECONDS:
            send(Outgoing(status))
            self._sent_status = time.monotonic(), status

    def _status(self, visit: Visit) -> dict[str, Any]:
        annotations = self._images.recent.copy() | {visit.image: visit.annotation}
        visit.annotation.catch_up()
        status = visit.annotation.status
        elsewhere = [
            image
            for image, other in annotations.items()
            if image != visit.image and other.status.state in ("failed", "conflict")
        ]
        return {
            "type": "status",
            "state": status.state,
            "message": status.message,
            "canSetAside": getattr(visit.annotation, "can_be_set_aside", False),
            "copy": visit.leftover_copy and describe_copy(visit.leftover_copy),
            "imageChange": visit.image_change(),
            "troubleElsewhere": elsewhere,
            "safe": {
                author: receipt.edit
                for other in annotations.values()
                for author, receipt in other.safe_receipts.items()
            },
        }


def _wait_of(message: Outgoing) -> float:
    is_big = sum(map(len, message.buffers)) > _BIG_BYTES
    return _WAIT_SECONDS.get(message.content["type"], 0) if is_big else 0

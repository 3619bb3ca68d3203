"""The one thread that talks to an editor's pages, so that it goes on while a cell runs."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from scenetree.learning.decisions import with_proposals
from scenetree.learning.proposals import LiveProposals
from scenetree.scene.review import state_of
from scenetree.scene.values import PALETTE
from scenetree.storage.annotation import Committed
from scenetree.widgets.editor.image_list import ImageList, valid_unicode
from scenetree.widgets.editor.media import Media
from scenetree.widgets.editor.messages import Outgoing
from scenetree.widgets.editor.visit import Visit

_log = logging.getLogger("scenetree")
_HEARTBEAT_SECONDS = 1.0
# Jupyter drops messages past 1,000 a second, so the edits of a fast loop are sent joined.
_PAUSE_SECONDS = 0.008
# How long after the preview big messages follow, so that they hold up neither it nor the next.
_WAIT_SECONDS = {"segments": 0.2, "tile": 0.8}
_BIG_BYTES = 300_000


@dataclass
class _Sent:
    """What the pages have of one visit."""

    visit: Visit
    sources: tuple[object, ...] = (None, None, None)
    scene: Committed | None = None
    status: dict[str, Any] | None = None
    status_time: float = 0
    media: Media | None = None
    media_messages: set[int] = field(default_factory=set)
    picture_time: float = 0


class Publisher:
    """Sends whatever the pages have not seen yet, whenever it is woken.

    It reads only committed states, so it never waits for a cell. ``tick`` is called once a second.
    """

    def __init__(
        self,
        images: ImageList,
        send: Callable[[dict[str, Any], list[Any]], None],
        tick: Callable[[], None],
    ) -> None:
        self.visit: Visit | None = None
        self._images, self._send, self._tick = images, send, tick
        self._posted: deque[Outgoing] = deque(maxlen=200)
        self._woken = threading.Event()
        self._lock = threading.Lock()
        self._pages: set[str] = set()
        self._running = self._start_over = False
        # Only the thread uses these.
        self._sent_names: list[str] | None = None
        self._sent: _Sent | None = None

    @property
    def has_pages(self) -> bool:
        return bool(self._pages)

    def join(self, page: str, *, start_over: bool = True) -> None:
        with self._lock:
            self._pages.add(page)
            self._start_over |= start_over or not self._running
            if not self._running:
                self._running = True
                self._start()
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
        self.post(Outgoing({"type": "notice", "text": valid_unicode(text), **details}))

    def wake(self) -> None:
        self._woken.set()

    def _start(self) -> None:
        threading.Thread(target=self._run, name="editor", daemon=True).start()

    def _run(self) -> None:
        next_tick = 0.0
        while True:
            self._woken.wait(next_tick - time.monotonic())
            self._woken.clear()
            with self._lock:
                if not self._pages:
                    self._running, self._sent = False, None
                    return
            try:
                if time.monotonic() >= next_tick:
                    next_tick = time.monotonic() + _HEARTBEAT_SECONDS
                    self._tick()
                self.publish()
            except Exception:
                _log.exception("The editor could not be updated.")
            time.sleep(_PAUSE_SECONDS)

    def publish(self) -> None:
        # Taken first, so that each is sent after the change that it speaks of.
        posted = [self._posted.popleft() for _ in range(len(self._posted))]
        if (visit := self.visit) is None:
            return
        with self._lock:
            start_over, self._start_over = self._start_over, False
        if start_over or self._sent is None or self._sent.visit is not visit:
            self._sent = _Sent(visit)
        sent, names = self._sent, self._images.shown_names
        if start_over or names is not self._sent_names:
            images = {"type": "images", "key": self._images.key, "names": names, "palette": PALETTE}
            self._say(visit, Outgoing(images))
            self._sent_names = names
        committed = visit.annotation.committed
        status = self._status(visit, committed)
        self._send_scene(sent, committed)
        for message in posted:
            self._say(visit, message)
        if status != sent.status or time.monotonic() - sent.status_time >= _HEARTBEAT_SECONDS:
            self._say(visit, Outgoing(status))
            sent.status, sent.status_time = status, time.monotonic()
        self._send_media(sent)

    def _say(self, visit: Visit, message: Outgoing) -> None:
        self._send({"visit": visit.number, **message.content}, list(message.buffers))

    def _send_scene(self, sent: _Sent, committed: Committed) -> None:
        proposals = LiveProposals.of(sent.visit.annotation).all
        sources = committed, proposals, sent.visit.name
        if any(old is not new for old, new in zip(sent.sources, sources, strict=True)):
            shown = replace(committed, tree=with_proposals(committed.tree, proposals))
            message = sent.visit.scene_message(shown, sent.scene, state_of(committed.tree))
            self._say(sent.visit, message)
            sent.sources, sent.scene = sources, shown

    def _send_media(self, sent: _Sent) -> None:
        """One at a time, so that a confirmation never waits behind a row of tiles."""
        if (media := sent.visit.media) is not sent.media:
            sent.media, sent.media_messages = media, set()
        for index, message in enumerate(media.messages if media else []):
            if index not in sent.media_messages:
                self.wake()
                if time.monotonic() - sent.picture_time >= _wait_of(message):
                    self._say(sent.visit, message)
                    if message.content["type"] == "picture":
                        sent.picture_time = time.monotonic()
                    sent.media_messages.add(index)
                    return

    def _status(self, visit: Visit, committed: Committed) -> dict[str, Any]:
        recent = self._images.recent()
        safe: dict[str, int] = {}
        for annotation in [*recent.values(), visit.annotation]:
            # A page lets go of a safe edit, so it must first have the scene that holds it.
            known = (committed if annotation is visit.annotation else annotation.committed).receipts
            for author, receipt in annotation.safe_receipts.items():
                if author in known:
                    held = min(receipt.edit, known[author].edit)
                    safe[author] = max(held, safe.get(author, 0))
        elsewhere = [
            valid_unicode(name)
            for name, other in (recent | {visit.name: visit.annotation}).items()
            if other is not visit.annotation and other.status.state in ("failed", "conflict")
        ]
        return visit.status_message(committed) | {"troubleElsewhere": elsewhere, "safe": safe}


def _wait_of(message: Outgoing) -> float:
    is_big = sum(map(len, message.buffers)) > _BIG_BYTES
    return _WAIT_SECONDS.get(message.content["type"], 0) if is_big else 0

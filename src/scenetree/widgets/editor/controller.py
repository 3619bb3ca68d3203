"""The editor without its widget: the current image, and the answers to the browser."""

import logging
import threading
from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakValueDictionary

import msgspec

from scenetree.scene import Change, ContainmentError, SceneError
from scenetree.scene.history import Listener
from scenetree.storage.annotation import Annotation
from scenetree.storage.annotation_file import AnnotationFile
from scenetree.widgets.editor import messages
from scenetree.widgets.editor.album import Album
from scenetree.widgets.editor.assistant import Assistant
from scenetree.widgets.editor.gestures import apply_edit
from scenetree.widgets.editor.messages import Outgoing
from scenetree.widgets.editor.publisher import Publisher
from scenetree.widgets.editor.recovery import leftover_copy, recover
from scenetree.widgets.editor.shelf import Shelf
from scenetree.widgets.editor.visit import Visit

_log = logging.getLogger("scenetree")
_EXPECTED_PAGE = "expected"
_newest: "WeakValueDictionary[str, Controller]" = WeakValueDictionary()


class Controller:
    """Holds one editor's state. Requests may come from any thread."""

    visit: Visit

    def __init__(
        self, album: Album, segments: Any, send: Callable[[dict[str, Any], list[Any]], None]
    ) -> None:
        self.album = album
        self.publisher = Publisher(album, send)
        self.listeners: list[Listener] = []
        self._shelf = Shelf(album, segments, self.publisher.wake)
        self.assistant: Assistant | None = None
        self._unfollow: Callable[[], None] = lambda: None
        self._parts: dict[tuple[str, int], bytes] = {}
        self._stamps_seen: dict[str, object] = {}
        self._lock = threading.RLock()
        self._was_shown = False
        _newest[album.key] = self

    def open(self, index: int) -> None:
        self._shelf.start_reading(index)
        annotation = self._annotation(index)
        with self._lock:
            self._unfollow()
            visit = self.visit = Visit(index, self.album.shown_names[index], annotation)
            self._unfollow = annotation.scene.on_change(self._changed)
            self._prepare_media(visit)
            visit.leftover_copy = leftover_copy(annotation)
            if self.assistant:
                self.assistant.visit(visit)
            self.publisher.visit = visit
        self.publisher.wake()
        self._tell_if_image_changed(visit)
        self._changed(Change(annotation.scene, "open"))

    def _tell_if_image_changed(self, visit: Visit) -> None:
        stamp, is_annotated = visit.image_stamp, len(visit.annotation.committed.tree.nodes) > 1
        if is_annotated and self._stamps_seen.get(visit.image, stamp) != stamp:
            text = "This image has changed since you last saw it. Check that its regions still fit."
            self.publisher.notify(text, image=visit.image)
        self._stamps_seen[visit.image] = stamp

    def expect_page(self) -> None:
        """Start sending at once, since a page's hello waits behind any cells that are queued."""
        if not self._was_shown:
            self.publisher.join(_EXPECTED_PAGE)
            if self.assistant:
                self.assistant.report()

    def close(self) -> None:
        self._unfollow()
        self.publisher.leave()
        self._release_media()

    def select(self, regions: list[int], *, reveal: bool) -> None:
        self.visit.selected = regions
        details = {"visit": self.visit.number, "regions": regions, "reveal": reveal}
        self.publisher.post(Outgoing({"type": "select", **details}))

    def _annotation(self, index: int) -> Annotation:
        known = self.album.recent.get(self.album.shown_names[index])
        revision = known.committed.revision if known else 0
        annotation = self.album.open(index)
        if self.publisher.wake not in annotation.watchers:
            annotation.watchers.append(self.publisher.wake)
        if annotation is known and annotation.committed.revision > revision:
            for note in annotation.committed.undo[0].notes:
                self.publisher.notify(note, image=self.album.shown_names[index])
        return annotation

    def _changed(self, change: Change) -> None:
        # Running the cell again leaves this editor out of sight and out of reach.
        if self._was_shown and not self.publisher.has_pages and _newest.get(self.album.key) != self:
            return
        if self.assistant:
            self.assistant.changed(change)
        for note in change.notes:
            self.publisher.notify(note)
        for listener in list(self.listeners):
            try:
                listener(change)
            except Exception as error:
                _log.exception("An on_change callback failed.")
                self.publisher.notify(f"Your on_change callback failed: {error!r}")

    def _prepare_media(self, visit: Visit) -> None:
        scene, look_ahead = visit.annotation.scene, self.publisher.has_pages
        visit.media = self._shelf.turn_to(visit.index, scene, look_ahead=look_ahead)

    def _release_media(self) -> None:
        with self._lock:
            self._shelf.clear()
            self.visit.media = None

    def handle(self, content: Any, buffers: Sequence[Any]) -> None:
        """Act on one message from the browser. A refusal goes back as a notice."""
        try:
            request = msgspec.convert(content, messages.Request)
            self._dispatch(request, b"".join(buffers))
        except (SceneError, OSError, UnicodeError, msgspec.ValidationError) as error:
            self.publisher.notify(str(error), error=True)

    def _dispatch(self, request: messages.Request, data: bytes) -> None:
        visit = self.visit
        match request:
            case messages.Hello():
                self._was_shown = True
                self.publisher.join(request.page, start_over=not request.following)
                self.publisher.leave(_EXPECTED_PAGE)
                with self._lock:
                    self._prepare_media(self.visit)
                self.publisher.wake()
                if self.assistant:
                    self.assistant.report()
            case messages.Bye():
                self.publisher.leave(request.page)
                if not self.publisher.has_pages:
                    self._release_media()
            case messages.Ping():
                self.publisher.post(Outgoing({"type": "pong", "token": request.token}))
            case messages.Open():
                self.open(self.album.index(request.image))
                if request.region is not None:
                    self.select([request.region], reveal=True)
            case messages.Part():
                self._parts[request.token, request.index] = data
            case messages.Edit():
                self._edit(request, data)
            case _ if request.image != visit.image:
                pass
            case messages.Select():
                visit.selected = request.regions
            case messages.Recover() if isinstance(visit.annotation, AnnotationFile):
                if reply := recover(visit.annotation, request):
                    self.publisher.post(reply)
                if request.choice in ("set aside", "use copy", "drop copy"):
                    self.open(visit.index)
            case messages.Learn() if self.assistant:
                self.assistant.handle(request)
            case messages.Refine() if visit.media:
                visit.media.refine(request.box, visit.node(request.within), self._reply_to(visit))
            case messages.Prompt() if visit.media:
                allowed = whole.mask if (whole := visit.node(request.within)) else None
                self._shelf.clicks(visit.media).handle(request, allowed, self._reply_to(visit))

    def _reply_to(self, visit: Visit) -> Callable[[Outgoing], None]:
        return lambda reply: self.publisher.post(
            Outgoing({"visit": visit.number, **reply.content}, reply.buffers)
        )

    def _edit(self, edit: messages.Edit, last_part: bytes) -> None:
        parts = [self._parts.pop((edit.token, index), None) for index in range(edit.parts)]
        if None in parts:
            return
        if edit.image == self.visit.image:
            annotation = self.visit.annotation
        else:
            annotation = self._annotation(self.album.index(edit.image))
        try:
            apply_edit(annotation, edit, b"".join([*filter(None, parts), last_part]))
        except SceneError as error:
            misfit = edit.token if isinstance(error, ContainmentError) else None
            self.publisher.notify(str(error), error=True, misfit=misfit, image=edit.image)

"""The editor without its widget: the current image, and which part answers each request."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextvars import copy_context
from functools import partial
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import msgspec

from scenetree.scene import Change, SceneError
from scenetree.scene.history import Listener
from scenetree.storage.annotation import Annotation
from scenetree.widgets.editor import messages
from scenetree.widgets.editor.feature import EditorFeature
from scenetree.widgets.editor.file_watch import FileWatch
from scenetree.widgets.editor.image_list import ImageList
from scenetree.widgets.editor.media_cache import MediaCache
from scenetree.widgets.editor.messages import Outgoing
from scenetree.widgets.editor.progress import Progress
from scenetree.widgets.editor.publisher import Publisher
from scenetree.widgets.editor.queued_edits import QueuedEdits
from scenetree.widgets.editor.recovery import Recovery
from scenetree.widgets.editor.visit import Visit

_log = logging.getLogger("scenetree")
_EXPECTED_PAGE = "expected"
_newest: "WeakValueDictionary[str, Controller]" = WeakValueDictionary()
AnyRequest = TypeVar("AnyRequest", bound=messages.Request)


class _Tagged(msgspec.Struct):
    type: str


class Controller:
    """Holds one editor's state. Requests may come on any thread, also while a cell runs."""

    visit: Visit

    def __init__(
        self, images: ImageList, segments: Any, send: Callable[[dict[str, Any], list[Any]], None]
    ) -> None:
        self.images = images
        # A tick may call listeners, whose output is not for the cell that is running by then.
        self.publisher = Publisher(images, send, partial(copy_context().run, self._tick))
        self.post, self.notify = self.publisher.post, self.publisher.notify
        self.media_cache = MediaCache(images, segments, self.publisher.wake)
        self.listeners: list[Listener] = []
        self._handlers: dict[object, tuple[type[Any], Callable[[Any, Visit], object]]] = {}
        self._unfollow: Callable[[], None] = lambda: None
        # Held to turn to an image or to change the list, and never while a listener runs.
        self._lock = threading.RLock()
        self._was_shown = False
        _newest[images.key] = self
        self.on(messages.Hello, self._hello)
        self.on(messages.Bye, self._bye)
        self.on(messages.Ping, self._ping)
        self.on(messages.Open, self._open)
        self.on(messages.Select, self._select)
        self.on(messages.Refine, self._refine)
        self.features: list[EditorFeature] = [
            kind(self) for kind in (QueuedEdits, FileWatch, Recovery, Progress)
        ]

    def open(self, index: int) -> None:
        """Turn to an image, or read the one on screen again."""
        name = self.images.names[index]
        self.media_cache.start_reading(index)
        annotation = self.annotation_of(name)
        with self._lock:
            self._unfollow()
            self.images.include(name, index)
            visit = self.visit = Visit(self.images.position(name), name, annotation)
            self._unfollow = annotation.scene.on_change(self._changed)
            self._arrive(visit)
        self._changed(Change(annotation.scene, "open"))

    def relist(self) -> None:
        """Follow the folder's images as they are now. The one on screen stays, under any name."""
        with self._lock:
            visit, names = self.visit, self.images.names
            name = self.images.refresh(visit.annotation, visit.name, visit.index)
            if self.images.names is not names:
                self.media_cache.clear()
                visit.move_to(self.images.position(name), name)
                self._arrive(visit)

    def _arrive(self, visit: Visit) -> None:
        self.show_picture()
        self.publisher.visit = visit
        for feature in self.features:
            feature.opened(visit)
        self.publisher.wake()

    def annotation_of(self, name: str) -> Annotation:
        """An image's live scene, brought up to date with its file."""
        annotation = self.images.open(name)
        if self.publisher.wake not in annotation.watchers:
            annotation.watchers.append(self.publisher.wake)
        return annotation

    def show_picture(self) -> None:
        """Prepare the picture on screen, unless the one that is ready is still right."""
        with self._lock:
            visit, look_ahead = self.visit, self.publisher.has_pages
            scene = visit.annotation.scene
            visit.media = self.media_cache.turn_to(visit.index, scene, look_ahead=look_ahead)
        self.publisher.wake()

    def expect_page(self) -> None:
        """Start sending at once, since a page's hello waits behind any cells that are queued."""
        if not self._was_shown:
            self._join(_EXPECTED_PAGE)

    def close(self) -> None:
        self._unfollow()
        self._leave(None)
        for feature in self.features:
            feature.close()

    def select(self, regions: list[int], *, reveal: bool) -> None:
        visit = self.visit
        visit.selected = regions
        self.reply_to(visit)(Outgoing({"type": "select", "regions": regions, "reveal": reveal}))

    def _tick(self) -> None:
        for feature in self.features:
            feature.tick()

    def _changed(self, change: Change) -> None:
        if change.renumbered and change.scene is (visit := self.visit).annotation.scene:
            visit.selected = [change.renumbered.get(id, id) for id in visit.selected]
        # Running the cell again leaves this editor out of sight and out of reach.
        is_hidden = self._was_shown and not self.publisher.has_pages
        if is_hidden and _newest.get(self.images.key) is not self:
            return
        for feature in self.features:
            feature.changed(change)
        for note in change.notes:
            self.notify(note)
        for listener in list(self.listeners):
            try:
                listener(change)
            except Exception as error:
                _log.exception("An on_change callback failed.")
                self.notify(f"Your on_change callback failed: {error!r}")

    def on(self, request: type[AnyRequest], handler: Callable[[AnyRequest, Visit], object]) -> None:
        """Have ``handler(request, visit)`` answer one kind of request. It may raise SceneError."""
        self._handlers[request.__struct_config__.tag] = request, handler

    def reply_to(self, visit: Visit) -> Callable[[Outgoing], None]:
        """A way to post messages that the page ignores once it has left that image."""
        return lambda reply: self.post(
            Outgoing({"visit": visit.number, **reply.content}, reply.buffers)
        )

    def handle(self, content: Any, buffers: Sequence[Any]) -> None:
        """Act on one message from the browser. A refusal goes back as a notice."""
        try:
            tag = msgspec.convert(content, _Tagged).type
            if tag not in self._handlers:
                raise SceneError(f"This editor cannot answer the request {tag!r}.")
            kind, handler = self._handlers[tag]
            request = msgspec.convert({**content, "data": b"".join(buffers)}, kind)
            visit = self.visit
            if not isinstance(request, messages.ImageRequest) or request.image == visit.image:
                handler(request, visit)
        except (SceneError, OSError, UnicodeError, msgspec.ValidationError) as error:
            self.notify(str(error), error=True)

    def _hello(self, request: messages.Hello, _: Visit) -> None:
        self._was_shown = True
        self._join(request.page, start_over=not request.following)
        self.publisher.leave(_EXPECTED_PAGE)
        self.show_picture()

    def _join(self, page: str, *, start_over: bool = True) -> None:
        self.publisher.join(page, start_over=start_over)
        for feature in self.features:
            feature.joined()

    def _bye(self, request: messages.Bye, _: Visit) -> None:
        self._leave(request.page)

    def _leave(self, page: str | None) -> None:
        with self._lock:
            self.publisher.leave(page)
            if not self.publisher.has_pages:
                self.media_cache.clear()
                self.visit.media = None
                for feature in self.features:
                    feature.left()

    def _ping(self, request: messages.Ping, _: Visit) -> None:
        self.post(Outgoing({"type": "pong", "token": request.token}))

    def _open(self, request: messages.Open, _: Visit) -> None:
        self.open(self.images.index(request.image))
        if request.region is not None:
            self.select([request.region], reveal=True)

    def _select(self, request: messages.Select, visit: Visit) -> None:
        visit.selected = request.regions

    def _refine(self, request: messages.Refine, visit: Visit) -> None:
        if media := visit.media:
            media.refine(request.box, visit.node(request.within), self.reply_to(visit))

"""The editor without its widget: the current image, and the answers to the browser."""

import logging
import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar
from weakref import WeakValueDictionary

import msgspec

from scenetree.scene import Change, ContainmentError, SceneError
from scenetree.scene.history import Listener
from scenetree.storage.annotation import Annotation
from scenetree.storage.annotation_file import AnnotationFile
from scenetree.widgets.editor import interim, messages
from scenetree.widgets.editor.feature import Feature
from scenetree.widgets.editor.image_list import ImageList
from scenetree.widgets.editor.media_cache import MediaCache
from scenetree.widgets.editor.messages import Outgoing
from scenetree.widgets.editor.publisher import Publisher
from scenetree.widgets.editor.queued_edits import StrandedError, apply_edit, keep_screen
from scenetree.widgets.editor.recovery import leftover_copy, recover
from scenetree.widgets.editor.visit import Visit

_log = logging.getLogger("scenetree")
_EXPECTED_PAGE = "expected"
_newest: "WeakValueDictionary[str, Controller]" = WeakValueDictionary()
AnyRequest = TypeVar("AnyRequest", bound=messages.Request)
Drawn = TypeVar("Drawn", bound=messages.Drawn)


class _Tagged(msgspec.Struct):
    type: str


class Controller:
    """Holds one editor's state. Requests may come from any thread."""

    visit: Visit

    def __init__(
        self, images: ImageList, segments: Any, send: Callable[[dict[str, Any], list[Any]], None]
    ) -> None:
        self.images = images
        self.publisher = Publisher(images, send)
        self.listeners: list[Listener] = []
        self.media_cache = MediaCache(images, segments, self.publisher.wake)
        self.post, self.notify = self.publisher.post, self.publisher.notify
        self.features: list[Feature] = []
        self._handlers: dict[object, tuple[type[Any], Callable[[Any, Visit], object]]] = {}
        self._unfollow: Callable[[], None] = lambda: None
        self._parts: dict[tuple[str, int], bytes] = {}
        self._stamps_seen: dict[str, object] = {}
        self._lock = threading.RLock()
        self._was_shown = False
        _newest[images.key] = self
        self.on(messages.Hello, self._hello)
        self.on(messages.Bye, self._bye)
        self.on(messages.Ping, self._ping)
        self.on(messages.Open, self._open)
        self.on(messages.Select, self._select)
        self.on(messages.Refine, self._refine)
        self.on(messages.Recover, self._recover)
        self.on(messages.Part, self._part)
        self.on(messages.Edit, self._edit)
        self.on(messages.Screen, self._screen)

    def open(self, index: int) -> None:
        self.media_cache.start_reading(index)
        annotation = self._annotation(index)
        with self._lock:
            self._unfollow()
            visit = self.visit = Visit(index, self.images.shown_names[index], annotation)
            self._unfollow = annotation.scene.on_change(self._changed)
            self._prepare_media(visit)
            visit.leftover_copy = leftover_copy(annotation)
            self.publisher.visit = visit
            for feature in self.features:
                feature.opened(visit)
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
            self._join(_EXPECTED_PAGE)

    def close(self) -> None:
        self._unfollow()
        for feature in self.features:
            feature.close()
        self.publisher.leave()
        self._release_media()

    def select(self, regions: list[int], *, reveal: bool) -> None:
        self.visit.selected = regions
        details = {"visit": self.visit.number, "regions": regions, "reveal": reveal}
        self.publisher.post(Outgoing({"type": "select", **details}))

    def _annotation(self, index: int) -> Annotation:
        known = self.images.recent.get(self.images.shown_names[index])
        revision = known.committed.revision if known else 0
        annotation = self.images.open(index)
        if self.publisher.wake not in annotation.watchers:
            annotation.watchers.append(self.publisher.wake)
        if annotation is known and annotation.committed.revision > revision:
            for note in annotation.committed.undo[0].notes:
                self.publisher.notify(note, image=self.images.shown_names[index])
        return annotation

    def _changed(self, change: Change) -> None:
        # Running the cell again leaves this editor out of sight and out of reach.
        if (
            self._was_shown
            and not self.publisher.has_pages
            and _newest.get(self.images.key) != self
        ):
            return
        for feature in self.features:
            feature.changed(change)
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
        visit.media = self.media_cache.turn_to(visit.index, scene, look_ahead=look_ahead)

    def _release_media(self) -> None:
        with self._lock:
            self.media_cache.clear()
            self.visit.media = None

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
        with self._lock:
            self._prepare_media(self.visit)
        self.publisher.wake()

    def _join(self, page: str, *, start_over: bool = True) -> None:
        self.publisher.join(page, start_over=start_over)
        for feature in self.features:
            feature.joined()

    def _bye(self, request: messages.Bye, _: Visit) -> None:
        self.publisher.leave(request.page)
        if not self.publisher.has_pages:
            self._release_media()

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

    def _recover(self, request: messages.Recover, visit: Visit) -> None:
        if isinstance(visit.annotation, AnnotationFile):
            if reply := recover(visit.annotation, request):
                self.post(reply)
            if request.choice in ("set aside", "use copy", "drop copy"):
                self.open(visit.index)

    def _part(self, part: messages.Part, _: Visit) -> None:
        self._parts[part.token, part.index] = part.data

    def _joined(self, drawn: Drawn) -> Drawn | None:
        """A message with the parts that came before it, unless one was lost."""
        parts = [self._parts.pop((drawn.token, index), None) for index in range(drawn.parts)]
        if None in parts:
            return None
        return msgspec.structs.replace(drawn, data=b"".join([*filter(None, parts), drawn.data]))

    def _drawn_on(self, drawn: messages.Drawn, visit: Visit) -> tuple[Annotation | None, bool]:
        """The annotation that some gestures are for, and whether it still has their photo."""
        if (drawn.image, drawn.photo) == (visit.image, visit.photo):
            return visit.annotation, True
        index, is_its_photo = self.images.locate(drawn.image, drawn.photo)
        if index is None:
            self.post(Outgoing({"type": "no such photo", "author": drawn.author}))
        return None if index is None else self._annotation(index), is_its_photo

    def _edit(self, request: messages.Edit, visit: Visit) -> None:
        annotation, is_its_photo = self._drawn_on(request, visit)
        if (edit := self._joined(request)) is None or annotation is None:
            return
        try:
            apply_edit(annotation, interim.proposals(annotation), edit, is_its_photo=is_its_photo)
        except StrandedError:
            self.post(Outgoing({"type": "stranded", "author": edit.author, "number": edit.number}))
        except SceneError as error:
            misfit = edit.token if isinstance(error, ContainmentError) else None
            self.notify(str(error), error=True, misfit=misfit, image=edit.image)

    def _screen(self, request: messages.Screen, visit: Visit) -> None:
        annotation, _ = self._drawn_on(request, visit)
        if (screen := self._joined(request)) and annotation and keep_screen(annotation, screen):
            text = "An edit could not be made: the scene was changed elsewhere in the meantime."
            kept = " What you saw is kept as a copy." if annotation.path else ""
            self.notify(text + kept, error=True, image=screen.image)
            visit.leftover_copy = leftover_copy(visit.annotation)

"""The pictures and segments that are kept ready: the current image's and its neighbours'."""

import threading
from collections.abc import Callable, Container, Mapping
from contextlib import suppress
from typing import Any

from scenetree.scene import Scene, SceneError
from scenetree.widgets.editor.album import Album
from scenetree.widgets.editor.clicks import Clicks
from scenetree.widgets.editor.media import Media

# The current image gets this long to reach the browser before work on the next begins.
_HEAD_START_SECONDS = 0.1


class Shelf:
    """Media by position in the album. ``segments`` is the option of :func:`annotate`."""

    def __init__(self, album: Album, segments: Any, wake: Callable[[], None]) -> None:
        self._album, self._segments, self._wake = album, segments, wake
        self._media: dict[int, Media] = {}
        self._clicks: dict[Media, Clicks] = {}
        self._current: int | None = None
        self._lock = threading.RLock()

    def turn_to(self, index: int, scene: Scene, *, look_ahead: bool) -> Media:
        """The media of the image now shown. Those of all but its neighbours are let go."""
        with self._lock:
            self._release(keep=range(index - 1, index + 2))
            if index != self._current and self._current in self._media:
                self._media[self._current].rest()
            self._current = index
            media = self._media_of(index, scene)
        if look_ahead and index + 1 < len(self._album.names):
            timer = threading.Timer(_HEAD_START_SECONDS, self._look_ahead, [index])
            timer.daemon = True
            media.segmented.add_done_callback(lambda _: timer.start())
        return media

    def start_reading(self, index: int) -> None:
        """Begin on a picture while its annotation is still being read."""
        if (folder := self._album.folder) is not None:
            with self._lock, suppress(SceneError):
                self._media_of(index, Scene(folder.image_path(folder.names[index])))

    def clicks(self, media: Media) -> Clicks:
        with self._lock:
            return self._clicks.setdefault(media, Clicks(media))

    def clear(self) -> None:
        with self._lock:
            self._current = None
            self._release(keep=())

    def _look_ahead(self, index: int) -> None:
        if index == self._current:
            # One that is open already is refreshed on arrival, where the user is told of it.
            known = self._album.recent.get(self._album.shown_names[index + 1])
            scene = (known or self._album.open(index + 1)).scene
            with self._lock, suppress(RuntimeError):  # Raised once Python is shutting down.
                if index == self._current:
                    self._media_of(index + 1, scene)

    def _media_of(self, index: int, scene: Scene) -> Media:
        media = self._media.get(index)
        if media is None or not media.shows(scene):
            self._release(keep=self._media.keys() - {index})
            given = self._segments
            segments = given.get(self._album.names[index]) if isinstance(given, Mapping) else given
            media = self._media[index] = Media(scene, segments, self._wake)
        return media

    def _release(self, keep: Container[int]) -> None:
        for index in [index for index in self._media if index not in keep]:
            media = self._media.pop(index)
            media.cancel()
            self._clicks.pop(media, None)

"""The pictures and segments that are kept ready: the current image's and its neighbours'."""

import threading
from collections.abc import Callable, Container, Mapping
from contextlib import suppress
from typing import Any

from scenetree.scene import Scene, SceneError
from scenetree.widgets.editor.image_list import ImageList
from scenetree.widgets.editor.media import Media
from scenetree.widgets.editor.workers import Urgency, workers

# The current image gets this long to reach the browser before work on the next begins.
_HEAD_START_SECONDS = 0.1


class MediaCache:
    """Media by position in the image list. ``segments`` is the option of :func:`annotate`."""

    def __init__(self, images: ImageList, segments: Any, wake: Callable[[], None]) -> None:
        self._images, self._segments, self._wake = images, segments, wake
        self._media: dict[int, Media] = {}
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
        if look_ahead and index + 1 < len(self._images.names):
            workers.submit(
                "pictures",
                lambda: self.start_reading(index + 1),
                Urgency.AHEAD,
                key=self,
                wanted=lambda: index == self._current,
                delay=_HEAD_START_SECONDS,
                after=media.segmented,
            )
        return media

    def start_reading(self, index: int) -> None:
        """Begin on a picture before its annotation has been read."""
        if (folder := self._images.folder) is not None:
            with self._lock, suppress(SceneError):
                name = self._images.names[index]
                scene = Scene(folder.image_path(name))
                scene.annotation_path = folder.annotation_path(name)
                self._media_of(index, scene)

    def clear(self) -> None:
        with self._lock:
            self._current = None
            self._release(keep=())

    def _media_of(self, index: int, scene: Scene) -> Media:
        media = self._media.get(index)
        if media is None or not media.shows(scene):
            self._release(keep=self._media.keys() - {index})
            given = self._segments
            segments = given.get(self._images.names[index]) if isinstance(given, Mapping) else given
            media = self._media[index] = Media(scene, segments, self._wake)
        return media

    def _release(self, keep: Container[int]) -> None:
        for index in [index for index in self._media if index not in keep]:
            self._media.pop(index).cancel()

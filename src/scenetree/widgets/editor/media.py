"""An image's picture and segments, made in the background as messages for the browser."""

import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from functools import partial
from typing import Any

import numpy as np
from PIL import Image

from scenetree import segmentation
from scenetree._support.cache import Arrays
from scenetree._support.files import file_stamp
from scenetree.images.channels import Layout
from scenetree.images.display import Display
from scenetree.images.reading import image_layout, read_picture
from scenetree.scene import FileError, Scene
from scenetree.scene.display import shrink
from scenetree.scene.mask import Box
from scenetree.scene.tree import Node, Tree
from scenetree.segmentation.cache import as_hierarchy, cached_segments, pack
from scenetree.segmentation.detectors import as_detector
from scenetree.widgets.editor import pictures
from scenetree.widgets.editor.messages import Outgoing
from scenetree.widgets.editor.workers import Lane, Urgency, describe_failure, is_exiting, workers

# A large picture's preview gets the processor for this long, and may be left meanwhile.
_HEAD_START_SECONDS = 0.2


class Media:
    """The messages for one image, gathered as they become ready.

    Parameters
    ----------
    segments
        The ``segments=`` option of :func:`annotate`.
    wake : callable
        Called when :attr:`messages` has grown.
    """

    def __init__(self, scene: Scene, segments: Any, wake: Callable[[], None]) -> None:
        self.messages: list[Outgoing] = []
        self._pixels: np.ndarray | None = None
        self.thumbnail: Future[Image.Image | None] = Future()
        self.segmented: Future[None] = Future()
        self._cancelled = False
        self.path, self._shape = scene.image_path, scene.shape
        self._stamp, self._display = file_stamp(self.path), scene.display
        self._segments, self._wake = segments, wake
        # Why the picture cannot be shown, if it cannot.
        self.failure: str | None = None
        self._scene = scene.detached(Tree(scene.shape))
        workers.submit("pictures", self._load, Urgency.WAITING)

    @property
    def cancelled(self) -> bool:
        return self._cancelled or is_exiting()

    def cancel(self) -> None:
        self._cancelled = True

    def shows(self, scene: Scene) -> bool:
        """Whether this is still right for a scene, whose image or settings may have changed."""
        shown = self.path, self._shape, self._display
        same = shown == (scene.image_path, scene.shape, scene.display)
        return same and not self.cancelled and self._stamp == file_stamp(self.path)

    @property
    def pixels(self) -> np.ndarray:
        """For work in the background. Those of a file are read when first needed."""
        if (pixels := self._pixels) is None:
            if file_stamp(self.path) != self._stamp:
                raise FileError(f"{self.path} has changed since it was opened. Open it again.")
            pixels = self._scene.detached(self._scene.tree).image
            pixels = self._pixels = np.asarray(self._read()) if pixels is None else pixels
        return pixels

    def rest(self) -> None:
        """Let go of what can be read again."""
        if self.path:
            self._pixels = None

    def _add(self, message: Outgoing) -> None:
        self.messages.append(message)
        self._wake()

    def _fail(self, what: str, error: Exception) -> None:
        why = describe_failure(f"Making the {what}", error)
        self._add(Outgoing({"type": "missing", "what": what, "why": why}))

    def _load(self) -> None:
        try:
            if self.cancelled:
                return
            picture = self._read()
            small, preview = pictures.preview(picture)
            self._add(_display_message(_layout(self._scene), self._display))
            self._add(preview)
            self.thumbnail.set_result(shrink(small))
            delay = _HEAD_START_SECONDS * (small.size != picture.size)
            workers.submit("segments", partial(self._segment, picture), delay=delay)
            self._submit("pictures", partial(self._tile, pictures.tiles(picture)), delay=delay)
        except Exception as error:
            self.failure = str(error)
            self._fail("picture", error)
        finally:
            if not self.thumbnail.done():
                self.thumbnail.set_result(None)
                self.segmented.set_result(None)

    def _submit(self, lane: Lane, job: Callable[[], None], **options: Any) -> None:
        workers.submit(lane, job, wanted=lambda: not self.cancelled, **options)

    def _tile(self, tiles: Iterator[Outgoing]) -> None:
        """One tile a job, so that another image's preview can come between."""
        if tile := next(tiles, None):
            self._add(tile)
            self._submit("pictures", partial(self._tile, tiles))

    def _read(self) -> Image.Image:
        if self.path is None:
            if (image := self._scene.image) is None:
                return Image.new("RGB", self._shape[::-1], "#808080")
            return Image.fromarray(image)
        picture = read_picture(self.path, self._display)
        if picture.size != self._shape[::-1]:
            raise FileError(f"{self.path} has changed size since its scene was made.")
        return picture

    def _segment(self, picture: Image.Image) -> None:
        try:
            if not self.cancelled:
                packed = self._find_segments(picture)
                self._add(_segments_message(packed, refinable=self._is_detected))
        except Exception as error:
            self._fail("segments", error)
        finally:
            self.segmented.set_result(None)

    @property
    def _is_detected(self) -> bool:
        given = self._segments
        return given is None or isinstance(given, str) or hasattr(given, "key")

    def _find_segments(self, picture: Image.Image) -> Arrays:
        given = self._segments
        if self._is_detected:
            return cached_segments(picture, as_detector(given))
        found = given(np.array(picture)) if callable(given) else given
        return pack(as_hierarchy(found, self._shape))

    def refine(self, box: Box, whole: Node | None, reply: Callable[[Outgoing], None]) -> None:
        """Send finer segments for a window, unless another is asked for before its turn."""

        def work() -> None:
            try:
                within, id = (whole.mask, whole.id) if whole else (None, 0)
                finer = segmentation.segment(
                    self.pixels, detector=self._segments, box=box, within=within
                )
                reply(_segments_message(pack(finer), window=finer.box, within=id))
            except Exception as error:
                describe_failure("Refining the segments", error)

        if self._is_detected:
            self._submit("segments", work, urgency=Urgency.WAITING, key=self)


def _layout(scene: Scene) -> Layout:
    if scene.image_path:
        return image_layout(scene.image_path)
    values = scene.stored_values
    is_color = values is not None and values.ndim == 3 and values.shape[2] >= 3
    return Layout(scene.shape) if is_color else Layout.grey(scene.shape)


def _display_message(layout: Layout, display: Display) -> Outgoing:
    """The settings under which a picture is shown, its channels, and its plane in a stack."""
    channels = [
        {"name": name, "color": color, "usual": usual}
        for name, color, usual in zip(
            layout.names, layout.shown_colors(display), layout.colors, strict=True
        )
    ]
    tones = {"brightness": display.brightness, "contrast": display.contrast}
    return Outgoing({"type": "display", **tones, "channels": channels, "plane": layout.plane})


def _segments_message(arrays: Arrays, **details: Any) -> Outgoing:
    # Steps between runs deflate far better than their starts.
    steps = np.diff(arrays["starts"], prepend=0).astype("<i4")
    parts = steps, arrays["leaves"], arrays["parents"], arrays["altitudes"]
    return Outgoing({"type": "segments", **details}, [zlib.compress(p.data, 1) for p in parts])

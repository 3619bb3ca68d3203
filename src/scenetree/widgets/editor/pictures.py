"""A picture for the browser: a preview to show at once, and tiles for zooming in."""

import io
import math
from collections.abc import Iterator
from typing import Any

from PIL import Image

from scenetree.widgets.editor.messages import Outgoing

TILE = 2048
_PREVIEW_SIDE = 1600
_MOST_LOSSLESS_PIXELS = 32_000_000
_PNG: dict[str, Any] = {"format": "PNG", "compress_level": 1}
_JPEG: dict[str, Any] = {"format": "JPEG", "quality": 93, "subsampling": 0}


def preview(picture: Image.Image) -> tuple[Image.Image, Outgoing]:
    """The whole picture in one piece; ``step`` image pixels make one of its pixels."""
    step = math.ceil(max(picture.size) / _PREVIEW_SIDE)
    small = picture.reduce(step)
    return small, Outgoing({"type": "picture", "step": step}, [_encode(small, "JPEG", quality=85)])


def tiles(picture: Image.Image) -> Iterator[Outgoing]:
    """The picture at full resolution, exact unless it came from a JPEG or is huge."""
    width, height = picture.size
    lossless = picture.format not in ("JPEG", "MPO") and height * width <= _MOST_LOSSLESS_PIXELS
    for top in range(0, height, TILE):
        for left in range(0, width, TILE):
            tile = picture.crop((left, top, min(left + TILE, width), min(top + TILE, height)))
            box = [top, left, top + tile.height, left + tile.width]
            yield Outgoing(
                {"type": "tile", "box": box}, [_encode(tile, **(_PNG if lossless else _JPEG))]
            )


def _encode(picture: Image.Image, format: str, **options: Any) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, format, **options)
    return buffer.getvalue()

"""A picture for the browser: a preview to show at once, and tiles for zooming in."""

import io
import math
from collections.abc import Iterator

import numpy as np
from PIL import Image

from scenetree.widgets.editor.messages import Outgoing

TILE = 2048
_MOST_LOSSLESS_PIXELS = 32_000_000


def preview(picture: Image.Image) -> Outgoing:
    """The whole picture in one piece; ``step`` image pixels make one of its pixels."""
    step = math.ceil(max(picture.size) / TILE)
    return Outgoing({"type": "picture", "step": step}, [_encode(picture.reduce(step), False)])


def tiles(pixels: np.ndarray, *, from_jpeg: bool) -> Iterator[Outgoing]:
    """The picture at full resolution, exact unless it came from a JPEG or is huge."""
    height, width = pixels.shape[:2]
    lossless = not from_jpeg and height * width <= _MOST_LOSSLESS_PIXELS
    if not lossless and max(height, width) <= TILE:
        return
    for top in range(0, height, TILE):
        for left in range(0, width, TILE):
            tile = Image.fromarray(pixels[top : top + TILE, left : left + TILE])
            box = [top, left, top + tile.height, left + tile.width]
            yield Outgoing({"type": "tile", "box": box}, [_encode(tile, lossless)])


def _encode(picture: Image.Image, lossless: bool) -> bytes:
    buffer = io.BytesIO()
    if lossless:
        picture.save(buffer, "PNG", compress_level=1)
    else:
        picture.save(buffer, "JPEG", quality=93, subsampling=0)
    return buffer.getvalue()

"""A photo's size from a JPEG's first bytes."""

import struct
from contextlib import suppress
from pathlib import Path

from scenetree._support.limits import check_size
from scenetree.images.reading import image_shape
from scenetree.scene.mask import Shape

# Markers of the frame, of the pixels, and of segments that cannot hold an orientation.
_JPEG_FRAMES, _JPEG_SCAN = (0xFFC0, 0xFFC1, 0xFFC2), 0xFFDA
_JPEG_PLAIN = (0xFFC4, 0xFFDB, 0xFFDD, 0xFFE0, 0xFFE2, 0xFFEE, 0xFFFE)


def photo_shape(path: Path) -> Shape:
    """`image_shape`, ten times as fast for a JPEG without metadata, as most in data sets are."""
    return plain_jpeg_shape(path) or image_shape(path)


def plain_jpeg_shape(path: Path) -> Shape | None:
    """The size of a JPEG that has no metadata, and so no orientation. None for any other file."""
    with suppress(OSError, struct.error), path.open("rb", buffering=0) as file:
        head = file.read(4096)
        shape = 0, 0
        at = 2 if head.startswith(b"\xff\xd8") else len(head)
        while True:
            marker, length, _, height, width = struct.unpack_from(">HHBHH", head, at)
            if marker in _JPEG_FRAMES:
                shape = height, width
            elif marker == _JPEG_SCAN and all(shape):
                return check_size(shape)
            elif marker not in _JPEG_PLAIN:
                break
            at += 2 + length
    return None

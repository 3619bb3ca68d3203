"""Recognising a photo again, after it was renamed, encoded again or given other metadata.

A fingerprint holds the file's size and hash, which settle most cases without decoding, and a
thumbnail for the rest. Annotation files store it, so its layout never changes.
"""

import base64
import hashlib
import math
import struct
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from scenetree._support.errors import FileError, SceneError
from scenetree.images.display import Display
from scenetree.images.reading import image_shape, read_picture

_TONE_CELLS = 16
_HUE_CELLS = 3
_LEAST_DECODED_SIDE = 128
_PACKING = struct.Struct(f"<Q10sII{_TONE_CELLS**2 + 2 * _HUE_CELLS**2}s")


class _Fingerprint(NamedTuple):
    file_size: int
    file_hash: bytes
    height: int
    width: int
    thumbnail: bytes


def fingerprint(path: Path) -> str:
    """400 characters by which a photo is recognised. Display settings play no part.

    Raises
    ------
    FileError
        If the photo cannot be decoded to its end.
    """
    return _fingerprint(path, _stamp(path))


def is_same_file(mark: str, path: Path) -> bool:
    """Whether a file has the very bytes that gave a fingerprint. Most others are not even read."""
    known, stamp = _unpacked(mark), _stamp(path)
    return known.file_size == stamp[0] and known.file_hash == _file_hash(path, stamp)


def difference(mark: str, path: Path) -> float:
    """How unlike a photo is to the one that gave a fingerprint.

    Up to 1 is what encoding it again could do, though two frames of a still scene may be as
    close. Above 1, it is another photo.
    """
    if is_same_file(mark, path):
        return 0.0
    known = _unpacked(mark)
    if image_shape(path) != (known.height, known.width):
        return math.inf
    found = _unpacked(fingerprint(path))
    one, other = (np.frombuffer(each.thumbnail, np.uint8).astype(float) for each in (known, found))
    errors = np.abs(one - other)
    # Compression errs by a few levels in a flat patch, and by more in cells of few pixels.
    cell_side = min(known.height, known.width) / _TONE_CELLS
    tolerance = 3 + 16 / max(cell_side, 1)
    return float(max(errors.max(), 2.5 * errors.mean()) / tolerance)


@lru_cache(maxsize=100_000)
def _fingerprint(path: Path, stamp: tuple[int, ...]) -> str:
    shape = image_shape(path)
    picture = read_picture(path, Display(), least_scale=_LEAST_DECODED_SIDE / min(shape))
    # A smooth filter gives the same cells whatever scale the decoder worked at.
    cells = picture.resize((_TONE_CELLS, _TONE_CELLS), Image.Resampling.BILINEAR)
    tone, *hues = cells.convert("YCbCr").split()
    planes = [tone, *(hue.resize((_HUE_CELLS, _HUE_CELLS), Image.Resampling.BOX) for hue in hues)]
    thumbnail = b"".join(plane.tobytes() for plane in planes)
    packed = _PACKING.pack(stamp[0], _file_hash(path, stamp), *shape, thumbnail)
    return base64.b64encode(packed).decode()


def _unpacked(mark: str) -> _Fingerprint:
    try:
        return _Fingerprint(*_PACKING.unpack(base64.b64decode(mark, validate=True)))
    except (ValueError, struct.error):
        raise SceneError(f"{mark!r:.40} is not a photo's fingerprint.") from None


@lru_cache(maxsize=100_000)
def _file_hash(path: Path, stamp: tuple[int, ...]) -> bytes:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()[:10]
    except OSError as error:
        raise FileError(f"Cannot read the image {path}: {error.strerror}.") from error


def _stamp(path: Path) -> tuple[int, ...]:
    """Frames that swap names may share their size and their time, but not their inode."""
    try:
        stat = path.stat()
    except OSError as error:
        raise FileError(f"Cannot read the image {path}: {error.strerror}.") from error
    return stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino

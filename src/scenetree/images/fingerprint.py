"""Recognising a photo again, after it was renamed, encoded again or given other metadata.

A fingerprint holds the file's size and hash, which settle most cases without decoding, and a
thumbnail for the rest. Annotation files store it, so its layout never changes.
"""

import base64
import math
import struct
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from scenetree._support.cache import content_key
from scenetree._support.errors import FileError, SceneError
from scenetree._support.files import file_stamp
from scenetree.images.display import Display
from scenetree.images.reading import ImageSource, image_shape, read_picture

_TONE_CELLS = 16
_HUE_CELLS = 3
_LEAST_DECODED_SIDE = 128
_THUMBNAIL_BYTES = _TONE_CELLS**2 + 2 * _HUE_CELLS**2
_PACKING = struct.Struct(f"<Q10sII{_THUMBNAIL_BYTES}s")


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
    return _fingerprint(path, file_stamp(path))


def is_same_file(mark: str, path: Path) -> bool:
    """Whether a file has the very bytes that gave a fingerprint. Most others are not even read."""
    known = _unpacked(mark)
    return known.file_size == _size(path) and known.file_hash == _file_hash(path, file_stamp(path))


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
    return float(next(differences([mark], [fingerprint(path)]))[0])


def differences(marks: Sequence[str], others: Sequence[str]) -> Iterator[np.ndarray]:
    """For each fingerprint, its :func:`difference` to each of ``others``. No file is read."""
    found = [_unpacked(other) for other in others]
    thumbnails = _levels(b"".join(each.thumbnail for each in found))
    shapes = np.reshape([(each.height, each.width) for each in found], (-1, 2))
    for known in map(_unpacked, marks):
        shape = known.height, known.width
        unlike = _unlikeness(_levels(known.thumbnail), thumbnails, min(shape))
        yield np.where((shapes == shape).all(axis=1), unlike, math.inf)


def file_size(mark: str) -> int:
    """The size in bytes of the file that gave a fingerprint."""
    return _unpacked(mark).file_size


def show_the_same(one: ImageSource, other: ImageSource) -> bool:
    """Whether two pictures, once upright, differ by no more than encoding one again could do."""
    first, second = (read_picture(each, Display()) for each in (one, other))
    unlike = _unlikeness(_levels(_thumbnail(first)), _levels(_thumbnail(second)), min(first.size))
    return first.size == second.size and bool(unlike[0] <= 1)


def _levels(thumbnails: bytes) -> np.ndarray:
    return np.frombuffer(thumbnails, np.uint8).reshape(-1, _THUMBNAIL_BYTES).astype(np.int16)


def _unlikeness(one: np.ndarray, others: np.ndarray, shorter_side: int) -> np.ndarray:
    errors = np.abs(others - one)
    # Compression errs by a few levels in a flat patch, and by more in cells of few pixels.
    tolerance = 3 + 16 / max(shorter_side / _TONE_CELLS, 1)
    return np.maximum(errors.max(axis=1), 2.5 * errors.mean(axis=1)) / tolerance


@lru_cache(maxsize=100_000)
def _fingerprint(path: Path, stamp: object) -> str:
    shape = image_shape(path)
    picture = read_picture(path, Display(), least_scale=_LEAST_DECODED_SIDE / min(shape))
    packed = _PACKING.pack(_size(path), _file_hash(path, stamp), *shape, _thumbnail(picture))
    return base64.b64encode(packed).decode()


def _thumbnail(picture: Image.Image) -> bytes:
    # A smooth filter gives the same cells whatever scale the decoder worked at.
    cells = picture.resize((_TONE_CELLS, _TONE_CELLS), Image.Resampling.BILINEAR)
    tone, *hues = cells.convert("YCbCr").split()
    planes = [tone, *(hue.resize((_HUE_CELLS, _HUE_CELLS), Image.Resampling.BOX) for hue in hues)]
    return b"".join(plane.tobytes() for plane in planes)


def _unpacked(mark: str) -> _Fingerprint:
    try:
        return _Fingerprint(*_PACKING.unpack(base64.b64decode(mark, validate=True)))
    except (ValueError, struct.error):
        raise SceneError(f"{mark!r:.40} is not a photo's fingerprint.") from None


@lru_cache(maxsize=100_000)
def _file_hash(path: Path, stamp: object) -> bytes:
    return bytes.fromhex(content_key(path))[:10]


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError as error:
        raise FileError(f"Cannot read the image {path}: {error.strerror}.") from error

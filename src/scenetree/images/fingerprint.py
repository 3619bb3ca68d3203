"""Recognising a photo again, after it was renamed, encoded again or given other metadata.

A fingerprint holds the file's size and hash, which settle most cases without decoding, and a
thumbnail for the rest. Annotation files store it, so its layout never changes.
"""

import base64
import hashlib
import io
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
_QUICK_PACKING = struct.Struct("<Q10s")
_BLOCKS, _BLOCK_BYTES = 6, 4096


class _Fingerprint(NamedTuple):
    file_size: int
    file_hash: bytes
    # A quick fingerprint ends here.
    height: int = 0
    width: int = 0
    thumbnail: bytes = bytes(_THUMBNAIL_BYTES)


def fingerprint(path: Path) -> str:
    """400 characters by which a photo is recognised. Display settings play no part.

    Raises
    ------
    FileError
        If the photo cannot be decoded to its end.
    """
    return _fingerprint(path, file_stamp(path))


def quick_fingerprint(photo: Path | bytes) -> str:
    """A fingerprint from a few blocks of a file. It knows that file, but no other encoding."""
    try:
        with io.BytesIO(photo) if isinstance(photo, bytes) else photo.open("rb", 0) as file:
            size, digest = file.seek(0, io.SEEK_END), hashlib.sha256()
            for block in range(_BLOCKS):
                file.seek(max(size - _BLOCK_BYTES, 0) * block // (_BLOCKS - 1))
                digest.update(file.read(_BLOCK_BYTES))
    except OSError as error:
        raise FileError(f"Cannot read the image {photo!s}: {error.strerror}.") from error
    return base64.b64encode(_QUICK_PACKING.pack(size, digest.digest())).decode()


def is_same_file(mark: str, path: Path) -> bool:
    """Whether a file has the very bytes that gave a fingerprint. Most others are not even read."""
    known = _unpacked(mark)
    if known.file_size != _size(path):
        return False
    if not known.height:
        return mark == quick_fingerprint(path)
    return known.file_hash == _file_hash(path, file_stamp(path))


def difference(mark: str, path: Path) -> float:
    """How unlike a photo is to the one that gave a fingerprint.

    Up to 1 is what encoding it again could do, though two frames of a still scene may be as
    close. Above 1, it is another photo. A quick fingerprint cannot tell, and gives 1.
    """
    if is_same_file(mark, path):
        return 0.0
    known = _unpacked(mark)
    if not known.height:
        return 1.0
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
        yield np.where((shapes == shape).all(axis=1) & all(shape), unlike, math.inf)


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
        packed = base64.b64decode(mark, validate=True)
        packing = _QUICK_PACKING if len(packed) == _QUICK_PACKING.size else _PACKING
        return _Fingerprint(*packing.unpack(packed))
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

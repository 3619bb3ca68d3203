"""Take the GPS position out of a photo's file, and leave its pixels and other metadata alone.

EXIF and XMP look the same in every container and in the pictures that one embeds. They are found
by their own signatures and blanked where they lie, so no offset in the file moves. Only PNG, which
has checksums and compresses its text, is taken apart.
"""

import base64
import re
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress

from scenetree._support.errors import LimitError

_PNG = b"\x89PNG\r\n\x1a\n"
_LARGEST_TEXT = 64 * 2**20

# By a TIFF's signature: its byte order, the type of its count of entries, and that of an offset.
_TIFFS = {b"II*\0": "<HI", b"MM\0*": ">HI", b"II+\0": "<QQ", b"MM\0+": ">QQ"}
_GPS_TAG, _FURTHER_DIRECTORIES = 34853, (330, 34665)
_TYPE_BYTES = {1: 1, 2: 1, 3: 2, 4: 4, 5: 8, 6: 1, 7: 1, 8: 2, 9: 4, 10: 8, 11: 4, 12: 8}
_TYPE_BYTES |= {13: 4, 16: 8, 17: 8, 18: 8}
_POINTER_TYPES = {4: "I", 13: "I", 16: "Q", 18: "Q"}
_MOST_ENTRIES = 1000

_XMP = re.compile(rb"<rdf:RDF\b.*?(?:</rdf:RDF>|\Z)", re.DOTALL)
_PLACE = rb"[\w.-]{1,40}:\w{0,20}(?i:gps|latitude|longt?itude|absolutealtitude)\w{0,30}"
_XMP_PLACE = re.compile(
    rb"(?<=\s)%b\s*=\s*(?:\"[^\"]*\"|'[^']*')|<(%b)(?:\s[^<>]*)?(?:/>|(?<!/)>.*?</\1\s*>)"
    % (_PLACE, _PLACE),
    re.DOTALL,
)
_BASE64_JPEG = re.compile(rb"/9j/(?:[\w+/=\s]|&#\w+;)++")
_XMP_EXTENSION = b"http://ns.adobe.com/xmp/extension/\0"
# The video of a motion photo states its place in one of these two ways.
_VIDEO_SIGNS = (b"\xa9xyz", b"location.ISO6709")
_ISO_6709 = re.compile(rb"[+-]\d\d\.\d+[+-]\d{3}\.\d+(?:[+-][\d.]+)?/")


def without_gps(content: bytes) -> bytes:
    """A picture file with no position in it. One that had none comes back equal."""
    if content.startswith(_PNG):
        return _PNG + b"".join(_png_chunks(content))
    return _blanked(content)


def _blanked(content: bytes) -> bytes:
    file = bytearray(content)
    for signature, layout in _TIFFS.items():
        for start in _places_of(signature, content):
            _blank_exif(memoryview(file)[start:], layout)
    # JPEG cuts long XMP into segments, each after a heading of 40 bytes more.
    pieces = [
        memoryview(file)[at + len(_XMP_EXTENSION) + 40 : at - 2 + int.from_bytes(file[at - 2 : at])]
        for at in _places_of(_XMP_EXTENSION, content)
    ]
    extension = _blank_xmp(b"".join(pieces))
    for piece in pieces:
        piece[:], extension = extension[: len(piece)], extension[len(piece) :]
    for packet in _XMP.finditer(bytes(file)) if b"<rdf:RDF" in content else ():
        file[packet.start() : packet.end()] = _blank_xmp(packet[0])
    if any(sign in content for sign in _VIDEO_SIGNS):
        return _ISO_6709.sub(_spaces, file)
    return bytes(file)


def _places_of(sign: bytes, content: bytes) -> Iterator[int]:
    at = -1
    while (at := content.find(sign, at + 1)) >= 0:
        yield at


def _blank_exif(tiff: memoryview, layout: str) -> None:
    """Erase each GPS directory with its values, and the entry that points to it."""
    order, counter, offset = list(layout)
    entry, width = struct.Struct(f"{order}HH{offset}{offset}"), struct.calcsize(order + offset)

    def entries_at(start: int) -> dict[int, tuple[int, ...]]:
        (count,) = struct.unpack_from(order + counter, tiff, start)
        first = start + struct.calcsize(order + counter)
        places = range(first, first + count * entry.size, entry.size)
        return {at: entry.unpack_from(tiff, at) for at in places} if count < _MOST_ENTRIES else {}

    def pointers(at: int, kind: int, count: int) -> tuple[int, ...]:
        values = struct.Struct(f"{order}{min(count, _MOST_ENTRIES)}{_POINTER_TYPES[kind]}")
        is_inline = values.size <= width
        return values.unpack_from(
            tiff, at + 4 + width if is_inline else entry.unpack_from(tiff, at)[3]
        )

    def erase(start: int, length: int) -> None:
        if start + length <= len(tiff):
            tiff[start : start + length] = bytes(length)

    def erase_directory(start: int) -> None:
        for at, (_, kind, count, value) in entries_at(start).items():
            if (length := count * _TYPE_BYTES.get(kind, 0)) > width:
                erase(value, length)
            erase(at, entry.size)
        erase(start, struct.calcsize(order + counter))

    # Most signatures are chance bytes among the pixels, whose offsets lead nowhere.
    damage = (struct.error, OverflowError, ValueError)
    waiting, seen = list[int](), {0}
    with suppress(*damage):
        waiting += struct.unpack_from(order + offset, tiff, width)
    while waiting:
        if (start := waiting.pop()) in seen:
            continue
        seen.add(start)
        with suppress(*damage):
            entries = entries_at(start)
            end = max(entries) + entry.size
            for at, (tag, kind, count, _) in reversed(entries.items()):
                if tag in _FURTHER_DIRECTORIES and kind in _POINTER_TYPES:
                    with suppress(*damage):
                        waiting += pointers(at, kind, count)
                elif tag == _GPS_TAG and kind in _POINTER_TYPES and count == 1:
                    with suppress(*damage):
                        erase_directory(pointers(at, kind, count)[0] or len(tiff))
                    tiff[at : end + width] = bytes(tiff[at + entry.size : end + width]) + bytes(
                        entry.size
                    )
                    end -= entry.size
                    (count,) = struct.unpack_from(order + counter, tiff, start)
                    struct.pack_into(order + counter, tiff, start, count - 1)
            waiting += struct.unpack_from(order + offset, tiff, end)


def _blank_xmp(text: bytes) -> bytes:
    return _BASE64_JPEG.sub(_unless_located, _XMP_PLACE.sub(_spaces, text))


def _spaces(match: re.Match[bytes]) -> bytes:
    return b" " * len(match[0])


def _unless_located(thumbnail: re.Match[bytes]) -> bytes:
    digits = re.sub(rb"&#\w+;|[^A-Za-z\d+/]", b"", thumbnail[0])
    picture = base64.b64decode(digits[: len(digits) // 4 * 4])
    return thumbnail[0] if _blanked(picture) == picture else _spaces(thumbnail)


def _png_chunks(content: bytes) -> Iterator[bytes]:
    at = len(_PNG)
    while at + 12 <= len(content):
        length, kind = struct.unpack_from(">I4s", content, at)
        chunk, body = content[at : at + length + 12], content[at + 8 : at + 8 + length]
        at += length + 12
        if (cleaned := _png_body(kind, body)) == body:
            yield chunk
        elif cleaned is not None:
            checksum = zlib.crc32(kind + cleaned)
            yield struct.pack(">I4s", len(cleaned), kind) + cleaned + checksum.to_bytes(4)
        if kind == b"IEND":
            break
    yield _blanked(content[at:])


def _png_body(kind: bytes, body: bytes) -> bytes | None:
    """A chunk's content without a position, or None if the whole chunk must go."""
    if kind in (b"IHDR", b"PLTE", b"IDAT", b"fdAT"):
        return body
    if kind not in (b"tEXt", b"zTXt", b"iTXt", b"zxIf"):
        return _blanked(body)
    key, _, text = body.partition(b"\0")
    if re.search(rb"(?i)gps|latitude|longitude", key):
        return None
    is_deflated = kind in (b"zTXt", b"zxIf") or (kind == b"iTXt" and text[:1] == b"\1")
    if not is_deflated and not key.startswith(b"Raw profile"):
        return _blanked(body)
    try:
        if is_deflated:
            stream = text[2:].split(b"\0", 2)[-1] if kind == b"iTXt" else text[1:]
            text = _inflated(body[5:] if kind == b"zxIf" else stream)
        # ImageMagick writes a profile in hexadecimal, after its name and its length.
        if key.startswith(b"Raw profile"):
            text = bytes.fromhex(text.split(b"\n", 3)[-1].decode())
    except (zlib.error, ValueError):
        return body
    return body if _blanked(text) == text else None


def _inflated(stream: bytes) -> bytes:
    if len(text := zlib.decompressobj().decompress(stream, _LARGEST_TEXT)) == _LARGEST_TEXT:
        raise LimitError(f"A photo's metadata is past the limit of {_LARGEST_TEXT >> 20} MiB.")
    return text

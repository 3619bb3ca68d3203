"""Read MATLAB files through scipy, which trusts their tags: a damaged one crashes the process."""

import io
import math
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from scenetree._support.errors import FileError, LimitError
from scenetree._support.limits import MAX_FILE_BYTES
from scenetree.scene.native import read_bytes

_HEADER_BYTES = 128
_VARIABLE_HEAD_BYTES = 1024
_BYTE_ORDERS = {b"\x00\x01IM": "<", b"\x01\x00MI": ">"}
_MATRIX, _COMPRESSED = 14, 15
_PLAIN_TYPES = {*range(1, 8), 9, 12, 13, 16, 17, 18}
_CELL, _STRUCT, _TEXT, _SPARSE, _LAST_NUMERIC = 1, 2, 4, 5, 15
_COMPLEX_FLAG = 1 << 11
_MAX_DEPTH = 32


def variable_shapes(path: Path) -> dict[str, tuple[int, ...]]:
    """The shape of each variable, from its first bytes."""
    shapes = {}
    with _opened(path) as (content, order):
        for kind, body in _elements(content[_HEADER_BYTES:], order):
            if kind == _COMPRESSED:
                body = memoryview(zlib.decompressobj().decompress(body, _VARIABLE_HEAD_BYTES))[8:]
            name, sides = _name_and_sides(body, order)
            shapes[name] = sides
    return shapes


def read_variables(path: Path, names: list[str], **options: Any) -> dict[str, Any]:
    """Those of the named variables that the file has. Options go to ``loadmat``."""
    from scipy.io import loadmat

    room = MAX_FILE_BYTES
    with _opened(path) as (content, order):
        checked: list[Any] = [content[:_HEADER_BYTES]]
        for kind, body in _elements(content[_HEADER_BYTES:], order):
            if kind == _COMPRESSED:
                inflated = zlib.decompressobj().decompress(body, room + 1)
                if (room := room - len(inflated)) < 0:
                    raise LimitError(
                        f"{path} unpacks past the limit of {MAX_FILE_BYTES >> 20} MiB."
                    )
                ((kind, body),) = _elements(memoryview(inflated), order)
            if _name_and_sides(body, order)[0] in names:
                _check(kind, body, order, _MAX_DEPTH)
                checked += [struct.pack(f"{order}II", _MATRIX, len(body)), body]
        return loadmat(io.BytesIO(b"".join(checked)), **options)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[memoryview, str]]:
    """The content and the byte order of a file of version 5 to 7."""
    content = read_bytes(path)
    order = _BYTE_ORDERS.get(content[_HEADER_BYTES - 4 : _HEADER_BYTES])
    if order is None:
        raise FileError(f"{path} is not a MATLAB file of version 5 to 7. Save it with -v7.")
    try:
        yield memoryview(content), order
    except LimitError:
        raise
    except Exception as error:  # scipy answers a damaged file with errors of many kinds
        raise FileError(f"{path} is damaged: {error}") from None


def _elements(content: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    at = 0
    while at < len(content):
        kind, size = struct.unpack_from(f"{order}II", content, at)
        if kind >> 16:  # up to four bytes share the tag's own eight
            yield kind & 0xFFFF, content[at + 4 : at + 8][: kind >> 16]
            at += 8
        elif at + 8 + size > len(content):
            raise ValueError("it is cut short")
        else:
            yield kind, content[at + 8 : at + 8 + size]
            at += 8 + size + (kind != _COMPRESSED) * (-size % 8)


def _name_and_sides(matrix: memoryview, order: str) -> tuple[str, tuple[int, ...]]:
    _, (_, sides), (_, name) = islice(_elements(matrix, order), 3)
    return bytes(name).decode("latin-1"), struct.unpack_from(f"{order}{len(sides) // 4}I", sides)


def _check(kind: int, matrix: memoryview, order: str, depth: int) -> None:
    """Make sure that an array has exactly the elements that its class and size promise."""
    if kind != _MATRIX or not depth:
        raise ValueError("an array is missing, or is nested too deeply")
    if not matrix:
        return
    (_, flags), (_, sides), _, *rest = _elements(matrix, order)
    bits, _ = struct.unpack(f"{order}II", flags)
    count = math.prod(struct.unpack(f"{order}{len(sides) // 4}I", sides))
    array_class = bits & 0xFF
    if array_class == _STRUCT:
        (_, name_length), (_, field_names), *rest = rest
        count *= max(len(field_names) // struct.unpack(f"{order}I", name_length)[0], count > 1)
    if array_class in (_CELL, _STRUCT):
        fits = len(rest) == count
        for element in rest:
            _check(*element, order, depth - 1)
    else:
        fits = (
            _TEXT <= array_class <= _LAST_NUMERIC
            and array_class != _SPARSE
            and len(sides) >= 8
            and len(rest) == 1 + bool(bits & _COMPLEX_FLAG)
            and all(kind in _PLAIN_TYPES and len(body) >= count for kind, body in rest)
        )
    if not fits:
        raise ValueError("an array is incomplete, or is not of numbers, text, cells or structs")

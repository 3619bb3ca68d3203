"""JSON, XML, text and mask files, with errors that name the file."""

import codecs
import io
import re
import reprlib
from collections.abc import Container, Mapping, Sequence
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import Element, ParseError, SubElement

import msgspec
import numpy as np
from defusedxml import DefusedXmlException, ElementTree
from PIL import Image

from scenetree._support.errors import FileError, SceneError
from scenetree._support.limits import check_size
from scenetree.formats.report import Report
from scenetree.scene.native import read_bytes

_TEXT_OR_NOT_A_NUMBER = re.compile(rb'("(?:[^"\\]++|\\.)*+"?)|NaN|-?Infinity')
# No data is compressed by more than this.
_MOST_DEFLATED = 1032
_LARGEST_SUM = 1e12
_EMPTY = {b"null", b"false", b"0", b'""', b"[]", b"{}"}


def read_json(path: Path, schema: Any = Any) -> Any:
    """Decode a file into `schema`. A number written as text counts as the number."""
    return decode_json(path.read_bytes(), schema, path)


def decode_json(content: bytes, schema: Any, path: Path) -> Any:
    content = content.removeprefix(codecs.BOM_UTF8)
    try:
        return msgspec.json.decode(content, type=schema, strict=False)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        reason = error
    # Python writes NaN, which is not JSON. As null it costs a record at most, not the whole file.
    mended = _TEXT_OR_NOT_A_NUMBER.sub(lambda match: match[1] or b"null", content)
    if mended == content:
        raise FileError(f"{path}: {reason}")
    return decode_json(mended, schema, path)


def read_xml(path: Path) -> Element:
    """Parse a file, refusing entities and anything external."""
    try:
        return ElementTree.parse(path).getroot()
    except DefusedXmlException:
        raise FileError(f"{path}: XML entities are not allowed") from None
    except (ParseError, LookupError, ValueError) as error:
        raise FileError(f"{path}: not valid XML: {error}") from None


def xml_text(text: str) -> str:
    """Text without the control characters that XML cannot hold, or reads back as others."""
    return re.sub("[\x00-\x08\x0b-\x1f\ufffe\uffff]", "\ufffd", text)


def add_texts(element: Element, **texts: object) -> None:
    """Give an element a child of each tag, holding that text."""
    for tag, text in texts.items():
        SubElement(element, tag).text = xml_text(str(text))


def read_text(path: Path) -> str:
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise FileError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def numbers(texts: Sequence[str | None], what: str) -> list[float]:
    """Texts as numbers that could be pixels. `what` begins the refusal of any others."""
    try:
        values = list(map(float, texts))  # type: ignore[arg-type]
        if sum(map(abs, values)) < _LARGEST_SUM:
            return values
    except (TypeError, ValueError):
        pass
    raise SceneError(f"{what} must be numbers of a likely size, not {reprlib.repr(texts)}")


def read_png(file: Path | IO[bytes]) -> Image.Image:
    try:
        with Image.open(file, formats=["PNG"]) as image:
            check_size((image.height, image.width))
            # Pillow would make up the rows that a file lacks.
            stored = file.stat().st_size if isinstance(file, Path) else file.seek(0, io.SEEK_END)
            if image.height * image.width > 8 * _MOST_DEFLATED * stored:
                raise ValueError(f"it is too short for {image.width} × {image.height} pixels")
            image.load()
            return image
    except Exception as error:  # Pillow answers a damaged file with errors of many kinds
        name = file if isinstance(file, Path) else "its mask"
        raise FileError(f"{name} is not a PNG file that can be read: {error}") from None


def read_pixels(file: Path | IO[bytes], mode: str) -> np.ndarray:
    image = read_png(file)
    return np.asarray(image if image.mode == mode else image.convert(mode))


def count_unknown(fields: Mapping[str, Any], known: Container[str], report: Report) -> None:
    """Say which of a record's fields hold something that is not understood."""
    for key, value in fields.items():
        if (
            key not in known
            and value
            and not (type(value) is msgspec.Raw and bytes(value) in _EMPTY)
        ):
            report.lose(f"fields called {key[:40]!r}, which are not understood, left out")

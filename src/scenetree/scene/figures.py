"""What every figure is made of: text, legends, and pictures side by side on a sheet."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

from PIL import Image, ImageDraw, ImageFont

PAPER, INK, MUTED = "#ffffff", "#222222", "#777777"

# Pillow's own font has little beyond English letters. These come with Linux, macOS and Windows.
_FONTS = ("DejaVuSans.ttf", "Arial Unicode.ttf", "arial.ttf")
_LONGEST_TEXT = 200
_MOST_IN_A_LEGEND = 40


@lru_cache
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    for name in _FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, size)
    return ImageFont.load_default(size)


def text_size(picture: Image.Image) -> int:
    """A size of text that is legible when the whole picture is in view."""
    return max(11, max(picture.size) // 64)


def fitted(text: str, size: int, width: float) -> str:
    """Text on one line, cut short where it would be wider than ``width``."""
    text = " ".join(text.encode(errors="replace").decode().split())[:_LONGEST_TEXT]
    while len(text) > 1 and font(size).getlength(text) > width:
        text = text[:-2] + "…"
    return text


def with_legend(picture: Image.Image, colors: Mapping[str, str]) -> Image.Image:
    """The picture above a strip that gives each label's colour."""
    if not colors:
        return picture
    size = text_size(picture)
    entries = list(colors.items())[:_MOST_IN_A_LEGEND]
    if more := len(colors) - len(entries):
        entries.append((f"and {more:,} more", PAPER))
    placed, x, y = [], size, picture.height + size // 2
    for label, color in entries:
        text = fitted(label, size, picture.width - 4 * size)
        width = round(font(size).getlength(text)) + 3 * size
        if x > size and x + width > picture.width:
            x, y = size, y + 3 * size // 2
        placed.append((x, y, text, color))
        x += width
    figure = Image.new("RGB", (picture.width, y + 3 * size // 2), PAPER)
    figure.paste(picture)
    pen = ImageDraw.Draw(figure)
    for x, y, text, color in placed:
        pen.rounded_rectangle((x, y, x + size, y + size), size // 5, color)
        pen.text((x + 1.4 * size, y + size / 2), text, INK, font(size), "lm")
    return figure


def captioned(picture: Image.Image, *lines: str, size: int = 12) -> Image.Image:
    """The picture above a title, and any further lines in grey."""
    step = 4 * size // 3
    figure = Image.new("RGB", (picture.width, picture.height + step * len(lines) + 2), PAPER)
    figure.paste(picture)
    pen = ImageDraw.Draw(figure)
    for row, line in enumerate(lines):
        place = 0, picture.height + 2 + row * step
        pen.text(place, fitted(line, size, picture.width), MUTED if row else INK, font(size))
    return figure


def sheet(pictures: Sequence[Image.Image], columns: int, gap: int = 8) -> Image.Image:
    """Pictures in rows, in reading order."""
    corners, bottom, right = [], gap, gap
    for first in range(0, len(pictures), columns):
        row, x = pictures[first : first + columns], gap
        for picture in row:
            corners.append((x, bottom))
            x += picture.width + gap
        bottom, right = bottom + max(each.height for each in row) + gap, max(right, x)
    figure = Image.new("RGB", (right, bottom), PAPER)
    for picture, corner in zip(pictures, corners, strict=True):
        figure.paste(picture, corner)
    return figure

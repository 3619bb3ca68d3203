"""A bqplot figure drawn in the kernel, where no browser can: its lines, dots, bars and labels."""

from collections.abc import Callable
from itertools import cycle
from typing import Any

import bqplot
import numpy as np
from PIL import Image, ImageColor, ImageDraw

from scenetree.scene import figures

# Pillow draws no smooth lines, so a figure is drawn larger and reduced.
_ZOOM, DENSITY = 4, 2
_DASHES = {"solid": (), "dashed": (10, 10), "dotted": (2, 10), "dash_dotted": (10, 5, 2, 5)}


class _Axis:
    """Where a scale's values fall between two pixels, and which get a tick."""

    def __init__(self, axis: bqplot.Axis, marks: list[Any], start: float, end: float) -> None:
        self.scale, self.label = axis.scale, axis.label
        self.start, self.end = (end, start) if self.scale.reverse else (start, end)
        data = [getattr(m, key) for m in marks for key in "xy" if m.scales.get(key) is self.scale]
        values = [value for each in data if each is not None for value in np.ravel(each).tolist()]
        if isinstance(self.scale, bqplot.OrdinalScale):
            self.names = list(dict.fromkeys(self.scale.domain or values))
            self.low, self.high = -0.5, max(len(self.names), 1) - 0.5
            self.ticks = {name: str(name) for name in self.names}
            return
        self.low = min(values, default=0) if self.scale.min is None else self.scale.min
        self.high = max(values, default=1) if self.scale.max is None else self.scale.max
        ticks = axis.tick_values
        if ticks is None:
            rough = (self.high - self.low) / 6 or 1
            steps = 10 ** np.floor(np.log10(rough)) * np.array([1, 2, 5, 10])
            step = steps[steps >= rough][0]
            ticks = step * np.arange(np.ceil(self.low / step), self.high / step + 1e-6)
        style = ".0%" if "%" in (axis.tick_format or "") else ",.7g"
        self.ticks = {t: format(round(t, 6), style) for t in np.ravel(ticks).tolist()}
        if not axis.visible:
            self.ticks = {}

    def __call__(self, values: Any) -> np.ndarray:
        if isinstance(self.scale, bqplot.OrdinalScale):
            values = [self.names.index(value) for value in values]
        shares = (np.asarray(values, float) - self.low) / ((self.high - self.low) or 1)
        return self.start + shares * (self.end - self.start)


def rasterize(figure: bqplot.Figure, width: int) -> Image.Image:
    """The figure on white, with `DENSITY` pixels for each of the page."""
    height, margin = int(figure.layout.height.removesuffix("px")), figure.fig_margin
    picture = Image.new("RGB", (_ZOOM * width, _ZOOM * height), figures.PAPER)
    pen = ImageDraw.Draw(picture, "RGBA")
    left, right = _ZOOM * margin["left"], _ZOOM * (width - margin["right"])
    top, bottom = _ZOOM * margin["top"], _ZOOM * (height - margin["bottom"])
    level, upright = sorted(figure.axes, key=lambda axis: axis.side == "left")
    across, up = _Axis(level, figure.marks, left, right), _Axis(upright, figure.marks, bottom, top)

    def write(x: float, y: float, text: str, size: int, anchor: str, color: Any = None) -> None:
        text = figures.fitted(text, _ZOOM * size, picture.width)
        pen.text((x, y), text, color or figures.INK, figures.font(_ZOOM * size), anchor)

    write((left + right) / 2, top / 2, figure.title, 13, "mm")
    if level.visible:
        pen.line([(left, top), (left, bottom), (right, bottom)], figures.MUTED, _ZOOM)
    for x, text in zip(across(list(across.ticks)), across.ticks.values(), strict=True):
        write(x, bottom + 6 * _ZOOM, text, 10, "ma")
    for y, text in zip(up(list(up.ticks)), up.ticks.values(), strict=True):
        write(left - 6 * _ZOOM, y, text, 10, "rm")
    write((left + right) / 2, bottom + 24 * _ZOOM, across.label, 11, "ma")
    turned = Image.new("L", (picture.height, 16 * _ZOOM))
    place, font = (picture.height - (top + bottom) / 2, 0), figures.font(11 * _ZOOM)
    ImageDraw.Draw(turned).text(place, up.label, 255, font, "ma")
    picture.paste(figures.INK, (_ZOOM, 0), turned.rotate(90, expand=True))

    for mark in figure.marks:
        if mark.x is None or mark.y is None or not np.size(mark.x):
            continue
        if isinstance(mark, bqplot.Bars):
            _bars(pen, mark, across, up)
        elif isinstance(mark, bqplot.Lines):
            _lines(pen, mark, across(mark.x), up(mark.y))
        elif isinstance(mark, bqplot.Label):
            places = zip(across(mark.x), up(mark.y), mark.text, _colors(mark), strict=False)
            for x, y, text, color in places:
                write(x + _ZOOM * mark.x_offset, y, str(text), int(mark.default_size), "lm", color)
        else:
            _dots(pen.ellipse, mark, across(mark.x), up(mark.y))
    return picture.reduce(_ZOOM // DENSITY)


def _colors(mark: Any) -> Any:
    """Endlessly, with their opacities. A colour of the notebook's theme is that of text."""
    colors = [figures.INK if color.startswith("var") else color for color in mark.colors]
    pairs = zip(cycle(colors), cycle(list(mark.opacities) or [1]))
    return ((*ImageColor.getrgb(color)[:3], round(255 * opacity)) for color, opacity in pairs)


def _bars(pen: ImageDraw.ImageDraw, mark: bqplot.Bars, across: _Axis, up: _Axis) -> None:
    is_flat = mark.orientation == "horizontal"
    names, amounts = (up, across) if is_flat else (across, up)
    half = abs(names.end - names.start) / (names.high - names.low) * (1 - mark.padding) / 2
    for middle, end, color in zip(names(mark.x), amounts(mark.y), _colors(mark), strict=False):
        sides = [(middle - half, middle + half), sorted([float(amounts(0)), end])]
        (left, right), (top, bottom) = sides[::-1] if is_flat else sides
        pen.rectangle((left, top, right, bottom), color)


def _lines(pen: ImageDraw.ImageDraw, mark: bqplot.Lines, xs: np.ndarray, ys: np.ndarray) -> None:
    dashes = np.cumsum(_DASHES[mark.line_style]) * _ZOOM
    curves = np.broadcast_arrays(np.atleast_2d(xs), np.atleast_2d(ys))
    for x, y, color in zip(*curves, _colors(mark), strict=False):
        if mark.marker:
            _dots(pen.ellipse, mark, x, y)
        gaps = np.isnan(x + y)
        if len(dashes) and not gaps.any():
            along = np.append(0, np.hypot(np.diff(x), np.diff(y)).cumsum())
            steps = np.arange(0, along[-1], _ZOOM / 2)
            x, y = np.interp(steps, along, x), np.interp(steps, along, y)
            gaps = dashes.searchsorted(steps % dashes[-1], "right") % 2 == 1
        for piece in np.split(np.arange(len(x)), np.flatnonzero(np.diff(gaps)) + 1):
            if len(piece) > 1 and not gaps[piece[0]]:
                points = list(zip(x[piece].tolist(), y[piece].tolist(), strict=True))
                pen.line(points, color, round(_ZOOM * mark.stroke_width), "curve")


def _dots(ellipse: Callable[..., None], mark: Any, xs: np.ndarray, ys: np.ndarray) -> None:
    is_line = isinstance(mark, bqplot.Lines)
    radius = _ZOOM * np.sqrt((mark.marker_size if is_line else mark.default_size) / np.pi)
    for x, y, color in zip(xs, ys, _colors(mark), strict=False):
        box = x - radius, y - radius, x + radius, y + radius
        if is_line or mark.fill:
            ellipse(box, color)
        else:
            ellipse(box, None, color, 2 * _ZOOM)

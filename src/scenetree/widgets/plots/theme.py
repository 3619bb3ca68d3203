"""One look for every figure, in the light and the dark theme."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from pathlib import Path
from typing import Any

import bqplot
import ipywidgets
from PIL import Image

from scenetree.scene import figures
from scenetree.widgets.keys import GUARDED, KeyGuard
from scenetree.widgets.plots import raster
from scenetree.widgets.plots.export import ExportButtons
from scenetree.widgets.still import Still

# Okabe and Ito's colours, in an order in which the first few read well on both backgrounds.
COLORS = ("#1f88c9", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#8c8c8c")
# With their widths. bqplot's dotted line is too sparse to follow.
LINE_STYLES = [(style, width) for width in (2, 4) for style in ("solid", "dashed", "dash_dotted")]
TEXT = "var(--jp-content-font-color1, #222222)"
MUTED = "#8c8c8c"

_STILL_WIDTH = 340

Scales = Mapping[str, Any]


class Panel(Still, ipywidgets.VBox):
    """A column of widgets that brings the style sheet with it."""

    _still_density = raster.DENSITY

    def __init__(self, *children: ipywidgets.Widget) -> None:
        # anywidget gives up on a busy page, so neither the style nor the look depends on it.
        sheet = Path(__file__).with_name("plots.css").read_text("utf-8")
        unseen = [ipywidgets.HTML(f"<style>{sheet}</style>"), KeyGuard()]
        fittings = ipywidgets.Box(unseen, layout={"display": "none"})
        super().__init__([fittings, *children], layout={"overflow": "visible"})
        self.add_class("scenetree-plots").add_class(GUARDED)

    def still(self) -> Image.Image | None:
        """Its charts as a picture."""
        charts = [raster.rasterize(each, _STILL_WIDTH) for each in _charts_in(self)]
        return figures.sheet(charts, 3) if charts else None


def _charts_in(widget: ipywidgets.Widget) -> Iterator[bqplot.Figure]:
    if isinstance(widget, bqplot.Figure):
        yield widget
    for child in getattr(widget, "children", ()):
        yield from _charts_in(child)


def row(*children: ipywidgets.Widget) -> ipywidgets.Box:
    """Up to three widgets side by side, which wrap in a narrow window."""
    return ipywidgets.Box(children).add_class("scenetree-row")


def unit_scales() -> dict[str, Any]:
    """An x and a y scale from 0 to 1."""
    return {axis: bqplot.LinearScale(min=0, max=1, allow_padding=False) for axis in "xy"}


def figure(
    title: str, marks: Sequence[Any], scales: Scales, labels: tuple[str, str], **options: Any
) -> bqplot.Figure:
    """A figure with an x and a y axis. ``options`` go to ``bqplot.Figure``."""
    axes = [
        bqplot.Axis(scale=scales["x"], label=labels[0], label_offset="32px", num_ticks=6),
        bqplot.Axis(
            scale=scales["y"], label=labels[1], label_offset="36px", num_ticks=6, side="left"
        ),
    ]
    for axis in axes:
        axis.grid_lines = "none"
    defaults = {
        "fig_margin": {"top": 40, "bottom": 46, "left": 52, "right": 30},
        "padding_y": 0,
        "display_toolbar": False,
        "layout": {"height": "335px", "width": "100%", "margin": "0"},
    }
    return bqplot.Figure(title=title, marks=list(marks), axes=axes, **defaults | options)


def chart(plot: bqplot.Figure) -> ipywidgets.VBox:
    """A figure with its export buttons."""
    return ipywidgets.VBox([plot, ExportButtons(plot)]).add_class("scenetree-chart")


def shortened(name: str, length: int) -> str:
    """A name on one line of at most this length. Names differ most at their ends."""
    name = " ".join(name.split())
    return (
        name if len(name) <= length else f"{name[: length // 4]}…{name[length // 4 + 1 - length :]}"
    )


def color_key(colors: Mapping[str, str]) -> str:
    """A legend as HTML, from each label to its colour."""
    return " ".join(
        f'<span class="scenetree-key tex2jax_ignore mathjax_ignore">'
        f'<i style="background:{color}"></i>{escape(label)}</span>'
        for label, color in colors.items()
    )

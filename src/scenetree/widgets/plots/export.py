"""Buttons that download a figure."""

import re

import bqplot
import ipywidgets

_PNG_SCALE = 3


class ExportButtons(ipywidgets.HBox):
    """Downloads a figure as it is shown, named after its title."""

    def __init__(self, figure: bqplot.Figure) -> None:
        stem = "-".join(re.findall(r"\w+", figure.title.lower())) or "figure"
        svg, png = (
            ipywidgets.Button(description=kind, tooltip=f"Download “{figure.title}” as {kind}")
            for kind in ("SVG", "PNG")
        )
        svg.on_click(lambda _: figure.save_svg(f"{stem}.svg"))
        png.on_click(lambda _: figure.save_png(f"{stem}.png", scale=_PNG_SCALE))
        super().__init__([svg, png])
        self.add_class("scenetree-export")

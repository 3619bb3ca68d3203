"""The boxes that the windows are laid out in. Their classes are those of ``windows.css``."""

from pathlib import Path

import ipywidgets

from scenetree.widgets.plots.theme import Panel


class StyledPanel(Panel):
    def __init__(self, *children: ipywidgets.Widget) -> None:
        sheet = Path(__file__).with_name("windows.css").read_text("utf-8")
        style = ipywidgets.HTML(f"<style>{sheet}</style>", layout={"display": "none"})
        super().__init__(style, *children)
        self.add_class("scenetree-cite")


def box(kind: str, *children: ipywidgets.Widget) -> ipywidgets.Box:
    return ipywidgets.Box(children).add_class(f"scenetree-cite-{kind}")


def labelled(control: ipywidgets.Widget, label: str) -> ipywidgets.Widget:
    """Name a control for screen readers, without showing the name."""
    control.description = label
    return control.add_class("scenetree-cite-labelled")

"""What ipywidgets lacks: a style sheet, hidden labels, and keys that the notebook leaves alone."""

from pathlib import Path

import anywidget
import ipywidgets


class Fittings(anywidget.AnyWidget):
    """Put one, unseen, in a box of the class ``scenetree-cite``."""

    _esm = Path(__file__).with_name("fittings.js").read_text("utf-8")
    _css = Path(__file__).with_name("windows.css").read_text("utf-8")


def labelled(control: ipywidgets.Widget, label: str) -> ipywidgets.Widget:
    """Name a control for screen readers, without showing the name."""
    control.description = label
    return control.add_class("scenetree-cite-labelled")

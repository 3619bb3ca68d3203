"""Controls that work from the keyboard inside a notebook."""

from pathlib import Path

import anywidget

GUARDED = "scenetree-keys"


class KeyGuard(anywidget.AnyWidget):
    """Unseen. Keys pressed under an element of the class `GUARDED` do not reach the notebook."""

    _esm = (Path(__file__).parent / "static" / "keys.js").read_text("utf-8")

"""The editor's half in the kernel. Its half in the browser is in ``js/``."""

from scenetree.widgets.editor.editor import Editor
from scenetree.widgets.editor.opening import annotate

__all__ = ["Editor", "annotate"]

"""The editor's half in the kernel. Its half in the browser is in ``js/``."""

from scenetree.widgets.editor.editor import Editor, annotate

__all__ = ["Editor", "annotate"]

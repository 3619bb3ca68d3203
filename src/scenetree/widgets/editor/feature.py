"""What a part of the editor, such as learning or the click tool, is told by the controller."""

from typing import TYPE_CHECKING

from scenetree.scene import Change

if TYPE_CHECKING:
    from scenetree.widgets.editor.controller import Controller
    from scenetree.widgets.editor.visit import Visit


class Feature:
    """Owns its requests, which it claims with ``controller.on``, and its replies.

    Any method may be called on any thread, and should be quick: slow work goes to the workers.
    """

    def __init__(self, controller: "Controller") -> None:
        self.controller = controller

    def opened(self, visit: "Visit") -> None:
        """The editor has turned to an image."""

    def changed(self, change: Change) -> None:
        """The scene on screen was edited."""

    def joined(self) -> None:
        """A page has come that knows nothing yet."""

    def close(self) -> None:
        """The editor has been closed."""

"""What a part of the editor, such as learning or the click tool, is told by the controller."""

from typing import TYPE_CHECKING

from scenetree.scene import Change

if TYPE_CHECKING:
    from scenetree.widgets.editor.controller import Controller
    from scenetree.widgets.editor.visit import Visit


class EditorFeature:
    """Owns its requests, which it claims with ``controller.on``, and its replies.

    Any method may be called on any thread, and should be quick: slow work goes to the workers.
    """

    def __init__(self, controller: "Controller") -> None:
        self.controller = controller

    def opened(self, visit: "Visit") -> None:
        """The editor has turned to an image, or that image has a new name or position."""

    def changed(self, change: Change) -> None:
        """The scene on screen was edited."""

    def joined(self) -> None:
        """A page has come that knows nothing yet."""

    def tick(self) -> None:
        """About a second has passed, while a page shows the editor."""

    def left(self) -> None:
        """No page shows the editor any more."""

    def close(self) -> None:
        """The editor has been closed."""

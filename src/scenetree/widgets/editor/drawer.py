"""The place for the ipywidgets windows that the editor opens."""

import ipywidgets
import traitlets


class Drawer(ipywidgets.VBox):
    """Empty, or one widget under a title and a close button.

    The editor's page shows the widget in a panel of its own, unless the drawer is displayed.
    """

    children: tuple[ipywidgets.Widget, ...]
    title = traitlets.Unicode().tag(sync=True)

    def __init__(self) -> None:
        super().__init__()
        self._heading = ipywidgets.Label(style={"font_weight": "bold"}, layout={"flex": "1"})
        close = ipywidgets.Button(description="Close", layout={"width": "auto"})
        close.on_click(lambda _: self.clear())
        self._bar = ipywidgets.HBox([self._heading, close])
        self.on_msg(lambda *_: self.clear())

    @property
    def content(self) -> ipywidgets.Widget | None:
        return self.children[1] if self.children else None

    def show(self, title: str, content: ipywidgets.Widget) -> None:
        self.clear()
        self.title = self._heading.value = title
        self.children = (self._bar, content)

    def clear(self) -> None:
        content = self.content
        self.children = ()
        if content is not None:
            content.close()

"""A place under the editor for the windows that it opens."""

import ipywidgets


class Drawer(ipywidgets.VBox):
    """Empty, or one widget under a title and a close button."""

    children: tuple[ipywidgets.Widget, ...]

    def __init__(self) -> None:
        super().__init__()
        self._title = ipywidgets.Label(style={"font_weight": "bold"}, layout={"flex": "1"})
        close = ipywidgets.Button(description="Close", layout={"width": "auto"})
        close.on_click(lambda _: self.clear())
        self._bar = ipywidgets.HBox([self._title, close])

    @property
    def content(self) -> ipywidgets.Widget | None:
        return self.children[1] if self.children else None

    def show(self, title: str, content: ipywidgets.Widget) -> None:
        self.clear()
        self._title.value = title
        self.children = (self._bar, content)

    def clear(self) -> None:
        content = self.content
        self.children = ()
        if content is not None:
            content.close()

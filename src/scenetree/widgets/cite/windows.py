"""The paper's windows as one widget, with one selection."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from html import escape

import ipywidgets
from PIL import Image, ImageOps

from scenetree.cite.analysis import NodeLike
from scenetree.cite.interpretation import Interpretation
from scenetree.scene import Mask, SceneError, drawing, figures
from scenetree.widgets.cite.charts import ProfileWindow, WeightWindow
from scenetree.widgets.cite.details import details_html
from scenetree.widgets.cite.graph_window import GraphWindow
from scenetree.widgets.cite.image_window import ImageWindow
from scenetree.widgets.cite.layout import StyledPanel, box, labelled
from scenetree.widgets.cite.node_list import NodeList
from scenetree.widgets.cite.selection import Selection
from scenetree.widgets.cite.settings import ParameterControls

_LOG_LINES = 300
# Entered around teaching, with the masks in the image of one thing, and its name or None to reject.
Correcting = Callable[[list[Mask], str | None], AbstractContextManager[object]]


class Windows(StyledPanel):
    """Step through an interpretation, look into it and teach from it.

    It follows the interpretation, so a call such as ``result.step()`` in a cell shows here too.

    Attributes
    ----------
    result : Interpretation
    """

    def __init__(
        self,
        result: Interpretation,
        node: NodeLike | None = None,
        correcting: Correcting = lambda masks, name: nullcontext(),
    ) -> None:
        self.result, self._correcting = result, correcting
        self.selection = Selection(result, self._on_selection)
        self.image, self.graph = ImageWindow(self.selection), GraphWindow(self.selection)
        self.weights, self.profile = WeightWindow(self.selection), ProfileWindow(result)
        self.settings, self.node_list = ParameterControls(result), NodeList(self.selection)
        self.details, self.text, self.history, self.status, self.message = (
            ipywidgets.HTML() for _ in range(5)
        )
        self.buttons: dict[str, ipywidgets.Button] = {}
        self.level = labelled(ipywidgets.Dropdown(options=[("Leaves", 0)]), "Level to show")
        self.level.observe(self._on_level, "value")
        self.name = labelled(ipywidgets.Combobox(placeholder="Name, or tree > oak"), "Name")
        self.several = ipywidgets.ToggleButton(
            description="Select several", tooltip="Each click adds to the selection"
        )
        self.several.observe(lambda change: setattr(self.selection, "several", change.new), "value")
        self.tabs = ipywidgets.Tab(
            [self.text, self.details, self.node_list.widget, self.history, self.settings.widget],
            titles=["Description", "Node", "Select", "Log", "Parameters"],
        )
        super().__init__(
            box("bar-row", *self._run_buttons(), self.level, self.status),
            box("bar-row", self.several, self.name, *self._edit_buttons(), self.message),
            box("main", box("frame", self.image.canvas), self.tabs),
            box("scroll", self.graph.canvas),
            box("bar-row", *self._graph_options()),
            box("charts", self.weights.widget, self.profile.widget),
        )
        self._unsubscribe = result.on_change(self.refresh)
        if node is not None:
            self.selection.items, self.tabs.selected_index = [result[node]], 1
        self.refresh()

    def select(self, *nodes: NodeLike) -> None:
        """Select nodes, as clicking them does."""
        self.selection.replace(self.result[node] for node in nodes)

    def still(self) -> Image.Image:
        """The labelled image beside the charts."""
        scene, charts = self.result.to_scene(), super().still()
        picture = drawing.draw(scene, drawing.photo(scene, 400), names=True)
        picture = ImageOps.scale(picture, self._still_density)
        return figures.sheet([picture] if charts is None else [picture, charts], 2)

    def close(self) -> None:
        if self.comm is not None:
            self._unsubscribe()
        super().close()

    def _button(
        self, label: str, icon: str, tip: str, act: Callable[[], object]
    ) -> ipywidgets.Button:
        def on_click(button: ipywidgets.Button) -> None:
            self.message.value = ""
            try:
                act()
            except SceneError as error:
                self.message.value = f'<span role="alert">{escape(str(error))}</span>'

        button = self.buttons[label] = ipywidgets.Button(description=label, icon=icon, tooltip=tip)
        button.on_click(on_click)
        return button

    def _run_buttons(self) -> list[ipywidgets.Button]:
        result = self.result
        return [
            self._button("Run", "play", "Run until the result is stable", result.run),
            self._button("Step", "step-forward", "Run one operator", result.step),
            self._button("Settle", "forward", "Run until the weights next settle", result.settle),
            self._button("Reset", "undo", "Go back to the unsegmented image", result.reset),
        ]

    def _edit_buttons(self) -> list[ipywidgets.Button]:
        buttons = [
            self._button(
                "Teach", "graduation-cap", "Teach the selection by this name", self._teach
            ),
            self._button("Reject", "ban", "Teach that this label is wrong", self._reject),
            self._button("Rename", "pencil", "Name it in this result only", self._rename),
            self._button("Group", "object-group", "Group them in this result only", self._group),
            self._button("Delete", "trash", "Remove them from this result", self._delete),
        ]
        buttons[0].button_style = "primary"
        return buttons

    def _graph_options(self) -> list[ipywidgets.Widget]:
        def option(label: str, attribute: str) -> ipywidgets.Checkbox:
            def on_change(change: dict) -> None:
                setattr(self.graph, attribute, change["new"])
                self.graph.lay_out()
                self.graph.redraw()

            checkbox = ipywidgets.Checkbox(description=label, indent=False)
            checkbox.observe(on_change, "value")
            return checkbox

        key = "── part-of &ensp; ╌╌ type-of &ensp; ┈┈ view-of &ensp; * not always part-of"
        return [
            option("All hypothesis links", "all_links"),
            option("Rival cliques", "rivals"),
            ipywidgets.HTML(
                f'<span class="scenetree-cite-muted">{key}</span>', layout={"flex": "1 0 360px"}
            ),
        ]

    def _typed_name(self) -> str:
        if not self.name.value.strip():
            raise SceneError("Type a name first, or click a concept in the knowledge base.")
        return str(self.name.value)

    def _teach(self) -> None:
        name = self._typed_name()
        with self._correcting([*map(self.result.mask_of, self.selection.nodes)], name):
            node = self.result.teach(self.selection.nodes, name)
        self.several.value, self.name.value = False, ""
        self.select(*[node] * (node in self.result.scene_graph))
        self.message.value = f"Taught <b>{escape(name)}</b>."

    def _reject(self) -> None:
        [node] = self.selection.nodes
        label = self.result.label(node)
        with self._correcting([self.result.mask_of(node)], None):
            self.result.correct(node, None)
        self.message.value = f"Taught that it is not <b>{escape(label)}</b>."

    def _rename(self) -> None:
        for node in self.selection.nodes:
            self.result.edit(node, self._typed_name())
        self.result.run()

    def _group(self) -> None:
        whole = self.result.group(self.selection.nodes, self.name.value.strip() or None)
        self.result.run()
        self.several.value = False
        self.select(whole)

    def _delete(self) -> None:
        for node in self.selection.nodes:
            if node.region in self.result.visual_graph:
                self.result.delete(node)
        self.result.run()

    def _on_level(self, change: dict) -> None:
        if self.image.level != change["new"]:
            self.image.level = change["new"]
            self.image.redraw()

    def _on_selection(self) -> None:
        items = self.selection.items
        if items and isinstance(items[-1], int):
            self.name.value = self.result.state.memory.taxonomy.description(items[-1])
        if items and self.tabs.selected_index == 0:
            self.tabs.selected_index = 1
        self.message.value = ""
        self._show_selection()

    def _show_selection(self) -> None:
        items, count = self.selection.items, len(self.selection.nodes)
        self.image.redraw()
        self.graph.redraw()
        self.weights.refresh()
        self.node_list.refresh()
        self.details.value = details_html(self.result, items[-1] if items else None)
        needs = {"Teach": count, "Rename": count, "Delete": count, "Group": count > 1}
        for label, enabled in (needs | {"Reject": count == 1}).items():
            self.buttons[label].disabled = not enabled

    def refresh(self) -> None:
        """Show the interpretation as it is now."""
        result, log = self.result, self.result.log
        self.selection.prune()
        self._offer_levels()
        self.graph.lay_out()
        self._show_selection()
        self.profile.refresh()
        self.settings.refresh()
        taxonomy = result.state.memory.taxonomy
        self.name.options = sorted({taxonomy.label(each) for each in taxonomy.graph if each})
        self.text.value = f"<pre>{escape(str(result))}</pre>"
        lines = "\n".join(map(str, log[: -_LOG_LINES - 1 : -1]))
        self.history.value = f"<pre>{escape(lines)}</pre>"
        if result.stable:
            status = f"<b>Stable</b> after {len(log)} steps"
        elif log:
            status = f"<b>Step {len(log)}</b> · {log[-1].operator}: {escape(log[-1].note)}"
        else:
            status = "Not started"
        self.status.value = f'<span role="status">{status}</span>'

    def _offer_levels(self) -> None:
        level = self.image.level
        deepest = max(self.image.depth() - 1, level or 1)
        levels = [("Objects" if at == 1 else f"Level {at}", at) for at in range(1, deepest + 1)]
        if len(self.level.options) != len(levels) + 1:
            self.level.options = [("Leaves", 0), *levels]
            self.level.value = level

"""Explanatory least generalisation in two dimensions, to click examples into."""

import ipywidgets
import numpy as np
from PIL import Image, ImageColor, ImageDraw

from scenetree.cite.published.elg import Box, Cut, LeastGeneralization
from scenetree.cite.strategies import Feature
from scenetree.scene import figures
from scenetree.widgets.cite.layout import StyledPanel, box
from scenetree.widgets.cite.surface import Surface
from scenetree.widgets.plots.theme import COLORS, MUTED

_SIDE, _GRID = 360, 120
_COLORS = {True: COLORS[0], False: COLORS[4]}


class ELGPlayground(StyledPanel):
    """Click to add examples of one concept, and watch its boxes, cuts and weights.

    Attributes
    ----------
    examples : list of (x, y, positive)
    """

    def __init__(self) -> None:
        self._plane = _Plane(self)
        self.kind = ipywidgets.ToggleButtons(options=[("Positive", True), ("Negative", False)])
        self.kind.style.button_width = "100px"
        x, y = (_number_field(axis) for axis in "xy")
        add, clear = ipywidgets.Button(description="Add"), ipywidgets.Button(description="Clear")
        add.on_click(lambda button: self.add(x.value, y.value, self.kind.value))
        clear.on_click(lambda button: self.clear())
        self.summary = ipywidgets.HTML()
        bar = box("bar-row", self.kind, x, y, add, clear)
        super().__init__(bar, self._plane.canvas, self.summary)
        self.clear()

    def still(self) -> Image.Image:
        """The examples and their boxes."""
        side = self._still_density * _SIDE
        picture = Image.new("RGB", (side, side), figures.PAPER)
        pen = ImageDraw.Draw(picture)
        pen.rectangle((0, 0, side - 1, side - 1), None, MUTED, 2)
        for low, high, positive in self.matcher.boxes[0].boxes if self.examples else []:
            pen.rectangle((side * np.append(low, high)).tolist(), None, _COLORS[positive], 3)
        for x, y, positive in self.examples:
            pen.circle((side * x, side * y), 8, _COLORS[positive])
        return figures.captioned(picture, self.summary.value, size=20)

    def clear(self) -> None:
        self.matcher = LeastGeneralization([Feature("x", 0.06), Feature("y", 0.06)])
        self.examples: list[tuple[float, float, bool]] = []
        self.summary.value = "Click in the square to add an example."
        self._plane.redraw()

    def add(self, x: float, y: float, positive: bool = True) -> None:
        """Learn one example, with the features ``x`` rightwards and ``y`` down, from 0 to 1."""
        self.examples.append((x, y, positive))
        self.matcher.learn(0, np.array([x, y]), positive)
        kinds = [each.positive for each in self.matcher.boxes[0].boxes]
        self.summary.value = (
            f"Examples: {len(self.examples)} · positive boxes: {sum(kinds)}"
            f" · negative boxes: {len(kinds) - sum(kinds)}"
        )
        self._plane.redraw()


def _number_field(axis: str) -> ipywidgets.Widget:
    style = {"description_width": "14px"}
    field = ipywidgets.BoundedFloatText(0.5, max=1, step=0.05, description=axis, style=style)
    return field.add_class("scenetree-cite-number")


class _Plane(Surface):
    def __init__(self, owner: ELGPlayground) -> None:
        def click(x: float, y: float) -> None:
            owner.add(x / _SIDE, y / _SIDE, owner.kind.value)

        super().__init__("elg", click)
        self.owner, self.size = owner, (_SIDE, _SIDE)
        self.canvas.layout = {"width": f"{_SIDE}px", "height": f"{_SIDE}px", "margin": "2px"}

    def paint(self) -> None:
        canvas, matcher = self.canvas, self.owner.matcher
        canvas.stroke_style = MUTED
        canvas.stroke_rect(0.5, 0.5, _SIDE - 1, _SIDE - 1)
        if not self.owner.examples:
            return
        points = (np.indices((_GRID, _GRID))[::-1].reshape(2, -1).T + 0.5) / _GRID
        shade = np.empty((_GRID, _GRID, 4), np.uint8)
        shade[..., :3] = ImageColor.getrgb(_COLORS[True])
        shade[..., 3] = 130 * matcher.match(points, (0,)).reshape(_GRID, _GRID)
        canvas.put_image_data(np.asarray(Image.fromarray(shade).resize(self.size)))
        canvas.set_line_dash([4, 3])
        self._draw_cuts(matcher.boxes[0].tree(), np.zeros(2), np.ones(2))
        canvas.set_line_dash([])
        canvas.line_width = 1.5
        for low, high, positive in matcher.boxes[0].boxes:
            canvas.stroke_style = _COLORS[positive]
            canvas.stroke_rect(*(_SIDE * low).tolist(), *(_SIDE * (high - low)).tolist())
        for x, y, positive in self.owner.examples:
            canvas.fill_style = _COLORS[positive]
            if positive:
                canvas.fill_circle(_SIDE * x, _SIDE * y, 4)
            else:
                canvas.fill_rect(_SIDE * x - 3.5, _SIDE * y - 3.5, 7, 7)

    def _draw_cuts(self, node: Cut | Box, low: np.ndarray, high: np.ndarray) -> None:
        if isinstance(node, Cut):
            start, end = low.copy(), high.copy()
            start[node.feature] = end[node.feature] = node.value
            self.canvas.stroke_line(*(_SIDE * start).tolist(), *(_SIDE * end).tolist())
            self._draw_cuts(node.below, low, end)
            self._draw_cuts(node.above, start, high)

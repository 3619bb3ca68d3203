"""The benchmark's figures, each image's score and its residual, linked by one threshold."""

from collections.abc import Sequence
from functools import lru_cache
from html import escape
from itertools import cycle
from typing import Any

import bqplot
import ipywidgets
import numpy as np

from scenetree._support.errors import SceneError
from scenetree.bench.boundaries.measures import f_measure
from scenetree.bench.boundaries.report import Report
from scenetree.bench.boundaries.residual import Residual
from scenetree.widgets.plots import theme
from scenetree.widgets.plots.benchmark import (
    figures_of,
    iso_f_marks,
    level_curves,
    named_apart,
    points,
)

# Past this many pixels, a residual is too slow to follow the slider while it moves.
_LIVE_AREA = 1_000_000


class Explorer(theme.Panel):
    """Browse reports. A click on an image's dot shows its residual at the slider's threshold.

    Attributes
    ----------
    method, threshold, image : ipywidgets
        The controls. Setting their ``value`` moves everything else.
    residual : Residual or None
        The one that is shown.
    """

    def __init__(self, reports: Sequence[Report]) -> None:
        self.reports = reports = named_apart(reports)
        self.figures = figures_of(reports)
        self.residual: Residual | None = None
        self._load = lru_cache(maxsize=1)(Report.residuals)
        self._is_updating = False
        self.method = ipywidgets.Dropdown(
            options=[(report.name, at) for at, report in enumerate(reports)],
            description="Method",
            layout={"display": "flex" if len(reports) > 1 else "none"},
        )
        self.threshold = ipywidgets.SelectionSlider(
            options=[0.5], description="Threshold", layout={"flex": "1 1 280px"}
        )
        self.image = ipywidgets.Dropdown(description="Image")
        controls = [self.method, self.threshold, self.image]

        scales = theme.unit_scales()
        labels = "Recall", "Precision"
        self.dots = points([], [], scales, theme.COLORS[0], [], labels)
        self.dots.opacities = [0.7]
        self.dots.on_element_click(self._open_clicked)
        plot = theme.figure(
            "Each image: click to see its residual",
            [iso_f_marks(scales)[0], self.dots],
            scales,
            labels,
            layout={"height": "428px", "width": "100%", "margin": "0"},
        )
        self._rings = {
            name: _add_rings(figure)
            for name, figure in {**self.figures, "images": plot}.items()
            if name != "strength"
        }
        self._picture = ipywidgets.Image().add_class("scenetree-picture")
        self._caption, self._status = ipywidgets.HTML(), ipywidgets.HTML()
        viewer = ipywidgets.VBox([self._caption, self._picture]).add_class("scenetree-wide")
        super().__init__(
            theme.row(*map(theme.chart, self.figures.values())),
            ipywidgets.Box(controls, layout={"flex_flow": "row wrap", "margin": "8px 0 0"}),
            self._status,
            theme.row(theme.chart(plot), viewer),
        )
        self._change_method()
        self.method.observe(self._change_method, "value")
        self.threshold.observe(self._show, "value")
        self.image.observe(self._show, "value")

    @property
    def report(self) -> Report:
        """The chosen method's report."""
        return self.reports[self.method.value]

    def __repr__(self) -> str:
        return f"<Explorer of {', '.join(repr(report.name) for report in self.reports)}>"

    def _change_method(self, _: Any = None) -> None:
        report, image = self.report, self.image.value
        self._is_updating = True
        self.threshold.options = [(f"{each:.3g}", float(each)) for each in report.thresholds]
        self.threshold.index = report.counts.best_step
        self.threshold.continuous_update = max(each.area for each in report.records) <= _LIVE_AREA
        self.image.options = report.names
        self.image.value = image if image in report.names else report.names[0]
        self.dots.colors = [dict(zip(self.reports, cycle(theme.COLORS)))[report]]
        self._is_updating = False
        self._show()

    def _open_clicked(self, _: Any, event: dict[str, Any]) -> None:
        self.image.index = event["data"]["index"]

    def _show(self, _: Any = None) -> None:
        if self._is_updating:
            return
        report, step, image = self.report, self.threshold.index, self.image.index
        precisions, recalls = (curves[:, step] for curves in report.counts.image_curves)
        scores = f_measure(precisions, recalls)
        # Good scores crowd into one corner, where their dots could not be told apart.
        lowest = min(precisions.min(), recalls.min())
        for scale in self.dots.scales.values():
            scale.min = next(start for start in (0.75, 0.5, 0) if lowest >= start)
        with self.dots.hold_sync():
            self.dots.x, self.dots.y = recalls, precisions
            self.dots.names = [f"{n}: F {f:.3f}" for n, f in zip(report.names, scores, strict=True)]
        precision, recall = report.counts.precision[step], report.counts.recall[step]
        levels = [curve[step] for curve in level_curves(report).values()]
        self._move_rings("precision_recall", [recall], [precision])
        self._move_rings("recovery", [recall] * len(levels), levels)
        self._move_rings("images", [recalls[image]], [precisions[image]])
        self._status.value = _scores_line(f"All {len(report)} images", precision, recall)
        heading = _scores_line(self.image.value, precisions[image], recalls[image])
        self._caption.value = f"{heading}<br>{self._show_residual()}"

    def _show_residual(self) -> str:
        """Draw the picture, and return its key or the reason why there is none."""
        try:
            self.residual = self._load(self.report, self.image.value).at(self.threshold.value)
        except SceneError as error:
            self.residual, self._picture.layout.visibility = None, "hidden"
            return escape(str(error))
        self._picture.value = self.residual.png(background=None)
        self._picture.layout.visibility = "visible"
        return theme.color_key(self.residual.key)

    def _move_rings(self, figure: str, x: list[float], y: list[float]) -> None:
        if rings := self._rings.get(figure):
            with rings.hold_sync():
                rings.x, rings.y = x, y


def _add_rings(figure: bqplot.Figure) -> bqplot.Scatter:
    scales = dict(zip("xy", (axis.scale for axis in figure.axes), strict=True))
    rings = bqplot.Scatter(
        scales=scales,
        fill=False,
        colors=[theme.COLORS[4]],
        default_size=150,
        stroke_width=2,
        apply_clip=False,
    )
    figure.marks = [*figure.marks, rings]
    return rings


def _scores_line(title: str, precision: np.ndarray, recall: np.ndarray) -> str:
    scores = f"F {f_measure(precision, recall):.3f}, precision {precision:.3f}, recall {recall:.3f}"
    return f'<b class="tex2jax_ignore mathjax_ignore">{escape(title)}</b>&ensp;{scores}'

"""The hypothesis weight window and the profile window."""

import bqplot
import ipywidgets
import numpy as np

from scenetree.cite.engine.nodes import Hypothesis, SceneNode
from scenetree.cite.engine.scheduler import Timing
from scenetree.cite.interpretation import Interpretation
from scenetree.cite.knowledge.taxonomy import UNKNOWN
from scenetree.widgets.cite.layout import labelled
from scenetree.widgets.cite.selection import Selection
from scenetree.widgets.plots.theme import COLORS, MUTED, chart, color_key, figure, unit_scales

_WORTH_DRAWING = 0.05
_HEIGHT = {"height": "300px", "width": "100%", "margin": "0"}


class WeightWindow:
    """Weights over time: those of the selection and its parts, or of the most revised object."""

    def __init__(self, selection: Selection) -> None:
        self.selection, self.result = selection, selection.result
        scales = unit_scales()
        self.curves = [
            bqplot.Lines(scales=scales, colors=[color], stroke_width=2.2) for color in COLORS
        ]
        self.cuts = bqplot.Lines(scales=scales, colors=[MUTED], line_style="dotted", stroke_width=1)
        self.figure = figure(
            "Hypothesis weights",
            [self.cuts, *self.curves],
            scales,
            ("Iteration", "Weight"),
            layout=_HEIGHT,
        )
        scales["y"].max = 1.03
        self.figure.axes[0].num_ticks = self.figure.axes[1].num_ticks = None
        self.key = ipywidgets.HTML()
        self.choice = labelled(ipywidgets.SelectMultiple(), "Hypotheses to draw")
        self.choice.observe(lambda change: self._draw(), "index")
        self.hypotheses: list[Hypothesis] = []
        plot = ipywidgets.VBox([chart(self.figure), self.key])
        self.widget = ipywidgets.Box([plot, self.choice]).add_class("scenetree-cite-weights")

    def _subjects(self) -> list[SceneNode]:
        elements = self.result.state.graphs.elements
        nodes = [elements[each] for each in self.selection.regions if each in elements]
        if not nodes:
            objects = [
                node for node in self.result.nodes if not self.result.state.is_background(node)
            ]
            nodes = sorted(objects or self.result.nodes, key=_revision)[-1:]
        return list(dict.fromkeys([*nodes, *(part for node in nodes for part in node.members)]))

    def refresh(self) -> None:
        title = self.result.state.memory.taxonomy.title
        found = [(node, each) for node in self._subjects() for each in node.ranked()]
        drawn = [self.hypotheses[index] for index in self.choice.index]
        if [each for _, each in found] != self.hypotheses:
            drawn = []
        self.hypotheses = [each for _, each in found]
        drawn = drawn or [each for each in self.hypotheses if _is_notable(each)][: len(COLORS)]
        options = tuple((f"{title(h.concept)} [{node.id}]", h) for node, h in found)
        if options != self.choice.options:
            # The browser's list fails on new options while its index points past their end.
            self.choice.index, self.choice.options = (), options
        self.choice.index = tuple(map(self.hypotheses.index, drawn))
        self._draw()

    def _draw(self) -> None:
        chosen = self.choice.index[: len(COLORS)]
        histories = [self.hypotheses[index].history for index in chosen]
        for number, curve in enumerate(self.curves):
            history = histories[number] if number < len(histories) else []
            with curve.hold_sync():
                curve.x, curve.y = np.array(history, float).reshape(-1, 2).T
        cuts = [step.iteration for step in self.result.log if step.operator == "resegmentation"]
        with self.cuts.hold_sync():
            # bqplot places a label at a line's last point, so that must not be a gap.
            self.cuts.x = np.repeat(cuts, 3)[:-1]
            self.cuts.y = np.tile([0, 1, np.nan], len(cuts))[:-1]
        self.figure.axes[0].scale.max = max(self.result.state.iteration, 10)
        names = (self.choice.options[index][0] for index in chosen)
        key = color_key(dict(zip(names, COLORS, strict=False)))
        self.key.value = key + '<span class="scenetree-key">┊ resegmentation</span>' * bool(cuts)


def _is_notable(hypothesis: Hypothesis) -> bool:
    least = 0.5 if hypothesis.concept == UNKNOWN else _WORTH_DRAWING
    return max((weight for _, weight in hypothesis.history[1:]), default=hypothesis.weight) > least


def _revision(node: SceneNode) -> float:
    """How far its weights have travelled."""
    histories = (np.array(each.history).reshape(-1, 2) for each in node.hypotheses.values())
    return sum(float(np.abs(np.diff(history[:, 1])).sum()) for history in histories)


class ProfileWindow:
    """The time spent in each operator, with its share and its number of runs."""

    def __init__(self, result: Interpretation) -> None:
        self.result = result
        names = list(result.profile)
        self.scale = unit_scales()["x"]
        rows = bqplot.OrdinalScale(domain=names, reverse=True)
        self.bars = bqplot.Bars(
            x=names,
            y=np.zeros(len(names)),
            scales={"x": rows, "y": self.scale},
            orientation="horizontal",
            colors=[COLORS[0]],
            padding=0.3,
        )
        scales = {"x": self.scale, "y": rows}
        self.notes = bqplot.Label(
            scales=scales, colors=[MUTED], default_size=10, font_weight="normal", x_offset=5
        )
        margin = {"top": 40, "bottom": 46, "left": 135, "right": 16}
        plot = figure(
            "Operator profile",
            [self.bars, self.notes],
            scales,
            ("Milliseconds", ""),
            fig_margin=margin,
            layout=_HEIGHT,
        )
        plot.axes[0].num_ticks, plot.axes[1].num_ticks = 3, None
        self.widget = chart(plot)

    def refresh(self) -> None:
        profile = self.result.profile
        times = np.array([1000 * timing.seconds for timing in profile.values()])
        self.scale.max = 20 * np.ceil(1.45 * times.max() / 20 + 0.01)
        self.bars.y = times
        with self.notes.hold_sync():
            self.notes.x, self.notes.y = times, list(profile)
            self.notes.text = [_note(timing, times.sum() / 1000) for timing in profile.values()]


def _note(timing: Timing, total_seconds: float) -> str:
    if not timing.runs:
        return "nothing to do" if timing.seconds > 0.001 else ""
    return f"{timing.seconds / total_seconds:.0%}, {timing.runs} ×"

"""The benchmark's figures: precision and recall, recovery by level, strength by level."""

import copy
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import cycle
from typing import Any

import bqplot
import numpy as np

from scenetree._support.errors import SceneError
from scenetree.bench.boundaries.measures import f_measure
from scenetree.bench.boundaries.report import Report
from scenetree.bench.boundaries.tables import recall_by_class
from scenetree.widgets.plots import theme

_LONGEST_LABEL = 26
_LEGEND_ROW = 16
_STRENGTH_BINS = 20
# A level with less of the boundary than this has a curve that is mostly noise.
_LEAST_SHARE = 0.001

# A kind of line and its width.
_Style = tuple[str, int]
_Styled = dict[Report, _Style]


class BenchmarkFigures(theme.Panel):
    """The figures of one or more reports. Without levels there is only the first.

    Attributes
    ----------
    figures : dict
        The ``bqplot.Figure`` of ``"precision_recall"``, ``"recovery"`` and ``"strength"``.
    """

    def __init__(self, reports: Sequence[Report]) -> None:
        self.figures = figures_of(named_apart(reports))
        super().__init__(theme.row(*map(theme.chart, self.figures.values())))

    def __repr__(self) -> str:
        return f"<BenchmarkFigures: {', '.join(self.figures)}>"


def named_apart(reports: Sequence[Report]) -> list[Report]:
    """The reports, with numbered copies in place of those that share a name."""
    if odd := [each for each in reports if not isinstance(each, Report)]:
        raise SceneError(f"Only reports can be drawn together, not a {type(odd[0]).__name__}.")
    uses, named = Counter(report.name for report in reports), []
    for number, report in enumerate(reports, 1):
        named.append(report if uses[report.name] == 1 else copy.copy(report))
        named[-1].name += "" if named[-1] is report else f" ({number})"
    return named


def figures_of(reports: Sequence[Report]) -> dict[str, bqplot.Figure]:
    figures = {"precision_recall": precision_recall(reports)}
    styles = dict(zip(reports, cycle(theme.LINE_STYLES)))
    with_levels = {report: style for report, style in styles.items() if level_curves(report)}
    if with_levels:
        figures["recovery"] = recovery_by_level(with_levels)
    if with_strengths := {
        r: style for r, style in with_levels.items() if not r.records[0].numbered
    }:
        figures["strength"] = strength_by_level(with_strengths)
    return figures


def precision_recall(reports: Sequence[Report]) -> bqplot.Figure:
    """Each method's curve, with a dot at its ODS, over lines of equal F."""
    scales = theme.unit_scales()
    marks = iso_f_marks(scales)
    for report, color, style in zip(reports, cycle(theme.COLORS), cycle(theme.LINE_STYLES)):
        # Where nothing is predicted, precision means nothing.
        shown = report.counts.machine.any(axis=0)
        recall, precision = report.counts.recall[shown], report.counts.precision[shown]
        notes = [
            f"{report.name}: F {f:.3f} at {threshold:.3g}"
            for f, threshold in zip(
                f_measure(precision, recall), report.thresholds[shown], strict=True
            )
        ]
        label = f"{report.ods:.3f}  {theme.shortened(report.name, _LONGEST_LABEL)}"
        marks += _curve(recall, precision, scales, color, style, label)
        marks += [
            points(recall, precision, scales, color, notes, ("Recall", "Precision"), hidden=True),
            points(
                [report.recall],
                [report.precision],
                scales,
                color,
                [f"{report.name}: ODS {report.ods:.3f} at {report.threshold:.3g}"],
                ("Recall", "Precision"),
            ),
        ]
    labels = "Recall", "Precision"
    return _figure("Boundary detection", marks, scales, labels)


def recovery_by_level(reports: _Styled) -> bqplot.Figure:
    """The paper's Figure 8: each level's recall against that of the whole boundary."""
    scales = theme.unit_scales()
    marks = [_guides([0, 1], [0, 1], scales)]
    labels = "Overall recall", "Recall of the level"
    for report, level, recall, look in _each_level(reports):
        notes = [f"{report.name}: {level} at {threshold:.3g}" for threshold in report.thresholds]
        # Above the last threshold nothing is predicted.
        ends = [] if report.records[0].numbered else [0]
        marks += _curve([*report.counts.recall, *ends], [*recall, *ends], scales, *look)
        marks += [points(report.counts.recall, recall, scales, look[0], notes, labels, hidden=True)]
    return _figure("Recovery by level", marks, scales, labels)


def strength_by_level(reports: _Styled) -> bqplot.Figure:
    """How strongly each level is predicted: the threshold at which its pixels are first found."""
    scales = theme.unit_scales() | {"y": bqplot.LinearScale(min=0, allow_padding=False)}
    marks, highest = [], 0.0
    labels = "Predicted strength", "Share of the level's pixels"
    for report, level, recall, look in _each_level(reports):
        bins = min(_STRENGTH_BINS, len(recall) + 1)
        gained = -np.diff(recall, append=0)
        shares = np.bincount((report.thresholds * bins + 1e-9).astype(int), gained, bins).clip(0)
        centres = (np.arange(bins) + 0.5) / bins
        notes = [f"{report.name}: {level}"] * bins
        marks += _curve(centres, shares, scales, *look)
        marks += [points(centres, shares, scales, look[0], notes, labels, hidden=True)]
        highest = max(highest, shares.max())
    scales["y"].max = next((top for top in (0.1, 0.25, 0.5) if highest <= top), 1)
    return _figure("Strength by level", marks, scales, labels)


def level_curves(report: Report) -> dict[str, np.ndarray]:
    """The recall at each threshold of each level that is worth drawing."""
    return {
        name: recall
        for name, (pixels, recall) in recall_by_class(report).items()
        if name.startswith("level") and pixels >= _LEAST_SHARE * report.counts.true.sum()
    }


def _level_color(level: str) -> str:
    return theme.COLORS[(int(level.split()[-1]) - 1) % len(theme.COLORS)]


def iso_f_marks(scales: theme.Scales) -> list[Any]:
    """The lines on which F is 0.1, 0.2 … 0.9, and their values."""
    f = np.arange(1, 10)[:, None] / 10
    recall = np.geomspace(f / (2 - f), 1, 60, axis=1)[..., 0]
    precision = f * recall / (2 * recall - f)
    values = bqplot.Label(
        x=recall[:, -1],
        y=precision[:, -1],
        text=[f"F {value:.1f}" for value in f.flat],
        scales=scales,
        colors=[theme.MUTED],
        default_size=9,
        font_weight="normal",
        x_offset=4,
        apply_clip=False,
    )
    return [_guides(recall, precision, scales), values]


def points(
    x: Any,
    y: Any,
    scales: theme.Scales,
    color: str,
    notes: Sequence[str],
    labels: tuple[str, str],
    hidden: bool = False,
) -> bqplot.Scatter:
    """Dots with a tooltip each. Hidden ones appear under the pointer."""
    tooltip = bqplot.Tooltip(
        fields=["name", "x", "y"], labels=["", *labels], formats=["", ".3f", ".3f"]
    )
    return bqplot.Scatter(
        x=x,
        y=y,
        scales=scales,
        colors=[color],
        names=list(notes),
        display_names=False,
        default_size=56,
        opacities=[0.0 if hidden else 1.0],
        hovered_style={"opacity": 1},
        tooltip=tooltip,
        tooltip_style={"opacity": 1},
        apply_clip=False,
    )


def _each_level(
    reports: _Styled,
) -> Iterator[tuple[Report, str, np.ndarray, tuple[str, _Style, str]]]:
    """Colour tells the level, and the kind of line the method, as in the first figure."""
    named = set()
    for report, style in reports.items():
        for at, (level, recall) in enumerate(level_curves(report).items()):
            label = "" if level in named and at else level.capitalize()
            if len(reports) > 1 and not at:
                label += f", {theme.shortened(report.name, _LONGEST_LABEL)}"
            named.add(level)
            yield report, level, recall, (_level_color(level), style, label)


def _curve(
    x: Any, y: Any, scales: theme.Scales, color: str, style: _Style, label: str
) -> list[Any]:
    if not len(x):
        return []
    line = bqplot.Lines(x=x, y=y, scales=scales, colors=[color], labels=[label] * bool(label))
    line.line_style, line.stroke_width, line.apply_clip = *style, False
    return [line]


def _figure(
    title: str, marks: list[Any], scales: theme.Scales, labels: tuple[str, str]
) -> bqplot.Figure:
    """A figure above its legend, which is made of marks: bqplot's own lies over the curves."""
    figure = theme.figure(title, marks, scales, labels)
    lines = [mark for mark in marks if isinstance(mark, bqplot.Lines) and mark.labels]
    height, margin = int(figure.layout.height.removesuffix("px")), figure.fig_margin
    pixel = scales["y"].max / (height - margin["top"] - margin["bottom"])
    heights = -pixel * (margin["bottom"] + _LEGEND_ROW * (np.arange(len(lines)) + 0.5))
    for line, y in zip(lines, heights, strict=True):
        style = line.line_style, line.stroke_width
        marks += _curve([-0.1, 0.06], [y, y], scales, line.colors[0], style, "")
    names = bqplot.Label(
        x=np.full(len(lines), 0.06),
        y=heights,
        text=[line.labels[0] for line in lines],
        scales=scales,
        colors=[theme.TEXT],
        default_size=11,
        font_weight="normal",
        x_offset=6,
        apply_clip=False,
    )
    room = _LEGEND_ROW * len(lines) + 4
    figure.marks, figure.layout.height = [*marks, *[names] * bool(lines)], f"{height + room}px"
    figure.fig_margin = margin | {"bottom": margin["bottom"] + room}
    return figure


def _guides(x: Any, y: Any, scales: theme.Scales) -> bqplot.Lines:
    faint = [0.35] * len(np.atleast_2d(x))
    return bqplot.Lines(
        x=x, y=y, scales=scales, colors=[theme.MUTED], opacities=faint, stroke_width=1
    )

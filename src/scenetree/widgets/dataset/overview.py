"""Charts of a data set: its classes, the sizes and depths of its regions, and its progress."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import bqplot
import ipywidgets
import numpy as np
from PIL import Image

from scenetree.dataset.table import shown_name
from scenetree.scene import figures
from scenetree.widgets.plots import raster, theme

if TYPE_CHECKING:
    import pandas

    from scenetree.dataset.dataset import Dataset
    from scenetree.widgets.dataset.gallery import Gallery

_MOST_CLASSES = 30
_LONGEST_LABEL = 18
_HIDDEN_STEPS = ("0", "≤25", "≤50", "≤75", "<100", "100")
_PROGRESS_COLORS = {
    "new": theme.MUTED,
    "started": theme.COLORS[1],
    "done": theme.COLORS[2],
    "damaged": theme.COLORS[4],
}


class Overview(theme.Panel):
    """Get one from `Dataset.plot`. A click on a bar shows its regions in a gallery.

    Attributes
    ----------
    figures : dict
        The ``bqplot.Figure`` of "classes", "sizes", "depth", "hidden" and "progress".
    gallery : Gallery or None
    """

    def __init__(self, data: "Dataset") -> None:
        self.gallery: Gallery | None = None
        self._data, self._regions = data, data.regions
        self._below = ipywidgets.VBox()
        # The bars as a list, for the keyboard.
        self._choices: list[tuple[str, tuple[pandas.Series, Any] | None]] = [
            ("Click a bar of regions, or choose one here", None)
        ]
        regions = self._regions
        classes = regions["name"].value_counts().index.tolist()
        shown = classes[:_MOST_CLASSES]
        levels = list(range(1, max([1, *regions["level"].unique()]) + 1))
        # Each bin of size holds sides up to a power of two, from 8 pixels.
        size_bins = np.ceil(np.log2(regions["area"].clip(lower=64)) / 2).astype(int)
        sizes = list(range(3, max([6, *size_bins.unique()]) + 1))
        hidden = np.ceil(4 * regions["hidden"]) + (regions["hidden"] == 1)
        progress = data.images["progress"]
        states = [
            state for state in _PROGRESS_COLORS if state != "damaged" or (progress == state).any()
        ]

        title = (
            "Classes"
            if shown == classes
            else f"The {len(shown)} commonest of {len(classes):,} classes"
        )
        self.figures = {
            "classes": self._bars(title, "", regions["name"], shown, _class_labels(shown)),
            "sizes": self._bars(
                "Sizes", "Square root of the area, up to", size_bins, sizes, [2**n for n in sizes]
            ),
            "depth": self._bars("Depth in the tree", "Level", regions["level"], levels, levels),
            "hidden": self._bars(
                "Occlusion", "Hidden, in per cent", hidden, range(6), _HIDDEN_STEPS
            ),
            "progress": _bar_figure("Progress", ("", "Images"), states, _counts(progress, states)),
        }
        colors = data.folder.vocabulary.colors(shown)
        self.figures["classes"].marks[0].colors = [colors.get(name, theme.MUTED) for name in shown]
        self.figures["progress"].marks[0].colors = [_PROGRESS_COLORS[state] for state in states]
        first, *others = map(theme.chart, self.figures.values())
        first.layout.grid_area = "span 2"
        self._chooser = ipywidgets.Dropdown(
            options=[(words, at) for at, (words, _) in enumerate(self._choices)],
            description="Show",
            layout={"width": "380px", "max_width": "95%"},
        )
        self._chooser.observe(self._show, "index")
        super().__init__(theme.row(first, *others), self._chooser, self._below)

    def _bars(
        self,
        title: str,
        axis: str,
        values: "pandas.Series",
        bins: Sequence[Any],
        labels: Sequence[Any],
    ) -> bqplot.Figure:
        """Count the regions in each bin. Without a name for the axis, the bars lie flat."""
        counts, first = _counts(values, bins), len(self._choices)
        figure = _bar_figure(title, (axis, "Regions"), labels, counts, flat=not axis)
        self._choices += [
            (f"{f'{title}: {label}' if axis else shown_name(bin)} ({count:,})", (values, bin))
            for label, bin, count in zip(labels, bins, counts, strict=True)
        ]
        figure.marks[0].on_element_click(
            lambda _, event: self._chooser.set_trait("index", first + event["data"]["index"])
        )
        return figure

    def _show(self, _: Any) -> None:
        earlier, self.gallery = self.gallery, None
        if bar := self._choices[self._chooser.index][1]:
            values, bin = bar
            self.gallery = self._data.gallery(self._regions[values == bin])
        self._below.children = [self.gallery] if self.gallery else []
        if earlier is not None:
            earlier.close()

    def still(self) -> Image.Image:
        tall, *others = (raster.rasterize(each, 340) for each in self.figures.values())
        return figures.sheet([tall, figures.sheet(others, 2, gap=0)], 2)

    def __repr__(self) -> str:
        return f"<Overview of {len(self._regions):,} regions>"


def _counts(values: "pandas.Series", bins: Sequence[Any]) -> list[int]:
    return values.value_counts().reindex(bins, fill_value=0).tolist()


def _class_labels(names: list[str]) -> list[str]:
    """Short enough for an axis, and still distinct, since bars of one label would overlap."""
    labels: list[str] = []
    for name in names:
        label = theme.shortened(shown_name(name), _LONGEST_LABEL)
        while label in labels:
            label += "\u200b"
        labels.append(label)
    return labels


def _bar_figure(
    title: str, axes: tuple[str, str], labels: Sequence[Any], counts: list[int], flat: bool = False
) -> bqplot.Figure:
    highest = max([1, *counts])
    scales = {
        "x": bqplot.OrdinalScale(reverse=flat),
        "y": bqplot.LinearScale(min=0, max=1.05 * highest),
    }
    bars = bqplot.Bars(
        x=np.array([str(label) for label in labels], str),
        y=np.array(counts, float),
        scales=scales,
        colors=[theme.COLORS[0]],
        padding=0.2,
        orientation="horizontal" if flat else "vertical",
        tooltip=bqplot.Tooltip(fields=["y"], labels=[axes[1]], formats=[",d"]),
    )
    figure = theme.figure(title, [bars], scales, axes)
    categories, amounts = figure.axes
    categories.num_ticks = amounts.num_ticks = None
    amounts.tick_values, amounts.tick_format = _round_steps(highest), "~s"
    figure.layout.height = "534px" if flat else "265px"
    if flat:
        categories.orientation, categories.side = "vertical", "left"
        amounts.orientation, amounts.side, amounts.label_offset = "horizontal", "bottom", "32px"
        figure.fig_margin = figure.fig_margin | {"left": 116}
    return figure


def _round_steps(highest: int) -> list[int]:
    """At most six whole, round numbers from 0."""
    steps = (factor * 10**power for power in range(12) for factor in (1, 2, 5))
    return list(range(0, highest + 1, next(step for step in steps if highest < 6 * step)))

"""The learning curve: how much of each image's proposals was accepted."""

import bqplot
import ipywidgets
import numpy as np
from PIL import Image

from scenetree.learning.learner import Learner
from scenetree.scene import figures
from scenetree.widgets.plots import raster, theme

_SERIES = {"Accepted, corrected or not": theme.COLORS[1], "Accepted as proposed": theme.COLORS[0]}


class LearningCurve(theme.Panel):
    """One point for each taught image that had proposals. It follows the lessons."""

    def __init__(self, learner: Learner) -> None:
        self._learner = learner
        scales = {"x": bqplot.LinearScale(min=0), "y": bqplot.LinearScale(min=0, max=1)}
        self.lines = [
            bqplot.Lines(scales=scales, colors=[color], marker="circle", marker_size=size)
            for color, size in zip(_SERIES.values(), (90, 36), strict=True)
        ]
        labels = ("Images taught", "Share of the proposed regions")
        self.figure = theme.figure("Learning curve", self.lines, scales, labels, padding_y=0.03)
        across, up = self.figure.axes
        across.num_ticks = up.num_ticks = None
        across.tick_format, up.tick_format, up.tick_values = "d", ".0%", np.linspace(0, 1, 6)
        up.label_offset = "42px"
        self.figure.fig_margin = self.figure.fig_margin | {"left": 60}
        self._caption = ipywidgets.HTML()
        super().__init__(theme.chart(self.figure), self._caption)
        learner.file.views.add(self)
        self.refresh()

    def still(self) -> Image.Image:
        return figures.with_legend(raster.rasterize(self.figure, 640), _SERIES)

    def refresh(self) -> None:
        table = self._learner.curve()
        taught = len(table)
        table = table.assign(number=np.arange(1, taught + 1)).query("proposed > 0")
        counts = table.accepted + table.corrected, table.accepted
        for line, count in zip(self.lines, counts, strict=True):
            with line.hold_sync():
                line.x = table.number.to_numpy(float)
                line.y = (count / table.proposed).to_numpy(float)
        across = self.figure.axes[0]
        across.scale.max = taught + 1
        across.tick_values = np.arange(0, taught + 2, taught // 10 + 1)
        waiting = "The curve starts when you finish an image that had proposals."
        self._caption.value = theme.color_key(_SERIES) if len(table) else waiting

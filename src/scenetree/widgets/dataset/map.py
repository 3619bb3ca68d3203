"""A scatter of regions by likeness. A lasso fills a gallery."""

from typing import Any

import bqplot
import ipywidgets
import numpy as np
import pandas
from bqplot.interacts import LassoSelector
from numpy.typing import ArrayLike
from PIL import Image

from scenetree.dataset.embedding import embed
from scenetree.dataset.table import shown_name
from scenetree.formats.report import counted
from scenetree.scene import SceneError, figures
from scenetree.storage.folder import Folder
from scenetree.widgets.dataset.gallery import Gallery
from scenetree.widgets.plots import raster, theme

# A browser draws this many at once without a stutter.
_MOST_DOTS = 2500
_MOST_COLORS = 16
_LONGEST_LABEL = 24
_PADDING = 0.03
_STILL_WIDTH = 760


class RegionMap(theme.Panel):
    """Get one from `Dataset.map`. A lasso around some dots shows their regions in a gallery.

    Where there are too many to draw, one dot stands for the regions of its colour that lie on
    the same spot. Zooming in parts them.

    Attributes
    ----------
    regions : DataFrame
        The rows on the map, with their places as ``x`` and ``y``, from 0 to 1.
    selected : DataFrame
        Those of the last lasso.
    gallery : Gallery or None
    """

    def __init__(self, folder: Folder, rows: pandas.DataFrame, descriptions: np.ndarray) -> None:
        known = np.isfinite(descriptions).all(axis=1) & bool(descriptions.size)
        self._folder, self._left_out = folder, int((~known).sum())
        self._places = embed(descriptions[known])
        self.regions = rows[known].assign(x=self._places[:, 0], y=self._places[:, 1])
        self.gallery: Gallery | None = None
        self._chosen = np.zeros(len(self.regions), bool)
        self._in_view = ~self._chosen

        scales = theme.unit_scales()
        self.dots = bqplot.Scatter(scales=scales, stroke_width=0)
        self.dots.observe(self._on_lasso, "selected")
        self._lasso = LassoSelector(marks=[self.dots], color=theme.MUTED)
        self.figure = theme.figure(
            "Regions by likeness",
            [self.dots],
            scales,
            ("", ""),
            interaction=self._lasso,
            fig_margin={"top": 30, "bottom": 4, "left": 4, "right": 4},
            layout={"height": "460px", "width": "100%", "margin": "0"},
        )
        for axis in self.figure.axes:
            axis.visible = False
        self._zoom_in = ipywidgets.Button(description="Zoom to selection")
        self._zoom_in.on_click(lambda _: self._zoom(self._chosen))
        self._zoom_out = ipywidgets.Button(description="Show all")
        self._zoom_out.on_click(lambda _: self._zoom(np.ones_like(self._chosen)))
        self._key, self._status = ipywidgets.HTML(), ipywidgets.HTML()
        self._key.add_class("scenetree-dots")
        self._below = ipywidgets.VBox()
        bar = ipywidgets.HBox(
            [self._zoom_in, self._zoom_out, self._status], layout={"align_items": "center"}
        )
        super().__init__(theme.chart(self.figure), self._key, bar, self._below)
        self._zoom(self._in_view)

    @property
    def selected(self) -> pandas.DataFrame:
        return self.regions[self._chosen]

    def select(self, chosen: ArrayLike) -> None:
        """Select as a lasso does, given true or false for each row of `regions`."""
        chosen = np.array(chosen)
        if chosen.dtype != bool or chosen.shape != self._chosen.shape:
            raise SceneError("Give true or false for each row of the map's regions.")
        earlier, self._chosen, self.gallery = self.gallery, chosen, None
        if chosen.any():
            self.gallery = Gallery(self._folder, self.selected, self._on_renamed)
        self._below.children = [self.gallery] if self.gallery else []
        if earlier is not None:
            earlier.close()
        self._show_selection()

    def _on_lasso(self, change: Any) -> None:
        # Wiping a lasso, so that the next replaces it, is reported as an empty selection.
        if change.new is not None and len(change.new):
            chosen = np.isin(self._dot_of, change.new)
            self._lasso.reset()
            self.select(chosen)

    def _on_renamed(self, names: list[str]) -> None:
        self.regions.loc[self._chosen, "name"] = names
        self._draw()

    def _zoom(self, wanted: np.ndarray) -> None:
        places = self._places[wanted] if wanted.any() else np.eye(2)
        low, high = places.min(axis=0), places.max(axis=0)
        padding = _PADDING * np.maximum(high - low, 0.01)
        self._view = low - padding, high + padding
        self._in_view = ((self._places >= self._view[0]) & (self._places <= self._view[1])).all(1)
        self._draw()

    def _draw(self) -> None:
        names = self.regions["name"]
        commonest = names.value_counts().index[:_MOST_COLORS]
        known = self._folder.vocabulary.colors(commonest)
        palette = [*(known.get(name, theme.MUTED) for name in commonest), theme.MUTED]
        kinds = commonest.get_indexer(names) % len(palette)
        labels = (theme.shortened(shown_name(name), _LONGEST_LABEL) for name in commonest)
        self._legend = dict(zip(labels, palette, strict=False))
        self._legend |= {"others": theme.MUTED} if (kinds == len(commonest)).any() else {}
        self._key.value = theme.color_key(self._legend)

        low, high = self._view
        places = (self._places[self._in_view] - low) / (high - low)
        self._dot_of = np.full(len(names), -1)
        firsts, self._dot_of[self._in_view] = _merged(places, kinds[self._in_view])
        with self.dots.hold_sync():
            self.dots.x, self.dots.y = places[firsts].T
            self.dots.colors = [palette[kind] for kind in kinds[self._in_view][firsts]] or palette
            self.dots.default_size = 44 if len(firsts) < 500 else 22
            self._show_selection()

    def _show_selection(self) -> None:
        count = int(self._chosen.sum())
        lit = np.isin(np.arange(len(self.dots.x)), self._dot_of[self._chosen])
        self.dots.opacities = np.where(lit, 1.0, 0.2) if count else [0.85]
        self._zoom_in.disabled, self._zoom_out.disabled = not count, bool(self._in_view.all())
        total = counted(len(self.regions), "region")
        words = f"{count:,} of {total} selected." if count else f"{total}. Draw around some."
        if self._left_out:
            words += f" {self._left_out:,} more have nothing to compare."
        self._status.value = f'<span role="status">&ensp;{words}</span>'

    def still(self) -> Image.Image:
        return figures.with_legend(raster.rasterize(self.figure, _STILL_WIDTH), self._legend)

    def __repr__(self) -> str:
        return f"<RegionMap of {len(self.regions):,} regions>"


def _merged(places: np.ndarray, kinds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The point that each dot is drawn at, and each point's dot, on the finest grid that fits."""
    firsts = dots = np.arange(len(places))
    cells = 256
    while len(firsts) > _MOST_DOTS:
        column, row = (places * cells).astype(np.int64).T
        keys = (column * cells + row) * (_MOST_COLORS + 1) + kinds
        _, firsts, dots = np.unique(keys, return_index=True, return_inverse=True)
        cells = cells * 5 // 6
    return firsts, dots

"""A model's scores as bars, and its confusion matrix. A click on either opens those mistakes."""

from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import anywidget
import ipywidgets
import numpy as np
import traitlets
from PIL import Image, ImageColor, ImageDraw

from scenetree.dataset.evaluation import NOTHING, Evaluation
from scenetree.scene import SceneError, figures
from scenetree.storage.folder import Folder
from scenetree.widgets.dataset.gallery import Gallery
from scenetree.widgets.plots import raster, theme

if TYPE_CHECKING:
    import pandas

_MOST_CLASSES = 30
_LONGEST_LABEL = 22
_RIGHT, _WRONG = theme.COLORS[0], theme.COLORS[4]
_TITLES = {"AP": "Mask AP", "PQ": "Panoptic quality", "parents": "Right parents"}
_OTHERS = "(others)"
# A match that overlaps by less is among the mistakes behind a bar.
_LOOSE = 0.75


class _Cell(NamedTuple):
    """A bar or a count. ``column`` is a score's name, or a predicted class."""

    row: str
    column: str
    text: str
    share: float
    color: str
    is_bar: bool


class _Tables(anywidget.AnyWidget):
    _esm = Path(__file__).with_name("scores.js").read_text("utf-8")
    _css = Path(__file__).with_name("scores.css").read_text("utf-8")

    html = traitlets.Unicode().tag(sync=True)
    chosen = traitlets.Int(-1).tag(sync=True)


class ScoreTable(theme.Panel):
    """Get one from `Evaluation.plot`. Of many classes, it shows those with the most mistakes.

    Attributes
    ----------
    gallery : Gallery or None
        The regions of the bar or cell that was clicked last.
    """

    def __init__(self, scores: Evaluation) -> None:
        self.gallery: Gallery | None = None
        self._scores, wrong = scores, scores.mistakes
        faults = wrong["name"].where(wrong["name"] != NOTHING, wrong["predicted"]).value_counts()
        worst = sorted(scores.classes, key=lambda name: -faults.get(name, 0))[:_MOST_CLASSES]
        self._classes = [name for name in scores.classes if name in worst]
        self._labels = [*self._classes, *[_OTHERS] * (self._classes != scores.classes), NOTHING]
        self._true, self._predicted = (
            scores.matches[side].where(scores.matches[side].isin(self._labels), _OTHERS)
            for side in ("name", "predicted")
        )
        totals = {"AP": scores.ap, "PQ": scores.pq, "parents": scores.parents}
        self._totals = {key: total for key, total in totals.items() if not np.isnan(total)}
        self._cells = [*self._bars(), *self._counts()]
        self._tables, self._below = _Tables(html=self._html()), ipywidgets.VBox()
        self._tables.on_msg(lambda _, content, __: self._open(int(content["choice"])))
        super().__init__(self._tables, self._below)

    def _bars(self) -> Iterator[_Cell]:
        table = self._scores.by_class.loc[self._classes, list(self._totals)]
        for (name, key), score in table.stack().dropna().items():
            yield _Cell(name, key, f"{score:.3f}", score, _RIGHT, True)

    def _counts(self) -> Iterator[_Cell]:
        counts, totals = self._true.groupby([self._true, self._predicted]).size(), {}
        for (true, predicted), count in counts.items():
            # An extra one is set against all that were predicted as its class.
            side, label = (self._predicted, predicted) if true == NOTHING else (self._true, true)
            if (key := (side.name, label)) not in totals:
                totals[key] = (side == label).sum()
            color = _RIGHT if true == predicted != _OTHERS else _WRONG
            yield _Cell(
                true, predicted, f"{count:,}", 0.2 + 0.5 * count / totals[key], color, False
            )

    def choose(self, name: str, column: str) -> None:
        """Open a gallery, as a click does.

        Parameters
        ----------
        name : str
            A true class, or "(nothing)".
        column : str
            A predicted class or "(nothing)" for a cell; "AP", "PQ" or "parents" for a bar.
        """
        places = {cell[:2]: at for at, cell in enumerate(self._cells)}
        if (name, column) not in places:
            raise SceneError(f"There is no bar or count in the row {name!r} under {column!r}.")
        self._open(places[name, column])

    def _open(self, index: int) -> None:
        cell, rows = self._cells[index], self._scores.matches
        if not cell.is_bar:
            chosen = (self._true == cell.row) & (self._predicted == cell.column)
        elif cell.column == "parents":
            chosen = (self._true == cell.row) & rows["iou"].notna() & ~rows["right_whole"]
        else:
            is_loose = rows["iou"] < _LOOSE
            is_own = (self._true == cell.row) | (self._predicted == cell.row)
            chosen = is_own & ((rows["name"] != rows["predicted"]) | is_loose)
        worst_first = rows[chosen].sort_values(
            ["iou", "score"], ascending=[True, False], na_position="first"
        )
        earlier, self.gallery = self.gallery, self._scores.gallery(worst_first)
        self._below.children, self._tables.chosen = [self.gallery], index
        if earlier is not None:
            earlier.close()

    def _html(self) -> str:
        places = {(*cell[:2], cell.is_bar): at for at, cell in enumerate(self._cells)}

        def button(row: str, column: str, is_bar: bool) -> str:
            if (at := places.get((row, column, is_bar))) is None:
                return ""
            cell = self._cells[at]
            words = f"{row}: {_TITLES[column]}" if is_bar else f"{row}, predicted as {column}"
            return (
                f'<button value="{at}" title="{escape(words)}" '
                f'style="--st-share:{cell.share:.0%};--st-color:{cell.color}">{cell.text}</button>'
            )

        def table(caption: str, rows: list[str], columns: dict[str, str], is_bar: bool) -> str:
            head = "".join(
                f'<th scope="col"><span>{_label(t)}</span></th>' for t in columns.values()
            )
            body = "".join(
                f'<tr><th scope="row" title="{escape(row)}">{_label(row)}</th>'
                + "".join(f"<td>{button(row, column, is_bar)}</td>" for column in columns)
                + "</tr>"
                for row in rows
            )
            return (
                f'<div><table class="st-scores-{"bars" if is_bar else "cells"}">'
                f"<caption>{caption}</caption><tr><th></th>{head}</tr>{body}</table></div>"
            )

        totals = "".join(
            f"<div><span>{_TITLES[key]}</span><strong>{total:.3f}</strong></div>"
            for key, total in self._totals.items()
        )
        notes = "".join(f"<p>{escape(line)}</p>" for line in self._notes())
        bars = table("By class", self._classes, {key: _TITLES[key] for key in self._totals}, True)
        cells = table("True ↓, predicted →", self._labels, {n: n for n in self._labels}, False)
        return (
            f'<div class="st-scores-totals">{totals}</div>{notes}'
            f'<div class="st-scores-tables">{bars}{cells}</div>'
            "<p>Click a bar or a count to see its regions. The model's outlines are dashed.</p>"
        )

    def _notes(self) -> list[str]:
        scores = self._scores
        first, *others = scores.report.summary().splitlines()
        first += f". All but AP count the predictions of score {scores.min_score:g} or more."
        return [first, *(line.strip().capitalize() for line in others)]

    def still(self) -> Image.Image:
        """The bars beside the matrix, which shares their rows."""
        size = 11 * raster.DENSITY
        step, font = 2 * size, figures.font(size)
        names = [figures.fitted(name, size, 12 * size) for name in self._labels]
        left = round(max(map(font.getlength, names))) + size
        bar, count, top = 11 * size, 4 * size, max(left, 4 * size)
        matrix = left + bar * len(self._totals) + size
        width = max(matrix + count * len(names), 48 * size)
        picture = Image.new("RGB", (width, top + step * len(names)), figures.PAPER)
        pen = ImageDraw.Draw(picture, "RGBA")
        starts = {key: left + bar * at for at, key in enumerate(self._totals)}
        for key, x in starts.items():
            heading = f"{_TITLES[key]}\n{self._totals[key]:.3f}"
            pen.text((x, top - 3 * size), heading, figures.INK, font)
        for at, name in enumerate(names):
            pen.text((left - size / 2, top + step * (at + 0.5)), name, figures.INK, font, "rm")
            turned = Image.new("L", (top, count))
            ImageDraw.Draw(turned).text((size / 2, count / 2), name, 255, font, "lm")
            picture.paste(figures.INK, (matrix + count * at, 0), turned.rotate(90, expand=True))
        for row, column, text, share, color, is_bar in self._cells:
            x = starts[column] if is_bar else matrix + count * self._labels.index(column)
            y, length = (
                top + step * self._labels.index(row),
                (bar - size) * share if is_bar else count - 3,
            )
            fill = (*ImageColor.getrgb(color), round(255 * (0.6 if is_bar else share)))
            pen.rectangle((x, y, x + length, y + step - 3), fill)
            pen.text((x + size / 2, y + step / 2), text, figures.INK, font, "lm")
        caption = "True classes in rows, predicted ones in columns"
        return figures.captioned(picture, caption, *self._notes(), size=size)

    def __repr__(self) -> str:
        return repr(self._scores)


def _label(name: str) -> str:
    return escape(theme.shortened(name, _LONGEST_LABEL))


def gallery_of(folder: Folder, matches: "pandas.DataFrame", source: str) -> Gallery:
    """Some rows of `Evaluation.matches`, each with a line that says what the model made of it."""
    captions = []
    for row in matches.itertuples():
        match row.outcome:
            case "missed":
                captions.append("missed")
            case "extra" | "duplicate":
                captions.append(f"{row.outcome} {row.predicted}, {row.score:.2f}")
            case "wrong name":
                captions.append(f"called {row.predicted}, {row.score:.2f}")
            case "wrong whole":
                same = "another " * (row.predicted_whole == row.whole)
                captions.append(f"in {same}{row.predicted_whole or 'no whole'}")
            case _:
                captions.append(f"IoU {row.iou:.2f}")
    tiles = matches[["image", "id", "mask"]].assign(
        name=matches["name"].where(matches["name"] != NOTHING, matches["predicted"]),
        score=matches["score"].fillna(1).clip(0, 1),
        caption=captions,
        source=source,
    )
    are_right = (matches["outcome"] == "right").all() and len(matches)
    return Gallery(folder, tiles, noun="region" if are_right else "mistake")

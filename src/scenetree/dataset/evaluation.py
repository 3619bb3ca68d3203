"""A model's scores on a data set, and each of its mistakes."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from natsort import natsorted

from scenetree.bench import instances
from scenetree.bench.instances import ImageInstances
from scenetree.formats.predictions import Instance
from scenetree.formats.report import Report, counted
from scenetree.scene import SceneError
from scenetree.storage.folder import Folder

if TYPE_CHECKING:
    import pandas

    from scenetree.widgets.dataset.gallery import Gallery
    from scenetree.widgets.dataset.scores import ScoreTable

NOTHING = "(nothing)"
_COLUMNS = (
    "image", "id", "name", "predicted", "outcome", "score", "iou", "whole", "predicted_whole",
    "mask",
)  # fmt: skip
_OUTCOMES = ("right", "missed", "extra", "duplicate", "wrong name", "wrong whole")


class Evaluation:
    """Get one from `Dataset.evaluate`. As a cell's last line it shows `plot`.

    A score that nothing can be said of is NaN.

    Attributes
    ----------
    classes : list of str
        Those that are annotated or predicted.
    min_score : float
        Mask AP ranks all predictions. The other scores count only those of this score or more.
    report : Report
        How many images and true regions were scored, and what was left out.
    """

    def __init__(
        self,
        folder: Folder,
        images: dict[str, ImageInstances],
        source: str,
        min_score: float,
        max_detections: int,
        report: Report,
    ) -> None:
        self.min_score, self.report = min_score, report
        self._folder, self._images, self._source = folder, images, source
        names = {each.name for i in images.values() for side in (i.true, i.found) for each in side}
        self.classes: list[str] = natsorted(names)
        self._coco = instances.average_precision([*images.values()], self.classes, max_detections)

    @property
    def ap(self) -> float:
        """Mask AP, over the classes and IoU from 0.5 to 0.95, as pycocotools computes it."""
        return self.coco["AP"]

    @property
    def coco(self) -> dict[str, float]:
        """COCO's twelve figures, in the order of ``COCOeval.stats``, which has -1 for NaN."""
        precision, recall = self._coco
        sizes = list(enumerate(instances.SIZES))[1:]
        figures = {"AP": precision[:, 0], "AP50": precision[:, 0, 0], "AP75": precision[:, 0, 5]}
        figures |= {f"AP {size}": precision[:, at] for at, size in sizes}
        figures |= {name: recall[:, 0, :, at] for at, name in enumerate(("AR1", "AR10", "AR"))}
        figures |= {f"AR {size}": recall[:, at, :, -1] for at, size in sizes}
        return {name: _mean(values) for name, values in figures.items()}

    @property
    def pq(self) -> float:
        """Panoptic quality, averaged over the classes."""
        return _mean(self._panoptic[:, 0])

    @cached_property
    def _panoptic(self) -> np.ndarray:
        """PQ, SQ and RQ of each class."""
        listed, outcomes = self._folder.vocabulary.listed(), defaultdict(list)
        stuff = {each.name for each in listed.classes if not each.counted}
        for image in self._images.values():
            for name, iou in instances.panoptic_outcomes(
                image, self.min_score, stuff, has_void=listed.every_pixel
            ):
                outcomes[name].append(iou)
        qualities = np.full((len(self.classes), 3), np.nan)
        for row, name in zip(qualities, self.classes, strict=True):
            if ious := outcomes[name]:
                pairs = np.count_nonzero(ious)
                size = (len(ious) + pairs) / 2
                row[:] = sum(ious) / size, sum(ious) / pairs if pairs else np.nan, pairs / size
        return qualities

    @property
    def parents(self) -> float:
        """The share of matches whose wholes match too, of those where either side has a whole."""
        return _mean(self._has_right_whole.to_numpy())

    @cached_property
    def _has_right_whole(self) -> "pandas.Series":
        rows = self.matches
        is_part = rows["iou"].notna() & ((rows["whole"] != "") | (rows["predicted_whole"] != ""))
        return rows.loc[is_part, "right_whole"].astype(float)

    @cached_property
    def matches(self) -> "pandas.DataFrame":
        """A row for each true region, and for each prediction that matches none at IoU 0.5.

        ``outcome`` is "right", "missed", "extra", "duplicate", "wrong name" or "wrong whole".
        ``id`` is the true region's, or 0. ``name`` and ``predicted`` are the two classes, or
        "(nothing)". ``mask`` is the prediction's.
        """
        import pandas

        rows = [row for name, image in self._images.items() for row in self._rows(name, image)]
        table = pandas.DataFrame(rows, columns=[*_COLUMNS, "right_whole"])
        return table.astype({"id": int, "score": float, "iou": float, "right_whole": bool})

    def _rows(self, name: str, image: ImageInstances) -> Iterator[tuple[Any, ...]]:
        pairs, extras = image.pairs(self.min_score)
        by_true = {each.true: each for each in pairs}
        partner: dict[int | None, int | None] = {None: None} | {p.found: p.true for p in pairs}
        for place, true in enumerate(image.true):
            whole = _whole(true, image.true)
            if pair := by_true.get(place):
                found = image.found[pair.found]
                is_placed = partner.get(found.parent, -1) == true.parent
                outcome = "right" if is_placed else "wrong whole"
                outcome = outcome if found.name == true.name else "wrong name"
                said = found.name, outcome, found.score, pair.iou, whole, _whole(found, image.found)
                yield name, true.id, true.name, *said, found.mask, is_placed
            elif not true.crowd:
                yield (
                    name,
                    true.id,
                    true.name,
                    NOTHING,
                    "missed",
                    None,
                    None,
                    whole,
                    "",
                    None,
                    False,
                )
        doubled = {each.found: image.true[each.true] for each in reversed(image.overlaps)}
        for place in extras:
            found, twin = image.found[place], doubled.get(place)
            id, outcome = (twin.id, "duplicate") if twin and not twin.crowd else (0, "extra")
            guess = found.name, outcome, found.score, None, "", _whole(found, image.found)
            yield name, id, NOTHING, *guess, found.mask, False

    @property
    def mistakes(self) -> "pandas.DataFrame":
        """The rows of `matches` that are not right."""
        return self.matches[self.matches["outcome"] != "right"]

    @property
    def confusion(self) -> "pandas.DataFrame":
        """Counts of `matches`, with a row for each true class and a column for each predicted."""
        labels = [*self.classes, NOTHING]
        counts = self.matches.groupby(["name", "predicted"]).size().unstack(fill_value=0)
        return counts.reindex(index=labels, columns=labels, fill_value=0).rename_axis("true")

    @property
    def by_class(self) -> "pandas.DataFrame":
        """For each class: its true regions, AP, AP50, AP75, PQ, SQ, RQ and right parents."""
        import pandas

        precision, names = self._coco.precision[:, 0], self.matches["name"]
        table = pandas.DataFrame(index=pandas.Index(self.classes, name="name"))
        table["regions"] = names.value_counts().reindex(table.index, fill_value=0)
        table["AP"], table["AP50"], table["AP75"] = precision.mean(axis=1), *precision.T[[0, 5]]
        table[["PQ", "SQ", "RQ"]] = self._panoptic
        table["parents"] = self._has_right_whole.groupby(names).mean()
        return table

    def gallery(self, matches: "pandas.DataFrame | None" = None) -> "Gallery":
        """Crops with the true and the predicted outline. A click on one opens the editor there.

        Parameters
        ----------
        matches : DataFrame, optional
            Rows of `matches`. By default, the mistakes.
        """
        from scenetree.widgets.dataset.scores import gallery_of

        rows = self.mistakes if matches is None else matches
        if not set(_COLUMNS) <= set(getattr(rows, "columns", ())):
            raise SceneError("Give rows of Evaluation.matches.")
        return gallery_of(self._folder, rows, self._source)

    def plot(self) -> "ScoreTable":
        """Bars for each class, and the confusion matrix. A click on one opens those mistakes."""
        from scenetree.widgets.dataset.scores import ScoreTable

        return ScoreTable(self)

    def _ipython_display_(self) -> None:
        from IPython.display import display

        display(self.plot())

    def __repr__(self) -> str:
        counts = self.matches["outcome"].value_counts()
        figures = {"mask AP": self.ap, "PQ": self.pq, "right parents": self.parents}
        scores = ", ".join(f"{name} {v:.3f}" for name, v in figures.items() if not np.isnan(v))
        tally = ", ".join(f"{counts[kind]:,} {kind}" for kind in _OUTCOMES if kind in counts)
        head = f"<Evaluation of {counted(len(self._images), 'image')}: {scores}; {tally}>"
        return "\n".join([head, *repr(self.report).splitlines()[1:]])


def _whole(part: Instance, among: list[Instance]) -> str:
    return "" if part.parent is None else among[part.parent].name or "unnamed"


def _mean(values: np.ndarray) -> float:
    known = values[~np.isnan(values)]
    return float(known.mean()) if known.size else np.nan

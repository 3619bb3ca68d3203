"""The result of a benchmark."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from scenetree._support.errors import FileError, SceneError
from scenetree._support.files import write_atomically
from scenetree.bench.boundaries import tables
from scenetree.bench.boundaries.measures import Counts
from scenetree.bench.boundaries.pairing import Pair, fits
from scenetree.bench.boundaries.records import VERSION, ImageScore, SavedReport
from scenetree.bench.boundaries.residual import Residual, Residuals
from scenetree.bench.boundaries.settings import REGION_TREE, Settings
from scenetree.scene.native import read_bytes

if TYPE_CHECKING:
    import pandas

    from scenetree.widgets.plots.benchmark import BenchmarkFigures
    from scenetree.widgets.plots.explorer import Explorer


def _score(name: str, meaning: str) -> Any:
    return property(lambda report: report.scores.get(name), doc=meaning)


class Report:
    """The scores of one method on a set of images, as :func:`evaluate` returns them.

    A score that the inputs do not allow is None. ``scores`` has all that there are.

    Attributes
    ----------
    name, protocol : str
        The method's name, and ``"BSDS"`` or ``"region tree"``.
    names : list of str
        The images'.
    thresholds : array
    """

    ods = _score("ods", "The best F at one threshold for all images.")
    threshold = _score("threshold", "The threshold of the ODS.")
    precision = _score("precision", "The precision of the ODS.")
    recall = _score("recall", "The recall of the ODS.")
    ois = _score("ois", "F with each image at its own best threshold.")
    ap = _score("ap", "Average precision.")
    order = _score("order", "1 if objects come out before their parts, 0.5 if in no order.")
    covering = _score("covering", "Segmentation covering, at its best threshold for all images.")
    rand = _score("rand", "The Rand index, at its best threshold for all images.")
    voi = _score("voi", "Variation of information in bits, at its best threshold for all images.")
    figure_ground = _score("figure_ground", "The share of occlusions with the right side nearer.")

    def __init__(
        self, records: Sequence[ImageScore], settings: Settings, name: str, pairs: Iterable[Pair]
    ) -> None:
        if not records:
            raise SceneError("A report needs at least one image.")
        first = records[0]
        for record in records:
            if _kind(record) != _kind(first):
                raise SceneError(
                    f"Images {first.name} ({_kind(first)}) and {record.name} ({_kind(record)}) "
                    "cannot be scored together."
                )
        self.records, self.settings, self.name = list(records), settings, name
        self.names = [record.name for record in records]
        self.protocol = first.protocol
        self.thresholds = (
            np.arange(1.0, len(first.machine) + 1) if first.numbered else settings.cuts
        )
        if len(self.thresholds) != len(first.machine):
            raise SceneError("The counts do not fit the number of thresholds.")
        self.counts = Counts.of(records)
        self._pairs = {pair.name: pair for pair in pairs}

    @cached_property
    def scores(self) -> dict[str, float]:
        """Every score by name. Those ending in ``_ois`` take each image's best threshold."""
        return self.counts.measure(self.thresholds)

    @property
    def has_levels(self) -> bool:
        """Whether the truths were region trees."""
        return self.protocol == REGION_TREE

    @property
    def notes(self) -> list[str]:
        """What was changed or left out on the way."""
        counted = sum((Counter(record.notes) for record in self.records), Counter[str]())
        notes = [f"{count:,} {what}" for what, count in counted.items()]
        for field, what in (("regions", "region scores"), ("sides", "figure/ground accuracy")):
            lacking = [record.name for record in self.records if not getattr(record, field)]
            if 0 < len(lacking) < len(self):
                notes.append(f"no {what}, since {len(lacking)} images lack them: {lacking[0]} …")
        return notes

    @property
    def curve(self) -> "pandas.DataFrame":
        """A row for each threshold: precision, recall, F, recall by level and region scores."""
        return tables.curve(self)

    @property
    def images(self) -> "pandas.DataFrame":
        """A row for each image, with its scores at its own best threshold."""
        return tables.images(self)

    @property
    def levels(self) -> "pandas.DataFrame":
        """True pixels and recall at the ODS, by level and for figure/ground and object/part."""
        return tables.levels(self)

    def summary(self) -> dict[str, Any]:
        """The scores, with how they were obtained, as plain values."""
        head = {"name": self.name, "protocol": self.protocol, "images": len(self)}
        summary: dict[str, Any] = head | self.scores
        if self.has_levels:
            summary.setdefault("order", None)
            summary["levels"] = tables.level_rows(self)
        return summary | {"settings": msgspec.to_builtins(self.settings), "notes": self.notes}

    def subset(
        self, which: str | Iterable[str] | Callable[[str], bool], name: str | None = None
    ) -> "Report":
        """The report on some of the images.

        Parameters
        ----------
        which : str, list of str or callable
            A pattern such as ``"portrait*"``, the images' names, or a test of a name.
        name : str, optional
            Its name in figures.
        """
        if isinstance(which, str):
            chosen = {each for each in self.names if fits(each, which)}
            name = name or f"{self.name}, {which}"
        else:
            chosen = set(filter(which, self.names) if callable(which) else which)
        if unknown := chosen - set(self.names):
            raise SceneError(f"The report has no image named {min(map(repr, unknown))}.")
        if not chosen:
            raise SceneError(f"No image fits. They have names such as {self.names[0]!r}.")
        records = [record for record in self.records if record.name in chosen]
        name = name or f"{self.name}, {len(records)} images"
        return Report(records, self.settings, name, self._pairs.values())

    def bootstrap(
        self,
        samples: int = 1000,
        *,
        confidence: float = 0.95,
        against: "Report | None" = None,
        seed: int = 0,
    ) -> "pandas.DataFrame":
        """Percentile intervals of the scores, from resampling the images.

        Parameters
        ----------
        samples, seed : int
            How many resamples, and the seed that draws them.
        confidence : float
            The share of resamples that an interval holds.
        against : Report, optional
            Another method on the same images. The intervals are then those of the differences.
        """
        return tables.intervals(self, against, samples, confidence, seed)

    def residual(self, image: str | int, threshold: float | None = None) -> Residual:
        """The picture of one image's errors.

        Parameters
        ----------
        image : str or int
            Its name or its number.
        threshold : float, optional
            By default, the image's own best.
        """
        if not isinstance(image, str) and image not in range(-len(self), len(self)):
            raise SceneError(f"The report has {len(self)} images, so none is number {image!r}.")
        name = image if isinstance(image, str) else self.names[image]
        best = float(self.thresholds[self.subset([name]).counts.best_step])
        return self.residuals(name).at(best if threshold is None else threshold)

    def residuals(self, name: str) -> Residuals:
        """Load one image for its residuals at several thresholds.

        :meta private:
        """
        if name not in self._pairs:
            raise SceneError(f"The report does not have the prediction and truth of {name}.")
        return Residuals(self._pairs[name], self.settings)

    def plot(self, *others: "Report") -> "BenchmarkFigures":
        """Precision and recall, recovery by level and strength by level, with `others` overlaid."""
        from scenetree.widgets.plots.benchmark import BenchmarkFigures

        return BenchmarkFigures([self, *others])

    def explore(self, *others: "Report") -> "Explorer":
        """The figures, each image's score and its residual, linked by a threshold slider.

        A menu changes to one of the `others`.
        """
        from scenetree.widgets.plots.explorer import Explorer

        return Explorer([self, *others])

    def save(self, path: str | PathLike[str]) -> None:
        """Write the report to `path` as JSON. Only another report is ever replaced."""
        path = Path(path).expanduser()
        files = {
            name: [
                str(each)
                for each in (pair.prediction, pair.truth, pair.image)
                if isinstance(each, Path)
            ]
            for name in self.names
            if (pair := self._pairs.get(name))
            and isinstance(pair.prediction, Path)
            and isinstance(pair.truth, Path)
        }
        saved = SavedReport(
            format="scenetree report",
            version=VERSION,
            name=self.name,
            settings=self.settings,
            scores=self.records,
            files=files,
        )
        if path.is_file() and path.stat().st_size:
            try:
                Report.load(path)
            except FileError as error:
                raise FileError(f"{error} It was not overwritten.") from None
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, json.dumps(msgspec.to_builtins(saved)).encode())
        except OSError as error:
            raise FileError(f"Cannot write {path}: {error.strerror}.") from error

    @classmethod
    def load(cls, path: str | PathLike[str]) -> "Report":
        """Read the report saved at `path`. Its residuals need the scored files where they were."""
        content = read_bytes(Path(path).expanduser())
        try:
            plain = json.loads(content)
            if isinstance(plain, dict) and plain.get("version", VERSION) != VERSION:
                raise SceneError(f"it has version {plain['version']}, not {VERSION}")
            saved = msgspec.convert(plain, SavedReport)
            pairs = [Pair(name, *map(Path, files)) for name, files in saved.files.items()]
            return cls(saved.scores, saved.settings, saved.name, pairs)
        except (ValueError, RecursionError, msgspec.MsgspecError, SceneError) as error:
            raise FileError(f"{path} is not a report that scenetree can read: {error}.") from None

    def __len__(self) -> int:
        return len(self.records)

    def __repr__(self) -> str:
        return tables.as_text(self)

    def _repr_html_(self) -> str:
        return tables.as_html(self)


def _kind(record: ImageScore) -> str:
    steps = "segmentations" if record.numbered else "thresholds"
    return f"{record.protocol} protocol, {len(record.machine)} {steps}"

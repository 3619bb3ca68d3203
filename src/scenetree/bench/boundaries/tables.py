"""A report as tables and as text."""

from html import escape
from typing import TYPE_CHECKING, Any

import numpy as np

from scenetree._support.errors import SceneError, printable
from scenetree.bench.boundaries.measures import AGREEMENTS, REGION_SCORES, f_measure
from scenetree.formats.report import counted

if TYPE_CHECKING:
    import pandas

    from scenetree.bench.boundaries.report import Report


def recall_by_class(report: "Report") -> dict[str, tuple[int, np.ndarray]]:
    """The number of true pixels and the recall at each threshold, for each class that has any."""
    if not report.has_levels:
        return {}
    true, recalled = report.counts.true.sum(0), report.counts.recalled.sum(0)
    classes = {f"level {at + 1}": (true[at], recalled[:, at]) for at in range(len(true))}
    for at, kind in enumerate(["figure/ground", "object/part"]):
        classes[kind] = true[:, at], recalled[:, :, at]
    return {
        name: (int(pixels.sum()), found.sum(1) / pixels.sum())
        for name, (pixels, found) in classes.items()
        if pixels.any()
    }


def level_rows(report: "Report") -> dict[str, dict[str, Any]]:
    return {
        name: {"pixels": pixels, "recall": float(np.interp(report.threshold, report.thresholds, r))}
        for name, (pixels, r) in recall_by_class(report).items()
    }


def levels(report: "Report") -> "pandas.DataFrame":
    import pandas

    return pandas.DataFrame.from_dict(level_rows(report), "index", columns=["pixels", "recall"])


def curve(report: "Report") -> "pandas.DataFrame":
    import pandas

    precision, recall = report.counts.precision, report.counts.recall
    columns = {"precision": precision, "recall": recall, "f": f_measure(precision, recall)}
    columns |= {name: recall for name, (_, recall) in recall_by_class(report).items()}
    if (regions := report.counts.region_curves) is not None:
        columns |= dict(zip(REGION_SCORES, regions, strict=True))
    return pandas.DataFrame(columns, pandas.Index(report.thresholds, name="threshold"))


def images(report: "Report") -> "pandas.DataFrame":
    import pandas

    rows = [report.counts.take([at]).measure(report.thresholds) for at in range(len(report))]
    table = pandas.DataFrame(rows, pandas.Index(report.names, name="image"))
    repeated = [column for column in table if column.endswith("ois")]
    return table.drop(columns=repeated).rename(columns={"ods": "f"})


def intervals(
    report: "Report", other: "Report | None", samples: int, confidence: float, seed: int
) -> "pandas.DataFrame":
    import pandas

    if samples < 1 or not 0 < confidence < 1:
        raise SceneError("A bootstrap takes 1 or more samples, and a confidence between 0 and 1.")
    if other is not None and sorted(getattr(other, "names", ())) != sorted(report.names):
        raise SceneError("against= takes another report on the same images.")
    draws = np.random.default_rng(seed).integers(len(report), size=(samples, len(report)))

    def measured(method: "Report") -> "pandas.DataFrame":
        counts = method.counts.take(pandas.Index(method.names).get_indexer(report.names))
        resampled = [counts.take(draw).measure(method.thresholds) for draw in draws]
        return pandas.DataFrame([method.scores, *resampled])

    scores = measured(report)
    if other is not None:
        scores = (scores - measured(other))[list(scores)].dropna(axis=1, how="all")
    low, high = (scores[1:].quantile(0.5 + side * confidence / 2) for side in (-1, 1))
    return pandas.DataFrame({"score": scores.iloc[0], "low": low, "high": high})


def _lines(report: "Report") -> list[tuple[str, str, str]]:
    """A title, a value and a remark for each score."""
    scores = report.scores
    step = "segmentation" if report.records[0].numbered else "threshold"
    at = f"precision {report.precision:.4f}, recall {report.recall:.4f}"
    remarks = {
        "ods": ("ODS", f"{at}, {step} {report.threshold:.3g}"),
        "ois": ("OIS", ""),
        "ap": ("AP", ""),
        "order": ("Order", "1 if objects come before parts, 0.5 if in no order"),
    }
    for name, title in zip(REGION_SCORES, ("Covering", "Rand index", "VoI"), strict=True):
        remarks[name] = title, f"{scores.get(name + '_ois', 0):.4f} at each image's best {step}"
    undecided = scores.get("figure_ground_undecided", 0)
    remarks["figure_ground"] = "Figure/ground accuracy", f"{undecided:.4f} undecided"
    remarks |= {f"same_{what}": (f"Agreement on {what}", "") for what in AGREEMENTS}
    lines = [
        (title, f"{scores[name]:.4f}", remark)
        for name, (title, remark) in remarks.items()
        if name in scores
    ]
    return lines + [
        (f"Recall, {name}", f"{row['recall']:.4f}", f"of {row['pixels']:,} pixels")
        for name, row in level_rows(report).items()
    ]


def _heading(report: "Report") -> str:
    suppressed = ", after non-maximum suppression" * bool(report.settings.nms)
    method = f"{report.protocol} protocol, tolerance {report.settings.tolerance:g}{suppressed}"
    return f"{report.name}: {counted(len(report), 'image')}, {method}"


def as_text(report: "Report") -> str:
    lines = _lines(report)
    width = max(len(title) for title, _, _ in lines)
    rows = [f"  {title:{width}}  {value}  {remark}".rstrip() for title, value, remark in lines]
    notes = [f"Note: {note}" for note in report.notes]
    return "\n".join(map(printable, [_heading(report), *rows, *notes]))


def as_html(report: "Report") -> str:
    left = 'style="text-align:left"'
    rows = "".join(
        f"<tr><th {left}>{title}</th><td>{value}</td><td {left}>{remark}</td></tr>"
        for title, value, remark in _lines(report)
    )
    notes = "".join(f"<p>Note: {escape(printable(note))}</p>" for note in report.notes)
    table = f'<table style="margin-left:0">{rows}</table>'
    heading = f"<b>{escape(printable(_heading(report)))}</b>"
    return f'<div class="tex2jax_ignore mathjax_ignore">{heading}{table}{notes}</div>'

"""What a check has found, in a notebook: a click on a mistake opens the editor there."""

import re
from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING

import ipywidgets
import pandas

from scenetree._support.errors import printable
from scenetree.dataset.mistakes import Mistake
from scenetree.scene.tree import ROOT
from scenetree.widgets.dataset.gallery import Gallery
from scenetree.widgets.still import Still

if TYPE_CHECKING:
    from PIL import Image

    from scenetree.dataset.findings import Findings

_MOST_PROBLEMS = 200


class FindingsView(Still, ipywidgets.VBox):
    """The problems with files as text, then the mistakes as crops. Get it from `Findings.view`.

    Attributes
    ----------
    gallery : Gallery
        Of the kind that is chosen. Its ``editor`` is there once a crop has been clicked.
    """

    children: Sequence[ipywidgets.Widget]

    def __init__(self, findings: "Findings") -> None:
        self._findings = findings
        kinds = [each.kind for each in findings.mistakes]
        options = [(f"{kind} ({kinds.count(kind):,})", kind) for kind in dict.fromkeys(kinds)]
        self._kind = ipywidgets.Dropdown(
            options=[("Every kind", ""), *options],
            description="Show",
            style={"description_width": "initial"},
            layout={"width": "200px", "margin": "2px 4px", "display": None if kinds else "none"},
        )
        self._kind.observe(lambda _: self._show(), "value")
        self._text = ipywidgets.HTML(_html(findings), layout={"margin": "0 4px"})
        self._text.add_class("tex2jax_ignore").add_class("mathjax_ignore")
        super().__init__()
        self._show()

    def _show(self) -> None:
        findings, former = self._findings, self.children[2:]
        shown = [each for each in findings.mistakes if self._kind.value in ("", each.kind)]

        def decide(index: int, is_dismissed: bool) -> None:
            (findings.dismiss if is_dismissed else findings.restore)(shown[index])
            self._text.value = _html(findings)

        self.gallery = Gallery(findings.folder, _rows(shown), noun="finding", on_dismissed=decide)
        self.children = [self._text, self._kind, self.gallery]
        for gallery in former:
            gallery.close()

    def still(self) -> "Image.Image | None":
        """Its first crops as a picture."""
        return self.gallery.still()

    def close(self) -> None:
        for child in self.children:
            child.close()
        super().close()

    def __repr__(self) -> str:
        return repr(self._findings)


def _rows(mistakes: list[Mistake]) -> pandas.DataFrame:
    return pandas.DataFrame(
        {
            "image": [each.image for each in mistakes],
            "id": [each.region or ROOT for each in mistakes],
            "name": [each.name for each in mistakes],
            "caption": [f"{m.kind.capitalize()}, {m.weight:.0%}. {m.message}" for m in mistakes],
            "mask": pandas.Series([None if m.region else m.mask for m in mistakes], dtype=object),
            "score": [each.weight for each in mistakes],
            "source": "the check",
            "whole": [each.whole for each in mistakes],
        }
    )


def _html(findings: "Findings") -> str:
    def line(text: str, kind: str = "") -> str:
        shown = re.sub("`(scenetree [^`]*)`", r"<code>\1</code>", escape(printable(text)))
        return f"<div><b>{escape(kind)}</b> {shown}</div>"

    lines = [line(text, f"{kind}:") for kind, text in findings.problems[:_MOST_PROBLEMS]]
    if more := len(findings.problems[_MOST_PROBLEMS:]):
        lines.append(line(f"and {more:,} more, in .problems"))
    lines += [line(text, "not checked:") for text in findings.left_out]
    return (
        f'<div style="line-height: 1.6">{line("", findings.summary)}'
        f'<div style="max-height: 16em; overflow: auto">{"".join(lines)}</div></div>'
    )

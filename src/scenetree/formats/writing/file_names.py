"""Images' names as the names of an export's files."""

import re
from collections.abc import Iterable, Iterator

from scenetree.formats.reading.paths import path_parts, safe_name
from scenetree.formats.reading.photos import fold, is_photo
from scenetree.formats.report import Report
from scenetree.formats.writing.selection import stem_of

# What would break a line or XML, what is not Unicode, and dots that would hide a file.
_UNFIT = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
_HIDING_DOT = re.compile(r"(?<![^/])\.")


def file_names(
    stated: Iterable[str], suffix: str | None, by_stem: bool, report: Report
) -> Iterator[str]:
    """A photo's relative path for each name, all different on any file system.

    They end in `suffix` if there is one. `by_stem` says that even their stems must differ.
    """
    uses: dict[str, int] = {}
    for given in stated:
        name = _UNFIT.sub("_", given)
        name = _HIDING_DOT.sub("_", safe_name(name)) if path_parts(name) else "_"
        report.lose("images renamed, since their names do not suit a file", name != given)
        name = name if is_photo(name) else name + ".png"
        unique = stem = stem_of(name)
        ending = suffix or name[len(stem) :]
        while (taken := fold(unique if by_stem else unique + ending)) in uses:
            uses[taken] += 1
            unique = f"{stem}_{uses[taken]}"
        uses[taken] = 1
        report.lose("images renamed to keep their files apart", unique != stem)
        yield unique + ending

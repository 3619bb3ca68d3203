"""Images' names as the names of an export's files."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from scenetree.formats.reading.paths import path_parts, safe_name
from scenetree.formats.reading.photos import fold, is_photo
from scenetree.formats.report import Report
from scenetree.formats.splits import split_named
from scenetree.formats.writing.selection import stem_of

# What would break a line or XML, what is not Unicode, and dots that would hide a file.
_UNFIT = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]")
_HIDING_DOT = re.compile(r"(?<![^/])\.")


def file_names(images: Iterable[tuple[str, str]], writer: Any, report: Report) -> Iterator[str]:
    """A photo's relative path for each name and subset, so that no two files collide anywhere."""
    uses: dict[str, int] = {}
    has_own_files = bool(writer.paths("", ""))
    photo_suffix = getattr(writer, "photo_suffix", str)
    for given, subset in images:
        name = _UNFIT.sub("_", given)
        name = _HIDING_DOT.sub("_", safe_name(name)) if path_parts(name) else "_"
        report.lose("images renamed, since their names do not suit a file", name != given)
        # The layout gives the subset its own folder.
        folder, _, rest = name.partition("/")
        name = rest if rest and subset and split_named(folder) == subset else name
        name = name if is_photo(name) else name + ".png"
        unique = stem = stem_of(name)
        ending = photo_suffix(name[len(stem) :])
        while True:
            taken = fold(writer.photo_path(unique if has_own_files else unique + ending, subset))
            if taken not in uses:
                break
            uses[taken] += 1
            unique = f"{stem}_{uses[taken]}"
        uses[taken] = 1
        report.lose("images renamed to keep their files apart", unique != stem)
        yield unique + ending

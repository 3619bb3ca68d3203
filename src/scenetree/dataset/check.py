"""Find what is wrong in a folder: damaged files, missing images and near-duplicate names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Executor
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from scenetree._support.checkpoint import Checkpoint
from scenetree._support.errors import printable
from scenetree._support.jobs import run_jobs
from scenetree.dataset.exporting import resized
from scenetree.dataset.table import Contents
from scenetree.formats.reading.photos import files_under, fold
from scenetree.formats.report import counted
from scenetree.images.reading import image_shape, open_image
from scenetree.scene.mask import Shape
from scenetree.storage.folder import LABELS_FILE, Folder

_SHORTEST_WITH_TYPO = 4
_LONGEST_WITH_TYPO = 64
# A slip of the keyboard is rare beside the name that was meant; "house" and "horse" need not be.
_TYPO_RARITY = 3
_CONFLICT_COPY = re.compile(r".+\.conflict-[\dT-]+\.json")


class Problem(NamedTuple):
    kind: str
    message: str


@dataclass(repr=False)
class Findings:
    """The problems of a folder. False if there are none.

    Attributes
    ----------
    images : int
        How many were checked.
    problems : list of (kind, message)
    """

    images: int
    problems: list[Problem]

    def __bool__(self) -> bool:
        return bool(self.problems)

    def __repr__(self) -> str:
        total = counted(len(self.problems), "problem") if self else "no problems"
        lines = [printable(f"{kind}: {message}") for kind, message in self.problems]
        return "\n".join([*lines, f"{counted(self.images, 'image')}, {total}"])


def check(
    folder: Folder, names: list[str], contents: Contents, executor: Executor | None, progress: bool
) -> Findings:
    summaries = [contents.summaries[name] for name in names if name in contents.summaries]
    problems = [Problem("damaged annotation", each.damage) for each in summaries if each.damage]
    problems += _odd_images(folder, names, contents, executor, progress)
    problems += [
        Problem("conflict", f"{path} holds edits that were never merged.")
        for path in files_under(folder.annotations, (".json",))
        if _CONFLICT_COPY.fullmatch(path.name)
    ]
    problems += _clashing_files(names)
    uses = Counter(name for summary in summaries for name in summary.names if name)
    problems += _odd_labels(uses, folder.preset_labels())
    return Findings(len(names), problems)


def _odd_images(
    folder: Folder, names: list[str], contents: Contents, executor: Executor | None, progress: bool
) -> Iterator[Problem]:
    paths = {name: folder.image_path(name) for name in names}
    checkpoint = Checkpoint(("check", folder.root), {n: [p] for n, p in paths.items()}, Shape)
    unread = {path: name for name, path in paths.items() if name not in checkpoint.results}
    title = "Checking" if progress else None
    for outcome in run_jobs(_shape, unread, executor=executor, progress=title, chunk_size=None):
        name = unread[outcome.item]
        if outcome.error is None:
            checkpoint.add(name, outcome.result)
        elif outcome.item.exists():
            yield Problem("damaged image", outcome.error)
        else:
            yield Problem("missing image", f"{name} has annotations, but is not there.")
    checkpoint.discard()
    for name, shape in checkpoint.results.items():
        summary = contents.summaries.get(name)
        if summary and not summary.damage and shape != (drawn := (summary.height, summary.width)):
            yield Problem("resized image", resized(name, shape, drawn))


def _shape(path: Path) -> Shape:
    """Only decoding shows that a file was cut short. A JPEG need not be decoded at full size."""
    with open_image(path) as image:
        image.draft("L", (1, 1))
        image.load()
    return image_shape(path)


def _clashing_files(names: list[str]) -> Iterator[Problem]:
    first: dict[str, str] = {}
    for name in names:
        if (other := first.setdefault(fold(name), name)) != name:
            message = f"{other} and {name} would be one file on Windows or macOS."
            yield Problem("similar file names", message)


def _odd_labels(uses: Counter[str], presets: list[str]) -> Iterator[Problem]:
    for one, other in similar_labels(uses, presets):
        counts = (f"{name!r} ({counted(uses[name], 'region')})" for name in (one, other))
        yield Problem("similar labels", " and ".join(counts))
    for name in sorted(uses.keys() - presets) if presets else []:
        message = f"{name!r} ({counted(uses[name], 'region')}) is not in {LABELS_FILE}."
        yield Problem("unlisted label", message)


def similar_labels(uses: Counter[str], presets: list[str]) -> list[tuple[str, str]]:
    """Pairs that differ in case, accents, spacing or a plural, or by one slip of the keyboard."""
    listed = set(presets)
    by_spelling: dict[str, list[str]] = {}
    for name in sorted(uses.keys() | listed, key=lambda name: (-uses[name], name)):
        by_spelling.setdefault(_plain(name), []).append(name)
    pairs = {(usual, other) for usual, *others in by_spelling.values() for other in others}
    pairs |= {
        (names[0], plurals[0])
        for plain, names in by_spelling.items()
        for ending in ("s", "es")
        if (plurals := by_spelling.get(plain + ending))
    }

    # Two words are one slip apart when dropping at most a letter from each makes them equal.
    by_remnant: dict[str, list[str]] = {}
    for plain, (usual, *_) in by_spelling.items():
        if _SHORTEST_WITH_TYPO <= len(plain) <= _LONGEST_WITH_TYPO:
            places = (at for at in range(1, len(plain)) if plain[at].isalpha())
            for remnant in {plain, *(plain[:at] + plain[at + 1 :] for at in places)}:
                by_remnant.setdefault(remnant, []).append(usual)
    for names in by_remnant.values():
        pairs |= {
            (usual, rare)
            for usual, rare in combinations(names, 2)
            if uses[usual] >= _TYPO_RARITY * uses[rare] or (usual in listed) != (rare in listed)
            if (rare, usual) not in pairs
        }
    return sorted(pair for pair in pairs if not listed.issuperset(pair))


def _plain(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name).casefold()
    return re.sub(r"[\s_\-.\u0300-\u036f]", "", letters) or letters

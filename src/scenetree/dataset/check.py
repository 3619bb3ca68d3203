"""A folder's problems: damaged files, missing or wrong photos, and near-duplicate names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Executor
from functools import partial
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from scenetree._support.checkpoint import Checkpoint
from scenetree._support.errors import FileError, SceneError
from scenetree._support.jobs import run_jobs
from scenetree.dataset.findings import Findings, Problem, add_mistakes
from scenetree.dataset.table import RegionTable, Summary
from scenetree.formats.reading.photos import fold
from scenetree.formats.report import counted
from scenetree.images.display import Display
from scenetree.images.reading import image_shape, read_picture
from scenetree.learning.knowledge_file import knowledge_problems
from scenetree.learning.learner import Place
from scenetree.scene.mask import Shape
from scenetree.storage.class_list import ClassList
from scenetree.storage.folder import Folder
from scenetree.storage.pairing import (
    PAIR_AGAIN,
    is_its_photo,
    originals,
    resized_message,
    wrong_photo_message,
)
from scenetree.storage.scene_files import Saved

_SHORTEST_WITH_TYPO = 4
_LONGEST_WITH_TYPO = 64
# A slip of the keyboard is rare beside the name that was meant; "house" and "horse" need not be.
_TYPO_RARITY = 3


def check(
    folder: Folder,
    names: list[str],
    saved: dict[str, Saved],
    contents: RegionTable,
    knowledge: Place | bool,
    executor: Executor | None,
    progress: bool,
) -> Findings:
    if not folder.annotations.is_dir():
        raise FileError(f"There is no folder of annotations {folder.annotations}.")
    summaries = [contents.summaries[name] for name in names if name in contents.summaries]
    problems = [Problem("damaged annotation", each.damage) for each in summaries if each.damage]
    problems += _odd_images(folder, names, contents, executor, progress)
    problems += [
        Problem("passed over", f"{name} cannot be opened, so it is not among the images.")
        for name in folder.passed_over
    ]
    problems += [
        Problem("conflict", f"{folder.annotations / name} holds edits that were never merged.")
        for name in folder.undecided
    ]
    problems += _clashing_files(names)
    problems += [Problem("damaged lesson", text) for text in knowledge_problems(folder.annotations)]
    try:
        classes, presets = folder.vocabulary.listed(), folder.vocabulary.presets
    except SceneError as error:
        problems.append(Problem("damaged class list", str(error)))
        classes, presets = ClassList(), []
    uses = Counter(name for summary in summaries for name in summary.names if name)
    # An export lists every name in use, so only a list that a person chose says what is meant.
    problems += _odd_labels(uses, list(classes.by_name) if classes.closed or presets else [])
    findings = Findings(len(names), problems, folder)
    annotated = {name: saved[name] for name in names if name in saved}
    add_mistakes(findings, annotated, contents, classes, knowledge, executor, progress)
    return findings


class _Pair(NamedTuple):
    name: str
    photo: Path
    fingerprint: str | None


def _odd_images(
    folder: Folder,
    names: list[str],
    contents: RegionTable,
    executor: Executor | None,
    progress: bool,
) -> Iterator[Problem]:
    summaries = {name: contents.summaries.get(name) or Summary(name) for name in names}
    pairs = {
        name: _Pair(name, folder.image_path(name), s.fingerprint if s.names or s.done else None)
        for name, s in summaries.items()
    }
    checkpoint = Checkpoint(("check", folder.root), pairs, tuple[Shape, bool])
    root = folder.photos_to_search
    for outcome in run_jobs(
        partial(_examine, root=root),
        [pair for name, pair in pairs.items() if name not in checkpoint.results],
        executor=executor,
        progress="Checking" if progress else None,
        chunk_size=None,
    ):
        name, photo, mark = outcome.item
        if outcome.error is None:
            checkpoint.add(name, outcome.result)
        elif photo.exists():
            yield Problem("damaged image", outcome.error)
        else:
            found = originals(mark, root) if mark and root else []
            advice = f" It is now {found[0]}. {PAIR_AGAIN}." if found else ""
            yield Problem("missing image", f"{name} has annotations, but is not there.{advice}")
    checkpoint.discard()
    for name, (shape, is_own) in checkpoint.results.items():
        summary, path = summaries[name], folder.annotation_path(name)
        mark, drawn = pairs[name].fingerprint, (summary.height, summary.width)
        is_resized = summary.height and shape != drawn
        if mark and not is_own and (not is_resized or (root and originals(mark, root))):
            yield Problem("wrong photo", wrong_photo_message(mark, path, pairs[name].photo, root))
        elif is_resized:
            yield Problem("resized image", resized_message(name, shape, path, drawn))


def _examine(pair: _Pair, root: Path | None) -> tuple[Shape, bool]:
    """A photo's size, and whether it is the annotation's own."""
    # Only decoding shows that a file was cut short. A JPEG need not be decoded at full size.
    read_picture(pair.photo, Display(), least_scale=1 / 8)
    is_own = not pair.fingerprint or is_its_photo(pair.fingerprint, pair.photo, root)
    return image_shape(pair.photo), is_own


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
        message = f"{name!r} ({counted(uses[name], 'region')}) is not among the classes."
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

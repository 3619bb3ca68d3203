"""The result of a check: problems with files, and the ranked mistakes of the annotations."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from scenetree._support.errors import FileError, SceneError, printable
from scenetree._support.files import file_stamp
from scenetree._support.jobs import failure_lines
from scenetree.dataset.mistakes import LEAST_WEIGHT, PROBABLE, Mistake, set_dismissed
from scenetree.dataset.table import RegionTable
from scenetree.formats.report import counted
from scenetree.learning.learner import Learner, Place
from scenetree.scene import review
from scenetree.scene.tree import Tree
from scenetree.storage.class_list import ClassList
from scenetree.storage.folder import Folder
from scenetree.storage.scene_files import Saved, read_document

if TYPE_CHECKING:
    import pandas

    from scenetree.widgets.dataset.findings import FindingsView

_MOST_PRINTED = 30


class Problem(NamedTuple):
    kind: str
    message: str


@dataclass(repr=False)
class Findings:
    """What `Dataset.check` has found. False if there is no problem and no mistake of weight 0.5.

    Attributes
    ----------
    images : int
        How many were checked.
    problems : list of (kind, message)
        With files and with the names of classes.
    mistakes, dismissed : list of Mistake
        In the annotations, the surest first.
    left_out : list of str
        What could not be looked for, and why.
    """

    images: int
    problems: list[Problem]
    folder: Folder = field(compare=False)
    mistakes: list[Mistake] = field(default_factory=list)
    dismissed: list[Mistake] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)

    def dismiss(self, mistakes: Mistake | Iterable[Mistake]) -> None:
        """Say that some of `mistakes` are none. That is kept in their images' annotation files."""
        self._decide(mistakes, is_dismissed=True)

    def restore(self, mistakes: Mistake | Iterable[Mistake]) -> None:
        """Have some of `dismissed` reported again."""
        self._decide(mistakes, is_dismissed=False)

    def _decide(self, mistakes: Mistake | Iterable[Mistake], *, is_dismissed: bool) -> None:
        chosen = list(mistakes) if isinstance(mistakes, Iterable) else [mistakes]
        if odd := [each for each in chosen if not isinstance(each, Mistake)]:
            raise SceneError(f"Give some of the findings' mistakes, not {odd[0]!r}.")
        set_dismissed(self.folder, chosen, is_dismissed)
        codes, were = ({each.code for each in some} for some in (chosen, self.dismissed))
        gone = were | codes if is_dismissed else were - codes
        self._rank(self.mistakes + self.dismissed, lambda each: each.code in gone)

    def _rank(self, found: list[Mistake], is_dismissed: Callable[[Mistake], bool]) -> None:
        lists: dict[bool, list[Mistake]] = {False: [], True: []}
        for each in found:
            lists[is_dismissed(each)].append(each)
        self.mistakes, self.dismissed = (
            sorted(some, key=lambda each: (-each.weight, each.image, each.box))
            for some in lists.values()
        )

    def to_dataframe(self) -> "pandas.DataFrame":
        """One row for each of `mistakes`."""
        import pandas

        columns = ["kind", "weight", "image", "region", "name", "message"]
        rows = [[*(getattr(m, column) for column in columns), *m.box] for m in self.mistakes]
        table = pandas.DataFrame(rows, columns=[*columns, "top", "left", "bottom", "right"])
        return table.astype({"region": "Int64"})

    def view(self) -> "FindingsView":
        """What a notebook shows of them. A click on a crop opens the editor there."""
        from scenetree.widgets.dataset.findings import FindingsView

        return FindingsView(self)

    def _repr_mimebundle_(self, **options: Any) -> Any:
        bundle, metadata = self.view()._repr_mimebundle_(**options) if self.mistakes else ({}, {})
        return bundle | {"text/plain": repr(self)}, metadata

    @property
    def summary(self) -> str:
        """:meta private:"""
        probable = sum(each.weight >= PROBABLE for each in self.mistakes)
        counts = [
            counted(self.images, "image"),
            counted(len(self.problems), "problem") if self.problems else "no problems",
            probable and counted(probable, "probable mistake"),
            (rest := len(self.mistakes) - probable) and counted(rest, "doubt"),
            self.dismissed and f"{len(self.dismissed):,} dismissed",
        ]
        return ", ".join(str(each) for each in counts if each)

    def text(self, most: int | None) -> str:
        """:meta private:"""
        lines = [printable(f"{kind}: {message}") for kind, message in self.problems]
        lines += map(repr, shown := self.mistakes[:most])
        if more := len(self.mistakes) - len(shown):
            lines.append(f"and {more:,} more, in .mistakes or with --all")
        lines += (printable(f"not checked: {each}") for each in self.left_out)
        return "\n".join([*lines, self.summary])

    def __bool__(self) -> bool:
        return bool(self.problems) or any(each.weight >= PROBABLE for each in self.mistakes)

    def __repr__(self) -> str:
        return self.text(_MOST_PRINTED)


def add_mistakes(
    findings: Findings,
    saved: dict[str, Saved],
    contents: RegionTable,
    classes: ClassList,
    knowledge: Place | bool,
    executor: Executor | None,
    progress: bool,
) -> None:
    """Look at the images of ``saved``, and judge them by all of ``contents``."""
    from scenetree.dataset.outliers import Outliers

    learner = Learner(findings.folder, knowledge=None if isinstance(knowledge, bool) else knowledge)
    if not (isinstance(knowledge, bool) or learner.file.stamp):
        raise FileError(f"There is no knowledge base {learner.file.path}.")
    summaries = {name: each for name in saved if not (each := contents.summaries[name]).damage}
    dismissals: dict[str, list[review.Dismissal]] = {}
    edited = set()

    @lru_cache(1)
    def tree_of(image: str) -> Tree | None:
        """None if it is no longer what the table describes."""
        with suppress(SceneError):
            tree = read_document(path := Path(saved[image].path)).tree
            dismissals[image] = review.dismissals(tree)
            if str(file_stamp(path)) == saved[image].stamp:
                return tree
        edited.add(image)
        return None

    def is_dismissed(mistake: Mistake) -> bool:
        if mistake.image not in dismissals:
            tree_of(mistake.image)
        return any(each.covers(mistake.dismissal) for each in dismissals.get(mistake.image, ()))

    found, left_out = Outliers(contents, classes).mistakes(summaries, tree_of), findings.left_out
    done = {name: saved[name] for name, each in summaries.items() if each.done}
    if unfinished := sum(bool(each.names) and not each.done for each in summaries.values()):
        images = counted(unfinished, "image")
        left_out.append(f"Gaps, omissions and wrong names in {images} not marked done.")
    if knowledge is not False and done:
        found += _learned(learner, done, tree_of, left_out, executor, progress)
    if edited:
        left_out.append(f"{counted(len(edited), 'image')} edited during the check.")
    findings._rank([each for each in found if each.weight >= LEAST_WEIGHT], is_dismissed)


def _learned(
    learner: Learner,
    done: dict[str, Saved],
    tree_of: Callable[[str], Tree | None],
    left_out: list[str],
    executor: Executor | None,
    progress: bool,
) -> Iterator[Mistake]:
    """Wrong names and omissions. What cannot be looked for is noted, and raises nothing."""
    if not learner.file.stamp:
        left_out.append("Omissions and wrong names need a knowledge base: run `scenetree learn`.")
        return
    from scenetree.dataset.omissions import find_omissions

    what, failures = "Omissions and wrong names", dict[str, str]()
    try:
        for doubt in sorted(
            learner.doubtful(with_dismissed=True), key=lambda doubt: doubt["image"]
        ):
            if (image := doubt["image"]) in done and (tree := tree_of(image)):
                node, weight = tree[doubt["region"]], 0.95 * doubt["weight"] ** 4
                message = f"It looks more like “{doubt['better']}”."
                yield Mistake.at(node, "wrong name", weight, image, message)
        if untaught := len(done.keys() - learner.taught().keys()):
            images = counted(untaught, "image")
            left_out.append(f"Wrong names in {images} not yet taught: run `scenetree learn`.")
        what = "Omissions"
        yield from find_omissions(learner, done, failures, executor, progress)
    except SceneError as error:
        left_out.append(f"{what}. {error}")
    if failures:
        first = failure_lines(failures)[0]
        left_out.append(f"Omissions in {counted(len(failures), 'image')}. {first}")

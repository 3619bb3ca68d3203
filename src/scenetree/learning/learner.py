"""A folder that learns: finished images teach its knowledge base, which proposes the rest."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from scenetree import cite
from scenetree._support.batch import BatchReport, run_batch
from scenetree._support.jobs import failure_lines, run_jobs
from scenetree.learning import decisions
from scenetree.learning.knowledge_file import FILE_NAME, KnowledgeFile
from scenetree.learning.ledger import Entries, Entry, Ledger, digest_of
from scenetree.learning.lessons import give_lesson, teaching
from scenetree.learning.proposals import read_proposals
from scenetree.learning.proposing import is_proposed, propose_for
from scenetree.scene import Scene, SceneError
from scenetree.storage import autosave
from scenetree.storage.folder import Folder, Progress

if TYPE_CHECKING:
    import pandas

    from scenetree.cite import KnowledgeBase

_LESSONS_A_SAVE = 25
_CANDIDATES = 24
Place = str | PathLike[str]


class Learner:
    """Teaches a knowledge base from a folder's finished images, and proposes regions for the rest.

    Parameters
    ----------
    folder : path
    annotations : path, optional
        Where the annotation files are, if not beside the images.
    knowledge : path, optional
        The knowledge base's file, or another folder whose knowledge base to share. By default
        it lies with the annotations.
    """

    def __init__(
        self,
        folder: Place | Folder,
        annotations: Place | None = None,
        knowledge: Place | None = None,
    ) -> None:
        self.folder = folder if isinstance(folder, Folder) else Folder(folder, annotations)
        own = self.folder.annotations / FILE_NAME
        self.file = KnowledgeFile.at(knowledge or own)
        self._shared = "" if self.file.path == own.resolve() else str(self.file.path)
        self._ledger = Ledger(self.folder.annotations, self._shared)

    @property
    def knowledge(self) -> "KnowledgeBase":
        """The knowledge base. Changes made in ``with learner.file.editing() as kb:`` are saved."""
        return self.file.current()

    def teach(self, *names: str, again: bool = False) -> list[str]:
        """Make the lessons of some images agree with their annotations. Returns those changed.

        An image that is not marked as done is unlearned.

        Parameters
        ----------
        *names : str
            Paths of images, relative to the folder.
        again : bool
            Teach them even if they have not changed.
        """
        entries = self._ledger.read()
        stale = [name for name in names if again or self._is_stale(name, entries.get(name))]
        for name in stale:
            # The slow part comes before the file is locked. A copy lets go of the pixels.
            if (scene := self.folder.open(name).scene.copy()).done:
                self.knowledge.prepare(scene, to_interpret=False)
        if failures := self._give_lessons(stale):
            raise SceneError("\n".join(failure_lines(failures)))
        return stale

    def _give_lessons(self, names: Iterable[str]) -> dict[str, str]:
        """Teach images as they come, saving now and again. Returns why any failed."""
        failures, names = {}, iter(names)
        while some := list(islice(names, _LESSONS_A_SAVE)):
            with teaching(self.file, self._ledger) as (knowledge, entries, known):
                for name in some:
                    try:
                        self._give_lesson(name, knowledge, entries, known)
                    except SceneError as error:
                        failures[name] = str(error)
        return failures

    def _give_lesson(
        self, name: str, knowledge: "KnowledgeBase", entries: Entries, known: Entries
    ) -> None:
        annotation = self.folder.open(name)
        if (scene := annotation.scene.copy()).done:
            proposals = read_proposals(annotation.path, scene.shape).proposals
            entry = give_lesson(knowledge, scene, proposals, name, known, self._shared)
            entries[name] = known[name] = entry
        else:
            entries.pop(name, None)

    def _is_stale(self, name: str, entry: Entry | None) -> bool:
        scene = self.folder.open(name).scene.copy()
        if entry is None or not scene.done:
            return scene.done or entry is not None
        is_current = entry.digest == digest_of(scene.tree, self._shared)
        return not (is_current and entry.lesson in self.knowledge.lessons)

    def learn(
        self,
        *,
        rebuild: bool = False,
        strategies: str | None = None,
        executor: Executor | None = None,
        progress: bool = True,
    ) -> BatchReport[bool]:
        """Teach every finished image that is new or has changed.

        Parameters
        ----------
        rebuild : bool
            Teach all of them again. The taxonomy, and lessons from other folders, are kept.
        strategies : {"photos", "published"}, optional
            Change the knowledge base to these. Lessons from other folders are then lost to it.
        executor : concurrent.futures.Executor, optional
            Where to compute, such as a Dask client's. By default, on this machine's cores.
        progress : bool
            Show a progress bar.

        Returns
        -------
        BatchReport
            The images that were taught, up to date or failed.
        """
        autosave.flush()
        if strategies is not None:
            self.file.use_strategies(strategies)
        entries, concepts = self._ledger.read(), len(self.knowledge)
        report: BatchReport[bool] = BatchReport()
        stale: list[str] = []
        for name, state in self._progress().items():
            if name in entries or state in ("done", "damaged"):
                try:
                    is_stale = self._is_stale(name, entries.get(name)) or rebuild
                    (stale if is_stale else report.skipped).append(name)
                except SceneError as error:
                    report.failures[name] = str(error)

        def prepared() -> Iterator[str]:
            job = partial(_prepare, self.knowledge.strategies.name, self.folder.root)
            title = "Learning" if progress else None
            for outcome in run_jobs(job, stale, executor=executor, progress=title, threads=True):
                if outcome.error is None:
                    yield outcome.item
                else:
                    report.failures[outcome.item] = outcome.error

        report.failures.update(self._give_lessons(prepared()))
        report.results = {name: True for name in stale if name not in report.failures}
        entries = self._ledger.read()
        if len(self.knowledge) > concepts:
            # A rejection counts only once its concept is known, which a later image may see to.
            tallies = {name: entries[name].tally for name in report.results if name in entries}
            self._give_lessons(name for name, t in tallies.items() if t.proposed > t.accepted)
        if gone := [name for name in entries if not self.folder.image_path(name).exists()]:
            with teaching(self.file, self._ledger) as (_, entries, _):
                for name in gone:
                    entries.pop(name, None)
        return report

    def propose(
        self, *, executor: Executor | None = None, progress: bool = True
    ) -> BatchReport[int]:
        """Store proposals for every image that is not done.

        Parameters
        ----------
        executor : concurrent.futures.Executor, optional
            Where to compute, such as a Dask client's. By default, on this machine's cores.
        progress : bool
            Show a progress bar.

        Returns
        -------
        BatchReport
            Its results are the numbers of proposals.
        """
        if not self.knowledge.lessons:
            raise SceneError("Nothing has been learned yet. Mark some images as done, and learn.")
        autosave.flush()
        folder = self.folder
        return run_batch(
            partial(propose_for, folder.root, folder.annotations, self.file.path),
            self._unfinished(),
            is_finished=partial(is_proposed, folder, self.file.stamp),
            executor=executor,
            progress="Proposing" if progress else None,
        )

    def _unfinished(self) -> list[str]:
        return [name for name, state in self._progress().items() if state != "done"]

    def _progress(self) -> dict[str, Progress]:
        folder, spares = self.folder, self.folder.spare_files()
        return {name: folder.survey(name, spares.get(name)).progress for name in folder.names}

    def next_images(self, keep_going: Callable[[], bool] = lambda: True) -> list[tuple[str, float]]:
        """Unfinished images with the knowledge base's uncertainty about each, highest first.

        It looks at up to 24, spread evenly through the folder.

        Parameters
        ----------
        keep_going : callable, optional
            Asked before each image. False ends the search with those seen so far.
        """
        autosave.flush()
        names = self._unfinished()
        spread = np.unique(np.linspace(0, len(names) - 1, min(len(names), _CANDIDATES)).round())
        doubts = {}
        for name in (names[int(position)] for position in spread):
            if not keep_going():
                break
            try:
                scene = Scene(self.folder.image_path(name))
                _ = scene.image
            except SceneError:
                continue
            doubts[name] = float(self.knowledge.uncertainty(scene))
        return sorted(doubts.items(), key=lambda item: -item[1])

    def doubtful(self) -> list[dict[str, Any]]:
        """The taught regions whose names look wrong: image, region, name, better and weight."""
        images = {entry.lesson: name for name, entry in self._ledger.read().items()}
        doubts = self.knowledge.doubtful()
        fields = ("image", "region", "name", "better", "weight")
        return [
            dict(zip(fields, (images[key], *rest), strict=True))
            for key, *rest in doubts
            if key in images
        ]

    def curve(self) -> "pandas.DataFrame":
        """For each taught image in turn, how many regions were proposed and what became of them.

        The columns are ``proposed``, ``accepted`` as they were, ``corrected`` and ``drawn``.
        """
        import pandas

        rows = {name: msgspec.structs.asdict(e.tally) for name, e in self._ledger.read().items()}
        columns = list(decisions.Tally.__struct_fields__)
        return pandas.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("image")

    def __repr__(self) -> str:
        root, taught = str(self.folder.root), len(self._ledger.read())
        return f"<Learner of {root!r}: {taught:,} of {len(self.folder.names):,} images taught>"


def _prepare(strategies: str, root: Path, name: str) -> None:
    cite.KnowledgeBase(strategies).prepare(Scene(root / name), to_interpret=False)

"""A folder that learns: finished images teach its knowledge base, which proposes the rest."""

import time
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import structs

from scenetree import cite
from scenetree._support.batch import BatchReport, run_batch
from scenetree._support.jobs import run_jobs
from scenetree.learning.knowledge_file import FILE_NAME, KnowledgeFile, Place
from scenetree.learning.proposals import proposals_path, read_proposals
from scenetree.learning.proposer import Proposer
from scenetree.learning.renaming_notes import being_renamed
from scenetree.scene import FileError, Scene, SceneError, native, review
from scenetree.storage.folder import Folder
from scenetree.storage.scene_files import Saved, read_document, read_scene, saved_annotations

if TYPE_CHECKING:
    import pandas

    from scenetree.cite import KnowledgeBase
    from scenetree.cite.knowledge.contents import KnowledgeContents

# How long others may have to wait for the file, and how much a kill can cost.
_SECONDS_A_SAVE = 5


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
        self.file = KnowledgeFile.at(knowledge or self.folder.annotations / FILE_NAME)
        self.file.serve(self.folder)
        self._saved: dict[str, Saved] = {}
        self._is_renamings_own = False

    @property
    def knowledge(self) -> "KnowledgeBase":
        """The knowledge base. Each change is saved, and ``knowledge.undo()`` takes it back."""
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
        self._saved = saved_annotations(self.folder)
        return [name for name in names if self.teach_one(name, again=again)]

    def teach_one(self, name: str, *, again: bool = False) -> bool:
        """:meth:`teach` for one of :meth:`stale_images`, without listing the folder again.

        :meta private:
        """
        scene = self._read(name)
        if not (again and scene.done) and self._is_current(name, scene):
            return False
        if scene.done:
            from scenetree.learning.lessons import prepare

            prepare(self.knowledge, scene)
        with self.knowledge.changing(None) as contents:
            self._teach(contents, name, scene)
        return True

    def _read(self, name: str) -> Scene:
        """A copy of an image's annotation. It raises if that was drawn on another photo."""
        photo, saved = self.folder.image_path(name), self._saved.get(name)
        if not photo.exists():
            raise FileError(f"There is no image {photo}.")
        return (
            read_scene(photo, saved.path, self.folder.photos_to_search) if saved else Scene(photo)
        )

    def _is_current(self, name: str, scene: Scene) -> bool:
        from scenetree.learning.lessons import is_current

        knowledge = self.knowledge
        lesson = knowledge.contents.lessons.get(self.file.key_of(self.folder, name))
        if lesson and not lesson.withdrawn and knowledge.strategies.is_outdated(lesson):
            return False
        return is_current(lesson, scene)

    def _teach(self, contents: "KnowledgeContents", name: str, scene: Scene) -> None:
        from scenetree.learning.lessons import teach

        key = self.file.key_of(self.folder, name)
        if not scene.done:
            if key in contents.lessons:
                contents.put(key, contents.lessons[key].withdraw())
            return
        # Half renamed, it would leave its concepts for new ones that lack their links.
        if key in contents.lessons and self._is_being_renamed(name):
            return
        was = key if key in contents.lessons else self._moved_from(contents, scene)
        stored = read_proposals(proposals_path(self.folder.annotation_path(name)), scene.shape)
        teach(contents, key, scene, stored.proposals, contents.lessons.get(was or key))
        contents.forget([was] if was and was != key else [])

    def _is_being_renamed(self, name: str) -> bool:
        return not self._is_renamings_own and name in being_renamed(self.folder.annotations)

    def follow_renaming(self, names: list[str]) -> None:
        """Teach taught images again, as far as their photos are at hand, for a renaming's end.

        :meta private:
        """
        self._saved, self._is_renamings_own = saved_annotations(self.folder), True
        taught = self.file.images_of(self.folder, self.knowledge.contents)
        for name in (name for name in names if name in taught):
            with suppress(SceneError, OSError):
                self.teach_one(name)

    def _moved_from(self, contents: "KnowledgeContents", scene: Scene) -> str | None:
        """The lesson of this very annotation, if it was taught in a place where it no longer is."""
        from scenetree.learning.lessons import digest_of

        digest = digest_of(scene)
        same = (k for k, v in contents.lessons.items() if v.source and v.source.digest == digest)
        return next((key for key in same if not self.file.annotation_of(key).exists()), None)

    def stale_images(self, report: BatchReport[bool], *, rebuild: bool = False) -> Iterator[str]:
        """The images whose lessons are missing or out of date. The report gets the others.

        :meta private:
        """
        known = self.file.images_of(self.folder, self.file.current(verify=True).contents)
        for name, state in self._progress():
            if name in known or state in ("done", "damaged"):
                try:
                    scene = self._read(name)
                    if (rebuild and scene.done) or not self._is_current(name, scene):
                        yield name
                    elif scene.done:
                        report.skipped.append(name)
                except SceneError as error:
                    report.failures[name] = str(error)

    def learn(
        self,
        *,
        rebuild: bool = False,
        strategies: str | None = None,
        executor: Executor | None = None,
        progress: bool = True,
    ) -> BatchReport[bool]:
        """Teach every finished image that is new or has changed, and unlearn the deleted ones.

        If photos that were taught are out of reach, as on a drive that is not mounted, it raises
        and changes nothing.

        Parameters
        ----------
        rebuild : bool
            Teach all of them again. The taxonomy, and lessons from other folders, are kept.
        strategies : {"photos", "published"}, optional
            Change the knowledge base to these. Other folders then have to teach it again.
        executor : concurrent.futures.Executor, optional
            Where to compute, such as a Dask client's. By default, on this machine's cores.
        progress : bool
            Show a progress bar.

        Returns
        -------
        BatchReport
            The images that were taught, up to date or failed.
        """
        self.folder.refresh(thorough=True)
        self._deleted_images()
        if strategies is not None:
            self.knowledge.use_strategies(strategies)
        report: BatchReport[bool] = BatchReport()
        self._teach_all(
            list(self.stale_images(report, rebuild=rebuild)), report, executor, progress
        )
        if deleted := self._deleted_images():
            with self.knowledge.changing("unlearning the deleted images") as contents:
                contents.forget(key for key in deleted if key in contents.lessons)
        return report

    def _deleted_images(self) -> list[str]:
        """The keys of their lessons. A photo is not deleted just because its folder is away."""
        folder, deleted = self.folder, []
        inhabited = {Path(name).parent for name in folder.names}
        for name, key in self.file.images_of(folder, self.knowledge.contents).items():
            if (photo := folder.image_path(name)).exists() or folder.is_one_image:
                continue
            ways = [photo.parent, *photo.parent.parents][: len(Path(name).parents)]
            is_away = folder.annotation_path(name).exists() or any(map(_is_mount_point, ways))
            if is_away and Path(name).parent not in inhabited:
                raise FileError(
                    f"{photo} was taught, but there is no photo in its folder now, so nothing was "
                    "learned or unlearned. Is its drive mounted? If the photos are gone for good, "
                    "delete their annotations and the empty folder."
                )
            deleted.append(key)
        return deleted

    def _teach_all(
        self, names: list[str], report: BatchReport[bool], executor: Executor | None, progress: bool
    ) -> None:
        job = partial(
            _prepare, self.knowledge.strategies.name, self.folder.root, self.folder.annotations
        )
        title, ready, saved = "Learning" if progress else None, [], time.monotonic()
        for outcome in run_jobs(job, names, executor=executor, progress=title, threads=True):
            if outcome.error is not None:
                report.failures[outcome.item] = outcome.error
            else:
                ready.append(outcome.item)
            if time.monotonic() - saved > _SECONDS_A_SAVE or outcome.item == names[-1]:
                while ready:
                    self._teach_some(ready, report)
                saved = time.monotonic()

    def _teach_some(self, names: list[str], report: BatchReport[bool]) -> None:
        """Take images from the front of a list and teach them, for as long as one save may last."""
        began = time.monotonic()
        with self.knowledge.changing(None) as contents:
            while names and time.monotonic() - began < _SECONDS_A_SAVE:
                name = names.pop(0)
                try:
                    with contents.changing():
                        self._teach(contents, name, self._read(name))
                    report.results[name] = True
                except SceneError as error:
                    report.failures[name] = str(error)

    def propose(
        self, *, executor: Executor | None = None, progress: bool = True
    ) -> BatchReport[int]:
        """Store proposals for every image that is not done.

        Lessons that are damaged, or from an earlier scenetree, are first taught again.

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
        folder, states = self.folder, dict(self._progress())
        lessons = (contents := self.file.current(verify=True).contents).lessons
        repairs: BatchReport[bool] = BatchReport()
        due = [
            name
            for name, key in self.file.images_of(folder, contents).items()
            if states.get(name) == "done" and (source := lessons[key].source) and not source.digest
        ]
        self._teach_all(due, repairs, executor, progress)
        self.knowledge.check_can_propose()
        # The workers then find the trained segmenter in the cache.
        self.knowledge.train()
        report = run_batch(
            partial(_propose, folder.root, folder.annotations, self.file.path),
            [name for name, state in states.items() if state != "done"],
            is_finished=self._is_proposed,
            executor=executor,
            progress="Proposing" if progress else None,
        )
        report.failures |= repairs.failures
        return report

    def propose_ahead(self, name: str) -> None:
        """Store the proposals of an untouched image, unless it is large enough to take long.

        :meta private:
        """
        (proposer := Proposer(self.folder.open(name), self.file)).load()
        if proposer.has_news and len(self.knowledge.windows(proposer.scene())) == 1:
            sum(proposer.search())

    def _is_proposed(self, name: str) -> bool:
        with suppress(SceneError, OSError):
            return Proposer(self.folder.open(name), self.file).load().knowledge == self.file.stamp
        return False

    def _progress(self) -> Iterator[tuple[str, str]]:
        folder = self.folder
        self._saved = saved = saved_annotations(folder)
        for name in folder.names:
            yield name, folder.survey(name, saved[name].path).progress if name in saved else "new"

    def taught(self) -> dict[str, str]:
        """The key of each taught image's lesson, in the order taught.

        :meta private:
        """
        contents = self.knowledge.contents
        keys = self.file.images_of(self.folder, contents)
        return {name: key for name, key in keys.items() if not contents.lessons[key].withdrawn}

    def doubtful(self, *, with_dismissed: bool = False) -> list[dict[str, Any]]:
        """The taught regions whose names look wrong: image, region, name, better and weight.

        Those that have been renamed since are left out.

        Parameters
        ----------
        with_dismissed : bool
            Include those that were dismissed from the findings of `Dataset.check`.
        """
        images = {key: name for name, key in self.taught().items()}
        saved, lessons = saved_annotations(self.folder), self.knowledge.lessons

        @cache
        def still_as_taught(key: str) -> set[int]:
            with suppress(SceneError, KeyError):
                tree = read_document(Path(saved[images[key]].path)).tree
                dismissed = [] if with_dismissed else review.dismissals(tree)
                return {
                    id
                    for each in lessons[key].meanings
                    for id in each.regions
                    if id in tree.nodes and tree[id].name == each.name
                    if review.Dismissal.of("wrong name", tree[id]) not in dismissed
                }
            return set()

        fields = ("image", "region", "name", "better", "weight")
        return [
            dict(zip(fields, (images[doubt.lesson], *doubt[1:]), strict=True))
            for doubt in self.knowledge.doubtful()
            if doubt.lesson in images and doubt.region in still_as_taught(doubt.lesson)
        ]

    def curve(self) -> "pandas.DataFrame":
        """For each taught image in turn, how many regions were proposed and what became of them.

        The columns are ``proposed``, ``accepted`` as they were, ``corrected`` and ``drawn``.
        """
        import pandas

        from scenetree.cite.knowledge.lessons import Outcomes

        lessons = self.knowledge.contents.lessons
        sources = {name: lessons[key].source for name, key in self.taught().items()}
        rows = {name: structs.asdict(each.outcomes) for name, each in sources.items() if each}
        columns = list(Outcomes.__struct_fields__)
        return pandas.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("image")

    def __repr__(self) -> str:
        root, taught = str(self.folder.root), len(self.taught())
        return f"<Learner of {root!r}: {taught:,} of {len(self.folder.names):,} images taught>"


def _is_mount_point(folder: Path) -> bool:
    """Whether it looks like where a drive should be: an empty folder, or a link to nothing."""
    return not any(folder.iterdir()) if folder.is_dir() else folder.is_symlink()


def _prepare(strategies: str, root: Path, annotations: Path, name: str) -> None:
    from scenetree.learning.lessons import prepare

    path = annotations / native.annotation_name(name)
    scene = read_scene(root / name, path, None) if path.exists() else Scene(root / name)
    # The folder's brightness and channels are kept with its annotations.
    scene.annotation_path = path
    prepare(cite.KnowledgeBase(strategies), scene)


# A worker keeps its knowledge base from one image to the next.
_in_worker: list[KnowledgeFile] = []


def _propose(root: Path, annotations: Path, knowledge: Path, name: str) -> int:
    _in_worker[:] = [file := KnowledgeFile.at(knowledge)]
    image = Folder(root / name, (annotations / name).parent)
    proposer = Proposer(image.open(image.names[0]), file)
    proposer.load()
    return sum(proposer.search())

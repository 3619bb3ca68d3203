"""Learning behind an editor: teaching, proposing and explaining, all in the background."""

import threading
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from scenetree._support.batch import BatchReport
from scenetree._support.jobs import failure_lines
from scenetree.learning.corrections import apply_correction
from scenetree.learning.examples import ExampleSearch
from scenetree.learning.knowledge_file import KnowledgeFile, Place, Unsaved
from scenetree.learning.learner import Learner
from scenetree.learning.proposer import Proposer
from scenetree.models.weights import DINO, SAM, Weights, WeightsError
from scenetree.scene import Change, Mask, SceneError
from scenetree.scene.mask import Box
from scenetree.scene.tree import ROOT
from scenetree.widgets.editor.drawer import Drawer
from scenetree.widgets.editor.explanations import explain
from scenetree.widgets.editor.feature import EditorFeature
from scenetree.widgets.editor.messages import ImageRequest, Outgoing
from scenetree.widgets.editor.visit import Visit
from scenetree.widgets.editor.workers import Lane, Urgency, describe_failure, workers

if TYPE_CHECKING:
    from scenetree.cite import KnowledgeBase
    from scenetree.widgets.editor.controller import Controller

# Corrections to a finished image are taught once they pause for this long.
_SETTLE_SECONDS = 3.0
_MOST_DOUBTS = 20


class Learn(ImageRequest):
    """A question or a task for the knowledge base. Region 0 is the whole image."""

    what: Literal[
        "names", "propose", "like", "suggest", "scribbles", "view", "why", "windows", "advice",
        "rebuild", "published", "curve", "knowledge",
    ]  # fmt: skip
    region: int = 0
    view: Box | None = None


class _Stay:
    """What learning keeps for one visit to an image."""

    def __init__(self, visit: Visit, knowledge: KnowledgeFile | Unsaved) -> None:
        self.visit = visit
        self.proposer = Proposer(visit.annotation, knowledge)
        self.examples = ExampleSearch(self.proposer)


class Assistant(EditorFeature):
    """Its jobs run one at a time, so an image is taught before the next is proposed."""

    _stay: _Stay

    def __init__(self, controller: "Controller", knowledge: Place | None) -> None:
        super().__init__(controller)
        folder = controller.images.folder
        self.learner = Learner(folder, knowledge=knowledge) if folder else None
        self.file: KnowledgeFile | Unsaved = Unsaved()
        if self.learner or knowledge:
            self.file = self.learner.file if self.learner else KnowledgeFile.at(knowledge or "")
        self.drawer = Drawer()
        self._state: dict[str, Any] = {"doing": "", "trouble": "", "noWeights": False, "lessons": 0}
        # Whoever comes first runs a job that is due: a worker, or a cell that needs its result.
        self._due: dict[Hashable, tuple[Lane, Callable[[], None]]] = {}
        self._running = {"folder": threading.RLock(), "learning": threading.RLock()}
        self._untaught: set[str] = set()
        self._backlog: list[str] = []
        self._scan: Literal["not begun", "begun", "ended"] = "not begun" if folder else "ended"
        self._windows: object = None
        self._has_finished = False
        self._hints: set[str] = set()
        # While the user's own function proposes, nothing is proposed or downloaded unasked.
        self.stands_back = False
        self.file.views.add(self)
        controller.on(Learn, self._handle)

    @property
    def knowledge(self) -> "KnowledgeBase":
        return self.file.current()

    def knowledge_when_due(self) -> "KnowledgeBase":
        """Make the lessons and proposals that are due. It waits for no job that has not begun."""
        while True:
            with self._running["folder"], self._running["learning"]:
                if not self._due:
                    return self.knowledge
                self._run(next(iter(self._due.copy())))

    # What the editor and the knowledge base tell it

    def opened(self, visit: Visit) -> None:
        if self._windows is not None and self.drawer.content is self._windows:
            self.drawer.clear()
        for name in list(self._untaught):
            self._teach_soon(name, 0)
        self._stay = stay = _Stay(visit, self.file)
        if visit.annotation.status.state != "blocked":
            stay.proposer.load()
            stay.examples.resume()
            self.refresh()

    def changed(self, change: Change) -> None:
        stay, root = self._stay, change.before.get(ROOT)
        was_done = bool(root.attributes.get("done")) if root else change.scene.done
        if change.after and stay.examples.is_active:
            refine = partial(self._refine, stay)
            self._submit("examples", refine, Urgency.WAITING, doing="Looking…", stay=stay)
        if not (change.after and self.learner and (change.scene.done or was_done)):
            return
        self._has_finished |= not was_done
        # Touching up an imported image is no reason to download anything.
        if self.file.stamp or (not self.stands_back and (self._has_finished or not _missing())):
            delay = _SETTLE_SECONDS if was_done == change.scene.done else 0
            self._teach_soon(stay.visit.name, delay)
        elif not self.stands_back:
            self._hint("Nothing has been learned from the finished images. The key R does that")

    def refresh(self) -> None:
        """Act on what the knowledge base knows now."""
        if hasattr(self, "_stay") and not self._backlog:
            self._submit("arrive", partial(self._arrive, self._stay), stay=self._stay)

    def joined(self) -> None:
        self._report()

    def close(self) -> None:
        self.file.views.discard(self)
        for name in list(self._untaught):
            self._teach_soon(name, 0)
        self._backlog.clear()

    def _handle(self, request: Learn, visit: Visit) -> None:
        stay, id = self._stay, request.region
        proposer, post = stay.proposer, self.controller.reply_to(visit)
        proposer.view = request.view or proposer.view

        def reply(type: str, **content: Any) -> None:
            post(Outgoing({"type": type, **content}))

        def ask(doing: str, job: Callable[[], object]) -> None:
            self._submit(request.what, job, Urgency.WAITING, doing=doing, stay=stay, asked=True)

        def rank() -> None:
            reply("names", region=id, names=proposer.rank_names(id))

        def say_if_none(count: int) -> None:
            if not count:
                reply("notice", text="Nothing new was found.")

        match request.what:
            case "names" if self._state["lessons"] and not self._state["trouble"]:
                self._submit("names", rank, Urgency.WAITING, stay=stay)
            case "propose":
                ask("Proposing…", lambda: self._propose(stay, id, say_if_none))
            case "like":
                ask("Looking…", lambda: say_if_none(stay.examples.find_like(id)))
            case "suggest":
                self._submit("suggest", partial(self._suggest, stay, id), stay=stay)
            case "scribbles":
                ask("Filling…", lambda: say_if_none(stay.examples.grow_scribbles(id)))
            case "why":
                ask("Explaining…", lambda: reply("why", **explain(proposer, stay.examples, id)))
            case "advice":
                ask("", lambda: reply("advice", doubtful=self._doubtful()))
            case "rebuild" | "published":
                ask("Learning…", partial(self._rebuild, published=request.what == "published"))
            case "windows":
                self._show_windows(stay, id)
            case "curve":
                self.show_curve()
            case "knowledge":
                self.show_knowledge()

    # Widgets, which the thread of the request builds

    def show_curve(self) -> None:
        from scenetree.widgets.plots.learning import LearningCurve

        self.drawer.show("How the proposals fare", LearningCurve(self._folder_learner()))

    def show_knowledge(self) -> None:
        from scenetree.widgets.cite.knowledge import KnowledgePanel

        self.drawer.show("The knowledge base", KnowledgePanel(self._folder_learner().file))

    def _show_windows(self, stay: _Stay, id: int) -> None:
        from scenetree.widgets.cite.windows import Windows

        with self._running["learning"]:
            proposal = stay.proposer.proposal(id)
            result, node = stay.proposer.why(proposal)

        @contextmanager
        def correcting(masks: list[Mask], name: str | None) -> Iterator[None]:
            # Otherwise the new knowledge could replace the very proposal that is being corrected.
            with self._running["learning"]:
                yield
                apply_correction(stay.proposer, result, proposal.within or ROOT, masks, name)

        self._windows = windows = Windows(result, node, correcting)
        self.drawer.show("CITE: why this proposal?", windows)

    def _folder_learner(self) -> Learner:
        if self.learner is None:
            raise SceneError("That needs a folder of images.")
        return self.learner

    # Running jobs

    def _report(self, **changes: Any) -> None:
        self._state |= changes
        state = {"type": "learning", "folder": bool(self.learner), **self._state}
        self.controller.post(Outgoing(state))

    def _submit(
        self,
        key: Hashable,
        job: Callable[[], object],
        urgency: Urgency = Urgency.SOON,
        *,
        doing: str = "",
        stay: _Stay | None = None,
        asked: bool = False,
        lane: Lane = "learning",
        delay: float = 0,
    ) -> None:
        """A job with a ``stay`` is dropped once the editor has left that image."""

        def work() -> None:
            if stay not in (None, self._stay):
                return
            try:
                if doing:
                    self._report(doing=doing, trouble="", noWeights=False)
                    self._fetch_weights(doing)
                job()
            except WeightsError as error:
                self._state |= {"trouble": str(error), "noWeights": True}
            except Exception as error:
                if asked:
                    self.controller.notify(describe_failure("Learning", error))
                else:
                    self._state["trouble"] = describe_failure("Learning", error)
            with suppress(SceneError):
                # With no file there is nothing to count, and no need to load the engine.
                self._state["lessons"] = len(self.knowledge.lessons) if self.file.stamp else 0
            self._report(doing="")

        self._due[key] = lane, work
        workers.submit(lane, partial(self._run, key), urgency, key=(id(self), key), delay=delay)

    def _run(self, key: Hashable) -> None:
        if (waiting := self._due.get(key)) is not None:
            with self._running[waiting[0]]:
                if (due := self._due.pop(key, None)) is not None:
                    due[1]()

    def _hint(self, text: str) -> None:
        """Tell, once, of a key that does what was left undone for want of the weights."""
        if text not in self._hints:
            self._hints.add(text)
            size = sum(weights.size for weights in _missing()) / 1e6
            self.controller.notify(f"{text}, once it has downloaded {size:.0f} MB.")

    def _fetch_weights(self, doing: str) -> None:
        def progress(title: str, done: int, total: int) -> None:
            size = f"{done / 1e6:.0f} of {total / 1e6:.0f} MB"
            self._report(doing=f"Downloading {title}: {size}" if done < total else doing)

        # A failure is raised again by the job, if it needs the weights.
        for weights in (DINO, SAM) if self.knowledge.strategies.name == "photos" else ():
            with suppress(WeightsError):
                weights.fetch(partial(progress, weights.title))

    # Teaching

    def _teach_soon(self, name: str, delay: float) -> None:
        def teach() -> None:
            self._untaught.discard(name)
            self._folder_learner().teach(name)

        self._untaught.add(name)
        self._submit(("teach", name), teach, Urgency.WAITING, doing="Learning…", delay=delay)

    def _find_backlog(self) -> None:
        """Finished images that have no lesson: imported, or edited where no editor saw it."""
        report: BatchReport[bool] = BatchReport()
        self._backlog = list(self._folder_learner().stale_images(report))
        self._scan = "ended"
        self._teach_backlog(report, len(self._backlog))

    def _teach_backlog(self, report: BatchReport[bool], total: int, *, again: bool = False) -> None:
        """One image a job, so that whatever the user asks for comes between."""

        def teach_next() -> None:
            for name in backlog[:1]:
                try:
                    self._folder_learner().teach_one(name, again=again)
                    report.results[name] = True
                except WeightsError:
                    self._backlog = []
                    raise
                except SceneError as error:
                    report.failures[name] = str(error)
                del backlog[:1]
            self._teach_backlog(report, total, again=again)

        if backlog := self._backlog:
            doing = f"Learning from finished images: {total - len(backlog) + 1:,} of {total:,}"
            return self._submit("backlog", teach_next, Urgency.AHEAD, doing=doing)
        if total:
            count = len(report.results)
            summary = f"Learned from {count:,} finished image{'s' * (count != 1)}."
            self.controller.notify(" ".join([summary, *failure_lines(report.failures)][:3]))
        self.refresh()

    def _rebuild(self, *, published: bool) -> None:
        self._scan = "ended"
        if published:
            self.knowledge.use_strategies("published")
        if self.learner:
            report: BatchReport[bool] = BatchReport()
            self._backlog = list(self.learner.stale_images(report, rebuild=True))
            self._teach_backlog(report, len(self._backlog), again=True)

    def _doubtful(self) -> list[dict[str, Any]]:
        return self._folder_learner().doubtful()[:_MOST_DOUBTS] if self.file.stamp else []

    # Proposing

    def _arrive(self, stay: _Stay) -> None:
        if self.stands_back or not self.file.stamp:
            return
        if self._scan == "not begun":
            self._scan = "begun"
            self._submit("find backlog", self._find_backlog, lane="folder")
        try:
            self.knowledge.check_can_propose()
        except SceneError:
            if self.knowledge.lessons and self._scan == "ended" and not self._backlog:
                raise
            return
        self._state |= {"trouble": "", "noWeights": False}
        if stay.proposer.has_news:
            self._search(stay, stay.proposer.search(), Urgency.SOON, lambda _: None)
        workers.submit(
            "learning",
            partial(self._read_ahead, stay),
            Urgency.AHEAD,
            key=(id(self), "ahead"),
            wanted=lambda: stay is self._stay and not self._state["trouble"],
        )

    def _propose(self, stay: _Stay, within: int, then: Callable[[int], None]) -> None:
        if self.learner and not self.knowledge.lessons:
            self._report(doing="Learning from the finished images…")
            self.learner.learn(progress=False)
        self.knowledge.check_can_propose()
        self._search(stay, stay.proposer.search(within), Urgency.WAITING, then)

    def _search(
        self,
        stay: _Stay,
        windows: Iterator[int],
        urgency: Urgency,
        then: Callable[[int], None],
        found: int = 0,
    ) -> None:
        """One window of the image a job."""

        def search_next() -> None:
            if (count := next(windows, None)) is None:
                return then(found)
            self._search(stay, windows, Urgency.SOON, then, found + count)

        asked = urgency == Urgency.WAITING
        self._submit("search", search_next, urgency, doing="Proposing…", stay=stay, asked=asked)

    def _suggest(self, stay: _Stay, id: int) -> None:
        """More like a region that was just drawn; with 0, get ready for one. It is unasked."""
        with suppress(SceneError, OSError):
            if self.stands_back or self.knowledge.strategies.name != "photos":
                return
            if not _missing():
                return stay.examples.suggest(id) if id else stay.examples.prepare()
            if stay.examples.may_suggest(id):
                self._hint("The key T finds more like this")

    def _refine(self, stay: _Stay) -> None:
        stay.examples.refresh(stay.visit.selected)

    def _read_ahead(self, stay: _Stay) -> None:
        """Compute this image's features for naming, then the next one's proposals."""
        with suppress(SceneError, OSError):
            self.knowledge.prepare(stay.visit.annotation.scene.detached(stay.proposer.tree))
            for name in self.controller.images.names[stay.visit.index + 1 :][:1]:
                if self.learner and not workers.is_needed("learning", Urgency.AHEAD):
                    self.learner.propose_ahead(name)


def _missing() -> list[Weights]:
    return [weights for weights in (DINO, SAM) if not weights.find()]

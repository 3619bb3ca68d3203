"""Learning behind an editor: teaching, proposing and explaining, all in the background."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

from scenetree.learning.knowledge_file import KnowledgeFile
from scenetree.learning.learner import Learner, Place
from scenetree.models.weights import DINO, WeightsError
from scenetree.scene import Change, Scene, SceneError
from scenetree.scene.tree import ROOT
from scenetree.storage.folder import Folder
from scenetree.widgets.editor.background import describe_failure, is_exiting
from scenetree.widgets.editor.drawer import Drawer
from scenetree.widgets.editor.messages import Learn, Outgoing
from scenetree.widgets.editor.proposer import Proposer
from scenetree.widgets.editor.visit import Visit

_learning_thread = ThreadPoolExecutor(1, "learning")
# Corrections to a finished image are taught once they pause for this long.
_SETTLE_SECONDS = 3.0


class Assistant:
    """Jobs run one at a time, so an image is taught before the next is proposed."""

    def __init__(
        self, folder: Folder | None, knowledge: Place | None, post: Callable[[Outgoing], None]
    ) -> None:
        self.learner = Learner(folder, knowledge=knowledge) if folder else None
        self.file = self.learner.file if self.learner else KnowledgeFile.at(knowledge)
        self._post = post
        self.drawer = Drawer()
        self._visit: Visit | None = None
        self._proposer: Proposer | None = None
        self._jobs = 0
        self._untaught: dict[str, threading.Timer] = {}
        self._state: dict[str, Any] = {"doing": "", "trouble": "", "noWeights": False, "lessons": 0}

    def visit(self, visit: Visit) -> None:
        """Follow the editor to an image."""
        self._teach_all_now()
        self._visit = visit
        self._proposer = proposer = Proposer(visit.annotation, self.file)
        if visit.annotation.status.state == "blocked":
            return
        proposer.load()
        self._submit("", lambda: self._arrive(visit, proposer))

    def changed(self, change: Change) -> None:
        was_done = (root := change.before.get(ROOT)) and root.attributes.get("done")
        if not (self.learner and self._visit and change.after and (change.scene.done or was_done)):
            return
        name = self.learner.folder.names[self._visit.index]
        if timer := self._untaught.get(name):
            timer.cancel()
        delay = _SETTLE_SECONDS if root is None or was_done == change.scene.done else 0
        timer = self._untaught[name] = threading.Timer(delay, self._teach_now, [name])
        timer.daemon = True
        timer.start()

    def report(self, **changes: Any) -> None:
        self._state |= changes
        self._post(Outgoing({"type": "learning", "folder": bool(self.learner), **self._state}))

    def wait(self) -> None:
        """Return once all that is due has been taught and proposed."""
        self._teach_all_now()
        _learning_thread.submit(lambda: None).result()

    def handle(self, request: Learn) -> None:
        visit, proposer, id = self._visit, self._proposer, request.region
        if visit is None or proposer is None:
            return

        def reply(**content: Any) -> None:
            self._post(Outgoing({"visit": visit.number, **content}))

        def say_if_none(count: int) -> None:
            if not count:
                reply(type="notice", text="Nothing new was found.")

        match request.what:
            case "names" if self._state["lessons"] and not self._state["trouble"]:
                self._submit(
                    "", lambda: reply(type="names", region=id, names=proposer.rank_names(id))
                )
            case "propose":
                self._submit(
                    "Proposing…", lambda: say_if_none(self._propose(proposer, id)), asked=True
                )
            case "like":
                self._submit("Looking…", lambda: say_if_none(proposer.find_like(id)), asked=True)
            case "why":
                self._submit(
                    "Explaining…", lambda: reply(**self._explain(proposer, id)), asked=True
                )
            case "advice":
                self._submit("Comparing images…", lambda: self._advise(reply), asked=True)
            case "rebuild" | "published":
                strategies = "published" if request.what == "published" else None
                self._submit("Learning…", lambda: self._rebuild(strategies), asked=True)
            case "curve":
                self.show_curve()
            case "knowledge":
                self._submit("", self.show_knowledge, asked=True)

    def show_curve(self) -> None:
        from scenetree.widgets.plots.learning import LearningCurve

        self.drawer.show("How the proposals fare", LearningCurve(self._folder_learner()))

    def show_knowledge(self) -> None:
        from scenetree.widgets.cite.knowledge import KnowledgePanel

        self.drawer.show("The knowledge base", KnowledgePanel(self.file))

    def _folder_learner(self) -> Learner:
        if self.learner is None:
            raise SceneError("That needs a folder of images.")
        return self.learner

    def _submit(self, doing: str, job: Callable[[], object], *, asked: bool = False) -> None:
        """``asked`` tells a job that the user waits for from one that runs by itself."""

        def work() -> None:
            try:
                if doing and not is_exiting():
                    self.report(doing=doing, trouble="", noWeights=False)
                    self._fetch_weights(doing)
                if not is_exiting():
                    job()
            except WeightsError as error:
                self._state |= {"trouble": str(error), "noWeights": True}
            except Exception as error:
                text = describe_failure("Learning", error)
                if asked:
                    self._post(Outgoing({"type": "notice", "text": text}))
                else:
                    self._state["trouble"] = text
            with suppress(SceneError):
                # With no file there is nothing to count, and no need to load the engine.
                self._state["lessons"] = len(self.file.current().lessons) if self.file.stamp else 0
            self.report(doing="")

        self._jobs += 1
        with suppress(RuntimeError):  # Raised once Python is shutting down.
            _learning_thread.submit(work)

    def _fetch_weights(self, doing: str) -> None:
        def progress(done: int, total: int) -> None:
            size = f"{done / 1e6:.0f} of {total / 1e6:.0f} MB"
            self.report(doing=f"Downloading {DINO.title}: {size}" if done < total else doing)

        # A failure is raised again by the job, if its strategies need the weights.
        if self.file.current().strategies.name == "photos":
            with suppress(WeightsError):
                DINO.fetch(progress)

    def _teach_all_now(self) -> None:
        for name in list(self._untaught):
            self._teach_now(name)

    def _teach_now(self, name: str) -> None:
        if (timer := self._untaught.pop(name, None)) is not None:
            timer.cancel()
            self._submit("Learning…", lambda: self._teach(name))

    def _teach(self, name: str) -> None:
        if self._folder_learner().teach(name) and (shown := self.drawer.content):
            getattr(shown, "refresh", lambda: None)()

    def _arrive(self, visit: Visit, proposer: Proposer) -> None:
        if visit is not self._visit or not self.file.stamp:
            return
        names = self.learner.folder.names if self.learner else []
        # A kernel may have ended between the last edit and its lesson.
        if names:
            self._teach(names[visit.index])
        if not self.file.current().lessons:
            return
        self._fetch_weights("")
        proposer.prepare()
        self._state |= {"trouble": "", "noWeights": False}
        if proposer.wants_proposals:
            self.report(doing="Proposing…")
            proposer.propose(ROOT)
        for name in names[visit.index + 1 : visit.index + 2]:
            self._submit("", partial(self._prepare, visit, name))

    def _propose(self, proposer: Proposer, within: int) -> int:
        # Images that were imported as done have not been taught.
        if self.learner and not self.file.current().lessons:
            self.report(doing="Learning from the finished images…")
            self.learner.learn(progress=False)
        return proposer.propose(within)

    def _prepare(self, visit: Visit, name: str) -> None:
        if visit is self._visit and self.learner:
            with suppress(SceneError):
                self.file.current().prepare(Scene(self.learner.folder.image_path(name)))

    def _explain(self, proposer: Proposer, id: int) -> dict[str, Any]:
        result, node = proposer.why(id)
        explanation = result.explain(node)
        self.drawer.show("CITE: why this proposal?", result.show(node=node))
        sections = {
            title: [[reason.subject, float(reason.fit), reason.detail] for reason in reasons]
            for title, reasons in explanation.sections().items()
        }
        weight = float(explanation.weight)
        return {"type": "why", "label": explanation.label, "weight": weight, "sections": sections}

    def _advise(self, reply: Callable[..., None]) -> None:
        # Comparing images is slow, so it stops as soon as anything else is asked for.
        learner, jobs = self._folder_learner(), self._jobs
        if not learner.knowledge.lessons:
            return reply(type="advice", doubtful=[], next=[])
        doubtful = learner.doubtful()[:20]
        reply(type="advice", doubtful=doubtful, next=None)
        next = learner.next_images(keep_going=lambda: self._jobs == jobs and not is_exiting())
        reply(type="advice", doubtful=doubtful, next=next[:3])

    def _rebuild(self, strategies: str | None) -> None:
        if strategies:
            self.file.use_strategies(strategies)
        if self.learner:
            report = self.learner.learn(rebuild=True, progress=False)
            self._post(Outgoing({"type": "notice", "text": f"Lessons: {report!r}"}))
        if self._visit and self._proposer:
            self._arrive(self._visit, self._proposer)

"""Proposals from outside CITE: running the user's function, and showing a file's."""

import ctypes
import threading
import time
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np

from scenetree.formats.predictions import ClassNames, as_predictions
from scenetree.learning.export_ids import category_names
from scenetree.learning.knowledge_file import Unsaved
from scenetree.learning.nesting import taught_wholes
from scenetree.learning.proposals import proposals_path, read_proposals
from scenetree.learning.proposer import Proposer
from scenetree.learning.results import offer_results, picture_of, source_of
from scenetree.scene import SceneError
from scenetree.storage.annotation import Annotation
from scenetree.widgets.editor.explanations import explain_source
from scenetree.widgets.editor.feature import EditorFeature
from scenetree.widgets.editor.image_list import valid_unicode
from scenetree.widgets.editor.messages import ImageRequest, Outgoing
from scenetree.widgets.editor.visit import Visit
from scenetree.widgets.editor.workers import Urgency, is_exiting, past_import_clashes, workers

if TYPE_CHECKING:
    from scenetree.widgets.editor.assistant import Assistant
    from scenetree.widgets.editor.controller import Controller

Function = Callable[[np.ndarray], Any]

PATIENCE_SECONDS = 20.0
_IMAGES_AHEAD = 2
_POLL_SECONDS = 0.05
_LONGEST_MESSAGE = 400


class Model(ImageRequest):
    what: Literal["run", "stop", "why"]
    region: int = 0


@dataclass(eq=False)
class _Call:
    """The function's turn at one image. ``failure`` is set before ``ended``."""

    function: Function
    image: str
    began: float | None = None
    is_asked: bool = False
    is_stopped: bool = False
    failure: SceneError | None = None
    ended: threading.Event = field(default_factory=threading.Event)

    @property
    def is_overdue(self) -> bool:
        return self.began is not None and time.monotonic() - self.began > PATIENCE_SECONDS


class _Turn:
    """A model may not be safe to call twice at once, so all editors take turns on one lane."""

    call: _Call | None = None
    # For each folder, the editor that was used last. Running its cell again leaves another behind.
    newest: ClassVar[dict[str, int]] = {}


class OwnModel(EditorFeature):
    """Runs the function once on each unfinished image that opens, and on the next few."""

    def __init__(self, controller: "Controller", assistant: "Assistant | None") -> None:
        super().__init__(controller)
        self.function: Function | None = None
        self._assistant = assistant
        self._knowledge = assistant.file if assistant else Unsaved()
        self._calls: dict[str, _Call] = {}
        self._told: dict[str, Any] | None = None
        controller.on(Model, self._handle)

    def use(self, function: Function | None) -> None:
        """Start afresh, also with the same function, whose model may have been trained again."""
        if function is not None and not callable(function):
            raise SceneError(f"A proposer is a function of an image, not {function!r:.60}.")
        self.function, self._calls = function, {}
        if self._assistant:
            self._assistant.stands_back = function is not None
        if hasattr(self.controller, "visit"):
            self._plan(self.controller.visit)

    def propose(self) -> None:
        """Run the function on the open image, unless it is about to, and wait for it."""
        if self.function is None:
            raise SceneError("This editor has no proposer. Set editor.proposer to a function.")
        call = self._run_now(self.controller.visit)
        while not call.ended.wait(_POLL_SECONDS):
            self._report()
        if call.failure:
            raise call.failure

    def opened(self, visit: Visit) -> None:
        if not self._assistant and (path := visit.annotation.path):
            # With learning off, CITE's stored proposals alone are no reason to show any.
            stored = read_proposals(proposals_path(path)).proposals
            is_wanted = self.function or any(each.source for each in stored)
            if is_wanted and visit.annotation.status.state != "blocked":
                Proposer(visit.annotation, self._knowledge).load()
        self._plan(visit)

    def joined(self) -> None:
        self._told = None
        self._report()

    def tick(self) -> None:
        self._report()

    def close(self) -> None:
        self.function, self._calls = None, {}

    def _handle(self, request: Model, visit: Visit) -> None:
        if request.what == "why":
            answer = explain_source(Proposer(visit.annotation, self._knowledge), request.region)
            self.controller.reply_to(visit)(Outgoing({"type": "why", **answer}))
        elif request.what == "stop" and (running := _Turn.call):
            running.is_stopped = True
        elif request.what == "run" and self.function:
            self._run_now(visit, say_if_none=True)

    def _plan(self, visit: Visit) -> None:
        wanted = self.controller.images.names[visit.index :][: 1 + _IMAGES_AHEAD]
        # Those that the user has passed by lose their turn.
        self._calls = {n: c for n, c in self._calls.items() if c.began is not None or n in wanted}
        for name in wanted if self.function else ():
            _Turn.newest[self.controller.images.key] = id(self)
            if name not in self._calls or self._calls[name].began is None:
                self._submit(name, Urgency.SOON if name == visit.name else Urgency.AHEAD)
        self._report()

    def _run_now(self, visit: Visit, *, say_if_none: bool = False) -> _Call:
        if (call := self._calls.get(visit.name)) and call.began is not None:
            if not call.ended.is_set() and not call.is_overdue:
                return call
            del self._calls[visit.name]
        _Turn.newest[self.controller.images.key] = id(self)
        call = self._submit(visit.name, Urgency.WAITING, say_if_none=say_if_none)
        self._told = None
        self._report()
        return call

    def _submit(self, name: str, urgency: Urgency, *, say_if_none: bool = False) -> _Call:
        assert self.function is not None
        call = self._calls.get(name)
        if call is None or call.ended.is_set():
            call = self._calls[name] = _Call(self.function, name)
        call.is_asked |= urgency == Urgency.WAITING
        workers.submit("model", partial(self._run, call, say_if_none), urgency, key=call)
        return call

    def _wants(self, call: _Call) -> bool:
        is_newest = _Turn.newest.get(self.controller.images.key) == id(self)
        return is_newest and self._calls.get(call.image) is call

    def _run(self, call: _Call, say_if_none: bool) -> None:
        try:
            if call.ended.is_set() or not self._wants(call):
                return
            annotation = self.controller.images.open(call.image)
            if annotation.status.state == "blocked" or (
                annotation.scene.done and not call.is_asked
            ):
                return
            call.began, _Turn.call = time.monotonic(), call
            if self._propose(call, annotation) == 0 and say_if_none:
                self.controller.notify("Nothing new was found.")
        except (SceneError, OSError) as error:
            call.failure = error if isinstance(error, SceneError) else SceneError(str(error))
        finally:
            _Turn.call = None
            call.ended.set()
            self._report()

    def _propose(self, call: _Call, annotation: Annotation) -> int | None:
        proposer, source = Proposer(annotation, self._knowledge), source_of(call.function)
        scene, where = proposer.scene(), f"{source} on {valid_unicode(call.image)}"
        outcome = self._await(call, partial(call.function, picture_of(scene)))
        if not self._wants(call):
            call.began = None
            return None
        if outcome is None:
            raise SceneError(f"{where} was stopped.")
        if error := outcome.exception():
            raise SceneError(f"{where} raised {_described(error)}") from error
        try:
            found = as_predictions(outcome.result(), scene.shape, self._class_names())
            known = taught_wholes(self._knowledge, self.controller.images.vocabulary.listed())
            return offer_results(proposer, found, source, known)
        except Exception as error:
            raise SceneError(f"The result of {where} cannot be used. {error}") from error

    def _await(self, call: _Call, work: Callable[[], Any]) -> "Future[Any] | None":
        """Work on a thread that Python does not wait for at exit. None if it was given up."""
        outcome: Future[Any] = Future()

        def run() -> None:
            try:
                result = past_import_clashes(work)
                # A generator does its work only now.
                outcome.set_result(list(result) if isinstance(result, Iterator) else result)
            except BaseException as error:
                outcome.set_exception(error)

        (thread := threading.Thread(target=run, name="proposer", daemon=True)).start()
        while not wait([outcome], _POLL_SECONDS).done:
            if call.is_stopped or is_exiting() or (call.is_overdue and not self._wants(call)):
                # This ends a loop in Python. A call into a library ends when it returns.
                stop = ctypes.pythonapi.PyThreadState_SetAsyncExc
                stop(ctypes.c_ulong(thread.ident or 0), ctypes.py_object(SystemExit))
                return None
        return outcome

    def _class_names(self) -> ClassNames:
        folder = self.controller.images.folder
        return category_names(folder) if folder else lambda id: None

    def _report(self) -> None:
        own, running = self._calls.get(self.controller.visit.name), _Turn.call
        is_busy = own is not None and not own.ended.is_set()
        trouble = str(own.failure) if own and own.failure else ""
        if is_overdue := bool(self.function and running and running.is_overdue and not trouble):
            assert running is not None
            trouble = (
                f"{source_of(running.function)} has been at {valid_unicode(running.image)} for "
                f"over {PATIENCE_SECONDS:.0f} s. You can work on; its proposals are shown if they "
                "come."
            )
        state = {
            "type": "model",
            "name": source_of(self.function) if self.function else "",
            "busy": is_busy,
            "trouble": valid_unicode(trouble),
            "overdue": is_overdue,
        }
        if state != self._told:
            self._told = state
            self.controller.post(Outgoing(state))


def _described(error: BaseException) -> str:
    """An exception, with the line of the user's function that it came through."""
    words = " ".join("".join(traceback.format_exception_only(error)).split())[:_LONGEST_MESSAGE]
    frames = traceback.extract_tb(error.__traceback__)[1:]
    return f"{words} (at `{frames[0].line}`)" if frames and frames[0].line else words

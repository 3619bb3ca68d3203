"""Which images are done, and the names in use, gathered from a folder in the background."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from scenetree._support.errors import printable
from scenetree.scene import SceneError
from scenetree.storage import autosave
from scenetree.storage.annotation_file import AnnotationFile
from scenetree.storage.folder import Folder, Survey
from scenetree.storage.scene_files import saved_annotations
from scenetree.widgets.editor import messages
from scenetree.widgets.editor.feature import EditorFeature
from scenetree.widgets.editor.image_list import valid_unicode
from scenetree.widgets.editor.messages import Outgoing
from scenetree.widgets.editor.workers import Urgency, workers

if TYPE_CHECKING:
    from scenetree.widgets.editor.controller import Controller

_LETTERS = {"new": "n", "started": "s", "done": "d", "damaged": "x"}
_MOST_LABELS = 5000
_MOST_NAMED = 5
_REPORT_SECONDS = 0.5


class AskProgress(messages.Request, tag="progress"):
    """The image list is open, and may be out of date."""


class Progress(EditorFeature):
    """Sends one letter for each image, and the folder's names with the commonest first."""

    def __init__(self, controller: "Controller") -> None:
        super().__init__(controller)
        # By image, the stamp of its annotation and what that holds. Only the worker uses it.
        self._known: dict[str, tuple[str, Survey]] = {}
        controller.on(AskProgress, lambda *_: self._start())

    def joined(self) -> None:
        if folder := self.controller.images.folder:
            autosave.schedule(partial(self._recover, folder))
            self._start()

    def _recover(self, folder: Folder) -> None:
        """Opening an image goes on from its unsaved copy, and tries again to save it."""
        with suppress(SceneError, OSError):
            for name in folder.recoverable():
                self.controller.annotation_of(name)
        recovered = []
        for name, annotation in self.controller.images.recent().items():
            if isinstance(annotation, AnnotationFile) and annotation.recovered:
                annotation.recovered = False
                recovered.append(printable(name))
        if recovered:
            more = len(recovered) - _MOST_NAMED
            images = ", ".join(recovered[:_MOST_NAMED]) + (f" and {more:,} more" * (more > 0))
            self.controller.notify(
                f"Edits that could not be saved earlier were recovered: {images}"
            )

    def _start(self) -> None:
        if folder := self.controller.images.folder:
            self._go_on(self._survey(folder))

    def _go_on(self, reports: Iterator[Outgoing]) -> None:
        """One report a job, so that other work on the folder can come between."""

        def report() -> None:
            if message := next(reports, None):
                self.controller.post(message)
                self._go_on(reports)

        publisher = self.controller.publisher
        workers.submit(
            "folder", report, Urgency.AHEAD, key=self, wanted=lambda: publisher.has_pages
        )

    def _survey(self, folder: Folder) -> Iterator[Outgoing]:
        try:
            saved = saved_annotations(folder)
        except (SceneError, OSError) as error:
            return self.controller.notify(str(error))
        self.controller.relist()
        names, reported = self.controller.images.names, time.monotonic()
        self._known = {name: known for name, known in self._known.items() if name in saved}
        for name in names:
            if (file := saved.get(name)) and self._known.get(name, ("",))[0] != file.stamp:
                self._known[name] = file.stamp, folder.survey(name, file.path)
            if time.monotonic() - reported > _REPORT_SECONDS:
                yield self._report(folder, names)
                reported = time.monotonic()
        yield self._report(folder, names)

    def _report(self, folder: Folder, names: list[str]) -> Outgoing:
        surveys = {name: survey for name, (_, survey) in self._known.items()}
        used = Counter(label for survey in surveys.values() for label in survey.labels)
        common = (name for name, _ in used.most_common(_MOST_LABELS))
        letters = (_LETTERS[surveys[name].progress if name in surveys else "new"] for name in names)
        return Outgoing(
            {
                "type": "progress",
                "letters": "".join(letters),
                "reviews": {
                    valid_unicode(name): {
                        "review": survey.review,
                        "editedBy": survey.edited_by and printable(survey.edited_by),
                        "notes": survey.notes,
                    }
                    for name, survey in surveys.items()
                    if survey.review or survey.edited_by or survey.notes
                },
                "labels": [name for name in common if name and name.isprintable()],
                "passedOver": len(folder.passed_over),
                "passedOverNames": list(map(printable, folder.passed_over[:_MOST_NAMED])),
            }
        )

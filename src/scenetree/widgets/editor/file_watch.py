"""Keeping up with the file on screen: others' saves, a new name, and who else has it open."""

import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from scenetree._support.files import file_stamp
from scenetree.scene import Change, SceneError
from scenetree.storage import autosave, presence
from scenetree.storage.annotation_file import AnnotationFile
from scenetree.widgets.editor.feature import EditorFeature
from scenetree.widgets.editor.visit import Visit

if TYPE_CHECKING:
    from scenetree.widgets.editor.controller import Controller


class FileWatch(EditorFeature):
    """Looks on the thread that saves, which is the one that may touch a live scene's file."""

    def __init__(self, controller: "Controller") -> None:
        super().__init__(controller)
        # The photo's stamp and the scene's count of reloads, when each image was last on screen.
        self._last_seen: dict[str, tuple[object, int]] = {}
        self._announced: tuple[Path, bool] | None = None
        self._withdraw: Callable[[], None] = lambda: None
        self._lock = threading.Lock()

    def opened(self, visit: Visit) -> None:
        annotation, say = visit.annotation, self.controller.notify
        committed = annotation.committed
        stamp, reloads = self._last_seen.get(visit.name, (visit.image_stamp, committed.reloads))
        self._last_seen[visit.name] = visit.image_stamp, committed.reloads
        if committed.reloads > reloads:
            say(f"{visit.image} was annotated elsewhere since you last saw it.")
        if stamp != visit.image_stamp and len(committed.tree.nodes) > 1:
            say("This image has changed since you last saw it. Check that its regions still fit.")
        self.tick()

    def changed(self, change: Change) -> None:
        if change.action == "reload":
            visit = self.controller.visit
            self._last_seen[visit.name] = visit.image_stamp, visit.annotation.committed.reloads

    def tick(self) -> None:
        if self.controller.publisher.has_pages:
            autosave.schedule(self._look)

    def left(self) -> None:
        self._announce()

    def _look(self) -> None:
        controller = self.controller
        visit, folder = controller.visit, controller.images.folder
        annotation = visit.annotation
        # The status says what is wrong with a folder that has gone, and the next look tries again.
        with suppress(SceneError, OSError):
            annotation.sync()
            if folder and isinstance(annotation, AnnotationFile):
                if annotation.scene.image_path != folder.image_path(visit.name):
                    controller.relist()
                visit.others = presence.others(annotation.path)
        self._announce()
        controller.publisher.wake()

    def _announce(self) -> None:
        with self._lock:
            controller = self.controller
            path = controller.visit.annotation.path if controller.publisher.has_pages else None
            # A file that does not exist yet may not have been announced.
            if (wanted := (path, bool(file_stamp(path))) if path else None) != self._announced:
                self._withdraw()
                self._announced = wanted
                self._withdraw = presence.announce(path) if path else lambda: None

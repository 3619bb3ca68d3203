"""The folder's classes in the editor. ``js/src/classes`` is the page's half."""

from itertools import islice
from typing import TYPE_CHECKING, Any

from scenetree._support.files import file_stamp
from scenetree.formats.report import Report
from scenetree.learning.class_renaming import (
    latest_renaming,
    names_in_use,
    rename_classes,
    undo_renaming,
)
from scenetree.learning.renaming_notes import note_paths
from scenetree.scene import Change, SceneError
from scenetree.storage.class_list import Class, as_class
from scenetree.widgets.editor.feature import EditorFeature
from scenetree.widgets.editor.messages import Outgoing, Request
from scenetree.widgets.editor.workers import Urgency, workers

if TYPE_CHECKING:
    from scenetree.widgets.editor.controller import Controller
    from scenetree.widgets.editor.visit import Visit

_SPARE_COLORS = 24


class _Names(Request, tag="class names"):
    names: list[str]


class _Change(Request, tag="class"):
    name: str
    fields: dict[str, Any]


class _Removal(Request, tag="class removal"):
    name: str


class _Renaming(Request, tag="class renaming"):
    name: str
    to: str


class _Undo(Request, tag="class undo"):
    pass


class _Switches(Request, tag="class switches"):
    closed: bool | None = None
    every_pixel: bool | None = None


class Classes(EditorFeature):
    """Keeps the pages told of the listed classes, and of the other names that they have met."""

    def __init__(self, controller: "Controller") -> None:
        super().__init__(controller)
        self._vocabulary = controller.images.vocabulary
        self._met: frozenset[str] = frozenset()
        # Names that only the scene on screen has had, so that a slip leaves no class behind.
        self._typed: frozenset[str] = frozenset()
        self._told: object = None
        self._notes: object = None
        self._undo: str | None = None
        for request in (_Names, _Change, _Removal, _Renaming, _Undo, _Switches):
            controller.on(request, self._handle)

    def joined(self) -> None:
        self._told = None
        self.tick()

    def opened(self, visit: "Visit") -> None:
        self._met |= _names_in(visit)
        self._typed = frozenset()

    def changed(self, change: Change) -> None:
        names = {node.name for node in change.after.values() if node}
        self._typed |= names - self._met
        self._met |= names
        if self._typed:
            self.tick()

    def _handle(self, request: Request, visit: "Visit") -> None:
        vocabulary, folder = self._vocabulary, self.controller.images.folder
        try:
            match request:
                case _Names():
                    self._met |= set(request.names)
                case _Change():
                    # Listed alone, it would jump ahead of the others and change their digits.
                    if request.name not in vocabulary and not vocabulary.closed:
                        self._list_shown()
                    vocabulary.add(request.name, **request.fields)
                case _Removal():
                    vocabulary.remove(request.name)
                case _Renaming():
                    self._rename(request.name, as_class({"name": request.to}).name, visit)
                case _Undo() if folder:
                    self._say("Renamed back", undo_renaming(folder))
                case _Switches(closed=True):
                    # What the panel showed when the list was closed is what it allows.
                    self._list_shown()
                    vocabulary.closed = True
                case _Switches(closed=False):
                    vocabulary.closed = False
                case _Switches():
                    vocabulary.every_pixel = bool(request.every_pixel)
        finally:
            # The page shows a change at once, and must learn if it was refused.
            self._told = None
            self.tick()

    def _list_shown(self) -> None:
        shown = self._vocabulary.colors(self._met)
        self._vocabulary.change(lambda kept: kept.including(shown))

    def _rename(self, old: str, new: str, visit: "Visit") -> None:
        if folder := self.controller.images.folder:
            return self._say("Renamed", rename_classes(folder, {old: new}))
        with (scene := visit.annotation.scene).batch("rename"):
            for region in scene.regions:
                if region.name == old:
                    scene.rename(region, new)
        self._vocabulary.follow({old: new})
        self._met -= {old}

    def _say(self, done: str, report: Report) -> None:
        self.controller.notify(f"{done} in {report!r}", error=bool(report.failures))

    def tick(self) -> None:
        """The list may be changed by a cell, by another kernel or by hand."""
        workers.submit("folder", self._look, Urgency.WAITING, key=self)

    def _look(self) -> None:
        try:
            self._follow_renamings()
            if self._typed:
                self._met -= self._typed - _names_in(self.controller.visit)
            state = self._vocabulary.listed(), self._met, self._undo
            if state != self._told:
                self._told = state
                self.controller.post(self._message())
        except SceneError as error:
            if str(error) != self._told:
                self._told = str(error)
                self.controller.notify(str(error), error=True)

    def _follow_renamings(self) -> None:
        if (folder := self.controller.images.folder) is None:
            return
        notes = [file_stamp(path) for path in note_paths(folder.annotations)[:1]]
        if notes != self._notes:
            if self._notes is not None:
                self._met = frozenset(names_in_use(folder))
            self._notes, changes = notes, latest_renaming(folder)
            self._undo = " → ".join(min(changes.items())) if changes else None

    def _message(self) -> Outgoing:
        listed = self._vocabulary.listed().numbered()
        colors, known = self._vocabulary.colors(self._met), listed.by_name
        fields = ("name", "number", "key", "wholes", "counted", "attributes")
        classes = [
            {field: getattr(known.get(name) or Class(name), field) for field in fields}
            | {"color": color}
            for name, color in colors.items()
        ]
        return Outgoing(
            {
                "type": "classes",
                "classes": classes,
                "closed": listed.closed,
                "everyPixel": listed.every_pixel,
                "spare": list(islice(self._vocabulary.spare_colors(), _SPARE_COLORS)),
                "undo": self._undo,
            }
        )


def _names_in(visit: "Visit") -> set[str]:
    return {node.name for node in visit.annotation.committed.tree.descendants()}

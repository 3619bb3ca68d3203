"""The user's ways out of trouble with a file: conflicts, copies, damage and a wrong photo."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from PIL import Image

from scenetree._support.errors import printable
from scenetree._support.files import file_stamp
from scenetree._support.jobs import failure_lines
from scenetree.scene import Scene, SceneError, display
from scenetree.storage import pairing, versions
from scenetree.storage.annotation_file import AnnotationFile
from scenetree.widgets.editor.feature import EditorFeature
from scenetree.widgets.editor.messages import ImageRequest, Outgoing
from scenetree.widgets.editor.visit import Visit
from scenetree.widgets.editor.workers import Urgency, workers

if TYPE_CHECKING:
    from scenetree.widgets.editor.controller import Controller

_PREVIEW_SIDE = 320
_MOST_PREVIEWS = 30
# Looking for copies reads the whole folder.
_TICKS_BETWEEN_SEARCHES = 10


class Recover(ImageRequest):
    """The user's answer to trouble with the file. ``name`` is that of a version or a copy."""

    choice: Literal[
        "mine", "theirs", "use copy", "drop copy", "list", "restore", "set aside", "pair", "confirm"
    ]  # fmt: skip
    name: str = ""


class Recovery(EditorFeature):
    """Shows what there is to choose between, and carries out the choice."""

    def __init__(self, controller: "Controller") -> None:
        super().__init__(controller)
        self._compared: object = None
        self._ticks = 0
        controller.on(Recover, self._recover)

    def opened(self, visit: Visit) -> None:
        visit.find_copies()
        self._compare(visit)

    def joined(self) -> None:
        self._compared = None

    def tick(self) -> None:
        visit = self.controller.visit
        self._ticks += 1
        is_gone = not all(copy.path.exists() for copy in visit.copies)
        if is_gone or self._ticks % _TICKS_BETWEEN_SEARCHES == 0:
            workers.submit("folder", visit.find_copies, key=(self, "copies"))
        self._compare(visit)

    def _compare(self, visit: Visit) -> None:
        """Keep the page's previews of the file and of its rivals up to date."""
        if not isinstance(annotation := visit.annotation, AnnotationFile):
            return
        files = {copy.path.name: copy.path for copy in visit.copies[:1]}
        if (own := annotation.copy) and own.reason == "conflict":
            files["mine"] = own.path
        if files:
            files["file"] = annotation.path
            if (compared := (visit.number, *map(file_stamp, files.values()))) != self._compared:
                self._compared = compared
                self._describe(visit, "rivals", files)

    def _describe(self, visit: Visit, type: str, files: Mapping[str, Path]) -> None:
        reply, photo = (
            self.controller.reply_to(visit),
            visit.media.thumbnail if visit.media else None,
        )

        def send() -> None:
            picture = photo.result() if photo and not photo.cancelled() else None
            reply(_descriptions(type, files, picture, visit.annotation.scene))

        workers.submit("folder", send, Urgency.WAITING, key=(self, type), after=photo)

    def _recover(self, request: Recover, visit: Visit) -> None:
        if not isinstance(annotation := visit.annotation, AnnotationFile):
            raise SceneError(annotation.status.message)
        was_blocked = annotation.status.state == "blocked"
        earlier = {version.name: version for version in versions.versions(annotation.path)}
        match request.choice:
            case "mine" | "theirs":
                annotation.resolve_conflict(request.choice)
            case "use copy" | "drop copy":
                for copy in annotation.other_copies():
                    if printable(copy.path.name) == request.name:
                        use = request.choice == "use copy"
                        (annotation.use_copy if use else annotation.drop_copy)(copy)
            case "list":
                return self._describe(visit, "versions", {"file": annotation.path, **earlier})
            case "restore":
                if request.name not in earlier:
                    raise SceneError("That version is no longer there.")
                annotation.restore(earlier[request.name])
            case "set aside":
                self.controller.notify(printable(f"The file is now {annotation.set_aside()}."))
            case "confirm":
                pairing.confirm(annotation.folder, visit.name)
            case "pair":
                report = pairing.pair_again(annotation.folder, progress=False)
                paired = f"Annotations that are with their photos again: {report.images:,}."
                self.controller.notify(" ".join([paired, *failure_lines(report.failures)[:2]]))
        if was_blocked:
            self.controller.open(visit.index)
        else:
            self.opened(visit)
            self.controller.publisher.wake()


def _descriptions(
    type: str, files: Mapping[str, Path], photo: Image.Image | None, scene: Scene
) -> Outgoing:
    """A row for each file that exists. Its ``preview`` says which buffer holds its JPEG."""
    picture = photo and photo.copy()
    if picture:
        picture.thumbnail((_PREVIEW_SIDE, _PREVIEW_SIDE))
    rows: list[dict[str, Any]] = []
    previews = []
    for name, file in files.items():
        with suppress(SceneError):
            version, preview = versions.describe(file), b""
            if picture and len(rows) < _MOST_PREVIEWS:
                with suppress(SceneError):
                    preview = display.jpeg(versions.preview(file, picture, scene.class_colors))
            previews += [preview] if preview else []
            rows.append(
                {
                    "name": printable(name),
                    "when": version.when.isoformat(),
                    "reason": version.reason,
                    "savedBy": version.saved_by and printable(version.saved_by),
                    "regions": version.regions,
                    "done": version.done,
                    "preview": len(previews) - 1 if preview else None,
                }
            )
    return Outgoing({"type": type, "versions": rows}, previews)

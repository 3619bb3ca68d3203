"""A panel that lists a folder's concepts and edits them."""

from collections import Counter
from collections.abc import Iterator
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import anywidget
import traitlets
from PIL import Image

from scenetree.cite.knowledge.base import KnowledgeBase
from scenetree.formats.report import counted
from scenetree.learning.knowledge_file import KnowledgeFile
from scenetree.scene import SceneError, figures
from scenetree.widgets.editor.workers import Urgency, describe_failure, workers
from scenetree.widgets.still import Still

_ROWS_IN_A_STILL = 40


class KnowledgePanel(Still, anywidget.AnyWidget):
    """Drag a concept onto another to make it a type, view or part of that, or to merge them.

    Every edit is saved, can be taken back, and holds when a finished image is taught again.
    """

    _esm = (Path(__file__).parents[1] / "static" / "knowledge.js").read_text("utf-8")
    _css = Path(__file__).with_name("knowledge.css").read_text("utf-8")

    rows: traitlets.List[dict[str, Any]] = traitlets.List().tag(sync=True)
    problem = traitlets.Unicode().tag(sync=True)
    undoable = traitlets.Unicode(help="What Undo would take back.").tag(sync=True)
    busy = traitlets.Bool().tag(sync=True)

    def __init__(self, file: KnowledgeFile) -> None:
        super().__init__()
        self.file = file
        file.views.add(self)
        self.on_msg(lambda _, request, __: self.submit(request))
        self.refresh()

    def refresh(self) -> None:
        """Show the knowledge base as it is now. Any thread may call this."""
        try:
            self.rows = list(_rows(self.file.current()))
            self.undoable = self.file.last_action()
        except SceneError as error:
            self.problem = str(error)

    def still(self) -> Image.Image:
        """The first rows as a picture."""
        lines = [
            f"{'· ' * row['depth']}{row['title']} ({counted(row['examples'], 'example')})"
            for row in self.rows[:_ROWS_IN_A_STILL]
        ]
        title = f"Knowledge base: {counted(len(self.rows), 'concept')}"
        return figures.sheet([figures.captioned(Image.new("RGB", (420, 0)), title, *lines)], 1)

    def submit(self, request: dict[str, Any]) -> Future[None]:
        """Make an edit in the background, since it waits for any lesson that is being taught."""
        self.problem, self.busy = "", True
        return workers.submit("folder", lambda: self._edit(request), Urgency.WAITING)

    def _edit(self, request: dict[str, Any]) -> None:
        try:
            knowledge = self.file.current()
            match request["action"]:
                case "undo":
                    knowledge.undo()
                case "rename":
                    knowledge.rename(request["concept"], request["name"])
                case "remove":
                    knowledge.remove(request["concept"])
                case "merge":
                    knowledge.merge(request["concept"], request["target"])
                case link:
                    knowledge.move(request["concept"], request.get("target"), link)
        except Exception as error:
            self.problem = describe_failure("The edit", error)
        self.refresh()
        self.busy = False


def _rows(knowledge: KnowledgeBase) -> Iterator[dict[str, Any]]:
    taxonomy = knowledge.taxonomy
    examples = sum((lesson.counts for lesson in knowledge.lessons.values()), Counter())
    for concept, link, depth in taxonomy.outline():
        yield {
            "id": concept,
            "name": taxonomy.name(concept),
            "title": taxonomy.title(concept),
            "link": link,
            "depth": depth,
            "examples": examples[concept],
            "shared": taxonomy.not_always_part_of(concept),
        }

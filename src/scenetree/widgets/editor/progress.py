"""Which images are done, and the names in use, gathered from a folder in the background."""

import threading
import time
from collections import Counter
from collections.abc import Callable

from scenetree.scene import SceneError
from scenetree.storage.folder import progress_of
from scenetree.widgets.editor.image_list import ImageList
from scenetree.widgets.editor.messages import Outgoing

_LETTERS = {"new": "n", "started": "s", "done": "d", "damaged": "x"}
_MOST_LABELS = 5000
_REPORT_SECONDS = 0.5


class Progress:
    """Sends one letter for each image, and the folder's names with the commonest first."""

    def __init__(self, images: ImageList, send: Callable[[Outgoing], None]) -> None:
        self._images, self._send = images, send
        self._running = threading.Lock()

    def start(self) -> None:
        if self._running.acquire(blocking=False):
            threading.Thread(target=self._run, name="progress", daemon=True).start()

    def _run(self) -> None:
        try:
            self._survey()
        except SceneError as error:
            self._send(Outgoing({"type": "notice", "text": str(error)}))
        finally:
            self._running.release()

    def _survey(self) -> None:
        if (folder := self._images.folder) is None:
            return
        # Opening an image tries again to save it.
        for name in folder.spare_files():
            self._images.open(folder.names.index(name))
        letters: list[str] = []
        labels: Counter[str] = Counter()
        reported = time.monotonic()
        for name, shown in zip(folder.names, self._images.shown_names, strict=True):
            live = self._images.recent.get(shown)
            if live and live.status.state != "blocked":
                names = [node.name for node in live.committed.tree.descendants()]
                progress = progress_of(live.scene.done, len(names))
            else:
                progress, names = folder.survey(name)
            letters.append(_LETTERS[progress])
            labels.update(names)
            if time.monotonic() - reported > _REPORT_SECONDS:
                self._report(letters, labels)
                reported = time.monotonic()
        self._report(letters, labels)

    def _report(self, letters: list[str], used: Counter[str]) -> None:
        common = [name for name, _ in used.most_common(_MOST_LABELS) if name.isprintable()]
        labels = list(filter(None, common))
        self._send(Outgoing({"type": "progress", "letters": "".join(letters), "labels": labels}))

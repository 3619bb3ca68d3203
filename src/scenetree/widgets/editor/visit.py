"""One stay on one image, and the messages that keep a browser's copy of its scene current."""

from dataclasses import dataclass, field
from itertools import count
from typing import Any
from uuid import uuid4
from weakref import WeakKeyDictionary

import msgspec
import numpy as np

from scenetree._support.errors import printable
from scenetree._support.files import file_stamp
from scenetree.scene import Change
from scenetree.scene.order import paint_order
from scenetree.scene.review import ReviewState
from scenetree.scene.tree import Node
from scenetree.storage.annotation import Annotation, Committed, SaveStatus
from scenetree.storage.annotation_file import AnnotationFile
from scenetree.storage.saving import user_name
from scenetree.storage.unsaved import UnsavedCopy
from scenetree.widgets.editor.image_list import photo_key, valid_unicode
from scenetree.widgets.editor.media import Media
from scenetree.widgets.editor.messages import Outgoing

_numbers = count(1)
_histories: WeakKeyDictionary[Annotation, str] = WeakKeyDictionary()


def history_of(annotation: Annotation) -> str:
    """A name for one live scene in one kernel. Revisions mean nothing without it."""
    return _histories.get(annotation) or _histories.setdefault(annotation, uuid4().hex[:12])


@dataclass(eq=False)
class Visit:
    """The image that an editor shows. Messages carry ``number``, so late ones are ignored."""

    index: int
    name: str
    annotation: Annotation
    media: Media | None = None
    selected: list[int] = field(default_factory=list)
    # Edits that are not in the file, which nobody has decided about; newest first.
    copies: list[UnsavedCopy] = field(default_factory=list)
    # Who has it on screen in another kernel.
    others: list[str] = field(default_factory=list)
    number: int = field(default_factory=lambda: next(_numbers))

    def __post_init__(self) -> None:
        self.image_stamp = file_stamp(self.annotation.scene.image_path)
        self.photo = photo_key(self.annotation.scene.image_path)

    @property
    def image(self) -> str:
        """Its name as the page knows it."""
        return valid_unicode(self.name)

    def move_to(self, index: int, name: str) -> None:
        if photo_key(path := self.annotation.scene.image_path) == self.photo:
            self.image_stamp = file_stamp(path)
        self.index, self.name = index, name

    def find_copies(self) -> None:
        if isinstance(self.annotation, AnnotationFile):
            copies = self.annotation.other_copies()
            self.copies = sorted(copies, key=lambda copy: file_stamp(copy.path) or (), reverse=True)

    def status_message(self, shown: Committed) -> dict[str, Any]:
        """Where the edits of a state are, and any trouble with the file or the photo."""
        annotation, status = self.annotation, self.annotation.status
        if status.state == "saved" and annotation.committed is not shown:
            status = SaveStatus("saving")
        if status.state == "saved" and (media := self.media) and media.failure:
            status = SaveStatus("blocked", media.failure)
        copy, stamp = next(iter(self.copies), None), file_stamp(annotation.scene.image_path)
        saved = annotation.saved if isinstance(annotation, AnnotationFile) else None
        return {
            "type": "status",
            "state": status.state,
            "message": valid_unicode(status.message),
            "revision": shown.revision,
            "canSetAside": isinstance(annotation, AnnotationFile) and annotation.can_be_set_aside,
            "wrongPhoto": isinstance(annotation, AnnotationFile) and annotation.wrong_photo,
            "copy": copy and {"name": printable(copy.path.name), "reason": copy.reason},
            "moreCopies": len(self.copies[1:]),
            "others": self.others,
            "user": user_name(),
            "editedBy": saved and saved.edited_by,
            "reviewedBy": saved and saved.reviewed_by,
            "imageChange": None
            if stamp == self.image_stamp
            else "replaced"
            if stamp
            else "deleted",
        }

    def node(self, id: int) -> Node | None:
        """A region as last committed; None for the root and for one that is gone."""
        return self.annotation.committed.tree.nodes.get(id) if id else None

    def scene_message(
        self, now: Committed, sent: Committed | None, review: ReviewState | None
    ) -> Outgoing:
        """What has changed since ``sent``; with None, the whole scene."""
        old = sent.tree.nodes if sent else {}
        changed = [node for id, node in now.tree.nodes.items() if old.get(id) != node]
        # The page must read anew whatever refers to an id that is now another region's.
        if any(node.id in old and old[node.id].key != node.key for node in changed):
            changed = list(now.tree.nodes.values())
        reshaped = {
            node.id: node.mask.edges
            for node in changed
            if node.id not in old or (old[node.id].key, old[node.id].mask) != (node.key, node.mask)
        }
        content = {
            "type": "scene",
            "image": self.image,
            "photo": self.photo,
            "history": history_of(self.annotation),
            "reloads": now.reloads,
            "shape": now.tree.shape,
            "base": sent.revision if sent else None,
            "revision": now.revision,
            "nodes": [_describe(node, reshaped.get(node.id)) for node in changed],
            "removed": list(old.keys() - now.tree.nodes.keys()),
            "review": review,
            "nextId": now.tree.next_id,
            "undo": _steps(now.undo),
            "redo": _steps(now.redo),
            "receipts": {author: receipt.edit for author, receipt in now.receipts.items()},
            "selected": self.selected,
        }
        if any(node.id not in old or _place(old[node.id]) != _place(node) for node in changed):
            content["order"] = np.ravel(paint_order(now.tree)).tolist()
        return Outgoing(content, [b"".join(map(np.ndarray.tobytes, reshaped.values()))])


def _place(node: Node) -> tuple[Any, ...]:
    return node.parent, node.children, node.link, node.virtual, node.key


def _describe(node: Node, edges: np.ndarray | None) -> dict[str, Any]:
    fields = msgspec.structs.asdict(node)
    del fields["mask"]
    fields["origin"] = node.origin and msgspec.structs.asdict(node.origin)
    return fields | {"edges": None if edges is None else len(edges)}


def _steps(changes: list[Change]) -> list[dict[str, str]]:
    return [{"token": change.token, "action": change.action} for change in changes]

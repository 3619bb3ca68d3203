"""One stay on one image, and the messages that keep a browser's copy of its scene current."""

from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np

from scenetree._support.files import file_stamp
from scenetree.scene import Change
from scenetree.scene.order import paint_order
from scenetree.scene.tree import Node
from scenetree.storage.annotation import Annotation, Committed
from scenetree.widgets.editor.image_list import photo_key
from scenetree.widgets.editor.media import Media
from scenetree.widgets.editor.messages import Outgoing
from scenetree.widgets.editor.queued_edits import history_of

_numbers = count(1)


@dataclass
class Visit:
    """The image that an editor shows. Messages carry ``number``, so late ones are ignored."""

    index: int
    image: str
    annotation: Annotation
    media: Media | None = None
    selected: list[int] = field(default_factory=list)
    # Edits that another kernel could not put into the file, which nobody has decided about.
    leftover_copy: Path | None = None
    number: int = field(default_factory=lambda: next(_numbers))

    def __post_init__(self) -> None:
        self.image_stamp = file_stamp(self.annotation.scene.image_path)
        self.photo = photo_key(self.annotation.scene.image_path)

    def image_change(self) -> Literal["replaced", "deleted"] | None:
        """What has happened to the image's file during this stay."""
        stamp = file_stamp(self.annotation.scene.image_path)
        return None if stamp == self.image_stamp else "replaced" if stamp else "deleted"

    def node(self, id: int) -> Node | None:
        """A region as last committed; None for the root and for one that is gone."""
        return self.annotation.committed.tree.nodes.get(id) if id else None

    def scene_message(self, now: Committed, sent: Committed | None) -> Outgoing:
        """What has changed since ``sent``; with None, the whole scene."""
        old = sent.tree.nodes if sent else {}
        changed = [node for id, node in now.tree.nodes.items() if old.get(id) != node]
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
            "reloads": getattr(now, "reloads", 0),
            "shape": now.tree.shape,
            "base": sent.revision if sent else None,
            "revision": now.revision,
            "nodes": [_describe(node, reshaped.get(node.id)) for node in changed],
            "removed": list(old.keys() - now.tree.nodes.keys()),
            "nextId": now.tree.next_id,
            "undo": _steps(now.undo),
            "redo": _steps(now.redo),
            "receipts": {author: receipt.edit for author, receipt in now.receipts.items()},
            "selected": self.selected,
        }
        if any(node.id not in old or _place(old[node.id]) != _place(node) for node in changed):
            content["order"] = np.ravel(paint_order(now.tree)).tolist()
        return Outgoing(content, [b"".join(edges.data for edges in reshaped.values())])


def _place(node: Node) -> tuple[Any, ...]:
    return node.parent, node.children, node.link, node.virtual, node.key


def _describe(node: Node, edges: np.ndarray | None) -> dict[str, Any]:
    fields = msgspec.structs.asdict(node)
    del fields["mask"]
    fields["origin"] = node.origin and msgspec.structs.asdict(node.origin)
    return fields | {"edges": None if edges is None else len(edges)}


def _steps(changes: list[Change]) -> list[dict[str, str]]:
    return [{"token": change.token, "action": change.action} for change in changes]

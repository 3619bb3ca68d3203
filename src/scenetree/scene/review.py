"""What a reviewer has said of a scene: a verdict, and which reported mistakes are none.

Both lie among the root's attributes, so they are saved, merged and undone like any edit. Who said
so is in the file alone, and never in the tree, from which exports and lessons are made.
"""

import hashlib
import json
import zlib
from typing import Any, Literal

import msgspec

from scenetree.scene.mask import Box
from scenetree.scene.tree import ROOT, Node, Tree

Verdict = Literal["approved", "needs work"]
ReviewState = Literal["approved", "needs work", "changed"]

_SAME_PLACE = 0.5


class Review(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """An approval holds only for the regions that it was given ``of``, whatever changes them."""

    verdict: Verdict
    of: str = ""


class Dismissal(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """A kind of mistake, at a region (its key, or else its id) or where there is none."""

    kind: str
    region: str | int | None = None
    box: Box | None = None

    @staticmethod
    def of(kind: str, place: Node | Box) -> "Dismissal":
        if isinstance(place, Node):
            return Dismissal(kind, region=place.key or place.id)
        return Dismissal(kind, box=place)

    def covers(self, other: "Dismissal") -> bool:
        """An outline that was found again need not be quite the same."""
        if self.kind == other.kind and self.box and other.box:
            return _box_iou(self.box, other.box) > _SAME_PLACE
        return self == other


def state_of(tree: Tree) -> ReviewState | None:
    facts = tree[ROOT].attributes
    if (review := facts.get("review")) is None:
        return None
    if review["verdict"] == "needs work":
        return "changed" if facts.get("done") else "needs work"
    return "approved" if facts.get("done") and review.get("of") == digest(tree) else "changed"


def give(tree: Tree, verdict: Verdict | None) -> None:
    """An approved scene is done, and one that needs work is not."""
    facts = dict(tree[ROOT].attributes)
    facts.pop("review", None)
    if verdict == "approved":
        facts |= {"done": True, "review": {"verdict": verdict, "of": digest(tree)}}
    elif verdict:
        facts.pop("done", None)
        facts["review"] = {"verdict": verdict}
    tree.update(ROOT, attributes=facts)


def digest(tree: Tree) -> str:
    """Of what the regions say. Their ids, colours, locks and notes say nothing."""
    nodes = list(tree.descendants())
    places = {node.id: place for place, node in enumerate(nodes)}
    said = [
        (
            places.get(n.parent),
            places.get(n.link or ROOT),
            zlib.crc32(n.mask.edges.data),
            *_words(n),
        )
        for n in nodes
    ]
    return hashlib.sha256(json.dumps(said, sort_keys=True).encode()).hexdigest()[:16]


def _words(node: Node) -> tuple[Any, ...]:
    return node.name, node.virtual, node.attributes


def regions_differ(one: Tree, other: Tree) -> bool:
    """Whether their digests would. It is quick for two states of one scene."""
    return one.nodes.keys() != other.nodes.keys() or any(
        node is not other[id] and _said(node) != _said(other[id]) for id, node in one.nodes.items()
    )


def _said(node: Node) -> tuple[Any, ...]:
    return node.children, node.link, node.mask, node.id != ROOT and _words(node)


def dismissals(tree: Tree) -> list[Dismissal]:
    return msgspec.convert(tree[ROOT].attributes.get("dismissed", []), list[Dismissal])


def set_dismissals(tree: Tree, dismissed: list[Dismissal]) -> None:
    facts = {key: fact for key, fact in tree[ROOT].attributes.items() if key != "dismissed"}
    if dismissed:
        # With lists for tuples, as they are after saving and loading.
        facts["dismissed"] = msgspec.json.decode(msgspec.json.encode(dismissed))
    tree.update(ROOT, attributes=facts)


def _box_iou(one: Box, other: Box) -> float:
    height = min(one[2], other[2]) - max(one[0], other[0])
    width = min(one[3], other[3]) - max(one[1], other[1])
    shared = max(height, 0) * max(width, 0)
    both = sum((bottom - top) * (right - left) for top, left, bottom, right in (one, other))
    return shared / max(both - shared, 1)

"""A page's gestures as changes to a tree. ``js/src/scene/draft.ts`` foresees the same."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import msgspec
import numpy as np

from scenetree.learning import decisions
from scenetree.learning.proposals import FIRST_ID, Proposal
from scenetree.scene import Mask, Scene, SceneError, edits
from scenetree.scene.tree import ROOT
from scenetree.scene.values import as_attributes, as_color, as_name
from scenetree.widgets.editor.messages import Gesture, Ref


class MissingRegionError(SceneError):
    """A gesture names a region or a proposal that the scene does not have."""

    def __init__(self) -> None:
        super().__init__("An edit could not be made, because its region has been removed.")


class Performer:
    """Applies one edit's gestures. It checks no rules, so use it inside ``history.edit``."""

    def __init__(self, scene: Scene, proposals: Sequence[Proposal]) -> None:
        self._scene, self._tree, self._proposals = scene, scene.tree, proposals
        self._ids: dict[Ref, int] = {n.key: id for id, n in self._tree.nodes.items() if n.key}
        self._note_accepted()
        self._notes: list[str] = []

    def find(self, ref: Ref | None) -> int | None:
        """The id of the region that a page calls this, if the scene has it."""
        id = None if ref is None else self._ids.get(ref, ref)
        return id if isinstance(id, int) and id in self._tree.nodes else None

    def perform(self, gestures: Sequence[Gesture], runs: bytes) -> list[str]:
        """Apply the gestures in order. Returns their side effects, in words."""
        editing = [g for g in gestures if g.action not in ("accept", "reject", "remove", "put")]
        # Editing a proposal accepts it.
        self._accept([ref for g in editing for ref in (*g.regions, g.parent)])
        self._accept([g.target for g in editing if g.action == "link" and g.target])
        for gesture, mask in zip(gestures, self._masks(gestures, runs), strict=True):
            self._perform(gesture, mask)
        for gesture in gestures:
            if gesture.action == "put" and (id := self.find(gesture.id)):
                self._tree.update(id, link=self.find(gesture.link))
        return self._notes

    def _masks(self, gestures: Sequence[Gesture], runs: bytes) -> Iterator[Mask]:
        if len(runs) != 4 * sum(gesture.edges or 0 for gesture in gestures):
            raise SceneError("An edit was damaged on its way from the browser.")
        edges, start = np.frombuffer(runs, "<i4"), 0
        for gesture in gestures:
            stop = start + (gesture.edges or 0)
            # A copy, so that one small region does not keep the whole message in memory.
            yield Mask.from_edges(edges[start:stop].copy(), self._tree.shape)
            start = stop

    def _id(self, ref: Ref) -> int:
        if (id := self.find(ref)) is None:
            raise MissingRegionError
        return id

    def _regions(self, refs: Iterable[Ref]) -> list[int]:
        if ROOT in (ids := list(map(self._id, refs))):
            raise SceneError("The image itself is no region.")
        return ids

    def _note_accepted(self) -> None:
        self._ids.update(decisions.accepted_regions(self._tree).items())

    def _proposal_ids(self, refs: Iterable[Ref]) -> list[int]:
        return [r for r in refs if isinstance(r, int) and r >= FIRST_ID and not self.find(r)]

    def _accept(self, refs: Sequence[Ref], *, parts: bool = False) -> None:
        ids = self._proposal_ids(refs)
        wholes = [id for id in map(self.find, refs) if id is not None] if parts else []
        if ids or wholes:
            decisions.accept(self._scene, self._proposals, ids + wholes, parts=parts)
            self._note_accepted()

    def _perform(self, gesture: Gesture, mask: Mask) -> None:
        tree = self._tree
        match gesture.action:
            case "accept":
                self._accept(gesture.regions, parts=gesture.on)
                for ref in gesture.regions:
                    self._id(ref)
            case "reject" | "remove":
                if waiting := self._proposal_ids(gesture.regions):
                    decisions.reject(self._scene, self._proposals, waiting)
                for ref in gesture.regions if gesture.action == "remove" else ():
                    if id := self.find(ref):
                        edits.remove(tree, id, keep_parts=gesture.on)
            case "done":
                self._scene.done = gesture.on
            case "review":
                self._scene.review = gesture.verdict
            case "put":
                self._put(gesture, mask)
            case "add" | "group" if self.find(gesture.id):
                pass  # Another kernel was given the same edit.
            case "add":
                parent = self._id(gesture.parent)
                index = self._index(parent, gesture.target, otherwise=-gesture.farthest)
                id = edits.add(tree, parent=parent, index=index, mask=mask, **_fields(gesture))
                self._name(id, gesture.id)
                self._settle(id, gesture, mask)
            case "group":
                members, fields = self._regions(gesture.regions), _fields(gesture)
                self._name(edits.group(tree, members, fields["name"], fields["color"]), gesture.id)
            case "merge":
                edits.merge(tree, self._regions(gesture.regions))
            case "move":
                self._move(ids := self._regions(gesture.regions), gesture)
                for id in ids:
                    self._settle(id, gesture, mask)
            case _:
                for id in self._regions(gesture.regions):
                    # An earlier one of these may have taken its last pixel.
                    if id in tree.nodes:
                        self._change(id, gesture, mask)

    def _change(self, id: int, gesture: Gesture, mask: Mask) -> None:
        tree = self._tree
        match gesture.action:
            case "paint":
                tree.update(id, mask=tree[id].mask | mask)
                self._settle(id, gesture, mask)
            case "reshape":
                tree.update(id, mask=mask)
                if gesture.fit == "clip":
                    edits.reshape(tree, id, mask)
                self._settle(id, gesture, mask)
            case "erase" if gesture.on:
                edits.reshape(tree, id, tree[id].mask - mask)
            case "erase":
                edits.erase(tree, id, mask, clip=True)
            case "rename":
                tree.update(id, name=as_name(gesture.name))
            case "recolor":
                tree.update(id, color=as_color(gesture.color or ""))
            case "link":
                tree.update(id, link=self._id(gesture.target) if gesture.target else None)
            case "set_virtual":
                tree.update(id, virtual=gesture.on)
            case "set_locked":
                tree.update(id, locked=gesture.on)
            case "set_note":
                tree.update(id, note=as_name(gesture.note))
            case "set_attributes":
                # Only the keys that were touched travel, so the others keep their exact values.
                attributes = dict(tree[id].attributes)
                if gesture.on:
                    attributes.pop(gesture.name, None)
                tree.update(id, attributes=attributes | as_attributes(gesture.attributes))

    def _settle(self, id: int, gesture: Gesture, mask: Mask) -> None:
        edits.fit(self._tree, id, clip=gesture.fit == "clip", grow=gesture.fit == "grow")
        if gesture.take:
            self._notes += edits.take(self._tree, id, mask)

    def _name(self, id: int, ref: Ref | None) -> None:
        if ref:
            self._ids[ref] = id
        if isinstance(ref, str):
            self._tree.update(id, key=as_name(ref))

    def _index(self, parent: int, target: Ref | None, otherwise: int) -> int:
        """The place just in front of a sibling, if it is one."""
        id = self.find(target)
        if not id or self._tree[id].parent != parent:
            return otherwise
        return self._tree[parent].children.index(id)

    def _move(self, ids: list[int], gesture: Gesture) -> None:
        parent, target, moved = self._id(gesture.parent), self.find(gesture.target), set(ids)
        others = [id for id in self._tree[parent].children if id not in moved]
        edits.move(self._tree, ids, parent, others.index(target) if target in others else -1)

    def _put(self, gesture: Gesture, mask: Mask) -> None:
        """Make a region as a screen showed it, whether or not the scene still has it."""
        tree, id, fields = self._tree, self.find(gesture.id), _fields(gesture)
        if id == ROOT:
            return tree.update(ROOT, attributes=fields["attributes"])
        if id is None:
            if gesture.edges is None:
                raise MissingRegionError
            id = edits.add(tree, parent=ROOT, index=0, mask=mask, **fields)
            id = self._renumber(id, gesture.number)
            self._name(id, gesture.id)
        self._move([id], gesture)
        fields |= {"color": fields["color"] or tree[id].color}
        fields |= {} if gesture.edges is None else {"mask": mask}
        tree.update(id, locked=gesture.locked, origin=gesture.origin, **fields)

    def _renumber(self, id: int, wish: int) -> int:
        """Give the nearest region, which is new, its old id if that is free."""
        tree, node = self._tree, self._tree[id]
        if wish in tree.nodes or not 0 < wish < FIRST_ID:
            return id
        tree.put(id, None)
        tree.put(wish, msgspec.structs.replace(node, id=wish))
        tree.update(ROOT, children=(wish, *tree[ROOT].children[1:]))
        tree.next_id = max(id, wish + 1)
        return wish


def _fields(gesture: Gesture) -> dict[str, Any]:
    return {
        "name": as_name(gesture.name),
        "color": gesture.color and as_color(gesture.color),
        "virtual": gesture.virtual,
        "note": as_name(gesture.note),
        "attributes": as_attributes(gesture.attributes or None),
    }

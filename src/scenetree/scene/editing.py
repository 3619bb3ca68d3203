"""The editing half of :class:`Scene`: regions by id, and the methods that change them."""

from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from types import EllipsisType
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike

from scenetree._support.errors import SceneError
from scenetree.scene import edits
from scenetree.scene.history import Change, History
from scenetree.scene.mask import Mask, as_mask
from scenetree.scene.region import Region
from scenetree.scene.tree import ROOT, Tree
from scenetree.scene.values import Color, as_attributes, as_color, as_name

if TYPE_CHECKING:
    from scenetree.scene.scene import Scene

Pixels = Mask | ArrayLike
RegionOrId = Region | int


class EditableTree:
    """Each method is one undo step. One that would break a rule raises and changes nothing."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.history = History(cast("Scene", self))
        self._regions: dict[int, Region] = {}

    def __getitem__(self, id: RegionOrId) -> Region:
        id = self._id(id)
        if id not in self._regions:
            self._regions.setdefault(id, Region(cast("Scene", self), id))
        return self._regions[id]

    def __contains__(self, region: object) -> bool:
        if isinstance(region, Region):
            return region.scene is self and region.id in self.tree.nodes
        return isinstance(region, int | np.integer) and region != ROOT and region in self.tree.nodes

    def _id(self, region: RegionOrId) -> int:
        if region in self:
            return region.id if isinstance(region, Region) else int(region)
        if isinstance(region, Region) and region.scene is not self:
            raise SceneError(f"Region {region.id} belongs to another scene. Use scene[region.id].")
        raise SceneError(f"The scene has no region {getattr(region, 'id', region)!r}.")

    def _ids(self, regions: Iterable[RegionOrId]) -> list[int]:
        if not isinstance(regions, Iterable):
            raise SceneError("Give the regions as a list.")
        return [self._id(region) for region in regions]

    def _parent_id(self, parent: RegionOrId | None) -> int:
        return ROOT if parent is None else self._id(parent)

    def add(
        self,
        name: str,
        mask: Pixels | None = None,
        parent: RegionOrId | None = None,
        *,
        index: int = 0,
        virtual: bool = False,
        color: Color | None = None,
        attributes: Mapping[str, Any] | None = None,
        clip: bool = False,
        grow: bool = False,
    ) -> Region:
        """Add a region.

        Parameters
        ----------
        name : str
            Any text. Several regions may have one name.
        mask : (H, W) boolean array or Mask, optional
            Its full extent, hidden pixels included. Empty by default.
        parent : Region, optional
            The whole that it is a part of.
        index : int
            Its place among its siblings: 0 is nearest, -1 farthest.
        virtual : bool
            Whether it is a part with no visible boundary against its whole.
        color : str or three ints, optional
            By default, the next of the palette.
        attributes : mapping, optional
            Anything that JSON can hold.
        clip, grow : bool
            Where the mask reaches outside the parent: drop those pixels, or add them to
            the wholes. With neither, :class:`ContainmentError` is raised.
        """
        with self.history.edit("add"):
            id = edits.add(
                self.tree,
                parent=self._parent_id(parent),
                index=index,
                color=None if color is None else as_color(color),
                name=as_name(name),
                mask=as_mask(mask, self.tree.shape),
                virtual=bool(virtual),
                attributes=as_attributes(attributes),
            )
            edits.fit(self.tree, id, clip=clip, grow=grow)
            return self[id]

    def paint(
        self, region: RegionOrId, mask: Pixels, *, clip: bool = False, grow: bool = False
    ) -> None:
        """Add pixels to a region. ``clip`` and ``grow`` are as in :meth:`add`."""
        with self.history.edit("paint"):
            id = self._id(region)
            self.tree.update(id, mask=self.tree[id].mask | as_mask(mask, self.tree.shape))
            edits.fit(self.tree, id, clip=clip, grow=grow)

    def erase(self, region: RegionOrId, mask: Pixels, *, clip: bool = False) -> None:
        """Take pixels from a region. With ``clip``, those of its parts stay instead of raising."""
        with self.history.edit("erase"):
            edits.erase(self.tree, self._id(region), as_mask(mask, self.tree.shape), clip=clip)

    def move(
        self,
        region: RegionOrId,
        parent: RegionOrId | EllipsisType | None = ...,
        *,
        index: int | None = None,
        clip: bool = False,
        grow: bool = False,
    ) -> None:
        """Reorder a region, or make it a part of another.

        Without ``parent`` it keeps its parent; None is the top level. ``index``, ``clip``
        and ``grow`` are as in :meth:`add`. A link that becomes invalid is removed with a warning.
        """
        with self.history.edit("move") as change:
            id = self._id(region)
            whole = self.tree[id].parent if parent is ... else self._parent_id(parent)
            edits.move(self.tree, id, whole, index)
            edits.fit(self.tree, id, clip=clip, grow=grow)
            change.notes += edits.drop_broken_links(self.tree)

    def remove(self, region: RegionOrId, *, keep_parts: bool = False) -> None:
        """Remove a region and its parts. With ``keep_parts``, they take its place."""
        with self.history.edit("remove") as change:
            edits.remove(self.tree, self._id(region), keep_parts=keep_parts)
            change.notes += edits.drop_broken_links(self.tree)

    def merge(self, regions: Iterable[RegionOrId]) -> Region:
        """Make siblings one region: the first, which gains the others' pixels and parts."""
        with self.history.edit("merge") as change:
            ids = self._ids(regions)
            edits.merge(self.tree, ids)
            change.notes += edits.drop_broken_links(self.tree)
            return self[ids[0]]

    def group(
        self, regions: Iterable[RegionOrId], name: str = "", *, color: Color | None = None
    ) -> Region:
        """Make siblings the parts of a new whole, placed where the nearest of them was."""
        with self.history.edit("group") as change:
            ids = self._ids(regions)
            color = None if color is None else as_color(color)
            whole = edits.group(self.tree, ids, as_name(name), color)
            change.notes += edits.drop_broken_links(self.tree)
            return self[whole]

    def link(self, region: RegionOrId, in_front_of: RegionOrId | None) -> None:
        """Draw a region just in front of another, whatever the tree says. None unlinks it."""
        with self.history.edit("link"):
            target = None if in_front_of is None else self._id(in_front_of)
            self.tree.update(self._id(region), link=target)

    def rename(self, region: RegionOrId, name: str) -> None:
        """Change a region's name, which may be any text."""
        self._set("rename", region, name=as_name(name))

    def recolor(self, region: RegionOrId, color: Color) -> None:
        """Change a region's colour: a CSS colour, or red, green and blue from 0 to 255."""
        self._set("recolor", region, color=as_color(color))

    def set_virtual(self, region: RegionOrId, virtual: bool = True) -> None:
        """Mark a part as having no visible boundary against its whole, or unmark it."""
        self._set("set_virtual", region, virtual=bool(virtual))

    def set_locked(self, region: RegionOrId, locked: bool = True) -> None:
        """A locked region cannot be reshaped or removed."""
        self._set("set_locked", region, locked=bool(locked))

    def set_attributes(
        self, region: RegionOrId, attributes: Mapping[str, Any], *, replace: bool = False
    ) -> None:
        """Add or change attributes. With ``replace``, drop the region's other ones."""
        with self.history.lock:
            kept = {} if replace else self.tree[self._id(region)].attributes
            self._set("set_attributes", region, attributes={**kept, **as_attributes(attributes)})

    def _set(self, action: str, region: RegionOrId, **fields: Any) -> None:
        with self.history.edit(action):
            self.tree.update(self._id(region), **fields)

    @property
    def done(self) -> bool:
        """Whether the annotation is marked as finished. Setting it is an edit."""
        return bool(self.tree[ROOT].attributes.get("done"))

    @done.setter
    def done(self, done: bool) -> None:
        with self.history.edit("done"):
            others = {key: v for key, v in self.tree[ROOT].attributes.items() if key != "done"}
            self.tree.update(ROOT, attributes=others | ({"done": True} if done else {}))

    def replace(self, other: "EditableTree") -> None:
        """Take the regions of another scene of the same size, ids included, in place of these."""
        if not isinstance(other, EditableTree):
            raise SceneError(f"Give a scene to take the regions of, not {type(other).__name__}.")
        if other.tree.shape != self.tree.shape:
            raise SceneError(f"That scene has shape {other.tree.shape}, not {self.tree.shape}.")
        with self.history.edit("replace", obey_locks=False):
            edits.replace(self.tree, other.tree)

    def batch(self, label: str = "batch") -> AbstractContextManager[Change]:
        """Make the edits in a ``with`` block one undo step and one save; all or nothing."""
        return self.history.batch(label)

    def undo(self) -> bool:
        """Take back the last edit. Returns False if there is none."""
        return self.history.undo()

    def redo(self) -> bool:
        """Make the last undone edit again. Returns False if there is none."""
        return self.history.redo()

"""A region, as users hold it: a live, read-only view of one node of a scene."""

import copy
from collections.abc import Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np

from scenetree._support.errors import SceneError
from scenetree.scene.mask import Mask
from scenetree.scene.tree import Node, Origin

if TYPE_CHECKING:
    from scenetree.scene.scene import Scene


class Region:
    """One region of a :class:`Scene`. It follows the scene's edits; change it through the scene."""

    __slots__ = ("_id", "_scene")

    def __init__(self, scene: "Scene", id: int) -> None:
        self._scene = scene
        self._id = id

    @property
    def _node(self) -> Node:
        if (node := self._scene.tree.nodes.get(self._id)) is None:
            raise SceneError(f"Region {self._id} is no longer in the scene.")
        return node

    @property
    def scene(self) -> "Scene":
        """The scene that it belongs to."""
        return self._scene

    @property
    def id(self) -> int:
        """The value that stands for this region in :meth:`Scene.render`."""
        return self._id

    @property
    def name(self) -> str:
        """Its name; empty until it is given one."""
        return self._node.name

    @property
    def color(self) -> str:
        """Its colour, as ``#rrggbb``."""
        return self._node.color

    @property
    def virtual(self) -> bool:
        """Whether it is a part with no visible boundary against its whole."""
        return self._node.virtual

    @property
    def locked(self) -> bool:
        """Whether reshaping or removing it is refused."""
        return self._node.locked

    @property
    def attributes(self) -> Mapping[str, Any]:
        """A read-only copy; change them with :meth:`Scene.set_attributes`."""
        return MappingProxyType(copy.deepcopy(self._node.attributes))

    @property
    def note(self) -> str:
        """A remark for whoever edits or reviews it next. No export has it."""
        return self._node.note

    @property
    def origin(self) -> Origin | None:
        """The proposal that it was accepted from; None if a person or a program drew it."""
        return self._node.origin

    @property
    def parent(self) -> "Region | None":
        """The whole that this is a part of; None at the top level."""
        return self._scene[parent] if (parent := self._node.parent) else None

    @property
    def children(self) -> list["Region"]:
        """Its parts, nearest first."""
        return [self._scene[child] for child in self._node.children]

    @property
    def index(self) -> int:
        """Its place among its siblings; 0 is nearest."""
        return self._scene.tree.position(self._node.id)

    @property
    def level(self) -> int:
        """1 at the top level. A virtual region has the level of its nearest real ancestor."""
        return len(self._scene.tree.real_path(self._node.id))

    @property
    def link(self) -> "Region | None":
        """The region that a virtual link draws this one in front of."""
        return self._scene[link] if (link := self._node.link) else None

    @property
    def extent(self) -> Mask:
        """All its pixels, hidden ones included, as runs."""
        return self._node.mask

    @property
    def visible_extent(self) -> Mask:
        """Where it or any of its parts is seen, as runs."""
        return self._scene.rendering.visible(self._node.id)

    @property
    def mask(self) -> np.ndarray:
        """:attr:`extent` as a read-only (H, W) boolean array."""
        return _read_only(self.extent)

    @property
    def visible_mask(self) -> np.ndarray:
        """:attr:`visible_extent` as a read-only (H, W) boolean array."""
        return _read_only(self.visible_extent)

    def __repr__(self) -> str:
        if self not in self._scene:
            return f"<Region {self._id}, removed>"
        whole = f", part of {self.parent.name!r}" if self.parent else ""
        return f"<Region {self._id} {self.name!r}: {self.extent.area:,} pixels{whole}>"

    def _repr_html_(self) -> str | None:
        from scenetree.scene.display import region_html

        return region_html(self) if self in self._scene else None


def _read_only(mask: Mask) -> np.ndarray:
    array = mask.to_array()
    array.flags.writeable = False
    return array

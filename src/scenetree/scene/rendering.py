"""What a tree looks like: visible regions, figure/ground and boundary levels."""

from functools import cached_property
from numbers import Integral

import numpy as np

from scenetree._support.errors import SceneError
from scenetree.scene.mask import Mask
from scenetree.scene.order import paint_order
from scenetree.scene.runs import LabelRuns, stack
from scenetree.scene.tree import Tree

_NEIGHBOUR_PAIRS = (
    (np.s_[:, :-1], np.s_[:, 1:]),
    (np.s_[:-1, :], np.s_[1:, :]),
    (np.s_[:-1, :-1], np.s_[1:, 1:]),
    (np.s_[:-1, 1:], np.s_[1:, :-1]),
)


class Rendering:
    """One state of a tree, painted. ``depths`` numbers the layers from 1, the farthest."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree.copy()
        self.layers = paint_order(tree)

    @cached_property
    def depths(self) -> LabelRuns:
        return stack([self.tree[layer.region].mask for layer in self.layers], self.tree.shape)

    @cached_property
    def _paths(self) -> list[list[int]]:
        return [[], *(self.tree.real_path(layer.shown_as) for layer in self.layers)]

    @cached_property
    def _lineage(self) -> np.ndarray:
        """Row k has each layer's region as seen on level k + 1."""
        paths = self._paths
        return np.array(
            [
                [path[min(level, len(path) - 1)] if path else 0 for path in paths]
                for level in range(max(1, *map(len, paths)))
            ],
            np.int32,
        )

    def regions(self, level: int | None = None) -> LabelRuns:
        """The id of the region seen at each pixel, no deeper than ``level``."""
        if level is not None and not (isinstance(level, Integral) and level >= 1):
            raise SceneError(f"Levels count from 1, the top level; {level!r} is not one.")
        return self.depths.relabel(self._lineage[:level][-1])

    def visible(self, id: int) -> Mask:
        """Where a region or one of its parts is seen."""
        node = self.tree[id]
        shown = [part.id for part in self.tree.subtree(id)] + self.tree.real_path(id)[-1:]
        return self.depths.where(np.isin(self._lineage[-1], shown), within=node.mask)

    def boundary_levels(self) -> np.ndarray:
        depths = self.depths.to_array()
        none = np.iinfo(np.uint8).max
        levels = np.full(depths.shape, none, np.uint8)
        for here, there in _NEIGHBOUR_PAIRS:
            differs = depths[here] != depths[there]
            pixels = np.divmod(np.flatnonzero(differs), max(differs.shape[1], 1))
            one, other = depths[here][pixels], depths[there][pixels]
            level = np.full(len(one), none, np.uint8)
            for row in reversed(range(len(self._lineage))):
                level[self._lineage[row][one] != self._lineage[row][other]] = row + 1
            for side in (levels[here], levels[there]):
                side[pixels] = np.minimum(side[pixels], level)
        levels[levels == none] = 0
        return levels

    def ucm(self) -> np.ndarray:
        deepest = len(self._lineage)
        strength = np.append(0, np.arange(deepest, 0, -1) / deepest).astype(np.float32)
        return strength[self.boundary_levels()]

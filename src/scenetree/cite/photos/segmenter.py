"""The knowledge-driven segmenter: wholes first, then the parts that each is expected to have."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from scipy import ndimage

from scenetree.cite.photos.instances import Family, by_repeated_parts, instances
from scenetree.cite.photos.painter import Painter, Path
from scenetree.cite.photos.patches import hierarchy
from scenetree.cite.photos.snapping import snapped
from scenetree.cite.photos.tiles import Tiles
from scenetree.cite.picture import Picture
from scenetree.cite.scaling import Window
from scenetree.scene import Mask

if TYPE_CHECKING:
    from scenetree.cite.photos.memory import PhotoMemory

_WHOLE_REGIONS = 0.44
_LEAST_BELIEF = 0.3
_SURE_SHARE = 0.85
_SMOOTHING = 5
_FEW_PATCHES = 16
_THIN_BONUS = 0.8
"""How fully it is made up to a thin family that it never has much of a patch."""

Remains = tuple[tuple[int, Path], ...]
"""Columns of the painter, each with what is left of its path below some region."""


@dataclass
class Found:
    """A region, with the belief that it is of each family."""

    mask: Mask
    beliefs: dict[str, float]
    parts: list["Found"] = field(default_factory=list)


class TaughtSegmenter:
    """Segments of the snapping hierarchy, cut and merged by what the knowledge base expects."""

    name = "taught segments"

    def __call__(self, picture: Picture, mask: Mask) -> np.ndarray:
        """Without knowledge: the hierarchy at the height that best gives whole regions."""
        top, left, bottom, right = mask.box
        segments = hierarchy(picture).cut(_WHOLE_REGIONS)[top:bottom, left:right]
        return np.asarray((segments + 1) * mask.crop())


def find(window: Window, memory: "PhotoMemory", mask: Mask, whole: str | None) -> list[Found]:
    """The parts of a whole of that family, or with None the objects, inside ``mask``."""
    if memory.painter is None or not (inside := window.enter(mask)):
        return []
    paths = memory.painter.paths
    if whole is not None:
        # What is painted as anything else may still be the bare surface of this whole.
        paths = [path[path.index(whole) + 1 :] if whole in path else () for path in paths]
    search = _Search(window, memory.painter, memory.families)
    return search.divide(inside, tuple(enumerate(paths)), in_world=whole is None)


class _Search:
    def __init__(self, window: Window, painter: Painter, families: dict[str, Family]) -> None:
        self.window, self.painter, self.families = window, painter, families
        self.tiles, self.shares = Tiles.of(window.picture), painter.paint(window.picture)
        self._levels: dict[Remains, tuple[list[str], np.ndarray, np.ndarray]] = {}

    def _level(self, paths: Remains, in_world: bool) -> tuple[list[str], np.ndarray, np.ndarray]:
        """The families that come next ("" for none), each tile's shares, each pixel's winner."""
        if paths not in self._levels:
            heads = [path[0] if path else "" for _, path in paths]
            names = list(dict.fromkeys(["", *heads]))
            grouping = np.zeros((self.shares.shape[1], len(names)), np.float32)
            grouping[[column for column, _ in paths], [*map(names.index, heads)]] = 1
            # Objects tend to differ in colour, while the parts of one often share it.
            totals = self.tiles.spread(self.shares @ grouping, by_color=in_world)
            totals /= self.painter.fullness(grouping) ** _THIN_BONUS
            self._levels[paths] = names, totals, totals.argmax(axis=1)[self.tiles.labels]
        return self._levels[paths]

    def _smoothed(
        self, totals: np.ndarray, box: tuple[slice, slice], present: np.ndarray
    ) -> np.ndarray:
        """The winners in a box, with outlines that do not follow every crinkle of the segments."""
        labels = self.tiles.labels[box]
        planes = [ndimage.uniform_filter(totals[:, each][labels], _SMOOTHING) for each in present]
        return np.asarray(present[np.argmax(planes, axis=0)])

    def divide(self, mask: Mask, paths: Remains, *, in_world: bool = False) -> list[Found]:
        if not any(path for _, path in paths):
            return []
        picture, (names, totals, _) = self.window.picture, self._level(paths, in_world)
        small = _FEW_PATCHES * picture.everything.area / len(self.shares)
        found, taken = [], Mask.empty(picture.shape)
        for name, piece in sorted(self._pieces(mask, paths, in_world), key=lambda p: p[1].area):
            top, left, bottom, right = piece.box
            own = self.tiles.labels[top:bottom, left:right][piece.crop()]
            means = np.bincount(own, minlength=len(totals)) @ totals / piece.area
            beliefs = dict(zip(names, (means / _SURE_SHARE).clip(0, 1).tolist(), strict=True))
            if beliefs[name] < _LEAST_BELIEF:
                continue
            below = _below(paths, name)
            if piece.area < small and not self.families[name].scattered:
                shares = self.shares[:, [column for column, _ in below]].sum(axis=1)
                piece = snapped(picture, piece, self.tiles.interpolate(shares), self.tiles.labels)
            piece = (piece & mask) - taken
            if outer := self.window.leave(piece):
                taken |= piece
                found.append(Found(outer, beliefs, self.divide(piece, below)))
        return found

    def _pieces(self, mask: Mask, paths: Remains, in_world: bool) -> Iterator[tuple[str, Mask]]:
        """The instances inside a mask, each with its family."""
        names, totals, winners = self._level(paths, in_world)
        inside = mask.to_array()
        winners = winners * inside
        if not in_world:
            top, left, bottom, right = mask.box
            box = np.s_[top:bottom, left:right]
            winners[box] = self._smoothed(totals, box, np.flatnonzero(np.bincount(winners[inside])))
            winners *= inside
        for number in np.flatnonzero(np.bincount(winners[inside])[1:]) + 1:
            name, pixels = names[number], winners == number
            family = self.families[name]
            if any(path for _, path in _below(paths, name)) and not family.scattered:
                rounded = ndimage.uniform_filter(pixels.astype(np.float32), _SMOOTHING) > 0.5
                pixels |= ndimage.binary_fill_holes(pixels | rounded) & (winners == 0) & inside
            for piece in instances(
                self.window.picture, pixels, family, mask.area, in_world=in_world
            ):
                wholes = [piece] if family.scattered else self._wholes(piece, _below(paths, name))
                yield from ((name, whole) for whole in wholes)

    def _wholes(self, mask: Mask, paths: Remains) -> list[Mask]:
        if not any(path for _, path in paths):
            return [mask]
        names, _, winners = self._level(paths, False)
        top, left, bottom, right = mask.box
        winners = winners[top:bottom, left:right]
        present = (
            (number, self.families[names[number]]) for number in np.unique(winners) if number
        )
        parts = [(winners == n, family.most) for n, family in present if not family.scattered]
        return by_repeated_parts(self.window.picture, mask, parts)


def _below(paths: Remains, name: str) -> Remains:
    return tuple((column, path[1:]) for column, path in paths if path[:1] == (name,))

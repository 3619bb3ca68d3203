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
from scenetree.cite.picture import Picture, around
from scenetree.cite.viewport import Viewport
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
        segments = hierarchy(picture).cut(_WHOLE_REGIONS)[around(mask)]
        return np.asarray((segments + 1) * mask.crop())


def find(viewport: Viewport, memory: "PhotoMemory", mask: Mask, whole: str | None) -> list[Found]:
    """The parts of a whole of that family, or with None the objects, inside ``mask``."""
    if memory.painter is None or not (inside := viewport.enter(mask)):
        return []
    paths = memory.painter.paths
    if whole is not None:
        # What is painted as anything else may still be the bare surface of this whole.
        paths = [path[path.index(whole) + 1 :] if whole in path else () for path in paths]
    search = _Search(viewport, memory.painter, memory.families)
    return search.divide(inside, tuple(enumerate(paths)), in_world=whole is None)


class _Search:
    def __init__(self, viewport: Viewport, painter: Painter, families: dict[str, Family]) -> None:
        self.viewport, self.painter, self.families = viewport, painter, families
        self.tiles, self.shares = Tiles.of(viewport.picture), painter.paint(viewport.picture)
        self._levels: dict[Remains, tuple[list[str], np.ndarray, np.ndarray]] = {}

    def _level(self, paths: Remains, in_world: bool) -> tuple[list[str], np.ndarray, np.ndarray]:
        """The families that come next ("" for none), and each tile's shares and winner."""
        if paths not in self._levels:
            heads = [path[0] if path else "" for _, path in paths]
            names = list(dict.fromkeys(["", *heads]))
            grouping = np.zeros((self.shares.shape[1], len(names)), np.float32)
            grouping[[column for column, _ in paths], [*map(names.index, heads)]] = 1
            # Objects tend to differ in colour, while the parts of one often share it.
            totals = self.tiles.spread(self.shares @ grouping, by_color=in_world)
            totals /= self.painter.fullness(grouping) ** _THIN_BONUS
            self._levels[paths] = names, totals, totals.argmax(axis=1)
        return self._levels[paths]

    def divide(self, mask: Mask, paths: Remains, *, in_world: bool = False) -> list[Found]:
        if not any(path for _, path in paths):
            return []
        picture, (names, totals, _) = self.viewport.picture, self._level(paths, in_world)
        small = _FEW_PATCHES * picture.everything.area / len(self.shares)
        found, taken = [], Mask.empty(picture.shape)
        for name, piece in sorted(self._pieces(mask, paths, in_world), key=lambda p: p[1].area):
            areas = np.bincount(self.tiles.labels[around(piece)][piece.crop()])
            own = np.flatnonzero(areas)
            means = areas[own] @ totals[own] / piece.area
            beliefs = dict(zip(names, (means / _SURE_SHARE).clip(0, 1).tolist(), strict=True))
            if beliefs[name] < _LEAST_BELIEF:
                continue
            below = _below(paths, name)
            if piece.area < small and not self.families[name].scattered:
                shares = self.shares[:, [column for column, _ in below]].sum(axis=1)
                piece = snapped(picture, piece, self.tiles.interpolate(shares), self.tiles.labels)
            piece = (piece & mask) - taken
            if outer := self.viewport.leave(piece):
                taken |= piece
                found.append(Found(outer, beliefs, self.divide(piece, below)))
        return found

    def _pieces(self, mask: Mask, paths: Remains, in_world: bool) -> Iterator[tuple[str, Mask]]:
        """The instances inside a mask, each with its family."""
        picture, (names, totals, winners) = self.viewport.picture, self._level(paths, in_world)
        tiles, inside = self.tiles.labels[around(mask)], mask.crop()
        winners = winners[tiles]
        if not in_world:
            winners = _smoothed(totals, tiles, np.flatnonzero(np.bincount(winners[inside])))
        winners = winners * inside
        bare = Mask.from_crop(inside & (winners == 0), mask.box[:2], picture.shape)
        for number, box in enumerate(ndimage.find_objects(winners), 1):
            if box is None:
                continue
            name, corner = names[number], (mask.box[0] + box[0].start, mask.box[1] + box[1].start)
            painted = Mask.from_crop(winners[box] == number, corner, picture.shape)
            family, below = self.families[name], _below(paths, name)
            has_parts = any(path for _, path in below) and not family.scattered
            if has_parts:
                painted |= _filled(painted) & bare
            for piece in instances(picture, painted, family, mask.area, in_world=in_world):
                wholes = self._wholes(piece, below) if has_parts else [piece]
                yield from ((name, whole) for whole in wholes)

    def _wholes(self, mask: Mask, paths: Remains) -> list[Mask]:
        names, _, winners = self._level(paths, False)
        winners = winners[self.tiles.labels[around(mask)]]
        present = ((n, self.families[names[n]]) for n in np.unique(winners) if n)
        parts = [(winners == n, family.most) for n, family in present if not family.scattered]
        return by_repeated_parts(self.viewport.picture, mask, parts)


def _smoothed(totals: np.ndarray, tiles: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Each pixel's winner, with outlines that do not follow every crinkle of the segments."""
    planes = [ndimage.uniform_filter(totals[:, each][tiles], _SMOOTHING) for each in present]
    return np.asarray(present[np.argmax(planes, axis=0)])


def _filled(mask: Mask) -> Mask:
    """The mask without its holes and notches."""
    box = around(mask, _SMOOTHING)
    pixels = mask.to_array()[box]
    rounded = ndimage.uniform_filter(pixels.astype(np.float32), _SMOOTHING) > 0.5
    filled = ndimage.binary_fill_holes(pixels | rounded)
    return Mask.from_crop(filled, (box[0].start, box[1].start), mask.shape)


def _below(paths: Remains, name: str) -> Remains:
    return tuple((column, path[1:]) for column, path in paths if path[:1] == (name,))

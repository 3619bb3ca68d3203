"""More like this: the other instances in a photo, from a few examples in it.

A head learns the examples' pixels against their rims. Its surest finds then join the examples, and
it learns again, which carries it from how these few look to how the class does.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from scenetree.cite.photos.expectation import MOST_OUTLINES, Expectation
from scenetree.cite.photos.forms import form_fits, usual_form
from scenetree.cite.photos.head import Head
from scenetree.cite.photos.kindred import Kindred
from scenetree.cite.photos.lookalikes import (
    CUTS,
    ROUGH_CUTS,
    Cuts,
    LikenessMap,
    Lookalikes,
    Measures,
)
from scenetree.cite.photos.reduced import Crop, ReducedTiles, Tile, train_noisily
from scenetree.cite.photos.seams import is_at_home, stitched
from scenetree.cite.picture import Picture
from scenetree.scene.mask import Box, Mask
from scenetree.scene.shaping import filled

LEAST_WEIGHT = 0.35
_HIDDEN_UNITS = 48
_STEPS = 50
_NOISES = 1.8, 1.5
_INSIDE, _RIM, _ANYWHERE, _AGAINST = 128, 96, 16, 16
"""Pixels in a batch. Those from anywhere are few, because some of them are instances too."""
_RIM_WIDTH = 0.2
_SURE, _POSSIBLE = 0.45, 0.3
_MOST_EXAMPLES = 48
_MOST_FINDS = 40
_TILES_LEARNED, _TILES_IN_VIEW = 2, 4


class _Find(NamedTuple):
    mask: Mask
    weight: float


def find_like(
    picture: Picture,
    examples: Sequence[Mask],
    *,
    rejected: Sequence[Mask] = (),
    others: Sequence[Mask] = (),
    known: Mask | None = None,
    view: Box | None = None,
) -> list[tuple[Mask, float]]:
    """Other instances, each with its chance of being one, best first.

    Masks are at the size of ``picture.source``.

    Parameters
    ----------
    examples, rejected : sequence of Mask
        What is, and what is not, an instance.
    others : sequence of Mask
        Regions of other classes.
    known : Mask, optional
        Pixels that are not to be found again, besides the examples.
    view : (top, left, bottom, right), optional
        Of a photo that takes many tiles, only those nearest to this are searched.
    """
    if not any(examples):
        return []
    search = Search.latest(picture, examples, rejected, others)
    tiles, found = search.tiles, list[_Find]()
    known = Mask.union([*examples, *filter(None, [known])], tiles.shape)
    for index in tiles.near(view, _TILES_IN_VIEW) if view else range(len(tiles.cores)):
        lookalikes, core = search.lookalikes(index), tiles.cores[index]
        tile, chances, own = lookalikes.tile, lookalikes.chances, []
        taken = known & filled(tile.viewport.box, tiles.shape)
        for at, crop in lookalikes.choose(tile.enter(taken).to_array(), LEAST_WEIGHT).items():
            mask = lookalikes.mask(at, crop) - taken
            if mask and is_at_home(mask, core):
                own.append(_Find(mask, float(chances[at])))
        found = stitched(found, own, core, lambda each: ("", each.weight), _merged)
    pairs: Sequence[tuple[Mask, float]] = found
    # In a photo of many tiles, one patch of the whole would hold several instances.
    if len(tiles.cores) == 1:
        kindred = Kindred(
            picture,
            _thinned_out([*filter(None, examples)]),
            _thinned_out([*filter(None, rejected)]),
        )
        pairs = kindred.revised(found, known, search.form, LEAST_WEIGHT)
    return [
        (mask, round(weight, 4))
        for mask, weight in sorted(pairs, key=lambda each: -each[1])
        if not any(mask.may_touch(each) and mask.iou(each) > 0.5 for each in rejected)
    ]


def _merged(better: _Find, _: _Find, mask: Mask) -> _Find:
    return _Find(mask, better.weight)


def prepare(picture: Picture) -> None:
    """Do ahead what the first search in a photo of one tile needs, and no example decides."""
    ReducedTiles.of(picture).tile(0)


def likenesses(picture: Picture, examples: Sequence[Mask], mask: Mask) -> list[float]:
    """How like each example a mask is, from 0 to 1. In a photo of many tiles, that is by size."""
    if len(ReducedTiles.of(picture, examples).cores) > 1:
        return [min(each.area, mask.area) / max(each.area, mask.area) for each in examples]
    return [max(float(each), 0) for each in Kindred(picture, examples, ()).cosines(mask)]


def expectation_from(
    picture: Picture, examples: Sequence[Mask], pixel: tuple[int, int]
) -> Expectation:
    """What some examples lead one to expect around a (row, column)."""
    examples = [each for each in examples if each]
    # Clicking one after another, the head is trained again only when their number has doubled.
    learned = examples[: 2 ** int(math.log2(len(examples)))]
    search = Search.latest(picture, learned, (), ())
    lookalikes = search.lookalikes(search.tiles.holding((*pixel, pixel[0] + 1, pixel[1] + 1)))
    tile, shown = lookalikes.tile, _thinned_out(examples)
    around = sorted(lookalikes.holding(*tile.cell(pixel)), key=lambda at: -lookalikes.odds[at])
    outlines = [
        (lookalikes.mask(at, lookalikes.crop(at)), float(lookalikes.odds[at]))
        for at in around[:MOST_OUTLINES]
    ]
    peers = np.vstack(([each.box for each in shown], lookalikes.likely_boxes))
    area = float(np.median([each.area for each in shown]))
    box, chances = tile.viewport.box, lookalikes.pixel_chances
    return Expectation(outlines, chances, box, area, peers, search.form)


@dataclass
class _Marks:
    """What the user's regions say of one tile."""

    tile: Tile
    examples: list[Crop]
    rejected: list[Crop]
    against: np.ndarray
    taken: np.ndarray


class Search:
    """What some examples have taught about one photo.

    Attributes
    ----------
    tiles : ReducedTiles
    form : str
        That of the examples.
    """

    def __init__(
        self,
        picture: Picture,
        examples: Sequence[Mask],
        rejected: Sequence[Mask],
        others: Sequence[Mask],
    ) -> None:
        examples = [each for each in examples if each]
        areas = np.array([each.area for each in examples])
        self.tiles = ReducedTiles.of(picture, examples)
        self.form = usual_form(np.array([*map(form_fits, _thinned_out(examples, 5))]))
        # A much larger region may be the whole that holds the instances.
        against = [*rejected, *(each for each in others if each.area < 4 * areas.max())]
        homes = defaultdict(list)
        for each in examples:
            homes[self.tiles.holding(each.box)].append(each)
        richest = sorted(homes, key=lambda home: -len(homes[home]))[:_TILES_LEARNED]
        self._marks = [self._mark(at, homes[at], examples, rejected, against) for at in richest]
        crops = [crop for marks in self._marks for crop in marks.examples]
        self._width = math.sqrt(np.median([crop.area for crop in crops]))

        self._random = np.random.default_rng(0)
        widths = self._marks[0].tile.points.shape[1], _HIDDEN_UNITS, 1
        self._head = Head.untrained(widths, self._random)
        self._learn([([], [])] * len(richest), _NOISES[0])
        self._learn([self._finds(marks) for marks in self._marks], _NOISES[1])
        self._latest: tuple[int, Lookalikes] | None = None

    @classmethod
    def latest(cls, picture: Picture, *regions: Sequence[Mask]) -> "Search":
        """The search from these examples, rejected masks and others, which is kept for a while."""
        kept: dict[object, Search] = picture.keep("search", dict)
        key = tuple(map(tuple, regions))
        if (search := kept.pop(key, None)) is None:
            search = cls(picture, *regions)
            # One serves the clicks, and one the proposals.
            for old in list(kept)[:-1]:
                kept.pop(old, None)
        kept[key] = search
        return search

    def lookalikes(self, index: int) -> Lookalikes:
        latest = self._latest
        if latest is None or latest[0] != index:
            latest = self._latest = index, self._cut(self.tiles.tile(index), CUTS)
        return latest[1]

    def _mark(
        self,
        index: int,
        own: Sequence[Mask],
        examples: Sequence[Mask],
        rejected: Sequence[Mask],
        against: Sequence[Mask],
    ) -> _Marks:
        tile, shape = self.tiles.tile(index), self.tiles.shape
        taken, refused = (tile.enter(Mask.union(each, shape)) for each in (examples, against))
        crops = [
            [Crop.of(seen) for mask in _thinned_out(masks) if (seen := tile.enter(mask, keep=keep))]
            for masks, keep in ((own, True), (rejected, False))
        ]
        return _Marks(tile, crops[0], crops[1], (refused - taken).to_array(), taken.to_array())

    def _finds(self, marks: _Marks) -> tuple[list[Crop], list[Crop]]:
        """What are surely, and what are possibly, further instances in a tile."""
        lookalikes = self._cut(marks.tile, ROUGH_CUTS)
        chosen, chances = lookalikes.choose(marks.taken, _POSSIBLE), lookalikes.chances
        sure = [
            crop
            for at, crop in chosen.items()
            if chances[at] > _SURE and marks.against[crop.slices][crop.pixels].mean() < 0.5
        ]
        return sure[:_MOST_FINDS], list(chosen.values())

    def _learn(self, finds: Sequence[tuple[list[Crop], list[Crop]]], noise: float) -> None:
        """Train the head further. The examples weigh as much as all the finds together."""
        draws = []
        for marks, (sure, possible) in zip(self._marks, finds, strict=True):
            instances = _painted(marks.taken, sure)
            pools: list[tuple[list[np.ndarray], float, bool]] = [
                ([np.flatnonzero(~_painted(marks.taken, possible))], _ANYWHERE, False),
                ([np.flatnonzero(marks.against)], _AGAINST, False),
            ]
            groups = [group for group in (marks.examples, sure) if group]
            for group in groups:
                insides, rims = zip(
                    *(_inside_and_rim(each, instances) for each in group), strict=True
                )
                pools.append((list(insides), _INSIDE / len(groups), True))
                pools.append((list(rims), _RIM / len(groups), False))
            for parts, count, is_instance in pools:
                pixels = self._draw(parts, _STEPS * math.ceil(count / len(finds)))
                points = marks.tile.points[pixels.reshape(_STEPS, -1)]
                draws.append((points, np.full((points.shape[1], 1), is_instance, np.float32)))
        points, targets = zip(*draws, strict=True)
        train_noisily(self._head, np.hstack(points), np.vstack(targets), noise, self._random)
        self._maps = {marks.tile: self._map(marks.tile) for marks in self._marks}
        self._examples = Measures.joined(
            [self._maps[marks.tile].measure_crops(marks.examples) for marks in self._marks]
        )
        refused = [
            self._maps[marks.tile].measure_crops(marks.rejected)
            for marks in self._marks
            if marks.rejected
        ]
        self._rejected = Measures.joined(refused) if refused else None

    def _draw(self, parts: Sequence[np.ndarray], count: int) -> np.ndarray:
        """Pixels, as many from a small part as from a large one."""
        lengths = np.array([len(part) for part in parts])
        if not lengths.any():
            return np.empty(0, int)
        which = self._random.choice(np.flatnonzero(lengths), count)
        places = (lengths.cumsum() - lengths)[which] + self._random.integers(lengths[which])
        return np.asarray(np.concatenate(parts)[places])

    def _map(self, tile: Tile) -> LikenessMap:
        return LikenessMap(tile, tile.answers(self._head)[..., 0], self._width)

    def _cut(self, tile: Tile, cuts: Cuts) -> Lookalikes:
        likeness = self._maps.get(tile) or self._map(tile)
        return Lookalikes(likeness, cuts, self._examples, self._rejected, self.form)


def _inside_and_rim(crop: Crop, instances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A region's pixels, and those around it that belong to no instance, as flat indices."""
    width = max(_RIM_WIDTH * math.sqrt(crop.area), 1.5)
    wider = crop.padded(math.ceil(width), instances.shape)
    rim = (ndimage.distance_transform_edt(~wider.pixels) <= width) & ~instances[wider.slices]
    rows, columns = np.ogrid[wider.slices]
    numbers = rows * instances.shape[1] + columns
    return numbers[wider.pixels], numbers[rim]


def _painted(pixels: np.ndarray, crops: Sequence[Crop]) -> np.ndarray:
    pixels = pixels.copy()
    for crop in crops:
        pixels[crop.slices] |= crop.pixels
    return pixels


def _thinned_out(masks: Sequence[Mask], most: int = _MOST_EXAMPLES) -> Sequence[Mask]:
    return masks[:: math.ceil(len(masks) / most) or 1]

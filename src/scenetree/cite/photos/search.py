"""Searching a picture with the trained segmenter, a tile at a time."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import ndimage

from scenetree.cite.parameters import Parameters
from scenetree.cite.photos.candidates import offer
from scenetree.cite.photos.choice import Contest
from scenetree.cite.photos.expectation import MOST_OUTLINES, Expectation, boxes_around
from scenetree.cite.photos.findings import Finding, findings
from scenetree.cite.photos.forms import in_form
from scenetree.cite.photos.kinds import Kind
from scenetree.cite.photos.maps import enlarged
from scenetree.cite.photos.scale import TILE_PIXELS, tile
from scenetree.cite.photos.seams import is_at_home, is_cut, stitched
from scenetree.cite.photos.segmenter import TrainedSegmenter
from scenetree.cite.photos.wholes import nest
from scenetree.cite.picture import Picture, TileBoxes
from scenetree.cite.viewport import Viewport, onto_grid
from scenetree.scene import Mask
from scenetree.scene.shaping import filled

_LEAST_ZOOM = 1.5
_MARGIN = 1.1
_SMALLEST_CLOSE_UP = 24
_LIKELY_PEER = -1.0
"""In log odds."""
_PIECE_CUTS = (0.5, 0.7, 0.3)
_NONE = np.empty(0, int)


class TileSearch:
    """Looks in some viewports of a picture for all kinds, or for the parts of one whole.

    Attributes
    ----------
    waiting : list of (viewport, index of its tile or None)
    contest : Contest or None
        The candidates of the viewport that was last looked at, until they are decided.
    """

    def __init__(
        self,
        picture: Picture,
        segmenter: TrainedSegmenter,
        tiles: Sequence[int],
        within: tuple[Mask, Kind] | None = None,
    ) -> None:
        self.picture, self.segmenter, self.within = picture, segmenter, within
        self.close_up = close_up(picture, *within) if within else None
        self.waiting = [0] if self.close_up else list(tiles)
        self.contest: Contest | None = None
        self.found: list[Finding] = []
        above = within[1].lineage if within else ()
        self.level = len(above) + 1
        self.kinds = [
            kind
            for kind in segmenter.kinds
            if kind.lineage[: len(above)] == above and kind.lineage != above
        ]

    @property
    def viewport(self) -> Viewport:
        return self.close_up or tile(self.picture, self.waiting[0])

    def segment(self, parameters: Parameters) -> Contest:
        viewport, inside = self.viewport, None
        field = self.segmenter.field(viewport.picture)
        if self.within:
            inside = onto_grid(viewport.enter(self.within[0]), field.depths[0].shape).to_array()
        self.contest = Contest(offer(viewport.picture, field, self.kinds, inside), parameters)
        return self.contest

    def decide(self, contest: Contest) -> list[Finding]:
        viewport = self.viewport
        found = findings(contest, viewport.enter(self.within[0]) if self.within else None)
        found = [outer for each in found if (outer := each.outside(viewport)).mask]
        if self.picture.span is not None and not self.close_up:
            boxes = self.picture.tiles[self.waiting[0]]
            found = list(_belonging(found, boxes))
            self.found = _with_tile(self.found, found, boxes)
        else:
            self.found += found
        self.contest, self.waiting = None, self.waiting[1:]
        return found

    def nested(self, parameters: Parameters) -> list[Finding]:
        return nest(self.found, parameters, self.level)

    def run(self, parameters: Parameters) -> list[Finding]:
        while self.waiting:
            self.decide(self.segment(parameters))
        return self.nested(parameters)


def _belonging(found: Sequence[Finding], tile: TileBoxes) -> Iterator[Finding]:
    """What a tile answers for: regions with their middle in its core, and its share of the cut."""
    for each in found:
        if each.kind.scattered or is_cut(each.mask, tile):
            core = filled(tile.core, each.mask.shape)
            if mask := each.mask & core:
                yield replace(each, mask=mask, extent=each.extent & core)
        elif is_at_home(each.mask, tile.core):
            yield each


def _with_tile(earlier: list[Finding], new: list[Finding], tile: TileBoxes) -> list[Finding]:
    def merge(better: Finding, worse: Finding, mask: Mask) -> Finding:
        if mask is better.mask:
            return better
        return replace(better, mask=mask, extent=better.extent | worse.extent | mask)

    scattered: dict[tuple[str, ...], Finding] = {}
    for each in (each for each in (*earlier, *new) if each.kind.scattered):
        first = scattered.setdefault(each.kind.lineage, each)
        scattered[each.kind.lineage] = merge(first, each, first.mask | each.mask)
    earlier, new = ([each for each in own if not each.kind.scattered] for own in (earlier, new))
    things = stitched(earlier, new, tile.core, lambda each: (each.kind.lineage, each.score), merge)
    return [*things, *scattered.values()]


def close_up(picture: Picture, mask: Mask, kind: Kind) -> Viewport | None:
    """A second look at a region, at the scale at which its kind was taught, if that is closer."""
    top, left, bottom, right = mask.box
    sides = _MARGIN * np.array([bottom - top, right - left])
    sides *= max(math.sqrt(mask.area / np.exp(np.median(kind.shapes[:, 0])) / sides.prod()), 1)
    sides = np.minimum(sides.round(), picture.shape).astype(int)
    seen_at_once = math.prod(min(side, picture.span or side) for side in picture.shape)
    if _LEAST_ZOOM**2 * sides.prod() > seen_at_once or sides.min() < _SMALLEST_CLOSE_UP:
        return None
    corner = ((np.array([top + bottom, left + right]) - sides) // 2).clip(0, picture.shape - sides)
    top, left, bottom, right = np.concatenate((corner, corner + sides)).tolist()
    return Viewport.cropped(picture, (top, left, bottom, right), TILE_PIXELS)


def taught_expectation(
    photo: Viewport, segmenter: TrainedSegmenter, kind: Kind, pixel: tuple[int, int]
) -> Expectation:
    """What the lessons expect of a kind around a (row, column) of the photo."""
    row, column = (np.multiply(pixel, photo.picture.shape) // photo.shape).tolist()
    inner = tile(photo.picture, photo.picture.tile_at(row, column))
    seen = inner.picture
    viewport = Viewport(seen, photo.leave_box(inner.box), photo.shape)

    if kind.scattered:
        return _expected_piece(viewport, segmenter.field(seen).seen(kind), pixel)

    def decided() -> tuple[Contest, np.ndarray]:
        contest = Contest(offer(seen, segmenter.field(seen), segmenter.kinds), Parameters())
        return contest, contest.winners(contest.scores) if len(contest.candidates) else _NONE

    contest, winners = seen.keep_latest("contest", segmenter, decided)
    candidates, (corner, far_corner) = contest.candidates, np.reshape(viewport.box, (2, 2))
    cell_size = (far_corner - corner) / candidates.grid
    cell = np.ravel_multi_index(
        ((pixel - corner) // cell_size).astype(int), candidates.grid, "clip"
    )
    is_own = candidates.kind == candidates.kinds.index(kind)
    entries = np.flatnonzero(candidates.pixels.indices == cell)
    holders = candidates.pixels.indptr.searchsorted(entries, side="right") - 1
    best = sorted(holders[is_own[holders]], key=lambda at: -contest.scores[at])[:MOST_OUTLINES]
    outlines = [
        (viewport.leave(in_form(candidates.mask([at]), kind.form)), float(contest.scores[at]))
        for at in best
    ]
    peers = np.empty((0, 4))
    if likely := [at for at in winners[is_own[winners]] if contest.scores[at] > _LIKELY_PEER]:
        centres = corner + (candidates.centers[likely] + 0.5) * cell_size
        peers = boxes_around(centres, np.sqrt(3 * candidates.spreads[:2, likely].T) * cell_size)
    area = math.exp(np.median(kind.shapes[:, 0])) * float((far_corner - corner).prod())
    chances = candidates.field.seen(kind)
    return Expectation(outlines, chances, viewport.box, area, peers, kind.form)


def _expected_piece(viewport: Viewport, chances: np.ndarray, pixel: tuple[int, int]) -> Expectation:
    """Of a class that is painted in many pieces, a click means the one that it is on."""
    corner, far_corner = np.reshape(viewport.box, (2, 2))
    cell = tuple(
        ((pixel - corner) * chances.shape // (far_corner - corner)).clip(
            0, np.subtract(chances.shape, 1)
        )
    )
    outlines = []
    for cut in (each for each in _PIECE_CUTS if chances[cell] > each):
        pieces, _ = ndimage.label(chances > cut)
        heights = np.where(pieces == pieces[cell], chances - cut, -np.abs(chances - cut))
        if mask := viewport.leave(enlarged(heights, (0, 0), chances.shape, viewport.picture.shape)):
            outlines.append((mask, 1.0))
    area = outlines[0][0].area if outlines else (far_corner - corner).prod() / 100
    return Expectation(outlines, chances, viewport.box, area, np.empty((0, 4)), "free outline")

"""From a map of likeness to instances: competing outlines, weighed against the examples."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from scipy import ndimage, sparse
from scipy.special import expit
from skimage.measure import label
from skimage.segmentation import watershed

from scenetree.cite.photos.forms import in_form
from scenetree.cite.photos.maps import unit
from scenetree.cite.photos.reduced import Crop, Tile, summed_areas
from scenetree.scene import Mask

Cuts = Sequence[tuple[float | None, tuple[float, ...]]]
"""Ways to cut the map: how far apart peaks must be, as a share of the examples' width, or None
to split nothing; and at which levels, in steps of the examples' contrast from their outlines."""

ROUGH_CUTS: Cuts = [(0.5, (-0.35, 0))]
CUTS: Cuts = [
    (0.3, (-0.6, -0.35, -0.1, 0.15, 0.4)),
    (0.8, (-0.6, -0.35, -0.1, 0.15)),
    (None, (-0.1,)),
]

# The log odds that an outline is a good one. training/likeness_weights.py prints these.
WEIGHTS = {
    "lowness": 1.28,
    "level": -0.51,
    "steepness": 0.67,
    "smaller": -0.19,
    "larger": 0.08,
    "far larger": -0.5,
    "aspect": -0.88,
    "elongation": -0.26,
    "hollowness": -3.97,
    "roughness": -0.91,
    "layout": 1.21,
    "contrast of peers": 1.41,
    "layout of peers": 2.73,
    "size of peers": -1.07,
    "few peers": -4.28,
    "likeness without peers": 2.15,
    "like the rejected": -1.39,
    "few examples": 0.79,
    "bias": -0.96,
}
# From those odds to the odds that a chosen outline is an instance, at an IoU of 0.5.
CALIBRATION = 1.26, 0.98
_AREAS = 0.12, 6
_MOST_OVERLAP = 0.2
_SAME_SIDE = 0.2
_SHARPNESS = 4


@dataclass(frozen=True)
class Measures:
    """One row for each of some regions of a map of likeness."""

    area: np.ndarray
    centre: np.ndarray
    reach: np.ndarray
    """Half the height and width of the rectangle with the same spread."""
    elongation: np.ndarray
    solidity: np.ndarray
    roughness: np.ndarray
    height: np.ndarray
    contrast: np.ndarray
    level: np.ndarray
    """The map's mean along the outline; likewise its slope."""
    steepness: np.ndarray
    look: np.ndarray
    against_rim: np.ndarray
    layout: np.ndarray
    """How the features differ among 3 × 3 cells over the region and its rim."""

    @classmethod
    def joined(cls, parts: Sequence["Measures"]) -> "Measures":
        names = (field.name for field in fields(cls))
        return cls(*(np.concatenate([getattr(part, name) for part in parts]) for name in names))


class LikenessMap:
    """How like the examples each pixel of a tile is."""

    def __init__(self, tile: Tile, logits: np.ndarray, width: float) -> None:
        self.tile, self.width = tile, width
        self.heights = ndimage.gaussian_filter(logits, max(0.5, 0.04 * width))
        self._sums = summed_areas(self.heights.astype(float))
        self._slopes = ndimage.gaussian_gradient_magnitude(self.heights, 0.5)

    def measure_crops(self, crops: Sequence[Crop]) -> Measures:
        found = [np.argwhere(crop.pixels) + crop.corner for crop in crops]
        rims = [~ndimage.binary_erosion(crop.pixels)[crop.pixels] for crop in crops]
        owners = np.repeat(np.arange(len(crops)), [len(each) for each in found])
        pixels = np.ravel_multi_index(np.concatenate(found).T, self.tile.shape)
        return self._measure(pixels, owners, np.concatenate(rims))

    def measure_labels(self, labels: np.ndarray) -> Measures:
        pixels, padded = np.flatnonzero(labels), np.pad(labels, 1)
        sides = padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]
        is_outline = np.logical_or.reduce([side != labels for side in sides])
        return self._measure(pixels, labels.take(pixels) - 1, is_outline.take(pixels))

    def _measure(self, pixels: np.ndarray, owners: np.ndarray, is_outline: np.ndarray) -> Measures:
        tile, area = self.tile, np.bincount(owners)
        length = np.bincount(owners[is_outline])

        def mean(values: np.ndarray) -> np.ndarray:
            return np.bincount(owners, values) / area

        def along_outline(grid: np.ndarray) -> np.ndarray:
            return np.bincount(owners[is_outline], grid.take(pixels[is_outline])) / length

        rows, columns = np.divmod(pixels, tile.shape[1])
        centre = np.stack([mean(rows), mean(columns)], axis=1)
        spread = np.stack([mean(rows**2), mean(columns**2)], axis=1) - centre**2 + 1 / 12
        tilt = mean(rows * columns) - centre.prod(axis=1)
        ellipse = np.sqrt((spread.prod(axis=1) - tilt**2).clip(1e-3))
        centre, reach = centre + 0.5, np.sqrt(3 * spread)

        members = (np.ones(len(pixels), np.float32), (owners, pixels))
        looks = sparse.coo_array(members, (len(area), len(tile.points))) @ tile.points
        height, outer = mean(self.heights.take(pixels)), reach + 0.3 * np.sqrt(area)[:, None] + 1
        around, box_area = _cell_sums(tile.sums, centre, outer, 1)
        heights_around, _ = _cell_sums(self._sums[..., None], centre, outer, 1)
        rim_area = (box_area.ravel() - area).clip(1)
        look = looks / area[:, None].astype(np.float32)
        cells, cell_areas = _cell_sums(tile.sums, centre, 1.5 * reach, 3)
        cells /= cell_areas.clip(1)
        return Measures(
            area,
            centre,
            reach,
            elongation=np.log(spread.mean(axis=1) / ellipse),
            solidity=area / (4 * np.pi * ellipse),
            roughness=np.log(length / np.sqrt(area)),
            height=height,
            contrast=height - (heights_around.ravel() - height * area) / rim_area,
            level=along_outline(self.heights),
            steepness=along_outline(self._slopes),
            look=unit(look),
            against_rim=unit(look - (around[:, 0] - looks) / rim_area[:, None].astype(np.float32)),
            layout=unit((cells - cells.mean(axis=1, keepdims=True)).reshape(len(area), -1)),
        )


class Lookalikes:
    """The outlines that a map of likeness offers, many of them for the same thing.

    Attributes
    ----------
    evidence : dict of arrays
        For each of :data:`WEIGHTS`, a value for each outline.
    odds : array
        The log odds of each.
    """

    def __init__(
        self,
        likeness: LikenessMap,
        cuts: Cuts,
        examples: Measures,
        rejected: Measures | None,
        form: str,
    ) -> None:
        self.tile, self._heights = likeness.tile, likeness.heights
        self._form, self._as_boxes = form, form == "box"
        self._step, self._level = _step(examples), float(examples.level.mean())
        self._outlines: list[tuple[np.ndarray, int, tuple[slice, ...], float]] = []
        parts = []
        for distance, steps in cuts:
            levels = self._level + self._step * np.array(steps)
            basins = _basins(likeness, distance, levels[0])
            for level in levels.tolist():
                labels = _pieces(basins * (likeness.heights > level), examples.area)
                if boxes := ndimage.find_objects(labels):
                    parts.append(likeness.measure_labels(labels))
                    self._outlines += [(labels, *each, level) for each in enumerate(boxes, 1)]
        self.evidence, self.odds = dict[str, np.ndarray](), np.empty(0)
        if parts:
            found = Measures.joined(parts)
            self.evidence = _evidence(
                found, examples, rejected, sum(len(steps) for _, steps in cuts)
            )
            self.odds = np.sum([by * self.evidence[name] for name, by in WEIGHTS.items()], axis=0)
            self.centres, self._reach = found.centre, _like_examples(found.reach, examples.reach)

    @property
    def chances(self) -> np.ndarray:
        """That each is an instance, if it is chosen."""
        return np.asarray(expit(CALIBRATION[0] * self.odds + CALIBRATION[1]))

    @cached_property
    def pixel_chances(self) -> np.ndarray:
        """Roughly, that each pixel of the grid is in an instance."""
        return np.asarray(expit(_SHARPNESS * (self._heights - self._level) / self._step))

    @cached_property
    def likely_boxes(self) -> np.ndarray:
        """(instances, 4), in the photo's own pixels."""
        chosen = self.choose(np.zeros(self.tile.shape, bool), 0.5)
        return np.reshape([self.tile.place(self._box(at)) for at in chosen], (-1, 4))

    def choose(self, taken: np.ndarray, least: float) -> dict[int, Crop]:
        """The likeliest outlines that keep clear of ``taken`` pixels and of each other."""
        taken, chosen = taken.copy(), {}
        for at in np.argsort(-self.odds)[: np.count_nonzero(self.chances >= least)].tolist():
            crop = self.crop(at)
            under = taken[crop.slices]
            if np.count_nonzero(under & crop.pixels) < _MOST_OVERLAP * crop.area:
                chosen[at] = Crop(crop.corner, crop.pixels & ~under)
                under |= crop.pixels
        return chosen

    def holding(self, row: int, column: int) -> list[int]:
        """The outlines around a pixel of the grid."""
        return [
            at
            for at, (labels, number, (rows, columns), _) in enumerate(self._outlines)
            if rows.start <= row < rows.stop and columns.start <= column < columns.stop
            if self._as_boxes or labels[row, column] == number
        ]

    def crop(self, at: int) -> Crop:
        if self._as_boxes:
            (top, left), (bottom, right) = self._box(at).round().astype(int).tolist()
            return Crop((top, left), np.ones((bottom - top, right - left), bool))
        labels, number, (rows, columns), _ = self._outlines[at]
        return Crop((rows.start, columns.start), labels[rows, columns] == number)

    def mask(self, at: int, crop: Crop) -> Mask:
        """An outline in the photo's own pixels, as smooth as the map, and in the examples' form."""
        if self._as_boxes:
            return self.tile.leave_box(self._box(at))
        crop = crop.padded(2, self.tile.shape)
        depth = np.abs(self._heights[crop.slices] - self._outlines[at][3]) / self._step
        signed = np.where(crop.pixels, 1, -1) * depth.clip(0.02, 0.15)
        smooth = ndimage.gaussian_filter(signed, 0.6, output=np.float32)
        return in_form(self.tile.leave(smooth, crop.corner), self._form)

    def _box(self, at: int) -> np.ndarray:
        return (self.centres[at] + [[-1], [1]] * self._reach[at]).clip(0, self.tile.shape)


def _step(examples: Measures) -> float:
    return max(float(examples.contrast.mean()), 0.3)


def _basins(likeness: LikenessMap, distance: float | None, level: float) -> np.ndarray:
    is_high = likeness.heights > level
    if distance is None:
        return is_high.astype(np.int32)
    apart = distance * likeness.width
    smooth = ndimage.gaussian_filter(likeness.heights, apart / 4)
    is_peak = is_high & (ndimage.maximum_filter(smooth, 2 * max(int(apart), 1) + 1) == smooth)
    return np.asarray(watershed(-smooth, ndimage.label(is_peak)[0], mask=is_high))


def _pieces(basins: np.ndarray, example_areas: np.ndarray) -> np.ndarray:
    """The connected pieces that are not of quite another size, numbered from 1."""
    labels = label(basins, connectivity=1)
    areas = np.bincount(labels.ravel())
    fits = (areas > _AREAS[0] * example_areas.min()) & (areas < _AREAS[1] * example_areas.max())
    fits[0] = False
    return np.asarray((fits.cumsum(dtype=np.int32) * fits).take(labels))


def _cell_sums(
    sums: np.ndarray, centre: np.ndarray, reach: np.ndarray, cells: int
) -> tuple[np.ndarray, np.ndarray]:
    """(boxes, cells², channels): the sums in each cell of each box; and the cells' areas."""
    lines = centre[..., None] + reach[..., None] * np.linspace(-1, 1, cells + 1)
    rows, columns = (lines[:, at].round().clip(0, sums.shape[at] - 1).astype(int) for at in (0, 1))
    found = np.diff(np.diff(sums[rows[:, :, None], columns[:, None]], axis=1), axis=2)
    areas = np.diff(rows)[:, :, None] * np.diff(columns)[:, None]
    return found.reshape(len(centre), cells**2, -1), areas.reshape(len(centre), -1, 1)


def _nearest(values: np.ndarray, references: np.ndarray) -> np.ndarray:
    """Each value less the reference that is nearest to it."""
    gaps = values[:, None] - references
    return np.take_along_axis(gaps, np.abs(gaps).argmin(axis=1)[:, None], axis=1)[:, 0]


def _like_examples(reach: np.ndarray, examples: np.ndarray) -> np.ndarray:
    """A box's side that is nearly an example's probably is that long."""
    gap = _nearest(np.log(reach), np.log(examples))
    return np.asarray(reach * np.exp(-gap * np.exp(-0.5 * (gap / _SAME_SIDE) ** 2)))


def _evidence(
    found: Measures, examples: Measures, rejected: Measures | None, cut_count: int
) -> dict[str, np.ndarray]:
    step, count = _step(examples), len(found.area)
    areas, example_areas = np.log(found.area), np.log(examples.area)
    size = (_nearest(areas, example_areas) + areas - example_areas.mean()) / 2
    height, contrast = (found.height - examples.height.mean()) / step, found.contrast / step
    # The clearest outlines show what is typical of the class, better than one example can.
    trust = expit(6 * height + 2) * np.exp(-(size**2)) * contrast.clip(0, 1) ** 2
    trust = (trust / cut_count).astype(np.float32)

    def like_peers(own: np.ndarray, of_examples: np.ndarray) -> np.ndarray:
        return np.asarray(own @ unit(trust @ own + 0.3 * of_examples.sum(axis=0)))

    def likeness(others: Measures) -> np.ndarray:
        return np.max(found.look @ others.look.T + found.layout @ others.layout.T, axis=1) / 2

    aspect, aspects = (np.log(each.reach[:, 0] / each.reach[:, 1]) for each in (found, examples))
    typical_area = (trust @ areas + 0.1 * example_areas.mean()) / (trust.sum() + 0.1)
    in_layout, solitude = like_peers(found.layout, examples.layout), 1 / (1 + trust.sum() / 2.5)
    refusal = likeness(rejected) - likeness(examples) if rejected else np.zeros(count)
    return {
        "lowness": np.minimum(height + 0.3, 0),
        "level": ((found.level - examples.level.mean()) / step).clip(-1, 1),
        "steepness": np.log(found.steepness / (examples.steepness.mean() + 1e-6) + 0.05),
        "smaller": np.maximum(-size, 0),
        "larger": np.maximum(size, 0),
        "far larger": np.maximum(size, 0) ** 2,
        "aspect": np.abs(_nearest(aspect, aspects)),
        "elongation": np.abs(_nearest(found.elongation, examples.elongation)),
        "hollowness": np.maximum(examples.solidity.mean() - found.solidity, 0),
        "roughness": np.maximum(found.roughness - examples.roughness.mean(), 0),
        "layout": np.max(found.layout @ examples.layout.T, axis=1),
        "contrast of peers": like_peers(found.against_rim, examples.against_rim),
        "layout of peers": in_layout - trust @ in_layout / (trust.sum() + 1e-6),
        "size of peers": np.abs(areas - typical_area),
        "few peers": np.full(count, solitude),
        "likeness without peers": 2 * solitude * likeness(examples),
        "like the rejected": np.maximum(refusal, 0),
        "few examples": np.full(count, 1 / math.sqrt(len(example_areas))),
        "bias": np.ones(count),
    }

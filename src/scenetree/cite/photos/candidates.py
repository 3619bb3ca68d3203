"""The competing outlines that the segmenter offers, and what can be measured of each."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage, sparse
from scipy.special import logit
from skimage.segmentation import watershed

from scenetree.cite.photos.kinds import Kind
from scenetree.cite.photos.maps import LOOKS, enlarged, feature_maps, unit
from scenetree.cite.photos.segmenter import Field
from scenetree.cite.picture import Picture
from scenetree.scene import Mask

_FAINT = 0.2
_THRESHOLDS = (0.3, 0.5, 0.7, 0.85)
_DEPTHS = (0.25, 0.42)
_PLAIN = 0.92
_LEAST_PIXELS = 6
_SPECK = 0.25
"""Of the smallest example."""
_TOLERANCES = np.array([0.3, 0.15, 0.04])
"""Of log area, stretch and fill."""

MEASURES = (
    "certainty",
    "clear outline",
    "falls off",
    "rises to its middle",
    "taught size",
    "taught shape",
    "taught look",
    "unlike other kinds",
    "not cut out of more",
)


@dataclass
class Candidates:
    """Outlines of what is seen, on the field's grid.

    Attributes
    ----------
    kinds : list of Kind
    kind : int array
        Of each candidate, as an index.
    methods : list of list of str
        For each, the ways of cutting the field that gave it.
    pixels : sparse (candidates, pixels of the grid) array
    rims : bool array
        Whether each entry of ``pixels`` is on its candidate's outline.
    """

    picture: Picture
    field: Field
    kinds: Sequence[Kind]
    kind: np.ndarray
    methods: list[list[str]]
    pixels: sparse.csr_array
    rims: np.ndarray

    def __len__(self) -> int:
        return len(self.kind)

    @property
    def grid(self) -> tuple[int, int]:
        return self.field.depths.shape[1], self.field.depths.shape[2]

    @cached_property
    def areas(self) -> np.ndarray:
        return np.diff(self.pixels.indptr)

    def _means(self, values: np.ndarray, among: np.ndarray | None = None) -> np.ndarray:
        """Each candidate's mean of a value for each entry of ``pixels``."""
        if among is not None:
            return self._means(values * among) / self._means(among).clip(1e-9)
        return np.add.reduceat(values, self.pixels.indptr[:-1], dtype=float) / self.areas

    @cached_property
    def _places(self) -> tuple[np.ndarray, np.ndarray]:
        rows, columns = np.divmod(self.pixels.indices, self.grid[1])
        return rows.astype(np.float32), columns.astype(np.float32)

    @cached_property
    def centers(self) -> np.ndarray:
        return np.column_stack([self._means(each) for each in self._places])

    @cached_property
    def _offsets(self) -> list[np.ndarray]:
        middles = self.centers.T.astype(np.float32).repeat(self.areas, axis=1)
        return [each - middle for each, middle in zip(self._places, middles, strict=True)]

    @cached_property
    def spreads(self) -> np.ndarray:
        """(3, candidates): the variances down and across, and the covariance."""
        down, across = self._offsets
        products = (down * down + 1 / 12, across * across + 1 / 12, down * across)
        return np.array([self._means(each) for each in products])

    @cached_property
    def shapes(self) -> np.ndarray:
        """As :attr:`Kind.shapes`."""
        down, across, both = self.spreads
        half, gap = (down + across) / 2, np.hypot((down - across) / 2, both)
        major, minor = np.sqrt(half + gap), np.sqrt((half - gap).clip(1 / 12))
        fill = self.areas / (4 * math.pi * major * minor)
        return np.column_stack(
            (np.log(self.areas / self.pixels.shape[1]), np.log(major / minor), fill)
        )

    @cached_property
    def looks(self) -> np.ndarray:
        patches = feature_maps(self.picture)[3]
        rows, columns = (
            np.arange(length) * cells // length
            for length, cells in zip(self.grid, patches.shape[:2], strict=True)
        )
        cells = (rows[:, None] * patches.shape[1] + columns).ravel()
        grouping = sparse.csr_array((np.ones(len(cells), np.float32), cells, range(len(cells) + 1)))
        coverage = self.pixels @ grouping
        return unit(
            coverage.power(2) @ patches.reshape(-1, LOOKS.stop - LOOKS.start)[: cells[-1] + 1]
        )

    @cached_property
    def measures(self) -> np.ndarray:
        """(candidates, MEASURES). None depends on what kind of thing is sought."""
        chances, slopes, depths = np.empty((3, self.pixels.nnz), np.float32)
        sizes, shapes = np.empty((2, len(self)))
        likeness = np.array([(self.looks @ kind.looks.T).max(axis=1) for kind in self.kinds]).T
        for number in np.unique(self.kind):
            kind, own = self.kinds[number], np.flatnonzero(self.kind == number)
            entries = slice(self.pixels.indptr[own[0]], self.pixels.indptr[own[-1] + 1])
            plane, at = self.field.seen(kind), self.pixels.indices[entries]
            chances[entries], slopes[entries] = plane.flat[at], _steepness(plane).ravel()[at]
            depths[entries] = self.field.depths[len(kind.lineage) - 1].ravel()[at]
            sizes[own] = _typicality(self.shapes[own, :1], kind.shapes[:, :1], _TOLERANCES[:1])
            shapes[own] = _typicality(self.shapes[own, 1:], kind.shapes[:, 1:], _TOLERANCES[1:])
        look = likeness[np.arange(len(self)), self.kind]
        levels = np.array([len(kind.lineage) for kind in self.kinds])
        rivals = (levels == levels[self.kind, None]) & (
            np.arange(len(levels)) != self.kind[:, None]
        )
        rival = np.where(rivals.any(axis=1), np.where(rivals, likeness, -1).max(axis=1), look - 0.1)
        depth, rims, width = self._means(depths).clip(0.02), self.rims, np.sqrt(self.areas)
        return np.column_stack(
            (
                logit(self._means(chances).clip(0.02, 0.98)),
                np.log((self._means(slopes, rims) * width).clip(0.1, 6)),
                -(self._means(depths, rims) / depth).clip(0, 1.2),
                self._rise(depths),
                sizes,
                shapes,
                look,
                (look - rival).clip(-0.2, 0.2),
                -self._means(chances > _PLAIN, rims),
            )
        )

    def _rise(self, depths: np.ndarray) -> np.ndarray:
        """The correlation of the predicted depth with nearness to the candidate's middle."""
        down, across = self._offsets
        a, b, c = self.spreads / (self.spreads[0] * self.spreads[1] - self.spreads[2] ** 2).clip(
            1e-3
        )
        a, b, c = np.array([a, b, c], np.float32).repeat(self.areas, axis=1)
        near = -np.sqrt((b * down * down + a * across * across - 2 * c * down * across).clip(0))
        one, other = self._means(near), self._means(depths)
        spreads = (self._means(near**2) - one**2) * (self._means(depths**2) - other**2)
        return np.asarray((self._means(near * depths) - one * other) / np.sqrt(spreads.clip(1e-8)))

    @cached_property
    def overlaps(self) -> sparse.coo_array:
        """The pixels that each two candidates at one level share, itself included."""
        levels = np.array([len(kind.lineage) for kind in self.kinds])[self.kind]
        count, size = self.pixels.shape
        at = self.pixels.indices + (levels * size).repeat(self.areas)
        # Pixels that the same candidates hold are counted together, which saves most of the work.
        tags = np.random.default_rng(0).random(count).repeat(self.areas)
        sums = np.bincount(at, tags)
        _, firsts, counts = np.unique(sums, return_index=True, return_counts=True)
        holders = sparse.csr_array((self.pixels.data, at, self.pixels.indptr))[:, firsts]
        return sparse.coo_array((holders * counts) @ holders.T)

    def mask(self, indices: Sequence[int], says: Sequence[float] = (1,)) -> Mask:
        """In the picture, the pixels that most of some candidates hold. Their says add up to 1."""
        held = [self.pixels.indices[slice(*self.pixels.indptr[at : at + 2])] for at in indices]
        rows, columns = np.divmod(np.concatenate(held), self.grid[1])
        top, left = max(rows.min() - 2, 0), max(columns.min() - 2, 0)
        bottom, right = min(rows.max() + 3, self.grid[0]), min(columns.max() + 3, self.grid[1])
        cells, votes = (
            (rows - top) * (right - left) + columns - left,
            np.repeat(says, [*map(len, held)]),
        )
        crop = np.bincount(cells, votes, (bottom - top) * (right - left)).astype(np.float32)
        crop = crop.reshape(bottom - top, right - left)
        heights = ndimage.gaussian_filter(crop, 0.7, truncate=2) - 0.48
        return enlarged(heights, (top, left), self.grid, self.picture.shape)


def _typicality(shapes: np.ndarray, taught: np.ndarray, tolerances: np.ndarray) -> np.ndarray:
    """The log of how densely the examples lie at each shape, beside that at a usual example."""
    # The fewer the examples, the less their agreement is trusted.
    widths = np.sqrt((taught.var(axis=0) + tolerances**2 * (1 + 8 / len(taught))) / 4)
    squares = (((np.vstack((shapes, taught))[:, None] - taught) / widths) ** 2).sum(axis=2)
    logs = np.log((1 / (1 + squares / 4) ** 3).mean(axis=1))
    return np.asarray((logs[: len(shapes)] - np.median(logs[len(shapes) :])).clip(-8, 0.5))


def offer(
    picture: Picture, field: Field, kinds: Sequence[Kind], inside: np.ndarray | None = None
) -> Candidates:
    """Cut the field in several ways for each kind. ``inside`` bounds them, on the field's grid."""
    width, size = field.depths.shape[2], field.depths[0].size
    numbers, pixels, rims = [], [np.empty(0, int)], [np.empty(0, bool)]
    methods: dict[tuple[int, int, int], list[str]] = {}
    for number, kind in enumerate(kinds):
        chances = field.seen(kind) * (1 if inside is None else inside)
        if kind.scattered or chances.max() <= _THRESHOLDS[0]:
            continue
        [(down, across)] = ndimage.find_objects((chances > _FAINT).view(np.uint8))
        down, across = (slice(max(each.start - 1, 0), each.stop + 1) for each in (down, across))
        areas = np.exp(kind.shapes[:, 0]) * size
        least = max(_SPECK * np.quantile(areas, 0.05), min(_LEAST_PIXELS, areas.min()))
        depths = field.depths[len(kind.lineage) - 1][down, across]
        for method, labels in _cuts(chances[down, across], depths, kind, np.median(areas)):
            held = np.flatnonzero(labels)
            held = held[np.argsort(labels.ravel()[held], kind="stable")]
            rim, counts = _outlines(labels).ravel()[held], np.bincount(labels.ravel()[held])
            rows, columns = np.divmod(held, labels.shape[1])
            held, ends = (rows + down.start) * width + columns + across.start, counts.cumsum()
            for label in np.flatnonzero(counts >= least):
                own = slice(ends[label] - counts[label], ends[label])
                if (key := (number, counts[label], held[own].sum())) not in methods:
                    numbers.append(number)
                    pixels.append(held[own])
                    rims.append(rim[own])
                methods.setdefault(key, []).append(method)
    indices, starts = np.concatenate(pixels), np.cumsum([*map(len, pixels)])
    matrix = sparse.csr_array(
        (np.ones(len(indices), np.float32), indices, starts), (len(numbers), size)
    )
    return Candidates(
        picture,
        field,
        kinds,
        np.array(numbers, int),
        [*methods.values()],
        matrix,
        np.concatenate(rims),
    )


def _cuts(
    chances: np.ndarray, depths: np.ndarray, kind: Kind, area: float
) -> Iterator[tuple[str, np.ndarray]]:
    """Label images: connected, split between the peaks of depth, and joined across gaps."""
    faint, radius = chances > _FAINT, math.sqrt(area) / 2
    for threshold in _THRESHOLDS:
        yield f"connected over {threshold}", ndimage.label(chances > threshold)[0]
    if kind.broken or kind.most == 1:
        pixels = chances > 0.5
        groups = ndimage.label(ndimage.maximum_filter(pixels, 2 * round(radius / 3) + 3))[0]
        yield "joined over 0.5", groups * pixels
    if kind.is_single_part:
        return
    for name, blur in (("finely", 0.15), ("coarsely", 0.4)):
        smooth = ndimage.uniform_filter(depths * faint, 2 * round(1.5 * blur * radius) + 1)
        smooth = ndimage.uniform_filter(smooth, 3)
        highest = ndimage.maximum_filter(smooth, 2 * round(1 + 1.5 * blur * radius) + 1)
        peaks = ndimage.label((smooth == highest) & faint)[0]
        basins = watershed(-smooth, peaks, mask=faint)
        for threshold in _THRESHOLDS:
            yield f"split {name} over {threshold}", basins * (chances > threshold)
        tops = np.zeros(peaks.max() + 1, np.float32)
        np.maximum.at(tops, basins.ravel(), depths.ravel())
        for share in _DEPTHS:
            yield f"split {name} at depth {share}", basins * (depths > share * tops[basins])
    pixels = chances > 0.5
    inward = ndimage.uniform_filter(ndimage.distance_transform_edt(pixels), 3)
    highest = ndimage.maximum_filter(inward, 2 * round(1 + radius) + 1)
    # A ridge of almost even height is one peak.
    peaks = ndimage.label((inward >= 0.85 * highest) & pixels, np.ones((3, 3)))[0]
    yield "split at necks", watershed(-inward, peaks, mask=pixels)


def _outlines(labels: np.ndarray) -> np.ndarray:
    outlines = np.zeros(labels.shape, bool)
    down, across = labels[1:] != labels[:-1], labels[:, 1:] != labels[:, :-1]
    outlines[1:] |= down
    outlines[:-1] |= down
    outlines[:, 1:] |= across
    outlines[:, :-1] |= across
    return outlines


def _steepness(plane: np.ndarray) -> np.ndarray:
    grid = np.pad(plane, 1, mode="edge")
    down, across = grid[2:, 1:-1] - grid[:-2, 1:-1], grid[1:-1, 2:] - grid[1:-1, :-2]
    return np.asarray(np.sqrt(down * down + across * across) / 2)

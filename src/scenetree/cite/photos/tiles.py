"""The smallest pieces that the segmenter works with: segments of the hierarchy, cut by a grid."""

from functools import cached_property

import numpy as np
from scipy import ndimage, sparse
from skimage.color import rgb2lab

from scenetree.cite.photos.patches import embeddings, hierarchy
from scenetree.cite.picture import Picture

_TILES_A_PATCH = 4
"""Along each side. The grid lets an outline cross a segment where no boundary shows."""
_SAYS = {0.02: 0.3, 0.05: 0.2, 0.15: 0.2, 0.3: 0.15}
"""The say that the segment round a tile has, at each height of the hierarchy."""
_COLOR_NOISE = 1.5
"""In CIELAB units."""
_COLOR_REACH = 0.7
"""In patches."""


class Tiles:
    """Carries values from the patches to the pixels, so that they change at true boundaries."""

    def __init__(self, picture: Picture) -> None:
        tree, self._pixels = hierarchy(picture), picture.pixels
        self._grid = down, across = embeddings(picture).shape[:2]
        height, width = picture.shape
        rows, columns = np.indices(picture.shape, np.int64)
        cells = rows * (_TILES_A_PATCH * down) // height * (_TILES_A_PATCH * across)
        cells += columns * (_TILES_A_PATCH * across) // width
        keys = (cells * tree.leaf_count + tree.leaves).ravel()
        _, firsts, labels = np.unique(keys, return_index=True, return_inverse=True)
        self.labels = labels.reshape(picture.shape).astype(np.int32)
        self._areas = np.bincount(labels).astype(np.float32)
        y, x = (
            (self._mean(rows) + 0.5) * down / height,
            (self._mean(columns) + 0.5) * across / width,
        )
        self._from_patches = _bilinear(y - 0.5, x - 0.5, down, across)
        self._to_patches = self._averaging(y.astype(int) * across + x.astype(int), down * across)
        cuts = {altitude: tree.cut(altitude).ravel()[firsts] for altitude in _SAYS}
        self._segments = [
            (_SAYS[altitude], cut, self._averaging(cut, cut.max() + 1))
            for altitude, cut in cuts.items()
        ]

    @classmethod
    def of(cls, picture: Picture) -> "Tiles":
        return picture.keep("tiles", lambda: cls(picture))

    def _mean(self, plane: np.ndarray) -> np.ndarray:
        return np.asarray(np.bincount(self.labels.ravel(), plane.ravel()) / self._areas)

    def _averaging(self, groups: np.ndarray, count: int) -> sparse.csr_array:
        weights = (self._areas / np.bincount(groups, self._areas)[groups]).astype(np.float32)
        return sparse.csr_array((weights, (groups, np.arange(len(groups)))), (count, len(groups)))

    @cached_property
    def _colors(self) -> np.ndarray:
        means = np.column_stack([self._mean(self._pixels[..., channel]) for channel in range(3)])
        return np.asarray(rgb2lab(means / 255) / _COLOR_NOISE)

    def interpolate(self, values: np.ndarray) -> np.ndarray:
        """From patches to tiles, regardless of boundaries."""
        return np.asarray(self._from_patches @ values)

    def spread(self, values: np.ndarray, *, by_color: bool = False) -> np.ndarray:
        """From (patches, channels) to (tiles, channels).

        ``by_color`` also recovers what is thinner than a patch, where its colour sets it apart.
        """
        smooth = self.interpolate(values)
        if by_color:
            smooth += self._detail(values)
        result = (1 - sum(_SAYS.values())) * smooth
        for say, segments, averaging in self._segments:
            result += say * (averaging @ smooth)[segments]
        return np.asarray(result)

    def _detail(self, values: np.ndarray) -> np.ndarray:
        """A guided filter: nearby patches tell how the values change with colour."""

        def local(array: np.ndarray) -> np.ndarray:
            planes = array.reshape(*self._grid, -1)
            blurred = ndimage.gaussian_filter(planes, _COLOR_REACH, axes=(0, 1))
            return np.asarray(blurred.reshape(array.shape))

        def covariance(one: np.ndarray, other: np.ndarray) -> np.ndarray:
            means = local(one)[:, :, None] * local(other)[:, None]
            return np.asarray(local(one[:, :, None] * other[:, None]) - means)

        colors = self._to_patches @ self._colors
        slopes = np.linalg.solve(covariance(colors, colors) + np.eye(3), covariance(colors, values))
        offsets = self._colors - self._from_patches @ colors
        detail = sum(offsets[:, [c]] * (self._from_patches @ slopes[:, c]) for c in range(3))
        return np.asarray(detail, np.float32)


def _bilinear(y: np.ndarray, x: np.ndarray, down: int, across: int) -> sparse.csr_array:
    """The matrix that interpolates a grid at these places."""
    (below, row), (beside, column) = np.modf(y.clip(0, down - 1)), np.modf(x.clip(0, across - 1))
    rows = [(row, 1 - below), ((row + 1).clip(max=down - 1), below)]
    columns = [(column, 1 - beside), ((column + 1).clip(max=across - 1), beside)]
    cells = np.concatenate([r * across + c for r, _ in rows for c, _ in columns]).astype(int)
    weights = np.concatenate([a * b for _, a in rows for _, b in columns], dtype=np.float32)
    places = np.tile(np.arange(len(y)), 4)
    return sparse.csr_array((weights, (places, cells)), (len(y), down * across))

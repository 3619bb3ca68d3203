"""The smallest pieces that the segmenter works with: segments of the hierarchy, cut by a grid."""

import numpy as np
from scipy import ndimage, sparse

from scenetree.cite.photos.patches import embeddings, hierarchy
from scenetree.cite.picture import Picture

_TILES_A_PATCH = 4
"""Along each side. The grid lets an outline cross a segment where no boundary shows."""
_SCALES = {0.0: 0.3, 0.05: 0.2, 0.15: 0.1}
"""The say that the segment round a tile has, at each height of the hierarchy."""


class Tiles:
    """Carries values from the patches to the pixels, so that they change at true boundaries."""

    def __init__(self, picture: Picture) -> None:
        self.tree, self.grid = hierarchy(picture), embeddings(picture).shape[:2]
        leaves, (height, width) = self.tree.leaves, picture.shape
        rows, columns = np.indices(picture.shape, np.int32)
        down, across = (_TILES_A_PATCH * side for side in self.grid)
        cells = rows * down // height * across + columns * across // width
        keys = (cells.astype(np.int64) * self.tree.leaf_count + leaves).ravel()
        _, firsts, labels = np.unique(keys, return_index=True, return_inverse=True)
        self.labels = labels.reshape(picture.shape).astype(np.int32)
        self.areas = np.bincount(labels)
        self._centers = [
            (np.bincount(labels, pixels.ravel()) / self.areas + 0.5) * count / length - 0.5
            for pixels, count, length in zip((rows, columns), self.grid, picture.shape, strict=True)
        ]
        self._segments = {scale: self.tree.cut(scale).ravel()[firsts] for scale in _SCALES}

    @classmethod
    def of(cls, picture: Picture) -> "Tiles":
        return picture.keep("tiles", lambda: cls(picture))

    def spread(self, values: np.ndarray) -> np.ndarray:
        """From (patches, channels) to (tiles, channels)."""
        planes = values.T.reshape(-1, *self.grid)
        smooth = np.column_stack(
            [ndimage.map_coordinates(p, self._centers, order=1, mode="nearest") for p in planes]
        )
        result = (1 - sum(_SCALES.values())) * smooth
        for scale, segments in self._segments.items():
            members = sparse.csr_array((self.areas, (segments, np.arange(len(segments)))))
            means = members @ smooth / members.sum(axis=1)[:, None]
            result += _SCALES[scale] * means[segments]
        return np.asarray(result, np.float32)

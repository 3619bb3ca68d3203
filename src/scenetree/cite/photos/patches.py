"""What the networks make of a picture: patch embeddings and segments, each computed once."""

import math
from functools import lru_cache

import numpy as np

from scenetree import segmentation
from scenetree._support.cache import Arrays, cached
from scenetree.cite.picture import Outline, Picture, around
from scenetree.cite.viewport import Viewport
from scenetree.models.dino import PATCH, patch_features
from scenetree.models.weights import DINO
from scenetree.scene import Mask

CELLS = 1024
CLOSE_UP_CELLS = 400
_MARGIN = 0.08
_LEAST_ZOOM = 1.4
_SMALLEST_CLOSE_UP = 24
_FINEST_CELL = PATCH / 4
"""In pixels. Enlarging a picture further shows the network nothing new."""


def embeddings(picture: Picture) -> np.ndarray:
    """(rows, columns, 768): for each patch, what a mirror keeps and then what it reverses.

    The picture and its mirror image are both described. Their mean says what a thing is, and
    half their difference says which way it faces.
    """
    cells = picture.keep("cells", lambda: CELLS)

    def compute() -> Arrays:
        grid = _grid(picture.shape, cells)
        direct = patch_features(picture.pixels, grid)
        mirrored = patch_features(picture.pixels[:, ::-1], grid)[:, ::-1]
        return {"direct": direct.astype(np.float16), "mirrored": mirrored.astype(np.float16)}

    def read() -> np.ndarray:
        views = cached(picture.digest, f"patches {DINO.revision} {cells}", compute)
        direct, mirrored = (unit(views[name].astype(np.float32)) for name in ("direct", "mirrored"))
        return np.concatenate((direct + mirrored, direct - mirrored), axis=2) / 2

    return picture.keep("embeddings", read)


def hierarchy(picture: Picture) -> "segmentation.Hierarchy":
    """The segments that the brush snaps to."""

    def compute() -> Arrays:
        found = segmentation.segment(picture.pixels)
        leaves = found.leaves.astype(np.min_scalar_type(found.leaf_count))
        return {"leaves": leaves, "parents": found.parents, "altitudes": found.altitudes}

    def read() -> "segmentation.Hierarchy":
        model = f"hierarchy {segmentation.default_detector().key}"
        arrays = cached(picture.digest, model, compute)
        leaves = arrays["leaves"].astype(np.int32)
        return segmentation.Hierarchy(leaves, arrays["parents"], arrays["altitudes"])

    return picture.keep("hierarchy", read)


def close_up(picture: Picture, mask: Mask) -> Viewport | None:
    """A second look at a region, if that would show it in enough more detail."""
    top, left, bottom, right = mask.box
    margin = round(_MARGIN * max(bottom - top, right - left)) + 1
    height, width = picture.shape
    top, left = max(top - margin, 0), max(left - margin, 0)
    bottom, right = min(bottom + margin, height), min(right + margin, width)
    shape = (bottom - top, right - left)
    before = height * width / math.prod(_grid(picture.shape, CELLS))
    after = math.prod(shape) / math.prod(_grid(shape, CLOSE_UP_CELLS))
    if before < _LEAST_ZOOM**2 * after or min(shape) < _SMALLEST_CLOSE_UP:
        return None

    def crop() -> Viewport:
        viewport = Viewport.cropped(picture, (top, left, bottom, right), CLOSE_UP_CELLS * PATCH**2)
        viewport.picture.keep("cells", lambda: CLOSE_UP_CELLS)
        return viewport

    return picture.keep(("close-up", top, left, bottom, right), crop)


def coverage(picture: Picture, region: Outline) -> np.ndarray:
    """(rows, columns): the share of each patch that a region covers."""
    (rows, columns), box = embeddings(picture).shape[:2], around(region.mask)
    down = _shares(picture.shape[0], rows)[:, box[0]]
    across = _shares(picture.shape[1], columns)[:, box[1]]
    return np.asarray(down @ region.crop.astype(np.float32) @ across.T)


@lru_cache(maxsize=64)
def _shares(pixels: int, cells: int) -> np.ndarray:
    """(cells, pixels): how much of each cell each pixel is, along one axis."""
    edges = np.arange(pixels + 1) * cells / pixels - np.arange(cells)[:, None]
    return np.diff(edges.clip(0, 1)).astype(np.float32)


def unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12))


def _grid(shape: tuple[int, int], cells: int) -> tuple[int, int]:
    side = max(math.sqrt(shape[0] * shape[1] / cells), _FINEST_CELL)
    rows, columns = (min(max(round(length / side), 1), cells) for length in shape)
    return rows, columns

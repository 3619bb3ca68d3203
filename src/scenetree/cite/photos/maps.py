"""What the frozen networks make of a picture: maps of features, each computed once."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageFilter

from scenetree._support.cache import Arrays, cached, content_key
from scenetree.cite.picture import Picture
from scenetree.models import dino
from scenetree.models.sam import Encoding
from scenetree.models.weights import DINO
from scenetree.scene import Mask
from scenetree.segmentation.cache import cached_encoding

CELLS = 1024
WIDTHS = (256, 64, 32, dino.CHANNELS, 12)
"""The channels of each of :func:`feature_maps`."""
LOOKS = slice(sum(WIDTHS[:3]), sum(WIDTHS[:4]))
_SAM_MAPS = ("coarse", "middle", "fine")
_BLURS = (1.5, 4, 16)
_FINEST_CELL = dino.PATCH / 4
"""In pixels. Enlarging a picture further shows the network nothing new."""


def feature_maps(picture: Picture) -> list[np.ndarray]:
    """SAM's coarse, middle and fine maps, DINOv2's looks, and colours.

    Each is (rows, columns, channels) float32 at a size of its own, and spans the whole picture.
    """

    def compute() -> list[np.ndarray]:
        features = encoding(picture).features
        square = [_unblocked(features[name], steps) for steps, name in enumerate(_SAM_MAPS)]
        return [*square, embeddings(picture)[..., : dino.CHANNELS], _colors(picture)]

    return picture.keep("maps", compute)


def _unblocked(features: np.ndarray, steps: int) -> np.ndarray:
    """SAM keeps the pixels of each coarse cell side by side, as halving it so many times does."""
    cells = math.isqrt(len(features)) >> steps
    blocks = features.reshape(cells, cells, *[2, 2] * steps, -1)
    rows, columns = range(0, 2 * steps + 2, 2), range(1, 2 * steps + 2, 2)
    return blocks.transpose(*rows, *columns, -1).reshape(cells << steps, cells << steps, -1)


def encoding(picture: Picture) -> Encoding:
    return picture.keep("encoding", lambda: cached_encoding(picture.source))


def embeddings(picture: Picture) -> np.ndarray:
    """(rows, columns, 768): for each patch, what a mirror keeps and then what it reverses.

    The picture and its mirror image are both described. Their mean says what a thing is, and
    half their difference says which way it faces.
    """
    source = picture.source

    def compute() -> Arrays:
        side = max(math.sqrt(source.shape[0] * source.shape[1] / CELLS), _FINEST_CELL)
        rows, columns = (min(max(round(length / side), 1), CELLS) for length in source.shape[:2])
        direct = dino.patch_features(source, (rows, columns))
        mirrored = dino.patch_features(source[:, ::-1], (rows, columns))[:, ::-1]
        return {"direct": direct.astype(np.float16), "mirrored": mirrored.astype(np.float16)}

    def read() -> np.ndarray:
        views = cached(content_key(source), f"patches {DINO.revision} {CELLS}", compute)
        direct, mirrored = (unit(views[name].astype(np.float32)) for name in ("direct", "mirrored"))
        return np.concatenate((direct + mirrored, direct - mirrored), axis=2) / 2

    return picture.keep("embeddings", read)


def _colors(picture: Picture) -> np.ndarray:
    sharp = Image.fromarray(picture.pixels).convert("YCbCr")
    bands = Image.frombytes("RGB", sharp.size, sharp.tobytes())  # Pillow blurs no YCbCr.
    blurred = (bands.filter(ImageFilter.GaussianBlur(radius)) for radius in _BLURS)
    return np.concatenate([np.asarray(each) for each in (bands, *blurred)], 2) / np.float32(255)


def mean_features(maps: Sequence[np.ndarray]) -> np.ndarray:
    """The mean of each channel of each map."""
    return np.concatenate([each[:: len(each) // 64 + 1].mean(axis=0).mean(axis=0) for each in maps])


def unit(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12))


def features_at(
    maps: Sequence[np.ndarray], rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]
) -> np.ndarray:
    """(pixels, channels of all the maps), interpolated at some pixels of a picture of ``shape``."""
    found = []
    for each in maps:
        above, below, down = _between(rows, shape[0], each.shape[0])
        left, right, across = _between(columns, shape[1], each.shape[1])
        upper = _mix(each[above, left], each[above, right], across[:, None])
        lower = _mix(each[below, left], each[below, right], across[:, None])
        found.append(_mix(upper, lower, down[:, None]))
    return np.concatenate(found, axis=1)


def resized(grid: np.ndarray, shape: tuple[int, int], rows: slice = slice(None)) -> np.ndarray:
    """A (rows, columns, channels) map interpolated to ``shape``, or only some ``rows`` of that."""
    if grid.shape[:2] == shape:
        return grid[rows]
    above, below, down = _between(np.arange(shape[0])[rows], shape[0], grid.shape[0])
    left, right, across = _between(np.arange(shape[1]), shape[1], grid.shape[1])
    band = grid[above[0] : below[-1] + 1]
    band = _mix(band.take(left, axis=1), band.take(right, axis=1), across[:, None])
    return _mix(band[above - above[0]], band[below - above[0]], down[:, None, None])


def enlarged(
    heights: np.ndarray, corner: Sequence[int], grid: Sequence[int], shape: tuple[int, int]
) -> Mask:
    """Where a patch of a grid over a picture of ``shape`` is above 0, in the picture's pixels."""
    scales = np.divide(shape, grid)
    first = np.ceil(corner * scales - 1e-6).astype(int)
    last = np.floor(np.add(corner, heights.shape) * scales + 1e-6).astype(int)
    if (last <= first).any():
        return Mask.empty(shape)
    (top, left), (bottom, right) = (
        (e / scales - corner).clip(0, heights.shape) for e in (first, last)
    )
    height, width = (last - first).tolist()
    image = Image.fromarray(heights).resize(
        (width, height), Image.Resampling.BILINEAR, (left, top, right, bottom)
    )
    return Mask.from_crop(np.asarray(image) > 0, (first[0], first[1]), shape)


def _between(pixels: np.ndarray, length: int, cells: int) -> tuple[np.ndarray, ...]:
    """The cells on either side of each pixel's centre, and how far it is toward the second."""
    places = ((pixels + 0.5) * (cells / length) - 0.5).clip(0, cells - 1)
    firsts = places.astype(np.intp)
    return firsts, np.minimum(firsts + 1, cells - 1), (places - firsts).astype(np.float32)


def _mix(first: np.ndarray, second: np.ndarray, share: np.ndarray) -> np.ndarray:
    """``second`` is overwritten."""
    second -= first
    second *= share
    second += first
    return second

"""Fill a photo from a few scribbles for each class."""

from collections.abc import Mapping

import numpy as np
from scipy import ndimage
from scipy.special import softmax

from scenetree._support.errors import SceneError
from scenetree.cite.photos.head import Head
from scenetree.cite.photos.maps import resized
from scenetree.cite.photos.reduced import ReducedTiles, train_noisily
from scenetree.cite.picture import Picture
from scenetree.scene import Mask

_HIDDEN_UNITS = 48
_STEPS = 100
_BATCH = 256
_NOISE = 0.9
_SMOOTHING = 1.0
_EDGE_REACH, _COLOR_NOISE = 7, 1e-3
# The head has seen as much of a rare class as of a common one. This power of its share undoes that.
_COMMONNESS = 2
# The head has seen only the scribbles, so it is too sure. This power of its chance is about right.
_DOUBT = 4


def fill_from_scribbles(
    picture: Picture, scribbles: Mapping[str, Mask]
) -> dict[str, tuple[Mask, float]]:
    """Share all pixels out among the classes. Each gets a mask, and the share that is likely right.

    Masks are at the size of ``picture.source``, and each holds its class's scribbles.
    """
    scribbles = {name: mask for name, mask in scribbles.items() if mask}
    if len(scribbles) < 2:
        raise SceneError("First scribble on two or more classes.")
    tiles = ReducedTiles.of(picture)
    tile, random = tiles.tile(0), np.random.default_rng(0)
    marked = [np.flatnonzero(tile.enter(mask, keep=True).to_array()) for mask in scribbles.values()]
    count = max(_BATCH // len(marked), 8)
    pixels = np.hstack([random.choice(each, (_STEPS, count)) for each in marked])
    targets = np.eye(len(marked), dtype=np.float32).repeat(count, axis=0)
    head = Head.untrained((tile.points.shape[1], _HIDDEN_UNITS, len(marked)), random)
    train_noisily(head, tile.points[pixels], targets, _NOISE, random)
    logits = ndimage.gaussian_filter(tile.answers(head), _SMOOTHING, axes=(0, 1))
    logits += _COMMONNESS * np.log(softmax(logits[::4, ::4], axis=2).mean(axis=(0, 1)) + 1e-3)
    chances = softmax(logits, axis=2)
    shares = _along_edges(chances, resized(picture.pixels / np.float32(255), tile.shape))
    chances, winners = chances.max(axis=2), shares.argmax(axis=2)

    drawn = Mask.union(scribbles.values(), tiles.shape)
    left, filled = Mask([0, tiles.shape[0] * tiles.shape[1]], tiles.shape) - drawn, {}
    for at, (name, scribble) in enumerate(scribbles.items()):
        # Each class takes from what the earlier ones have left, so that no seam stays open.
        rivals = shares[..., at + 1 :]
        won = left & tile.leave(shares[..., at] - rivals.max(axis=2)) if rivals.size else left
        left -= won
        own = chances[winners == at]
        filled[name] = won | scribble, round(float(own.mean()) ** _DOUBT, 4) if own.size else 1.0
    return filled


def _along_edges(chances: np.ndarray, colors: np.ndarray) -> np.ndarray:
    """The guided filter (He, Sun and Tang 2010): locally, a linear function of the colours."""

    def mean(grid: np.ndarray) -> np.ndarray:
        return np.asarray(ndimage.uniform_filter(grid, 2 * _EDGE_REACH + 1, axes=(0, 1)))

    def covariance(grid: np.ndarray) -> np.ndarray:
        return np.asarray(mean(columns * grid[:, :, None]) - usual * mean(grid)[:, :, None])

    columns = colors[..., None]
    usual, noise = mean(columns), _COLOR_NOISE * np.eye(3, dtype=np.float32)
    slopes = np.linalg.inv(covariance(colors) + noise) @ covariance(chances)
    offsets = mean(chances) - (slopes * usual).sum(axis=2)
    return np.asarray((mean(slopes) * columns).sum(axis=2) + mean(offsets))

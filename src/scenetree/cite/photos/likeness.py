"""More like this: the other instances in a picture, from one example."""

import numpy as np
from scipy import ndimage

from scenetree.cite.photos.features import pooled, shape
from scenetree.cite.photos.instances import Family, instances
from scenetree.cite.photos.patches import coverage, embeddings
from scenetree.cite.photos.ridge import gaussian, solve
from scenetree.cite.photos.samples import codes, points
from scenetree.cite.photos.tiles import Tiles
from scenetree.cite.picture import Picture
from scenetree.models.dino import CHANNELS
from scenetree.scene import Mask

_PENALTY = 0.1
_LEAST_SHARE = 0.4
_LEAST_WEIGHT = 0.3
_UNLIKE = 0.45
"""A patch is taken for background if its likeness is below this share of the example's own."""


def find_like(picture: Picture, example: Mask, known: Mask) -> list[tuple[Mask, float]]:
    """Masks and weights, best first. What is ``known`` is not found again."""
    outline, grid = picture.outline(example), embeddings(picture).shape[:2]
    vectors, inside = points(codes(picture)), coverage(picture, outline).ravel()
    core = inside >= 0.5 * inside.max()
    look = pooled(picture, outline)[:CHANNELS]
    resemblance = vectors[:, :CHANNELS] @ look
    low, high = np.quantile(resemblance, 0.1), np.median(resemblance[core])
    likeness = (resemblance - low) / max(high - low, 1e-3)
    # Nothing says what is not an instance, but for its surroundings and what is plainly unlike it.
    around = ndimage.binary_dilation(core.reshape(grid), iterations=2).ravel()
    sure = core | (likeness < _UNLIKE) | (around & (likeness < 0.8))
    taught = vectors[sure]
    coefficients = solve(gaussian(taught, taught), inside[sure] / inside.max(), _PENALTY)
    tiles = Tiles.of(picture)
    shares = tiles.spread((gaussian(vectors, taught) @ coefficients)[:, None])[:, 0][tiles.labels]
    taken = (example | known).to_array()
    pixels = ndimage.binary_opening((shares > _LEAST_SHARE) & ~taken, iterations=2)
    if not pixels.any():
        return []
    area = picture.everything.area
    family = Family(2, False, np.array([shape(outline.crop, area)]), look[None])
    found = []
    for mask in instances(picture, pixels, family, area, in_world=True):
        alike = np.clip((family.likeness(picture, mask) - low) / max(1 - low, 1e-3), 0, 1)
        weight = float(alike * np.exp(-family.misfit(mask.crop(), area) / 20))
        if weight >= _LEAST_WEIGHT:
            found.append((mask, round(weight, 4)))
    return sorted(found, key=lambda each: -each[1])

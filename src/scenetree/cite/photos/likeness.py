"""More like this: the other instances in a picture, from one example."""

import math

import numpy as np
from scipy import ndimage

from scenetree.cite.photos.features import pooled, shape
from scenetree.cite.photos.instances import Family, instances
from scenetree.cite.photos.patches import CELLS, coverage, embeddings
from scenetree.cite.photos.ridge import gaussian, solve
from scenetree.cite.photos.samples import codes, points
from scenetree.cite.photos.snapping import snapped
from scenetree.cite.photos.tiles import Tiles
from scenetree.cite.picture import Picture
from scenetree.cite.viewport import Viewport
from scenetree.models.dino import CHANNELS, PATCH
from scenetree.scene import Mask

_PENALTY = 0.1
_LEAST_SHARE = 0.35
_LEAST_WEIGHT = 0.3
_UNLIKE = 0.45
"""A patch is taken for background if its likeness is below this share of the example's own."""
_LEAST_PATCHES = 3


def find_like(picture: Picture, example: Mask, known: Mask) -> list[tuple[Mask, float]]:
    """Masks and weights, best first. What is ``known`` is not found again.

    An example of less than a patch is sought only in a close-up of its surroundings.
    """
    viewport = Viewport.of(picture)
    if example.area * CELLS < picture.everything.area:
        reach = max(math.sqrt(example.area * CELLS / _LEAST_PATCHES), 8 * PATCH) / 2
        row, column = picture.outline(example).center
        box = np.array([row - reach, column - reach, row + reach, column + reach]).round()
        top, left, bottom, right = box.clip(0, picture.shape * 2).astype(int).tolist()
        viewport = Viewport.cropped(picture, (top, left, bottom, right), CELLS * PATCH**2)
    found = _search(
        viewport.picture, viewport.enter(example, keep_small=True), viewport.enter(known)
    )
    return [(viewport.leave(mask), weight) for mask, weight in found]


def _search(picture: Picture, example: Mask, known: Mask) -> list[tuple[Mask, float]]:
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
    tiles, shares = Tiles.of(picture), gaussian(vectors, taught) @ coefficients
    known |= example
    pixels = (tiles.spread(shares) > _LEAST_SHARE)[tiles.labels] & ~known.to_array()
    pixels = ndimage.binary_opening(pixels, iterations=2)
    if not pixels.any():
        return []
    area, heights = picture.everything.area, tiles.interpolate(shares)
    family = Family(2, False, np.array([shape(outline.crop, area)]), look[None])
    found = []
    for rough in instances(picture, Mask.from_array(pixels), family, area, in_world=True):
        fitted = (rough - known, snapped(picture, rough, heights, tiles.labels) - known)
        misfits = {mask: family.misfit(mask.crop(), area) for mask in fitted if mask}
        if not misfits:
            continue
        mask = min(misfits, key=misfits.__getitem__)
        alike = np.clip((family.likeness(picture, mask) - low) / max(1 - low, 1e-3), 0, 1)
        if (weight := float(alike * np.exp(-misfits[mask] / 20))) >= _LEAST_WEIGHT:
            found.append((mask, round(weight, 4)))
            known |= mask
    return sorted(found, key=lambda each: -each[1])

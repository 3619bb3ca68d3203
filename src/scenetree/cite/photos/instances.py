"""Parts the pixels of one family into instances, by the shapes that its examples had."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from skimage.morphology import h_maxima
from skimage.segmentation import watershed

from scenetree.cite.photos.features import pooled, shape
from scenetree.cite.photos.patches import embeddings, hierarchy
from scenetree.cite.picture import Picture, around
from scenetree.models.dino import CHANNELS
from scenetree.scene import Mask

_TOLERANCES = np.array([0.5, 0.3, 0.1])
"""Of log area, stretch and fill."""
_FITS = 2.5
"""The misfit up to which a region passes for one instance."""
_LEAST_GAIN = 1.5
_LOOK_LOST = 0.06
"""Half of a thing looks less like it than all of it does, while one of two does not."""
_HEIGHTS = (0.5, 0.35, 0.2, 0.1)
_NECK = 0.15
_CRUMB = 0.15
_SPECK = 0.3
_LEAST_FRAGMENT = 0.02
_FRAGMENT_REACH = 2
"""In patches."""
_CLEAR_VOTE = 0.7
_TWIN = 0.35
_LEAST_PART = 0.015


@dataclass(frozen=True)
class Family:
    """What the examples of a concept, its twin and its views have in common.

    Attributes
    ----------
    most : int
        The most that were taught in one whole or picture.
    scattered : bool
        It is taught as one region however many pieces show, as sky is.
    shapes, looks : array
        Of each example.
    """

    most: int
    scattered: bool
    shapes: np.ndarray
    looks: np.ndarray

    def misfit(self, pixels: np.ndarray, whole_area: int) -> float:
        """How far a shape is from the nearest example's."""
        squares = ((self.shapes - shape(pixels, whole_area)) / _TOLERANCES) ** 2
        return float((2 * np.sqrt(1 + squares) - 2).sum(axis=1).min())

    def likeness(self, picture: Picture, mask: Mask) -> float:
        return float((self.looks @ pooled(picture, picture.outline(mask))[:CHANNELS]).max())


def instances(
    picture: Picture, mask: Mask, family: Family, whole_area: int, *, in_world: bool
) -> list[Mask]:
    """The instances in all that was painted as one family."""
    if family.scattered:
        return [mask]
    (labels, _), (top, left) = ndimage.label(mask.crop()), mask.box[:2]
    areas = np.bincount(labels.ravel())[1:]
    smallest = np.exp(family.shapes[:, 0].min()) * whole_area
    kept = (areas >= _SPECK * min(smallest, areas.max())) & (areas >= 4)
    if family.most == 1 and not in_world:
        kept &= areas >= _CRUMB * areas.max()
        # Pieces far apart may be lookalikes with two names, which the matchers can tell apart.
        pixels, reach = np.append(False, kept)[labels], int(math.sqrt(areas.max())) | 1
        groups, count = ndimage.label(ndimage.maximum_filter(pixels, reach))
        pieces = (pixels & (groups == number) for number in range(1, count + 1))
        return [Mask.from_crop(piece, (top, left), picture.shape) for piece in pieces]
    found, fragments = [], []
    for number, box in enumerate(ndimage.find_objects(labels), 1):
        if kept[number - 1] or areas[number - 1] >= _LEAST_FRAGMENT * smallest:
            corner = top + box[0].start, left + box[1].start
            blob = Mask.from_crop(labels[box] == number, corner, picture.shape)
            if kept[number - 1]:
                found += _separate(picture, blob, family, whole_area)
            else:
                fragments.append(blob)
    for fragment in sorted(fragments, key=lambda each: -each.area) if found else ():
        _attach(picture, fragment, found, family, whole_area)
    found.sort(key=lambda mask: -mask.area)
    # More than were ever taught together may well be there, but not as crumbs.
    extra = [
        mask for mask in found[family.most :] if mask.area >= _CRUMB * found[0].area or in_world
    ]
    return found[: family.most] + extra


def _attach(
    picture: Picture, fragment: Mask, found: list[Mask], family: Family, whole_area: int
) -> None:
    """Join a piece too small to be an instance to one beside it, if that then fits better.

    What holds it may be thin, as a wheel's fork is, or behind something else.
    """
    reach = round(_FRAGMENT_REACH * picture.shape[0] / len(embeddings(picture)))
    box = around(fragment, reach)
    near = ndimage.distance_transform_cdt(~fragment.to_array()[box]) <= reach
    halo = Mask.from_crop(near, (box[0].start, box[1].start), picture.shape)
    host = max(found, key=halo.iou)
    if halo.iou(host):
        joined = host | fragment
        if family.misfit(joined.crop(), whole_area) < family.misfit(host.crop(), whole_area):
            found[found.index(host)] = joined


def by_repeated_parts(
    picture: Picture, whole: Mask, parts: Sequence[tuple[np.ndarray, int]]
) -> list[Mask]:
    """Two heads and four arms are two wholes, whatever shape they make together.

    ``parts`` has each part's pixels within the whole's box, and the most that one whole has.
    """
    inside, counts, anchors = whole.crop(), [], []
    for pixels, most in parts:
        labels, _ = ndimage.label(ndimage.binary_opening(pixels & inside, iterations=2))
        areas = np.bincount(labels.ravel(), minlength=2)[1:]
        large = np.flatnonzero(areas > max(_TWIN * areas.max(), _LEAST_PART * whole.area)) + 1
        counts.append(math.ceil(len(large) / most))
        if most == 1 and len(large) > 1:
            anchors.append((len(large), areas[large - 1].min(), labels * np.isin(labels, large)))
    # One part in two pieces may only have something in front of it, so another must agree.
    agreed = [each for each in anchors if sum(count >= each[0] for count in counts) > 1]
    if not agreed:
        return [whole]
    seeds = max(agreed, key=lambda each: each[:2])[2]
    nearest = seeds[tuple(ndimage.distance_transform_edt(seeds == 0, return_indices=True)[1])]
    segments = _cut(picture, _HEIGHTS[-1])[around(whole)]
    votes = np.zeros((segments.max() + 1, nearest.max() + 1))
    np.add.at(votes, (segments[inside], nearest[inside]), 1)
    is_clear = votes.max(axis=1) > _CLEAR_VOTE * votes.sum(axis=1)
    owners = np.where(is_clear[segments], votes.argmax(axis=1)[segments], nearest) * inside
    numbers = np.unique(owners[inside])
    return [Mask.from_crop(owners == number, whole.box[:2], picture.shape) for number in numbers]


def _cut(picture: Picture, height: float) -> np.ndarray:
    return picture.keep(("cut", height), lambda: hierarchy(picture).cut(height))


def _separate(picture: Picture, mask: Mask, family: Family, whole_area: int) -> list[Mask]:
    """A connected blob, or the instances that touch in it if they fit clearly better."""
    best, blob, corner = [mask], mask.crop(), mask.box[:2]
    to_beat = family.misfit(blob, whole_area) - _LEAST_GAIN
    smallest = _SPECK * np.exp(np.median(family.shapes[:, 0])) * whole_area
    if to_beat <= 0 or mask.area < 3 * smallest:
        return best
    look = family.likeness(picture, mask) - _LOOK_LOST
    depth = ndimage.distance_transform_edt(np.pad(blob, 1))[1:-1, 1:-1]
    for cut in _cuts(picture, depth, around(mask)):
        areas = np.bincount(cut.ravel())
        large = np.flatnonzero(areas[1:] >= smallest) + 1
        if len(large) < 2:
            continue
        grown = watershed(-depth, np.where(np.isin(cut, large), cut, 0), mask=blob)
        pieces = [grown == number for number in large]
        sizes = [np.count_nonzero(piece) for piece in pieces]
        misfit = np.average([family.misfit(piece, whole_area) for piece in pieces], weights=sizes)
        if misfit < min(to_beat, _FITS):
            masks = [Mask.from_crop(piece, corner, picture.shape) for piece in pieces]
            if np.average([family.likeness(picture, m) for m in masks], weights=sizes) >= look:
                best, to_beat = masks, misfit - 0.1
    return best


def _cuts(picture: Picture, depth: np.ndarray, box: tuple[slice, slice]) -> Iterator[np.ndarray]:
    """Ways to divide a blob: along boundaries of falling strength, and at its necks."""
    blob = depth > 0
    for height in _HEIGHTS:
        yield (_cut(picture, height)[box] + 1) * blob
    peaks, _ = ndimage.label(h_maxima(depth, max(_NECK * depth.max(), 1)), np.ones((3, 3)))
    yield watershed(-depth, peaks, mask=blob)

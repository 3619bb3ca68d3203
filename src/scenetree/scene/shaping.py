"""One mask made from another: moved, grown, shrunk, smoothed, filled or cut."""

from numbers import Integral

import numpy as np

from scenetree._support.errors import SceneError
from scenetree.scene.mask import Mask
from scenetree.scene.runs import masks_by_label

# A cut leaves crumbs along its line. Pieces of fewer pixels than this are not regions.
_CRUMB = 5


def shifted(mask: Mask, rows: int, columns: int) -> Mask:
    """The mask moved down and right. What leaves the image is dropped."""
    if not (isinstance(rows, Integral) and isinstance(columns, Integral)):
        raise SceneError(f"An offset is in whole pixels, not {rows!r} and {columns!r}.")
    (top, left, bottom, right), (height, width) = mask.box, mask.shape
    if -top <= rows <= height - bottom and -left <= columns <= width - right:
        return Mask.from_edges(mask.edges + (int(columns) * height + int(rows)), mask.shape)
    return Mask.from_crop(mask.crop(), (top + rows, left + columns), mask.shape)


def grown(mask: Mask, pixels: int) -> Mask:
    """With the pixels up to ``pixels`` and a half away, so that growing by 1 keeps corners."""
    window, corner = _window(mask, _checked(pixels))
    return Mask.from_crop(_near(window, pixels), corner, mask.shape)


def shrunk(mask: Mask, pixels: int) -> Mask:
    """The opposite of :func:`grown`. Nothing retreats from the edge of the image."""
    window, corner = _window(mask, 1)
    return Mask.from_crop(~_near(~window, _checked(pixels)), corner, mask.shape)


def smoothed(mask: Mask, pixels: int) -> Mask:
    """Without the notches and the spurs that a disc of that radius does not fit."""
    # Room beyond the image keeps a region near its edge from being drawn out to it.
    room = min(_checked(pixels), max(mask.shape)) + 1
    closed = ~_near(~_near(np.pad(mask.crop(), room), room - 1), room - 1)
    corner = mask.box[0] - room, mask.box[1] - room
    return grown(shrunk(Mask.from_crop(closed, corner, mask.shape), pixels), pixels)


def without_holes(mask: Mask) -> Mask:
    from scipy import ndimage

    window, corner = _window(mask, 1)
    return Mask.from_crop(ndimage.binary_fill_holes(window), corner, mask.shape)


def cut_off(mask: Mask, line: Mask) -> list[Mask]:
    """The pieces that a line parts from a mask. The largest, and any away from the line, stay."""
    from scipy import ndimage

    (top, left, bottom, right), window = mask.box, mask.crop()
    on_line = (line & mask).to_array()[top:bottom, left:right]
    labels, _ = ndimage.label(window & ~on_line)
    areas = np.bincount(labels.ravel(), minlength=1)
    touched = [label for label in np.unique(labels[_near(on_line, 1)]).tolist() if label]
    pieces = sorted((label for label in touched if areas[label] >= _CRUMB), key=lambda n: -areas[n])
    if len(pieces) < 2:
        return []
    # The line's own pixels, and the crumbs, go to the nearest piece.
    nearest = ndimage.distance_transform_edt(~np.isin(labels, pieces), None, False, True)
    owners = masks_by_label(labels[tuple(nearest)] * (on_line | np.isin(labels, touched)))
    return [
        Mask.from_crop(piece.crop(), (top + piece.box[0], left + piece.box[1]), mask.shape)
        for piece in map(owners.__getitem__, pieces[1:])
    ]


def _checked(pixels: int) -> int:
    if not isinstance(pixels, Integral) or pixels < 0:
        raise SceneError(f"A distance is a whole number of pixels from 0 up, not {pixels!r}.")
    return pixels


def _window(mask: Mask, margin: int) -> tuple[np.ndarray, tuple[int, int]]:
    """The mask's box and a margin, as far as the image goes, and its top left corner."""
    (top, left, bottom, right), (height, width) = mask.box, mask.shape
    sides = np.minimum([[top, height - bottom], [left, width - right]], margin)
    return np.pad(mask.crop(), sides), (top - sides[0, 0], left - sides[1, 0])


def _near(pixels: np.ndarray, radius: int) -> np.ndarray:
    from scipy import ndimage

    return ndimage.distance_transform_edt(~pixels) <= radius + 0.5 if pixels.any() else pixels

"""One mask made from another: moved, grown, shrunk, smoothed, filled or cut."""

from functools import reduce
from numbers import Integral

import numpy as np

from scenetree._support.errors import SceneError
from scenetree._support.limits import MAX_PIXELS, check_size
from scenetree.scene.mask import Box, Mask, Shape
from scenetree.scene.runs import masks_by_label

# A cut leaves crumbs along its line. Pieces of fewer pixels than this are not regions.
_CRUMB = 5
_STRIPS_AT_ONCE = 10**6


def filled(box: Box, shape: Shape) -> Mask:
    top, left, bottom, right = box
    return Mask.from_crop(np.ones((bottom - top, right - left), bool), (top, left), shape)


def shifted(mask: Mask, rows: int, columns: int, shape: Shape | None = None) -> Mask:
    """The mask moved down and right, perhaps on another image. What leaves that is dropped."""
    if not (isinstance(rows, Integral) and isinstance(columns, Integral)):
        raise SceneError(f"An offset is in whole pixels, not {rows!r} and {columns!r}.")
    (top, left, bottom, right), (height, width) = mask.box, mask.shape
    if not shape and -top <= rows <= height - bottom and -left <= columns <= width - right:
        return Mask(mask.edges + (int(columns) * height + int(rows)), mask.shape) if mask else mask
    rows, columns = (max(-MAX_PIXELS, min(int(each), MAX_PIXELS)) for each in (rows, columns))
    at, tops, bottoms = strips(mask)
    return _from_strips(at + columns, tops + rows, bottoms + rows, shape or mask.shape)


def grown(mask: Mask, pixels: int) -> Mask:
    """With the pixels up to ``pixels`` and a half away, so that growing by 1 keeps corners."""
    radius = min(_checked(pixels), sum(mask.shape))
    at, tops, bottoms = strips(mask)
    across = np.arange(-radius, radius + 1)[:, None]
    reach = np.sqrt((radius + 0.5) ** 2 - across**2).astype(np.int64)
    step = _STRIPS_AT_ONCE // (len(at) + 1) + 1
    pieces = (
        _from_strips(at + across[some], tops - reach[some], bottoms + reach[some], mask.shape)
        for some in (slice(start, start + step) for start in range(0, len(across), step))
    )
    return reduce(Mask.__or__, pieces)


def shrunk(mask: Mask, pixels: int) -> Mask:
    """The opposite of :func:`grown`. Nothing retreats from the edge of the image."""
    top, left, bottom, right = mask.box
    at = np.arange(left - 1, right + 1)
    around = _from_strips(at, np.full_like(at, top - 1), np.full_like(at, bottom + 1), mask.shape)
    return mask - grown(around - mask, pixels)


def smoothed(mask: Mask, pixels: int) -> Mask:
    """Without the notches and the spurs that a disc of that radius does not fit."""
    top, left, bottom, right = mask.box
    # Room beyond the image keeps a region near its edge from being drawn out to it.
    room = _checked(pixels) + 1
    frame = check_size((bottom - top + 2 * room, right - left + 2 * room))
    closed = shrunk(grown(shifted(mask, room - top, room - left, frame), pixels), pixels)
    return grown(shrunk(shifted(closed, top - room, left - room, mask.shape), pixels), pixels)


def without_holes(mask: Mask) -> Mask:
    from scipy import ndimage

    gaps, _ = ndimage.label(~np.pad(mask.crop(), 1))
    return Mask.from_crop(gaps[1:-1, 1:-1] != gaps[0, 0], mask.box[:2], mask.shape)


def cut_off(mask: Mask, line: Mask) -> list[Mask]:
    """The pieces that a line parts from a mask. The largest, and any away from the line, stay."""
    from scipy import ndimage

    if not (line & mask):
        return []
    (top, left, bottom, right), window = mask.box, mask.crop()
    on_line = (line & mask).to_array()[top:bottom, left:right]
    labels, _ = ndimage.label(window & ~on_line)
    areas = np.bincount(labels.ravel(), minlength=1)
    touched = [
        label
        for label in np.unique(labels[ndimage.binary_dilation(on_line, np.ones((3, 3)))]).tolist()
        if label
    ]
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


def strips(mask: Mask) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The column, top and bottom of each run, once those that span columns are divided."""
    height = mask.shape[0]
    starts, stops = mask.edges.reshape(-1, 2).T.astype(np.int64)
    columns = starts // height
    if (stops > (columns + 1) * height).any():
        heads = np.arange(mask.box[1], mask.box[3]) * height
        inside = heads[mask._holds(heads) & mask._holds(heads - 1)]
        starts, stops = np.sort(np.append(starts, inside)), np.sort(np.append(stops, inside))
        columns = starts // height
    return columns, starts - columns * height, stops - columns * height


def _from_strips(columns: np.ndarray, tops: np.ndarray, bottoms: np.ndarray, shape: Shape) -> Mask:
    height, width = shape
    tops, bottoms = np.maximum(tops, 0), np.minimum(bottoms, height)
    kept = (columns >= 0) & (columns < width) & (tops < bottoms)
    heads = columns[kept] * height
    return Mask._from_overlapping(heads + tops[kept], heads + bottoms[kept], shape)

"""Carry segments from the working size to every pixel of a large image."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
from PIL import Image

STRIP_PIXELS = 2**18
CANDIDATES = 3
# How far colour can outvote position, whose votes sum to 1.
COLOUR_WEIGHT = 1.5
# Colours that differ by less than this, out of 255, say little about where a boundary lies.
NOISE = 10.0
AROUND = [(down, across) for down in (-1, 0, 1) for across in (-1, 0, 1)]


def fit_to_pixels(
    labels: np.ndarray, working: np.ndarray, picture: Image.Image, cell: tuple[int, int]
) -> np.ndarray:
    """Enlarge a label map, moving its boundaries onto the image's own edges.

    Each working pixel stands for a cell of the image. A pixel of a cell that borders on
    another segment chooses among the segments around the cell, by a smooth vote of the cells and
    by how well its colour matches each segment's colour nearby. Where colour says nothing, the
    vote alone gives a smooth curve.

    Parameters
    ----------
    labels : (rows, columns) array of int
    working : (rows, columns, 3) array of uint8
        The mean colour of each cell.
    picture : PIL image
    cell : (height, width)
        The last row and column of cells may reach past the image.
    """
    rows, columns = labels.shape
    fitted = np.empty(picture.size[::-1], labels.dtype)
    colours = np.pad(_side_colours(labels, working), ((0, 0), (1, 1), (1, 1)), "edge")
    labels = np.pad(labels, 1, "edge")
    strip_rows = max(1, STRIP_PIXELS // (picture.width * cell[0]))

    def fit_strip(top: int) -> None:
        bottom = min(top + strip_rows, rows)
        cells = _cell_pixels(picture, top, bottom, columns, cell)
        strip = _choose(labels[top : bottom + 2], colours[:, top : bottom + 2], cells, cell)
        target = fitted[top * cell[0] : bottom * cell[0]]
        target[:] = strip[: len(target), : target.shape[1]]

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(fit_strip, range(0, rows, strip_rows)))
    return fitted


def _side_colours(labels: np.ndarray, working: np.ndarray) -> np.ndarray:
    """Colour planes in which the blended cells along a boundary lean to their segment's inside."""
    rows, columns = labels.shape
    padded = np.pad(labels, 1, "edge")
    windows = [np.s_[1 + down :, 1 + across :] for down, across in AROUND]
    same = [padded[window][:rows, :columns] == labels for window in windows]
    inside = same[1] & same[3] & same[5] & same[7]
    weights = np.pad(inside * np.uint16(7) + np.uint16(1), 1, "edge")
    planes = np.pad(np.moveaxis(working, 2, 0), ((0, 0), (1, 1), (1, 1)), "edge").copy()
    sums, totals = np.zeros((3, rows, columns), np.uint16), np.zeros(labels.shape, np.uint16)
    for window, is_same in zip(windows, same, strict=True):
        weight = weights[window][:rows, :columns] * is_same
        sums += weight * planes[:, *window][:, :rows, :columns]
        totals += weight
    return np.divide(sums, totals, dtype=np.float32)


def _cell_pixels(
    picture: Image.Image, top: int, bottom: int, columns: int, cell: tuple[int, int]
) -> np.ndarray:
    """Some rows of cells as (3, pixels of a cell, cells), slightly blurred, times 16."""
    width, height = picture.size
    rows = np.arange(top * cell[0] - 1, bottom * cell[0] + 1).clip(0, height - 1)
    pixels = np.asarray(picture.crop((0, rows[0], width, rows[-1] + 1)))[rows - rows[0]]
    pixels = np.pad(pixels, ((0, 0), (1, columns * cell[1] - width + 1), (0, 0)), "edge")
    pixels = pixels.astype(np.uint16)
    # A blur leaves an edge where it is, and keeps noise from fraying it.
    for _ in range(2):
        pixels = pixels[1:] + pixels[:-1]
        pixels = pixels[:, 1:] + pixels[:, :-1]
    cells = pixels.reshape(bottom - top, cell[0], columns, cell[1], 3)
    return cells.transpose(4, 1, 3, 0, 2).reshape(3, cell[0] * cell[1], -1)


def _choose(
    labels: np.ndarray, colours: np.ndarray, cells: np.ndarray, cell: tuple[int, int]
) -> np.ndarray:
    """Label the pixels of some rows of cells. `labels` and `colours` have a rim of one cell."""
    rows, columns = labels.shape[0] - 2, labels.shape[1] - 2
    own = labels[1:-1, 1:-1]
    is_border = np.zeros(own.shape, bool)
    for down, across in AROUND:
        is_border |= labels[1 + down :, 1 + across :][:rows, :columns] != own
    border = np.flatnonzero(is_border)
    centres = border + 2 * (border // columns) + columns + 3
    around = centres + np.array([[down * (columns + 2) + across] for down, across in AROUND])
    nearby, nearby_colours = labels.take(around), colours.reshape(3, -1).take(around, axis=1)
    pixels = cells.take(border, axis=2) * np.float32(1 / 16)
    splines = np.kron(*map(_spline_weights, cell))

    # The cell's own segment defends each pixel against its neighbours, the nearest first.
    winners, members = nearby[4], nearby == nearby[4]
    own_votes = splines @ members.astype(np.float32)
    own_colour = _mean_colour(nearby_colours, members)
    lead, untried = np.zeros_like(own_votes), ~members
    precedence = np.array([[1], [5], [2], [6], [0], [7], [3], [8], [4]], np.uint8)
    for _ in range(CANDIDATES - 1):
        is_next = (untried * precedence).max(axis=0) == precedence
        rival = (nearby * is_next).sum(axis=0, dtype=np.int32)
        members = nearby == rival
        untried &= ~members
        votes = splines @ members.astype(np.float32)
        contrast = _mean_colour(nearby_colours, members) - own_colour
        direction = contrast / ((contrast**2).sum(axis=0) + NOISE**2)
        likeness = np.einsum("cpn,cn->pn", pixels, direction)
        likeness -= ((own_colour + contrast / 2) * direction).sum(axis=0)
        margin = votes - own_votes + 2 * COLOUR_WEIGHT * likeness.clip(-0.3, 0.3)
        winners = winners + (margin > lead) * (rival - winners)
        np.maximum(lead, margin, out=lead)

    chosen = np.repeat(own.reshape(-1, 1), len(splines), axis=1)
    chosen[border] = winners.T
    return chosen.reshape(rows, columns, *cell).swapaxes(1, 2).reshape(rows * cell[0], -1)


def _mean_colour(colours: np.ndarray, members: np.ndarray) -> np.ndarray:
    weights = members.astype(np.float32)
    return np.einsum("can,an->cn", colours, weights) / weights.sum(axis=0)


def _spline_weights(side: int) -> np.ndarray:
    """The quadratic B-spline weights of three cells in a row, for each pixel of the middle one."""
    offsets = (np.arange(side) + 0.5) / side - 0.5
    weights = [(0.5 - offsets) ** 2 / 2, 0.75 - offsets**2, (0.5 + offsets) ** 2 / 2]
    return np.stack(weights, axis=1, dtype=np.float32)

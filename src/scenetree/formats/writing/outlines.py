"""Masks as polygons along the pixels' edges, which fill back to exactly the same pixels."""

import numpy as np

from scenetree.scene import Mask


def piece_outlines(mask: Mask, *, through_centres: bool = False) -> list[np.ndarray]:
    """One (n, 2) polygon of x and y for each piece, its holes joined on by cuts of no width.

    With `through_centres` the corners are the outermost pixels themselves, for tools that fill a
    polygon's outline as well as its inside.
    """
    from scipy import ndimage

    if not mask.area:
        return []
    top, left = mask.box[:2]
    pieces, _ = ndimage.label(mask.crop())
    return [
        join(_rings(pieces[rows, columns] == number, through_centres))
        + np.array([left + columns.start, top + rows.start])
        for number, (rows, columns) in enumerate(ndimage.find_objects(pieces), 1)
    ]


def join(rings: list[np.ndarray]) -> np.ndarray:
    """Make one polygon of several: each is reached from the first by a cut, walked both ways."""
    first, *others = rings
    if not others:
        return first
    from scipy.spatial import KDTree

    corners = KDTree(first)
    detours = []
    for ring in others:
        distances, nearest = corners.query(ring)
        start = int(np.argmin(distances))
        place = int(nearest[start])
        detours.append((place, np.concatenate([ring[start:], ring[: start + 1]])))
    path, walked = [], 0
    for place, detour in sorted(detours, key=lambda pair: pair[0]):
        path += [first[walked : place + 1], detour]
        walked = place
    return np.concatenate([*path, first[walked:]])


def _rings(piece: np.ndarray, through_centres: bool) -> list[np.ndarray]:
    """The closed boundaries of a piece, the outer one first, with the piece on their right."""
    padded = np.zeros((piece.shape[0] + 2, piece.shape[1] + 2), np.int8)
    padded[1:-1, 1:-1] = piece
    # 1 at a corner, and 2 where two pixels meet diagonally and so two corners coincide.
    steps = padded[1:] - padded[:-1]
    turns = np.abs(steps[:, 1:] - steps[:, :-1]).ravel()
    places = np.flatnonzero(turns != 0)
    y, x = np.divmod(places.repeat(turns[places]), piece.shape[1] + 1)
    # Along a row the corners pair up into edges, first with second; so too down a column.
    by_column = np.argsort(x, kind="stable")
    above_or_below = np.empty_like(by_column)
    above_or_below[by_column] = by_column.reshape(-1, 2)[:, ::-1].ravel()
    partners, corners = above_or_below.tolist(), np.column_stack([x, y])

    rings = []
    seen = bytearray(len(partners))
    for start in range(0, len(partners), 2):
        walk, corner = [], start
        while not seen[corner]:
            seen[corner] = seen[corner ^ 1] = True
            walk += [corner, corner ^ 1]
            corner = partners[corner ^ 1]
        if walk:
            if not padded[y[start] + 1, x[start] + 1]:
                walk.reverse()
            ring = corners.take(walk, axis=0)
            rings.append(_inset(ring) if through_centres else ring)
    return rings


def _inset(ring: np.ndarray) -> np.ndarray:
    """Move each edge onto the pixels that it borders: right sides left, bottom sides up."""
    heading = np.roll(ring, -1, axis=0) - np.roll(ring, 1, axis=0)
    return ring - np.column_stack([heading[:, 1] > 0, heading[:, 0] < 0])

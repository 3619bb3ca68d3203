"""The forms in which people draw: boxes, ellipses, hulls, and outlines with or without holes."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage
from scipy.spatial import ConvexHull

from scenetree.scene import Mask
from scenetree.scene.shaping import filled

_MOST_POINTS = 4096


def _moments(mask: Mask) -> tuple[np.ndarray, np.ndarray]:
    """The centre and covariance of its area, in rows and columns."""
    step = math.isqrt(mask.area // _MOST_POINTS) + 1
    step = min(step, *(max(length // 16, 1) for length in np.subtract(mask.box[2:], mask.box[:2])))
    crop = mask.crop()
    step = step if crop[::step, ::step].any() else 1
    points = (np.array(np.nonzero(crop[::step, ::step])) + 0.5) * step
    center = points.mean(axis=1)
    points -= center[:, None]
    return center + mask.box[:2], points @ points.T / points.shape[1] + np.eye(2) * step**2 / 12


def _box(mask: Mask) -> Mask:
    """The rows and columns that it fills at least half as well as it typically does."""
    crop, ends = mask.crop(), []
    for axis in (1, 0):
        counts = crop.sum(axis=axis)
        filled = np.flatnonzero(counts >= 0.5 * (counts @ counts) / mask.area)
        ends.append((filled[0], filled[-1] + 1))
    (top, bottom), (left, right) = ends
    corner = mask.box[0] + top, mask.box[1] + left
    return Mask.from_crop(np.ones((bottom - top, right - left), bool), corner, mask.shape)


def _oriented(mask: Mask, *, rounded: bool) -> Mask:
    """The ellipse or the turned box that has its moments."""
    center, spread = _moments(mask)
    # A square's moments do not tell which way it is turned.
    axes = np.linalg.eigh(spread)[1] if rounded else _tightest_axes(mask)
    variances = (axes.T @ spread @ axes).diagonal()
    reach = 2.5 * np.sqrt(spread.diagonal()) + 1
    corner = (center - reach).astype(int).clip(0)
    far_corner = np.minimum(center + reach, mask.shape).astype(int)
    rows, columns = np.ogrid[corner[0] : far_corner[0], corner[1] : far_corner[1]]
    down, across = rows + 0.5 - center[0], columns + 0.5 - center[1]
    one, other = ((down * a + across * b) ** 2 for a, b in (axes / np.sqrt(variances)).T)
    inside = one + other <= 4 if rounded else np.maximum(one, other) <= 3
    return Mask.from_crop(inside, (corner[0], corner[1]), mask.shape)


def _row_ends(crop: np.ndarray) -> np.ndarray:
    """(points, 2): the column and row of the first and the last pixel of each row."""
    rows = np.flatnonzero(crop.any(axis=1))
    ends = crop.argmax(axis=1)[rows], crop.shape[1] - 1 - crop[:, ::-1].argmax(axis=1)[rows]
    return np.column_stack((np.concatenate(ends), np.tile(rows, 2)))


def _tightest_axes(mask: Mask) -> np.ndarray:
    """Those of the smallest box around it, as columns."""
    turns = np.exp(1j * np.radians(np.arange(90)))
    points = (_row_ends(mask.crop()) @ (1j, 1))[:, None] / turns
    turn = turns[np.argmin(np.ptp(points.real, axis=0) * np.ptp(points.imag, axis=0))]
    return np.array([[turn.real, -turn.imag], [turn.imag, turn.real]])


def _hull(mask: Mask) -> Mask:
    crop = mask.crop()
    points = _row_ends(crop)
    if len(points) < 6:
        return mask
    # Joggling lets points on one line have a hull.
    corners = points[ConvexHull(points, qhull_options="QJ").vertices]
    image = Image.new("1", crop.shape[::-1])
    ImageDraw.Draw(image).polygon(corners.ravel().tolist(), 1)
    return Mask.from_crop(np.asarray(image) | crop, mask.box[:2], mask.shape)


def _solid(mask: Mask) -> Mask:
    gaps, _ = ndimage.label(np.pad(~mask.crop(), 1, constant_values=True))
    return Mask.from_crop((gaps != gaps[0, 0])[1:-1, 1:-1], mask.box[:2], mask.shape)


FORMS: dict[str, tuple[Callable[[Mask], Mask], float]] = {
    "box": (_box, 0.96),
    "ellipse": (partial(_oriented, rounded=True), 0.95),
    "turned box": (partial(_oriented, rounded=False), 0.93),
    "convex outline": (_hull, 0.97),
    "outline without holes": (_solid, 0.995),
    "free outline": (lambda mask: mask, 0),
}
"""What puts a mask in each form, and the IoU with the result from which it has that form."""


GEOMETRIC = ("box", "ellipse", "turned box")


def form_fits(mask: Mask) -> list[float]:
    """How well a mask has each of the forms."""
    return [mask.iou(put(mask)) for put, _ in FORMS.values()]


def usual_form(fits: np.ndarray) -> str:
    """The strictest form that most of the examples have, from (examples, forms)."""
    typical = zip(FORMS.items(), np.quantile(fits, 0.35, axis=0), strict=True)
    return next(name for (name, (_, least)), fit in typical if fit >= least)


def in_form(mask: Mask, form: str) -> Mask:
    return mask and (FORMS[form][0](mask) or mask)


def holding(mask: Mask, form: str) -> Mask:
    """A mask in a form, but with none of its pixels lost."""
    if form != "box":
        return in_form(mask, form) | mask
    return filled(mask.box, mask.shape)


def drawn_around(mask: Mask, form: str) -> Mask:
    """The geometric form that people draw around a thing of this exact outline."""
    return holding(mask, form) if mask and form == "box" else in_form(mask, form)

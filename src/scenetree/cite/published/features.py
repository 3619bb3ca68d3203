"""The paper's thirteen unary and four binary features, each in [0, 1]."""

import math

import numpy as np

from scenetree.cite.picture import Outline, Picture, around
from scenetree.cite.strategies import Feature

_SAMPLES = 1024
_ROWS = 64
_HEADINGS = np.exp(1j * np.linspace(0, np.pi, 24, endpoint=False))
_DIRECTIONS = np.stack((_HEADINGS.real, _HEADINGS.imag))


class PublishedUnary:
    """Table 2: colour, texture and geometry of one region."""

    features = (
        Feature("illumination", 0.05),
        Feature("red", 0.015),
        Feature("green", 0.015),
        Feature("blue", 0.015),
        Feature("red variance", 0.05),
        Feature("green variance", 0.05),
        Feature("blue variance", 0.05),
        Feature("size", 0.04, geometric=True, contextual=True),
        Feature("elongation", 0.09, geometric=True),
        Feature("height-width", 0.07, geometric=True),
        Feature("straightness", 0.4, geometric=True),
        Feature("compactness", 0.13, geometric=True),
        Feature("extent", 0.5, geometric=True),
    )

    def measure(self, picture: Picture, region: Outline, whole: Outline | None) -> np.ndarray:
        colors = _colors(picture, region)
        mean = colors.mean(axis=1)
        height, width = region.crop.shape
        perimeter = _perimeter(region)
        projections = np.column_stack(region.boundary) @ _DIRECTIONS
        diameter = np.ptp(projections, axis=0).max() + 1
        values = [
            mean.mean(),
            # The offset keeps noise from giving a hue to regions that are nearly black.
            *(mean + 0.05) / (mean.sum() + 0.15),
            *2 * colors.std(axis=1),
            math.sqrt(region.area / (whole or picture.everything).area),
            2 * diameter / perimeter,
            height / (height + width),
            _straightness(region),
            4 * math.pi * region.area / perimeter**2,
            region.unbounded,
        ]
        return np.array(values, np.float32).clip(0, 1)


class PublishedBinary:
    """Table 3: how one region lies with respect to another."""

    features = (
        Feature("size ratio", 0.15),
        Feature("distance", 0.028),
        Feature("boundary", 0.1),
        Feature("above/below", 0.55),
    )

    def measure(self, picture: Picture, region: Outline, other: Outline) -> np.ndarray:
        top = region.box[0]
        above = region.row_areas[: max(other.box[0] - top, 0)].sum()
        below = region.row_areas[max(other.box[2] - top, 0) :].sum()
        usual_side = math.sqrt((region.area + other.area) / 2)
        values = [
            0.5 + math.log2(region.area / other.area) / 6,
            math.dist(region.center, other.center) / usual_side / 10,
            region.shared_boundary(other) / len(region.boundary[0]),
            (1 + (int(above) - int(below)) / region.area) / 2,
        ]
        return np.array([min(max(value, 0), 1) for value in values], np.float32)


def _colors(picture: Picture, region: Outline) -> np.ndarray:
    """An even sample of its colours, (3, N), without the rim that blends with its neighbours."""
    pixels = picture.pixels[around(region.mask)]
    step = int(math.sqrt(region.area / _SAMPLES)) | 1
    grid, core = region.padded, region.interior[::step, ::step]
    for shifted in (grid[:-4, 2:-2], grid[4:, 2:-2], grid[2:-2, :-4], grid[2:-2, 4:]):
        core = core & shifted[::step, ::step]
    colors = pixels[::step, ::step][core]
    colors = colors if len(colors) >= 8 else pixels[region.crop]
    return np.ascontiguousarray(colors.T, np.float32) / 255


def _perimeter(region: Outline) -> float:
    """The outline's length, in which a pixel with two open sides is a diagonal step."""
    grid = region.padded
    sides = np.count_nonzero(grid[1:] != grid[:-1]) + np.count_nonzero(grid[:, 1:] != grid[:, :-1])
    pixels = len(region.boundary[0])
    return float(pixels + (math.sqrt(2) - 1) * (sides - pixels))


def _straightness(region: Outline) -> float:
    """1 where the midpoints of the rows lie on a line, falling as a parabola through them bends."""
    height, width = region.crop.shape
    rows = np.flatnonzero(region.row_areas)
    if len(rows) < 3:
        return 1.0
    rows = rows[:: len(rows) // _ROWS + 1]
    crop = region.crop[rows]
    midpoints = (crop.argmax(axis=1) - crop[:, ::-1].argmax(axis=1)) / 2 / max(height, width)
    powers = np.vander(2 * rows / height - 1, 3)
    bend = np.linalg.lstsq(powers, midpoints)[0][0]
    return float(1 / (1 + 4 * abs(bend)))

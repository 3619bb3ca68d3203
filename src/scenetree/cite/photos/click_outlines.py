"""The outlines that a click on a class may mean, and what speaks for each."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.special import expit

from scenetree.cite.photos.expectation import Expectation, boxes_around
from scenetree.cite.photos.forms import GEOMETRIC, drawn_around
from scenetree.models import sam_boxes
from scenetree.models.sam import LOGIT_SIDE, Encoding
from scenetree.scene import Mask
from scenetree.scene.matching import ious
from scenetree.scene.shaping import filled
from scenetree.segmentation.prompts import ClickOutline, level_set

_SIZES = 1, 0.65, 1.5
"""Of the boxes around the click that SAM is asked to fill, beside the class's usual one."""
_BOX_SLACK = 1.15
"""A rounded thing's box is this much wider than the rectangle of the same spread."""
_MOST_CELLS = 4096
"""What those boxes may attend to in all, which bounds the time."""
_LEAST_CELLS = 6
"""SAM cannot see a thing that covers fewer of its logits, as in a large image seen whole."""
_SAMPLES, _RIM_SAMPLES = 16, 4


class Offer(NamedTuple):
    """An outline from the "class" itself, from SAM's "click" or "box", or from the "peers"."""

    mask: Mask
    source: str
    score: float


def offers(clicked: ClickOutline, expected: Expectation) -> list[Offer]:
    point, encoding = np.add(clicked.clicks[0][:2], 0.5), clicked.tool.encoding
    cell = np.subtract(encoding.window[2:], encoding.window[:2]).prod() / LOGIT_SIDE**2
    of_sam: list[Offer] = []
    if expected.area >= _LEAST_CELLS * cell or not expected.outlines:
        answers = map(clicked.step, range(clicked.count))
        of_sam += [Offer(each.mask, "click", each.score) for each in answers]
        of_sam += _filling(encoding, _boxes_to_fill(expected, point))
    form = expected.form if expected.form in GEOMETRIC else "free outline"
    found = [Offer(mask, "class", float(expit(odds))) for mask, odds in expected.outlines]
    found += [each._replace(mask=drawn_around(each.mask, form)) for each in of_sam]
    if form == "box":
        for box in _boxes_in_line(expected.peers, point):
            top, left, bottom, right = box.reshape(2, 2).round().clip(0, encoding.shape).ravel()
            whole_pixels = int(top), int(left), int(bottom), int(right)
            found.append(Offer(filled(whole_pixels, encoding.shape), "peers", 0))
    if clicked.allowed is not None:
        found = [each._replace(mask=each.mask & clicked.allowed) for each in found]
    return [each for each in found if each.mask]


def _boxes_to_fill(expected: Expectation, point: np.ndarray) -> np.ndarray:
    sides = np.full(2, math.sqrt(expected.area))
    if len(expected.peers):
        sides = np.median(_sides(expected.peers), axis=0)
    reach = np.outer(_SIZES, sides / 2) * (1 if expected.form == "box" else _BOX_SLACK)
    own = [mask.box for mask, _ in expected.outlines[:1] if mask]
    return np.vstack([*own, boxes_around(point, reach)])


def _filling(encoding: Encoding, boxes: np.ndarray) -> Iterator[Offer]:
    shares = encoding.fractions(boxes.reshape(-1, 2, 2)).clip(0, 1)
    costs = np.cumsum([math.prod(sam_boxes.window_shape(box)) for box in shares])
    for (top, left), patches, scores in sam_boxes.decode_boxes(
        encoding, shares[costs <= _MOST_CELLS]
    ):
        for patch, score in zip(patches, scores.tolist(), strict=True):
            logits = np.full((LOGIT_SIDE, LOGIT_SIDE), -8, np.float32)
            logits[top : top + patch.shape[0], left : left + patch.shape[1]] = patch
            yield Offer(level_set(logits, encoding.window, encoding.shape), "box", score)


def _boxes_in_line(peers: np.ndarray, point: np.ndarray) -> np.ndarray:
    """Boxes around a point like the peer that is nearest to its row, to its column, and both."""
    peers = _apart_from(peers, point)
    if not len(peers):
        return peers
    sides, middles = _sides(peers), _middles(peers)
    offsets = np.abs(middles - point) / sides
    nearest = row, column = offsets.argmin(axis=0)
    down, across = np.where(offsets[nearest, [0, 1]] < 0.5, middles[nearest, [0, 1]], point)
    centres = np.array([(down, point[1]), (point[0], across), (down, across)])
    return boxes_around(centres, np.array([sides[row], sides[column], sides[nearest, [0, 1]]]) / 2)


def evidence(
    found: list[Offer], expected: Expectation, pixel: tuple[int, int]
) -> dict[str, np.ndarray]:
    """Measures of each outline. None depends on what kind of thing is sought."""
    masks, point = [each.mask for each in found], np.add(pixel, 0.5)
    boxes = np.array([mask.box for mask in masks])
    inside, rim, depth, roughness = np.transpose([_sampled(m, expected, point) for m in masks])
    sizes = np.log([mask.area for mask in masks]) - math.log(expected.area)
    offsets = 2 * (point - _middles(boxes)) / _sides(boxes)
    measures = {
        "class inside": inside,
        "class stands out": np.log((inside + 0.01) / (rim + 0.01)),
        "click is deep": depth,
        "click is off centre": (offsets**2).sum(axis=1).clip(max=2),
        "roughness": roughness,
        "larger than usual": sizes.clip(-3, 3),
        "in line with peers": _alignment(boxes, expected.peers, point) * (expected.form == "box"),
    }
    overlaps = ious(masks, masks) ** 2
    for source in ("class", "click", "box"):
        scores = np.array([each.score * (each.source == source) for each in found])
        measures[f"score as {source}"] = scores
        measures[f"like a {source}"] = (overlaps * scores).max(axis=1)
        measures[f"like every {source}"] = overlaps @ scores / (scores.sum() + 0.5)
    return measures


def _sampled(mask: Mask, expected: Expectation, point: np.ndarray) -> tuple[float, ...]:
    """The class's chance in a mask and around it, how deep a point lies, and its roughness."""
    corner, far_corner = np.reshape(mask.box, (2, 2))
    cell = (far_corner - corner) / _SAMPLES
    steps = np.arange(-_RIM_SAMPLES, _SAMPLES + _RIM_SAMPLES) + 0.5
    rows, columns = np.floor(corner + np.outer(steps, cell)).astype(int).T
    inside = mask.edges.searchsorted(columns * mask.shape[0] + rows[:, None], "right") % 2 == 1
    inside[:_RIM_SAMPLES] = inside[-_RIM_SAMPLES:] = False
    if not inside.any():
        return 0, 0, 0, 0
    chances, rim = expected.chances_at(rows, columns), ndimage.maximum_filter(inside, 5) & ~inside
    depths = ndimage.distance_transform_edt(inside, cell)
    place = (point - corner) / cell - steps[0]
    [depth] = ndimage.map_coordinates(depths / depths.max(), place[:, None], order=1)
    outline = inside & ~ndimage.minimum_filter(inside, 3)
    return chances[inside].mean(), chances[rim].mean(), depth, outline.sum() / inside.sum() ** 0.5


def _alignment(boxes: np.ndarray, peers: np.ndarray, point: np.ndarray) -> np.ndarray:
    """How many peers have each box's top and bottom, or its left and right."""
    peers = _apart_from(peers, point)
    sizes = (np.log(_sides(boxes)[:, None] / _sides(peers)) / 0.2) ** 2
    shifts = ((_middles(boxes)[:, None] - _middles(peers)) / (0.15 * _sides(peers))) ** 2
    counts = ((1 + sizes + shifts) ** -2).sum(axis=1) / (1 + 0.03 * len(peers))
    return np.asarray(np.log1p(4 * counts).sum(axis=1))


def _apart_from(boxes: np.ndarray, point: np.ndarray) -> np.ndarray:
    return np.asarray(boxes[((point < boxes[:, :2]) | (point > boxes[:, 2:])).any(axis=1)])


def _sides(boxes: np.ndarray) -> np.ndarray:
    return np.asarray(boxes[:, 2:] - boxes[:, :2])


def _middles(boxes: np.ndarray) -> np.ndarray:
    return np.asarray((boxes[:, 2:] + boxes[:, :2]) / 2)

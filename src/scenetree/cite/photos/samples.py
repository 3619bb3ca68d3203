"""The pixels that a lesson keeps, from which the segmenter learns what lies where."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import structs
from scipy import ndimage

from scenetree.cite.knowledge.lessons import Example, Lesson
from scenetree.cite.photos import second_opinion
from scenetree.cite.photos.forms import FORMS, form_fits
from scenetree.cite.photos.maps import WIDTHS, feature_maps, features_at, mean_features
from scenetree.cite.photos.scale import richest_tiles, side_of, tile, tile_holding
from scenetree.cite.picture import Picture, around
from scenetree.cite.viewport import Viewport
from scenetree.scene import Mask

WIDTH = sum(WIDTHS)
_ALL_SAMPLES, _MOST_SAMPLES, _LEAST_SAMPLES = 48_000, 12_000, 600
"""The n-th lesson keeps an n-th of the first number, within the other two."""
_NEW_CONCEPT_SAMPLES = 3000
_BALANCE = 0.35
"""0 samples by area, and 1 takes as many pixels of a rare concept as of a common one."""
_RIM = 7
_SAM_TRIALS = 8
_STEP = 0.4
"""Between the sixteen levels of a feature, in standard deviations."""

_OUTLINE = np.dtype([("share", "<f4"), ("sam_fit", "<f4"), ("fits", "<f4", len(FORMS))])
_PIXEL = np.dtype([("sample", "<u2"), ("seen", "?"), ("depth", "u1"), ("offset", "i1", 2)])
_SUMMARY = np.dtype(
    [("span", "<f4"), ("tiles", "<f4"), ("mean", "<f4", WIDTH), ("steps", "<f4", WIDTH)]
)


class Shown(NamedTuple):
    """What a lesson keeps of one example's outline.

    Attributes
    ----------
    share : float
        Of its tile, that is seen of it.
    sam_fit : float
        The IoU that SAM reaches from its box; 0 if it was not asked.
    fits : array
        How well its full extent has each form.
    pixels : structured array
        For each ``sample`` in its full extent: whether it is ``seen``, its ``depth`` inside the
        outline as a share of the greatest, and its ``offset`` from the middle toward the sides.
    """

    share: float
    sam_fit: float
    fits: np.ndarray
    pixels: np.ndarray


def shown(example: Example) -> Shown | None:
    if not example.shares:
        return None
    [(share, sam_fit, fits)] = np.frombuffer(example.shares, _OUTLINE, 1)
    return Shown(
        share, sam_fit, fits, np.frombuffer(example.shares, _PIXEL, offset=_OUTLINE.itemsize)
    )


def sample_count(lesson: Lesson) -> int:
    return len(lesson.arrays.get("samples", b"")) // (WIDTH // 2)


def taught_span(lesson: Lesson) -> float:
    """The side, in its image's pixels, of what the networks saw at once."""
    return float(_summary(lesson)["span"])


def was_tiled(lesson: Lesson) -> bool:
    return bool(_summary(lesson)["tiles"] > 1)


def sample_features(lesson: Lesson, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The first samples' features less their picture's mean, and that mean."""
    codes = np.frombuffer(lesson.arrays["samples"], np.uint8).reshape(-1, WIDTH // 2)[:count]
    features = np.hstack((codes >> 4, codes & 15)).astype(np.float32)
    features -= 7.5
    features *= _summary(lesson)["steps"]
    return features, _summary(lesson)["mean"]


def _summary(lesson: Lesson) -> np.ndarray:
    return np.asarray(np.frombuffer(lesson.arrays["summary"], _SUMMARY)[0])


def check_samples(lesson: Lesson) -> None:
    """Raise ValueError unless all that is kept for the segmenter can be read."""
    count = sample_count(lesson)
    if count:
        if len(lesson.arrays["samples"]) % (WIDTH // 2):
            raise ValueError("its samples are cut short")
        summary = lesson.arrays.get("summary", b"")
        if (
            len(summary) != _SUMMARY.itemsize
            or not np.isfinite(np.frombuffer(summary, "<f4")).all()
        ):
            raise ValueError("the summary of its samples is damaged")
    for outline in filter(None, map(shown, lesson.examples)):
        measured = outline.share > 0 and np.isfinite([*outline[:2], *outline.fits]).all()
        if not measured or (outline.pixels["sample"] >= count).any():
            raise ValueError("an example does not fit its samples")


def with_samples(
    lesson: Lesson,
    picture: Picture,
    masks: Sequence[Sequence[tuple[Mask, Mask]]],
    earlier: Collection[Lesson],
    *,
    complete: bool,
) -> Lesson:
    """The lesson with its samples. Only if ``complete`` are unlabelled pixels background.

    ``masks`` has what is seen and the full extent of each region that an example stands for.
    """
    examples, random = lesson.examples, np.random.default_rng(0)
    homes = [tile_holding(picture, regions[0][0]) for regions in masks]
    numbers = richest_tiles(homes, [each.concept for each in examples]) or [len(picture.tiles) // 2]
    count = _budget(lesson, earlier) // len(numbers)
    features: list[np.ndarray] = []
    means: list[np.ndarray] = []
    sam_fits: dict[int, float] = {}
    pixels: list[list[np.ndarray]] = [[np.empty(0, _PIXEL)] for _ in examples]
    for number in numbers:
        viewport = tile(picture, number)
        inside = [_entered(viewport, regions) for regions in masks]
        rows, columns = _drawn(viewport.picture, examples, inside, count, complete, random)
        for example, regions, found in zip(examples, inside, pixels, strict=True):
            for seen, extent in regions if example.positive else ():
                found.append(_described(seen, extent, rows, columns))
                found[-1]["sample"] += sum(map(len, features))
        sam_fits |= _sam_fits(viewport.picture, examples, inside, random)
        maps = feature_maps(viewport.picture)
        means.append(mean_features(maps))
        features.append(features_at(maps, rows, columns, viewport.picture.shape) - means[-1])
    if not (total := sum(map(len, features))):
        return lesson
    # Shuffled, the first few samples are a fair draw from all the tiles.
    order = random.permutation(total)
    centered = np.concatenate(features)[order]
    steps = _STEP * np.sqrt((centered**2).mean(axis=0)) + 1e-9
    levels = np.floor(centered / steps + 8).clip(0, 15).astype(np.uint8)
    summary = (
        side_of(viewport.picture.source.shape),
        len(picture.tiles),
        np.mean(means, axis=0),
        steps,
    )
    arrays = {
        "samples": (levels[:, : WIDTH // 2] << 4 | levels[:, WIDTH // 2 :]).tobytes(),
        "summary": np.array(summary, _SUMMARY).tobytes(),
    }
    places, examples = order.argsort(), list(examples)
    for index, found in enumerate(pixels):
        if examples[index].positive:
            (seen, extent), own = masks[index][0], np.concatenate(found)
            own["sample"] = places[own["sample"]]
            home = tile(picture, homes[index])
            share = home.enter(seen, keep_small=True).area / home.picture.everything.area
            fits = form_fits(home.enter(extent, keep_small=True))
            outline = np.array((share, sam_fits.get(index, 0), fits), _OUTLINE)
            shares = outline.tobytes() + own.tobytes()
            examples[index] = structs.replace(examples[index], shares=shares)
    return structs.replace(lesson, examples=examples, arrays=arrays)


def _budget(lesson: Lesson, earlier: Collection[Lesson]) -> int:
    sampled = [each for each in earlier if sample_count(each)]
    uses = Counter(part for each in sampled for _, part in each.links)
    rarest = min((uses[part] for _, part in lesson.links), default=len(sampled))
    count = max(_ALL_SAMPLES // (len(sampled) + 1), _NEW_CONCEPT_SAMPLES // (rarest + 1))
    return min(max(count, _LEAST_SAMPLES), _MOST_SAMPLES)


def _entered(viewport: Viewport, regions: Sequence[tuple[Mask, Mask]]) -> list[tuple[Mask, Mask]]:
    return [
        (inside, viewport.enter(extent) | inside)
        for seen, extent in regions
        if (inside := viewport.enter(seen))
    ]


def _drawn(
    picture: Picture,
    examples: Sequence[Example],
    masks: Sequence[Sequence[tuple[Mask, Mask]]],
    count: int,
    complete: bool,
    random: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Rows and columns, more often of rare concepts, near outlines and in what was rejected."""
    owners, concepts = np.zeros((2, *picture.shape), np.int32)
    appeal, number = np.ones(picture.shape), 0
    for example, regions in zip(examples, masks, strict=True):
        for seen, _ in regions:
            box, crop, number = around(seen), seen.crop(), number + 1
            if example.positive:
                owners[box][crop], concepts[box][crop] = number, example.concept
            else:
                appeal[box][crop] = 3
    appeal *= ((np.bincount(concepts.ravel()) + 1.0) ** -_BALANCE)[concepts]
    appeal *= 1 + (ndimage.maximum_filter(owners, _RIM) != ndimage.minimum_filter(owners, _RIM))
    appeal *= complete | (owners > 0)
    if not (count := min(count, int(np.count_nonzero(appeal)))):
        return np.empty(0, int), np.empty(0, int)
    drawn = random.choice(appeal.size, count, p=appeal.ravel() / appeal.sum())
    return np.divmod(drawn, picture.shape[1])


def _sam_fits(
    picture: Picture,
    examples: Sequence[Example],
    masks: Sequence[Sequence[tuple[Mask, Mask]]],
    random: np.random.Generator,
) -> dict[int, float]:
    """How well SAM draws a few examples of each concept from their boxes, by their indices."""
    tried, asked = Counter[int](), {}
    for index in random.permutation(len(examples)).tolist():
        if (
            examples[index].positive
            and masks[index]
            and tried[examples[index].concept] < _SAM_TRIALS
        ):
            tried[examples[index].concept] += 1
            asked[index] = masks[index][0][0]
    order = sorted(asked, key=lambda index: asked[index].area)
    found = second_opinion.nearest_readings(picture, [asked[index] for index in order])
    return {at: asked[at].iou(each.mask) for at, each in zip(order, found, strict=True) if each}


def _described(seen: Mask, extent: Mask, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    numbers = columns * seen.shape[0] + rows
    top, left, bottom, right = extent.box
    near = np.flatnonzero((rows >= top) & (rows < bottom) & (columns >= left) & (columns < right))
    samples = near[extent.edges.searchsorted(numbers[near], side="right") % 2 == 1]
    pixels, crop = np.zeros(len(samples), _PIXEL), seen.crop()
    pixels["sample"] = samples
    pixels["seen"] = seen.edges.searchsorted(numbers[samples], side="right") % 2
    places = np.array([rows[samples] - seen.box[0], columns[samples] - seen.box[1]])
    places = places.clip(0, np.array(crop.shape)[:, None] - 1)
    step = math.isqrt(seen.area) // 128 + 1
    depths = ndimage.distance_transform_edt(np.pad(crop[::step, ::step], 1))[1:-1, 1:-1]
    pixels["depth"] = 255 * depths[tuple(places // step)] / max(depths.max(), 1)
    pixels["offset"] = 127 * ((2 * places.T + 1) / crop.shape - 1)
    return pixels

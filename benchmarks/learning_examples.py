"""What a photo's own regions teach: more like this, scribbles, and the click that knows the class.

These are rows of `python benchmarks/learning.py DATA --only examples`.
"""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from learning_data import WHOLES, photos
from scipy import ndimage

import scenetree as st
from scenetree.cite import KnowledgeBase
from scenetree.cite.photos.clicks import knowing_class
from scenetree.cite.photos.likeness import find_like, prepare
from scenetree.cite.photos.scribbles import fill_from_scribbles
from scenetree.cite.picture import Picture
from scenetree.scene import Mask, Region, Scene
from scenetree.segmentation.cache import cached_encoding
from scenetree.segmentation.prompts import ClickTool

Row = tuple[str, object, float]
SOUGHT = {"facades": ("window", 0.82, 0.92), "nuclei": (None, 0.62, 0.78)}
CLICKED_PHOTOS, CLICKS_IN_EACH = 10, 10
DRAWS = 2
SIDE_OR_NUMBER = re.compile(r"_\d+$|^[lr](?=[a-z]*(eye|ear|hand|leg|arm|foot|horn|wing|ebrow)$)")
STROKES, STROKE_PIXELS, STROKE_WIDTH = 3, 60, 5


def instances(scene: Scene, name: str | None) -> list[Mask]:
    return [each.extent for each in scene.regions if name in (None, each.name) and each.extent]


def draw_examples(truths: Sequence[Mask], count: int, seed: int) -> tuple[list[Mask], list[Mask]]:
    """Examples at random from all but the smallest 30%, and the instances that are left."""
    large = np.argsort([mask.area for mask in truths], kind="stable")[int(0.3 * len(truths)) :]
    drawn = np.random.default_rng([seed, count]).choice(large, count, replace=False).tolist()
    return [truths[at] for at in drawn], [m for at, m in enumerate(truths) if at not in drawn]


def best_ious(masks: Sequence[Mask], truths: Sequence[Mask]) -> np.ndarray:
    """Each mask's IoU with the truth that fits it best. Earlier masks use up those they hit."""
    boxes, ious = np.reshape([each.box for each in truths], (-1, 4)), []
    is_free = np.ones(len(truths), bool)
    for mask in masks:
        meets = (boxes[:, :2] < mask.box[2:]).all(1) & (mask.box[:2] < boxes[:, 2:]).all(1)
        near = ((mask.iou(truths[at]), at) for at in np.flatnonzero(meets & is_free))
        iou, at = max(near, default=(0, 0))
        if iou > 0.5:
            is_free[at] = False
        ious.append(iou)
    return np.array(ious)


def everyday(data: Path) -> Iterator[tuple[np.ndarray, str, Mask, list[Mask]]]:
    """Photos of people, animals, rooms and streets: a class, one of it, and the others.

    Of each photo come the five largest classes that it has twice. The sets have no split.
    """
    for source in ("pascal-part", "ade20k", "cocoa"):
        for scene in st.formats.read(data / source):
            groups, least = defaultdict(list), max(150, scene.shape[0] * scene.shape[1] / 2000)
            for region in (each for each in scene.regions if each.visible_extent.area >= least):
                groups[SIDE_OR_NUMBER.sub("", region.name)].append(region.visible_extent)
            repeated = [name for name, masks in groups.items() if len(masks) > 1]
            for name in sorted(repeated, key=lambda n: -sum(m.area for m in groups[n]))[:5]:
                masks = sorted(groups[name], key=lambda mask: -mask.area)
                yield scene.image, name, masks.pop((len(masks) - 1) // 3), masks


def timed_search(
    picture: Picture, examples: list[Mask], seconds: list[float]
) -> list[tuple[Mask, float]]:
    """The editor prepares a photo while the first example is drawn."""
    prepare(picture)
    start = time.perf_counter()
    found = find_like(picture, examples)
    seconds.append(time.perf_counter() - start)
    return found


def more_like_this(data: Path, split: str) -> Iterator[Row]:
    """F at IoU 0.5 of all that is found, and how far the weights are from the share of hits."""
    weights, hits = [], []
    for kind, (name, *targets) in SOUGHT.items():
        totals, seconds = {1: np.zeros(2), 3: np.zeros(2)}, []
        for number, scene in enumerate(photos(data, kind, split).trials):
            picture, truths = Picture(scene.image), instances(scene, name)
            for count, draw in product(totals, range(DRAWS) if len(truths) >= 6 else ()):
                examples, rest = draw_examples(truths, count, number * DRAWS + draw)
                found = timed_search(picture, examples, seconds)
                is_hit = best_ious([mask for mask, _ in found], rest) > 0.5
                totals[count] += 2 * is_hit.sum(), len(found) + len(rest)
                weights += [weight for _, weight in found]
                hits += is_hit.tolist()
        for (count, (twice_the_hits, both)), target in zip(totals.items(), targets, strict=True):
            yield f"More like this, {kind}, F from {count}", target, twice_the_hits / both
        yield "  median seconds", "≤ 0.4", float(np.median(seconds))
    yield "More like this, calibration error", "≤ 0.1", calibration_error(weights, hits)
    yield from in_everyday_photos(data)


def calibration_error(weights: Sequence[float], hits: Sequence[bool]) -> float:
    gaps = np.bincount(np.multiply(weights, 10).astype(int), np.subtract(weights, hits))
    return float(np.abs(gaps).sum() / len(hits))


def well_inside(mask: Mask, share: float) -> np.ndarray:
    """The pixels that lie at least that share as deep as the deepest."""
    depths = ndimage.distance_transform_edt(np.pad(mask.crop(), 1))[1:-1, 1:-1]
    return np.argwhere(depths >= share * depths.max()) + mask.box[:2]


class Aim(NamedTuple):
    """A region to click on, and another of its class if there is one.

    One pixel is deepest inside what is seen of it, and one anywhere at least 60% as deep.
    """

    region: Region
    example: list[Mask]
    deepest: tuple[int, int]
    careless: tuple[int, int]


def aims(scene: Scene, count: int, seed: int) -> Iterator[Aim]:
    random = np.random.default_rng(seed)
    parts = [each for each in scene.regions if each.name not in WHOLES and each.visible_extent]
    examples: dict[str, Region] = {}
    for at in random.permutation(len(parts)):
        examples.setdefault(parts[at].name, parts[at])
    clicked = [parts[at] for at in random.permutation(len(parts))[:count]]
    for region in sorted(clicked, key=lambda region: region.name):
        seen, example = region.visible_extent, examples[region.name]
        deepest, careless = well_inside(seen, 1)[0], random.choice(well_inside(seen, 0.6))
        pixels = (tuple(each.tolist()) for each in (deepest, careless))
        yield Aim(region, [example.extent] * (example is not region), *pixels)


def seen_iou(mask: Mask, region: Region) -> float:
    return (mask - (region.extent - region.visible_extent)).iou(region.visible_extent)


def in_everyday_photos(data: Path) -> Iterator[Row]:
    knowledge, weights, hits, true, clicks, seconds = KnowledgeBase(), [], [], 0, [], []
    for pixels, name, example, rest in everyday(data):
        found = timed_search(knowledge.strategies.viewport(pixels).picture, [example], seconds)
        hits += (best_ious([mask for mask, _ in found], rest) > 0.5).tolist()
        weights += [weight for _, weight in found]
        true += len(rest)
        for mask in rest[:3]:
            plain = ClickTool(cached_encoding(pixels)).start().click(*well_inside(mask, 1)[0])
            guided = knowing_class(plain, knowledge, pixels, name, [example])
            clicks.append([each.mask.iou(mask) >= 0.7 for each in (plain, guided)])
    yield "More like this, everyday photos, F from 1", "", 2 * sum(hits) / (len(hits) + true)
    yield "  median seconds", "≤ 0.4", float(np.median(seconds))
    yield "  calibration error", "≤ 0.1", calibration_error(weights, hits)
    for way, share in zip(("no class", "one example here"), np.mean(clicks, axis=0), strict=True):
        yield f"First click, everyday photos, {way} ({len(clicks)} regions)", "", float(share)


def first_clicks(data: Path, split: str, taught: Callable[..., KnowledgeBase]) -> Iterator[Row]:
    """How often one click reaches IoU 0.7."""
    shares = defaultdict(list)
    for kind in ("facades", "nuclei", "cars"):
        _, lessons, trials = photos(data, kind, split)
        reached = defaultdict(list)
        for number, scene in enumerate(trials[:CLICKED_PHOTOS]):
            for way, iou in _clicks(scene, taught(*lessons), number):
                reached[way].append(iou >= 0.7)
        for way, each in reached.items():
            shares[way].append(float(np.mean(each)))
            yield f"First click, {kind}, {way} ({len(each)} regions)", "", shares[way][-1]
    for way, each in shares.items():
        yield f"First click, mean, {way}", "" if way == "no class" else 0.8, float(np.mean(each))


def _clicks(scene: Scene, knowledge: KnowledgeBase, seed: int) -> Iterator[tuple[str, float]]:
    tool, untaught = ClickTool(cached_encoding(scene.image)), KnowledgeBase()
    for region, example, deepest, careless in aims(scene, CLICKS_IN_EACH, seed):
        plain = tool.start().click(*deepest)
        yield "no class", seen_iou(plain.mask, region)
        ways = {
            "class taught": (plain, knowledge, []),
            "class taught, careless aim": (tool.start().click(*careless), knowledge, []),
        }
        if example:
            ways["one example here"] = plain, untaught, example
            ways["both"] = plain, knowledge, example
        for way, (clicked, known, own) in ways.items():
            mask = knowing_class(clicked, known, scene.image, region.name, own).mask
            yield way, seen_iou(mask, region)


def scribbles(region: Mask, random: np.random.Generator) -> Mask:
    """A few short, straight strokes, each from a random place well inside a region."""
    depth = ndimage.distance_transform_cdt(region.to_array())
    inside, drawn = depth >= min(4, depth.max()), np.zeros(region.shape, bool)
    for start in random.choice(np.argwhere(inside), STROKES):
        angle = random.uniform(0, np.pi)
        steps = np.arange(-STROKE_PIXELS // 2, STROKE_PIXELS // 2 + 1)[:, None]
        line = (start + steps * (np.sin(angle), np.cos(angle))).round().astype(int)
        drawn[*line.clip(0, np.subtract(region.shape, 1)).T] = True
    return Mask.from_array(ndimage.maximum_filter(drawn, STROKE_WIDTH) & inside)


def from_scribbles(data: Path, split: str) -> Iterator[Row]:
    """Mean IoU over the classes, from three strokes for each class in each photo."""
    for kind in ("aerial", "streets"):
        shared, joint = Counter[str](), Counter[str]()
        for number, scene in enumerate(photos(data, kind, split).trials):
            truths = {each.name: seen for each in scene.regions if (seen := each.visible_extent)}
            random = np.random.default_rng(number)
            strokes = {name: scribbles(mask, random) for name, mask in truths.items()}
            labelled = Mask.union(truths.values(), scene.shape)
            for name, (mask, _) in fill_from_scribbles(Picture(scene.image), strokes).items():
                shared[name] += (mask & truths[name]).area
                joint[name] += ((mask & labelled) | truths[name]).area
        ious = [shared[name] / joint[name] for name in joint]
        yield f"Scribbles, {kind}, mean IoU", "", float(np.mean(ious))

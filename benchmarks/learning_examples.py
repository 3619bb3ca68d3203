"""What a photo's own regions teach: more like this, scribbles, and the click that knows the class.

python benchmarks/learning_examples.py DATA [--split val]

benchmarks/learning.py reports these rows too.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from learning_data import photos
from scipy import ndimage

from scenetree.cite.photos.likeness import find_like
from scenetree.cite.photos.scribbles import fill_from_scribbles
from scenetree.cite.picture import Picture
from scenetree.scene import Mask, Scene

SOUGHT = {"facades": "window", "nuclei": None}
DRAWS = 2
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


def more_like_this(scenes: Sequence[Scene], name: str | None) -> dict[str, float]:
    """F at IoU 0.5 from one and from three examples, and the calibration error of the weights."""
    weights, hits, true = {1: [], 3: []}, {1: [], 3: []}, {1: 0, 3: 0}
    for number, scene in enumerate(scenes):
        picture, truths = Picture(scene.image), instances(scene, name)
        for count, draw in np.ndindex(2, DRAWS if len(truths) >= 6 else 0):
            count = (1, 3)[count]
            examples, rest = draw_examples(truths, count, number * DRAWS + draw)
            found = find_like(picture, examples)
            weights[count] += [weight for _, weight in found]
            hits[count] += (best_ious([mask for mask, _ in found], rest) > 0.5).tolist()
            true[count] += len(rest)
    scores = {f"F from {n}": 2 * sum(hits[n]) / (len(hits[n]) + true[n]) for n in true}
    weight, hit = np.array(weights[1] + weights[3]), np.array(hits[1] + hits[3])
    gaps = np.bincount((weight * 10).astype(int), weight - hit)
    return scores | {"calibration error": float(np.abs(gaps).sum() / len(hit))}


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


def from_scribbles(scenes: Sequence[Scene]) -> dict[str, float]:
    """Mean IoU over the classes, and the share of labelled pixels that get the right class."""
    shared, joint, true = {}, {}, 0
    for number, scene in enumerate(scenes):
        truths = {each.name: each.visible_extent for each in scene.regions if each.visible_extent}
        random, labelled = np.random.default_rng(number), Mask.union(truths.values(), scene.shape)
        strokes = {name: scribbles(mask, random) for name, mask in truths.items()}
        for name, (mask, _) in fill_from_scribbles(Picture(scene.image), strokes).items():
            shared[name] = shared.get(name, 0) + (mask & truths[name]).area
            joint[name] = joint.get(name, 0) + ((mask & labelled) | truths[name]).area
        true += labelled.area
    mean_iou = float(np.mean([shared[name] / joint[name] for name in shared]))
    return {"mean IoU": mean_iou, "pixels right": sum(shared.values()) / true}


def rows(data: Path, split: str) -> Iterator[tuple[str, dict[str, float]]]:
    for kind, name in SOUGHT.items():
        trials = photos(data, kind, split).trials
        yield f"More like this, {name or kind}", more_like_this(trials, name)
    for kind in ("aerial", "streets"):
        yield f"Scribbles, {kind}", from_scribbles(photos(data, kind, split).trials)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["val", "test"], default="test")
    args = parser.parse_args()
    for title, scores in rows(args.data, args.split):
        print(f"{title}: " + "; ".join(f"{name} {value:.2f}" for name, value in scores.items()))


if __name__ == "__main__":
    main()

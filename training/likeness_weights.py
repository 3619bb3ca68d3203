"""Fit the weights by which "more like this" chooses among its outlines.

python training/likeness_weights.py DATA

It prints WEIGHTS and CALIBRATION for cite/photos/lookalikes.py, from lessons and `val`, and WEIGHTS
for kindred.py, from `val` and the everyday photos.
The search itself uses the weights that it has, so run it again after changing them much.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression

from scenetree.cite import KnowledgeBase
from scenetree.cite.photos import kindred, lookalikes
from scenetree.cite.photos.likeness import Search, find_like
from scenetree.cite.picture import Picture
from scenetree.scene import Mask

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
from learning_data import photos
from learning_examples import best_ious, draw_examples, everyday, instances


class Case(NamedTuple):
    """One search, with each outline's IoU with the truth that it fits best."""

    kind: str
    found: lookalikes.Lookalikes
    taken: np.ndarray
    ious: np.ndarray
    true: int


def case(
    kind: str, picture: Picture, examples: list[Mask], rest: list[Mask], rejected: list[Mask]
) -> Case:
    search = Search.latest(picture, examples, rejected, ())
    found = search.lookalikes(0)
    labels = np.zeros(found.tile.shape, int)
    for number, mask in enumerate(rest, 1):
        labels[found.tile.enter(mask).to_array()] = number
    areas, ious = np.bincount(labels.ravel()), []
    for crop in map(found.crop, range(len(found.odds))):
        shared = np.bincount(labels[crop.slices][crop.pixels], minlength=len(areas))
        ious.append((shared / (areas + crop.area - shared).clip(1))[1:].max(initial=0))
    taken = found.tile.enter(Mask.union(examples, picture.shape)).to_array()
    return Case(kind, found, taken, np.array(ious), len(rest))


def cases(data: Path) -> Iterator[Case]:
    for kind, name in (("facades", "window"), ("nuclei", None), ("cars", "wheel")):
        _, lessons, trials = photos(data, kind, "val")
        for number, scene in enumerate(lessons if kind == "cars" else lessons + trials):
            picture, truths = Picture(scene.image), instances(scene, name)
            for seed in range(2 * number, 2 * number + 1 + (kind == "nuclei")):
                for count in (1, 3) if len(truths) >= 6 else (1,) * (len(truths) > 1):
                    examples, rest = draw_examples(truths, count, seed)
                    yield case(f"{kind} {count}", picture, examples, rest, [])
            if len(truths) >= 6:
                found = [mask for mask, _ in find_like(picture, examples)]
                wrong = [found[at] for at in np.flatnonzero(best_ious(found, rest) < 0.1)][:2]
                yield case(f"{kind} 3, 2 rejected", picture, examples, rest, wrong)
            # A thing that has no like must find none.
            alone = [
                each for each in scene.regions if each.name in ("hood", "trunk", "front_glass")
            ]
            if alone:
                yield case("alone", picture, [alone[0].extent], [], [])


def fit(searched: list[Case]) -> None:
    """Set the weights, and then their calibration."""
    searched = [each for each in searched if len(each.ious)]
    names, sizes = list(lookalikes.WEIGHTS), Counter[str]()
    for each in searched:
        sizes[each.kind] += len(each.ious)
    evidence = [np.stack([each.found.evidence[name] for name in names], 1) for each in searched]
    is_free = np.concatenate([_are_free(each) for each in searched])
    rows = np.concatenate(evidence)[is_free]
    # The better an outline, the more it counts as right; a crowded kind counts little more.
    right = ((np.concatenate([each.ious for each in searched])[is_free] - 0.4) / 0.4).clip(0, 1)
    shares = [np.full(len(each.ious), (1000 / sizes[each.kind]) ** 0.5) for each in searched]
    share = np.concatenate(shares)[is_free]
    model = LogisticRegression(C=0.5, fit_intercept=False, solver="newton-cholesky")
    answers = np.repeat([1, 0], len(rows))
    model.fit(np.vstack([rows, rows]), answers, np.r_[share * right, share * (1 - right)])
    lookalikes.WEIGHTS |= dict(zip(names, model.coef_[0].round(2).tolist(), strict=True))

    odds, hits, weights = [], [], []
    for each, own, share in zip(searched, evidence, shares, strict=True):
        each.found.odds = own @ model.coef_[0]
        chosen = list(each.found.choose(each.taken, 0.15))
        odds += each.found.odds[chosen].tolist()
        hits += (each.ious[chosen] > 0.5).tolist()
        weights += share[chosen].tolist()
    line = LogisticRegression(C=100).fit(np.c_[odds], hits, weights)
    lookalikes.CALIBRATION = round(line.coef_.item(), 2), round(line.intercept_.item(), 2)


def _are_free(searched: Case) -> np.ndarray:
    """Outlines of the examples themselves are neither right nor wrong."""
    crops = map(searched.found.crop, range(len(searched.ious)))
    return np.array([searched.taken[crop.slices][crop.pixels].mean() < 0.2 for crop in crops])


def sparse_cases(data: Path) -> Iterator[tuple[np.ndarray, list[Mask], list[Mask]]]:
    """Photos, each with an example and the few other instances."""
    yield from ((pixels, [example], rest) for pixels, _, example, rest in everyday(data))
    for kind, names in (("facades", ("window", "balcony", "shop")), ("cars", ("wheel",))):
        for number, scene in enumerate(photos(data, kind, "val").trials):
            for truths in (instances(scene, name) for name in names):
                if 1 < len(truths) < 12:
                    yield scene.image, *draw_examples(truths, 1, number)


def fit_kindred(data: Path) -> None:
    rows, hits, strategies = [], [], KnowledgeBase().strategies
    for pixels, examples, rest in sparse_cases(data):
        picture = strategies.viewport(pixels).picture
        found = [mask for mask, _ in find_like(picture, examples)][:3]
        for each in kindred.Kindred(picture, examples, []).outlines(examples[0], found):
            rows.append([each.evidence[name] for name in kindred.WEIGHTS])
            hits.append(max(map(each.mask.iou, rest)) > 0.5)
    model = LogisticRegression(C=30, fit_intercept=False, solver="newton-cholesky").fit(rows, hits)
    kindred.WEIGHTS |= dict(zip(kindred.WEIGHTS, model.coef_[0].round(2).tolist(), strict=True))


if __name__ == "__main__":
    fit(list(cases(Path(sys.argv[1]))))
    print(f"WEIGHTS = {lookalikes.WEIGHTS}\nCALIBRATION = {lookalikes.CALIBRATION}")
    fit_kindred(Path(sys.argv[1]))
    print(f"kindred.WEIGHTS = {kindred.WEIGHTS}")

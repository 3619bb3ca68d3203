"""Fit the weights by which a click that knows its class chooses among its outlines.

python training/click_weights.py DATA

It prints WEIGHTS for cite/photos/clicks.py, and how they do on photos that they were not fitted
to. Only lessons and `val` are used.
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from scenetree.cite import KnowledgeBase
from scenetree.cite.photos.click_outlines import evidence, offers
from scenetree.cite.photos.clicks import expectations, voted
from scenetree.scene import Mask, Region
from scenetree.segmentation.cache import cached_encoding
from scenetree.segmentation.prompts import ClickTool

sys.path.append(str(Path(__file__).parents[1] / "benchmarks"))
from learning import taught
from learning_data import photos
from learning_examples import aims, seen_iou

REGIONS_IN_EACH = {"facades": 20, "nuclei": 30, "cars": 20}
FOLDS = 3
SHARPNESS, PENALTY = 12, 0.02


class Case(NamedTuple):
    """One click, with its outlines, their measures and their IoUs with the region."""

    way: str
    photo: int
    region: Region
    form: str
    masks: list[Mask]
    table: np.ndarray
    names: list[str]
    ious: np.ndarray


def cases(data: Path) -> Iterator[Case]:
    untaught = KnowledgeBase()
    for kind, count in REGIONS_IN_EACH.items():
        _, lessons, trials = photos(data, kind, "val")
        for number, scene in enumerate(trials):
            tool = ClickTool(cached_encoding(scene.image))
            for at, (region, example, *pixels) in enumerate(aims(scene, count, number)):
                clicked = tool.start().click(*(pixel := pixels[at % 2]))
                ways = {"taught": (taught(*lessons), []), "example": (untaught, example)}
                for way, (knowledge, own) in ways.items():
                    for each in expectations(knowledge, scene.image, region.name, own, pixel):
                        found = offers(clicked, each)
                        masks, measures = [o.mask for o in found], evidence(found, each, pixel)
                        table = np.column_stack([*measures.values()]), [*measures]
                        ious = np.array([seen_iou(mask, region) for mask in masks])
                        yield Case(f"{kind}, {way}", number, region, each.form, masks, *table, ious)


def fit(own: Sequence[Case]) -> np.ndarray:
    """Within each click, the scores' softmax is to be that of the IoUs."""
    spreads = np.vstack([each.table - each.table.mean(axis=0) for each in own]).std(axis=0)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, slope = 0.0, np.zeros_like(weights)
        for each in own:
            table, wanted = each.table / spreads, softmax(SHARPNESS * each.ious)
            logs = log_softmax(table @ weights)
            total -= wanted @ logs
            slope += (np.exp(logs) - wanted) @ table
        pull = PENALTY * weights
        return total / len(own) + pull @ weights / 2, slope / len(own) + pull

    best = minimize(loss, np.zeros(len(spreads)), jac=True, method="L-BFGS-B")
    return np.asarray(best.x / spreads)


def report(every: Sequence[Case]) -> None:
    folds = [fit([each for each in every if each.photo % FOLDS != at]) for at in range(FOLDS)]
    for way in dict.fromkeys(each.way for each in every):
        ious = [
            seen_iou(voted(c.masks, c.table @ folds[c.photo % FOLDS], c.form), c.region)
            for c in every
            if c.way == way
        ]
        print(f"{way}: {np.mean(np.greater_equal(ious, 0.7)):.0%} of {len(ious)} reach IoU 0.7")
    print("WEIGHTS =", dict(zip(every[0].names, fit(every).round(2).tolist(), strict=True)))


if __name__ == "__main__":
    report(list(cases(Path(sys.argv[1]))))

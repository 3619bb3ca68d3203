"""Fits the odds by which the photo strategies choose among outlines, and writes them.

python training/odds.py DATA

It uses the lessons and the validation photos of benchmarks/learning_data.py, with each kind of
photo weighing the same, and after few lessons as well as many. Each of the two sets is taught
in turn, and tried on the other.
"""

import argparse
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
from scipy import optimize, sparse
from scipy.special import expit, logit

sys.path.insert(0, str(Path(__file__).parents[1] / "benchmarks"))
from learning_data import KINDS, photos

from scenetree.bench.proposals import HIT
from scenetree.cite import KnowledgeBase
from scenetree.cite.photos.candidates import MEASURES, Candidates, offer
from scenetree.cite.photos.choice import SUPPORTS, Contest
from scenetree.cite.photos.odds import ODDS_FILE, Odds, fitted_odds
from scenetree.cite.viewport import onto_grid
from scenetree.scene import Scene

PENALTY = 0.003
FLOORS = {"taught size": 0.25, "taught shape": 0.2, "no clump": 0.6}
"""Sizes and shapes vary widely in these photos. Where examples agree, a misfit must count."""
SOFTNESS = 0.06
"""An IoU this near the goal counts partly as a hit, since a form may move it so much."""


class Trial(NamedTuple):
    kind: str
    knowledge: KnowledgeBase
    truth: Scene


def trials(data: Path, kinds: Sequence[str] = KINDS) -> Iterator[Trial]:
    for kind in kinds:
        _, one, other = photos(data, kind, "val")
        few = [(one[:1], other[::3]), (one[2:4], other[1::3]), (other[:1], one[::3])]
        for taught, tried in (*few, (one, other), (other, one)):
            knowledge = KnowledgeBase()
            for scene in taught:
                knowledge.learn(scene, refit=False)
            yield from (Trial(kind, knowledge, truth) for truth in tried)


def best_ious(candidates: Candidates, trial: Trial) -> np.ndarray:
    """Of each candidate, with a true region of its family."""
    memory = trial.knowledge.memory
    families = {memory.taxonomy.name(each): name for each, name in memory.family_of.items()}
    regions = trial.truth.regions
    true = sparse.csr_array(
        [onto_grid(r.visible_extent, candidates.grid).to_array().ravel() for r in regions]
    )
    shared = (candidates.pixels @ true.T).toarray()
    ious = shared / (candidates.areas[:, None] + true.sum(axis=1) - shared)
    own = np.array([kind.family for kind in candidates.kinds])[candidates.kind]
    return (ious * (own[:, None] == [families.get(r.name, "") for r in regions])).max(axis=1)


def contest_of(trial: Trial) -> tuple[Contest, np.ndarray]:
    strategies, segmenter = trial.knowledge.strategies, trial.knowledge.memory.segmenter
    picture = strategies.viewport(trial.truth.image).picture
    candidates = offer(picture, segmenter.field(picture), segmenter.kinds)
    _ = candidates.measures, candidates.overlaps
    candidates.picture = None  # Its maps are large.
    return Contest(candidates, strategies.parameters), best_ious(candidates, trial)


def fit(names: Sequence[str], rows: Sequence[tuple[str, np.ndarray, np.ndarray]]) -> Odds:
    """Logistic regression, from (kind of photo, measures, hits)."""
    kinds = np.concatenate([[kind] * len(hits) for kind, _, hits in rows])
    table, hits = (np.concatenate([row[at] for row in rows]) for at in (1, 2))
    _, kind, counts = np.unique(kinds, return_inverse=True, return_counts=True)
    says = 1 / counts[kind] / len(counts)
    usual = np.average(table, axis=0, weights=says * (hits + 0.1))
    spreads = table.std(axis=0) + 1e-9
    inputs = np.pad((table - usual) / spreads, ((0, 0), (0, 1)), constant_values=10)

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = inputs @ weights
        value = says @ (np.logaddexp(0, scores) - hits * scores) + PENALTY * weights @ weights / 2
        return value, inputs.T @ (says * (expit(scores) - hits)) + PENALTY * weights

    # More of any measure is better. A weight that said otherwise would fit these photos alone.
    bounds = [(FLOORS.get(n, 0) * s, None) for n, s in zip(names, spreads, strict=True)]
    bounds.append((None, None))
    best = optimize.minimize(loss, np.zeros(len(bounds)), jac=True, bounds=bounds).x
    usual, weights = (each.round(3).tolist() for each in (usual, best[:-1] / spreads))
    return Odds(round(10 * float(best[-1]), 3), list(names), usual, weights)


def fit_choice(contests: Sequence[tuple[str, Contest, np.ndarray]]) -> None:
    odds = fitted_odds()
    rows = [
        (kind, contest.candidates.measures, expit((ious - HIT) / SOFTNESS))
        for kind, contest, ious in contests
    ]
    odds["matching"] = fit(MEASURES, rows)
    fresh = [Contest(contest.candidates, contest.parameters) for _, contest, _ in contests]
    scores = [contest.evidence for contest in fresh]
    for _ in range(2):
        tables = [
            np.hstack((row[1], c.supports(s)))
            for row, c, s in zip(rows, fresh, scores, strict=True)
        ]
        both = [(row[0], table, row[2]) for row, table in zip(rows, tables, strict=True)]
        odds["relaxation"] = fit(MEASURES + SUPPORTS, both)
        scores = [*map(odds["relaxation"], tables)]


def fit_weights(tried: Sequence[Trial], painted: bool) -> None:
    """From the regions as they are proposed."""
    rows = defaultdict(list)
    for kind, knowledge, truth in tried:
        result = knowledge.interpret(truth, least_weight=0.15, resegmentations=0)
        for region in result.to_scene().regions:
            found = result[region.attributes["node"]].region.offer
            hit = any(
                region.visible_extent.iou(t.visible_extent) >= HIT for t in truth.find(region.name)
            )
            if painted and found.needed:
                rows[kind].append([logit(np.clip(found.reasons[0].fit, 0.02, 0.98)), hit])
            elif region.name and not painted:
                rows[kind].append([*found.measures, hit])
    tables = [(kind, np.array(each)[:, :-1], np.array(each)[:, -1]) for kind, each in rows.items()]
    names = ["expected overlap"] if painted else ["outline", "SAM agrees"]
    fitted_odds()["scattered" if painted else "weight"] = fit(names, tables)


def write() -> None:
    ODDS_FILE.write_bytes(msgspec.json.format(msgspec.json.encode(fitted_odds())) + b"\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    things = list(trials(data, KINDS[:3]))
    fit_choice([(trial.kind, *contest_of(trial)) for trial in things])
    fit_weights(things, painted=False)
    fit_weights(list(trials(data, KINDS[3:])), painted=True)
    write()


if __name__ == "__main__":
    main()

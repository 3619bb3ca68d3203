"""Naming, proposals, corrections and speed of the photo strategies, with ablations and baselines.

python benchmarks/learning.py DATA [--only naming proposals speed]

DATA holds car-parts/ (Pasupa et al. 2021) and camvid/ (Brostow et al. 2009). The first run
computes the features of 250 photos, about a second each, and later runs find them in the cache.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from learning_baselines import Logistic, classify_patches, part_points, patch_classifier
from learning_data import STREET_CLASSES, cars, streets
from learning_speed import timings

from scenetree.bench.proposals import Actions, ProposalScores, simulate_corrections
from scenetree.cite import KnowledgeBase
from scenetree.cite.knowledge.lessons import Lesson
from scenetree.cite.knowledge.taxonomy import Taxonomy
from scenetree.cite.photos.memory import PhotoMemory
from scenetree.cite.photos.patches import hierarchy
from scenetree.cite.photos.strategies import PhotoStrategies
from scenetree.scene import Mask, Scene

SIZES = (5, 20, 100)
FULL, UNARY, BASELINE = "scenetree", "  unary matching alone", "Logistic regression"


class Unmirrored(PhotoStrategies):
    """The ablation that does not take a mirror image for another example."""

    class Memory(PhotoMemory):
        find_twins = staticmethod(lambda taxonomy: dict.fromkeys(taxonomy.graph))

    def remember(self, taxonomy: Taxonomy, lessons: Mapping[str, Lesson]) -> PhotoMemory:
        return self.Memory(taxonomy, self, lessons)


def taught(scenes: Iterable[Scene]) -> KnowledgeBase:
    knowledge = KnowledgeBase()
    for scene in scenes:
        knowledge.learn(scene, refit=False)
    return knowledge


def unmirrored(knowledge: KnowledgeBase) -> KnowledgeBase:
    ablated = KnowledgeBase(Unmirrored())
    ablated.taxonomy, ablated.lessons = knowledge.taxonomy, knowledge.lessons
    return ablated


def table(heading: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print("\n| " + " | ".join(heading) + " |\n" + "|---" * len(heading) + "|")
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)


def naming(train: list[Scene], test: list[Scene]) -> None:
    """Given the true masks; for 5 and 20 photos, the mean over the first three disjoint sets."""
    points, learners = [part_points(car) for car in train], []
    for size in SIZES:
        for start in range(0, min(3 * size, len(train)), size):
            chosen = slice(start, start + size)
            labels = [part.name for car in train[chosen] for part in car.regions[1:]]
            knowledge = taught(train[chosen])
            baseline = Logistic(np.concatenate(points[chosen]), labels, penalty=1)
            learners.append((size, knowledge, unmirrored(knowledge), baseline))
    right: defaultdict[str, Counter[int]] = defaultdict(Counter)
    asked: Counter[int] = Counter()
    for car in test:
        parts, measured = car.regions[1:], part_points(car)
        for size, knowledge, ablated, baseline in learners:
            ranked = {
                FULL: knowledge.name(car),
                "  without relations": knowledge.name(car, binary_matching=False),
                UNARY: knowledge.name(car, relaxation=False),
                "  without mirror images": ablated.name(car),
            }
            answers = {
                row: [next((n for n, _ in names[p.id] if n != "car"), "") for p in parts]
                for row, names in ranked.items()
            }
            answers[BASELINE] = baseline.names[baseline.scores(measured).argmax(axis=1)]
            asked[size] += len(parts)
            for row, names in answers.items():
                right[row][size] += sum(n == p.name for n, p in zip(names, parts, strict=True))
    shares = {row: np.array([each[n] / asked[n] for n in SIZES]) for row, each in right.items()}
    removed = 1 - (1 - shares[FULL]) / (1 - shares[UNARY])
    table(
        [f"Naming {asked[100]} car parts, after", *(f"{size} photos" for size in SIZES)],
        [
            ["Target", 0.8, 0.93, 0.96],
            *([row, *each] for row, each in shares.items()),
            ["Share of unary errors removed (target 0.25)", *removed],
        ],
    )


def proposals(title: str, target: float, train: list[Scene], test: list[Scene]) -> None:
    are_cars = bool(train[0].children[0].children)
    names = sorted({r.name for car in train + test for r in car.regions[1:]})
    knowledge, baseline = taught(train), patch_classifier(train)
    scores = defaultdict(lambda: ProposalScores(names if are_cars else STREET_CLASSES))
    actions: defaultdict[str, list[Actions]] = defaultdict(list)
    for truth in test:
        result = knowledge.interpret(truth)
        plain, voted = classify_patches(baseline, result.picture)
        found = {
            FULL: result.to_scene(),
            "  without relaxation": knowledge.interpret(truth, relaxation=False).to_scene(),
            "  without looking again": knowledge.interpret(truth, resegmentation=False).to_scene(),
            f"{BASELINE} on patches": plain,
            "  voted within small segments": voted,
        }
        labelled = Mask.union((region.extent for region in truth.children), truth.shape)
        for row, scene in found.items():
            scores[row].add(
                scene, truth, None if are_cars else result.picture.everything - labelled
            )
        for row, regions in (("With proposals", found[FULL].regions), ("Without", [])):
            if are_cars:
                parts = [region for region in regions if region.name != "car"]
                segments = hierarchy(result.picture)
                actions[row].append(simulate_corrections(truth.regions[1:], parts, segments))
    table(
        [f"Proposals, {title}", f"Mean IoU (target {target})", "Panoptic quality", "Right parents"],
        ([row, s.mean_iou, s.panoptic_quality, s.right_parents] for row, s in scores.items()),
    )
    if are_cars:
        _print_actions(actions)


def _print_actions(actions: Mapping[str, list[Actions]]) -> None:
    rows = {}
    for row, cars_ in actions.items():
        at_once = np.mean([each._replace(accepts=min(each.accepts, 1)).total for each in cars_])
        rows[row] = [*np.mean(cars_, axis=0), np.mean([each.total for each in cars_]), at_once]
    ratios = np.divide(*(each[-2:] for each in rows.values()))
    table(
        ["Actions for a car", *Actions._fields, "total", "total with 'accept all'"],
        [
            *([row, *(f"{cell:.1f}" for cell in cells)] for row, cells in rows.items()),
            ["Ratio (target 0.5)", *[""] * len(Actions._fields), *ratios],
        ],
    )


def main() -> None:
    sections = ["naming", "proposals", "speed"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=sections, default=sections)
    arguments = parser.parse_args()
    data, only = arguments.data, arguments.only
    train, test = cars(data, "train"), cars(data, "test", 100 if "naming" in only else 30)
    if "naming" in only:
        naming(train, test)
    if "proposals" in only:
        proposals("car-parts", 0.6, train[:20], test[:30])
        proposals("camvid", 0.64, streets(data, "train")[:20], streets(data, "test")[:30])
    if "speed" in only:
        table(["Median time", "Target", "Measured"], timings(taught(train), test))


if __name__ == "__main__":
    main()

"""How well the photo strategies propose and name, with their ablations and stand-ins for peers.

python benchmarks/learning.py DATA [--split val] [--kinds nuclei cars] [--only proposals peers]

DATA holds few-shot/, car-parts/ and camvid/. The first run encodes about 250 photos, which takes
most of its time; later runs find them in the cache. Settings are chosen on "val" alone.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from pathlib import Path

import numpy as np
from learning_data import KINDS, WHOLES, Photos, cars, photos, rearranged
from learning_examples import first_clicks, from_scribbles, more_like_this
from learning_speed import timings

from scenetree.bench.proposals import Actions, ProposalScores, simulate_corrections
from scenetree.cite import KnowledgeBase
from scenetree.cite.photos.candidates import offer
from scenetree.cite.photos.forms import in_form
from scenetree.scene import Mask, Scene
from scenetree.segmentation.cache import cached_hierarchy

Row = Sequence[object]
TARGETS = {"facades": 0.75, "nuclei": 0.6, "cars": 0.7, "aerial": 0.6, "streets": 0.72}
AFTER_ONE = {"facades": 0.5, "nuclei": 0.45}
STAGES = ("relaxation", "binary_matching", "cliques", "resegmentation")


def table(heading: Row, rows: Iterable[Row]) -> None:
    print("\n| " + " | ".join(map(str, heading)) + " |\n" + "|---" * len(heading) + "|")
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)


@cache
def taught(*scenes: Scene) -> KnowledgeBase:
    knowledge = KnowledgeBase()
    for scene in scenes:
        knowledge.learn(scene, refit=False)
    return knowledge


def proposer(lessons: Sequence[Scene], **parameters: bool) -> Callable[[np.ndarray], Scene]:
    return lambda pixels: taught(*lessons).interpret(pixels, **parameters).to_scene()


def new_scores(kind: Photos) -> ProposalScores:
    return ProposalScores(() if kind.are_painted else WHOLES)


def scored(kind: Photos, *proposers: Callable[[np.ndarray], Scene]) -> list[ProposalScores]:
    scores = [new_scores(kind) for _ in proposers]
    for truth in kind.trials:
        labelled = Mask.union((region.extent for region in truth.children), truth.shape)
        ignored = Mask.from_array(~labelled.to_array()) if kind.are_painted else None
        for each, propose in zip(scores, proposers, strict=True):
            each.add(propose(truth.image), truth, ignored)
    return scores


def headline(kind: Photos, scores: ProposalScores) -> float:
    return scores.mean_iou if kind.are_painted else scores.f_score


def title(kind: Photos, lessons: int) -> str:
    return f"{kind.kind}, {'mean IoU' if kind.are_painted else 'F'}, after {lessons}"


def proposals(kinds: Sequence[Photos]) -> Iterator[Row]:
    for kind in kinds:
        [scores] = scored(kind, proposer(kind.lessons))
        yield title(kind, len(kind.lessons)), TARGETS[kind.kind], headline(kind, scores)
        yield "  calibration error", 0.1, scores.calibration_error
        if hidden := scores.hidden_ious.get("window"):
            yield f"  full extent of {len(hidden)} partly hidden windows", 0.75, np.mean(hidden)
        if kind.kind in AFTER_ONE:
            [scores] = scored(kind, proposer(kind.lessons[:1]))
            yield title(kind, 1), AFTER_ONE[kind.kind], headline(kind, scores)
            yield "  calibration error", 0.1, scores.calibration_error


def best_single_cut(kind: Photos) -> float:
    """The F of the segmenter without the engine, with every choice made in hindsight.

    That is its best way of cutting, and the best least mean probability for a region. Regions
    still get their form and their names.
    """
    knowledge, cuts = taught(*kind.lessons), defaultdict(lambda: new_scores(kind))
    segmenter = knowledge.memory.segmenter
    for truth in kind.trials:
        viewport = knowledge.strategies.viewport(truth.image)
        found = offer(viewport.picture, segmenter.field(viewport.picture), segmenter.kinds)
        for method in (
            f"{how} over {t}" for how in ("connected", "split coarsely") for t in (0.5, 0.7)
        ):
            scene, unsplit = Scene(truth.image), method.replace("split coarsely", "connected")
            own = [index for index, methods in enumerate(found.methods) if method in methods]
            own += [
                at
                for at, of in enumerate(found.kind)
                if found.kinds[of].is_single_part
                and unsplit in found.methods[at]
                and method != unsplit
            ]
            with scene.batch():
                for index in own:
                    each = found.kinds[found.kind[index]]
                    mask = viewport.leave(in_form(found.mask([index]), each.form))
                    wholes = [r for r in scene.children if r.name in each.lineage[:-1]]
                    whole = max(wholes, key=lambda r: (r.extent & mask).area, default=None)
                    whole = whole if whole and whole.extent & mask else None
                    weight = {"weight": float(found.measures[index, 0])}
                    if mask:
                        scene.add(each.family, mask, whole, attributes=weight, clip=True)
            name_sides(knowledge, scene)
            cuts[method].add(scene, truth)
    return max(scores.best_f_score for scores in cuts.values())


def name_sides(knowledge: KnowledgeBase, scene: Scene) -> None:
    """The segmenter does not tell left from right, so the unary matcher does it that favour."""
    memory = knowledge.memory
    families = {memory.taxonomy.name(each): name for each, name in memory.family_of.items()}
    if len(families) > len(set(families.values())):
        for id, names in knowledge.name(scene, relaxation=False, hypotheses=100).items():
            sides = (name for name, _ in names if families.get(name) == scene[id].name)
            scene.rename(id, next(sides, scene[id].name))


def engine(kinds: Sequence[Photos]) -> Iterator[Row]:
    for kind in [
        *kinds,
        *(made for each in kinds if each.kind == "cars" for made in rearranged(each)),
    ]:
        if not kind.are_painted:
            without = (proposer(kind.lessons, **{stage: False}) for stage in STAGES)
            every = scored(kind, proposer(kind.lessons), *without)
            yield kind.kind, best_single_cut(kind), *(each.f_score for each in every)
            yield "  right wholes", "", *(each.right_parents for each in every)


def peers(kinds: Sequence[Photos]) -> Iterator[Row]:
    """Their F is with the least weight that suits each best, in hindsight."""
    from learning_peers import PEERS, PixelClassifier

    for kind in kinds:
        models = [PixelClassifier(peer, kind.lessons, painted=kind.are_painted) for peer in PEERS]
        ours, *others = scored(kind, proposer(kind.lessons), *(each.propose for each in models))
        theirs = [each.mean_iou if kind.are_painted else each.best_f_score for each in others]
        own = headline(kind, ours)
        yield title(kind, len(kind.lessons)), own, *theirs, (1 - own) / (1 - max(theirs))


def actions(kinds: Sequence[Photos]) -> Iterator[Row]:
    """On the first four photos, where one key accepts all that need no correction."""
    ratios = []
    for kind in (each for each in kinds if not each.are_painted):
        rows: list[list[Actions]] = [[], []]
        for truth in kind.trials[:4]:
            true, found = (
                [region for region in scene.regions if region.name not in WHOLES]
                for scene in (truth, proposer(kind.lessons)(truth.image))
            )
            for row, start in zip(rows, (found, []), strict=True):
                row.append(simulate_corrections(true, start, cached_hierarchy(truth.image)))
        helped, alone = (sum(a._replace(accepts=min(a.accepts, 1)).total for a in r) for r in rows)
        ratios.append(helped / alone)
        yield f"{kind.kind}: {helped} for {alone}", "", ratios[-1]
    yield "Mean", 0.35, np.mean(ratios)


def naming(lessons: Sequence[Scene], trials: Sequence[Scene]) -> Iterator[Row]:
    """The share of car parts that are named rightly, given their true masks."""
    settings = {"": {}, "  without binary_matching": {"binary_matching": False}}
    settings["  without relaxation"] = {"relaxation": False}
    right = defaultdict(list)
    for car in trials:
        for row, parameters in settings.items():
            names = taught(*lessons).name(car, **parameters)
            for part in car.regions[1:]:
                right[row].append(
                    next((n for n, _ in names[part.id] if n != "car"), "") == part.name
                )
    for row, each in right.items():
        yield (
            row or f"{len(each)} parts, after {len(lessons)} cars",
            "" if row else 0.96,
            np.mean(each),
        )


def main() -> None:
    sections = ["proposals", "engine", "peers", "actions", "naming", "examples", "speed"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["val", "test"], default="test")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--only", nargs="+", choices=sections, default=sections)
    arguments = parser.parse_args()
    data, split, only = arguments.data, arguments.split, arguments.only
    kinds = [photos(data, kind, split) for kind in arguments.kinds]
    columns = ["Target", f"On {split}"]
    if "proposals" in only:
        table(["Proposals", *columns], proposals(kinds))
    if "engine" in only:
        without = [f"without {stage}" for stage in STAGES]
        # A stage moves F little more than chance does, so it is chosen on twice the photos.
        more = [each.swapped for each in kinds if split == "val" and not each.are_painted]
        table(["F", "Best single cut", "With the engine", *without], engine([*kinds, *more]))
    if "peers" in only:
        names = ["scenetree", "ilastik", "Convpaint", "FeatureForest"]
        table(["Beside stand-ins", *names, "Share of the best one's error"], peers(kinds))
    if "actions" in only:
        table(["Actions with proposals over those without", *columns], actions(kinds))
    if "naming" in only:
        _, lessons, trials = photos(data, "cars", split)
        table(
            ["Naming", *columns], naming(lessons, cars(data, "test") if split == "test" else trials)
        )
    if "examples" in only:
        rows = (
            more_like_this(data, split),
            first_clicks(data, split, taught),
            from_scribbles(data, split),
        )
        table(["From examples in the photo", *columns], chain(*rows))
    if "speed" in only:
        _, lessons, trials = photos(data, "facades", split)
        table(["Median time", "Target", "Measured"], timings(taught(*lessons), trials))


if __name__ == "__main__":
    main()

"""The counterparts of the CITE paper's Tables 1 and 4, and its ablations, on synthetic scenes.

    python benchmarks/cite_accuracy.py

Seeds below 1000 were used while building. The default ones were not.
"""

import argparse
from functools import cache

from scenetree import Scene
from scenetree.cite import Interpretation, KnowledgeBase, Tally, tally
from scenetree.samples import synthetic
from scenetree.samples.synthetic.airports import SITUATIONS
from scenetree.samples.synthetic.trees import PLANTS

ROWS = {
    "Street scenes": ["streets"],
    "Office scenes": ["office"],
    "Airport scenes": ["airports"],
    "Tree taxonomies": ["botanist", "forester"],
}
SWITCHES = ("relaxation", "binary_matching", "resegmentation")
draw = cache(synthetic.draw)


@cache
def taught(scenario: str, seed: int) -> KnowledgeBase:
    knowledge = KnowledgeBase(strategies="published")
    for scene in synthetic.lessons(scenario, seed, examples=5):
        knowledge.learn(scene)
    return knowledge


def score(scenario: str, runs: dict[int, range], **parameters: bool) -> Tally:
    total = Tally()
    for teaching_seed, seeds in runs.items():
        for seed in seeds:
            truth = draw(scenario, seed)
            result = taught(scenario, teaching_seed).interpret(truth.image, **parameters)
            total += tally(result.to_scene(), truth)
    return total


def situations(result: Tally) -> str:
    counts = {key: sum(name in SITUATIONS for name in names) for key, names in vars(result).items()}
    return f"{counts['correct']} of {sum(counts.values())}"


def table_4(runs: dict[int, range], ablations: bool) -> None:
    print("Table 4 (synthetic). Wrong, missed and spurious elements are errors.")
    settings = {"% correct": {}}
    settings |= {f"no {name}".replace("_", " "): {name: False} for name in SWITCHES if ablations}
    results = {
        row: [
            sum((score(s, runs, **each) for s in scenarios), Tally()) for each in settings.values()
        ]
        for row, scenarios in ROWS.items()
    }
    results["Total"] = [sum(column, Tally()) for column in zip(*results.values(), strict=True)]
    sizes = {row: sum(len(taught(s, min(runs))) for s in names) for row, names in ROWS.items()}
    sizes["Total"] = sum(sizes.values())
    print(f"{'':20}{'concepts':>9}{'elements':>9}" + "".join(f"{name:>20}" for name in settings))
    for row, tallies in results.items():
        shares = "".join(f"{100 * each.share:>20.1f}" for each in tallies)
        print(f"{row:20}{sizes[row]:>9}{tallies[0].elements:>9}{shares}")
    counts = "".join(f"{situations(each):>20}" for each in results["Airport scenes"])
    print(f"{'Airport situations':38}{counts}\n")


def plant_outcome(result: Interpretation, truth: Scene) -> tuple[bool, bool]:
    """Whether the plant is right with all its parts and nothing spurious; whether it is named."""
    outcome = tally(result.to_scene(), truth)
    return outcome.share == 1, truth.children[0].name.rpartition(" > ")[2] in outcome.correct


def table_1(runs: dict[int, range]) -> None:
    print("Table 1 (synthetic). Botanist pictures wholly right, by the starting segmenter.")
    print("Each cell is with resegmentation / without.")
    starts = [plant.name for plant in PLANTS[:4]]
    print(f"{'':14}" + "".join(f"{name:>16}" for name in starts))
    outcomes: dict[tuple[str, str, bool], list[tuple[bool, bool]]] = {}
    for teaching_seed, seeds in runs.items():
        knowledge = taught("botanist", teaching_seed)
        for seed in seeds:
            truth = draw("botanist", seed)
            for start in starts:
                for on in (True, False):
                    segmenter = knowledge[start].segmenters[0].name
                    result = knowledge.interpret(
                        truth.image, segmenter=segmenter, resegmentation=on
                    )
                    key = (PLANTS[seed % len(PLANTS)].name, start, on)
                    outcomes.setdefault(key, []).append(plant_outcome(result, truth))
    for plant in dict.fromkeys(key[0] for key in outcomes):
        right = [
            [sum(whole for whole, _ in outcomes[plant, start, on]) for on in (True, False)]
            for start in starts
        ]
        cells = "".join(f"{f'{on} / {off}':>16}" for on, off in right)
        print(f"{plant:14}{cells}   of {len(outcomes[plant, starts[0], True])}")
    for on in (True, False):
        trials = [each for key, found in outcomes.items() if key[2] == on for each in found]
        whole, named = (100 * sum(column) / len(trials) for column in zip(*trials, strict=True))
        print(
            f"{'With' if on else 'Without'} resegmentation: {whole:.1f}% of {len(trials)}"
            f" ({named:.1f}% by the plant's name alone)"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1000, help="the first seed")
    parser.add_argument("--teachings", type=int, default=3, help="knowledge bases of each scenario")
    parser.add_argument("--pictures", type=int, default=24, help="for each knowledge base")
    parser.add_argument("--table", type=int, choices=(1, 4), help="print only this one")
    parser.add_argument("--no-ablations", action="store_true")
    args = parser.parse_args()
    firsts = [args.seed + index * args.pictures for index in range(args.teachings)]
    runs = {first: range(first, first + args.pictures) for first in firsts}
    if args.table != 1:
        table_4(runs, not args.no_ablations)
    if args.table != 4:
        table_1(runs)


if __name__ == "__main__":
    main()

"""Times CITE on synthetic 512 × 512 pictures, and how that grows with concepts and regions.

python benchmarks/cite_speed.py
"""

import argparse
import copy
import time
from collections.abc import Callable, Sequence
from functools import partial
from statistics import median

import numpy as np
from PIL import Image
from skimage import data

from scenetree import Scene, read_image
from scenetree.cite import KnowledgeBase, Tally, tally
from scenetree.samples import synthetic
from scenetree.samples.synthetic.drawing import SIDE, Figure, Part, Sketch, box, oval

DESK = Part("desk", (176, 138, 96), [box(0, 0, SIDE, SIDE)], 0.035, 5)


def gadget(random: np.random.Generator, number: int) -> Figure:
    """A made-up object of three parts, which makes four concepts."""
    colors = (tuple(random.choice([30, 90, 160, 230], 3, replace=False)) for _ in range(3))
    widths = random.uniform(0.45, 0.9, 3)
    shapes = [box(-widths[0], -1, widths[0], -0.2), box(-widths[1], 0.3, widths[1], 1)]
    shapes.append(oval(0, 0, widths[2], 0.45))
    parts = zip(("head", "foot", "waist"), colors, shapes, strict=True)
    return Figure(f"gadget {number}", 19, [Part(name, color, [s]) for name, color, s in parts])


def desk_with(random: np.random.Generator, figures: Sequence[Figure], label: bool) -> Scene:
    sketch = Sketch(random)
    sketch.backdrop(DESK)
    for cell, figure in zip(random.permutation(100), figures, strict=False):
        row, column = divmod(cell, 10)
        sketch.things.append(sketch.pose(figure, 31 + 50 * column, 31 + 50 * row))
    return sketch.scene("gadgets", label_backdrops=label)


def grow(knowledge: KnowledgeBase, concepts: int, random: np.random.Generator) -> list[Figure]:
    """Teach gadgets, twice each, until there are at least that many concepts."""
    figures = [gadget(random, n) for n in range(len(knowledge), concepts, 4)]
    for start in list(range(0, len(figures), 100)) * 2:
        knowledge.learn(desk_with(random, figures[start : start + 100], label=False))
    return figures


def apart(scenario: str, scene: Scene) -> Scene:
    """A truck seen from the air is a concept of its own, in a knowledge base of every scenario."""
    for region in scene.regions:
        if scenario == "airports" and region.name.endswith("truck"):
            scene.rename(region, f"airport {region.name}")
    return scene


def report(title: str, knowledge: KnowledgeBase, times: list[float], note: str = "") -> None:
    spread = f"median {median(times):.3f} s, worst {max(times):.3f} s"
    print(f"{title:24}{len(knowledge):>6} concepts  {spread}  {note}")


def seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def interpret(title: str, knowledge: KnowledgeBase, scenes: Sequence[Scene]) -> float:
    times, total = [], Tally()
    for scene in scenes:
        start = time.perf_counter()
        result = knowledge.interpret(scene.image)
        times.append(time.perf_counter() - start)
        total += tally(result.to_scene(), scene)
    report(title, knowledge, times, f"{total.share:.1%} correct")
    return sum(times)


def teach(knowledge: KnowledgeBase, scenes: Sequence[Scene]) -> None:
    knowledge = copy.deepcopy(knowledge)
    times = []
    for scene in scenes:
        for region in scene.children[1:]:
            scene.remove(region)
        times.append(seconds(partial(knowledge.learn, scene)))
    report("Teach one object", knowledge, times)


def unfamiliar(knowledge: KnowledgeBase) -> None:
    """Real photos, in which everything is in doubt, so that it runs to its limits on work."""
    names = ("astronaut", "coffee", "chelsea", "rocket", "immunohistochemistry", "coins")
    photos = [read_image(getattr(data, name)()) for name in names]
    large = [read_image(Image.fromarray(photo).resize((4000, 3000))) for photo in photos]
    for title, images in (("Interpret a photo", photos), ("  at 12 MP", large)):
        report(title, knowledge, [seconds(partial(knowledge.interpret, each)) for each in images])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1000)
    parser.add_argument("--pictures", type=int, default=10, help="of each scenario")
    args = parser.parse_args()
    random, seeds = np.random.default_rng(args.seed), range(args.seed, args.seed + args.pictures)
    scenarios = ("botanist", "streets", "office", "airports")
    small = KnowledgeBase(strategies="published")
    for scenario in scenarios:
        for scene in synthetic.lessons(scenario, args.seed):
            small.learn(apart(scenario, scene))
    figures = grow(small, 155, random)
    large = copy.deepcopy(small)
    grow(large, 10 * len(small), random)

    totals = []
    for knowledge in (small, large):
        knowledge.interpret(synthetic.draw("office").image)
        totals.append(0.0)
        for scenario in scenarios:
            scenes = [apart(scenario, synthetic.draw(scenario, seed)) for seed in seeds]
            totals[-1] += interpret(f"Interpret {scenario}", knowledge, scenes)
        teach(knowledge, [synthetic.draw(s, seed) for s in scenarios for seed in seeds[:6]])
    print(f"Ten times the concepts: {totals[1] / totals[0]:.1f} times the time")

    totals = []
    for count in (10, 100):
        picks = random.integers(len(figures), size=(3, count))
        scenes = [desk_with(random, [figures[pick] for pick in row], label=True) for row in picks]
        totals.append(interpret(f"Interpret {3 * count} regions", small, scenes))
    print(f"Ten times the regions: {totals[1] / totals[0]:.1f} times the time")
    unfamiliar(small)


if __name__ == "__main__":
    main()

"""Six plants, one to a picture, under two taxonomies."""

from dataclasses import replace

import numpy as np

from scenetree.samples.synthetic.drawing import SIDE, Figure, Part, Sketch, box, oval, polygon
from scenetree.scene import Scene

_TIERS = [
    polygon(0, -1.25 + 0.3 * tier, 0.25 + 0.11 * tier, -0.8 + 0.3 * tier, -0.25 - 0.11 * tier,
            -0.8 + 0.3 * tier)
    for tier in range(5)
]  # fmt: skip
_FORK = polygon(-0.12, 1, -0.09, 0.3, -0.3, -0.1, 0.3, -0.1, 0.09, 0.3, 0.12, 1)

NORFOLK_PINE = Figure("Norfolk pine", 130, [
    Part("trunk", (128, 84, 58), [box(-0.07, 0.3, 0.07, 1)], 0.08),
    Part("foliage", (44, 104, 70), _TIERS, 0.2, 7, 0.015),
])  # fmt: skip
PENCIL_PINE = Figure("pencil pine", 130, [
    Part("trunk", (56, 50, 36), [box(-0.07, 0.5, 0.07, 1)], 0.03),
    Part("foliage", (38, 64, 40), [oval(0, -0.3, 0.25, 0.95)], 0.04, 3, 0.012),
])  # fmt: skip
OAK = Figure("oak", 120, [
    Part("trunk", (84, 68, 46), [polygon(-0.2, 1, -0.13, 0, 0.13, 0, 0.2, 1)], 0.06),
    Part("foliage", (72, 104, 42), [
        oval(0, -0.45, 0.62, 0.55), oval(-0.5, -0.1, 0.45, 0.4), oval(0.5, -0.1, 0.45, 0.4),
        oval(0, 0, 0.5, 0.35),
    ], 0.12, 9, 0.015),
])  # fmt: skip
PLANE_TREE = Figure("plane tree", 125, [
    Part("trunk", (226, 216, 190), [_FORK], 0.07, 8),
    Part("foliage", (104, 142, 52), [oval(0, -0.5, 0.72, 0.66)], 0.24, 13, 0.02),
])  # fmt: skip
HEDGE = Figure("hedge", 120, [
    Part("", (52, 96, 48), [polygon(-1, 1, -1, 0.3, -0.9, 0.2, 0.9, 0.2, 1, 0.3, 1, 1)], 0.1, 3,
         0.02),
])  # fmt: skip
LANTANA = Figure("lantana", 110, [
    Part("", (128, 120, 58), [oval(0, 0.5, 0.7, 0.5), oval(0.45, 0.68, 0.5, 0.32)], 0.17, 5, 0.03),
])  # fmt: skip

PLANTS = (NORFOLK_PINE, PENCIL_PINE, OAK, PLANE_TREE, HEDGE, LANTANA)
TAXONOMIES = {
    "botanist": ("tree > conifer", "tree > conifer", "tree > broadleaf", "tree > broadleaf",
                 "bush", "bush"),
    "forester": ("timber > softwood", "windbreak", "timber > hardwood", "timber > hardwood",
                 "windbreak", "weed"),
}  # fmt: skip


def _sketch(random: np.random.Generator, taxonomy: str, index: int) -> Sketch:
    sketch = Sketch(random)
    left, right = random.uniform(330, 400) + random.uniform(-12, 12, 2)
    sketch.backdrop(Part("sky", (158, 196, 232), [box(0, 0, SIDE, SIDE)], 0.015, 90))
    ground = polygon(0, left, SIDE, right, SIDE, SIDE, 0, SIDE)
    sketch.backdrop(Part("earth", (186, 150, 104), [ground], 0.04, 3))
    plant = replace(PLANTS[index], name=f"{TAXONOMIES[taxonomy][index]} > {PLANTS[index].name}")
    while not sketch.things:
        sketch.scatter(plant, (290, 330), turn=4)
    return sketch


def lessons(taxonomy: str, random: np.random.Generator, examples: int) -> list[Scene]:
    return [
        _sketch(random, taxonomy, index).scene(
            f"{plant.name} {example + 1}", label_backdrops=index == example % len(PLANTS)
        )
        for example in range(examples)
        for index, plant in enumerate(PLANTS)
    ]


def draw(taxonomy: str, random: np.random.Generator, seed: int) -> Sketch:
    return _sketch(random, taxonomy, seed % len(PLANTS))

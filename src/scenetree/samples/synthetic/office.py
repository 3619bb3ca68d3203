"""Twenty objects on a desk, overlapping."""

import numpy as np

from scenetree.samples.synthetic.drawing import SIDE, Figure, Part, Sketch, box, oval, polygon
from scenetree.scene import Scene

BLACK, WHITE, STEEL = (38, 38, 42), (236, 236, 230), (168, 176, 186)
RED, BLUE, GREEN, YELLOW = (196, 42, 44), (42, 78, 180), (36, 140, 84), (238, 204, 56)
_MUG = [box(-0.6, -0.6, 0.6, 0.75), oval(0.68, 0.05, 0.3, 0.4)]
_RIM = [oval(0, -0.6, 0.6, 0.2)]


def _pen(name: str, color: tuple[int, int, int]) -> Figure:
    return Figure(f"pen > {name}", 72, [
        Part("barrel", WHITE, [polygon(-1.1, 0, -0.85, -0.1, 0.4, -0.1, 0.4, 0.1, -0.85, 0.1)]),
        Part("cap", color, [box(0.4, -0.13, 1, 0.13)]),
    ])  # fmt: skip


FIGURES = (
    _pen("blue pen", BLUE),
    _pen("green pen", GREEN),
    Figure("stapler > desk stapler", 66, [
        Part("base", BLACK, [box(-1, 0.15, 1, 0.42)]),
        Part("lever", STEEL, [polygon(-1, 0.16, -1, -0.15, 0.6, -0.45, 0.6, -0.15, -0.5, 0.16)]),
        Part("head", RED, [box(0.55, -0.58, 1, -0.1)]),
    ]),
    Figure("stapler > pocket stapler", 48, [
        Part("base", STEEL, [box(-1, 0.1, 1, 0.45)]),
        Part("lever", BLUE, [polygon(-1, 0.12, -0.9, -0.3, 1, -0.55, 1, -0.15, 0, 0.12)]),
    ]),
    Figure("hole punch > old punch", 52, [
        Part("", (82, 100, 92), [polygon(-1, 0.6, -0.8, -0.1, -0.5, -0.55, 0.9, -0.55, 0.6, 0, 1,
                                         0.6)], 0.06),
    ]),
    Figure("hole punch > new punch", 54, [
        Part("base", BLACK, [box(-1, 0.1, 1, 0.6)]),
        Part("handle", (226, 112, 36), [polygon(-0.8, 0.12, -0.6, -0.55, 0.6, -0.55, 0.8, 0.12)]),
    ]),
    Figure("correction fluid", 40, [
        Part("", WHITE, [box(-0.5, -0.2, 0.5, 1), box(-0.22, -1, 0.22, 0)]),
    ]),
    Figure("storage > disk", 52, [
        Part("case", BLUE, [box(-1, -1, 1, 1)]),
        Part("slide", STEEL, [box(-0.5, -1, 0.5, -0.4)]),
        Part("label", WHITE, [box(-0.72, -0.05, 0.72, 0.82)]),
    ]),
    Figure("storage > compact disc", 60, [
        Part("case", BLACK, [box(-1.05, -1, 1.05, 1)]),
        Part("label", (150, 120, 200), [oval(0, 0, 0.78)], 0.08, 14),
    ]),
    Figure("duster", 60, [
        Part("felt", (92, 88, 92), [box(-1, 0.05, 1, 0.4)], 0.12, 2),
        Part("handle", YELLOW, [polygon(-1, 0.06, -0.85, -0.4, 0.85, -0.4, 1, 0.06)]),
    ]),
    Figure("receptacle > cup > teacup", 44, [
        Part("", (226, 176, 190), [polygon(-0.9, -0.5, 0.9, -0.5, 0.5, 0.5, -0.5, 0.5),
                                   oval(0, 0.55, 1.1, 0.16)]),
    ]),
    Figure("receptacle > cup > espresso cup", 32, [
        Part("", WHITE, [polygon(-0.8, -0.6, 0.8, -0.6, 0.5, 0.6, -0.5, 0.6),
                         oval(0.8, 0, 0.35, 0.3)]),
    ]),
    Figure("receptacle > mug > soup mug", 56, [
        Part("", (104, 56, 36), [oval(0, 0, 0.85, 0.6), box(0.6, -0.25, 1.25, 0)], 0.06),
    ]),
    Figure("receptacle > mug > face mug", 56, [
        Part("body", WHITE, _MUG), Part("rim", BLUE, _RIM),
        Part("face", YELLOW, [oval(0, 0.15, 0.33)]),
    ]),
    Figure("receptacle > mug > plain mug", 56, [
        Part("body", GREEN, _MUG), Part("rim", WHITE, _RIM),
    ]),
    Figure("receptacle > drink", 70, [
        Part("bottle", (112, 196, 206), [polygon(-0.32, 1, -0.32, -0.3, -0.14, -0.75, 0.14, -0.75,
                                                 0.32, -0.3, 0.32, 1)], 0.04, 12),
        Part("lid", RED, [box(-0.17, -1, 0.17, -0.72)]),
    ]),
    Figure("calculator", 62, [
        Part("case", BLACK, [box(-0.7, -1, 0.7, 1)]),
        Part("display", (150, 190, 140), [box(-0.5, -0.8, 0.5, -0.42)]),
        Part("keypad", (130, 130, 140), [box(-0.5, -0.2, 0.5, 0.8)], 0.14, 4),
    ]),
    Figure("tool > pliers", 70, [
        Part("handle", RED, [polygon(-1, -0.48, 0.3, -0.2, 0.3, -0.04, -1, -0.26)]),
        Part("handle", RED, [polygon(-1, 0.48, 0.3, 0.2, 0.3, 0.04, -1, 0.26)]),
        Part("jaws", STEEL, [polygon(0.1, -0.24, 0.5, -0.24, 1, 0, 0.5, 0.24, 0.1, 0.24)]),
    ]),
    Figure("tool > key set", 48, [
        Part("keys", STEEL, [polygon(0, -0.15, 1.1, -0.6, 1.2, -0.3, 0.45, 0, 1.2, 0.3, 1.1, 0.6,
                                     0, 0.15)], 0.05),
        Part("holder", GREEN, [oval(-0.45, 0, 0.6, 0.4)]),
    ]),
    Figure("glue stick", 50, [
        Part("tube", YELLOW, [box(-0.27, -0.4, 0.27, 1)]),
        Part("top", RED, [box(-0.27, -0.95, 0.27, -0.4)]),
    ]),
)  # fmt: skip


def _desk(random: np.random.Generator, indices: np.ndarray, hidden: float) -> Sketch:
    sketch = Sketch(random)
    sketch.backdrop(Part("desk", (176, 138, 96), [box(0, 0, SIDE, SIDE)], 0.035, 5))
    for index in indices:
        sketch.scatter(FIGURES[index], (70, SIDE - 70), turn=25, hidden=hidden)
    return sketch


def lessons(random: np.random.Generator, examples: int) -> list[Scene]:
    return [
        _desk(random, indices, 0).scene(f"desk {example + 1}.{at + 1}", label_backdrops=at == 0)
        for example in range(examples)
        for at, indices in enumerate(random.permutation(len(FIGURES)).reshape(-1, 4))
    ]


def draw(random: np.random.Generator) -> Sketch:
    return _desk(random, random.permutation(len(FIGURES))[: random.integers(5, 9)], 0.25)

"""Buildings, trees and trucks along a road."""

from dataclasses import replace

import numpy as np

from scenetree.samples.synthetic.drawing import SIDE, Figure, Part, Sketch, box, oval, polygon
from scenetree.samples.synthetic.trees import OAK, PENCIL_PINE
from scenetree.scene import Scene

_WHEELS = [Part("wheel", (30, 30, 34), [oval(x, 0.38, 0.2)]) for x in (-0.6, 0.6)]
_WALL = (222, 208, 178)

BUILDINGS = (
    Figure("building > house", 62, [
        Part("wall", _WALL, [box(-0.8, -0.1, 0.8, 1)]),
        Part("roof", (168, 72, 50), [polygon(-1, -0.1, 0, -0.9, 1, -0.1)], 0.06, 3),
        Part("door", (70, 84, 130), [box(-0.45, 0.35, -0.1, 1)]),
    ]),
    Figure("building > dairy", 70, [
        Part("wall", _WALL, [box(-1, 0.1, 1, 0.9)]),
        Part("roof", (84, 110, 128), [polygon(-1.1, 0.1, -0.85, -0.3, 0.85, -0.3, 1.1, 0.1)]),
    ]),
    replace(PENCIL_PINE, name="tree > pencil pine", scale=72),
    replace(OAK, name="tree > oak", scale=62),
)  # fmt: skip
VEHICLES = (
    Figure("vehicle > fire truck", 58, [
        Part("body", (204, 36, 34), [polygon(-1, 0.35, -1, -0.4, 0.7, -0.4, 1, -0.05, 1, 0.35)]),
        Part("emblem", (240, 208, 64), [oval(-0.05, -0.05, 0.2, 0.17)]),
        *_WHEELS,
    ]),
    Figure("vehicle > fuel truck", 58, [
        Part("chassis", (226, 140, 36), [box(-1, 0.1, 1, 0.35), box(0.5, -0.35, 1, 0.2)]),
        Part("tank", (206, 212, 220), [oval(-0.28, -0.16, 0.72, 0.32)]),
        *_WHEELS,
    ]),
    Figure("vehicle > car @ side", 48, [
        Part("body", (44, 92, 190), [box(-1, 0, 1, 0.4), polygon(-0.7, 0, -0.45, -0.45, 0.35,
                                                                 -0.45, 0.7, 0)]),
        Part("window", (176, 226, 226), [polygon(-0.5, 0, -0.35, -0.3, 0.27, -0.3, 0.48, 0)]),
        *_WHEELS,
    ]),
    Figure("vehicle > car @ front", 44, [
        Part("body", (44, 92, 190), [box(-0.7, 0, 0.7, 0.6), polygon(-0.62, 0, -0.48, -0.55, 0.48,
                                                                     -0.55, 0.62, 0)]),
        Part("window", (176, 226, 226), [polygon(-0.45, 0, -0.36, -0.38, 0.36, -0.38, 0.45, 0)]),
        Part("grille", (30, 30, 34), [box(-0.38, 0.2, 0.38, 0.45)]),
    ]),
)  # fmt: skip


def _landscape(random: np.random.Generator) -> tuple[Sketch, float]:
    sketch = Sketch(random)
    horizon = random.uniform(170, 215)
    tilt = random.uniform(-10, 10)
    sketch.backdrop(Part("sky", (158, 196, 232), [box(0, 0, SIDE, SIDE)], 0.015, 90))
    for name, color, top, bottom, texture in (
        ("ground > grass", (112, 164, 76), 0, SIDE, 0.06),
        ("ground > path", (196, 172, 140), 118, 142, 0.03),
        ("ground > road", (104, 104, 110), 140, random.uniform(250, 275), 0.04),
    ):
        band = box(0, horizon + top, SIDE, horizon + bottom)
        band[:, 1] += tilt * np.array([-1, 1, 1, -1])
        sketch.backdrop(Part(name, color, [band], texture, 3))
    return sketch, horizon


def _add(sketch: Sketch, horizon: float, figure: Figure) -> None:
    top, bottom = (135, 225) if any(figure is each for each in VEHICLES) else (-15, 35)
    sketch.scatter(figure, (horizon + top, horizon + bottom), turn=3)


def lessons(random: np.random.Generator, examples: int) -> list[Scene]:
    scenes: list[Scene] = []
    for example in range(examples):
        for index, figures in enumerate(zip(BUILDINGS, VEHICLES, strict=True)):
            sketch, horizon = _landscape(random)
            for figure in figures:
                _add(sketch, horizon, figure)
            name = f"street {len(scenes) + 1}"
            scenes.append(sketch.scene(name, label_backdrops=index == example % len(VEHICLES)))
    return scenes


def draw(random: np.random.Generator) -> Sketch:
    sketch, horizon = _landscape(random)
    for figures, count in ((BUILDINGS, random.integers(3, 6)), (VEHICLES, random.integers(2, 4))):
        for index in random.integers(len(figures), size=count):
            _add(sketch, horizon, figures[index])
    return sketch

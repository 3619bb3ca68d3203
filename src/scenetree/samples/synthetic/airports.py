"""Airports from above. Every picture has every object, so only relations show what is going on."""

import numpy as np

from scenetree.samples.synthetic.drawing import (
    SIDE,
    Drawn,
    Figure,
    Part,
    Sketch,
    box,
    oval,
    polygon,
    whole,
)
from scenetree.scene import Scene

PLANE = Figure("plane", 50, [
    Part("wings", (176, 190, 208), [polygon(0, -0.4, 1, 0.2, 1, 0.42, 0, 0.15, -1, 0.42, -1, 0.2)]),
    Part("tail", (44, 84, 176), [polygon(0, 0.6, 0.45, 0.9, 0.45, 1.1, -0.45, 1.1, -0.45, 0.9)]),
    Part("fuselage", (240, 240, 236), [oval(0, -0.15, 0.17, 0.9)]),
])  # fmt: skip
FUEL_TRUCK = Figure("fuel truck", 24, [
    Part("tank", (238, 204, 56), [box(-0.38, -0.4, 0.38, 1)]),
    Part("cab", (40, 40, 44), [box(-0.38, -1, 0.38, -0.4)]),
])  # fmt: skip
FIRE_TRUCK = Figure("fire truck", 24, [Part("", (206, 38, 36), [box(-0.38, -1, 0.38, 1)])])
TERMINAL = Figure("terminal", 46, [
    Part("", (206, 160, 112), [box(-1, -0.45, 1, 0.2), box(-0.2, 0, 0.2, 0.5)], 0.04),
])  # fmt: skip
HANGAR = Figure("hangar", 30, [Part("", (92, 150, 160), [box(-1, -0.8, 1, 0.8)], 0.05, 3)])
TOWER = Figure("tower", 15, [Part("", (150, 96, 170), [oval(0, 0, 1)])])

# Each situation's second object, and where it stands in the plane's frame, in pixels.
SITUATIONS = {
    "refuel": (FUEL_TRUCK, (52, -32)),
    "loading": (TERMINAL, (0, -88)),
    "emergency": (FIRE_TRUCK, (54, 56)),
}
_APART = 175
"""Pixels between a plane's centre and any truck or terminal that has nothing to do with it."""


def _airfield(random: np.random.Generator) -> Sketch:
    sketch = Sketch(random)
    sketch.backdrop(Part("grass", (104, 150, 72), [box(0, 0, SIDE, SIDE)], 0.06, 3))
    middle, slope = random.uniform(200, 312), random.uniform(-50, 50)
    strip = box(0, middle - 85, SIDE, middle + 85)
    strip[:, 1] += slope * np.array([-1, 1, 1, -1])
    sketch.backdrop(Part("runway", (112, 112, 118), [strip], 0.03, 3))
    return sketch


def _situation(sketch: Sketch, name: str | None) -> list[Drawn]:
    """A plane, and the object that attends it."""
    random = sketch.random
    place, turn = random.uniform(60, SIDE - 60, 2), random.uniform(-20, 20)
    things = [sketch.pose(PLANE, place[0], place[1], turn)]
    if name is not None:
        figure, offset = SITUATIONS[name]
        x, y = offset * np.array([random.choice((-1, 1)), 1]) + random.uniform(-5, 5, 2)
        spot = complex(*place) + complex(x, y) * np.exp(1j * np.radians(turn))
        things.append(sketch.pose(figure, spot.real, spot.imag, turn + random.uniform(-12, 12)))
    return things


def _center(thing: Drawn) -> complex:
    top, left, bottom, right = thing.mask.box
    return complex(left + right, top + bottom) / 2


def _compose(random: np.random.Generator, names: list[str | None], idle: list[Figure]) -> Sketch:
    """One plane for each name, and the idle objects out of their way."""
    attending = {figure.name for figure, _ in SITUATIONS.values()}
    while True:
        sketch, placed = _airfield(random), list[Drawn]()
        for request in [*names, *idle]:
            for _ in range(40):
                if isinstance(request, Figure):
                    x, y = random.uniform(30, SIDE - 30, 2)
                    things = [sketch.pose(request, x, y, random.uniform(-30, 30))]
                else:
                    things = _situation(sketch, request)
                misleading = any(
                    abs(_center(new) - _center(old)) < _APART
                    for new in things
                    for old in placed
                    if PLANE.name in (new.name, old.name) and {new.name, old.name} & attending
                )
                if not misleading and all(sketch.admits(thing, 0) for thing in things):
                    placed += things
                    sketch.things.append(whole(str(request), things) if things[1:] else things[0])
                    break
        if len(sketch.things) == len(names) + len(idle):
            return sketch


def lessons(random: np.random.Generator, examples: int) -> list[Scene]:
    """The planes are shared out, so that there are no more of them than of anything else."""
    planes = [None, *SITUATIONS, *SITUATIONS]
    scenes = []
    for example in range(max(examples, 1 + len(SITUATIONS))):
        name = planes[example % len(planes)]
        sketch = _compose(random, [name], _idle([name]))
        scenes.append(sketch.scene(f"airport {example + 1}"))
    return scenes


def _idle(names: list[str | None]) -> list[Figure]:
    waiting = [figure for name, (figure, _) in SITUATIONS.items() if name not in names]
    return [*waiting, HANGAR, TOWER]


def draw(random: np.random.Generator) -> Sketch:
    choices = [*SITUATIONS, None]
    names = [choices[index] for index in random.permutation(len(choices))[:2]]
    return _compose(random, names, _idle(names))

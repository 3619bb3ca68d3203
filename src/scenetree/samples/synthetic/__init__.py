"""The CITE paper's scenarios as synthetic pictures: drawn, seeded, with exact ground truth.

Examples
--------
>>> len(lessons("airports"))
5
>>> draw("botanist", seed=2).children[0].name
'tree > broadleaf > oak'
"""

import numpy as np

from scenetree.samples.synthetic import airports, office, streets, trees
from scenetree.scene import Scene, SceneError

__all__ = ["SCENARIOS", "draw", "lessons"]

SCENARIOS = ("botanist", "forester", "streets", "office", "airports")
_MODULES = {"streets": streets, "office": office, "airports": airports}


def lessons(scenario: str, seed: int = 0, *, examples: int = 5) -> list[Scene]:
    """Annotated scenes to teach a scenario with.

    Parameters
    ----------
    scenario : str
        One of :data:`SCENARIOS`. The botanist and the forester name the same pictures.
    seed : int
        These pictures never coincide with those of :func:`draw`, whatever the seeds.
    examples : int
        How often each object is annotated, sky and ground included. Airports need four,
        for a plane on its own and one in each situation.
    """
    random = _generator(scenario, 0, seed)
    if scenario in trees.TAXONOMIES:
        return trees.lessons(scenario, random, examples)
    return list(_MODULES[scenario].lessons(random, examples))


def draw(scenario: str, seed: int = 0) -> Scene:
    """A 512 × 512 picture of a scenario, with its ground truth.

    The tree scenarios take their six plants in turn as the seed goes up.
    """
    random = _generator(scenario, 1, seed)
    if scenario in trees.TAXONOMIES:
        sketch = trees.draw(scenario, random, seed)
    else:
        sketch = _MODULES[scenario].draw(random)
    return sketch.scene(f"synthetic {scenario} {seed}")


def _generator(scenario: str, purpose: int, seed: int) -> np.random.Generator:
    if scenario not in SCENARIOS:
        raise SceneError(f"There is no scenario {scenario!r}. Choose from {', '.join(SCENARIOS)}.")
    if seed < 0:
        raise SceneError(f"A seed is 0 or more, not {seed}.")
    return np.random.default_rng([purpose, seed])

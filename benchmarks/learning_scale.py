"""How the photo strategies' times grow with regions, concepts and lessons, on drawn pictures.

python benchmarks/learning_scale.py
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from cite_speed import desk_with, gadget, seconds
from learning import table

from scenetree.cite import KnowledgeBase

# Objects in a picture, kinds of object, lessons. An object has three parts.
CASES = {
    "40 regions, 40 concepts, 100 lessons": (10, 10, 100),
    "400 regions": (100, 10, 100),
    "400 concepts": (10, 100, 100),
    "1,000 lessons": (10, 10, 1000),
}


def timings(objects: int, kinds: int, lessons: int, folder: Path) -> dict[str, float]:
    """Seconds for each job, once the networks have run. Ten lessons are repeated."""
    random = np.random.default_rng(2000)
    figures = [gadget(random, number) for number in range(kinds)]
    *taught, new, asked = (
        desk_with(random, [figures[(at * objects + n) % kinds] for n in range(objects)], False)
        for at in range(12)
    )
    knowledge, path = KnowledgeBase(), folder / f"{objects}-{kinds}-{lessons}.json"
    keys = [knowledge.learn(scene, refit=False) for scene in taught]
    knowledge.lessons = {str(n): knowledge.lessons[keys[n % len(keys)]] for n in range(lessons)}
    knowledge.save(path, split=True)
    for scene in (new, asked):
        KnowledgeBase().learn(scene, refit=False)
        knowledge.interpret(scene)
    jobs = {
        "Learn": partial(knowledge.learn, new, key="0"),
        "Save": partial(knowledge.save, path, split=True),
        "Name": partial(knowledge.name, asked),
        "Interpret": lambda: knowledge.interpret(asked).to_scene(),
        "Doubtful": knowledge.doubtful,
        "Load": partial(KnowledgeBase.load, path),
    }
    # Only the latest few pictures keep what was measured in them.
    for scene in taught[:3]:
        knowledge.prepare(scene)
    for scene in (new, asked):
        knowledge.prepare(scene)
    return {name: seconds(job) for name, job in jobs.items()}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = {case: timings(*sizes, Path(folder)) for case, sizes in CASES.items()}
    table(
        ["Seconds", *next(iter(rows.values()))],
        ([case, *row.values()] for case, row in rows.items()),
    )


if __name__ == "__main__":
    main()

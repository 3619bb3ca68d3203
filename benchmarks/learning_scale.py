"""How the photo strategies' times grow with regions, concepts and lessons, and the two commands.

    python benchmarks/learning_scale.py [--only python commands]

The pictures are drawn. The commands start from an empty cache, so they run the networks.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from cite_speed import desk_with, gadget, seconds
from learning import table
from PIL import Image

from scenetree import Learner, Scene
from scenetree.cite import KnowledgeBase
from scenetree.samples import synthetic

# Objects in a picture, kinds of object, lessons. An object has three parts.
CASES = {
    "40 regions, 40 concepts, 100 lessons": (10, 10, 100),
    "400 regions": (100, 10, 100),
    "400 concepts": (10, 100, 100),
    "1,000 lessons": (10, 10, 1000),
}


def in_python(objects: int, kinds: int, lessons: int, folder: Path) -> dict[str, float]:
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


def commands(count: int, folder: Path) -> dict[str, float]:
    """Seconds for a folder with that many finished images, and as many more."""
    photos = folder / f"photos-{count}"
    photos.mkdir()
    for number in range(2 * count):
        drawn, path = synthetic.draw("streets", 2000 + number), photos / f"{number}.png"
        Image.fromarray(drawn.image).save(path)
        if number < count:
            scene = Scene(path)
            scene.replace(drawn)
            scene.done = True
            scene.save(f"{path}.scenetree.json")

    def command(name: str, *options: str) -> float:
        line = [sys.executable, "-m", "scenetree", name, str(photos), "-q", *options]
        environment = os.environ | {"SCENETREE_CACHE": str(folder / f"cache-{count}")}
        return seconds(partial(subprocess.check_output, line, env=environment))

    return {
        "learn": command("learn"),
        "again": command("learn"),
        "--rebuild": command("learn", "--rebuild"),
        "propose": command("propose"),
        "propose again": command("propose"),
        "Learner.doubtful()": seconds(Learner(photos).doubtful),
    }


def show(title: str, rows: dict[str, dict[str, float]]) -> None:
    table(
        [title, *next(iter(rows.values()))], ([row, *each.values()] for row, each in rows.items())
    )


def main() -> None:
    sections = ["python", "commands"]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", choices=sections, default=sections)
    only = parser.parse_args().only
    with tempfile.TemporaryDirectory() as name:
        if "python" in only:
            show("Seconds", {case: in_python(*sizes, Path(name)) for case, sizes in CASES.items()})
        if "commands" in only:
            show("Seconds", {f"{count} images": commands(count, Path(name)) for count in (5, 50)})


if __name__ == "__main__":
    main()

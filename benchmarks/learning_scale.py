"""How the cost of proposals and of lessons grows with ten times as many, in processor time.

python benchmarks/learning_scale.py

The lessons are made up: twenty regions each, whose features scatter around their class's.
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from scenetree import Mask, Scene
from scenetree.cite import KnowledgeBase
from scenetree.cite.knowledge.lessons import Example, Lesson, pack
from scenetree.cite.knowledge.taxonomy import WORLD
from scenetree.learning import decisions
from scenetree.learning.proposals import propose

REGIONS_A_LESSON = 20


def seconds(job: Callable[[], object]) -> float:
    began = time.process_time()
    job()
    return time.process_time() - began


def deciding(count: int) -> dict[str, float]:
    scene, cell = Scene(shape=(3000, 3000)), np.ones((20, 20), bool)
    slide = scene.add("slide", np.ones(scene.shape, bool))
    masks = [
        Mask.from_crop(cell, (30 * (n // 100), 30 * (n % 100)), scene.shape) for n in range(count)
    ]
    proposals = [propose("cell", mask, 0.9, slide.id, 0) for mask in masks]
    return {
        "List": seconds(lambda: decisions.with_proposals(scene.tree, proposals)),
        "Accept all": seconds(lambda: decisions.accept(scene, proposals, [0], parts=True)),
    }


def knowing(lessons: int, classes: int, folder: Path) -> dict[str, float]:
    random, knowledge = np.random.default_rng(0), KnowledgeBase()
    width = sum(each.width for each in knowledge.strategies.unary.features)
    centres = random.normal(0, 0.05, (classes, width))
    with knowledge.changing(None) as contents:
        concepts = [contents.taxonomy.resolve(f"class {n}", WORLD) for n in range(classes)]
        for number in range(lessons):
            examples = [
                Example(concepts[at], pack(random.normal(centres[at], 0.02)), region=region)
                for region, at in enumerate(random.integers(classes, size=REGIONS_A_LESSON), 1)
            ]
            contents.lessons[str(number)] = Lesson(examples, [])
    path = folder / f"{lessons}-{classes}.json"
    knowledge.save(path, split=True)
    return {
        "Doubtful": seconds(knowledge.doubtful),
        "Rename and save": seconds(
            lambda: (knowledge.rename("class 0", "other"), knowledge.save(path, split=True))
        ),
        "Load": seconds(lambda: KnowledgeBase.load(path)),
    }


def report(title: str, small: dict[str, float], large: dict[str, float]) -> None:
    for job, few in small.items():
        print(f"{title}: {job}: {few:.3f} s, {large[job]:.3f} s, {large[job] / few:.1f} times")


def main() -> None:
    report("999 and 9,990 proposals", deciding(999), deciding(9990))
    with tempfile.TemporaryDirectory() as name:
        knowing(5, 5, folder := Path(name))
        largest = knowing(500, 300, folder)
        report("50 and 500 lessons of 300 classes", knowing(50, 300, folder), largest)
        report("500 lessons of 30 and 300 classes", knowing(500, 30, folder), largest)


if __name__ == "__main__":
    main()

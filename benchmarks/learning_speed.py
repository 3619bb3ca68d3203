"""The timings of the learning benchmark."""

import resource
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from scenetree.cite import KnowledgeBase
from scenetree.scene import Scene


def timed(job: Callable[[Scene], object], scenes: Sequence[Scene]) -> str:
    """The median, on the clock and of the processor."""
    times = []
    for scene in scenes:
        start = np.array([time.perf_counter(), time.process_time()])
        job(scene)
        times.append([time.perf_counter(), time.process_time()] - start)
    clock, processor = np.median(times, axis=0)
    return f"{clock:.2f} s ({processor:.2f} s of CPU)"


def unseen(scene: Scene) -> Scene:
    """The scene with a speck that keeps its features out of every cache."""
    pixels = np.array(scene.image)
    pixels[:8, :8] = np.random.default_rng().integers(0, 256, (8, 8, 3))
    return Scene(pixels).detached(scene.tree)


def timings(taught: KnowledgeBase, photos: Sequence[Scene]) -> Iterator[tuple[str, str, str]]:
    """Rows of (what, target, measured)."""

    def propose(scene: Scene) -> Scene:
        return taught.interpret(scene).to_scene()

    propose(unseen(photos[0]))
    scenes = [unseen(each) for each in photos[:3]]
    yield "Proposals for a new photo, with the networks", "2 s", timed(propose, scenes)
    yield "Proposals, once it is encoded", "", timed(propose, scenes)
    yield "Names for all its regions", "", timed(taught.name, scenes)
    lessons = list(taught.lessons.values())
    for count in (len(lessons), 500):
        grown = KnowledgeBase()
        repeated = {str(n): lessons[n % len(lessons)] for n in range(count)}
        grown.contents = replace(taught.contents, lessons=repeated)
        yield f"A lesson takes effect, after {count}", "5 s", timed(grown.learn, scenes)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    yield "Peak memory, with `--only speed`", "1.5 GB", f"{peak:.2f} GB"

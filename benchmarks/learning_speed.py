"""The timings of the learning benchmark."""

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from scenetree.cite import KnowledgeBase, Picture
from scenetree.cite.viewport import Viewport
from scenetree.scene import Scene

LARGE = (3000, 4000)


def timed(job: Callable[[Scene], object], scenes: Sequence[Scene], before: Callable = id) -> str:
    """The median, on the clock and of the processor."""
    times = []
    for scene in scenes:
        before(scene)
        start = np.array([time.perf_counter(), time.process_time()])
        job(scene)
        times.append([time.perf_counter(), time.process_time()] - start)
    clock, processor = 1000 * np.median(times, axis=0)
    return f"{clock:.0f} ms ({processor:.0f} ms of CPU)"


def unseen(scene: Scene, shape: tuple[int, int]) -> Scene:
    """The scene at another size, with a speck that keeps its features out of every cache."""
    pixels = np.array(Image.fromarray(scene.image).resize(shape[::-1]))
    pixels[:8, :8] = np.random.default_rng().integers(0, 256, (8, 8, 3))
    copy, viewport = Scene(pixels), Viewport(Picture(scene.image), (0, 0, *shape), shape)
    made = {None: None}
    for region in scene.regions:
        mask, parent = viewport.leave(region.extent), made[region.parent]
        made[region] = copy.add(region.name, mask, parent, index=-1, clip=True)
    return copy


def timings(taught: KnowledgeBase, photos: Sequence[Scene]) -> Iterator[tuple[str, str, str]]:
    """Rows of (what, target, measured), given a knowledge base of 100 lessons."""

    def with_lessons(count: int) -> KnowledgeBase:
        knowledge, lessons = KnowledgeBase(), list(taught.lessons.values())
        knowledge.taxonomy = taught.taxonomy.copy()
        knowledge.lessons = {str(n): lessons[n % len(lessons)] for n in range(count)}
        return knowledge

    knowledge = with_lessons(100)
    knowledge.interpret(unseen(photos[0], photos[0].shape))
    for size, scenes in (
        ("512 px", [unseen(each, each.shape) for each in photos[:5]]),
        ("12 MP", [unseen(each, LARGE) for each in photos[:3]]),
    ):

        def propose(scene: Scene) -> Scene:
            return knowledge.interpret(scene).to_scene()

        yield f"Proposals, {size}, with the networks", "2 s", timed(propose, scenes)
        yield f"Proposals, {size}, prepared", "", timed(propose, scenes, knowledge.prepare)
        fresh = [unseen(each, each.shape) for each in scenes[:3]]
        yield (
            f"Names, all regions new, {size}",
            "50 ms",
            timed(knowledge.name, fresh, knowledge.prepare),
        )

        def draw(scene: Scene) -> None:
            knowledge.name(scene)
            part = scene.regions[-1]
            scene.add("", np.roll(part.mask, 9, axis=0), part.parent, clip=True)

        yield f"Names after drawing a region, {size}", "50 ms", timed(knowledge.name, fresh, draw)
        yield f"Uncertainty, {size}", "", timed(knowledge.uncertainty, fresh)
    yield "Teaching, 12 MP, at photo 100", "1 s", timed(knowledge.learn, fresh)
    for count in (20, 100, 500):
        with tempfile.TemporaryDirectory() as folder:
            grown, path = with_lessons(count), Path(folder, "knowledge.json")
            grown.save(path, split=True)

            def replace(scene: Scene, grown: KnowledgeBase = grown, path: Path = path) -> None:
                grown.learn(scene, key="0")
                grown.save(path, split=True)

            what = f"Replacing a lesson and saving, at photo {count}"
            yield what, "1 s", timed(replace, photos[:5], grown.prepare)

"""Clicks to outline a region, with each tool and with its peers, on six kinds of photo.

python benchmarks/clicks.py DATA [--split val] [--kinds KIND ...] [--rows PATTERN]

Clicks are counted to IoU 0.9, and capped at 20. The regions of BSDS500 are the largest in every
eighth photo. Of each other kind, 90 regions of 100 pixels or more are drawn at random. Where
the class is taught, it is by that kind's lessons, and BSDS500 has none.
"""

import argparse
from collections import defaultdict
from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
from learning import taught
from learning_data import KINDS, photos
from skimage.measure import label
from skimage.segmentation import felzenszwalb, slic
from tqdm import tqdm

import scenetree as st
from scenetree.bench.annotator import Attempt, Effort, simulate, target_regions
from scenetree.cite import KnowledgeBase
from scenetree.cite.photos.clicks import knowing_class
from scenetree.formats.bsds import read_annotations
from scenetree.scene import Mask
from scenetree.segmentation.cache import cached_encoding, cached_hierarchy
from scenetree.segmentation.prompts import ClickTool

SCALES = (0.05, 0.1, 0.15, 0.2, 0.3, 0.4)
REGIONS, PHOTOS, LEAST_AREA = 90, 10, 100
Target = tuple[str, np.ndarray]
"""A region's class and its pixels."""
read_photos = cache(photos)


class KnowingTool(ClickTool):
    """The click tool as the editor has it, with a current class."""

    def __init__(self, image: np.ndarray, knowledge: KnowledgeBase, name: str) -> None:
        super().__init__(cached_encoding(image))
        self.guide = partial(knowing_class, knowledge=knowledge, pixels=image, name=name)

    def start(self) -> SimpleNamespace:
        plain = super().start()
        return SimpleNamespace(click=lambda *click: self.guide(plain.click(*click), examples=[]))


def regions(data: Path, kind: str, split: str) -> Iterator[tuple[np.ndarray, list[Target]]]:
    """Photos, each with some regions to outline."""
    if kind == "bsds":
        for photo in sorted((data / "bsds500/data/images" / split).glob("*.jpg"))[::8]:
            people = read_annotations(data / f"bsds500/data/groundTruth/{split}/{photo.stem}.mat")
            yield (
                st.read_image(photo),
                [("", each) for each in target_regions(people[0].segmentation)],
            )
        return
    trials = read_photos(data, kind, split)
    scenes = trials.trials[: 2 * PHOTOS if kind == "cars" else PHOTOS]
    for number, scene in enumerate(scenes):
        masks = [(each.name, each.visible_extent) for each in scene.regions if not each.children]
        if trials.are_painted:
            masks = [(name, piece) for name, mask in masks for piece in pieces(mask)]
        masks = [(name, mask) for name, mask in masks if mask.area >= LEAST_AREA]
        drawn = np.random.default_rng(number).permutation(len(masks))[: -(-REGIONS // len(scenes))]
        yield scene.image, [(masks[at][0], masks[at][1].to_array()) for at in drawn]


def pieces(mask: Mask) -> list[Mask]:
    """The connected pieces of a class that cover 0.5% of the photo or more."""
    labels = label(mask.to_array())
    large = np.flatnonzero(np.bincount(labels.ravel())[1:] >= 0.005 * labels.size)
    return [Mask.from_array(labels == at + 1) for at in large]


def methods(image: np.ndarray, lessons: list[st.Scene]) -> Iterator[tuple[str, Callable[[], dict]]]:
    """Each row's name and the annotator's arguments. Of rows with one name, the best is shown."""

    def flat(segmenter: Callable[..., np.ndarray], *options: float) -> dict:
        return {"hierarchy": st.Hierarchy.from_labels(segmenter(image, *options)), "scale": 0}

    @cache
    def brush() -> dict:
        return {"hierarchy": cached_hierarchy(image)}

    @cache
    def tool() -> dict:
        return {"tool": ClickTool(cached_encoding(image))}

    yield "SLIC, 200 segments", partial(flat, slic, 200)
    for size in (100, 300, 1000):
        yield "Felzenszwalb, best single scale", partial(flat, felzenszwalb, size, 0.8, 50)
    for scale in SCALES:
        yield "Brush, best single scale", lambda scale=scale: brush() | {"scale": scale}
    yield "Brush, any scale", brush
    yield "Gradient, any scale", lambda: {"hierarchy": st.segment(image, detector="gradient")}
    yield "Click tool, first answer", lambda: tool() | {"step": False}
    yield "Click tool, stepping", tool
    yield "Both tools, stepping", lambda: brush() | tool()
    yield "Click tool, class taught", lambda: {"knowledge": taught(*lessons)}
    yield "Both tools, class taught", lambda: brush() | {"knowledge": taught(*lessons)}


def attempt(
    image: np.ndarray, target: Target, knowledge: KnowledgeBase | None = None, **tools
) -> Attempt:
    name, truth = target
    if knowledge is not None:
        tools["tool"] = KnowingTool(image, knowledge, name)
    return simulate(truth, **tools)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["val", "test"], default="test")
    parser.add_argument("--kinds", nargs="+", choices=["bsds", *KINDS], default=["bsds", *KINDS])
    parser.add_argument("--rows", default="*", help="such as '*stepping'")
    args = parser.parse_args()
    attempts: dict[str, dict[int, list[Attempt]]] = defaultdict(lambda: defaultdict(list))
    kinds = []
    for kind in args.kinds:
        lessons = [] if kind == "bsds" else read_photos(args.data, kind, args.split).lessons
        for image, truths in tqdm(regions(args.data, kind, args.split), kind, disable=None):
            kinds += [kind] * len(truths)
            for setting, (name, tools) in enumerate(methods(image, lessons)):
                if fnmatch(name, args.rows):
                    arguments = tools()
                    attempts[name][setting] += [
                        attempt(image, truth, **arguments) for truth in truths
                    ]

    print(f"{len(kinds)} regions of {args.split} photos\n")
    heads = ["Tool", "Clicks", "±", "Changes of scale", "Never reached", "To IoU 0.7", *args.kinds]
    print(f"| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    for name, settings in attempts.items():
        best = min(settings.values(), key=Effort.of)
        clicks, effort = np.array([each.clicks for each in best]), Effort.of(best)
        rough = [next((n for n, iou in enumerate(a.ious, 1) if iou >= 0.7), 20) for a in best]
        cells = [
            f"{effort.clicks:.2f} | {clicks.std() / len(best) ** 0.5:.2f}",
            f"{effort.scale_changes:.1f} | {effort.never:.1%} | {np.mean(rough):.2f}",
            *(f"{clicks[np.equal(kinds, kind)].mean():.1f}" for kind in args.kinds),
        ]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()

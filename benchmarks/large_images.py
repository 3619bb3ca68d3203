"""Learning in an image of 100 megapixels with 10,000 nuclei, which is a mosaic of the small ones.

python benchmarks/large_images.py DATA

Each job runs in a process of its own, with the networks, so that its peak of memory is its own.
"""

import os
import resource
import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, product
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import tifffile
from learning_data import few_shot

import scenetree as st
from scenetree.cite.photos.seams import is_at_home
from scenetree.learning.proposer import Proposer
from scenetree.scene import Mask
from scenetree.scene.matching import match_masks

SIDE, PHOTO_SIDE, NUCLEI = 10_000, 500, 10_000
VIEW = (1150, 1150, 1600, 1750)
WINDOWS = 4


def make_mosaics(data: Path, folder: Path) -> Iterator[str]:
    """A finished one of the lessons, and a new one of other photos, with its truth set aside."""
    for name, split in (("taught.tif", "teach"), ("new.tif", "val")):
        pixels, masks = np.full((SIDE, SIDE, 3), 235, np.uint8), []
        corners = product(range(0, SIDE // 2, PHOTO_SIDE), repeat=2)
        for (top, left), photo in zip(corners, cycle(few_shot(data, "nuclei", split))):
            pixels[top : top + PHOTO_SIDE, left : left + PHOTO_SIDE] = photo.image
            for mask in (region.extent for region in photo.regions):
                corner = top + mask.box[0], left + mask.box[1]
                masks.append(Mask.from_crop(mask.crop(), corner, (SIDE, SIDE)))
            if len(masks) >= NUCLEI:
                break
        tifffile.imwrite(folder / name, pixels, photometric="rgb")
        with (scene := st.Scene(folder / name)).batch():
            for mask in masks[:NUCLEI]:
                scene.add("nucleus", mask)
            scene.done = True
        scene.save(folder / f"{name}.scenetree.json")
        yield f"{name}, with {len(scene.regions):,} nuclei"
    shutil.move(folder / "new.tif.scenetree.json", folder.with_name("truth.scenetree.json"))


def truth(folder: Path) -> list[Mask]:
    return [each.extent for each in st.load(folder.with_name("truth.scenetree.json")).regions]


def scored(found: list[Mask], true: list[Mask], least_iou: float) -> str:
    hits = len(match_masks(found, true, least_iou))
    return f"{len(found)} found, {len(true)} true, {hits} right at IoU {least_iou}"


def teach(_: Path, folder: Path) -> Iterator[str]:
    assert not st.Learner(folder).learn(progress=False).failures
    size = sum(each.stat().st_size for each in folder.glob("*.lessons/*"))
    yield f"The lesson, of {size / 1e6:.1f} MB"


def propose(_: Path, folder: Path) -> Iterator[str]:
    learner = st.Learner(folder)
    learner.knowledge.train()
    yield "Training"
    proposer = Proposer(learner.folder.open("new.tif"), learner.file)
    proposer.view = VIEW
    for number, count in zip(range(WINDOWS), proposer.search(), strict=False):
        yield f"Window {number + 1}, with {count} proposals"
    found = [each.mask for each in proposer.waiting if each.name]
    seen = ([m for m in masks if is_at_home(m, VIEW, slack=0)] for masks in (found, truth(folder)))
    yield f"In the view: {scored(*seen, 0.7)}"


def find_like(_: Path, folder: Path) -> Iterator[str]:
    scene, knowledge = st.Scene(folder / "new.tif"), st.cite.KnowledgeBase()
    true = sorted((m for m in truth(folder) if is_at_home(m, VIEW, slack=0)), key=lambda m: m.area)
    for _count in range(3):
        scene.add("nucleus", true.pop(len(true) * 2 // 3))
        found = knowledge.find_like(scene, scene.regions, view=VIEW)
        seen = [mask for mask, _ in found if is_at_home(mask, VIEW, slack=0)]
        yield f"More like {len(scene.regions)}, in the view: {scored(seen, true, 0.5)}"


def report(job: Callable[[Path, Path], Iterator[str]], data: Path, folder: Path) -> None:
    clock, processor = time.perf_counter(), time.process_time()
    for step in job(data, folder):
        times = time.perf_counter() - clock, time.process_time() - processor
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
        print(f"| {step} | {times[0]:.1f} | {times[1]:.1f} | {peak:.2f} |", flush=True)
        clock, processor = time.perf_counter(), time.process_time()


if __name__ == "__main__":
    print("| Step | Seconds | Of the processor | Peak, GiB |\n|---|---|---|---|", flush=True)
    with tempfile.TemporaryDirectory() as temporary:
        os.environ["SCENETREE_CACHE"] = f"{temporary}/cache"
        (photos := Path(temporary, "photos")).mkdir()
        with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
            for each in (make_mosaics, teach, propose, find_like):
                pool.submit(report, each, Path(sys.argv[1]), photos).result()

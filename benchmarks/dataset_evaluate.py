"""Mask AP of a results file, beside pycocotools. Both start from files, in a new process.

python benchmarks/dataset_evaluate.py [--folder ANNOTATED_FOLDER ...]

The predictions are the true masks, moved and sometimes misnamed. Imports are not timed.
"""

import argparse
import contextlib
import io
import json
import multiprocessing
import shutil
import tempfile
import time
from importlib import import_module
from pathlib import Path

import numpy as np
from skimage.draw import ellipse

import scenetree as st

SHAPE = (480, 640)
# Images, classes, and for each image its regions, their largest radius and its predictions.
KINDS = {
    "small": (20, 5, 7, 100, 30),
    "usual": (200, 5, 7, 100, 30),
    "ten times": (2000, 5, 7, 100, 30),
    "like COCO": (1000, 80, 7, 100, 100),
    "cells": (100, 1, 100, 12, 100),
}


def make_folder(folder: Path, images: int, classes: int, regions: int, radius: int) -> None:
    random = np.random.default_rng(0)
    folder.mkdir()
    for number in range(images):
        scene = st.Scene(shape=SHAPE)
        for _ in range(regions):
            pixels = ellipse(*random.uniform(0, SHAPE), *random.uniform(5, radius, 2), SHAPE)
            scene.add(f"class {random.integers(classes)}", st.Mask.from_pixels(*pixels, SHAPE))
        scene.done = True
        scene.save(folder / f"{number}.png.scenetree.json")


def make_results(truth: Path, each_image: int | None) -> int:
    random, listed = np.random.default_rng(1), json.loads(truth.read_text())
    categories, by_image, results = [each["id"] for each in listed["categories"]], {}, []
    for each in listed["annotations"]:
        by_image.setdefault(each["image_id"], []).append(each)
    for id, own in by_image.items():
        masks = [st.Mask.from_coco(each["segmentation"]) for each in own]
        for number in range(each_image or 2 * len(own)):
            mask, round_ = masks[number % len(own)], number // len(own)
            corner = mask.box[:2] + random.normal(0, (0.03 + 0.2 * round_) * mask.area**0.5, 2)
            is_named = random.random() < 0.9 / (1 + round_)
            category = (
                own[number % len(own)]["category_id"] if is_named else random.choice(categories)
            )
            moved = st.Mask.from_crop(mask.crop(), corner, mask.shape)
            score = round(random.uniform(0.3, 1) / (1 + round_), 3)
            results += [
                {"image_id": id, "category_id": int(category)}
                | {"segmentation": moved.to_coco(), "score": score}
            ]
    truth.with_name("results.json").write_text(json.dumps(results))
    return len(results)


def ours(work: Path) -> tuple[list[float], list[float]]:
    """A first call; one after numba's loops have loaded; and that with every other score."""
    for module in ("pandas", "tqdm.auto", "scenetree.dataset.dataset", "scenetree.dataset.scoring"):
        import_module(module)
    from scenetree.formats import bulk

    times = []
    for _ in range(3):
        began = time.process_time()
        scores = st.Dataset(work / "photos").evaluate(work / "results.json", progress=False)
        figures = [*scores.coco.values()]
        times.append(time.process_time() - began)
        bulk.compiled.steps_until_worthwhile = 0
    _ = scores.by_class, scores.confusion
    return figures, [times[0], times[2], time.process_time() - began]


def theirs(work: Path) -> tuple[list[float], list[float]]:
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    began = time.process_time()
    with contextlib.redirect_stdout(io.StringIO()):
        truth = COCO(work / "truth.json")
        evaluation = COCOeval(truth, truth.loadRes(str(work / "results.json")), "segm")
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
    return evaluation.stats, [time.process_time() - began]


def compare(title: str, work: Path, each_image: int | None) -> None:
    report = st.Dataset(work / "photos").export(work / "truth.json", polygons=False, progress=False)
    count = make_results(work / "truth.json", each_image)
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        (own, times), (stats, (peer,)) = (pool.apply(job, [work]) for job in (ours, theirs))
    difference = np.abs(np.nan_to_num(own, nan=-1) - stats).max()
    print(
        f"{title:12}{report.images:7,}{report.regions:9,}{count:9,}{own[0]:7.3f}{difference:11.0e}"
        f"{peer:13.2f}" + "".join(f"{each:8.2f}{peer / each:6.1f}×" for each in times),
        flush=True,
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kinds", nargs="*", choices=KINDS, default=list(KINDS))
    parser.add_argument("--folder", nargs="+", type=Path, default=[])
    args = parser.parse_args()
    print(
        f"{'':12} images  regions  results     AP difference  pycocotools   ours  gain all scores"
    )
    for kind in [*args.kinds, *args.folder]:
        with tempfile.TemporaryDirectory() as temporary:
            work = Path(temporary)
            if kind in KINDS:
                make_folder(work / "photos", *KINDS[kind][:4])
                compare(kind, work, KINDS[kind][4])
            else:
                shutil.copytree(kind, work / "photos")
                compare(kind.parent.name, work, None)
    print("Times are seconds of processor.")

"""Time the scene model from Python, beside the same jobs done with pycocotools.

Usage: python -m benchmarks.editor_model
"""

import json
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from pycocotools import mask as coco

import scenetree as st
from benchmarks.editor_scenes import SIZES, make_folder
from scenetree.scene.native import SUFFIX


def median_ms(job, prepare=lambda: None, repeats=5):
    times = []
    for _ in range(repeats):
        given = prepare()
        started = time.perf_counter()
        job(given)
        times.append(time.perf_counter() - started)
    return 1000 * float(np.median(times))


def never_encoded(scene):
    """A copy whose masks have not been written before, which is the slow case for saving."""
    twin = scene.copy()
    for region in twin.regions:
        twin.tree.update(region.id, mask=st.Mask(region.extent.edges, scene.shape))
    return twin


def render_with_pycocotools(path):
    content = json.loads(path.read_bytes())
    labels = np.zeros((content["image"]["height"], content["image"]["width"]), np.int32, "F")
    for region in content["regions"]:
        left, top, width, height = coco.toBbox(region["mask"]).astype(int)
        box = np.s_[top : top + height, left : left + width]
        labels[box][coco.decode(region["mask"])[box].view(bool)] = region["id"]


def measure(folder):
    path = folder / f"0.jpg{SUFFIX}"
    scene = st.load(path)
    out = folder / "out.json"
    return {
        "load": median_ms(lambda _: st.load(path)),
        "render()": median_ms(lambda twin: twin.render(), scene.copy),
        "save, every mask new": median_ms(lambda new: new.save(out), lambda: never_encoded(scene)),
        "save, after an edit": median_ms(lambda _: scene.save(out)),
        "boundary_levels()": median_ms(lambda twin: twin.boundary_levels(), scene.copy),
        "to_dataframe()": median_ms(lambda twin: twin.to_dataframe(), scene.copy),
        "load and render": median_ms(lambda _: st.load(path).render()),
        "  the same with pycocotools": median_ms(
            lambda _: render_with_pycocotools(path), repeats=1
        ),
    }


def bulk_edits(count):
    """Batches of one edit for each region, on 12 megapixels."""
    shape, square = (3000, 4000), np.ones((20, 20), bool)
    masks = [st.Mask.from_crop(square, divmod(n, 120) * np.array(30), shape) for n in range(count)]

    def batch(scene, edit, items):
        with scene.batch():
            for item in items:
                edit(scene, item)

    def add(scene):
        batch(scene, lambda scene, mask: scene.add("window", mask), masks)

    add(full := st.Scene(shape=shape))
    jobs = {
        "rename each": lambda s: batch(s, lambda scene, r: scene.rename(r, "door"), s.regions),
        "remove each": lambda s: batch(s, st.Scene.remove, s.regions),
        "shift all": lambda s: s.shift(s.regions, 1, 1),
        "grow all": lambda s: s.grow(s.regions),
    }
    times = {name: median_ms(job, full.copy, repeats=3) for name, job in jobs.items()}
    return {"add each": median_ms(add, lambda: st.Scene(shape=shape), repeats=3), **times}


def import_ms(statement):
    code = f"import time; t = time.perf_counter(); {statement}; print(time.perf_counter() - t)"
    runs = [subprocess.check_output([sys.executable, "-c", code]) for _ in range(3)]
    return 1000 * float(np.median([float(run) for run in runs]))


def main():
    warnings.simplefilter("ignore", DeprecationWarning)
    results = {}
    with tempfile.TemporaryDirectory() as temporary:
        for size in SIZES:
            make_folder(Path(temporary, size), size, images=1, seed=1)
            results[size] = measure(Path(temporary, size))
    print(f"{'ms':32}{'usual':>14}{'large':>14}")
    for job in results["large"]:
        print(f"{job:32}{results['usual'][job]:14.1f}{results['large'][job]:14.1f}")
    few, many = bulk_edits(200), bulk_edits(2000)
    for job in few:
        print(f"{f'{job}, of 200 and 2,000':32}{few[job]:14.1f}{many[job]:14.1f}")
    for statement in ("import scenetree", "from scenetree import Scene"):
        print(f"{statement:32}{import_ms(statement):14.1f}")
    bundle = Path(st.__file__).with_name("widgets") / "static"
    print(f"{'bundle, kB':32}{sum(file.stat().st_size for file in bundle.iterdir()) / 1e3:14.1f}")


if __name__ == "__main__":
    main()

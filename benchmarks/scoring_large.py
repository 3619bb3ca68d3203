"""Time and peak memory of the command on one 12-megapixel image.

    python benchmarks/scoring_large.py DATA [CASE ...] [--tolerance SHARE ...]

The cases are made from one BSDS500 test image. "enlarged" has the few, long boundaries of a real
large photo. "tiled" repeats the image 9 × 9 times, which gives 9 times as much boundary at the same
tolerance, and is far harder. "soft" is the gradient of the enlarged photo. With "-1" there is one
annotator; otherwise five.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import io, ndimage

from scenetree.bench.boundaries.planes import thin
from scenetree.bench.boundaries.truths import label_boundaries

CASES = ["enlarged-1", "enlarged", "soft-1", "soft", "tiled-1", "tiled"]
SIZE = 4240, 2830


def enlarged(values: np.ndarray) -> np.ndarray:
    return np.asarray(Image.fromarray(values).resize(SIZE, Image.Resampling.NEAREST))


def write_case(case: str, name: str, bsds: Path, folder: Path) -> None:
    kind, _, annotators = case.partition("-")
    ucm = io.loadmat(bsds / f"ucm2/test/{name}.mat")["ucm2"][2::2, 2::2].astype(np.float32)
    people = io.loadmat(bsds / f"data/groundTruth/test/{name}.mat")["groundTruth"][0]
    people = people[: int(annotators or 5)]
    if kind == "tiled":
        strength = np.tile(ucm, (9, 9))
        truths = [np.tile(person["Boundaries"].item(), (9, 9)) for person in people]
    else:
        strength = enlarged(ucm)
        truths = [thin(label_boundaries(enlarged(each["Segmentation"].item()))) for each in people]
    if kind == "soft":
        photo = Image.open(bsds / f"data/images/test/{name}.jpg").convert("L").resize(SIZE)
        gradient = ndimage.gaussian_gradient_magnitude(np.asarray(photo, np.float32), 3)
        strength = np.minimum(gradient / np.quantile(gradient, 0.999), 1)
    Image.fromarray(np.rint(255 * strength).astype(np.uint8)).save(folder / "map.png")
    cells = np.array([{"Boundaries": truth.astype(np.uint8)} for truth in truths])
    io.savemat(folder / "truth.mat", {"groundTruth": cells}, do_compression=True)


def measure(folder: Path, tolerance: str) -> str:
    command = [sys.executable, "-m", "scenetree", "bench", "map.png", "truth.mat", "-q"]
    start = time.perf_counter()
    process = subprocess.Popen(
        [*command, "--tolerance", tolerance], cwd=folder, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0
    seconds, processor = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    return f"{seconds:5.1f} s ({processor:.1f} s of CPU), {usage.ru_maxrss / 1024:.0f} MB"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cases", nargs="*", default=CASES)
    parser.add_argument("--image", default="100039")
    parser.add_argument("--tolerance", nargs="+", default=["0.0075"])
    args = parser.parse_args()
    for case in args.cases:
        with tempfile.TemporaryDirectory() as scratch:
            # In another process, since a child starts with its parent's peak memory.
            with ProcessPoolExecutor(1) as pool:
                bsds = args.data / "bsds500"
                pool.submit(write_case, case, args.image, bsds, Path(scratch)).result()
            for tolerance in args.tolerance:
                print(f"{case:11}{tolerance:9}{measure(Path(scratch), tolerance)}", flush=True)

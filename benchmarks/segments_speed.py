"""Time and memory of segmenting, beside scikit-image's superpixels.

    python benchmarks/segments_speed.py DATA [--huge]

DATA holds bsds500/ and ade20k/. The large photos are tiled from the ADE20K ones, so that they are
sharp at every pixel.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image
from skimage.segmentation import felzenszwalb, slic

import scenetree as st

# Linux counts the peak from the start of this process, and not from its parent's.
COLD = """
import re, sys, time
start = time.perf_counter()
import scenetree
leaves = scenetree.segment(sys.argv[1]).leaf_count
seconds = time.perf_counter() - start
peak = int(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]) / 1024
print(f"{seconds:.2f} s, peak {peak:.0f} MB, {leaves:,} leaves")
"""


def seconds(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def tiled(photo, height, width):
    return np.pad(photo, ((0, height - len(photo)), (0, width - photo.shape[1]), (0, 0)), "wrap")


def compare(title, images):
    methods = {
        "network": st.segment,
        "gradient": lambda image: st.segment(image, detector="gradient"),
        "SLIC": lambda image: slic(image, n_segments=2000),
        "Felzenszwalb": lambda image: felzenszwalb(image, scale=300, min_size=50),
    }
    for name, method in methods.items():
        method(images[0][:64, :64])
        median = statistics.median(seconds(method, image) for image in images)
        print(f"{title}, {name}: {median:.3f} s")


def command(images, out):
    arguments = [sys.executable, "-m", "scenetree", "segment", images, "--out", out, "--quiet"]
    return seconds(subprocess.run, arguments, check=True, stdout=subprocess.DEVNULL)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--huge", action="store_true", help="also time 100 megapixels")
    args = parser.parse_args()
    folder = args.data / "bsds500" / "data" / "images" / "test"
    compare("481 × 321", [st.read_image(path) for path in sorted(folder.glob("*.jpg"))[:15]])
    street = st.read_image(sorted((args.data / "ade20k").glob("*.jpg"))[-1])
    large = tiled(street, 3000, 4000)
    compare("12 MP", [large])
    for height, width in ((150, 200), (600, 800)):
        box = (700, 900, 700 + height, 900 + width)
        print(f"window of {width} × {height}: {seconds(st.segment, large, box=box):.3f} s")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for size in [(3000, 4000), (8200, 12200)][: 1 + args.huge]:
            path = scratch / f"{size[0]}.jpg"
            Image.fromarray(tiled(street, *size)).save(path, quality=92)
            print(f"{size[1]} × {size[0]} JPEG in a new process:", end=" ", flush=True)
            subprocess.run([sys.executable, "-c", COLD, path], check=True)
        print(f"command, one 12 MP JPEG: {command(scratch / '3000.jpg', scratch / 'a'):.2f} s")
        print(f"command, 200 small JPEGs: {command(folder, scratch / 'b'):.2f} s")


if __name__ == "__main__":
    main()

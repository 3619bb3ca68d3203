"""The table, renaming and checking, on a folder of 1,000 and of 10,000 images of ten regions.

python benchmarks/dataset_folder.py
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from formats_inputs import make_coco
from formats_timing import HEADER, timed

import scenetree as st

# Each runs in a fresh Python, and is timed from just after `import scenetree`.
CELLS = {
    "regions table, nothing cached": "st.Dataset(folder).regions",
    "regions table, in a new kernel": "st.Dataset(folder).regions",
    "regions table, after an edit": "data[0].rename(1, 'x'); data.regions",
    "query": "data.find('class 7').query('hidden > 0.5')",
    "len(data) and data[i], 100 times": "data.names; [(len(data), data[i]) for i in range(100)]",
    "st.annotate, imports included": "st.annotate(folder)",
    "rename a label that an eighth of the images have": "data.rename('class 7', 'seven')",
}
WARM = "data = st.Dataset(folder); data.regions"
CELL = """
import os, sys, time, scenetree as st
folder = sys.argv[1]
{setup}
started, cpu = time.perf_counter(), sum(os.times()[:4])
{cell}
print(f"{{time.perf_counter() - started:8.2f}}{{sum(os.times()[:4]) - cpu:8.2f}}", flush=True)
os._exit(0)
"""


def measure(images: int, folder: Path) -> None:
    file, photos = make_coco(folder, 10 * images, seed=images), folder / "images" / "train"
    st.Dataset(photos).import_from(file, done=True, progress=False)
    print(f"\n{images:,} images\n{HEADER}")
    for title, cell in CELLS.items():
        code = CELL.format(setup=WARM if cell.startswith("data") else "", cell=cell)
        print(f"{title:58}", end="", flush=True)
        subprocess.run([sys.executable, "-c", code, photos], check=True, stderr=subprocess.DEVNULL)
    timed("scenetree check", sys.executable, "-m", "scenetree", "check", photos, "-q")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[1000, 10_000])
    args = parser.parse_args()
    for size in args.sizes:
        with tempfile.TemporaryDirectory() as temporary:
            os.environ["SCENETREE_CACHE"] = temporary
            measure(size, Path(temporary))

"""Every writable format in and out, beside a peer where one has the format.

python benchmarks/formats_each.py --peers PYTHON_WITH_DATUMARO_AND_SUPERVISION
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from formats_coco import LARGEST_FOR_SUPERVISION, PEERS
from formats_inputs import make_coco
from formats_timing import HEADER, timed

import scenetree as st

READ = (
    "import sys, scenetree as st; print(sum(len(s.regions) for s in st.formats.read(sys.argv[1])))"
)
IN_DATUMARO = {"coco-panoptic": "coco_panoptic", "cvat": "cvat", "voc": "voc_segmentation"}


def compare(images: int, formats: list[str], folder: Path, peers: str | None) -> None:
    (own := folder / "own").mkdir()
    source = make_coco(folder / "source", 10 * images, seed=images + 1)
    st.Dataset(own).import_from(source, done=True, progress=False)
    command = [sys.executable, "-m", "scenetree"]
    print(f"\n{images:,} images\n{HEADER}")
    for format in formats:
        out = folder / format
        timed(f"{format}: scenetree export", *command, "export", own, out, "--format", format, "-q")
        timed(f"{format}: scenetree import", *command, "import", out, f"{out}-back", "-q")
        timed(f"{format}: a loop over read", sys.executable, "-c", READ, out)
        for job in ("import", "export") if peers and format in IN_DATUMARO else ():
            # Datumaro 1.13 fails on writing panoptic ids above 255.
            if (job, format) == ("export", "coco-panoptic"):
                continue
            arguments = [f"datumaro_{job}", out, f"{out}-peer", IN_DATUMARO[format]]
            timed(f"{format}: datumaro {job}", peers, "-W", "ignore", PEERS, *arguments)
        if peers and format == "yolo" and 10 * images <= LARGEST_FOR_SUPERVISION:
            arguments = ["supervision_convert", folder / "source", f"{out}-peer", format]
            timed("yolo: supervision export, from COCO", peers, "-W", "ignore", PEERS, *arguments)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", metavar="PYTHON")
    parser.add_argument("--sizes", type=int, nargs="+", default=[200, 2000], help="in images")
    parser.add_argument("--formats", nargs="+", default=st.formats.WRITABLE)
    args = parser.parse_args()
    for size in args.sizes:
        with tempfile.TemporaryDirectory() as temporary:
            os.environ["SCENETREE_CACHE"] = temporary
            compare(size, args.formats, Path(temporary), args.peers)

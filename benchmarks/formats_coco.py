"""COCO in and out, beside Datumaro and supervision.

python benchmarks/formats_coco.py --peers PYTHON_WITH_DATUMARO_AND_SUPERVISION
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from formats_inputs import make_coco
from formats_timing import HEADER, timed

CONVERT = "import sys, scenetree as st; st.formats.write(st.formats.read(sys.argv[1]), sys.argv[2])"
PEERS = Path(__file__).with_name("formats_peers.py")
LARGEST_FOR_SUPERVISION = 10_000
JOBS = [
    "datumaro_convert",
    "datumaro_convert_to_masks",
    "datumaro_import",
    "datumaro_export",
    "supervision_convert",
]


def compare(annotations: int, folder: Path, peers: str | None, jobs: list[str]) -> None:
    source, out = folder / "source", folder / "out"
    file = make_coco(source, annotations, seed=annotations)
    out.mkdir()
    command = [sys.executable, "-m", "scenetree"]
    print(f"\n{annotations:,} annotations on {annotations // 10:,} images\n{HEADER}")
    timed("scenetree convert", sys.executable, "-c", CONVERT, file, out / "converted.json")
    timed("scenetree import", *command, "import", file, out / "own", "--done", "-q")
    timed("scenetree export", *command, "export", out / "own", out / "exported.json", "-q")
    for job in jobs if peers else []:
        if job == "supervision_convert" and annotations > LARGEST_FOR_SUPERVISION:
            continue
        timed(job.replace("_", " "), peers, "-W", "ignore", PEERS, job, source, out / "peer")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", metavar="PYTHON")
    parser.add_argument("--sizes", type=int, nargs="+", default=[100, 10_000, 100_000])
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=JOBS, help="of the peers")
    args = parser.parse_args()
    for size in args.sizes:
        with tempfile.TemporaryDirectory() as temporary:
            os.environ["SCENETREE_CACHE"] = temporary
            compare(size, Path(temporary), args.peers, args.jobs)

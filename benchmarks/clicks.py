"""Clicks to outline a BSDS500 region, with each tool and with its peers.

python benchmarks/clicks.py DATA [--split val] [--every 8] [--encodings FOLDER]

DATA holds bsds500/ in its upstream layout. Clicks are counted to IoU 0.9, and capped at 20.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from clicks_encodings import stored_encoding
from skimage.segmentation import felzenszwalb, slic
from tqdm import tqdm

import scenetree as st
from scenetree.bench.annotator import Attempt, Effort, simulate, target_regions
from scenetree.formats.bsds import read_annotations, read_prediction
from scenetree.segmentation.prompts import ClickTool

SCALES = (0.05, 0.1, 0.15, 0.2, 0.3, 0.4)


def methods(image: np.ndarray, ucm_file: Path, encoding) -> Iterator[tuple[str, dict]]:
    """Each row's name and the annotator's arguments. Of rows with one name, the best is shown."""
    flat = st.Hierarchy.from_labels
    yield "SLIC, 200 segments", {"hierarchy": flat(slic(image, 200)), "scale": 0}
    for scale in (100, 300, 1000):
        segments = flat(felzenszwalb(image, scale, 0.8, 50))
        yield "Felzenszwalb, best single scale", {"hierarchy": segments, "scale": 0}
    ours = st.segment(image)
    hierarchies = {"Gradient": st.segment(image, detector="gradient"), "Default detector": ours}
    if ucm_file.exists():
        hierarchies = {"gPb-UCM": st.Hierarchy.from_ucm(read_prediction(ucm_file))} | hierarchies
    for name, hierarchy in hierarchies.items():
        for scale in SCALES:
            yield f"{name}, best single scale", {"hierarchy": hierarchy, "scale": scale}
        yield f"{name}, any scale", {"hierarchy": hierarchy}
    plain, fitted = ClickTool(encoding), ClickTool(encoding, ours)
    yield "SAM unfitted, first answer", {"tool": plain, "step": False}
    yield "SAM unfitted, stepping", {"tool": plain}
    yield "Click tool, first answer", {"tool": fitted, "step": False}
    yield "Click tool, stepping", {"tool": fitted}
    yield "Both tools, first answer", {"hierarchy": ours, "tool": fitted, "step": False}
    yield "Both tools, stepping", {"hierarchy": ours, "tool": fitted}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["val", "test"], default="test")
    parser.add_argument("--every", type=int, default=8, help="take every nth image by name")
    parser.add_argument("--encodings", type=Path, help="keep SAM's encodings here between runs")
    args = parser.parse_args()
    bsds = args.data / "bsds500"
    attempts: dict[tuple[str, int], list[Attempt]] = defaultdict(list)
    photos = sorted((bsds / "data/images" / args.split).glob("*.jpg"))[:: args.every]
    for photo in tqdm(photos, disable=None):
        image, file = st.read_image(photo), Path(args.split, f"{photo.stem}.mat")
        truths = target_regions(read_annotations(bsds / "data/groundTruth" / file)[0].segmentation)
        encoding = stored_encoding(image, photo.stem, args.encodings)
        for row, (name, tools) in enumerate(methods(image, bsds / "ucm2" / file, encoding)):
            attempts[name, row] += [simulate(truth, **tools) for truth in truths]

    rows = defaultdict(list)
    for (name, _), tried in attempts.items():
        rows[name].append(tried)
    print(f"{len(tried)} regions in {len(photos)} {args.split} images\n")
    print("| Tool | Clicks | ± | Changes of scale | Never reached |\n|---|---|---|---|---|")
    for name, settings in rows.items():
        best = min(settings, key=Effort.of)
        clicks, changes, never = Effort.of(best)
        error = np.std([attempt.clicks for attempt in best]) / len(best) ** 0.5
        print(f"| {name} | {clicks:.2f} | {error:.2f} | {changes:.1f} | {never:.1%} |")


if __name__ == "__main__":
    main()

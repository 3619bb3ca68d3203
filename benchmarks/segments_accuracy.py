"""Boundary scores, covering and snapping clicks on BSDS500, beside other segmenters.

    python benchmarks/segments_accuracy.py DATA [--split val] [--only network gradient]

DATA holds bsds500/. Clicks are counted on up to four regions of each image's first segmentation;
"1 in 8" is the same on every eighth image by name.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import loadmat
from skimage.segmentation import felzenszwalb, slic

import scenetree as st
from scenetree.bench.annotator import Effort, simulate, target_regions


def hierarchy_method(make):
    """A method gives what is scored, and what the brush snaps to."""
    return lambda path: (hierarchy := make(path), hierarchy)


def flat_method(make, settings, brush_setting):
    """Scored at its best setting. The brush gets one label map, as in other annotation tools."""

    def method(path):
        image = st.read_image(path)
        maps = [make(image, setting) for setting in settings]
        return maps, st.Hierarchy.from_labels(maps[settings.index(brush_setting)])

    return method


def published_ucm(path):
    ucm = loadmat(path.parents[3] / "ucm2" / "test" / f"{path.stem}.mat")["ucm2"]
    return st.Hierarchy.from_ucm(ucm)


METHODS = {
    "network": hierarchy_method(st.segment),
    "gradient": hierarchy_method(lambda path: st.segment(path, detector="gradient")),
    "gPb-UCM": hierarchy_method(published_ucm),
    "Felzenszwalb": flat_method(
        lambda image, scale: felzenszwalb(image, scale, min_size=50), [300, 600, 1200], 300
    ),
    "SLIC": flat_method(slic, [10, 30, 200], 200),
}


def measure(method, photos, truths):
    predictions, attempts = [], []
    for photo, truth in zip(photos, truths, strict=True):
        prediction, hierarchy = method(photo)
        predictions.append(prediction)
        first = loadmat(truth)["groundTruth"][0, 0]["Segmentation"][0, 0]
        attempts.append([simulate(region, hierarchy) for region in target_regions(first)])
    report = st.bench.evaluate(predictions, truths, progress=False)
    effort = Effort.of(attempt for image in attempts for attempt in image)
    return {
        "ODS": report.ods,
        "OIS": report.ois,
        "AP": report.ap,
        "threshold": report.threshold,
        "covering": report.covering,
        "regions": sum(map(len, attempts)),
        "clicks": effort.clicks,
        "scale changes": effort.scale_changes,
        "never": effort.never,
        "clicks, 1 in 8": np.mean([each.clicks for image in attempts[::8] for each in image]),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["val", "test"], default="test")
    parser.add_argument("--only", nargs="+", choices=METHODS, default=list(METHODS))
    args = parser.parse_args()
    bsds = args.data / "bsds500" / "data"
    photos = sorted((bsds / "images" / args.split).glob("*.jpg"))
    truths = [bsds / "groundTruth" / args.split / f"{photo.stem}.mat" for photo in photos]
    # gPb-UCM's output is published for the test split only.
    names = [name for name in args.only if name != "gPb-UCM" or args.split == "test"]
    rows = {name: measure(METHODS[name], photos, truths) for name in names}
    print(pd.DataFrame(rows).T.round(4).to_string())


if __name__ == "__main__":
    main()

"""Snapping to the objects and parts of large photos, with and without zooming in.

    python benchmarks/segments_large.py DATA

DATA holds ade20k/. Its outlines are rough polygons, so clicks are counted up to an IoU of 0.8.
"""

import argparse
from pathlib import Path

import pandas as pd

import scenetree as st
from scenetree.bench.annotator import simulate

LEAST_AREA = 150
LEAST_VIEW = 120


def view_around(mask):
    """The box that someone would zoom to: twice the region's size."""
    top, left, bottom, right = mask.box
    rise = max(bottom - top, right - left, LEAST_VIEW / 2) / 2
    return top - rise, left - rise, bottom + rise, right + rise


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--every", type=int, default=1, help="use every n-th region")
    args = parser.parse_args()
    rows = []
    for scene in st.formats.read(args.data / "ade20k"):
        whole = st.segment(scene.image)
        seen = [region for region in scene.regions if region.extent.area >= LEAST_AREA]
        for region in seen[:: args.every]:
            box = view_around(region.extent)
            views = {"whole image": whole, "zoomed in": st.segment(scene.image, box=box)}
            if region.parent:
                views["zoomed in, within the parent"] = st.segment(
                    scene.image, box=box, within=region.parent.extent
                )
            for view, hierarchy in views.items():
                top, left, bottom, right = hierarchy.box
                attempt = simulate(region.mask[top:bottom, left:right], hierarchy, goal=0.8)
                kind = "parts" if region.parent else "objects"
                first = attempt.ious[0] if attempt.ious else 0
                rows.append((kind, view, 1, first, attempt.clicks, not attempt.reached))
    table = pd.DataFrame(rows, columns=["kind", "view", "count", "first IoU", "clicks", "never"])
    groups = table.groupby(["kind", "view"])
    print(groups.mean().assign(count=groups.size()).round(2).to_string())


if __name__ == "__main__":
    main()

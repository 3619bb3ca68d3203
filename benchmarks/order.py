"""Whether objects come out before their parts, on Pascal-Part.

python benchmarks/order.py DATA

DATA holds pascal-part/, with each photo beside its annotation.
"""

import argparse
from collections import defaultdict
from pathlib import Path

from tqdm import tqdm

import scenetree as st
from scenetree.segmentation.cache import cached_encoding
from scenetree.segmentation.objects import objects_first


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    args = parser.parse_args()
    scenes = list(st.formats.read(args.data / "pascal-part"))
    hierarchies = defaultdict(list)
    for scene in tqdm(scenes, disable=None):
        encoding = cached_encoding(scene.image)
        default = st.segment(scene.image)
        hierarchies["Gradient"].append(st.segment(scene.image, detector="gradient"))
        hierarchies["Default"].append(default)
        hierarchies["Objects first"].append(objects_first(default, encoding))

    reports = {
        name: st.bench.evaluate(each, scenes, regions=False) for name, each in hierarchies.items()
    }
    print("| Hierarchy | Order | ODS | Object recall at 0.01 | Part recall at 0.01 |")
    print("|---|---|---|---|---|")
    for name, report in reports.items():
        lowest = report.curve.iloc[0]
        scores = (report.order, report.ods, lowest["level 1"], lowest["level 2"])
        print(f"| {name} |", " | ".join(f"{score:.3f}" for score in scores), "|")
    print("\nObjects first, less the default:")
    print(reports["Objects first"].bootstrap(against=reports["Default"]))


if __name__ == "__main__":
    main()

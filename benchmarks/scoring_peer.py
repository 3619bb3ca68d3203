"""Time boundary scoring beside pyEdgeEval, on one core and in one run.

    python benchmarks/scoring_peer.py DATA [--images N]

Needs pyEdgeEval and OpenCV, which scenetree does not depend on. Both tools get the same arrays, 99
thresholds and thinning at each. The soft maps are the photos' gradient magnitudes. Times are CPU
times, after one call that loads scenetree's compiled code.
"""

import argparse
import time
from pathlib import Path

import numpy as np
from pyEdgeEval.common.binary_label import evaluate_boundaries_threshold_multiple_gts
from scipy import io, ndimage

import scenetree as st
from scenetree.formats.bsds import read_annotations


def soft_edges(path: Path) -> np.ndarray:
    gradient = ndimage.gaussian_gradient_magnitude(st.read_image(path).mean(axis=2), 2)
    return np.minimum(gradient / np.quantile(gradient, 0.999), 1)


def race(strength: np.ndarray, truths: list[np.ndarray]) -> tuple[float, float, float]:
    """Our seconds, the peer's seconds, and the largest difference in recall."""
    start = time.process_time()
    recall = st.bench.evaluate([strength], [truths], progress=False).counts.recall
    middle = time.process_time()
    recalled, true, _, _ = evaluate_boundaries_threshold_multiple_gts(
        np.arange(1, 100) / 100, strength, truths, max_dist=0.0075, apply_thinning=True
    )
    return middle - start, time.process_time() - middle, np.abs(recall - recalled / true).max()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--images", type=int, default=3)
    args = parser.parse_args()
    bsds = args.data / "bsds500"
    names = sorted(path.stem for path in (bsds / "ucm2/test").iterdir())
    names = np.random.default_rng(0).choice(names, args.images, replace=False)
    st.bench.evaluate([np.eye(9)], [[np.eye(9, dtype=bool)]])
    makers = {
        "UCM": lambda name: io.loadmat(bsds / f"ucm2/test/{name}.mat")["ucm2"][2::2, 2::2].copy(),
        "soft": lambda name: soft_edges(bsds / f"data/images/test/{name}.jpg"),
    }
    for kind, make in makers.items():
        totals = np.zeros(2)
        for name in names:
            people = read_annotations(bsds / f"data/groundTruth/test/{name}.mat")
            ours, theirs, gap = race(make(name), [person.boundaries.copy() for person in people])
            totals += ours, theirs
            print(f"{kind} {name}: {ours:.3f} s, peer {theirs:.1f} s, recall within {gap:.4f}")
        print(f"{kind}: {totals[1] / totals[0]:.0f} times as fast", flush=True)

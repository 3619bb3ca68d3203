"""gPb-UCM's published scores. benchmarks/scoring.py checks the whole data sets."""

import numpy as np
import pytest

from scenetree.bench import evaluate


@pytest.mark.parametrize(
    ("folder", "results"), [("ucm2", "test_1"), ("png", "test_2"), ("segs", "test_4")]
)
def test_the_benchmarks_own_check_set(data, folder, results):
    five = data / "bsds500" / "five-images"
    report = evaluate(five / folder, five / "groundTruth", thresholds=5)
    published = np.loadtxt(five / results / "eval_bdry.txt")[[3, 6, 7]]
    assert [report.ods, report.ois, report.ap] == pytest.approx(published, abs=0.001)
    if folder != "png":
        covering = np.loadtxt(five / results / "eval_cover.txt")[1:3]
        others = np.loadtxt(five / results / "eval_RI_VOI.txt")[[1, 2, 4, 5]]
        scores = [report.scores[a + b] for a in ("covering", "rand", "voi") for b in ("", "_ois")]
        assert scores == pytest.approx([*covering, *others], abs=1e-5)


def test_the_papers_portrait(data):
    folder = data / "shore" / "portrait"
    report = evaluate(folder, folder)
    assert (report.ods, report.threshold) == pytest.approx((0.8438, 0.35), abs=0.001)
    assert report.levels["pixels"][["figure/ground", "object/part"]].tolist() == [3044, 682]

"""Check the scores against the published ones, and time the whole command.

    python benchmarks/scoring.py DATA

DATA holds bsds500/ in the upstream layout and shore/shore.tar.xz.
"""

import argparse
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from scenetree.bench import Report


def run_command(title: str, folders: tuple[Path, Path], saved: Path, *options: str) -> Report:
    command = [sys.executable, "-m", "scenetree", "bench", *folders, "-q", "--save", saved]
    seconds, before = [], os.times()
    for _ in range(3):
        start = time.perf_counter()
        subprocess.run([*command, *options], check=True, capture_output=True)
        seconds.append(time.perf_counter() - start)
    processor = (sum(os.times()[2:4]) - sum(before[2:4])) / len(seconds)
    times = ", ".join(f"{each:.1f}" for each in seconds)
    print(f"\n{title}: {times} s, with {processor:.1f} s of CPU each")
    return Report.load(saved)


def compare(report: Report, scores: dict[str, float], curves: dict[str, np.ndarray]) -> None:
    for name, published in scores.items():
        print(f"  {name:14}{report.scores[name]:.4f}, published {published:.4f}")
    for name, published in curves.items():
        gap = np.abs(report.curve[name] - published).max()
        print(f"  {name:14}differs by at most {gap:.5f} along the curve")


def check_bsds(data: Path, scratch: Path) -> None:
    folders = data / "ucm2/test", data / "data/groundTruth/test"
    run_command("BSDS500 test, boundaries", folders, scratch / "bsds.json", "--no-regions")
    report = run_command("BSDS500 test, with regions", folders, scratch / "bsds.json")
    tables = {path.stem: np.loadtxt(path).T for path in (data / "ucm2/test_eval").iterdir()}
    scores = {
        **dict(zip(["ods", "ois", "ap"], tables["eval_bdry"][[3, 6, 7]], strict=True)),
        **dict(zip(["covering", "covering_ois"], tables["eval_cover"][1:3], strict=True)),
        **dict(zip(["rand", "rand_ois"], tables["eval_RI_VOI"][1:3], strict=True)),
        **dict(zip(["voi", "voi_ois"], tables["eval_RI_VOI"][4:6], strict=True)),
    }
    curves = {
        **dict(zip(["recall", "precision", "f"], tables["eval_bdry_thr"][1:], strict=True)),
        **dict(zip(["rand", "voi"], tables["eval_RI_VOI_thr"][1:], strict=True)),
        "covering": tables["eval_cover_th"][1],
    }
    compare(report, scores, curves)


def check_shore(archive: Path, scratch: Path) -> None:
    with tarfile.open(archive) as packed:
        packed.extractall(scratch, filter="data")
    shore = scratch / "shore"
    report = run_command("Shore", (shore / "ucm", shore / "groundtruth"), scratch / "shore.json")
    for name, part in (("all", report), ("portrait", report.subset("portrait*"))):
        variables = loadmat(shore / f"bench_stats/{name}.mat", simplify_cells=True)
        (published,) = (value for value in variables.values() if isinstance(value, dict))
        scores = {"ods": "bestF", "precision": "bestP", "recall": "bestR"}
        curves = {"precision": published["P"], "recall": published["R"]}
        for level, pixels in enumerate(published["gt_num_level"]):
            if pixels > 10_000:
                curves[f"level {level + 1}"] = published["R_cnt_level"][:, level] / pixels
        for kind, key in (("figure/ground", "fg"), ("object/part", "op")):
            curves[kind] = published[f"R_cnt_bdry_{key}"] / published[f"gt_num_bdry_{key}"]
        print(f"{name}: order {part.order:.4f}")
        compare(part, {score: published[key] for score, key in scores.items()}, curves)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    with tempfile.TemporaryDirectory() as scratch:
        check_bsds(data / "bsds500", Path(scratch))
        check_shore(data / "shore/shore.tar.xz", Path(scratch))

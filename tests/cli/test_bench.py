import json

import numpy as np
import pytest

from scenetree.bench import Report, evaluate
from scenetree.bench.boundaries import evaluation
from scenetree.cli import main
from tests.bench.scenes import car_scene, save_folders


@pytest.fixture
def folders(tmp_path):
    return save_folders(tmp_path)


@pytest.fixture
def bench(folders, capsys):
    def bench(*options):
        return main(["bench", *map(str, [*folders, *options])]), *capsys.readouterr()

    return bench


@pytest.fixture
def scored(monkeypatch):
    """The names of the images that are really scored."""
    names, score_pair = [], evaluation.score_pair

    def spy(pair, **options):
        names.append(pair.name)
        return score_pair(pair, **options)

    monkeypatch.setattr(evaluation, "score_pair", spy)
    return names


def test_text_json_and_file_agree_with_python(bench, folders, tmp_path):
    report = evaluate(*folders)
    assert bench()[:2] == (0, f"{report}\n")
    printed = json.loads(bench("--json", "--save", tmp_path / "report.json")[1])
    assert printed == report.summary() == Report.load(tmp_path / "report.json").summary()
    assert {"images", "ods", "ois", "ap", "order"} <= printed.keys()
    assert json.loads(bench("--json", "--only", "car[12]")[1])["images"] == 2


def test_a_bad_image_fails_the_run_and_only_it_is_scored_again(bench, folders, scored, tmp_path):
    bad = folders[0] / "car1.npy"
    bad.write_bytes(b"damaged")
    status, printed, errors = bench("--save", tmp_path / "report.json")
    assert status == 1 and printed.startswith("INCOMPLETE: 1 of 3") and "car1.npy" in errors
    assert not (tmp_path / "report.json").exists()
    printed = json.loads(bench("--json")[1])
    assert "ods" not in printed and printed["incomplete"]["images"] == 2

    np.save(bad, car_scene().ucm())
    np.save(folders[0] / "car2.npy", car_scene(9).ucm())
    scored.clear()
    status, printed, _ = bench()
    assert sorted(scored) == ["car1", "car2"]
    assert (status, printed) == (0, f"{evaluate(*folders)}\n")


def test_an_interrupted_run_resumes(bench, scored, monkeypatch):
    spy = evaluation.score_pair

    def interrupted(pair, **options):
        if pair.name == "car2":
            raise KeyboardInterrupt
        return spy(pair, **options)

    with monkeypatch.context() as patch:
        patch.setattr(evaluation, "score_pair", interrupted)
        assert bench()[:2] == (130, "")
    scored.clear()
    assert bench()[0] == 0 and scored == ["car2"]
    assert bench()[0] == 0 and len(scored) == 4


def test_a_dask_cluster_gives_the_same_scores(bench):
    from distributed import LocalCluster

    local = {"host": "127.0.0.1", "dashboard_address": None, "protocol": "tcp"}
    with LocalCluster(n_workers=1, threads_per_worker=2, processes=False, **local) as cluster:
        assert bench("--json", "--scheduler", cluster.scheduler_address)[:2] == bench("--json")[:2]

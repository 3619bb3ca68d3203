"""import, export, check and prepare, on this machine and on a Dask cluster."""

import os
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from distributed import LocalCluster

import scenetree as st
from scenetree.cli import main
from scenetree.formats.reading.records import ImageRecord
from scenetree.formats.report import Report
from scenetree.formats.writing.export import Export
from scenetree.segmentation.cache import has_cached_segments
from tests.formats.scenes import files_in, street, street_folder

NAMES = [f"{number}.png" for number in range(8)]


@pytest.fixture
def run(capsys):
    def run(*arguments):
        status = main(list(map(str, arguments)))
        return status, *capsys.readouterr()

    return run


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster


def test_export_import_and_check(run, tmp_path):
    photos, out, back = tmp_path / "photos", tmp_path / "out", tmp_path / "back"
    street_folder(photos, "a.jpg", "b.jpg", "c.jpg")
    (photos / "b.jpg").write_text("no picture")

    status, said, errors = run("export", photos, out, "--format", "cvat", "--masks", "full")
    assert (status, errors.count("b.jpg")) == (1, 1)
    assert said.startswith("Exported 2 images, 8 regions, 1 failed\n  part relations left out: 4")
    assert run("import", out, back, "--nest") == (0, "Imported 2 images, 8 regions\n", "")
    assert len(st.Dataset(back).find("wheel", part_of="car")) == 4
    status, output, errors = run("check", back)
    assert (status, output.splitlines()[-1], errors) == (0, "2 images, no problems", "")
    assert run("check", photos)[0] == 1

    status, _, errors = run("export", back, tmp_path / "a.json")
    assert status == 1 and "--all" in errors
    assert run("export", back, tmp_path / "a.json", "--all")[0] == 0
    assert run("import", tmp_path / "absent", tmp_path / "new")[0] == 1
    assert not (tmp_path / "new").exists()


def test_prepare_fills_the_cache_and_resumes(tmp_path, monkeypatch):
    monkeypatch.setenv("SCENETREE_CACHE", str(tmp_path / "cache"))
    data = street_folder(tmp_path / "photos", "a.png", "b.png")
    data.folder.image_path("b.png").write_text("no picture")
    with ThreadPoolExecutor(1) as executor:
        assert data.prepare(executor=executor).summary() == "1 done, 1 failed"
        assert has_cached_segments(data.folder.image_path("a.png"))
        assert data.prepare(executor=executor).summary() == "0 done, 1 up to date, 1 failed"


def test_a_scheduler_without_dask_says_what_to_install(run, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, _, errors = run("check", tmp_path, "--scheduler", "anything")
    assert status == 1 and "scenetree[dask]" in errors


@pytest.mark.slow
def test_a_cluster_gives_the_same_results(run, tmp_path, cluster):
    photos, dask = tmp_path / "photos", ["--scheduler", cluster.scheduler_address]
    street_folder(photos, *NAMES)
    for place, options in (("here", []), ("there", dask)):
        assert run("export", photos, tmp_path / place / "out", "--val", 0.25, *options)[0] == 0
        assert run("import", tmp_path / place / "out", tmp_path / place / "in", *options)[0] == 0
    assert files_in(tmp_path / "here") == files_in(tmp_path / "there")
    assert run("check", photos, *dask)[0] == 0
    assert run("prepare", photos, "-q", *dask)[0] == 0


def test_a_killed_worker_changes_nothing(tmp_path, cluster):
    def read(may_die, name, _):
        if may_die and name == "3.png" and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return scene

    scene = street()
    with cluster.get_client() as client:
        for place, executor in (("here", None), ("there", client.get_executor(pure=False))):
            export = Export.checked(
                tmp_path / place, "voc", ["car", "wheel"], None, 2, False, False
            )
            records = [ImageRecord(name, partial(read, place == "there", name)) for name in NAMES]
            assert export.run(records, Report(), 0, 0, False, executor, False).images == 8
    assert (tmp_path / "died").exists()
    assert files_in(tmp_path / "here") == files_in(tmp_path / "there")

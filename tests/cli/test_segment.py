import os

import numpy as np
import pytest
from PIL import Image
from skimage.data import chelsea

import scenetree as st
from scenetree.cli import main

pytestmark = pytest.mark.slow


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "photos").mkdir()
    Image.fromarray(chelsea()[:60, :80]).save(tmp_path / "photos" / "cat.v2.JPG")
    return tmp_path / "photos"


def run(*arguments):
    return main(["segment", *map(str, arguments), "-q"])


def test_it_writes_the_ucm_and_resumes(photos, capsys):
    out = photos / "ucm"
    assert run(photos, "--out", out) == 0
    written = np.asarray(Image.open(out / "cat.v2.png")) / 255
    expected = st.segment(photos / "cat.v2.JPG").ucm()
    assert np.abs(written - expected).max() <= 1 / 255
    assert np.array_equal(written > 0, expected > 0)
    assert run(photos, "--out", out) == 0
    assert capsys.readouterr().out.splitlines() == ["1 done", "0 done, 1 up to date"]


def test_other_settings_write_again_and_bench_reads_it(photos, tmp_path):
    out = tmp_path / "ucm"
    run(photos, "--out", out)
    run(photos, "--out", out, "--double", "--detector", "gradient")
    assert Image.open(out / "cat.v2.png").size == (161, 121)
    truth = st.segment(photos / "cat.v2.JPG", detector="gradient").cut(0.2)
    report = st.bench.evaluate(out, {"cat.v2": [truth]}, progress=False)
    assert report.ods > 0.9
    assert report.covering > 0.99


@pytest.mark.slow
def test_subfolders_twins_and_a_damaged_file(photos, tmp_path, capsys):
    (photos / "day 2").mkdir()
    for name in ("a.jpg", "a.png"):
        Image.new("RGB", (9, 7)).save(photos / "day 2" / name)
    (photos / "broken.jpg").write_text("no picture")
    out = tmp_path / "ucm"
    assert run(photos, "--out", out) == 1
    written = sorted(path.relative_to(out).as_posix() for path in out.rglob("*.png"))
    assert written == ["cat.v2.png", "day 2/a.jpg.png", "day 2/a.png.png"]
    assert "broken.jpg" in capsys.readouterr().err


def test_an_earlier_runs_ucms_are_not_taken_for_photos(photos):
    for out in (photos / "first", photos / "second"):
        assert run(photos, "--out", out, "--detector", "gradient") == 0
        assert [path.name for path in out.rglob("*")] == ["cat.v2.png"]


def test_another_image_of_the_same_name_size_and_time_is_not_up_to_date(tmp_path):
    for camera, pixels in (("left", chelsea()[:40, :40]), ("right", chelsea()[100:140, 150:190])):
        frame = tmp_path / camera / "0001.bmp"
        frame.parent.mkdir()
        Image.fromarray(pixels).save(frame)
        os.utime(frame, (1e9, 1e9))
        assert run(frame.parent, "--out", tmp_path / "ucm", "--detector", "gradient") == 0
        written = np.asarray(Image.open(tmp_path / "ucm" / "0001.png"))
        assert np.array_equal(written > 0, st.segment(frame, detector="gradient").ucm() > 0)


def test_a_strangers_file_is_never_replaced(photos, tmp_path, capsys):
    Image.new("RGB", (9, 7)).save(tmp_path / "cat.v2.png")
    before = (tmp_path / "cat.v2.png").read_bytes()
    assert run(photos, "--out", tmp_path) == 1
    assert (tmp_path / "cat.v2.png").read_bytes() == before
    assert "left as it is" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("images", "out", "message"),
    [
        ("missing", "ucm", "does not exist"),
        ("photos", "photos", "another folder"),
        ("photos", "photos/cat.v2.JPG", "takes a folder"),
    ],
)
def test_bad_folders_are_refused(photos, tmp_path, capsys, images, out, message):
    assert run(tmp_path / images, "--out", tmp_path / out) == 1
    assert message in capsys.readouterr().err

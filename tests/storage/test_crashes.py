"""Real processes that are killed, race each other or may not write."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from PIL import Image

import scenetree as st
from scenetree.storage.folder import Folder
from tests import unprivileged
from tests.storage.kernels import photo_folder

pytestmark = pytest.mark.slow
OWN_FOLDERS = ("HOME", "SCENETREE_CACHE", "SCENETREE_UNSAVED", "NUMBA_CACHE_DIR")

# Each child edits without pause, and tells what is saved. Forking from one warm process makes
# 200 kills take seconds.
KILLER = """
import filelock, itertools, os, random, signal, sys, time
import scenetree as st
from scenetree.scene.native import Receipt
from scenetree.storage.folder import Folder

folder, chance, shown_as_saved = Folder(sys.argv[1]), random.Random(0), 0
st.Scene(folder.image_path("a.png")).save(folder.annotation_path("a.png"))

def edit_forever(page):
    def tell():
        if (saved := annotation.safe_receipts.get("browser", Receipt()).edit) > shown_as_saved:
            os.write(page, b"%d " % saved)

    annotation = folder.open("a.png")
    annotation.watchers.append(tell)
    scene = annotation.scene
    for number in itertools.count(annotation.receipts.get("browser", Receipt()).edit + 1):
        # Edit n paints pixel n. One in 50 also starts a region, which would show if done twice.
        with scene.batch():
            annotation.record("browser", Receipt(number))
            region = scene.add("") if number % 50 == 1 else scene.children[0]
            scene.paint(region, st.Mask([number - 1, number], scene.shape))
        time.sleep(0.001)

for _ in range(200):
    listen, page = os.pipe()
    if (child := os.fork()) == 0:
        edit_forever(page)
    os.close(page)
    with os.fdopen(listen, "rb", buffering=0) as pipe:
        heard = pipe.read(1)
        time.sleep(chance.uniform(0, 0.02))
        os.kill(child, signal.SIGKILL)
        assert os.waitpid(child, 0)[1] == signal.SIGKILL
        shown_as_saved = max(map(int, (heard + pipe.read()).split()))
    regions = st.load(folder.annotation_path("a.png")).regions
    runs = [region.extent.edges.tolist() for region in reversed(regions)]
    last = runs[-1][-1]
    assert last >= shown_as_saved
    assert runs == [[start, min(start + 50, last)] for start in range(0, last, 50)]
print(shown_as_saved)
"""
RACER = """
import sys
from scenetree.storage.folder import Folder

annotation = Folder(sys.argv[1]).open("a.png")
print(flush=True)
input()
for number in range(60):
    region = annotation.scene.add("")
    annotation.scene.rename(region, f"{sys.argv[2]} {number}")
    annotation.flush()
"""
COLLEAGUE = """
import os, sys
import numpy as np
import scenetree as st

os.umask(0o022)
folder, name = sys.argv[1:]
data = st.Dataset(f"{folder}/photos")
for scene in data:
    scene.add(name, np.indices(scene.shape)[0] < 20 + len(name))
    scene.save()
    scene.done = True
    scene.save()
data.vocabulary.add(name)
for report in (
    st.Learner(f"{folder}/photos").learn(strategies="published", progress=False),
    data.rename(name, name.upper()),
    data.export(f"{folder}/export", "yolo", progress=False),
):
    assert not report.failures, report
assert not data.check(progress=False).problems
"""
ADD_AND_DIE = """
import os, sys
import scenetree as st

scene = st.Dataset(sys.argv[1])[0]
scene.add(sys.argv[2])
try:
    scene.save()
except st.SceneError as error:
    print(error, flush=True)
os._exit(0)
"""


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "photos").mkdir()
    Image.new("RGB", (800, 600)).save(tmp_path / "photos" / "a.png")
    return tmp_path / "photos"


def names(path):
    return [region.name for region in st.load(path).regions]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_no_edit_shown_as_saved_is_lost_or_doubled_in_200_kills(photos):
    edits = subprocess.check_output([sys.executable, "-c", KILLER, photos])
    assert int(edits) >= 200
    assert list(photos.glob("*conflict*")) == []


def test_two_kernels_that_save_at_once_lose_and_double_nothing(photos):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen([sys.executable, "-c", RACER, photos, "one"], bufsize=0, **pipes) as one,
        subprocess.Popen([sys.executable, "-c", RACER, photos, "two"], bufsize=0, **pipes) as two,
    ):
        assert one.stdout.readline() and two.stdout.readline()
        for kernel in (one, two):
            kernel.stdin.write(b"\n")
    assert (one.returncode, two.returncode) == (0, 0)
    expected = [f"{kernel} {number}" for kernel in ("one", "two") for number in range(60)]
    assert sorted(names(photos / "a.png")) == sorted(expected)


def test_two_accounts_annotate_learn_and_export_in_a_shared_folder():
    accounts, group = {"first": 61001, "second": 61002}, 61000
    pythons = {name: unprivileged.python_as(user, group) for name, user in accounts.items()}
    # Other accounts may not enter pytest's own folders.
    with tempfile.TemporaryDirectory() as temporary:
        shared = Path(temporary)
        photo_folder(shared / "photos", "a.png", "day/b.png")
        for path in (shared, shared / "photos", shared / "photos" / "day"):
            os.chown(path, -1, group)
            path.chmod(0o2775)
        for name, python in pythons.items():
            home = {key: f"{shared}/{name}/{key}" for key in OWN_FOLDERS}
            home["NUMBA_DISABLE_JIT"] = "1"
            subprocess.run(
                [*python, "-c", COLLEAGUE, shared, name], env=os.environ | home, check=True
            )
        assert names(shared / "photos" / "day" / "b.png") == ["SECOND", "FIRST"]
        assert (shared / "photos" / "a.png.scenetree.json").stat().st_uid == accounts["second"]
        assert not list(shared.glob("*/SCENETREE_UNSAVED"))


@unprivileged.needs_permissions
@pytest.mark.parametrize("way_out", ["write access", "another folder"])
def test_work_in_a_read_only_folder_outlives_its_kernels(photos, tmp_path, way_out):
    def add(name):
        command = [*unprivileged.PYTHON, "-c", ADD_AND_DIE, photos, name]
        return subprocess.check_output(command, text=True)

    assert add("before") == ""
    for path in [photos, *photos.rglob("*")]:
        path.chmod(0o555)
    for name in ("monday", "tuesday"):
        assert "Permission denied. Your edits are kept in" in add(name)
    assert b"monday" not in (photos / "a.png.scenetree.json").read_bytes()
    assert names(photos / "a.png") == ["tuesday", "monday", "before"]

    for path in [photos, *photos.rglob("*")]:
        path.chmod(0o755)
    folder = Folder(photos, tmp_path / "notes" if way_out == "another folder" else None)
    assert list(folder.recoverable()) == ["a.png"]
    folder.open("a.png")
    assert names(folder.annotation_path("a.png")) == ["tuesday", "monday", "before"]
    assert list(folder.recoverable()) == []


POOL = """
import multiprocessing, sys
import scenetree as st

def annotate(index):
    st.Dataset(sys.argv[1])[index].add("worker's")

(held := st.Dataset(sys.argv[1])[0]).add("parent's")
with multiprocessing.get_context("fork").Pool(2) as pool:
    pool.map(annotate, range(6))
"""


def test_edits_made_in_a_pool_outlive_its_workers(tmp_path):
    photo_folder(tmp_path, *(f"{n}.jpg" for n in range(6)))
    subprocess.run([sys.executable, "-c", POOL, tmp_path], check=True, timeout=120)
    assert sorted(st.Dataset(tmp_path).regions["name"]) == ["parent's", *["worker's"] * 6]

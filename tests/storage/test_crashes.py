"""Real processes that are killed, race each other or may not write."""

import os
import subprocess
import sys

import pytest
from PIL import Image

import scenetree as st
from scenetree.storage import versions
from scenetree.storage.folder import Folder
from tests import unprivileged

# Each child is a kernel that a browser sends edits to without pause, starting with those that it
# was never told are saved. Forking from one warm process makes 200 kills take seconds.
KILLER = """
import itertools, os, random, signal, sys, time
import numpy as np
import scenetree as st
from scenetree.widgets.editor.album import Album
from scenetree.widgets.editor.gestures import apply_edit
from scenetree.widgets.editor.messages import Edit, Gesture
from scenetree.widgets.editor.publisher import Publisher
from scenetree.widgets.editor.visit import Visit

album, chance, shown_as_saved = Album(sys.argv[1], None), random.Random(0), 0

def edit_forever(page):
    def send(content, buffers):
        saved = content.get("safe", {}).get("a.png", {}).get("browser", 0)
        if saved > shown_as_saved:
            os.write(page, b"%d " % saved)

    annotation, publisher = album.open(0), Publisher(album, send)
    annotation.watchers.append(publisher.wake)
    publisher.visit = Visit(0, "a.png", annotation)
    publisher.join("page")
    for number in itertools.count(shown_as_saved + 1):
        # Edit n paints pixel n. One in 50 also starts a region, which would show if done twice.
        gesture = Gesture("add") if number % 50 == 1 else Gesture("paint", [(number + 49) // 50])
        edit = Edit("a.png", "browser", number, 0, (600, 800), gesture, oldest=number, first=False)
        apply_edit(annotation, edit, np.array([number - 1, number], "<i4").tobytes())
        time.sleep(0.001)

for _ in range(200):
    listen, page = os.pipe()
    if (child := os.fork()) == 0:
        edit_forever(page)
    os.close(page)
    with os.fdopen(listen, "rb", buffering=0) as pipe:
        heard = pipe.read(1)
        time.sleep(chance.uniform(0, 0.05))
        os.kill(child, signal.SIGKILL)
        assert os.waitpid(child, 0)[1] == signal.SIGKILL
        shown_as_saved = int((heard + pipe.read()).split()[-1])
    regions = st.load(album.folder.annotation_path("a.png")).regions
    runs = [region.extent.edges.tolist() for region in reversed(regions)]
    last = runs[-1][-1]
    assert last >= shown_as_saved
    assert runs == [[start, min(start + 50, last)] for start in range(0, last, 50)]
print(shown_as_saved)
"""
RACER = """
import sys
from contextlib import suppress
import scenetree as st
from scenetree.storage.folder import Folder

folder = Folder(sys.argv[1])
annotations = [folder.open(name) for name in folder.names]
print(flush=True)
for annotation in annotations:
    input()
    annotation.scene.add(sys.argv[2])
    with suppress(st.SceneError):
        annotation.flush()
    print(annotation.status.state, flush=True)
"""
ADD_AND_DIE = """
import os, sys
import scenetree as st

scene = st.annotate(sys.argv[1], knowledge=False, segments="gradient").scene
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


def test_of_two_kernels_that_save_at_once_just_one_gets_the_file(photos):
    for number in range(40):
        Image.new("RGB", (8, 6)).save(photos / f"{number}.png")
    folder, pipes = Folder(photos), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with (
        subprocess.Popen([sys.executable, "-c", RACER, photos, "one"], bufsize=0, **pipes) as one,
        subprocess.Popen([sys.executable, "-c", RACER, photos, "two"], bufsize=0, **pipes) as two,
    ):
        kernels = {"one": one, "two": two}
        assert one.stdout.readline() and two.stdout.readline()
        for path in map(folder.annotation_path, folder.names):
            for kernel in kernels.values():
                kernel.stdin.write(b"\n")
            told = {kernel.stdout.readline().strip(): [name] for name, kernel in kernels.items()}
            (copy,) = versions.conflict_copies(path)
            assert told == {b"saved": names(path), b"conflict": names(copy)}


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
    assert list(folder.spare_files()) == ["a.png"]
    folder.open("a.png")
    assert names(folder.annotation_path("a.png")) == ["tuesday", "monday", "before"]
    assert list(folder.spare_files()) == []

"""A process that edits and saves without pause is killed at random moments."""

import os
import subprocess
import sys

import pytest
from PIL import Image

# Forking from one warm process makes 200 kills take seconds.
KILLER = """
import os, random, signal, sys, time
import numpy as np
import scenetree as st
from scenetree.project.folder import Folder

folder, chance = Folder(sys.argv[1]), random.Random(0)
noise = np.random.default_rng(0).random((60, 80)) < 0.5

def edit_forever(report):
    annotation = folder.open("a.png")
    scene = annotation.scene
    region = scene.regions[0] if scene.regions else scene.add("0", noise)
    while True:
        scene.rename(region, str(int(region.name) + 1))
        while annotation.status.state != "saved":
            time.sleep(0)
        os.write(report, f"{region.name} ".encode())

for _ in range(200):
    listen, report = os.pipe()
    if (child := os.fork()) == 0:
        edit_forever(report)
    os.close(report)
    with os.fdopen(listen, "rb", buffering=0) as pipe:
        shown_as_saved = pipe.read(1)
        time.sleep(chance.uniform(0, 0.02))
        os.kill(child, signal.SIGKILL)
        os.waitpid(child, 0)
        last = int((shown_as_saved + pipe.read()).split()[-1])
    (region,) = st.load(folder.annotation_path("a.png")).regions
    assert int(region.name) >= last and np.array_equal(region.mask, noise)
print(last)
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_no_saved_edit_is_lost_and_the_file_always_opens(tmp_path):
    Image.new("RGB", (80, 60)).save(tmp_path / "a.png")
    saves = subprocess.check_output([sys.executable, "-c", KILLER, tmp_path])
    assert int(saves) >= 200
    assert list(tmp_path.glob("*conflict*")) == []

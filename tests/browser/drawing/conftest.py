import secrets

import numpy as np
import pytest
from PIL import Image

import scenetree as st
from tests.browser.editor import EditorPage
from tests.browser.lab import Lab

SETUP = """
import numpy as np, scenetree as st
from scenetree.storage.vocabulary import Vocabulary
def box(top, left, bottom, right):
    mask = np.zeros((300, 400), bool)
    mask[top:bottom, left:right] = True
    return mask
"""
CELL = "editor = st.annotate(folder, knowledge=False)\nscene = editor.scene\neditor"


class Facades(EditorPage):
    """An editor on two drawn facades, a.png and b.png, each with six rows of six windows."""

    windows = tuple(
        (40 + 40 * row, 50 + 50 * column, 64 + 40 * row, 78 + 50 * column)
        for row in range(6)
        for column in range(6)
    )

    def __init__(self, lab, regions="", classes=""):
        super().__init__(lab)
        self.folder = lab.folder / secrets.token_hex(4)
        self.folder.mkdir()
        picture = np.full((300, 400, 3), (140, 190, 235), np.uint8)
        picture[20:290, 25:355] = (215, 190, 150)
        for top, left, bottom, right in self.windows:
            picture[top:bottom, left:right] = (35, 45, 70)
        for name, pixels in (("a.png", picture), ("b.png", picture - 1)):
            Image.fromarray(pixels).save(self.folder / name)
        lab.run(f"folder = {str(self.folder)!r}")
        lab.run(f"classes = Vocabulary(__import__('pathlib').Path(folder))\n{classes}")
        lab.command("notebook:run-all-cells")
        self.ready("a.png", segments=False)
        if classes:
            self.root.locator(".st-chip").first.wait_for()
        lab.run(regions)
        self.canvas.focus()

    def scene(self, image="a.png"):
        self.saved()
        return st.load(self.folder / image)

    def boxes(self, name):
        return sorted(tuple(region.extent.box) for region in self.scene().find(name))


@pytest.fixture(scope="package")
def shared_lab(server, browser):
    lab = Lab(server, browser)
    lab.open(CELL, run=False)
    lab.run(SETUP)
    yield lab
    lab.close()


@pytest.fixture
def facades(shared_lab):
    """Opens a fresh folder. The page and the kernel are shared, since they are slow to start."""
    shared_lab.errors.clear()
    yield lambda regions="", classes="": Facades(shared_lab, regions, classes)
    assert shared_lab.errors == []

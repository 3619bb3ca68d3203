"""Take the manual's screenshots in real JupyterLab: ``python -m docs.tools.screenshots``."""

import io
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import ndimage
from skimage import filters, segmentation

import scenetree as st
from scenetree.scene.native import SUFFIX
from tests.browser.editor import EditorPage
from tests.browser.lab import Lab, chromium, jupyter_server

CELL = 'import scenetree as st\n\nst.annotate("{}/", height=480, knowledge=False)'
LARGE_COIN = 1600


def coins(photo: Path) -> st.Scene:
    """Each coin, found by a watershed, in one of two classes."""
    scene, grey = st.Scene(photo), np.asarray(Image.open(photo).convert("L"))
    markers = 1 * (grey < 30) + 2 * (grey > 150)
    found = ndimage.binary_fill_holes(segmentation.watershed(filters.sobel(grey), markers) == 2)
    labels, count = ndimage.label(found)
    for mask in (labels == number for number in range(1, count + 1)):
        if mask.sum() > 200:
            scene.add("large coin" if mask.sum() > LARGE_COIN else "small coin", mask)
    return scene


def show(lab: Lab, name: str) -> EditorPage:
    """Open an editor on a folder of one annotated sample."""
    (photo,) = st.samples.copy_photos(lab.folder / name, name).iterdir()
    scene = st.Scene(photo)
    scene.replace(coins(photo) if name == "coins" else st.samples.scene(name))
    scene.save(photo.with_name(photo.name + SUFFIX))
    lab.open(CELL.format(name))
    editor = EditorPage(lab).ready()
    editor.canvas.focus()
    editor.press("v")
    return editor


def keep(editor: EditorPage, name: str) -> None:
    editor.page.mouse.move(0, 0)
    editor.pixels()
    picture = Image.open(io.BytesIO(editor.root.screenshot())).convert("RGB")
    picture.save(Path(__file__).parents[1] / f"{name}.webp", quality=80, method=6)


def classes(lab: Lab) -> None:
    editor = show(lab, "coins")
    editor.click((155, 50))
    keep(editor, "classes")


def parts(lab: Lab) -> None:
    editor = show(lab, "coffee")
    editor.row("saucer").click()
    keep(editor, "hidden")


def unlabelled(lab: Lab) -> None:
    editor = show(lab, "astronaut")
    editor.press("Shift+U", "Shift+O")
    keep(editor, "unlabelled")


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as home,
        jupyter_server(Path(home)) as server,
        chromium() as browser,
    ):
        for take in (classes, parts, unlabelled):
            lab = Lab(server, browser, viewport={"width": 1240, "height": 800})
            take(lab)
            lab.close()

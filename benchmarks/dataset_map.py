"""The map of 50,000 regions in JupyterLab, from its cell to a lasso's gallery.

python -m benchmarks.dataset_map

Each of 250 made-up photos has 200 blobs of eight classes, which differ in colour and shape.
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

import scenetree as st
from tests.browser.lab import Lab, chromium, jupyter_server

IMAGES, ROWS, COLUMNS, CELL, CLASSES = 250, 10, 20, 32, 8
PATIENCE_MS = 300_000
RECORD_FRAMES = """() => {
    window.drawnAt = [];
    const note = (time) => { window.drawnAt.push(time); requestAnimationFrame(note); };
    requestAnimationFrame(note);
}"""


def make_photos(folder: Path) -> None:
    rng = np.random.default_rng(0)
    colors, radii = rng.uniform(40, 220, (CLASSES, 3)), rng.uniform(6, 12, (CLASSES, 2))
    size = COLUMNS * CELL, ROWS * CELL
    folder.mkdir()
    for number in range(IMAGES):
        labels, kinds = Image.new("L", size), rng.integers(CLASSES, size=ROWS * COLUMNS)
        for at, kind in enumerate(kinds):
            middle = CELL * (np.array(divmod(at, ROWS)) + 0.5)
            reach = radii[kind] * rng.uniform(0.7, 1.3, 2)
            ImageDraw.Draw(labels).ellipse([*(middle - reach), *(middle + reach)], at + 1)
        palette = np.vstack([(128, 128, 128), rng.normal(colors[kinds], 20)]).clip(0, 255)
        pixels = palette.astype(np.uint8)[np.asarray(labels)]
        Image.fromarray(pixels).save(path := folder / f"{number}.png")
        scene = st.Scene(path)
        scene.replace(st.Scene.from_labels(np.asarray(labels)))
        with scene.batch():
            for region in scene.regions:
                scene.rename(region, f"class {kinds[region.id - 1]}")
        scene.save(folder / f"{path.name}.scenetree.json")


def measure(lab: Lab) -> None:
    page = lab.open("import scenetree as st\nst.Dataset('photos').map()", run=False)
    dots, status = page.locator(".scenetree-plots .dot"), page.locator(".scenetree-plots")

    def timed(step: str, act: Callable[[], object], shown: Callable[[], object]) -> None:
        started = time.perf_counter()
        act()
        shown()
        print(f"{step:44}{time.perf_counter() - started:8.2f} s", flush=True)

    for step in "The first map", "The map again, in a new kernel":
        lab.command("notebook:clear-all-cell-outputs")
        lab.restart_kernel()
        timed(
            step,
            lambda: page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')"),
            lambda: dots.nth(1000).wait_for(state="attached", timeout=PATIENCE_MS),
        )
    page.wait_for_timeout(1000)
    box = page.locator(".scenetree-plots svg.svg-figure").bounding_box()
    half = np.array([box["width"], box["height"]]) / 2
    turns = np.linspace(0, 2 * np.pi, 120)
    loop = [box["x"], box["y"]] + half * (1 + 0.6 * np.c_[np.cos(turns), np.sin(turns)])
    page.mouse.move(*loop[0])
    page.mouse.down()
    page.evaluate(RECORD_FRAMES)
    for point in loop:
        page.mouse.move(*point)
    frame = np.quantile(np.diff(page.evaluate("window.drawnAt")), 0.95)
    print(f"{'A frame while the lasso is drawn, p95':44}{frame:8.0f} ms")
    crops = page.locator(".st-gallery-picture[src]")
    timed("From the lasso to a page of crops", page.mouse.up, crops.nth(23).wait_for)
    print(status.get_by_text("selected.").inner_text().strip())
    zoomed = page.locator("button:enabled", has_text="Show all")
    timed("Zoom to the selection", page.get_by_text("Zoom to selection").click, zoomed.wait_for)
    page.get_by_label("New name").fill("chosen")
    told = page.locator(".st-gallery-notice", has_text="Renamed")
    rename = page.get_by_role("button", name="Rename")
    timed("Rename the selection", rename.click, lambda: told.wait_for(timeout=PATIENCE_MS))


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as home,
        chromium() as browser,
        jupyter_server(Path(home)) as server,
    ):
        lab = Lab(server, browser, viewport={"width": 1200, "height": 1400})
        make_photos(lab.folder / "photos")
        measure(lab)
        lab.close()

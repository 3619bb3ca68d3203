"""From running `st.annotate` on 10,000 annotated images to the first picture, in JupyterLab.

python -m benchmarks.dataset_editor
"""

import tempfile
import time
from pathlib import Path

import scenetree as st
from benchmarks.formats_inputs import make_coco
from tests.browser.editor import EditorPage
from tests.browser.lab import Lab, chromium, jupyter_server

IMAGES = 10_000

with (
    tempfile.TemporaryDirectory() as home,
    chromium() as browser,
    jupyter_server(Path(home)) as server,
):
    lab = Lab(server, browser)
    file = make_coco(lab.folder, 10 * IMAGES)
    st.Dataset(lab.folder / "images" / "train").import_from(file, progress=False)
    page = lab.open("import scenetree as st\nst.annotate('images/train')", run=False)
    for attempt in range(3):
        lab.command("notebook:clear-all-cell-outputs")
        lab.restart_kernel()
        time.sleep(3)
        started = time.perf_counter()
        page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
        page.wait_for_function("document.querySelector('.st-canvas')?.dataset.picture")
        print(f"fresh kernel, run {attempt + 1}: {time.perf_counter() - started:.2f} s")
        EditorPage(lab).ready()
    lab.close()

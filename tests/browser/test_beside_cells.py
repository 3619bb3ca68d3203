"""The editor works while a cell runs, and the cell is none the worse for it."""

import sys

import numpy as np
from PIL import Image
from playwright.sync_api import expect

import scenetree as st
from tests.browser.editor import EditorPage
from tests.browser.lab import KERNEL

CELL = """
import ipywidgets, scenetree as st
editor, log = st.annotate("photos", segments="gradient"), ipywidgets.Output()
editor.knowledge.use_strategies("published")

@editor.on_change
def listen(change):
    print("heard", change.action)
    if change.action == "done":
        with log:
            print("it is done")
        raise ValueError("a careless callback")

display(log, editor)
"""
# It edits the scene that is being painted, and ends only when it is told to.
TRAINING = """
import pathlib, sys, threading
scene, after_cell = editor.scene, []
get_ipython().events.register("post_execute", lambda: after_cell.append(1))
mine, epoch = scene.add("mine"), 0
while not pathlib.Path("release").exists():
    for step in range(1_000_000):
        pass
    scene.set_attributes(mine, {"epoch": (epoch := epoch + 1)})
thread = threading.Thread(target=print, args=["trained", len(after_cell)])
thread.start()
thread.join()
"""


def test_everything_works_during_a_loop_that_never_ends(lab):
    (photos := lab.folder / "photos").mkdir()
    for name, left in (("a.png", 40), ("b.png", 100)):
        picture = np.full((120, 200, 3), 230, np.uint8)
        picture[30:80, left : left + 50] = (200, 30, 30)
        Image.fromarray(picture).save(photos / name)
    lab.open(CELL, TRAINING, run=False)
    lab.page.evaluate("void jupyterapp.commands.execute('notebook:run-all-cells')")
    editor = EditorPage(lab).ready("a.png")
    editor.expect_rows("mine")
    editor.canvas.focus()

    editor.name("n", "block")
    editor.press("c")
    editor.click((65, 55))
    expect(editor.root.locator(".st-answers")).to_contain_text("Answer")
    editor.press("Enter", "b")
    editor.name("n", "dot")
    editor.click((170, 100), (20, 100))
    editor.press("Control+z", "Shift+D", "d")
    editor.ready("b.png")
    editor.row("block, proposed").first.wait_for()
    editor.press("Shift+A")
    editor.saved()
    assert st.load(photos / "b.png").find("block")[0].mask[55, 125]
    first = st.load(photos / "a.png")
    assert first.done and first.find("block")[0].mask[55, 65]
    assert first.find("dot")[0].mask[100, [170, 20]].tolist() == [True, False]
    assert lab.page.evaluate(f"{KERNEL}.status") == "busy"

    (lab.folder / "release").touch()
    lab.wait_until_idle()
    editor_cell, training_cell = lab.page.locator(".jp-Cell-outputArea").all()[:2]
    expect(editor_cell).to_contain_text("it is done")
    expect(training_cell).to_contain_text("trained")  # JupyterLab draws output after "idle".
    # The cell has what its own edits and its thread printed, and nothing of the page's.
    lines = set(training_cell.inner_text().strip().splitlines())
    assert lines == {"heard add", "heard set_attributes", "trained 0"}
    epoch = lab.run("scene.save()", "epoch")
    saved = st.load(photos / "a.png")
    assert saved.find("mine")[0].attributes == {"epoch": epoch}
    assert np.array_equal(saved.render(), first.render())

    # A cell sees the edits that were made before it, however slowly they are answered.
    lab.run("import time; editor.on_change(lambda change: time.sleep(0.2))")
    editor.press("Escape", "Escape", "Escape")
    editor.click((20, 20), (20, 60), (20, 100))
    assert lab.value("bool(editor.scene.render()[[20, 60, 100], 20].all())")
    # Once the editor rests, threads switch as usual again, even within a cell.
    lab.run(f"while sys.getswitchinterval() != {sys.getswitchinterval()}: time.sleep(0.05)")
    assert list(photos.glob("*.stranded-*")) == [] and lab.errors == []

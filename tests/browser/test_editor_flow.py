"""The main job, with nothing but a pointer and a keyboard."""

import numpy as np
from playwright.sync_api import expect

import scenetree as st
from tests.browser.editor import EditorPage

CELL = 'import scenetree as st\neditor = st.annotate("photos")\neditor'
# From here on requests wait for the running cell, as they do in other hosts.
QUEUE_REQUESTS = """
from scenetree.widgets.editor import beside_cells
beside_cells._bypass(get_ipython().kernel).controllers.clear()
"""
BUSY_UNTIL_RELEASED = f"""{QUEUE_REQUESTS}
import os, pathlib
pathlib.Path("busy").touch()
while not pathlib.Path("release").exists():
    if pathlib.Path("die").exists():
        pathlib.Path("die").unlink()
        os.kill(os.getpid(), 9)
    sum(range(100_000))
"""


def open_photos(lab, *names):
    st.samples.copy_photos(lab.folder / "photos", *names)
    lab.open(CELL)
    editor = EditorPage(lab).ready()
    editor.canvas.focus()
    return editor


def keep_busy(editor):
    editor.lab.start(BUSY_UNTIL_RELEASED)
    while not (editor.lab.folder / "busy").exists():
        editor.frame()


def tree_of(whole):
    return {region.name: tree_of(region) for region in whole.children}


def test_a_scene_is_built_reordered_and_found_again(lab):
    editor = open_photos(lab, "astronaut", "coffee")
    file = lab.folder / "photos" / "astronaut.png.scenetree.json"

    editor.name("n", "astronaut")
    editor.drag((120, 300), (130, 420), (250, 300))
    editor.press("l")
    editor.drag((140, 20), (310, 20), (310, 260), (140, 260))
    editor.name("Shift+N", "head")
    editor.press("p")
    editor.click((120, 10), (300, 10), (300, 190), (120, 190), (120, 10))
    editor.name("Shift+N", "eye")
    editor.press("b")
    editor.drag((195, 100), (210, 100))
    editor.name("n", "helmet")
    editor.drag((200, 400), (400, 430))
    editor.saved()
    scene = st.load(file)
    assert tree_of(scene) == {"helmet": {}, "astronaut": {"head": {"eye": {}}}}
    assert scene.find("astronaut")[0].mask[420, 130]
    assert scene.find("head")[0].mask[100, 150]
    assert scene.find("eye")[0].extent.box[1] in range(178, 188)

    editor.drag_row("astronaut", onto="helmet", share=0.1)
    editor.expect_rows("astronaut", "head", "eye", "helmet")
    editor.press("Control+z")
    editor.expect_rows("helmet", "astronaut", "head", "eye")
    editor.row("helmet").click()
    editor.press("Alt+ArrowDown")
    editor.expect_rows("astronaut", "head", "eye", "helmet")
    editor.saved()

    keep_busy(editor)
    editor.name("n", "rocket")
    editor.drag((420, 60), (420, 200))
    editor.drag((470, 60), (470, 200))
    editor.press("Control+z")
    assert editor.overlay_at((420, 130))[3] > 0
    assert editor.overlay_at((470, 130))[3] == 0
    expect(editor.save_state).to_have_text("5 unsaved edits")
    (lab.folder / "release").touch()
    editor.saved()
    before = st.load(file)
    assert before.find("rocket")[0].mask[130, [420, 470]].tolist() == [True, False]
    assert lab.value("editor.scene.render().tolist()") == before.render().tolist()

    editor.press("Shift+D", "d")
    editor.ready("coffee.png")
    editor.press("j")
    expect(editor.root.get_by_role("dialog")).to_contain_text("1 of 2 done")
    editor.root.get_by_role("option", name="astronaut.png").click()
    editor.ready("astronaut.png")

    # What is painted after the kernel has gone is saved by the next one.
    lab.restart_kernel()
    expect(editor.banner).to_contain_text("kernel is not answering")
    editor.drag((30, 30), (30, 60))
    expect(editor.save_state).to_have_text("No kernel: 1 unsaved edit")
    lab.command("notebook:run-all-cells")
    expect(editor.banner).to_have_count(0)
    editor.ready("astronaut.png")
    editor.expect_rows("region 6", "rocket", "astronaut", "head", "eye", "helmet")
    editor.saved()
    after = st.load(file)
    assert after.done
    assert np.array_equal(np.where(after[6].mask, 0, after.render()), before.render())
    editor.expect_render(after)
    editor.press("Alt+1")
    editor.expect_render(after, level=1)

    # Two presses of D would have deleted the cell, had they reached the notebook.
    editor.press("d", "d")
    editor.ready("coffee.png")
    assert lab.page.locator(".jp-CodeCell").count() == 1
    assert lab.errors == []


def test_click_to_segment(lab):
    editor = open_photos(lab, "coffee")
    editor.press("c")
    editor.name("n", "cup")
    status = editor.root.locator(".st-answers")
    expect(status).to_have_attribute("data-model", "ready", timeout=300_000)
    editor.click((290, 140))
    expect(status).to_contain_text("Answer")
    first = status.text_content()
    editor.press("]")
    expect(status).not_to_have_text(first)
    editor.press("Escape")

    editor.drag((165, 10), (420, 310))
    # Turning to the next region keeps the outline, even one that has yet to come.
    editor.name("n", "coffee")
    editor.click((290, 140))
    with editor.holding("Alt"):
        editor.click((290, 50))
    editor.press("Enter")
    expect(editor.root.locator(".st-details")).not_to_contain_text("· 0 px")
    editor.saved()
    coffee, cup = st.load(lab.folder / "photos" / "coffee.png").regions
    assert 30_000 < cup.extent.area < 70_000
    assert coffee.mask[[140, 50], 290].tolist() == [True, False]
    assert 8_000 < coffee.extent.area < 20_000

    lab.run("import os; os.environ['SCENETREE_MODELS'] = 'nowhere'")
    lab.run("from scenetree.models.weights import SAM; SAM._sessions.clear()")
    st.samples.copy_photos(lab.folder / "photos", "chelsea")
    lab.command("notebook:run-all-cells")
    editor.ready("chelsea.png").canvas.focus()
    editor.press("c")
    expect(editor.banner).to_contain_text("SAM 2.1 tiny")
    editor.press("s")
    editor.click((170, 115))
    editor.expect_rows("region 1")
    assert lab.errors == []

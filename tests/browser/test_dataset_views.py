"""The data set's tutorial in JupyterLab: its charts, its gallery and its live plot."""

from pathlib import Path

import nbformat
import numpy as np
from playwright.sync_api import expect

import scenetree as st
from tests.browser.editor import EditorPage

HOSTILE = '<img src=x onerror="window.hacked=1"> $x$'


def test_the_tutorial_with_a_pointer(lab):
    (path,) = (Path(__file__).parents[2] / "notebooks").glob("06-*.ipynb")
    cells = [cell for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    lab.page.set_viewport_size({"width": 1400, "height": 4200})
    # Temporary files go where the test's are cleared away.
    page = lab.open("import tempfile; tempfile.tempdir = '.'", *(cell.source for cell in cells))
    expect(page.locator(".jp-OutputArea-output").last).to_contain_text("val: images/val")
    assert lab.value("len(list((work / 'yolo/images/val').iterdir()))") == 3

    editor = EditorPage(lab).ready(segments=False)
    before = lab.value("bars.y.tolist()")
    editor.canvas.focus()
    editor.root.locator("[data-command=brush]").click()
    lab.run("editor.selected = editor.scene.children[:1]")
    expect(editor.root.locator("[role=treeitem][aria-selected=true]")).to_have_count(1)
    editor.drag((100, 30), (300, 30))
    editor.saved()
    assert lab.value("bars.y.tolist()")[0] > before[0]

    charts = page.locator(".scenetree-plots")
    charts.locator("rect.bar").first.click()
    expect(charts.locator(".st-gallery-status")).to_contain_text("1–24 of")
    expect(charts.locator(".st-gallery-picture[src]")).to_have_count(24)
    charts.get_by_role("button", name="Next page").click()
    expect(charts.locator(".st-gallery-status")).to_contain_text("25–")

    gallery = page.locator(".st-gallery").last
    image, id = lab.value("parts[['image', 'id']].to_numpy().tolist()[2]")
    tile = gallery.locator(".st-gallery-tile").nth(2)
    tile.press("Enter")
    expect(tile).to_have_attribute("aria-pressed", "true")
    expect(page.locator(".st-editor")).to_have_count(2)
    opened = EditorPage(lab).ready(image, segments=False)
    expect(opened.root.locator("[role=treeitem][aria-selected=true]")).to_have_count(1)
    opened.canvas.focus()
    opened.name("F2", HOSTILE)
    expect(tile.locator(".st-gallery-name")).to_have_text(HOSTILE)
    assert lab.value(f"data[{image!r}][{id}].name") == HOSTILE
    assert page.evaluate("window.hacked") is None
    assert lab.errors == []


def test_a_gallery_says_when_its_kernel_is_gone(lab):
    scene = st.Dataset(st.samples.copy_photos(lab.folder / "photos", "coins"))[0]
    scene.add("coin", np.ones(scene.shape))
    scene.save()
    page = lab.open("import scenetree as st\nst.Dataset('photos').gallery()")
    expect(page.locator(".st-gallery-picture[src]")).to_have_count(1)
    lab.restart_kernel()
    page.locator(".st-gallery-tile").click()
    expect(page.locator(".st-gallery-notice")).to_contain_text("run this cell again")

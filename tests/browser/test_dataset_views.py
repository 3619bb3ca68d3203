"""The data set's tutorial in JupyterLab: its charts, its gallery and its live plot."""

from functools import reduce

import numpy as np
from playwright.sync_api import Locator, expect

import scenetree as st
from tests.browser.editor import EditorPage
from tests.tutorials import OFFLINE, STAYED_OFFLINE, code_of
from tests.widgets.test_map import fruit

HOSTILE = '<img src=x onerror="window.hacked=1"> $x$'


def test_the_tutorial_with_a_pointer(lab):
    lab.page.set_viewport_size({"width": 1400, "height": 4200})
    page = lab.open(OFFLINE, *code_of(6))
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
    opened.press("b")
    opened.drag((100, 60), (300, 60))
    opened.saved()
    lab.run(STAYED_OFFLINE)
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


def lasso(page, dots):
    """Draw a box around some of the map's dots."""
    centres = np.array(
        dots.evaluate_all("all => all.map(d => d.getBoundingClientRect()).map(b => [b.x, b.y])")
    )
    (left, top), (right, bottom) = centres.min(axis=0) - 2, centres.max(axis=0) + 10
    page.mouse.move(left, top)
    page.mouse.down()
    for corner in [(right, top), (right, bottom), (left, bottom), (left, top)]:
        page.mouse.move(*corner)
    page.mouse.up()


def test_a_lasso_on_the_map_fills_the_gallery_which_renames_at_once(lab):
    data = fruit(lab.folder / "photos")
    page = lab.open("import scenetree as st\nview = st.Dataset('photos').map()\nview")
    dots = page.locator(".scenetree-plots .dot")
    dots.nth(39).wait_for()
    page.wait_for_timeout(500)
    discs = lab.value("(view.regions.id <= 10).to_numpy().nonzero()[0].tolist()")
    lasso(page, reduce(Locator.or_, map(dots.nth, discs)))
    expect(page.locator(".st-gallery-picture[src]")).to_have_count(20)
    page.get_by_label("New name").press_sequentially("apple")
    page.get_by_title("Rename this one too").first.uncheck()
    page.get_by_role("button", name="Rename 19").click()
    expect(page.locator(".st-gallery-notice")).to_have_text("Renamed 19 regions in 2 images.")
    expect(page.locator(".scenetree-key", has_text="apple")).to_be_visible()
    assert len(data.find("apple").query("id <= 10")) == 19
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".st-gallery-notice")).to_contain_text("Restored 19")
    lasso(page, dots.nth(discs[0]).or_(dots.nth(discs[1])))
    expect(page.locator(".st-gallery-notice")).to_have_text("")
    assert 2 <= lab.value("len(view.selected)") <= 20 and lab.errors == []

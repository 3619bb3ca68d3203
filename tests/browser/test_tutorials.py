"""Tutorials, followed with a pointer and keys; 1 and 2 with no weights or network."""

import re

from playwright.sync_api import expect

import scenetree as st
from tests.browser.editor import EditorPage
from tests.tutorials import OFFLINE, STAYED_OFFLINE, code_of


def test_each_step_of_the_first_scene_ticks_one_box(lab):
    lab.page.set_viewport_size({"width": 1400, "height": 2400})
    page = lab.open(OFFLINE, *code_of(1))
    editor, checklist = EditorPage(lab).ready(), page.locator(".widget-html-content")

    def ticked(count):
        expect(checklist).to_have_text(re.compile(f"^([^✔]*✔){{{count}}}[^✔]*$"))

    ticked(0)
    editor.drag((290, 140), (290, 250))
    ticked(1)
    editor.name("F2", "Cup")
    ticked(2)
    editor.click((40, 40))
    editor.press("Control+z")
    ticked(3)
    editor.name("n", "saucer")
    editor.drag((130, 280), (290, 250))
    ticked(4)
    editor.drag_row("Cup", onto="saucer", share=0.1)
    ticked(5)
    editor.row("Cup").click()
    editor.name("Shift+N", "coffee")
    editor.click((290, 140))
    ticked(6)
    editor.press("Shift+D")
    ticked(7)
    expect(checklist).not_to_contain_text("☐")
    editor.saved()
    scene = st.load(lab.folder / "first-scene" / "coffee.png")
    (saucer,) = scene.find("saucer")
    assert scene.done and saucer.visible_extent.area < saucer.extent.area
    lab.run(STAYED_OFFLINE)
    assert page.locator(".jp-OutputArea [data-mime-type$=stderr]").count() == 0
    assert lab.errors == []


def test_the_links_put_figure_2_right(lab):
    lab.page.set_viewport_size({"width": 1400, "height": 4200})
    page = lab.open(OFFLINE, *code_of(2))
    editor, depth = EditorPage(lab, 1).ready(), page.locator("img.widget-image").nth(1)
    printed = "".join(page.locator(".jp-OutputArea [data-mime-type$=stdout]").all_inner_texts())
    first, _, last = map(int, re.findall(r"thumb: (\d+)%", printed))
    assert "outside" in printed and first < last == 100

    def seen():
        editor.frame()
        return lab.value("[scene[id].name for id in scene.render()[[306, 290], [250, 368]]]")

    assert seen() == ["arm", "glove"]
    before = depth.get_attribute("src")
    editor.row("head").click()
    editor.press("Control+z")
    expect(depth).not_to_have_attribute("src", before)
    editor.press("Control+z")
    assert seen() == ["shirt", "envelope"]

    editor.row("head").click()
    editor.press("b")
    editor.drag((250, 306), (5, 306))
    editor.frame()
    assert lab.value("named['head'].mask[306, [250, 5]].tolist()") == [True, False]
    editor.press("Control+z")
    editor.row("thumb").click()
    editor.press("k")
    editor.row("envelope").click()
    assert seen() == ["shirt", "glove"]
    editor.press("Alt+1")
    expect(editor.row("head")).to_have_count(0)
    editor.press("Alt+0")
    expect(editor.row("head")).to_have_count(1)
    lab.run(STAYED_OFFLINE)
    assert lab.errors == []


def test_one_drawn_coin_gives_the_rest_to_measure(lab):
    setup, *_, coins, measure, _ = code_of(5)
    lab.open(f"{setup}\n{coins}")
    editor = EditorPage(lab).ready(segments=False)
    editor.canvas.focus()
    editor.press("Shift+E")
    editor.name("n", "coin")
    editor.drag((132, 28), (178, 74))
    editor.press("t")
    expect(editor.root.locator(".st-proposals")).to_contain_text(re.compile(r"2\d proposed"))
    editor.press("Shift+A")
    editor.saved()
    diameters = lab.run(measure, "table.equivalent_diameter_area.tolist()")
    assert 22 <= len(diameters) <= 25 and 30 < min(diameters) < 55 < max(diameters) < 70
    assert lab.errors == []

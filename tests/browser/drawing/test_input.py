"""Keys and gestures in awkward orders: nothing is lost, misplaced or refused in silence."""

import pytest
from playwright.sync_api import expect

from tests.browser.test_editor_flow import QUEUE_REQUESTS

THINGS = """
facade = scene.add("facade", box(20, 25, 290, 355))
scene.add("window", box(40, 50, 64, 78), facade, attributes={"panes": 4, "tint": "blue"})
scene.add("armchair", box(200, 360, 220, 380))
scene.add("hair", box(230, 360, 250, 380))
"""
TRIANGLE = [(360, 20), (395, 20), (395, 60)]


@pytest.fixture
def editor(facades):
    editor = facades(THINGS)
    editor.expect_rows("hair", "armchair", "facade", "window")
    return editor


def areas(editor, image="a.png"):
    return {region.name: region.extent.area for region in editor.scene(image)}


def test_space_pans_after_a_click_on_a_row(editor):
    before = areas(editor)
    editor.press("b")
    editor.row("hair").click()
    _, left, _ = editor.camera()
    with editor.holding("Space"):
        editor.drag((100, 100), (130, 100))
    assert list(editor.camera())[1] > left + 20
    assert areas(editor) == before


def test_an_outline_that_is_still_to_come_is_kept(editor):
    editor.press("c")
    editor.click((114, 52))
    expect(editor.save_state).to_have_text("Outline not applied")
    editor.button("Cancel").click()
    editor.lab.start(f"{QUEUE_REQUESTS}import time; time.sleep(1)")
    editor.click((114, 52))
    editor.press("Enter", "d")
    expect(editor.canvas).to_have_attribute("data-picture", "b.png", timeout=300_000)
    assert editor.scene().find("")[0].mask[52, 114]

    editor.lab.start(f"{QUEUE_REQUESTS}import time; time.sleep(1)")
    editor.click((114, 52))
    before = editor.root.element_handle()
    editor.press("Control+Enter")
    before.wait_for_element_state("hidden")
    editor.ready(segments=False).saved()
    assert editor.lab.value("len(st.Dataset(folder)['b.png'].regions)") == 1


@pytest.mark.parametrize("turn", ["drag a row", "shift-click a row", "another image from Python"])
def test_a_waiting_shape_goes_to_the_region_that_it_was_begun_for(editor, turn):
    before = areas(editor)
    editor.row("hair").click()
    editor.press("p")
    editor.click(*TRIANGLE)
    expect(editor.save_state).to_have_text("Polygon not applied")
    if turn == "drag a row":
        editor.drag_row("armchair", onto="hair", share=0.1)
    elif turn == "shift-click a row":
        editor.row("armchair").click(modifiers=["Shift"])
    else:
        editor.lab.run("editor.go_to('b.png')")
        editor.ready("b.png", segments=False)
    assert areas(editor) == before | {"hair": pytest.approx(400 + 700, abs=50)}


def test_a_half_drawn_polygon_stays_in_hand(editor):
    before = areas(editor)
    editor.row("facade").click()
    editor.press("p")
    editor.click((100, 100), (200, 100), (200, 200), (100, 200))
    editor.press("Control+z", "Control+Shift+z", "g", "g", ".", ",", "z", "f", "e")
    expect(editor.footer).to_have_text("Erasing facade")
    editor.button("Apply").click()
    assert areas(editor) == before | {"facade": pytest.approx(before["facade"] - 10_000, abs=250)}

    editor.press("Control+z")
    editor.click(*TRIANGLE)
    editor.press(*["Backspace"] * 5)
    expect(editor.notice).to_contain_text("Nothing is left")
    editor.press("Escape", "Shift+F")
    editor.page.wait_for_function("document.fullscreenElement?.offsetHeight === innerHeight")
    editor.click((100, 100), (200, 100), (200, 200))
    editor.press("Escape")
    expect(editor.button("Apply")).to_have_count(0)
    # Where the browser keeps Esc, the page only sees full screen end.
    editor.click((100, 100), (200, 100), (200, 200))
    editor.page.evaluate("document.exitFullscreen()")
    expect(editor.button("Apply")).to_have_count(0)
    assert areas(editor) == before


def test_the_name_box_is_in_sight_and_offers_the_likely_name(editor):
    editor.row("window").click()
    editor.press("m")
    expect(editor.root.get_by_role("listbox").get_by_role("option").first).to_contain_text("window")
    editor.press("Tab", "n", *"hair", "Tab", "n", *"chair", "Tab")
    names = ["chair", "hair", "hair", "armchair", "facade", "window", "window"]
    assert [region.name for region in editor.scene()] == names

    editor.lab.run("for n in range(60): scene.add(f'thing {n}')")
    editor.page.wait_for_function("document.querySelector('.st-tree').scrollHeight > 1500")
    editor.press("Home")
    editor.root.get_by_role("tree").evaluate("tree => tree.scrollTop = 1e4")
    editor.name("n", "sad dove")
    assert editor.scene().children[0].name == "sad dove"


def test_escape_cancels_and_never_hands_the_keys_to_the_notebook(editor):
    editor.row("window").click()
    panes, tint = (editor.root.get_by_role("textbox", name=name) for name in ("panes", "tint"))
    panes.fill("9")
    editor.press("Escape")
    expect(panes).to_have_value("4")
    panes.fill("6")
    editor.press("Tab", "Tab")
    expect(tint).to_be_focused()
    assert editor.scene()[2].attributes == {"panes": 6, "tint": "blue"}

    editor.press("Escape", "Control+a")
    expect(editor.footer).to_have_text("Selected 4 regions")
    assert editor.page.evaluate("getSelection().toString()") == ""
    cells = editor.page.locator(".jp-CodeCell").count()
    editor.press(*["Escape"] * 4)
    expect(editor.notice).to_contain_text("Shift+Esc")
    editor.press("d", "d")
    editor.ready("b.png", segments=False)
    assert editor.page.locator(".jp-CodeCell").count() == cells
    editor.press("Shift+Escape")
    expect(editor.root.locator(":focus")).to_have_count(0)


def test_refusals_say_why(editor):
    editor.row("facade").click()
    editor.press("Shift+R", "e")
    editor.drag((55, 45), (64, 54))
    expect(editor.notice).to_contain_text("under window, a part of facade")
    editor.button("Erase the parts too").click()
    assert areas(editor)["window"] == 24 * 28 - 100

    editor.row("hair").click()
    editor.press("Shift+ArrowDown", "Alt+ArrowDown")
    editor.expect_rows("facade", "window", "hair", "armchair")
    editor.press("Alt+ArrowDown")
    expect(editor.notice).to_be_visible()


PANEL = """
from scenetree.cite import KnowledgeBase
from scenetree.learning.knowledge_file import KnowledgeFile
from scenetree.samples import synthetic
from scenetree.widgets.cite.knowledge import KnowledgePanel

kb = KnowledgeBase(strategies="published")
kb.learn(synthetic.draw("streets", 2))
kb.move("path", "road", "view-of")
kb.save("kb.json")
KnowledgePanel(KnowledgeFile.at("kb.json"))
"""


def test_the_knowledge_panel_renames_as_the_editor_does_and_lifts_a_concept(lab):
    panel = lab.open(PANEL).locator(".scenetree-knowledge")
    keyboard = lab.page.keyboard

    def row(name):
        return panel.get_by_role("treeitem").filter(has=lab.page.get_by_text(name, exact=True))

    row("path").click()
    for text, key in (("lost", "Escape"), ("lane", "Enter")):
        keyboard.press("F2")
        keyboard.type(text)
        keyboard.press(key)
    expect(row("lane")).to_be_focused()
    keyboard.press("Control+z")
    panel.get_by_label("What a drop does").select_option("part-of")
    row("path").drag_to(panel.locator(".top"))
    expect(row("path")).to_have_attribute("aria-level", "1")
    row("path").drag_to(panel.locator(".top"))
    expect(panel.get_by_role("alert")).to_contain_text("on the top level already")

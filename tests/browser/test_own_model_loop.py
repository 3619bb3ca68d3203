"""Tutorial 7 by hand: draw, train in a cell, propose, correct, evaluate, and open a mistake."""

import re

from playwright.sync_api import expect

from tests.browser.editor import EditorPage
from tests.tutorials import OFFLINE, STAYED_OFFLINE, code_of

SETUP, ANNOTATE, TRAIN, PROPOSE, STAND_IN, EVALUATE, AGAIN = code_of(7)
HANG = """
import time
from scenetree.widgets.editor import own_model
own_model.PATIENCE_SECONDS = 0.2

def hangs(image):
    while True:
        time.sleep(0.01)

editor.proposer = hangs
"""


def test_the_loop(lab):
    lab.page.set_viewport_size({"width": 1400, "height": 2200})
    lab.open(f"{OFFLINE}\n{SETUP}\n{ANNOTATE}", EVALUATE, run=False)
    lab.command("notebook:run-cell-and-select-next")
    editor = EditorPage(lab).ready(segments=False)
    editor.canvas.focus()
    editor.press("Shift+E")
    editor.name("n", "coin")
    editor.drag((306, 15), (364, 73))
    editor.saved()
    assert lab.run(TRAIN, "[len(data[0].regions), data[0].regions[0].extent.box[1]]") == [12, 306]

    # A model that fails or hangs says so, and the next one takes its place.
    lab.run("def broken(image):\n    return forest.predict(image)\neditor.proposer = broken")
    lab.run("editor.go_to(1)")
    expect(editor.banner).to_contain_text("broken() on 2-bottom.png raised ValueError")
    lab.run(HANG)
    editor.banner.get_by_role("button", name="Stop it").wait_for()
    editor.banner.get_by_role("button", name="Stop it").click()
    expect(editor.banner).to_contain_text("hangs() on 2-bottom.png was stopped")
    lab.run("own_model.PATIENCE_SECONDS = 600")
    lab.run(PROPOSE)
    bar = editor.root.locator(".st-proposals")
    expect(bar).to_contain_text(re.compile(r"\d\d proposed"))
    expect(editor.banner).to_have_count(0)

    editor.canvas.focus()
    editor.press("v")
    editor.click((44, 47))
    editor.press("w")
    expect(editor.root.get_by_role("dialog")).to_contain_text("your function find_coins()")
    editor.canvas.focus()
    editor.press("Escape", "y")
    editor.root.get_by_role("slider", name="Hide under").fill("0.9")
    expect(bar).to_contain_text(re.compile(r"\d of \d\d"))
    editor.canvas.focus()
    editor.press("Shift+A", "Shift+X")
    editor.saved()
    accepted = lab.value("[each.origin.weight for each in editor.scene]")
    assert len(accepted) > 1 and sorted(accepted)[1] >= 0.9
    editor.press("Escape", "r")
    expect(editor.notice).to_contain_text("Nothing new was found")
    assert lab.run(STAND_IN, "len(editor.scene.regions)") == 12

    lab.page.locator(".jp-Cell .jp-InputPrompt").nth(1).click()
    lab.command("notebook:run-cell")
    scores = lab.page.locator(".st-scores")
    expect(scores).to_contain_text(f"{lab.value('scores.ap'):.3f}")
    missed = scores.get_by_title("coin, predicted as (nothing)")
    missed.click()
    tiles = lab.page.locator(".st-gallery-tile")
    expect(tiles).to_have_count(int(missed.inner_text()))
    expect(tiles.first.locator("img")).to_have_attribute("src", re.compile("blob:"))
    tiles.first.click()
    opened = EditorPage(lab, 1).ready(segments=False)
    expect(opened.root.locator("[role=treeitem][aria-selected=true]")).to_have_count(1)
    scores.get_by_title("coin: Mask AP").click()
    expect(lab.page.locator(".st-gallery")).to_contain_text("extra coin")
    tiles.filter(has_text="extra coin").first.click()
    expect(opened.root.locator("[data-proposed][aria-selected=true]")).to_have_count(1)

    before, after = lab.run(f"{AGAIN}\n{STAYED_OFFLINE}", "[scores.ap, again.ap]")
    assert 0.3 < before < after and not lab.errors

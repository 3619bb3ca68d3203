"""Real photos: one example becomes many, and a finished photo teaches the next."""

import re
import shutil

import pytest
from playwright.sync_api import expect

import scenetree as st
from tests.browser.editor import EditorPage
from tests.browser.test_editor_flow import CELL, open_photos

FACADES = "03-cmp_b0253.jpg", "06-cmp_b0237.jpg"
MOTORCYCLE = [
    (120, 300), (95, 190), (330, 165), (420, 80), (550, 130), (560, 230), (665, 290),
    (685, 380), (610, 450), (510, 390), (300, 385), (200, 400),
]  # fmt: skip
WHEELS = [
    [(125, 300), (160, 240), (240, 240), (280, 320), (240, 390), (160, 380)],
    [(515, 360), (545, 290), (620, 275), (680, 350), (650, 430), (570, 435)],
]


def corners(region):
    top, left, bottom, right = region.extent.box
    return (left, top), (right - 1, bottom - 1)


def share_found(truth, scene, name):
    """The F score of a class, where a hit has an IoU of 0.5."""
    true, found = ([each.extent for each in one.find(name)] for one in (truth, scene))
    hits = sum(any(mask.iou(other) >= 0.5 for other in found) for mask in true)
    return 2 * hits / (len(true) + len(found))


def pictures(lab, editor, path):
    for theme in ("dark", "light"):
        lab.set_theme(theme)
        editor.frame()
        editor.root.screenshot(path=path.with_name(f"{path.name}-{theme}.png"))


@pytest.mark.parametrize("lab", [{"suggesting": True}], indirect=True)
def test_one_drawn_window_becomes_a_finished_facade(lab, data, tmp_path):
    (folder := lab.folder / "photos").mkdir()
    first, second = (data / "few-shot/facades/teach" / n for n in FACADES)
    for photo in (first, second):
        shutil.copy(photo, folder)
    truth = st.load(first)
    lab.open(CELL)
    editor = EditorPage(lab).ready()
    bar = editor.root.locator(".st-proposals")

    def settled():
        editor.saved()
        lab.run("editor.knowledge")
        expect(editor.root.locator(".st-proposals[data-busy]")).to_have_count(0)

    editor.canvas.focus()
    editor.press("Shift+R")
    editor.name("n", "facade")
    editor.drag(*corners(truth.find("facade")[0]), steps=1)
    editor.name("Shift+N", "window")
    windows = sorted(truth.find("window"), key=lambda each: each.extent.area)
    editor.drag(*corners(windows[len(windows) // 2]), steps=1)
    expect(bar).to_contain_text(re.compile(r"\d\d proposed"), timeout=180_000)
    pictures(lab, editor, tmp_path / "one example")

    # Accepting one changes what is thought of the others.
    weights = "{each.id: each.weight for each in editor.proposals}"
    before = lab.value(weights)
    editor.press("v")
    top, left, bottom, right = lab.value("editor.proposals[5].mask.box")
    editor.click(((left + right) // 2, (top + bottom) // 2))
    editor.press("w")
    expect(editor.root.get_by_role("dialog")).to_contain_text("Learned from 1 example")
    editor.press("Escape", "y")
    settled()
    assert lab.value(weights).items() - before.items()

    waiting = sorted(lab.value(weights).values())
    least = round(waiting[len(waiting) // 8], 2)
    editor.root.get_by_role("slider", name="Hide under").fill(f"{least:g}")
    sure = sum(weight >= least for weight in waiting)
    expect(bar).to_contain_text(f"{sure} of {len(waiting)}")
    editor.canvas.focus()
    pictures(lab, editor, tmp_path / "slider")
    editor.press("Shift+A")
    settled()
    assert lab.value("len(editor.scene.find('window'))") == sure + 2
    editor.press("Shift+X", "Shift+D")
    editor.saved()
    pictures(lab, editor, tmp_path / "finished")
    finished = st.load(folder / first.name)
    assert finished.done and share_found(truth, finished, "window") > 0.7

    editor.press("d")
    editor.ready(second.name)
    # The slider stays where it was, so some may be hidden.
    expect(bar).to_contain_text(re.compile(r"\d\d proposed|of \d\d"), timeout=180_000)
    editor.root.get_by_role("slider", name="Hide under").fill("0")
    top, left, bottom, right = lab.value("editor.proposals[5].mask.box")
    editor.click(((left + right) // 2, (top + bottom) // 2))
    editor.press("w")
    expect(editor.root.get_by_role("img", name=re.compile(first.name)).first).to_be_visible()
    pictures(lab, editor, tmp_path / "why")
    assert lab.errors == []


def test_a_finished_photo_teaches_the_next(lab, tmp_path):
    editor = open_photos(lab, "motorcycle_left", "motorcycle_right")
    editor.press("l")
    editor.name("n", "motorcycle")
    editor.drag(*MOTORCYCLE, steps=1)
    for key, wheel in zip(("Shift+N", "m"), WHEELS, strict=True):
        editor.name(key, "wheel")
        editor.drag(*wheel, steps=1)
    editor.press("Shift+D", "d")
    editor.ready("motorcycle_right.png")
    wheel = editor.row("wheel, proposed").first
    expect(wheel).to_contain_text("%", timeout=120_000)
    assert lab.value("len(editor.scene.regions)") == 0

    wheel.click()
    editor.press("w")
    expect(editor.root.get_by_role("dialog")).to_contain_text("wheel")
    editor.root.screenshot(path=tmp_path / "why.png")
    editor.button("Open the CITE windows").click()
    expect(editor.root.locator(".st-drawer")).to_contain_text("Stable")
    editor.root.screenshot(path=tmp_path / "windows.png")
    editor.press("Escape")

    # Touching up a proposal accepts it and its whole, in one step.
    editor.name("F2", "tyre")
    editor.saved()
    assert lab.value("[r.name for r in editor.scene.regions]") == ["motorcycle", "tyre"]
    editor.press("Control+z")
    expect(editor.row("motorcycle, proposed").first).to_be_visible()
    editor.press("y")
    expect(editor.row("wheel")).to_be_visible()
    editor.press("Shift+X", "Escape")
    expect(editor.root.get_by_role("treeitem", name=re.compile("proposed"))).to_have_count(0)

    editor.row("motorcycle").click()
    editor.press("Shift+N", "Escape", "l")
    editor.drag(*[(x - 45, y) for x, y in WHEELS[0]], steps=1)
    expect(editor.root.locator("[role=treeitem][aria-selected=true]")).to_contain_text("wheel?")
    editor.press("y", "Shift+D")
    expect(editor.row("wheel")).to_have_count(2)
    editor.saved()
    editor.press("q")
    expect(editor.root.get_by_role("dialog")).to_contain_text("Learned from 2 images")
    editor.button("Learning curve").click()
    expect(editor.root.locator(".st-drawer")).to_contain_text("Accepted as proposed")

    lab.restart_kernel()
    lab.run(CELL)
    assert lab.value("len(editor.knowledge.lessons)") == 2
    origins = [r.origin for r in st.load(lab.folder / "photos" / "motorcycle_right.png").regions]
    assert [origin and origin.name for origin in origins] == ["motorcycle", None, "wheel"]
    assert lab.errors == []


def test_without_weights_the_published_strategies_are_offered(lab):
    st.samples.copy_photos(lab.folder / "photos", "coins")
    lab.open(
        "import os; os.environ['SCENETREE_MODELS'] = os.environ['SCENETREE_CACHE'] = 'none'", CELL
    )
    editor = EditorPage(lab).ready()
    editor.canvas.focus()
    editor.press("b")
    editor.name("n", "coin")
    editor.click((335, 44))
    editor.press("Shift+D")
    expect(editor.banner).to_contain_text("The weights of")
    assert not (lab.folder / "photos" / "scenetree-knowledge.json").exists()
    editor.button("Use the 1998 strategies").click()
    expect(editor.notice).to_contain_text("Learned from 1 finished image")
    assert lab.value("editor.knowledge.strategies.name") == "published"
    assert lab.errors == []

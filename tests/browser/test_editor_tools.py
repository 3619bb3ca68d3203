"""Tools, the tree and the views, on a drawn picture whose segments are known."""

import numpy as np
import pytest
from playwright.sync_api import expect

import scenetree as st
from tests.browser.editor import EditorPage

# Eight squares of 50 pixels: each pair is one thing, and each row a larger one.
SETUP = """
import numpy as np, scenetree as st
from PIL import Image
def box(top, left, bottom, right):
    mask = np.zeros((100, 200), bool)
    mask[top:bottom, left:right] = True
    return mask
noise = np.random.default_rng(0).integers(0, 256, (100, 200, 3), np.uint8)
Image.fromarray(noise).save("squares.png")
segments = st.Hierarchy(
    np.arange(8).reshape(2, 4).repeat(50, 0).repeat(50, 1),
    [8, 8, 9, 9, 10, 10, 11, 11, 12, 12, 13, 13, 14, 14, 14],
    [0] * 8 + [0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 1],
)
editor = st.annotate("squares.png", segments=segments)
scene = editor.scene
editor
"""
MAN = """
man = scene.add("man", box(10, 10, 90, 110))
arm = scene.add("arm", box(40, 20, 60, 100), parent=man)
shirt = scene.add("shirt", box(30, 40, 90, 80), parent=man)
scene.add("hand", box(45, 85, 55, 95), parent=arm)
bag = scene.add("bag", box(20, 100, 70, 160))
"""


def open_squares(lab, code=""):
    lab.open(SETUP)
    editor = EditorPage(lab).ready()
    lab.run(code)
    editor.canvas.focus()
    return editor


def saved_scene(editor):
    editor.saved()
    return st.load(editor.lab.folder / "squares.png")


def test_painting_tools(lab):
    editor = open_squares(lab)

    def painted():
        return saved_scene(editor).regions[0].extent

    editor.hover((25, 25))
    assert [editor.overlay_at((x, 25))[3] > 0 for x in (10, 75)] == [True, False]
    editor.press("]")
    assert [editor.overlay_at((x, 25))[3] > 0 for x in (75, 125)] == [True, False]
    with editor.holding("Shift"):
        lab.page.mouse.wheel(0, -100)
    editor.frame()
    editor.click((25, 25))
    assert painted().box == (0, 0, 50, 200)
    editor.press("[", "[")
    with editor.holding("Alt"):
        editor.drag((125, 25), (175, 25))
    assert painted().box == (0, 0, 50, 100)

    editor.press("b", "e")
    editor.drag((0, 25), (110, 25))
    assert not painted().to_array()[25].any()
    editor.press("Control+z", "Control+z", "Control+Shift+z")
    assert painted().area == 5000

    editor.press("Escape", "i")
    editor.drag((20, 70), (30, 80))
    with editor.holding("Alt"):
        editor.click((175, 75))
    editor.press("Enter")
    assert painted().box == (50, 0, 100, 100)

    editor.press("Escape", "p")
    editor.click((120, 60), (180, 60), (5, 5))
    editor.press("Backspace")
    editor.click((180, 90))
    editor.press("Enter")
    assert painted().area == pytest.approx(900, rel=0.06)

    # At the closest zoom, the smallest brush paints one pixel, and the picture is exact.
    editor.press("Escape", "b", *["["] * 14)
    editor.hover((150, 20))
    editor.press(*["+"] * 9)
    editor.click((150, 20))
    assert painted().box == (20, 150, 21, 151)
    photo = st.read_image(lab.folder / "squares.png")
    editor.expect_shown(np.dstack((photo, np.full((100, 200), 255, np.uint8))), layer="canvas")
    _, left, _ = editor.camera()
    with editor.holding("Space"):
        editor.drag((150, 20), (151, 20))
    assert list(editor.camera())[1] == pytest.approx(left + 128, abs=2)
    editor.expect_render(saved_scene(editor))
    assert lab.errors == []


def test_containment_and_the_tree(lab):
    editor = open_squares(lab, MAN + "heard = []; editor.on_change(heard.append)")
    editor.expect_rows("bag", "man", "shirt", "arm", "hand")

    editor.row("arm").click()
    forbidden, required, plain = map(editor.overlay_at, [(180, 90), (90, 50), (30, 50)])
    assert forbidden == [0, 0, 0, 89]
    assert min(required[:3]) > min(plain[:3])
    editor.press("b")
    editor.drag((30, 50), (3, 50))
    assert saved_scene(editor)[2].extent.box[1] == 10
    editor.press("g")
    editor.drag((30, 50), (3, 50))
    assert saved_scene(editor)[1].mask[50, 3]
    assert lab.value("[r.name for r in editor.selected]") == ["arm"]
    assert lab.value("[change.action for change in heard]") == ["paint", "paint"]

    editor.drag_row("bag", onto="man", share=0.5)
    expect(editor.notice).to_contain_text("would lie outside “man”")
    editor.button("Clip the child").click()
    editor.expect_rows("man", "bag", "shirt", "arm", "hand")
    assert saved_scene(editor)[5].extent.box == (20, 100, 70, 110)
    editor.press("Control+z")
    editor.expect_rows("bag", "man", "shirt", "arm", "hand")
    editor.press("Alt+ArrowRight")
    editor.button("Grow the parent").click()
    assert saved_scene(editor)[1].extent.box[3] == 160

    editor.row("arm").click()
    editor.press("k")
    editor.row("shirt").click()
    expect(editor.row("arm")).to_contain_text("shirt")
    assert saved_scene(editor).render()[50, 60] == 2
    editor.press("ArrowDown", "u", "Shift+L", "Delete")
    expect(editor.notice).to_contain_text("locked")
    editor.root.get_by_role("textbox", name="New attribute").fill("fingers = 5")
    editor.press("Enter")
    hand = saved_scene(editor)[4]
    assert (hand.virtual, hand.locked, hand.attributes) == (True, True, {"fingers": 5})

    editor.click((130, 40), button="right")
    expect(editor.row("bag")).to_have_attribute("aria-selected", "true")
    editor.press("F2", "s", "h", "Tab")
    editor.expect_rows("man", "shirt", "shirt", "arm", "hand")
    editor.press("Shift+ArrowDown", "Control+e")
    editor.expect_rows("man", "shirt", "arm", "hand")
    text = '<img src=x onerror="throw 1"> $a$ =1+1 / 🙂'
    editor.name("Control+g", text)
    editor.expect_rows("man", text, "shirt", "arm", "hand")
    scene = saved_scene(editor)
    editor.expect_render(scene)

    editor.press(".")
    peeled = scene.copy()
    peeled.set_locked(4, False)
    peeled.remove(2)
    editor.expect_render(peeled)
    editor.press(",", "Alt+2")
    editor.expect_render(scene, level=2)
    editor.row("arm").hover()
    editor.row("arm").get_by_role("button", name="Hide").click()
    editor.expect_render(peeled, level=2)
    editor.row("arm").get_by_role("button", name="Show").click()

    editor.press("0", "o")
    assert editor.overlay_at((15, 80))[3] == 0
    editor.press("o")
    far, near = editor.overlay_at((15, 80)), editor.overlay_at((60, 50))
    assert far[2] > far[0] and near[0] > near[2]
    editor.press("o")
    greys = np.unique(editor.pixels()[..., 0]).tolist()
    assert greys == np.rint(np.unique(scene.ucm()) * 255).tolist()
    assert lab.errors == []


@pytest.mark.parametrize("lab", [{"device_scale_factor": 2, "has_touch": True}], indirect=True)
def test_touch_and_pen_on_a_dense_screen(lab):
    editor = open_squares(lab)
    assert editor.pixels().shape[1] == pytest.approx(
        2 * editor.canvas.bounding_box()["width"], abs=1
    )
    device = lab.context.new_cdp_session(lab.page)

    def touch(*frames):
        places = [editor.on_page(*points) for points in frames]
        for index, spots in enumerate([*places, []]):
            kind = "touchEnd" if not spots else "touchMove" if index else "touchStart"
            points = [{"x": x, "y": y, "id": id} for id, (x, y) in enumerate(spots)]
            device.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    touch([(25, 25)], [(75, 25)])
    assert saved_scene(editor)[1].extent.box == (0, 0, 50, 100)
    (x, y), pen = editor.on_page((175, 75))[0], {"button": "left", "pointerType": "pen"}
    for kind in ("mousePressed", "mouseReleased"):
        device.send("Input.dispatchMouseEvent", {"type": kind, "x": x, "y": y, **pen})
    assert saved_scene(editor)[1].extent.area == 7500

    scale, _, _ = editor.camera()
    touch([(90, 75), (110, 75)], [(85, 75), (115, 75)], [(80, 75), (120, 75)])
    assert next(editor.camera()) == pytest.approx(2 * scale, rel=0.05)
    assert saved_scene(editor)[1].extent.area == 7500

    box = editor.root.bounding_box()
    lab.page.mouse.move(box["x"] + 300, box["y"] + box["height"] - 3)
    lab.page.mouse.down()
    lab.page.mouse.move(box["x"] + 300, box["y"] + box["height"] - 103, steps=3)
    lab.page.mouse.up()
    editor.frame()
    assert lab.value("editor.height") == 520
    editor.button("Full screen").click()
    lab.page.wait_for_function("document.fullscreenElement?.offsetHeight === innerHeight")
    editor.expect_render(saved_scene(editor))
    assert lab.errors == []


def test_views_reloads_and_trouble_with_the_file(lab):
    lab.open(SETUP, "editor", 'st.annotate("squares.png", height=400)', "st.annotate(noise)")
    lab.run(MAN)
    editor, twin, other, array = (EditorPage(lab, index) for index in range(4))
    editor.ready().click((175, 75))
    rows = ["region 6", "bag", "man", "shirt", "arm", "hand"]
    for view in (editor, twin, other):
        view.ready().expect_rows(*rows)
    expect(array.ready().banner).to_contain_text("no file")

    lab.reload()
    editor.ready().expect_rows(*rows)
    expect(editor.row("region 6")).to_have_attribute("aria-selected", "true")
    assert (lab.folder / "test.ipynb").stat().st_size < 4 * 400_000
    assert '"image/jpeg"' in (lab.folder / "test.ipynb").read_text()

    file = lab.folder / "squares.png.scenetree.json"
    theirs = saved_scene(editor)
    theirs.rename(6, "theirs")
    theirs.save(lab.folder / "theirs.json")
    # Within one batch, the editor can neither save its change nor take in theirs first.
    lab.run(
        "import os\n"
        "with scene.batch():\n"
        "    scene.rename(6, 'mine')\n"
        f"    os.replace('theirs.json', {file.name!r})"
    )
    expect(editor.banner).to_contain_text("changed by another kernel")
    assert st.load(file)[6].name == "theirs"
    editor.button("Keep mine").click()
    assert saved_scene(editor)[6].name == "mine"
    editor.button("Earlier versions").click()
    editor.button("Restore").first.click()
    editor.expect_rows("theirs", *rows[1:])
    editor.saved()

    file.write_text("{ damaged")
    lab.run("editor.go_to(0)")
    expect(editor.banner).to_contain_text("is damaged")
    editor.ready().click((25, 25))
    expect(editor.notice).to_contain_text("cannot be edited")
    assert file.read_text() == "{ damaged"
    editor.button("Set the file aside and start afresh").click()
    # What was on screen when the file was damaged is still offered.
    expect(editor.button("Use those edits")).to_be_visible()
    editor.button("Keep this file").click()
    expect(editor.banner).to_have_count(0)
    editor.ready().click((25, 25))
    assert len(saved_scene(editor).regions) == 1
    assert lab.errors == []

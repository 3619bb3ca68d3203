"""Reading a dense scene: colours, names, folds, a moving camera, and panels that open in view."""

import numpy as np
import tifffile
from playwright.sync_api import expect

from tests.browser.editor import EditorPage
from tests.browser.test_editor_tools import open_squares, saved_scene

# Six windows, of which the first two touch, and a balcony over the lower half of the last.
FACADE = """
editor.vocabulary.add("window", color="#0000ff")
editor.vocabulary.add("facade", color="#ff8000")
facade = scene.add("facade", box(5, 5, 95, 195))
for left in (10, 30, 70, 100, 130, 160):
    scene.add("window", box(20, left, 50, left + 20), parent=facade)
scene.add("balcony", box(35, 155, 60, 185), parent=facade)
"""


def overlay_in(editor, top, left, bottom, right):
    """The distinct colours that the overlay has over a box of the image."""
    scale, x, y = editor.camera()
    rows, columns = (np.array([[top, bottom], [left, right]]) * scale + [[y], [x]]).astype(int)
    pixels = editor.pixels()[slice(*rows), slice(*columns)]
    return set(map(tuple, pixels.reshape(-1, 4).tolist()))


def test_a_facade_reads_by_class(lab):
    editor = open_squares(lab, FACADE)
    editor.expect_rows("facade", "balcony", "window")
    editor.press("v")
    names = editor.root.locator(".st-names span")
    expect(editor.root.locator(".st-names [data-name=facade]")).to_have_count(1)
    blue = [0, 0, 255, 102]
    expect(editor.row("window × 6")).to_have_css("--st-color", "#0000ff")
    assert [editor.overlay_at((x, 25)) for x in (20, 40, 170)] == [blue] * 3
    assert any(b < 100 and alpha == 255 for *_, b, alpha in overlay_in(editor, 30, 28, 40, 32))
    assert 0 < editor.overlay_at((100, 80))[3] < 30
    editor.press("Shift+C", "Shift+W")
    assert editor.overlay_at((20, 25)) != editor.overlay_at((40, 25))
    expect(names).to_have_count(0)
    editor.press("Shift+C")

    editor.click((170, 25))
    editor.expect_rows("facade", "balcony", "window", "window")
    assert editor.overlay_at((100, 80))[3] == 0
    assert len(overlay_in(editor, 23, 163, 32, 177)) == 1
    assert len(overlay_in(editor, 38, 163, 47, 177)) == 2, "the hidden half is striped"

    editor.press("Shift+S")
    expect(editor.row("window × 6")).to_have_attribute("aria-selected", "true")
    editor.press("Alt+ArrowUp")
    editor.expect_rows("facade", "window", "balcony")
    assert saved_scene(editor)[1].children[-1].name == "balcony"
    editor.press("Alt+ArrowUp")
    expect(editor.notice).to_contain_text("already nearest")
    editor.press("ArrowRight")
    editor.expect_rows("facade", *["window"] * 7, "balcony")
    editor.press("ArrowLeft", "Escape")
    editor.row("window × 6").hover()
    editor.button("Hide this class").click()
    assert editor.overlay_at((20, 25)) == editor.overlay_at((100, 80))
    chip = editor.root.locator(".st-chip", has_text="window")
    chip.click()
    assert editor.overlay_at((20, 25)) == blue
    editor.row("window × 6").hover()
    editor.button("Hide this class").click()
    expect(chip).to_have_attribute("aria-pressed", "false")

    editor.press("/")
    lab.page.keyboard.type("balc")
    editor.expect_rows("facade", "balcony")
    editor.press("Enter")
    expect(editor.row("balcony")).to_have_attribute("aria-selected", "true")

    editor.press("Shift+U")
    expect(editor.root.locator(".st-legends")).to_contain_text("2,900 px unlabelled")
    assert editor.overlay_at((2, 50))[0] == 255 and editor.overlay_at((20, 25))[0] == 0
    assert lab.errors == []


def test_a_moving_camera_slides_the_picture_and_then_draws_it_anew(lab):
    editor = open_squares(lab, FACADE)
    editor.expect_rows("facade", "balcony", "window")
    editor.press("+", "+")
    before = editor.pixels()
    # In one task, so that the camera cannot come to rest between the move and the look.
    moved = editor.canvas.evaluate(
        """canvas => {
            const {left, top} = canvas.getBoundingClientRect();
            const at = {clientX: left, clientY: top, ctrlKey: true, deltaY: 20};
            canvas.dispatchEvent(new WheelEvent("wheel", at));
            const overlay = canvas.querySelector(".st-overlay");
            const behind = canvas.querySelector(".st-backdrop-picture");
            return [overlay.getBoundingClientRect().width / overlay.offsetWidth,
                behind.checkVisibility({visibilityProperty: true})];
        }"""
    )
    assert abs(moved[0] - np.exp(-0.2)) < 0.01 and moved[1]
    assert not np.array_equal(editor.pixels(), before)
    editor.expect_render(saved_scene(editor))
    assert lab.errors == []


def test_a_stack_says_its_plane_and_panels_open_in_view(lab):
    stack = np.random.default_rng(0).integers(0, 4000, (3, 2, 100, 200), np.uint16)
    tifffile.imwrite(lab.folder / "cells.tif", stack, imagej=True, metadata={"axes": "ZCYX"})
    lab.open("import scenetree as st\neditor = st.annotate('.')\neditor")
    editor = EditorPage(lab).ready(segments=False)
    expect(editor.root.locator(".st-legends")).to_contain_text("1 of 3")

    def mean_color():
        return editor.pixels("canvas")[100:300, 300:600, :3].mean(axis=(0, 1))

    def adjust(act):
        old = editor.root.locator("canvas").first.evaluate("canvas => canvas.toDataURL()")
        act()
        changed = "old => document.querySelector('.st-canvas canvas').toDataURL() !== old"
        lab.page.wait_for_function(changed, arg=old, polling=100)
        return mean_color()

    usual = mean_color()
    editor.root.locator("[data-command=display]").click()
    panel = editor.root.get_by_role("dialog", name="Display")
    brighter = adjust(lambda: panel.get_by_role("slider", name="Brightness").fill("0.5"))
    assert brighter.sum() > 1.2 * usual.sum()
    channels = panel.get_by_role("region", name="Picture").get_by_role("checkbox")
    assert adjust(channels.first.click).min() < 20
    assert lab.value("editor.scene.display.brightness") == 0.5
    editor.press("Escape", "Shift+F")

    lab.page.wait_for_function("document.fullscreenElement")
    lab.run("import ipywidgets\nfield = ipywidgets.Text()\neditor.drawer.show('Notes', field)")
    drawer = editor.root.get_by_role("dialog", name="Notes")
    expect(drawer).to_be_in_viewport(ratio=1)
    drawer.get_by_role("textbox").click()
    lab.page.keyboard.type("and")
    editor.press("Enter")
    assert lab.value("[field.value, len(editor.scene.regions)]") == ["and", 0]
    drawer.get_by_role("button", name="Close").click()
    expect(drawer).to_have_count(0)
    assert lab.value("editor.drawer.content is None")
    assert lab.errors == []

"""The editor without a pointer, without much room, and with awkward names."""

from pathlib import Path

import pytest
from PIL import Image
from playwright.sync_api import expect

import scenetree as st
from tests.browser.editor import EditorPage
from tests.browser.test_editor_tools import MAN, open_squares, saved_scene
from tests.names import AWKWARD_NAMES

AXE = Path(__file__).parents[2] / "js" / "node_modules" / "axe-core" / "axe.min.js"
VIOLATIONS = """async editor => (await axe.run(editor)).violations.flatMap(
    ({id, nodes}) => nodes.map(node => `${id}: ${node.html.slice(0, 150)} ${node.failureSummary}`)
)"""
# Only the sidebar may need scrolling, and only downwards.
OUT_OF_REACH = """editor => [...editor.querySelectorAll("button, input, select")]
    .filter(control => !control.closest(".st-row"))
    .filter(control => {
        if (control.closest(".st-sidebar")) control.scrollIntoView({block: "nearest"});
        const {left, top, right, bottom} = control.getBoundingClientRect();
        const [across, down] = [(left + right) / 2, (top + bottom) / 2];
        const sides = [
            [left + 2, down], [right - 2, down], [across, top + 2], [across, bottom - 2]];
        return sides.some(([x, y]) => !control.contains(document.elementFromPoint(x, y)));
    })
    .map(control => control.ariaLabel ?? control.textContent)"""


def test_the_keyboard_alone_reaches_the_toolbars_and_the_tree(lab):
    editor = open_squares(lab, MAN)
    editor.expect_rows("bag", "man", "shirt", "arm", "hand")
    focused = editor.root.locator(":focus")

    def reach(name, *keys):
        editor.press(*keys)
        expect(focused).to_have_accessible_name(name)
        expect(focused).to_have_css("outline-style", "solid")

    def tab_to(name, key="Tab", most=12):
        for _ in range(most):
            editor.press(key)
            expect(focused).to_have_count(1)
            if focused.get_attribute("aria-label") == name:
                return reach(name)
        pytest.fail(f"{key} does not reach {name}.")

    def expect_current_row(name):
        row = editor.row(name).get_attribute("id")
        expect(editor.root.get_by_role("tree")).to_have_attribute("aria-activedescendant", row)

    reach("View", "Shift+Tab", "Shift+Tab", "ArrowDown", "ArrowUp")
    reach("Select", *["Shift+Tab"] * 4)
    reach("Fit the image", "ArrowUp")
    reach("Round brush", "Home", *["ArrowDown"] * 3, "Enter")
    expect(focused).to_have_attribute("aria-pressed", "true")
    reach("Keys", "Shift+Tab", "End")
    reach("Keys by group", "Space")
    reach("Keys", "Escape")
    reach("Round brush", "Tab")
    tab_to("Regions, nearest first")

    editor.press("End")
    expect_current_row("hand")
    editor.press("ArrowLeft", "ArrowLeft", "u", "h")
    expect_current_row("arm")
    expect(editor.row("arm")).to_have_attribute("aria-expanded", "false")
    expect(editor.row("arm")).to_have_accessible_description("hidden, virtual")
    editor.press("Home", "Alt+ArrowDown")
    editor.name("F2", "case")
    editor.expect_rows("man", "shirt", "arm", "case")
    reach("Regions, nearest first")
    tab_to("New attribute")
    tab_to("Rename")
    reach("Remove, with its parts", "End", "Enter")
    # The button is now off, and still holds the keys.
    expect(focused).to_have_attribute("aria-disabled", "true")
    editor.press("Control+z")
    assert [region.name for region in saved_scene(editor).children] == ["man", "case"]
    reach("Height", "Tab", "ArrowUp")
    editor.frame()
    assert lab.value("editor.height") == 600
    assert lab.errors == []


@pytest.mark.skipif(not AXE.exists(), reason="needs `npm ci` in js/")
def test_axe_finds_no_fault_in_either_theme(lab):
    more = "scene.link(arm, shirt); scene.set_attributes(bag, {'a': 1})\n"
    more += "for n in range(9): scene.add('dot', box(0, 9 * n, 5, 9 * n + 5))"
    editor = open_squares(lab, MAN + more)
    lab.page.evaluate(f"() => {{ {AXE.read_text('utf-8')} }}")
    (lab.folder / "squares.png").touch()
    expect(editor.banner).to_be_visible()
    found = []
    try:
        for theme in ("dark", "light"):
            lab.set_theme(theme)
            editor.row("bag").click()
            found += editor.root.evaluate(VIOLATIONS)
            for key in ("F2", "?", "j", "Shift+H", "Shift+O", "Shift+V", "q", "k"):
                editor.press(key)
                if key == "F2":
                    editor.press("a")
                editor.root.locator("[role=dialog], [role=listbox], .st-notice").first.wait_for()
                found += editor.root.evaluate(VIOLATIONS)
                editor.press("Escape")
    finally:
        lab.set_theme("light")
    assert sorted(set(found)) == []


def test_every_control_fits_a_narrow_window_and_a_short_editor(lab):
    editor = open_squares(lab, MAN)
    (lab.folder / "squares.png").touch()
    expect(editor.banner).to_be_visible()
    editor.row("arm").click()
    editor.press("b")
    for width, height in [(1400, 460), (1400, 320), (700, 460), (420, 460)]:
        lab.page.set_viewport_size({"width": width, "height": 950})
        lab.run(f"editor.height = {height}")
        expect(editor.root).to_have_attribute("style", f"height: {height}px;")
        editor.ready().frame()
        assert editor.root.evaluate(OUT_OF_REACH) == [], (width, height)
        box = editor.canvas.bounding_box()
        assert box["width"] > 200 and box["height"] > 140, (width, height)
    editor.click((25, 25))
    editor.expect_render(saved_scene(editor))


def test_awkward_names_stay_text(lab):
    files = [name.replace("/", "") + ".png" for name in AWKWARD_NAMES]
    files = [file.lstrip(".") for file in files]
    for file in files:
        Image.new("RGB", (200, 100)).save(lab.folder / file)
    lab.open("import scenetree as st\neditor = st.annotate('.', height=800)\neditor")
    editor = EditorPage(lab).ready()
    editor.canvas.focus()
    lab.page.evaluate(
        """() => new MutationObserver(() => {
            window.markup ||= !!document.querySelector(".st-editor :is(img, mjx-container)")
                || [...document.querySelectorAll(".st-editor b")].some(b => b.innerText === "bold");
        }).observe(document.body, {subtree: true, childList: true})"""
    )
    for name, file in zip(AWKWARD_NAMES, files, strict=True):
        editor.press("j")
        lab.page.keyboard.insert_text(file)
        images = editor.root.get_by_role("dialog").get_by_role("listbox")
        expect(images.get_by_role("option")).to_have_text([file])
        editor.press("Enter")
        expect(editor.ready(file).root.locator(".st-title")).to_have_text(file)

        editor.press("n")
        lab.page.keyboard.insert_text(name)
        editor.press("Enter", "n")
        lab.page.keyboard.insert_text(name[:-1])
        expect(editor.root.locator(".st-offers .st-name")).to_have_text([name])
        editor.press("Tab", "k")
        expect(editor.notice).to_contain_text(name)
        editor.press("ArrowDown", "Enter")
        editor.expect_rows(name, name)
        editor.saved()
        lab.run(f"editor.scene.set_attributes(2, {{{name!r}: 0}})")
        editor.root.get_by_role("textbox", name=name, exact=True).fill(name)
        editor.press("Enter", "Shift+L", "Delete")
        expect(editor.notice).to_contain_text(name)
        for place in (".st-footer b", ".st-details b", ".st-details span.st-name", ".st-link"):
            expect(editor.root.locator(place)).to_contain_text(name)
        editor.saved()
        region = st.load(lab.folder / file)[2]
        assert (region.name, region.attributes) == (name, {name: name})
        (lab.folder / file).touch()
        expect(editor.banner).to_contain_text(file)
    assert not lab.page.evaluate("window.markup")
    assert lab.errors == []

"""Drawing many regions of a class, and changing many at once."""

import numpy as np
import pytest
from playwright.sync_api import expect

FACADE = "facade = scene.add('facade', box(20, 25, 290, 355))\n"
ROW = FACADE + "for x in (50, 100, 150): scene.add('window', box(40, x, 64, x + 28), facade)\n"
WINDOW = "classes.add('window', key='1', attributes={'state': ['open', 'shut']})\n"
LOOKS = """
import time
from scenetree.widgets.editor.clicks import Prompt
looks = []
editor._controller.on(Prompt, lambda look, _: looks.append((look.name, len(scene.regions))))
def wait_for(look):
    deadline = time.monotonic() + 20
    while look not in looks and time.monotonic() < deadline:
        time.sleep(0.05)
"""


def corners(box, margin=0):
    top, left, bottom, right = box
    return (left - margin, top - margin), (right - 1 + margin, bottom - 1 + margin)


def test_the_click_tool_gets_ready_for_a_class_once_it_has_an_example(facades):
    editor = facades(LOOKS, WINDOW)
    editor.press("1", "c")
    editor.lab.run("wait_for(('window', 0))")
    editor.lab.run("scene.add('window', box(40, 50, 64, 78))")
    assert editor.lab.run("wait_for(('window', 1))", "looks[-1]") == ["window", 1]


def test_36_windows_by_box_take_38_actions(facades):
    editor = facades(FACADE, WINDOW)
    editor.expect_rows("facade")
    editor.press("1", "c")
    for window in editor.windows:
        editor.drag(*corners(window, 2), steps=1)
    assert editor.actions <= 38
    expect(editor.save_state).to_have_attribute("data-state", "saved", timeout=300_000)
    found = editor.scene().find("window")
    assert {region.parent.name for region in found} == {"facade"}
    places = np.array([region.extent.box for region in reversed(found)])
    assert np.abs(places - editor.windows).max() <= 3

    # Shift-click and Alt-click correct the last one, and make no other.
    editor.click((365, 10))
    with editor.holding("Alt"):
        editor.click((10, 150))
    assert len(editor.scene().find("window")) == 37
    editor.press("Control+z")
    assert len(editor.scene().find("window")) == 36


def test_36_windows_by_rectangle_and_repeat_take_at_most_15_actions(facades):
    editor = facades(FACADE, WINDOW)
    editor.expect_rows("facade")
    editor.press("1", "Shift+R")
    editor.drag(*corners(editor.windows[0]))
    editor.drag(*corners(editor.windows[1]))
    editor.press("Control+Shift+D", "v")
    with editor.holding("Alt"):
        editor.drag((60, 50), (60, 90))
    editor.press("Control+Shift+D")
    assert editor.actions <= 8
    assert editor.boxes("window") == list(editor.windows)
    assert len(editor.scene()[1].children) == 36
    editor.press("Control+z")
    assert len(editor.boxes("window")) == 12


def test_instances_go_into_the_whole_that_they_fall_in(facades):
    classes = WINDOW + "classes.add('sky', key='2', counted=False); classes.add('bird', key='3')"
    editor = facades(FACADE + "scene.add('facade', box(0, 360, 300, 400))", classes)
    editor.expect_rows("facade", "facade")
    editor.press("1", "Shift+E")
    editor.drag((50, 40), (89, 59))
    editor.click((380, 100))
    editor.press("Shift+R")
    editor.drag((340, 200), (357, 210))
    with editor.holding("Shift"):
        editor.drag((340, 211), (345, 220))
    editor.press("2")
    expect(editor.footer).to_have_text("Painting sky")
    editor.drag((0, 0), (99, 19))
    editor.drag((100, 0), (199, 19))
    editor.press("3")
    editor.drag((20, 5), (30, 10))
    scene = editor.scene()
    oval, stamped, edge = sorted(scene.find("window"), key=lambda region: region.id)
    assert [each.parent.id for each in (oval, stamped, edge)] == [1, 2, 1]
    assert oval.extent.area == stamped.extent.area == pytest.approx(np.pi * 200, rel=0.02)
    assert edge.extent.box == (200, 340, 221, 355)
    assert editor.boxes("sky") == [(0, 0, 20, 200)]
    assert scene.find("bird")[0].parent is None
    editor.press("Escape")
    expect(editor.footer).to_have_text("Painting bird")


def test_regions_move_and_are_copied_with_their_parts(facades):
    editor = facades(ROW + "scene.add('pane', box(45, 55, 50, 60), 2, attributes={'a': 1})")
    expect(editor.row("pane")).to_be_visible()
    editor.press("v")
    editor.click((70, 58))
    editor.drag((70, 58), (70, 98))
    editor.press("Control+ArrowRight")
    assert editor.boxes("pane") == [(85, 56, 90, 61)]
    editor.drag((70, 98), (385, 98))
    expect(editor.notice).to_contain_text("outside facade")

    editor.press("Control+d")
    editor.drag((100, 98), (100, 138))
    editor.press("Control+d")
    first, second, third = np.array(editor.boxes("pane"))
    assert (third - second).tolist() == (second - first).tolist() and third[0] == 165

    editor.press("Control+c")
    editor.hover((300, 250))
    editor.press("Control+v")
    pasted = editor.scene().find("window")[0]
    assert pasted.mask[250, 300] and pasted.children[0].attributes == {"a": 1}

    editor.press("Control+a", "Control+c", "d")
    editor.ready("b.png", segments=False).press("Control+v")
    copied, source = editor.scene("b.png"), editor.scene("a.png")
    assert [(r.name, r.extent) for r in copied] == [(r.name, r.extent) for r in source]


def test_outlines_are_grown_split_and_dragged(facades):
    ring = "scene.add('door', box(100, 100, 200, 200) & ~box(140, 140, 150, 150), facade)\n"
    knobs = "for x in (110, 155, 180): scene.add('knob', box(110, x, 120, x + 10), 2)"
    editor = facades(FACADE + ring + knobs)
    editor.row("door").click()
    editor.press("Shift+B", "}", "}", "{")
    assert editor.scene()[2].extent.area == 102 * 102
    editor.press("Shift+B")
    expect(editor.notice).to_contain_text("nothing to fill")

    editor.press("Shift+P")
    editor.drag((200, 200), (199, 219))
    editor.drag((150, 99), (150, 100))
    assert editor.boxes("door") == [(100, 99, 220, 200)]
    with editor.holding("Shift"):
        editor.drag((99, 219), (99, 239))
    assert editor.scene()[2].extent.area == pytest.approx(101 * 130, rel=0.01)

    before = editor.scene()[2].extent
    editor.press("Shift+K")
    editor.drag((140, 90), (140, 150))
    expect(editor.notice).to_contain_text("right across")
    editor.drag((160, 90), (160, 250))
    right, left = editor.scene().find("door")
    assert (left.extent | right.extent, (left.extent & right.extent).area) == (before, 0)
    assert left.id == 2 and [len(door.children) for door in (left, right)] == [2, 2]
    editor.press("Shift+M")
    assert editor.scene()[right.id].extent.area < right.extent.area


def test_a_framed_selection_is_changed_at_once(facades):
    editor = facades(ROW + "scene.set_attributes(2, {'state': 'open'})", WINDOW)
    expect(editor.row("window")).to_have_count(3)
    editor.press("v")
    editor.click((40, 200))
    editor.drag((40, 30), (135, 70))
    expect(editor.footer).to_have_text("Selected 2 regions")
    state = editor.root.get_by_role("combobox", name="state")
    expect(state.locator(":checked")).to_have_text("Mixed")
    state.select_option(label="shut")
    editor.canvas.focus()
    editor.name("F2", "shop")
    shops = editor.scene().find("shop")
    assert [shop.attributes for shop in shops] == [{"state": "shut"}] * 2

    editor.click((60, 50))
    editor.press("Shift+S", "Control+x", "Escape")
    expect(editor.root.locator("[data-faint]")).to_have_count(0)
    editor.press("Control+x")
    editor.click((380, 150))
    editor.press("Control+v")
    assert [shop.parent for shop in editor.scene().find("shop")] == [None, None]
    editor.press("b")
    with editor.holding("Control"):
        editor.drag((40, 30), (200, 70))
    editor.press("Delete")
    assert [region.name for region in editor.scene()] == ["facade"]


def test_a_closed_list_refuses_other_names(facades):
    editor = facades(FACADE, WINDOW + "classes.closed = True")
    editor.row("facade").click()
    editor.name("Shift+N", "widow")
    expect(editor.root.get_by_role("alert")).to_contain_text("“widow” is not on this folder")
    editor.press("Backspace", "Backspace", "Backspace", "Tab")
    editor.expect_rows("facade", "window")


def test_a_class_that_is_picked_in_the_middle_of_a_polygon_is_meant_for_it(facades):
    editor = facades(FACADE, WINDOW + "classes.add('door', key='2')")
    editor.expect_rows("facade")
    editor.press("1", "p")
    editor.click((100, 100), (200, 100), (200, 200))
    editor.press("2")
    editor.click((100, 200))
    editor.page.mouse.dblclick(*editor.on_page((100, 100))[0])
    editor.expect_rows("facade", "door")
    expect(editor.button("Cancel")).to_have_count(0)

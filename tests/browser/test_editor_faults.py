"""The canvas and Python's scene stay equal through chance and a bad line."""

import numpy as np
from playwright.sync_api import expect

from tests.browser.editor import EditorPage
from tests.browser.lab import KERNEL
from tests.browser.test_editor_flow import keep_busy
from tests.browser.test_editor_tools import MAN, open_squares, saved_scene

KEYS = [
    "s", "b", "l", "e", "g", "u", "[", "]", "Escape", "Delete", "Shift+Delete", "Control+z",
    "Control+z", "Control+Shift+z", "Control+e", "ArrowUp", "ArrowDown", "ArrowDown",
    "Shift+ArrowDown", "Alt+ArrowUp", "Alt+ArrowDown", "Alt+ArrowLeft", "Alt+ArrowRight",
]  # fmt: skip
# Loses the next three messages to the kernel, as a dropped socket does.
LOSE_MESSAGES = """() => {
    const send = WebSocket.prototype.send;
    let left = 3;
    WebSocket.prototype.send = () => { if (--left === 0) WebSocket.prototype.send = send };
}"""


def test_random_gestures_and_lost_messages(lab):
    editor, rng = open_squares(lab, MAN), np.random.default_rng(0)
    editor.expect_rows("bag", "man", "shirt", "arm", "hand")
    spots = editor.on_page(*(rng.random((200, 2)) * (200, 100)))
    mouse = lab.page.mouse
    for _ in range(200):
        editor.canvas.focus()
        if (kind := rng.random()) < 0.3:
            mouse.move(*rng.choice(spots))
            mouse.down()
            for spot in rng.choice(spots, 2):
                mouse.move(*spot)
            mouse.up()
        elif kind < 0.4:
            editor.press(str(rng.choice(["n", "Shift+N", "Control+g"])), "Escape")
        elif kind < 0.45:
            editor.press("k", "ArrowUp", "Enter", "Escape")
        else:
            editor.press(str(rng.choice(KEYS)))
    scene = saved_scene(editor)
    assert len(scene.regions) > 3
    editor.expect_render(scene)

    editor.press("b")
    lab.page.evaluate(LOSE_MESSAGES)
    for y in (10, 30, 50, 70, 90):
        editor.drag((5, y), (60, y), steps=1)
    mouse.move(*editor.on_page((100, 50))[0])
    mouse.down()
    lab.page.evaluate(f"void {KERNEL}.reconnect()")
    mouse.move(*editor.on_page((190, 50))[0])
    mouse.up()
    after = saved_scene(editor)
    assert len(after.regions) == len(scene.regions) + 1
    assert after.regions[0].mask[[10, 30, 50, 70, 90, 50], [30] * 5 + [150]].all()
    expect(editor.banner).to_have_count(0)
    editor.expect_render(after)
    assert lab.errors == []


def test_nothing_is_lost_behind_a_busy_cell(lab):
    editor = open_squares(lab, MAN)
    editor.expect_rows("bag", "man", "shirt", "arm", "hand")
    editor.row("bag").click()
    editor.press("l")
    editor.drag((120, 75), (195, 75), (195, 98), (120, 98))
    editor.saved()
    keep_busy(editor)
    editor.press("Control+z")
    assert editor.overlay_at((185, 90))[3] == 0
    editor.press("b")
    editor.click((140, 85))
    editor.name("Control+g", "luggage")
    editor.row("shirt").click()
    editor.press("Delete", "p")
    editor.click((170, 5), (195, 5), (195, 30))
    editor.press("v", "Alt+ArrowDown", "Alt+ArrowDown")
    rows = ["luggage", "bag", "man", "arm", "hand", "region 7"]
    editor.expect_rows(*rows)
    (lab.folder / "release").touch()
    scene = saved_scene(editor)
    editor.expect_rows(*rows)
    assert scene.find("bag")[0].mask[[85, 90], [140, 185]].tolist() == [True, False]
    expect(editor.notice).to_have_count(0)


def test_an_edit_past_the_limit_of_one_message(lab):
    lab.open(
        "import numpy as np, scenetree as st\n"
        "stripes = np.indices((2000, 2000))[0] % 2\n"
        "editor = st.annotate(np.zeros((2000, 2000)), segments=stripes + 1)\n"
        "editor"
    )
    editor = EditorPage(lab).ready()
    # Every second row is two million runs, or 16 MB.
    editor.click((1000, 1000))
    editor.expect_rows("region 1")
    expect(editor.save_state).to_have_text("No file")
    assert lab.value("editor.scene[1].extent.area") == 2_000_000

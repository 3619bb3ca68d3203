"""Long sessions: the canvas stays true, and memory stays flat."""

import io
import os
from collections import Counter

import numpy as np
from PIL import Image

import scenetree as st
from tests.browser.editor import EditorPage
from tests.browser.test_editor_tools import MAN, open_squares, saved_scene

LONGER = int(os.environ.get("SCENETREE_ENDURANCE", 1))
GESTURES, IMAGES = 750 * LONGER, 150 * LONGER
# By this image the editor keeps as many scenes as it ever will.
SETTLED = 40
TOOLS = "vscbpli"
KEYS = [
    "e", "g", "u", "[", "]", "Enter Escape", "Backspace", "Delete", "Shift+Delete", "Control+z",
    "Control+z", "Control+Shift+z", "Alt+1 Home Shift+ArrowDown Control+e",
    "ArrowUp", "ArrowDown", "ArrowDown", "ArrowLeft",
    "ArrowRight", "Home", "End", "Shift+ArrowDown", "Alt+ArrowUp", "Alt+ArrowDown",
    "Alt+ArrowLeft", "Alt+ArrowRight", "Control+x ArrowDown Control+v", "k ArrowUp Enter Escape",
    "n Escape", "n q Enter", "Shift+N Escape", "m Escape", "Control+g Escape", "Escape",
    "Shift+L Delete Shift+L", "h h", ".", ",", "1", "Alt+1", "Alt+0", "o", "+", "-", "f", "z",
]  # fmt: skip
# Another opacity redraws everything, where an edit redraws only what it has changed.
IS_AS_IF_DRAWN_AFRESH = """async editor => {
    const slider = editor.querySelector("[aria-label=Opacity]");
    async function drawnAt(opacity) {
        slider.value = opacity;
        slider.dispatchEvent(new Event("input"));
        for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
        while (editor.querySelector("[data-moving]")) await new Promise(requestAnimationFrame);
        return editor.querySelector(".st-overlay").toDataURL();
    }
    const [patched, , afresh] = [await drawnAt(0.4), await drawnAt(0.5), await drawnAt(0.4)];
    return patched === afresh;
}"""
WAIT_FOR_CLICKS = """
from scenetree.widgets.editor.workers import Urgency, workers
for lane in ("encodings", "clicks"):
    workers.submit(lane, int, Urgency.AHEAD).result()
"""


def make_gesture(editor, spots, rng):
    mouse, keyboard = editor.page.mouse, editor.page.keyboard
    if (kind := rng.random()) < 0.1:
        editor.press(str(rng.choice(list(TOOLS))))
    elif kind < 0.4:
        held = rng.choice(["Alt", "Shift", "Space", None], p=[0.1, 0.05, 0.05, 0.8])
        button = rng.choice(["left", "right"], p=[0.9, 0.1])
        mouse.move(*rng.choice(spots))
        if held:
            keyboard.down(held)
        mouse.down(button=button)
        for spot in rng.choice(spots, rng.integers(3)):
            mouse.move(*spot)
        mouse.up(button=button)
        if held:
            keyboard.up(held)
    else:
        keys = rng.choice(KEYS).split()
        editor.press(*keys)
        if "Escape" in keys:
            editor.canvas.focus()


def test_random_gestures_leave_the_canvas_equal_to_the_scene(lab):
    lab.page.set_viewport_size({"width": 900, "height": 950})
    editor, rng = open_squares(lab, MAN + "actions = []"), np.random.default_rng(0)
    lab.run("editor.on_change(lambda change: actions.append(change.action))")
    editor.expect_rows("bag", "man", "shirt", "arm", "hand")
    spots = editor.on_page(*(rng.random((200, 2)) * (200, 100)))
    opacity = editor.root.get_by_role("slider", name="Opacity")
    for count in range(1, GESTURES + 1):
        make_gesture(editor, spots, rng)
        if count % 25 == 0:
            lab.run(WAIT_FOR_CLICKS)
            if "not applied" in editor.save_state.inner_text():
                editor.root.get_by_role("button", name="Cancel").click()
            editor.saved()
            assert editor.root.evaluate(IS_AS_IF_DRAWN_AFRESH), f"after {count} gestures"
        if count % 250 == 0:
            editor.press("v", "Alt+0", "f")
            editor.root.get_by_role("combobox", name="View").select_option("regions")
            editor.root.get_by_role("slider", name="Peel").fill("0")
            scene = saved_scene(editor)
            assert lab.value("scene.render().tolist()") == scene.render().tolist()
            editor.expect_render(scene)
            opacity.fill("0.4")
            editor.canvas.focus()
            editor.press("s")
    made = {"add", "paint", "erase", "move", "remove", "merge", "group", "link", "undo", "redo"}
    assert made <= set(lab.value("actions"))
    assert lab.page.locator(".jp-CodeCell").count() == 1
    assert lab.errors == []


def kernel_memory(lab):
    return lab.run(
        "import gc, psutil, threading; gc.collect()",
        """{
            "kernel MB": psutil.Process().memory_info().rss / 1e6,
            "threads": threading.active_count(),
        }""",
    )


def kernel_objects(lab):
    kinds = "collections.Counter(type(each).__name__ for each in gc.get_objects())"
    return Counter(lab.run("import collections, gc; gc.collect()", kinds))


def browser_memory(devtools):
    def count(kind):
        prototype = devtools.send("Runtime.evaluate", {"expression": f"{kind}.prototype"})
        query = {"prototypeObjectId": prototype["result"]["objectId"]}
        found = devtools.send("Runtime.queryObjects", query)["objects"]
        devtools.send("Runtime.releaseObject", {"objectId": found["objectId"]})
        return int(found["description"].removeprefix("Array(")[:-1])

    devtools.send("HeapProfiler.collectGarbage")
    heap, dom = devtools.send("Runtime.getHeapUsage"), devtools.send("Memory.getDOMCounters")
    return {
        "browser MB": (heap["usedSize"] + heap.get("backingStorageSize", 0)) / 1e6,
        "elements": dom["nodes"],
        "listeners": dom["jsEventListeners"],
        # Their pixels lie outside the heap.
        "pictures": count("ImageBitmap") + count("Blob"),
    }


def test_memory_stays_flat_from_image_to_image(lab):
    photo = io.BytesIO()
    Image.open(st.samples.photo("coffee")).resize((1200, 800)).save(photo, "JPEG")
    for number in range(IMAGES + 1):
        # With other bytes at its end, every fifth is a new photo to what is kept by content.
        (lab.folder / f"{number}.jpg").write_bytes(photo.getvalue() + bytes(number // 5))
    lab.open("import scenetree as st\nst.annotate('.')")
    editor, devtools = EditorPage(lab).ready(), lab.context.new_cdp_session(lab.page)
    editor.canvas.focus()
    editor.press("b")
    (spot,), used, objects = editor.on_page((600, 400)), {}, {}
    for number in range(IMAGES + 1):
        lab.page.wait_for_function(
            "name => document.querySelector('.st-canvas').dataset.picture === name",
            arg=f"{number}.jpg",
        )
        if number % 10 == 0:
            editor.ready()
        lab.page.mouse.click(*spot)
        if number in (SETTLED, IMAGES):
            editor.saved()
            used[number] = kernel_memory(lab) | browser_memory(devtools)
            objects[number] = kernel_objects(lab)
        editor.press("d")
    assert len(list(lab.folder.glob("*.scenetree.json"))) == IMAGES + 1
    # Keeping one picture for each image would take 300 MB, and one of anything else 110.
    room = {"kernel MB": 80, "threads": 8, "browser MB": 8}
    growth = {what: used[IMAGES][what] - used[SETTLED][what] for what in used[SETTLED]}
    assert all(grown < room.get(what, 100) for what, grown in growth.items()), growth
    # An image leaves the paths of its file and of its first version, and its photo's fingerprint.
    added = objects[IMAGES] - objects[SETTLED]
    assert added.total() < 6 * (IMAGES - SETTLED) + 100, added.most_common(10)
    assert lab.errors == []

"""How long the editor takes to answer in JupyterLab, with an idle kernel and beside a busy cell.

python -m benchmarks.beside_cells

The cell is a loop of pure Python. Each column has a fresh kernel and an empty cache. Times run
from the input to what it shows, and include some 30 ms for driving the browser.
"""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import scenetree as st
from tests.browser.editor import EditorPage
from tests.browser.lab import Lab, chromium, jupyter_server

CELL = """
import os; os.environ["SCENETREE_CACHE"] = "cache"
import threading, time, scenetree as st
from scenetree.widgets.editor.workers import workers

def answer_pauses():
    while not time.sleep(1):
        if os.path.exists("pause") and not workers.is_busy:
            os.remove("pause")

threading.Thread(target=answer_pauses, daemon=True).start()
st.annotate("photos")
"""
LOOP = """
import os
while not os.path.exists("release"):
    for step in range(1_000_000):
        pass
"""
PHOTOS = "coins", "motorcycle_left", "motorcycle_right"
WHEELS = {"A click": (595, 300), "A click, for a class with one example": (200, 250)}


def measure(lab: Lab, *, busy: bool) -> dict[str, float]:
    """The slowest time of each step."""
    st.samples.copy_photos(lab.folder / "photos", *PHOTOS)
    lab.open(CELL)
    editor, seconds = EditorPage(lab).ready(), {}
    if busy:
        lab.start(LOOP)

    def shows(selector: str, text: str = "") -> None:
        found = "([selector, text]) => document.querySelector(selector)?.textContent.includes(text)"
        lab.page.wait_for_function(found, arg=[selector, text])

    def timed(step: str, act: Callable[[], object], selector: str, text: str = "") -> None:
        started = time.perf_counter()
        act()
        editor.frame()
        shows(selector, text)
        seconds[step] = max(seconds.get(step, 0), time.perf_counter() - started)

    def pause() -> None:
        """A person takes longer over a photo than the work ahead does."""
        editor.saved()
        time.sleep(1)
        (marker := lab.folder / "pause").touch()
        while marker.exists():
            time.sleep(0.1)

    def click(step: str, point: tuple[int, int], selector: str, text: str = "") -> None:
        (spot,) = editor.on_page(point)
        timed(step, lambda: lab.page.mouse.click(*spot), selector, text)

    def press(step: str, key: str, selector: str, text: str = "") -> None:
        timed(step, lambda: editor.press(key), selector, text)

    saved, proposals = ".st-save[data-state=saved]", ".st-proposals"
    editor.canvas.focus()
    editor.name("n", "coin")
    editor.press("b")
    for x in range(320, 350, 6):
        click("A stroke, confirmed and saved", (x, 44), saved)
    press("Undo, saved", "Control+z", saved)
    press("The next image", "d", f"[data-picture='{PHOTOS[1]}.png']")
    editor.ready()
    press("The click tool's first look at a photo", "c", ".st-answers[data-model=ready]")
    for step, wheel in WHEELS.items():
        editor.name("n", "wheel")
        pause()
        click(step, wheel, ".st-answers", "Answer")
        editor.press("Escape", "Shift+E")
        editor.drag((wheel[0] - 85, wheel[1] - 20), (wheel[0] + 85, wheel[1] + 150))
        editor.press("c")
    press("Done, saved", "Shift+D", saved)
    pause()
    press("The next image's proposals, made ahead", "d", proposals, "proposed")
    pause()
    press("Accepting them, saved", "Shift+A", saved)
    (lab.folder / "release").touch()
    lab.close()
    return seconds


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as home,
        chromium() as browser,
        jupyter_server(Path(home)) as server,
    ):
        idle, beside = (measure(Lab(server, browser), busy=busy) for busy in (False, True))
    print(f"{'Seconds':44}{'idle':>8}{'busy':>8}")
    for step in idle:
        print(f"{step:44}{idle[step]:8.2f}{beside[step]:8.2f}")

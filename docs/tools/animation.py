"""Record the README's animation in real JupyterLab: ``python -m docs.tools.animation``."""

import io
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import expect

import scenetree as st
from tests.browser.editor import EditorPage
from tests.browser.lab import Lab, chromium, jupyter_server

CELL = 'import scenetree as st\n\neditor = st.annotate("photos/", height=560)\neditor'
# A screenshot has no pointer, and shows no keys.
POINTER_AND_CAPTION = """() => {
    const add = (style) => {
        const element = document.body.appendChild(document.createElement("div"));
        element.style.cssText = `position:fixed; z-index:99; pointer-events:none; ${style}`;
        return element;
    };
    const canvas = document.querySelector(".st-canvas").getBoundingClientRect();
    const pointer = add(`width:14px; height:14px; margin:-9px; border-radius:50%;
        background:#fff9; border:2px solid #000; box-shadow:0 0 0 1px #fff`);
    window.caption = add(`left:${canvas.x + canvas.width / 2}px; top:${canvas.y + 12}px;
        translate:-50%; padding:6px 16px; border-radius:16px; white-space:nowrap;
        background:#000c; color:#fff; font:600 15px system-ui, sans-serif`);
    addEventListener("pointermove", ({ x, y }) => {
        Object.assign(pointer.style, { left: `${x}px`, top: `${y}px` });
    }, true);
}"""


class Film:
    """Gestures, with a frame after each of their steps. Waits are left out."""

    def __init__(self, editor: EditorPage):
        self.editor, self.page = editor, editor.page
        self.frames, self.durations = [], []
        self.box = self.page.locator(".jp-Cell").first.bounding_box()
        self.page.evaluate(POINTER_AND_CAPTION)
        self.pointer = editor.on_page((40, 280))[0]

    def hold(self, milliseconds=60):
        self.editor.frame()
        self.frames.append(Image.open(io.BytesIO(self.page.screenshot(clip=self.box))))
        self.durations.append(milliseconds)

    def say(self, text):
        self.page.evaluate("text => caption.textContent = text", text)

    def move(self, *points, steps=5):
        for target in self.editor.on_page(*points):
            for spot in np.linspace(self.pointer, target, steps + 1)[1:]:
                self.page.mouse.move(*spot)
                self.hold()
            self.pointer = target

    def drag(self, first, *rest):
        self.move(first)
        self.page.mouse.down()
        self.move(*rest or [first], steps=6 if rest else 1)
        self.page.mouse.up()

    def name(self, key, text):
        self.editor.name(key, text)
        self.editor.saved()
        self.hold(400)

    def keep(self):
        self.editor.press("Enter")
        expect(self.editor.root.locator(".st-details")).not_to_contain_text("· 0 px")
        self.editor.saved()
        self.hold(700)

    def save(self, path):
        first, *rest = (frame.convert("RGB") for frame in self.frames)
        first.save(path, save_all=True, append_images=rest, duration=self.durations, quality=72)


def find_coins(film: Film):
    editor = film.editor
    film.say("Draw one")
    editor.press("Shift+E")
    film.name("n", "coin")
    film.drag((305, 16), (365, 73))
    editor.saved()
    film.hold(900)
    expect(editor.root.locator(".st-proposals")).to_contain_text("proposed")
    film.say("Get the rest")
    film.hold(2000)
    editor.press("Shift+A")
    editor.saved()
    editor.root.locator("[data-command=suggest]").click()
    expect(editor.root.locator(".st-proposals")).to_be_hidden()
    editor.canvas.focus()
    film.move((372, 80), steps=1)
    film.hold(1800)
    editor.press("v", "Escape", "Escape", "d")
    expect(editor.root).to_contain_text("motorcycle_left")
    editor.ready()


def annotate(film: Film):
    editor = film.editor
    editor.press("c")
    expect(editor.root.locator(".st-answers")).to_have_attribute("data-model", "ready")
    film.say("Draw a box round an object")
    film.name("n", "motorcycle")
    film.drag((90, 75), (690, 450))
    film.keep()

    film.say("Its parts stay inside it")
    for key, name, *corners in [
        ("Shift+N", "wheel", (505, 280), (688, 450)),
        ("m", "wheel", (118, 232), (285, 402)),
        ("m", "engine", (290, 235), (465, 378)),
    ]:
        film.name(key, name)
        film.drag(*corners)
        film.keep()

    film.say("The brush snaps to segments")
    editor.press("s")
    for name, *stroke in [("tank", (360, 200), (450, 205)), ("seat", (190, 172), (310, 205))]:
        film.name("m", name)
        film.drag(*stroke)
        editor.saved()
        film.hold(700)

    film.say("Mark it as done, and it learns")
    editor.press("v", "Escape", "Shift+D")
    editor.saved()
    film.hold(1800)
    editor.press("d")
    expect(editor.root.locator(".st-proposals")).to_contain_text("proposed")
    film.say("The next photo opens with proposals")
    film.hold(2500)
    film.say("Accept them, or correct them")
    editor.press("Shift+A")
    editor.saved()
    film.hold(2500)


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as home,
        jupyter_server(Path(home)) as server,
        chromium() as browser,
    ):
        lab = Lab(server, browser, suggesting=True, viewport={"width": 1180, "height": 900})
        st.samples.copy_photos(
            lab.folder / "photos", "coins", "motorcycle_left", "motorcycle_right"
        )
        lab.open(CELL)
        film = Film(EditorPage(lab).ready())
        film.editor.canvas.focus()
        find_coins(film)
        annotate(film)
        film.save(Path(__file__).parents[1] / "editor.webp")
        lab.close()

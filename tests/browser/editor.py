"""The editor as a person meets it: a pointer, a keyboard and what is on the screen."""

import base64
import io
import re
from contextlib import contextmanager

import numpy as np
from PIL import Image
from playwright.sync_api import expect
from scipy import ndimage

from tests.browser.lab import PATIENCE_MS

expect.set_options(timeout=PATIENCE_MS / 2)

# The preview of a shape has a small canvas of its own, over the overlay.
AS_SHOWN = """canvas => {
    const preview = canvas.parentNode.querySelector(".st-preview:not([hidden])");
    if (!preview || !canvas.matches(".st-overlay")) return canvas.toDataURL();
    const both = canvas.cloneNode(), context = both.getContext("2d");
    const {e, f} = new DOMMatrix(preview.style.transform);
    context.drawImage(canvas, 0, 0);
    context.drawImage(preview, Math.round(e * devicePixelRatio), Math.round(f * devicePixelRatio));
    return both.toDataURL();
}"""


class EditorPage:
    def __init__(self, lab, index=0):
        self.lab, self.page = lab, lab.page
        self.root = self.page.locator(".st-editor").nth(index)
        self.canvas = self.root.locator(".st-canvas")
        self.notice = self.root.locator(".st-notice")
        self.banner = self.root.locator(".st-banner")
        self.save_state = self.root.locator(".st-save")
        self.footer = self.root.locator(".st-footer b")
        # Each key, click and drag is one action.
        self.actions = 0

    def ready(self, image=None, segments=True):
        expect(self.canvas).to_have_attribute("data-picture", image or re.compile("."))
        if segments:
            self.root.locator("[data-segments]").wait_for()
        self.root.scroll_into_view_if_needed()
        return self

    def saved(self):
        self.frame()
        expect(self.save_state).to_have_attribute("data-state", "saved")

    def frame(self):
        self.page.evaluate("new Promise(r => requestAnimationFrame(() => setTimeout(r)))")

    def camera(self):
        """Scale and offset from image pixels to the canvas's device pixels."""
        self.frame()
        return map(float, self.root.locator(".st-overlay").get_attribute("data-camera").split())

    def on_page(self, *points):
        """Where the centres of image pixels, given as (x, y), are on the page."""
        (scale, left, top), box = self.camera(), self.canvas.bounding_box()
        density = self.page.evaluate("devicePixelRatio")
        on_canvas = (np.array(points) + 0.5) * scale + (left, top)
        return (on_canvas / density + (box["x"], box["y"])).tolist()

    def hover(self, point):
        self.page.mouse.move(*self.on_page(point)[0])

    def click(self, *points, **options):
        for spot in self.on_page(*points):
            self.page.mouse.click(*spot, **options)
            self.actions += 1

    def drag(self, *points, steps=4):
        first, *rest = self.on_page(*points)
        self.page.mouse.move(*first)
        self.page.mouse.down()
        for spot in rest:
            self.page.mouse.move(*spot, steps=steps)
        self.page.mouse.up()
        self.actions += 1

    @contextmanager
    def holding(self, key):
        self.page.keyboard.down(key)
        yield
        self.page.keyboard.up(key)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.actions += 1

    def name(self, key, text):
        """Press a key that asks for a name, and give it."""
        self.press(key)
        expect(self.root.get_by_role("combobox", name="Name")).to_be_focused()
        self.page.keyboard.type(text)
        self.press("Enter")

    def button(self, name):
        return self.root.get_by_role("button", name=name, exact=True)

    def row(self, name):
        return self.root.get_by_role("treeitem", name=name, exact=True)

    def expect_rows(self, *names):
        expect(self.root.locator("[role=treeitem] > .st-name")).to_have_text(list(names))

    def drag_row(self, name, onto, share):
        """Drop a row on another, ``share`` of the way down it."""
        source, target = self.row(name).bounding_box(), self.row(onto).bounding_box()
        self.page.mouse.move(source["x"] + 120, source["y"] + 13)
        self.page.mouse.down()
        self.page.mouse.move(target["x"] + 120, target["y"] + share * target["height"], steps=4)
        self.page.mouse.up()

    def pixels(self, layer=".st-overlay"):
        self.frame()
        self.root.locator(".st-canvas:not([data-moving])").wait_for()
        url = self.root.locator(layer).first.evaluate(AS_SHOWN)
        return np.asarray(Image.open(io.BytesIO(base64.b64decode(url.split(",")[1]))))

    def overlay_at(self, point):
        scale, left, top = self.camera()
        x, y = ((np.array(point) + 0.5) * scale + (left, top)).astype(int)
        return self.pixels()[y, x].tolist()

    def expect_shown(self, picture, layer=".st-overlay", seams=None):
        """Each pixel of the canvas equals the pixel of an RGBA ``picture`` under its centre."""
        shown, (scale, left, top) = self.pixels(layer), self.camera()
        rows = np.floor((np.arange(shown.shape[0]) + 0.5 - top) / scale).astype(int)
        columns = np.floor((np.arange(shown.shape[1]) + 0.5 - left) / scale).astype(int)
        framed = np.pad(picture, ((1, 1), (1, 1), (0, 0)))
        rows, columns = rows.clip(-1, len(picture)) + 1, columns.clip(-1, picture.shape[1]) + 1
        wrong = (shown != framed[np.ix_(rows, columns)]).any(axis=2)
        if seams is not None:
            wrong &= ~np.pad(seams, 1)[np.ix_(rows, columns)]
        assert not wrong.any(), f"{wrong.sum()} pixels differ, first at {np.argwhere(wrong)[0]}"

    def expect_render(self, scene, level=None):
        """With nothing selected and at full opacity, the canvas is exactly ``render()``."""
        self.root.get_by_role("slider", name="Opacity").fill("1")
        self.canvas.focus()
        self.press("v")
        if self.canvas.get_attribute("data-colors") == "class":
            self.press("Shift+C")
        while self.root.locator("[role=treeitem][aria-selected=true]").count():
            self.press("Escape")
        colors = np.zeros((scene.tree.next_id, 4), np.uint8)
        for region in scene.regions:
            colors[region.id] = list(bytes.fromhex(region.color[1:] + "ff"))
        ids = scene.render(level)
        # A dark seam runs where two regions of one colour touch.
        seams = np.zeros(ids.shape, bool)
        for color in np.unique(colors[ids].reshape(-1, 4), axis=0):
            own = (colors[ids] == color).all(axis=2)
            highest = ndimage.maximum_filter(np.where(own, ids, 0), 3)
            lowest = ndimage.minimum_filter(np.where(own, ids, ids.max()), 3)
            seams |= own & (highest != lowest)
        self.expect_shown(colors[ids], seams=seams)

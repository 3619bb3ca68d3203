"""The editor outside JupyterLab, and outside Chromium. `uv sync --group hosts` installs them."""

import importlib.util
import os
import shutil
import sys
import textwrap
from types import SimpleNamespace

import numpy as np
import pytest
from playwright.sync_api import expect

import scenetree as st
from tests.browser.editor import EditorPage
from tests.browser.lab import (
    IS_IDLE,
    PATIENCE_MS,
    free_port,
    private_environment,
    serving,
    write_notebook,
)

CELL = 'import scenetree as st\neditor = st.annotate("photos")\neditor'
MARIMO_APP = f"""
import marimo
app = marimo.App(width="full")

@app.cell
def _():
{textwrap.indent(CELL, "    ")}
    return
"""
# Module: (its arguments, the page to open).
HOSTS = {
    "notebook": (
        "--no-browser --allow-root --expose-app-in-browser --ip=127.0.0.1 "
        "--IdentityProvider.token=secret --port",
        "notebooks/test.ipynb?token=secret",
    ),
    "voila": ("test.ipynb --no-browser --Voila.ip=127.0.0.1 --port", ""),
    "marimo": ("run app.py --headless --host 127.0.0.1 --port", ""),
}
RUN_ALL = "void jupyterapp.commands.execute('notebook:run-all-cells')"
TIME_OUT_AT_ONCE = """AbortSignal.timeout = () => {
    const timer = new AbortController();
    queueMicrotask(() => timer.abort());
    return timer.signal;
};"""


def need(found, what):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed")
    return found


def prepare(folder):
    write_notebook(folder / "test.ipynb", CELL)
    return st.samples.copy_photos(folder / "photos", "coffee") / "coffee.png"


@pytest.mark.parametrize("host", HOSTS)
def test_a_region_is_painted_and_saved(host, browser, tmp_path):
    need(importlib.util.find_spec(host), host)
    photo, port, (arguments, address) = prepare(tmp_path), free_port(), HOSTS[host]
    (tmp_path / "app.py").write_text(MARIMO_APP)
    command = [sys.executable, "-m", host, *arguments.split(), str(port)]
    environment = private_environment(tmp_path) | {
        "MARIMO_SKIP_UPDATE_CHECK": "1",
        "XDG_CONFIG_HOME": str(tmp_path),
    }
    with (
        serving(command, port, tmp_path, cwd=tmp_path, env=environment),
        browser.new_page(viewport={"width": 1300, "height": 900}) as page,
    ):
        page.set_default_timeout(PATIENCE_MS)
        page.goto(f"http://127.0.0.1:{port}/{address}")
        if host == "notebook":
            page.wait_for_function(IS_IDLE)
            page.evaluate(RUN_ALL)
        editor = EditorPage(SimpleNamespace(page=page)).ready()
        cells = page.locator(".jp-Cell").count()
        editor.canvas.focus()
        editor.name("n", "coffee")
        editor.click((290, 140), (100, 50))
        # In a notebook, these would undo typing, add two cells and delete one.
        editor.press("Control+z", "a", "b", "d", "d")
        expect(page.locator(".jp-Cell")).to_have_count(cells)
        editor.saved()
        scene = st.load(photo)
        assert scene.find("coffee")[0].mask[[140, 50], [290, 100]].tolist() == [True, False]
        editor.expect_render(scene)


@pytest.fixture
def firefox(tmp_path):
    """Playwright drives only its own build of Firefox, so Mozilla's driver drives the real one."""
    need(importlib.util.find_spec("marionette_driver"), "marionette-driver")
    from marionette_driver.marionette import Marionette

    program = need(shutil.which("firefox-esr") or shutil.which("firefox"), "Firefox")
    driver = Marionette(
        bin=program,
        app="fxdesktop",
        port=free_port(),
        headless=True,
        gecko_log=str(tmp_path / "firefox.log"),
    )
    driver.start_session()
    driver.timeout.implicit = PATIENCE_MS / 1000
    driver.set_window_rect(width=1400, height=1000)
    yield driver
    driver.cleanup()


def test_firefox_paints_and_saves(firefox, server):
    from marionette_driver import Wait
    from marionette_driver.keys import Keys

    def wait_for(expression):
        script = f"return {expression}"
        return Wait(firefox, PATIENCE_MS / 1000).until(
            lambda _: firefox.execute_script(script, sandbox=None)
        )

    def find(selector):
        return firefox.find_element("css selector", selector)

    def drag(*points):
        scale, *corner = map(float, find(".st-overlay").get_attribute("data-camera").split())
        box = wait_for("document.querySelector('.st-canvas').getBoundingClientRect().toJSON()")
        first, *rest = (
            (np.array(points) * scale + corner + (box["x"], box["y"])).astype(int).tolist()
        )
        pointer = firefox.actions.sequence("pointer", "mouse").pointer_move(*first).pointer_down()
        for spot in rest:
            pointer.pointer_move(*spot, duration=100)
        pointer.pointer_up().perform()

    def keys():
        return firefox.actions.sequence("key", "keyboard")

    photo = prepare(server.root / "firefox")
    path = "lab/workspaces/firefox/tree/firefox/test.ipynb"
    firefox.navigate(f"{server.address}/{path}?token={server.token}")
    wait_for(IS_IDLE)
    firefox.execute_script(RUN_ALL, sandbox=None)
    find("[data-segments]")
    drag((290, 140))
    keys().send_keys("b").perform()
    drag((50, 30), (150, 30))
    drag((450, 30), (550, 30))
    keys().key_down(Keys.CONTROL).send_keys("z").key_up(Keys.CONTROL).send_keys(Keys.F2).perform()
    find("[role=combobox][aria-label=Name]:focus")
    keys().send_keys("coffee" + Keys.ENTER).perform()
    find("[role=treeitem][aria-label=coffee]")
    find(".st-save[data-state=saved]")
    (coffee,) = st.load(photo).find("coffee")
    assert coffee.mask[[140, 30, 30], [290, 100, 500]].tolist() == [True, True, False]


def test_a_page_too_busy_for_anywidget_still_gets_its_editor(lab):
    photo = prepare(lab.folder)
    lab.page.add_init_script(TIME_OUT_AT_ONCE)
    lab.open(CELL)
    editor = EditorPage(lab).ready()
    editor.click((290, 140))
    editor.saved()
    assert st.load(photo).regions[0].mask[140, 290]

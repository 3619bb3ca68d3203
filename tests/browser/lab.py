"""Real JupyterLab on loopback, driven in Chromium. The benchmarks use this too."""

import copy
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import nbformat
from playwright.sync_api import sync_playwright

PATIENCE_MS = int(os.environ.get("SCENETREE_PATIENCE_MS", 120_000))
KERNEL = "jupyterapp.shell.currentWidget.sessionContext.session.kernel"
IS_IDLE = (
    f"window.{KERNEL}.status === 'idle'".replace(".", "?.")
    + f" && {KERNEL}.connectionStatus === 'connected'"
)
QUIET_CHROMIUM = ["--disable-background-networking", "--disable-component-update"]
OFFLINE_LAB = [
    "--expose-app-in-browser",
    "--LabApp.news_url=",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager=readonly",
]
JUPYTER_FOLDERS = [
    "JUPYTER_CONFIG_DIR",
    "JUPYTER_DATA_DIR",
    "JUPYTER_RUNTIME_DIR",
    "JUPYTERLAB_SETTINGS_DIR",
    "JUPYTERLAB_WORKSPACES_DIR",
    "IPYTHONDIR",
]


@contextmanager
def chromium():
    """The Chromium on PATH, or else Playwright's own, installed on first use."""
    names = ("chromium", "chromium-browser", "google-chrome")
    found = next(filter(None, map(shutil.which, names)), None)
    with sync_playwright() as playwright:
        if not found:
            subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
        browser = playwright.chromium.launch(executable_path=found, args=QUIET_CHROMIUM)
        yield browser
        browser.close()


def private_environment(home):
    """Keep a server away from the user's own Jupyter settings, and from asking about news."""
    settings = home / "jupyterlab_settings_dir" / "@jupyterlab" / "apputils-extension"
    settings.mkdir(parents=True, exist_ok=True)
    (settings / "notification.jupyterlab-settings").write_text('{"fetchNews": "false"}')
    return os.environ | {name: str(home / name.lower()) for name in JUPYTER_FOLDERS}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(command, port, home, **options):
    """Run a server until the block ends, once it listens on ``port``."""
    log = home / "server.log"
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, **options)
    try:
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while True:
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.1)
        yield process
    finally:
        process.terminate()
        process.wait(60)


def write_notebook(path, *cells):
    kernelspec = {"name": "python3", "display_name": "Python 3", "language": "python"}
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(cell) for cell in cells],
        metadata={"kernelspec": kernelspec},
    )
    path.parent.mkdir(exist_ok=True)
    nbformat.write(notebook, path)


class Server:
    def __init__(self, root, port, token):
        self.root, self.token, self.address = root, token, f"http://127.0.0.1:{port}"


@contextmanager
def jupyter_server(home):
    root, port, token = home / "root", free_port(), secrets.token_hex(16)
    root.mkdir()
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", *OFFLINE_LAB]
    command += ["--ip=127.0.0.1", f"--port={port}", f"--IdentityProvider.token={token}"]
    with serving(command, port, home, cwd=root, env=private_environment(home)):
        yield Server(root, port, token)


class Lab:
    """One page with one notebook. ``folder`` is the kernel's working folder."""

    def __init__(self, server, browser, suggesting=False, **context):
        self.server, self.notebook = server, "test"
        self.folder = Path(server.root, secrets.token_hex(4))
        self.folder.mkdir()
        self.context = browser.new_context(**{"viewport": {"width": 1400, "height": 950}} | context)
        self.context.set_default_timeout(PATIENCE_MS)
        if not suggesting:
            # Or else each test would run the networks, and meet proposals at times of their own.
            self.context.add_init_script(
                "try { localStorage['scenetree.suggesting'] = false } catch {}"
            )
        self.page = self.context.new_page()
        self.errors = []
        self.page.on("pageerror", self._note)

    def another(self):
        """A second tab of this browser, for another notebook in this folder."""
        other = copy.copy(self)
        other.notebook, other.page = "other", self.context.new_page()
        other.page.on("pageerror", self._note)
        return other

    def _note(self, error):
        # anywidget says this of any widget that a busy machine takes two seconds to load.
        if "Failed to initialize model" not in error.message:
            self.errors.append(error.stack or error.message)

    def open(self, *cells, run=True):
        """Make a notebook of these cells, open it and run them all."""
        write_notebook(self.folder / f"{self.notebook}.ipynb", *cells)
        name, server = self.folder.name, self.server
        path = f"lab/workspaces/{name}{self.notebook}/tree/{name}/{self.notebook}.ipynb"
        self.page.goto(f"{server.address}/{path}?token={server.token}")
        self.wait_until_idle()
        self.page.evaluate("jupyterapp.shell.collapseLeft()")
        if run:
            self.command("notebook:run-all-cells")
        return self.page

    def wait_until_idle(self):
        self.page.wait_for_function(IS_IDLE)

    def command(self, name, **arguments):
        """Run a JupyterLab command, and wait for it to finish."""
        self.page.evaluate(
            "async ([name, given]) => { await jupyterapp.commands.execute(name, given) }",
            [name, arguments],
        )

    def set_theme(self, theme):
        """``"light"`` or ``"dark"``. It holds for the whole server, so set it back."""
        self.command("apputils:change-theme", theme=f"JupyterLab {theme.title()}")
        body = f"body[data-jp-theme-name='JupyterLab {theme.title()}']"
        self.page.wait_for_selector(body, state="attached")
        self.page.wait_for_selector("#jupyterlab-splash", state="detached")

    def start(self, code):
        """Set the kernel running some code, and do not wait for it."""
        self.page.evaluate(f"code => void {KERNEL}.requestExecute({{code}})", code)

    def run(self, code="", value="None"):
        """Run code in the kernel, then return the expression ``value`` through JSON."""
        encoded = f"__import__('json').dumps({value}).encode().hex()"
        reply = self.page.evaluate(
            f"async request => (await {KERNEL}.requestExecute(request).done).content",
            {"code": code, "user_expressions": {"value": encoded}},
        )
        result = reply.get("user_expressions", {}).get("value", reply)
        assert result["status"] == "ok", "\n".join(result.get("traceback", []))
        return json.loads(bytes.fromhex(result["data"]["text/plain"].strip("'")))

    def value(self, expression):
        return self.run(value=expression)

    def restart_kernel(self):
        self.page.evaluate("jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
        self.wait_until_idle()

    def reload(self):
        self.command("docmanager:save")
        self.page.reload()
        self.wait_until_idle()

    def close(self):
        headers = {"Authorization": f"token {self.server.token}"}
        sessions = f"{self.server.address}/api/sessions"
        self.page.close()
        for session in self.context.request.get(sessions, headers=headers).json():
            if session["path"].startswith(self.folder.name):
                self.context.request.delete(f"{sessions}/{session['id']}", headers=headers)
        self.context.close()

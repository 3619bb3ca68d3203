"""Notebooks in one process, stepped by hand. Their pages are the real TypeScript, run by Node."""

import base64
import json
import shutil
import subprocess
from concurrent.futures import Future
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from weakref import WeakValueDictionary

import pytest

from scenetree.storage import annotation_file, autosave, presence, versions
from scenetree.widgets.editor.controller import Controller
from scenetree.widgets.editor.image_list import ImageList
from scenetree.widgets.editor.media_cache import MediaCache
from scenetree.widgets.editor.publisher import Publisher
from scenetree.widgets.editor.workers import workers

JS = Path(__file__).parents[3] / "js"
NO_MEDIA = SimpleNamespace(messages=[], failure=None, thumbnail=None, segmented=None)


@contextmanager
def running_pages(scratch):
    """Gives a function that sends a page a command. No thread runs meanwhile."""
    esbuild, bundle = JS / "node_modules/.bin/esbuild", scratch / "pages.mjs"
    if not (shutil.which("node") and esbuild.exists()):
        pytest.skip("needs Node, and `npm ci` in js/")
    options = ["--bundle", "--format=esm", "--platform=node", "--log-level=error"]
    subprocess.run([esbuild, "tests/pages.ts", *options, f"--outfile={bundle}"], cwd=JS, check=True)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(["node", bundle], **pipes) as node, pytest.MonkeyPatch.context() as patch:
        autosave.flush()
        patch.setattr(Publisher, "_start", lambda _: None)
        patch.setattr(workers, "submit", lambda *_, **__: Future())
        # These bear on no edit, and take a third of the time.
        patch.setattr(presence, "announce", lambda _: lambda: None)
        patch.setattr(presence, "others", lambda _: [])
        patch.setattr(MediaCache, "_media_of", lambda *_: NO_MEDIA)

        def command(**details):
            print(json.dumps(details), file=node.stdin, flush=True)
            return json.loads(node.stdout.readline())

        yield command


class Kernel:
    """The state that a process has to itself. Inside ``with kernel:`` it is this process's."""

    def __init__(self):
        self._saves = {}
        self._state = [
            (annotation_file, "live_annotations", WeakValueDictionary()),
            (versions, "sessions", {}),
            (autosave, "schedule", lambda save: self._saves.setdefault(save)),
            (autosave, "flush", self.autosave),
        ]

    def _swap(self, *_):
        others = [(module, name, getattr(module, name)) for module, name, _ in self._state]
        for module, name, value in self._state:
            setattr(module, name, value)
        self._state = others

    __enter__ = __exit__ = _swap

    def autosave(self):
        failures = []
        while self._saves and len(failures) < len(self._saves):
            del self._saves[save := next(iter(self._saves))]
            if failure := save():
                failures.append(failure)
                self._saves[save] = None
        return failures


class Notebook:
    """A kernel with an editor, its page, and the messages that are on their way between them."""

    def __init__(self, command, number, folder, browser=0):
        self._command, self._number, self.folder, self.browser = command, number, folder, browser
        self.controller = None
        self.restart()

    def restart(self, start=0):
        """Kill the kernel with no last save, and run the editor's cell in a new one."""
        self.close()
        self.kernel, self.to_kernel, self.to_page, self.is_busy = Kernel(), [], [], False
        with self.kernel:
            self.controller = Controller(ImageList(self.folder, None), None, self._send)
            self.controller.open(start)
        self.reload()

    def close(self):
        if self.controller:
            with self.kernel:
                self.controller.close()

    def reload(self):
        self.to_page.clear()
        self.identity = object()
        self.page(browser=self.browser)

    def page(self, **command):
        self.screen = self._command(page=self._number, **command)
        self.to_kernel += [each for each in self.screen["sent"] if each[0]["type"] != "class names"]
        return self.screen

    def _send(self, content, buffers):
        self.to_page.append([content, [base64.b64encode(each).decode() for each in buffers]])

    @property
    def annotation(self):
        return self.controller.visit.annotation

    def deliver(self, count=None):
        """Let the kernel handle the page's messages, unless a cell is running."""
        with self.kernel:
            for _ in range(0 if self.is_busy else len(self.to_kernel[:count])):
                content, buffers = self.to_kernel.pop(0)
                self.controller.handle(content, list(map(base64.b64decode, buffers)))

    def save(self):
        with self.kernel:
            self.kernel.autosave()

    def look(self):
        """What the kernel does once a second."""
        with self.kernel:
            self.controller._tick()
            self.kernel.autosave()

    def publish(self):
        publisher = self.controller.publisher
        if publisher.has_pages:
            with self.kernel:
                if publisher._sent:
                    publisher._sent.status = None
                publisher.publish()
            self.page(receive=self.to_page)
            self.to_page.clear()

    def exchange(self):
        self.deliver()
        self.look()
        self.publish()

    def settle(self):
        self.is_busy = False
        for _ in range(30):
            self.exchange()
            if not (self.screen["queued"] or self.to_kernel):
                return
        raise AssertionError(f"Edits wait for ever: {self.screen}")

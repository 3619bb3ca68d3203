"""Messages on any thread, listeners that call back, and the workers' queue."""

import subprocess
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from contextvars import ContextVar
from unittest.mock import Mock

import numpy as np
import pytest

import scenetree as st
from scenetree.storage import presence
from scenetree.widgets.editor import beside_cells
from scenetree.widgets.editor.feature import EditorFeature
from scenetree.widgets.editor.file_watch import FileWatch
from scenetree.widgets.editor.workers import Urgency, Workers
from tests.widgets.editor.page import SHAPE

PATIENCE = 60


class Gate:
    """Holds the first thread that calls it, until a second has had the time to overtake."""

    def __init__(self):
        self._reached, self._open = threading.Event(), threading.Event()

    def __call__(self, *_):
        if not self._reached.is_set():
            self._reached.set()
            self._open.wait(PATIENCE)

    def race(self, first, second):
        with ThreadPoolExecutor(2) as pool:
            held = pool.submit(first)
            assert self._reached.wait(PATIENCE)
            wait([overtaking := pool.submit(second)], timeout=0.2)
            self._open.set()
            held.result(), overtaking.result()


def test_an_edit_from_the_page_is_no_part_of_a_cells_batch(page):
    scene, gate = page.editor.scene, Gate()

    def failing_cell():
        with pytest.raises(ZeroDivisionError), scene.batch():
            scene.add("from the cell")
            gate()
            _ = 1 / 0

    gate.race(failing_cell, lambda: page.edit(1, "add", [0, 3], name="from the page"))
    assert [region.name for region in scene.regions] == ["from the page"]


def test_an_edit_that_comes_on_two_threads_is_made_once(page, monkeypatch):
    annotation, gate = page.editor.scene.annotation, Gate()
    record = annotation.record
    monkeypatch.setattr(annotation, "record", lambda *receipt: (gate(), record(*receipt)))
    gate.race(*[lambda: page.edit(1, "add", [0, 3], id=None)] * 2)
    assert len(page.editor.scene.regions) == 1


def test_the_page_and_a_cell_turn_to_images_at_once(page):
    editor, gate, told = page.editor, Gate(), []

    class Follower(EditorFeature):
        def opened(self, visit):
            gate()
            told.append(visit.name)

    editor._controller.features.append(Follower(editor._controller))
    gate.race(lambda: page.send(type="open", image="b.png"), lambda: editor.go_to("a.png"))
    assert told[-1] == editor.scene.name == "a.png"


def test_an_image_is_announced_once_from_two_threads(photos, monkeypatch):
    editor, gate, marks = st.annotate(photos, segments="gradient", knowledge=False), Gate(), []
    controller = editor._controller
    (watch,) = (each for each in controller.features if isinstance(each, FileWatch))

    def announce(path):
        gate()
        marks.append(path)
        return marks.pop

    monkeypatch.setattr(presence, "announce", announce)
    controller.publisher._pages.add("page")
    gate.race(watch._look, editor.close)
    assert marks == []


@pytest.mark.slow
@pytest.mark.parametrize("from_page", [False, True])
def test_a_listener_may_call_any_public_method(page, from_page):
    editor, heard = page.editor, []
    editor.scene.add("thing", np.ones(SHAPE))

    def listen(change):
        if change.action == "done":
            heard.append(len(editor.knowledge))
            editor.selected = editor.scene.regions
            editor.accept(editor.proposals)
            editor.scene.save()
            heard.append((repr(editor), editor.versions, editor.vocabulary, st.load(editor.path)))
            editor.go_to("b.png")
            editor.close()
            heard.append("all")

    editor.on_change(listen)
    finish = (lambda: page.edit(1, "done", on=True)) if from_page else None
    thread = threading.Thread(target=finish or (lambda: setattr(editor.scene, "done", True)))
    thread.daemon = True
    thread.start()
    thread.join(4 * PATIENCE)
    assert heard[-1:] == ["all"] and heard[0] > 0


def test_the_page_is_kept_up_to_date_while_a_cell_holds_the_scene(page):
    with page.editor.scene.batch():
        page.editor.scene.add("unfinished")
        page.send(type="ping", token="1")
        page.wait_for("pong")


def test_listeners_and_jobs_print_where_they_were_set_off():
    """ipykernel keeps the cell that output belongs to in a context variable."""
    scene, gate, cell, heard = st.Scene(shape=SHAPE), Gate(), ContextVar("cell"), []
    scene.on_change(lambda _: (gate(), heard.append(cell.get())))

    def edit(name):
        cell.set(name)
        scene.add(name)
        assert Workers().submit("learning", cell.get).result(PATIENCE) == name

    gate.race(lambda: edit("training"), lambda: edit("page"))
    assert heard == ["training", "page"]


@pytest.mark.parametrize(("version", "hooks"), [((7, 3, 0), 0), ((7, 4, 9), 1), ((7, 5, 0), 0)])
def test_only_a_known_ipykernel_is_hooked(version, hooks, monkeypatch):
    bypass = Mock(return_value=Mock(controllers={}))
    monkeypatch.setattr("ipykernel.version_info", version)
    monkeypatch.setattr(beside_cells, "get_ipython", Mock())
    monkeypatch.setattr(beside_cells, "_bypass", bypass)
    beside_cells.answer_beside_cells("comm", Mock())
    assert bypass.call_count == hooks


def test_jobs_run_by_urgency_and_stale_ones_are_dropped():
    workers, ran, first = Workers(), [], Future()

    def submit(name, urgency=Urgency.SOON, **options):
        return workers.submit("pictures", lambda: ran.append(name), urgency, **options)

    jobs = [
        submit("ahead", Urgency.AHEAD, after=first),
        submit("replaced", key="view", after=first),
        submit("unwanted", wanted=lambda: False, after=first),
        submit("soon", key="view", after=first),
        submit("waited for", Urgency.WAITING, after=first),
    ]
    assert not workers.is_needed("pictures", Urgency.AHEAD)
    first.set_result(None)
    jobs[0].result(PATIENCE)
    assert ran == ["waited for", "soon", "ahead"]
    assert [job.cancelled() for job in jobs] == [False, True, True, False, False]


def test_a_long_lesson_holds_up_no_picture_and_can_make_way():
    workers, begun, release = Workers(), threading.Event(), threading.Event()
    lesson = workers.submit("learning", lambda: (begun.set(), release.wait(PATIENCE)))
    assert begun.wait(PATIENCE)
    assert workers.submit("pictures", lambda: "picture").result(PATIENCE) == "picture"
    asked = workers.submit("learning", lambda: 1 / 0, Urgency.WAITING)
    assert workers.is_needed("learning", Urgency.SOON) and not lesson.done()
    release.set()
    assert isinstance(asked.exception(PATIENCE), ZeroDivisionError)
    assert workers.submit("learning", lambda: "next").result(PATIENCE) == "next"


@pytest.mark.slow
def test_a_script_that_ends_just_after_annotate_is_quiet(tmp_path):
    st.samples.copy_photos(tmp_path, "coins")
    script = f"import scenetree as st; st.annotate({str(tmp_path)!r})"
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")


def test_a_job_outlasts_a_cell_that_imports_the_same_package(tmp_path, monkeypatch):
    (tmp_path / "clashing").mkdir()
    (tmp_path / "clashing/part.py").write_text("import clashing\nVALUE = 7")
    (tmp_path / "clashing/__init__.py").write_text(
        "import time, clash_sign\nclash_sign.set()\ntime.sleep(0.2)\nfrom .part import VALUE"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "clash_sign", begun := threading.Event())
    job = Workers().submit("segments", lambda: __import__("clashing").VALUE)
    assert begun.wait(PATIENCE)
    with suppress(KeyError):  # Python may lose the package under this thread too.
        __import__("clashing.part")
    assert job.result(PATIENCE) == 7

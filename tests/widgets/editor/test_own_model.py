"""The user's function behind an editor."""

import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import scenetree as st
from scenetree.widgets.editor import own_model
from tests.widgets.editor.page import SHAPE, Page

LEFT, RIGHT = np.zeros((2, *SHAPE), bool)
LEFT[:, :3] = RIGHT[:, 5:] = True


@pytest.fixture
def open_with(photos):
    editors = []

    def open_with(proposer, **options):
        editors.append(st.annotate(photos, segments="gradient", proposer=proposer, **options))
        return Page(editors[-1])

    yield open_with
    for editor in editors:
        editor.close()


def settle(page):
    page.wait_for("model", lambda state: not state["busy"])
    own_model.workers.submit("model", int, own_model.Urgency.AHEAD).result(60)
    return sorted((each.name, each.weight) for each in page.editor.proposals)


def both(image):
    return [(LEFT, "cat", 0.9), (RIGHT, "dog", 0.4)]


@pytest.mark.parametrize("knowledge", [True, False])
def test_it_runs_ahead_once_for_each_image_and_says_where_a_proposal_is_from(open_with, knowledge):
    seen = []

    def model(image):
        seen.append((image.shape, image.dtype, threading.current_thread().name))
        image[:] = 0
        return both(image)

    page = open_with(model, knowledge=knowledge)
    assert settle(page) == [("cat", 0.9), ("dog", 0.4)]
    assert seen == [((*SHAPE, 3), np.uint8, "proposer")] * 2 and not page.editor.scene.regions
    page.editor.go_to(1)
    assert len(page.editor.proposals) == 2 and page.editor.scene.image.any()
    page.send(type="model", image="b.png", what="why", region=page.editor.proposals[0].id)
    assert "your function model()" in page.wait_for("why")["summary"] and len(seen) == 2


def test_a_retrained_model_replaces_what_waits_and_decisions_hold(open_with):
    page = open_with(both)
    settle(page)
    page.editor.reject([each for each in page.editor.proposals if each.name == "dog"])
    page.editor.scene.done = False
    page = open_with(lambda image: [(LEFT, "lynx", 0.7), (RIGHT & ~np.eye(6, 8, 7, bool), "dog")])
    assert settle(page) == [("lynx", 0.7)]
    page.editor.accept(page.editor.proposals)
    page.editor.go_to(1)
    assert [each.name for each in page.editor.proposals] == ["dog", "lynx"]
    page.editor.go_to(0)
    page.editor.proposer = both
    assert page.editor.propose() == [] and [r.name for r in page.editor.scene] == ["lynx"]


def test_a_finished_image_is_left_alone_and_teaches_nothing(open_with, photos):
    st.Dataset(photos)["a.png"].done = True
    page = open_with(both)
    assert settle(page) == [] and len(page.editor.propose()) == 2
    page.editor.accept(page.editor.proposals)
    assert not page.editor.knowledge.lessons


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (lambda image: 1 / 0, "<lambda>() on a.png raised ZeroDivisionError: division by zero"),
        (lambda image: sys.exit(3), "raised SystemExit: 3"),
        (lambda image: (1 / each for each in [0]), "raised ZeroDivisionError"),
        (lambda image: LEFT.T, "shape (8, 6), but the image has (6, 8)"),
        (lambda image: [(LEFT, "cat", 90)], "from 0 to 1, not 90"),
    ],
)
def test_a_failure_gets_a_message_and_costs_nothing(open_with, model, words):
    page = open_with(model)
    page.editor.scene.add("cat", LEFT)
    assert words in page.wait_for("model", lambda state: state["trouble"])["trouble"]
    with pytest.raises(st.SceneError, match=r"on a\.png"):
        page.editor.propose()
    page.editor.proposer = both
    assert [each.name for each in page.editor.propose()] == ["dog"]
    page.wait_for("model", lambda state: not state["trouble"])


@pytest.mark.slow
@pytest.mark.parametrize("way_out", ["stop", "run the cell again"])
def test_one_that_hangs_is_reported_and_can_be_ended(open_with, monkeypatch, way_out):
    monkeypatch.setattr(own_model, "PATIENCE_SECONDS", 0.1)
    threads = []

    def model(image):
        threads.append(threading.current_thread())
        while len(threads) == 1:
            time.sleep(0.01)
        return both(image)

    page = open_with(model)
    assert "model() has been at a.png" in page.wait_for("model", lambda s: s["overdue"])["trouble"]
    page.edit(1, "add", [0, 6], name="mine")
    page.wait_for("status", lambda status: status["state"] == "saved" and status["revision"])
    monkeypatch.setattr(own_model._Call, "is_overdue", property(lambda c: c.function is model))
    if way_out == "stop":
        page.send(type="model", image="a.png", what="stop")
        page.wait_for("model", lambda state: "was stopped" in state["trouble"])
    else:
        page = open_with(both)
    page.editor.go_to(1)
    threads[0].join(60)
    assert len(page.editor.propose()) == 2 and not threads[0].is_alive()


@pytest.mark.slow
def test_python_exits_while_it_hangs(photos):
    script = f"""
import threading, scenetree as st
began = threading.Event()
hang = lambda image: (began.set(), threading.Event().wait())
editor = st.annotate({str(photos)!r}, proposer=hang)
began.wait()
editor.scene.add("kept")
"""
    subprocess.run([sys.executable, "-c", script], check=True, timeout=120)
    assert st.load(photos / "a.png").find("kept")


def test_only_a_function_will_do(photos):
    with pytest.raises(st.SceneError, match="function of an image"):
        st.annotate(photos, proposer="model.pt")

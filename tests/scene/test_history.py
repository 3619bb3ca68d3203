"""Listeners, the limits of undo, and threads."""

import itertools
import threading

import numpy as np
import pytest

import scenetree as st
from scenetree.scene import history


def in_thread(function):
    """Its result. A deadlock fails the test instead of hanging it."""
    results = []
    thread = threading.Thread(target=lambda: results.append(function()), daemon=True)
    thread.start()
    thread.join(30)
    return results[0]


def names(scene):
    return [region.name for region in scene.regions]


@pytest.fixture
def scene():
    return st.Scene(shape=(4, 4))


def test_a_listener_may_wait_for_a_thread_that_edits_the_scene(scene):
    heard = []
    scene.on_change(lambda c: c.revision == 1 and in_thread(lambda: scene.add("second")))
    scene.on_change(lambda change: heard.append(change.revision))
    scene.add("first")
    assert (names(scene), heard) == (["second", "first"], [1, 2])
    assert scene.undo()
    assert names(scene) == ["first"]


@pytest.mark.parametrize("regions", [1, 3])
def test_an_endless_listener_is_stopped_with_an_error(scene, regions):
    clock = itertools.count()
    for _ in range(regions):
        scene.add("thing")
    stop = scene.on_change(lambda _: [scene.set_attributes(r, {"t": next(clock)}) for r in scene])
    with pytest.raises(st.SceneError, match="keeps answering its own edits"):
        scene.rename(1, "kept")
    stop()
    assert scene[1].name == "kept"
    assert scene.undo()
    assert (scene[1].name, dict(scene[1].attributes)) == ("thing", {})


def test_a_listener_may_edit_every_region(scene):
    with scene.batch():
        for _ in range(500):
            scene.add("")
    scene.on_change(lambda c: c.action == "done" and [scene.rename(r, "named") for r in scene])
    scene.done = True
    assert set(names(scene)) == {"named"}


def test_an_answer_to_an_undo_keeps_redo(scene):
    scene.add("one")
    scene.add("two")
    scene.on_change(lambda change: change.action == "undo" and scene.add("answer"))
    scene.undo()
    assert names(scene) == ["answer", "one"]
    assert scene.redo()
    assert names(scene) == ["two", "one"]


def test_undo_is_bounded_in_bytes(monkeypatch):
    monkeypatch.setattr(history, "UNDO_BYTES", 2**20)
    scene = st.Scene(shape=(300, 200))
    stripes = scene.add("stripes", np.indices(scene.shape)[0] % 2)
    for column in range(20):
        scene.paint(stripes, st.Mask.from_pixels([0], [column], scene.shape))
    held = sum(step.before[1].mask.edges.nbytes for step in scene.history.done)
    assert 2**19 - 2**17 < held <= 2**20
    assert scene.undo()


def test_undo_leaves_another_persons_pixels_and_skips_what_would_lose_their_work(scene):
    row = [np.indices((4, 4))[0] == index for index in range(4)]
    scene.add("ours", row[0])
    scene.paint(1, row[1])
    theirs = scene.copy()
    theirs.paint(1, row[2])
    scene.history.take_in(scene.tree.copy(), theirs.tree, "")
    assert scene.undo()
    assert np.array_equal(scene[1].mask, row[0] | row[2])
    with pytest.raises(st.SceneError, match="someone else's work"):
        scene.undo()
    assert (names(scene), scene.undo()) == (["ours"], False)


@pytest.mark.parametrize(
    "visit", [lambda scene: scene.add("visitor"), names, st.Scene.copy, st.Scene.render]
)
def test_another_thread_waits_for_a_batch(scene, visit):
    visitor = threading.Thread(target=visit, args=[scene])
    with pytest.raises(KeyError), scene.batch():
        scene.add("half done")
        visitor.start()
        visitor.join(0.1)
        has_waited = visitor.is_alive()
        raise KeyError
    visitor.join()
    assert has_waited
    assert "half done" not in names(scene)


def test_a_slow_listener_still_hears_other_threads_edits_in_order(scene):
    heard = []

    def listen(change):
        if change.revision == 1:
            in_thread(lambda: [scene.add("more") for _ in range(3)])
        heard.append(change.revision)

    scene.on_change(listen)
    scene.add("first")
    assert heard == [1, 2, 3, 4]

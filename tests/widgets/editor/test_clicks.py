import numpy as np
import pytest

import scenetree as st
from scenetree.models.weights import DINO
from scenetree.scene import Mask
from scenetree.widgets.editor import clicks
from tests.models.still_life import BALL, IMAGE, SHAPE, encoding
from tests.widgets.editor.page import Page

pytestmark = pytest.mark.slow


@pytest.fixture
def page(monkeypatch):
    monkeypatch.setattr(clicks, "cached_encoding", lambda *_: encoding())
    page = Page(st.annotate(IMAGE, segments="gradient"))
    yield page
    page.editor.close()


def click(page, serial, row, column, name=""):
    steps = [{"kind": "inside", "box": [row, column, row + 1, column + 1]}]
    place = {"image": "untitled", "view": [0, 0, *SHAPE], "within": 0}
    page.send(type="prompt", serial=serial, steps=steps, name=name, **place)


def answer(page, serial):
    message = page.wait_for("answer", lambda content: content["serial"] == serial)
    return Mask(np.frombuffer(message["buffers"][0], "<i4"), SHAPE)


def test_every_click_is_answered_even_one_that_fails(page):
    click(page, 1, 130, 270)
    click(page, 2, 9000, 270)
    assert answer(page, 1).iou(Mask.from_array(BALL)) > 0.95
    assert not answer(page, 2)


def test_the_first_click_gives_the_outline_of_the_current_class(page, monkeypatch):
    DINO.fetch()
    example = page.editor.scene.add("ball", np.roll(BALL, -200, axis=1)).extent
    square = Mask.from_crop(np.ones((99, 99), bool), (81, 221), SHAPE)

    def knowing_class(clicked, knowledge, pixels, name, examples):
        return clicked.offering(square) if examples == [example] else clicked

    monkeypatch.setattr("scenetree.cite.photos.clicks.knowing_class", knowing_class)
    click(page, 1, 130, 270, "ball")
    assert answer(page, 1) == square
    click(page, 2, 130, 270, "other")
    assert answer(page, 2).iou(Mask.from_array(BALL)) > 0.95

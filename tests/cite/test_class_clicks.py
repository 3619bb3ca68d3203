"""What a click expects of a class, and how its outlines vote."""

from dataclasses import replace

import numpy as np
import pytest

from scenetree.cite import KnowledgeBase
from scenetree.cite.photos.click_outlines import offers
from scenetree.cite.photos.clicks import expectations, voted
from scenetree.cite.photos.expectation import Expectation
from scenetree.scene import Mask
from scenetree.scene.shaping import filled
from scenetree.segmentation.prompts import ClickTool
from tests.cite.test_photos import SHAPE, TOUCHING, box, disc, oranges, painted
from tests.models import still_life
from tests.networks import stand_in_networks


def test_like_boxes_are_averaged_and_an_unlike_one_has_no_say():
    boxes = [filled(each, SHAPE) for each in ((10, 10, 30, 30), (10, 14, 30, 34), (0, 0, 99, 99))]
    assert voted(boxes, np.zeros(3), "box").box == (10, 12, 30, 32)
    assert voted(boxes, np.array([0, 0, 5]), "free outline") == boxes[2]


@pytest.mark.slow
@stand_in_networks()
def test_a_taught_class_is_expected_under_the_click_with_its_peers():
    knowledge, pixels = KnowledgeBase(), oranges(TOUCHING).image
    knowledge.learn(oranges([(40, 40), (40, 74), (100, 60), (90, 130)]))
    [expected] = expectations(knowledge, pixels, "orange", [], TOUCHING[2])
    assert expected.outlines[0][0].iou(Mask.from_array(disc(TOUCHING[2], 18))) > 0.8
    assert expected.area == pytest.approx(np.pi * 18**2, rel=0.1) and len(expected.peers) == 3
    assert not list(expectations(knowledge, pixels, "lemon", [], TOUCHING[2]))


@pytest.mark.slow
@stand_in_networks()
def test_of_a_painted_class_the_piece_under_the_click_is_expected():
    ponds = box(10, 10, 60, 70), box(80, 90, 130, 160)
    scene = painted(0, [(ponds[0] | ponds[1], (30, 60, 200))])
    scene.add("water", ponds[0] | ponds[1])
    (knowledge := KnowledgeBase()).learn(scene)
    [expected] = expectations(knowledge, scene.image, "water", [], (100, 120))
    assert expected.outlines[0][0].iou(Mask.from_array(ponds[1])) > 0.9


@pytest.mark.slow
def test_sam_offers_nothing_for_things_that_are_too_small_for_it():
    clicked = ClickTool(still_life.encoding()).start().click(130, 270)
    ball = Mask.from_array(still_life.BALL)
    frame, no_peers = (0, 0, *ball.shape), np.empty((0, 4))
    expected = Expectation([(ball, 0)], np.ones((1, 1)), frame, ball.area, no_peers, "free outline")
    assert {each.source for each in offers(clicked, expected)} == {"class", "click", "box"}
    assert [each.source for each in offers(clicked, replace(expected, area=4))] == ["class"]

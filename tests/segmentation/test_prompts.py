from dataclasses import replace

import numpy as np
import pytest

from scenetree.bench.annotator import iou
from scenetree.scene import Mask, SceneError
from scenetree.segmentation import Hierarchy, segment
from scenetree.segmentation.prompts import ClickTool
from tests.models.still_life import BALL, DOOR, HOUSE, IMAGE, SHAPE, encoding


@pytest.fixture(scope="module", params=["plain", "fitted"])
def tool(request):
    return ClickTool(encoding(), segment(IMAGE) if request.param == "fitted" else None)


def overlap(outline, truth):
    return iou(outline.mask.to_array(), truth)


def test_one_click_outlines_a_thing(tool):
    assert overlap(tool.start().click(130, 270), BALL) > 0.95


def test_stepping_goes_from_part_to_whole_and_round(tool):
    outline = tool.start().click(150, 100)
    answers = [outline.step(index - outline.index) for index in range(outline.count)]
    door, house = (np.argmax([overlap(each, truth) for each in answers]) for truth in (DOOR, HOUSE))
    assert door < house
    assert overlap(answers[door], DOOR) > 0.9
    assert overlap(answers[house], HOUSE) > 0.9
    assert answers[-1].step().mask == answers[0].mask


def test_a_negative_click_takes_away_and_leaves_the_earlier_outline_alone(tool):
    house = tool.start().with_box((50, 40, 200, 160))
    walls = house.click(70, 100).click(150, 100, positive=False)
    assert overlap(walls, HOUSE & ~DOOR) > 0.9
    assert house.clicks == ()
    assert (house.mask.to_array() | DOOR).sum() > 0.95 * HOUSE.sum()


def test_a_box_may_be_dragged_any_way_and_past_the_edge(tool):
    outline = tool.start().with_box((182.2, 400, 78, 218))
    assert outline.box == (78, 218, 182, 360)
    assert overlap(outline, BALL) > 0.9


def test_every_answer_stays_inside_what_is_allowed(tool):
    allowed = np.zeros(SHAPE, bool)
    allowed[100:, :110] = True
    outline = tool.start(allowed).click(150, 100)
    for steps in range(outline.count):
        assert outline.step(steps).mask
        assert outline.step(steps).mask <= Mask.from_array(allowed)


def test_inside_a_parent_a_part_comes_first_and_no_answer_twice(tool):
    outline = tool.start(HOUSE).click(70, 100)
    assert outline.mask.area < 0.95 * HOUSE.sum()
    assert tool.start(BALL).click(130, 270).count <= tool.start().click(130, 270).count
    assert len({outline.step(steps).mask for steps in range(outline.count)}) == outline.count


def test_nothing_is_outlined_until_something_is_asked_for(tool):
    assert not tool.start().step().mask
    assert not tool.start().click(130, 270, positive=False).mask


def test_a_window_keeps_the_whole_images_coordinates():
    placed = replace(encoding(), shape=(1000, 1200), window=(300, 500, 540, 860))
    outline = ClickTool(placed).start().click(430, 770)
    alone = ClickTool(encoding()).start().click(130, 270)
    assert outline.mask == Mask.from_crop(alone.mask.to_array(), (300, 500), (1000, 1200))


def test_bad_prompts_are_refused(tool):
    for row, column in [(240, 0), (0, -1), (np.nan, 3)]:
        with pytest.raises(SceneError, match="outside"):
            tool.start().click(row, column)
    with pytest.raises(SceneError, match="top, left, bottom, right"):
        tool.start().with_box((10, 10, 50))
    with pytest.raises(SceneError, match="encoding"):
        ClickTool(np.zeros((9, 9, 3), np.uint8))
    with pytest.raises(SceneError, match="no pixel"):
        tool.start().with_box((10, 10, 10, 50))
    with pytest.raises(SceneError, match="shape"):
        tool.start(np.ones((3, 3), bool))
    with pytest.raises(SceneError, match="outside"):
        ClickTool(encoding(), Hierarchy.from_labels(np.zeros((360, 240), int)))


def test_an_offered_outline_is_shown_exactly_and_can_be_corrected_or_stepped_from(tool):
    plain = tool.start().click(150, 100)
    offered = plain.offering(Mask.from_array(HOUSE))
    assert (offered.mask, offered.count) == (Mask.from_array(HOUSE), plain.count + 1)
    assert plain.mask in {offered.step(steps).mask for steps in range(offered.count)}
    assert overlap(offered.click(70, 100), HOUSE) > 0.9

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.transform import resize

from scenetree.bench.annotator import iou
from scenetree.scene import Mask, SceneError
from scenetree.segmentation.prompts import ClickTool, level_set, without_specks
from tests.models.still_life import BALL, DOOR, HOUSE, SHAPE, encoding

pytestmark = pytest.mark.slow

sides, margins, seeds = st.integers(1, 40), st.integers(0, 3), st.integers(0, 999)


@pytest.fixture(scope="module")
def tool():
    return ClickTool(encoding())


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


def test_an_offered_outline_is_shown_exactly_and_can_be_corrected_or_stepped_from(tool):
    plain = tool.start().click(150, 100)
    offered = plain.offering(Mask.from_array(HOUSE))
    assert (offered.mask, offered.count) == (Mask.from_array(HOUSE), plain.count + 1)
    assert plain.mask in {offered.step(steps).mask for steps in range(offered.count)}
    assert overlap(offered.click(70, 100), HOUSE) > 0.9


def test_an_offered_box_stays_a_box_and_a_click_moves_one_side(tool):
    pixels = np.zeros(SHAPE, bool)
    pixels[78:182, 218:290] = True
    short = tool.start().click(130, 260).offering(Mask.from_array(pixels))
    wider = short.click(130, 305)
    assert wider.mask.crop().all() and wider.mask.box[:3] == (78, 218, 182)
    assert wider.mask.box[3] == pytest.approx(Mask.from_array(BALL).box[3], abs=2)
    lower = wider.click(90, 270, positive=False).mask
    assert lower.crop().all() and lower.box[1:] == wider.mask.box[1:] and 90 < lower.box[0] <= 130
    for idle in (wider.click(100, 240), wider.click(20, 20, positive=False)):
        assert idle.mask == wider.mask


@given(sides, sides, margins, margins, seeds)
def test_a_level_set_is_that_of_the_enlarged_logits(height, width, before, after, seed):
    logits = np.random.default_rng(seed).normal(size=(6, 7)).astype(np.float32)
    enlarged = resize(logits, (height, width), order=1, mode="edge", anti_aliasing=False)
    expected = np.pad(enlarged, (before, after), constant_values=-9)
    window = (before, before, before + height, before + width)
    found = level_set(logits, window, expected.shape)
    assert found == Mask.from_array(found.to_array())
    assert (found.to_array() == (expected > 0))[abs(expected) > 1e-4].all()


def test_specks_go_unless_they_are_sure_or_clicked():
    logits = np.full((40, 40), -5, np.float32)
    logits[:20] = 5
    logits[5, 5], logits[30, 5], logits[30, 15], logits[30, 25] = -1, 1, 5, 1
    inside = without_specks(logits, (np.array([30]), np.array([25]))) > 0
    assert inside[:20].all()
    assert np.flatnonzero(inside[30]).tolist() == [15, 25]

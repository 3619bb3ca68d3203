from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenetree.bench.annotator import Brush, Effort, deepest_error, iou, simulate, target_regions
from scenetree.scene import Mask, SceneError
from scenetree.segmentation import Hierarchy, segment
from scenetree.segmentation.prompts import ClickTool
from tests.models.still_life import BALL, DOOR, HOUSE, IMAGE, encoding

# Six pixels in a row, which pair off at 0.2; the first two pairs then join at 0.5.
PAIRS = Hierarchy(
    [[0, 1, 2, 3, 4, 5]], [6, 6, 7, 7, 8, 8, 9, 9, 10, 10, 10], [0] * 6 + [0.2] * 3 + [0.5, 0.9]
)


def row(text):
    return np.array([[character == "#" for character in text]])


@pytest.mark.parametrize(
    ("truth", "ious", "scale_changes"),
    [("####..", (1,), 1), ("#.##..", (0.75, 1), 2), ("#....#", (0.5, 1), 1)],
)
def test_snapping_takes_the_most_helpful_segment_of_any_scale(truth, ious, scale_changes):
    attempt = simulate(row(truth), PAIRS)
    assert (attempt.ious, attempt.scale_changes) == (ious, scale_changes)
    assert attempt.reached


def test_a_fixed_scale_costs_more_clicks_or_never_gets_there():
    attempts = [simulate(row(truth), PAIRS, scale=0.3) for truth in ("####..", "###...")]
    assert [attempt.ious for attempt in attempts] == [(0.5, 1), (2 / 3, 0.75)]
    assert Effort.of(attempts) == (11, 0, 0.5)


@given(st.tuples(*[st.booleans()] * 6).filter(any), st.tuples(*[st.booleans()] * 6))
def test_no_snap_beats_the_best(truth, region):
    truth, region = np.array([truth]), np.array([region])
    segments = [PAIRS.mask(node) for node in range(11)]
    best = max(iou(new, truth) for each in segments for new in (region | each, region & ~each))
    brush = Brush(PAIRS, truth, None)
    if snap := brush.best_snap(region):
        assert snap.iou == best == iou(brush.apply(snap, region)[0], truth)
    else:
        assert best <= iou(region, truth)


def test_clicks_land_deepest_inside_the_largest_error():
    truth, region = np.zeros((2, 20, 30), bool)
    truth[:5, :5] = region[10:17, 20:27] = True
    assert deepest_error(region, truth) == (13, 23, False)
    assert deepest_error(np.zeros_like(truth), truth) == (2, 2, True)


def test_targets_are_the_four_largest_of_middling_size():
    labels = np.repeat(np.arange(7), [110, 10, 30, 20, 15, 14, 1]).reshape(10, 20)
    assert [region.sum() for region in target_regions(labels)] == [30, 20, 15, 14]


@pytest.mark.parametrize("snaps", [False, True])
@pytest.mark.slow
def test_the_click_tool_outlines_a_whole_and_its_part_in_a_click(snaps):
    hierarchy = segment(IMAGE) if snaps else None
    tool = ClickTool(encoding())
    assert [simulate(truth, hierarchy, tool).clicks for truth in (BALL, HOUSE, DOOR)] == [1, 1, 1]


@pytest.mark.slow
def test_both_tools_reach_what_the_brush_alone_cannot():
    halves = Hierarchy.from_labels(np.indices(BALL.shape)[0] > 100)
    assert not simulate(BALL, halves).reached
    assert simulate(BALL, halves, ClickTool(encoding())).clicks == 1


class ScriptedTool:
    encoding, count = SimpleNamespace(shape=(1, 6)), 1

    def __init__(self, *answers):
        self.answers = iter(answers)

    def click(self, *_):
        self.mask = Mask.from_array(row(next(self.answers)))
        return self

    def step(self, *_):
        return self

    start = step


def test_prompts_that_do_harm_are_undone_and_still_count():
    attempt = simulate(row("#.#.#."), PAIRS, ScriptedTool("#.....", "##.#..", ".#.#.#"))
    assert attempt.ious == (1 / 3, 0.2, 0, 2 / 3, 1)


def test_impossible_jobs_are_refused():
    for truth, hierarchy in [("......", PAIRS), ("#.", PAIRS), ("#.", None)]:
        with pytest.raises(SceneError):
            simulate(row(truth), hierarchy)

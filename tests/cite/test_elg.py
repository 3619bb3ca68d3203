import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as some

from scenetree.cite import Feature, LeastGeneralization
from scenetree.cite.published.elg import Cut


def matcher_of(*examples):
    matcher = LeastGeneralization([Feature("x", 0.1), Feature("y", 0.1)])
    for *point, positive in examples:
        matcher.learn("it", np.array(point), positive)
    return matcher


def weights(matcher, *points):
    return matcher.match(np.array(points), ("it",))[:, 0]


def test_positives_grow_one_box_however_many_they_are():
    points = np.random.default_rng(0).uniform(0.2, 0.6, (300, 2))
    [box] = matcher_of(*((*point, True) for point in points)).boxes["it"].boxes
    assert np.array_equal([box.low, box.high], [points.min(axis=0), points.max(axis=0)])


def test_a_positive_beyond_a_negative_starts_a_box_and_cuts_fall_midway():
    matcher = matcher_of((0.1, 0.5, True), (0.5, 0.5, False), (0.7, 0.5, True))
    assert sum(box.positive for box in matcher.boxes["it"].boxes) == 2
    tree = matcher.boxes["it"].tree()
    assert isinstance(tree, Cut)
    assert (tree.feature, tree.value, tree.above.value) == pytest.approx((0, 0.3, 0.6))
    found = weights(matcher, (0.29, 0.5), (0.31, 0.5), (0.59, 0.5), (0.61, 0.5))
    assert (found > 0).tolist() == [True, False, False, True]


def test_a_negative_inside_splits_the_box():
    matcher = matcher_of((0.1, 0.4, True), (0.9, 0.6, True), (0.5, 0.5, False))
    assert sum(box.positive for box in matcher.boxes["it"].boxes) == 2
    found = weights(matcher, (0.1, 0.4), (0.5, 0.5), (0.9, 0.6))
    assert found[1] == 0 and min(found[0], found[2]) > 0.8


def test_weight_falls_from_the_centre_and_ignores_what_is_unknown():
    matcher = matcher_of((0.4, 0.4, True), (0.6, 0.6, True))
    found = weights(matcher, (0.5, 0.5), (0.6, 0.5), (0.7, 0.5), (0.9, 0.5), (np.nan, 0.5))
    assert found[0] == found[4] == 1 and found[0] > found[1] > found[2] > found[3] > 0
    assert matcher.mismatches(np.array([0.5, 0.9]), "it").argmax() == 1


def test_of_two_contradicting_examples_the_later_stands():
    assert weights(matcher_of((0.5, 0.5, True), (0.5, 0.5, False)), (0.5, 0.5)) == 0
    assert weights(matcher_of((0.5, 0.5, False), (0.5, 0.5, True)), (0.5, 0.5)) == 1


grid = some.integers(0, 8).map(lambda step: step / 8)


@given(some.lists(some.tuples(grid, grid, some.booleans()), min_size=1, max_size=25))
def test_the_latest_example_is_always_obeyed_and_opposed_boxes_never_meet(examples):
    matcher = matcher_of(*examples)
    *point, positive = examples[-1]
    assert (weights(matcher, point)[0] > 0) == positive
    boxes = matcher.boxes["it"].boxes
    for one in (box for box in boxes if box.positive):
        for other in (box for box in boxes if not box.positive):
            assert (one.low > other.high).any() or (other.low > one.high).any()

from dataclasses import replace

import numpy as np
import pytest

from scenetree.bench.annotator import iou
from scenetree.scene import SceneError
from scenetree.segmentation import Hierarchy, objects, segment
from scenetree.segmentation.objects import objects_first
from tests.models.still_life import BALL, DOOR, HOUSE, IMAGE, SHAPE, encoding

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def few_prompts(monkeypatch):
    monkeypatch.setattr(objects, "PROMPTS_A_SIDE", 4)


def door_last():
    """Sky, walls, door and ball, merged as if the door had the strongest outline."""
    leaves = HOUSE.astype(int) + DOOR + 3 * BALL
    return Hierarchy(leaves, [4, 4, 6, 5, 5, 6, 6], [0, 0, 0, 0, 0.2, 0.3, 0.5])


def test_a_part_joins_its_whole_before_the_whole_joins_the_background():
    reordered = objects_first(door_last(), encoding())
    assert np.array_equal(reordered.leaves, door_last().leaves)
    assert np.array_equal(reordered.mask(4), HOUSE)


def test_no_boundary_is_lost_at_the_lowest_threshold():
    default = segment(IMAGE)
    reordered = objects_first(default, encoding())
    assert np.array_equal(reordered.ucm() >= 0.01, default.ucm() > 0)
    labels = reordered.cut(0.5)
    assert iou(labels == labels[150, 100], HOUSE) > 0.95


def test_a_window_and_its_outline_are_kept():
    within = np.zeros(SHAPE, bool)
    within[100:160, 60:100] = within[100:160, 250:300] = True
    default = segment(IMAGE, within=within)
    reordered = objects_first(default, encoding())
    assert reordered.box == default.box == (100, 60, 160, 300)
    labels = reordered.cut(0.995)
    assert labels.max() == 1
    assert np.array_equal(labels == labels[0, 0], within[100:160, 60:300])


def test_one_leaf_is_left_alone():
    assert objects_first(Hierarchy.from_labels(np.zeros(SHAPE, int)), encoding()).leaf_count == 1


def test_the_encoding_must_cover_the_hierarchy():
    with pytest.raises(SceneError, match="was encoded"):
        objects_first(door_last(), replace(encoding(), window=(0, 0, 100, 100)))

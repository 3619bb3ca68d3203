import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from skimage.transform import resize

from scenetree.scene import Mask
from scenetree.segmentation import Hierarchy
from scenetree.segmentation.prompts_fitting import Segments, level_set, without_specks

sides, margins, seeds = st.integers(1, 40), st.integers(0, 3), st.integers(0, 999)


@given(sides, sides, margins, margins, seeds)
def test_a_level_set_is_that_of_the_enlarged_logits(height, width, before, after, seed):
    logits = np.random.default_rng(seed).normal(size=(6, 7)).astype(np.float32)
    enlarged = resize(logits, (height, width), order=1, mode="edge", anti_aliasing=False)
    expected = np.pad(enlarged, (before, after), constant_values=-9)
    window = (before, before, before + height, before + width)
    found = level_set(logits, 0.3, window, expected.shape)
    assert found == Mask.from_array(found.to_array())
    assert (found.to_array() == (expected > 0.3))[abs(expected - 0.3) > 1e-4].all()


@given(sides, sides, seeds)
def test_overlaps_count_each_leafs_pixels(height, width, seed):
    random = np.random.default_rng(seed)
    hierarchy = Hierarchy.from_labels(random.integers(4, size=(height, width)))
    pixels = random.random((height, width)) < random.random()
    overlaps = Segments(hierarchy, pixels.shape).overlaps(Mask.from_array(pixels))
    expected = np.bincount(hierarchy.leaves[pixels], minlength=hierarchy.leaf_count)
    assert overlaps.tolist() == [0, *expected]


def fitted_width(boundary, slope):
    """Fit logits that fall through 0 at column 50 to leaves that meet at `boundary`."""
    columns = np.tile(np.arange(100), (8, 1))
    leaves = Segments(Hierarchy.from_labels(columns >= boundary), (8, 100))
    return leaves.fit(((49.5 - columns) * slope).astype(np.float32), (0, 0, 8, 100)).area / 8


def test_a_doubtful_outline_moves_to_a_nearby_boundary():
    assert fitted_width(53, slope=0.1) == 53
    assert fitted_width(47, slope=0.1) == 47


def test_a_sure_outline_stays():
    assert fitted_width(53, slope=30) == 50


def test_an_outline_through_the_middle_of_a_leaf_stays():
    assert fitted_width(0, slope=0.1) == 50


def test_specks_go_unless_they_are_sure_or_clicked():
    logits = np.full((40, 40), -5, np.float32)
    logits[:20] = 5
    logits[5, 5], logits[30, 5], logits[30, 15], logits[30, 25] = -1, 1, 5, 1
    inside = without_specks(logits, (np.array([30]), np.array([25]))) > 0
    assert inside[:20].all()
    assert np.flatnonzero(inside[30]).tolist() == [15, 25]

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as some
from hypothesis.extra.numpy import arrays
from PIL import Image
from skimage.measure import label

from scenetree import Hierarchy, SceneError, segment
from scenetree.segmentation.labels import connected_pieces

shapes = some.tuples(some.integers(1, 12), some.integers(1, 12))
label_maps = arrays(np.int16, shapes, elements=some.integers(-2, 2))


def same_partition(first, second):
    pairs = np.unique(np.stack([first.ravel(), second.ravel()]), axis=1)
    return pairs.shape[1] == len(np.unique(first)) == len(np.unique(second))


@pytest.fixture
def three():
    leaves = [[0, 0, 1, 1, 2, 2]] * 4
    return Hierarchy(leaves, [3, 3, 4, 4, 4], [0, 0, 0, 0.25, 0.75])


def test_a_small_tree_by_hand(three):
    assert three.ucm()[0].tolist() == [0, 0.25, 0, 0.75, 0, 0]
    assert [three.cut(t).max() + 1 for t in (0, 0.24, 0.25, 0.74, 0.75)] == [3, 3, 2, 2, 1]
    assert three.areas.tolist() == [8, 8, 8, 16, 24]
    assert three.mask(3)[0].tolist() == [True] * 4 + [False] * 2
    assert three.mask(2).sum() == 8
    assert "3 leaves" in repr(three)
    assert Image.open(io.BytesIO(three._repr_png_())).size == (6, 4)


@given(label_maps)
def test_pieces_match_scikit_image(values):
    pieces, areas, own_values = connected_pieces(values)
    assert same_partition(pieces, label(values, background=99, connectivity=1))
    assert np.array_equal(areas, np.bincount(pieces.ravel()))
    assert np.array_equal(own_values[pieces], values)


@given(label_maps)
def test_labels_become_leaves(labels):
    hierarchy = Hierarchy.from_labels(labels)
    assert same_partition(hierarchy.cut(0.5), labels)
    assert hierarchy.cut(1).max() == 0


@given(shapes, some.integers(0, 99))
def test_a_double_size_ucm_loses_nothing(shape, seed):
    image = np.random.default_rng(seed).integers(0, 256, (*shape, 3), np.uint8)
    hierarchy = segment(image, detector="gradient")
    double = hierarchy.ucm(double=True)
    assert np.array_equal(double[2::2, 2::2], hierarchy.ucm())
    again = Hierarchy.from_ucm(double)
    assert same_partition(again.leaves, hierarchy.leaves)
    assert np.array_equal(again.ucm(double=True), double)


@given(arrays(np.uint8, shapes, elements=some.sampled_from([0, 0, 60, 120, 255])))
def test_an_image_size_ucm_keeps_the_regions_of_each_threshold(ucm):
    hierarchy = Hierarchy.from_ucm(ucm, shape=ucm.shape)
    for threshold in (0, 60, 120):
        is_open = ucm <= threshold
        expected = label(is_open, connectivity=1)
        assert same_partition(hierarchy.cut(threshold / 255 + 1e-3)[is_open], expected[is_open])


def test_straight_contours_come_back_in_place(three):
    assert np.array_equal(Hierarchy.from_ucm(three.ucm()).leaves, three.leaves)


def test_gpb_ucm_comes_back_exactly(data):
    from scipy.io import loadmat

    double = loadmat(data / "bsds500/ucm2/test/100007.mat")["ucm2"]
    hierarchy = Hierarchy.from_ucm(double)
    assert hierarchy.shape == (321, 481)
    assert np.allclose(hierarchy.ucm()[:-1, :-1], double[2:-1:2, 2:-1:2])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Hierarchy.from_labels(np.zeros((4, 4, 3), int)), "2-D"),
        (lambda: Hierarchy.from_labels([[0.5, 1]]), "whole numbers"),
        (lambda: Hierarchy.from_labels([[np.nan, 1]]), "whole numbers"),
        (lambda: Hierarchy.from_labels("labels.png"), "2-D"),
        (lambda: Hierarchy.from_ucm([[0, 7]]), "from 0 to 1"),
        (lambda: Hierarchy.from_ucm([[0, np.nan]]), "from 0 to 1"),
        (lambda: Hierarchy.from_ucm(np.zeros((5, 5)), shape=(3, 3)), r"\(3, 3\) or \(7, 7\)"),
        (lambda: Hierarchy([[0, 1]], [2, 0, 2], [0, 0, 1]), "after its children"),
        (lambda: Hierarchy([[0, 1]], [], []), "after its children"),
        (lambda: Hierarchy([[0, 1]], [2, 2, 2], [0, 0, 2]), "at most 1"),
        (lambda: Hierarchy.from_labels([[0, 1]]).mask(3), "no node 3"),
    ],
)
def test_bad_input_is_refused(make, message):
    with pytest.raises(SceneError, match=message):
        make()

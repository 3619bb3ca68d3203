import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as some
from hypothesis.extra.numpy import array_shapes, arrays
from pycocotools import mask as coco

from scenetree import Mask, SceneError
from scenetree.scene.runs import label_runs, masks_by_label, stack

shapes = array_shapes(min_dims=2, max_dims=2, max_side=9)


def several(count):
    return shapes.flatmap(lambda shape: some.lists(arrays(bool, shape), **count))


@given(arrays(bool, shapes))
def test_array_round_trip(array):
    mask = Mask.from_array(array)
    assert np.array_equal(mask.to_array(), array)
    assert mask.area == array.sum()
    assert (np.diff(mask.edges) > 0).all()
    assert Mask.from_pixels(*np.nonzero(array), array.shape) == mask
    if array.any():
        rows, columns = np.nonzero(array)
        assert mask.box == (rows.min(), columns.min(), rows.max() + 1, columns.max() + 1)


@given(arrays(bool, shapes), some.sampled_from([1, 7, 60]))
def test_coco_text_is_what_pycocotools_writes(array, zoom):
    array = array.repeat(zoom, 0).repeat(zoom, 1)
    theirs = coco.encode(np.asfortranarray(array))
    assert Mask.from_array(array).to_coco()["counts"] == theirs["counts"].decode()
    assert np.array_equal(Mask.from_coco(theirs), array)


@given(several({"min_size": 2, "max_size": 2}))
def test_set_operations_match_numpy(pair):
    a, b = pair
    one, other = Mask.from_array(a), Mask.from_array(b)
    assert one | other == Mask.from_array(a | b) == Mask.union([one, other], a.shape)
    assert one & other == Mask.from_array(a & b)
    assert one - other == Mask.from_array(a & ~b)
    assert (one <= other) == (not (a & ~b).any())
    assert one & other <= other
    assert one.iou(other) == (a & b).sum() / max((a | b).sum(), 1)


@given(several({"min_size": 1, "max_size": 8}))
def test_stacking_matches_painting(layers):
    expected = np.zeros(layers[0].shape, int)
    for label, layer in enumerate(layers, 1):
        expected[layer] = label
    runs = stack([Mask.from_array(layer) for layer in layers], expected.shape)
    assert np.array_equal(runs.to_array(), expected)


@given(arrays(np.uint8, shapes, elements=some.integers(0, 3)))
def test_label_runs_round_trip(labels):
    assert np.array_equal(label_runs(labels).to_array(), labels)
    assert masks_by_label(labels) == {k: Mask.from_array(labels == k) for k in np.unique(labels)}


def test_a_crop_is_clipped_to_the_image():
    mask = Mask.from_crop(np.ones((3, 9), bool), (-1, 2), (4, 4))
    assert (mask.box, mask.area) == ((0, 2, 2, 4), 4)
    assert not Mask.from_crop(np.ones((2, 2), bool), (9, -9), (4, 4))


def test_counts_may_hold_empty_runs():
    assert Mask.from_coco({"size": [1, 4], "counts": [1, 1, 0, 1, 1, 0]}).edges.tolist() == [1, 3]


@pytest.mark.parametrize("counts", ["", "é", "P", "PPPPPPPPP1", "3", [], [5, -1], [1.5, 2.5], [9]])
def test_bad_counts_are_refused(counts):
    with pytest.raises(SceneError):
        Mask.from_coco({"size": [2, 2], "counts": counts})


@pytest.mark.parametrize("array", [np.full((2, 2), 0.3), np.ones((2, 2, 3)), [["a"]], "mask"])
def test_what_is_not_a_mask_is_refused(array):
    with pytest.raises(SceneError):
        Mask.from_array(array)


def test_an_array_will_do_as_the_second_mask():
    mask, array = Mask.from_array([[1, 1, 0]]), np.array([[False, True, True]])
    assert [(mask | array).area, (mask & array).area, (mask - array).area] == [3, 1, 1]
    assert mask.iou(array) == 1 / 3 and not mask <= array
    with pytest.raises(SceneError, match="shape"):
        Mask.union([mask], (3, 1))


@pytest.mark.parametrize("size", [5, "ab", (2.5, 3), (np.nan, 1), (np.inf, 1), (1, 2, 3), None])
def test_a_size_is_two_whole_numbers(size):
    with pytest.raises(SceneError, match="height, width"):
        Mask.from_coco({"size": size, "counts": [1]})

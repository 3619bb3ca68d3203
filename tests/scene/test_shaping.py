"""Moving, copying, reshaping and cutting regions, labelling every pixel, and label images."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as some
from hypothesis.extra.numpy import arrays
from scipy import ndimage

import scenetree as st
from scenetree.images.display import Display
from scenetree.scene import SceneWarning

SHAPE = (10, 12)


def box(top, left, bottom, right):
    mask = np.zeros(SHAPE, bool)
    mask[top:bottom, left:right] = True
    return mask


def covers(region, mask):
    return np.array_equal(region.mask, mask)


@pytest.fixture
def scene():
    return st.Scene(shape=SHAPE)


@given(arrays(bool, SHAPE), some.integers(-13, 13), some.integers(-13, 13))
def test_reshaping_agrees_with_scipy(mask, rows, columns):
    square, disc = np.ones((3, 3)), np.hypot(*np.ogrid[-3:4, -3:4]) <= 3.5
    expected = [
        (lambda s: s.shift(1, rows, columns), ndimage.shift(mask, (rows, columns), order=0)),
        (lambda s: s.grow(1), ndimage.binary_dilation(mask, square)),
        (lambda s: s.grow(1, 3), ndimage.binary_dilation(mask, disc)),
        (lambda s: s.shrink(1, 3), ndimage.binary_erosion(mask, disc, border_value=1)),
        (lambda s: s.shrink(1), ndimage.binary_erosion(mask, square, border_value=1)),
        (lambda s: s.fill_holes(1), ndimage.binary_fill_holes(mask)),
    ]
    for edit, pixels in expected:
        scene = st.Scene(shape=SHAPE)
        region = scene.add("thing", mask)
        edit(scene)
        assert region.extent == st.Mask.from_array(pixels)


def test_smoothing_trims_a_spur_and_fills_a_notch(scene):
    rough = scene.add("wall", box(1, 1, 8, 8) & ~box(1, 4, 3, 5) | box(4, 8, 5, 11))
    scene.smooth(rough, 1)
    assert covers(rough, box(1, 1, 8, 8))


def test_a_copy_has_its_parts_and_moves_as_one_step(scene):
    window = scene.add("window", box(0, 0, 3, 3), attributes={"open": True})
    scene.add("pane", box(1, 1, 2, 2), window)
    (copy,) = scene.duplicate(scene.regions, columns=4)
    assert covers(copy, box(0, 4, 3, 7)) and covers(copy.children[0], box(1, 5, 2, 6))
    assert (copy.name, dict(copy.attributes)) == ("window", {"open": True})
    scene.undo()
    assert len(scene.regions) == 2


def test_a_cut_loses_no_pixel_and_parts_go_with_their_pieces(scene):
    whole = scene.add("pair", box(0, 0, 5, 12) | box(8, 0, 10, 3))
    right, across = (scene.add("part", m, whole) for m in (box(0, 10, 2, 12), box(4, 0, 5, 12)))
    kept, new = scene.cut(whole, box(0, 8, 6, 9))
    assert kept is whole and right.parent is new
    assert np.array_equal(kept.mask ^ new.mask, box(0, 0, 5, 12) | box(8, 0, 10, 3))
    (rest,) = set(new.children) - {right}
    assert np.array_equal(across.mask ^ rest.mask, box(4, 0, 5, 12))
    with pytest.raises(st.SceneError, match="does not divide"):
        scene.cut(whole, box(0, 2, 2, 3))


def test_taking_pixels_leaves_no_gap_and_no_overlap(scene):
    road = scene.add("road", box(0, 0, 10, 4))
    line = scene.add("line", box(0, 1, 10, 2), road)
    scene.set_locked(scene.add("well", box(0, 0, 1, 1), take=True))
    scene.add("puddle", box(2, 3, 3, 4), take=True)
    land = scene.add("land", index=-1)
    scene.fill_rest(land)
    assert not scene.unlabelled()
    with pytest.warns(SceneWarning, match="“puddle” lost its last pixel"):
        scene.paint(land, box(0, 0, 5, 12), take=True)
    assert covers(road, box(5, 0, 10, 4)) and covers(line, box(5, 1, 10, 2))
    assert (sum(region.mask for region in scene.children) == 1).all()
    assert scene.unlabelled(road).area == 15


@given(arrays(np.uint16, SHAPE, elements=some.sampled_from([0, 1, 2, 65535])))
def test_a_label_image_comes_back(labels):
    assert np.array_equal(st.Scene.from_labels(labels).to_labels(), labels)


def test_labels_by_class():
    scene = st.Scene.from_labels([[0.0, 1, 2, 3]], np.zeros((1, 4)), names=["dog", "cat", "dog"])
    assert scene.to_labels("class").tolist() == [[0, 2, 1, 2]]
    assert scene.to_labels("class", classes=["dog"]).tolist() == [[0, 1, 0, 1]]


@pytest.mark.parametrize("labels", [[[0.5]], [[-1]], [[np.nan]], [[2**40]], [[[1]]], [["a"]]])
def test_what_is_no_label_image_is_refused(labels):
    with pytest.raises(st.SceneError, match="whole numbers"):
        st.Scene.from_labels(labels)


def test_stored_values_stay_as_given_however_they_are_shown():
    values = np.array([[100, 2000, 4000]], np.uint16)
    scene = st.Scene(values)
    plain = scene.image
    scene.display = Display(brightness=0.5)
    assert scene.copy().image[0, 1, 0] > plain[0, 1, 0]
    assert scene.copy().stored_values.tolist() == values.tolist()

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from skimage import draw

from scenetree.cite import Picture
from scenetree.cite.photos.forms import FORMS, form_fits, holding, usual_form
from scenetree.scene import Mask

SHAPE = (100, 120)


def polygon(*corners):
    return draw.polygon(*np.transpose(corners), SHAPE)


@pytest.mark.parametrize(
    ("form", "pixels"),
    [
        ("box", polygon((10, 10), (10, 90), (50, 90), (50, 10))),
        ("ellipse", draw.ellipse(50, 60, 20, 40, rotation=0.5)),
        ("turned box", polygon((40, 10), (10, 50), (50, 80), (80, 40))),
        ("convex outline", polygon((10, 10), (90, 20), (30, 110))),
        ("outline without holes", polygon((10, 10), (90, 10), (30, 30), (10, 110))),
        ("free outline", draw.circle_perimeter(50, 50, 30, method="andres")),
    ],
)
def test_the_form_of_an_example_is_recognised(form, pixels):
    assert usual_form(np.array([form_fits(Mask.from_pixels(*pixels, SHAPE))])) == form


@given(arrays(bool, (6, 7)).filter(np.any), st.sampled_from(list(FORMS)))
def test_any_mask_can_be_held_in_any_form(array, form):
    assert Mask.from_array(array) <= holding(Mask.from_array(array), form)


@given(st.integers(1, 300), st.integers(1, 300), st.integers(32, 150))
def test_the_cores_of_tiles_cover_a_picture_once(height, width, span):
    picture = Picture(np.empty((height, width, 0), np.uint8), span=span)
    covers = np.zeros((height, width), int)
    for index, (box, (top, left, bottom, right)) in enumerate(picture.tiles):
        covers[top:bottom, left:right] += 1
        assert picture.tile_at(top, left) == picture.tile_at(bottom - 1, right - 1) == index
        assert min(top - box[0], left - box[1], box[2] - bottom, box[3] - right) >= 0
    assert (covers == 1).all()

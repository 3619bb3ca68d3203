import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import arrays
from skimage.draw import disk

from scenetree import Mask
from scenetree.cite import Outline, Picture
from scenetree.cite.published.features import PublishedBinary, PublishedUnary
from tests.cite.blocks import rectangle

SHAPE = (100, 100)
GREY = Picture(np.full((*SHAPE, 3), 102, np.uint8))


def region(*box):
    return Outline(Mask.from_array(rectangle(SHAPE, *box)))


def measured(kind, *arguments):
    return dict(zip((each.name for each in kind.features), kind.measure(*arguments), strict=True))


def test_unary_features_of_a_rectangle():
    pixels = np.zeros((*SHAPE, 3), np.uint8)
    pixels[:, ::2, 0] = 204
    found = measured(
        PublishedUnary(), Picture(pixels), region(10, 10, 70, 30), region(0, 0, 80, 60)
    )
    assert len(found) == 13
    assert found["illumination"] == pytest.approx(0.4 / 3, abs=1e-4)
    assert found["red"] > 0.8 > 0.1 > found["green"] == found["blue"]
    assert (found["red variance"], found["blue variance"]) == pytest.approx((0.8, 0), abs=1e-4)
    assert (found["size"], found["height-width"]) == (0.5, 0.75)
    assert found["elongation"] == pytest.approx(2 * np.hypot(60, 20) / 160, rel=0.02)
    assert found["compactness"] == pytest.approx(4 * np.pi * 1200 / 160**2, rel=0.04)
    assert (found["straightness"], found["extent"]) == (1, 0)


def test_a_disc_is_compact_a_crescent_bent_and_the_sky_unbounded():
    pixels = np.zeros(SHAPE, bool)
    pixels[disk((50, 50), 30)] = True
    assert (
        measured(PublishedUnary(), GREY, Outline(Mask.from_array(pixels)), None)["compactness"]
        > 0.88
    )
    pixels[disk((50, 62), 30)] = False
    assert (
        measured(PublishedUnary(), GREY, Outline(Mask.from_array(pixels)), None)["straightness"]
        < 0.6
    )
    assert measured(PublishedUnary(), GREY, region(0, 0, 30, 100), None)["extent"] == 1


def test_binary_features_of_a_roof_on_a_wall():
    roof, wall = region(10, 10, 20, 20), region(20, 10, 60, 30)
    down, up = (measured(PublishedBinary(), GREY, *pair) for pair in ((roof, wall), (wall, roof)))
    assert (down["size ratio"], up["size ratio"]) == (0, 1)
    assert (down["above/below"], up["above/below"]) == (1, 0)
    assert down["boundary"] == pytest.approx(10 / 36)
    assert down["distance"] == up["distance"] == pytest.approx(np.hypot(25, 5) / 450**0.5 / 10)


def test_shared_boundary_counts_pixels_inside_the_other_region():
    inner, outer = region(40, 40, 50, 50), region(10, 10, 90, 90)
    assert measured(PublishedBinary(), GREY, inner, outer)["boundary"] == 1
    assert measured(PublishedBinary(), GREY, outer, inner)["boundary"] == 0


masks = arrays(bool, (7, 9)).filter(np.any).map(lambda pixels: Outline(Mask.from_array(pixels)))


@given(arrays(np.uint8, (7, 9, 3)), masks, masks)
def test_every_feature_is_between_0_and_1(pixels, one, other):
    unary = PublishedUnary().measure(Picture(pixels), one, None)
    values = np.append(unary, PublishedBinary().measure(Picture(pixels), one, other))
    assert ((values >= 0) & (values <= 1)).all()

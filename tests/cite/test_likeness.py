"""What a photo's own regions teach: more like this, scribbles, and a click that knows the class."""

import numpy as np
import pytest
from skimage import data, draw

from scenetree.cite import KnowledgeBase
from scenetree.cite.photos import likeness
from scenetree.cite.photos.clicks import knowing_class
from scenetree.cite.photos.likeness import find_like, likenesses
from scenetree.cite.photos.scribbles import fill_from_scribbles
from scenetree.cite.picture import Picture
from scenetree.scene import Mask, SceneError
from scenetree.segmentation.cache import cached_encoding
from scenetree.segmentation.prompts import ClickTool
from tests.networks import stand_in_networks

SHAPE = (200, 260)


@pytest.fixture
def networks():
    with stand_in_networks():
        yield


def disc(row, column, radius=12, shape=SHAPE):
    return Mask.from_pixels(*draw.disk((row, column), radius, shape=shape), shape)


def box(top, left, height, width):
    return Mask.from_crop(np.ones((height, width), bool), (top, left), SHAPE)


def photo(*groups):
    shape = groups[0][0][0].shape
    pixels = np.random.default_rng(0).integers(170, 190, (*shape, 3), np.uint8)
    for masks, color in groups:
        pixels[Mask.union(masks, shape).to_array()] = color
    return pixels


def fits(found, truths):
    return [max((mask.iou(truth) for mask, _ in found), default=0) for truth in truths]


RED = [disc(30, 30), disc(40, 120), disc(100, 60), disc(100, 83), disc(160, 200), disc(90, 220)]
BLUE = [disc(160, 40), disc(150, 120)]
BERRIES = photo((RED, (190, 30, 30)), (BLUE, (30, 40, 190)))


def test_one_example_finds_the_rest_with_touching_ones_apart(networks):
    found = find_like(Picture(BERRIES), RED[:1])
    assert len(found) == 5
    assert min(fits(found, RED[1:])) > 0.75
    weights = [weight for _, weight in found]
    assert weights == sorted(weights, reverse=True)
    assert likeness.LEAST_WEIGHT <= weights[-1] <= weights[0] <= 1


def test_a_further_example_brings_in_its_look(networks):
    found = find_like(Picture(BERRIES), [RED[0], BLUE[0]])
    assert min(fits(found, [*RED[1:], BLUE[1]])) > 0.7


def test_what_is_known_is_not_found_and_a_rejection_takes_its_like_along(networks):
    paler = photo((RED, (190, 30, 30)), (BLUE, (190, 60, 40)))
    before = find_like(Picture(paler), RED[:1])
    after = find_like(Picture(paler), RED[:1], rejected=BLUE[:1], known=RED[1])
    assert fits(after, [BLUE[0], RED[1]]) == [0, 0]

    def weight(found):
        return sum(weight for mask, weight in found if mask & BLUE[1])

    assert weight(after) < weight(before)


def test_a_find_is_most_like_the_example_of_its_look(networks):
    to_red, to_blue = likenesses(Picture(BERRIES), [RED[0], BLUE[0]], BLUE[1])
    assert 0 <= to_red < 0.8 < to_blue <= 1


def test_boxes_give_boxes(networks):
    windows = [box(top, left, 36, 22) for top in (20, 110) for left in (20, 100, 190)]
    found = find_like(Picture(photo((windows, (30, 30, 50)))), windows[:1])
    assert min(fits(found, windows[1:])) > 0.85
    assert all(mask.crop().all() for mask, _ in found)


@pytest.mark.slow
def test_a_large_photo_is_searched_at_the_examples_scale_and_the_view_first(networks):
    shape = (600, 2000)
    cells = [disc(row, column, 7, shape) for row in (100, 300) for column in range(40, 2000, 31)]
    picture = Picture(photo((cells, (90, 30, 120))))
    found = find_like(picture, cells[:2])
    assert len(found) == len(cells) - 2
    assert min(fits(found, cells[2:])) > 0.6
    near = find_like(picture, cells[:2], view=(0, 1800, 200, 2000))
    assert near
    assert all(mask.box[1] > 1400 for mask, _ in near)


@pytest.mark.slow
@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (40, 3), (60, 60)])
def test_slivers_dots_and_flat_photos_give_no_error(networks, shape):
    picture = Picture(np.zeros((*shape, 3), np.uint8))
    for example in (Mask([0, 1], shape), picture.everything, Mask.empty(shape)):
        assert not any(mask & example for mask, _ in find_like(picture, [example]))


def test_scribbles_share_out_every_pixel(networks):
    strokes = {"red": box(28, 24, 3, 12), "blue": box(158, 34, 3, 12), "ground": box(5, 60, 3, 150)}
    filled = fill_from_scribbles(Picture(BERRIES), strokes)
    masks = {name: mask for name, (mask, _) in filled.items()}
    assert sum(mask.area for mask in masks.values()) == SHAPE[0] * SHAPE[1]
    assert Mask.union(masks.values(), SHAPE).area == SHAPE[0] * SHAPE[1]
    assert all(strokes[name] <= masks[name] for name in strokes)
    assert masks["red"].iou(Mask.union(RED, SHAPE)) > 0.7
    assert masks["blue"].iou(Mask.union(BLUE, SHAPE)) > 0.7
    with pytest.raises(SceneError, match="two or more"):
        fill_from_scribbles(Picture(BERRIES), {"red": RED[0], "blue": Mask.empty(SHAPE)})


@pytest.mark.slow
def test_one_coin_gives_the_others_and_a_click_follows_its_form():
    pixels = np.dstack([data.coins()] * 3)
    coin = disc(124, 205, 20, pixels.shape[:2])
    found = find_like(Picture(pixels), [coin])
    assert 21 <= len(found) <= 23
    assert all(900 < mask.area < 3500 for mask, _ in found)

    clicked = ClickTool(cached_encoding(pixels)).start().click(119, 271)
    assert knowing_class(clicked, KnowledgeBase(), pixels, "coin", []) is clicked
    square = Mask.from_crop(np.ones((40, 40), bool), coin.box[:2], coin.shape)
    guided = knowing_class(clicked, KnowledgeBase(), pixels, "coin", [square])
    assert guided.mask.crop().all()
    assert guided.mask.iou(clicked.mask) > 0.7


@pytest.mark.slow
def test_one_wheel_gives_the_other_as_sam_draws_it_and_nothing_else():
    pixels = data.stereo_motorcycle()[0]
    start = ClickTool(cached_encoding(pixels)).start()
    front, back = (start.with_box(box).mask for box in ((272, 512, 452, 686), (232, 120, 402, 295)))
    picture = KnowledgeBase().strategies.viewport(pixels).picture
    [(found, _)] = find_like(picture, [front])
    assert found.iou(back) > 0.75
    assert not find_like(picture, [front], rejected=[found])

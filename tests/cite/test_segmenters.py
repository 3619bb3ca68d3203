import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as some
from hypothesis.extra.numpy import arrays

from scenetree import Mask
from scenetree.cite import EdgeMerging, Picture, RatioGrowing, SeedGrowing
from scenetree.cite.strategies import segment
from tests.cite.blocks import BLUE, RED, rectangle, scene_of

THREE = [SeedGrowing(0.14), RatioGrowing(0.3), EdgeMerging(0.13)]


@pytest.mark.parametrize("segmenter", THREE, ids=lambda each: each.title)
def test_flat_shapes_are_found(segmenter):
    scene = scene_of(("a", RED, (20, 20, 60, 60)), ("b", BLUE, (40, 60, 90, 120)))
    picture = Picture(scene.image)
    found = segment(picture, picture.everything, segmenter)
    assert len(found) == 3
    for region in scene.regions:
        truth = region.visible_extent
        assert max(mask.iou(truth) for mask in found) > 0.96


@given(
    arrays(np.uint8, (14, 11, 3)),
    arrays(bool, (14, 11)).filter(np.any),
    some.sampled_from([*THREE, SeedGrowing(0.01, 1, 1), EdgeMerging(0.01, 7, 1)]),
)
def test_any_subset_is_covered_exactly_once(pixels, subset, segmenter):
    found = segment(Picture(pixels), Mask.from_array(subset), segmenter)
    assert np.array_equal(sum(mask.to_array().astype(int) for mask in found), subset)


def test_only_ratios_part_dark_surfaces_while_keeping_a_bright_one_whole():
    pixels = np.zeros((60, 120, 3), np.uint8)
    for band, level in enumerate((12, 26, 200, 225)):
        pixels[:, 30 * band :] = level
    picture = Picture(pixels)
    by_ratio = RatioGrowing(0.3)(picture, picture.everything)[0, 15::30]
    assert by_ratio[0] != by_ratio[1] and by_ratio[2] == by_ratio[3]
    by_difference = SeedGrowing(0.14)(picture, picture.everything)[0, 15::30]
    assert by_difference[0] == by_difference[1] and by_difference[2] != by_difference[3]


def test_edge_merging_pools_a_texture_into_one_region():
    pixels = np.full((120, 120, 3), 128, np.uint8)
    tiles = np.random.default_rng(0).choice([0, 60, 200, 255], (10, 10, 3))
    pixels[25:95, 25:95] = tiles.repeat(7, axis=0).repeat(7, axis=1)
    picture = Picture(pixels)
    found = segment(picture, picture.everything, EdgeMerging(0.2, smallest=150))
    texture = Mask.from_array(rectangle((120, 120), 25, 25, 95, 95))
    assert max(mask.iou(texture) for mask in found) > 0.8

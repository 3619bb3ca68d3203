"""The compiled loops, against the plain code and pycocotools."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from pycocotools import mask as coco_mask
from scipy import ndimage

from scenetree.formats import bulk
from scenetree.formats.reading import shapes
from scenetree.formats.writing.outlines import coco_polygons, join, outlines
from scenetree.scene import Mask, SceneError
from tests.formats.scenes import ragged_scene, seeds

pytestmark = pytest.mark.filterwarnings("ignore::scenetree.scene.SceneWarning")


@pytest.fixture(autouse=True, scope="module", params=[0, 10**9], ids=["compiled", "plain"])
def either_way(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bulk.compiled, "steps_until_worthwhile", request.param)
        yield


def noise(seed):
    rng = np.random.default_rng(seed)
    shape = tuple(rng.integers(1, 40, 2).tolist())
    return [Mask.from_array(rng.random(shape) < share) for share in (0, 0.1, 0.6, 0.95, 1)]


@pytest.mark.slow
@settings(max_examples=200)
@given(seeds)
def test_polygons_fill_as_in_pycocotools(seed):
    rng = np.random.default_rng(seed)
    height, width = rng.integers(1, 300, 2).tolist()
    polygons = [
        rng.uniform(-30, 330, 2 * rng.integers(3, 12)).round(digits).tolist()
        for digits in (-1, 0, 1, 2)
    ]
    expected = [Mask.from_coco(rle) for rle in coco_mask.frPyObjects(polygons, height, width)]
    *filled, joined = shapes.fill_shapes([*zip(polygons), polygons], (height, width))
    bulk.measure(filled)
    assert joined == Mask.union(expected, (height, width))
    assert joined.counts_text == Mask(joined.edges, joined.shape).counts_text
    assert filled == expected
    assert [mask.area for mask in filled] == [mask.area for mask in expected]


def test_a_long_outline_fills_and_an_endless_one_is_refused():
    def zigzag(teeth, width):
        return [value for y in range(teeth) for value in (width * (y % 2), y)]

    (rle,) = coco_mask.frPyObjects([zigzag(100, 500)], 100, 500)
    assert shapes.fill_shapes([[zigzag(100, 500)]], (100, 500)) == [Mask.from_coco(rle)]
    with pytest.raises(SceneError, match="limited"):
        shapes.fill_shapes([[zigzag(600, 100_000)]], (1000, 100_000))


@given(seeds)
def test_text_areas_and_boxes_are_those_of_a_mask(seed):
    plain, together = noise(seed), noise(seed)
    bulk.encode(together)
    bulk.measure(together)
    facts = [[(m.counts_text, m.area, m.box) for m in masks] for masks in (plain, together)]
    assert facts[0] == facts[1]
    read = bulk.read_counts([mask.counts_text for mask in plain], plain[0].shape)
    assert read == plain and [mask.area for mask in read] == [mask.area for mask in plain]


@given(seeds)
def test_damaged_text_is_read_or_refused_as_a_mask_would(seed):
    rng, mask = np.random.default_rng(seed), noise(seed)[2]
    text = list(mask.counts_text)
    text[rng.integers(len(text))] = rng.choice([*"0123OPoé ", "", "00", "o" * 9])
    text = "".join(text)
    try:
        expected = Mask.from_coco({"size": mask.shape, "counts": text})
    except SceneError:
        for texts in ([text], [text, mask.counts_text], [mask.counts_text, text]):
            with pytest.raises(SceneError):
                bulk.read_counts(texts, mask.shape)
    else:
        assert bulk.read_counts([text, mask.counts_text], mask.shape) == [expected, mask]


@given(seeds)
def test_visible_extents_are_the_renderers(seed):
    scene = ragged_scene(seed)
    expected = {region.id: region.visible_extent for region in scene if not region.virtual}
    assert bulk.visible_extents(scene.tree, scene.paint_order()) == expected


@pytest.mark.slow
@given(seeds)
def test_outlines_fill_back_to_the_same_pixels(seed):
    masks = list(filter(None, noise(seed)))
    for mask, pieces in zip(masks, outlines(masks), strict=True):
        (text,) = coco_polygons([mask])
        assert json.loads(bytes(text)) == [piece.ravel().tolist() for piece in pieces]
        assert len(pieces) == ndimage.label(mask.to_array())[1]
        for polygons in (pieces, [join(pieces)]):
            flat = [polygon.ravel().tolist() for polygon in polygons]
            rle = coco_mask.merge(coco_mask.frPyObjects(flat, *mask.shape))
            assert Mask.from_coco(rle) == mask


@given(seeds)
def test_runs_along_rows_turn_into_masks_and_back(seed):
    for mask in filter(None, noise(seed)):
        counts, crop = shapes.to_row_runs(mask), mask.crop()
        assert np.array_equal(np.repeat(np.arange(len(counts)) % 2, counts), crop.ravel())
        for corner in (mask.box[:2], (-2, -1), (3, 5)):
            placed = shapes.from_row_runs(counts, crop.shape, corner, mask.shape)
            assert placed == Mask.from_crop(crop, corner, mask.shape)

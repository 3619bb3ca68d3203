from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as some
from PIL import Image
from skimage import data as photos
from skimage.measure import label

from scenetree import Mask, SceneError, bench, segment
from scenetree.segmentation import Detection, segmenting
from scenetree.segmentation.detectors import DETECTORS
from tests.models import still_life


def disc(shape, centre, radius):
    rows, columns = np.ogrid[: shape[0], : shape[1]]
    return np.hypot(rows - centre[0], columns - centre[1]) < radius


def painted(mask, noise=3):
    image = np.where(mask[..., None], [200, 60, 40], [70, 130, 150])
    image = image + np.random.default_rng(0).normal(0, noise, image.shape)
    return image.clip(0, 255).astype(np.uint8)


def best_overlap(hierarchy, mask):
    """The IoU of the node that matches the mask best."""
    hits = np.bincount(hierarchy.leaves[mask], minlength=len(hierarchy.parents))
    for node, parent in enumerate(hierarchy.parents[:-1]):
        hits[parent] += hits[node]
    return (hits / (hierarchy.areas + mask.sum() - hits)).max()


def assert_sound(hierarchy, shape):
    assert hierarchy.shape == shape
    assert hierarchy.areas.min() > 0
    assert label(hierarchy.leaves, background=-1, connectivity=1).max() == hierarchy.leaf_count
    assert np.array_equal(hierarchy.cut(0), hierarchy.leaves)
    assert hierarchy.cut(1).max() == 0


@pytest.fixture
def small_working_size(monkeypatch):
    monkeypatch.setattr(segmenting, "WORKING_PIXELS", 12_000)


@settings(max_examples=25)
@given(some.integers(1, 400), some.integers(1, 400), some.integers(0, 9))
@pytest.mark.slow
def test_any_size_gives_a_sound_hierarchy(height, width, seed):
    image = np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(segmenting, "WORKING_PIXELS", 2_000)
        assert_sound(segment(image, detector="gradient"), (height, width))


@pytest.mark.parametrize("detector", DETECTORS)
@pytest.mark.parametrize("shape", [(1, 1), (1, 50), (3, 2), (90, 70)])
def test_a_flat_picture_has_no_strong_boundary(detector, shape):
    hierarchy = segment(np.full(shape, 90, np.uint8), detector=detector)
    assert_sound(hierarchy, shape)
    assert hierarchy.ucm().max() < 0.1


@pytest.mark.parametrize("detector", DETECTORS)
@pytest.mark.parametrize("brightness", [1, 0.1])
def test_a_disc_is_one_segment(detector, brightness):
    mask = disc((240, 320), (110, 150), 70)
    image = (painted(mask) * brightness).astype(np.uint8)
    assert best_overlap(segment(image, detector=detector), mask) > 0.97


@pytest.mark.parametrize("detector", DETECTORS)
@pytest.mark.slow
def test_large_images_are_fitted_to_their_own_pixels(detector, small_working_size):
    mask = disc((403, 451), (200.3, 230.6), 141.2)
    hierarchy = segment(painted(mask), detector=detector)
    assert_sound(hierarchy, mask.shape)
    assert best_overlap(hierarchy, mask) > 0.996


@pytest.mark.slow
def test_a_window_finds_what_the_working_size_misses(small_working_size):
    mask = disc((800, 800), (400, 500), 4)
    image = painted(mask)
    window = segment(image, box=(350, 450, 450, 550))
    assert window.box == (350, 450, 450, 550)
    assert best_overlap(segment(image), mask) < 0.5
    assert best_overlap(window, mask[350:450, 450:550]) > 0.8


def test_a_box_is_clipped_to_the_image():
    assert segment(photos.coins(), box=(-5, 300.5, 40.2, 999)).box == (0, 300, 41, 384)


@pytest.mark.parametrize("box", [None, (0, 0, 400, 600), (150, 100, 260, 330)])
@pytest.mark.parametrize("kind", [np.asarray, Mask.from_array])
@pytest.mark.slow
def test_no_segment_crosses_the_parent(box, kind, small_working_size):
    parent = disc((400, 600), (200, 200), 90) | disc((400, 600), (300, 450), 30)
    hierarchy = segment(photos.coffee(), detector="gradient", box=box, within=kind(parent))
    top, left, bottom, right = hierarchy.box
    assert hierarchy.box == (box or Mask.from_array(parent).box)
    assert_sound(hierarchy, (bottom - top, right - left))
    assert best_overlap(hierarchy, parent[top:bottom, left:right]) == 1
    assert hierarchy.cut(0.995).max() == 1


def test_paths_pictures_and_arrays_agree(tmp_path):
    image = photos.chelsea()[:90, :120]
    Image.fromarray(image).save(tmp_path / "cat.png")
    expected = segment(image, box=(5, 10, 80, 100)).ucm()
    for source in (tmp_path / "cat.png", Image.fromarray(image), image / 255):
        assert np.array_equal(segment(source, box=(5, 10, 80, 100)).ucm(), expected)


class Wall:
    key = "wall"

    def __init__(self, strength):
        self.strength = strength

    def __call__(self, image):
        strength = np.zeros(image.shape[:2])
        middle = image.shape[1] // 2
        strength[:, middle - 1 : middle + 1] = self.strength
        return strength


def test_a_detector_of_your_own():
    hierarchy = segment(np.zeros((400, 400), np.uint8), detector=Wall(0.8))
    assert np.array_equal(hierarchy.cut(0.5)[0], np.arange(400) >= 200)


class Halves:
    key = "halves"

    def __call__(self, image):
        return Detection(np.zeros(image.shape[:2]), [[[[0.0]], [[5.0]]]])


def test_embeddings_part_what_no_boundary_does():
    hierarchy = segment(np.zeros((64, 48), np.uint8), detector=Halves())
    assert np.array_equal(hierarchy.cut(0.1)[:, 0], np.arange(64) >= 32)


@pytest.mark.slow
def test_the_network_beats_the_gradient_on_photos(data):
    folder = data / "bsds500" / "five-images"
    network, gradient = (
        bench.evaluate(
            partial(segment, detector=name),
            folder / "groundTruth",
            images=folder / "images",
            thresholds=19,
        )
        for name in ("network", "gradient")
    )
    assert network.ods > max(0.75, gradient.ods + 0.05)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"detector": "canny"}, "no detector"),
        ({"detector": Wall}, "not its class"),
        ({"detector": Wall(255)}, "from 0 to 1"),
        ({"order": "size"}, "'boundaries' or 'objects'"),
        ({"box": (1, 2, 3)}, "top, left, bottom, right"),
        ({"box": (500, 0, 600, 10)}, "holds no pixel"),
        ({"within": np.zeros((100, 100), bool)}, "empty mask"),
        ({"within": np.ones((3, 3), bool)}, "3"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(SceneError, match=message):
        segment(np.zeros((100, 100), np.uint8), **options)


@pytest.mark.slow
def test_the_objects_order_keeps_the_leaves_and_the_window(monkeypatch):
    monkeypatch.setattr("scenetree.segmentation.objects.PROMPTS_A_SIDE", 4)
    options = {"box": (20, 10, 230, 340), "within": still_life.HOUSE | still_life.BALL}
    default = segment(still_life.IMAGE, **options)
    objects = segment(still_life.IMAGE, **options, order="objects")
    assert objects.box == default.box
    assert np.array_equal(objects.leaves, default.leaves)
    assert np.array_equal(objects.cut(0.995), default.cut(0.995))
    assert not np.array_equal(objects.altitudes, default.altitudes)

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as some
from scipy import ndimage
from skimage.metrics import variation_of_information

from scenetree.bench.boundaries import regions
from tests.bench.scenes import car_scene


def by_definition(labels, truth):
    covering = 0
    for region in (truth == value for value in np.unique(truth)):
        segments = (labels == value for value in np.unique(labels))
        covering += region.mean() * max((region & s).sum() / (region | s).sum() for s in segments)
    one, other = np.triu_indices(truth.size, 1)
    rand = np.mean(
        (labels.flat[one] == labels.flat[other]) == (truth.flat[one] == truth.flat[other])
    )
    return covering, rand, sum(variation_of_information(labels, truth))


@given(some.integers(0, 2**32))
def test_every_cut_of_a_ucm2_scores_as_defined(seed):
    random = np.random.default_rng(seed)
    ucm2 = random.integers(0, 11, (11, 13)) / 10
    ucm2[1::2, 1::2], ucm2[::2, ::2] = 0, ucm2[::2, ::2] ** 0.2
    truths, thresholds = random.integers(0, 4, (2, 5, 6)), np.array([0.1, 0.25, 0.4, 0.7])
    expected = []
    for threshold in thresholds:
        labels = ndimage.label(ucm2 <= threshold, np.ones((3, 3)))[0][1::2, 1::2]
        expected.append(np.mean([by_definition(labels, truth) for truth in truths], axis=0))
    scores = regions.region_scores(regions.merges_of_ucm2(ucm2, thresholds), truths)
    assert pytest.approx(np.array(expected)) == scores.T


def test_the_cuts_of_a_scene_are_its_levels():
    scene = car_scene()
    merges = regions.merges_of_scene(scene, np.array([0.9, 0.5, 0.1])[::-1])
    for step, level in enumerate([3, 2, 1]):
        covering = regions.region_scores(merges, [scene.render(level=level)])[0]
        assert (covering == 1).tolist() == [at == step for at in range(3)]


def test_labels_may_be_any_integers():
    labels = np.array([[-5, -5, 2**40, 7]])
    scores = regions.region_scores(regions.merges_of_labels(labels), [labels])
    assert scores.ravel().tolist() == [1, 1, 0]

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as some
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from skimage.morphology import thin

from scenetree._support.errors import SceneError
from scenetree.bench.boundaries import planes
from scenetree.bench.boundaries.matching import count_matches, match_boundaries, sweep

seeds = some.integers(0, 2**32)
tolerances = some.sampled_from([0, 1, 1.5, 2.3, 4.34, 9, 11.5, 100])


def solve_with_scipy(machine, truth, tolerance):
    """The size and the cost of the best matching."""
    distances = cdist(np.argwhere(machine), np.argwhere(truth))
    costs = np.where(distances <= tolerance, np.rint(100 * distances), 1e9)
    chosen = costs[linear_sum_assignment(costs)]
    return (chosen < 1e9).sum(), chosen[chosen < 1e9].sum()


def size_and_cost(machine_pixels, true_pixels):
    for pixels in (machine_pixels, true_pixels):
        assert len(np.unique(pixels, axis=0)) == len(pixels)
    return len(true_pixels), np.rint(100 * np.hypot(*(machine_pixels - true_pixels).T)).sum()


@given(seeds, tolerances)
def test_matching_equals_scipys(seed, tolerance):
    random = np.random.default_rng(seed)
    shape = random.integers(1, 30, 2)
    machine, truth = (random.random(shape) < random.random() * 0.4 for _ in range(2))
    machine_pixels, true_pixels = match_boundaries(machine, truth, tolerance)
    assert machine[*machine_pixels.T].all() and truth[*true_pixels.T].all()
    assert size_and_cost(machine_pixels, true_pixels) == solve_with_scipy(machine, truth, tolerance)


@given(seeds, tolerances)
def test_repaired_matching_equals_scipys_as_pixels_come_and_go(seed, tolerance):
    random = np.random.default_rng(seed)
    shape = (random.integers(1, 14), random.integers(1, 80))
    truth = random.random(shape) < 0.15
    lasting = random.random(shape)
    maps = [lasting + 0.2 * random.random(shape) < random.random() * 0.5 for _ in range(6)]
    result = sweep(planes.pack(maps), [truth], tolerance)
    expected = [solve_with_scipy(machine, truth, tolerance) for machine in maps]
    assert result.recalled.sum(axis=1).tolist() == [size for size, _ in expected]
    assert result.matched.tolist() == [size for size, _ in expected]
    assert size_and_cost(*result.pairs[0]) == expected[0]


def test_one_more_pair_outweighs_a_very_long_shift():
    machine, truth = np.ones((2, 1, 30_000), bool)
    machine[0, 0] = truth[0, -1] = False
    assert len(match_boundaries(machine, truth, 1)[0]) == 29_999


def test_a_machine_pixel_counts_once_for_all_annotators():
    machine = np.array([[1, 0, 0, 0, 1]], bool)
    result = sweep(planes.pack([machine]), [np.array([[0, 1, 0, 0, 0]])] * 3, 1)
    assert (result.recalled.sum(), result.matched.sum()) == (3, 1)


def test_maps_of_two_sizes_are_refused():
    with pytest.raises(SceneError, match="one size"):
        match_boundaries(np.ones((2, 2)), np.ones((2, 3)), 1)


@given(seeds)
def test_thinning_equals_scikit_images(seed):
    random = np.random.default_rng(seed)
    shape = (random.integers(1, 40), random.choice([1, 30, 63, 64, 65, 128, 150]))
    on = random.random(shape) < random.choice([0.2, 0.5, 0.8, 0.97, 0.998, 1])
    assert np.array_equal(planes.thin(on), thin(on))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_pixel_is_on_at_its_own_strength(dtype):
    thresholds = np.arange(1, 100) / 100
    stack = planes.above_thresholds(thresholds.astype(dtype)[None], thresholds)
    assert planes.count_on(stack).tolist() == list(range(99, 0, -1))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_counts_without_all_the_pairs_are_those_of_the_best_matching(seed):
    rng = np.random.default_rng(seed)
    density = np.linspace(0.002, 0.03, 300)
    true = (rng.random((60, 300)) < density[::-1]) * rng.integers(1, 4, (60, 300))
    strength = rng.random(true.shape) / density
    stack = planes.pack([strength < most for most in (3, 1, 1, 0.4, 0)])
    recalled, matched = count_matches(stack, [true], 16.5)
    best = sweep(stack, [true], 16.5)
    assert np.array_equal(matched, best.matched) and matched[1] > 100
    # Two matchings of one total distance may leave out different pixels.
    assert np.abs(recalled - best.recalled).max() <= 1

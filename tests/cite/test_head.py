import numpy as np
from scipy.special import expit

from scenetree.cite.photos.head import Head
from scenetree.cite.photos.maps import features_at


def test_a_head_learns_what_no_line_divides():
    random = np.random.default_rng(0)
    points = random.standard_normal((256, 2), np.float32)
    truth = points.prod(axis=1, keepdims=True) > 0
    head = Head.untrained([2, 16, 16, 1], random)
    head.train(lambda: (points, lambda out: (expit(out) - truth) / len(out)), 200, rate=0.03)
    assert ((head(points) > 0) == truth).mean() > 0.95


def test_a_head_over_maps_answers_as_it_does_at_each_pixel():
    random, shape = np.random.default_rng(0), (70, 90)
    maps = [random.random(size, np.float32) for size in ((8, 9, 5), (*shape, 2))]
    mean, projection = random.random(7), random.random((7, 4))
    head = Head.untrained([4, 8, 3], random)
    points = features_at(maps, *np.indices(shape).reshape(2, -1), shape)
    found = head.after(mean, projection).over(maps, shape)
    np.testing.assert_allclose(found.reshape(-1, 3), head((points - mean) @ projection), atol=1e-5)

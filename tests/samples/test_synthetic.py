from collections import Counter

import numpy as np
import pytest

from scenetree import SceneError
from scenetree.samples import synthetic


@pytest.mark.parametrize("scenario", synthetic.SCENARIOS)
def test_pictures_are_seeded_and_wholly_annotated(scenario):
    scene = synthetic.draw(scenario, 1)
    assert np.array_equal(scene.image, synthetic.draw(scenario, 1).image)
    assert not np.array_equal(scene.image, synthetic.draw(scenario, 7).image)
    assert scene.shape == (512, 512) and scene.render().all()
    assert all(region.visible_extent for region in scene.regions)


@pytest.mark.parametrize("scenario", ["forester", "streets", "office", "airports"])
def test_no_object_has_more_than_five_examples(scenario):
    situations = set(synthetic.airports.SITUATIONS)
    objects = Counter(
        region.name
        for scene in synthetic.lessons(scenario)
        for region in scene.regions
        if region.parent is None or region.parent.name in situations
    )
    assert max(objects.values()) == 5


def test_the_two_taxonomies_name_the_same_pictures():
    botanist, forester = synthetic.draw("botanist", 1), synthetic.draw("forester", 1)
    assert np.array_equal(botanist.image, forester.image)
    assert botanist.children[0].name == "tree > conifer > pencil pine"
    assert forester.children[0].name == "windbreak > pencil pine"


def test_every_airport_has_the_same_objects():
    for seed in range(4):
        names = Counter(region.name for region in synthetic.draw("airports", seed).regions)
        assert [names[n] for n in ("plane", "fuel truck", "fire truck", "terminal")] == [2, 1, 1, 1]


def test_an_unknown_scenario_lists_the_known():
    with pytest.raises(SceneError, match="botanist, forester"):
        synthetic.draw("moon")

import numpy as np
import pytest

import scenetree as st
from scenetree.bench import compare, figure_ground
from tests.bench.scenes import SHAPE, box, car_scene


def test_each_kind_of_disagreement_is_counted():
    mine, yours = car_scene(), car_scene(1)
    car, wheel, hub, pole = (yours.find(name)[0] for name in ("car", "wheel", "hub", "pole"))
    yours.rename(car, " Car")
    yours.rename(wheel, "<tyre>")
    yours.move(hub, parent=car)
    yours.move(pole, index=1)
    yours.add("bird", box(0, 150, 4, 155))
    comparison = compare(mine, yours)
    expected = {"regions": (8, 9), "names": (3, 4), "parents": (3, 4), "order": (0, 1)}
    assert comparison.counts == expected
    assert [region.name for region in comparison.swapped[0]] == ["pole", "car"]
    assert comparison.table["second_name"].iloc[-1] == "bird"
    assert "<tyre>" not in comparison._repr_html_()
    assert compare(yours, mine).counts == expected


def test_equal_and_empty_masks_find_their_own_partner():
    scene = st.Scene(shape=SHAPE)
    whole = scene.add("whole", box(0, 0, 9, 9))
    for name in ("part", "part", "other"):
        scene.add(name, box(0, 0, 9, 9), parent=whole)
    scene.add("nothing", box(0, 0, 0, 0))
    comparison = compare(scene, scene)
    assert comparison.regions == comparison.names == comparison.parents == comparison.order == 1
    assert compare(scene, st.Scene(shape=SHAPE)).regions == 0


def test_figure_ground_counts_occlusions_but_not_parts():
    truth = st.Scene(shape=SHAPE)
    car = truth.add("car", box(20, 20, 60, 80))
    truth.add("door", box(30, 30, 40, 40), parent=car)
    depths = truth.depth_map()
    assert figure_ground(depths, truth) == (200, 0, 0)
    assert figure_ground(-depths, truth) == (0, 200, 0)
    assert figure_ground(0 * depths, truth) == (0, 0, 200)


def test_figure_ground_forgives_a_shift_within_the_tolerance():
    truth = car_scene()
    shifted = np.roll(truth.depth_map(), 1, axis=1)
    assert figure_ground(shifted, truth).accuracy > 0.98
    assert figure_ground(shifted, truth, tolerance=0).accuracy < 0.6


def test_figure_ground_sees_a_swap_and_refuses_nan():
    truth, swapped = car_scene(), car_scene()
    swapped.move(swapped.find("pole")[0], index=1)
    assert figure_ground(swapped, truth).undecided == 160
    with pytest.raises(st.SceneError, match="NaN"):
        figure_ground(np.full(SHAPE, np.nan), truth)

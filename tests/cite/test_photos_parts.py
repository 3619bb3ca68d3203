"""The pieces of the photo strategies that need no network."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from scenetree.bench.proposals import Actions, ProposalScores, simulate_corrections
from scenetree.cite import Picture
from scenetree.cite.knowledge.taxonomy import WORLD, Taxonomy
from scenetree.cite.photos.ridge import gaussian, solve_leaving_out
from scenetree.cite.photos.sides import imply_twins, other_side, twins
from scenetree.cite.photos.views import find_views
from scenetree.cite.viewport import Viewport
from scenetree.scene import Mask, Scene
from scenetree.segmentation import Hierarchy


@given(arrays(bool, (5, 7)), st.integers(1, 4), st.integers(0, 3))
def test_a_mask_comes_back_through_a_viewport(array, scale, margin):
    box = (margin, margin, margin + 5 * scale, margin + 7 * scale)
    viewport = Viewport(Picture(np.zeros((5, 7, 3), np.uint8)), box, (box[2] + 2, box[3] + 2))
    mask = Mask.from_array(array)
    assert viewport.enter(viewport.leave(mask)) == mask


@given(arrays(bool, (9, 8)), st.integers(1, 12), st.integers(1, 12), st.integers(0, 3))
def test_a_mask_enters_as_it_is_at_the_centres_of_the_pixels(array, height, width, margin):
    picture = Picture(np.zeros((height, width, 3), np.uint8))
    rows, columns = (
        margin + (2 * np.arange(count) + 1) * (side - margin) // (2 * count)
        for count, side in ((height, 9), (width, 8))
    )
    entered = Viewport(picture, (margin, margin, 9, 8), (9, 8)).enter(Mask.from_array(array))
    assert entered == Mask.from_array(array[np.ix_(rows, columns)])


def test_a_speck_can_be_kept_in_a_reduced_picture():
    viewport = Viewport.reduced(np.zeros((100, 100, 3), np.uint8), 100)
    speck = Mask.from_pixels([71], [22], (100, 100))
    assert not viewport.enter(speck)
    assert viewport.enter(speck, keep_small=True).box == (7, 2, 8, 3)


@given(
    st.lists(st.sampled_from(["left", "Right", "LEFT", "l", "door", "bright", "左"])),
    st.sampled_from(" _-"),
)
def test_two_mirrors_change_no_name(words, separator):
    name = separator.join(words)
    assert other_side(other_side(name)) == name


def test_twins_are_implied_only_by_a_taught_pair():
    taxonomy = Taxonomy()
    car = taxonomy.resolve("car", WORLD)
    door, *lights = (
        taxonomy.resolve(name, car) for name in ("left door", "left light", "right light")
    )
    eyes = [taxonomy.resolve(name, car) for name in ("leye", "reye")]
    assert [twins(taxonomy)[each] for each in (car, door, lights[0], eyes[0])] == [
        car,
        None,
        lights[1],
        eyes[1],
    ]
    imply_twins(taxonomy, {car, door, *lights})
    assert taxonomy.called("right door")
    imply_twins(taxonomy, {car, door, lights[0]})
    assert not taxonomy.called("right door")


def test_leaving_a_group_out_is_as_if_it_had_not_been_learned():
    random = np.random.default_rng(0)
    points, targets = random.random((12, 3)), random.random((12, 2))
    gram = gaussian(points, points)
    _, unaided = solve_leaving_out(gram.copy(), targets, 0.1, np.split(np.arange(12), 3))
    expected = gram[:4, 4:] @ np.linalg.solve(gram[4:, 4:] + 0.1 * np.eye(8), targets[4:])
    assert unaided[:4] == pytest.approx(expected)


def test_views_are_the_parts_that_appear_together():
    front, back = [1, 1, 0, 0, 2], [0, 0, 1, 1, 2]
    views = find_views(np.array([front] * 6 + [back] * 3))
    assert views.counts.round().tolist() == [front, back]
    assert views.shares == pytest.approx([2 / 3, 1 / 3], abs=0.01)
    assert views.together()[0, 2] < 0.1 < 0.9 < views.together()[0, 1]


def strips(**spans):
    scene = Scene(shape=(1, 40))
    for name, (start, stop) in spans.items():
        scene.add(name, Mask([start, stop], scene.shape))
    return scene


def test_scores_of_a_proposal():
    truth, proposal = strips(a=(0, 10), b=(10, 20)), strips(a=(0, 8), b=(30, 40))
    scores = ProposalScores()
    scores.add(proposal, truth)
    assert (scores.mean_iou, scores.f_score, scores.right_parents) == (0.4, 0.5, 1)
    assert scores.calibration_error == 0.5


def test_actions_to_correct_a_proposal():
    hierarchy = Hierarchy.from_labels(np.arange(40)[None] // 5)
    truth = strips(a=(0, 10), b=(10, 20), c=(20, 30))
    proposal = strips(a=(0, 10), wrong=(10, 20), c=(20, 25), extra=(35, 40))
    assert simulate_corrections(truth.regions, proposal.regions, hierarchy) == Actions(1, 1, 1, 1)
    assert simulate_corrections(truth.regions, [], hierarchy).names == 3

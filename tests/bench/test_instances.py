"""Mask AP against pycocotools', and panoptic quality against a count of pixels."""

import copy

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as some
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from scenetree.bench.instances import ImageInstances, average_precision, panoptic_outcomes
from scenetree.formats.predictions import Instance
from scenetree.scene import Mask
from scenetree.scene.runs import masks_by_label

SHAPE, CLASSES = (128, 128), ["a", "b"]


def box(top, left, height, width):
    return Mask.from_crop(np.ones((height, width), bool), (top, left), SHAPE)


# Few values, so that scores and overlaps tie, and areas fall on the limits of COCO's sizes.
sides = some.sampled_from([0, 16, 24, 32, 40, 64, 96, 120])
boxes = some.builds(box, *[some.sampled_from([0, 8])] * 2, sides, sides)
names = some.sampled_from(["a", "a", "b"])
truths = some.builds(
    Instance, names, boxes.filter(bool), crowd=some.sampled_from([False, False, True])
)
predictions = some.builds(Instance, names, boxes, some.sampled_from([0.2, 0.5, 0.9]))
images = some.tuples(some.lists(truths, max_size=6), some.lists(predictions, max_size=14))


def coco_eval(truth, results, limit=100):
    evaluation = COCOeval(truth, truth.loadRes(copy.deepcopy(results)), "segm")
    evaluation.params.maxDets[-1] = limit
    evaluation.evaluate()
    evaluation.accumulate()
    return evaluation


def records(side):
    return [
        {"image_id": id, "category_id": CLASSES.index(each.name), "score": each.score}
        | {"segmentation": each.mask.to_coco(), "area": each.mask.area, "iscrowd": each.crowd}
        for id, instances in enumerate(side)
        for each in instances
    ]


@pytest.mark.slow
@settings(max_examples=150, deadline=None)
@given(some.lists(images, min_size=1, max_size=3).filter(lambda all: any(f for _, f in all)))
def test_precision_and_recall_equal_pycocotools(pairs):
    true, found = zip(*pairs, strict=True)
    truth = COCO()
    truth.dataset = {
        "images": [{"id": id, "height": 128, "width": 128} for id in range(len(pairs))],
        "categories": [{"id": 0}, {"id": 1}],
        "annotations": [each | {"id": id} for id, each in enumerate(records(true), 1)],
    }
    truth.createIndex()
    theirs = coco_eval(truth, records(found), 11).eval
    ours = average_precision([ImageInstances(*pair, SHAPE) for pair in pairs], CLASSES, 11)
    precision, recall = (np.nan_to_num(each, nan=-1) for each in ours)
    expected = theirs["precision"][..., -1].mean(axis=1).transpose(1, 2, 0)
    np.testing.assert_allclose(precision, expected, rtol=0, atol=1e-12)
    np.testing.assert_array_equal(recall, theirs["recall"].transpose(1, 2, 0, 3))


@pytest.mark.parametrize("has_void", [False, True])
def test_panoptic_outcomes_follow_the_definition(has_void):
    random, name = np.random.default_rng(0), lambda label: CLASSES[label % 2]
    for _ in range(40):
        true = random.integers(0, 6, (3, 4))
        found = np.where(random.random(true.shape) < 0.6, true, random.integers(0, 7, true.shape))
        void, expected, matched = (true == 0) & has_void, [], set()
        for one in set(true.flat) - {0, 5}:
            best = 0
            for other in (each for each in set(found.flat) - {0} if name(each) == name(one)):
                a, b = true == one, found == other
                if (iou := (a & b).sum() / ((a | b) & ~void).sum()) > 0.5:
                    best, matched = iou, matched | {other}
            expected.append((name(one), best))
        for other in set(found.flat) - {0} - matched:
            is_excused = void | ((true == 5) & (name(other) == name(5)))
            expected += [(name(other), 0)] * bool(is_excused[found == other].mean() <= 0.5)
        sides = (
            [
                Instance(name(label), mask, crowd=label == 5 and labels is true)
                for label, mask in masks_by_label(labels).items()
                if label
            ]
            for labels in (true, found)
        )
        image = ImageInstances(*sides, true.shape)
        assert sorted(panoptic_outcomes(image, 0.5, (), has_void=has_void)) == sorted(expected)


def test_stuff_is_one_segment_and_a_double_or_an_unsure_prediction_is_none():
    left, right, both = box(0, 0, 8, 8), box(0, 8, 8, 8), box(0, 0, 8, 16)
    true = [Instance("sky", left), Instance("sky", right), Instance("a", box(20, 20, 10, 10))]
    found = [Instance("sky", both), Instance("a", true[2].mask, 0.9)]
    found += [Instance("a", box(20, 20, 10, 9), 0.8), Instance("a", box(50, 50, 5, 5), 0.1)]
    outcomes = panoptic_outcomes(ImageInstances(true, found, SHAPE), 0.5, {"sky"}, has_void=False)
    assert sorted(outcomes) == [("a", 1), ("sky", 1)]

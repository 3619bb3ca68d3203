"""The forms in which a user's function may answer."""

import numpy as np
import pytest
from PIL import Image

import scenetree as st
from scenetree.formats.predictions import as_predictions

SHAPE = (4, 6)
LABELS = np.zeros(SHAPE, int)
LABELS[:2, :2], LABELS[1:, 3:] = 1, 2
A, B = STACK = np.array([LABELS == 1, LABELS == 2])
NAMES, SCORES = ["cat", "dog"], [0.5, 0.25]
ROWS = list(zip(STACK, NAMES, SCORES, strict=True))


class Tensor:
    """Like PyTorch's, it refuses to be an array while it carries gradients."""

    def __init__(self, values):
        self.values, self.shape = np.asarray(values), np.shape(values)

    def __array__(self, *_, **__):
        raise RuntimeError("requires grad")

    def detach(self):
        return self

    def cpu(self):
        return self.values


def read(result):
    found = as_predictions(result, SHAPE, {1: "cat", 2: "dog"}.get)
    assert [each.mask for each in found] == [st.Mask.from_array(A), st.Mask.from_array(B)]
    return [each.name for each in found], [each.score for each in found]


TORCHVISION = {
    "masks": Tensor(0.1 + 0.8 * STACK[:, None]),
    "labels": Tensor([1, 2]),
    "scores": Tensor(SCORES),
    "boxes": None,
}
WITH_BOTH = {
    "rows": ROWS,
    "a tuple of rows": tuple(ROWS),
    "a generator": (row for row in ROWS),
    "names first": [(name, mask, score) for mask, name, score in ROWS],
    "scores before names": [(mask, score, name) for mask, name, score in ROWS],
    "tensors in rows": [(Tensor(m), Tensor(n), Tensor(s)) for n, (m, _, s) in enumerate(ROWS, 1)],
    "dicts": [{"mask": m, "name": n, "score": np.float32(s)} for m, n, s in ROWS],
    "a pipeline's": [
        {"mask": Image.fromarray(m * np.uint8(255)), "label": n, "score": s} for m, n, s in ROWS
    ],
    "COCO's": [
        {"segmentation": st.Mask.from_array(A).to_coco(), "category_id": 1, "score": 0.5},
        {"segmentation": [[3, 1, 6, 1, 6, 4, 3, 4]], "category_id": 2, "score": 0.25},
    ],
    "columns": (STACK, NAMES, SCORES),
    "columns of lists": ([st.Mask.from_array(A), B], np.array(NAMES), np.array(SCORES)),
    "logits": (8.0 * STACK - 4, NAMES, SCORES),
    "labels with names and scores": (LABELS, {1: "cat", 2: "dog"}, SCORES),
    "torchvision's": TORCHVISION,
    "a batch of one": [TORCHVISION],
    "an empty mask among them": [*ROWS, (np.zeros(SHAPE), "cat", 1)],
}


@pytest.mark.parametrize("form", WITH_BOTH)
def test_masks_with_names_and_scores(form):
    assert read(WITH_BOTH[form]) == (NAMES, SCORES)


def test_names_and_scores_may_be_left_out():
    for bare in (LABELS, LABELS.tolist(), LABELS * 1.0, LABELS[..., None], STACK, [A, B], (A, B)):
        assert read(bare) == (["", ""], [1, 1])
    for named in ((LABELS, NAMES), st.Scene.from_labels(LABELS, names=NAMES), [(A, 1), (B, 2)]):
        assert read(named) == (NAMES, [1, 1])
    assert read((LABELS, "cell")) == (["cell", "cell"], [1, 1])
    sam = [{"segmentation": m, "predicted_iou": s, "area": 1} for m, _, s in ROWS]
    assert read(sam) == read([(A, 0.5), (B, 0.25)]) == (["", ""], SCORES)
    for nothing in ([], {"masks": np.zeros((0, 1, 4, 6)), "labels": []}, np.zeros(SHAPE, int)):
        assert as_predictions(nothing, SHAPE, {}.get) == []


def test_a_scene_keeps_its_parts():
    scene = st.Scene(shape=SHAPE)
    whole = scene.add("dog", A | B, attributes={"score": 0.5})
    scene.add("ear", A, scene.add("half", A, whole, virtual=True))
    found = as_predictions(scene, SHAPE, {}.get)
    assert [(each.name, each.score, each.parent) for each in found] == [
        ("dog", 0.5, None),
        ("ear", 1, 0),
    ]


@pytest.mark.parametrize(
    ("result", "words"),
    [
        (None, "returned None"),
        (LABELS.T, r"shape \(6, 4\), but the image has \(4, 6\)"),
        (np.dstack([A, B]), "along the first axis"),
        ([(A[:2], "cat")], "Resize"),
        (st.Scene(shape=(2, 2)), "The scene has shape"),
        ((STACK, ["cat"]), "2 masks, but 1 names"),
        ((LABELS, ["cat"]), "value 2, which has no name"),
        (-LABELS, "-2 is not"),
        ([(A, 7)], "No class has the number 7"),
        ([(A, "cat", float("nan"))], "finite number"),
        ([(A * np.nan, "cat")], "NaN"),
        ({"boxes": []}, "no mask, only the keys"),
        (["cat", "dog"], "is no mask"),
    ],
)
def test_mistakes_are_named(result, words):
    with pytest.raises(st.SceneError, match=words):
        as_predictions(result, SHAPE, {}.get)

"""Scoring a model on a folder."""

import json

import numpy as np
import pytest
from pycocotools.coco import COCO

import scenetree as st
from tests.bench.test_instances import coco_eval
from tests.dataset.streets import CAR, NOWHERE, SHAPE, TREE, WHEEL, box, draw, folder, results_for

ROWS = [
    ("a.png", "car", CAR, 0.9),
    ("a.png", "wheel", WHEEL, 0.8),
    ("a.png", "car", TREE, 0.7),
    ("b.png", "car", box(5, 5, 25, 31), 0.9),
    ("b.png", "car", box(5, 5, 25, 30), 0.6),
    ("b.png", "tree", NOWHERE, 0.6),
    ("b.png", "wheel", WHEEL, 0.2),
]


@pytest.fixture
def data(tmp_path):
    return folder(tmp_path / "photos")


@pytest.fixture
def results(data, tmp_path):
    data.export(tmp_path / "truth.json")
    return results_for(tmp_path / "truth.json", ROWS)


def test_every_mistake_is_counted_once(data, results):
    scores = data.evaluate(results)
    assert scores.matches[["image", "name", "predicted", "outcome"]].to_numpy().tolist() == [
        ["a.png", "tree", "car", "wrong name"],
        ["a.png", "car", "car", "right"],
        ["a.png", "wheel", "wheel", "wrong whole"],
        ["b.png", "tree", "(nothing)", "missed"],
        ["b.png", "car", "car", "right"],
        ["b.png", "wheel", "(nothing)", "missed"],
        ["b.png", "(nothing)", "car", "duplicate"],
        ["b.png", "(nothing)", "tree", "extra"],
    ]
    assert scores.confusion.to_numpy().tolist() == [
        [2, 0, 0, 0],
        [1, 0, 0, 1],
        [0, 0, 1, 1],
        [1, 1, 0, 0],
    ]
    assert scores.by_class["PQ"].tolist() == pytest.approx([(1 + 456 / 600) / 2.5, 0, 1 / 1.5])
    assert scores.parents == 0 and data.evaluate(results, nest=True).parents == 1
    assert "2 missed" in repr(scores)
    assert data.evaluate(results, min_score=0).by_class.loc["wheel", "PQ"] == 1
    assert data.evaluate(results, level=1, nest=True).classes == ["car", "tree"]
    assert data.evaluate(results, classes=["wheel"]).ap == pytest.approx(1)


@pytest.mark.parametrize("masks", ["visible", "full"])
@pytest.mark.parametrize("with_boxes", [False, True])
def test_the_twelve_figures_are_those_of_pycocotools_on_the_export(tmp_path, masks, with_boxes):
    data = folder(tmp_path / "photos")
    data["a.png"].add("tree", box(0, 20, 40, 30), attributes={"crowd": True})
    data["b.png"].add("car", box(0, 0, 32, 32))
    data.export(file := tmp_path / "truth.json", masks=masks)
    results = results_for(file, [*ROWS, ("a.png", "tree", box(0, 22, 9, 28), 0.9)])
    for each in results if with_boxes else ():
        each["bbox"] = [0, 0, 40, 40]
    (theirs := coco_eval(COCO(file), results)).summarize()
    ours = np.nan_to_num([*data.evaluate(results, masks=masks).coco.values()], nan=-1)
    np.testing.assert_allclose(ours, theirs.stats, rtol=0, atol=1e-12)


def test_predictions_score_alike_in_any_form(data, results, tmp_path):
    (file := tmp_path / "RESULTS.JSON").write_text("\ufeff\n" + json.dumps(results))
    by_image = {n: [(m, c, s) for image, c, m, s in ROWS if image == n] for n in data.names}
    by_stem = [each | {"image_id": "ab"[each["image_id"] - 1]} for each in results]
    as_floats = json.loads(json.dumps(results), parse_int=float)
    as_text = json.loads(json.dumps(results), parse_int=str, parse_float=str)
    as_coco = json.loads((tmp_path / "truth.json").read_text()) | {"annotations": results}
    (scored := tmp_path / "scored.json").write_text(json.dumps(as_coco))

    def model(image):
        return next(by_image[name] for name in data.names if (data[name].image == image).all())

    expected = data.evaluate(results)
    data.import_from(results, as_proposals=True, nest=False)
    for form in (file, by_image, by_stem, as_floats, as_text, model, scored, None):
        scores = data.evaluate(form)
        assert (scores.ap, scores.pq) == (expected.ap, expected.pq)
        assert scores.confusion.equals(expected.confusion)


@pytest.mark.parametrize("format", ["coco", "labelme", "scenetree"])
def test_the_annotations_themselves_are_perfect(data, tmp_path, format):
    data["a.png"].add("tree", box(0, 20, 40, 30))
    if format != "scenetree":
        data.export(tmp_path / "out", format)
    scores = data.evaluate(data.folder.root if format == "scenetree" else tmp_path / "out")
    assert (scores.ap, scores.pq, scores.parents) == pytest.approx((1, 1, 1))
    assert scores.mistakes.empty


def test_a_label_array_without_names_is_scored_without_classes(data):
    scores = data.evaluate(lambda image: CAR.to_array() + 2 * TREE.to_array(), level=1)
    assert scores.ap == pytest.approx(1) and "without classes" in repr(scores)


def test_ids_last_and_results_are_scored_on_the_file_that_they_are_for(tmp_path):
    names = [f"{n}.png" for n in range(6)]
    data = folder(tmp_path / "photos", names, names[2:])
    data.export(tmp_path / "first", val=0.5)
    val = json.loads((file := tmp_path / "first/annotations/instances_val.json").read_text())
    held_out = [each["file_name"] for each in val["images"]]
    results = results_for(file, [(held_out[0], "car", CAR, 0.9)])
    draw(data["0.png"])
    assert set(data.evaluate(results).matches["image"]) == set(held_out)
    data.export(tmp_path / "second.json")
    assert (
        data.evaluate(results).matches.query("outcome == 'right'")["image"].tolist() == held_out[:1]
    )
    (data.folder.root / ".scenetree/coco-ids.json").unlink()
    with pytest.raises(st.SceneError, match="ids="):
        data.evaluate(results)
    assert set(data.evaluate(results, ids=file).matches["image"]) == set(held_out)


def test_an_export_of_chosen_classes_numbers_the_results(data, tmp_path):
    data.export(file := tmp_path / "wheels.json", classes=["wheel"])
    results = results_for(file, [("a.png", "wheel", WHEEL, 0.9)])
    assert data.evaluate(results).confusion.loc["wheel", "wheel"] == 1


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"image_id": 99}, "No image here has the id 99"),
        ({"category_id": 0}, "a.png: no class has the category id 0"),
        ({"category_id": 1.5}, "no class has the category id 1.5"),
        ({"segmentation": {"size": [4, 4], "counts": "`0"}}, r"size \[4, 4\]"),
        ({"segmentation": {"size": list(SHAPE), "counts": "12"}}, "do not add up"),
        ({"segmentation": None}, "neither a segmentation nor a bbox"),
        ({"score": "high"}, "finite number"),
    ],
)
def test_a_bad_result_is_refused(data, results, change, words):
    with pytest.raises(st.SceneError, match=words):
        data.evaluate([*results, results[0] | change])


def test_nothing_to_score_says_why(data):
    with pytest.raises(st.SceneError, match="has had proposals"):
        data.evaluate()
    assert data.evaluate([]).ap == 0
    for scene in data:
        scene.done = False
    with pytest.raises(st.SceneError, match="done_only=False"):
        data.evaluate([])


@pytest.mark.slow
def test_a_bar_or_a_cell_opens_its_mistakes(data, results):
    data.rename("tree", "<b>tree")
    view = data.evaluate(results).plot()
    assert "<b>" not in view._tables.html and view._repr_mimebundle_()[0]["image/jpeg"]

    def captions(*cell):
        view.choose(*cell)
        return [tile.caption for tile in view.gallery._tiles]

    assert captions("<b>tree", "car") == ["called car, 0.70"]
    assert captions("wheel", "parents") == ["in no whole"]
    assert captions("car", "AP") == ["duplicate car, 0.60", "called car, 0.70"]
    assert captions("(nothing)", "<b>tree") == ["extra <b>tree, 0.60"]
    for _ in range(2):
        view.gallery.choose(0)
        editor = view.gallery.editor
        assert [each.mask for each in editor.proposals] == [NOWHERE]
        editor.reject(editor.proposals)
    view.gallery.choose(0)
    editor.accept(editor.proposals)
    view.gallery.choose(0)
    assert not editor.proposals and [each.extent for each in editor.selected] == [NOWHERE]
    view.gallery.close()

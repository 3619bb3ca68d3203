"""Importing results as proposals."""

import json

import pytest

import scenetree as st
from scenetree.cli import main
from scenetree.formats.registry import WRITABLE
from scenetree.learning import decisions
from scenetree.learning.knowledge_file import Unsaved
from scenetree.learning.nesting import taught_wholes
from scenetree.learning.proposer import Proposer
from scenetree.storage.class_list import ClassList
from tests.dataset.streets import CAR, NOWHERE, TREE, WHEEL, box, folder, results_for


def proposer(data, name):
    (found := Proposer(data.folder.open(name), Unsaved())).load()
    return found


def waiting(data, name="b.png"):
    """Each proposal's name, with its whole's."""
    found = proposer(data, name)
    tree = decisions.with_proposals(found.tree, found.live.all)
    return sorted((p.name, tree[p.parent].name if p.parent else "") for p in found.waiting)


@pytest.fixture
def data(tmp_path):
    data = folder(tmp_path / "photos", finished=["a.png"])
    data["b.png"].add("tree", TREE)
    data.export(tmp_path / "truth.json", done_only=False)
    return data


@pytest.fixture
def write(tmp_path):
    def write(name, *rows):
        results = results_for(tmp_path / "truth.json", [("b.png", *row) for row in rows])
        (tmp_path / name).write_text(json.dumps(results))
        return tmp_path / name

    return write


def test_results_wait_under_their_wholes_and_keep_scores_and_source(data, write, capsys):
    file = write("run.json", ("wheel", WHEEL, 0.123456), ("car", CAR, 0.9), ("tree", TREE, 0.8))
    before = data.folder.annotation_path("b.png").read_bytes()
    assert main(["import", str(file), str(data.folder.root)]) == 1
    assert "--as-proposals" in capsys.readouterr().err
    assert main(["import", str(file), str(data.folder.root), "--as-proposals"]) == 0
    assert "already drawn or rejected: 1" in capsys.readouterr().out
    assert waiting(data) == [("car", ""), ("wheel", "car")]
    assert data.folder.annotation_path("b.png").read_bytes() == before
    assert data.images["progress"].tolist() == ["done", "started"]

    found = proposer(data, "b.png")
    decisions.accept(data["b.png"], found.live.all, [each.id for each in found.waiting])
    data["b.png"].done = True
    assert data.evaluate().by_class["AP"].tolist() == pytest.approx([51 / 101] * 3)
    (wheel,) = st.load(data.folder.annotation_path("b.png")).find("wheel")
    assert (wheel.origin.weight, wheel.origin.source) == (0.123456, "run.json")


def test_a_part_goes_under_a_drawn_whole_and_only_under_its_kind(data, write):
    data["b.png"].add("car", CAR)
    on_tree = box(4, 46, 8, 50)
    file = write("run.json", ("wheel", WHEEL, 0.9), ("wheel", on_tree, 0.9))
    data.import_from(file, as_proposals=True)
    assert waiting(data) == [("wheel", ""), ("wheel", "car")]
    data.import_from(file, as_proposals=True, nest=False)
    assert waiting(data) == [("wheel", ""), ("wheel", "")]


def test_nest_guesses_for_classes_that_nothing_is_known_of(tmp_path):
    data = folder(tmp_path / "photos", finished=[])
    data.vocabulary.add("car"), data.vocabulary.add("wheel")
    rows = (1, CAR), (1, box(5, 5, 25, 33)), (2, WHEEL)
    results = [{"image_id": "b", "category_id": n, "segmentation": m.to_coco()} for n, m in rows]
    data.import_from(results, as_proposals=True)
    assert waiting(data) == [("car", ""), ("car", ""), ("wheel", "")]
    data.import_from(results, as_proposals=True, nest=True)
    assert waiting(data) == [("car", ""), ("car", ""), ("wheel", "car")]
    assert not list(data.folder.root.glob("*.scenetree.json"))


@pytest.mark.slow
def test_the_taxonomy_says_what_is_part_of_what():
    with (knowledge := Unsaved()).current().changing("test") as contents:
        car = contents.taxonomy.resolve("vehicle > car", 0)
        contents.taxonomy.resolve("wheel", car)
    assert {("wheel", "car"), ("car", "")} <= taught_wholes(knowledge, ClassList())


def test_a_file_replaces_its_own_results_and_a_rejection_holds(data, write):
    data.import_from(write("one.json", ("car", CAR, 1), ("tree", NOWHERE, 1)), as_proposals=True)
    found = proposer(data, "b.png")
    decisions.reject(
        data["b.png"], found.live.all, [p.id for p in found.waiting if p.name == "tree"]
    )
    nearly = box(32, 2, 38, 11)
    data.import_from(write("one.json", ("wheel", WHEEL, 1), ("tree", nearly, 1)), as_proposals=True)
    assert waiting(data) == [("wheel", "")]
    data.import_from(other := write("two.json", ("car", CAR, 1)), as_proposals=True)
    assert waiting(data) == [("car", ""), ("wheel", "")]
    data.import_from(other, as_proposals=True, overwrite=True)
    assert waiting(data) == [("car", "")] and len(data["b.png"].regions) == 1


def test_a_bad_result_costs_only_its_image(data, write, tmp_path):
    good = json.loads(write("run.json", ("car", CAR, 0.5)).read_text())
    bad = [good[0] | {"image_id": 1, "score": 93}, good[0] | {"image_id": 77}]
    report = data.import_from(good + bad, as_proposals=True)
    assert report.regions == 1 and report.failures.keys() == {"a.png", "image id 77"}
    with pytest.raises(st.SceneError, match="finish no image"):
        data.import_from(good, as_proposals=True, done=True)


@pytest.mark.parametrize("format", WRITABLE)
def test_every_format_comes_as_proposals(tmp_path, format):
    folder(tmp_path / "theirs").export(tmp_path / "out", format)
    (tmp_path / "ours").mkdir()
    data = st.Dataset(tmp_path / "ours")
    report = data.import_from(tmp_path / "out", as_proposals=True)
    assert (report.images, report.regions, report.failures) == (2, 6, {})
    assert data.images["progress"].tolist() == ["new", "new"]
    assert {each.source for each in proposer(data, data.names[0]).waiting} == {"out"}


@pytest.mark.slow
def test_they_outlast_an_editor_that_has_learned(tmp_path):
    data = folder(tmp_path / "photos", finished=["a.png"])
    learner = st.Learner(data.folder.root)
    learner.learn(strategies="published", progress=False)
    results = [{"image_id": "b.png", "category_id": 2, "segmentation": NOWHERE.to_coco()}]
    data.import_from(results, as_proposals=True)
    learner.propose(progress=False)
    for knowledge in (True, False):
        editor = st.annotate(data.folder.root, start=1, segments="gradient", knowledge=knowledge)
        assert not knowledge or editor.knowledge.lessons
        assert [each.mask for each in editor.proposals if each.source] == [NOWHERE]
        editor.close()

import json
import zipfile

import pytest

import scenetree as st
from scenetree import cli
from scenetree.formats.registry import WRITABLE
from scenetree.scene import native
from tests.formats.scenes import box, street_folder

EDITS = {
    "add": lambda scene: scene.add("sign", box(0, 0, 2, 2)),
    "rename": lambda scene: scene.rename(scene.find("wheel")[0], "tyre"),
    "erase": lambda scene: scene.shrink(scene.find("car")[0]),
    "remove": lambda scene: scene.remove(scene.find("wheel")[0]),
    "reorder": lambda scene: scene.move(scene.children[0], index=-1),
    "lift": lambda scene: scene.move(scene.find("wheel")[0], None),
    "attribute": lambda scene: scene.set_attributes(scene.find("car")[0], {"parked": 2}),
    "not done": lambda scene: setattr(scene, "done", False),
}


@pytest.fixture
def data(tmp_path):
    (tmp_path / "photos").mkdir()
    return street_folder(tmp_path / "photos", "a.png", "b.png", "c.png")


@pytest.mark.parametrize("edit", EDITS)
def test_an_approval_lapses_with_an_edit_and_returns_with_its_undo(data, edit):
    scene = data["a.png"]
    scene.review = "approved"
    EDITS[edit](scene)
    assert scene.review == data.images.review["a.png"] == "changed"
    scene.undo()
    assert scene.review == data.images.review["a.png"] == "approved"
    scene.undo()
    assert scene.review is None


def test_an_approval_outlasts_notes_colours_and_locks_but_no_edit_of_the_file(data):
    scene = data["a.png"]
    scene.review = "approved"
    scene.set_note(car := scene.find("car")[0], "Is it a van?")
    scene.recolor(car, "red")
    scene.set_locked(car)
    scene.save()
    copy = st.load(path := scene.annotation_path)
    assert (copy.review, copy[car.id].note) == ("approved", "Is it a van?")
    path.write_text(path.read_text().replace('"wheel"', '"tyre"'))
    assert st.load(path).review == "changed"


def test_an_image_that_needs_work_comes_back_when_it_is_done(data):
    scene = data["a.png"]
    scene.review = "needs work"
    EDITS["add"](scene)
    assert (scene.review, scene.done) == ("needs work", False)
    scene.done = True
    assert data.filter(review="changed").names == ["a.png"]
    assert data.filter(review="none").names == ["b.png", "c.png"]
    with pytest.raises(st.SceneError, match="needs work"):
        scene.review = "changed"
    with pytest.raises(st.SceneError, match="needs work"):
        data.filter(review=True)


@pytest.mark.filterwarnings("ignore::scenetree.scene.SceneWarning")
@pytest.mark.parametrize("done", [False, True])
@pytest.mark.parametrize(
    ("first", "second", "merged"),
    [
        ("approved", "approved", "approved"),
        ("approved", "needs work", "needs work"),
        ("needs work", "approved", "needs work"),
        ("approved", "add", "changed"),
        ("add", "approved", "changed"),
    ],
)
def test_two_people_review_at_once(data, done, first, second, merged):
    data["a.png"].done = done
    data["a.png"].save()
    path = data.folder.annotation_path("a.png")
    scenes = [st.load(path), st.load(path)]
    for at, (scene, act) in enumerate(zip(scenes, (first, second), strict=True)):
        EDITS[act](scene) if act in EDITS else setattr(scene, "review", act)
        scene.set_note(scene.find("wheel")[at], f"note {at}")
        scene.save(path)
    assert st.load(path).review == merged
    assert [wheel.note for wheel in st.load(path).find("wheel")] == ["note 0", "note 1"]


def test_merged_regions_keep_their_notes(data):
    scene = data["a.png"]
    for wheel, note in zip(wheels := scene.find("wheel"), ("flat", "blurred"), strict=True):
        scene.set_note(wheel, note)
    assert scene.merge(wheels).note == "flat; blurred"
    assert data.regions.query("note != ''").note.tolist() == ["flat; blurred"]


def test_a_reviewer_is_not_taken_for_the_last_editor(data, monkeypatch):
    def people_after(user, act):
        monkeypatch.setenv("SCENETREE_USER", user)
        act()
        return data.images.fillna({"reviewed_by": ""}).loc["a.png", ["edited_by", "reviewed_by"]]

    scene = data["a.png"]
    assert [*people_after("ann", lambda: EDITS["add"](scene))] == ["ann", ""]
    assert [*people_after("bo", lambda: setattr(scene, "review", "approved"))] == ["ann", "bo"]
    assert [*people_after("cy", lambda: scene.set_note(1, "Why?"))] == ["ann", "bo"]
    assert data.filter(edited_by="ann").names == ["a.png"]
    assert [*people_after("di", lambda: data.rename("wheel", "tyre"))] == ["di", "bo"]
    assert data.filter(edited_by="di").names == data.names


def test_only_what_is_approved_now_is_exported(data, tmp_path, capsys):
    def exported():
        (path,) = (tmp_path / "out").rglob("*.json")
        return [image["file_name"] for image in json.loads(path.read_text())["images"]]

    with pytest.raises(st.SceneError, match="no image is approved"):
        data.export(tmp_path / "out", approved_only=True)
    data["a.png"].review = data["b.png"].review = "approved"
    data.export(tmp_path / "out", approved_only=True)
    assert exported() == ["a.png", "b.png"]
    EDITS["add"](data["a.png"])
    assert cli.main(["export", str(data.folder.root), str(tmp_path / "out"), "--approved"]) == 0
    assert exported() == ["b.png"] and not [*(tmp_path / "out").rglob("a.png")]
    assert "changed since their review" in capsys.readouterr().out


@pytest.mark.parametrize("format", [*WRITABLE, "knowledge base"])
def test_nothing_that_is_shared_names_a_person(data, tmp_path, monkeypatch, format):
    monkeypatch.setenv("SCENETREE_USER", "Quenby")
    scene, out = data["a.png"], tmp_path / "out"
    EDITS["add"](scene)
    scene.set_note(1, "Ask Quenby")
    scene.review = "approved"
    scene.save()
    assert native.read(scene.annotation_path).reviewed_by == "Quenby"
    if format == "knowledge base":
        (learner := st.Learner(data.folder, knowledge=out / "kb.json")).learn(
            strategies="published"
        )
        assert "a.png" in str(learner.knowledge.lessons.keys())
    else:
        data.export(out / "folder", format, approved_only=True)
        st.formats.write([scene], out / "scenes", format)
    files = [path for path in out.rglob("*") if path.is_file()]
    assert files and not any(map(zipfile.is_zipfile, files))
    assert not [path for path in files if b"Quenby" in path.read_bytes() + bytes(path)]

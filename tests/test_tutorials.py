"""Tutorials 1, 2 and 5, the samples that they use, and the commands that hand them out."""

import re

import nbformat
import numpy as np
import pytest
from nbclient import NotebookClient

import scenetree as st
from scenetree.cli import launch, main, weights
from scenetree.scene.values import PALETTE
from tests.models.test_weights import CONTENTS, TOY, hub  # noqa: F401
from tests.test_docs import ROOT

TUTORIALS = sorted((ROOT / "notebooks").glob("0*.ipynb"))

FIRST_SCENE = """
import numpy as np

scene, ticks = editor.scene, [checklist.value.count("✔")]
rows, columns = np.indices(scene.shape)
disc = lambda radius: np.hypot(rows - 180, columns - 290) < radius
for step in (
    lambda: scene.add("", disc(120)),
    lambda: scene.rename(scene.children[0], "Cup"),
    lambda: (scene.add("", disc(5)), scene.undo()),
    lambda: scene.add("saucer", disc(170)),
    lambda: scene.move(scene.children[1], index=0),
    lambda: scene.add("coffee", disc(50), scene.children[0]),
    lambda: setattr(scene, "done", True),
):
    step()
    ticks.append(checklist.value.count("✔"))
assert ticks == list(range(8)) and "☐" not in checklist.value, ticks
assert st.load("first-scene/coffee.png").done
"""

SCENE_MODEL = """
assert scene[scene.render()[306, 250]].name == "arm"
assert scene[scene.render()[290, 368]].name == "glove"
before = pictures[1].value
scene.undo()
assert scene[scene.render()[290, 368]].name == "envelope" and pictures[1].value != before
scene.undo()
assert scene[scene.render()[306, 250]].name == "shirt"
"""

LEARNING = """
assert editor.index == 1 and len(editor.knowledge.lessons) == 1
[motorcycle] = editor.scene.find("motorcycle")
assert motorcycle.origin and motorcycle.mask[300, 340] and not motorcycle.mask[470, 100]
assert {"tank", "seat", "engine"} <= {part.name for part in motorcycle.children}
assert 15 <= len(coins.knowledge.find_like(coins.scene, coins.selected[0])) <= 23
"""


def execute(number, checks, folder):
    """Run a tutorial and then some checks in its kernel. Returns what it printed."""
    notebook = nbformat.read(TUTORIALS[number - 1], 4)
    notebook.cells.append(nbformat.v4.new_code_cell(checks))
    NotebookClient(notebook, resources={"metadata": {"path": folder}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    return "".join(output.get("text", "") for output in outputs)


@pytest.mark.slow
def test_each_step_of_the_first_scene_ticks_one_box(tmp_path):
    execute(1, FIRST_SCENE, tmp_path)


@pytest.mark.slow
def test_the_links_put_figure_2_right(tmp_path):
    printed = execute(2, SCENE_MODEL, tmp_path)
    assert "outside" in printed
    first, _, last = map(int, re.findall(r"thumb: (\d+)%", printed))
    assert first < last == 100


@pytest.mark.slow
def test_one_view_teaches_the_other(tmp_path):
    assert "Name your folder" in execute(5, LEARNING, tmp_path)


def test_tutorials_are_stored_without_outputs():
    assert len(TUTORIALS) == 6
    assert not any(cell.get("outputs") for p in TUTORIALS for cell in nbformat.read(p, 4).cells)


@pytest.mark.parametrize("name", ["astronaut", "coffee", "motorcycle_left"])
def test_sample_scenes_are_finished_and_each_is_a_fresh_copy(name):
    scene = st.samples.scene(name)
    assert scene.done and max(region.level for region in scene.regions) == 3
    assert np.array_equal(scene.image, st.read_image(st.samples.photo(name)))
    assert all(region.name and region.visible_extent.area for region in scene.regions)
    assert len({region.color for region in scene.regions} & set(PALETTE)) == len(scene.regions)
    scene.remove(scene.children[0])
    assert len(st.samples.scene(name).regions) > len(scene.regions)


def test_a_photo_without_a_scene_is_refused():
    with pytest.raises(st.SceneError, match="Choose from astronaut"):
        st.samples.scene("rocket")


def test_launching_adds_missing_tutorials_and_overwrites_none(tmp_path, monkeypatch):
    monkeypatch.setattr(launch, "_serve", lambda *arguments, **options: None)
    assert main(["--workspace", str(tmp_path)]) == 0
    edited, deleted, *_ = sorted((tmp_path / "tutorials").iterdir())
    edited.write_text("mine")
    deleted.unlink()
    assert main(["--workspace", str(tmp_path)]) == 0
    assert edited.read_text() == "mine" and deleted.read_bytes() == TUTORIALS[1].read_bytes()


def test_every_reset_keeps_what_was_changed(tmp_path):
    folder, reset = tmp_path / "tutorials", ["tutorials", "--reset", "--workspace", str(tmp_path)]
    assert main(reset) == main(reset) == 0
    assert len(list(folder.iterdir())) == len(TUTORIALS)
    copy, own = folder / TUTORIALS[0].name, folder / "notes.ipynb"
    own.write_text("notes")
    st.samples.copy_photos(folder / "first-scene", "coffee")
    for text in ("first", "second"):
        copy.write_text(text)
        assert main(reset) == 0
        assert copy.read_bytes() == TUTORIALS[0].read_bytes()
    assert {path.read_text() for path in folder.glob("kept-*/*.ipynb")} == {"first", "second"}
    assert len(list(folder.glob("kept-*/first-scene/coffee.png"))) == 1
    assert own.exists() and not (folder / "first-scene").exists()


def test_weights_fill_and_mend_a_folder(hub, tmp_path, monkeypatch, capsys):  # noqa: F811
    folder = tmp_path / "shared models"
    path, command = folder / TOY.place, ["weights", str(folder)]
    monkeypatch.setattr(weights, "ALL_WEIGHTS", [TOY])
    monkeypatch.setenv("SCENETREE_MODELS", str(folder))
    hub.status = 404
    assert main(command) == 1 and "download failed" in capsys.readouterr().err
    hub.status = 200
    assert main(command) == 0 and not path.is_symlink()
    path.write_bytes(b"damaged")
    assert main(command) == 0
    monkeypatch.setenv("SCENETREE_MODELS", str(folder))
    assert TOY.find() == path and TOY.read() == CONTENTS

"""Tutorial 5, the samples that the tutorials use, and the commands that hand them out."""

import nbformat
import numpy as np
import pytest

import scenetree as st
from scenetree.cli import launch, main, weights
from scenetree.scene.values import PALETTE
from tests.models.test_weights import CONTENTS, TOY, hub  # noqa: F401
from tests.tutorials import TUTORIALS, execute

LEARNING = """
assert editor.index == 1 and len(editor.knowledge.lessons) == 1
[motorcycle] = editor.scene.find("motorcycle")
assert motorcycle.origin and motorcycle.mask[300, 340] and not motorcycle.mask[470, 100]
assert {"tank", "seat", "engine"} <= {part.name for part in motorcycle.children}
assert 20 <= len(table) <= 24 and 40 < table.equivalent_diameter_area.median() < 50
"""


@pytest.mark.slow
def test_one_view_teaches_the_other(tmp_path):
    *_, own_photos, _ = execute(5, tmp_path, LEARNING)
    assert "Name your folder" in own_photos.outputs[0].text


def test_the_manual_and_the_tutorials_agree_on_what_is_offline():
    manual = (TUTORIALS[0].parents[1] / "docs" / "tutorials.md").read_text("utf-8")
    for path in TUTORIALS:
        says_offline = "offline" in nbformat.read(path, 4).cells[0].source
        assert (f"{path.name}) | |" in manual) == says_offline, path.name


def test_tutorials_are_stored_without_outputs():
    assert TUTORIALS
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

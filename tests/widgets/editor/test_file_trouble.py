"""What the page is told of others' saves, of damage and of moved files, and the ways out."""

import io
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import scenetree as st
from scenetree.scene import native
from scenetree.storage import unsaved
from tests.widgets.editor.page import SHAPE, Page


def wait_for_state(page, state):
    return page.wait_for("status", lambda status: status["state"] == state)


def save_a_car(page):
    page.edit(1, "add", [0, 3], name="car")
    page.editor.scene.save()
    return page.editor.path


def noise(path, seed):
    pixels = np.random.default_rng(seed).integers(256, size=(48, 64), dtype=np.uint8)
    Image.fromarray(pixels).save(path)


def test_a_deleted_file_is_not_called_saved(page):
    save_a_car(page).unlink()
    assert "was deleted" in wait_for_state(page, "deleted")["message"]


def test_both_sides_of_a_conflict_are_described(page):
    path, scene = save_a_car(page), page.editor.scene
    with scene.batch():
        scene.rename(1, "mine")
        scene.add("another")
        path.write_text(path.read_text().replace('"car"', '"theirs"'))
    rivals = page.wait_for("rivals")
    assert [(each["name"], each["regions"]) for each in rivals["versions"]] == [
        ("mine", 2),
        ("file", 1),
    ]
    assert all(each["savedBy"] for each in rivals["versions"])
    assert [Image.open(io.BytesIO(each)).format for each in rivals["buffers"]] == ["JPEG"] * 2
    page.send(type="recover", image="a.png", choice="theirs")
    assert [region.name for region in scene.regions] == ["theirs"]
    page.send(type="recover", image="a.png", choice="list")
    now, *earlier = page.wait_for("versions")["versions"]
    assert (now["name"], now["regions"]) == ("file", 1)
    assert (2, "conflict") in [(each["regions"], each["reason"]) for each in earlier]


@pytest.mark.slow
def test_someone_else_has_the_photo_open(page):
    script = "import sys, pathlib; from scenetree.storage import presence; "
    script += "stop = presence.announce(pathlib.Path(sys.argv[1])); sys.stdin.read()"
    with subprocess.Popen([sys.executable, "-c", script, save_a_car(page)], stdin=subprocess.PIPE):
        page.wait_for("status", lambda status: len(status["others"]) == 1)
    page.wait_for("status", lambda status: status["others"] == [])


def test_a_damaged_file_is_restored_from_a_version(page):
    path, editor = save_a_car(page), page.editor
    editor.scene.annotation.replace_regions(st.Scene(shape=SHAPE).tree, "clear")
    editor.scene.save()
    path.write_text("{")
    editor.go_to(0)
    wait_for_state(page, "blocked")
    editor.restore()
    assert [region.name for region in editor.scene.regions] == ["car"]
    wait_for_state(page, "saved")


def test_photos_that_changed_places_are_paired_again(tmp_path):
    for seed, name in enumerate(("a.png", "b.png")):
        noise(tmp_path / name, seed)
        scene = st.Scene(tmp_path / name)
        scene.add(f"drawn on {name}")
        scene.save(tmp_path / f"{name}.scenetree.json")
    noise(tmp_path / "a.png", 1)
    noise(tmp_path / "b.png", 0)
    page = Page(st.annotate(tmp_path, segments="gradient", knowledge=False))
    assert wait_for_state(page, "blocked")["wrongPhoto"]
    page.send(type="recover", image="a.png", choice="pair")
    assert page.editor.scene[1].name == "drawn on b.png"
    page.editor.close()


def test_the_editor_follows_a_subfolder_that_is_renamed(tmp_path):
    (tmp_path / "old").mkdir()
    noise(tmp_path / "old" / "a.png", 0)
    page = Page(editor := st.annotate(tmp_path, segments="gradient", knowledge=False))
    visit = page.wait_for("scene")["visit"]
    (tmp_path / "old").rename(tmp_path / "new")
    assert page.wait_for("scene", lambda scene: scene["image"] == "new/a.png")["visit"] == visit
    editor.scene.add("car")
    assert editor.images == ["new/a.png"] and len(st.load(tmp_path / "new" / "a.png").regions) == 1
    editor.close()


def test_the_image_list_follows_the_folder(page, photos):
    assert page.wait_for("progress")["letters"] == "nn"
    imported = st.Scene(photos / "b.png")
    imported.add("bus")
    imported.done = True
    imported.save(photos / "b.png.scenetree.json")
    noise(photos / "c.png", 0)
    (photos / "d.cr2").touch()
    page.send(type="progress")
    progress = page.wait_for("progress", lambda progress: progress["letters"] == "ndn")
    assert (progress["labels"], progress["passedOverNames"]) == (["bus"], ["d.cr2"])


def test_edits_recovered_from_a_copy_are_announced(photos):
    scene = st.Scene(photos / "b.png")
    scene.add("car")
    document, key = (
        native.Document(scene.tree, scene.image_path),
        unsaved.image_key(scene.image_path),
    )
    unsaved.keep(photos / "b.png.scenetree.json", document, "unwritable", photo=key)
    page = Page(st.annotate(photos, start="b.png", segments="gradient", knowledge=False))
    assert "recovered: b.png" in page.wait_for("notice")["text"]
    page.editor.close()


def test_a_truncated_jpeg_is_read_only(tmp_path):
    noise(photo := tmp_path / "a.jpg", 0)
    photo.write_bytes(photo.read_bytes()[:-500])
    page = Page(st.annotate(tmp_path, segments="gradient", knowledge=False))
    assert "a.jpg" in wait_for_state(page, "blocked")["message"]
    page.editor.close()

import json

import numpy as np
import pytest
from PIL import Image
from pycocotools import mask as coco

import scenetree as st


@pytest.fixture
def saved(tmp_path):
    Image.new("RGB", (4, 3), "red").save(tmp_path / "a.png")
    scene = st.Scene(tmp_path / "a.png")
    whole = scene.add("Straße", np.ones((3, 4), bool))
    scene.add("part", np.eye(3, 4, dtype=bool), parent=whole)
    path = tmp_path / "notes" / "a.json"
    scene.save(path)
    return scene, path


def test_the_file_is_plain_json_with_coco_masks(saved):
    _, path = saved
    content = json.loads(path.read_bytes())
    assert len(content["image"].pop("fingerprint")) == 400
    assert content["image"] == {"file": "../a.png", "height": 3, "width": 4}
    assert np.array_equal(coco.decode(content["regions"][1]["mask"]), np.eye(3, 4))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(saved, encoding):
    scene, path = saved
    text = path.read_text("utf-8").replace("\n", "\r\n").replace("../", "..\\\\")
    path.write_bytes(text.encode(encoding))
    loaded = st.load(path)
    assert loaded.tree.nodes == scene.tree.nodes
    assert loaded.image[0, 0].tolist() == [255, 0, 0]


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda file: file.update(version=3), "newer"),
        (lambda file: file.update(format="coco"), "not a scenetree file"),
        (lambda file: file.update(note="mine"), "note"),
        (lambda file: file["image"].update(height=10**9), "megapixels"),
        (lambda file: file["regions"][0].update(name=3), r"regions\[0\].name"),
        (lambda file: file["regions"][0].update(parent=2), "cycle"),
        (lambda file: file["regions"][0].update(in_front_of=7), "link"),
        (lambda file: file["regions"][0].update(color="url(x)"), "colour"),
        (lambda file: file["regions"][1].update(id=1), "same id"),
        (lambda file: file["regions"][1].update(parent=9), "missing"),
        (lambda file: file["regions"][0]["mask"].update(counts=[12]), "outside"),
        (lambda file: file["regions"][1]["mask"].update(counts=[5]), "Region 2"),
    ],
)
def test_damage_is_named(saved, damage, words):
    _, path = saved
    content = json.loads(path.read_bytes())
    damage(content)
    path.write_text(json.dumps(content))
    with pytest.raises(st.SceneError, match=f"a.json.*{words}"):
        st.load(path)


def test_save_replaces_only_scene_files(saved):
    scene, path = saved
    path.write_text("[" * 100_000)
    for other in (path, scene.image_path):
        before = other.read_bytes()
        with pytest.raises(st.SceneError, match="not overwritten"):
            scene.save(other)
        assert other.read_bytes() == before

import os
import shutil
import sys
import tempfile

import pytest
from hypothesis import given, settings

import scenetree as st
from scenetree.dataset import table
from scenetree.scene import SceneWarning
from tests.formats.scenes import box, names_in, ragged_scene, seeds, street_folder


def test_scenes_are_live_and_can_be_filtered(data):
    assert data.names == ["a2.jpg", "a10.jpg", "new.jpg", "night/c.jpg"]
    assert [len(scene.regions) for scene in data] == [4, 4, 0, 4]
    data["new.jpg"].add("bus", box(0, 0, 5, 5))
    assert data.filter(label="bus").names == ["new.jpg"]
    assert data.filter(done=True).names == ["a2.jpg", "a10.jpg"]
    assert data.filter(done=False).filter(name="night/*").names == ["night/c.jpg"]
    assert len(data.filter(lambda scene: len(scene.children) == 2).regions) == 12
    assert data.images["progress"].tolist() == ["done", "done", "started", "started"]
    assert "4 images, 2 done, 2 started\n  13 regions, 4 labels\n  wheel (6)" in repr(data)
    train, val = data.split(0.25)
    assert (len(train), sorted(train.names + val.names)) == (3, sorted(data.names))


def test_wheels_that_are_part_of_a_car_and_more_than_half_hidden(data):
    data[0].add("wheel", box(3, 22, 5, 24), index=-1)
    found = data.find("wheel", part_of="car").query("hidden > 0.5")
    assert found[["image", "id", "hidden"]].to_numpy().tolist() == [
        [name, 3, 0.75] for name in ("a2.jpg", "a10.jpg", "night/c.jpg")
    ]
    assert data.find("bus", part_of="car").empty
    assert list(data.filter(name="none").regions) == list(found)


@pytest.mark.filterwarnings("ignore::scenetree.scene.SceneWarning")
@settings(max_examples=25)
@given(seeds)
def test_the_table_says_what_each_scene_does(seed):
    scene = ragged_scene(seed)
    with tempfile.TemporaryDirectory() as folder:
        scene.save(f"{folder}/a.png.scenetree.json")
        rows = st.Dataset(folder).regions.set_index("id")
    own = scene.to_dataframe()
    shared = [column for column in own if column in rows]
    assert len(shared) == 19
    assert rows[shared].to_csv() == own[shared].to_csv()


def test_only_changed_files_are_read_again_and_the_cache_can_be_deleted(data, monkeypatch):
    monkeypatch.setattr(table, "_FILES_PER_GROUP", 1)
    expected, read, original = data.regions, [], table.read_document
    monkeypatch.setattr(table, "read_document", lambda path: read.append(path) or original(path))
    assert st.Dataset(data.folder.root).regions.equals(expected) and not read
    data[0].rename(1, "van")
    assert names_in(data)["van"] == 1 and 0 < len(read) < 3
    data[0].rename(1, "car")
    shutil.rmtree(os.environ["SCENETREE_CACHE"] + "/arrays")
    assert st.Dataset(data.folder.root).regions.equals(expected)


def test_a_damaged_file_is_passed_with_a_warning_and_a_missing_image_is_not_lost(data):
    data.folder.annotation_path("a2.jpg").write_text("{")
    data.folder.image_path("a10.jpg").unlink()
    data = st.Dataset(data.folder.root)
    with pytest.warns(SceneWarning, match="1 damaged file"):
        assert set(data.regions["image"]) == {"a10.jpg", "night/c.jpg"}
    with pytest.warns(SceneWarning, match="a2.jpg"):
        assert [scene.name for scene in data] == ["new.jpg", "c.jpg", "a10.jpg"]
    with pytest.raises(st.SceneError, match="missing"):
        data["a10.jpg"].rename(1, "van")


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_unicode_costs_nothing(tmp_path):
    name = os.fsdecode(b"caf\xe9 50%20.jpg")
    data = street_folder(tmp_path / "in", "a.jpg", name)
    assert set(data.regions["image"]) == set(data.images.index) == {"a.jpg", name}
    assert (data.rename("car", " van ").regions, names_in(data)["van"]) == (2, 2)
    assert data.undo_rename().regions == 2
    assert not data.check()
    for format in st.formats.WRITABLE:
        assert not data.export(tmp_path / format, format).failures
        assert "caf_ 50%20.jpg" in [scene.name for scene in st.formats.read(tmp_path / format)]

import json

import pytest

import scenetree as st
from scenetree.storage import versions
from tests.formats.scenes import box, files_in, nodes_of, save_json, save_photo, street_folder


@pytest.fixture
def source(tmp_path):
    street_folder(tmp_path / "theirs", "a.jpg", "sub/b.jpg").export(tmp_path / "coco")
    (tmp_path / "ours").mkdir()
    return tmp_path / "coco"


def content_of(folder):
    data = st.Dataset(folder)
    scenes = {s.name: (s.image_path.read_bytes(), s.done, s.split, nodes_of(s)) for s in data}
    return scenes, [(each.name, each.number) for each in data.vocabulary]


def test_an_export_imports_to_the_same_folder_and_a_second_import_changes_nothing(source, tmp_path):
    data = st.Dataset(tmp_path / "ours")
    assert data.import_from(source).regions == 8
    assert data.names == ["a.jpg", "sub/b.jpg"]
    assert content_of(tmp_path / "ours") == content_of(tmp_path / "theirs")
    before = files_in(tmp_path / "ours")
    again = data.import_from(source)
    assert (again.losses, again.failures) == ({"images that were already imported": 2}, {})
    assert (again.images, files_in(tmp_path / "ours")) == (0, before)


def test_one_folder_imports_into_another(source, tmp_path):
    st.Dataset(tmp_path / "ours").import_from(tmp_path / "theirs")
    assert content_of(tmp_path / "ours") == content_of(tmp_path / "theirs")


def test_annotations_are_replaced_only_when_asked_and_stay_recoverable(source, tmp_path):
    for name in ("a.jpg", "sub/b.jpg"):
        save_photo(tmp_path / "ours" / name)
    data = st.Dataset(tmp_path / "ours")
    drawn, untouched = data
    drawn.add("mine", box(0, 0, 5, 5))

    report = data.import_from(source, images=data.folder.root)
    assert list(report.failures) == ["a.jpg"]
    assert (len(drawn.regions), len(untouched.regions)) == (1, 4)

    assert not data.import_from(source, images=data.folder.root, overwrite=True).failures
    assert len(drawn.regions) == 4
    assert st.load(versions.versions(data.folder.annotation_path("a.jpg"))[0]).find("mine")
    assert drawn.undo() and drawn.find("mine")


def test_another_photo_of_the_same_name_is_neither_replaced_nor_annotated(source, tmp_path):
    own = save_photo(tmp_path / "ours/a.jpg", shade=99).read_bytes()
    data = st.Dataset(tmp_path / "ours")
    assert "not the same file" in data.import_from(source).failures["a.jpg"]
    assert (tmp_path / "ours/a.jpg").read_bytes() == own
    assert data["a.jpg"].regions == []


def test_annotations_without_their_photo_wait_for_it(source, tmp_path):
    (source / "images/train/a.jpg").unlink()
    data = st.Dataset(tmp_path / "ours")
    assert data.import_from(source).losses == {"images whose photo was not found": 1}
    save_photo(tmp_path / "ours/a.jpg")
    assert data["a.jpg"].image.shape == (20, 30, 3) and data["a.jpg"].find("car")


@pytest.mark.parametrize("format", ["labelme", "yolo"])
def test_a_split_of_the_folders_own_photos_makes_no_twins(tmp_path, format):
    data = street_folder(tmp_path / "in", "a.jpg", "night/a.jpg")
    data.export(tmp_path / "out", format, val=0.5)
    assert not data.import_from(tmp_path / "out", overwrite=True).failures
    assert data.names == ["a.jpg", "night/a.jpg"]


def test_edits_made_in_labelme_to_a_partly_hidden_region_are_kept(tmp_path):
    street_folder(tmp_path / "in", "a.jpg").export(tmp_path / "out", "labelme", polygons=True)
    content = json.loads((tmp_path / "out/a.json").read_text())
    (car,) = (shape for shape in content["shapes"] if shape["label"] == "car")
    car["points"] = [[2, 10], [20, 10], [20, 15], [2, 15]]
    content["shapes"].append(car | {"label": "van", "points": [[0, 0], [3, 0], [3, 1], [0, 1]]})
    save_json(tmp_path / "out/a.json", content)
    source = st.formats.read(tmp_path / "out")
    (scene,) = source
    assert (scene.find("car")[0].mask == box(10, 2, 16, 21) | box(4, 21, 16, 26)).all()
    assert (scene.find("van")[0].mask == box(0, 0, 2, 4)).all()
    assert [wheel.extent.area for wheel in scene.find("wheel")] == [16, 16]
    assert [n for what, n in source.report.losses.items() if "edited elsewhere" in what] == [2]

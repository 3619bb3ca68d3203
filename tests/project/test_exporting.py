import pytest

import scenetree as st
from scenetree.formats import coco
from tests.formats.scenes import files_in, save_photo, street_folder


def test_only_finished_images_go_and_an_empty_set_is_refused(tmp_path):
    save_photo(tmp_path / "in/new.jpg")
    data = street_folder(tmp_path / "in", "a.jpg", "b.jpg", done=False)
    with pytest.raises(st.SceneError, match=r"2 unfinished ones, pass done_only=False or --all"):
        data.export(tmp_path / "out")
    assert not (tmp_path / "out").exists()
    assert data.export(tmp_path / "out", done_only=False).images == 2

    data["a.jpg"].done = data["new.jpg"].done = True
    assert data.export(tmp_path / "out").losses == {"images not marked done left out": 1}
    assert [scene.name for scene in st.formats.read(tmp_path / "out")] == ["a.jpg", "new.jpg"]
    assert "images/train/b.jpg" not in files_in(tmp_path / "out")
    with pytest.raises(st.SceneError, match="inside"):
        data.export(tmp_path / "in/out")


def test_bad_images_are_named_and_the_rest_are_written(tmp_path):
    data = street_folder(tmp_path / "in", "a.jpg", "b.jpg", "c.jpg", "d.jpg")
    data.folder.annotation_path("a.jpg").write_text("{")
    data.folder.image_path("b.jpg").write_text("no picture")
    save_photo(data.folder.image_path("c.jpg"), (9, 9))
    report = data.export(tmp_path / "out", "yolo")
    assert list(report.failures) == ["a.jpg", "b.jpg", "c.jpg"]
    assert list(files_in(tmp_path / "out")) == [
        "data.yaml",
        "images/train/d.jpg",
        "labels/train/d.txt",
    ]


def test_an_interrupted_export_resumes_and_redoes_what_changed(tmp_path, monkeypatch):
    data = street_folder(tmp_path / "in", *(f"{number}.jpg" for number in range(6)))
    encoded, encode = [], coco.encode

    def interrupted_once(selection):
        encoded.append(selection.name)
        if len(encoded) == 4:
            raise KeyboardInterrupt
        return encode(selection)

    monkeypatch.setattr(coco, "encode", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        data.export(tmp_path / "out", val=0.5)
    data["0.jpg"].remove(4)
    report = data.export(tmp_path / "out", val=0.5)
    assert encoded[4:] == ["0.jpg", "3.jpg", "4.jpg", "5.jpg"]
    assert report == data.export(tmp_path / "whole", val=0.5)
    assert files_in(tmp_path / "out") == files_in(tmp_path / "whole")

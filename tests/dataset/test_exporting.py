import json
import time

import pytest

import scenetree as st
from scenetree.cli import main
from scenetree.formats import coco, labelme
from tests.formats.scenes import files_in, regions_of, save_photo, street_folder
from tests.interruptions import interrupt_once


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
    encoded = interrupt_once(monkeypatch, coco, "encode", at_call=4)
    with pytest.raises(KeyboardInterrupt):
        data.export(tmp_path / "out", val=0.5)
    data["0.jpg"].remove(4)
    save_photo(tmp_path / "in" / "1.jpg", shade=2, orientation=1)
    report = data.export(tmp_path / "out", val=0.5)
    assert encoded[4:] == ["0.jpg", "1.jpg", "3.jpg", "4.jpg", "5.jpg"]
    assert report == data.export(tmp_path / "whole", val=0.5)
    assert files_in(tmp_path / "out") == files_in(tmp_path / "whole")


def test_an_export_that_the_release_left_half_done_is_finished(tmp_path):
    data, out = street_folder(tmp_path / "in", "a.jpg"), tmp_path / "out"
    names = ["images/train/a.jpg", "images/train/gone.jpg"]
    for name in [*names, "mine.jpg"]:
        save_photo(out / name, shade=50)
    head = {"version": 1, "complete": False, "files": names, "started_ns": time.time_ns()}
    image = {"key": "k", "files": names[:1], "entries": ["{}"], "regions": 1, "losses": {}}
    (out / ".scenetree-export.jsonl").write_text(f"{json.dumps(head)}\n{json.dumps(image)}\n")
    assert data.export(out) == data.export(tmp_path / "whole")
    written = files_in(out)
    assert written.pop("mine.jpg") and written == files_in(tmp_path / "whole")


def test_a_conflict_exports_what_is_on_screen(tmp_path):
    data = street_folder(tmp_path / "in", "a.jpg")
    path, scene = data.folder.annotation_path("a.jpg"), data[0]
    path.write_text(path.read_text().replace('"person"', '"theirs"'))
    scene.rename(scene.find("person")[0], "mine")
    report = data.export(tmp_path / "out.json")
    (written,) = st.formats.read(tmp_path / "out.json")
    assert scene.find("mine") and regions_of(written) == regions_of(scene)
    assert any("conflict" in what for what in report.losses)


def test_a_disk_whose_clock_is_behind_takes_an_export_twice(tmp_path, monkeypatch):
    data, now = street_folder(tmp_path / "in", "0.jpg"), time.time_ns
    monkeypatch.setattr(time, "time_ns", lambda: now() + 60 * 10**9)
    assert data.export(tmp_path / "out") == data.export(tmp_path / "out")


@pytest.mark.parametrize("name", ["0.json", "2.json"], ids=["finished", "from an earlier run"])
def test_a_hand_edit_to_an_interrupted_export_is_kept(tmp_path, monkeypatch, name):
    data, out = street_folder(tmp_path / "in", "0.jpg", "1.jpg", "2.jpg"), tmp_path / "out"
    data.export(out, "labelme")
    whole, encode = files_in(out), labelme.encode

    def interrupted(selection):
        if selection.name == "1.jpg":
            raise KeyboardInterrupt
        return encode(selection)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(labelme, "encode", interrupted)
        data.export(out, "labelme")
    time.sleep(0.02)  # File systems date files by a coarse clock.
    (out / name).write_text("by hand")
    with pytest.raises(st.SceneError, match=f"{name} was changed"):
        data.export(out, "labelme")
    assert (out / name).read_text() == "by hand"
    data.export(out, "labelme", overwrite=True)
    assert files_in(out) == whole


@pytest.mark.parametrize(("format", "name"), [("labelme", "b.json"), ("yolo", "data.yaml")])
def test_a_file_added_to_an_earlier_export_is_not_written_over(tmp_path, format, name):
    street_folder(tmp_path / "in", "a.jpg").export(tmp_path / "out", "labelme")
    (tmp_path / "out" / name).write_text("by hand")
    before = files_in(tmp_path / "out")
    data = street_folder(tmp_path / "in", "b.jpg")
    with pytest.raises(st.SceneError, match=f"{name} is in the way"):
        data.export(tmp_path / "out", format)
    assert files_in(tmp_path / "out") == before
    assert data.export(tmp_path / "out", format, overwrite=True).images == 2


def test_classes_that_no_region_has_are_refused(tmp_path):
    data = street_folder(tmp_path / "in", "a.jpg")
    for write in (data.export, lambda *more, **options: st.formats.write(data, *more, **options)):
        with pytest.raises(st.SceneError, match="no region is called 'Car'"):
            write(tmp_path / "out", classes=["Car"])
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("format", "listing"),
    [("label-png", "class_names.txt"), ("voc", "labelmap.txt"), ("yolo", "data.yaml")],
)
def test_class_numbers_survive_every_way_round(tmp_path, format, listing):
    order = ["wheel", "bus", "person", "car"]
    street_folder(tmp_path / "in", "a.jpg").export(tmp_path / "out", format, classes=order)
    expected = (tmp_path / "out" / listing).read_bytes()

    listed = ["--format", format, "--classes", str(tmp_path / "out" / listing)]
    assert main(["export", str(tmp_path / "in"), str(tmp_path / "listed"), *listed]) == 0
    st.formats.write(st.formats.read(tmp_path / "out"), tmp_path / "converted", format)
    assert main(["import", str(tmp_path / "out"), str(tmp_path / "back"), "--done"]) == 0
    st.Dataset(tmp_path / "back").export(tmp_path / "imported", format)
    for way in ("listed", "converted", "imported"):
        assert (tmp_path / way / listing).read_bytes() == expected, way


def test_a_turned_photo_that_is_not_copied_is_reported(tmp_path):
    data = street_folder(tmp_path / "in", "b.jpg")
    save_photo(tmp_path / "in/a.jpg", (30, 20), orientation=6)
    data["a.jpg"].done = True
    for report in (data.export(tmp_path / "a.json"), data.export(tmp_path / "out", photos=False)):
        assert [count for what, count in report.losses.items() if "EXIF" in what] == [1]


def test_yolo_keypoints_are_not_read_as_outlines(tmp_path):
    street_folder(tmp_path / "in", "a.jpg").export(tmp_path / "out", "yolo")
    (tmp_path / "out/data.yaml").write_text("kpt_shape: [2, 3]\nnames: [person]\n")
    (tmp_path / "out/labels/train/a.txt").write_text("0 .5 .5 .4 .4 .4 .4 2 .6 .6 2\n")
    with pytest.raises(st.SceneError, match="pose"):
        list(st.formats.read(tmp_path / "out"))

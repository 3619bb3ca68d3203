"""One case of each kind of fault that fuzzing has found."""

import base64
import json
import zlib

import numpy as np
import pytest

import scenetree as st
from scenetree.formats.writing import journal
from tests.formats.scenes import save_photo, street
from tests.fuzz import seeds
from tests.fuzz.mutations import matlab_bytes

pytestmark = pytest.mark.filterwarnings("ignore::scenetree.scene.SceneWarning")


def complaints(folder):
    try:
        source = st.formats.read(folder)
        list(source)
    except st.SceneError as error:
        return str(error)
    return " ".join(source.report.failures.values())


def with_bad_profile(png):
    """A chunk after the pixels, with a true checksum, on which Pillow raises IndexError."""
    chunk = b"iCCPa\0"
    return png[:-12] + (2).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) + png[-12:]


@pytest.mark.parametrize(
    ("write_seeds", "file", "old", "new", "reason"),
    [
        (seeds.cvat, "foreign/annotations.xml", '"90"', '"inf"', "rotation must be numbers"),
        (seeds.cvat, "foreign/annotations.xml", "0,2,1,1", "9" * 30, "rle must be numbers"),
        (seeds.cvat, "foreign/annotations.xml", '"-1"', '"top"', "z_order, group_id must be"),
        (seeds.cvat, "foreign/annotations.xml", '1" left="20" top="15" width="2"',
         '99999997" left="20" top="15" width="50000000"', "far larger than the image"),
        (seeds.voc, "boxes/a.xml", ">30<", ">nan<", "height and width must be numbers"),
        (seeds.yolo, "foreign/a.txt", "0.9", "nan", "values must be numbers"),
        pytest.param(seeds.yolo, "exported/data.yaml", "train", "t" * 10**6, "limit", id="yaml"),
        (seeds.labelme, "exported/a.json", '"mask": "', '"mask": "A', "base64"),
        (seeds.ade20k, "one/a.json", "[20, 30, 3]", "[20]", "imsize"),
        (seeds.cocoa, "one/a.json", '"counts": ', '"counts": [1, [2]], "x": ', "counts"),
        (seeds.scene_file, "reviewed/a.jpg.scenetree.json", "0.5", "1e999", "weight inf"),
    ],
)  # fmt: skip
def test_a_bad_value_is_named(tmp_path, write_seeds, file, old, new, reason):
    write_seeds(tmp_path)
    path = tmp_path / file
    path.write_text(path.read_text().replace(old, new, 1))
    assert reason in complaints(path.parent)


@pytest.mark.parametrize("anno", [3.5, {"objects": "car"}, {"objects": {"class": ["a", "b"]}}])
def test_pascal_part_with_other_things_in_it(tmp_path, anno):
    (tmp_path / "a.mat").write_bytes(matlab_bytes({"anno": anno}))
    assert "a.mat needs anno.objects" in complaints(tmp_path)


def test_whatever_pillow_raises_is_put_into_words(tmp_path):
    damaged = with_bad_profile(save_photo(tmp_path / "labels/a.png").read_bytes())
    (tmp_path / "labels/a.png").write_bytes(damaged)
    assert "a.png is not a PNG file that can be read" in complaints(tmp_path / "labels")
    embedded = {"shapes": [], "imageData": base64.b64encode(damaged).decode()}
    (tmp_path / "b.json").write_text(json.dumps(embedded))
    assert "b.json cannot be read" in complaints(tmp_path / "b.json")


@pytest.mark.parametrize("files", ['["a\\u0000"]', '[], "x": ' + "[" * 5000 + "]" * 5000], ids=len)
def test_a_damaged_journal_stops_the_export(tmp_path, files):
    (tmp_path / journal.NAME).write_text(f'{{"version": 1, "complete": true, "files": {files}}}')
    with pytest.raises(st.SceneError, match="damaged"):
        st.formats.write(street(), tmp_path)


def test_a_name_too_long_for_a_file_costs_only_its_image_each_time(tmp_path):
    scenes = [st.Scene(np.zeros((2, 2)), name=name) for name in ("a" * 300, "b")]
    for _ in range(2):
        report = st.formats.write(scenes, tmp_path, "labelme")
        assert (report.images, len(report.failures)) == (1, 1)


def test_a_tiny_png_cannot_claim_a_huge_size(tmp_path):
    png = save_photo(tmp_path / "a.png").read_bytes()
    header = png[12:16] + (10_000).to_bytes(4) * 2 + png[24:29]
    (tmp_path / "a.png").write_bytes(png[:12] + header + zlib.crc32(header).to_bytes(4) + png[33:])
    assert "too short for 10000 × 10000" in complaints(tmp_path)

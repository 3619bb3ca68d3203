import runpy
from pathlib import Path

import pytest

from scenetree._support.errors import FileError

sources = runpy.run_path(Path(__file__).parents[2] / "training/boundary/sources.py")


def data_set(folder, truth):
    for name, content in (("images/train/a.JPG", b"photo"), ("groundTruth/train/a.mat", truth)):
        (folder / "data" / name).parent.mkdir(parents=True)
        (folder / "data" / name).write_bytes(content)
    return folder


def test_only_the_same_data_resumes_a_checkpoint(tmp_path):
    first, moved, other = (
        sources["fingerprint"](data_set(tmp_path / name, truth), ["train"])
        for name, truth in (("first", b"1"), ("moved", b"1"), ("other", b"2"))
    )
    assert first == moved != other


def test_missing_data_is_named(tmp_path):
    data_set(tmp_path, b"1")
    with pytest.raises(FileError, match=r"no photos in .*val"):
        sources["labelled_photos"](tmp_path, ["train", "val"])
    (tmp_path / "data/groundTruth/train/a.mat").unlink()
    with pytest.raises(FileError, match=r"a\.mat does not exist"):
        sources["labelled_photos"](tmp_path, ["train"])

import shutil
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import scenetree as st
from scenetree._support import cache
from scenetree.segmentation.cache import cached_segments, has_cached_segments, unpack


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SCENETREE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.slow
def test_segments_are_cached_by_content(tmp_path):
    photo = st.samples.photo("coins")
    assert not has_cached_segments(photo)
    packed, hierarchy = cached_segments(photo), st.segment(photo)
    assert np.array_equal(unpack(packed, hierarchy.shape).ucm(), hierarchy.ucm())
    assert has_cached_segments(shutil.copyfile(photo, tmp_path / "renamed.png"))


def test_a_damaged_or_deleted_entry_is_made_again(folder):
    def get(value):
        return cache.cached("image", "model", lambda: {"x": np.array(value)})["x"]

    assert (get(1), get(2)) == (1, 1)
    next(folder.rglob("*.npz")).write_bytes(b"PK\x03\x04 cut short")
    assert get(3) == 3
    shutil.rmtree(folder)
    assert get(4) == 4


def test_the_cache_keeps_within_its_bound(folder, monkeypatch):
    monkeypatch.setenv("SCENETREE_CACHE_MB", "1")
    monkeypatch.setattr(cache, "_bytes_until_trim", 0)
    for number in range(40):
        cache.cached(str(number), "model", lambda: {"x": np.zeros(100_000, np.uint8)})
    assert sum(path.stat().st_size for path in folder.rglob("*.npz")) <= 2**20
    assert cache.is_cached("39", "model")


def test_two_threads_compute_an_entry_once():
    computed = []

    def compute():
        computed.append(time.sleep(0.05))
        return {"ones": np.ones(2)}

    with ThreadPoolExecutor(2) as pool:
        entries = list(pool.map(lambda _: cache.cached("photo", "model", compute), range(2)))
    assert len(computed) == 1 and all(each["ones"].sum() == 2 for each in entries)

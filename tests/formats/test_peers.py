"""Exports load in pycocotools, Datumaro and supervision, and what those write imports.

The peers need older libraries than ours. SCENETREE_PEERS names the Python that has them.
"""

import json
import os
import subprocess
from pathlib import Path

import pytest

import scenetree as st
from tests.formats.scenes import box, save_photo

PEERS = os.environ.get("SCENETREE_PEERS")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not PEERS, reason="SCENETREE_PEERS is not set")]

SHAPE = (200, 300)
MASKS = {
    "traffic cone": box(10, 10, 90, 110, SHAPE),
    "washer": box(100, 150, 190, 280, SHAPE) ^ box(130, 190, 150, 210, SHAPE),
}
AREAS = {name: int(mask.sum()) for name, mask in MASKS.items()}
BLIND_TO_SPLITS = ("supervision voc", "datumaro cvat")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("peers")
    scenes = [st.Scene(save_photo(folder / f"{name}.jpg", SHAPE)) for name in "ab"]
    for scene in scenes:
        for name, mask in MASKS.items():
            scene.add(name, mask)
    for format in ("coco", "coco-panoptic", "voc", "cvat", "yolo", "labelme"):
        options = {"polygons": True} if format == "labelme" else {}
        st.formats.write(scenes, folder / "ours" / format, format, val=0.5, **options)
    command = [PEERS, "-I", "-W", "ignore", Path(__file__).with_name("peers.py"), folder]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return folder


def test_each_peer_finds_every_region(folder):
    found = json.loads((folder / "found.json").read_bytes())
    assert len(found) == 9
    for peer, rows in found.items():
        regions = sorted((name, area) for _, name, area in rows if name != "background")
        assert [name for name, _ in regions] == sorted([*MASKS] * 2), peer
        # supervision fills outlines too, and has only VOC's boxes.
        tolerance = 0.05 if peer.startswith("supervision") else 0
        assert all(area == pytest.approx(AREAS[name], rel=tolerance) for name, area in regions), (
            peer
        )
        assert peer in BLIND_TO_SPLITS or {split for split, *_ in rows} == {"train", "val"}, peer


def test_what_each_peer_writes_is_imported(folder):
    written = sorted((folder / "theirs").iterdir())
    assert len(written) == 9
    for source in written:
        (own := folder / "imported" / source.name).mkdir(parents=True)
        data = st.Dataset(own)
        assert not data.import_from(source, progress=False).failures, source
        splits = {"train", "val"} if source.name.startswith("datumaro") else {None}
        assert {scene.split for scene in data} == splits, source
        for scene in data:
            areas = {region.name: region.extent.area for region in scene}
            assert areas == pytest.approx(AREAS, rel=0.07), source
            assert len(scene.regions) == 2 and scene.image is not None, source

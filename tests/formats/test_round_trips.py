"""What is written reads back, for random trees with ragged masks."""

import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as some
from PIL import Image
from pycocotools.coco import COCO

import scenetree as st
from tests.formats.scenes import nodes_of, ragged_scene, regions_of, seeds

pytestmark = pytest.mark.filterwarnings("ignore::scenetree.scene.SceneWarning")
few = settings(max_examples=25)
levels = some.sampled_from([None, 1, 2])
kinds = some.sampled_from(["visible", "full"])


def round_trip(scene, format, **options):
    with tempfile.TemporaryDirectory() as folder:
        written = st.formats.write(scene, folder, format, **options)
        source = st.formats.read(folder)
        (back,) = source
    assert source.format == format
    assert not written.failures and not source.report.failures
    return back


def one_line(name):
    return " ".join(name.splitlines()).strip()


def exported(scene, masks, level):
    for region in scene.regions:
        mask = region.extent if masks == "full" else region.visible_extent
        if mask and not region.virtual and region.level <= (level or 99):
            yield region, mask


@few
@pytest.mark.parametrize("format", ["coco", "labelme"])
@given(seeds, kinds, some.booleans())
def test_the_whole_scene_comes_back(format, seed, masks, polygons):
    scene = ragged_scene(seed)
    back = round_trip(scene, format, masks=masks, polygons=polygons)
    assert nodes_of(back) == nodes_of(scene)
    assert back.name == scene.name


@few
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
@given(seeds, kinds, levels, some.booleans())
def test_pycocotools_reads_the_masks_that_were_asked_for(seed, masks, level, polygons):
    scene = ragged_scene(seed)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "scene.json")
        st.formats.write(scene, path, masks=masks, level=level, polygons=polygons)
        assert path.read_bytes().isascii()
        coco = COCO(path)
    expected = {region.id: (region, mask) for region, mask in exported(scene, masks, level)}
    assert {each["scenetree"]["id"] for each in coco.anns.values()} == expected.keys()
    for annotation in coco.anns.values():
        region, mask = expected[annotation["scenetree"]["id"]]
        top, left, bottom, right = mask.box
        assert np.array_equal(coco.annToMask(annotation), mask.to_array())
        assert coco.cats[annotation["category_id"]]["name"] == region.name
        assert annotation["area"] == mask.area
        assert annotation["bbox"] == [left, top, right - left, bottom - top]


@few
@pytest.mark.parametrize("format", ["cvat", "yolo"])
@given(seeds, kinds, levels)
def test_flat_formats_keep_every_mask(format, seed, masks, level):
    scene = ragged_scene(seed)
    expected = sorted((r.name, mask.edges.tolist()) for r, mask in exported(scene, masks, level))
    assume(expected)
    assert regions_of(round_trip(scene, format, masks=masks, level=level)) == expected


@few
@given(seeds)
def test_cvat_keeps_the_order_of_full_masks(seed):
    scene = ragged_scene(seed)
    for region in scene.regions:
        scene.link(region, None)
    back = round_trip(scene, "cvat", masks="full")
    assert sorted(mask.edges.tolist() for mask in back.visible_extents().values()) == sorted(
        mask.edges.tolist() for mask in scene.visible_extents().values()
    )


@few
@pytest.mark.parametrize("format", ["coco-panoptic", "voc"])
@given(seeds, levels)
def test_maps_of_objects_equal_the_screen(format, seed, level):
    scene = ragged_scene(seed)
    seen = scene.visible_extents(level).items()
    back = round_trip(scene, format, level=level)
    assert sorted((one_line(name), edges) for name, edges in regions_of(back)) == sorted(
        (one_line(scene[id].name), mask.edges.tolist()) for id, mask in seen
    )


@few
@given(seeds, levels)
def test_label_pngs_equal_the_screen(seed, level):
    scene = ragged_scene(seed)
    with tempfile.TemporaryDirectory() as folder:
        st.formats.write(scene, folder, "label-png", level=level)
        names = Path(folder, "class_names.txt").read_text("utf-8").splitlines()
        with Image.open(Path(folder, "labels/train/scene.png")) as image:
            written = np.array(names)[np.asarray(image)]
        (back,) = st.formats.read(folder)

    def screen(scene, level=None):
        ids = scene.render(level).tolist()
        return [[one_line(scene[id].name) if id else names[0] for id in row] for row in ids]

    assert written.tolist() == screen(scene, level) == screen(back)


@few
@given(seeds)
def test_ann_keeps_the_real_regions_and_their_parts(seed):
    scene = ragged_scene(seed)

    def facts(scene):
        real = (region for region in scene.regions if not region.virtual)
        return [(region.name, region.level, region.extent) for region in real]

    assert facts(round_trip(scene, "ann")) == facts(scene)

import struct
import tarfile
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as some

import scenetree as st
from scenetree.formats.ann import encode_ann, read_ann
from tests.bench.scenes import SHAPE, box, car_scene


def region(pixels, parent=-1, rank=0, name=None):
    head = struct.pack(f"<idI{len(pixels)}I", parent, rank, len(pixels), *pixels)
    if name is None:
        return head + bytes(4)
    return head + struct.pack(f"<II{len(name) + 1}s4d", 1, len(name), name, 1, 0, 0, 1)


def ann(*regions):
    return struct.pack("<I", len(regions)) + b"".join(regions)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("ann") / "scene.ann"

    def read(content, shape=(2, 3), **options):
        path.write_bytes(content)
        return read_ann(path, shape=shape, **options)

    return read


def test_rows_count_from_the_bottom_and_padding_is_dropped(read):
    (cup,) = read(ann(region([5, 0, 0], name=b"cup \0"))).regions
    assert (cup.name, cup.color) == ("cup", "#ff0000")
    assert cup.mask.tolist() == [[False, False, True], [True, False, False]]


def test_the_lowest_rank_is_nearest_and_the_later_wins_a_tie(read):
    scene = read(ann(*(region([], rank=rank) for rank in (1, 1, 0.5, 2))))
    assert [each.id for each in scene.children] == [3, 2, 1, 4]


def test_wholes_grow_to_hold_their_parts(read):
    losses = Counter()
    scene = read(ann(region([2], parent=1), region([1], parent=2), region([0])), losses=losses)
    assert [each.extent.area for each in scene.regions] == [3, 2, 1]
    assert scene.render().tolist() == [[0, 0, 0], [3, 2, 1]] and losses.total() == 2


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "cut short"),
        (b"\xff" * 64, "cut short"),
        (ann(region([1, 2]))[:-5], "cut short"),
        (ann(region([1])) + b"x", "follow"),
        (ann(region([6])), "outside an image of 3 × 2"),
        (ann(region([], parent=4)), "damaged"),
        (ann(region([], parent=1), region([], parent=0)), "cycle"),
        (ann(*(region([], parent=at - 1) for at in range(40))), "levels"),
    ],
)
def test_a_bad_file_is_named(read, content, complaint):
    with pytest.raises(st.SceneError, match=rf"scene\.ann.*{complaint}"):
        read(content)


@pytest.mark.parametrize("shape", [None, SHAPE[::-1], (120, 161)])
def test_a_missing_or_wrong_size_is_refused(read, shape):
    with pytest.raises(st.SceneError, match=r"stores no image size|160 pixels wide"):
        read(encode_ann(car_scene()), shape)


def test_a_slanted_scene_is_not_taken_for_a_wrong_size(read):
    rows, columns = np.indices((300, 400))
    scene = st.Scene(shape=(300, 400))
    scene.add("stripe", abs(rows - columns + 50) < 9)
    assert np.array_equal(read(encode_ann(scene), scene.shape).render(), scene.render())


@given(some.lists(some.tuples(some.integers(0, 200), some.integers(0, 255)), max_size=4))
def test_damage_gives_a_scene_or_a_refusal(read, changes):
    content = bytearray(ann(region([0, 1], name=b"a"), region([1], 0, name=b"b"), region([4])))
    for at, value in changes:
        content[at % len(content)] = value
    try:
        assert read(bytes(content)).shape == (2, 3)
    except st.SceneError as error:
        assert "scene.ann" in str(error)


@given(some.integers(0, 2**32), some.lists(some.text("aé<人 b").map(str.rstrip), max_size=6))
def test_round_trip(read, seed, names):
    random = np.random.default_rng(seed)
    scene = st.Scene(shape=random.integers(1, 9, 2))
    for name in names:
        parent = [None, *scene.regions][random.integers(len(scene.regions) + 1)]
        scene.add(name, random.random(scene.shape) < 0.7, parent=parent, clip=True)

    def described(scene):
        return [(each.name, each.color, each.level, each.extent) for each in scene.regions]

    assert described(read(encode_ann(scene), scene.shape)) == described(scene)


def test_what_the_format_lacks_is_counted(read):
    scene, losses = car_scene(), Counter()
    front = scene.add("front", box(20, 10, 40, 40), parent=scene.find("car")[0], virtual=True)
    lamp = scene.add("lamp", box(25, 15, 30, 20), parent=front, attributes={"lit": True})
    scene.link(lamp, in_front_of=scene.find("pole")[0])
    assert read(encode_ann(scene, losses), SHAPE).find("lamp")[0].parent.name == "car"
    assert list(losses.values()) == [1, 1, 1]


@pytest.mark.slow
def test_all_of_the_papers_files(data, tmp_path):
    with tarfile.open(data / "shore" / "shore.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    report = st.bench.evaluate(tmp_path / "shore/ucm", tmp_path / "shore/groundtruth")
    assert (len(report), report.counts.true.sum()) == (98, 558_131)
    assert (report.ods, report.order) == pytest.approx((0.6618, 0.503), abs=0.001)
    assert any(note.startswith("13 parts") for note in report.notes)


def test_fine_texture_is_not_taken_for_a_wrong_size(read):
    scene = st.Scene(shape=(40, 400))
    scene.add("comb", np.indices(scene.shape)[1] % 2 == 0)
    assert np.array_equal(read(encode_ann(scene), scene.shape).render(), scene.render())

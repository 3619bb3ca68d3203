import math

import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage.data import coffee

import scenetree as st
from scenetree.images.display import Display, save_display
from scenetree.images.fingerprint import (
    difference,
    differences,
    fingerprint,
    is_same_file,
    quick_fingerprint,
    show_the_same,
)

PHOTO = coffee()[:397, :595]


def saved(path, pixels=PHOTO, **options):
    Image.fromarray(pixels).save(path, **options)
    return path


@pytest.mark.parametrize(
    ("name", "options"),
    [("b.jpg", {"quality": 30}), ("b.jpg", {"comment": "new"}), ("b.webp", {}), ("b.tif", {})],
)
def test_a_photo_is_recognised_after_encoding_it_again(tmp_path, name, options):
    mark = fingerprint(saved(tmp_path / "a.jpg"))
    again = saved(tmp_path / name, st.read_image(tmp_path / "a.jpg"), **options)
    assert not is_same_file(mark, again)
    assert difference(mark, again) < 1
    assert show_the_same(again, PHOTO)
    assert not show_the_same(again, PHOTO[::-1])


def test_a_photo_is_recognised_once_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    mark = fingerprint(saved(tmp_path / "a.jpg", np.rot90(PHOTO), exif=exif))
    assert difference(mark, saved(tmp_path / "b.bmp")) < 1


def test_neighbours_are_told_apart(tmp_path):
    mark = fingerprint(saved(tmp_path / "a.jpg", PHOTO[:, 4:]))
    walker = PHOTO[:, 4:].copy()
    walker[50:65, 500:510] = 0
    assert difference(mark, saved(tmp_path / "pan.jpg", PHOTO[:, :-4])) > 1
    assert difference(mark, saved(tmp_path / "walker.jpg", walker)) > 1
    assert difference(mark, saved(tmp_path / "larger.jpg")) == math.inf


def test_frames_that_differ_in_one_pixel_and_swap_names_are_not_the_same_file(tmp_path):
    other = PHOTO.copy()
    other[0, 0] += 1
    first, second = saved(tmp_path / "1.bmp"), saved(tmp_path / "2.bmp", other)
    mark = fingerprint(first)
    moved = first.rename(tmp_path / "3.bmp")
    second.rename(first)
    assert is_same_file(mark, moved)
    assert not is_same_file(mark, first)


def test_display_settings_play_no_part(tmp_path):
    for folder in ("plain", "bright"):
        (tmp_path / folder).mkdir()
        tifffile.imwrite(tmp_path / folder / "a.tif", PHOTO.astype(np.uint16) * 16)
    save_display(tmp_path / "bright", Display(1, 1, (None, None, "#ffffff")))
    assert fingerprint(tmp_path / "bright/a.tif") == fingerprint(tmp_path / "plain/a.tif")


def test_a_cut_photo_and_a_bad_mark_are_refused(tmp_path):
    path = saved(tmp_path / "a.jpg")
    with pytest.raises(st.SceneError, match="fingerprint"):
        difference("é", path)
    path.write_bytes(path.read_bytes()[:-500])
    with pytest.raises(st.SceneError, match=r"a\.jpg.*truncated"):
        fingerprint(path)


def test_a_quick_fingerprint_knows_only_its_own_file(tmp_path):
    first, second = saved(tmp_path / "1.bmp"), saved(tmp_path / "2.bmp", PHOTO[::-1])
    mark = quick_fingerprint(first.read_bytes())
    assert (difference(mark, first), difference(mark, second)) == (0, 1)
    marks = [mark, fingerprint(first)]
    assert np.array_equal(list(differences(marks, marks)), [[math.inf] * 2, [math.inf, 0]])

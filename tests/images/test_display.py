import numpy as np
import pytest
import tifffile
from PIL import Image

import scenetree as st
from scenetree.images.display import DISPLAY_FILE, Display, display_near, save_display
from scenetree.images.reading import read_values
from scenetree.segmentation.cache import cached_segments, has_cached_segments

RAMP = np.array([[0, 64, 128, 255]], np.uint8)


@pytest.mark.parametrize(
    ("display", "shown"),
    [
        (Display(), [0, 64, 128, 255]),
        (Display(brightness=0.5), [0, 128, 181, 255]),
        (Display(contrast=0.5), [0, 0, 128, 255]),
        (Display(colors=["#ff0000", None, None]), [0, 64, 128, 255]),
    ],
)
def test_tones(display, shown):
    assert np.abs(st.read_image(RAMP, display) - np.array(shown)[:, None]).max() <= 1


def test_brightening_brings_out_values_that_eight_bits_would_lose(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.array([[0, 20, 60, 60_000]], np.uint16))
    assert len(np.unique(st.read_image(tmp_path / "a.tif"))) == 2
    assert len(np.unique(st.read_image(tmp_path / "a.tif", Display(brightness=1)))) == 4


def test_a_folder_keeps_its_settings_for_subfolders_and_not_for_stored_values(tmp_path):
    photo = tmp_path / "slides/day 1/a.png"
    photo.parent.mkdir(parents=True)
    Image.new("RGB", (4, 4), (10, 20, 30)).save(photo)
    save_display(tmp_path / "slides", Display(colors=[None, None, "#FFFFFF"]))
    assert st.read_image(photo)[0, 0].tolist() == [30, 30, 30]
    assert st.read_image(photo, Display())[0, 0].tolist() == [10, 20, 30]
    assert read_values(photo)[0, 0].tolist() == [10, 20, 30]
    assert display_near(tmp_path / "slides/../other.png") == Display()


@pytest.mark.slow
def test_the_cache_follows_the_settings(tmp_path):
    Image.fromarray(np.tile(RAMP, (8, 2))).save(photo := tmp_path / "a.png")
    cached_segments(photo)
    assert has_cached_segments(st.read_image(photo))
    save_display(tmp_path, Display(brightness=0.3))
    assert not has_cached_segments(photo)


@pytest.mark.parametrize(
    "text", ["{", '{"contrast": 7}', '{"colors": ["red"]}', '{"colors": [null]}', "[]"]
)
def test_damaged_settings_are_named(tmp_path, text):
    save_display(tmp_path, Display())
    (tmp_path / DISPLAY_FILE).write_text(text)
    with pytest.raises(st.SceneError, match=r"display\.json.*Delete it"):
        display_near(tmp_path)

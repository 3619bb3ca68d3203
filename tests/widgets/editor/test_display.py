import io

import numpy as np
import pytest
import tifffile
from PIL import Image

import scenetree as st
from scenetree.images.display import Display, display_near, save_display
from tests.widgets.editor.page import Page


@pytest.fixture
def slides(tmp_path):
    (tmp_path / "slides").mkdir()
    stack = np.zeros((3, 2, 16, 16), np.uint16)
    stack[0, 0, :8], stack[0, 1, :, :8] = 900, 4000
    for name in ("a.tif", "b.tif"):
        tifffile.imwrite(tmp_path / "slides" / name, stack, imagej=True, metadata={"axes": "ZCYX"})
    return tmp_path / "slides"


def shown(page):
    return np.asarray(Image.open(io.BytesIO(page.wait_for("tile")["buffers"][0])))


def test_the_page_python_and_the_next_image_see_the_chosen_channel(slides, tmp_path):
    options = {"annotations": tmp_path / "notes", "segments": "gradient", "knowledge": False}
    page = Page(st.annotate(slides, **options))
    told = page.wait_for("display")
    assert told["plane"] == "Slice 1 of 3"
    assert [channel["color"] for channel in told["channels"]] == ["#00ff00", "#ff00ff"]
    assert shown(page)[0, 15].tolist() == [0, 255, 0]

    page.send(type="adjust", image="a.tif", brightness=0, contrast=0, colors=[None, "#ffffff"])
    assert page.wait_for("display")["channels"][0]["color"] is None
    expected = np.tile(255 * (np.arange(16) < 8)[:, None], (16, 1, 3))
    assert np.array_equal(shown(page), expected)
    assert np.array_equal(page.editor.scene.image, expected)
    page.editor.go_to("b.tif")
    assert np.array_equal(shown(page), expected)
    page.editor.close()
    assert np.array_equal(st.Dataset(slides, annotations=tmp_path / "notes")[1].image, expected)
    assert sorted(path.name for path in slides.iterdir()) == ["a.tif", "b.tif"]


def test_the_settings_of_a_folder_above_are_left_alone(slides):
    save_display(slides.parent, Display(0.1))
    page = Page(st.annotate(slides, segments="gradient", knowledge=False))
    page.send(type="adjust", image="a.tif", brightness=0.4, contrast=0)
    page.editor.close()
    assert (display_near(slides.parent).brightness, display_near(slides).brightness) == (0.1, 0.4)


def test_an_array_is_adjusted_in_memory():
    page = Page(st.annotate(np.full((8, 8), 64, np.uint8), segments="gradient", knowledge=False))
    assert shown(page)[0, 0, 0] == 64
    page.send(type="adjust", image="untitled", brightness=0.5, contrast=0)
    assert shown(page)[0, 0, 0] == 128
    page.editor.close()

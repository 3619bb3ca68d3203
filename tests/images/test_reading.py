import warnings
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import scenetree as st
from scenetree.images.reading import image_names, image_shape, list_images, open_image
from scenetree.scene import LimitError


def difference(one, other):
    return np.abs(one.astype(int) - other).mean()


@pytest.mark.parametrize("suffix", [".png", ".tif", ".webp", ".jpg"])
def test_orientation_is_applied(tmp_path, suffix):
    upright = np.zeros((32, 48, 3), np.uint8)
    upright[:16, :16] = 255
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(upright)).save(tmp_path / f"a{suffix}", exif=exif)
    assert image_shape(tmp_path / f"a{suffix}") == (32, 48)
    assert difference(st.read_image(tmp_path / f"a{suffix}"), upright) < 3


@pytest.mark.parametrize(
    ("array", "grey"),
    [
        (np.array([[0.0, 0.5]]), [0, 128]),
        (np.array([[False, True]]), [0, 255]),
        (np.array([[10, 200]]), [10, 200]),
        (np.array([[300, 4095]], np.uint16), [0, 255]),
        (np.array([[-1.0, np.nan, 3.0]]), [0, 0, 255]),
        (np.array([[[9, 9, 9, 255], [9, 9, 9, 0]]], np.uint8), [9, 255]),
        (np.array([[[0.2, 0.2, 0.2, 1], [0, 0, 0, 0]]]), [51, 255]),
    ],
)
def test_arrays_become_rgb(array, grey):
    assert st.read_image(array).tolist() == [[[value] * 3 for value in grey]]


def test_bad_images_are_named(tmp_path):
    Image.effect_noise((200, 200), 50).save(tmp_path / "cut.jpg")
    (tmp_path / "cut.jpg").write_bytes((tmp_path / "cut.jpg").read_bytes()[:2000])
    (tmp_path / "text.png").write_text("hello")
    for name in ("cut.jpg", "text.png", "absent.png"):
        with pytest.raises(st.SceneError, match=name):
            st.read_image(tmp_path / name)
    with pytest.raises(st.SceneError, match="shape"):
        st.read_image(np.zeros((3, 40, 50)))


@pytest.mark.parametrize("side", [12_000, 60_000])
def test_a_huge_image_is_refused_from_its_header(tmp_path, side):
    (tmp_path / "huge.pgm").write_text(f"P5 {side} {side} 255 ")
    with pytest.raises(LimitError, match=r"huge.pgm.*megapixels"):
        st.read_image(tmp_path / "huge.pgm")


def test_listing_passes_over_strays(tmp_path):
    for name in ("b10.JPG", "B2.png", "._b3.jpg", "notes.txt", "sub/c.tif", ".hidden/d.png", "png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert image_names(tmp_path) == ["B2.png", "b10.JPG", "sub/c.tif"]


@pytest.mark.slow
def test_real_files_open_upright_and_in_range(data):
    folder = data / "loader-images"
    images = {path.name: st.read_image(path) for path in list_images(folder)}
    assert len(images) == sum(path.is_file() for path in folder.rglob("*"))
    for path in list_images(folder):
        assert images[path.name].shape == (*image_shape(path), 3)
    for name, image in images.items():
        if name.startswith(("Landscape", "Portrait")):
            assert difference(image, images[name[:-5] + "1.jpg"]) < 6
        if name.startswith("hopper"):
            assert difference(image.mean(2), images["hopper.png"].mean(2)) < 12
        if "16bit" in name:
            assert np.ptp(image) > 128


def test_an_orientation_after_the_pixels_of_a_png_counts(tmp_path):
    exif, file = Image.Exif(), tmp_path / "a.png"
    exif[0x0112] = 6
    Image.new("RGB", (3, 2)).save(file, exif=exif)
    png = file.read_bytes()
    start, pixels, end = (png.index(chunk) - 4 for chunk in (b"eXIf", b"IDAT", b"IEND"))
    file.write_bytes(png[:start] + png[pixels:end] + png[start:pixels] + png[end:])
    assert image_shape(file) == st.read_image(file).shape[:2] == (3, 2)


def test_reading_leaves_the_warning_filters_alone(tmp_path, monkeypatch):
    Image.new("RGB", (12, 12)).save(tmp_path / "a.png")
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    warnings.simplefilter("error")
    with open_image(tmp_path / "a.png"):
        warnings.filterwarnings("ignore", "added while another thread reads")
        filters = list(warnings.filters)
    assert warnings.filters == filters
    assert st.read_image(tmp_path / "a.png").shape == (12, 12, 3)


def test_heic_opens():
    path = Path(__file__).with_name("halves.heic")
    pixels = st.read_image(path)
    assert pixels.shape[:2] == image_shape(path) == (64, 32)
    assert difference(pixels[:30], (255, 0, 0)) < 9
    assert difference(pixels[34:], (0, 0, 255)) < 9


def test_scenes_of_a_large_picture_share_its_pixels_until_it_changes(tmp_path):
    Image.new("RGB", (1500, 1000), "red").save(path := tmp_path / "large.bmp")
    first = st.Scene(path).image
    assert st.Scene(path).image is first and st.Scene(first).image is first
    Image.new("RGB", (1500, 1000), "blue").save(path)
    assert st.Scene(path).image[0, 0].tolist() == [0, 0, 255]
    own = first.copy()
    scene, own[:] = st.Scene(own), 0
    assert np.array_equal(scene.image, first)

import numpy as np
import pytest
import tifffile
from hypothesis import given, settings
from hypothesis import strategies as some
from imagecodecs import png_encode
from PIL import Image, ImageOps

import scenetree as st
from scenetree.images.reading import image_layout, image_shape, read_values
from scenetree.scene import FileError

ROWS, COLUMNS = np.mgrid[:24, :40]
THING = (abs(ROWS - 12) < 5) & (abs(COLUMNS - 20) < 5)
BAND = 300 + COLUMNS + 2500 * THING


def stands_out(pixels):
    return np.abs(pixels[THING].mean(0) - pixels[~THING].mean(0)).max() > 150


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    kind=some.sampled_from(["u1", "u2", "i2", "u4", "i4", "f2", "f4", "f8"]),
    bands=some.integers(2, 6),
    planar=some.booleans(),
    compression=some.sampled_from([None, "lzw", "zlib", "zstd"]),
    byteorder=some.sampled_from("<>"),
    tile=some.sampled_from([None, (16, 16)]),
)
def test_bands_come_back_as_stored(tmp_path_factory, kind, bands, planar, **options):
    path = tmp_path_factory.mktemp("bands") / "a.tif"
    values = np.dstack([BAND // 12 + at for at in range(bands)]).astype(kind)
    stored, config = (np.moveaxis(values, 2, 0), "separate") if planar else (values, "contig")
    tifffile.imwrite(path, stored, photometric="minisblack", planarconfig=config, **options)
    assert read_values(path).dtype == kind
    assert np.array_equal(read_values(path), values)
    assert image_shape(path) == THING.shape
    assert len(image_layout(path).names) == bands
    assert stands_out(st.read_image(path))


def test_twelve_bit_colour_keeps_its_balance(tmp_path):
    values = np.dstack([4000 * THING, 2000 * THING, 0 * THING]).astype(np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", values, photometric="rgb")
    (tmp_path / "a.png").write_bytes(png_encode(values))
    for name in ("a.tif", "a.png"):
        assert st.read_image(tmp_path / name)[12, 20].tolist() == [255, 128, 0]
        assert np.array_equal(read_values(tmp_path / name), values)


def test_an_array_that_was_saved_without_its_axes_is_read_as_bands(tmp_path):
    values = np.dstack([BAND] * 5).astype(np.uint16)
    tifffile.imwrite(tmp_path / "a.tif", values)
    assert np.array_equal(read_values(tmp_path / "a.tif"), values)


@pytest.mark.parametrize(
    ("kind", "no_data"), [("f4", "-3.40282e38"), ("f4", "nan"), ("i2", "-9999"), ("u2", "65535")]
)
def test_no_data_is_black_and_does_not_flatten_the_rest(tmp_path, kind, no_data):
    values = np.where(COLUMNS < 4, float(no_data), 100 + 30 * THING).astype(kind)
    tifffile.imwrite(tmp_path / "a.tif", values, extratags=[(42113, "s", 0, no_data, True)])
    assert np.array_equal(st.read_image(tmp_path / "a.tif")[..., 0], 255 * THING)


def test_a_hot_pixel_does_not_darken_the_rest(tmp_path):
    values = np.tile(BAND, (3, 3)).astype(np.uint16)
    values[0, 0] = 65535
    tifffile.imwrite(tmp_path / "a.tif", values)
    assert st.read_image(tmp_path / "a.tif")[12, 20, 0] > 100


@pytest.mark.parametrize("options", [{"imagej": True}, {"ome": True, "compression": "zlib"}])
def test_a_stack_shows_all_channels_of_its_first_plane_and_says_so(tmp_path, options):
    stack = np.random.default_rng(0).integers(0, 9, (2, 3, 2, *THING.shape), np.uint16)
    stack[0, 0] = [300 * (ROWS < 2), 300 * THING]
    tifffile.imwrite(tmp_path / "a.tif", stack, metadata={"axes": "TZCYX"}, **options)
    pixels = st.read_image(tmp_path / "a.tif")
    assert (pixels[0, 0].tolist(), pixels[12, 20].tolist()) == ([0, 255, 0], [255, 0, 255])
    assert image_layout(tmp_path / "a.tif").plane == "Time point 1 of 2, slice 1 of 3"
    assert np.array_equal(read_values(tmp_path / "a.tif"), np.dstack(stack[0, 0]))


def test_channels_have_the_names_and_colours_of_their_file(tmp_path):
    channels = np.stack([BAND, BAND]).astype(np.uint16)
    ome = {"Name": ["DAPI", "actin"], "Color": [0xFFFF, -16776961]}
    tifffile.imwrite(tmp_path / "a.ome.tif", channels, metadata={"axes": "CYX", "Channel": ome})
    tables = [np.outer(color, np.arange(256)).astype(np.uint8) for color in ((0, 0, 1), (1, 0, 0))]
    imagej = {"axes": "CYX", "LUTs": tables, "Labels": ["DAPI", "actin"]}
    tifffile.imwrite(tmp_path / "b.tif", channels, imagej=True, metadata=imagej)
    for name in ("a.ome.tif", "b.tif"):
        layout = image_layout(tmp_path / name)
        assert (layout.names, layout.colors) == (("DAPI", "actin"), ("#0000ff", "#ff0000"))
        assert layout.plane == ""


def test_each_file_of_an_ome_set_shows_its_own_plane(tmp_path):
    planes = "".join(
        f'<TiffData FirstZ="{z}" PlaneCount="1"><UUID FileName="{z}.tif">u{z}</UUID></TiffData>'
        for z in range(2)
    )
    for z in range(2):
        header = (
            f'<?xml version="1.0"?><OME xmlns="x" UUID="u{z}"><Image><Pixels Type="uint16" '
            'DimensionOrder="XYZCT" SizeX="40" SizeY="24" SizeZ="2" SizeC="1" SizeT="1">'
            f"{planes}</Pixels></Image></OME>"
        )
        values = (BAND + z).astype(np.uint16)
        tifffile.imwrite(tmp_path / f"{z}.tif", values, description=header, metadata=None)
    assert np.array_equal(read_values(tmp_path / "1.tif"), BAND + 1)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_turns_as_in_other_formats(tmp_path, orientation):
    values = np.arange(6, dtype=np.uint8).reshape(2, 3)
    tifffile.imwrite(tmp_path / "a.tif", values, extratags=[(274, "H", 1, orientation, True)])
    image = Image.fromarray(values)
    image.getexif()[274] = orientation
    assert np.array_equal(read_values(tmp_path / "a.tif"), ImageOps.exif_transpose(image))
    assert image_shape(tmp_path / "a.tif") == read_values(tmp_path / "a.tif").shape


def test_a_fourth_band_is_opacity_only_if_the_file_says_so(tmp_path):
    values = np.zeros((8, 8, 4), np.uint8)
    for extra, shown in (("unassalpha", 255), ("unspecified", 0)):
        tifffile.imwrite(tmp_path / "a.tif", values, photometric="rgb", extrasamples=[extra])
        assert (st.read_image(tmp_path / "a.tif") == shown).all()


def test_near_infrared_that_is_called_opacity_hides_nothing(tmp_path):
    values = np.random.default_rng(0).integers(0, 256, (8, 8, 4), np.uint8)
    tifffile.imwrite(tmp_path / "a.tif", values, photometric="rgb", extrasamples=["unassalpha"])
    assert np.array_equal(st.read_image(tmp_path / "a.tif"), values[..., :3])


def test_an_array_of_two_planes_is_two_channels(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", np.stack([0 * BAND, BAND]).astype("u2"))
    assert st.read_image(tmp_path / "a.tif")[12, 20, 0] > 200


def test_a_negative_is_shown_as_one(tmp_path):
    for kind, values in (("u1", 255 * THING), ("u2", BAND)):
        tifffile.imwrite(tmp_path / "a.tif", values.astype(kind), photometric="miniswhite")
        assert st.read_image(tmp_path / "a.tif")[12, 20, 0] < 9


@pytest.mark.parametrize("compression", [None, "lzw"])
@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
def test_a_damaged_file_is_read_or_named(tmp_path, compression):
    path, random = tmp_path / "a.tif", np.random.default_rng(0)
    channels = np.stack([BAND, BAND]).astype(np.uint16)
    tifffile.imwrite(path, channels[0], compression=compression)
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(FileError, match=r"a\.tif"):
        st.read_image(path)
    tifffile.imwrite(path, channels, imagej=True, compression=compression)
    whole = np.frombuffer(path.read_bytes(), np.uint8)
    for _ in range(60):
        damaged = whole.copy()
        damaged[random.integers(4, 300, 2)] = random.integers(0, 256, 2)
        path.write_bytes(damaged)
        try:
            assert st.read_image(path).shape == (*image_shape(path), 3)
        except st.SceneError as error:
            assert "a.tif" in str(error)

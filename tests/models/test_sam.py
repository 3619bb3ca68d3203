import numpy as np
import pytest
from PIL import Image

from scenetree._support.errors import SceneError
from scenetree.models.pixels import network_input
from scenetree.models.sam import INPUT_SIDE, INSIDE, Encoding, decode, encode
from scenetree.models.weights import SAM
from tests.models.still_life import IMAGE, encoding

pytestmark = pytest.mark.slow


def test_a_stored_encoding_gives_the_same_answers(tmp_path):
    np.savez(tmp_path / "encoding.npz", **encoding().to_arrays())
    with np.load(tmp_path / "encoding.npz") as arrays:
        stored = Encoding.from_arrays(arrays)
    assert (stored.shape, stored.window) == ((240, 360), (0, 0, 240, 360))
    answers = [decode(each, [(130, 270)], [INSIDE])[0] for each in (stored, encoding())]
    assert np.array_equal(*answers)


@pytest.mark.parametrize("change", [{"version": np.array("old")}, {"fine": np.zeros(3)}])
def test_stale_or_damaged_arrays_are_refused(change):
    with pytest.raises(SceneError, match="encoding"):
        Encoding.from_arrays(encoding().to_arrays() | change)


@pytest.mark.parametrize("window", [(0, 0, 241, 360), (5, 5, 5, 9), (-1, 0, 9, 9)])
def test_a_window_lies_in_the_image(window):
    with pytest.raises(SceneError, match="not a part of"):
        encode(IMAGE, window)


@pytest.mark.parametrize(
    ("image", "window", "message"),
    [("a.jpg", None, "read_image"), (IMAGE, (0, 0, 9), "A box"), (IMAGE, ((0, 0), 9, 9), "A box")],
)
def test_what_is_no_array_or_no_box_is_refused(image, window, message):
    with pytest.raises(SceneError, match=message):
        encode(image, window)


def test_the_encoder_in_8_bits_gives_nearly_the_exact_maps():
    pixels = network_input(IMAGE, (INPUT_SIDE, INPUT_SIDE), Image.Resampling.BILINEAR)
    rounded = encoding().features
    exact = SAM.session("sam_encoder").run(list(rounded), {"pixels": pixels})
    for one, other in zip(exact, rounded.values(), strict=True):
        assert np.corrcoef(one.ravel(), other.ravel())[0, 1] > 0.98

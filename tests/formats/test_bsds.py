import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as some
from scipy.io import savemat

import scenetree as st
from scenetree.formats.bsds import read_bsds

LABELS = np.array([[1, 1, 2], [3, 3, 3]], np.uint16)


def cells(*segmentations):
    return np.array([{"Segmentation": each, "Boundaries": each > 9} for each in segmentations])


def test_each_person_gives_a_scene(tmp_path):
    savemat(tmp_path / "a.mat", {"groundTruth": cells(LABELS, LABELS * 0.0)})
    first, second = read_bsds(tmp_path / "a.mat")
    assert [region.extent.area for region in first.regions] == [1, 2, 3]
    assert second.regions[0].mask.all()


@pytest.mark.parametrize(
    ("variables", "complaint"),
    [
        ({"other": LABELS}, "no array named groundTruth"),
        ({"groundTruth": LABELS}, "struct with Boundaries"),
        ({"groundTruth": cells(LABELS, LABELS.T)}, "one size"),
        ({"groundTruth": cells(LABELS / 2)}, "fractions"),
        ({"groundTruth": cells(LABELS * np.nan)}, "finite"),
        (None, "damaged"),
    ],
)
def test_a_bad_file_is_named(tmp_path, variables, complaint):
    path = tmp_path / "a.mat"
    savemat(path, variables or {"groundTruth": cells(LABELS)})
    if variables is None:
        path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(st.SceneError, match=rf"a\.mat.*{complaint}"):
        read_bsds(path)


@settings(max_examples=300)
@given(some.integers(0, 1000), some.integers(0, 255))
def test_damage_gives_scenes_or_a_refusal(tmp_path_factory, at, value):
    path = tmp_path_factory.getbasetemp() / "damaged.mat"
    savemat(path, {"groundTruth": cells(LABELS, LABELS)})
    content = bytearray(path.read_bytes())
    content[128 + at % (len(content) - 128)] = value
    path.write_bytes(content)
    try:
        assert all(scene.shape == (2, 3) for scene in read_bsds(path))
    except st.SceneError as error:
        assert "damaged.mat" in str(error)

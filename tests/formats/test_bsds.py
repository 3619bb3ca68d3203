from unittest.mock import Mock

import numpy as np
import pytest
from scipy.io import savemat

import scenetree as st
from scenetree.formats import bsds
from scenetree.formats.bsds import read_annotations

LABELS = np.array([[1, 1, 2], [3, 3, 3]], np.uint16)


def cells(*segmentations):
    return np.array([{"Segmentation": each, "Boundaries": each > 9} for each in segmentations])


def test_each_person_gives_a_scene_from_one_reading(tmp_path, monkeypatch):
    reader = Mock(wraps=read_annotations)
    monkeypatch.setattr(bsds, "read_annotations", reader)
    savemat(tmp_path / "a.mat", {"groundTruth": cells(LABELS, LABELS * 0.0)})
    first, second = st.formats.read(tmp_path / "a.mat")
    assert [region.extent.area for region in first.regions] == [1, 2, 3]
    assert second.regions[0].mask.all()
    assert reader.call_count == 1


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
        read_annotations(path)

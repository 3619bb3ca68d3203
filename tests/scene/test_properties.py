import numpy as np
import pandas
import pytest
import tifffile
from hypothesis import given
from hypothesis import strategies as some
from skimage.measure import regionprops_table

import scenetree as st
from scenetree.scene import SceneWarning, measures

ROWS, COLUMNS = np.indices((30, 40))
VALUES = (1000 * ROWS + COLUMNS).astype(np.uint16)
SHAPES = ["perimeter", "centroid", "bbox", "solidity"]
INTENSITIES = ["intensity_mean", "centroid_weighted"]


def cells(scene):
    """Two discs that overlap, a part of one, and a region without pixels."""
    far = scene.add("cell", np.hypot(ROWS - 15, COLUMNS - 15) < 10)
    scene.add("nucleus", np.hypot(ROWS - 13, COLUMNS - 12) < 4, parent=far)
    scene.add("cell", np.hypot(ROWS - 15, COLUMNS - 26) < 8)
    scene.add("nothing")
    return scene


@pytest.mark.parametrize("masks", [None, "visible", "full"])
@pytest.mark.parametrize("values", [VALUES, np.dstack([VALUES, VALUES // 2, VALUES // 3])])
def test_each_region_has_scikit_images_values(values, masks):
    scene = cells(st.Scene(values))
    table = scene.to_dataframe(SHAPES + INTENSITIES, masks=masks)
    for region in map(scene.__getitem__, (1, 2, 3)):
        for names, usual in ((SHAPES, "full"), (INTENSITIES, "visible")):
            mask = region.mask if (masks or usual) == "full" else region.visible_mask
            for column, (value,) in regionprops_table(mask.astype(int), values, names).items():
                assert table.loc[region.id, column] == pytest.approx(value)
    assert np.isnan(table.perimeter[4])
    pandas.testing.assert_frame_equal(table[scene.to_dataframe().columns], scene.to_dataframe())


@given(some.integers(0, 2**32))
def test_what_is_measured_on_runs_is_what_scikit_image_gives(seed):
    random = np.random.default_rng(seed)
    shape, channels = random.integers(1, 12, 2), [[], [3]][random.integers(2)]
    values = random.integers(0, 250, (*shape, *channels)).astype(random.choice(["u1", "u2", "f4"]))
    mask = random.random(shape) < random.uniform(0, 1.2)
    mask[*random.integers(shape)] = True
    spacing = [None, (0.5, 0.5), (2.0, 0.3)][random.integers(3)]
    names = sorted(measures.NAMES - ({"perimeter"} if spacing == (2.0, 0.3) else set()))
    (scene := st.Scene(values)).add("cell", mask)
    table = scene.to_dataframe(names, spacing=spacing)
    expected = regionprops_table(mask.astype(int), values, names, spacing=spacing)
    assert list(table.columns[-len(expected) :]) == list(expected)
    for column, (value,) in expected.items():
        assert table.loc[1, column] == pytest.approx(value, rel=1e-5, abs=1e-5), column


def test_functions_spacing_and_a_scene_without_regions():
    def brightest(mask, values):
        return values[mask].max()

    table = cells(st.Scene(VALUES)).to_dataframe(["area", brightest], spacing=0.5)
    assert table.loc[2, ["area", "brightest"]].tolist() == [45 / 4, 16_014]
    assert "centroid-1" in st.Scene(VALUES).to_dataframe("centroid")


def test_bad_requests_are_named():
    scene = cells(st.Scene(shape=VALUES.shape))
    for words, options in {
        "'roundness' is not": {"properties": "roundness"},
        "7 is not": {"properties": 7},
        "needs a picture": {"properties": "intensity_max"},
        "one name": {"properties": [lambda mask: 1, lambda mask: 2]},
        "masks is": {"masks": "hidden"},
        "spacing is": {"spacing": (1, 0)},
    }.items():
        with pytest.raises(st.SceneError, match=words):
            scene.to_dataframe(**options)


def test_a_folder_is_measured_on_its_stored_values_past_a_missing_photo(tmp_path):
    for number in (1, 2):
        tifffile.imwrite(tmp_path / f"{number}.tif", VALUES * number)
    data = st.Dataset(tmp_path)
    expected = [cells(scene).to_dataframe("intensity_max").intensity_max for scene in data]
    table = data.to_dataframe("intensity_max")
    assert np.array_equal(table.intensity_max, np.concatenate(expected), equal_nan=True)
    assert table.intensity_max.max() == 2 * 24_019
    pandas.testing.assert_frame_equal(table.iloc[:, :-1], data.regions)
    (tmp_path / "1.tif").unlink()
    with pytest.warns(SceneWarning, match="1 image not measured.*1.tif"):
        assert data.to_dataframe("intensity_max").intensity_max.count() == 3

import numpy as np
import pandas
import pytest
from PIL import Image
from scipy.spatial import KDTree

import scenetree as st
from scenetree.widgets.dataset.map import RegionMap

pytestmark = pytest.mark.slow


def fruit(folder):
    """In each of two photos, ten red discs and ten yellow bars, all named "fruit"."""
    rng, (rows, columns) = np.random.default_rng(0), np.indices((60, 300))
    labels = np.zeros((60, 300), int)
    for at in range(10):
        labels[np.hypot(rows - 15, columns - 15 - 30 * at) < rng.uniform(8, 11)] = 1 + at
        labels[(abs(rows - 45) < rng.uniform(3, 5)) & (abs(columns - 15 - 30 * at) < 12)] = 11 + at
    folder.mkdir(exist_ok=True)
    for name in ("a.png", "b.png"):
        pixels = np.array([(60, 90, 60), (200, 30, 30), (220, 200, 40)])[(labels + 9) // 10]
        noisy = pixels + rng.integers(30, size=pixels.shape)
        Image.fromarray(noisy.astype(np.uint8)).save(folder / name)
        scene = st.Dataset(folder)[name]
        scene.replace(st.Scene.from_labels(labels, names="fruit"))
        scene.save()
    return st.Dataset(folder)


def test_like_regions_are_neighbours_and_a_lasso_renames_them(tmp_path, monkeypatch):
    monkeypatch.setenv("SCENETREE_MODELS", str(tmp_path / "no weights"))
    data = fruit(tmp_path)
    data[0].add("no pixels")
    view = data.map()
    places, is_disc = view.regions[["x", "y"]].to_numpy(), (view.regions.id <= 10).to_numpy()
    assert (is_disc[KDTree(places).query(places, 5)[1]] == is_disc[:, None]).all()
    assert "1 more have nothing" in view._status.value

    view.dots.selected = np.flatnonzero(is_disc)
    view.dots.selected = []  # As the page reports once the lasso is wiped.
    report = view.gallery.rename(" apple ", except_for=[0])
    assert (report.images, report.regions) == (2, 19)
    assert len(data.find("apple").query("id <= 10")) == (view.regions.name == "apple").sum() == 19
    image, id = data.find("apple")[["image", "id"]].iloc[0]
    data[image].rename(id, "pear")
    assert view.gallery.undo_rename().regions == 18
    assert data.regions.name.value_counts().to_dict() == {"fruit": 39, "pear": 1, "no pixels": 1}
    with pytest.raises(st.SceneError, match="a name"):
        view.gallery.rename(" ")


def test_a_map_of_ones_own_numbers_or_of_few_regions(tmp_path):
    data = fruit(tmp_path)
    view = data.map(by=["area", "left"])
    assert view.regions.x.corr(view.regions.area) == pytest.approx(1)
    assert len(data.map(by=np.ones((40, 5))).regions) == 40
    for count in (0, 1, 3):
        view = data.map(data.regions[:count])
        assert len(view.dots.x) == count and view.still().width
    for by in ("colour", ["name"], np.ones((3, 3))):
        with pytest.raises(st.SceneError, match="by is"):
            data.map(by=by)


def test_the_page_gets_few_dots_and_a_lasso_all_their_regions(tmp_path):
    rng = np.random.default_rng(0)
    rows = pandas.DataFrame({"image": "a.png", "id": range(50_000), "name": [*"abcde"] * 10_000})
    view = RegionMap(st.Dataset(tmp_path).folder, rows, rng.normal(size=(50_000, 2)))
    assert 1500 < len(view.dots.x) <= 2500
    view.dots.selected = np.flatnonzero(view.dots.x < 0.5)
    assert (view.regions.x < 0.47).sum() < len(view.selected) < (view.regions.x < 0.53).sum()
    view.select(np.hypot(view.regions.x - 0.5, view.regions.y - 0.5) < 0.01)
    view._zoom_in.click()
    assert (np.array(view.dots.opacities) == 1).sum() == len(view.selected) > 100

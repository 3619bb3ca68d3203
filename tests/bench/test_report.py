import json

import numpy as np
import pytest

import scenetree as st
from scenetree.bench import Report, evaluate
from scenetree.bench.boundaries import measures
from tests.bench.scenes import box, car_scene, save_folders


@pytest.fixture
def report(tmp_path):
    return evaluate(*save_folders(tmp_path, 4), name="<b>mine")


def test_ods_lies_between_thresholds_and_ap_is_0_outside_the_curve():
    precision, recall = np.array([0.2, 0.8]), np.array([0.8, 0.2])
    best = measures.best_point(np.array([0.4, 0.6]), precision, recall)
    assert (best["ods"], best["threshold"]) == pytest.approx((0.5, 0.5), abs=0.002)
    assert measures.average_precision(precision, recall) == pytest.approx(0.61 * 0.5)


def test_ois_gives_each_image_its_own_threshold():
    true, false = box(0, 50, 120, 51), box(0, 90, 120, 91)
    report = evaluate([0.9 * true + 0.6 * false, 0.4 * true + 0.1 * false], [[true], [true]])
    assert (report.ods, report.ois) == pytest.approx((0.8, 1))


def test_a_subset_scores_as_if_evaluated_alone(report):
    alone = evaluate([car_scene(0).ucm(), car_scene(6).ucm()], [car_scene(0), car_scene(3)])
    for which in ("car[03]", ["car3", "car0"], lambda name: name[-1] in "03"):
        assert report.subset(which).scores == alone.scores
    assert report.images.loc["car3", "f"] == report.subset("car3").ods
    for which in ("bus*", ["car0", "bus"]):
        with pytest.raises(st.SceneError):
            report.subset(which)


def test_bootstrap_is_seeded_and_paired(report):
    intervals = report.bootstrap(50)
    assert intervals.equals(report.bootstrap(50))
    assert intervals.loc["ods", "low"] < report.ods < intervals.loc["ods", "high"]
    reordered = Report(report.records[::-1], report.settings, "reordered", [])
    assert not report.bootstrap(50, against=reordered).to_numpy().any()
    with pytest.raises(st.SceneError, match="same images"):
        report.bootstrap(against=report.subset("car0"))


def test_a_saved_report_is_the_same_and_still_has_residuals(report, tmp_path):
    report.save(tmp_path / "report.json")
    loaded = Report.load(tmp_path / "report.json")
    assert loaded.summary() == report.summary() and loaded.curve.equals(report.curve)
    assert loaded.residual("car3").png() == report.residual("car3").png()
    assert "<b>mine" not in loaded._repr_html_()


def test_only_a_report_is_overwritten(report, tmp_path):
    path = tmp_path / "notes.json"
    path.write_text("[1]")
    with pytest.raises(st.SceneError, match="not overwritten"):
        report.save(path)
    assert path.read_text() == "[1]"


@pytest.mark.parametrize(
    "damage",
    [
        lambda saved: saved.update(version=2),
        lambda saved: saved.update(scores=[]),
        lambda saved: saved["scores"][0]["matched"].pop(),
        lambda saved: saved["settings"].update(thresholds=5),
    ],
)
def test_a_damaged_report_is_named(report, tmp_path, damage):
    path = tmp_path / "report.json"
    report.save(path)
    damage(saved := json.loads(path.read_text()))
    path.write_text(json.dumps(saved))
    with pytest.raises(st.SceneError, match=r"report\.json"):
        Report.load(path)


def test_the_residual_tells_missed_from_extra_from_misranked():
    truth = car_scene()
    levels = truth.boundary_levels()
    strength = 0.5 * (levels == 1) + 0.8 * box(110, 10, 111, 60)
    residual = evaluate([strength], [truth]).residual(0, 0.3)
    assert np.nansum(residual.extra) == pytest.approx(0.8 * 50)
    assert set(levels[~np.isnan(residual.missed)]) == {2, 3}
    assert np.nanmin(residual.misranked) == np.nanmax(residual.misranked) == 0.5
    red, green, _, _ = residual.picture().getpixel((30, 110))
    assert red > green

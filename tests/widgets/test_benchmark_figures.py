import re
from html import unescape

import numpy as np
import pytest

from scenetree import SceneError
from scenetree.bench import Report, compare, evaluate, figure_ground, simulate
from tests.bench.scenes import SHAPE, car_scene
from tests.names import AWKWARD_NAMES
from tests.tutorials import execute

TRUTHS = [car_scene(shift, f"<car {shift}>") for shift in range(3)]


def test_figures_follow_what_the_reports_have():
    tree = evaluate([car_scene()] * 3, TRUTHS)
    flat = evaluate([[car_scene().render()]] * 3, [[truth.render()] for truth in TRUTHS])
    nothing = evaluate([np.zeros(SHAPE)] * 3, TRUTHS)
    assert list(flat.plot().figures) == ["precision_recall"]
    figures = tree.plot(flat, nothing).figures
    assert list(figures) == ["precision_recall", "recovery", "strength"]
    level_1 = next(mark for mark in figures["recovery"].marks if mark.labels)
    assert np.array_equal(level_1.y, [*tree.curve["level 1"], 0])


def test_the_explorer_follows_its_controls(tmp_path):
    tree = evaluate([car_scene()] * 3, TRUTHS)
    lists = evaluate([[car_scene().render(level) for level in (3, 1)]] * 3, TRUTHS)
    tree.save(tmp_path / "report.json")
    explorer = tree.explore(lists, Report.load(tmp_path / "report.json"))
    explorer.image.value, explorer.threshold.value = "<car 2>", 0.9
    assert (explorer.residual.name, explorer.residual.threshold) == ("<car 2>", 0.9)
    assert explorer.dots.x[2] == explorer.residual.recall
    explorer.method.value = 1
    assert (explorer.residual.name, explorer.residual.threshold) == ("<car 2>", 1)
    explorer.method.value = 2
    assert explorer.residual is None


def test_the_method_menu_lands_on_the_best_threshold():
    truth = car_scene()
    outlines, noise = truth.ucm() > 0, np.zeros(SHAPE)
    noise[::4] = 1
    reports = [evaluate([np.maximum(0.9 * outlines, n * noise)], [truth]) for n in (0.2, 0.6)]
    # The ODS's threshold is interpolated, and may be nearest to a step that is far worse.
    reports[1].scores["threshold"] = 0.6
    explorer = reports[0].explore(reports[1])
    explorer.method.value = 1
    assert explorer.threshold.value == pytest.approx(0.61)
    assert explorer.residual.precision == reports[1].residual(0).precision > 0.8


def test_methods_are_told_apart_under_the_curves():
    reports = [evaluate(lambda _: car_scene(), TRUTHS, images=[np.zeros(SHAPE)] * 3)] * 4
    figure = reports[0].plot(*reports[1:]).figures["precision_recall"]
    legend, curves = figure.marks[-1], [mark for mark in figure.marks if mark.labels]
    assert [text.split("  ")[1] for text in legend.text] == [f"predictions ({n})" for n in "1234"]
    assert (legend.y < 0).all() and reports[0].name == "predictions"
    styles = {(curve.line_style, curve.stroke_width) for curve in curves}
    assert len(styles) == 4 and "dotted" not in dict(styles)


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_names_stay_text(name):
    scene = car_scene()
    scene.rename(scene.regions[0], name)
    report = evaluate({name: scene}, {name: scene}, name=name)
    shown = [report, report.residual(name), compare(scene, scene)]
    for page in [*(each._repr_html_() for each in shown), report.explore()._caption.value]:
        assert name in unescape(re.sub("<[^>]*>", "", page)) and "tex2jax_ignore" in page


def test_a_name_cannot_steer_a_terminal():
    report = evaluate([car_scene()], TRUTHS[:1], name="a\x1b[2J\nb")
    assert repr(report).startswith(r"a\x1b[2J\nb: 1 image")


def test_bad_arguments_are_named():
    report, scene = evaluate(TRUTHS, TRUTHS), TRUTHS[0]
    for words, call in {
        "second": lambda: compare(scene, "b.json"),
        "truth": lambda: figure_ground(scene, scene.depth_map()),
        "tolerance": lambda: evaluate(TRUTHS, TRUTHS, tolerance=None),
        "hierarchy": lambda: simulate(scene.render() > 0, scene.render()),
        "against": lambda: report.bootstrap(against="other"),
        "Only reports": lambda: report.explore([report]),
        "number 0.5": lambda: report.residual(0.5),
    }.items():
        with pytest.raises(SceneError, match=words):
            call()


@pytest.mark.slow
def test_the_tutorial_runs_and_draws_both_figures(tmp_path):
    cells = execute(3, tmp_path)
    shown = {cell.source: cell.outputs[-1].data for cell in cells if cell.get("outputs")}
    assert "application/vnd.jupyter.widget-view+json" in shown["built_in.plot(mine)"]
    assert "image/png" in shown['mine.residual("street 0")']["text/html"]

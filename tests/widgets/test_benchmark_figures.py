from pathlib import Path

import nbformat
import numpy as np
from nbclient import NotebookClient

from scenetree.bench import Report, evaluate
from tests.bench.scenes import SHAPE, car_scene

TRUTHS = [car_scene(shift, f"<car {shift}>") for shift in range(3)]


def test_figures_follow_what_the_reports_have():
    tree = evaluate([car_scene()] * 3, TRUTHS)
    flat = evaluate([[car_scene().render()]] * 3, [[truth.render()] for truth in TRUTHS])
    nothing = evaluate([np.zeros(SHAPE)] * 3, TRUTHS)
    assert list(flat.plot().figures) == ["precision_recall"]
    figures = tree.plot(flat, nothing).figures
    assert list(figures) == ["precision_recall", "recovery", "strength"]
    level_1 = next(mark for mark in figures["recovery"].marks if mark.display_legend)
    assert np.array_equal(level_1.y, tree.curve["level 1"])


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


def test_the_tutorial_runs_and_draws_both_figures(tmp_path):
    (path,) = (Path(__file__).parents[2] / "notebooks").glob("03-*.ipynb")
    notebook = nbformat.read(path, 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    shown = {cell.source: cell.outputs[-1].data for cell in notebook.cells if cell.get("outputs")}
    assert "application/vnd.jupyter.widget-view+json" in shown["built_in.plot(mine)"]
    assert "image/png" in shown['mine.residual("street 0")']

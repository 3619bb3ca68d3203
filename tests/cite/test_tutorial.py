from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from scenetree.widgets.cite.elg_playground import ELGPlayground

LESSON = """
import math

seen = airport.interpret(synthetic.draw("airports", seed=0).image)
[truck] = seen.find("fuel truck")
planes = seen.find("plane")
plane = min(planes, key=lambda node: math.dist(node.outline.center, truck.outline.center))
seen.teach([plane, truck], "refuel")
"""


@pytest.mark.slow
def test_the_tutorial_runs_and_its_exercise_works(tmp_path):
    (path,) = (Path(__file__).parents[2] / "notebooks").glob("04-*.ipynb")
    notebook = nbformat.read(path, 4)
    assert not any(cell.get("outputs") for cell in notebook.cells)
    check = next(cell for cell in notebook.cells if cell.source.startswith("unseen ="))
    notebook.cells += map(nbformat.v4.new_code_cell, (LESSON, check.source))
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    assert check.outputs[0].text.startswith("Teach refuel")
    assert notebook.cells[-1].outputs[0].text.startswith("It sees the refuelling")
    trees = next(cell for cell in notebook.cells if "resegmentation=False" in cell.source)
    _, without, resegmented = "".join(output.text for output in trees.outputs).split("World")
    assert "oak" in resegmented and "trunk" in resegmented and "trunk" not in without


def test_the_playground_grows_and_splits_boxes():
    playground = ELGPlayground()
    playground.add(0.2, 0.4)
    playground.add(0.8, 0.6)
    assert "positive boxes: 1" in playground.summary.value
    playground.add(0.5, 0.5, positive=False)
    assert "positive boxes: 2 · negative boxes: 1" in playground.summary.value

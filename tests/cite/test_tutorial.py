import pytest

from scenetree.widgets.cite.elg_playground import ELGPlayground
from tests.tutorials import code_of, execute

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
    check = next(code for code in code_of(4) if code.startswith("unseen ="))
    cells = execute(4, tmp_path, LESSON, check)
    before, after = (cell.outputs[0].text for cell in cells if cell.source == check)
    assert before.startswith("Teach refuel") and after.startswith("It sees the refuelling")
    trees = next(cell for cell in cells if "resegmentation=False" in cell.source)
    _, without, resegmented = "".join(output.text for output in trees.outputs).split("World")
    assert "oak" in resegmented and "trunk" in resegmented and "trunk" not in without


def test_the_playground_grows_and_splits_boxes():
    playground = ELGPlayground()
    playground.add(0.2, 0.4)
    playground.add(0.8, 0.6)
    assert "positive boxes: 1" in playground.summary.value
    playground.add(0.5, 0.5, positive=False)
    assert "positive boxes: 2 · negative boxes: 1" in playground.summary.value

import itertools

import numpy as np
import pytest

from scenetree.cite import KnowledgeBase
from scenetree.samples import synthetic
from scenetree.widgets.cite.charts import ProfileWindow
from tests.cite.blocks import BLUE, GREEN, RED, knowing, outline, scene_of, stack

PEN = stack("<b>tool</b> > pen @ side", ("cap", RED), ("body", BLUE))


def test_the_weight_window_shows_figure_10(taught):
    knowledge = taught("botanist")
    coarse = knowledge["Norfolk pine"].segmenters[0].name
    weights = knowledge.interpret(synthetic.draw("botanist", 2), segmenter=coarse).show().weights
    assert "oak [" in weights.key.value and "foliage of oak [" in weights.key.value
    oak, rival = weights.curves[:2]
    cut = weights.cuts.x[0]
    assert oak.y[oak.x < cut][-1] > 0.9, "relaxation favours the oak"
    assert oak.y[oak.x >= cut].min() < 0.6 and rival.y.max() > 0.3, "the contest opens again"
    assert oak.y[-1] > 0.95 and rival.y[-1] < 0.05
    assert any(len(curve.x) and curve.x[0] > cut for curve in weights.curves), "the new parts"


@pytest.mark.slow
def test_labels_do_not_overlap_at_200_nodes(taught):
    windows = taught("office").interpret(synthetic.draw("office", 3)).show()
    for scene in synthetic.lessons("streets", examples=1) + synthetic.lessons("airports")[:2]:
        windows.result.knowledge.learn(scene)
    windows.graph.rivals = windows.graph.all_links = True
    windows.result.run()
    pills = list(windows.graph.pills.values())
    assert len(pills) >= 200 and windows.graph.size[0] < 1200 and windows.graph.size[1] < 1200
    assert not any(one.overlaps(other) for one, other in itertools.combinations(pills, 2))


def test_a_whole_of_hundreds_of_regions_wraps_to_fit_a_canvas():
    colors = np.random.default_rng(0).integers(0, 4, (16, 16, 3), np.uint8) * 85
    result = KnowledgeBase("published").interpret(colors.repeat(14, 0).repeat(14, 1))
    assert max(len(node.members) for node in result.objects) > 200
    graph = result.show().graph
    assert graph.size[0] < 1200 and graph.size[1] < 1500
    pills = graph.pills.values()
    assert not any(one.overlaps(other) for one, other in itertools.combinations(pills, 2))


@pytest.mark.slow
def test_every_item_can_be_clicked_at_every_step_and_names_stay_text():
    scene = scene_of(PEN)
    windows = knowing(scene).interpret(scene, run=False).show()
    while step := windows.result.step():
        if step.operator in ("segmentation", "unary matching", "taxonomy levels"):
            for pill in list(windows.graph.pills.values()):
                windows.graph.click(pill.x + 5, pill.y + 5)
                assert "<h4>" in windows.details.value and "<b>tool" not in windows.details.value
    assert "&lt;b&gt;tool" in windows.text.value and "Stable" in windows.status.value


def test_run_takes_up_what_was_taught_from_a_cell():
    scene, knowledge = scene_of(PEN), KnowledgeBase("published")
    windows = knowledge.interpret(scene).show()
    knowledge.learn(scene)
    assert not windows.buttons["Run"].disabled
    windows.buttons["Run"].click()
    assert "pen[" in windows.text.value


@pytest.mark.slow
def test_buttons_edit_group_delete_and_teach():
    scene = scene_of(PEN, ("nut", GREEN, (30, 130, 60, 160)))
    result = KnowledgeBase("published").interpret(scene)
    windows = result.show()

    def press(button, name, *points):
        windows.selection.items, windows.several.value = [], True
        for point in points:
            windows.image.pills = {}
            windows.image.click(*np.multiply(point, windows.image.size[0] / 200))
        windows.name.value = name
        windows.buttons[button].click()

    cap, body, nut = (32, 32), (32, 56), (145, 45)
    press("Rename", "cap", cap)
    press("Teach", "pen", cap, body)
    assert sorted(part.name for part in result.knowledge["pen"].parts) == ["cap", "part"]
    press("Teach", "nut", nut)
    press("Reject", "", nut)
    assert not result.find("nut")
    windows.level.value = 1
    press("Group", "kit", cap, nut)
    assert "kit/pen/cap" in outline(result.to_scene())
    press("Delete", "", nut)
    assert not result.find("kit") and result.find("pen")
    windows.close()
    result.reset()
    assert "Stable" in windows.status.value


def test_the_list_of_nodes_and_the_selection_follow_each_other():
    scene = scene_of(PEN)
    windows = knowing(scene).interpret(scene).show()
    [cap], [body], listed = (
        windows.result.find("cap"),
        windows.result.find("body"),
        windows.node_list,
    )
    windows.select(cap)
    assert listed.widget.value == (cap,)
    listed.widget.value = (cap, body)
    assert windows.selection.nodes == [cap, body] and not windows.buttons["Group"].disabled


def test_no_label_hides_the_truck_that_the_tutorial_asks_for(taught):
    knowledge = taught("airports")
    knowledge.remove("refuel")
    windows = knowledge.interpret(synthetic.draw("airports", 0)).show()
    windows.level.value = 1
    [truck], image = windows.result.find("fuel truck"), windows.image
    rows, columns = np.multiply(truck.outline.boundary, image.size[0] / 512)
    assert not any(any(map(pill.holds, columns, rows)) for pill in image.pills.values())


def test_a_list_has_no_choice_while_its_options_change(taught):
    windows = taught("botanist").interpret(synthetic.draw("botanist", 2)).show()
    choice, stale = windows.weights.choice, []
    assert choice.index
    choice.observe(lambda change: stale.append(choice.index), "_options_labels")
    windows.result.reset()
    assert stale == [()]


def test_the_profile_counts_no_operator_that_never_ran(taught):
    result = taught("botanist").interpret(synthetic.draw("botanist", 2), run=False)
    result.profile["cliques"].seconds = 1.0
    profile = ProfileWindow(result)
    profile.refresh()
    assert set(profile.notes.text) == {"", "nothing to do"}

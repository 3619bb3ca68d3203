import re
from xml.etree import ElementTree

import networkx as nx
import numpy as np
import pytest

import scenetree as st
from scenetree._support.limits import MAX_LEVELS, MAX_REGIONS
from scenetree.scene import ContainmentError, LimitError, SceneWarning
from tests.names import AWKWARD_NAMES

SHAPE = (10, 12)


def box(top, left, bottom, right):
    mask = np.zeros(SHAPE, bool)
    mask[top:bottom, left:right] = True
    return mask


def names(regions):
    return [region.name for region in regions]


@pytest.fixture
def figure_2():
    """The paper's man: his shirt hides his arm, and he holds an envelope in a glove."""
    scene = st.Scene(shape=SHAPE)
    man = scene.add("man", box(0, 0, 10, 10))
    arm = scene.add("arm", box(3, 0, 7, 9), parent=man)
    scene.add("shirt", box(2, 2, 10, 7), parent=man)
    scene.add("head", box(0, 3, 3, 6), parent=man)
    forearm = scene.add("forearm", box(5, 1, 7, 9), parent=arm, virtual=True)
    scene.add("glove", box(5, 7, 7, 9), parent=forearm)
    scene.add("envelope", box(4, 8, 8, 12))
    return scene, {region.name: region for region in scene.regions}


def test_figure_2(figure_2):
    scene, r = figure_2

    def seen(row, column):
        return scene[scene.render()[row, column]].name

    assert [seen(2, 4), seen(5, 4), seen(5, 8)] == ["head", "shirt", "envelope"]
    scene.link(r["forearm"], in_front_of=r["shirt"])
    scene.link(r["glove"], in_front_of=r["envelope"])
    assert [seen(3, 4), seen(5, 4), seen(5, 8), seen(4, 8)] == ["shirt", "arm", "glove", "envelope"]
    order = [scene[layer.region].name for layer in scene.paint_order()]
    assert order == ["man", "arm", "shirt", "forearm", "head", "envelope", "glove"]

    assert (r["glove"].parent, r["glove"].level) == (r["forearm"], 3)
    assert scene.render(level=1)[5, 8] == r["man"].id
    assert scene.depth_map()[5, 4] > scene.depth_map()[3, 4] > scene.depth_map()[3, 0]
    assert np.array_equal(r["forearm"].visible_mask, r["forearm"].mask)
    levels = scene.boundary_levels()
    assert [levels[5, 0], levels[5, 4], levels[5, 8]] == [0, 2, 1]
    assert scene.ucm()[5, [0, 4, 8]].tolist() == pytest.approx([0, 2 / 3, 1])


def test_a_link_never_sends_a_region_back(figure_2):
    scene, r = figure_2
    before = scene.paint_order()
    scene.link(r["head"], in_front_of=r["arm"])
    assert scene.paint_order() == before


def test_links_to_one_target_keep_their_order(figure_2):
    scene, r = figure_2
    scene.link(r["shirt"], in_front_of=r["envelope"])
    scene.link(r["arm"], in_front_of=r["envelope"])
    order = [scene[layer.region].name for layer in scene.paint_order()]
    assert order == ["man", "head", "envelope", "arm", "glove", "shirt"]


@pytest.mark.parametrize("target", ["man", "arm", "glove", "shirt"])
def test_invalid_links_are_refused(figure_2, target):
    scene, r = figure_2
    scene.link(r["shirt"], in_front_of=r["glove"])
    with pytest.raises(st.SceneError, match="virtual link"):
        scene.link(r["arm"], in_front_of=r[target])
    assert r["arm"].link is None


def test_losing_a_link_is_said_and_undone_in_one_step(figure_2):
    scene, r = figure_2
    scene.link(r["glove"], in_front_of=r["envelope"])
    for edit in (
        lambda: scene.remove(r["envelope"]),
        lambda: scene.move(r["glove"], parent=r["envelope"], clip=True),
    ):
        with pytest.warns(SceneWarning, match="glove") as caught:
            edit()
        assert caught[0].filename == __file__
        assert r["glove"].link is None
        scene.undo()
        assert r["glove"].link is r["envelope"]


def test_containment_raises_unless_asked_to_clip_or_grow(figure_2):
    scene, r = figure_2
    with pytest.raises(ContainmentError, match=r"head.*outside.*man"):
        scene.paint(r["head"], box(0, 9, 1, 12))
    with pytest.raises(ContainmentError):
        scene.erase(r["man"], box(0, 0, 1, 12))
    scene.erase(r["man"], box(0, 0, 1, 12), clip=True)
    assert r["man"].mask[0].tolist() == r["head"].mask[0].tolist()
    scene.paint(r["glove"], box(9, 11, 10, 12), grow=True)
    assert all(r[name].mask[9, 11] for name in ("glove", "forearm", "arm", "man"))


def test_several_regions_move_as_one_step():
    scene = st.Scene(shape=(2, 2))
    a, b, c, d = (scene.add(name, np.ones((2, 2)), index=-1) for name in "abcd")
    scene.move([d, a], index=1)
    assert scene.children == [b, d, a, c]
    scene.move([c, b], a)
    assert (scene.children, a.children) == ([d, a], [c, b])
    scene.move([b, a], index=0)
    assert (scene.children, a.children) == ([a, d], [b, c])
    with pytest.raises(st.SceneError, match="part of itself"):
        scene.move([d, a], b)
    scene.undo()
    assert (scene.children, a.children) == ([d, a], [c, b])


def test_move_remove_group_and_merge(figure_2):
    scene, r = figure_2
    scene.move(r["head"], index=-1)
    assert names(r["man"].children) == ["shirt", "arm", "head"]
    body = scene.group([r["head"], r["arm"]], "body")
    assert names(r["man"].children) == ["shirt", "body"]
    assert np.array_equal(body.mask, r["head"].mask | r["arm"].mask)
    assert scene.merge([r["shirt"], body]) is r["shirt"]
    assert names(r["shirt"].children) == ["arm", "head"]
    scene.remove(r["man"], keep_parts=True)
    assert names(scene.children) == ["envelope", "shirt"]
    with pytest.raises(st.SceneError, match="no longer"):
        _ = r["man"].name


def test_a_batch_is_one_change_or_none(figure_2):
    scene, r = figure_2
    changes = []
    scene.on_change(changes.append)
    with pytest.raises(ZeroDivisionError), scene.batch():
        scene.remove(r["man"])
        _ = 1 / 0
    assert (len(scene.regions), changes) == (7, [])
    with scene.batch():
        scene.rename(r["arm"], "left arm")
        with pytest.raises(ContainmentError):
            scene.add("hat", box(0, 0, 10, 12), parent=r["head"])
        scene.recolor(r["head"], "red")
    assert [change.ids for change in changes] == [[r["arm"].id, r["head"].id]]
    scene.undo()
    assert r["arm"].name == "arm"


def test_a_listener_may_edit_or_fail():
    scene, heard = st.Scene(shape=SHAPE), []
    scene.on_change(lambda change: change.action == "add" and scene.rename(change.ids[0], "seen"))
    scene.on_change(lambda change: 1 / 0)
    scene.on_change(lambda change: heard.append(change.action))
    assert scene.add("new").name == "seen"
    assert heard == ["add", "rename"]
    scene.undo()
    assert scene.regions == []


def test_two_hundred_steps_undo():
    scene = st.Scene(shape=SHAPE)
    for _ in range(200):
        scene.add("thing")
    assert all(scene.undo() for _ in range(200))
    assert scene.regions == []


def test_a_locked_region_keeps_its_pixels(figure_2):
    scene, r = figure_2
    scene.set_locked(r["arm"])
    with pytest.raises(st.SceneError, match="locked"):
        scene.remove(r["man"])
    with pytest.raises(st.SceneError, match="locked"):
        scene.paint(r["glove"], box(0, 0, 1, 1), grow=True)


def test_masks_and_attributes_cannot_be_changed_behind_the_scene(figure_2):
    scene, r = figure_2
    scene.set_attributes(r["man"], {"tags": ["a"], "age": np.int64(3)})
    r["man"].attributes["tags"].append("b")
    assert r["man"].attributes == {"tags": ["a"], "age": 3}
    with pytest.raises(ValueError, match="read-only"):
        r["man"].mask[0, 0] = False
    for bad in ({"x": float("nan")}, {"x": object()}, {"x": "\ud800"}):
        with pytest.raises(st.SceneError):
            scene.set_attributes(r["man"], bad)


def test_a_copy_is_apart(figure_2):
    scene, r = figure_2
    twin = scene.copy()
    with pytest.raises(st.SceneError, match="another scene"):
        twin.remove(r["man"])
    twin.remove(r["man"].id)
    assert (len(twin.regions), len(scene.regions)) == (1, 7)


def test_graph_table_and_display(figure_2):
    scene, r = figure_2
    scene.rename(r["head"], "<b>head</b>")
    assert nx.is_arborescence(scene.to_networkx())
    assert list(scene.to_networkx()[r["arm"].id]) == [r["forearm"].id]
    assert scene.to_dataframe().loc[r["glove"].id, ["area", "visible_area"]].tolist() == [4, 2]
    assert st.Scene(shape=SHAPE).to_dataframe().empty
    assert "      forearm (virtual)" in repr(scene)
    for html in (scene._repr_html_(), r["head"]._repr_html_()):
        assert "&lt;b&gt;head" in html
        assert "<b>head" not in html


@pytest.mark.slow
def test_limits():
    with pytest.raises(LimitError, match="megapixels"):
        st.Scene(shape=(20_000, 20_000))
    scene, part = st.Scene(shape=(10_000, 10_000)), None
    for _ in range(MAX_LEVELS):
        part = scene.add("part", parent=part)
    with pytest.raises(LimitError, match="levels"):
        scene.add("part", parent=part)
    with pytest.raises(LimitError, match="levels"):
        scene.group(scene.children)
    for _ in range(MAX_REGIONS - MAX_LEVELS):
        scene.add("thing")
    with pytest.raises(LimitError, match="regions"):
        scene.add("thing")


@pytest.mark.parametrize("name", AWKWARD_NAMES)
def test_names_stay_text(name, tmp_path):
    scene = st.Scene(shape=(1, 2), name=name)
    whole = scene.add(name, [[1, 1]])
    part = scene.add(name, [[1, 0]], whole, attributes={name: name})
    scene.link(part, scene.add(name))
    for shown in (scene, whole, part):
        card = ElementTree.fromstring(re.sub(r"(<img [^>]*)>", r"\1/>", shown._repr_html_()))
        assert name in card.find("div/b").text and name in card.find("img").get("alt")
        assert {element.tag for element in card.iter()} <= {"div", "img", "b", "span"}
    scene.save(tmp_path / "scene.json")
    assert st.load(tmp_path / "scene.json").to_dataframe().equals(scene.to_dataframe())


def test_attributes_nest_only_so_deep():
    scene, value = st.Scene(shape=(1, 1)), 0
    for _ in range(MAX_LEVELS - 1):
        value = [value]
    assert scene.add("deep", attributes={"a": value}).attributes == {"a": value}
    with pytest.raises(LimitError, match="Attributes"):
        scene.add("deeper", attributes={"a": [value]})


def test_indices_follow_each_edit():
    scene = st.Scene.from_labels([range(1, 6)])
    for edit in (lambda: scene.move(3, index=0), lambda: scene.merge([1, 4]), scene.undo):
        edit()
        assert [each.index for each in scene] == list(range(len(scene.children)))

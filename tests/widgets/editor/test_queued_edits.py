"""Edits that wait for a kernel, with the real page: each ends where it was drawn, or in a copy."""

import random

import pytest

import scenetree as st
from tests.widgets.editor.page import SHAPE
from tests.widgets.editor.simulation import Kernel, Notebook, running_pages

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    with running_pages(tmp_path_factory.mktemp("pages")) as command:
        yield command


@pytest.fixture
def notebook(command, photos):
    command(page=0, browser=0, reset=True)
    opened = []

    def open_notebook(browser=0):
        opened.append(Notebook(command, len(opened), photos, browser))
        opened[-1].settle()
        return opened[-1]

    yield open_notebook
    for each in opened:
        each.close()


def draw(notebook, action, region=None, **fields):
    ids = [each["id"] for each in notebook.screen["regions"] if each["name"] == region]
    step = {"token": notebook.screen[action]} if action in ("undo", "redo") else {}
    notebook.page(edit=[{"action": action, "regions": ids, **step, **fields}])


def on_screen(notebook):
    return sorted(
        (each["name"], each["edges"]) for each in notebook.screen["regions"] if each["id"]
    )


def in_file(path):
    with Kernel():
        return sorted((each.name, each.extent.edges.tolist()) for each in st.load(path).regions)


def in_copies(notebook):
    return [in_file(copy.path) for copy in notebook.annotation.other_copies()]


def test_an_undo_and_a_stroke_on_what_it_brought_back_outlive_the_kernel(notebook, photos):
    one = notebook()
    for action, region, fields in [
        ("add", None, {"name": "cat", "edges": [0, 3]}),
        ("remove", "cat", {}),
        ("add", None, {"name": "slip", "edges": [20, 21]}),
    ]:
        draw(one, action, region, **fields)
        one.settle()
    draw(one, "undo")
    draw(one, "undo")
    draw(one, "paint", "cat", edges=[6, 9])
    one.restart()
    one.settle()
    assert on_screen(one) == in_file(photos / "a.png") == [("cat", [0, 3, 6, 9])]
    assert (one.screen["header"], in_copies(one)) == ("Saved", [])
    assert one.screen["notice"] == "Recovered 3 edits to a.png from this browser."


@pytest.mark.parametrize("loops", [True, False])
def test_edits_that_two_notebooks_were_given_are_made_once(notebook, photos, loops):
    one = notebook()
    one.is_busy = True
    draw(one, "add", name="a", edges=[0, 1])
    draw(one, "add", name="b", edges=[2, 3])
    two = notebook()
    if loops:
        with one.kernel:
            list(st.Dataset(photos))
    for each in (one, two):
        each.settle()
        assert on_screen(each) == in_file(photos / "a.png") == [("a", [0, 1]), ("b", [2, 3])]
        assert (each.screen["header"], in_copies(each)) == ("Saved", [])


def test_an_edit_never_lands_on_another_region_of_the_same_id(notebook, photos):
    one, two = notebook(0), notebook(1)
    for each, name in ((one, "cat"), (two, "dog")):
        draw(each, "add", name=name, edges=[0, 3])
        each.deliver()
        each.publish()
        assert each.annotation.scene[1].name == name
    one.save()
    draw(two, "paint", "dog", edges=[6, 9])
    draw(two, "rename", "dog", name="hound")
    two.restart()
    two.settle()
    assert in_file(photos / "a.png") == [("cat", [0, 3]), ("hound", [0, 3, 6, 9])]


def test_a_region_that_is_numbered_again_stays_the_same_on_the_page(notebook, photos):
    one, two = notebook(0), notebook(1)
    for each, name in ((one, "cat"), (two, "dog")):
        with each.kernel:
            each.annotation.scene.add(name, st.Mask([0, 3], SHAPE))
        each.publish()
    draw(two, "paint", "dog", edges=[6, 9])
    one.save()
    two.save()
    two.publish()
    assert two.annotation.scene[2].name == "dog"
    assert on_screen(two) == [("cat", [0, 3]), ("dog", [0, 3, 6, 9])]
    two.settle()
    assert in_file(photos / "a.png") == on_screen(two)


def test_undo_leaves_what_someone_else_has_added(notebook, photos):
    one, two = notebook(0), notebook(1)
    for each, name in ((one, "ours"), (two, "theirs")):
        draw(each, "add", name=name, edges=[0, 3])
        each.settle()
    one.settle()
    draw(one, "undo")
    assert ("theirs", [0, 3]) in on_screen(one)
    one.settle()
    assert on_screen(one) == in_file(photos / "a.png") == [("theirs", [0, 3])]


@pytest.mark.parametrize("action", ["undo", "remove"])
def test_what_a_cell_did_meanwhile_is_not_removed_unseen(notebook, photos, action):
    one = notebook()
    draw(one, "add", name="car", edges=[0, 3])
    one.settle()
    draw(one, action, "car")
    with one.kernel:
        one.annotation.scene.add("wheel", st.Mask([0, 1], SHAPE), parent=1)
    one.settle()
    assert in_file(photos / "a.png") == [("car", [0, 3]), ("wheel", [0, 1])]
    assert in_copies(one) == [[]]


def test_a_stroke_on_a_region_that_is_gone_is_offered_as_a_copy(notebook, photos):
    one = notebook()
    draw(one, "add", name="cat", edges=[0, 3])
    one.settle()
    draw(one, "paint", "cat", edges=[6, 9])
    with one.kernel:
        one.annotation.scene.remove(1)
    one.publish()
    draw(one, "add", name="later", edges=[20, 21])
    one.settle()
    assert in_file(photos / "a.png") == [("later", [20, 21])]
    assert in_copies(one) == [[("cat", [0, 3, 6, 9])]]
    one.page(recover="use copy", name=one.screen["status"]["copy"]["name"])
    one.settle()
    assert (in_file(photos / "a.png"), in_copies(one)) == ([("cat", [0, 3, 6, 9])], [])


@pytest.mark.parametrize("is_replaced", [False, True])
def test_an_imported_region_is_known_by_its_pixels(notebook, photos, is_replaced):
    def import_car(edges):
        scene = st.Scene(photos / "a.png")
        scene.add("car", st.Mask(edges, SHAPE))
        with Kernel():
            scene.save(photos / "a.png.scenetree.json", overwrite=True)

    import_car([0, 3])
    one = notebook()
    draw(one, "paint", "car", edges=[6, 9])
    if is_replaced:
        import_car([30, 33])
    one.restart()
    one.settle()
    drawn = [("car", [0, 3, 6, 9])]
    expected = ([("car", [30, 33])], [drawn]) if is_replaced else (drawn, [])
    assert (in_file(photos / "a.png"), in_copies(one)) == expected


def test_edits_follow_their_photo_to_another_name(notebook, photos):
    (photos / "b.png").write_bytes((photos / "b.png").read_bytes() + b"\0")
    one = notebook()
    draw(one, "add", name="cat", edges=[0, 3])
    (photos / "a.png").rename(photos / "c.png")
    (photos / "b.png").rename(photos / "a.png")
    one.restart()
    one.settle()
    assert (on_screen(one), in_file(photos / "c.png")) == ([], [("cat", [0, 3])])


def test_edits_wait_for_a_photo_that_is_gone(notebook, photos):
    (photos / "b.png").write_bytes((photos / "b.png").read_bytes() + b"\0")
    one = notebook()
    draw(one, "add", name="cat", edges=[0, 3])
    (photos / "a.png").rename(away := photos.parent / "away")
    one.restart()
    one.settle()
    assert (on_screen(one), one.screen["stored"]) == ([], 1)
    away.rename(photos / "a.png")
    one.restart()
    one.settle()
    assert in_file(photos / "a.png") == [("cat", [0, 3])]


def random_gesture(rng, ids):
    start, some = rng.randrange(40), rng.sample(ids, min(len(ids), rng.randint(1, 2)))
    shape = {"edges": [start, start + rng.randint(1, 8)], "take": rng.random() < 0.3}
    fit = {"fit": rng.choice(["clip", "grow"])}
    place = {"parent": rng.choice([0, 0, *ids]), "target": rng.choice([0, *ids])}
    action, fields = rng.choice(
        [
            *[("add", shape | fit | place | {"farthest": rng.random() < 0.5})] * 4,
            ("paint", shape | fit | {"regions": some[:1]}),
            ("reshape", shape | {"fit": "clip", "regions": some[:1]}),
            *[(action, {}) for action in ("rename", "remove", "group", "merge", "set_virtual")],
            ("erase", shape),
            ("move", fit | place),
            ("set_attributes", {"attributes": {str(start % 3): start}}),
            ("set_locked", {"regions": some[:1]}),
        ]
    )
    common = {"regions": some, "name": str(start), "color": "#102030", "on": rng.random() < 0.5}
    return {"action": action, **common, **fields}


def outline_of(screen):
    regions = {each["id"]: each for each in screen["regions"]}
    fields = ("name", "edges", "children", "attributes", "virtual", "locked")
    rows = {id: [each[field] for field in fields] for id, each in regions.items()}
    return rows | {"layers": screen["layers"]}


def test_the_page_foresees_what_the_kernel_makes_of_any_edit(notebook):
    one, rng, made = notebook(), random.Random(0), 0
    for _ in range(400):
        ids = [each["id"] for each in one.screen["regions"] if each["id"]]
        foreseen = one.page(edit=[gesture := random_gesture(rng, ids)])
        one.settle()
        if one.screen.get("undo") == foreseen["token"]:
            made += 1
            assert outline_of(one.screen) == outline_of(foreseen), gesture
    assert made > 200 and in_copies(one) == []


def test_a_bulk_edit_is_one_step_and_all_or_nothing(notebook):
    one = notebook()
    one.page(edit=[{"action": "add", "name": str(n), "edges": [n, n + 1]} for n in range(40)])
    one.settle()
    scene, ids = one.annotation.scene, [each["id"] for each in one.screen["regions"]][1:]
    assert (len(scene.regions), len(scene.history.done)) == (40, 1)
    renaming = {"action": "rename", "regions": ids, "name": "all"}
    one.page(edit=[renaming, {"action": "move", "regions": ids[:1], "parent": ids[1]}])
    one.settle()
    assert "would lie outside" in one.screen["notice"] and scene.find("all") == []

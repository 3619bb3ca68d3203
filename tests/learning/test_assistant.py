"""Learning behind an editor."""

import threading

import pytest

import scenetree as st
from scenetree.cite import KnowledgeBase
from scenetree.models.weights import Weights
from scenetree.scene import Mask
from scenetree.widgets.editor.publisher import Publisher
from tests.cite.blocks import BLUE, GREEN, RED, rectangle
from tests.cite.test_photos import robot
from tests.learning.folders import (
    BOLT,
    NUT,
    blocks,
    concepts_of,
    editor_on,
    names,
    negatives_of,
    put,
)
from tests.networks import stand_in_networks


def ask(editor, what, region=0):
    """Send the page's request, and give the replies."""
    controller, replies = editor._controller, []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(controller, "post", lambda message: replies.append(message.content))
        patch.setattr(controller, "notify", lambda text, **_: replies.append({"text": text}))
        request = {"type": "learn", "image": controller.visit.image, "what": what, "region": region}
        controller.handle(request, [])
        assert editor.knowledge is not None
    return [each for each in replies if each.get("type") in (None, "notice", "why")]


def test_a_listener_may_use_the_knowledge_base(editor):
    sizes = []
    editor.on_change(lambda _: sizes.append(len(editor.knowledge)))

    def finish():
        editor.scene.add("pin", rectangle(editor.scene.shape, 0, 0, 9, 9))
        editor.scene.done = True
        with editor.scene.batch():
            editor.scene.add("")
            sizes.append(len(editor.knowledge))
        editor.knowledge.rename("pin", "peg")
        sizes.append("end")

    thread = threading.Thread(target=finish, daemon=True)
    thread.start()
    thread.join(60)
    assert sizes[-1] == "end" and sizes[:3] == [3, 4, 4] and editor.scene.find("peg")


def test_the_knowledge_base_is_given_only_once_a_running_lesson_has_ended(editor, monkeypatch):
    begun, prepare = threading.Event(), KnowledgeBase.prepare

    def slowly(*arguments, **options):
        begun.set()
        threading.Event().wait(0.1)
        prepare(*arguments, **options)

    editor.go_to("1.png")
    editor.scene.done = False
    assert len(editor.knowledge.lessons) == 1
    monkeypatch.setattr(KnowledgeBase, "prepare", slowly)
    editor.scene.done = True
    assert begun.wait(60) and len(editor.knowledge.lessons) == 2


def test_images_imported_as_done_are_taught_and_announced(tmp_path, monkeypatch):
    for number in range(3):
        put(tmp_path, f"{number}.png", blocks(NUT, BOLT), done=True)
    st.Learner(tmp_path).knowledge.use_strategies("published")
    notices = []
    monkeypatch.setattr(Publisher, "notify", lambda _, text: notices.append(text))
    assert len(editor_on(tmp_path, "0.png").knowledge.lessons) == 3
    assert notices == ["Learned from 3 finished images."]


@pytest.mark.slow
@stand_in_networks()
def test_touching_one_imported_image_teaches_all_and_a_late_class_counts(tmp_path, monkeypatch):
    for number in range(4):
        scene = robot(number)
        if number < 2:
            scene.remove(scene.find("mouth")[0])
        put(tmp_path, f"{number}.png", scene, done=True)
    put(tmp_path, "new.png", robot(4), done=False)
    notices = []
    monkeypatch.setattr(Publisher, "notify", lambda _, text: notices.append(text))
    monkeypatch.setattr(Weights, "fetch", lambda *_: tmp_path)
    monkeypatch.setattr(Weights, "find", lambda _: None)
    editor = editor_on(tmp_path, "3.png")
    editor.scene.add("", rectangle(editor.scene.shape, 0, 0, 3, 3))
    assert not editor.knowledge.lessons and "Nothing has been learned" in notices.pop()

    monkeypatch.setattr(Weights, "find", lambda _: tmp_path)
    editor.scene.add("", rectangle(editor.scene.shape, 0, 0, 3, 3))
    assert len(editor.knowledge.lessons) == 4 and notices == ["Learned from 3 finished images."]
    assert editor.knowledge.doubtful() == []
    editor.go_to("new.png")
    assert editor.knowledge and "mouth" in names(editor.proposals)

    [mouth] = (each for each in editor.proposals if each.name == "mouth")
    ask(editor, "windows", mouth.id)
    editor.drawer.content.name.value = "grille"
    editor.drawer.content.buttons["Teach"].click()
    assert editor.knowledge and "mouth" not in names(editor.proposals)
    editor.scene.done = True
    assert editor.knowledge["grille"].examples == 1


def test_why_shows_the_reasons_and_the_thing(editor):
    [why] = ask(editor, "why", editor.proposals[0].id)
    assert why["label"] == "metal > nut" and why["sections"]["Features"]
    assert why["picture"].startswith("data:image/jpeg") and editor.drawer.content is None


@pytest.mark.slow
@pytest.mark.parametrize("button", ["Teach", "Reject"])
def test_what_the_windows_teach_is_in_the_annotation(hardware, editor, button):
    ask(editor, "windows", editor.proposals[0].id)
    windows = editor.drawer.content
    windows.name.value = "cog"
    windows.buttons[button].click()
    assert "Taught" in windows.message.value and not editor.proposals
    editor.scene.done = True
    assert list(editor.knowledge.lessons) == ["0.png", "1.png", "new.png"]
    assert negatives_of(hardware) == ["nut"]
    assert concepts_of(hardware).get("cog") == (1 if button == "Teach" else None)
    editor.go_to("0.png")
    assert editor.drawer.content is None


def square(left, top=50, side=20):
    return Mask.from_array(rectangle((120, 200), top, left, top + side, left + side))


@pytest.fixture
def searches(monkeypatch):
    """The evidence of each search, which finds three squares that grow with every example."""
    calls = []

    def find_like(_, scene, regions, *, rejected, view):
        calls.append((len(regions), len(rejected)))
        return [(square(left, side=19 + len(regions)), 0.8) for left in (40, 80, 120)]

    monkeypatch.setattr(KnowledgeBase, "find_like", find_like)
    return calls


@pytest.fixture
def following(tmp_path, searches):
    put(
        tmp_path,
        "0.png",
        blocks(("x", GREEN, (50, 0, 70, 20)), ("x", BLUE, (0, 0, 9, 9))),
        done=False,
    )
    st.Learner(tmp_path).knowledge.use_strategies("published")
    editor = editor_on(tmp_path, "0.png")
    wall = editor.scene.add("wall", square(0, 0, 110))
    assert ask(editor, "like", editor.scene.add("window", square(0), wall).id) == []
    return editor


def test_each_decision_improves_the_others(following, searches):
    editor, (first, second, third) = following, following.proposals
    assert [each.parent for each in editor.proposals] == [1, 1, 0]
    editor.accept([first])
    assert editor.knowledge is not None
    assert [(p.id, p.mask.area) for p in editor.proposals] == [(second.id, 441), (third.id, 441)]
    editor.reject([third])
    assert editor.knowledge is not None
    editor.scene.recolor(1, "red")
    assert editor.knowledge is not None and searches == [(1, 0), (2, 0), (2, 1)]
    assert [each.id for each in editor.proposals] == [second.id]
    assert "2 examples and 1 rejection" in ask(editor, "why", second.id)[0]["summary"]

    editor.scene.done = True
    assert editor.knowledge and negatives_of(st.Learner(editor.path.parent)) == ["window"]


def test_rejecting_all_ends_the_search(following, searches):
    following.reject(following.proposals)
    assert following.knowledge is not None
    following.scene.add("window", square(160))
    assert following.knowledge is not None and len(searches) == 1


@pytest.fixture
def drawing(tmp_path, searches, monkeypatch):
    """An editor with the weights at hand."""
    put(tmp_path, "0.png", blocks(("x", GREEN, (50, 0, 70, 20))), done=False)
    monkeypatch.setattr(Weights, "find", lambda _: tmp_path)
    monkeypatch.setattr(Weights, "fetch", lambda *_: tmp_path)
    return editor_on(tmp_path, "0.png")


def test_the_rest_appear_once_one_is_drawn_and_stay_away_once_dismissed(drawing, searches):
    assert ask(drawing, "suggest", drawing.scene.add("window", square(0)).id) == []
    assert names(drawing.proposals) == ["window"] * 3
    drawing.reject(drawing.proposals)
    drawing.go_to(0)
    ask(drawing, "suggest", drawing.scene.add("window", square(160)).id)
    assert len(searches) == 1


def test_nothing_is_sought_for_what_is_unnamed_or_large_or_gone(drawing, searches):
    ask(drawing, "suggest", drawing.scene.add("", square(0)).id)
    ask(drawing, "suggest", drawing.scene.add("wall", square(0, 0, 110)).id)
    ask(drawing, "suggest", 99)
    assert not searches


def test_doubtful_finds_appear_only_when_asked_for(drawing, monkeypatch):
    found = [(square(40), 0.9), (square(80), 0.5)]
    monkeypatch.setattr(KnowledgeBase, "find_like", lambda *_, **__: found)
    window = drawing.scene.add("window", square(0))
    assert ask(drawing, "suggest", window.id) == [] and not drawing.proposals
    assert ask(drawing, "like", window.id) == [] and len(drawing.proposals) == 2


def test_drawing_downloads_nothing_and_tells_of_the_key_once(drawing, searches, monkeypatch):
    monkeypatch.setattr(Weights, "find", lambda _: None)
    monkeypatch.setattr(Weights, "fetch", lambda *_: searches.append("download"))
    assert ask(drawing, "suggest") == []
    [hint] = ask(drawing, "suggest", drawing.scene.add("window", square(0)).id)
    assert "key T" in hint["text"]
    assert ask(drawing, "suggest", drawing.scene.add("door", square(40)).id) == [] == searches


def test_the_proposals_follow_their_only_example(following):
    following.scene.rename(2, "door")
    assert following.knowledge is not None and names(following.proposals) == ["door"] * 3
    following.scene.remove(2)
    assert following.knowledge is not None and following.proposals == []


@pytest.mark.slow
@stand_in_networks()
def test_scribbles_fill_the_image_and_a_new_one_refills_it(tmp_path):
    truth = blocks(
        ("field", GREEN, (0, 0, 120, 100)),
        ("lake", BLUE, (0, 100, 120, 200)),
        ("island", RED, (0, 170, 30, 200)),
    )
    put(tmp_path, "0.png", truth, done=False)
    editor = editor_on(tmp_path, "0.png")
    field = editor.scene.add("field", rectangle(truth.shape, 20, 40, 100, 46))
    assert "two or more classes" in ask(editor, "scribbles")[0]["text"]
    editor.scene.add("lake", rectangle(truth.shape, 20, 150, 100, 156))
    assert ask(editor, "scribbles", field.id) == []
    assert sorted(names(editor.proposals)) == ["field", "lake"]

    editor.scene.add("island", rectangle(truth.shape, 0, 190, 10, 200))
    assert editor.knowledge is not None and len(editor.proposals) == 3
    editor.accept(editor.proposals)
    assert editor.knowledge is not None and not editor.proposals
    assert len(editor.scene.regions) == 3 and editor.scene.render().all()
    assert field.extent.iou(truth.find("field")[0].extent) > 0.8

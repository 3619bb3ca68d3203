"""A folder's lessons and proposals, with the published strategies, which need no weights."""

from dataclasses import replace
from itertools import product

import pytest
from PIL import Image

import scenetree as st
from scenetree.cli import main
from scenetree.learning.knowledge_file import KnowledgeFile
from scenetree.samples import synthetic
from scenetree.storage.store import _live
from scenetree.widgets.cite.knowledge import KnowledgePanel
from tests.cite.blocks import BLUE, GREEN, RED, scene_of
from tests.names import AWKWARD_NAMES

OAK = "tree > broadleaf > oak"


def put(folder, name, drawn, *, done):
    folder.mkdir(exist_ok=True)
    Image.fromarray(drawn.image).save(folder / name)
    if done:
        scene = st.Scene(folder / name)
        scene.replace(drawn)
        scene.done = True
        scene.save(folder / f"{name}.scenetree.json")


@pytest.fixture
def photos(tmp_path):
    folder = tmp_path / "photos"
    for number, lesson in enumerate(synthetic.lessons("botanist", examples=2)):
        put(folder, f"{number}.png", lesson, done=True)
    put(folder, "new.png", synthetic.draw("botanist", seed=2), done=False)
    assert main(["learn", str(folder), "--strategies", "published", "-q"]) == 0
    return folder


def test_the_commands_teach_and_propose_and_resume(photos, capsys):
    for summary in ("1 done", "0 done, 1 up to date"):
        assert main(["propose", str(photos), "-q"]) == 0
        assert capsys.readouterr().out.splitlines()[-1].startswith(summary)
    assert not (photos / "new.png.scenetree.json").exists()
    editor = st.annotate(photos, start="new.png", segments="gradient")
    assert {OAK, "trunk", "foliage"} <= {each.name for each in editor.proposals}
    assert editor.scene.regions == []

    (photos / "0.png.scenetree.json").write_text("damaged")
    _live.clear()
    assert main(["learn", str(photos), "-q"]) == 1
    assert "0.png" in capsys.readouterr().err


def test_an_image_that_was_replaced_is_proposed_for_again(photos):
    learner = st.Learner(photos)
    learner.propose(progress=False)
    put(photos, "new.png", synthetic.draw("botanist", seed=3), done=False)
    assert list(learner.propose(progress=False).results) == ["new.png"]


def test_a_lesson_is_replaced_and_unlearned(photos):
    editor = st.annotate(photos, start="new.png", segments="gradient")
    lessons = len(editor.knowledge.lessons)
    editor.accept(editor.proposals)
    editor.scene.done = True
    assert len(editor.knowledge.lessons) == lessons + 1
    assert st.Learner(photos).curve().loc["new.png"].accepted == len(editor.scene.regions)
    editor.scene.rename(editor.scene.find(OAK)[0], "mistake")
    assert "mistake" in editor.knowledge
    assert len(editor.knowledge.lessons) == lessons + 1
    editor.scene.done = False
    assert "mistake" not in editor.knowledge
    assert len(editor.knowledge.lessons) == lessons


def test_rebuilding_keeps_the_taxonomy(photos):
    learner = st.Learner(photos)
    with learner.file.editing() as knowledge:
        knowledge.rename("earth", "soil")
        knowledge.move("soil", "ground")
        knowledge.move("oak", "shade tree")
    before = repr(knowledge)
    assert len(learner.learn(rebuild=True, progress=False).results) == len(knowledge.lessons)
    rebuilt = st.cite.KnowledgeBase.load(learner.file.path)
    assert repr(rebuilt) == repr(knowledge) == before
    assert "earth" not in rebuilt


def test_two_kernels_and_two_folders_share_a_knowledge_base(photos, tmp_path):
    put(tmp_path / "more", "0.png", synthetic.draw("botanist", seed=5), done=True)
    here, elsewhere = st.Learner(photos), st.Learner(tmp_path / "more", knowledge=photos)
    lessons = len(here.knowledge.lessons)
    elsewhere.file = KnowledgeFile(here.file.path)
    elsewhere.teach("0.png")
    here.teach("0.png", again=True)
    assert len(st.cite.KnowledgeBase.load(here.file.path).lessons) == lessons + 1


def test_a_damaged_knowledge_base_is_never_overwritten(photos):
    learner = st.Learner(photos)
    learner.file.path.write_text("{")
    with pytest.raises(st.SceneError, match="knowledge"):
        learner.learn(rebuild=True)
    assert learner.file.path.read_text() == "{"


def test_a_deleted_image_is_unlearned(photos):
    learner = st.Learner(photos)
    lessons = len(learner.knowledge.lessons)
    (photos / "0.png").unlink()
    st.Learner(photos).learn(progress=False)
    assert len(learner.knowledge.lessons) == len(learner.curve()) == lessons - 1


def test_a_correction_to_an_outdated_knowledge_base_is_refused_aloud(photos):
    file = st.Learner(photos).file
    knowledge = file.current()
    knowledge.rename("earth", "soil")
    file.save_changes(knowledge)
    with KnowledgeFile(file.path).editing() as elsewhere:
        elsewhere.rename("soil", "dirt")
    knowledge.rename("sky", "air")
    with pytest.raises(st.SceneError, match="changed elsewhere"):
        file.save_changes(knowledge)


def test_a_removed_concept_stays_away_until_a_region_is_given_its_name(photos):
    learner = st.Learner(photos)
    with learner.file.editing() as knowledge:
        knowledge.remove("oak")
    before = repr(knowledge)
    for _ in range(2):
        learner.learn(rebuild=True, progress=False)
        assert repr(learner.knowledge) == before
    scene = learner.folder.open("0.png").scene
    scene.rename(scene.find("sky")[0], "oak")
    assert learner.teach("0.png") and learner.knowledge["oak"].examples == 1


def blocks_folder(folder, *scenes):
    for number, scene in enumerate(scenes):
        put(folder, f"{number}.png", scene, done=True)
    learner = st.Learner(folder)
    return learner, learner.learn(strategies="published", progress=False)


def test_proposals_are_named_as_the_regions_were(tmp_path):
    names = ["age > 65", "size > 65", "a->b @c", *AWKWARD_NAMES]
    colors = [color for color in product((20, 120, 240), repeat=3) if len(set(color)) > 1][::2]
    boxes = [(top, left, top + 30, left + 24) for top in (15, 70) for left in range(6, 190, 32)]
    scene = scene_of(*zip(names, colors, boxes, strict=False), floor=None)
    put(tmp_path, "new.png", st.Scene(scene.image[1:]), done=False)
    learner, _ = blocks_folder(tmp_path, scene)
    learner.propose(progress=False)
    editor = st.annotate(tmp_path, start="new.png", segments="gradient")
    assert sorted(each.name for each in editor.proposals) == sorted(names)

    editor.reject(editor.proposals)
    editor.scene.done = True
    examples = [each for lesson in editor.knowledge.lessons.values() for each in lesson.examples]
    assert len({each.concept for each in examples if not each.positive}) == len(names)


def test_a_name_that_cannot_be_learned_costs_only_its_image(tmp_path):
    names = (" > ".join("ab" * 100), RED), ("nut", GREEN), ("bolt", BLUE)
    learner, report = blocks_folder(tmp_path, *(scene_of((*n, (9, 9, 40, 40))) for n in names))
    assert ([*report.failures], [*report.results]) == (["0.png"], ["1.png", "2.png"])
    assert "2 of 3 images taught" in repr(learner)


def test_an_edit_in_the_panel_waits_for_a_lesson_but_the_kernel_does_not(tmp_path):
    learner, _ = blocks_folder(tmp_path, scene_of(("nut", GREEN, (9, 9, 40, 40))))
    panel, nut = KnowledgePanel(learner.file), learner.knowledge["nut"].id
    with learner.file.exclusive():
        edit = panel.submit({"action": "rename", "concept": nut, "name": "bolt"})
        assert panel.busy and "nut" in learner.knowledge
    edit.result()
    assert not panel.busy and "bolt" in st.cite.KnowledgeBase.load(learner.file.path)


def test_a_copy_of_a_photo_does_not_lend_its_names_to_the_other(tmp_path):
    copies = (scene_of((name, GREEN, (9, 9, 40, 40))) for name in ("nut", "bolt"))
    learner, _ = blocks_folder(tmp_path, *copies)
    learner.teach("0.png", again=True)
    assert "nut" in learner.knowledge


def test_a_region_that_was_hidden_for_a_while_is_learned_again(tmp_path):
    learner, _ = blocks_folder(tmp_path, scene_of(("nut", GREEN, (9, 9, 40, 40))))
    scene = learner.folder.open("0.png").scene
    scene.add("lid", scene.find("nut")[0].extent)
    assert learner.teach("0.png") and "nut" not in learner.knowledge
    scene.undo()
    assert learner.teach("0.png") and "nut" in learner.knowledge


def concepts_of(learner):
    saved = st.cite.KnowledgeBase.load(learner.file.path)
    return sorted((saved.taxonomy.description(each.id), each.examples) for each in saved)


def mark(learner, done, *names):
    for name in names:
        learner.folder.open(name).scene.done = done
        learner.teach(name)


@pytest.fixture
def hardware(tmp_path):
    """Two images of a nut, of which one also shows the only bolt."""
    nut, bolt = ("metal > nut", GREEN, (9, 9, 40, 40)), ("bolt", BLUE, (9, 60, 40, 90))
    return blocks_folder(tmp_path, scene_of(nut, bolt, floor=None), scene_of(nut, floor=None))[0]


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (("rename", "nut", "washer"), {"bolt": 1, "metal": 0, "metal > washer": 2}),
        (("remove", "nut"), {"bolt": 1}),
        (("merge", "nut", "bolt"), {"metal": 0, "metal > bolt": 3}),
        (("move", "nut", "wood"), {"bolt": 1, "wood": 0, "wood > nut": 2}),
    ],
)
@pytest.mark.parametrize("meanwhile_undone", [[], ["1.png"]])
def test_an_edit_in_the_panel_outlasts_the_lessons(hardware, edit, expected, meanwhile_undone):
    mark(hardware, False, *meanwhile_undone)
    with hardware.file.editing() as knowledge:
        getattr(knowledge, edit[0])(*edit[1:])
    for _ in range(2):
        mark(hardware, False, "0.png", "1.png")
        assert hardware.knowledge.lessons == {} and hardware.curve().empty
        hardware.file = KnowledgeFile(hardware.file.path)
        mark(hardware, True, "1.png", "0.png")
        assert {"metal": 0} | dict(concepts_of(hardware)) == {"metal": 0} | expected
    assert not hardware.knowledge.taxonomy.set_aside


def test_edits_in_the_panel_outlast_a_change_of_strategies(hardware):
    with hardware.file.editing() as knowledge:
        knowledge.rename("nut", "washer")
        knowledge.remove("bolt")
    # Under another name, they stand in for the strategies that need weights.
    knowledge.strategies = replace(knowledge.strategies, name="others")
    assert hardware.learn(strategies="published", progress=False).results
    assert concepts_of(hardware) == [("metal", 0), ("metal > washer", 2)]


def test_a_renaming_in_the_panel_holds_for_an_image_that_is_copied_or_moved(tmp_path):
    learner, _ = blocks_folder(tmp_path, *[scene_of(("nut", GREEN, (9, 9, 40, 40)))] * 2)
    with learner.file.editing() as knowledge:
        knowledge.rename("nut", "bolt")
    learner.learn(rebuild=True, progress=False)
    for path in list(tmp_path.glob("0.png*")):
        path.rename(tmp_path / f"moved-{path.name}")
    assert st.Learner(tmp_path).learn(progress=False).results
    assert concepts_of(learner) == [("bolt", 1), ("floor", 1)]


def test_renaming_a_label_in_some_images_leaves_an_undone_one_its_name(tmp_path):
    learner, _ = blocks_folder(
        tmp_path, *(scene_of(("nut", GREEN, (9, 9, 40, n))) for n in (40, 50))
    )
    mark(learner, False, "1.png")
    st.Dataset(tmp_path).filter(name="0.png").rename("nut", "bolt")
    mark(learner, True, "1.png")
    assert concepts_of(learner) == [("bolt", 1), ("floor", 2), ("nut", 1)]


def test_a_folder_goes_back_and_forth_between_two_knowledge_bases(tmp_path):
    nut, pin = ("nut", GREEN, (9, 9, 40, 40)), ("pin", BLUE, (9, 60, 40, 90))
    cap, rod = ("cap", RED, (50, 9, 80, 40)), ("rod", RED, (50, 60, 80, 90))
    own, _ = blocks_folder(tmp_path, scene_of(nut, pin, cap, floor=None), scene_of(rod, floor=None))
    with own.file.editing() as knowledge:
        knowledge.remove("cap")
    scene = own.folder.open("0.png").scene
    scene.add("lid", scene_of(rod).find("rod")[0].extent)
    scene.rename(scene.find("pin")[0], "bolt")
    own.folder.open("1.png").scene.done = False
    other = st.Learner(tmp_path, knowledge=tmp_path / "other.json")
    other.learn(strategies="published", progress=False)
    with other.file.editing() as knowledge:
        knowledge.remove("nut")
    for _ in range(2):
        own.learn(rebuild=True, progress=False)
        assert concepts_of(own) == [("bolt", 1), ("lid", 1), ("nut", 1)]
        other.learn(rebuild=True, progress=False)
        assert concepts_of(other) == [("bolt", 1), ("cap", 1), ("lid", 1)]


def negatives_of(learner):
    saved = st.cite.KnowledgeBase.load(learner.file.path)
    examples = (each for lesson in saved.lessons.values() for each in lesson.examples)
    return [saved.taxonomy.name(each.concept) for each in examples if not each.positive]


def negatives_once_taught_again(learner):
    learner.file = KnowledgeFile(learner.file.path)
    assert learner.teach("new.png", again=True)
    return negatives_of(learner)


@pytest.fixture
def lookalike(hardware, tmp_path):
    """An editor on a third image, where a nut is proposed."""
    put(tmp_path, "new.png", scene_of(("x", GREEN, (50, 50, 81, 81)), floor=None), done=False)
    st.Learner(tmp_path).propose(progress=False)
    editor = st.annotate(tmp_path, start="new.png", segments="gradient")
    assert [each.name for each in editor.proposals] == ["metal > nut"]
    return editor


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ([("rename", "nut", "washer")], ["washer"]),
        ([("rename", "nut", "washer"), ("rename", "washer", "ring")], ["ring"]),
        ([("rename", "metal", "steel")], ["nut"]),
        ([("merge", "nut", "bolt")], ["bolt"]),
        ([("move", "nut", "wood")], ["nut"]),
        ([("remove", "nut")], []),
    ],
)
def test_a_rejection_follows_its_concept(hardware, lookalike, edits, expected):
    lookalike.reject(lookalike.proposals)
    lookalike.scene.done = True
    assert len(lookalike.knowledge.lessons) == 3 and negatives_of(hardware) == ["nut"]
    with hardware.file.editing() as knowledge:
        for action, *arguments in edits:
            getattr(knowledge, action)(*arguments)
    assert negatives_once_taught_again(hardware) == expected


@pytest.mark.parametrize("merge", [("nut", "bolt"), ("bolt", "nut")])
def test_a_corrected_name_is_no_mistake_once_the_two_are_merged(hardware, lookalike, merge):
    lookalike.accept(lookalike.proposals)
    lookalike.scene.rename(lookalike.scene.regions[0], "bolt")
    lookalike.scene.done = True
    assert len(lookalike.knowledge.lessons) == 3 and negatives_of(hardware) == ["nut"]
    with hardware.file.editing() as knowledge:
        knowledge.merge(*merge)
    assert negatives_once_taught_again(hardware) == []

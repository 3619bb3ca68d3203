"""A folder's lessons."""

import shutil
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
import skimage.data

import scenetree as st
from scenetree.cli import main
from scenetree.learning.knowledge_file import knowledge_problems
from tests.cite.blocks import BLUE, GREEN, RED
from tests.learning.folders import (
    BOLT,
    NUT,
    blocks,
    concepts_of,
    editor_on,
    files_in,
    in_another_kernel,
    mark,
    names,
    negatives_of,
    put,
    saved,
    taught_folder,
)
from tests.names import AWKWARD_NAMES
from tests.networks import stand_in_networks

AS_TAUGHT = {"bolt": 1, "metal": 0, "metal > nut": 2}


def test_the_commands_teach_and_propose_and_resume(hardware, capsys):
    root = hardware.folder.root
    for summary in ("1 done", "0 done, 1 up to date"):
        assert main(["propose", str(root), "-q"]) == 0
        assert capsys.readouterr().out.splitlines()[-1].startswith(summary)
    assert not (root / "new.png.scenetree.json").exists()
    assert main(["learn", str(root), "-q"]) == 0
    assert capsys.readouterr().out.startswith("0 done, 2 up to date")

    put(root, "2.png", blocks(BOLT), done=False)
    (root / "2.png.scenetree.json").write_text("damaged")
    assert main(["learn", str(root), "-q"]) == 1
    assert "2.png" in capsys.readouterr().err


def test_a_lesson_is_replaced_and_unlearned(hardware, editor):
    editor.accept(editor.proposals)
    editor.scene.done = True
    assert len(editor.knowledge.lessons) == 3
    assert hardware.curve().loc["new.png"].to_list() == [1, 1, 0, 0]
    editor.scene.rename(editor.scene.regions[0], "mistake")
    assert "mistake" in editor.knowledge and len(editor.knowledge.lessons) == 3
    editor.scene.done = False
    assert "mistake" not in editor.knowledge and concepts_of(hardware) == AS_TAUGHT


def test_only_an_edit_that_bears_on_the_lesson_teaches_again(hardware):
    scene = hardware.folder.open("0.png").scene
    scene.recolor(scene.regions[0], "red")
    assert hardware.teach("0.png") == []
    scene.erase(scene.regions[0], blocks(("", RED, (9, 0, 12, 200))).regions[0].extent)
    assert hardware.teach("0.png") == ["0.png"]
    assert list(hardware.curve().index) == ["0.png", "1.png"]


def test_two_kernels_and_two_folders_share_a_knowledge_base(hardware, tmp_path):
    put(tmp_path / "more", "0.png", blocks(("pin", RED, (9, 9, 40, 40))), done=True)
    in_another_kernel(st.Learner(tmp_path / "more", knowledge=hardware.folder.root)).teach("0.png")
    hardware.learn(rebuild=True, progress=False)
    assert concepts_of(hardware) == AS_TAUGHT | {"pin": 1}
    assert list(hardware.curve().index) == ["0.png", "1.png"]


def test_a_damaged_knowledge_base_is_never_overwritten(hardware):
    hardware.file.path.write_text("{")
    with pytest.raises(st.SceneError, match="knowledge"):
        hardware.learn(rebuild=True)
    assert hardware.file.path.read_text() == "{"
    assert "not a knowledge base" in knowledge_problems(hardware.folder.root)[0]


@pytest.mark.parametrize("command", [["learn"], ["learn", "--rebuild"], ["propose"]])
def test_a_truncated_lesson_is_seen_and_taught_again(hardware, command):
    root = hardware.folder.root
    hardware.knowledge.move("nut", "wood")
    hardware.knowledge.remove("bolt")
    before = concepts_of(hardware)
    for lesson in root.glob("*.lessons/*.json"):
        lesson.write_bytes(lesson.read_bytes()[:50])
    assert "teaches 0.png again" in knowledge_problems(root)[0]
    with pytest.raises(st.SceneError, match="scenetree learn"):
        saved(hardware)
    assert main([*command, str(root), "-q"]) == 0
    assert concepts_of(hardware) == before and knowledge_problems(root) == []


@pytest.mark.parametrize("in_editor", [False, True])
def test_an_annotation_is_never_learned_from_another_photo(tmp_path, in_editor):
    learner = taught_folder(tmp_path, blocks(BOLT))
    photo = skimage.data.astronaut()[::4, ::4]
    put(tmp_path, "a.png", st.Scene(photo), done=False)
    editor = editor_on(tmp_path, "a.png")
    editor.scene.add("face", np.tri(128, dtype=bool))
    editor.scene.save()
    put(tmp_path, "a.png", st.Scene(photo[::-1]), done=False)
    editor.scene.done = True
    if not in_editor:
        assert list(learner.learn(progress=False).failures) == ["a.png"]
    assert "face" not in editor.knowledge


def test_a_deleted_image_is_unlearned_and_that_can_be_undone(hardware):
    (hardware.folder.root / "0.png").unlink()
    st.Learner(hardware.folder.root).learn(progress=False)
    assert list(hardware.curve().index) == ["1.png"]
    assert hardware.knowledge.undo() and concepts_of(hardware) == AS_TAUGHT


@pytest.mark.parametrize("drive", ["", "site"])
@pytest.mark.parametrize("options", [[], ["--rebuild"], ["--strategies", "photos"]])
def test_with_the_photos_unmounted_nothing_changes(tmp_path, capsys, drive, options):
    root, notes = tmp_path / "photos", tmp_path / "notes"
    put(root, "local.png", blocks(BOLT), done=False)
    put(root / drive, "0.png", blocks(NUT), done=False)
    learner = st.Learner(root, notes)
    scene = learner.folder.open(f"{drive}/0.png".lstrip("/")).scene
    scene.replace(blocks(NUT))
    scene.done = True
    learner.learn(strategies="published", progress=False)
    (root / drive).rename(tmp_path / "away")
    (root / drive).mkdir()
    before = files_in(notes)
    assert main(["learn", str(root), "--annotations", str(notes), "-q", *options]) != 0
    assert "mounted" in capsys.readouterr().err and files_in(notes) == before


def test_proposals_are_named_as_the_regions_were(tmp_path):
    labels = ["age > 65", "size > 65", "a->b @c", *AWKWARD_NAMES]
    colors = [color for color in product((20, 120, 240), repeat=3) if len(set(color)) > 1][::2]
    boxes = [(top, left, top + 30, left + 24) for top in (15, 70) for left in range(6, 190, 32)]
    scene = blocks(*zip(labels, colors, boxes, strict=False))
    put(tmp_path, "new.png", st.Scene(scene.image[1:]), done=False)
    learner = taught_folder(tmp_path, scene)
    editor = editor_on(tmp_path, "new.png")
    assert sorted(names(editor.proposals)) == sorted(labels)
    editor.reject(editor.proposals)
    editor.scene.done = True
    assert editor.knowledge and len(negatives_of(learner)) == len(labels)


def test_a_name_that_cannot_be_learned_costs_only_its_image(tmp_path):
    for number, thing in enumerate([(" > ".join("ab" * 100), RED), ("nut", GREEN), ("pin", BLUE)]):
        put(tmp_path, f"{number}.png", blocks((*thing, (9, 9, 40, 40))), done=True)
    learner = st.Learner(tmp_path)
    report = learner.learn(strategies="published", progress=False)
    assert ([*report.failures], [*report.results]) == (["0.png"], ["1.png", "2.png"])
    assert "2 of 3 images taught" in repr(learner)
    assert concepts_of(learner) == {"nut": 1, "pin": 1}


def test_copies_of_a_photo_each_have_their_lesson(tmp_path):
    learner = taught_folder(tmp_path, *(blocks((n, GREEN, (9, 9, 40, 40))) for n in ("nut", "pin")))
    assert learner.learn(progress=False).skipped == ["0.png", "1.png"]
    assert concepts_of(learner) == {"nut": 1, "pin": 1}


def test_a_region_that_was_hidden_for_a_while_is_learned_again(tmp_path):
    learner = taught_folder(tmp_path, blocks(BOLT))
    scene = learner.folder.open("0.png").scene
    scene.add("lid", scene.regions[0].extent)
    assert learner.teach("0.png") and "bolt" not in learner.knowledge
    scene.undo()
    assert learner.teach("0.png") and "bolt" in learner.knowledge


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (("rename", "nut", "washer"), {"bolt": 1, "metal > washer": 2}),
        (("remove", "nut"), {"bolt": 1}),
        (("merge", "nut", "bolt"), {"metal > bolt": 3}),
        (("move", "nut", "wood"), {"bolt": 1, "wood": 0, "wood > nut": 2}),
    ],
)
@pytest.mark.parametrize("meanwhile_undone", [[], ["1.png"]])
def test_an_edit_of_the_concepts_outlasts_the_lessons(hardware, edit, expected, meanwhile_undone):
    mark(hardware, False, *meanwhile_undone)
    with hardware.file.editing() as knowledge:
        getattr(knowledge, edit[0])(*edit[1:])
    for _ in range(2):
        mark(hardware, False, "0.png", "1.png")
        assert hardware.knowledge.lessons == {} and hardware.curve().empty
        mark(in_another_kernel(hardware), True, "1.png", "0.png")
        hardware.learn(rebuild=True, progress=False)
        assert {"metal": 0} | concepts_of(hardware) == {"metal": 0} | expected


def test_a_removed_concept_comes_back_when_another_region_gets_its_name(hardware):
    hardware.knowledge.remove("bolt")
    scene = hardware.folder.open("0.png").scene
    scene.rename(scene.find("metal > nut")[0], "bolt")
    assert hardware.teach("0.png") and hardware.knowledge["bolt"].examples == 1


@pytest.mark.slow
@stand_in_networks()
def test_every_one_of_many_like_regions_counts(tmp_path):
    boxes = [
        (top, left, top + 5, left + 5) for top in range(0, 120, 8) for left in range(0, 200, 8)
    ]
    put(tmp_path, "0.png", blocks(BOLT, *(("cell", RED, box) for box in boxes)), done=True)
    learner = st.Learner(tmp_path)
    learner.learn(progress=False)
    [lesson] = learner.knowledge.lessons.values()
    scene, examples = learner.folder.open("0.png").scene, {e.region for e in lesson.examples}
    learner.knowledge.remove("cell")
    scene.rename(next(each for each in scene.find("cell") if each.id not in examples), "speck")
    assert learner.teach("0.png") and concepts_of(learner) == {"bolt": 1, "speck": 1}


def test_edits_of_the_concepts_outlast_a_change_of_strategies(hardware):
    hardware.knowledge.move("nut", "wood")
    hardware.knowledge.remove("bolt")
    before, contents = concepts_of(hardware), hardware.knowledge.contents
    # Under another name, they stand in for the strategies that need weights.
    contents.strategies = replace(contents.strategies, name="others")
    assert len(hardware.learn(strategies="published", progress=False).results) == 2
    assert concepts_of(hardware) == before


def test_a_lesson_moves_with_its_image_and_its_folder(hardware, tmp_path):
    hardware.knowledge.remove("bolt")
    for path in list(hardware.folder.root.glob("0.png*")):
        path.rename(path.with_name(f"moved-{path.name}"))
    learner = st.Learner(shutil.move(hardware.folder.root, tmp_path / "elsewhere"))
    report = learner.learn(progress=False)
    assert ([*report.results], report.skipped) == (["moved-0.png"], ["1.png"])
    assert concepts_of(learner) == {"metal": 0, "metal > nut": 2}


def test_a_folder_goes_back_and_forth_between_two_knowledge_bases(hardware, tmp_path):
    hardware.knowledge.remove("bolt")
    other = st.Learner(hardware.folder.root, knowledge=tmp_path / "other.json")
    other.learn(strategies="published", progress=False)
    other.knowledge.remove("nut")
    for learner in (hardware, other) * 2:
        learner.learn(rebuild=True, progress=False)
    assert concepts_of(hardware) == {"metal": 0, "metal > nut": 2}
    assert concepts_of(other) == {"metal": 0, "bolt": 1}


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        ([("rename", "nut", "washer"), ("rename", "washer", "ring")], ["ring"]),
        ([("rename", "metal", "steel")], ["nut"]),
        ([("merge", "nut", "bolt")], ["bolt"]),
        ([("move", "nut", "wood")], ["nut"]),
        ([("remove", "nut")], []),
    ],
)
def test_a_rejection_follows_its_concept(hardware, editor, edits, expected):
    editor.reject(editor.proposals)
    editor.scene.done = True
    assert len(editor.knowledge.lessons) == 3 and negatives_of(hardware) == ["nut"]
    for action, *arguments in edits:
        getattr(editor.knowledge, action)(*arguments)
    assert in_another_kernel(hardware).teach("new.png", again=True)
    assert negatives_of(hardware) == expected


@pytest.mark.parametrize("merge", [("nut", "bolt"), ("bolt", "nut")])
def test_a_corrected_name_is_no_mistake_once_the_two_are_merged(hardware, editor, merge):
    editor.accept(editor.proposals)
    editor.scene.rename(editor.scene.regions[0], "bolt")
    editor.scene.done = True
    assert len(editor.knowledge.lessons) == 3 and negatives_of(hardware) == ["nut"]
    editor.knowledge.merge(*merge)
    assert negatives_of(hardware) == []

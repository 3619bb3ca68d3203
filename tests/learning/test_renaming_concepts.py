"""Concepts are the folder's classes: one renaming changes regions, lessons and proposals."""

import pytest

import scenetree as st
from scenetree.learning import class_renaming
from scenetree.learning.renaming import follow_renaming
from tests.cite.blocks import BLUE, GREEN, RED, stack
from tests.learning.folders import blocks, concepts_of, editor_on, files_in, names, taught_folder


def state(learner, editor):
    regions = names(st.load(learner.folder.root / "0.png").regions)
    return sorted(regions), names(editor.proposals), concepts_of(learner)


@pytest.mark.parametrize(
    ("edit", "regions", "proposed", "concepts"),
    [
        (("rename", "nut", "cog"), ["bolt", "metal > cog"], "metal > cog", {"metal > cog": 2}),
        (("rename", "metal", "tin"), ["bolt", "tin > nut"], "tin > nut", {"tin > nut": 2}),
        (("merge", "nut", "bolt"), ["bolt", "bolt"], "bolt", {"metal > bolt": 3}),
    ],
)
@pytest.mark.parametrize("undo", ["knowledge", "dataset"])
def test_everything_follows_and_comes_back(
    hardware, editor, edit, regions, proposed, concepts, undo
):
    editor.scene.add("mine")  # Nothing is proposed afresh for an image that has been touched.
    before = state(hardware, editor)
    editions = [each.edition for each in hardware.knowledge.lessons.values()]
    getattr(editor.knowledge, edit[0])(*edit[1:])
    assert state(hardware, editor)[:2] == (regions, [proposed])
    assert concepts_of(hardware).items() >= concepts.items()
    assert not hardware.learn(progress=False).results

    if undo == "knowledge":
        assert editor.knowledge.undo()
    else:
        st.Dataset(hardware.folder.root).undo_rename()
    assert state(hardware, editor) == before
    assert [each.edition for each in hardware.knowledge.lessons.values()] == editions


def test_accepting_after_a_renaming_makes_no_second_concept(hardware, editor):
    editor.scene.add("")
    editor.knowledge.rename("nut", "cog")
    editor.accept(editor.proposals)
    editor.scene.done = True
    assert sorted(names(editor.knowledge)) == ["bolt", "cog", "metal"]


def test_stored_proposals_and_lessons_follow_without_the_photos_and_only_once(hardware, tmp_path):
    root = hardware.folder.root
    hardware.propose(progress=False)
    hardware.knowledge.move("bolt", "iron")
    follow_renaming(hardware.folder, {"bolt": "pin", "metal > nut": "metal > cog"}, "once")
    after = files_in(root)
    follow_renaming(hardware.folder, {"bolt": "pin", "metal > nut": "metal > cog"}, "once")
    assert files_in(root) == after
    assert concepts_of(hardware).keys() == {"iron", "iron > pin", "metal", "metal > cog"}
    assert b"metal > cog" in after[root / ".scenetree/proposals/new.png.json"]


def test_a_renaming_is_undone_under_a_later_edit(hardware):
    data = st.Dataset(hardware.folder.root)
    data.rename("bolt", "pin")
    hardware.knowledge.move("pin", "iron")
    data.undo_rename()
    assert concepts_of(hardware)["iron > bolt"] == 1 and "pin" not in hardware.knowledge


def test_a_class_is_renamed_in_every_whole_and_never_merged_by_accident(tmp_path):
    pen, cup = (
        stack("pen", ("lid", RED), ("body", BLUE)),
        stack("cup", ("lid", GREEN), ("bowl", RED)),
    )
    knowledge = taught_folder(tmp_path, blocks(pen), blocks(cup)).knowledge
    with pytest.raises(st.SceneError, match="bowl of cup"):
        knowledge.rename("lid of pen", "bowl")
    knowledge.rename("lid of pen", "cap")
    assert names(knowledge).count("cap") == 2
    assert editor_on(tmp_path, "1.png").scene.find("cap")


@pytest.mark.parametrize(("old", "new"), [("bolt", "pin"), ("metal > nut", "metal > cog")])
def test_a_lesson_taught_during_a_renaming_changes_nothing(hardware, monkeypatch, old, new):
    def teach_first(*arguments):
        hardware.teach("0.png")
        follow_renaming(*arguments)

    hardware.knowledge.move("bolt", "iron")
    hardware.knowledge.move("metal", "stuff")
    hardware.knowledge.move("nut", "iron")
    before, data = concepts_of(hardware), st.Dataset(hardware.folder.root)
    data.rename(old, new)
    expected = concepts_of(hardware)
    assert f"iron > {new.removeprefix('metal > ')}" in expected
    data.undo_rename()
    monkeypatch.setattr(class_renaming, "follow_renaming", teach_first)
    data.rename(old, new)
    assert concepts_of(hardware) == expected
    data.undo_rename()
    assert concepts_of(hardware) == before

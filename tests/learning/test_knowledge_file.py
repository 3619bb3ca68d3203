"""Every change to a folder's knowledge base is saved, and can be taken back."""

import os
import pickle
import threading
import time

import pytest

import scenetree as st
from scenetree.cite.knowledge.contents import KnowledgeContents
from scenetree.widgets.cite.knowledge import KnowledgePanel
from tests.cite.blocks import RED, knowing
from tests.learning.folders import (
    BOLT,
    NUT,
    blocks,
    concepts_of,
    in_another_kernel,
    mark,
    names,
    put,
    saved,
)

PIN = blocks(("pin", RED, (60, 9, 90, 40)))
EDITS = [
    ("rename", "nut", "washer"),
    ("merge", "nut", "bolt"),
    ("move", "nut", "wood"),
    ("remove", "nut"),
    ("forget", "0.png"),
    ("learn", PIN),
]


@pytest.mark.parametrize("edit", EDITS, ids=lambda edit: edit[0])
def test_a_change_is_saved_and_another_kernel_takes_it_back(hardware, editor, edit):
    before = concepts_of(hardware)
    getattr(editor.knowledge, edit[0])(*edit[1:])
    assert concepts_of(hardware) != before

    put(hardware.folder.root, "2.png", blocks(("rod", RED, (9, 9, 20, 90))), done=True)
    other = in_another_kernel(hardware)
    other.teach("2.png")
    assert other.knowledge.undo()
    assert concepts_of(hardware) == before | {"rod": 1}
    assert other.learn(progress=False).skipped == ["0.png", "1.png", "2.png"]


def test_a_change_that_cannot_be_saved_is_not_made(hardware, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("scenetree.cite.knowledge.storage.write_atomically", full)
    with pytest.raises(st.SceneError, match="No space"):
        hardware.knowledge.remove("bolt")
    assert "bolt" in hardware.knowledge


def test_a_knowledge_base_that_was_held_for_long_changes_the_latest(hardware):
    knowledge = hardware.knowledge
    in_another_kernel(hardware).knowledge.learn(PIN)
    knowledge.remove("bolt")
    assert concepts_of(hardware) == {"metal": 0, "metal > nut": 2, "pin": 1}
    assert repr(pickle.loads(pickle.dumps(knowledge))) == repr(knowledge)


def test_a_copy_saved_over_a_folders_file_keeps_the_lessons_since(hardware):
    mark(hardware, False, "0.png")
    copy = saved(hardware)
    mark(hardware, True, "0.png")
    copy.learn(PIN)
    copy.save(hardware.file.path, split=True)
    assert concepts_of(hardware) == {"metal": 0, "metal > nut": 2, "bolt": 1, "pin": 1}
    assert not hardware.learn(progress=False).results


def test_a_folders_knowledge_base_is_saved_beside_itself(hardware):
    for path in (hardware.folder.root / "backup.json", hardware.file.path):
        hardware.knowledge.save(path)
        assert repr(st.cite.KnowledgeBase.load(path)) == repr(hardware.knowledge)


def test_a_stranger_saved_over_a_folders_file_can_be_taken_back(hardware):
    before = concepts_of(hardware)
    knowing(PIN).save(hardware.file.path, split=True)
    assert names(hardware.knowledge) == ["pin"]
    assert hardware.knowledge.undo() and concepts_of(hardware) == before


def test_an_edit_in_the_panel_waits_for_a_lesson_but_the_kernel_does_not(hardware):
    panel, nut = KnowledgePanel(hardware.file), hardware.knowledge["nut"].id
    with hardware.file.exclusive():
        edit = panel.submit({"action": "remove", "concept": nut})
        assert panel.busy and "nut" in hardware.knowledge
    edit.result()
    assert not panel.busy and "nut" not in saved(hardware) and "nut" in panel.undoable
    panel.submit({"action": "undo"}).result()
    assert "nut" in [row["name"] for row in panel.rows]


@pytest.mark.parametrize("sharing", ["memory", "a kernel", "a file"])
def test_changes_made_at_once_are_all_kept(hardware, monkeypatch, sharing):
    first = saved(hardware) if sharing == "memory" else hardware.knowledge
    second = in_another_kernel(hardware).knowledge if sharing == "a file" else first
    settle = KnowledgeContents.settle

    def slowly(*arguments):
        time.sleep(0.05)
        settle(*arguments)

    monkeypatch.setattr(KnowledgeContents, "settle", slowly)
    moves = (first.move, ("nut", "wood")), (second.move, ("bolt", "iron"))
    threads = [threading.Thread(target=move, args=arguments) for move, arguments in moves]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert {"wood", "iron"} <= {*names(first if sharing == "memory" else saved(hardware))}


def test_two_threads_derive_and_train_the_matchers_once(monkeypatch):
    knowledge, memories, training = knowing(PIN), [], []
    kind, remember = type(knowledge.strategies), type(knowledge.strategies).remember

    def prepare():
        training.append(1)
        time.sleep(0.05)
        training.append(-1)

    def slowly(*arguments):
        time.sleep(0.05)
        memories.append(remember(*arguments))
        memories[-1].prepare = prepare
        return memories[-1]

    monkeypatch.setattr(kind, "remember", slowly)
    threads = [threading.Thread(target=use) for use in (knowledge.train,) * 2]
    threads.append(threading.Thread(target=lambda: knowledge.memory))
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(memories) == 1 and training == [1, -1, 1, -1]


def test_lessons_classes_and_edits_follow_a_renamed_folder(hardware, editor):
    old = hardware.folder.root
    new = old.rename(old.with_name("renamed"))
    editor.vocabulary.add("washer")
    editor.accept(editor.proposals)
    editor.scene.done = True
    assert len(editor.knowledge.lessons) == 3
    editor.scene.save()
    assert not old.exists()
    assert "washer" in st.Dataset(new).vocabulary and st.load(new / "new.png").done
    assert len(st.cite.KnowledgeBase.load(new / "scenetree-knowledge.json").lessons) == 3


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
@pytest.mark.parametrize("split", [False, True])
def test_a_lesson_is_no_more_open_than_its_photo(tmp_path, split):
    def private_files(folder):
        files = [path for path in folder.glob("*knowledge.json*/*") if path.is_file()]
        return sorted(not path.stat().st_mode & 0o077 for path in files)

    for name, thing in ("0.png", NUT), ("1.png", BOLT):
        put(folder := tmp_path / "photos", name, blocks(thing), done=True)
    (folder / "0.png").chmod(0o600)
    (learner := st.Learner(folder)).learn(strategies="published", progress=False)
    assert private_files(folder) == [False, True]

    learner.knowledge.save(copy := tmp_path / "knowledge.json", split=split)
    assert private_files(tmp_path) == [False, True] * split
    assert bool(copy.stat().st_mode & 0o077) == split

"""Proposals, as the photo, its folder and the user's decisions change."""

import shutil
import threading
import time

import pytest

import scenetree as st
from scenetree.cite import KnowledgeBase
from scenetree.learning.proposals import LiveProposals, Stored, proposals_path, read_proposals
from scenetree.learning.proposer import Proposer
from tests.cite.blocks import BLUE, GREEN, RED, stack
from tests.learning.folders import blocks, editor_on, names, put, taught_folder


def pen_and_nut(left):
    return blocks(
        stack("pen", ("lid", RED), ("body", BLUE), left), ("nut", GREEN, (80, 9, 110, 40))
    )


@pytest.fixture
def proposed(tmp_path):
    put(tmp_path / "photos", "new.png", pen_and_nut(90), done=False)
    taught_folder(tmp_path / "photos", pen_and_nut(20)).propose(progress=False)
    return tmp_path / "photos"


def named(editor, name):
    return [each for each in editor.proposals if each.name == name]


def stored_ids(folder):
    stored = read_proposals(proposals_path(folder / "new.png.scenetree.json"))
    return {each.id for each in stored.proposals}


def test_a_replaced_photo_is_proposed_for_again(proposed):
    old = editor_on(proposed, "new.png").proposals
    put(proposed, "new.png", pen_and_nut(120), done=False)
    assert list(st.Learner(proposed).propose(progress=False).results) == ["new.png"]
    put(proposed, "new.png", pen_and_nut(140), done=False)
    new = editor_on(proposed, "new.png").proposals
    assert names(new) == names(old) and new != old
    assert st.Learner(proposed).propose(progress=False).skipped == ["new.png"]


@pytest.mark.parametrize("carry", [shutil.copytree, shutil.move])
def test_a_folder_takes_its_proposals_along(proposed, tmp_path, carry):
    editor = editor_on(proposed, "new.png")
    editor.accept(named(editor, "nut"))
    waiting = editor.proposals
    editor.close()  # An open one may be writing a file.
    st.load(proposed / "new.png")
    carry(proposed, elsewhere := tmp_path / "elsewhere")
    assert waiting and editor_on(elsewhere, "new.png").proposals == waiting
    assert st.Learner(elsewhere).propose(progress=False).skipped == ["new.png"]


def test_proposing_again_after_a_part_was_rejected_loses_nothing(proposed):
    editor, before = editor_on(proposed, "new.png"), stored_ids(proposed)
    editor.accept(named(editor, "nut"))
    editor.reject(named(editor, "lid"))
    editor.knowledge.move("nut", "metal")
    assert st.Learner(proposed).propose(progress=False).results
    assert stored_ids(proposed) == before
    assert sorted(names(editor.proposals)) == ["body", "pen"]


def test_a_large_image_is_searched_from_the_view_outwards(proposed, monkeypatch):
    windows, searched = [(0, left, 120, left + 50) for left in range(0, 200, 50)], []
    learner, interpret = st.Learner(proposed), KnowledgeBase.interpret

    def noting(knowledge, scene, *, within, window):
        searched.append(window[1])
        return interpret(knowledge, scene, within=within)

    monkeypatch.setattr(KnowledgeBase, "windows", lambda *_: list(windows))
    monkeypatch.setattr(KnowledgeBase, "interpret", noting)
    proposer = Proposer(learner.folder.open("new.png"), learner.file)
    proposer.view, search = (0, 160, 40, 200), proposer.search()
    assert next(search) and proposer.waiting
    proposer.view = (0, 0, 40, 40)
    list(search)
    assert searched == [150, 0, 50, 100]


def test_offers_made_at_once_are_all_kept(proposed):
    annotation = st.Learner(proposed).folder.open("new.png")
    live = LiveProposals.of(annotation)

    def add_a_letter(stored):
        time.sleep(0.05)
        return Stored(knowledge=stored.knowledge + "!")

    threads = [threading.Thread(target=live.update, args=[add_a_letter]) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert live.stored.knowledge.endswith("!!")

"""Stored proposals, when the photo or its folder changes."""

import shutil

import pytest

import scenetree as st
from scenetree.learning.proposals import read_proposals
from scenetree.samples import synthetic
from tests.learning.test_learner import OAK, photos, put  # noqa: F401


@pytest.fixture
def proposed(photos):  # noqa: F811
    st.Learner(photos).propose(progress=False)
    return photos


def opened(folder):
    editor = st.annotate(folder, start="new.png", segments="gradient")
    assert editor.knowledge.lessons  # This waits for proposals that are due.
    return editor


def named(editor, name):
    return [each for each in editor.proposals if each.name == name]


def stored_ids(folder, editor):
    stored = read_proposals(folder / "new.png.scenetree.json", editor.scene.shape)
    return {each.id for each in stored.proposals}


def test_the_editor_proposes_again_for_a_replaced_photo(proposed):
    old = list(opened(proposed).proposals)
    put(proposed, "new.png", synthetic.draw("botanist", seed=3), done=False)
    new = list(opened(proposed).proposals)
    assert new and new != old
    assert st.Learner(proposed).propose(progress=False).skipped == ["new.png"]


def test_a_replaced_photo_keeps_only_the_proposals_that_were_decided(proposed):
    editor = opened(proposed)
    editor.accept(sky := named(editor, "sky"))
    put(proposed, "new.png", synthetic.draw("botanist", seed=3), done=False)
    editor = opened(proposed)
    assert not editor.proposals
    st.Learner(proposed).propose(progress=False)
    assert sky[0].id in stored_ids(proposed, editor)


@pytest.mark.parametrize("carry", [shutil.copytree, shutil.move])
def test_a_folder_takes_its_proposals_along(proposed, tmp_path, carry):
    editor = opened(proposed)
    editor.accept(named(editor, "sky"))
    editor.scene.save()
    waiting = list(editor.proposals)
    carry(proposed, elsewhere := tmp_path / "elsewhere")
    assert waiting and list(opened(elsewhere).proposals) == waiting
    assert st.Learner(elsewhere).propose(progress=False).skipped == ["new.png"]


@pytest.mark.parametrize("in_editor", [False, True])
def test_proposing_again_after_a_part_was_rejected_loses_nothing(proposed, tmp_path, in_editor):
    editor = opened(proposed)
    before = stored_ids(proposed, editor)
    editor.accept(named(editor, "sky"))
    editor.reject(named(editor, "trunk"))
    editor.scene.save()
    # A plain copy gives the knowledge base a new date, so everything is proposed again.
    copy = shutil.copytree(proposed, tmp_path / "copy", copy_function=shutil.copy)
    if in_editor:
        opened(copy)._assistant._proposer.propose(0)
    else:
        assert st.Learner(copy).propose(progress=False).results
    assert stored_ids(copy, editor) == before
    assert named(opened(copy), OAK)

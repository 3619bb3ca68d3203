import dataclasses
import json
import threading

import pytest

from scenetree.cite import KnowledgeBase, find_strategies
from scenetree.cite.knowledge import storage
from scenetree.samples import synthetic
from scenetree.scene import FileError, SceneError
from tests.cite.blocks import BLUE, RED, knowing, scene_of, stack

PEN = scene_of(stack("stylo é", ("lid", RED), ("body", BLUE)))


@pytest.fixture
def path(tmp_path):
    knowing(PEN).save(tmp_path / "kb.json")
    return tmp_path / "kb.json"


def test_a_saved_knowledge_base_interprets_alike(taught, tmp_path):
    knowledge, image = taught("airports"), synthetic.draw("airports").image
    knowledge.save(tmp_path / "kb.json")
    loaded = KnowledgeBase.load(tmp_path / "kb.json")
    assert str(loaded.interpret(image)) == str(knowledge.interpret(image))


def test_a_file_saved_again_by_a_windows_editor_reads_the_same(path):
    expected = repr(KnowledgeBase.load(path))
    text = json.dumps(json.loads(path.read_bytes()), indent=2, ensure_ascii=False)
    path.write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert repr(KnowledgeBase.load(path)) == expected


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda file: file.update(version=3), "version 3"),
        (lambda file: file.update(format="other"), "not a knowledge base"),
        (lambda file: file.update(strategies="future"), "no strategies called 'future'"),
        (lambda file: file["unary_features"].pop(), "other strategies"),
        (lambda file: file["links"].append([1, "part-of", 2]), "circle"),
        (lambda file: file["links"].append([2, "part-of", 99]), "cannot be part-of"),
        (lambda file: file["concepts"][1].update(matcher="x"), "no matcher"),
        (lambda file: first_lesson(file)["examples"][0].update(features="AAAA"), "example 0"),
        (lambda file: first_lesson(file)["examples"][0].update(whole=0), "example 0"),
        (lambda file: first_lesson(file)["relations"][0].__setitem__(0, 50), "relation 0"),
    ],
)
def test_damage_is_named(path, damage, message):
    content = json.loads(path.read_bytes())
    damage(content)
    path.write_text(json.dumps(content))
    with pytest.raises(SceneError, match=message):
        KnowledgeBase.load(path)


def first_lesson(file):
    return next(iter(file["lessons"].values()))


def test_other_files_are_never_replaced(tmp_path):
    (tmp_path / "notes.json").write_text("{}")
    with pytest.raises(FileError, match="not replaced"):
        KnowledgeBase("published").save(tmp_path / "notes.json")
    assert (tmp_path / "notes.json").read_text() == "{}"
    with pytest.raises(FileError, match="Cannot write"):
        KnowledgeBase("published").save(tmp_path / "missing" / "kb.json")


def test_strategies_never_change_silently(path):
    other = dataclasses.replace(find_strategies("published"), name="mine")
    with pytest.raises(FileError, match="other strategies, 'published'"):
        KnowledgeBase.load(path, other)


CUP = scene_of(stack("cup", ("rim", BLUE), ("bowl", RED)))


def test_a_load_that_a_save_overtakes_gives_the_new_lessons(path, monkeypatch):
    knowing(PEN).save(path, split=True)
    cups, read_lesson = knowing(CUP), storage.Store._read_lesson

    def overtaken(*arguments):
        monkeypatch.undo()
        cups.save(path, split=True)
        (path.parent / "kb.json.lessons" / arguments[2]).unlink()
        return read_lesson(*arguments)

    monkeypatch.setattr(storage.Store, "_read_lesson", overtaken)
    assert KnowledgeBase.load(path).lessons == cups.lessons


@pytest.mark.parametrize("interruption", ["another save", "a crash"])
def test_a_split_file_stays_whole_whatever_comes_before_its_index(path, monkeypatch, interruption):
    cups, write = knowing(CUP), storage.write_atomically
    cups.save(path, split=True)
    other = threading.Thread(target=lambda: knowing(CUP).save(path, split=True))

    def interrupted(file, text, **options):
        if file == path and threading.current_thread() is not other:
            if interruption == "a crash":
                raise KeyboardInterrupt
            other.start()
            other.join(0.3)
        write(file, text, **options)

    monkeypatch.setattr(storage, "write_atomically", interrupted)
    if interruption == "a crash":
        with pytest.raises(KeyboardInterrupt):
            knowing(PEN).save(path, split=True)
    else:
        knowing(PEN).save(path, split=True)
        other.join()
    assert KnowledgeBase.load(path).lessons == cups.lessons


NUT = scene_of(("nut", RED, (9, 9, 40, 40)))


@pytest.mark.parametrize("split", [False, True])
@pytest.mark.parametrize("editor", [0, 1])
def test_a_stale_save_drops_no_lesson_and_no_edit(path, split, editor):
    both = first, second = KnowledgeBase.load(path), KnowledgeBase.load(path)
    first.learn(CUP)
    second.learn(NUT)
    both[editor].rename("floor", "table")
    first.save(path, split=split)
    second.save(path, split=split)
    for knowledge in (second, KnowledgeBase.load(path)):
        examples = {each.title: each.examples for each in knowledge}
        assert (examples["table"], examples["rim of cup"], examples["nut"]) == (3, 1, 1)


def test_a_stale_save_of_other_edits_is_refused(path):
    first, second = KnowledgeBase.load(path), KnowledgeBase.load(path)
    first.rename("lid", "cap")
    first.save(path)
    second.remove("body")
    with pytest.raises(FileError, match="edited elsewhere"):
        second.save(path)
    assert "cap" in KnowledgeBase.load(path)


def test_a_stale_save_does_not_mix_with_a_stranger(path):
    mine = KnowledgeBase.load(path)
    expected = repr(mine)
    knowing(CUP).save(path)
    mine.save(path)
    assert repr(KnowledgeBase.load(path)) == expected
    kept = max((path.parent / ".scenetree" / "versions" / path.name).iterdir())
    assert "cup" in KnowledgeBase.load(kept)


def test_every_change_is_taken_back_in_turn():
    knowledge, states = KnowledgeBase("published"), []
    changes = [("learn", PEN), ("learn", CUP), ("merge", "rim", "lid"), ("remove", "cup")]
    for change, *arguments in changes:
        states.append((repr(knowledge), knowledge.lessons))
        getattr(knowledge, change)(*arguments)
    while knowledge.undo():
        assert (repr(knowledge), knowledge.lessons) == states.pop()
    assert not states

"""Small folders to learn from, with the published strategies, which need no weights."""

from PIL import Image

import scenetree as st
from scenetree.learning import knowledge_file
from tests.cite.blocks import BLUE, GREEN, scene_of

NUT, BOLT = ("metal > nut", GREEN, (9, 9, 40, 40)), ("bolt", BLUE, (9, 60, 40, 90))


def blocks(*things):
    return scene_of(*things, floor=None)


def put(folder, name, drawn, *, done):
    folder.mkdir(exist_ok=True)
    Image.fromarray(drawn.image).save(folder / name)
    if done:
        scene = st.Scene(folder / name)
        scene.replace(drawn)
        scene.done = True
        scene.save(folder / f"{name}.scenetree.json")


def taught_folder(folder, *scenes):
    for number, scene in enumerate(scenes):
        put(folder, f"{number}.png", scene, done=True)
    learner = st.Learner(folder)
    assert not learner.learn(strategies="published", progress=False).failures
    return learner


def in_another_kernel(learner):
    """A learner that shares nothing with this one but the files."""
    own = knowledge_file._open.pop(learner.file.path, None)
    other = st.Learner(learner.folder.root, learner.folder.annotations, learner.file.path)
    del knowledge_file._open[learner.file.path]
    knowledge_file._open.update({own.path: own} if own else {})
    return other


def saved(learner):
    return st.cite.KnowledgeBase.load(learner.file.path)


def concepts_of(learner):
    knowledge = saved(learner)
    return {knowledge.taxonomy.description(each.id): each.examples for each in knowledge}


def negatives_of(learner):
    knowledge = saved(learner)
    examples = (each for lesson in knowledge.lessons.values() for each in lesson.examples)
    return [knowledge.taxonomy.name(each.concept) for each in examples if not each.positive]


def mark(learner, done, *names):
    for name in names:
        learner.folder.open(name).scene.done = done
        learner.teach(name)


def editor_on(folder, image):
    editor = st.annotate(folder, start=image, segments="gradient")
    assert editor.knowledge is not None  # This makes the proposals that are due.
    return editor


def names(things):
    return [each.name for each in things]


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}

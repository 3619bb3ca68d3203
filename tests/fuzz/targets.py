"""Each parser, with what must hold of anything that it accepts."""

import base64
import json
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np

import scenetree as st
from scenetree.formats import bulk
from scenetree.formats.reading.class_tables import read_class_list
from scenetree.formats.reading.embedded import EmbeddedScene
from scenetree.formats.writing import journal
from scenetree.formats.writing.gps import without_gps
from scenetree.learning import decisions, proposals
from scenetree.learning.knowledge_file import KnowledgeFile
from scenetree.scene import Mask, SceneError, native
from scenetree.storage.folder import Folder
from tests.formats.scenes import box, save_json, street
from tests.fuzz import seeds


class Target(NamedTuple):
    write_seeds: Callable
    read: Callable


def assert_sound(tree):
    """Its masks are well formed, and the scene file, which checks the rules, gives it back."""
    for node in tree.descendants():
        edges = np.concatenate([[-1], node.mask.edges, [tree.shape[0] * tree.shape[1] + 1]])
        assert node.mask.shape == tree.shape and len(edges) % 2 == 0 and np.diff(edges).min() > 0
        assert node.mask.area == Mask(node.mask.edges, tree.shape).area
    try:
        content = native.encode(native.Document(tree, None), Path())
        assert native.decode(content, Path()).tree.nodes == tree.nodes
    except SceneError as error:
        raise AssertionError(f"It cannot be saved and loaded: {error}") from None


def read_format(format, folder):
    """Recognising the format is part of reading; naming it gets further into a damaged file."""
    try:
        source = st.formats.read(folder, nest=True)
    except SceneError:
        source = st.formats.read(folder, format)
    for scene in source:
        assert_sound(scene.tree)
        if isinstance(scene, EmbeddedScene):
            assert scene.image.shape[:2] == scene.shape
        bulk.visible_extents(scene.tree, scene.rendering.layers)
    return next(iter(source.report.failures.values()), " ".join(source.report.losses))


def read_matlab(folder):
    (path,) = folder.iterdir()
    format = {"groundTruth": "bsds", "anno": "pascal-part"}.get(path.stem)
    return read_format(format, folder) if format else read_map(folder)


def read_map(folder):
    from scenetree.bench.boundaries import map_files, predictions
    from scenetree.segmentation import Hierarchy

    (path,) = folder.iterdir()
    values = map_files.read_map(path)
    if isinstance(values, np.ndarray):
        with suppress(SceneError):
            Hierarchy.from_ucm(values).ucm()
    assert len(predictions.as_prediction(values, None).shape) == 2


def read_scene_file(folder):
    (path,) = folder.glob("*.json")
    with suppress(SceneError):
        native.summary(path)
        assert_sound(native.decode(path.read_bytes(), path, bulk.read_counts).tree)
    scene = st.load(path)
    assert_sound(scene.tree)
    decisions.turned_down(scene.tree, proposed())
    return read_format("scenetree", folder)


def read_counts(folder):
    """Both codecs give the same mask, or both refuse."""
    text = (folder / "a.counts").read_text(errors="replace")
    try:
        mask = Mask.from_coco({"size": (20, 30), "counts": text})
    except SceneError:
        bulk.read_counts([seeds.RUNS["counts"], text], (20, 30))
        raise AssertionError("Only one codec refused it.") from None
    plain, compiled = Mask(mask.edges, mask.shape), Mask(mask.edges, mask.shape)
    bulk.encode([compiled])
    assert plain.counts_text == compiled.counts_text
    assert bulk.read_counts([text, plain.counts_text], (20, 30)) == [mask, mask]


def write_knowledge(folder):
    from tests.cite.blocks import BLUE, RED, knowing, scene_of, stack

    knowledge = knowing(scene_of(stack("pen", ("lid", RED), ("body", BLUE))))
    for split in (False, True):
        (folder / f"{split}").mkdir()
        knowledge.save(folder / f"{split}/kb.json", split=split)


def read_knowledge(folder):
    knowledge = st.cite.KnowledgeBase.load(folder / "kb.json")
    repr(knowledge)
    knowledge.save(folder / "again.json")
    assert st.cite.KnowledgeBase.load(folder / "again.json").lessons == knowledge.lessons


def read_list(folder):
    (path,) = folder.iterdir()
    for name in [*Folder(folder).vocabulary.presets, *read_class_list(path)]:
        name.encode()


def remove_gps(folder):
    (path,) = folder.iterdir()
    cleaned = without_gps(content := path.read_bytes())
    assert len(cleaned) <= len(content)
    return "same" if cleaned == content else "cleaned"


def write_journal(folder):
    st.formats.write(street(), folder / "complete", "yolo", photos=False, progress=False)
    head = json.loads((folder / "complete" / journal.NAME).read_bytes())
    lines = [head | {"complete": False}]
    for path in (folder / "complete").rglob("*.*"):
        if path.name != journal.NAME:
            path.unlink()
    lines.append(
        {"key": "a", "files": ["labels/a.txt"], "entries": ["b"], "regions": 1}
        | {"losses": {"c": 1}, "failures": {}}
    )
    seeds.save(folder / "unfinished" / journal.NAME, "".join(f"{json.dumps(x)}\n" for x in lines))


def read_journal(folder):
    """Whatever it lists, nothing outside the export is touched."""
    (outside := folder.parent / "outside.txt").write_text("mine")
    try:
        st.formats.write(street(), folder, "yolo", photos=False, progress=False)
    finally:
        assert outside.read_text() == "mine"


@cache
def proposed():
    car = proposals.propose("car", Mask.from_array(box(0, 0, 3, 20)), 0.5, 0, 0)
    door = proposals.propose("door", Mask.from_array(box(0, 0, 3, 4)), 0.5, 2**30, None)
    return [msgspec.structs.replace(each, id=2**30 + n) for n, each in enumerate([car, door])]


def write_records(folder):
    path = proposals.proposals_path(folder / "proposals/a.jpg.scenetree.json")
    proposals.write_proposals(path, proposals.Stored(proposals=tuple(proposed())))
    save_json(folder / "numbers/class_numbers.json", {"version": 1, "classes": ["car", "猫"]})
    car = {"name": "car", "number": 2, "color": "red", "key": "c", "wholes": ["a"], "coco_id": 0}
    listed = {"version": 1, "closed": True, "classes": [car, "猫"], "unused": {"b": 1}}
    save_json(folder / "classes/scenetree-classes.json", listed)


def write_released_lessons(folder):
    shutil.copytree(Path(__file__).parents[1] / "learning/version_1/published", folder / "one")


def read_released_lessons(folder):
    file = KnowledgeFile(folder / "scenetree-knowledge.json")
    file.serve(Folder(folder))
    return repr(file.current())


def read_records(folder):
    scene, path = street(), proposals.proposals_path(folder / "a.jpg.scenetree.json")
    waiting = proposals.read_proposals(path, scene.shape).proposals
    decisions.with_proposals(scene.tree, waiting)
    decisions.accept(scene, waiting, [each.id for each in waiting], parts=True)
    assert_sound(scene.tree)
    return len(st.Dataset(folder).classes) * "class " + len(waiting) * "proposal "


def write_results(folder):
    runs = {"segmentation": Mask.from_array(box(0, 0, 3, 20)).to_coco(), "score": 0.5}
    others = [{"segmentation": [[1, 1, 9, 1, 9, 7]]}, {"bbox": [2, 2, 5, 4.5], "image_id": "a"}]
    results = [{"image_id": 1, "category_id": 1} | each for each in [runs, runs, *others]]
    save_json(folder / "one/results.json", results)


def read_results(folder):
    (photos := folder / "photos").mkdir()
    scene = street()
    scene.done = True
    scene.save(photos / "a.jpg.scenetree.json")
    (data := st.Dataset(photos)).export(folder / "truth.json", progress=False)
    report = data.import_from(folder / "results.json", as_proposals=True, progress=False)
    assert not data.evaluate(folder / "results.json", progress=False).pq > 1
    return next(iter(report.failures.values()), "")


def write_report(folder):
    from tests.bench.scenes import car_scene

    report = st.bench.evaluate([car_scene(2).ucm()], [car_scene()], thresholds=3, progress=False)
    report.save(folder / "one/report.json")


def read_report(folder):
    repr(st.bench.Report.load(folder / "report.json"))


def read_messages(folder):
    from scenetree.widgets.editor.controller import Controller
    from scenetree.widgets.editor.image_list import ImageList
    from scenetree.widgets.editor.visit import history_of

    try:
        sent = msgspec.convert(json.loads((folder / "messages.json").read_bytes()), list[tuple])
        sent = [(content, base64.b64decode(runs)) for content, runs in sent]
    except (ValueError, TypeError, RecursionError):
        raise SceneError("Jupyter would not deliver this.") from None
    controller = Controller(ImageList(scene := street(), None), None, lambda *_: None)
    controller.open(0)
    annotation, stored = controller.visit.annotation, proposals.Stored(proposals=tuple(proposed()))
    proposals.LiveProposals.of(annotation).update(lambda _: stored, save=False)
    notices = []
    controller.notify = controller.publisher.notify = lambda text, **_: notices.append(text)
    try:
        for content, runs in sent:
            if isinstance(content, dict) and content.get("history") == "current":
                content["history"] = history_of(annotation)
            controller.handle(content, [runs])
    finally:
        controller.close()
    assert_sound(scene.tree)
    return "".join(notices[:1])


def _format(name, write_seeds=None):
    write_seeds = write_seeds or partial(seeds.exported, format=name)
    return {name: Target(write_seeds, partial(read_format, name))}


TARGETS = {
    **_format("coco", seeds.coco),
    **_format("coco-panoptic"),
    **_format("labelme", seeds.labelme),
    **_format("cvat", seeds.cvat),
    **_format("voc", seeds.voc),
    **_format("label-png", seeds.label_png),
    **_format("instance-png", seeds.instance_labels),
    **_format("label-studio", seeds.label_studio),
    **_format("via", seeds.via),
    **_format("yolo", seeds.yolo),
    **_format("ann"),
    **_format("ade20k", seeds.ade20k),
    **_format("cocoa", seeds.cocoa),
    "matlab": Target(seeds.matlab, read_matlab),
    "scene": Target(seeds.scene_file, read_scene_file),
    "counts": Target(seeds.counts, read_counts),
    "knowledge": Target(write_knowledge, read_knowledge),
    "class-lists": Target(seeds.class_lists, read_list),
    "gps": Target(seeds.located_photos, remove_gps),
    "lessons-1": Target(write_released_lessons, read_released_lessons),
    "journal": Target(write_journal, read_journal),
    "maps": Target(seeds.maps, read_map),
    "records": Target(write_records, read_records),
    "results": Target(write_results, read_results),
    "report": Target(write_report, read_report),
    "messages": Target(seeds.editor_messages, read_messages),
}

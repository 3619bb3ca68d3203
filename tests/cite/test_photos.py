"""The photo strategies, on small drawn pictures and with stand-ins for the networks."""

import copy
import json
import shutil
from functools import cache
from itertools import product

import numpy as np
import pytest
from msgspec import structs
from skimage import draw

from scenetree.cite import KnowledgeBase
from scenetree.cite.photos import scale, second_opinion
from scenetree.scene import FileError, Mask, Scene, SceneError
from tests.networks import stand_in_networks

pytestmark = pytest.mark.slow
SHAPE = (140, 168)


@pytest.fixture(scope="module", autouse=True)
def networks():
    with stand_in_networks():
        yield


def disc(center, radius):
    mask = np.zeros(SHAPE, bool)
    mask[draw.disk(center, radius, shape=SHAPE)] = True
    return mask


def box(top, left, bottom, right):
    mask = np.zeros(SHAPE, bool)
    mask[top:bottom, left:right] = True
    return mask


def painted(seed, layers):
    random = np.random.default_rng(seed)
    pixels = random.normal(205, 4, (*SHAPE, 3))
    for mask, color in layers:
        pixels[mask] = random.normal(color, 4, (mask.sum(), 3))
    return Scene(pixels.clip(0, 255).astype(np.uint8))


def robot(seed, mouth="mouth"):
    """A blue face, whose two eyes differ only in their side."""
    top, left = 10 + 3 * seed, 14 + 5 * seed
    face = box(top, left, top + 105, left + 120)
    lips = box(top + 68, left + 25, top + 90, left + 95)
    eyes = disc((top + 32, left + 30), 15), disc((top + 32, left + 90), 15)
    scene = painted(
        seed, [(face, (50, 80, 170)), (lips, (200, 30, 30)), (eyes[0] | eyes[1], (250, 230, 40))]
    )
    whole = scene.add("robot", face)
    for name, mask in (("right eye", eyes[0]), ("left eye", eyes[1]), (mouth, lips)):
        scene.add(name, mask, whole)
    return scene


def oranges(centers):
    masks = [disc(center, 18) for center in centers]
    scene = painted(9, [(mask, (220, 110, 20)) for mask in masks])
    for mask in masks:
        scene.add("orange", mask)
    return scene


TOUCHING = [(35, 35), (35, 69), (100, 120)]


@cache
def _robots():
    knowledge = KnowledgeBase()
    for seed in range(3):
        knowledge.learn(robot(seed), key=str(seed), refit=seed == 2)
    return knowledge


@pytest.fixture
def kb():
    return copy.deepcopy(_robots())


def best_names(knowledge, scene):
    names = knowledge.name(scene)
    return [names[region.id][0][0] for region in scene.regions]


def assert_same_regions(found, true, least=0.75):
    assert sorted(each.name for each in found) == sorted(each.name for each in true)
    for region in true:
        namesakes = (each for each in found if each.name == region.name)
        assert max(each.extent.iou(region.extent) for each in namesakes) > least


def test_names_tell_left_from_right(kb):
    scene = robot(3)
    assert kb.strategies.name == "photos"
    assert best_names(kb, scene) == [region.name for region in scene.regions]
    assert all(sum(weight for _, weight in each) <= 1 for each in kb.name(scene).values())


def test_a_part_is_named_before_its_whole_is_drawn(kb):
    scene = Scene(robot(3).image)
    scene.add("", robot(3).find("mouth")[0].extent)
    assert best_names(kb, scene) == ["mouth"]


def test_proposals_are_a_tree_in_the_taught_order_and_are_explained(kb):
    truth = robot(3)
    result = kb.interpret(truth.image)
    [whole] = result.to_scene().children
    assert_same_regions([whole, *whole.children], truth.regions)
    # The largest part was taught in front, against the order that size would give.
    assert whole.children[0].name == "mouth"
    for region in (whole, *whole.children):
        why = result.explain(region.attributes["node"])
        assert why.weight == pytest.approx(region.attributes["weight"], abs=1e-3)
        assert why.relations
        assert why.features[0].subject == "look"
        assert why.outline[0].subject == "outline"
        key, index, _ = why.examples[0]
        assert kb[kb.lessons[key].examples[index].concept].name[-3:] == region.name[-3:]


def test_parts_of_one_region(kb):
    truth = robot(3)
    [whole] = truth.children
    parts = kb.interpret(truth, within=whole).to_scene().children
    assert_same_regions(parts, whole.children)
    assert all(part.extent <= whole.extent for part in parts)
    with pytest.raises(SceneError, match="No parts of 'mouth'"):
        kb.interpret(truth, within=truth.find("mouth")[0])


def test_a_small_whole_in_a_large_photo_is_looked_at_again(kb):
    def enlarged(array, margin):
        array = array.repeat(3, axis=0).repeat(3, axis=1)
        return np.pad(array, [(margin, margin)] * 2 + [(0, 0)] * (array.ndim - 2), mode="edge")

    truth = Scene(enlarged(robot(3).image, 150))
    for region in robot(3).regions:
        truth.add(region.name, enlarged(region.mask, 150))
    result = kb.interpret(truth)
    assert result.picture.shape < truth.shape == result.to_scene().shape
    assert any("looking again" in step.note for step in result.log)
    assert_same_regions(result.to_scene().regions, truth.regions)


def two_robots():
    [whole] = robot(1).children
    _, left, _, right = whole.extent.box
    pixels = robot(1).image
    return np.hstack((pixels[:, :right], pixels[:, left:]))


def test_wholes_that_touch_are_told_apart_by_their_parts(kb):
    scene = kb.interpret(two_robots()).to_scene()
    assert [(each.name, len(each.children)) for each in scene.children] == [("robot", 3)] * 2


def test_touching_instances_come_apart():
    knowledge = KnowledgeBase()
    knowledge.learn(oranges([(30, 30), (40, 125), (105, 70)]))
    truth = oranges(TOUCHING)
    assert_same_regions(knowledge.interpret(truth).to_scene().regions, truth.regions)


def test_a_class_that_is_first_drawn_on_the_last_photos_is_proposed():
    knowledge = KnowledgeBase()
    for seed in range(4):
        knowledge.learn(robot(seed, mouth="mouth" if seed == 3 else ""), refit=False)
    assert_same_regions(knowledge.interpret(robot(4)).to_scene().regions, robot(4).regions)


def house(seed):
    """Two windows, one of them partly behind a balcony."""
    top, left = 15 + 3 * seed, 20 + 4 * seed
    windows = [box(top, left + shift, top + 70, left + shift + 34) for shift in (0, 75)]
    balcony = box(top + 46, left - 12, top + 70, left + 46)
    scene = painted(seed, [(windows[0] | windows[1], (40, 60, 120)), (balcony, (150, 90, 30))])
    for name, mask in (("window", windows[0]), ("window", windows[1]), ("balcony", balcony)):
        scene.add(name, mask)
    return scene


def test_boxes_are_proposed_as_boxes_that_go_on_behind_what_hides_them():
    knowledge = KnowledgeBase()
    for seed in range(3):
        knowledge.learn(house(seed), refit=False)
    found = knowledge.interpret(house(3)).to_scene()
    assert_same_regions(found.regions, house(3).regions, least=0.85)
    assert all(region.extent.crop().all() for region in found.regions)
    assert found.children[0].name == "balcony"


def orchard(seed, side):
    """Oranges every 48 pixels or so."""
    random, centers = np.random.default_rng(seed), np.arange(24, side - 23, 48)
    pixels = random.normal(205, 4, (side, side, 3)).clip(0, 255).astype(np.uint8)
    masks = []
    for center in product(centers, centers):
        rows, columns = draw.disk(center + random.integers(-8, 9, 2), 8)
        pixels[rows, columns] = 220, 110, 20
        masks.append(Mask.from_pixels(rows, columns, (side, side)))
    scene = Scene(pixels)
    with scene.batch():
        for mask in masks:
            scene.add("orange", mask)
    return scene


def test_a_large_image_is_taught_and_searched_in_tiles(monkeypatch):
    monkeypatch.setattr(scale, "_LEAST_SPAN", 200)
    monkeypatch.setattr(scale, "_REGIONS_ACROSS", 12)
    knowledge, truth = KnowledgeBase(), orchard(1, 480)
    key = knowledge.learn(orchard(0, 1440))
    assert len(knowledge.lessons[key].examples) < 50
    whole = knowledge.interpret(truth).to_scene()
    assert_same_regions(whole.regions, truth.regions)
    windows = knowledge.windows(truth)
    middle = knowledge.interpret(truth, window=windows[4]).to_scene()
    assert len(windows) == 9
    assert 9 <= len(middle.regions) <= 16
    assert len({r.extent for r in middle.regions} & {r.extent for r in whole.regions}) >= 9


@pytest.mark.parametrize("strategies", ["photos", "published"])
def test_doubtful_labels(strategies):
    knowledge = KnowledgeBase(strategies)
    assert knowledge.doubtful() == []
    for seed in range(3):
        knowledge.learn(robot(seed), refit=False)
    wrong = robot(3, mouth="left eye")
    knowledge.learn(wrong, key="slip")
    assert ("slip", wrong.regions[1].id, "left eye", "mouth") in [
        d[:4] for d in knowledge.doubtful()
    ]


def test_replacing_a_lesson_unlearns_it_and_a_rejection_vetoes(kb):
    scene = robot(3)
    mouth = scene.find("mouth")[0]
    kb.learn(
        robot(3, mouth="grille"),
        key="3",
        rejected=[("mouth", mouth.extent), ("gone", mouth.extent)],
    )
    assert kb.name(scene)[mouth.id][0][0] == "grille"
    kb.learn(scene, key="3")
    assert "grille" not in kb
    assert kb.name(scene)[mouth.id][0][0] == "mouth"
    for key in "0123":
        kb.forget(key)
    assert len(kb) == 0
    assert not kb.interpret(scene).to_scene().regions


def test_a_correction_takes_effect(kb):
    result = kb.interpret(robot(3))
    result.correct(result.find("mouth")[0], "grille")
    assert result.to_scene().find("grille")


def test_a_rejection_takes_effect(kb):
    result = kb.interpret(robot(3))
    result.correct(result.find("left eye")[0], None)
    assert not result.to_scene().find("left eye")


def test_a_split_save_writes_only_what_changed(kb, tmp_path):
    path, folder = tmp_path / "kb.json", tmp_path / "kb.json.lessons"
    kb.save(path, split=True)
    before = {each.name: each.stat().st_ino for each in folder.glob("*.json")}
    loaded = KnowledgeBase.load(path)
    assert loaded.lessons == kb.lessons
    assert loaded.name(robot(3)) == kb.name(robot(3))
    loaded.learn(robot(3), key="0", refit=False)
    loaded.save(path, split=True)
    after = {each.name: each.stat().st_ino for each in folder.glob("*.json")}
    assert (len(after), len(after.items() & before.items())) == (3, 2)
    shutil.rmtree(folder)
    with pytest.raises(FileError, match="cannot be read"):
        KnowledgeBase.load(path)
    content = json.loads(path.read_text())
    path.write_text(json.dumps(content | {"lessons": {"0": "../kb.json"}}))
    with pytest.raises(FileError, match="matching regex"):
        KnowledgeBase.load(path)


def test_a_sliver_of_a_picture_and_a_lesson_with_nothing_in_it(kb):
    sliver = Scene(np.zeros((1, 40, 3), np.uint8))
    kb.learn(sliver)
    sliver.add("dot", Mask.from_pixels([0], [3], sliver.shape))
    kb.learn(sliver)
    assert best_names(kb, sliver) == ["dot"]
    assert kb.interpret(sliver).stable


def test_a_clear_thing_that_fits_no_class_is_offered_unnamed(monkeypatch):
    knowledge, truth = KnowledgeBase(), oranges([(30, 30), (40, 125)])
    knowledge.learn(oranges([(30, 30), (40, 125), (105, 70)]))
    stranger, pixels = Mask.from_array(box(80, 50, 125, 110)), truth.image.copy()
    pixels[stranger.to_array()] = 10, 230, 240
    reading = second_opinion.Reading(stranger, 0.95, np.zeros((1, 1)), (0, 0))
    monkeypatch.setattr(
        second_opinion, "readings", lambda _, boxes: [[reading]] * (np.size(boxes) // 4)
    )
    found = knowledge.interpret(pixels).to_scene()
    assert sorted(region.name for region in found.regions) == ["", "orange", "orange"]
    assert [region.extent for region in found.regions if not region.name] == [stranger]


def test_without_cliques_wholes_that_touch_stay_one(kb):
    assert len(kb.interpret(two_robots(), cliques=False).to_scene().find("robot")) == 1


def test_damaged_samples_are_refused(kb):
    lesson = kb.lessons["0"]
    kb.strategies.check_lesson(lesson)
    for name, content in lesson.arrays.items():
        damaged = structs.replace(lesson, arrays=lesson.arrays | {name: content[:374]})
        with pytest.raises(ValueError, match="samples"):
            kb.strategies.check_lesson(damaged)

"""Folders in which every pixel has one label."""

import numpy as np
from playwright.sync_api import expect

CLASSES = "for name in ('land', 'road', 'water'): classes.add(name, counted=False)\n"
TILE = """
scene.add("land", ~box(100, 0, 160, 400))
scene.add("road", box(100, 0, 160, 400))
"""
PATCH = [(100, 80), (200, 80), (200, 180), (100, 180)]


def labels_per_pixel(scene):
    return np.unique(sum(region.mask.astype(int) for region in scene.children)).tolist()


def test_relabelling_a_patch_takes_two_actions(facades):
    editor = facades(TILE, CLASSES + "classes.every_pixel = True")
    editor.expect_rows("road", "land")
    editor.press("l")
    for key, name in (("1", "land"), ("3", "water")):
        editor.actions = 0
        editor.press(key)
        editor.drag(*PATCH)
        assert editor.actions == 2
        scene = editor.scene()
        assert {scene[id].name for id in np.unique(scene.render()[82:178, 102:198])} == {name}
        assert labels_per_pixel(scene) == [1]
    assert [region.name for region in scene] == ["water", "road", "land"]


def test_a_stroke_that_lands_behind_something_says_so(facades):
    editor = facades(TILE, CLASSES)
    editor.row("land").click()
    editor.press("l")
    editor.drag(*PATCH)
    expect(editor.notice).to_contain_text("is behind road")
    editor.button("Always take them").click()
    assert labels_per_pixel(editor.scene()) == [1]
    assert editor.lab.value("classes.every_pixel")


def test_done_mentions_what_is_left_and_the_rest_is_filled(facades):
    editor = facades(TILE + "scene.add('', None)", CLASSES + "classes.every_pixel = True")
    editor.row("road").click()
    editor.press("Shift+R", "e")
    editor.drag((10, 110), (59, 129))
    editor.press("Shift+D")
    expect(editor.notice).to_contain_text("1,000 unlabelled pixels and 1 unnamed region")
    editor.button("Show the unnamed").click()
    editor.press("Delete", "3", "Shift+I")
    assert editor.boxes("water") == [(110, 10, 130, 60)]
    assert labels_per_pixel(editor.scene()) == [1]
    editor.press("Shift+D", "Shift+D")
    assert editor.scene().done
    expect(editor.notice).to_have_count(0)

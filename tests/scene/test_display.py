"""A scene's still picture."""

import numpy as np
from PIL import Image

import scenetree as st
from scenetree.scene import display

BLUE, ORANGE = (0, 0, 255), (255, 120, 0)


def facade():
    """Two windows that touch at column 50, a third apart, and a region with no name."""
    scene = st.Scene(shape=(60, 120))

    def box(left, right, top=20, bottom=40):
        mask = np.zeros(scene.shape, bool)
        mask[top:bottom, left:right] = True
        return mask

    wall = scene.add("facade", box(5, 115, 5, 55))
    for left in (30, 50, 90):
        scene.add("window", box(left, left + 20), parent=wall)
    scene.add("", box(10, 20), parent=wall, color="#00ff00")
    return scene


def drawn(scene):
    black = Image.new("RGB", scene.shape[::-1])
    regions = scene.rendering.regions()
    return np.asarray(display.overlay(black, scene.tree, regions, scene.class_colors))


def test_a_class_has_one_colour_and_its_touching_regions_a_seam():
    scene = facade()
    scene.class_colors = lambda _: {"window": "#0000ff", "facade": "#ff7800"}
    row = [tuple(pixel) for pixel in drawn(scene)[30].tolist()]
    assert row[40] == row[60] == row[100] == (0, 0, 110)
    assert (row[49], row[50]) == (BLUE, (0, 0, 85))
    assert row[10] == (0, 255, 0)
    # The whole has an outline of its own, none round its parts, and hardly a tint.
    assert (row[5], row[29], row[80]) == (ORANGE, (20, 9, 0), (20, 9, 0))
    assert row[2] == (0, 0, 0)
    assert scene._repr_html_().count("color:#0000ff") == 3


def test_without_a_list_the_first_of_a_name_gives_its_colour():
    scene = facade()
    colors = display.region_colors(scene.tree)
    assert [colors[id] for id in (2, 3, 4)] == [scene[2].color] * 3
    assert colors[1] == scene[1].color != scene[2].color


def test_a_folders_scenes_take_the_folders_colours(tmp_path):
    Image.new("RGB", (120, 60)).save(tmp_path / "a.png")
    scene = st.Scene(tmp_path / "a.png")
    scene.replace(facade())
    scene.save(tmp_path / "a.png.scenetree.json")
    classes = tmp_path / "scenetree-classes.json"
    classes.write_text('{"classes": [{"name": "window", "color": "#0000ff"}]}')
    assert tuple(drawn(st.load(tmp_path / "a.png"))[30, 30]) == BLUE
    classes.write_text("{")
    assert "window" in st.load(tmp_path / "a.png")._repr_html_()

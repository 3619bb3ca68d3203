"""A scene's figures."""

import numpy as np
import pytest
from PIL import Image

import scenetree as st
from scenetree.scene import drawing
from tests.names import AWKWARD_NAMES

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
    return np.asarray(drawing.draw(scene, black))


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
    colors = drawing.region_colors(scene.tree)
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


def cup_before_plate():
    scene = st.Scene(np.zeros((200, 300, 3), np.uint8))
    rows, columns = np.indices(scene.shape)
    scene.add("plate", (rows > 50) & (columns < 200), color=BLUE)
    cup = scene.add("cup", (rows > 100) & (columns > 100), color=ORANGE)
    scene.add("handle", (rows > 150) & (columns > 250), parent=cup, color="#00ff00")
    return scene


def has(picture, color):
    return bool((np.asarray(picture) == color).all(axis=2).any())


def test_each_option_of_a_drawing():
    scene, covered = cup_before_plate(), (110, 110, 190, 190)
    plain = scene.draw()
    assert plain.size == (300, 200) and not scene.image.any()
    assert has(plain, (0, 255, 0)) and not has(scene.draw(level=1), (0, 255, 0))
    assert has(scene.draw(hidden=True).crop(covered), BLUE) and not has(plain.crop(covered), BLUE)
    assert has(scene.draw(names=True), (255, 255, 255)) and not has(plain, (255, 255, 255))
    figure = scene.draw(legend=True)
    assert figure.crop((0, 0, 300, 200)) == plain
    assert all(has(figure.crop((0, 200, *figure.size)), color) for color in (BLUE, ORANGE))
    scene.rename(2, "plate")
    assert has(scene.draw("instance"), ORANGE) and not has(scene.draw(), ORANGE)


def test_the_tree_has_a_column_for_each_level_and_the_layers_a_panel_each():
    scene = cup_before_plate()
    tree, objects = scene.draw_tree(), scene.draw_tree(level=1)
    assert has(tree, (0, 255, 0)) and not has(objects, (0, 255, 0))
    layers = scene.draw_layers()
    near, far = (layers.crop((left, 0, left + 490, 330)) for left in (0, 490))
    assert (has(near, ORANGE), has(near, BLUE)) == (True, False)
    assert (has(far, ORANGE), has(far, BLUE)) == (False, True)
    assert scene.draw_layers(level=None).width > layers.width


def test_any_scene_can_be_drawn():
    empty, odd = st.Scene(shape=(1, 1)), st.Scene(shape=(3, 900))
    for name in AWKWARD_NAMES:
        odd.add("seam", np.eye(3, 900), odd.add(name, np.ones((3, 900))), virtual=True)
    odd.add("no pixels")
    for scene in (empty, odd):
        assert scene.draw(names=True, legend=True, hidden=True).width == scene.shape[1]
        assert scene.draw_tree().width and scene.draw_layers().width
    for call in (odd.draw, odd.draw_tree, odd.draw_layers):
        with pytest.raises(st.SceneError, match="Levels count"):
            call(level=0)
    with pytest.raises(st.SceneError, match="instance"):
        odd.draw("name")


def test_a_comparison_shows_who_has_what():
    first, second = cup_before_plate(), cup_before_plate()
    second.remove(3)
    second.add("spoon", np.indices(second.shape)[0] < 40)
    figure = st.bench.compare(first, second).draw()
    (red, _, blue), (other_red, _, other_blue) = map(figure.getpixel, [(295, 195), (290, 5)])
    assert red > 100 > blue and other_blue > 100 > other_red
    assert figure.getpixel((20, 180)) == (0, 0, 0)

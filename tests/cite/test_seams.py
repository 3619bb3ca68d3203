"""Things on the seams between tiles are found once, and whole."""

from typing import NamedTuple

import numpy as np
from hypothesis import given
from hypothesis import strategies as some
from PIL import Image

from scenetree.cite import viewport
from scenetree.cite.photos.seams import is_at_home, is_cut, stitched
from scenetree.cite.picture import Picture
from scenetree.scene import Mask
from scenetree.scene.shaping import filled

SHAPE = (700, 900)
PICTURE = Picture(np.empty((*SHAPE, 0)), span=256)


class Find(NamedTuple):
    mask: Mask
    name: str


def stitch(finds_by_core):
    found = []
    for core, new in finds_by_core:
        found = stitched(
            found, new, core, lambda each: (each.name, 0), lambda one, _, mask: Find(mask, one.name)
        )
    return found


@given(some.integers(1, 299), some.integers(1, 499), some.integers(6, 400), some.integers(6, 400))
def test_a_thing_of_any_size_and_place_comes_out_as_one(top, left, height, width):
    thing = filled((top, left, top + height, left + width), SHAPE)

    def seen_in(tile):
        if (seen := thing & filled(tile.box, SHAPE)) and is_cut(seen, tile):
            return filter(None, [seen & filled(tile.core, SHAPE)])
        return [seen] if seen and is_at_home(seen, tile.core) else []

    tiles = np.random.default_rng(top).permutation(len(PICTURE.tiles))
    tiles = [PICTURE.tiles[at] for at in tiles]
    [found] = stitch((tile.core, [Find(mask, "a") for mask in seen_in(tile)]) for tile in tiles)
    assert found.mask == thing


def test_small_neighbours_and_other_classes_stay_apart_at_a_seam():
    left, right = (0, 0, 300, 300), (0, 300, 300, 600)
    boxes = {
        left: [((10, 290, 20, 300), "cell"), ((100, 200, 200, 300), "lake")],
        right: [((10, 300, 20, 310), "cell"), ((100, 300, 200, 400), "field")],
    }
    finds = [(core, [Find(filled(b, SHAPE), n) for b, n in own]) for core, own in boxes.items()]
    assert len(stitch(finds)) == 4


def test_a_picture_is_reduced_in_strips_as_it_is_at_once(monkeypatch):
    pixels = np.asarray(Image.effect_mandelbrot((301, 407), (-2, -1, 1, 1), 50).convert("RGB"))
    at_once = viewport.Viewport.reduced(pixels, 30_000).picture.pixels
    monkeypatch.setattr(viewport, "_STRIP_PIXELS", 9_000)
    in_strips = viewport.Viewport.reduced(pixels, 30_000).picture.pixels
    assert np.abs(at_once.astype(int) - in_strips).max() <= 1

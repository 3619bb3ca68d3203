"""The scenes that the merge score is fitted to: ADE20K, COCOA and the car parts' training set."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

import scenetree as st
from scenetree.models.sam import Encoding, encode
from scenetree.scene.mask import Box
from scenetree.segmentation.prompts import ClickTool

LONGEST_SIDE = 640
# There are only five fully labelled photos, so their objects are also shown close up.
CLOSE_UPS = {
    "ADE_train_00016869.jpg": [
        (800, 1380, 1040, 1720),
        (650, 150, 1050, 750),
        (620, 800, 1040, 1400),
    ],
    "ADE_train_00016964.jpg": [(600, 1100, 1250, 1950), (400, 1450, 1467, 2200), (0, 0, 900, 1000)],
    "1.jpg": [(60, 0, 420, 340)],
    "3.jpg": [(0, 200, 400, 640)],
    "5.jpg": [(130, 0, 400, 340), (110, 300, 420, 640)],
}


class Example(NamedTuple):
    """The data set that a scene is from, the scene, and SAM's view of it."""

    source: str
    scene: st.Scene
    encoding: Encoding


def examples(data: Path) -> Iterator[Example]:
    for source in ("ade20k", "cocoa"):
        for scene in st.formats.read(data / source):
            for box in [(0, 0, *scene.shape), *CLOSE_UPS[scene.name]]:
                view = close_up(scene, box)
                yield Example(source, view, encode(view.image))
    for parts in islice(st.formats.read(data / "car-parts/train/annotations.json"), 0, None, 6):
        encoding = encode(parts.image)
        yield Example("car-parts", with_whole_car(parts, encoding), encoding)


def close_up(scene: st.Scene, box: Box) -> st.Scene:
    top, left, bottom, right = box
    zoom = LONGEST_SIDE / max(bottom - top, right - left)
    size = round((right - left) * zoom), round((bottom - top) * zoom)

    def view(pixels: np.ndarray) -> np.ndarray:
        return np.array(Image.fromarray(pixels[top:bottom, left:right]).resize(size))

    result = st.Scene(view(scene.image))

    def copy(regions: tuple[st.Region, ...], parent: st.Region | None) -> None:
        for region in reversed(regions):
            copy(region.children, result.add(region.name, view(region.mask), parent, clip=True))

    copy(scene.children, None)
    return result


def with_whole_car(parts: st.Scene, encoding: Encoding) -> st.Scene:
    """The data set has no mask for the car, so it is model-labelled, from the parts' box."""
    covered = st.Mask.union((part.extent for part in parts.regions), parts.shape)
    outline = ClickTool(encoding).start().with_box(covered.box)
    largest = outline.step(-1 - outline.index).mask
    scene = st.Scene(parts.image)
    car = scene.add("car", ndimage.binary_fill_holes((largest | covered).to_array()))
    for part in reversed(parts.children):
        scene.add(part.name, part.extent, car)
    return scene

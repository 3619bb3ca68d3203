"""The photos and annotations of the learning benchmark, as scenes."""

from pathlib import Path

import numpy as np
from PIL import Image
from skimage.morphology import convex_hull_image

import scenetree as st
from scenetree.scene import Mask, Scene, read_image

CAR_SIDE = 512
STREET_CLASSES = "sky building pole road pavement tree sign fence car pedestrian bicyclist".split()  # noqa: SIM905


def cars(data: Path, split: str, count: int = 100) -> list[Scene]:
    """Each photo's parts, the smaller in front, under one "car" that is their convex hull."""
    source = st.formats.read(data / "car-parts" / split / "annotations.json")
    return [_car(scene) for scene in source[:count]]


def _car(original: Scene) -> Scene:
    scale = CAR_SIDE / max(original.shape)
    size = (round(original.shape[1] * scale), round(original.shape[0] * scale))
    scene = Scene(Image.fromarray(original.image).resize(size, Image.Resampling.BICUBIC))
    parts = [
        (region.name, np.asarray(Image.fromarray(region.mask).resize(size)))
        for region in sorted(original.regions, key=lambda region: region.extent.area)
    ]
    if parts:
        car = scene.add("car", convex_hull_image(np.any([mask for _, mask in parts], axis=0)))
        for index, (name, mask) in enumerate(parts):
            scene.add(name, mask, parent=car, index=index)
    return scene


def streets(data: Path, split: str) -> list[Scene]:
    """One region for each class that a photo shows."""
    scenes = []
    for path in sorted((data / "camvid" / split / "images").iterdir()):
        labels = np.asarray(Image.open(path.parents[1] / "labels" / f"{path.stem}.png"))
        scenes.append(scene := Scene(read_image(path)))
        for number, name in enumerate(STREET_CLASSES):
            if mask := Mask.from_array(labels == number):
                scene.add(name, mask)
    return scenes

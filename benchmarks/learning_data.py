"""The photos and annotations of the learning benchmark, as scenes."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from skimage.morphology import convex_hull_image

import scenetree as st
from scenetree.scene import Mask, Scene, read_image

CAR_SIDE = 512
STREET_CLASSES = "sky building pole road pavement tree sign fence car pedestrian bicyclist".split()  # noqa: SIM905
KINDS = ("facades", "nuclei", "cars", "aerial", "streets")
WHOLES = ("facade", "car")
"""They are left out of the scores of their parts. A street's cars are not wholes."""


class Photos(NamedTuple):
    """The lessons of one kind of photo, and those that they are tried on."""

    kind: str
    lessons: list[Scene]
    trials: list[Scene]

    @property
    def are_painted(self) -> bool:
        """Each class is one region, and unlabelled pixels do not count."""
        return self.kind in ("aerial", "streets")

    @property
    def swapped(self) -> "Photos":
        """Taught from the trials, and tried on the lessons."""
        return Photos(f"{self.kind}, swapped", self.trials, self.lessons)


def photos(data: Path, kind: str, split: str) -> Photos:
    """For "val", cars and streets are tried on training photos that are held out."""
    if kind == "cars":
        train = cars(data, "train", 40 if split == "val" else 20)
        return Photos(kind, train[:20], train[20:] or cars(data, "test", 30))
    if kind == "streets":
        train = streets(data, "train")
        if split == "val":
            return Photos(kind, train[::2], train[1::2])
        return Photos(kind, train, streets(data, "test")[::2])
    return Photos(kind, few_shot(data, kind, "teach"), few_shot(data, kind, split))


def rearranged(cars_: Photos, count: int = 4) -> list[Photos]:
    """The trial cars, two that touch in a photo, and each small in a photo of its own."""

    def pasted(placed: Sequence[tuple[Scene, int, int]], shape: tuple[int, int]) -> Scene:
        pixels = np.full((*shape, 3), 150, np.uint8)
        for car, top, left in placed:
            pixels[top : top + car.shape[0], left : left + car.shape[1]] = car.image
        scene = Scene(pixels)
        for car, *corner in placed:
            made = {None: None}
            for region in car.regions:
                mask = Mask.from_crop(region.mask, corner, shape)
                made[region] = scene.add(region.name, mask, made[region.parent], index=-1)
        return scene

    def narrowed(car: Scene) -> Scene:
        _, left, _, right = car.children[0].extent.box
        scene, made = Scene(car.image[:, left:right].copy()), {None: None}
        for region in car.regions:
            mask = region.mask[:, left:right]
            made[region] = scene.add(region.name, mask, made[region.parent], index=-1)
        return scene

    pairs, narrow = [], [narrowed(car) for car in cars_.trials[: 2 * count]]
    for one, other in zip(narrow[::2], narrow[1::2], strict=True):
        shape = max(one.shape[0], other.shape[0]), one.shape[1] + other.shape[1]
        pairs.append(pasted([(one, 0, 0), (other, 0, one.shape[1])], shape))
    small = [pasted([(car, 300, 200)], (880, 880)) for car in cars_.trials[:count]]
    return [
        Photos("cars in pairs", cars_.lessons, pairs),
        Photos("small cars", cars_.lessons, small),
    ]


def few_shot(data: Path, kind: str, split: str) -> list[Scene]:
    paths = sorted((data / "few-shot" / kind / split).iterdir())
    return [st.load(path) for path in paths if path.suffix != ".json"]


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

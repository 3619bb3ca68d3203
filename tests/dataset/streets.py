"""A small folder of cars with wheels, and results for it."""

import json

import numpy as np
from PIL import Image

import scenetree as st

SHAPE = (40, 60)


def box(top, left, bottom, right):
    return st.Mask.from_crop(np.ones((bottom - top, right - left), bool), (top, left), SHAPE)


CAR, WHEEL = box(5, 5, 25, 35), box(17, 8, 25, 16)
TREE, NOWHERE = box(2, 45, 30, 55), box(32, 2, 38, 10)


def draw(scene):
    scene.add("wheel", WHEEL, scene.add("car", CAR))
    scene.add("tree", TREE)
    scene.done = True


def folder(path, names=("a.png", "b.png"), finished=None):
    path.mkdir()
    random = np.random.default_rng(0)
    for name in names:
        Image.fromarray(random.integers(0, 255, (*SHAPE, 3), np.uint8)).save(path / name)
    data = st.Dataset(path)
    for name in names if finished is None else finished:
        draw(data[name])
    return data


def results_for(coco_file, rows):
    """``rows`` are an image's name, a class, a mask and a score."""
    listed = json.loads(coco_file.read_text())
    images = {each["file_name"]: each["id"] for each in listed["images"]}
    classes = {each["name"]: each["id"] for each in listed["categories"]}
    return [
        {"image_id": images[image], "category_id": classes[name]}
        | {"segmentation": mask.to_coco(), "score": score}
        for image, name, mask, score in rows
    ]

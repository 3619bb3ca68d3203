"""Small scenes whose scores can be worked out by hand."""

import numpy as np

from scenetree import Scene

SHAPE = (120, 160)


def box(top, left, bottom, right, shape=SHAPE):
    mask = np.zeros(shape, bool)
    mask[top:bottom, left:right] = True
    return mask


def car_scene(shift=0, name="car"):
    """A car with a wheel and its hub, behind a pole."""
    scene = Scene(shape=SHAPE, name=name)
    car = scene.add("car", box(20, 10 + shift, 100, 120 + shift))
    wheel = scene.add("wheel", box(50, 20 + shift, 90, 60 + shift), parent=car)
    scene.add("hub", box(62, 32 + shift, 78, 48 + shift), parent=wheel)
    scene.add("pole", box(5, 90, 115, 102))
    return scene


def save_folders(root, count=3):
    """Folders of .npy predictions and of scenes, named car0, car1 and so on."""
    predictions, truths = root / "predictions", root / "truths"
    predictions.mkdir()
    for number in range(count):
        car_scene(number).save(truths / f"car{number}.jpg.scenetree.json")
        np.save(predictions / f"car{number}.npy", car_scene(2 * number).ucm())
    return predictions, truths

"""Scenes of flat rectangles, small enough to check by hand."""

import numpy as np

from scenetree import Scene
from scenetree.cite import KnowledgeBase

RED, GREEN, BLUE = (210, 40, 40), (40, 170, 60), (40, 60, 210)
YELLOW, PURPLE, BLACK = (230, 210, 40), (150, 50, 170), (25, 25, 25)


def rectangle(shape, top, left, bottom, right):
    mask = np.zeros(shape, bool)
    mask[top:bottom, left:right] = True
    return mask


def scene_of(*things, shape=(120, 200), floor="floor"):
    """Each thing is ``(name, colour, box)``, or ``(name, [things])`` for a whole."""
    image = np.full((*shape, 3), 150, np.uint8)

    def paint(thing):
        if len(thing) == 2:
            return np.any([paint(part) for part in thing[1]], axis=0)
        mask = rectangle(shape, *thing[2])
        image[mask] = thing[1]
        return mask

    for thing in things:
        paint(thing)
    scene = Scene(image.copy())

    def add(thing, parent):
        region = scene.add(thing[0], paint(thing), parent=parent)
        for part in thing[1] if len(thing) == 2 else ():
            add(part, region)

    if floor:
        scene.add(floor, np.ones(shape, bool))
    for thing in things:
        add(thing, None)
    return scene


def stack(name, top, bottom, left=20, row=20):
    """A whole of two squares, one on the other, each given as ``(name, colour)``."""
    upper, lower = (row, left, row + 24, left + 24), (row + 24, left, row + 48, left + 24)
    return name, [(*top, upper), (*bottom, lower)]


def knowing(*scenes, strategies="published"):
    knowledge = KnowledgeBase(strategies)
    for scene in scenes:
        knowledge.learn(scene)
    return knowledge


def outline(scene):
    """The names of a scene's regions, each with its wholes."""

    def path(region):
        return region.name if region.parent is None else f"{path(region.parent)}/{region.name}"

    return sorted(map(path, scene.regions))

"""A drawing after Figure 2 of *Hierarchical Scene Annotation*."""

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from scenetree.scene import Scene

_SHAPE = (420, 560)
_SKIN = "#d9a37c"


def figure_2() -> Scene:
    """A man whose shirt hides his arm, and who holds an envelope in a gloved hand.

    The picture shows his forearm in front of the shirt and his thumb in front of the envelope.
    The tree alone cannot, and the two virtual links that say so are left for you to make.
    """
    head = _stroke(96, (250, 78), (250, 92)) | _stroke(40, (250, 92), (250, 160))
    shirt = _stroke(150, (250, 218), (250, 430)) | _stroke(58, (300, 174), (192, 174), (162, 236))
    forearm = _stroke(38, (146, 298), (318, 312))
    thumb = _stroke(16, (330, 304), (372, 288))
    glove = _stroke(46, (322, 312), (384, 318)) | thumb
    arm = _stroke(40, (190, 182), (146, 298)) | forearm | glove
    envelope = np.zeros(_SHAPE, bool)
    envelope[246:326, 352:482] = True

    picture = np.full((*_SHAPE, 3), (226, 232, 238), np.uint8)
    layers = [(head | arm, _SKIN), (shirt, "#3d6fa8"), (forearm, _SKIN), (glove, "#4a4038")]
    layers += [(envelope, "#fffaf0"), (_stroke(2, (353, 247), (417, 292), (480, 247)), "#b5a98f")]
    layers += [(thumb, "#4a4038"), (_stroke(8, (233, 80)) | _stroke(8, (267, 80)), "#4a4038")]
    for mask, color in layers:
        picture[mask] = ImageColor.getrgb(color)

    scene = Scene(picture, name="Figure 2")
    scene.add("envelope", envelope, color="#f0e442")
    man = scene.add("man", head | shirt | arm, index=-1, color="#009e73")
    scene.add("head", head, man, color="#cc79a7")
    limb = scene.add("arm", arm, man, color="#e69f00")
    scene.add("shirt", shirt, man, color="#56b4e9")
    lower = scene.add("forearm", forearm | glove, limb, virtual=True)
    hand = scene.add("glove", glove, lower, color="#aa4499")
    scene.add("thumb", thumb, hand, virtual=True)
    # A copy has no history, so undo cannot take the man apart.
    return scene.copy()


def _stroke(width: int, *points: tuple[int, int]) -> np.ndarray:
    """A line with round ends through points given as (x, y)."""
    canvas = Image.new("1", _SHAPE[::-1])
    pen = ImageDraw.Draw(canvas)
    pen.line(points, 1, width)
    for point in points:
        pen.circle(point, width / 2 - 1, 1)
    return np.array(canvas)

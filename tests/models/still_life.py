"""One drawn picture with known regions, encoded once for all the tests that need SAM."""

from functools import cache

import numpy as np
from skimage import draw

from scenetree.models.sam import encode

SHAPE = (240, 360)
BALL = np.zeros(SHAPE, bool)
BALL[draw.disk((130, 270), 50)] = True
HOUSE = np.zeros(SHAPE, bool)
HOUSE[50:200, 40:160] = True
DOOR = np.zeros(SHAPE, bool)
DOOR[120:185, 80:120] = True

IMAGE = np.full((*SHAPE, 3), (170, 205, 230), np.uint8)
IMAGE[BALL], IMAGE[HOUSE], IMAGE[DOOR] = (40, 120, 50), (180, 70, 50), (120, 45, 35)


@cache
def encoding():
    return encode(IMAGE)

"""Stand-ins for SAM and DINOv2 that describe colours, for tests of what is built on their maps."""

from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from scenetree.cite.photos import maps, operators, segmenter
from scenetree.models import dino, sam


def described(pixels, shape, channels):
    """Random features of the colour at each cell and around it."""
    colors = Image.fromarray(np.ascontiguousarray(pixels)).resize(shape[::-1], Image.Resampling.BOX)
    colors = np.asarray(colors, np.float32) / 128 - 1
    around = [ndimage.gaussian_filter(colors, (blur, blur, 0)) / 2 for blur in (1, 3)]
    random = np.random.default_rng(channels)
    waves = random.standard_normal((9, channels), np.float32)
    return np.sin(np.dstack([colors, *around]) @ waves + random.random(channels, np.float32) * 6)


def patch_features(pixels, grid):
    """No two pictures look quite the same."""
    random = np.random.default_rng(pixels.sum())
    return described(pixels, grid, 384) + 0.15 * random.standard_normal(384, np.float32)


def encoding(pixels):
    sizes = {"coarse": (32, 256), "middle": (64, 64), "fine": (128, 32)}
    features = {
        name: described(pixels, (side, side), channels).reshape(-1, channels)
        for name, (side, channels) in sizes.items()
    }
    return sam.Encoding(pixels.shape[:2], (0, 0, *pixels.shape[:2]), features)


@contextmanager
def stand_in_networks():
    """Pictures are described, and the segmenter trained, in a fraction of the time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(maps, "cached_encoding", encoding)
        patch.setattr(dino, "patch_features", patch_features)
        patch.setattr(maps, "cached", lambda content, model, compute: compute())
        patch.setattr(operators, "unfamiliar_things", lambda *_: ())
        patch.setattr(segmenter, "_STEPS", 150)
        patch.setattr(segmenter, "_SAMPLES", 6000)
        yield

"""Stand-ins for SAM and DINOv2 that describe colours, for tests of what is built on their maps."""

from contextlib import contextmanager

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage

from scenetree.cite.photos import kindred, maps, second_opinion, segmenter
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
    """Each coarse cell's pixels lie side by side, as in SAM's."""
    features = {
        "coarse": described(pixels, (32, 32), 256),
        "middle": described(pixels, (64, 64), 64).reshape(32, 2, 32, 2, 64).swapaxes(1, 2),
        "fine": described(pixels, (128, 128), 32)
        .reshape(32, 2, 2, 32, 2, 2, 32)
        .transpose(0, 3, 1, 4, 2, 5, 6),
    }
    features = {name: each.reshape(-1, each.shape[-1]) for name, each in features.items()}
    return sam.Encoding(pixels.shape[:2], (0, 0, *pixels.shape[:2]), features)


@contextmanager
def stand_in_networks():
    """Pictures are described, and the segmenter trained, in a fraction of the time."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(maps, "cached_encoding", encoding)
        patch.setattr(dino, "patch_features", patch_features)
        patch.setattr(maps, "cached", lambda content, model, compute: compute())
        patch.setattr(second_opinion, "readings", lambda _, boxes: [[]] * (np.size(boxes) // 4))
        patch.setattr(kindred, "_MOST_PROMPTS", 0)
        patch.setattr(segmenter, "_STEPS", 150)
        patch.setattr(segmenter, "_SAMPLES", 6000)
        yield

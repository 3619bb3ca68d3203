"""Boundary strength at the working size, and the relief whose basins are the leaves."""

import numpy as np
from PIL import Image

from scenetree.scene.errors import SceneError
from scenetree.segmentation.detectors import Detector

# The size at which the network learned what an object's outline looks like.
NATIVE_PIXELS = 481 * 321
MOST_ENLARGEMENT = 4
# Dim pictures are stretched, but not so far that the noise of a flat one becomes boundaries.
MOST_GAIN = 8
FLAT_LEAF_SIDE = 16


def full_contrast(picture: Image.Image) -> Image.Image:
    """Stretch the channels alike to the full range, ignoring the rarest values."""
    shares = np.reshape(picture.histogram(), (3, 256)).sum(axis=0).cumsum()
    low, high = np.searchsorted(shares, [0.002 * shares[-1], 0.998 * shares[-1]])
    table = (np.arange(256) - low) * min(255 / max(high - low, 1), MOST_GAIN)
    return picture.point(3 * table.clip(0, 255).round().astype(int).tolist())


def boundary_strength(picture: Image.Image, detector: Detector) -> np.ndarray:
    """Run the detector at the sizes that suit the picture."""
    to_native = (NATIVE_PIXELS / (picture.width * picture.height)) ** 0.5
    if to_native > 1.5:
        return _detect(picture, detector, min(to_native, MOST_ENLARGEMENT))
    strength = _detect(picture, detector, 1)
    if to_native < 0.7:
        # Seen small, objects stand out from their texture.
        strength = (strength + _detect(picture, detector, to_native)) / 2
    return strength


def relief(picture: Image.Image, strength: np.ndarray) -> np.ndarray:
    """Strength, plus ridges on the colour edges that it passes over and a faint grid for flats."""
    planes = np.moveaxis(np.asarray(picture), 2, 0)
    planes = np.pad(planes, ((0, 0), (1, 1), (1, 1)), "edge").astype(np.int16, order="C")
    down, across = planes[:, 2:] - planes[:, :-2], planes[:, :, 2:] - planes[:, :, :-2]
    down = down[:, :, 2:] + down[:, :, :-2] + 2 * down[:, :, 1:-1]
    across = across[:, 2:] + across[:, :-2] + 2 * across[:, 1:-1]
    squares = np.square(down, dtype=np.float32) + np.square(across, dtype=np.float32)
    contrast = np.sqrt(squares.sum(axis=0)) / 1024
    rows, columns = (
        np.abs(np.arange(side, dtype=np.float32) % FLAT_LEAF_SIDE - (FLAT_LEAF_SIDE / 2 - 0.25))
        for side in strength.shape
    )
    return strength + 0.3 * contrast + 1e-4 * (rows[:, None] + columns)


def _detect(picture: Image.Image, detector: Detector, scale: float) -> np.ndarray:
    size = max(1, round(picture.width * scale)), max(1, round(picture.height * scale))
    pixels = np.array(picture.resize(size, Image.Resampling.BICUBIC))
    strength = np.asarray(detector(pixels), np.float32)
    if strength.shape != pixels.shape[:2] or not (strength.min() >= 0 and strength.max() <= 1):
        raise SceneError(
            f"The detector {detector.key!r} must give one strength from 0 to 1 for each pixel."
        )
    return np.asarray(Image.fromarray(strength).resize(picture.size, Image.Resampling.BILINEAR))

"""Images, and boxes in them, as the networks take them."""

from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from scenetree._support.errors import SceneError

IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32) * 255


def check_image(image: np.ndarray) -> None:
    """Refuse anything but RGB bytes, on which a network would answer nonsense."""
    if not isinstance(image, np.ndarray):
        raise SceneError(f"Expected an array, as read_image gives, not a {type(image).__name__}.")
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
        raise SceneError(
            f"Expected an RGB uint8 image, as read_image gives, not {image.dtype} {image.shape}."
        )


def box_edges(box: ArrayLike) -> np.ndarray:
    """A user's (top, left, bottom, right), as four finite numbers."""
    with suppress(ValueError):
        edges = np.asarray(box)
        if edges.shape == (4,) and edges.dtype.kind in "iuf" and np.isfinite(edges).all():
            return edges
    raise SceneError(f"A box is (top, left, bottom, right) in pixels, not {box!r}.")


def network_input(
    image: np.ndarray, shape: tuple[int, int], resample: Image.Resampling
) -> np.ndarray:
    """An RGB uint8 image, resized to `shape` and normalised, as (1, 3, height, width) floats."""
    resized = np.asarray(Image.fromarray(image).resize(shape[::-1], resample))
    normalised = (resized - IMAGENET_MEAN) / IMAGENET_DEVIATION
    return np.ascontiguousarray(normalised.transpose(2, 0, 1)[None])

"""Images as the pretrained networks take them."""

import numpy as np
from PIL import Image

from scenetree.scene.errors import SceneError

IMAGENET_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
IMAGENET_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32) * 255


def check_image(image: np.ndarray) -> None:
    """Refuse anything but RGB bytes, on which a network would answer nonsense."""
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or not image.size:
        raise SceneError(
            f"Expected an RGB uint8 image, as read_image gives, not {image.dtype} {image.shape}."
        )


def network_input(
    image: np.ndarray, shape: tuple[int, int], resample: Image.Resampling
) -> np.ndarray:
    """An RGB uint8 image, resized to `shape` and normalised, as (1, 3, height, width) floats."""
    resized = np.asarray(Image.fromarray(image).resize(shape[::-1], resample))
    normalised = (resized - IMAGENET_MEAN) / IMAGENET_DEVIATION
    return np.ascontiguousarray(normalised.transpose(2, 0, 1)[None])

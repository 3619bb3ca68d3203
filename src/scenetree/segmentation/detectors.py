"""Boundary detectors. Importing this module and making a detector cost next to nothing."""

from typing import Protocol, runtime_checkable

import numpy as np

from scenetree.scene.errors import SceneError


@runtime_checkable
class Detector(Protocol):
    """Anything that gives each pixel a boundary strength."""

    @property
    def key(self) -> str:
        """Names the detector in caches, so it must change whenever the results do."""

    def __call__(self, image: np.ndarray) -> np.ndarray:
        """Map (height, width, 3) RGB uint8 pixels to (height, width) strengths from 0 to 1."""


class GradientDetector:
    """The colour gradient in CIE Lab at two scales. It favours no kind of picture."""

    key = "gradient-1"

    def __call__(self, image: np.ndarray) -> np.ndarray:
        from scipy.ndimage import gaussian_gradient_magnitude
        from skimage.color import rgb2lab

        lab = np.moveaxis(rgb2lab(image / np.float32(255)), 2, 0)
        contrast = sum(
            sigma * np.sqrt(sum(gaussian_gradient_magnitude(plane, sigma) ** 2 for plane in lab))
            for sigma in (1, 3)
        )
        return 1 - np.exp(contrast / -25)


DETECTORS = {"gradient": GradientDetector}


def default_detector() -> Detector:
    """The detector that `segment` uses unless told otherwise."""
    return GradientDetector()


def as_detector(choice: Detector | str | None) -> Detector:
    """The default detector, a built-in one by name, or the given one."""
    if choice is None:
        return default_detector()
    if isinstance(choice, str) and choice in DETECTORS:
        return DETECTORS[choice]()
    if isinstance(choice, Detector):
        return choice
    raise SceneError(
        f"{choice!r} is no detector. Choose {' or '.join(map(repr, DETECTORS))}, "
        "or pass a callable object that has a `key`."
    )

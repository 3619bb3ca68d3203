"""Boundary detectors. Importing this module and making a detector cost next to nothing."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from scenetree._support.errors import SceneError


class Detection(NamedTuple):
    """What a detector may return in place of the bare strengths.

    Attributes
    ----------
    strength : (height, width) array
        From 0 to 1.
    embeddings : sequence of (rows, columns, channels) arrays
        Maps of any size that cover the image. Segments whose mean vectors lie more than about 1
        apart merge later than their boundary alone would have it, and closer ones sooner.
    """

    strength: np.ndarray
    embeddings: Sequence[np.ndarray] = ()


@runtime_checkable
class Detector(Protocol):
    """Anything that gives each pixel a boundary strength."""

    @property
    def key(self) -> str:
        """Names the detector in caches, so it must change whenever the results do."""

    def __call__(self, image: np.ndarray) -> np.ndarray | Detection:
        """Map (height, width, 3) RGB uint8 pixels to (height, width) strengths from 0 to 1.

        The pixels are at the working size, and stretched to full contrast.
        """


class NetworkDetector:
    """A small network that learned where people draw boundaries. It ships with the package."""

    key = "network-1"

    def __call__(self, image: np.ndarray) -> Detection:
        from scenetree.models.boundary import find_boundaries

        return Detection(*find_boundaries(image))


class GradientDetector:
    """The colour gradient in CIE Lab at two scales. It favours no kind of picture."""

    key = "gradient-2"

    def __call__(self, image: np.ndarray) -> np.ndarray:
        from scipy.ndimage import gaussian_gradient_magnitude
        from skimage.color import rgb2lab

        lab = np.moveaxis(rgb2lab(image / np.float32(255)), 2, 0)
        contrast = sum(
            sigma * np.sqrt(sum(gaussian_gradient_magnitude(plane, sigma) ** 2 for plane in lab))
            for sigma in (1, 3)
        )
        return 1 - np.exp(contrast / -25)


DETECTORS: dict[str, type[Detector]] = {"network": NetworkDetector, "gradient": GradientDetector}


def default_detector() -> Detector:
    """The detector that `segment` uses unless told otherwise."""
    return NetworkDetector()


def as_detector(choice: Detector | str | None) -> Detector:
    """The default detector, a built-in one by name, or the given one."""
    if choice is None:
        return default_detector()
    if isinstance(choice, str) and choice in DETECTORS:
        return DETECTORS[choice]()
    if isinstance(choice, Detector) and not isinstance(choice, type):
        return choice
    raise SceneError(
        f"{choice!r} is no detector. Choose {' or '.join(map(repr, DETECTORS))}, "
        "or pass a callable object (not its class) that has a `key`."
    )


def detect(detector: Detector, image: np.ndarray) -> Detection:
    """Run a detector, and check what it gives."""
    found = detector(image)
    strength, embeddings = found if isinstance(found, Detection) else (found, ())
    strength = np.ascontiguousarray(strength, np.float32)
    embeddings = [np.asarray(each, np.float32) for each in embeddings]
    if strength.shape != image.shape[:2] or not (strength.min() >= 0 and strength.max() <= 1):
        raise SceneError(
            f"The detector {detector.key!r} must give one strength from 0 to 1 for each pixel."
        )
    if not all(each.ndim == 3 and each.size and np.isfinite(each).all() for each in embeddings):
        raise SceneError(
            f"The embeddings of the detector {detector.key!r} must be finite arrays "
            "of shape (rows, columns, channels)."
        )
    return Detection(strength, embeddings)

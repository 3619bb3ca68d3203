"""SAM 2.1 tiny: encode an image once, slowly, then turn each prompt into masks, quickly."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from PIL import Image

from scenetree._support.errors import SceneError
from scenetree.models.pixels import box_edges, check_image, network_input
from scenetree.models.runtime import gpu_providers, releasing_memory
from scenetree.models.weights import SAM, Progress
from scenetree.scene.mask import Box

INPUT_SIDE = 1024
LOGIT_SIDE = 256
OUTSIDE, INSIDE, TOP_LEFT, BOTTOM_RIGHT = range(4)
"""What a prompt's point may stand for."""

ENCODING_VERSION = f"sam-{SAM.revision[:8]}-1"
"""Changes whenever stored encodings go out of date, so it belongs in a cache's key."""

_CLOSING_TOKEN = -1
_FEATURE_SHAPES = {"coarse": (64**2, 256), "middle": (128**2, 64), "fine": (256**2, 32)}


@dataclass(frozen=True, eq=False, repr=False)
class Encoding:
    """What SAM has worked out about an image before any prompt.

    Attributes
    ----------
    shape : (height, width)
        Of the whole image.
    window : (top, left, bottom, right)
        The part that was encoded.
    features : dict of float32 arrays
    """

    shape: tuple[int, int]
    window: Box
    features: dict[str, np.ndarray]

    def fractions(self, points: np.ndarray) -> np.ndarray:
        """How far down and across the window each of (n, 2) rows and columns lies, from 0 to 1."""
        corner, far_corner = np.reshape(self.window, (2, 2))
        return (points - corner) / (far_corner - corner)

    def to_arrays(self) -> dict[str, np.ndarray]:
        """Plain arrays, 8 MB in all, for `numpy.savez`. `from_arrays` restores them exactly."""
        place = {"shape": np.array(self.shape), "window": np.array(self.window)}
        features = {name: array.astype(np.float16) for name, array in self.features.items()}
        return {"version": np.array(ENCODING_VERSION)} | place | features

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "Encoding":
        """The encoding that `to_arrays` described, say from `numpy.load`."""
        shapes = {"version": (), "shape": (2,), "window": (4,)} | _FEATURE_SHAPES
        found = {name: arrays[name] for name in shapes if name in arrays}
        if {name: array.shape for name, array in found.items()} != shapes:
            raise SceneError("These arrays are not an encoding of an image.")
        if str(found["version"]) != ENCODING_VERSION:
            raise SceneError("This encoding was made by another version. Encode the image again.")
        features = {name: found[name].astype(np.float32) for name in _FEATURE_SHAPES}
        return cls(tuple(found["shape"].tolist()), tuple(found["window"].tolist()), features)

    def __repr__(self) -> str:
        return f"Encoding(shape={self.shape}, window={self.window})"


def load(progress: Progress | None = None) -> None:
    """Get ready to answer prompts, so that the first does not wait."""
    SAM.session("sam_decoder", progress)


def encode(
    image: np.ndarray, window: Box | None = None, *, progress: Progress | None = None
) -> Encoding:
    """Prepare an image for prompts. Takes seconds, during which other threads run.

    Parameters
    ----------
    image : (height, width, 3) uint8 array
    window : (top, left, bottom, right), optional
        Encode only this part. SAM sees 256 × 256 cells of whatever it is given, so small things
        in a large image need a window. Clicks and masks stay in the whole image's pixels.
    progress : callable, optional
        Called with the bytes done and the total, if the weights must be downloaded first.

    Raises
    ------
    WeightsError
        If the weights are not on this machine and cannot be downloaded.
    """
    check_image(image)
    height, width = image.shape[:2]
    top, left, bottom, right = (
        (0, 0, height, width) if window is None else map(int, box_edges(window))
    )
    if not (0 <= top < bottom <= height and 0 <= left < right <= width):
        raise SceneError(f"The window {window} is not a part of the {width} × {height} image.")
    side = (INPUT_SIDE, INPUT_SIDE)
    pixels = network_input(image[top:bottom, left:right], side, Image.Resampling.BILINEAR)
    # Products in 8 bits are quicker on a processor, and GPUs have no kernel for them.
    session = SAM.session("sam_encoder" if gpu_providers() else "sam_encoder_8_bit", progress)
    outputs = session.run(list(_FEATURE_SHAPES), {"pixels": pixels}, releasing_memory())
    load(progress)
    # Rounded as they are when stored, so that a cached encoding gives the same masks.
    rounded = (array.astype(np.float16).astype(np.float32) for array in outputs)
    features = dict(zip(_FEATURE_SHAPES, rounded, strict=True))
    return Encoding((height, width), (top, left, bottom, right), features)


def decode(
    encoding: Encoding, points: np.ndarray, labels: np.ndarray, previous: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """SAM's four answers to one prompt.

    Parameters
    ----------
    encoding : Encoding
    points : (n, 2) array
        Rows and columns in the image, where the first pixel's centre is (0.5, 0.5).
    labels : (n,) array
        `OUTSIDE`, `INSIDE`, `TOP_LEFT` or `BOTTOM_RIGHT` for each point.
    previous : (256, 256) array, optional
        The logits of the answer that this prompt corrects.

    Returns
    -------
    logits : (4, 256, 256) float32 array
        Positive inside, stretched over the encoding's window. The first is meant for prompts
        that leave no doubt; the others are three readings of an ambiguous one.
    scores : (4,) float32 array
        The IoU that SAM expects of each.
    """
    prompt = {
        "points": np.vstack([encoding.fractions(points)[:, ::-1], (0, 0)]).astype(np.float32),
        "labels": np.append(labels, _CLOSING_TOKEN).astype(np.int64),
        "previous": np.zeros((LOGIT_SIDE, LOGIT_SIDE), np.float32)
        if previous is None
        else previous.clip(-32, 32).astype(np.float32),
        "has_previous": np.array([previous is not None], np.float32),
    }
    logits, scores = SAM.session("sam_decoder").run(None, encoding.features | prompt)
    return logits, scores

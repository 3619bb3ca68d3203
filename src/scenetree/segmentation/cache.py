"""The one cache of segments and of SAM's encodings.

Entries are found by a picture's pixels as shown, so they follow its display settings, and the
brush, the click tool and the proposals share them.
"""

from typing import TYPE_CHECKING, Any

import numpy as np

from scenetree import segmentation
from scenetree._support.cache import Arrays, cached, content_key, is_cached
from scenetree.images.reading import ImageSource, read_picture
from scenetree.models.weights import Progress
from scenetree.scene import SceneError
from scenetree.scene.mask import Box
from scenetree.scene.runs import LabelRuns, label_runs

if TYPE_CHECKING:
    from scenetree.models.sam import Encoding
    from scenetree.segmentation import Detector, Hierarchy


def cached_segments(image: ImageSource, detector: "Detector | None" = None) -> Arrays:
    """An image's hierarchy, packed as it is sent to the browser."""
    pixels = _pixels(image)
    detector = detector or segmentation.default_detector()
    return cached(
        content_key(pixels),
        _model(detector),
        lambda: pack(segmentation.segment(pixels, detector=detector)),
    )


def cached_hierarchy(pixels: np.ndarray) -> "Hierarchy":
    return unpack(cached_segments(pixels), (pixels.shape[0], pixels.shape[1]))


def has_cached_segments(image: ImageSource) -> bool:
    return is_cached(content_key(_pixels(image)), _model(segmentation.default_detector()))


def cached_encoding(
    pixels: np.ndarray, window: Box | None = None, progress: Progress | None = None
) -> "Encoding":
    """SAM's encoding of an image, or of a window of it."""
    from scenetree.models import sam

    # The decoder needs the weights even if the encoding is cached.
    sam.load(progress)
    shape = pixels.shape[0], pixels.shape[1]
    top, left, bottom, right = window = window or (0, 0, *shape)
    # Only the window is hashed, which in a large image is far less.
    seen = pixels[top:bottom, left:right]
    arrays = cached(
        content_key(seen), f"{sam.ENCODING_VERSION} None", lambda: sam.encode(seen).to_arrays()
    )
    return sam.Encoding(shape, window, sam.Encoding.from_arrays(arrays).features)


def _pixels(image: ImageSource) -> np.ndarray:
    if isinstance(image, np.ndarray) and image.dtype == np.uint8 and image.shape[2:] == (3,):
        return image
    return np.asarray(read_picture(image))


def _model(detector: "Detector") -> str:
    return f"segments {detector.key}"


def pack(hierarchy: "Hierarchy") -> Arrays:
    """The leaves as runs, with the tree above them."""
    runs = label_runs(hierarchy.leaves)
    return {
        "starts": runs.starts,
        "leaves": runs.labels.astype(np.int32),
        "parents": hierarchy.parents.astype(np.int32),
        "altitudes": hierarchy.altitudes.astype(np.float32),
    }


def unpack(arrays: Arrays, shape: tuple[int, int]) -> "Hierarchy":
    leaves = LabelRuns(arrays["starts"], arrays["leaves"], shape).to_array()
    return segmentation.Hierarchy(leaves, arrays["parents"], arrays["altitudes"])


def as_hierarchy(segments: Any, shape: tuple[int, int]) -> "Hierarchy":
    """Take a user's hierarchy, label map (integers) or UCM (floats) for an image of ``shape``."""
    if not isinstance(segments, segmentation.Hierarchy):
        array = np.asarray(segments)
        if array.dtype.kind == "f":
            segments = segmentation.Hierarchy.from_ucm(array, shape=shape)
        elif _is_thin_lines(array):
            raise SceneError(
                "These integers look like boundaries, not like a label map. "
                "If they are a UCM, give st.Hierarchy.from_ucm(array)."
            )
        else:
            segments = segmentation.Hierarchy.from_labels(array)
    if segments.shape != shape:
        raise SceneError(f"The segments have shape {segments.shape}, but the image has {shape}.")
    return segments


def _is_thin_lines(array: np.ndarray) -> bool:
    if array.ndim != 2 or min(array.shape) < 16:
        return False
    corner = array[:-1, :-1]
    solid = (corner == array[1:, :-1]) & (corner == array[:-1, 1:]) & (corner == array[1:, 1:])
    marked = np.count_nonzero(corner)
    return bool(2 * np.count_nonzero(corner[solid]) < marked < 0.6 * corner.size)

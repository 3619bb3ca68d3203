"""An image's segment hierarchy in the compact form that is cached and sent to the browser."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from scenetree import segmentation
from scenetree._support.cache import Arrays, cached, content_key, is_cached
from scenetree.images.reading import ImageSource
from scenetree.scene import SceneError
from scenetree.scene.runs import LabelRuns, label_runs

if TYPE_CHECKING:
    from scenetree.segmentation import Detector, Hierarchy


def cached_segments(
    source: Path | np.ndarray,
    picture: ImageSource | None = None,
    detector: "Detector | None" = None,
) -> Arrays:
    """The packed hierarchy of an image. Give ``picture`` if the file is already decoded."""
    detector = detector or segmentation.default_detector()

    def compute() -> Arrays:
        image = source if picture is None else picture
        return pack(segmentation.segment(image, detector=detector))

    return cached(content_key(source), _model(detector), compute)


def has_cached_segments(path: Path) -> bool:
    return is_cached(content_key(path), _model(segmentation.default_detector()))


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

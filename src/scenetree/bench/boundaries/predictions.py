"""Predictions of any accepted kind, checked and made ready for matching."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from PIL import Image

from scenetree._support.errors import SceneError
from scenetree.bench.boundaries import planes, regions
from scenetree.bench.boundaries.map_files import grey_values
from scenetree.bench.boundaries.settings import BSDS
from scenetree.bench.boundaries.suppression import suppress_non_maxima
from scenetree.bench.boundaries.truths import label_boundaries
from scenetree.formats.ann import read_ann
from scenetree.scene.scene import Scene


@dataclass
class Prediction:
    """A map of boundary strengths, or else a list of label maps.

    ``nested`` is the scene, hierarchy or ``ucm2`` that the strengths came from, if any.
    """

    strength: np.ndarray | None = None
    segmentations: list[np.ndarray] = field(default_factory=list)
    nested: Any = None
    notes: Counter[str] = field(default_factory=Counter)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.segmentations[0].shape if self.strength is None else self.strength.shape

    @property
    def has_regions(self) -> bool:
        return self.strength is None or self.nested is not None

    def narrow(self, protocol: str, nms: bool | None) -> None:
        """Do once what comes before thresholds: suppression, and a region tree's thinning."""
        if self.strength is None:
            return
        strength = suppress_non_maxima(self.strength) if nms else self.strength
        if protocol != BSDS:
            kept = planes.thin(on := strength > 0)
            # A soft map is above 0 nearly everywhere, and thinning that ignores where edges are.
            is_soft = on.mean() > 0.5 and kept.sum() < 0.25 * on.sum()
            if is_soft and nms is None and self.nested is None:
                self.notes["soft edge maps narrowed by non-maximum suppression"] = 1
                return self.narrow(protocol, nms=True)
            strength = strength * kept
        self.strength = strength

    def boundaries(self, protocol: str, cuts: np.ndarray) -> planes.Planes:
        """The thin boundary map at each threshold, or of each segmentation."""
        if self.strength is None:
            stack = planes.pack([label_boundaries(labels) for labels in self.segmentations])
        else:
            stack = planes.above_thresholds(self.strength, cuts)
        if self.strength is None or protocol == BSDS:
            planes.thin_in_place(stack)
        return stack

    def merges(self, cuts: np.ndarray) -> list[regions.Merges]:
        """The segmentations at each threshold, in one or more nested series."""
        nested = self.nested
        if isinstance(nested, Scene):
            return [regions.merges_of_scene(nested, cuts)]
        if isinstance(nested, np.ndarray):
            return [regions.merges_of_ucm2(nested, cuts)]
        if nested is not None:
            return [regions.merges_of_tree(nested.leaves, nested.parents, nested.altitudes, cuts)]
        return [regions.merges_of_labels(labels) for labels in self.segmentations]


def own_shape(value: Any) -> tuple[int, ...] | None:
    """The size of the image that a prediction is of, for a truth that does not state one."""
    return None if isinstance(value, Path) else as_prediction(value, None).shape


def as_prediction(value: Any, shape: tuple[int, ...] | None) -> Prediction:
    """Check a prediction for an image of ``shape``; without one, take its word for the size."""
    prediction = _interpret(value, shape)
    for found in [labels.shape for labels in prediction.segmentations] or [prediction.shape]:
        if shape is not None and found != shape:
            raise SceneError(
                f"It is {found[1]} × {found[0]} pixels, but its truth is {shape[1]} × {shape[0]}."
            )
    return prediction


def _interpret(value: Any, shape: tuple[int, ...] | None) -> Prediction:
    if isinstance(value, Path):
        notes: Counter[str] = Counter()
        scene = read_ann(value, shape=shape, losses=notes)
        return Prediction(scene.ucm(), nested=scene, notes=notes)
    if isinstance(value, Scene) or hasattr(value, "altitudes"):
        return Prediction(value.ucm(), nested=value)
    if isinstance(value, list | tuple) and len(value) and np.ndim(value[0]) == 2:
        segmentations = [np.asarray(labels) for labels in value]
        if not all(s.ndim == 2 and s.size and s.dtype.kind in "biu" for s in segmentations):
            raise SceneError("A list of segmentations holds 2-D maps of integer labels.")
        return Prediction(segmentations=segmentations)
    from_image = isinstance(value, Image.Image)
    strength = _strengths(grey_values(value) if from_image else np.asarray(value), from_image)
    cells = strength[1::2, 1::2]
    is_ucm2 = all(side % 2 for side in strength.shape) and cells.size and not cells.any()
    if is_ucm2 and (cells.shape == shape or (shape is None and strength.any())):
        return Prediction(strength[2::2, 2::2], nested=strength)
    return Prediction(strength)


def _strengths(values: np.ndarray, from_image: bool) -> np.ndarray:
    if values.ndim != 2 or not values.size or values.dtype.kind not in "biuf":
        raise SceneError(
            "Expected a 2-D map of boundary strengths, a Hierarchy, a Scene or a list of label "
            f"maps, not {values.dtype} in the shape {values.shape}."
        )
    low, high = values.min(), values.max()
    if np.isnan(low):
        raise SceneError("It holds NaN.")
    if values.dtype.kind != "f" and low != high and _fills_areas(values, low, high):
        raise SceneError(
            "It fills areas, like a mask, a label map or dark edges on white. Edges are light on "
            "black; floats are taken as they are. A label map goes in a list: [labels]."
        )
    if values.dtype.kind in "bf" or not (low or high):
        if low < 0 or high > 1:
            raise SceneError(f"Its values go from {low:g} to {high:g}; strengths lie in [0, 1].")
        return values if values.dtype.kind == "f" else values.astype(np.float32)
    full = 255 if values.dtype == np.uint8 else 65535 if from_image else 0
    if low < 0 or high > full or high < full / 100:
        raise SceneError(
            f"It holds {values.dtype} values from {low} to {high}. Strengths are booleans, floats "
            "in [0, 1], or use the whole range of uint8 or of a 16-bit image. "
            "A label map goes in a list: [labels]."
        )
    return values / full


def _fills_areas(values: np.ndarray, low: Any, high: Any) -> bool:
    """Whether most of a map's strength lies in patches of one value, and not along lines."""
    if min(values.shape) < 16:
        return False
    if (values == high).mean() > 0.5:
        return True
    step = max(3, min(values.shape) // 100)
    patches = sliding_window_view(values[::step, ::step].astype(float) - float(low), (3, 3))
    centres = patches[..., 1, 1]
    is_flat = (patches == centres[..., None, None]).all(axis=(2, 3))
    return bool(centres[is_flat].sum() > centres.sum() / 2)

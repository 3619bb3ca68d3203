"""Ground truth of any accepted kind, made ready for matching."""

from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from scenetree._support.errors import SceneError
from scenetree.bench.boundaries.map_files import grey_values, read_map
from scenetree.bench.boundaries.planes import thin
from scenetree.bench.boundaries.settings import BSDS, REGION_TREE
from scenetree.bench.occlusion import Kinship
from scenetree.formats.ann import read_ann
from scenetree.formats.bsds import read_annotations
from scenetree.scene.scene import Scene, load

EDGE_PICTURES = (".png", ".bmp", ".pbm", ".pgm", ".tif", ".tiff")
_LEAST_THINNESS = 0.3


@dataclass
class Truth:
    """What is true of one image.

    ``boundaries`` has a map for each annotator that is 0 off the boundary. On it, a scene's map is
    ``2 * level - 1`` at a figure/ground pixel and ``2 * level`` at an object/part pixel.
    """

    boundaries: list[np.ndarray]
    segmentations: list[np.ndarray]
    scene: Scene | None = None
    notes: Counter[str] = field(default_factory=Counter)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.boundaries[0].shape

    @property
    def protocol(self) -> str:
        return BSDS if self.scene is None else REGION_TREE


def as_truth(source: Any, shape: tuple[int, ...] | None) -> Truth:
    """Read a file, a scene, or each annotator's map. ``shape`` serves a file that has none."""
    notes: Counter[str] = Counter()
    if isinstance(source, Path):
        if source.suffix.lower() == ".mat":
            people = read_annotations(source)
            labels = [person.segmentation for person in people if person.segmentation is not None]
            return Truth([person.boundaries for person in people], labels)
        if source.suffix.lower() in EDGE_PICTURES:
            return _drawn_edges(grey_values(read_map(source)))
        is_ann = source.suffix.lower() == ".ann"
        source = read_ann(source, shape=shape, losses=notes) if is_ann else load(source)
    if isinstance(source, Scene):
        ids = source.render()
        return Truth([_classified_boundaries(source, ids)], [ids], source, notes)
    is_one = isinstance(source, np.ndarray) and source.ndim == 2
    maps = [
        each.render() if isinstance(each, Scene) else np.asarray(each)
        for each in ([source] if is_one else source)
    ]
    usable = all(each.ndim == 2 and each.size and each.dtype.kind in "biu" for each in maps)
    if not usable or len({each.shape for each in maps}) != 1:
        raise SceneError(
            "A truth is a Scene, a file, or a list with a 2-D map of one size for each annotator: "
            "integer labels or boolean boundaries."
        )
    kinds = {_is_boundary_map(each) for each in maps if each.any() or each.dtype == bool}
    if len(kinds) > 1:
        raise SceneError("A truth holds label maps or boundary maps, not some of each.")
    if True in kinds:
        return Truth([thin(each != 0) for each in maps], [])
    return Truth([thin(label_boundaries(each)) for each in maps], maps)


def _drawn_edges(values: np.ndarray) -> Truth:
    """Lines on black or on white, as one annotator's."""
    is_on_white = values.any() and (values == values.max()).mean() > 0.5
    on = values != (values.max() if is_on_white else 0)
    if (lines := thin(on)).sum() < _LEAST_THINNESS * on.sum():
        raise SceneError(
            "It fills areas, like a photo, a mask or a label map. "
            "True edges are lines up to three pixels wide, on black or on white."
        )
    truth = Truth([lines], [])
    if len(np.unique(values[on])) > 1:
        truth.notes["pictures of true edges with several greys, all of which count as edge"] = 1
    return truth


def label_boundaries(labels: np.ndarray) -> np.ndarray:
    """The pixels at whose lower right corner two labels meet, which is BSDS's convention."""
    padded = np.pad(labels, (0, 1), mode="edge")
    return (labels != padded[:-1, 1:]) | (labels != padded[1:, :-1]) | (labels != padded[1:, 1:])


def _is_boundary_map(values: np.ndarray) -> bool:
    """Whether these are lines of one value on 0, up to about three pixels wide."""
    on = values != 0
    if (values[on] == values.max()).all() and thin(on).sum() >= _LEAST_THINNESS * on.sum():
        return True
    if values.dtype == bool:
        raise SceneError(
            "A boolean map marks thin boundaries, but this one fills areas. "
            "Give a mask as labels: mask.astype(int)."
        )
    return False


def _classified_boundaries(scene: Scene, ids: np.ndarray) -> np.ndarray:
    levels = scene.boundary_levels()
    rows, columns = np.nonzero(thin(levels > 0))
    near = np.arange(-1, 2)[:, None]
    around = ids[
        np.clip(rows + near, 0, ids.shape[0] - 1)[:, None],
        np.clip(columns + near, 0, ids.shape[1] - 1),
    ]
    occludes = Kinship(scene).unrelated(ids[rows, columns], around).any(axis=(0, 1))
    classes = np.zeros_like(levels)
    classes[rows, columns] = 2 * levels[rows, columns] - occludes
    return classes

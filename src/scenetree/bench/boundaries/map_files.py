"""Files that hold a map of edges, depths or labels."""

from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from scenetree._support.errors import FileError, LimitError, SceneError
from scenetree._support.limits import MAX_PIXELS
from scenetree.formats.bsds import read_prediction
from scenetree.formats.reading.matlab import read_variables, variable_shapes
from scenetree.images.reading import open_image
from scenetree.scene.scene import load

# What edge detectors call their result, in files that may hold orientations and more beside it.
_EDGE_NAMES = ("result", "predmap", "E", "edge", "edges", "gPb_thin", "pb")


def read_map(path: Path) -> Any:
    """The values that a file stores, as they are. An ``.ann`` file waits for its size."""
    suffix = path.suffix.lower()
    if suffix == ".ann":
        return path
    if suffix == ".json":
        return load(path)
    if suffix == ".mat":
        return _read_matlab(path)
    if suffix == ".npy":
        try:
            stored = np.lib.format.open_memmap(path, "r")
        except Exception as error:  # numpy answers a damaged header with errors of many kinds
            raise FileError(f"{path} is not an array of numbers: {error}") from None
        # A ucm2 has four values for each pixel.
        if stored.size > 4 * MAX_PIXELS:
            raise LimitError(f"{path} is past the limit of {MAX_PIXELS // 10**6} megapixels.")
        return np.array(stored)
    with open_image(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        return image.copy()


def grey_values(image: Image.Image) -> np.ndarray:
    """An image's one channel. Integers are left as they are."""
    if image.mode in ("1", "L", "F", "I") or image.mode.startswith("I;16"):
        return np.asarray(image)
    colors = np.asarray(image.convert("RGBA"))
    if (colors[..., 3] != 255).any() or (colors[..., 1:3] != colors[..., :1]).any():
        raise SceneError("It has colour or transparency, but a map is a grey image.")
    return colors[..., 0]


def _read_matlab(path: Path) -> np.ndarray | list[np.ndarray]:
    shapes = variable_shapes(path)
    if shapes.keys() & {"ucm2", "ucm", "segs"}:
        return read_prediction(path)
    maps = [name for name, sides in shapes.items() if sum(side > 1 for side in sides) == 2]
    names = [name for name in maps if name in _EDGE_NAMES] or maps
    if len(names) != 1:
        found = f"the maps {', '.join(names)}" if names else "no 2-D map"
        raise FileError(f"{path} holds {found}. Save the edges alone, or name them 'result'.")
    # MATLAB stores logicals, and doubles that are whole, as bytes. Those would pass for 0 to 255.
    return np.squeeze(read_variables(path, names, mat_dtype=True)[names[0]])

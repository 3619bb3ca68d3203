"""The part of an image that is to be segmented."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from scenetree._support.errors import SceneError
from scenetree.images.reading import ImageSource, read_picture
from scenetree.models.pixels import box_edges
from scenetree.scene.mask import Box, Mask, as_mask


def read_window(
    image: ImageSource, box: Sequence[int] | None, within: Mask | ArrayLike | None
) -> tuple[Image.Image, Box, np.ndarray | None]:
    """The part of the picture to segment, where it lies, and its part of `within`."""
    if isinstance(image, np.ndarray) and image.dtype == np.uint8 and image.ndim > 1 and image.size:
        # Zooming calls this often, so spare the conversion of what is out of view.
        height, width = image.shape[:2]
        source: np.ndarray | Image.Image = image
    else:
        source = read_picture(image)
        width, height = source.size
    if within is not None:
        within = as_mask(within, (height, width))
        if box is None and not within.area:
            raise SceneError("There is nothing to segment within an empty mask.")
    if box is None:
        box = (0, 0, height, width) if within is None else within.box
    top, left, bottom, right = window = _clipped(box, height, width)
    if isinstance(source, np.ndarray):
        source = read_picture(source[top:bottom, left:right])
    elif window != (0, 0, height, width):
        source = source.crop((left, top, right, bottom))
    if within is None:
        return source, window, None
    whole = Mask.from_crop(np.ones(source.size[::-1], bool), (top, left), (height, width))
    shown, inside = within & whole, np.zeros(source.size[::-1], bool)
    if shown.area:
        rows, columns = shown.box[::2], shown.box[1::2]
        inside[rows[0] - top : rows[1] - top, columns[0] - left : columns[1] - left] = shown.crop()
    return source, window, inside


def _clipped(box: Sequence[int], height: int, width: int) -> Box:
    edges = box_edges(box)
    top, left = np.floor(edges[:2]).clip(0, (height, width)).astype(int).tolist()
    bottom, right = np.ceil(edges[2:]).clip(0, (height, width)).astype(int).tolist()
    if top >= bottom or left >= right:
        raise SceneError(
            f"The box (top, left, bottom, right) = {tuple(edges.tolist())} holds no pixel "
            f"of an image {height} high and {width} wide."
        )
    return top, left, bottom, right

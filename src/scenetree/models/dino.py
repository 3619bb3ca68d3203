"""DINOv2 small: a description of each 14 × 14 patch of an image."""

import numpy as np
from PIL import Image

from scenetree._support.errors import SceneError
from scenetree.models.pixels import check_image, network_input
from scenetree.models.weights import DINO, Progress

PATCH = 14
CHANNELS = 384


def patch_features(
    image: np.ndarray, grid: tuple[int, int] = (24, 24), *, progress: Progress | None = None
) -> np.ndarray:
    """Describe each cell of a grid laid over the whole image.

    Parameters
    ----------
    image : (height, width, 3) uint8 array
    grid : (rows, columns)
        The image is stretched to 14 pixels a cell. Time grows a little faster than the cells.
    progress : callable, optional
        Called with the bytes done and the total, if the weights must be downloaded first.

    Returns
    -------
    (rows, columns, 384) float32 array
        The last layer's patch tokens, not scaled to unit length.
    """
    check_image(image)
    rows, columns = grid
    if rows < 1 or columns < 1:
        raise SceneError(f"A grid needs at least one row and one column, not {grid}.")
    pixels = network_input(image, (rows * PATCH, columns * PATCH), Image.Resampling.BICUBIC)
    [tokens] = DINO.session("dino", progress).run(None, {"pixels": pixels})
    return tokens[1:].reshape(rows, columns, CHANNELS)

"""From a picture to its hierarchy of segments."""

from collections.abc import Sequence
from itertools import count

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from scenetree.scene.errors import SceneError
from scenetree.scene.images import ImageSource, read_picture
from scenetree.scene.mask import Mask, as_mask
from scenetree.segmentation.detectors import Detector, as_detector
from scenetree.segmentation.fitting import fit_to_pixels
from scenetree.segmentation.graph import SegmentGraph
from scenetree.segmentation.hierarchy import Hierarchy
from scenetree.segmentation.labels import basins, connected_pieces, facing_pixels, relabel
from scenetree.segmentation.strength import boundary_strength, full_contrast, relief

WORKING_PIXELS = 800_000
MOST_LEAVES = 30_000
Box = tuple[int, int, int, int]


def segment(
    image: ImageSource,
    *,
    detector: Detector | str | None = None,
    box: Sequence[int] | None = None,
    within: Mask | ArrayLike | None = None,
) -> Hierarchy:
    """Build the hierarchy of segments that the brush snaps to.

    Parameters
    ----------
    image : array, PIL image or path
    detector : {"network", "gradient"} or Detector, optional
        What finds the boundaries; by default the network.
    box : (top, left, bottom, right), optional
        Segment only this window, and so more finely. Bottom and right are exclusive, and what
        reaches past the image is dropped.
    within : (height, width) array of bool or Mask, optional
        An outline that no segment but the root may cross, such as that of the region whose parts
        you are about to paint. Without `box`, the window is this mask's bounding box.

    Returns
    -------
    Hierarchy
        Of the whole image, or of the window that its ``box`` gives.

    Examples
    --------
    >>> from skimage.data import coffee
    >>> segment(coffee()).cut(0.3).shape
    (400, 600)
    >>> segment(coffee(), box=(200, 300, 350, 450)).box
    (200, 300, 350, 450)
    """
    detector = as_detector(detector)
    picture, (top, left, _, _), inside = _window(image, box, within)
    cell = _cell_size(picture.height, picture.width)
    working = picture.reduce(cell[::-1])
    stretched = full_contrast(working)
    strength = boundary_strength(stretched, detector)

    leaves = basins(relief(stretched, strength))
    least_area = float(max(np.clip(strength.size / 10_000, 3, 14), strength.size / MOST_LEAVES))
    graph = _graph(leaves, np.bincount(leaves.ravel()), strength)
    graph, destinations = graph.without_small(least_area)
    leaves = relabel(leaves, destinations)

    if cell != (1, 1):
        leaves = fit_to_pixels(leaves, np.asarray(working), np.asarray(picture), cell)
    if cell != (1, 1) or inside is not None:
        # Fitting and cutting along the outline both leave crumbs.
        leaves, areas = connected_pieces(leaves if inside is None else 2 * leaves + inside)
        graph = _graph(leaves, areas, strength, cell, inside)
        graph, destinations = graph.without_small(least_area * cell[0] * cell[1] / 2)
        leaves = relabel(leaves, destinations)
    sides = np.zeros(len(graph.areas), bool)
    if inside is not None:
        sides[leaves[inside]] = True
    return Hierarchy(leaves, *graph.average_linkage(sides), origin=(top, left))


def _window(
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
    edges = np.asarray(box)
    if edges.shape != (4,) or edges.dtype.kind not in "iuf" or not np.isfinite(edges).all():
        raise SceneError(f"A box is (top, left, bottom, right) in pixels, not {box!r}.")
    top, left = np.floor(edges[:2]).clip(0, (height, width)).astype(int).tolist()
    bottom, right = np.ceil(edges[2:]).clip(0, (height, width)).astype(int).tolist()
    if top >= bottom or left >= right:
        raise SceneError(
            f"The box (top, left, bottom, right) = {tuple(edges.tolist())} holds no pixel "
            f"of an image {height} high and {width} wide."
        )
    return top, left, bottom, right


def _cell_size(height: int, width: int) -> tuple[int, int]:
    """The height and width of the pixels that one working pixel stands for."""
    # The network pads a sliver to 32 pixels.
    side = next(
        side
        for side in count(1)
        if max(height / side, 32) * max(width / side, 32) <= WORKING_PIXELS
    )
    return min(side, height), min(side, width)


def _graph(
    leaves: np.ndarray,
    areas: np.ndarray,
    strength: np.ndarray,
    cell: tuple[int, int] = (1, 1),
    inside: np.ndarray | None = None,
) -> SegmentGraph:
    """Neighbouring leaves, but for those on either side of the outline of `inside`."""
    first, second = facing_pixels(leaves)
    if inside is not None:
        same_side = inside.take(first) == inside.take(second)
        first, second = first[same_side], second[same_side]
    rows, columns = np.divmod(np.stack([first, second], dtype=np.int32), leaves.shape[1])
    strengths = strength[rows // cell[0], columns // cell[1]].mean(axis=0)
    return SegmentGraph.from_stretches(areas, leaves.take(first), leaves.take(second), strengths)

"""From a picture to its hierarchy of segments."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from scenetree._support.errors import SceneError
from scenetree.images.reading import ImageSource, read_picture
from scenetree.models.pixels import box_edges
from scenetree.scene.mask import Box, Mask, as_mask
from scenetree.segmentation.detectors import Detection, Detector, as_detector, detect
from scenetree.segmentation.fitting import fit_to_pixels
from scenetree.segmentation.graph import SegmentGraph, group_sums
from scenetree.segmentation.hierarchy import Hierarchy
from scenetree.segmentation.labels import connected_pieces, facing_pixels, relabel
from scenetree.segmentation.linkage import merge_tree
from scenetree.segmentation.watershed import basins, relief

WORKING_PIXELS = 800_000
MOST_LEAVES = 30_000  # Their numbers fit in int16, which halves the memory of fitting.
# Dim pictures are stretched, but not so far that the noise of a flat one becomes boundaries.
MOST_GAIN = 8


def segment(
    image: ImageSource,
    *,
    detector: Detector | str | None = None,
    box: Sequence[int] | None = None,
    within: Mask | ArrayLike | None = None,
    order: Literal["boundaries", "objects"] = "boundaries",
) -> Hierarchy:
    """Build the hierarchy of segments that the brush snaps to.

    Parameters
    ----------
    image : array, PIL image or path
        As `read_image` takes it.
    detector : {"network", "gradient"} or Detector, optional
        What finds the boundaries; by default the network.
    box : (top, left, bottom, right), optional
        Segment only this window, and so more finely. Bottom and right are exclusive, and what
        reaches past the image is dropped.
    within : (height, width) array of bool or Mask, optional
        An outline that no segment but the root may cross, such as that of the region whose parts
        you are about to paint. Without `box`, the window is this mask's bounding box.
    order : {"boundaries", "objects"}
        What decides the order of merges. ``"objects"`` asks SAM, so that the outlines of whole
        objects outlast the edges between their parts. It takes seconds, and downloads SAM's
        weights on first use.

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
    if order not in ("boundaries", "objects"):
        raise SceneError(f"The order is 'boundaries' or 'objects', not {order!r}.")
    picture, (top, left, _, _), inside = _read_window(image, box, within)
    if order == "objects":
        from scenetree.models.sam import encode
        from scenetree.segmentation.objects import objects_first

        encoding = encode(np.asarray(picture))
    cell = _cell_size(picture.height, picture.width)
    working = picture.reduce(cell[::-1])
    stretched = _full_contrast(working)
    detection = detect(detector, stretched)
    strength = detection.strength
    least_area = max(min(strength.size / 10_000, 14), strength.size / MOST_LEAVES, 3)
    leaves, graph = _working_leaves(stretched, detection, least_area)

    if cell != (1, 1):
        leaves = fit_to_pixels(leaves.astype(np.int16), np.asarray(working), picture, cell)
    del picture
    if cell != (1, 1) or inside is not None:
        # Fitting and cutting along the outline both leave crumbs. Outside is marked by ~leaf.
        marked = leaves if inside is None else np.where(inside, leaves, ~leaves)
        leaves, areas, origins = connected_pieces(marked)
        del marked
        embeddings = graph.embeddings[np.maximum(origins, ~origins)]
        graph = SegmentGraph.from_stretches(
            areas, embeddings, *_stretches(leaves, strength, cell, inside)
        )
        graph, destinations = graph.without_small(least_area * cell[0] * cell[1] / 2)
        leaves = relabel(leaves, destinations, in_place=True)
    sides = np.zeros(len(graph.areas), bool)
    if inside is not None:
        sides[leaves[inside]] = True
    hierarchy = Hierarchy(leaves, *merge_tree(graph, sides))
    if order == "objects":
        hierarchy = objects_first(hierarchy, encoding)
    hierarchy.origin = top, left
    return hierarchy


def _full_contrast(picture: Image.Image) -> np.ndarray:
    """Stretch the channels alike to the full range, ignoring the rarest values."""
    shares = np.reshape(picture.histogram(), (3, 256)).sum(axis=0).cumsum()
    low, high = np.searchsorted(shares, [0.002 * shares[-1], 0.998 * shares[-1]])
    table = (np.arange(256) - low) * min(255 / max(high - low, 1), MOST_GAIN)
    return np.array(picture.point(3 * table.clip(0, 255).round().astype(int).tolist()))


def _working_leaves(
    image: np.ndarray, detection: Detection, least_area: float
) -> tuple[np.ndarray, SegmentGraph]:
    leaves = basins(relief(image, detection.strength))
    areas = np.bincount(leaves.ravel())
    nothing = np.empty((len(areas), 0), np.float32)
    graph = SegmentGraph.from_stretches(areas, nothing, *_stretches(leaves, detection.strength))
    graph, destinations = graph.without_small(least_area)
    leaves = relabel(leaves, destinations, in_place=True)
    # Scaled so that a squared distance is the mean over the maps.
    sums = [
        _leaf_sums(leaves, each) / len(detection.embeddings) ** 0.5 for each in detection.embeddings
    ]
    means = np.hstack([graph.embeddings, *sums]) / graph.areas[:, None].astype(np.float32)
    return leaves, replace(graph, embeddings=means)


def _leaf_sums(leaves: np.ndarray, embedding: np.ndarray) -> np.ndarray:
    """Stretch a coarser map of vectors over the leaves, and sum it in each."""
    for axis, side in enumerate(leaves.shape):
        nearest = (2 * np.arange(side) + 1) * embedding.shape[axis] // (2 * side)
        embedding = embedding.take(nearest, axis)
    return group_sums(leaves.ravel(), np.ones(leaves.size), embedding.reshape(leaves.size, -1))


def _cell_size(height: int, width: int) -> tuple[int, int]:
    """The height and width of the pixels that one working pixel stands for."""
    # The network stretches a sliver to 32 pixels.
    side = next(
        side
        for side in count(1)
        if max(height / side, 32) * max(width / side, 32) <= WORKING_PIXELS
    )
    return min(side, height), min(side, width)


def _stretches(
    leaves: np.ndarray,
    strength: np.ndarray,
    cell: tuple[int, int] = (1, 1),
    inside: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pixel's length of boundary, off the outline of `inside`: its two leaves and strength."""
    pixels = facing_pixels(leaves)
    if inside is not None:
        same_side = inside.take(pixels[0]) == inside.take(pixels[1])
        pixels = pixels[0][same_side], pixels[1][same_side]
    cells = np.stack(pixels, dtype=np.int32)
    if cell != (1, 1):
        rows = cells // leaves.shape[1]
        cells = rows // cell[0] * strength.shape[1] + (cells - rows * leaves.shape[1]) // cell[1]
    return leaves.take(pixels[0]), leaves.take(pixels[1]), strength.take(cells).mean(axis=0)


def _read_window(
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

"""A tree of nested segments."""

import io
from functools import cached_property
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from scenetree._support.errors import SceneError
from scenetree.scene.mask import Box, Shape
from scenetree.segmentation.labels import chain_ends, facing_pixels, relabel
from scenetree.segmentation.libraries import higra
from scenetree.segmentation.maps import Tree, tree_of_labels, tree_of_ucm

PICTURE_SIDE = 640


class Hierarchy:
    """Nested segments of an image, from superpixels up to the whole.

    Make one with `segment`, `Hierarchy.from_labels` or `Hierarchy.from_ucm`.

    Parameters
    ----------
    leaves : (height, width) array of int
        The finest segment at each pixel, numbered from 0 with no gaps.
    parents : (nodes,) array of int
        Each node's parent. Leaves come first and each parent after its children. The root is last
        and is its own parent.
    altitudes : (nodes,) array of float
        The boundary strength at which each node forms: 0 for leaves, at most 1, and never less
        than a child's.
    origin : (top, left), optional
        Where the leaves lie, if they cover only a window of the image.

    Attributes
    ----------
    leaves, parents, altitudes, origin
        As given; the arrays are read-only.
    leaf_count : int

    Examples
    --------
    >>> hierarchy = Hierarchy([[0, 1, 2]], [3, 3, 4, 4, 4], [0, 0, 0, 0.25, 0.75])
    >>> hierarchy.cut(0.5).tolist()
    [[1, 1, 0]]
    >>> hierarchy.ucm().tolist()
    [[0.25, 0.75, 0.0]]
    """

    def __init__(
        self,
        leaves: ArrayLike,
        parents: ArrayLike,
        altitudes: ArrayLike,
        origin: tuple[int, int] = (0, 0),
    ) -> None:
        self.leaves = _read_only(leaves, np.int32)
        self.parents = _read_only(parents, np.int32)
        self.altitudes = _read_only(altitudes, np.float32)
        self.origin = origin
        self.leaf_count = _checked_leaf_count((self.leaves, self.parents, self.altitudes))

    @classmethod
    def from_labels(cls, labels: ArrayLike) -> "Hierarchy":
        """Snap to your own segments, such as superpixels or another model's instances.

        Parameters
        ----------
        labels : (height, width) array of int or bool
            Each distinct value becomes one leaf, and all join at altitude 1.
        """
        return cls(*tree_of_labels(np.asarray(labels)))

    @classmethod
    def from_ucm(cls, ucm: ArrayLike, shape: tuple[int, int] | None = None) -> "Hierarchy":
        """Snap to your own ultrametric contour map.

        Parameters
        ----------
        ucm : (height, width) or (2 height + 1, 2 width + 1) array
            Boundary strengths: floats from 0 to 1, or the whole range of uint8 or uint16. The
            double size is that of BSDS's ``ucm2``, with boundaries between the pixels.
        shape : (height, width), optional
            The image's size. Without it, a map of odd sides that is 0 wherever both row and column
            are odd is taken to be of double size.
        """
        return cls(*tree_of_ucm(np.asarray(ucm), shape))

    @property
    def shape(self) -> Shape:
        """Height and width of the leaf map."""
        return self.leaves.shape[0], self.leaves.shape[1]

    @property
    def box(self) -> Box:
        """Top, left, bottom and right of the leaves in the image; the last two are exclusive."""
        (top, left), (height, width) = self.origin, self.shape
        return top, left, top + height, left + width

    @cached_property
    def areas(self) -> np.ndarray:
        """The number of pixels in each node."""
        areas = np.zeros(self.leaf_count, np.int64)
        np.add.at(areas, self.leaves.ravel(), 1)
        return higra.accumulate_sequential(self._tree(), areas, higra.Accumulators.sum)

    def mask(self, node: int) -> np.ndarray:
        """The pixels of one `node`, given by its number, as a boolean array."""
        if not (isinstance(node, Integral) and 0 <= node < len(self.parents)):
            raise SceneError(f"There is no node {node!r}; the last is {len(self.parents) - 1}.")
        tops = self._highest_ancestors(np.arange(len(self.parents)) <= node)
        return relabel(self.leaves, tops == node)

    def cut(self, threshold: float) -> np.ndarray:
        """The segments that remain when boundaries no stronger than `threshold` are dropped.

        Returns
        -------
        (height, width) array of int32
            Labels from 0, with no gaps.
        """
        if not (isinstance(threshold, Real) and float(threshold) >= 0):
            raise SceneError(f"The threshold is a strength from 0 to 1, not {threshold!r}.")
        tops = self._highest_ancestors(self.altitudes <= threshold)
        return relabel(self.leaves, np.unique(tops, return_inverse=True)[1].astype(np.int32))

    def ucm(self, *, double: bool = False) -> np.ndarray:
        """The ultrametric contour map: the altitude at which each boundary disappears.

        Parameters
        ----------
        double : bool
            Give BSDS's ``ucm2``, of shape (2 height + 1, 2 width + 1), with boundaries between
            the pixels. It holds the hierarchy without loss.

        Returns
        -------
        array of float32
            From 0 to 1. At image size, a pixel holds the strongest boundary that meets its lower
            right corner, which is BSDS's convention.
        """
        return self._contours(self.leaves, double)

    def joining_altitudes(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """The altitude at which each leaf of `first` joins the one at its place in `second`."""
        return self.altitudes[self._tree().lowest_common_ancestor_preprocess().lca(first, second)]

    def _contours(self, leaves: np.ndarray, double: bool) -> np.ndarray:
        height, width = leaves.shape
        first, second = facing_pixels(leaves)
        strengths = self.joining_altitudes(leaves.take(first), leaves.take(second))
        # A boundary runs from the first pixel's lower right corner either up or to the left.
        rows, columns = np.divmod(first, width)
        is_level = second - first == width
        far_rows, far_columns = rows - ~is_level, columns - is_level
        if double:
            ucm = np.zeros((2 * height + 1, 2 * width + 1), np.float32)
            ucm[rows + far_rows + 2, columns + far_columns + 2] = strengths
            corners = ucm[::2, ::2]
        else:
            corners = np.zeros((height + 1, width + 1), np.float32)
            ucm = corners[1:, 1:]
        for ends in ((rows + 1, columns + 1), (far_rows + 1, far_columns + 1)):
            np.maximum.at(corners, ends, strengths)
        return ucm

    def _tree(self) -> higra.Tree:
        return higra.Tree(self.parents)

    def _highest_ancestors(self, allowed: np.ndarray) -> np.ndarray:
        """For each leaf, where climbing through allowed nodes ends."""
        tops = np.where(allowed[self.parents], self.parents, np.arange(len(self.parents)))
        return chain_ends(tops)[: self.leaf_count]

    def __repr__(self) -> str:
        height, width = self.shape
        return f"<Hierarchy of {self.leaf_count:,} leaves on {width} × {height} pixels>"

    def _repr_png_(self) -> bytes:
        """The UCM, dark on white."""
        step = -(-max(self.shape) // PICTURE_SIDE)
        ucm = self._contours(self.leaves[::step, ::step].copy(), double=False)
        darkness = (ucm / max(ucm.max(), 1e-6)) ** 0.7
        file = io.BytesIO()
        Image.fromarray((255 - 17 * np.rint(15 * darkness)).astype(np.uint8)).save(file, "png")
        return file.getvalue()


def _read_only(values: ArrayLike, dtype: type) -> np.ndarray:
    array: np.ndarray = np.ascontiguousarray(values, dtype).view()
    array.flags.writeable = False
    return array


def _checked_leaf_count(tree: Tree) -> int:
    leaves, parents, altitudes = tree
    if leaves.ndim != 2 or not leaves.size or leaves.min() < 0:
        raise SceneError("A hierarchy's leaves are a 2-D map of numbers from 0.")
    leaf_count, nodes = int(leaves.max()) + 1, np.arange(parents.size)
    if not (
        parents.ndim == 1
        and leaf_count <= len(parents)
        and parents[-1] == nodes[-1]
        and (parents[:-1] > nodes[:-1]).all()
        and np.array_equal(np.unique(parents[:-1]), nodes[leaf_count:])
    ):
        raise SceneError(
            "A hierarchy's parents list the leaves first, each parent after its children, "
            "and last the root, as its own parent."
        )
    if not (
        altitudes.shape == parents.shape
        and not altitudes[:leaf_count].any()
        and (altitudes[parents] >= altitudes).all()
        and altitudes[-1] <= 1
    ):
        raise SceneError(
            "A hierarchy has one altitude for each node: 0 at the leaves, "
            "never falling towards the root, and at most 1."
        )
    return leaf_count

"""Label maps as runs of equal pixels, counted down each column in turn, as COCO does."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from scenetree.scene.mask import Mask


class LabelRuns(NamedTuple):
    """Run ``i`` holds ``labels[i]`` from pixel ``starts[i]`` to the start of the next."""

    starts: np.ndarray
    labels: np.ndarray
    shape: tuple[int, int]

    def relabel(self, table: np.ndarray) -> "LabelRuns":
        """Replace each label by ``table[label]``, joining runs that become equal."""
        labels = table[self.labels]
        differs = np.concatenate(([True], labels[1:] != labels[:-1]))
        return LabelRuns(self.starts[differs], labels[differs], self.shape)

    def to_array(self) -> np.ndarray:
        """The label map, with the integer type of ``labels``."""
        height, width = self.shape
        # Summing steps down the rows fills a C-ordered array with no transposed copy.
        array = np.zeros(self.shape, self.labels.dtype)
        columns, rows = np.divmod(self.starts[1:], height)
        array[rows, columns] = np.diff(self.labels)
        tops = np.arange(width) * height
        array[0] = self.labels[np.searchsorted(self.starts, tops, side="right") - 1]
        for row in range(1, height):
            array[row] += array[row - 1]
        return array

    def masks(self) -> dict[int, Mask]:
        """The mask of each label, 0 included."""
        stops = np.append(self.starts[1:], self.shape[0] * self.shape[1])
        order = np.argsort(self.labels, kind="stable")
        labels, firsts = np.unique(self.labels[order], return_index=True)
        edges = np.column_stack((self.starts, stops)).astype(np.int32)[order]
        return {
            label: Mask(group.ravel(), self.shape)
            for label, group in zip(labels.tolist(), np.split(edges, firsts[1:]), strict=True)
        }

    def where(self, chosen: np.ndarray, within: Mask) -> Mask:
        """The pixels of ``within`` whose label is true in the table ``chosen``."""
        if not within:
            return within
        first = np.searchsorted(self.starts, within.edges[0], side="right") - 1
        last = np.searchsorted(self.starts, within.edges[-1])
        on = chosen[self.labels[first:last]]
        points = np.append(self.starts[first:last], within.edges[-1])
        return Mask(points[np.diff(on, prepend=False, append=False)], self.shape) & within


def label_runs(labels: np.ndarray) -> LabelRuns:
    """Run-length code an (H, W) label map."""
    height, width = labels.shape
    rows, columns = np.divmod(np.flatnonzero(labels[1:] != labels[:-1]), width)
    new_columns = np.flatnonzero(labels[0, 1:] != labels[-1, :-1]) + 1
    starts = np.sort(np.concatenate(([0], columns * height + rows + 1, new_columns * height)))
    columns, rows = np.divmod(starts, height)
    return LabelRuns(starts.astype(np.int32), labels[rows, columns], (height, width))


def masks_by_label(labels: np.ndarray) -> dict[int, Mask]:
    """The mask of each value in an (H, W) label map, 0 included."""
    return label_runs(labels).masks()


def stack(masks: Sequence[Mask], shape: tuple[int, int]) -> LabelRuns:
    """Paint masks over one another; a pixel's label is 1 + the index of the last that has it.

    The time follows the number of runs, however large the masks are or however they overlap.
    """
    frame = np.array([0, shape[0] * shape[1]], np.int32)
    points, position = np.unique(
        np.concatenate([frame, *(mask.edges for mask in masks)]), return_inverse=True
    )
    first, last = position[0::2], position[1::2]
    counts = [1, *(len(mask.edges) // 2 for mask in masks)]
    label = np.repeat(np.arange(len(counts), dtype=np.int32), counts)

    # Two blocks of one power-of-two length cover any run. Halve blocks down to single pieces.
    power = np.frexp(last - first)[1] - 1
    top = np.zeros(len(points), np.int32)
    for exponent in range(int(power.max()), -1, -1):
        length = 1 << exponent
        top[length:] = np.maximum(top[length:], top[:-length])
        these = np.flatnonzero(power == exponent)
        np.maximum.at(top, first[these], label[these])
        np.maximum.at(top, last[these] - length, label[these])
    identity = np.arange(len(counts), dtype=np.int32)
    return LabelRuns(points[:-1], top[:-1], shape).relabel(identity)

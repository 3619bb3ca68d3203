"""The graph of neighbouring segments, and merging in it."""

from dataclasses import dataclass

import higra
import numpy as np

from scenetree.segmentation.labels import components


@dataclass(frozen=True)
class SegmentGraph:
    """Segments, and one edge for each pair of them that share a boundary."""

    areas: np.ndarray
    first: np.ndarray
    second: np.ndarray
    strengths: np.ndarray  # The mean along each boundary.
    lengths: np.ndarray

    @classmethod
    def from_stretches(
        cls,
        areas: np.ndarray,
        first: np.ndarray,
        second: np.ndarray,
        strengths: np.ndarray,
        lengths: np.ndarray | None = None,
    ) -> "SegmentGraph":
        """Pool stretches of boundary (by default one pixel long) by the segments they part."""
        pairs = np.minimum(first, second) * np.int64(len(areas)) + np.maximum(first, second)
        pairs, edges = np.unique(pairs, return_inverse=True)
        totals = np.bincount(edges, strengths if lengths is None else strengths * lengths)
        lengths = np.bincount(edges, lengths).astype(float)
        first, second = np.divmod(pairs, len(areas))
        real = first != second
        return cls(areas, first[real], second[real], (totals / lengths)[real], lengths[real])

    def merged(self, groups: np.ndarray) -> "SegmentGraph":
        """The graph of the groups that each segment is put in."""
        first, second = groups[self.first], groups[self.second]
        areas = np.bincount(groups, self.areas)
        return self.from_stretches(areas, first, second, self.strengths, self.lengths)

    def without_small(self, least_area: float) -> tuple["SegmentGraph", np.ndarray]:
        """Merge each small segment across its weakest boundary; say where each segment went."""
        graph, destinations = self, np.arange(len(self.areas), dtype=np.int32)
        while True:
            sources = np.concatenate([graph.first, graph.second])
            ways_out = np.flatnonzero(graph.areas[sources] < least_area)
            if not len(ways_out):
                return graph, destinations
            edges = ways_out % len(graph.first)
            edges = edges[_weakest_of_each(sources[ways_out], graph.strengths[edges])]
            groups = components(len(graph.areas), graph.first[edges], graph.second[edges])
            graph, destinations = graph.merged(groups), groups[destinations]

    def average_linkage(self, sides: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Parents and altitudes from merging across the weakest mean boundary, over and over.

        Segments that no path joins merge last: first those for which `sides` is the
        same, then the two sides.
        """
        count = len(self.areas)
        if count == 1:
            return np.zeros(1, int), np.zeros(1)
        islands = np.unique(components(count, self.first, self.second), return_index=True)[1]
        islands = islands[np.argsort(sides[islands], kind="stable")]
        bridges = 2.0 + (sides[islands[1:]] != sides[islands[:-1]])
        graph = higra.UndirectedGraph(count)
        graph.add_edges(np.append(self.first, islands[:-1]), np.append(self.second, islands[1:]))
        tree, altitudes = higra.binary_partition_tree_average_linkage(
            graph, np.append(self.strengths, bridges), np.append(self.lengths, bridges)
        )
        # Rounding can leave a mean a hair below the one merged before it.
        altitudes = np.maximum.accumulate(altitudes)
        # No leaf vanishes in a cut at 0, and a cut just under 1 gives the two sides.
        altitudes[count:] = np.where(altitudes == 3, 1, altitudes.clip(1e-4, 0.99))[count:]
        return tree.parents(), altitudes


def _weakest_of_each(owners: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """For each owner, the index of one entry of least strength."""
    least = np.full(owners.max() + 1, np.inf)
    np.minimum.at(least, owners, strengths)
    weakest = np.flatnonzero(strengths == least[owners])
    return weakest[np.unique(owners[weakest], return_index=True)[1]]

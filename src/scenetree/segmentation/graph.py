"""The graph of neighbouring segments."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array

from scenetree.segmentation.labels import components


@dataclass(frozen=True)
class SegmentGraph:
    """Segments, and one edge for each pair of them that share a boundary."""

    areas: np.ndarray
    embeddings: np.ndarray  # The mean over each segment; it may have no columns.
    first: np.ndarray
    second: np.ndarray
    strengths: np.ndarray  # The mean along each boundary.
    lengths: np.ndarray

    @classmethod
    def from_stretches(
        cls,
        areas: np.ndarray,
        embeddings: np.ndarray,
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
        real = np.flatnonzero(first != second)
        lengths = lengths[real]
        return cls(areas, embeddings, first[real], second[real], totals[real] / lengths, lengths)

    def merged(self, groups: np.ndarray) -> "SegmentGraph":
        """The graph of the groups that each segment is put in."""
        areas = np.bincount(groups, self.areas)
        embeddings = group_sums(groups, self.areas / areas[groups], self.embeddings)
        ends = groups[self.first], groups[self.second]
        return self.from_stretches(areas, embeddings, *ends, self.strengths, self.lengths)

    def cheapest_edges(self, costs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each segment, one edge of least cost (-1 if it has none), and that cost."""
        least, chosen = np.full(len(self.areas), np.inf), np.full(len(self.areas), -1)
        for ends in (self.first, self.second):
            np.minimum.at(least, ends, costs)
        for ends in (self.first, self.second):
            edges = np.flatnonzero(costs == least[ends])
            np.maximum.at(chosen, ends[edges], edges)
        return chosen, least

    def without_small(self, least_area: float) -> tuple["SegmentGraph", np.ndarray]:
        """Merge each small segment across its weakest boundary; say where each segment went."""
        graph, destinations = self, np.arange(len(self.areas), dtype=np.int32)
        while True:
            edges, _ = graph.cheapest_edges(graph.strengths)
            edges = edges[(edges >= 0) & (graph.areas < least_area)]
            if not len(edges):
                return graph, destinations
            groups = components(len(graph.areas), graph.first[edges], graph.second[edges])
            graph, destinations = graph.merged(groups), groups[destinations]


def group_sums(groups: np.ndarray, weights: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The weighted sum of the rows in each group."""
    members = csc_array((weights.astype(np.float32), groups, np.arange(len(groups) + 1)))
    return members @ rows

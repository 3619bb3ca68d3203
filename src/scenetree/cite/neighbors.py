"""Which regions are near which. Looking only at neighbours keeps the work linear in regions."""

from collections.abc import Sequence

import networkx as nx
import numpy as np
from scipy.spatial import KDTree

from scenetree.cite.picture import Outline
from scenetree.scene.runs import stack


def nearest(outlines: Sequence[Outline], count: int) -> list[list[int]]:
    """For each region, the indices of at most ``count`` others, by distance between centres."""
    indices = range(len(outlines))
    found = [list(indices)] * len(outlines)
    if len(outlines) > count + 1:
        centers = np.array([outline.center for outline in outlines])
        found = KDTree(centers).query(centers, count + 1)[1].tolist()
    return [[other for other in found[index] if other != index] for index in indices]


def nearby_pairs(outlines: Sequence[Outline], count: int) -> list[tuple[int, int]]:
    """Each pair in which one is among the nearest of the other, once."""
    lists = enumerate(nearest(outlines, count))
    return sorted({(min(one, other), max(one, other)) for one, near in lists for other in near})


def touching(outlines: Sequence[Outline]) -> nx.Graph:
    """A graph of the indices of disjoint regions, joined where they share a pixel's side."""
    graph = nx.empty_graph(len(outlines))
    if outlines:
        masks = [outline.mask for outline in outlines]
        labels = stack(masks, masks[0].shape).to_array()
        for one, other in ((labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1])):
            differs = one != other
            codes = np.unique(one[differs].astype(np.int64) * (len(masks) + 1) + other[differs])
            pairs = (divmod(code, len(masks) + 1) for code in codes.tolist())
            graph.add_edges_from((a - 1, b - 1) for a, b in pairs if a and b)
    return graph

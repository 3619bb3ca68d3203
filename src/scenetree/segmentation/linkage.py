"""The order in which segments merge."""

from collections.abc import Callable

import numpy as np

from scenetree.segmentation.graph import SegmentGraph
from scenetree.segmentation.labels import components
from scenetree.segmentation.libraries import higra

EMBEDDING_SHARE = 0.25
# A segment below this share of the picture merges sooner. That tidies away the slivers along
# outlines, each of which would cost a click.
SMALL_SHARE, SMALL_POWER = 2e-3, 0.3
# While segments are many, a merge does not wait for a slightly cheaper one beside it.
SLACK, MANY = 1.05, 300
# No leaf vanishes in a cut at 0, and a cut just under 1 gives the two sides of an outline.
LOWEST, HIGHEST = 1e-4, 0.99
STEP = 1e-6


def merge_costs(graph: SegmentGraph) -> np.ndarray:
    """The altitude at which each edge's two segments would merge."""
    costs = graph.strengths
    if graph.embeddings.shape[1]:
        differences = graph.embeddings[graph.first] - graph.embeddings[graph.second]
        squares = np.einsum("ij,ij->i", differences, differences)
        costs = costs + EMBEDDING_SHARE * (squares / (1 + squares) - costs)
    share = np.minimum(graph.areas[graph.first], graph.areas[graph.second]) / graph.areas.sum()
    return LOWEST + (costs + LOWEST) * (share / (share + SMALL_SHARE)) ** SMALL_POWER


def merge_tree(
    graph: SegmentGraph,
    sides: np.ndarray,
    costs: Callable[[SegmentGraph], np.ndarray] = merge_costs,
) -> tuple[np.ndarray, np.ndarray]:
    """Parents and altitudes from merging the cheapest neighbours, over and over.

    Merges that do not compete happen in one round, which spares thousands of rounds.
    Segments that no path joins merge last: first those of one side, then the two `sides`.
    """
    count = len(graph.areas)
    if count == 1:
        return np.zeros(1, int), np.zeros(1)
    # One leaf stands for each segment. The merges make a spanning tree over the leaves.
    delegates, altitudes, merges = np.arange(count), np.zeros(count), []
    while len(graph.first):
        prices = costs(graph)
        edges, least = graph.cheapest_edges(prices)
        edges = np.unique(edges[edges >= 0])
        rivals = np.minimum(least[graph.first[edges]], least[graph.second[edges]])
        edges = edges[prices[edges] <= rivals * (SLACK if len(delegates) > MANY else 1)]
        first, second = graph.first[edges], graph.second[edges]
        formed = np.maximum(prices[edges], np.maximum(altitudes[first], altitudes[second]) + STEP)
        merges.append((delegates[first], delegates[second], formed.clip(max=HIGHEST)))
        groups = components(len(delegates), first, second)
        np.maximum.at(altitudes, first, formed)
        graph = graph.merged(groups)
        delegates, altitudes = _greatest(groups, delegates), _greatest(groups, altitudes)
    islands = delegates[np.argsort(sides[delegates], kind="stable")]
    crosses = sides[islands[:-1]] != sides[islands[1:]]
    merges.append((islands[:-1], islands[1:], np.where(crosses, 1, HIGHEST)))
    first, second, weights = map(np.concatenate, zip(*merges, strict=True))
    spanning = higra.UndirectedGraph(count)
    spanning.add_edges(first, second)
    tree, altitudes = higra.bpt_canonical(spanning, weights)
    return tree.parents(), altitudes


def _greatest(groups: np.ndarray, values: np.ndarray) -> np.ndarray:
    greatest = np.zeros(groups.max() + 1, values.dtype)
    np.maximum.at(greatest, groups, values)
    return greatest

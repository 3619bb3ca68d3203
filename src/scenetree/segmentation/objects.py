"""A hierarchy that yields objects before their parts: merges ordered by a learned score."""

from functools import partial

import numpy as np
from scipy.special import expit

from scenetree._support.errors import SceneError
from scenetree.models.sam import ENCODING_VERSION, Encoding
from scenetree.segmentation.graph import SegmentGraph
from scenetree.segmentation.hierarchy import Hierarchy
from scenetree.segmentation.labels import facing_pixels
from scenetree.segmentation.linkage import merge_tree
from scenetree.segmentation.objects_evidence import Proposals, edge_features, propose

KEY = f"objects-1 {ENCODING_VERSION}"
"""Changes whenever the results do, so it belongs in a cache's key."""

# The log odds that a boundary is an object's outline. training/merge_score.py prints these.
WEIGHTS = {
    "strength": 2.45,
    "disagreement": 2.51,
    "thing": 1.71,
    "large thing": 1.62,
    "on thing": -0.88,
    "bias": -4.2,
}


def objects_first(hierarchy: Hierarchy, encoding: Encoding) -> Hierarchy:
    """Merge a hierarchy's leaves anew, so that the outlines of whole objects are the last to go.

    SAM is prompted on a grid, which takes a few seconds. Segments that lie in the same masks merge
    early, however strong the edge between them.

    Parameters
    ----------
    hierarchy : Hierarchy
        From `segment`. If its root is at altitude 1, as with ``within``, the root's split stays.
    encoding : Encoding
        From `scenetree.models.sam.encode`, of a window that holds the hierarchy's box.

    Returns
    -------
    Hierarchy
        With the same leaves.
    """
    (top, left, bottom, right), window = hierarchy.box, encoding.window
    if top < window[0] or left < window[1] or bottom > window[2] or right > window[3]:
        raise SceneError(f"The hierarchy covers {hierarchy.box}, but only {window} was encoded.")
    if hierarchy.leaf_count == 1:
        return hierarchy
    proposals = propose(hierarchy, encoding)
    graph, sides = leaf_graph(hierarchy, proposals.shares)
    tree = merge_tree(graph, sides, partial(merge_score, proposals=proposals))
    return Hierarchy(hierarchy.leaves, *tree, origin=hierarchy.origin)


def leaf_graph(hierarchy: Hierarchy, embeddings: np.ndarray) -> tuple[SegmentGraph, np.ndarray]:
    """The leaves' graph without its boundaries of altitude 1, and each leaf's side of those."""
    first, second = (hierarchy.leaves.take(each) for each in facing_pixels(hierarchy.leaves))
    strengths = hierarchy.joining_altitudes(first, second)
    soft = strengths < 1
    areas = hierarchy.areas[: hierarchy.leaf_count]
    graph = SegmentGraph.from_stretches(
        areas, embeddings, first[soft], second[soft], strengths[soft]
    )
    leaves = np.arange(hierarchy.leaf_count)
    return graph, hierarchy.joining_altitudes(leaves, np.zeros_like(leaves)) >= 1


def merge_score(
    graph: SegmentGraph, proposals: Proposals, weights: dict[str, float] = WEIGHTS
) -> np.ndarray:
    """The altitude at which each edge's two segments would merge."""
    features = edge_features(graph, proposals)
    # Halving the log odds spreads the boundaries more evenly from 0 to 1.
    return expit(sum(weight * features[name] for name, weight in weights.items()) / 2)

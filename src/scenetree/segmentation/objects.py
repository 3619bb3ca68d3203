"""A hierarchy that yields objects before their parts: merges ordered by a learned score."""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit

from scenetree._support.errors import SceneError
from scenetree.models import sam
from scenetree.segmentation.graph import SegmentGraph
from scenetree.segmentation.hierarchy import Hierarchy
from scenetree.segmentation.labels import facing_pixels
from scenetree.segmentation.linkage import merge_tree

KEY = f"objects-1 {sam.ENCODING_VERSION}"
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
PROMPTS_A_SIDE = 12
SAMPLES_A_SIDE = 1024
LARGE_SHARE = 0.2
"""A thing counts as large in full once it covers this share of the picture."""
PRIOR = 0.02
"""The weight of an even vote, which decides between segments that no mask covers."""
EDGES_AT_ONCE = 256


class GridMasks(NamedTuple):
    """SAM's masks for a grid of clicks.

    Attributes
    ----------
    shares : (leaves, masks) array
        How much of each leaf each mask covers.
    quality : (masks,) array
        SAM's expected IoU times the mask's stability under a change of threshold.
    wholes : (clicks,) array
        The largest mask for each click.
    thing, large_thing : (clicks,) arrays
        Its quality, less as it runs along the picture's edge, as backgrounds do; and the same,
        less again if it is small.
    """

    shares: np.ndarray
    quality: np.ndarray
    wholes: np.ndarray
    thing: np.ndarray
    large_thing: np.ndarray


def objects_first(hierarchy: Hierarchy, encoding: sam.Encoding) -> Hierarchy:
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
    masks = grid_masks(hierarchy, encoding)
    graph, sides = leaf_graph(hierarchy, masks.shares)
    tree = merge_tree(graph, sides, partial(merge_score, masks=masks))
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
    graph: SegmentGraph, masks: GridMasks, weights: dict[str, float] = WEIGHTS
) -> np.ndarray:
    """The altitude at which each edge's two segments would merge."""
    features = edge_features(graph, masks)
    # Halving the log odds spreads the boundaries more evenly from 0 to 1.
    return expit(sum(weight * features[name] for name, weight in weights.items()) / 2)


def grid_masks(hierarchy: Hierarchy, encoding: sam.Encoding) -> GridMasks:
    """Prompt SAM on a grid over the hierarchy's box."""
    pooling = _pooling(hierarchy, encoding)
    centres = (np.indices((PROMPTS_A_SIDE, PROMPTS_A_SIDE)).reshape(2, -1).T + 0.5) / PROMPTS_A_SIDE
    shares, quality = [], []
    for point in centres * hierarchy.shape + hierarchy.origin:
        logits, scores = sam.decode(encoding, point[None], np.array([sam.INSIDE]))
        logits = logits.reshape(len(logits), -1)
        shares.append(pooling @ (logits > 0).T.astype(np.float32))
        quality.append(scores * (logits > 1).sum(axis=1) / (logits > -1).sum(axis=1).clip(1))
    return _weighed(hierarchy, np.hstack(shares), np.array(quality, np.float32))


def _weighed(hierarchy: Hierarchy, shares: np.ndarray, quality: np.ndarray) -> GridMasks:
    leaves = hierarchy.leaves
    sizes = (hierarchy.areas[: hierarchy.leaf_count] / leaves.size).astype(np.float32) @ shares
    # A click's first answer is not one of the three that span part to whole.
    largest = sizes.reshape(quality.shape)[:, 1:].argmax(axis=1) + 1
    wholes = np.arange(len(quality)) * quality.shape[1] + largest
    frame = np.concatenate([leaves[0], leaves[-1], leaves[:, 0], leaves[:, -1]])
    on_frame = (shares[:, wholes] > 0.5)[frame].mean(axis=0, dtype=np.float32)
    thing = quality.take(wholes) * (1 - on_frame / np.sqrt(sizes[wholes] + 1e-6)).clip(0)
    large_thing = thing * np.sqrt((sizes[wholes] / LARGE_SHARE).clip(max=1))
    return GridMasks(shares, quality.ravel(), wholes, thing, large_thing)


def _pooling(hierarchy: Hierarchy, encoding: sam.Encoding) -> csr_array:
    """The matrix that averages SAM's cells over each leaf."""
    step = -(-max(hierarchy.shape) // SAMPLES_A_SIDE)
    samples = hierarchy.leaves[::step, ::step]
    pixels = np.indices(samples.shape).reshape(2, -1).T * step + hierarchy.origin
    rows, columns = (encoding.fractions(pixels + 0.5) * sam.LOGIT_SIDE).astype(int).T
    leaves = samples.ravel()
    weights = (1 / np.bincount(leaves)[leaves]).astype(np.float32)
    shape = (hierarchy.leaf_count, sam.LOGIT_SIDE**2)
    return csr_array((weights, (leaves, rows * sam.LOGIT_SIDE + columns)), shape)


def edge_features(graph: SegmentGraph, masks: GridMasks) -> dict[str, np.ndarray]:
    """The evidence at each edge of a graph whose embeddings are the masks' shares."""
    shares, count = graph.embeddings, len(graph.first)
    together, thing, large_thing = np.empty((3, count), np.float32)
    wholes = shares[:, masks.wholes]
    # In blocks, so that the arrays of edges by masks stay in the processor's cache.
    for start in range(0, count, EDGES_AT_ONCE):
        block = slice(start, start + EDGES_AT_ONCE)
        first, second = graph.first[block], graph.second[block]
        together[block] = np.minimum(shares[first], shares[second]) @ masks.quality
        parted = np.abs(wholes[first] - wholes[second])
        thing[block] = (parted * masks.thing).max(axis=1)
        large_thing[block] = (parted * masks.large_thing).max(axis=1)

    def greater_side(values: np.ndarray) -> np.ndarray:
        return np.maximum(values[graph.first], values[graph.second])

    covered = greater_side(shares @ masks.quality)
    return {
        "strength": graph.strengths,
        "disagreement": 1 - (together + PRIOR / 2) / (covered + PRIOR),
        "thing": thing,
        "large thing": large_thing,
        "on thing": greater_side((wholes * masks.large_thing).max(axis=1)),
        "bias": np.ones(count),
    }

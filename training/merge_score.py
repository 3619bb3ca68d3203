"""Fit the weights in src/scenetree/segmentation/objects.py, and print them.

python training/merge_score.py DATA

DATA holds ade20k/, cocoa/ and car-parts/. It is a logistic regression on whether a boundary is a
top-level object's outline, over the graphs that merging with the present weights passes through.
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from merge_scenes import examples
from scipy.optimize import minimize
from scipy.sparse import coo_array
from scipy.special import expit

import scenetree as st
from scenetree.segmentation.graph import SegmentGraph
from scenetree.segmentation.linkage import merge_tree
from scenetree.segmentation.objects import (
    WEIGHTS,
    GridMasks,
    edge_features,
    grid_masks,
    leaf_graph,
    merge_score,
)

RIDGE = 1e-4


class Case(NamedTuple):
    source: str
    scene: st.Scene
    hierarchy: st.Hierarchy
    proposals: GridMasks


def labelled_edges(case: Case, weights: dict[str, float]) -> Iterator[np.ndarray]:
    """Rows of length, label and features, from each graph half the size of the one before."""
    leaves, objects = case.hierarchy.leaves.ravel(), case.scene.render(level=1).ravel()
    object_shares = coo_array((1 / np.bincount(leaves)[leaves], (leaves, objects))).toarray()
    masks = len(case.proposals.quality)
    # The true objects ride along as further embeddings, so that merging keeps them up to date.
    embeddings = np.hstack([case.proposals.shares, object_shares], dtype=np.float32)
    start, sides = leaf_graph(case.hierarchy, embeddings)
    seen: list[SegmentGraph] = []

    def without_truth(graph: SegmentGraph) -> SegmentGraph:
        return replace(graph, embeddings=graph.embeddings[:, :masks])

    def costs(graph: SegmentGraph) -> np.ndarray:
        if not seen or len(graph.areas) <= len(seen[-1].areas) / 2:
            seen.append(graph)
        return merge_score(without_truth(graph), case.proposals, weights)

    merge_tree(start, sides, costs)
    for graph in seen:
        owners = graph.embeddings[:, masks:].argmax(axis=1)
        features = edge_features(without_truth(graph), case.proposals)
        columns = [graph.lengths / start.lengths.sum(), owners[graph.first] != owners[graph.second]]
        yield np.column_stack(columns + [features[name] for name in weights])


def fit(cases: list[Case], weights: dict[str, float]) -> dict[str, float]:
    """Each source counts alike, however many scenes it has."""
    counts = Counter(case.source for case in cases)
    tables = [np.vstack(list(labelled_edges(case, weights))) for case in cases]
    for case, table in zip(cases, tables, strict=True):
        table[:, 0] /= counts[case.source]
    rows = np.vstack(tables)
    share, label, features = rows[:, 0] / rows[:, 0].sum(), rows[:, 1], rows[:, 2:]
    ridge = RIDGE * np.array([name != "bias" for name in weights])

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        odds = features @ values
        total = share @ (np.logaddexp(0, odds) - label * odds) + ridge @ values**2
        return total, (share * (expit(odds) - label)) @ features + 2 * ridge * values

    best = minimize(loss, np.zeros(len(weights)), jac=True).x
    return dict(zip(weights, best.round(2).tolist(), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    cases = []
    for source, scene, encoding in examples(parser.parse_args().data):
        hierarchy = st.segment(scene.image)
        cases.append(Case(source, scene, hierarchy, grid_masks(hierarchy, encoding)))
    print("WEIGHTS =", fit(cases, WEIGHTS))


if __name__ == "__main__":
    main()

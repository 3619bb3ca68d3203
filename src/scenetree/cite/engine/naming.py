"""Names for regions whose masks and tree are given: matching and relaxation alone."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from scenetree.cite.engine.graphs import Graphs
from scenetree.cite.engine.matching import Matching
from scenetree.cite.engine.nodes import ConceptMatch, SceneNode
from scenetree.cite.engine.relaxation import MOST_ROUNDS, SETTLED, Relaxation
from scenetree.cite.knowledge.memory import Memory
from scenetree.cite.knowledge.names import REST_NAME
from scenetree.cite.knowledge.taxonomy import UNKNOWN
from scenetree.cite.knowledge.teaching import TrainingRegion, training_regions
from scenetree.cite.parameters import Parameters
from scenetree.cite.picture import Outline
from scenetree.cite.viewport import Viewport
from scenetree.scene import Scene

_UNFIT_PARTS = math.log(0.05)
"""What a whole keeps of its look's match, at least, however badly its parts fit."""
_TINY = 1e-30
_LOOK_SAY = 0.15
"""The power on the matcher's belief that a region which the segmenter offers is anything known."""


def rank_names(
    scene: Scene, viewport: Viewport, memory: Memory, parameters: Parameters, *, as_taught: bool
) -> dict[int, list[tuple[str, float]]]:
    picture = viewport.picture
    graphs, matching = Graphs(picture), Matching(picture, memory, parameters)
    with scene.history.lock:
        names: dict[int, list[tuple[str, float]]] = {region.id: [] for region in scene.regions}
        taught = training_regions(scene.children, viewport, memory.strategies, None)
    nodes: dict[int | None, SceneNode] = {}
    places: dict[SceneNode, tuple[Outline, Outline | None]] = {}

    def add(region: TrainingRegion, whole: Outline | None) -> SceneNode:
        outline = picture.outline(region.mask)
        members = [add(part, outline).region for part in region.parts]
        node = nodes[region.region] = graphs.add_element(graphs.add_region(outline.mask, members))
        places[node] = outline, whole
        return node

    if not (memory.concepts and taught):
        return names
    top = [add(region, None) for region in taught]
    matching.in_place(list(places.values()))
    for node, (_, whole) in places.items():
        match_in_place(node, whole, matching)
    relaxation = Relaxation(graphs, matching, top)
    for _ in range(MOST_ROUNDS if parameters.relaxation else 0):
        if relaxation.advance() < SETTLED:
            break
    relaxation.record(0)
    label = cache(partial(memory.label, as_taught=as_taught))
    for region, node in nodes.items():
        weights: defaultdict[str, float] = defaultdict(float)
        for hypothesis in node.labels():
            weights[label(hypothesis.concept)] += hypothesis.weight
        weights.pop(REST_NAME, None)
        if region is not None:
            names[region] = sorted(weights.items(), key=lambda each: -each[1])
    return names


def match_in_place(
    node: SceneNode,
    whole: Outline | None,
    matching: Matching,
    *,
    prior: np.ndarray | None = None,
    among: Sequence[int] | None = None,
) -> None:
    """Match a region by its own look and, if it has parts, equally by theirs.

    Parameters
    ----------
    prior : array, optional
        The segmenter's belief in each of the memory's concepts.
    among : sequence of int, optional
        It is known to be one of these concepts.
    """
    memory, leaves = matching.memory, len(node.region.leaves)
    node.region.features = matching.features(node.outline, whole)
    [row] = matching.in_place([(node.outline, whole)])
    if among is not None:
        row = (row + _TINY) * np.isin(memory.concepts, among)
        row /= row.sum() + _TINY**2
    elif prior is not None and row.any():
        row = row * prior / (row @ prior) * row.sum() ** _LOOK_SAY
    # Keep both the best parts and the best objects: its place in the tree decides between them.
    alone = np.array([concept in memory.alone for concept in memory.concepts], bool)
    own = matching.ranked(row * alone, 0) | matching.ranked(row * ~alone, 0)
    matches = {concept: ConceptMatch(math.log(weight) * leaves) for concept, weight in own.items()}
    unknown, calibrated = matching.unknown * leaves, memory.strategies.matches_in_place
    if node.members:
        node.compatibilities = matching.compatibilities(node.members)
        looks = dict(zip(memory.concepts, np.log(row + _TINY) * leaves, strict=True))
        fits = {
            concept: matching.fit(node.members, concept, pairs)
            for concept, pairs in node.compatibilities.items()
        }
        best = max((fit.score for fit in fits.values()), default=unknown)
        for concept in matches | fits:
            fit, look = (
                fits.get(concept, ConceptMatch(unknown)),
                looks.get(concept, math.log(_TINY) * leaves),
            )
            if calibrated:
                score = look + max(min(fit.score - best, 0) / 2, _UNFIT_PARTS * leaves)
            else:
                score = (max(look, unknown) + max(fit.score, unknown)) / 2
            matches[concept] = replace(fit, score=float(score))
    if calibrated:
        unknown = max(unknown, math.log(max(1 - row.sum(), _TINY)) * leaves)
    node.set_matches(matches | {UNKNOWN: ConceptMatch(unknown)})

"""Names for regions whose masks and tree are given: matching and relaxation alone."""

import math
from collections import defaultdict

import numpy as np

from scenetree.cite.graphs import Graphs, Match, SceneNode
from scenetree.cite.matching import Matching
from scenetree.cite.memory import Memory
from scenetree.cite.parameters import Parameters
from scenetree.cite.picture import Outline
from scenetree.cite.relaxation import MOST_ROUNDS, SETTLED, Relaxation
from scenetree.cite.taxonomy import REST_NAME, UNKNOWN
from scenetree.cite.teaching import Specimen, picture_of, specimens_of
from scenetree.scene import Scene


def rank_names(
    scene: Scene, memory: Memory, parameters: Parameters
) -> dict[int, list[tuple[str, float]]]:
    picture = picture_of(scene)
    graphs, matching = Graphs(picture), Matching(picture, memory, parameters)
    with scene.history.lock:
        names: dict[int, list[tuple[str, float]]] = {region.id: [] for region in scene.regions}
        specimens = specimens_of(scene.children, named_only=False)
    nodes: dict[int | None, SceneNode] = {}

    def add(specimen: Specimen, whole: Outline | None) -> SceneNode:
        outline = picture.outline(specimen.mask)
        members = [add(part, outline).region for part in specimen.parts]
        node = nodes[specimen.region] = graphs.add_element(graphs.add_region(outline.mask, members))
        _match(node, whole, matching)
        return node

    if not (memory.concepts and specimens):
        return names
    relaxation = Relaxation(graphs, matching, [add(specimen, None) for specimen in specimens])
    for _ in range(MOST_ROUNDS if parameters.relaxation else 0):
        if relaxation.advance() < SETTLED:
            break
    relaxation.record(0)
    for region, node in nodes.items():
        weights: defaultdict[str, float] = defaultdict(float)
        for hypothesis in node.labels():
            weights[memory.taxonomy.label(hypothesis.concept)] += hypothesis.weight
        weights.pop(REST_NAME, None)
        if region is not None:
            names[region] = sorted(weights.items(), key=lambda each: -each[1])
    return names


def _match(node: SceneNode, whole: Outline | None, matching: Matching) -> None:
    """Match a region by its own look and, if it has parts, equally by theirs."""
    memory, leaves = matching.memory, len(node.region.leaves)
    point = matching.features(node.outline, whole)
    row = memory.match(point[None], in_context=whole is not None)[0]
    # Keep both the best parts and the best objects: its place in the tree decides between them.
    alone = np.array([concept in memory.alone for concept in memory.concepts])
    own = matching.ranked(row * alone, 0) | matching.ranked(row * ~alone, 0)
    scores = {concept: math.log(weight) * leaves for concept, weight in own.items()}
    if node.members:
        node.compatibilities = matching.compatibilities(node.members)
        looks = dict(zip(memory.concepts, row, strict=True))
        unknown = matching.unknown * leaves
        fits = {
            concept: matching.fit(node.members, concept, pairs).score
            for concept, pairs in node.compatibilities.items()
        }
        scores = {
            concept: (
                max(math.log(looks.get(concept, 0) + 1e-30) * leaves, unknown)
                + max(fits.get(concept, unknown), unknown)
            )
            / 2
            for concept in scores | fits
        }
    matches = {concept: Match(score) for concept, score in scores.items()}
    node.set_matches(matches | {UNKNOWN: Match(matching.unknown * leaves)})

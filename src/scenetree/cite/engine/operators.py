"""The operators. Each changes the graphs and says what it did, or has nothing to do."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

import networkx as nx

from scenetree.cite.engine.cliques import find_cliques
from scenetree.cite.engine.leftovers import join_leftovers
from scenetree.cite.engine.nodes import ConceptMatch, SceneNode
from scenetree.cite.engine.relaxation import MOST_ROUNDS, SETTLED, Relaxation
from scenetree.cite.engine.resegmentation import resegment
from scenetree.cite.engine.state import State
from scenetree.cite.knowledge.names import REST_NAME
from scenetree.cite.knowledge.taxonomy import UNKNOWN, WORLD
from scenetree.cite.strategies import segment

_OCCLUDED = 0.05
"""What a part keeps of its match when only its colour and texture are right."""


class Operator(NamedTuple):
    """``due`` says whether to call ``run``, which returns a note if it changed anything."""

    name: str
    run: Callable[[State], str | None]
    due: Callable[[State], bool] = lambda state: True


def counted(number: int, noun: str) -> str | None:
    return f"{number} {noun}{'s' * (number != 1)}" if number else None


def run_segmenters(state: State) -> str | None:
    graphs = state.graphs
    if not graphs.image.history:
        named = [
            s for s in state.memory.strategies.segmenters if s.name == state.parameters.segmenter
        ]
        segmenter = (named or state.memory.segmenters(WORLD))[0]
        graphs.image.history.append(segmenter.name)
        searched = state.within.mask if state.within else state.picture.everything
        for mask in segment(state.picture, searched, segmenter):
            graphs.add_region(mask).history.append(segmenter.name)
        return f"{counted(len(graphs.regions()), 'region')} by {segmenter.name}"
    made = 0
    for region, node in list(graphs.elements.items()) if state.settled else ():
        if region.stack:
            method, masks = region.stack.pop()
            region.history.append(method)
            made += len(masks)
            node.matched = False
            if len(masks) > 1:
                region.regroup([graphs.add_region(mask) for mask in masks])
                graphs.visual.add_edges_from(((region, m) for m in region.members), weight=0.0)
                for member in region.members:
                    member.history.append(method)
    if made:
        state.changed(leaves=True)
    return counted(made, "new region")


def measure_unary_features(state: State) -> str | None:
    regions = [r for r in state.graphs.regions() if not r.members and r.features is None]
    for region in regions:
        region.features = state.matching.features(region.outline)
    return counted(len(regions), "region")


def mirror_in_scene(state: State) -> str | None:
    graphs = state.graphs
    new = [region for region in graphs.regions() if region not in graphs.elements]
    regrouped = [r for r, node in graphs.elements.items() if len(r.members) != len(node.members)]
    for region in new + regrouped:
        graphs.add_element(region)
    return counted(len(new + regrouped), "scene node")


def match_unary(state: State) -> str | None:
    nodes = [node for node in state.graphs.leaves() if not node.matched]
    state.matching.match_leaves(nodes)
    return counted(len(nodes), "region")


def unmatched_groups(state: State) -> list[SceneNode]:
    return [
        node
        for node in state.graphs.elements.values()
        if node.members and not node.matched and all(member.matched for member in node.members)
    ]


def measure_binary_features(state: State) -> str | None:
    groups = [node.region for node in unmatched_groups(state) if node.region.relations is None]
    for group in groups:
        members = group.members
        pairs = state.matching.related_pairs([member.outline for member in members])
        group.relations = {
            (members[a], members[b]): state.matching.binary_features(
                members[a].outline, members[b].outline
            )
            for pair in pairs
            for a, b in (pair, pair[::-1])
        }
    return counted(len(groups), "group")


def match_binary(state: State) -> str | None:
    nodes = [node for node in unmatched_groups(state) if node.compatibilities is None]
    for node in nodes:
        node.compatibilities = state.matching.compatibilities(node.members)
    return counted(len(nodes), "group")


def match_knowledge(state: State) -> str | None:
    nodes = unmatched_groups(state)
    for node in nodes:
        state.matching.match_group(node, node.compatibilities or {})
    return counted(len(nodes), "group")


def group_connected(state: State) -> str | None:
    if not state.parameters.connected_components:
        return None
    leaves = [leaf for leaf in state.graphs.leaves() if not state.is_background(leaf)]
    groups = (each for each in state.components(leaves) if each[1:])
    return counted(sum(bool(state.add_group(each)) for each in groups), "group")


def group_cliques(state: State) -> str | None:
    """Cliques of leaves first. Those that win can then be members of higher ones."""
    if not state.parameters.cliques:
        return None
    nodes = state.graphs.leaves()
    if state.settled:
        groups = [n for n in state.winners() if n.members and state.matching.suggested_wholes(n)]
        if not groups:
            return None
        nodes = [node for node in state.top() if not node.members] + groups
    cliques = find_cliques(nodes, state.matching)
    return counted(sum(bool(state.add_group(clique.members)) for clique in cliques), "clique")


def relax(state: State) -> str | None:
    """One round. The first after any change only records where the weights start."""
    if state.relaxation is None:
        if not state.parameters.relaxation:
            for node in state.graphs.elements.values():
                node.weigh_by_evidence()
        state.relaxation = Relaxation(state.graphs, state.matching, state.given_top())
        state.settled = not state.parameters.relaxation
        note = counted(len(state.relaxation.hypotheses), "weight")
    else:
        unrest = state.relaxation.advance()
        rounds = state.relaxation.rounds
        state.settled = (unrest < SETTLED and state.relaxation.decided) or rounds >= MOST_ROUNDS
        note = f"round {rounds}, " + ("settled" if state.settled else f"{unrest:.3f} to go")
    state.relaxation.record(state.iteration)
    state.iteration += 1
    return note


def fill_levels(state: State) -> str | None:
    """Put a node above each winner for every type or view that its concept belongs to."""
    graphs, taxonomy = state.graphs, state.memory.taxonomy
    before = len(graphs.derived)
    for parent in [graphs.world, *state.winners()]:
        for node in state.top() if parent is graphs.world else parent.members:
            if node.best.concept == UNKNOWN:
                continue
            below = node
            kinds = [(each, taxonomy.generalizations(each.concept)) for each in node.labels()]
            for general in taxonomy.generalizations(node.best.concept):
                weight = sum(h.weight for h, above in kinds if general in (h.concept, *above))
                level = graphs.add_derived(
                    SceneNode(node.region, [below], "level"), general, weight
                )
                graphs.scene.add_edge(level, below, weight=1.0)
                below = level
            if below is not node:
                graphs.scene.add_edge(parent, below, weight=graphs.scene[parent][node]["weight"])
    return counted(len(graphs.derived) - before, "level")


def hypothesize_missing_parts(state: State) -> str | None:
    graphs, count = state.graphs, 0
    for node in state.winners():
        for part in node.best.match.missing:
            if state.memory.taxonomy.name(part) != REST_NAME:
                missing = SceneNode(node.region, role="missing")
                graphs.add_derived(missing, part, node.best.weight)
                graphs.scene.add_edge(node, missing, weight=node.best.weight)
                count += 1
    return counted(count, "missing part")


def find_occluded_parts(state: State) -> str | None:
    """Beside a whole that lacks a part, a region of its look may be it, whatever its shape."""
    matching, count = state.matching, 0
    wanted: defaultdict[SceneNode, set[int]] = defaultdict(set)
    for node in state.winners():
        for leaf in state.leaves_of([node]) if node.best.match.missing else ():
            for other in state.adjacency[leaf]:
                wanted[other].update(node.best.match.missing)
    looks = matching.resemblances(
        [leaf.outline for leaf in wanted], fragment=True, least=state.parameters.confident
    )
    for (leaf, parts), look in zip(wanted.items(), looks, strict=True):
        matches = {c: each.match for c, each in leaf.hypotheses.items() if each.evidence}
        found = {
            part: ConceptMatch(score)
            for part in sorted(parts & look.keys())
            if (score := math.log(_OCCLUDED * look[part]))
            > matches.get(part, ConceptMatch(-99)).score
        }
        if found:
            leaf.set_matches(matches | found)
            count += 1
            for group in nx.ancestors(state.graphs.scene, leaf) - {state.graphs.world}:
                group.matched, group.compatibilities = False, None
    if count:
        state.changed(leaves=True)
    return counted(count, "region")


def _once_for_leaves(name: str) -> Callable[[State], bool]:
    def due(state: State) -> bool:
        waiting = any(region.stack for region in state.graphs.elements)
        return not waiting and state.is_matched() and _first(state.seen_leaves, name)

    return due


def _once_at_rest(name: str) -> Callable[[State], bool]:
    return lambda state: state.is_at_rest() and _first(state.seen_graph, name)


def _first(seen: set[str], name: str) -> bool:
    new = name not in seen
    seen.add(name)
    return new


def _cliques_due(state: State) -> bool:
    return _once_for_leaves("cliques")(state) or _once_at_rest("cliques")(state)


OPERATORS = (
    Operator("segmentation", run_segmenters),
    Operator("unary features", measure_unary_features),
    Operator("scene from visual", mirror_in_scene),
    Operator("unary matching", match_unary),
    Operator("binary features", measure_binary_features),
    Operator("binary matching", match_binary),
    Operator("knowledge matching", match_knowledge),
    Operator("connected components", group_connected, _once_for_leaves("connected")),
    Operator("cliques", group_cliques, _cliques_due),
    Operator("relaxation", relax, lambda state: not state.settled and state.is_matched()),
    Operator("taxonomy levels", fill_levels, _once_at_rest("levels")),
    Operator("missing parts", hypothesize_missing_parts, _once_at_rest("missing")),
    Operator("resegmentation", resegment, _once_at_rest("resegmentation")),
    Operator("occluded parts", find_occluded_parts, _once_at_rest("occluded")),
    Operator("leftover joining", join_leftovers, _once_at_rest("leftovers")),
)
"""In order of precedence: the scheduler always runs the first that has something to do."""

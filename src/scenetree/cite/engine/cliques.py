"""Which regions might together be one known whole."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from scenetree.cite.engine.matching import Matching
from scenetree.cite.engine.nodes import SceneNode, VisualNode
from scenetree.cite.neighbors import nearest

_RIVALS = 3
"""Cliques kept for each region."""
_WEAKEST_SEED = math.log(0.05)


def find_cliques(nodes: Sequence[SceneNode], matching: Matching) -> list[SceneNode]:
    """The likeliest cliques of ``nodes``, matched but not yet in any graph.

    Listing every set of parts is exponential. Instead one clique grows from each region, as
    each part that it could be, over its nearest candidates. That is linear in the regions.
    """
    candidates: defaultdict[int, list[SceneNode]] = defaultdict(list)
    for node in nodes:
        for whole in matching.suggested_wholes(node):
            candidates[whole].append(node)
    position = {node: index for index, node in enumerate(nodes)}
    proposed: dict[tuple[SceneNode, ...], None] = {}
    for whole, members in candidates.items():
        for clique in _grow_all(whole, members, matching):
            proposed[tuple(sorted(clique, key=position.__getitem__))] = None

    cliques = [each for members in proposed if (each := _matched(members, matching)).scores]
    cliques.sort(key=lambda each: -merit(each, matching))
    rivals: Counter[SceneNode] = Counter()
    kept = []
    for each in cliques:
        if any(rivals[member] < _RIVALS for member in each.members):
            kept.append(each)
            rivals.update(each.members)
    return kept


def _matched(members: tuple[SceneNode, ...], matching: Matching) -> SceneNode:
    def match() -> SceneNode:
        region = VisualNode(matching.picture, members=[member.region for member in members])
        clique = SceneNode(region, members)
        matching.match_group(clique, matching.compatibilities(members))
        return clique

    evidence = tuple(tuple(member.scores.items()) for member in members)
    return matching.picture.keep((matching, members, evidence), match)


def merit(node: SceneNode, matching: Matching) -> float:
    """The log weight of a node standing alone, for each leaf that it accounts for.

    A group that the user made outweighs any match, and a larger such group a smaller one.
    """
    if node.given is not None and node.members:
        return float(len(node.region.leaves)) ** 0.25
    return matching.standing_alone(node)[0] / len(node.region.leaves)


def disjoint(ranked: Sequence[SceneNode]) -> list[SceneNode]:
    """Each node in turn that shares no pixels with one taken before it."""
    taken: set[VisualNode] = set()
    chosen = []
    for node in ranked:
        if taken.isdisjoint(node.region.leaves):
            taken.update(node.region.leaves)
            chosen.append(node)
    return chosen


def _grow_all(whole: int, nodes: list[SceneNode], matching: Matching) -> Iterator[list[SceneNode]]:
    model, parameters = matching.memory.wholes[whole], matching.parameters
    options = []
    for node in nodes:
        # Only the shortfall from a region's best label counts: it has that label in any clique.
        best, leaves = max(node.scores.values()), len(node.region.leaves)
        own = model.options(node.scores)
        options.append({slot: (score - best) / leaves for slot, score in own.items()})
    reach = max(parameters.neighbors, 2 * sum(model.most))
    near = nearest([node.outline for node in nodes], reach)
    hopeless = matching.unknown + math.log(parameters.alone)
    parts = list(model.slots)
    explored: set[frozenset[tuple[int, int]]] = set()

    for seed, seed_options in enumerate(options):
        for seed_slot in (slot for slot, score in seed_options.items() if score > _WEAKEST_SEED):
            # An object that can stand alone does not suggest a whole by itself.
            if parts[seed_slot] not in matching.memory.alone:
                yield [nodes[seed]]
            clique, latest = {seed: seed_slot}, seed
            totals = {(other, slot): 0.0 for other in near[seed] for slot in options[other]}
            while True:
                taken = list(clique.values())
                covered = set(nodes[latest].region.leaves)
                totals = {
                    (other, slot): total
                    for (other, slot), total in totals.items()
                    if taken.count(slot) < model.most[slot]
                    and covered.isdisjoint(nodes[other].region.leaves)
                }
                pairs = [(nodes[latest].outline, nodes[other].outline) for other, _ in totals]
                for key, table in zip(totals, matching.relations(whole, pairs), strict=True):
                    totals[key] += table[clique[latest], key[1]]
                gains = {
                    key: options[key[0]][key[1]] + total / len(clique)
                    for key, total in totals.items()
                }
                if not gains or max(gains.values()) < hopeless:
                    break
                latest, slot = max(gains, key=gains.__getitem__)
                clique[latest] = slot
                if (state := frozenset(clique.items())) in explored:
                    clique = {}
                    break
                explored.add(state)
            # The last to join is the least certain, so the clique without it is a rival.
            for size in (len(clique), len(clique) - 1):
                if size > 1:
                    yield [nodes[index] for index in list(clique)[:size]]

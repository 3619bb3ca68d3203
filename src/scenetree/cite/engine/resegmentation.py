"""Knowledge-driven resegmentation: keeps the other segmentations that are better recognised."""

import heapq
import math
from collections.abc import Sequence
from itertools import zip_longest

import networkx as nx

from scenetree.cite.engine.cliques import disjoint, find_cliques, merit
from scenetree.cite.engine.nodes import ConceptMatch, SceneNode, VisualNode
from scenetree.cite.engine.state import State
from scenetree.cite.engine.trials import MOST_EFFORT, Trial, TrialFinder
from scenetree.cite.knowledge.taxonomy import UNKNOWN
from scenetree.scene import Mask

_GOOD_ENOUGH = math.log(0.7)
"""Nothing is gained past this match, or good regions would be trimmed to flatter their shape."""
_GOOD_ENOUGH_BACKGROUND = math.log(0.15)
"""Lower, so that finding an object that was lost in the sky or ground is a gain."""
_FOREGROUND_KEPT = 0.8
_LEAST_GAIN = 0.1
"""For each pixel that changes region."""
_PIECE_COST = 1 / 2000
"""What each region must earn, as a share of the picture's area times a unit of log match."""


def resegment(state: State) -> str | None:
    """Try other segmentations of what is in doubt. The best that do not overlap take effect."""
    parameters = state.parameters
    if not parameters.resegmentation or state.resegmentations >= parameters.resegmentations:
        return None
    if state.effort > MOST_EFFORT:
        return None
    judge, given = _Judge(state), state.given_leaves()
    trials = [trial for trial in TrialFinder(state).trials() if given.isdisjoint(trial.leaves)]
    trials = [trial for trial in trials if frozenset(trial.masks) not in state.adopted]
    judge.match([mask for trial in trials for mask in (*trial.before, *trial.after)])

    # Cliques are the costly part, so a trial is judged only when its upper bound comes first.
    queue = [(-judge.gain(trial, bound=True), index, False) for index, trial in enumerate(trials)]
    heapq.heapify(queue)
    busy: set[SceneNode] = set()
    replaced: set[SceneNode] = set()
    chosen = []
    while queue and queue[0][0] < 0:
        _, index, judged = heapq.heappop(queue)
        trial = trials[index]
        if not (busy.isdisjoint(trial.leaves) and replaced.isdisjoint(trial.context)):
            continue
        if judged:
            busy.update(trial.leaves + trial.context)
            replaced.update(trial.leaves)
            chosen.append(trial)
        else:
            heapq.heappush(queue, (-judge.gain(trial, bound=False), index, True))

    state.resegmentations += bool(chosen)
    notes = []
    for trial in chosen:
        node = dismantle(state, trial.leaves, trial.method, trial.masks)
        notes.append(f"[{node.id}] {len(trial.leaves)} → {len(trial.masks)} by {trial.method}")
    return "; ".join(notes) or None


def dismantle(state: State, leaves: list[SceneNode], method: str, masks: list[Mask]) -> SceneNode:
    """Replace leaves by one node that waits for its new segments, and prune all built on them.

    A node that stood for just those pixels keeps its hypotheses. Their evidence came from the
    old segments, so it is levelled.
    """
    graphs, regions = state.graphs, {leaf.region for leaf in leaves}
    graphs.clear_derived()
    mask = Mask.union(masks, state.picture.shape)
    above = [
        graphs.elements[each] for each in nx.ancestors(graphs.visual, leaves[0].region) if each.id
    ]
    holders = [each for each in above if set(each.region.leaves) == regions]
    if len(leaves) == 1:
        node = leaves[0]
    elif holders:
        node = max(holders, key=lambda each: (each.belief, each.id))
    else:
        node = graphs.add_element(graphs.add_region(mask))
    node.region.outline = state.picture.outline(mask)
    members = node.region.members
    graphs.remove([*regions, *members, *graphs.visual.predecessors(node.region)], keep=node.region)
    node.region.regroup(())
    node.members, node.compatibilities = (), None
    [alike] = state.matching.resemblances([node.outline], fragment=False, least=0)
    objects = [concept for concept in alike if concept in state.memory.alone]
    likely = [each.concept for each in node.labels()] + objects[:2]
    level = ConceptMatch(math.log(state.parameters.confident))
    node.set_matches(dict.fromkeys(likely, level) | {UNKNOWN: ConceptMatch(state.matching.unknown)})
    state.adopted.add(frozenset(masks))
    node.region.stack.append((method, masks))
    state.changed(leaves=True)
    return node


class _Judge:
    """Scores sets of regions by how much is recognised: area times log match above unknown."""

    def __init__(self, state: State) -> None:
        self.matching, self.picture = state.matching, state.picture
        self.backgrounds = state.memory.backgrounds
        self.is_background = state.is_background
        self.piece_cost = _PIECE_COST * state.picture.everything.area
        self.nodes: dict[Mask, SceneNode] = state.picture.keep((state.matching, "trials"), dict)

    def match(self, masks: Sequence[Mask]) -> None:
        new = [mask for mask in dict.fromkeys(masks) if mask not in self.nodes]
        nodes = [SceneNode(VisualNode(self.picture, mask)) for mask in new]
        self.matching.match_leaves(nodes)
        self.nodes.update(zip(new, nodes, strict=True))

    def gain(self, trial: Trial, *, bound: bool) -> float:
        """What a trial would add; with ``bound``, the most that its unary matches allow."""
        # An unknown object is not to be explained away by merging it into the ground.
        if self._foreground(trial.after) < _FOREGROUND_KEPT * self._foreground(trial.before):
            return -math.inf
        if bound:
            nodes = [self.nodes[mask] for mask in trial.after]
            best = (max(each.match.score for each in node.hypotheses.values()) for node in nodes)
            after = sum(map(self._worth, nodes, best))
        else:
            after = self._recognition(trial.after)
        old, new = (
            sorted((m.area for m in each), reverse=True) for each in (trial.before, trial.after)
        )
        moved = sum(abs(a - b) for a, b in zip_longest(old, new, fillvalue=0)) / 2
        return after - self._recognition(trial.before) - _LEAST_GAIN * moved - self.piece_cost / 2

    def _foreground(self, masks: Sequence[Mask]) -> int:
        return sum(mask.area for mask in masks if not self.is_background(self.nodes[mask]))

    def _worth(self, leaf: SceneNode, score: float) -> float:
        is_background = leaf.best.concept in self.backgrounds
        most = _GOOD_ENOUGH_BACKGROUND if is_background else _GOOD_ENOUGH
        recognised = max(min(score, most) - self.matching.unknown, 0)
        return leaf.outline.area * recognised - self.piece_cost

    def _recognition(self, masks: Sequence[Mask]) -> float:
        def compute() -> float:
            matching = self.matching
            nodes = [self.nodes[mask] for mask in masks]
            nodes += find_cliques(nodes, matching)
            ranked = sorted(nodes, key=lambda each: -merit(each, matching))
            return sum(map(self._object_worth, disjoint(ranked)))

        return self.picture.keep((self.matching, frozenset(masks)), compute)

    def _object_worth(self, node: SceneNode) -> float:
        """Each leaf has its own match, less an equal share of what is wrong with its whole."""
        weight, concept = self.matching.standing_alone(node)
        score = weight - math.log(self.matching.parameters.alone)
        if concept == UNKNOWN or not node.members:
            leaves = node.members or [node]
            return sum(
                self._worth(leaf, -math.inf if concept == UNKNOWN else score) for leaf in leaves
            )
        parts = zip(node.members, node.hypotheses[concept].match.parts, strict=True)
        own = [member.hypotheses[part].match.score for member, part in parts]
        share = min((score - sum(own)) / len(own), 0)
        return sum(self._worth(m, s + share) for m, s in zip(node.members, own, strict=True))

"""Hierarchical relaxation labelling, of labels and of clique memberships."""

import numpy as np

from scenetree.cite.engine.cliques import disjoint, merit
from scenetree.cite.engine.graphs import Graphs
from scenetree.cite.engine.matching import Matching
from scenetree.cite.engine.nodes import Hypothesis, SceneNode
from scenetree.cite.knowledge.taxonomy import UNKNOWN

SETTLED = 0.004
MOST_ROUNDS = 40
_SHARPNESS = 5.0
"""The power on a clique's match, which turns a clear lead into near certainty."""
_SCALINGS = 30
_DOUBT_LEFT = 0.02
_TINY = 1e-12


class Relaxation:
    """The graphs as flat arrays, valid until a node or a match changes.

    A *cycle* is the paper's compatibility cycle: a child's hypothesis, the link to a parent,
    and a hypothesis of that parent of which the child's concept is a part.

    Parameters
    ----------
    top : list of SceneNode, optional
        The objects directly in the world, where the structure is given and only labels relax.
    """

    def __init__(
        self, graphs: Graphs, matching: Matching, top: list[SceneNode] | None = None
    ) -> None:
        self.matching, self.parameters = matching, matching.parameters
        self.nodes = list(graphs.elements.values())
        self.index = {node: number for number, node in enumerate(self.nodes)}
        self.hypotheses = [each for node in self.nodes for each in node.hypotheses.values()]
        self.place = {each: number for number, each in enumerate(self.hypotheses)}
        self.owner = np.repeat(np.arange(len(self.nodes)), [len(n.hypotheses) for n in self.nodes])
        self.evidence = np.array([each.evidence for each in self.hypotheses])
        self.weight = np.array([each.weight for each in self.hypotheses])
        self.unknown = np.array([each.concept == UNKNOWN for each in self.hypotheses], bool)
        alone = matching.memory.alone
        self.stands_alone = np.array([each.concept in alone for each in self.hypotheses], bool)
        self.links = [(node, member) for node in self.nodes for member in node.members]
        self.parent, self.child = _columns(
            [[self.index[end] for end in ends] for ends in self.links], 2
        )
        to_world = [(graphs.world, node) for node in self.nodes]
        self.edges = [graphs.link(*ends) for ends in self.links + to_world]
        self.members = np.array([max(len(node.members), 1) for node in self.nodes])
        self._index_cycles()
        self._index_memberships()
        self.rounds, self.decided = 0, top is not None
        if top is not None:
            self.top = np.zeros(len(self.nodes))
            self.top[[self.index[node] for node in top]] = 1
        else:
            self._scale()
        self._believe(self.top)

    def _index_cycles(self) -> None:
        cycles: list[tuple[int, int, int, int]] = []
        siblings: list[int] = []
        terms: list[tuple[int, int, float]] = []
        places: dict[tuple[Hypothesis, int], int] = {}
        rooms: list[tuple[int, int]] = []
        link = rivalry = 0
        for node in self.nodes:
            for whole in node.labels() if node.members else ():
                if (pairs := (node.compatibilities or {}).get(whole.concept)) is None:
                    continue
                model = self.matching.memory.wholes[whole.concept]
                slots = model.slots
                found: list[list[tuple[int, int, int]]] = []
                for offset, member in enumerate(node.members):
                    found.append([])
                    for part in member.labels():
                        if part.concept in slots:
                            found[-1].append((len(cycles), self.place[part], slots[part.concept]))
                            cycles.append(
                                (self.place[part], link + offset, self.place[whole], rivalry)
                            )
                            place = places.setdefault((whole, part.concept), len(places))
                            rooms.append((place, model.most[slots[part.concept]]))
                    rivalry += 1
                for (one, other), table in pairs.items():
                    for mine, theirs, logs in (
                        (found[one], found[other], table),
                        (found[other], found[one], table.T),
                    ):
                        for cycle, _, slot in mine if theirs else ():
                            terms += [(len(siblings), at, logs[slot, s]) for _, at, s in theirs]
                            siblings.append(cycle)
            link += len(node.members)
        self.part, self.link, self.whole, self.rivalry = _columns(cycles, 4)
        self.room, self.room_size = _columns(rooms, 2)
        self.sibling_cycle = np.array(siblings, int)
        self.term_sibling, self.term_hypothesis = _columns([term[:2] for term in terms], 2)
        self.term_match = np.exp([term[2] for term in terms])

    def _index_memberships(self) -> None:
        number = {node.region: self.index[node] for node in self.nodes}
        covers = [(self.index[n], number[leaf]) for n in self.nodes for leaf in n.region.leaves]
        self.coverer, self.leaf = _columns(covers, 2)
        self.leaf_count = np.array([len(node.region.leaves) for node in self.nodes])
        inside = []
        for node in self.nodes:
            pending = [node]
            while pending:
                pending += (below := pending.pop()).members
                inside.append((self.index[node], self.index[below]))
        self.container, self.contained = _columns(inside, 2)
        self.top = np.exp(
            _SHARPNESS * np.array([merit(n, self.matching) for n in self.nodes]).clip(-60)
        )

    def _scale(self) -> float:
        """Equation 1 for memberships: divide each by the total claim on the leaves it covers.

        Repeated, this converges to weights in which the claims on every leaf add up to 1.
        """
        claims = np.bincount(self.leaf, self.top[self.coverer], len(self.nodes))[self.leaf]
        excess = np.log(claims + 1e-300)
        self.top = self.top * np.exp(-np.bincount(self.coverer, excess) / self.leaf_count)
        return float(np.abs(excess).max())

    def _believe(self, top: np.ndarray) -> None:
        self.alone = top
        total = np.bincount(self.contained, top[self.container]) + 1e-300
        self.belief = total.clip(max=1)
        self.world_link = top / total
        self.link_weight = (total[self.parent] / total[self.child]).clip(max=1)

    def supports(self) -> tuple[np.ndarray, np.ndarray]:
        """Equation 3: each hypothesis's support from its children, and from its parents."""
        count, weight = len(self.hypotheses), self.weight
        child, parent, link = (
            self.child[self.link],
            self.parent[self.link],
            self.link_weight[self.link],
        )
        below = self.belief[child] * link * weight[self.part] / self.members[parent]
        above = self.belief[parent] * link * weight[self.whole] * self._sibling_agreement()
        from_world = self.world_link[self.owner] * self.stands_alone
        if stray := self.parameters.stray_part:
            unknown = np.bincount(self.owner, weight * self.unknown)[self.parent]
            homeless = np.bincount(self.child, self.link_weight * unknown, len(self.nodes))
            from_world = np.maximum(from_world, stray * (self.world_link + homeless)[self.owner])
        return np.bincount(self.whole, below, count), np.bincount(
            self.part, above, count
        ) + from_world

    def _sibling_agreement(self) -> np.ndarray:
        """Equation 2, with binary matches for compatibilities; 1 for a child's best part."""
        cycles = len(self.part)
        each = np.bincount(self.term_sibling, self.term_match * self.weight[self.term_hypothesis])
        logs = np.bincount(self.sibling_cycle, np.log(each + _TINY), cycles)
        logs = logs / np.bincount(self.sibling_cycle, minlength=cycles).clip(1)
        # A mean over the siblings would hide the one that already is this part.
        claims = self.weight[self.part]
        others = np.bincount(self.room, claims)[self.room] - claims
        crowding = (others - self.room_size + 1).clip(0)
        logs = self.parameters.relation_power * logs - self.parameters.exclusion * crowding
        best = np.full(self.rivalry.max(initial=0) + 1, -np.inf)
        np.maximum.at(best, self.rivalry, logs)
        return np.asarray(np.exp(logs - best[self.rivalry]))

    def advance(self) -> float:
        """One round. Returns how far the weights still are from settling."""
        keep, share = self.parameters.damping, self.parameters.parent_share
        unrest = 0.0
        if not self.decided:
            for _ in range(_SCALINGS):
                unrest = self._scale() / 10
        unrest = max(unrest, np.abs(self.top - self.alone).max())
        self._believe(keep * self.alone + (1 - keep) * self.top)
        self.rounds += 1
        if not self.decided and (unrest < 5 * SETTLED or self.rounds >= MOST_ROUNDS // 2):
            self._decide()
            unrest = max(unrest, np.abs(self.top - self.alone).max())
        below, above = self.supports()
        support = self.parameters.support_floor + (1 - share) * below + share * above
        # Starting each round from the evidence stops a constant lead from growing to certainty.
        target = self.evidence * np.where(self.unknown, share, support)
        target /= np.bincount(self.owner, target)[self.owner]
        unrest = max(unrest, np.abs(target - self.weight).max())
        self.weight = keep * self.weight + (1 - keep) * target
        return float(unrest)

    def _decide(self) -> None:
        """Settle close contests, so that no label leans on a clique that has narrowly lost."""
        winners = np.zeros(len(self.nodes))
        winners[[self.index[node] for node in disjoint(self.ranked_nodes())]] = 1
        self.top, self.decided = (1 - _DOUBT_LEFT) * winners + _DOUBT_LEFT * self.top, True

    def record(self, iteration: int) -> None:
        """Copy the weights to the hypotheses and nodes, and to their histories."""
        for hypothesis, weight in zip(self.hypotheses, self.weight.tolist(), strict=True):
            hypothesis.weight = weight
            hypothesis.history.append((iteration, weight))
        for node, belief in zip(self.nodes, self.belief.tolist(), strict=True):
            node.belief = belief
            node.beliefs.append((iteration, belief))
        weights = self.link_weight.tolist() + self.world_link.tolist()
        for (edge, visual_edge), weight in zip(self.edges, weights, strict=True):
            edge["weight"] = visual_edge["weight"] = weight

    def ranked_nodes(self) -> list[SceneNode]:
        """The nodes, by the belief that each is an object directly in the world."""
        # Below a half no node has a majority, and the one that explains more leaves goes first.
        rank = np.where(self.alone > 0.5, self.leaf_count.max(), self.leaf_count) * self.alone
        return [self.nodes[number] for number in np.argsort(-rank, kind="stable")]


def _columns(rows: list, count: int) -> np.ndarray:
    return np.array(rows, int).reshape(-1, count).T

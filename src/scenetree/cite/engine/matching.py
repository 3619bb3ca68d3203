"""Unary, binary and knowledge-base matching of nodes, whether or not they are in the graphs."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from scenetree.cite.engine.nodes import ConceptMatch, SceneNode
from scenetree.cite.knowledge.memory import Memory
from scenetree.cite.knowledge.taxonomy import UNKNOWN
from scenetree.cite.neighbors import nearby_pairs
from scenetree.cite.parameters import Parameters
from scenetree.cite.picture import Outline, Picture

ENCLOSED_BACKGROUND = 0.2
"""What sky or ground keeps of its match in a region that does not run off the picture."""
_WEAKEST = 0.25
"""A match is kept down to this share of the unknown label's, for its whole may yet support it."""
_WORST_RELATION = -12.0
_SWEEPS = 3
_SUGGESTIONS = 2

Pairs = dict[tuple[int, int], np.ndarray]
"""Log binary matches of members, by their indices: (first's slot, second's slot)."""


class Matching:
    """Matches regions of one picture against what is remembered, measuring each thing once."""

    def __init__(self, picture: Picture, memory: Memory, parameters: Parameters) -> None:
        self.picture, self.memory, self.parameters = picture, memory, parameters
        self.unknown = math.log(parameters.unknown)
        self._relations: dict[tuple[int, Outline, Outline], np.ndarray] = {}
        self._in_place: dict[tuple[Outline, Outline | None], np.ndarray] = {}
        concepts = memory.concepts
        self._undivided = np.array([memory.needs_parts(each) for each in concepts], bool)
        self._background = np.array([each in memory.backgrounds for each in concepts], bool)

    def features(self, region: Outline, whole: Outline | None = None) -> np.ndarray:
        measure = self.memory.strategies.unary.measure
        return self.picture.keep(
            (measure, region, whole), lambda: measure(self.picture, region, whole)
        )

    def in_place(self, places: Sequence[tuple[Outline, Outline | None]]) -> list[np.ndarray]:
        """Unary matches of (region, its whole or None). Ask for many at once: it is faster."""
        for inside in (False, True):
            new = [p for p in places if p not in self._in_place and (p[1] is not None) == inside]
            if new:
                points = np.array([self.features(*place) for place in new])
                rows = self.memory.match(points, in_context=inside)
                self._in_place.update(zip(new, rows, strict=True))
        return [self._in_place[place] for place in places]

    def binary_features(self, region: Outline, other: Outline) -> np.ndarray:
        measure = self.memory.strategies.binary.measure
        return self.picture.keep(
            (measure, region, other), lambda: measure(self.picture, region, other)
        )

    def ranked(self, weights: np.ndarray, least: float) -> dict[int, float]:
        """The best concepts in a row of matches."""
        columns = np.flatnonzero(weights > least)
        columns = columns[np.argsort(-weights[columns], kind="stable")][
            : self.parameters.hypotheses
        ]
        return {self.memory.concepts[column]: float(weights[column]) for column in columns}

    def resemblances(
        self, regions: Sequence[Outline], *, fragment: bool, least: float
    ) -> list[dict[int, float]]:
        """What the regions look like, as they are or as fragments, regardless of parts."""
        if not regions:
            return []
        points = np.array([self.features(region) for region in regions])
        return [self.ranked(row, least) for row in self.memory.match(points, fragment=fragment)]

    def suggestions(self, region: Outline) -> list[int]:
        """The few concepts that a region is most like, however faintly."""
        return list(self.resemblances([region], fragment=False, least=0)[0])[:_SUGGESTIONS]

    def match_leaves(self, nodes: Sequence[SceneNode]) -> None:
        """Unary matching. A whole seen as one region is a whole with its parts missing."""
        if not nodes:
            return
        weights = self.memory.match(np.array([self.features(node.outline) for node in nodes]))
        weights[:, self._undivided] *= self.parameters.missing_part
        bounded = np.array([not node.outline.unbounded for node in nodes])
        weights[np.ix_(bounded, self._background)] *= ENCLOSED_BACKGROUND
        for node, row in zip(nodes, weights, strict=True):
            ranked = self.ranked(row, _WEAKEST * self.parameters.unknown)
            matches = {
                concept: ConceptMatch(math.log(weight)) for concept, weight in ranked.items()
            }
            node.set_matches(matches | {UNKNOWN: ConceptMatch(self.unknown)})

    def relations(self, whole: int, pairs: Sequence[tuple[Outline, Outline]]) -> list[np.ndarray]:
        """Binary matching: for each pair, the log match as every two parts of ``whole``."""
        if not self.parameters.binary_matching:
            return [np.zeros((len(self.memory.wholes[whole].slots),) * 2)] * len(pairs)
        if new := [pair for pair in pairs if (whole, *pair) not in self._relations]:
            forth = np.array([self.binary_features(one, other) for one, other in new])
            back = np.array([self.binary_features(other, one) for one, other in new])
            tables = self.memory.relate(whole, forth, back).clip(_WORST_RELATION)
            for (one, other), table in zip(new, tables, strict=True):
                self._relations[whole, one, other] = table
                self._relations[whole, other, one] = table.T
        return [self._relations[whole, one, other] for one, other in pairs]

    def related_pairs(self, members: Sequence[Outline]) -> list[tuple[int, int]]:
        return nearby_pairs(members, 2 * self.parameters.neighbors)

    def compatibilities(self, members: Sequence[SceneNode]) -> dict[int, Pairs]:
        """The binary matches of a group, as each whole that most of its members suggest."""
        votes = Counter(whole for member in members for whole in self.suggested_wholes(member))
        wholes = [whole for whole, count in votes.items() if 2 * count > len(members)]
        if not wholes:
            return {}
        pairs = self.related_pairs([member.outline for member in members])
        outlines = [(members[one].outline, members[other].outline) for one, other in pairs]
        return {
            whole: dict(zip(pairs, self.relations(whole, outlines), strict=True))
            for whole in wholes
        }

    def suggested_wholes(self, node: SceneNode) -> Iterable[int]:
        wholes_of = self.memory.wholes_of
        return dict.fromkeys(whole for concept in node.scores for whole in wholes_of[concept])

    def match_group(self, node: SceneNode, compatibilities: dict[int, Pairs]) -> None:
        """Knowledge-base matching: which wholes the members could construct."""
        leaves = len(node.region.leaves)
        fits = {w: self.fit(node.members, w, pairs) for w, pairs in compatibilities.items()}
        least = (self.unknown + math.log(_WEAKEST)) * leaves
        matches = {whole: match for whole, match in fits.items() if match.score > least}
        node.set_matches(matches | {UNKNOWN: ConceptMatch(self.unknown * leaves)})

    def fit(self, members: Sequence[SceneNode], whole: int, pairs: Pairs) -> ConceptMatch:
        """Assign members to the parts of a whole, each in turn given all the others."""
        model = self.memory.wholes[whole]
        parts = list(model.slots)
        missing_part = math.log(self.parameters.missing_part)
        # A member that is no part at all must cost more inside the whole than beside it.
        stray = math.log(self.parameters.alone) + missing_part
        strays = [self.unknown * len(member.region.leaves) + stray for member in members]
        options = [model.options(member.scores) for member in members]
        related: list[list[tuple[int, np.ndarray]]] = [[] for _ in members]
        for (one, other), table in pairs.items():
            related[one].append((other, table))
            related[other].append((one, table.T))
        slots: list[int | None] = [None] * len(members)
        used = [0] * len(parts)

        def gain(index: int, slot: int) -> float:
            known = [
                table[slot, s] for other, table in related[index] if (s := slots[other]) is not None
            ]
            surplus = stray + self.unknown if used[slot] >= model.most[slot] else 0
            return float(options[index][slot] + surplus + sum(known) / max(len(known), 1))

        order = sorted(range(len(members)), key=lambda i: -max(options[i].values(), default=-1e9))
        for _ in range(_SWEEPS if len(members) > 1 else 1):
            before = list(slots)
            for index in order:
                if (slot := slots[index]) is not None:
                    used[slot] -= 1
                slot = max(options[index], key=lambda slot: gain(index, slot), default=None)
                slots[index] = slot
                if slot is not None:
                    used[slot] += 1
            if slots == before:
                break

        score = sum(
            strays[index] if slot is None else options[index][slot]
            for index, slot in enumerate(slots)
        )
        relations = [
            table[first, second]
            for (one, other), table in pairs.items()
            if (first := slots[one]) is not None and (second := slots[other]) is not None
        ]
        score += (sum(used) - 1) * sum(relations) / max(len(relations), 1)
        view = int(np.abs(model.views - used).sum(axis=1).argmin()) if model.views[1:].size else 0
        usuals = model.views[view].tolist()
        absent = [max(usual - count, 0) for usual, count in zip(usuals, used, strict=True)]
        surplus = sum(max(count - most, 0) for most, count in zip(model.most, used, strict=True))
        score += missing_part * sum(absent) + (stray + self.unknown) * surplus
        return ConceptMatch(
            float(score),
            tuple(UNKNOWN if slot is None else parts[slot] for slot in slots),
            tuple(p for p, count in zip(parts, absent, strict=True) for _ in range(round(count))),
            view,
        )

    def standing_alone(self, node: SceneNode) -> tuple[float, int]:
        """The log weight of a node as an object directly in the world, and its label there.

        Each object costs the factor ``alone``, which is what makes wholes worth forming.
        """
        alone, floor = math.log(self.parameters.alone), math.log(self.parameters.support_floor)
        # Unknown regions that touch are taken for one thing, but only just.
        together = (len(node.region.leaves) - 1) * (alone + 0.5)
        best = (self.unknown * len(node.region.leaves) + together, UNKNOWN)
        for each in node.labels():
            score = each.match.score + (0 if each.concept in self.memory.alone else floor)
            best = max(best, (score, each.concept))
        return best[0] + alone, best[1]

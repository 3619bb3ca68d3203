"""Choosing among competing outlines: each is matched to its kind, and then they relax together."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax

from scenetree.cite.parameters import Parameters
from scenetree.cite.photos.candidates import MEASURES, Candidates
from scenetree.cite.photos.forms import in_form
from scenetree.cite.photos.odds import Odds, fitted_odds
from scenetree.scene import Mask

SUPPORTS = (
    "other cuts agree",
    "holds together",
    "no clump",
    "like its siblings",
    "in line with siblings",
    "room in its whole",
)
_UNCUT = ("connected", "joined")
_ROUNDS = 2
_RIVALRY = 0.3
"""Two outlines compete if they share this much of the smaller."""
_SIBLINGS = 300
_PRIOR_SIBLINGS = 0.5
_LIKELY = 0.2
_FEW = 2
_PIECE, _CLEAR_GAIN = 0.65, 4
_NEARLY, _SHARPNESS = 0.5, 1.0


@dataclass
class Contest:
    """The candidates of one tile. Scores are log odds that an outline is right."""

    candidates: Candidates
    parameters: Parameters

    @cached_property
    def evidence(self) -> np.ndarray:
        return fitted_odds()["matching"](self.candidates.measures)

    @cached_property
    def _rivals(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each pair that competes, in both orders and in order of the first, with its IoU."""
        overlaps, areas = self.candidates.overlaps, self.candidates.areas
        one, other = overlaps.coords
        compete = overlaps.data > _RIVALRY * np.minimum(areas[one], areas[other])
        ious = overlaps.data / (areas[one] + areas[other] - overlaps.data)
        return one[compete], other[compete], ious[compete]

    @cached_property
    def rivals(self) -> list[np.ndarray]:
        """Those of each candidate, itself included."""
        one, other, _ = self._rivals
        return np.split(other, one.searchsorted(np.arange(1, len(self.candidates))))

    def winners(self, scores: np.ndarray) -> np.ndarray:
        """Each candidate in turn, best first, that competes with none taken before it."""
        beaten, taken = np.zeros(len(scores), bool), []
        for index in np.argsort(-scores, kind="stable").tolist():
            if not beaten[index]:
                beaten[self.rivals[index]] = True
                taken.append(index)
        return np.array(taken, int)

    def supports(self, scores: np.ndarray) -> np.ndarray:
        """(candidates, SUPPORTS): what the others say of each, given how they now score."""
        candidates, chances = self.candidates, expit(scores)
        (one, other, ious), kind = self._rivals, candidates.kind
        votes = (chances * [*map(len, candidates.methods)])[other]
        alike = (kind[one] == kind[other]) * expit(20 * (ious - 0.7))
        agreement = np.bincount(one, votes * alike) / np.bincount(one, votes).clip(1e-9)
        winners = self.winners(scores)
        siblings = np.zeros((len(scores), 3))
        expected = np.bincount(kind[winners], chances[winners] > _LIKELY, len(candidates.kinds))
        for number in np.unique(kind):
            own, near = np.flatnonzero(kind == number), winners[kind[winners] == number][:_SIBLINGS]
            siblings[own] = self._from_siblings(own, near, chances, self._room(number, expected))
        uncut = np.array([any(m.startswith(_UNCUT) for m in each) for each in candidates.methods])
        whole = np.log1p(np.bincount(one, uncut[other] * alike))
        return np.column_stack((agreement, whole, -self._clumping, siblings))

    @cached_property
    def _clumping(self) -> np.ndarray:
        """How much more like the examples a piece of each candidate is, where that is far more."""
        candidates, (one, other, _) = self.candidates, self._rivals
        columns = [MEASURES.index(name) for name in ("taught size", "taught shape")]
        typical, kind = candidates.measures[:, columns].sum(axis=1), candidates.kind
        smaller = candidates.areas[other] < _PIECE * candidates.areas[one]
        smaller &= np.array([each[0].startswith("split") for each in candidates.methods])[other]
        pieces = smaller & (kind[one] == kind[other]) & (typical[other] > -_CLEAR_GAIN / 2)
        gains = np.zeros(len(candidates))
        np.maximum.at(gains, one[pieces], (typical[other] - typical[one] - _CLEAR_GAIN)[pieces])
        return gains

    def _room(self, number: int, counts: np.ndarray) -> float:
        """How many of a kind of part there is room for, in as many wholes as the others suggest."""
        kinds = self.candidates.kinds
        whole = kinds[number].lineage[:-1]
        if not kinds[number].is_single_part:
            return np.inf
        pairs = [(kind, count) for kind, count in zip(kinds, counts, strict=True) if count]
        copies = [
            np.ceil(n / k.most)
            for k, n in pairs
            if k.lineage[:-1] == whole and k is not kinds[number]
        ]
        wholes = sum(count for kind, count in pairs if kind.lineage == whole)
        return float(kinds[number].most * max(np.median(copies or [1]), wholes))

    def _from_siblings(
        self, own: np.ndarray, near: np.ndarray, chances: np.ndarray, room: float
    ) -> np.ndarray:
        candidates, (one, other, _) = self.candidates, self._rivals
        compete = sparse.csr_array((np.ones(len(one), bool), (one, other)))[own][:, near].toarray()
        weights = (chances[near] * ~compete).astype(np.float32)
        most = candidates.kinds[candidates.kind[own[0]]].most
        better = (weights * (chances[near] > chances[own, None])).sum(axis=1)
        crowding = -np.minimum(better / room, 1)
        if not self.parameters.binary_matching or most <= _FEW:
            return np.column_stack((np.zeros((len(own), 2)), crowding))
        sides = np.sqrt(12 * candidates.spreads[:2]).astype(np.float32)
        sizes = [(np.log(each[own, None] / each[near]) / 0.15) ** 2 for each in sides]
        shifts = [
            ((middles[own, None] - middles[near]) / (0.15 * side[near])) ** 2
            for middles, side in zip(candidates.centers.T.astype(np.float32), sides, strict=True)
        ]
        alike = (weights / (1 + sizes[0] + sizes[1])).sum(axis=1)
        alike = (alike + 0.2 * _PRIOR_SIBLINGS) / (weights.sum(axis=1) + _PRIOR_SIBLINGS)
        lines = [
            (weights / (1 + size + shift) ** 2).sum(axis=1) / (1 + 0.03 * weights.sum(axis=1))
            for size, shift in zip(sizes, shifts, strict=True)
        ]
        return np.column_stack(
            (np.log(alike / 0.2), np.log1p(4 * np.array(lines)).sum(axis=0), crowding)
        )

    @cached_property
    def _relaxed(self) -> tuple[Odds, np.ndarray]:
        """The odds that decide, and what they are taken of. Each round starts from the evidence."""
        measures = self.candidates.measures
        if not self.parameters.relaxation:
            return fitted_odds()["matching"], measures
        odds, scores = fitted_odds()["relaxation"], self.evidence
        for _ in range(_ROUNDS):
            table = np.hstack((measures, self.supports(scores)))
            scores = odds(table)
        return odds, table

    @cached_property
    def scores(self) -> np.ndarray:
        odds, table = self._relaxed
        return odds(table)

    def outline(self, index: int) -> Mask:
        """A candidate in its kind's form, after those that nearly agree with it have had a say."""
        candidates, (one, other, ious) = self.candidates, self._rivals
        own = slice(*one.searchsorted([index, index + 1]))
        near = other[own][
            (ious[own] > _NEARLY) & (candidates.kind[other[own]] == candidates.kind[index])
        ]
        mask = candidates.mask(near, softmax(_SHARPNESS * self.scores[near]))
        return in_form(mask, candidates.kinds[candidates.kind[index]].form)

    def reasons(self, index: int) -> dict[str, float]:
        """What each measure and support adds to a candidate's score, beyond a usual one's."""
        odds, table = self._relaxed
        return dict(zip(MEASURES + SUPPORTS, odds.terms(table[index]).tolist(), strict=False))

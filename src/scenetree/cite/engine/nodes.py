"""The nodes of the two graphs, and the hypotheses that join them to the knowledge base."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from scenetree.cite.knowledge.taxonomy import UNKNOWN
from scenetree.cite.picture import Outline, Picture
from scenetree.scene import Mask

REFUTED = -30.0
"""The score of a label that no longer has any evidence."""


@dataclass(frozen=True)
class ConceptMatch:
    """The evidence for one label.

    Attributes
    ----------
    score : float
        The logarithm of the product of all the matches below: leaves, relations, missing parts.
    parts : tuple
        For a whole, the concept that each member would be; ``UNKNOWN`` where none fits.
    missing : tuple
        Parts that the whole usually has, and no member supplies.
    view : int
        Which of the whole's views the members are most like.
    """

    score: float
    parts: tuple[int, ...] = ()
    missing: tuple[int, ...] = ()
    view: int = 0


@dataclass(eq=False)
class Hypothesis:
    """That a scene node is an instance of a concept.

    Attributes
    ----------
    concept : int
        The concept's id, or -1 for *unknown*.
    match : ConceptMatch
        For a whole, the ``parts`` that its members would be, and those ``missing``.
    evidence : float
        The match in [0, 1], before any support from other nodes.
    weight : float
        The present belief. Those of one node add up to 1.
    history : list of (iteration, weight)
    """

    concept: int
    match: ConceptMatch
    evidence: float
    weight: float = 0.0
    history: list[tuple[int, float]] = field(default_factory=list)


class Reason(NamedTuple):
    """One thing that bears on a label, and how well it fits, from 0 to 1."""

    subject: str
    fit: float
    detail: str = ""


@dataclass
class Offer:
    """What a trained segmenter says of a region that it has found.

    Attributes
    ----------
    extent : Mask
        With what is hidden.
    chance : float
        That it is right, but for which of its family's names it has.
    beliefs : dict
        How much of it is each family of concepts; empty once the user has named it.
    reasons, rivals : list of Reason
        What that rests on, and the outlines that it beat.
    needed : bool
        It is proposed however doubtful its outline is.
    measures : tuple of float
        What its chance was worked out from.
    unnamed : bool
        It is offered as a thing that fits no concept.
    """

    extent: Mask
    chance: float
    beliefs: dict[str, float]
    reasons: list[Reason]
    rivals: list[Reason] = field(default_factory=list)
    needed: bool = False
    measures: tuple[float, ...] = ()
    unnamed: bool = False

    @property
    def family(self) -> str:
        return max(self.beliefs, key=self.beliefs.__getitem__)

    def is_kept(self, least_weight: float) -> bool:
        """Whether it is to have a name."""
        return not self.unnamed and (self.needed or self.chance >= least_weight)


class VisualNode:
    """A set of pixels: a segment, or a group of other nodes. It need not be connected.

    Attributes
    ----------
    id : int
    members, leaves : tuple of VisualNode
        Its children, and the segments that it is made of.
    features : array or None
        Its unary features, once measured.
    relations : dict or None
        Binary features of pairs of its members, once measured.
    history : list of str
        The segmenters that have been run on it.
    stack : list of (str, list of Mask)
        Segmentations waiting to take effect.
    offer : Offer or None
        What a trained segmenter says of it.
    """

    def __init__(
        self, picture: Picture, mask: Mask | None = None, members: Sequence["VisualNode"] = ()
    ) -> None:
        self.id = -1
        self.picture = picture
        self._mask = mask
        self.features: np.ndarray | None = None
        self.history: list[str] = []
        self.offer: Offer | None = None
        self.stack: list[tuple[str, list[Mask]]] = []
        self.regroup(members)

    def regroup(self, members: Sequence["VisualNode"]) -> None:
        self.members = tuple(members)
        self.leaves: tuple[VisualNode, ...] = (
            tuple(leaf for member in members for leaf in member.leaves) if members else (self,)
        )
        self.relations: dict[tuple[VisualNode, VisualNode], np.ndarray] | None = None

    @cached_property
    def outline(self) -> Outline:
        """Its geometry."""
        masks = (leaf.outline.mask for leaf in self.leaves)
        return self.picture.outline(self._mask or Mask.union(masks, self.picture.shape))

    def __repr__(self) -> str:
        return f"<VisualNode {self.id}: {self.outline.area:,} pixels>"


class SceneNode:
    """An element of the scene, with its competing labels.

    Attributes
    ----------
    id : int
        The number after its name in the description.
    hypotheses : dict of concept id to Hypothesis
    members : tuple of SceneNode
        Its parts.
    region : VisualNode
        Its visual support. A missing part is supported by the pixels of its whole.
    role : {"region", "level", "missing"}
        Levels (types and views) and missing parts come top-down from the knowledge base.
    given : str or None
        The name that the user gave it, which may be empty. Such a node is left as it is.
    belief : float
        How likely it is to be in the final description.
    compatibilities : dict or None
        For each candidate whole, the binary matches of pairs of members.
    """

    def __init__(
        self,
        region: VisualNode,
        members: Sequence["SceneNode"] = (),
        role: Literal["region", "level", "missing"] = "region",
    ) -> None:
        self.id = -1
        self.region, self.members, self.role = region, tuple(members), role
        self.hypotheses: dict[int, Hypothesis] = {}
        self.scores: dict[int, float] = {}
        """The log match of each concept that has evidence."""
        self.matched = False
        self.given: str | None = None
        self.belief = 0.0
        self.beliefs: list[tuple[int, float]] = []
        self.compatibilities: dict[int, dict[tuple[int, int], np.ndarray]] | None = None

    @property
    def outline(self) -> Outline:
        """The geometry of its region."""
        return self.region.outline

    @property
    def mask(self) -> Mask:
        """Its pixels, in the picture as it was reduced for analysis. A missing part has none."""
        return Mask.empty(self.outline.mask.shape) if self.role == "missing" else self.outline.mask

    def ranked(self) -> list[Hypothesis]:
        """Its hypotheses, best first."""
        return sorted(self.hypotheses.values(), key=lambda hypothesis: -hypothesis.weight)

    @property
    def best(self) -> Hypothesis:
        """The leading hypothesis; unknown before it has any."""
        if not self.hypotheses:
            return Hypothesis(UNKNOWN, ConceptMatch(REFUTED), 0.0)
        return max(self.hypotheses.values(), key=lambda each: each.weight)

    def confidence(self, hypothesis: Hypothesis) -> float:
        """The chance that a label is right, and with it an outline that a segmenter offered.

        :meta private:
        """
        offer = self.region.offer if self.role == "region" else None
        if offer is None or (hypothesis.concept == UNKNOWN and not offer.unnamed):
            return hypothesis.weight
        named = sum(each.weight for each in self.labels())
        return offer.chance * (min(hypothesis.weight / named, 1) if named else 1)

    def labels(self) -> Iterable[Hypothesis]:
        """The hypotheses that name a concept and have evidence."""
        for concept, hypothesis in self.hypotheses.items():
            if concept != UNKNOWN and hypothesis.evidence:
                yield hypothesis

    def set_matches(self, matches: Mapping[int, ConceptMatch]) -> None:
        """Take ``matches``, by concept. Earlier hypotheses stay, so that they are seen to fade.

        :meta private:
        """
        fresh = not self.hypotheses
        for hypothesis in self.hypotheses.values():
            hypothesis.match, hypothesis.evidence = (
                ConceptMatch(REFUTED * len(self.region.leaves)),
                0.0,
            )
        for concept, match in matches.items():
            hypothesis = self.hypotheses.setdefault(concept, Hypothesis(concept, match, 0.0))
            hypothesis.match = match
            hypothesis.evidence = math.exp(match.score / len(self.region.leaves))
        self.scores = {each.concept: each.match.score for each in self.labels()}
        self.matched = True
        if fresh:
            self.weigh_by_evidence()

    def weigh_by_evidence(self) -> None:
        total = sum(hypothesis.evidence for hypothesis in self.hypotheses.values())
        for hypothesis in self.hypotheses.values():
            hypothesis.weight = hypothesis.evidence / total

    def __repr__(self) -> str:
        return f"<SceneNode {self.id}>"


def in_order(nodes: Iterable[SceneNode]) -> tuple[SceneNode, ...]:
    return tuple(sorted(nodes, key=lambda node: node.id))

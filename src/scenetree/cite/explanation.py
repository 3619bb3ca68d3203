"""Why a node has a label."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from scenetree._support.errors import printable
from scenetree.cite.engine.nodes import Hypothesis, Reason, SceneNode
from scenetree.cite.engine.state import State
from scenetree.cite.knowledge.taxonomy import UNKNOWN, WORLD

_LEAST_RIVAL = 0.005


class TaughtExample(NamedTuple):
    """An example, by its lesson's key and its index there, and its likeness from 0 to 1."""

    lesson: str
    example: int
    likeness: float


@dataclass
class Explanation:
    """What supports one label of one node, and what came second.

    Attributes
    ----------
    node : int
    label : str
    evidence : float
        The match alone.
    weight : float
        The belief, after support from parents, children and siblings.
    features, relations, parents, children : list of Reason
        Each has a ``subject``, a ``fit`` from 0 to 1 and a ``detail``.
    rivals : list of Reason
        The node's next best label, and any others that have some weight, best first.
    outline, outlines : list of Reason
        For photos: what speaks for its outline (a fit over 0.5) and against, and those it beat.
    examples : list of (lesson's key, example's index, likeness)
        For photos: the taught examples of the label that are most like it, nearest first.
    """

    node: int
    label: str
    weight: float
    evidence: float
    features: list[Reason] = field(default_factory=list)
    relations: list[Reason] = field(default_factory=list)
    parents: list[Reason] = field(default_factory=list)
    children: list[Reason] = field(default_factory=list)
    rivals: list[Reason] = field(default_factory=list)
    outline: list[Reason] = field(default_factory=list)
    outlines: list[Reason] = field(default_factory=list)
    examples: list[TaughtExample] = field(default_factory=list)

    @property
    def second(self) -> Reason | None:
        """The best of the other labels."""
        return self.rivals[0] if self.rivals else None

    def sections(self) -> dict[str, list[Reason]]:
        """The lists of reasons that are not empty, by heading."""
        sections = {
            "Outline": self.outline,
            "Other outlines": self.outlines,
            "Other labels": self.rivals,
            "Parents": self.parents,
            "Children": self.children,
            "Relations": self.relations,
            "Features": self.features,
        }
        return {title: reasons for title, reasons in sections.items() if reasons}

    def __repr__(self) -> str:
        lines = [f"{self.label}[{self.node}]: weight {self.weight:.3f}, match {self.evidence:.3f}"]
        for title, reasons in self.sections().items():
            lines.append(f"  {title}")
            lines += [f"    {r.fit:.3f}  {r.subject}  {r.detail}".rstrip() for r in reasons]
        return "\n".join(map(printable, lines))


def explain(state: State, node: SceneNode, hypothesis: Hypothesis) -> Explanation:
    taxonomy, concept = state.memory.taxonomy, hypothesis.concept
    explanation = Explanation(
        node.id, taxonomy.title(concept), node.confidence(hypothesis), hypothesis.evidence
    )
    if node.role == "region" and (offer := node.region.offer):
        explanation.outline, explanation.outlines = offer.reasons, offer.rivals
    rivals = [
        Reason(taxonomy.title(each.concept), each.weight, f"match {each.evidence:.3f}")
        for each in node.ranked()
        if each is not hypothesis and each.evidence
    ]
    explanation.rivals = rivals[:1] + [each for each in rivals[1:] if each.fit >= _LEAST_RIVAL]
    if concept == UNKNOWN or node not in state.graphs.scene:
        return explanation
    if node.role != "region" or concept == WORLD:
        scene = state.graphs.scene
        for reasons, others in (
            (explanation.children, state.top() if concept == WORLD else scene[node]),
            (explanation.parents, scene.pred[node]),
        ):
            reasons += [Reason(_tag(state, n, n.best.concept), n.best.weight) for n in others]
        return explanation
    explanation.parents = _parents(state, node, concept)
    if node.members and hypothesis.match.parts:
        explanation.children = _children(state, node, hypothesis)
        explanation.relations = _relations(state, node, hypothesis, None)
    by_look = not explanation.children or state.memory.strategies.matches_in_place
    if by_look and state.memory.knows(concept):
        explanation.features = _features(state, node, concept)
        if node.region.features is not None:
            nearest = state.memory.nearest_examples(node.region.features, concept)
            explanation.examples = [TaughtExample(*each) for each in nearest]
    for parent in state.graphs.scene.pred[node]:
        if parent.belief > 0.5 and node in parent.members and parent.role == "region":
            explanation.relations += _relations(state, parent, parent.best, node)
    return explanation


def _tag(state: State, node: SceneNode, concept: int) -> str:
    return f"{state.memory.taxonomy.label(concept)}[{node.id}]"


def _features(state: State, node: SceneNode, concept: int) -> list[Reason]:
    memory, point = state.memory, node.region.features
    if point is None or not memory.strategies.matches_in_place:
        point = state.matching.features(node.outline)
    features, hidden = memory.strategies.unary.features, memory.hidden(concept, in_context=False)
    widths = [feature.width for feature in features]
    known = np.where(np.repeat(hidden, widths), math.nan, point)
    costs = memory.unary_matcher(concept).mismatches(known, concept)
    columns = zip(features, point[np.cumsum(widths) - 1], costs, hidden, strict=True)
    return [
        Reason(feature.name, math.exp(-cost), f"{value:.3f}" if feature.width == 1 else "")
        for feature, value, cost, ignored in columns
        if not ignored and feature.tolerance < math.inf
    ]


def _parents(state: State, node: SceneNode, concept: int) -> list[Reason]:
    reasons = []
    for parent, link in state.graphs.scene.pred[node].items():
        if parent is state.graphs.world and concept in state.memory.alone:
            reasons.append(Reason("World[0]", link["weight"], "it can stand alone"))
        for whole in parent.labels() if parent.role == "region" else ():
            if whole.concept in state.memory.wholes_of[concept]:
                support = parent.belief * link["weight"] * whole.weight
                detail = f"belief {parent.belief:.2f}, link {link['weight']:.2f}"
                reasons.append(Reason(_tag(state, parent, whole.concept), support, detail))
    return sorted(reasons, key=lambda reason: -reason.fit)


def _children(state: State, node: SceneNode, whole: Hypothesis) -> list[Reason]:
    reasons = [
        Reason(_tag(state, member, part), 0.0, "fits no part")
        if part == UNKNOWN or part not in member.hypotheses
        else Reason(_tag(state, member, part), member.hypotheses[part].evidence)
        for member, part in zip(node.members, whole.match.parts, strict=True)
    ]
    name, kept = state.memory.taxonomy.label, state.parameters.missing_part
    model = state.memory.wholes[whole.concept]
    if len(model.views) > 1:
        usual = zip(model.slots, model.views[whole.match.view], strict=True)
        shown = ", ".join(name(part) for part, count in usual if count >= 0.5)
        view = f"view {whole.match.view + 1} of {len(model.views)}"
        reasons.append(Reason(view, kept ** len(whole.match.missing), f"usually shows {shown}"))
    return reasons + [Reason(name(part), kept, "missing") for part in whole.match.missing]


def _relations(
    state: State, group: SceneNode, whole: Hypothesis, member: SceneNode | None
) -> list[Reason]:
    """The matches of the pairs in a group; with ``member``, only of its own."""
    reasons, parts = [], whole.match.parts
    pairs = (group.compatibilities or {}).get(whole.concept, {}) if parts else {}
    for (one, other), table in pairs.items():
        first, second = group.members[one], group.members[other]
        slots = state.memory.wholes[whole.concept].slots
        if member in (None, first, second) and {parts[one], parts[other]} <= slots.keys():
            values = state.matching.binary_features(first.outline, second.outline)
            features = zip(state.memory.strategies.binary.features, values, strict=True)
            reasons.append(
                Reason(
                    f"{_tag(state, first, parts[one])} to {_tag(state, second, parts[other])}",
                    math.exp(table[slots[parts[one]], slots[parts[other]]]),
                    ", ".join(f"{feature.name} {value:.2f}" for feature, value in features),
                )
            )
    return reasons

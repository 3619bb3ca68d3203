"""Turns a user's correction of a result into examples."""

from scenetree.cite.engine.nodes import SceneNode
from scenetree.cite.engine.state import State
from scenetree.cite.knowledge.names import same, without_types
from scenetree.cite.knowledge.taxonomy import UNKNOWN
from scenetree.cite.knowledge.teaching import TrainingRegion

_UNNAMED_PART = "part"


def object_around(state: State, node: SceneNode) -> SceneNode:
    """What to teach when a node is corrected: a part is taught inside its whole."""
    wholes = {member: whole for whole in state.winners() for member in whole.members}
    while (whole := wholes.get(node)) is not None:
        named = whole.given or whole.best.concept != UNKNOWN
        if not named or node.best.concept in state.memory.alone:
            break
        node = whole
    return node


def positive(state: State, node: SceneNode) -> TrainingRegion:
    """A node as it is now labelled, with its parts."""
    concept = node.best.concept
    parts = [positive(state, member) for member in node.members]
    if node.given:
        return TrainingRegion(node.given, node.mask, parts, name=node.given)
    if concept in state.memory.alone:
        return TrainingRegion(concept, node.mask, parts)
    # A part goes by name, to become a part of whatever whole it is now taught in.
    name = _UNNAMED_PART if concept == UNKNOWN else state.memory.taxonomy.name(concept)
    return TrainingRegion(name, node.mask, parts)


def negative(state: State, node: SceneNode, description: str | None) -> list[TrainingRegion]:
    """The example against a node's present label, unless the description agrees with it.

    A wrong whole is blamed on its weakest part, since the others may be just like those of the
    real thing. Where the parts are objects in their own right, it is blamed on their relations.
    """
    taxonomy, concept = state.memory.taxonomy, node.best.concept
    if concept == UNKNOWN:
        return []
    label = without_types(description or "")
    if same(label, taxonomy.label(concept)) or same(label, taxonomy.name(concept)):
        return []
    known = [member for member in node.members if member.best.concept != UNKNOWN]
    if own := [member for member in known if member.best.concept not in state.memory.alone]:
        weakest = min(own, key=lambda member: member.best.evidence)
        return [TrainingRegion(concept, node.mask, negative(state, weakest, None), positive=False)]
    parts = [positive(state, member) for member in known]
    wholes = (whole.mask for whole in state.winners() if node in whole.members)
    context = next(wholes, None) if state.memory.strategies.matches_in_place else None
    return [TrainingRegion(concept, node.mask, parts, positive=False, context=context)]

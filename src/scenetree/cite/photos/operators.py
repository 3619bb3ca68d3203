"""The operators that differ for photos, where the segmenter already knows wholes from parts."""

from collections.abc import Iterable
from typing import cast

import numpy as np

from scenetree.cite.engine.naming import match_in_place
from scenetree.cite.engine.nodes import SceneNode, VisualNode
from scenetree.cite.engine.operators import OPERATORS, Operator, counted, unmatched_groups
from scenetree.cite.engine.state import State
from scenetree.cite.knowledge.taxonomy import UNKNOWN
from scenetree.cite.photos.memory import PhotoMemory
from scenetree.cite.photos.patches import close_up
from scenetree.cite.photos.segmenter import Found, TaughtSegmenter, find
from scenetree.cite.viewport import Viewport

_LOOK_AGAIN = "looking again"
_LEAST_BELIEF = 0.01


def _memory(state: State) -> PhotoMemory:
    return cast(PhotoMemory, state.memory)


def segment(state: State) -> str | None:
    graphs, memory, picture = state.graphs, _memory(state), state.picture
    if graphs.image.history:
        return None
    graphs.image.history.append(TaughtSegmenter.name)
    if state.within is None:
        _add(state, find(Viewport.of(picture), memory, picture.everything, None))
    else:
        mask, concepts = state.within
        family = memory.family_of[concepts[0]]
        parts = find(close_up(picture, mask) or Viewport.of(picture), memory, mask, family)
        if parts:
            [whole] = _add(state, [Found(mask, {family: 1.0}, parts)])
            whole.history.append(_LOOK_AGAIN)
    return f"{counted(len(graphs.regions()), 'region') or 'nothing'} by {TaughtSegmenter.name}"


def _add(state: State, found: Iterable[Found]) -> list[VisualNode]:
    regions = []
    for each in found:
        region = state.graphs.add_region(each.mask, _add(state, each.parts))
        region.history.append(TaughtSegmenter.name)
        region.beliefs = each.beliefs
        regions.append(region)
    return regions


def _match(state: State, nodes: list[SceneNode]) -> None:
    memory, graphs = _memory(state), state.graphs
    families = [memory.family_of[concept] for concept in memory.concepts]
    places = []
    for node in nodes:
        wholes = (each for each in graphs.visual.pred[node.region] if each is not graphs.image)
        places.append((node.outline, next((each.outline for each in wholes), None)))
    state.matching.in_place(places)
    for node, (_, whole) in zip(nodes, places, strict=True):
        beliefs = node.region.beliefs
        prior = np.array([beliefs.get(name, 0) for name in families]) if beliefs else None
        given = state.within is not None and whole is None and bool(beliefs)
        match_in_place(
            node,
            whole,
            state.matching,
            prior=None if prior is None else prior.clip(_LEAST_BELIEF),
            among=state.within[1] if state.within and given else None,
        )


def match_unary(state: State) -> str | None:
    nodes = [node for node in state.graphs.leaves() if not node.matched]
    _match(state, nodes)
    return counted(len(nodes), "region")


def match_knowledge(state: State) -> str | None:
    nodes = unmatched_groups(state)
    _match(state, nodes)
    return counted(len(nodes), "group")


def look_again(state: State) -> str | None:
    """Find the parts of the largest small whole anew, in a close-up of it."""
    parameters, memory, graphs = state.parameters, _memory(state), state.graphs
    if not parameters.resegmentation or state.resegmentations >= parameters.resegmentations:
        return None
    given = state.given_leaves()
    for node in sorted(state.winners(), key=lambda each: -each.outline.area):
        region, concept = node.region, node.best.concept
        wanted = concept != UNKNOWN and concept in memory.wholes and region.beliefs
        if not wanted or _LOOK_AGAIN in region.history or given & set(state.leaves_of([node])):
            continue
        if (viewport := close_up(state.picture, node.mask)) is None:
            continue
        region.history.append(_LOOK_AGAIN)
        state.resegmentations += 1
        parts = find(viewport, memory, node.mask, memory.family_of[concept])
        state.changed(leaves=True)
        note = f"[{node.id}] {len(node.members)} → {len(parts)} by {_LOOK_AGAIN}"
        graphs.replace_members(region, _add(state, parts))
        return note
    return None


_CHANGED = {
    "segmentation": segment,
    "unary matching": match_unary,
    "knowledge matching": match_knowledge,
    "resegmentation": look_again,
}
_NOT_NEEDED = ("connected components", "cliques", "occluded parts", "leftover joining")

PHOTO_OPERATORS: tuple[Operator, ...] = tuple(
    operator._replace(run=_CHANGED.get(operator.name, operator.run))
    for operator in OPERATORS
    if operator.name not in _NOT_NEEDED
)

"""The operators that differ for photos, where a trained segmenter offers competing outlines."""

from collections.abc import Iterable
from typing import cast

import numpy as np
from scipy.special import expit

from scenetree.cite.engine.naming import match_in_place
from scenetree.cite.engine.nodes import ConceptMatch, Offer, Reason, SceneNode, VisualNode
from scenetree.cite.engine.operators import OPERATORS, Operator, counted, unmatched_groups
from scenetree.cite.engine.state import State
from scenetree.cite.knowledge.taxonomy import UNKNOWN
from scenetree.cite.photos.findings import Finding
from scenetree.cite.photos.kinds import Kind
from scenetree.cite.photos.memory import PhotoMemory
from scenetree.cite.photos.odds import fitted_odds
from scenetree.cite.photos.scale import tile, tiles_met
from scenetree.cite.photos.search import TileSearch
from scenetree.cite.photos.segmenter import UntrainedSegmenter
from scenetree.cite.photos.unfamiliar import unfamiliar_things
from scenetree.cite.picture import Outline
from scenetree.scene import Mask

_LOOK_AGAIN = "looking again"
_UNFAMILIAR = "unfamiliar things"
_LEAST_BELIEF = 0.01


def _memory(state: State) -> PhotoMemory:
    return cast(PhotoMemory, state.memory)


def _kind(state: State, family: str) -> Kind | None:
    """The kind of whole that the segmenter knows a family as."""
    segmenter = _memory(state).segmenter
    kinds = segmenter.kinds if segmenter else []
    wholes = {kind.lineage[:-1] for kind in kinds}
    return next((kind for kind in kinds if kind.family == family and kind.lineage in wholes), None)


def _tiles(state: State) -> list[int]:
    boxes = state.within.mask.box if state.within else None, state.window
    met = (set(tiles_met(state.picture, box or state.picture.everything.box)) for box in boxes)
    return sorted(set.intersection(*met))


def segment(state: State) -> str | None:
    """Offer the candidates of the next tile."""
    if not state.graphs.image.history:
        state.graphs.image.history.append(UntrainedSegmenter.name)
        segmenter, family_of = _memory(state).segmenter, _memory(state).family_of
        kind = _kind(state, family_of[state.within.concepts[0]]) if state.within else None
        if segmenter is None or (state.within and kind is None):
            return "nothing has been taught to find"
        within = (state.within.mask, kind) if state.within and kind else None
        state.search = TileSearch(state.picture, segmenter, _tiles(state), within)
    if (search := state.search) is None or search.contest or not search.waiting:
        return None
    candidates = search.segment(state.parameters).candidates
    return f"{counted(len(candidates), 'candidate') or 'no candidate'} by {UntrainedSegmenter.name}"


def choose(state: State) -> str | None:
    if (search := state.search) is None or search.contest is None:
        return None
    search.contest.parameters = state.parameters
    return counted(len(search.decide(search.contest)), "outline") or "no outline"


def group(state: State) -> str | None:
    """Once every tile is decided, put the parts in their wholes and all of them in the graphs."""
    if (search := state.search) is None:
        return None
    state.search, regions = None, _add(state, search.nested(state.parameters))
    if state.within and regions:
        state.graphs.add_region(state.within.mask, regions).history.append(_LOOK_AGAIN)
    return counted(len(regions), "object") or "no object"


def _add(state: State, found: Iterable[Finding]) -> list[VisualNode]:
    regions = []
    for each in found:
        region = state.graphs.add_region(each.mask, _add(state, each.parts))
        region.history.append(UntrainedSegmenter.name)
        measures = each.score, each.confirmation
        odds = fitted_odds()["weight"](np.array(measures))
        chance = float(expit(each.score if each.kind.scattered else odds))
        needed = each.kind.scattered or bool(each.parts)
        region.offer = Offer(
            each.extent, chance, each.beliefs, each.reasons, each.rivals, needed, measures
        )
        regions.append(region)
    return regions


def _match(state: State, nodes: list[SceneNode]) -> None:
    memory, graphs = _memory(state), state.graphs
    families = np.array([memory.family_of[concept] for concept in memory.concepts])
    places: list[tuple[Outline, Outline | None]] = []
    for node in nodes:
        wholes = (each for each in graphs.visual.pred[node.region] if each is not graphs.image)
        places.append((node.outline, next((each.outline for each in wholes), None)))
    state.matching.in_place(places)
    for node, (_, whole) in zip(nodes, places, strict=True):
        offer, prior = node.region.offer, None
        if offer is not None and offer.beliefs:
            prior = np.array([offer.beliefs.get(name, 0) for name in families]).clip(_LEAST_BELIEF)
        given = state.within is not None and whole is None and node.mask == state.within.mask
        among = state.within.concepts if state.within and given else None
        match_in_place(node, whole, state.matching, prior=prior, among=among)
        if offer is not None and not offer.is_kept(state.parameters.least_weight):
            node.set_matches({UNKNOWN: ConceptMatch(0.0)})
            node.weigh_by_evidence()


def match_unary(state: State) -> str | None:
    nodes = [node for node in state.graphs.leaves() if not node.matched]
    _match(state, nodes)
    return counted(len(nodes), "region")


def match_knowledge(state: State) -> str | None:
    nodes = unmatched_groups(state)
    _match(state, nodes)
    return counted(len(nodes), "group")


def look_again(state: State) -> str | None:
    """Find the parts of a small whole anew, in a close-up at the scale that it was taught at."""
    parameters, segmenter = state.parameters, _memory(state).segmenter
    if not parameters.resegmentation or state.resegmentations >= parameters.resegmentations:
        return None
    given = state.given_leaves()
    for node in sorted(state.winners(), key=lambda each: -each.outline.area):
        region, offer = node.region, node.region.offer
        if not (segmenter and offer and offer.beliefs) or _LOOK_AGAIN in region.history:
            continue
        kind = _kind(state, offer.family)
        if kind is None or given & set(state.leaves_of([node])):
            continue
        if (search := TileSearch(state.picture, segmenter, [], (node.mask, kind))).close_up is None:
            continue
        region.history.append(_LOOK_AGAIN)
        state.resegmentations += 1
        parts = search.run(parameters)
        state.changed(leaves=True)
        note = f"[{node.id}] {len(node.members)} → {len(parts)} by {_LOOK_AGAIN}"
        offer.needed = bool(parts)
        state.graphs.replace_members(region, _add(state, parts))
        return note
    return None


def offer_unfamiliar(state: State) -> str | None:
    """Add the clear things that are like nothing taught, and that no named region accounts for."""
    graphs, segmenter = state.graphs, _memory(state).segmenter
    if segmenter is None or state.within or _UNFAMILIAR in graphs.image.history:
        return None
    graphs.image.history.append(_UNFAMILIAR)
    named = [node.mask for node in state.winners() if node.best.concept != UNKNOWN]
    count, taken = 0, Mask.empty(state.picture.shape)
    for viewport in (tile(state.picture, index) for index in _tiles(state)):
        for inner, weight in unfamiliar_things(
            viewport.picture, segmenter.likeness(viewport.picture)
        ):
            mask = viewport.leave(inner) - taken
            if 2 * mask.area > viewport.leave(inner).area and all(mask.iou(m) < 0.5 for m in named):
                reason = Reason("outline", weight, "a clear thing, unlike all that was taught")
                graphs.add_region(mask).offer = Offer(mask, weight, {}, [reason], unnamed=True)
                count, taken = count + 1, taken | mask
    if count:
        state.changed(leaves=True)
    return counted(count, "unnamed region")


def _is_idle(state: State) -> bool:
    return state.is_at_rest() or not state.graphs.elements


_CHANGED = {
    "unary matching": match_unary,
    "knowledge matching": match_knowledge,
    "resegmentation": look_again,
}
_NOT_NEEDED = (
    "segmentation",
    "unary features",
    "connected components",
    "cliques",
    "occluded parts",
    "leftover joining",
)

PHOTO_OPERATORS: tuple[Operator, ...] = (
    Operator("segmentation", segment),
    Operator("outline choice", choose),
    Operator("cliques", group),
    *(
        operator._replace(run=_CHANGED.get(operator.name, operator.run))
        for operator in OPERATORS
        if operator.name not in _NOT_NEEDED
    ),
    Operator(_UNFAMILIAR, offer_unfamiliar, _is_idle),
)

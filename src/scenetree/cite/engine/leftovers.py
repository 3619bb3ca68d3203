"""Tidies what resegmentation leaves: pieces of one background, slivers and specks."""

from collections import defaultdict

from scenetree.cite.engine.nodes import SceneNode
from scenetree.cite.engine.resegmentation import dismantle
from scenetree.cite.engine.state import State
from scenetree.cite.engine.trials import TIDIED, is_sliver
from scenetree.cite.knowledge.taxonomy import UNKNOWN
from scenetree.scene import Mask

_SPECK_MATCH = 0.1
_SPECK_AREA = 0.04
"""A weakly matched region this much smaller than a known one beside it is a blemish on that."""


def join_leftovers(state: State) -> str | None:
    """Sky or ground is one element however many pieces show, and a sliver or speck is none."""
    given, backgrounds = state.given_leaves(), state.memory.backgrounds
    lone = [node for node in state.objects() if len(node.region.leaves) == 1]
    lone = [node for node in lone if given.isdisjoint(state.leaves_of([node]))]
    owners: dict[SceneNode, SceneNode | int] = {
        node: node.best.concept for node in lone if node.best.concept in backgrounds
    }
    weak = state.leaves_of(n for n in lone if n not in owners and n.best.evidence < _SPECK_MATCH)
    for leaf in sorted(weak, key=lambda each: -each.outline.area):
        if leaf not in owners and (host := _host(state, leaf, given)) is not None:
            owners[leaf] = owners.setdefault(host, host)
    pieces = defaultdict(list)
    for leaf, owner in owners.items():
        pieces[owner].append(leaf)
    notes = []
    for leaves in (each for each in pieces.values() if len(each) > 1):
        mask = Mask.union((leaf.mask for leaf in leaves), state.picture.shape)
        notes.append(f"[{dismantle(state, leaves, TIDIED, [mask]).id}] {len(leaves)} → 1")
    return "; ".join(notes) or None


def _host(state: State, leaf: SceneNode, given: set[SceneNode]) -> SceneNode | None:
    known = [n for n in state.adjacency[leaf] if n.best.concept != UNKNOWN and n not in given]
    grounds = [each for each in known if each.best.concept in state.memory.backgrounds]
    if is_sliver(leaf):
        # A background comes first, since it has no shape to spoil.
        hosts = grounds or known
    else:
        least = leaf.outline.area / _SPECK_AREA
        hosts = [each for each in known if each not in grounds and each.outline.area > least]
    return max(hosts, key=lambda n: (leaf.outline.shared_boundary(n.outline), n.id), default=None)

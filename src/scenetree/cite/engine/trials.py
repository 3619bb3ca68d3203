"""Finds what is poorly recognised, and the other ways in which its pixels could be segmented."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from scenetree.cite.engine.nodes import SceneNode, in_order
from scenetree.cite.engine.state import State
from scenetree.cite.knowledge.taxonomy import UNKNOWN, WORLD
from scenetree.cite.strategies import Segmenter, segment
from scenetree.scene import Mask

TIDIED = "joining leftovers"
MOST_EFFORT = 15_000_000
"""Pixels, over all trials: a limit on work that does not depend on the clock."""
_EFFORT_OF_A_CALL = 40_000
_MOST_PIECES = 12
_LOOKS_CONSULTED = 2
_FAINT_LIKENESS = 0.02
_SLIVER_INTERIOR = 0.55


class Trial:
    """Leaves that could give way to other masks, and the leaves to judge them beside."""

    def __init__(
        self, method: str, leaves: list[SceneNode], masks: list[Mask], context: list[SceneNode]
    ) -> None:
        self.method, self.leaves, self.masks = method, leaves, masks
        self.context = [leaf for leaf in dict.fromkeys(context) if leaf not in leaves]
        beside = [leaf.mask for leaf in self.context]
        self.before, self.after = [leaf.mask for leaf in leaves] + beside, masks + beside


def is_sliver(node: SceneNode) -> bool:
    """Whether it is an unknown region that is nearly all rim: a shadow, or a blend of two."""
    if node.members or node.best.concept != UNKNOWN:
        return False
    return len(node.outline.boundary[0]) > (1 - _SLIVER_INTERIOR) * node.outline.area


class TrialFinder:
    """Looks over the winning objects for those in doubt."""

    def __init__(self, state: State) -> None:
        self.state, self.adjacency = state, state.adjacency
        self.objects = list(state.objects())
        self.owner = {leaf: node for node in self.objects for leaf in state.leaves_of([node])}
        self.things = [leaf for leaf in self.owner if not state.is_background(leaf)]
        self.doubtful = {leaf: None for leaf, node in self.owner.items() if self._in_doubt(node)}

    def _in_doubt(self, node: SceneNode) -> bool:
        if node.best.concept not in self.state.memory.alone or node.best.match.missing:
            return True
        return any(n.best.evidence < self.state.parameters.confident for n in (node, *node.members))

    @cached_property
    def looks(self) -> dict[SceneNode, dict[int, float]]:
        """What each leaf could be a fragment of."""
        outlines = [leaf.outline for leaf in self.things]
        found = self.state.matching.resemblances(outlines, fragment=True, least=_FAINT_LIKENESS)
        return dict(zip(self.things, found, strict=True))

    def trials(self) -> Iterator[Trial]:
        seen = set()
        for trial in self._all_trials():
            change = (frozenset(trial.before), frozenset(trial.after))
            if change[0] != change[1] and change not in seen:
                seen.add(change)
                yield trial

    def _all_trials(self) -> Iterator[Trial]:
        state = self.state
        doubtful = [leaf for leaf in self.things if leaf in self.doubtful]
        sites: defaultdict[tuple[SceneNode, ...], list[int]] = defaultdict(list)
        for node in self.objects:
            leaves = state.leaves_of([node])
            if leaves[0] in self.doubtful and not self._is_crumb(node):
                sites[in_order(leaves)] += [each.concept for each in node.ranked()[:2]]
            if node.best.match.missing:
                yield from self._search_around(node)
            if state.is_background(node):
                yield from self._search_within(node)
        for leaves in (doubtful, self.things):
            for component in self._components(leaves):
                sites[component] += []

        for component in self._components(doubtful):
            yield from self._cut_with_background(component)

        pieces_of, parts_of = self._lookalikes()
        for concept, leaves in parts_of.items():
            for component in self._components(leaves):
                sites[component].append(concept)
        for site, concepts in sites.items():
            yield from self._cut_again(list(site), concepts)
        for leaves in pieces_of.values():
            yield from (self._join(list(each)) for each in self._components(leaves) if each[1:])
        yield from self._join_across(doubtful)

    def _components(self, leaves: Sequence[SceneNode]) -> list[tuple[SceneNode, ...]]:
        """The sets of these leaves that touch, where one at least is in doubt."""
        found = self.state.components(leaves)
        return [each for each in found if not self.doubtful.keys().isdisjoint(each)]

    def _lookalikes(self) -> tuple[dict[int, list[SceneNode]], dict[int, list[SceneNode]]]:
        """For each concept, the leaves that look like pieces of it, and of its parts."""
        memory = self.state.memory
        pieces_of, parts_of = defaultdict(list), defaultdict(list)
        suspects = {
            concept: None
            for leaf in self.doubtful
            for concept in list(self.looks.get(leaf, ()))[:_LOOKS_CONSULTED]
            if concept not in memory.backgrounds
        }
        wholes = {whole for concept in suspects for whole in memory.wholes_of[concept] or [concept]}
        for leaf, concepts in self.looks.items():
            for concept in concepts:
                if concept in suspects:
                    pieces_of[concept].append(leaf)
                for whole in memory.wholes_of[concept] or [concept]:
                    if whole in wholes:
                        parts_of[whole].append(leaf)
        return pieces_of, parts_of

    def _is_crumb(self, node: SceneNode) -> bool:
        """A sliver, or one of many doubtful pieces, which are worth cutting only together."""
        if self.state.is_background(node) or len(node.region.leaves) > 1:
            return False
        leaf = self.state.leaves_of([node])[0]
        return is_sliver(leaf) or sum(each in self.doubtful for each in self.adjacency[leaf]) > 3

    def _context(self, leaves: Sequence[SceneNode]) -> list[SceneNode]:
        """The rest of their objects, and doubtful neighbours that new segments might complete."""
        near = [each for leaf in leaves for each in self.adjacency[leaf] if each in self.doubtful]
        near = [each for each in near if each not in leaves and not self.state.is_background(each)]
        near.sort(key=lambda each: (-each.outline.area, each.id))
        objects = dict.fromkeys(self.owner[leaf] for leaf in [*leaves, *near[:_MOST_PIECES]])
        return self.state.leaves_of(objects)

    def _cut_again(self, leaves: list[SceneNode], concepts: list[int]) -> Iterator[Trial]:
        state = self.state
        mask = Mask.union((leaf.mask for leaf in leaves), state.picture.shape)
        concepts = [*concepts, *state.matching.suggestions(state.picture.outline(mask)), WORLD]
        segmenters = [each for c in concepts if c != UNKNOWN for each in state.memory.segmenters(c)]
        context = self._context(leaves)
        for segmenter in dict.fromkeys(segmenters):
            if masks := self._run(segmenter, mask, leaves):
                yield Trial(segmenter.name, leaves, masks, context)

    def _cut_with_background(self, leaves: Sequence[SceneNode]) -> Iterator[Trial]:
        """What is unknown may be so because the sky or the ground has taken some of it."""
        state = self.state
        if all(is_sliver(leaf) or leaf.best.evidence > _FAINT_LIKENESS for leaf in leaves):
            return
        around = {
            each for leaf in leaves for each in self.adjacency[leaf] if state.is_background(each)
        }
        if not around:
            return
        own = Mask.union((leaf.mask for leaf in leaves), state.picture.shape)
        concepts = [*state.matching.suggestions(state.picture.outline(own)), WORLD]
        site = [*leaves, *in_order(around)]
        mask = Mask.union((leaf.mask for leaf in site), state.picture.shape)
        for segmenter in dict.fromkeys(state.memory.segmenters(each)[0] for each in concepts):
            if masks := self._run(segmenter, mask, site):
                yield Trial(segmenter.name, site, masks, self._context(leaves))

    def _search_around(self, node: SceneNode) -> Iterator[Trial]:
        """A missing part may have been lost in a region next to its whole."""
        own = self.state.leaves_of([node])
        near = {other: None for leaf in own for other in self.adjacency[leaf] if other not in own}
        for leaf in (each for each in near if not self._is_crumb(each)):
            context = own + self.state.leaves_of([self.owner[leaf]])
            for segmenter in self.state.memory.segmenters(node.best.concept):
                if masks := self._run(segmenter, leaf.mask, [leaf]):
                    yield Trial(segmenter.name, [leaf], masks, context)

    def _search_within(self, background: SceneNode) -> Iterator[Trial]:
        """A whole object may have been lost in the sky or the ground."""
        first = self.state.graphs.image.history[0]
        for segmenter in self.state.memory.segmenters(WORLD):
            if segmenter.name != first and (
                masks := self._run(segmenter, background.mask, [background])
            ):
                yield Trial(segmenter.name, [background], masks, [])

    def _run(self, segmenter: Segmenter, mask: Mask, leaves: list[SceneNode]) -> list[Mask]:
        """A segmenter's regions; none if they are far too many to be an improvement.

        No segmenter runs twice on the same pixels.
        """
        picture, backgrounds = self.state.picture, filter(self.state.is_background, leaves)
        # Cutting a background that was tidied would only bring its leftovers back.
        if any(TIDIED in leaf.region.history for leaf in backgrounds):
            return []

        if self.state.effort > MOST_EFFORT:
            return []
        # Charged even if the picture has kept it from an earlier run, so that runs agree.
        if (trial := (segmenter.name, mask)) not in self.state.tried:
            self.state.tried.add(trial)
            top, left, bottom, right = mask.box
            self.state.effort += (bottom - top) * (right - left) + _EFFORT_OF_A_CALL
        masks = picture.keep(trial, lambda: segment(picture, mask, segmenter))
        for leaf in leaves:
            if segmenter.name not in leaf.region.history:
                leaf.region.history.append(segmenter.name)
        return masks if len(masks) <= max(_MOST_PIECES, len(leaves) // 2) else []

    def _join(self, leaves: list[SceneNode]) -> Trial:
        mask = Mask.union((leaf.mask for leaf in leaves), self.state.picture.shape)
        return Trial("joining fragments", leaves, [mask], self._context(leaves))

    def _join_across(self, doubtful: list[SceneNode]) -> Iterator[Trial]:
        """Two pieces that look alike may be one surface, cut in two by something in front."""
        for leaf in doubtful:
            between = [each for each in self.adjacency[leaf] if each in self.looks]
            near = {other for each in between for other in (each, *self.adjacency[each])} - {leaf}
            likeness = {
                other: max(
                    theirs.get(concept, 0) * mine for concept, mine in self.looks[leaf].items()
                )
                for other in in_order(near)
                if (theirs := self.looks.get(other, {})).keys() & self.looks[leaf].keys()
            }
            for other in sorted(likeness, key=lambda each: -likeness[each])[:_LOOKS_CONSULTED]:
                yield self._join([leaf, other])

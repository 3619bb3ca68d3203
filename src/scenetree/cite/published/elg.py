"""Explanatory least generalisation: boxes round the examples, and a decision tree between them."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from scenetree.cite.strategies import Feature

_INSIDE_SLOPE = 0.4
_CELLS_AT_ONCE = 2**21


class Box(NamedTuple):
    low: np.ndarray
    high: np.ndarray
    positive: bool


class Cut(NamedTuple):
    """A fork of the decision tree: points with ``feature`` up to ``value`` go ``below``."""

    feature: int
    value: float
    below: "Cut | Box"
    above: "Cut | Box"


class Boxes:
    """What is known of one label. Its size follows the number of boxes, not of examples.

    Negative examples are generalised to boxes in the same way as positive ones. No box meets
    one of the other kind, and where two examples contradict each other the later one stands.
    """

    def __init__(self, tolerances: np.ndarray) -> None:
        self.tolerances = tolerances
        self.boxes: list[Box] = []

    def learn(self, point: np.ndarray, positive: bool) -> None:
        point = np.asarray(point, float)
        own = [box for box in self.boxes if box.positive == positive]
        opposed = [
            piece
            for box in self.boxes
            if box.positive != positive
            for piece in self._split(box, point)
        ]
        new = Box(point, point, positive)
        if own:
            gaps = [np.sum((_gaps(box, new).clip(0) / self.tolerances) ** 2) for box in own]
            nearest = int(np.argmin(gaps))
            low, high, _ = own[nearest]
            grown = Box(np.minimum(low, point), np.maximum(high, point), positive)
            if all((_gaps(grown, box) > 0).any() for box in opposed):
                new = grown
                del own[nearest]
        self.boxes = [*own, new, *opposed]

    def _split(self, box: Box, point: np.ndarray) -> list[Box]:
        """What is left of a box once a slab round ``point`` is cut from its longest side."""
        if (point < box.low).any() or (point > box.high).any():
            return [box]
        feature = np.argmax((box.high - box.low) / self.tolerances)
        pieces = []
        for end in (box.low[feature], box.high[feature]):
            if end != point[feature]:
                # The examples are gone, so stop halfway between the end and the intruder.
                middle = (end + point[feature]) / 2
                low, high = box.low.copy(), box.high.copy()
                low[feature], high[feature] = sorted((end, middle))
                if middle != point[feature]:
                    pieces.append(Box(low, high, box.positive))
        return pieces

    def tree(self) -> Cut | Box:
        """The decision tree, with each cut midway between the boxes that it parts."""
        return self._grow(self.boxes)

    def _grow(self, boxes: list[Box]) -> Cut | Box:
        if len(boxes) == 1:
            return boxes[0]
        lows, highs = np.array([box.low for box in boxes]), np.array([box.high for box in boxes])
        positive = np.array([box.positive for box in boxes])
        if positive.all() or not positive.any():
            return Box(lows.min(axis=0), highs.max(axis=0), bool(positive[0]))
        # Prefer the widest corridor that crosses no box at all.
        starts = np.sort(lows, axis=0)[1:]
        ends = np.sort(highs, axis=0)[:-1]
        if not (starts > ends).any():
            # Interlocked boxes leave none: part two that disagree, and cut through the others.
            pair = [np.argmax(positive), np.argmin(positive)]
            starts, ends = lows[pair].max(axis=0)[None], highs[pair].min(axis=0)[None]
        at, feature = np.unravel_index(np.argmax((starts - ends) / self.tolerances), starts.shape)
        value = float(starts[at, feature] + ends[at, feature]) / 2
        below = [
            box._replace(high=_with(box.high, feature, min(box.high[feature], value)))
            for box in boxes
            if box.low[feature] <= ends[at, feature] or box.low[feature] < value
        ]
        above = [
            box._replace(low=_with(box.low, feature, max(box.low[feature], value)))
            for box in boxes
            if box.high[feature] >= starts[at, feature] or box.high[feature] > value
        ]
        return Cut(int(feature), value, self._grow(below), self._grow(above))

    def rules(self) -> Iterator[np.ndarray]:
        """For each positive leaf of the tree: its box's low and high, then its cell's."""
        if not self.boxes:
            return
        everywhere = np.full(len(self.tolerances), np.inf)
        pending = [(self.tree(), -everywhere, everywhere)]
        while pending:
            node, floor, ceiling = pending.pop()
            if isinstance(node, Cut):
                pending.append((node.below, floor, _with(ceiling, node.feature, node.value)))
                pending.append((node.above, _with(floor, node.feature, node.value), ceiling))
            elif node.positive:
                yield np.stack((node.low, node.high, floor, ceiling))


class LeastGeneralization:
    """The published matcher, for unary and binary features alike.

    The decision tree says whether a point can have a label. Its weight then falls with its
    distance from the centre of the box: gently inside, and by tolerances outside.

    Parameters
    ----------
    features : sequence of Feature

    Examples
    --------
    >>> matcher = LeastGeneralization([Feature("size", 0.1)])
    >>> matcher.learn("small", np.array([0.2]), True)
    >>> matcher.learn("small", np.array([0.6]), False)
    >>> matcher.match(np.array([[0.2], [0.35], [0.45]]), ("small",)).round(2).ravel().tolist()
    [1.0, 0.45, 0.0]
    """

    def __init__(self, features: Sequence[Feature]) -> None:
        self.tolerances = np.array([feature.tolerance for feature in features])
        # A contextual feature is often unknown when matching, so it is the last to be cut on.
        self._cut_scales = self.tolerances * [1000 if each.contextual else 1 for each in features]
        self.boxes: dict[Hashable, Boxes] = {}
        self._rules: dict[Hashable, np.ndarray] = {}
        self._stacks: dict[tuple[Hashable, ...], tuple[np.ndarray, np.ndarray]] = {}

    def learn(self, label: Hashable, point: np.ndarray, positive: bool) -> None:
        """Take the features ``point`` as an example of ``label``, or unless ``positive``, not."""
        self.boxes.setdefault(label, Boxes(self._cut_scales)).learn(point, positive)
        self._rules.pop(label, None)
        self._stacks.clear()

    def match(self, points: np.ndarray, labels: tuple[Hashable, ...]) -> np.ndarray:
        """Weights in [0, 1], (``points``, ``labels``). A feature that is not known is NaN."""
        if labels not in self._stacks:
            rules = [self._rules_of(label) for label in labels]
            firsts = np.cumsum([0, *map(len, rules[:-1])])
            self._stacks[labels] = np.concatenate(rules).transpose(1, 0, 2).copy(), firsts
        stack, firsts = self._stacks[labels]
        weights = np.empty((len(points), len(labels)))
        step = max(_CELLS_AT_ONCE // stack[0].size, 1)
        for start in range(0, len(points), step):
            costs = self._costs(points[start : start + step], stack).sum(axis=2)
            weights[start : start + step] = np.exp(-np.minimum.reduceat(costs, firsts, axis=1))
        return weights

    def mismatches(self, point: np.ndarray, label: Hashable) -> np.ndarray:
        """How much each feature of ``point`` counts against ``label``; 0 is a perfect fit."""
        costs = self._costs(point[None], self._rules_of(label).transpose(1, 0, 2))[0]
        return np.asarray(costs[np.argmin(costs.sum(axis=1))])

    def _rules_of(self, label: Hashable) -> np.ndarray:
        if label not in self._rules:
            # A label whose examples were all contradicted gets a cell that holds nothing.
            nowhere = np.outer([0, 0, np.inf, np.inf], np.ones(len(self.tolerances)))
            self._rules[label] = np.array(list(self.boxes[label].rules()) or [nowhere], np.float32)
        return self._rules[label]

    def _costs(self, points: np.ndarray, stack: np.ndarray) -> np.ndarray:
        """(points, rules, features); an unknown feature costs nothing and follows both branches."""
        low, high, floor, ceiling = stack
        points = np.asarray(points, np.float32)[:, None]
        tolerances, half = self.tolerances.astype(np.float32), (high - low) / 2
        offset = np.fmax(np.abs(points - (low + half)), 0)
        within = np.minimum(offset, half)
        distance = _INSIDE_SLOPE * within / (half + tolerances) + (offset - within) / tolerances
        # Linear in the tail, so that one feature spoiled by occlusion does not veto a match.
        costs = np.sqrt(1 + distance * distance) - 1
        costs[(points < floor) | (points > ceiling)] = np.inf
        return np.asarray(costs)


def _gaps(box: Box, other: Box) -> np.ndarray:
    """The space between two boxes along each feature; not positive where they overlap."""
    return np.maximum(box.low - other.high, other.low - box.high)


def _with(values: np.ndarray, index: int | np.integer, value: float) -> np.ndarray:
    changed = values.copy()
    changed[index] = value
    return changed

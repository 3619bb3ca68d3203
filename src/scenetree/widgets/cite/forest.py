"""Lays out trees of labels from left to right, and packs them into a panel of fixed width."""

from dataclasses import dataclass, field

import numpy as np

from scenetree.widgets.cite.selection import Item
from scenetree.widgets.cite.surface import PILL_HEIGHT, Pill

_ROW, _INDENT, _GUTTER = PILL_HEIGHT + 4, 16, 14


@dataclass
class Branch:
    """A label, the item that it stands for, and how it hangs from its parent."""

    item: Item
    pill: Pill
    children: list["Branch"] = field(default_factory=list)
    link: str = "part-of"

    def walk(self) -> list["Branch"]:
        return [self, *(each for child in self.children for each in child.walk())]

    def place(self, x: float, y: float) -> float:
        """Put the tree with its corner at (x, y), and return the y below it."""
        below = y
        for child in self.children:
            below = child.place(x + self.pill.width + _INDENT, below)
        rows = [child.pill.y for child in self.children] or [y]
        self.pill.x, self.pill.y = x, (rows[0] + rows[-1]) / 2
        return max(below, y + _ROW)


def pack(trees: list[Branch], left: int, top: float, width: int) -> float:
    """Drop each tree, tallest first, into the highest gap that fits it. Returns the lowest y."""
    sizes = []
    for tree in trees:
        height = tree.place(0, 0)
        right = max(branch.pill.x + branch.pill.width for branch in tree.walk())
        sizes.append((height, min(int(right) + _GUTTER, width)))
    skyline = np.full(width, top, float)
    for (height, span), tree in sorted(zip(sizes, trees, strict=True), key=lambda e: -e[0][0]):
        starts = [0, *(np.flatnonzero(np.diff(skyline[: width - span + 1])) + 1)]
        start = min(starts, key=lambda at: skyline[at : at + span].max())
        y = skyline[start : start + span].max()
        tree.place(left + int(start), float(y))
        skyline[start : start + span] = y + height + 5
    return float(skyline.max())

"""Lays out trees of labels from left to right, and packs them into a panel of fixed width."""

from dataclasses import dataclass, field

import numpy as np

from scenetree.widgets.cite.selection import Item
from scenetree.widgets.cite.surface import PILL_HEIGHT, Pill

_ROW, _INDENT, _GUTTER = PILL_HEIGHT + 4, 16, 14
_MOST_ROWS, _BLOCK_WIDTH, _PADDING = 24, 860, 5


@dataclass
class Branch:
    """A label, the item that it stands for, and how it hangs from its parent."""

    item: Item
    pill: Pill
    children: list["Branch"] = field(default_factory=list)
    link: str = "part-of"
    frame: tuple[float, float, float, float] | None = None
    """(x, y, width, height) round its children, if they are too many to have a row each."""

    def walk(self) -> list["Branch"]:
        return [self, *(each for child in self.children for each in child.walk())]

    def right(self) -> float:
        return max(branch.pill.x + branch.pill.width for branch in self.walk())

    def place(self, x: float, y: float) -> float:
        """Put the tree with its corner at (x, y), and return the y below it."""
        if len(self.children) > _MOST_ROWS and len({each.link for each in self.children}) == 1:
            self.pill.x, self.pill.y = x, y + _PADDING
            left = int(x + self.pill.width) + _INDENT
            below = pack(self.children, left + _PADDING, y + _PADDING, _BLOCK_WIDTH)
            self.frame = (left, y, self.right() + _PADDING - left, below - _PADDING - y)
            return below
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
        sizes.append((height, min(int(tree.right()) + _GUTTER, width)))
    skyline = np.full(width, top, float)
    for (height, span), tree in sorted(zip(sizes, trees, strict=True), key=lambda e: -e[0][0]):
        starts = [0, *(np.flatnonzero(np.diff(skyline[: width - span + 1])) + 1)]
        start = min(starts, key=lambda at: skyline[at : at + span].max())
        y = skyline[start : start + span].max()
        tree.place(left + int(start), float(y))
        skyline[start : start + span] = y + height + 5
    return float(skyline.max())

"""Finding the masks that overlap another, in a time that does not grow with their number."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from statistics import median
from typing import Generic, Protocol, TypeVar

from scenetree.scene import Mask

SAME_THING = 0.5
"""Two masks whose intersection over union is above this outline one thing."""
_MOST_CELLS_A_SIDE = 128


class _HasMask(Protocol):
    @property
    def mask(self) -> Mask: ...


Item = TypeVar("Item", bound=_HasMask)


class MaskIndex(Generic[Item]):
    """Regions or proposals, on a grid whose cells are about as large as they are."""

    def __init__(self, items: Iterable[Item]) -> None:
        self._items = [each for each in items if each.mask]
        self._cells: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
        if self._items:
            boxes = (each.mask.box for each in self._items)
            usual = median(max(bottom - top, right - left) for top, left, bottom, right in boxes)
            self._side = max(int(2 * usual), max(self._items[0].mask.shape) // _MOST_CELLS_A_SIDE)
        for position, each in enumerate(self._items):
            for cell in self._cells_of(each.mask):
                self._cells[cell].append(position)

    def _cells_of(self, mask: Mask) -> Iterator[tuple[int, int]]:
        top, left, bottom, right = (edge // self._side for edge in mask.box)
        return product(range(top, bottom + 1), range(left, right + 1))

    def near(self, mask: Mask) -> list[Item]:
        """All that overlap a mask, and some that only come close, in the order given."""
        cells = self._cells_of(mask) if self._items else ()
        positions = {position for cell in cells for position in self._cells.get(cell, ())}
        return [self._items[position] for position in sorted(positions)]

    def same_as(self, mask: Mask, parts: Iterable[Mask] = ()) -> Item | None:
        """The one that outlines the same thing as ``mask``, and not rather one of its parts."""
        least, most = SAME_THING * mask.area, mask.area / SAME_THING
        alike = (each for each in self.near(mask) if least < each.mask.area < most)
        best = max(alike, key=lambda each: mask.iou(each.mask), default=None)
        if best is None or (likeness := mask.iou(best.mask)) <= SAME_THING:
            return None
        return None if any(part.iou(best.mask) > likeness for part in parts) else best

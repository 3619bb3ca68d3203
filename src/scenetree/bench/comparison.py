"""Two annotations of one image, region by region."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import Image

from scenetree._support.errors import SceneError
from scenetree.bench.differences import draw_differences
from scenetree.scene import display
from scenetree.scene.matching import ious, match_masks
from scenetree.scene.region import Region
from scenetree.scene.scene import Scene

if TYPE_CHECKING:
    import pandas

_SIDE = 640


class Match(NamedTuple):
    """A region of each scene, and what the two agree on."""

    first: Region
    second: Region
    iou: float
    same_name: bool
    same_parent: bool


@dataclass(repr=False)
class Comparison:
    """What two scenes agree on. Each share is NaN where there is nothing to agree on.

    Attributes
    ----------
    matches : list of Match
    only_first, only_second : list of Region
        The regions without a partner.
    swapped : list of (Region, Region)
        Regions of the first scene, the nearer one first, whose partners are the other way round.
    ordered : int
        How many pairs of matched regions overlap or touch in both scenes, and so have an order.
    first, second : Scene
    """

    matches: list[Match]
    only_first: list[Region]
    only_second: list[Region]
    swapped: list[tuple[Region, Region]]
    ordered: int
    first: Scene
    second: Scene

    @property
    def counts(self) -> dict[str, tuple[int, int]]:
        """For regions, names, parents and order: how many agree, and of how many."""
        matched = len(self.matches)
        return {
            "regions": (2 * matched, 2 * matched + len(self.only_first) + len(self.only_second)),
            "names": (sum(match.same_name for match in self.matches), matched),
            "parents": (sum(match.same_parent for match in self.matches), matched),
            "order": (self.ordered - len(self.swapped), self.ordered),
        }

    @property
    def regions(self) -> float:
        """The share of all regions that have a partner."""
        return self._share("regions")

    @property
    def names(self) -> float:
        """The share of matches with one name, apart from letter case and outer spaces."""
        return self._share("names")

    @property
    def parents(self) -> float:
        """The share of matches whose parents are matched too, or that are both at the top."""
        return self._share("parents")

    @property
    def order(self) -> float:
        """The share of neighbouring pairs with the same region in front."""
        return self._share("order")

    @property
    def table(self) -> "pandas.DataFrame":
        """A row for each match, then one for each region without a partner."""
        import pandas

        def row(first: Region | None, second: Region | None, *agreement: object) -> list[object]:
            sides = [(side.id, side.name) if side else (None, None) for side in (first, second)]
            return [*sides[0], *sides[1], *(agreement or [None] * 3)]

        rows = [row(*match) for match in self.matches]
        rows += [row(region, None) for region in self.only_first]
        rows += [row(None, region) for region in self.only_second]
        columns = ["first_id", "first_name", "second_id", "second_name", *Match._fields[2:]]
        return pandas.DataFrame(rows, columns=columns).convert_dtypes().astype({"iou": "Float64"})

    def draw(self) -> Image.Image:
        """The differences on the photo, at its full size, above a legend.

        The pixels that only one scene gives a region are filled. A pair that disagrees on its
        name or its whole is outlined and labelled, and one in the other order is striped.
        """
        return draw_differences(self, None)

    def _share(self, what: str) -> float:
        agreeing, total = self.counts[what]
        return agreeing / total if total else float("nan")

    def __repr__(self) -> str:
        shares = ", ".join(f"{what} {a} of {b}" for what, (a, b) in self.counts.items())
        return f"Agreement on {shares}"

    def _repr_html_(self) -> str:
        table = self.table.astype(object)
        rows = table.where(table.notna(), "").map(_cell).to_html(index=False, max_rows=40)
        return display.card(draw_differences(self, _SIDE), repr(self), rows)


def compare(first: Scene, second: Scene, *, min_iou: float = 0.5) -> Comparison:
    """Compare two annotations of one image.

    Regions are matched one to one by the overlap of their full extents, for the greatest total
    IoU. Names and parents play no part in that, except between equal overlaps.

    Parameters
    ----------
    first, second : Scene
        Of one size.
    min_iou : float
        The least intersection over union of a match.

    Returns
    -------
    Comparison

    Examples
    --------
    >>> mine, yours = Scene(shape=(1, 4)), Scene(shape=(1, 4))
    >>> _ = mine.add("cup", [[1, 1, 1, 0]]), yours.add("mug", [[1, 1, 0, 0]])
    >>> compare(mine, yours)
    Agreement on regions 2 of 2, names 0 of 1, parents 1 of 1, order 0 of 0
    """
    for name, scene in (("first", first), ("second", second)):
        if not isinstance(scene, Scene):
            raise SceneError(f"{name} is a Scene, as st.load gives, not a {type(scene).__name__}.")
    if first.shape != second.shape:
        raise SceneError(f"Scenes of shapes {first.shape} and {second.shape} cannot be compared.")
    if not 0 < min_iou <= 1:
        raise SceneError(f"min_iou is above 0 and at most 1, not {min_iou}.")
    pairs = _match(first.regions, second.regions, min_iou)
    partner = {0: 0} | {one.id: other.id for one, other, _ in pairs}
    matches = [
        Match(
            one,
            other,
            iou,
            _name(one) == _name(other),
            partner.get(_parent(one)) == _parent(other),
        )
        for one, other, iou in pairs
    ]
    theirs = _occlusions(second)
    shared = [
        (near, far)
        for near, far in sorted(_occlusions(first))
        if {(both := (partner.get(near), partner.get(far))), both[::-1]} & theirs
    ]
    taken = set(partner.values())
    return Comparison(
        matches,
        [region for region in first.regions if region.id not in partner],
        [region for region in second.regions if region.id not in taken],
        [(first[a], first[b]) for a, b in shared if (partner[a], partner[b]) not in theirs],
        len(shared),
        first,
        second,
    )


def _cell(value: object) -> str:
    return f"{value:.2f}" if isinstance(value, float) else str(value)


def _name(region: Region) -> str:
    return region.name.strip().casefold()


def _parent(region: Region) -> int:
    return region.parent.id if region.parent else 0


def _match(
    ones: list[Region], others: list[Region], min_iou: float
) -> list[tuple[Region, Region, float]]:
    def tie_break(row: int, column: int) -> float:
        """A part may fill its whole, so equal overlaps are common."""
        one, other = ones[row], others[column]
        likeness = 2 * (_name(one) == _name(other)) + (one.level == other.level)
        return 1e-9 * (likeness + 0.1 / (1 + abs(row - column)))

    first, second = ([region.extent for region in side] for side in (ones, others))
    pairs = match_masks(first, second, min_iou, tie_break)
    return [(ones[row], others[column], iou) for row, column, iou in pairs]


def _occlusions(scene: Scene) -> set[tuple[int, int]]:
    """The (nearer, farther) ids of the regions that overlap or meet, and are not part and whole."""
    depth = {layer.region: place for place, layer in enumerate(scene.paint_order())}
    regions = [region for region in scene.regions if region.id in depth]
    extents = [region.extent for region in regions]
    overlapping = np.argwhere(np.triu(ious(extents, extents), 1))
    pairs = {(regions[row].id, regions[column].id) for row, column in overlapping}
    ids = scene.render()
    for before, after in ((ids[:-1], ids[1:]), (ids[:, :-1], ids[:, 1:])):
        differs = before != after
        pairs |= set(zip(before[differs].tolist(), after[differs].tolist(), strict=True))
    lines = {id: set(scene.tree.real_path(id)) | {id} for id in depth}
    return {
        (one, other) if depth[one] > depth[other] else (other, one)
        for one, other in pairs
        if one and other and one not in lines[other] and other not in lines[one]
    }

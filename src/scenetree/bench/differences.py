"""Where two annotations of one image differ, as a picture."""

from typing import TYPE_CHECKING

from PIL import Image

from scenetree.scene import drawing, figures
from scenetree.scene.region import Region
from scenetree.scene.runs import stack

if TYPE_CHECKING:
    from scenetree.bench.comparison import Comparison, Match

_FIRST, _SECOND, _MEANING, _ORDER, _AGREED = "#ff9d00", "#29a8ff", "#ff4fd8", "#00d98b", "#d0d0d0"


def draw_differences(comparison: "Comparison", side: int | None) -> Image.Image:
    first, second, matches = comparison.first, comparison.second, comparison.matches
    has_photo = first.image_path is not None or first.image is not None
    grey = drawing.photo(first if has_photo else second, side).convert("L")
    picture = grey.point(lambda value: value * 3 // 5).convert("RGB")
    for match in matches:
        one, other = match.first.extent, match.second.extent
        drawing.paint(picture, one & other, _AGREED)
        drawing.paint(picture, one - other, _FIRST, tint=200)
        drawing.paint(picture, other - one, _SECOND, tint=200)
    labelled = []
    for regions, color in ((comparison.only_first, _FIRST), (comparison.only_second, _SECOND)):
        for region in regions:
            drawing.paint(picture, region.extent, color, tint=110)
            labelled.append((region.extent, _name(region)))
    for near, far in comparison.swapped:
        drawing.paint(picture, near.extent & far.extent, _ORDER, striped=True)
        drawing.paint(picture, near.extent, _ORDER)
    disputed = [match for match in matches if not (match.same_name and match.same_parent)]
    for match in disputed:
        drawing.paint(picture, match.first.extent, _MEANING, tint=50)
        labelled.append((match.first.extent, _dispute(match)))
    labelled.sort(key=lambda each: -each[0].area)
    runs = stack([mask for mask, _ in labelled], first.shape)
    drawing.write_names(picture, runs, dict(enumerate((text for _, text in labelled), 1)))
    legend = {"Both": _AGREED, "Only the first": _FIRST, "Only the second": _SECOND}
    legend |= {"Another name or whole (first / second)": _MEANING} if disputed else {}
    legend |= {"In front only in the first": _ORDER} if comparison.swapped else {}
    return figures.with_legend(picture, legend)


def _name(region: Region) -> str:
    return region.name or "unnamed"


def _dispute(match: "Match") -> str:
    if not match.same_name:
        return f"{_name(match.first)} / {_name(match.second)}"
    wholes = (_name(each.parent) if each.parent else "nothing" for each in match[:2])
    return f"{_name(match.first)} of {' / '.join(wholes)}"

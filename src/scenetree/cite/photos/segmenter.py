"""The knowledge-driven segmenter: wholes first, then the parts that each is expected to have."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from scipy import ndimage

from scenetree.cite.photos.instances import instances
from scenetree.cite.photos.painter import Path
from scenetree.cite.photos.patches import hierarchy
from scenetree.cite.photos.tiles import Tiles
from scenetree.cite.picture import Picture
from scenetree.cite.scaling import Window
from scenetree.scene import Mask

if TYPE_CHECKING:
    from scenetree.cite.photos.memory import PhotoMemory

_WHOLE_REGIONS = 0.44
_LEAST_SHARE = 0.4
"""A region is dropped if, on average, less of each of its patches is painted as its family."""
_SURE_SHARE = 0.8


@dataclass
class Found:
    """A region, with the belief that it is of each family."""

    mask: Mask
    beliefs: dict[str, float]
    parts: list["Found"] = field(default_factory=list)


class TaughtSegmenter:
    """Segments of the snapping hierarchy, cut and merged by what the knowledge base expects."""

    name = "taught segments"

    def __call__(self, picture: Picture, mask: Mask) -> np.ndarray:
        """Without knowledge: the hierarchy at the height that best gives whole regions."""
        top, left, bottom, right = mask.box
        segments = hierarchy(picture).cut(_WHOLE_REGIONS)[top:bottom, left:right]
        return np.asarray((segments + 1) * mask.crop())


def find(window: Window, memory: "PhotoMemory", mask: Mask, whole: str | None) -> list[Found]:
    """The parts of a whole of that family, or with None the objects, inside ``mask``."""
    if memory.painter is None or not (inside := window.enter(mask)):
        return []
    tiles = Tiles.of(window.picture)
    shares = tiles.spread(memory.painter.paint(window.picture))
    paths = memory.painter.paths
    if whole is not None:
        # What is painted as anything else may still be the bare surface of this whole.
        paths = [path[path.index(whole) + 1 :] if whole in path else ("",) for path in paths]
    return _divide(window, memory, inside, dict(enumerate(paths)), shares, whole is None)


def _divide(
    window: Window,
    memory: "PhotoMemory",
    mask: Mask,
    paths: dict[int, Path],
    shares: np.ndarray,
    in_world: bool,
) -> list[Found]:
    """``paths`` gives, for columns of ``shares``, what is left of the path below this region."""
    picture, tiles = window.picture, Tiles.of(window.picture)
    heads = {column: path[0] if path else "" for column, path in paths.items()}
    names = list(dict.fromkeys(["", *heads.values()]))
    if len(names) == 1:
        return []
    grouping = np.zeros((shares.shape[1], len(names)), np.float32)
    grouping[list(heads), [names.index(head) for head in heads.values()]] = 1
    totals = shares @ grouping
    winners = np.where(mask.to_array(), totals.argmax(axis=1)[tiles.labels], 0)
    found = []
    for number in np.flatnonzero(np.bincount(winners.ravel())[1:]) + 1:
        name = names[number]
        family = memory.families[name]
        below = {column: path[1:] for column, path in paths.items() if heads[column] == name}
        pixels = winners == number
        if any(below.values()) and not family.scattered:
            pixels = ndimage.binary_fill_holes(pixels) & (pixels | (winners == 0)) & mask.to_array()
        single = family.most == 1 and not in_world
        for piece in instances(picture, pixels, family, mask.area, single=single):
            top, left, bottom, right = piece.box
            own = tiles.labels[top:bottom, left:right][piece.crop()]
            means = np.bincount(own, minlength=len(totals)) @ totals / piece.area
            if means[number] >= _LEAST_SHARE or family.scattered:
                beliefs = (means / _SURE_SHARE).clip(0, 1).tolist()
                parts = _divide(window, memory, piece, below, shares, False)
                found.append(
                    Found(window.leave(piece), dict(zip(names, beliefs, strict=True)), parts)
                )
    return [each for each in found if each.mask]

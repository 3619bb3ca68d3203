"""A region as a small square picture: its surroundings dimmed, and its hidden pixels striped."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageColor

from scenetree.scene.drawing import read_photo
from scenetree.scene.mask import Mask
from scenetree.scene.scene import Scene

SIDE = 256
_MARGIN = 1.25
_SMALLEST_WINDOW = 32
_DIMMED = 0.5
_BACKDROP = "#606060"
_DASHES = "#ffffff"


class _Subject(NamedTuple):
    extent: Mask
    visible: Mask
    color: str
    dashed: Mask


def crops(
    scene: Scene, ids: list[int], colors: Mapping[int, str], size: int = SIDE
) -> dict[int, Image.Image]:
    """A picture of each of these regions that the scene still has, in the colour for its id."""
    found = outlined_crops(scene, [(id, None) for id in ids], colors, size)
    return {id: picture for id, picture in zip(ids, found, strict=True) if picture}


def outlined_crops(
    scene: Scene, subjects: Sequence[tuple[int, Mask | None]], colors: Mapping[int, str], size: int
) -> list[Image.Image | None]:
    """A picture of each region, dashed outline or both. The id 0 stands for no region."""
    nothing, shown = Mask.empty(scene.shape), {}
    for at, (id, outline) in enumerate(subjects):
        dashed = outline if outline and outline.shape == scene.shape else nothing
        if id in scene:
            shown[at] = _Subject(scene[id].extent, scene[id].visible_extent, colors[id], dashed)
        elif dashed and not id:
            shown[at] = _Subject(nothing, nothing, _DASHES, dashed)
    if not shown:
        return [None] * len(subjects)
    windows = {at: _window(each.extent | each.dashed) for at, each in shown.items()}
    picture = read_photo(scene, size / min(side for _, _, side in windows.values()))
    return [
        _crop(picture, shown[at], size, *windows[at]) if at in shown else None
        for at in range(len(subjects))
    ]


def _window(mask: Mask) -> tuple[float, float, float]:
    """The top, left and side of a square around a mask, moved onto the image where it fits."""
    top, left, bottom, right = mask.box if mask else (0, 0, *mask.shape)
    side = max(_MARGIN * max(bottom - top, right - left), _SMALLEST_WINDOW)
    side = min(side, max(mask.shape))

    def start(middle: float, length: int) -> float:
        room = length - side
        return room / 2 if room < 0 else min(max(middle - side / 2, 0), room)

    return start((top + bottom) / 2, mask.shape[0]), start((left + right) / 2, mask.shape[1]), side


def _crop(
    picture: Image.Image,
    subject: _Subject,
    size: int,
    top: float,
    left: float,
    side: float,
) -> Image.Image:
    height, width = subject.extent.shape
    x, y = picture.width / width, picture.height / height
    box = (left * x, top * y, (left + side) * x, (top + side) * y)
    # Sampling at twice the size and halving keeps a large window from looking grainy.
    photo = picture.transform(
        (2 * size, 2 * size), Image.Transform.EXTENT, box, Image.Resampling.BILINEAR, 1, _BACKDROP
    )
    pixels = np.array(photo.reduce(2), np.float32)

    steps = (np.arange(size) + 0.5) * side / size
    rows, columns = (top + steps)[:, None] // 1, (left + steps) // 1
    on_image = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    numbers = (columns * height + rows).astype(np.int64)
    inside, seen, dashed = (
        on_image & (mask.edges.searchsorted(numbers, side="right") % 2 == 1)
        for mask in (subject.extent, subject.visible, subject.dashed)
    )
    phase = np.add.outer(np.arange(size), np.arange(size)) % 12
    # Each stripe has a dark side, so that it shows on a photo of the region's own colour.
    pixels[~(inside | dashed) | (inside & ~seen & (phase < 6))] *= _DIMMED
    pixels[_rim(inside) | (inside & ~seen & (phase < 3))] = ImageColor.getrgb(subject.color)
    pixels[rim := _rim(dashed)] = 0
    pixels[rim & (phase < 8)] = ImageColor.getrgb(_DASHES)
    return Image.fromarray(pixels.astype(np.uint8))


def _rim(inside: np.ndarray) -> np.ndarray:
    padded = np.pad(inside, 2)
    return inside & ~(padded[:-4, 2:-2] & padded[4:, 2:-2] & padded[2:-2, :-4] & padded[2:-2, 4:])

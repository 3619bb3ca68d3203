"""A region as a small square picture: its surroundings dimmed, and its hidden pixels striped."""

from collections.abc import Mapping
from contextlib import suppress

import numpy as np
from PIL import Image, ImageColor

from scenetree.images.reading import read_picture
from scenetree.scene import Mask, Region, Scene, SceneError
from scenetree.scene.display import jpeg

SIDE = 256
_MARGIN = 1.25
_SMALLEST_WINDOW = 32
_DIMMED = 0.5
_BACKDROP = "#606060"


def crops(scene: Scene, ids: list[int], colors: Mapping[str, str]) -> dict[int, bytes]:
    """A JPEG for each of these regions that the scene still has, in its class's colour."""
    regions = [scene[id] for id in ids if id in scene]
    if not regions:
        return {}
    windows = [_window(region.extent) for region in regions]
    picture = _picture(scene, min(side for _, _, side in windows))
    return {
        region.id: jpeg(_crop(picture, region, colors.get(region.name, region.color), *window))
        for region, window in zip(regions, windows, strict=True)
    }


def _window(mask: Mask) -> tuple[float, float, float]:
    """The top, left and side of a square around a mask, moved onto the image where it fits."""
    top, left, bottom, right = mask.box if mask else (0, 0, *mask.shape)
    side = max(_MARGIN * max(bottom - top, right - left), _SMALLEST_WINDOW)
    side = min(side, max(mask.shape))

    def start(middle: float, length: int) -> float:
        room = length - side
        return room / 2 if room < 0 else min(max(middle - side / 2, 0), room)

    return start((top + bottom) / 2, mask.shape[0]), start((left + right) / 2, mask.shape[1]), side


def _picture(scene: Scene, smallest_window: float) -> Image.Image:
    """The photo, decoded no larger than the smallest window needs; grey if it cannot be read."""
    with suppress(SceneError):
        if scene.image_path is not None:
            scale = min(SIDE / smallest_window, 1)
            return read_picture(scene.image_path, scene.display, least_scale=scale)
    return Image.new("RGB", (64, 64), "#909090")


def _crop(
    picture: Image.Image, region: Region, color: str, top: float, left: float, side: float
) -> Image.Image:
    height, width = region.extent.shape
    x, y = picture.width / width, picture.height / height
    box = (left * x, top * y, (left + side) * x, (top + side) * y)
    # Sampling at twice the size and halving keeps a large window from looking grainy.
    photo = picture.transform(
        (2 * SIDE, 2 * SIDE), Image.Transform.EXTENT, box, Image.Resampling.BILINEAR, 1, _BACKDROP
    )
    pixels = np.array(photo.reduce(2), np.float32)

    steps = (np.arange(SIDE) + 0.5) * side / SIDE
    rows, columns = (top + steps)[:, None] // 1, (left + steps) // 1
    on_image = (rows >= 0) & (rows < height) & (columns >= 0) & (columns < width)
    numbers = (columns * height + rows).astype(np.int64)
    inside, seen = (
        on_image & (mask.edges.searchsorted(numbers, side="right") % 2 == 1)
        for mask in (region.extent, region.visible_extent)
    )
    padded = np.pad(inside, 2)
    core = padded[:-4, 2:-2] & padded[4:, 2:-2] & padded[2:-2, :-4] & padded[2:-2, 4:]
    phase = np.add.outer(np.arange(SIDE), np.arange(SIDE)) % 12
    # Each stripe has a dark side, so that it shows on a photo of the region's own colour.
    pixels[~inside | (~seen & (phase < 6))] *= _DIMMED
    pixels[inside & (~core | (~seen & (phase < 3)))] = ImageColor.getrgb(color)
    return Image.fromarray(pixels.astype(np.uint8))

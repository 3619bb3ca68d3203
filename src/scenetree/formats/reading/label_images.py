"""Pictures whose pixels are labels: their stored values, and the mending of blurred ones."""

import io
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from scenetree._support.errors import FileError
from scenetree._support.limits import check_size
from scenetree.formats.reading.parsing import read_png
from scenetree.images.reading import image_layout, open_image, read_values
from scenetree.scene import Mask, rules
from scenetree.scene.runs import LabelRuns, label_runs

VOID = 255
WHITE, GREY_STEP = 0xFFFFFF, 0x010101
TIFF_SUFFIXES, JPEG_SUFFIXES = (".tif", ".tiff"), (".jpg", ".jpeg")
SUFFIXES = (".png", ".npy", *TIFF_SUFFIXES, ".bmp", ".gif", *JPEG_SUFFIXES)

# Pascal VOC deals a number's bits out to red, green and blue in turn, highest first.
VOC_PALETTE = np.array(
    [
        [sum((number >> 3 * bit + hue & 1) << 7 - bit for bit in range(3)) for hue in range(3)]
        for number in range(256)
    ],
    np.uint8,
)

# Values closer than this in every channel are one, as far as compression goes.
_NOISE = 24
_MOST_BLURRED_CLASSES = 32


class LabelImage(NamedTuple):
    """A file's values: numbers, a palette's indices, or colours as ``0xRRGGBB``."""

    path: Path
    values: np.ndarray
    palette: np.ndarray | None = None
    has_colors: bool = False
    is_lossy: bool = False
    is_stack: bool = False

    @property
    def is_deep(self) -> bool:
        return not self.has_colors and self.values.dtype.itemsize > 1

    def colors_of(self, values: np.ndarray) -> np.ndarray:
        if self.palette is not None:
            return self.palette[values]
        return values if self.has_colors else values.astype(np.int32) * GREY_STEP


def read_label_image(path: Path) -> LabelImage:
    suffix, is_stack = path.suffix.lower(), False
    if suffix == ".npy":
        pixels = _read_array(path)
    elif suffix == ".png":
        return _from_picture(path, read_png(path))
    elif suffix not in TIFF_SUFFIXES or _has_palette(path):
        with open_image(path) as image:
            image.load()
            return _from_picture(path, image)
    else:
        pixels, is_stack = read_values(path), bool(image_layout(path).stack)
    return _from_array(path, pixels)._replace(is_stack=is_stack)


def _has_palette(path: Path) -> bool:
    try:
        with open_image(path) as image:
            return image.mode == "P"
    except FileError:
        return False


def _read_array(path: Path) -> np.ndarray:
    try:
        stored: np.ndarray = np.lib.format.open_memmap(path, "r")
    except Exception as error:  # numpy answers a damaged header with errors of many kinds
        if "Python objects" in str(error):
            raise FileError(
                f"{path} is a pickle, as Cellpose's _seg.npy is, and opening one could run code. "
                "Save the masks as PNG, TIFF or a plain array."
            ) from None
        raise FileError(f"{path} is not an array of numbers: {error}") from None
    stored = stored.squeeze() if stored.ndim > 2 else stored
    if stored.ndim == 2 or (stored.shape[2:] in ((3,), (4,)) and stored.dtype == np.uint8):
        check_size(stored.shape[:2])
        return np.array(stored)
    raise FileError(f"{path} has the shape {stored.shape}, not that of one label image")


def _from_picture(path: Path, image: Image.Image) -> LabelImage:
    if image.mode in ("P", "1"):
        given = (image.getpalette() or [])[:768] if image.mode == "P" else [0, 0, 0, 255, 255, 255]
        palette = _packed(np.pad(np.array(given, np.uint8), (0, 768 - len(given))).reshape(256, 3))
        return LabelImage(path, np.asarray(image).astype(np.uint8, copy=False), palette)
    pixels = np.asarray(image.convert("RGB") if image.mode == "CMYK" else image)
    return _from_array(path, pixels)._replace(is_lossy=image.format in ("JPEG", "MPO"))


def _from_array(path: Path, pixels: np.ndarray) -> LabelImage:
    if pixels.ndim == 3 and pixels.shape[2] in (2, 4) and pixels.dtype == np.uint8:
        shown = pixels[..., :-1] * (pixels[..., -1:] > 0)
        # A mask may be all in the opacity.
        pixels = shown if shown.any() or pixels[..., -1].all() else pixels[..., -1:]
    if pixels.ndim == 3 and (pixels == pixels[..., :1]).all():
        pixels = pixels[..., 0]
    if pixels.ndim == 3 and pixels.shape[2] == 3 and pixels.dtype == np.uint8:
        return LabelImage(path, _packed(pixels), has_colors=True)
    if pixels.ndim == 3 or pixels.dtype.kind not in "buif":
        raise FileError(f"{path} holds {pixels.dtype} of shape {pixels.shape}, which are no labels")
    if pixels.dtype.kind == "f" and ((pixels >= 0) & (pixels <= 1)).all() and (pixels % 1).any():
        return LabelImage(path, np.rint(255 * pixels).astype(np.uint8), is_lossy=True)
    if pixels.dtype.itemsize > 2 or pixels.dtype.kind == "f":
        if not (-(2**31) < pixels.min() <= pixels.max() < 2**31) or (pixels % 1).any():
            raise FileError(f"{path} holds fractions or huge numbers, which are no labels")
        pixels = pixels.astype(np.int32)
    return LabelImage(path, pixels.astype(np.uint8) if pixels.dtype == bool else pixels)


def _packed(pixels: np.ndarray) -> np.ndarray:
    colors = pixels[..., 0].astype(np.int32)
    for hue in (1, 2):
        colors <<= 8
        colors |= pixels[..., hue]
    return colors


def sharp_runs(
    path: Path, values: np.ndarray, are_colors: bool, named: set[int], is_lossy: bool
) -> tuple[LabelRuns, bool]:
    """The runs of a label image, and whether soft edges had to be made hard. Refuses a photo.

    A blend of two labels never fills a square of 3 by 3 pixels, which real labels mostly do.
    """
    runs = label_runs(values)
    present = np.unique(runs.labels)
    unnamed = present[~np.isin(present, [0, *named])]
    if len(unnamed) < (1 if is_lossy and len(present) > 1 else 2):
        return runs, False
    channels = _channels(present, are_colors)
    if np.ptp(channels, axis=0).max() <= _NOISE + 8 and not is_lossy:
        if len(unnamed) > 8 and 5 * len(runs.starts) > 2 * values.size:
            raise _no_label_image(path)
        return runs, False
    solid = _solid(values)
    filling, areas = np.unique(values[solid], return_counts=True)
    blends = np.setdiff1d(unnamed, filling)
    if not is_lossy and len(blends) <= (len(filling) if len(filling) > 1 else 7):
        return runs, False
    if 5 * areas.sum() < values.size:
        raise _no_label_image(path)
    mains = _main_values(filling[np.argsort(-areas)], present, are_colors, named)
    if len(mains) > _MOST_BLURRED_CLASSES:
        raise _no_label_image(path)
    return label_runs(_snapped(path, values, present, channels, mains, are_colors)), True


def _channels(values: np.ndarray, are_colors: bool) -> np.ndarray:
    values = values.astype(np.int64)[:, None]
    return values >> np.array([16, 8, 0]) & 255 if are_colors else values


def _solid(values: np.ndarray) -> np.ndarray:
    """The pixels that equal all eight of their neighbours."""
    padded = np.pad(values, 1, "edge")
    middle = padded[:, 1:-1]
    level = (padded[:, :-2] == middle) & (padded[:, 2:] == middle)
    return level[:-2] & level[1:-1] & level[2:] & (middle[:-2] == values) & (middle[2:] == values)


def _main_values(
    filling: np.ndarray, present: np.ndarray, are_colors: bool, named: set[int]
) -> np.ndarray:
    """The labels that a blurred picture was made of, given its solid values, commonest first."""
    exact = np.array([*sorted(named), 0, WHITE if are_colors else 255])
    mains: list[int] = []

    def distances(values: np.ndarray, value: int) -> np.ndarray:
        one = _channels(np.array([value]), are_colors)
        return np.abs(_channels(values, are_colors) - one).max(axis=1)

    for value in filling[: 8 * _MOST_BLURRED_CLASSES].tolist():
        if (apart := distances(exact, value)).min() <= _NOISE:
            value = int(exact[apart.argmin()])
        if not mains or distances(np.array(mains), value).min() > _NOISE:
            mains.append(value)
    # A thin line has no solid pixel.
    if len(mains) == 1 and (apart := distances(present, mains[0])).max() > 127:
        farthest = int(present[apart.argmax()])
        mains.append(int(exact[distances(exact, farthest).argmin()]))
    return np.array(mains)


def _snapped(
    path: Path,
    values: np.ndarray,
    present: np.ndarray,
    channels: np.ndarray,
    mains: np.ndarray,
    are_colors: bool,
) -> np.ndarray:
    from scipy import ndimage

    apart = np.array([np.abs(channels - each).max(axis=1) for each in _channels(mains, are_colors)])
    places = np.searchsorted(present, values)
    snapped, errors = mains[apart.argmin(axis=0)][places], apart.min(axis=0)[places]
    # In a mask, what is far from every label lies along the edges. In a photo it fills areas.
    far = errors > _NOISE
    if far.mean() > 0.5 or 10 * ndimage.binary_erosion(far, iterations=4).sum() > far.sum():
        raise _no_label_image(path)
    if len(mains) <= 2:
        return snapped
    # Halfway between two labels a third may lie, so a pixel's place decides, not its value.
    is_sure = ~far & ndimage.binary_dilation(_solid(snapped), np.ones((3, 3), bool))
    nearest = ndimage.distance_transform_edt(~is_sure, return_distances=False, return_indices=True)
    return snapped[tuple(nearest)]


def _no_label_image(path: Path) -> FileError:
    return FileError(
        f"{path} is a photo, a preview or a widely blurred mask, not a label image: "
        "its values blend into one another"
    )


def masks_by_value(runs: LabelRuns) -> dict[int, Mask]:
    rules.check_region_count(len(np.unique(runs.labels)) - 1)
    return runs.masks()


def png(pixels: np.ndarray, *, palette: bool = False) -> bytes:
    """A PNG of numbers, or of colours given as four bytes, of which the last is unused."""
    if pixels.ndim == 3:
        image = Image.frombytes("RGB", pixels.shape[1::-1], pixels.data, "raw", "RGBX")
    else:
        image = Image.fromarray(pixels)
    if palette:
        image.putpalette(VOC_PALETTE.tobytes())
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=3)
    return buffer.getvalue()

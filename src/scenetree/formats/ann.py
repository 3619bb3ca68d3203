"""The ``.ann`` files of Maire, Yu and Perona's annotation tool.

A file is little-endian: a uint32 count of regions, then for each its parent's index (int32, -1 at
the top), its rank among siblings (float64, lowest nearest), its pixels (a uint32 count, then each
as ``row * width + column`` with rows counted from the bottom) and a uint32 flag. If that is 1, a
name (uint32 length, that many bytes, a NUL) and a colour (four float64) follow.
"""

import math
import struct
from collections import Counter
from collections.abc import Iterator
from functools import partial
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scenetree._support.errors import FileError, LimitError, SceneError
from scenetree.formats.reading.drafts import LOST_WHOLE, Draft, build_tree
from scenetree.formats.reading.records import ImageRecord, SourceSearch
from scenetree.formats.report import Report
from scenetree.formats.writing.selection import Encoded, Entries, Options, RegionSelection, within
from scenetree.images.reading import ImageSource, image_shape
from scenetree.scene import rules
from scenetree.scene.mask import Mask, Shape
from scenetree.scene.native import read_bytes
from scenetree.scene.scene import Scene
from scenetree.scene.tree import ROOT
from scenetree.scene.values import as_color

SUFFIXES = (".ann",)
HOLDS = frozenset({"tree", "whole scenes only", "unnamed regions"})

_COUNT, _HEAD, _COLOR = struct.Struct("<I"), struct.Struct("<idI"), struct.Struct("<4d")
# Shorter steps between runs come from fine texture within a row, not from the image's width.
_NARROWEST = 16


class _AnnRegion(NamedTuple):
    parent: int
    rank: float
    runs: np.ndarray  # (n, 2): each run's first pixel and the one past its last
    name: str
    color: str | None


def read_ann(
    path: str | PathLike[str],
    *,
    shape: tuple[int, ...] | None = None,
    image: ImageSource | None = None,
    losses: Counter[str] | None = None,
) -> Scene:
    """Read an ``.ann`` file.

    Parameters
    ----------
    shape : (height, width), optional
    image : path or array, optional
        The file stores no size, so one of these two is needed.
    losses : collections.Counter, optional
        Counts the parts that reached outside their whole, which was grown to hold them. A part
        paints over its whole, so this changes nothing visible.
    """
    path = Path(path).expanduser()
    if shape is None and image is None:
        raise FileError(f"{path} stores no image size: give its photo, or shape=(height, width).")
    scene = Scene(image, shape=shape, name=path.stem if image is None else None)
    content = read_bytes(path)
    try:
        regions = _parse(content)
        _check_size(regions, scene.shape)
        report = Report()
        scene.adopt(build_tree(_drafts(regions, scene.shape), scene.shape, report))
        if report.losses[LOST_WHOLE]:
            raise SceneError("Some regions are parts of one another in a cycle.")
    except struct.error:
        raise FileError(f"{path} is cut short, or is not an .ann file.") from None
    except LimitError as error:
        raise LimitError(f"{path}: {error}") from None
    except SceneError as error:
        raise FileError(f"{path}: {error}") from None
    if losses is not None:
        losses.update(report.losses)
    return scene


def encode_ann(scene: Scene, losses: Counter[str] | None = None) -> bytes:
    """The bytes of an ``.ann`` file. ``losses`` counts what the format cannot hold."""
    tree = scene.rendering.tree
    nodes = list(tree.descendants())
    real = [node for node in nodes if not node.virtual]
    if losses is not None:
        losses += Counter(
            {
                "virtual regions left out": len(nodes) - len(real),
                "virtual links left out": sum(node.link is not None for node in nodes),
                "regions' attributes left out": sum(bool(node.attributes) for node in real),
            }
        )
    index = {ROOT: -1} | {node.id: place for place, node in enumerate(real)}
    parts = [_COUNT.pack(len(real))]
    for rank, node in enumerate(real):
        top, left, _, _ = node.mask.box
        rows, columns = np.nonzero(node.mask.crop())
        pixels = np.sort((tree.shape[0] - 1 - top - rows) * tree.shape[1] + left + columns)
        name = node.name.encode()
        parts += [
            _HEAD.pack(index[[ROOT, *tree.real_path(node.id)][-2]], rank, len(pixels)),
            pixels.astype("<u4").tobytes(),
            _COUNT.pack(1) + _COUNT.pack(len(name)) + name + b"\0",
            _COLOR.pack(*(channel / 255 for channel in bytes.fromhex(node.color[1:])), 1),
        ]
    return b"".join(parts)


def recognises(path: Path) -> bool:
    return True


def find(path: Path, search: SourceSearch) -> Iterator[ImageRecord]:
    # The paper's scenes come without photos, but with a contour map of the same size.
    maps = ([path.stem + "_ucm.bmp"], ["ucm", path.stem + "_ucm.bmp"])
    found = (search.photos.descend(folder, name) for folder in path.parents[:2] for name in maps)
    yield search.record_for(path, partial(_read, path, next(filter(None, found), None)))


def _read(path: Path, ucm: Path | None, name: str, photo: Path | None, report: Report) -> Scene:
    if (sized := photo or ucm) is None:
        raise FileError(
            f"{path} stores no size and its photo was not found; "
            "name the photos' folder with images= or --images"
        )
    scene = read_ann(path, image=photo, shape=image_shape(sized), losses=report.losses)
    scene.name = name
    return scene


def spelled(name: str) -> str:
    return name.rstrip("\0 ")


def photo_path(name: str, subset: str) -> str:
    return within(subset, name)


def paths(stem: str, subset: str) -> list[str]:
    return [within(subset, stem + ".ann")]


def encode(selection: RegionSelection) -> Encoded:
    selection.report.regions += sum(not node.virtual for node in selection.tree.descendants())
    content = encode_ann(selection.scene, selection.report.losses)
    return Encoded([content])


def index(entries: Entries, options: Options) -> dict[str, bytes]:
    return {}


def _parse(content: bytes) -> list[_AnnRegion]:
    (count,), at = _COUNT.unpack_from(content), _COUNT.size
    if count * (_HEAD.size + _COUNT.size) > len(content):
        raise struct.error
    rules.check_region_count(count)
    regions = []
    for number in range(count):
        parent, rank, area = _HEAD.unpack_from(content, at)
        at += _HEAD.size + 4 * area
        (has_attributes,) = _COUNT.unpack_from(content, at)
        runs = _runs(np.frombuffer(content, "<u4", area, at - 4 * area))
        at += _COUNT.size
        if not -1 <= parent < count or math.isnan(rank) or has_attributes > 1:
            raise SceneError(f"Region {number} is damaged, or this is not an .ann file.")
        name, color = "", None
        if has_attributes:
            start = at + _COUNT.size
            at = start + _COUNT.unpack_from(content, at)[0] + 1
            name = content[start:at].rstrip(b"\0 ").decode(errors="replace")
            channels = np.nan_to_num(_COLOR.unpack_from(content, at)).clip(0, 1)
            color = as_color(np.rint(255 * channels).astype(int).tolist())
            at += _COLOR.size
        regions.append(_AnnRegion(parent, rank, runs, name, color))
    if at != len(content):
        raise SceneError(f"{len(content) - at:,} bytes follow its last region.")
    return regions


def _runs(pixels: np.ndarray) -> np.ndarray:
    if not len(pixels):
        return np.empty((0, 2), np.int64)
    pixels = np.sort(pixels)
    gaps = np.flatnonzero(np.diff(pixels) > 1)
    firsts, lasts = pixels[np.append(0, gaps + 1)], pixels[np.append(gaps, -1)]
    return np.column_stack([firsts, lasts + np.int64(1)])


def _check_size(regions: list[_AnnRegion], shape: Shape) -> None:
    """Refuse a size that the pixels contradict. With a wrong width they would be scrambled."""
    height, width = shape
    runs = np.concatenate([np.empty((0, 2), np.int64), *(region.runs for region in regions)])
    if runs.max(initial=0) > height * width:
        raise SceneError(f"It has pixels outside an image of {width} × {height}.")
    # Wherever an outline is upright, its runs begin or end exactly one width apart.
    steps = np.diff(runs, axis=0)
    gaps, counts = np.unique(np.append(steps[steps >= _NARROWEST], 0), return_counts=True)
    likely = int(gaps[counts.argmax()])
    if likely in (0, width) or counts.max() < 100 + 2 * counts[gaps == width].sum():
        return

    # A slant repeats too, so there must also be a sign of where the rows end.
    def wraps(length: int) -> bool:
        return bool((runs[:, 0] // length != (runs[:, 1] - 1) // length).any())

    at_borders, at_given_borders = ((runs % length == 0).sum() for length in (likely, width))
    by_chance = runs.size / likely
    ends_rows = at_borders > 50 + 1.5 * max(at_given_borders, by_chance)
    is_turned = likely == height and abs(height - width) > 2
    if is_turned or ends_rows or (wraps(width) and not wraps(likely)):
        raise SceneError(f"Its regions fit an image {likely} pixels wide, not {width}.")


def _mask(runs: np.ndarray, shape: Shape) -> Mask:
    if not len(runs):
        return Mask.empty(shape)
    height, width = shape
    low, high = runs[0, 0] // width, -(-runs[-1, 1] // width)
    lengths = np.diff(runs.ravel(), prepend=low * width, append=high * width)
    rows = np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(-1, width)
    return Mask.from_crop(rows[::-1], (height - high, 0), shape)


def _drafts(regions: list[_AnnRegion], shape: Shape) -> list[Draft]:
    nearest_first = sorted(range(len(regions)), key=lambda index: (regions[index].rank, -index))
    depths = {index: depth for depth, index in enumerate(nearest_first)}
    return [
        Draft(name, _mask(runs, shape), {}, index + 1, parent + 1 or None, depths[index], color)
        for index, (parent, _, runs, name, color) in enumerate(regions)
    ]

"""The ``.ann`` files of Maire, Yu and Perona's annotation tool.

A file is little-endian: a uint32 count of regions, then for each its parent's index (int32, -1 at
the top), its rank among siblings (float64, lowest nearest), its pixels (a uint32 count, then each
as ``row * width + column`` with rows counted from the bottom) and a uint32 flag. If that is 1, a
name (uint32 length, that many bytes, a NUL) and a colour (four float64) follow.
"""

import math
import struct
from collections import Counter
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scenetree._support.errors import FileError, LimitError, SceneError
from scenetree.images.reading import ImageSource
from scenetree.scene import rules
from scenetree.scene.mask import Mask, Shape
from scenetree.scene.native import read_bytes
from scenetree.scene.scene import Scene
from scenetree.scene.tree import ROOT, Node, Tree
from scenetree.scene.values import as_color, default_color

_COUNT, _HEAD, _COLOR = struct.Struct("<I"), struct.Struct("<idI"), struct.Struct("<4d")
# Shorter steps between runs come from fine texture within a row, not from the image's width.
_NARROWEST = 16


class _Record(NamedTuple):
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
        Counts the wholes that were grown to hold a part that reached outside them. A part paints
        over its whole, so this changes nothing visible.
    """
    path = Path(path).expanduser()
    if shape is None and image is None:
        raise FileError(f"{path} stores no image size: give its photo, or shape=(height, width).")
    scene = Scene(image, shape=shape, name=path.stem if image is None else None)
    content = read_bytes(path)
    try:
        records = _parse(content)
        _check_size(records, scene.shape)
        scene.adopt(_build_tree(records, scene.shape, Counter() if losses is None else losses))
    except struct.error:
        raise FileError(f"{path} is cut short, or is not an .ann file.") from None
    except LimitError as error:
        raise LimitError(f"{path}: {error}") from None
    except SceneError as error:
        raise FileError(f"{path}: {error}") from None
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


def _parse(content: bytes) -> list[_Record]:
    (count,), at = _COUNT.unpack_from(content), _COUNT.size
    if count * (_HEAD.size + _COUNT.size) > len(content):
        raise struct.error
    rules.check_region_count(count)
    records = []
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
        records.append(_Record(parent, rank, runs, name, color))
    if at != len(content):
        raise SceneError(f"{len(content) - at:,} bytes follow its last region.")
    return records


def _runs(pixels: np.ndarray) -> np.ndarray:
    if not len(pixels):
        return np.empty((0, 2), np.int64)
    pixels = np.sort(pixels)
    gaps = np.flatnonzero(np.diff(pixels) > 1)
    firsts, lasts = pixels[np.append(0, gaps + 1)], pixels[np.append(gaps, -1)]
    return np.column_stack([firsts, lasts + np.int64(1)])


def _check_size(records: list[_Record], shape: Shape) -> None:
    """Refuse a size that the pixels contradict. With a wrong width they would be scrambled."""
    height, width = shape
    runs = np.concatenate([np.empty((0, 2), np.int64), *(record.runs for record in records)])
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


def _build_tree(records: list[_Record], shape: Shape, losses: Counter[str]) -> Tree:
    children: list[list[int]] = [[] for _ in range(len(records) + 1)]
    for index in sorted(range(len(records)), key=lambda index: (records[index].rank, -index)):
        children[records[index].parent + 1].append(index + 1)
    tree = Tree(shape)
    tree.update(ROOT, children=tuple(children[ROOT]))
    tree.next_id = len(records) + 1
    for id, record in enumerate(records, 1):
        node = Node(
            id=id,
            name=record.name,
            mask=_mask(record.runs, shape),
            color=record.color or default_color(id),
            parent=record.parent + 1,
            children=tuple(children[id]),
        )
        tree.put(id, node)
    reached = [node.id for node in tree.descendants()]
    if len(reached) != len(records):
        raise SceneError("Some regions are parts of one another in a cycle.")
    for id in reversed(reached):
        part, whole = tree[id], tree[tree[id].parent]
        if not part.mask <= whole.mask:
            tree.update(whole.id, mask=whole.mask | part.mask)
            losses["parts that reached outside their whole, which was grown to hold them"] += 1
    rules.check(tree, dict.fromkeys(reached))
    return tree

"""Regions drawn on their photo: tints, outlines, hidden extents and names."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageColor, ImageDraw

from scenetree._support.errors import SceneError
from scenetree.images.reading import read_picture
from scenetree.scene import figures
from scenetree.scene.mask import Mask
from scenetree.scene.rendering import Rendering
from scenetree.scene.runs import LabelRuns
from scenetree.scene.tree import ROOT, Node, Tree

if TYPE_CHECKING:
    from scenetree.scene.scene import Scene

ClassColors = Callable[[Iterable[str]], Mapping[str, str]]

_TINT, _TINT_OF_A_WHOLE = 110, 20
_SIDE_PER_LINE = 700
# Names are placed on a copy of this size.
_SIDE_FOR_NAMES = 640


def photo(scene: "Scene", side: int | None = None) -> Image.Image:
    """A copy of the scene's picture, with that longer side; grey if there is none to read."""
    size = scaled(scene.shape[::-1], side or max(scene.shape))
    return read_photo(scene, max(size) / max(scene.shape)).resize(size, reducing_gap=1.5)


def read_photo(scene: "Scene", least_scale: float) -> Image.Image:
    """The picture, decoded no larger than it need be."""
    with suppress(SceneError):
        if scene.image_path is not None:
            return read_picture(scene.image_path, scene.display, least_scale=min(least_scale, 1))
        if scene.image is not None:
            return Image.fromarray(scene.image)
    return Image.new("RGB", (64, 64), "#808080")


def scaled(size: tuple[int, ...], side: int) -> tuple[int, int]:
    width, height = (max(round(length * side / max(size)), 1) for length in size)
    return width, height


def region_colors(tree: Tree, class_colors: ClassColors | None = None) -> dict[int, str]:
    """Each region's colour, by id: that of its class, or its own if it has no name.

    Without a list of classes, the earliest region of each name lends its colour to the rest.
    """
    named = [node for _, node in sorted(tree.nodes.items(), reverse=True) if node.id and node.name]
    by_name = {node.name: node.color for node in named}
    if class_colors:
        # A broken list of classes is reported where it is used for more than a picture.
        with suppress(SceneError):
            by_name |= class_colors(by_name)
    return {id: by_name.get(node.name, node.color) for id, node in tree.nodes.items()}


def draw(
    scene: "Scene",
    picture: Image.Image,
    by: str = "class",
    level: int | None = None,
    names: bool = False,
    legend: bool = False,
    hidden: bool = False,
) -> Image.Image:
    """`Scene.draw`, on a picture of any size."""
    if by not in ("class", "instance"):
        raise SceneError(f'Colours are by "class" or by "instance", not {by!r}.')
    rendering = scene.rendering
    tree, runs = rendering.tree, rendering.regions(level)
    nodes = drawn_nodes(rendering, level)
    if by == "class":
        colors = region_colors(tree, scene.class_colors)
        labels = {node.id: node.name or "unnamed" for node in nodes}
    else:
        colors = {id: node.color for id, node in tree.nodes.items()}
        labels = {node.id: f"{node.name or 'region'} {node.id}" for node in nodes}
    figure = overlay(picture, tree, runs, colors)
    for node in nodes if hidden else []:
        paint(figure, node.mask - rendering.visible(node.id), colors[node.id], striped=True)
    if names:
        write_names(figure, runs, labels)
    shown = sorted((label, colors[id]) for id, label in labels.items())
    return figures.with_legend(figure, dict(shown)) if legend else figure


def drawn_nodes(rendering: Rendering, level: int | None) -> list[Node]:
    """The regions down to a level that have pixels and a boundary, from far to near."""
    tree = rendering.tree
    nodes = (tree[id] for id in dict.fromkeys(layer.shown_as for layer in rendering.layers))
    return [
        node
        for node in nodes
        if node.id and node.mask and (level is None or len(tree.real_path(node.id)) <= level)
    ]


def overlay(
    picture: Image.Image, tree: Tree, runs: LabelRuns, by_id: Mapping[int, str]
) -> Image.Image:
    """Tint and outline the regions of ``runs`` on a picture of any size, as the editor does."""
    ids, numbers = np.unique(runs.labels, return_inverse=True)
    index = resampled(runs._replace(labels=numbers.astype(np.int32)), picture.size)
    colors = np.array([ImageColor.getrgb(by_id[id]) for id in ids.tolist()], np.uint8)
    wholes = [whole.id for id in ids[ids != ROOT].tolist() for whole in tree.ancestors(id)]
    tints = np.where(np.isin(ids, wholes), _TINT_OF_A_WHOLE, _TINT) * (ids != ROOT)
    parents = np.array([tree[id].parent if id else ROOT for id in ids.tolist()])
    shades = np.unique(colors, axis=0, return_inverse=True)[1].ravel()

    drawn, opacity = colors.take(index, axis=0), tints.astype(np.uint8).take(index)
    for other in _neighbours(index, _line_width(picture), "edge"):
        rows, columns = np.divmod(np.flatnonzero(index != other), picture.width)
        here, there = index[rows, columns], other[rows, columns]
        # A part's outline is enough to set it off from its whole.
        outline = (parents[there] != ids[here]) | (ids[here] == ROOT)
        opacity[rows[outline], columns[outline]] = 255 * (ids[here[outline]] != ROOT)
        seam = (here > there) & (shades[here] == shades[there]) & (ids[there] != ROOT)
        drawn[rows[seam], columns[seam]] = colors[here[seam]] // 3
    return Image.composite(Image.fromarray(drawn), picture, Image.fromarray(opacity))


def resampled(runs: LabelRuns, size: tuple[int, int]) -> np.ndarray:
    """The label map at a picture's (width, height)."""
    height, width = runs.shape
    if size == (width, height):
        return runs.to_array()
    rows = ((np.arange(size[1]) + 0.5) * height / size[1]).astype(np.int32)
    columns = ((np.arange(size[0]) + 0.5) * width / size[0]).astype(np.int32)
    return runs.labels[runs.starts.searchsorted(columns[:, None] * height + rows, "right").T - 1]


def paint(
    picture: Image.Image, mask: Mask, color: str, *, tint: int = 0, striped: bool = False
) -> None:
    """Outline a mask on a picture of any size, and tint it from 0 to 255, or stripe it."""
    if not mask:
        return
    scales = np.divide(picture.size[::-1], mask.shape)
    top, left, bottom, right = np.rint(mask.box * np.tile(scales, 2)).astype(int).tolist()
    size = max(right - left, 1), max(bottom - top, 1)
    inside = np.asarray(Image.fromarray(mask.crop()).resize(size, Image.Resampling.NEAREST))
    width = _line_width(picture)
    lines = ~np.logical_and.reduce(_neighbours(inside, width, "constant"))
    if striped:
        diagonals = np.arange(top + left, top + left + sum(size)) // width % 6 == 0
        lines |= np.lib.stride_tricks.sliding_window_view(diagonals, size[0])[: size[1]]
    opacity = np.where(lines, np.uint8(255), np.uint8(tint)) * inside
    picture.paste(color, (left, top), Image.fromarray(opacity))


def write_names(picture: Image.Image, runs: LabelRuns, names: Mapping[int, str]) -> None:
    """Write each name at its region's deepest point. Of names that collide, the roomiest stays."""
    from scipy import ndimage

    labels = resampled(runs, scaled(picture.size, min(_SIDE_FOR_NAMES, max(picture.size))))
    inner = np.logical_and.reduce([labels == other for other in _neighbours(labels, 1, "constant")])
    deepest_first = np.argsort(-ndimage.distance_transform_edt(inner), axis=None, kind="stable")
    ranks = np.sort(np.unique(labels.ravel()[deepest_first], return_index=True)[1])
    size, pen = figures.text_size(picture), ImageDraw.Draw(picture)
    font, zoom = figures.font(size), picture.width / labels.shape[1]
    taken: list[tuple[float, float, float]] = []
    for row, column in zip(*np.divmod(deepest_first[ranks], labels.shape[1]), strict=True):
        text = figures.fitted(names.get(labels[row, column], ""), size, picture.width / 2)
        half = font.getlength(text) / 2 + size / 6
        x = min(max((column + 0.5) * zoom, half), picture.width - half)
        y = min(max((row + 0.5) * zoom, size), picture.height - size)
        if text and not any(abs(y - b) < 1.2 * size and abs(x - a) < half + c for a, b, c in taken):
            taken.append((x, y, half))
            pen.text((x, y), text, "white", font, "mm", stroke_width=size / 7, stroke_fill="black")


def _line_width(picture: Image.Image) -> int:
    return max(1, round(max(picture.size) / _SIDE_PER_LINE))


def _neighbours(values: np.ndarray, step: int, mode: str) -> list[np.ndarray]:
    """The values ``step`` pixels above, below, left and right of each pixel."""
    padded = np.pad(values, step, mode)  # type: ignore[call-overload]
    middle, before, after = np.s_[step:-step], np.s_[: -2 * step], np.s_[2 * step :]
    sides = (before, middle), (after, middle), (middle, before), (middle, after)
    return [padded[side] for side in sides]

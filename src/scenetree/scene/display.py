"""How a scene and a region show themselves as a cell's last line."""

import base64
import io
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from html import escape
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageColor

from scenetree._support.errors import SceneError
from scenetree.images.reading import read_picture
from scenetree.scene.runs import LabelRuns, stack
from scenetree.scene.tree import Node, Tree

if TYPE_CHECKING:
    from scenetree.scene.region import Region
    from scenetree.scene.scene import Scene

_SIDE = 420
_MOST_ROWS = 24
_TINT, _TINT_OF_A_WHOLE = 110, 20

ClassColors = Callable[[Iterable[str]], Mapping[str, str]]


def thumbnail(scene: "Scene") -> Image.Image:
    """The scene's picture at display size; plain grey if there is none to read."""
    with suppress(SceneError):
        if (source := scene.image_path or scene.image) is not None:
            return shrink(read_picture(source, scene.display))
    return Image.new("RGB", _display_size(scene.shape[::-1]), "#808080")


def shrink(picture: Image.Image) -> Image.Image:
    return picture.resize(_display_size(picture.size), reducing_gap=1.5)


def _display_size(size: tuple[int, ...]) -> tuple[int, int]:
    width, height = (max(round(side * _SIDE / max(size)), 1) for side in size)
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


def overlay(
    picture: Image.Image, tree: Tree, runs: LabelRuns, class_colors: ClassColors | None = None
) -> Image.Image:
    """Tint and outline the regions of ``runs`` on a picture of any size, as the editor does."""
    height, width = tree.shape
    rows = ((np.arange(picture.height) + 0.5) * height / picture.height).astype(np.int32)
    columns = ((np.arange(picture.width) + 0.5) * width / picture.width).astype(np.int32)
    run = runs.starts.searchsorted(columns[:, None] * height + rows, side="right").T - 1
    ids, index = np.unique(runs.labels[run], return_inverse=True)
    by_id = region_colors(tree, class_colors)
    colors = np.array([ImageColor.getrgb(by_id[id]) for id in ids.tolist()], np.uint8)
    wholes = [whole.id for id in ids[ids != 0].tolist() for whole in tree.ancestors(id)]
    tints = np.where(np.isin(ids, wholes), _TINT_OF_A_WHOLE, _TINT)
    parents = np.array([tree[id].parent if id else 0 for id in ids.tolist()])
    shades = np.unique(colors, axis=0, return_inverse=True)[1].ravel()

    padded = np.pad(index, 1, mode="edge")
    outline, seam = np.zeros((2, *index.shape), bool)
    for other in (padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:]):
        # A part's outline is enough to set it off from its whole.
        outline |= (index != other) & (parents[other] != ids[index])
        seam |= (index > other) & (shades[index] == shades[other]) & (ids[other] != 0)
    drawn = colors[index]
    drawn[seam] //= 3
    opacity = np.where(outline, 255, tints[index]) * (ids[index] != 0)
    mask = Image.fromarray(opacity.astype(np.uint8))
    return Image.composite(Image.fromarray(drawn), picture, mask)


def jpeg(picture: Image.Image) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=85, subsampling=0)
    return buffer.getvalue()


def summary(scene: "Scene") -> str:
    count = len(scene.tree.nodes) - 1
    words = [
        scene.name,
        f"{scene.shape[1]} × {scene.shape[0]}",
        f"{count:,} region{'' if count == 1 else 's'}",
        "done" if scene.done else "",
        f"NOT OPENED: {reason}" if (reason := scene.history.read_only_reason) else "",
    ]
    return ", ".join(filter(None, words))


def scene_text(scene: "Scene") -> str:
    tree = scene.rendering.tree
    lines = ["  " * (1 + _nesting(tree, node)) + _row(tree, node) for node in _first_rows(tree)]
    return "\n".join([f"<Scene {summary(scene)}>", *lines, *_left_out(tree)])


def scene_html(scene: "Scene") -> str:
    tree = scene.rendering.tree
    colors = region_colors(tree, scene.class_colors)
    rows = [
        f'<div style="padding-left:{1.2 * _nesting(tree, node):.1f}em">'
        f'<span style="color:{colors[node.id]}">■</span> {escape(_row(tree, node))}</div>'
        for node in _first_rows(tree)
    ]
    picture = overlay(thumbnail(scene), tree, scene.rendering.regions(), scene.class_colors)
    return _card(picture, summary(scene), "".join(rows + _left_out(tree)))


def region_html(region: "Region") -> str:
    tree = region.scene.rendering.tree
    runs = stack([region.extent], tree.shape).relabel(np.array([0, region.id]))
    facts = {
        "id": region.id,
        "part of": region.parent.name if region.parent else "",
        "parts": ", ".join(child.name for child in region.children[:_MOST_ROWS]),
        "pixels": f"{region.extent.area:,}, of which {region.visible_extent.area:,} are seen",
    }
    rows = [
        f"<div>{escape(f'{key}: {value}')}</div>"
        for key, value in [*facts.items(), *region.attributes.items()]
        if value != ""
    ]
    picture = overlay(thumbnail(region.scene), tree, runs, region.scene.class_colors)
    return _card(picture, _row(tree, tree[region.id]), "".join(rows))


def _card(picture: Image.Image, title: str, body: str) -> str:
    source = base64.b64encode(jpeg(picture)).decode()
    # The two classes keep MathJax from reading dollar signs in names.
    return (
        '<div class="tex2jax_ignore mathjax_ignore" '
        'style="display:flex;flex-wrap:wrap;gap:1em;align-items:flex-start">'
        f'<img alt="{escape(title)}" style="border-radius:4px" '
        f'src="data:image/jpeg;base64,{source}">'
        f"<div><b>{escape(title)}</b>{body}</div></div>"
    )


def _first_rows(tree: Tree) -> list[Node]:
    return list(islice(tree.descendants(), _MOST_ROWS))


def _left_out(tree: Tree) -> list[str]:
    more = len(tree.nodes) - 1 - _MOST_ROWS
    return [f"  … and {more:,} more"] if more > 0 else []


def _nesting(tree: Tree, node: Node) -> int:
    return sum(1 for _ in tree.ancestors(node.id))


def _row(tree: Tree, node: Node) -> str:
    notes = ["virtual"] if node.virtual else []
    if node.link is not None:
        notes.append(f"in front of {tree[node.link].title}")
    return (node.name or f"region {node.id}") + (f" ({', '.join(notes)})" if notes else "")

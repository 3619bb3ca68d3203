"""How a scene and a region show themselves as a cell's last line."""

import base64
import io
from html import escape
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from scenetree.scene import drawing
from scenetree.scene.drawing import ClassColors
from scenetree.scene.runs import LabelRuns, stack
from scenetree.scene.tree import Node, Tree

if TYPE_CHECKING:
    from scenetree.scene.region import Region
    from scenetree.scene.scene import Scene

_SIDE = 420
_MOST_ROWS = 24


def thumbnail(scene: "Scene") -> Image.Image:
    """The scene's picture at display size; plain grey if there is none to read."""
    return drawing.photo(scene, _SIDE)


def shrink(picture: Image.Image) -> Image.Image:
    return picture.resize(drawing.scaled(picture.size, _SIDE), reducing_gap=1.5)


def overlay(
    picture: Image.Image, tree: Tree, runs: LabelRuns, class_colors: ClassColors | None
) -> Image.Image:
    """Some regions on a picture, in their classes' colours."""
    return drawing.overlay(picture, tree, runs, drawing.region_colors(tree, class_colors))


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
    colors = drawing.region_colors(tree, scene.class_colors)
    rows = [
        f'<div style="padding-left:{1.2 * _nesting(tree, node):.1f}em">'
        f'<span style="color:{colors[node.id]}">■</span> {escape(_row(tree, node))}</div>'
        for node in _first_rows(tree)
    ]
    return card(
        drawing.draw(scene, thumbnail(scene)), summary(scene), "".join(rows + _left_out(tree))
    )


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
    return card(picture, _row(tree, tree[region.id]), "".join(rows))


def card(picture: Image.Image, title: str, body: str) -> str:
    """A picture beside a title and some HTML."""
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

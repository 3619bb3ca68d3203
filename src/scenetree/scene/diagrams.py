"""A scene's structure as a picture: its tree, and its layers peeled from near to far."""

from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image, ImageDraw

from scenetree._support.errors import LimitError
from scenetree.scene import drawing, figures
from scenetree.scene.crops import crops
from scenetree.scene.layers import layers_of
from scenetree.scene.runs import stack
from scenetree.scene.tree import ROOT

if TYPE_CHECKING:
    from scenetree.scene.scene import Scene

_MOST_IN_A_TREE = 2000
_TILE, _GAP, _BRANCH = 96, 8, 40
_ROW = _TILE + 30
_LEAVES_IN_A_ROW = 8

_MOST_LAYERS = 12
_LAYER_SIDE = 480
_PEELED, _UNSEEN = "#ffffff", "#c8c8c8"


def draw_tree(scene: "Scene", level: int | None) -> Image.Image:
    """Each whole stands left of its parts. Parts without parts of their own share a frame."""
    scene = scene.copy()
    tree = scene.tree
    scene.rendering.regions(level)  # Refuses a bad level.
    shown = {node.id for node in tree.descendants() if not level or scene[node.id].level <= level}
    if len(shown) > _MOST_IN_A_TREE:
        raise LimitError(
            f"A picture of a tree holds {_MOST_IN_A_TREE:,} regions, and this has {len(shown):,}. "
            "Give a level."
        )
    parts = {id: [part for part in tree[id].children if part in shown] for id in (ROOT, *shown)}
    corners: dict[int, tuple[int, int]] = {}
    branches: list[tuple[int, list[int]]] = []
    waiting, y = [([ROOT], _GAP)], _GAP
    while waiting:
        row, x = waiting.pop()
        corners |= {id: (x + place * (_TILE + _GAP), y) for place, id in enumerate(row)}
        rows: list[list[int]] = []
        for has_parts, group in groupby(parts[row[0]], lambda id: bool(parts[id])):
            ids, length = list(group), 1 if has_parts else _LEAVES_IN_A_ROW
            rows += [ids[first : first + length] for first in range(0, len(ids), length)]
        branches += [(row[0], each) for each in rows]
        waiting += [(each, x + _TILE + _BRANCH) for each in reversed(rows)]
        y += 0 if rows else _ROW

    width = max(x for x, _ in corners.values()) + _TILE + _GAP
    figure = Image.new("RGB", (width, y), figures.PAPER)
    pen = ImageDraw.Draw(figure)
    for whole, row in branches:
        part = row[0]
        (x, y), (end_x, end_y) = (np.add(corners[id], _TILE // 2).tolist() for id in (whole, part))
        fork = x + (_TILE + _BRANCH) // 2
        pen.line([(x, y), (fork, y), (fork, end_y), (end_x, end_y)], figures.MUTED, 2)
        if len(row) > 1:
            (left, top), (right, _) = corners[part], corners[row[-1]]
            frame = left - 4, top - 4, right + _TILE + 3, top + _ROW - 10
            pen.rounded_rectangle(frame, 5, figures.PAPER, figures.MUTED)
    tiles = crops(scene, sorted(shown), drawing.region_colors(tree, scene.class_colors), _TILE)
    tiles[ROOT] = Image.new("RGB", (_TILE, _TILE), figures.PAPER)
    whole_photo = drawing.photo(scene, _TILE)
    tiles[ROOT].paste(
        whole_photo, ((_TILE - whole_photo.width) // 2, (_TILE - whole_photo.height) // 2)
    )
    for id, corner in corners.items():
        name = (tree[id].name or "unnamed") if id else scene.name or "scene"
        figure.paste(figures.captioned(tiles[id], name), corner)
    return figure


def draw_layers(scene: "Scene", level: int | None) -> Image.Image:
    """Each panel lacks the regions that nothing covered in the one before."""
    rendering, picture = scene.rendering, drawing.photo(scene, _LAYER_SIDE)
    tree = rendering.tree
    seen = drawing.resampled(rendering.regions(level), picture.size)
    colors = drawing.region_colors(tree, scene.class_colors)
    nodes = drawing.drawn_nodes(rendering, level)[::-1]
    layers = np.minimum(layers_of([node.mask for node in nodes]), _MOST_LAYERS - 1).tolist()
    panels = []
    for layer in range(max(layers, default=0) + 1):
        left = [node for node, at in zip(nodes, layers, strict=True) if at >= layer][::-1]
        front = [node for node, at in zip(nodes, layers, strict=True) if at == layer]
        runs = stack([node.mask for node in left], tree.shape)
        runs = runs.relabel(np.array([ROOT, *(node.id for node in left)]))
        now = drawing.resampled(runs, picture.size)
        # The photo cannot show what was hidden.
        panel = picture.copy()
        panel.paste(_UNSEEN, mask=Image.fromarray(now != seen))
        panel.paste(_PEELED, mask=Image.fromarray((now != seen) & (now == ROOT)))
        in_front = np.isin(runs.labels, [node.id for node in front])
        runs = runs._replace(labels=runs.labels * in_front)
        panel = drawing.overlay(panel, tree, runs, colors)
        names = dict.fromkeys(node.name or "unnamed" for node in front)
        panels.append(figures.captioned(panel, f"Layer {layer + 1}", ", ".join(names), size=13))
    return figures.sheet(panels, 2 if len(panels) == 4 else 3)

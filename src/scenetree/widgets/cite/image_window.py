"""The image with its labelled segments, at any level."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from PIL import Image, ImageColor
from scipy import ndimage
from skimage.segmentation import find_boundaries

from scenetree.cite.engine.nodes import SceneNode, VisualNode
from scenetree.cite.knowledge.taxonomy import UNKNOWN
from scenetree.scene import Mask
from scenetree.scene.runs import stack
from scenetree.widgets.cite.selection import Selection
from scenetree.widgets.cite.surface import (
    ACCENT,
    DENSITY,
    PILL_HEIGHT,
    Pill,
    Surface,
    concept_color,
)

_SIDE = 440
_ANCHOR_STEP = 4
_CELL = _ANCHOR_STEP / DENSITY
_SMALL = 0.02


class ImageWindow(Surface):
    def __init__(self, selection: Selection) -> None:
        super().__init__("image", self.click)
        self.selection, self.result = selection, selection.result
        self.level = 0
        """1 shows the objects, 2 their parts, and so on; 0 shows the leaves."""
        height, width = self.result.picture.shape
        zoom = _SIDE / max(height, width)
        self.size = (max(round(width * zoom), 1), max(round(height * zoom), 1))
        self._dense = (DENSITY * self.size[0], DENSITY * self.size[1])
        self._photo = np.asarray(Image.fromarray(self.result.picture.pixels).resize(self._dense))
        self.shown: list[SceneNode | VisualNode] = []
        self.pills: dict[SceneNode | VisualNode, Pill] = {}
        self.anchors: dict[SceneNode | VisualNode, tuple[float, float]] = {}
        self._labels = np.zeros(self._dense[::-1], np.int32)

    def depth(self) -> int:
        def below(nodes: Iterable[SceneNode]) -> int:
            return max((1 + below(node.members) for node in nodes), default=0)

        return below(self.result.objects)

    def _at_level(self, nodes: Iterable[SceneNode], level: int) -> Iterator[SceneNode]:
        for node in nodes:
            if node.members and level != self.level:
                yield from self._at_level(node.members, level + 1)
            else:
                yield node

    def _resized(self, masks: list[Mask]) -> np.ndarray:
        labels = Image.fromarray(stack(masks, self.result.picture.shape).to_array())
        return np.asarray(labels.resize(self._dense, Image.Resampling.NEAREST))

    def click(self, x: float, y: float) -> None:
        row, column = np.clip((DENSITY * y, DENSITY * x), 0, np.subtract(self._labels.shape, 1))
        number = self._labels[int(row), int(column)]
        on_label = (item for item, pill in self.pills.items() if pill.holds(x, y))
        self.selection.pick(next(on_label, self.shown[number - 1] if number else None))

    def paint(self) -> None:
        graphs, canvas = self.result.state.graphs, self.canvas
        unmirrored = [r for r in graphs.regions() if not r.members and r not in graphs.elements]
        self.shown = [*self._at_level(self.result.objects, 1), *unmirrored]
        self._labels = self._resized([each.outline.mask for each in self.shown])
        edges = find_boundaries(self._labels)
        overlay = np.zeros((*edges.shape, 4), np.uint8)
        overlay[edges] = (255, 255, 255, 230)
        if regions := self.selection.regions:
            chosen = self._resized([region.outline.mask for region in regions]) > 0
            overlay[~chosen & ~edges] = (0, 0, 0, 70)
            rim = ndimage.maximum_filter(find_boundaries(chosen), 3)
            overlay[rim] = (*ImageColor.getrgb(ACCENT), 255)
        canvas.save()
        canvas.reset_transform()
        canvas.put_image_data(self._photo)
        canvas.put_image_data(overlay)
        canvas.restore()
        self._place_labels()
        for item, pill in self.pills.items():
            x, y = self.anchors[item]
            canvas.stroke_style = canvas.fill_style = pill.color
            end = np.clip(x, pill.x + PILL_HEIGHT / 2, pill.x + pill.width - PILL_HEIGHT / 2)
            canvas.stroke_line(x, y, float(end), pill.y + PILL_HEIGHT / 2)
            canvas.fill_circle(x, y, 2)
        for item, pill in self.pills.items():
            pill.draw(canvas, selected=item in self.selection.items)

    def _place_labels(self) -> None:
        """Each label goes by the deepest point of its region, unless others leave no room."""
        labels = self._labels[::_ANCHOR_STEP, ::_ANCHOR_STEP]
        depth = ndimage.distance_transform_cdt(np.pad(~find_boundaries(labels), 1))[1:-1, 1:-1]
        numbers = np.unique(labels[labels > 0]).tolist()
        anchors = ndimage.maximum_position(depth, labels, numbers) if numbers else []
        wanted = [(self.shown[number - 1], at) for number, at in zip(numbers, anchors, strict=True)]
        wanted.sort(key=lambda each: (each[0] not in self.selection.items, -each[0].outline.area))
        self.pills, self.anchors = {}, {}
        small = np.bincount(labels.ravel())[labels] < _SMALL * labels.size
        for item, (row, column) in wanted:
            if isinstance(item, SceneNode) and (item.hypotheses or item.given):
                pill = Pill(self.result.label(item), concept_color(item.best.concept))
            else:
                pill = Pill(str(item.id), concept_color(UNKNOWN))
            self.anchors[item] = x, y = column * _CELL, row * _CELL
            # A label would hide a small region, so it stands beside one.
            spots = [(-pill.width / 2, 0)] * bool(depth[row, column] * _CELL > PILL_HEIGHT)
            spots += [
                (side, down) for down in (0, -19, 19, -38, 38) for side in (16, -16 - pill.width)
            ]
            places = [self._moved(pill, x + across, y + down) for across, down in spots]
            free = [each for each in places if not any(map(each.overlaps, self.pills.values()))]
            # Nor should it hide another, which could then not be clicked.
            others = small & (labels != labels[row, column])
            if free:
                self.pills[item] = min(free, key=partial(_covered, others))

    def _moved(self, pill: Pill, x: float, y: float) -> Pill:
        """The label with the middle of its left end at a point, or as near as the frame allows."""
        x = float(np.clip(x, 1, self.size[0] - pill.width - 1))
        y = float(np.clip(y - PILL_HEIGHT // 2, 1, self.size[1] - PILL_HEIGHT - 1))
        return replace(pill, x=x, y=y)


def _covered(cells: np.ndarray, pill: Pill) -> int:
    corners = (pill.y, pill.x, pill.y + PILL_HEIGHT, pill.x + pill.width)
    top, left, bottom, right = (max(int(each / _CELL), 0) for each in corners)
    return int(np.count_nonzero(cells[top:bottom, left:right]))

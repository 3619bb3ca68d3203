"""Paints figures made of named parts, and keeps their exact masks."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from scenetree.scene import Mask, Region, Scene

SIDE = 512
Color = tuple[int, int, int]


def box(left: float, top: float, right: float, bottom: float) -> np.ndarray:
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)], float)


def oval(x: float, y: float, across: float, down: float | None = None) -> np.ndarray:
    turn = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    return np.column_stack((x + across * np.cos(turn), y + (down or across) * np.sin(turn)))


def polygon(*coordinates: float) -> np.ndarray:
    return np.reshape(coordinates, (-1, 2)).astype(float)


@dataclass(frozen=True)
class Part:
    """A surface: polygons in a frame about 2 wide, with y pointing down.

    ``texture`` is how far its brightness wanders, in blotches ``grain`` pixels across, and
    ``ragged`` how far its outline does.
    """

    name: str
    color: Color
    polygons: Sequence[np.ndarray]
    texture: float = 0.02
    grain: float = 4
    ragged: float = 0.0


@dataclass(frozen=True)
class Figure:
    """An object: its parts from far to near, and the usual pixels to a unit of their frame.

    An object of one part has no parts in the scene.
    """

    name: str
    scale: float
    parts: Sequence[Part]


@dataclass
class Drawn:
    """A region of the ground truth."""

    name: str
    mask: Mask
    parts: list["Drawn"] = field(default_factory=list)
    surface: Part | None = None

    def leaves(self) -> list["Drawn"]:
        return [leaf for part in self.parts for leaf in part.leaves()] or [self]


def whole(name: str, parts: list[Drawn]) -> Drawn:
    return Drawn(name, Mask.union((part.mask for part in parts), parts[0].mask.shape), parts)


class Sketch:
    """A picture being composed, from far to near."""

    def __init__(self, random: np.random.Generator, shape: tuple[int, int] = (SIDE, SIDE)) -> None:
        self.random = random
        self.shape = shape
        self.things: list[Drawn] = []
        self.backdrops: list[Drawn] = []

    def backdrop(self, part: Part) -> None:
        """Add ground or sky, whose polygons are in pixels."""
        self.backdrops.append(Drawn(part.name, self._fill(part.polygons), surface=part))

    def pose(self, figure: Figure, x: float, y: float, turn: float = 0, zoom: float = 1) -> Drawn:
        """One instance of a figure, with its own size and proportions; not yet in the picture."""
        random = self.random
        stretch = figure.scale * zoom * random.uniform(0.85, 1.15) * random.uniform(0.93, 1.07, 2)
        stretch[0] *= random.choice((-1, 1))
        cosine, sine = np.cos(np.radians(turn)), np.sin(np.radians(turn))
        frame = np.diag(stretch) @ np.array([[cosine, sine], [-sine, cosine]])
        parts = []
        for part in figure.parts:
            outlines = [
                (points + random.normal(0, part.ragged, points.shape)) @ frame + (x, y)
                for points in part.polygons
            ]
            parts.append(Drawn(part.name, self._fill(outlines), surface=part))
        if len(parts) == 1:
            return Drawn(figure.name, parts[0].mask, surface=parts[0].surface)
        return whole(figure.name, parts)

    def admits(self, thing: Drawn, hidden: float) -> bool:
        """Whether it is in the frame, and would hide at most that share of any earlier part."""
        top, left, bottom, right = thing.mask.box
        if min(top, left, self.shape[0] - bottom, self.shape[1] - right) < 3:
            return False
        cover = thing.mask
        for earlier in reversed(self.things):
            if earlier.mask & thing.mask:
                for leaf in earlier.leaves():
                    nearer = earlier.leaves()[earlier.leaves().index(leaf) + 1 :]
                    own = leaf.mask - Mask.union((part.mask for part in nearer), self.shape)
                    if own.shared_area(cover) > hidden * own.area:
                        return False
            cover = cover | earlier.mask
        return True

    def scatter(
        self, figure: Figure, rows: tuple[float, float], turn: float = 0, hidden: float = 0.25
    ) -> None:
        """Add a figure at a random place between two rows, if there is room."""
        for _ in range(30):
            x, y = self.random.uniform(30, self.shape[1] - 30), self.random.uniform(*rows)
            thing = self.pose(figure, x, y, self.random.uniform(-turn, turn))
            if self.admits(thing, hidden):
                self.things.append(thing)
                return

    def scene(self, name: str, *, label_backdrops: bool = True) -> Scene:
        """Paint the picture under uneven light, with blur and noise, and annotate it."""
        random = self.random
        pixels = np.zeros((*self.shape, 3), np.float32)
        for backdrop in self.backdrops:
            self._paint(pixels, backdrop)
        for thing in self.things:
            _shade_around(pixels, thing.mask)
            for leaf in thing.leaves():
                self._paint(pixels, leaf)
        rows, columns = (np.linspace(-1, 1, side, dtype=np.float32) for side in self.shape)
        slope = random.uniform(-0.04, 0.04, 2)
        light = random.uniform(0.86, 1.1) * (1 + slope[0] * rows[:, None] + slope[1] * columns)
        pixels *= light[..., None] * random.normal(1, 0.012, 3)
        pixels = ndimage.gaussian_filter(pixels, (0.5, 0.5, 0))
        pixels += random.standard_normal(pixels.shape, np.float32) * random.uniform(2, 5)
        scene = Scene(pixels.clip(0, 255).astype(np.uint8), name=name)
        for thing in self.backdrops * label_backdrops + self.things:
            _annotate(scene, thing, None)
        return scene

    def _fill(self, polygons: Sequence[np.ndarray]) -> Mask:
        corners = np.concatenate(polygons)
        left, top = np.floor(corners.min(axis=0)).astype(int)
        width, height = np.ceil(corners.max(axis=0)).astype(int) - (left, top) + 1
        sheet = Image.new("1", (width, height))
        for points in polygons:
            ImageDraw.Draw(sheet).polygon((points - (left, top)).ravel().tolist(), fill=1)
        return Mask.from_crop(np.asarray(sheet), (top, left), self.shape)

    def _paint(self, pixels: np.ndarray, leaf: Drawn) -> None:
        if not leaf.mask or (surface := leaf.surface) is None:
            return
        top, left, bottom, right = leaf.mask.box
        size = (right - left, bottom - top)
        coarse = [int(side / surface.grain) + 2 for side in size[::-1]]
        blotches = Image.fromarray(self.random.uniform(-1.7, 1.7, coarse).astype(np.float32))
        shade = np.asarray(blotches.resize(size, Image.Resampling.BICUBIC))
        shade = 1 + surface.texture * self.random.uniform(0.8, 1.2) * shade
        color = surface.color * self.random.normal(1, 0.015, 3) * self.random.normal(1, 0.025)
        painted = shade[..., None] * color.astype(np.float32)
        np.copyto(pixels[top:bottom, left:right], painted, where=leaf.mask.crop()[..., None])


def _shade_around(pixels: np.ndarray, mask: Mask) -> None:
    """A contact shadow, without which an object would vanish against another of its kind."""
    top, left, bottom, right = mask.box
    shadow = ndimage.binary_dilation(np.pad(mask.crop(), 2), iterations=2)
    pixels[top - 2 : bottom + 2, left - 2 : right + 2][shadow] *= 0.7


def _annotate(scene: Scene, thing: Drawn, parent: Region | None) -> None:
    region = scene.add(thing.name, thing.mask, parent=parent)
    for part in thing.parts:
        _annotate(scene, part, region)

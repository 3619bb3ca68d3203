"""What a writer is given: the regions and masks of one scene that an export asked for."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from scenetree.formats import bulk
from scenetree.formats.report import Report
from scenetree.scene import Mask, Scene, SceneError
from scenetree.scene.runs import LabelRuns
from scenetree.scene.tree import ROOT, Node
from scenetree.scene.values import as_name, default_color

if TYPE_CHECKING:
    from scenetree.formats.reading.class_tables import ListedClass


def as_classes(classes: Iterable[str]) -> list[str]:
    if isinstance(classes, Iterable) and not isinstance(classes, str):
        names = list(classes)
        if all(isinstance(name, str) for name in names):
            return list(map(as_name, names))
    raise SceneError(f"classes is a list of names, such as ['car'], not {classes!r:.60}.")


def is_crowd(node: Node) -> bool:
    return node.attributes.get("crowd") is True


@dataclass(frozen=True)
class Options:
    """The choices of an export that every writer obeys; see `scenetree.formats.write`.

    `classes` has a name for each number from 1. `listed` has their colours and COCO ids.
    `unnamed` keeps regions without a name, for formats that have no classes.
    """

    classes: tuple[str, ...]
    masks: Literal["visible", "full"] = "visible"
    level: int | None = None
    polygons: bool = False
    crowds: Literal["objects", "omit"] | None = None
    listed: tuple["ListedClass", ...] = ()
    unnamed: bool = False

    @cached_property
    def numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.classes, 1)}

    @cached_property
    def colors(self) -> dict[str, str]:
        known = {each.name: each.color for each in self.listed}
        return {name: known.get(name) or default_color(n) for name, n in self.numbers.items()}

    @cached_property
    def coco_ids(self) -> dict[int, int]:
        """By number, the id that each class came with, or else one that no other class has."""
        owners = {c.coco_id: c.name for c in reversed(self.listed) if c.coco_id is not None}
        kept = {name: id for id, name in owners.items()}
        fresh = count(max([len(self.classes), *owners]) + 1)
        return {
            number: kept[name] if name in kept else next(fresh) if number in owners else number
            for name, number in self.numbers.items()
        }


class Instance(NamedTuple):
    """An exported region. Class numbers count from 1."""

    node: Node
    number: int
    mask: Mask


@dataclass
class Encoded:
    """One image's files, in the order of its `paths`, and its entries for those that list all."""

    files: list[bytes] = field(default_factory=list)
    entries: list[str] = field(default_factory=list)


class ImageEntries(NamedTuple):
    """An image's id within its subset, and the `entries` that were encoded for it."""

    id: int
    entries: list[str]


# The images of each subset. Without a split, the one subset is "".
Entries = dict[str, list[ImageEntries]]


class RegionSelection:
    """One scene as an export sees it."""

    def __init__(
        self, scene: Scene, name: str, subset: str, options: Options, report: Report
    ) -> None:
        self.scene, self.name, self.subset = scene, name, subset
        self.options, self.report = options, report
        self.rendering = scene.rendering
        self.tree = self.rendering.tree

    @property
    def stem(self) -> str:
        return stem_of(self.name)

    @cached_property
    def instances(self) -> list[Instance]:
        """The regions to write, from far to near. Each has pixels."""
        tree, options, lose = self.tree, self.options, self.report.lose
        layers = self.rendering.layers
        visible = bulk.visible_extents(tree, layers) if options.masks == "visible" else None
        instances = []
        for id, shown_as in layers:
            node = tree.nodes[id]
            if id != shown_as:
                continue
            mask = node.mask if visible is None else visible[id]
            number = options.numbers.get(node.name) or options.numbers.get(node.name.strip(), 0)
            if options.level and len(tree.real_path(id)) > options.level:
                lose("parts below the chosen level left out")
            elif not number and node.name.strip():
                lose("regions of other classes left out")
            elif not number and not options.unnamed:
                lose("regions without a name left out")
            elif options.crowds == "omit" and is_crowd(node):
                lose("crowds left out")
            elif not mask:
                lose("empty or wholly hidden regions left out")
            else:
                instances.append(Instance(node, number, mask))
        bulk.measure([mask for each in instances for mask in (each.mask, each.node.mask)])
        return instances

    def writes_as_crowd(self, node: Node) -> bool:
        return self.options.crowds is None and is_crowd(node)

    def screen(self) -> LabelRuns:
        """Each pixel's place in `instances`, from 1. A part left out shows as its whole."""
        places = {ROOT: 0} | {each.node.id: place for place, each in enumerate(self.instances, 1)}
        shown = [
            next(places[id] for id in [*self.tree.real_path(shown_as)[::-1], ROOT] if id in places)
            for _, shown_as in self.rendering.layers
        ]
        return self.rendering.depths.relabel(np.array([0, *shown], np.int32))

    def count_shown(self, shown: int) -> None:
        """Note how many instances have pixels of their own in `screen`."""
        self.report.regions += shown
        self.report.lose("wholes covered by their parts left out", len(self.instances) - shown)

    def count_losses(self, holds: frozenset[str]) -> None:
        """Count what the scene has that a format which `holds` only these cannot carry."""
        if "tree" in holds:
            return
        lose, nodes = self.report.lose, self.tree.nodes.values()
        lose("virtual regions left out", sum(node.virtual for node in nodes))
        lose("virtual links left out", sum(node.link is not None for node in nodes))
        written = [instance.node for instance in self.instances]
        lose("part relations left out", sum(node.parent != ROOT for node in written))
        if "attributes" not in holds:
            lose("regions' attributes left out", sum(bool(node.attributes) for node in written))
        lose(
            "regions whose hidden pixels were left out",
            sum(mask.area < node.mask.area for node, _, mask in self.instances),
        )
        if "order" not in holds and self.options.masks == "full":
            visible = bulk.visible_extents(self.tree, self.rendering.layers)
            lose(
                "occluded regions whose order was left out",
                sum(visible[node.id] != node.mask for node in written),
            )


def stem_of(name: str) -> str:
    """A relative path without its suffix."""
    stem, dot, suffix = name.rpartition(".")
    return stem if dot and "/" not in suffix else name


def within(subset: str, name: str) -> str:
    return f"{subset}/{name}" if subset else name


def training_photo_path(name: str, subset: str) -> str:
    """Where training code looks for photos. Without a split, all are for training."""
    return f"images/{subset or 'train'}/{name}"

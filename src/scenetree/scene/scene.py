"""The scene: an image and its tree of regions."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from os import PathLike
from pathlib import Path
from types import EllipsisType
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageOps

from scenetree._support.errors import SceneError
from scenetree._support.limits import check_size
from scenetree.images.display import Display, display_near
from scenetree.images.reading import ImageSource, image_shape, read_values, shared_image
from scenetree.scene import edits, label_maps, native, review, shaping
from scenetree.scene.history import Change, History, Listener
from scenetree.scene.mask import Mask, Shape, as_mask
from scenetree.scene.order import Layer
from scenetree.scene.region import Region
from scenetree.scene.rendering import Rendering
from scenetree.scene.review import ReviewState, Verdict
from scenetree.scene.tree import ROOT, Tree
from scenetree.scene.values import Color, as_attributes, as_color, as_name

if TYPE_CHECKING:
    import networkx
    import pandas

    from scenetree.scene.drawing import ClassColors
    from scenetree.scene.properties import Property

Pixels = Mask | ArrayLike
RegionOrId = Region | int
Regions = RegionOrId | Iterable[RegionOrId]

_BESIDE_THE_TREE = ("name", "image_path", "annotation_path", "_values", "_display")


class Scene:
    """Overlapping regions in a tree: parts inside wholes, siblings in occlusion order.

    Each edit is one undo step. One that would break a rule raises and changes nothing.

    Parameters
    ----------
    image : array, PIL image or path, optional
        A path is read when its pixels are first needed.
    shape : (height, width), optional
        The size of a scene that has no image. With a path, the file is not opened yet.
    name : str, optional
        Defaults to the image's file name.

    Examples
    --------
    >>> scene = Scene(shape=(1, 3))
    >>> car = scene.add("car", [[1, 1, 0]])
    >>> wheel = scene.add("wheel", [[0, 1, 0]], parent=car)
    >>> scene.render().tolist(), scene.render(level=1).tolist()
    ([[1, 2, 0]], [[1, 1, 0]])
    """

    def __init__(
        self,
        image: ImageSource | None = None,
        *,
        shape: tuple[int, ...] | None = None,
        name: str | None = None,
    ) -> None:
        self.image_path: Path | None = None
        self.annotation_path: Path | None = None
        # What each file held when this scene last read or wrote it.
        self.files_seen: dict[Path, native.Document] = {}
        self.class_colors: ClassColors | None = None
        self._values: np.ndarray | None = None
        self._display: Display | None = None
        self._image: np.ndarray | None = None
        self._image_display = Display()
        size = None if shape is None else check_size(shape)
        if isinstance(image, str | PathLike):
            self.image_path = Path(image).expanduser().absolute()
            size = size or image_shape(self.image_path)
        elif image is not None:
            self._image = shared_image(image)
            self._values = _values_of(image, self._image)
            size = size or check_size(self._image.shape[:2])
        if size is None:
            raise SceneError("A scene needs an image or a shape.")
        self.tree = Tree(size)
        if self._image is not None:
            self._fitting(self._image)
        self.history = History(self)
        self._regions: dict[int, Region] = {}
        self.name = str(name or (self.image_path.name if self.image_path else ""))
        self._rendered: tuple[int, Rendering] | None = None

    @staticmethod
    def from_labels(
        labels: ArrayLike,
        image: ImageSource | None = None,
        *,
        names: str | Mapping[int, str] | Sequence[str] = "object",
    ) -> "Scene":
        """Make a region of each value in a label image, with that value as its id.

        Parameters
        ----------
        labels : (H, W) array of whole numbers
            0 is the background.
        image : array, PIL image or path, optional
        names : str, dict or list
            One name for all, a name for each value, or the names of 1, 2, 3 and so on.

        Examples
        --------
        >>> Scene.from_labels([[0, 7, 7, 2]], names="cell").to_labels().tolist()
        [[0, 7, 7, 2]]
        """
        tree = label_maps.tree_of(labels, names)
        scene = Scene(shape=tree.shape) if image is None else Scene(image)
        if scene.shape != tree.shape:
            raise SceneError(
                f"The labels have shape {tree.shape}, but the image has {scene.shape}."
            )
        scene.adopt(tree)
        return scene

    @property
    def shape(self) -> Shape:
        """The image's (height, width)."""
        return self.tree.shape

    @property
    def image(self) -> np.ndarray | None:
        """The picture as it is shown, as read-only (H, W, 3) uint8; None if the scene has none."""
        if (source := self.image_path or self._values) is None:
            return self._image
        if (display := self.display) != self._image_display or self._image is None:
            self._image = self._fitting(shared_image(source, display))
            self._image_display = display
        return self._image

    @property
    def stored_values(self) -> np.ndarray | None:
        """The picture's own values, for measuring: (H, W) or (H, W, channels), of its own type.

        A file is read each time. None if the scene has no picture.
        """
        return self._fitting(read_values(self.image_path)) if self.image_path else self._values

    @property
    def display(self) -> Display:
        """Brightness, contrast and channels. They are the folder's, until you set others here."""
        place = self.annotation_path or self.image_path
        return self._display or (display_near(place) if place else Display())

    @display.setter
    def display(self, display: Display | None) -> None:
        if not isinstance(display, Display | None):
            raise SceneError(f"Give a Display, or None for the folder's; not {display!r}.")
        self._display = display

    def _fitting(self, pixels: np.ndarray) -> np.ndarray:
        if pixels.shape[:2] != self.shape:
            raise SceneError(
                f"{self.image_path.name if self.image_path else 'The image'} is "
                f"{pixels.shape[1]} × {pixels.shape[0]} pixels, "
                f"but its scene is {self.shape[1]} × {self.shape[0]}."
            )
        return _frozen(pixels)

    @property
    def regions(self) -> list[Region]:
        """Every region: each whole before its parts, siblings nearest first."""
        with self.history.lock:
            return [self[node.id] for node in self.tree.descendants()]

    @property
    def children(self) -> list[Region]:
        """The regions of the top level, nearest first."""
        with self.history.lock:
            return [self[id] for id in self.tree[ROOT].children]

    def __getitem__(self, id: RegionOrId) -> Region:
        id = self._id(id)
        if id not in self._regions:
            self._regions.setdefault(id, Region(self, id))
        return self._regions[id]

    def __contains__(self, region: object) -> bool:
        if isinstance(region, Region):
            return region.scene is self and region.id in self.tree.nodes
        return isinstance(region, int | np.integer) and region != ROOT and region in self.tree.nodes

    def _id(self, region: RegionOrId) -> int:
        if region in self:
            return region.id if isinstance(region, Region) else int(region)
        if isinstance(region, Region) and region.scene is not self:
            raise SceneError(f"Region {region.id} belongs to another scene. Use scene[region.id].")
        raise SceneError(f"The scene has no region {getattr(region, 'id', region)!r}.")

    def _ids(self, regions: Iterable[RegionOrId]) -> list[int]:
        if not isinstance(regions, Iterable):
            raise SceneError("Give the regions as a list.")
        return [self._id(region) for region in regions]

    def _outermost(self, regions: Regions) -> list[int]:
        """The ids of one region or several, without those that are parts of the others."""
        ids = dict.fromkeys(self._ids(regions if isinstance(regions, Iterable) else [regions]))
        return [id for id in ids if not any(whole.id in ids for whole in self.tree.ancestors(id))]

    def _parent_id(self, parent: RegionOrId | None) -> int:
        return ROOT if parent is None else self._id(parent)

    def __iter__(self) -> Iterator[Region]:
        return iter(self.regions)

    def find(self, name: str) -> list[Region]:
        """The regions of that name."""
        with self.history.lock:
            return [region for region in self.regions if region.name == name]

    def add(
        self,
        name: str,
        mask: Pixels | None = None,
        parent: RegionOrId | None = None,
        *,
        index: int = 0,
        virtual: bool = False,
        color: Color | None = None,
        attributes: Mapping[str, Any] | None = None,
        clip: bool = False,
        grow: bool = False,
        take: bool = False,
    ) -> Region:
        """Add a region.

        Parameters
        ----------
        name : str
            Any text. Several regions may have one name.
        mask : (H, W) boolean array or Mask, optional
            Its full extent, hidden pixels included. Empty by default.
        parent : Region, optional
            The whole that it is a part of.
        index : int
            Its place among its siblings: 0 is nearest, -1 farthest.
        virtual : bool
            Whether it is a part with no visible boundary against its whole.
        color : str or three ints, optional
            By default, the next of the palette.
        attributes : mapping, optional
            Anything that JSON can hold.
        clip, grow : bool
            Where the mask reaches outside the parent: drop those pixels, or add them to
            the wholes. With neither, :class:`ContainmentError` is raised.
        take : bool
            Take its pixels from the siblings that have them, so that none overlap. One that
            loses its last pixel is removed, and a locked one keeps its own.
        """
        with self.history.edit("add") as change:
            id = edits.add(
                self.tree,
                parent=self._parent_id(parent),
                index=index,
                color=None if color is None else as_color(color),
                name=as_name(name),
                mask=as_mask(mask, self.tree.shape),
                virtual=bool(virtual),
                attributes=as_attributes(attributes),
            )
            self._settle(change, id, None, clip, grow, take)
            return self[id]

    def _settle(
        self, change: Change, id: int, gained: Mask | None, clip: bool, grow: bool, take: bool
    ) -> None:
        """Fit a region into its whole, and let it take what it has gained, by default all."""
        edits.fit(self.tree, id, clip=clip, grow=grow)
        if take:
            change.notes += edits.take(
                self.tree, id, self.tree[id].mask if gained is None else gained
            )
            change.notes += edits.drop_broken_links(self.tree)

    def paint(
        self,
        region: RegionOrId,
        mask: Pixels,
        *,
        clip: bool = False,
        grow: bool = False,
        take: bool = False,
    ) -> None:
        """Add pixels to a region. ``clip``, ``grow`` and ``take`` are as in :meth:`add`."""
        with self.history.edit("paint") as change:
            id, mask = self._id(region), as_mask(mask, self.shape)
            self.tree.update(id, mask=self.tree[id].mask | mask)
            self._settle(change, id, mask, clip, grow, take)

    def erase(self, region: RegionOrId, mask: Pixels, *, clip: bool = False) -> None:
        """Take pixels from a region. With ``clip``, those of its parts stay instead of raising."""
        with self.history.edit("erase"):
            edits.erase(self.tree, self._id(region), as_mask(mask, self.tree.shape), clip=clip)

    def reshape(
        self,
        region: RegionOrId,
        mask: Pixels,
        *,
        clip: bool = False,
        grow: bool = False,
        take: bool = False,
    ) -> None:
        """Replace a region's pixels; its parts are clipped. The options are as in :meth:`add`."""
        with self.history.edit("reshape") as change:
            self._reshape(change, self._id(region), as_mask(mask, self.shape), clip, grow, take)

    def _reshape(
        self, change: Change, id: int, mask: Mask, clip: bool, grow: bool, take: bool
    ) -> None:
        gained = mask - self.tree[id].mask if take else None
        edits.reshape(self.tree, id, mask)
        self._settle(change, id, gained, clip, grow, take)

    def grow(self, regions: Regions, pixels: int = 1, *, take: bool = False) -> None:
        """Widen one region or several, inside their wholes. ``take`` is as in :meth:`add`."""
        self._reshape_each("grow", regions, lambda mask: shaping.grown(mask, pixels), take)

    def shrink(self, regions: Regions, pixels: int = 1) -> None:
        """Narrow one region or several. Nothing retreats from the edge of the image."""
        self._reshape_each("shrink", regions, lambda mask: shaping.shrunk(mask, pixels), False)

    def smooth(self, regions: Regions, pixels: int = 2, *, take: bool = False) -> None:
        """Fill the notches and trim the spurs that a disc of that radius does not fit."""
        self._reshape_each("smooth", regions, lambda mask: shaping.smoothed(mask, pixels), take)

    def fill_holes(self, regions: Regions, *, take: bool = False) -> None:
        """Give one region or several the pixels that they enclose."""
        self._reshape_each("fill_holes", regions, shaping.without_holes, take)

    def _reshape_each(
        self, action: str, regions: Regions, shaped: Callable[[Mask], Mask], take: bool
    ) -> None:
        with self.history.edit(action) as change:
            for id in self._ids(regions if isinstance(regions, Iterable) else [regions]):
                if id in self:
                    self._reshape(change, id, shaped(self.tree[id].mask), True, False, take)

    def shift(
        self,
        regions: Regions,
        rows: int = 0,
        columns: int = 0,
        *,
        clip: bool = False,
        grow: bool = False,
        take: bool = False,
    ) -> None:
        """Move regions down and right, with their parts. What leaves the image is dropped.

        ``clip``, ``grow`` and ``take`` are as in :meth:`add`.
        """
        with self.history.edit("shift") as change:
            for id in (ids := self._outermost(regions)):
                edits.shift(self.tree, id, rows, columns)
            for id in filter(self.__contains__, ids):
                self._settle(change, id, None, clip, grow, take)

    def duplicate(
        self,
        regions: Regions,
        rows: int = 0,
        columns: int = 0,
        *,
        clip: bool = False,
        grow: bool = False,
        take: bool = False,
    ) -> list[Region]:
        """Copy regions with their parts, and :meth:`shift` the copies, which are returned."""
        with self.history.edit("duplicate"):
            copies = [edits.duplicate(self.tree, id) for id in self._outermost(regions)]
            self.shift(copies, rows, columns, clip=clip, grow=grow, take=take)
            return [self[id] for id in copies if id in self]

    def cut(self, region: RegionOrId, line: Pixels) -> list[Region]:
        """Divide a region along a line of pixels, and return it and the new pieces.

        It keeps the largest piece. No pixel is lost, and parts go with the pieces.
        """
        with self.history.edit("cut") as change:
            id = self._id(region)
            if not (pieces := shaping.cut_off(self.tree[id].mask, as_mask(line, self.shape))):
                raise SceneError(f"That line does not divide {self.tree[id].title}.")
            ids = [id, *(edits.split_off(self.tree, id, piece) for piece in pieces)]
            change.notes += edits.drop_broken_links(self.tree)
            return [self[id] for id in ids]

    def unlabelled(self, within: RegionOrId | None = None) -> Mask:
        """The pixels that no region has, or those of a whole that none of its parts has."""
        with self.history.lock:
            return edits.uncovered(self.tree, self._parent_id(within))

    def fill_rest(self, region: RegionOrId) -> None:
        """Give a region every pixel of its whole, or of the image, that no sibling has."""
        with self.batch("fill_rest"):
            self.paint(region, self.unlabelled(self[region].parent))

    def move(
        self,
        region: Regions,
        parent: RegionOrId | EllipsisType | None = ...,
        *,
        index: int | None = None,
        clip: bool = False,
        grow: bool = False,
    ) -> None:
        """Reorder one region or several, or make them parts of another.

        Without ``parent`` each keeps its parent; None is the top level. Several end up side by
        side, in the order given. ``index``, ``clip`` and ``grow`` are as in :meth:`add`. A link
        that becomes invalid is removed with a warning.
        """
        with self.history.edit("move") as change:
            ids = self._ids(region if isinstance(region, Iterable) else [region])
            by_whole: dict[int, list[int]] = {}
            for id in ids:
                whole = self.tree[id].parent if parent is ... else self._parent_id(parent)
                if index is not None or whole != self.tree[id].parent:
                    by_whole.setdefault(whole, []).append(id)
            for whole, parts in by_whole.items():
                edits.move(self.tree, parts, whole, index or 0)
            for id in ids:
                edits.fit(self.tree, id, clip=clip, grow=grow)
            change.notes += edits.drop_broken_links(self.tree)

    def remove(self, region: RegionOrId, *, keep_parts: bool = False) -> None:
        """Remove a region and its parts. With ``keep_parts``, they take its place."""
        with self.history.edit("remove") as change:
            edits.remove(self.tree, self._id(region), keep_parts=keep_parts)
            change.notes += edits.drop_broken_links(self.tree)

    def merge(self, regions: Iterable[RegionOrId]) -> Region:
        """Make siblings one region: the first, which gains the others' pixels and parts."""
        with self.history.edit("merge") as change:
            ids = self._ids(regions)
            edits.merge(self.tree, ids)
            change.notes += edits.drop_broken_links(self.tree)
            return self[ids[0]]

    def group(
        self, regions: Iterable[RegionOrId], name: str = "", *, color: Color | None = None
    ) -> Region:
        """Make siblings the parts of a new whole, placed where the nearest of them was."""
        with self.history.edit("group") as change:
            ids = self._ids(regions)
            color = None if color is None else as_color(color)
            whole = edits.group(self.tree, ids, as_name(name), color)
            change.notes += edits.drop_broken_links(self.tree)
            return self[whole]

    def link(self, region: RegionOrId, in_front_of: RegionOrId | None) -> None:
        """Draw a region just in front of another, whatever the tree says. None unlinks it."""
        with self.history.edit("link"):
            target = None if in_front_of is None else self._id(in_front_of)
            self.tree.update(self._id(region), link=target)

    def rename(self, region: RegionOrId, name: str) -> None:
        """Change a region's name, which may be any text."""
        self._set("rename", region, name=as_name(name))

    def recolor(self, region: RegionOrId, color: Color) -> None:
        """Change a region's colour: a CSS colour, or red, green and blue from 0 to 255."""
        self._set("recolor", region, color=as_color(color))

    def set_virtual(self, region: RegionOrId, virtual: bool = True) -> None:
        """Mark a part as having no visible boundary against its whole, or unmark it."""
        self._set("set_virtual", region, virtual=bool(virtual))

    def set_locked(self, region: RegionOrId, locked: bool = True) -> None:
        """A locked region cannot be reshaped or removed."""
        self._set("set_locked", region, locked=bool(locked))

    def set_attributes(
        self, region: RegionOrId, attributes: Mapping[str, Any], *, replace: bool = False
    ) -> None:
        """Add or change attributes. With ``replace``, drop the region's other ones."""
        with self.history.turn():
            kept = {} if replace else self.tree[self._id(region)].attributes
            self._set("set_attributes", region, attributes={**kept, **as_attributes(attributes)})

    def set_note(self, region: RegionOrId, note: str) -> None:
        """Leave a remark on a region, or with ``""`` remove it. An approval outlasts this."""
        if not isinstance(note, str):
            raise SceneError(f"A note is text, not {type(note).__name__}.")
        self._set("set_note", region, note=as_name(note))

    def _set(self, action: str, region: RegionOrId, **fields: Any) -> None:
        with self.history.edit(action):
            self.tree.update(self._id(region), **fields)

    @property
    def done(self) -> bool:
        """Whether the annotation is marked as finished. Setting it is an edit."""
        return bool(self.tree[ROOT].attributes.get("done"))

    @done.setter
    def done(self, done: bool) -> None:
        with self.history.edit("done"):
            edits.set_state(self.tree, "done", bool(done) or None)

    @property
    def review(self) -> ReviewState | None:
        """``"approved"``, ``"needs work"``, ``"changed"`` since either, or None.

        Setting it is an edit. Approving marks the scene as done, and holds until its regions
        change. One that needs work is not done, and has changed once it is marked done again.
        """
        with self.history.lock:
            return review.state_of(self.tree)

    @review.setter
    def review(self, verdict: Verdict | None) -> None:
        if verdict not in (None, *get_args(Verdict)):
            raise SceneError(f'A review is "approved", "needs work" or None, not {verdict!r}.')
        with self.history.edit("review"):
            review.give(self.tree, verdict)

    @property
    def split(self) -> native.Split | None:
        """``"train"``, ``"val"`` or ``"test"``, for exports, or None. Setting it is an edit."""
        return self.tree[ROOT].attributes.get("split")

    @split.setter
    def split(self, split: native.Split | None) -> None:
        if split not in (None, *get_args(native.Split)):
            raise SceneError(f'A split is "train", "val", "test" or None, not {split!r}.')
        with self.history.edit("split"):
            edits.set_state(self.tree, "split", split)

    def replace(self, other: "Scene") -> None:
        """Take the regions of another scene of the same size, ids included, in place of these."""
        if not isinstance(other, Scene):
            raise SceneError(f"Give a scene to take the regions of, not {type(other).__name__}.")
        if other.tree.shape != self.tree.shape:
            raise SceneError(f"That scene has shape {other.tree.shape}, not {self.tree.shape}.")
        with other.history.lock:
            tree = other.tree.copy()
        with self.history.edit("replace", obey_locks=False):
            self.tree.become(tree)

    def batch(self, label: str = "batch") -> AbstractContextManager[Change]:
        """Make the edits in a ``with`` block one undo step and one save; all or nothing."""
        return self.history.batch(label)

    def undo(self) -> bool:
        """Take back the last edit. Returns False if there is none."""
        return self.history.undo()

    def redo(self) -> bool:
        """Make the last undone edit again. Returns False if there is none."""
        return self.history.redo()

    def on_change(self, callback: Listener) -> Callable[[], None]:
        """Call ``callback(change)`` after each edit, until the returned function is called."""
        return self.history.subscribe(callback)

    @property
    def rendering(self) -> Rendering:
        with self.history.lock:
            if self._rendered is None or self._rendered[0] != self.tree.writes:
                self._rendered = self.tree.writes, Rendering(self.tree)
            return self._rendered[1]

    def paint_order(self) -> list[Layer]:
        """Pairs of ids, (region, shown as), from far to near."""
        return list(self.rendering.layers)

    def render(self, level: int | None = None) -> np.ndarray:
        """The id of the region seen at each pixel, as (H, W) int32; 0 for none.

        With ``level``, a deeper region is shown as its ancestor on that level.
        """
        return self.rendering.regions(level).to_array()

    def to_labels(
        self,
        by: Literal["instance", "class"] = "instance",
        *,
        level: int | None = None,
        classes: Sequence[str] | None = None,
    ) -> np.ndarray:
        """A label image, (H, W) int32, with 0 for the background.

        Parameters
        ----------
        by : {"instance", "class"}
            The id of the region seen at each pixel, or the number of its class.
        level : int, optional
            As in :meth:`render`.
        classes : list of str, optional
            The names of classes 1, 2, 3 and so on; other regions become 0. By default, a folder's
            scene has the folder's numbers, and any other numbers its names alphabetically.
        """
        if by not in ("instance", "class"):
            raise SceneError(f'Labels are by "instance" or by "class", not {by!r}.')
        rendering = self.rendering
        runs = rendering.regions(level)
        if by == "instance":
            return runs.to_array()
        if classes is None:
            names = {node.name for node in rendering.tree.descendants() if not node.virtual}
            classes = self._classes(set(filter(str.strip, names)))
        return label_maps.by_class(rendering.tree, runs, classes)

    def _classes(self, names: set[str]) -> Sequence[str]:
        return sorted(names)

    def visible_extents(self, level: int | None = None) -> dict[int, Mask]:
        """:meth:`render` as one mask for each id that appears in it."""
        masks = self.rendering.regions(level).masks()
        masks.pop(ROOT, None)
        return masks

    def depth_map(self) -> np.ndarray:
        """The figure/ground map, (H, W) int32: larger is nearer, and 0 is uncovered."""
        return self.rendering.depths.to_array()

    def boundary_levels(self) -> np.ndarray:
        """The lowest level of boundary between each pixel and its 8 neighbours, as uint8.

        Level 1 parts objects, level 2 the parts of one object, and so on; 0 is no boundary.
        """
        return self.rendering.boundary_levels()

    def ucm(self) -> np.ndarray:
        """The ground-truth UCM, (H, W) float32: level k of L has strength (L + 1 - k) / L."""
        return self.rendering.ucm()

    def to_networkx(self) -> "networkx.DiGraph":
        """The tree, with edges from each whole to its parts. Node 0 is the root."""
        from scenetree.scene.tables import tree_graph

        return tree_graph(self)

    def to_dataframe(
        self,
        properties: "Property | Iterable[Property]" = (),
        *,
        masks: Literal["visible", "full"] | None = None,
        spacing: float | tuple[float, float] | None = None,
    ) -> "pandas.DataFrame":
        """One row for each region, indexed by id.

        Parameters
        ----------
        properties : str, function, or a list of them
            Further columns, named as in `skimage.measure.regionprops_table`. A function is given
            a region's cropped mask and, if it takes a second argument, the values in that box.
            Intensities are those of :attr:`stored_values`. A region with no pixels has NaN.
        masks : {"visible", "full"}, optional
            Which pixels the properties are of. By default a shape is the full extent's, and an
            intensity is that of the visible pixels.
        spacing : float or (height, width), optional
            A pixel's size, for the properties.

        Examples
        --------
        >>> scene = Scene.from_labels([[1, 1, 2]], np.array([[10, 30, 900]], np.uint16))
        >>> scene.to_dataframe("intensity_mean").intensity_mean.sort_index().tolist()
        [20.0, 900.0]
        """
        from scenetree.scene.tables import scene_table

        return scene_table(self, properties, masks, spacing)

    def draw(
        self,
        by: Literal["class", "instance"] = "class",
        *,
        level: int | None = None,
        names: bool = False,
        legend: bool = False,
        hidden: bool = False,
    ) -> Image.Image:
        """The regions on their photo, at its full size.

        Parameters
        ----------
        by : {"class", "instance"}
            Whether a region has its class's colour or its own.
        level : int, optional
            As in :meth:`render`.
        names : bool
            Write each region's name on it, where there is room.
        legend : bool
            Add a strip under the photo that names the colours.
        hidden : bool
            Stripe the pixels of each region that others cover.

        Examples
        --------
        >>> Scene.from_labels([[0, 7, 7, 2]]).draw().size
        (4, 1)
        """
        from scenetree.scene import drawing

        picture = drawing.photo(self) if self.image is None else Image.fromarray(self.image)
        return drawing.draw(self, picture, by, level, names, legend, hidden)

    def draw_tree(self, *, level: int | None = None) -> Image.Image:
        """The tree as a picture, down to ``level``: a crop of each whole, then of its parts."""
        from scenetree.scene.diagrams import draw_tree

        return draw_tree(self, level)

    def draw_layers(self, *, level: int | None = 1) -> Image.Image:
        """The scene peeled from near to far, a panel for each layer. What was hidden is grey.

        A layer is the regions that nothing covers any more. With a deeper ``level``, or None for
        all, parts are peeled off their wholes too.
        """
        from scenetree.scene.diagrams import draw_layers

        return draw_layers(self, level)

    def copy(self) -> "Scene":
        """The same regions, with no listeners and nothing to undo. It does not save itself."""
        with self.history.lock:
            twin = self.detached(self.tree)
            twin.files_seen = dict(self.files_seen)
            return twin

    def detached(self, tree: Tree) -> "Scene":
        """A scene of the same image, with the regions of ``tree``.

        :meta private:
        """
        twin = _assemble(tree, {name: getattr(self, name) for name in _BESIDE_THE_TREE})
        twin._image, twin._image_display = self._image, self._image_display
        twin.class_colors = self.class_colors
        return twin

    def __reduce__(self) -> tuple[Any, tuple[Any, ...]]:
        """A scene goes to another process as a copy."""
        twin = self.copy()
        fields = {name: getattr(twin, name) for name in (*_BESIDE_THE_TREE, "files_seen")}
        return _assemble, (twin.tree, fields)

    def adopt(self, tree: Tree) -> None:
        """Take over a tree that is known to keep the rules, unannounced and for good.

        :meta private:
        """
        self.tree.adopt(tree)

    def renumber(self, ids: Mapping[int, int]) -> None:
        """Let the regions that users hold follow a change of ids.

        :meta private:
        """
        moved = {new: self._regions.pop(old) for old, new in ids.items() if old in self._regions}
        for id, region in moved.items():
            region._id = id
        self._regions |= moved

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write the scene as JSON, atomically. Only a scene file is ever replaced.

        What it held is kept among its earlier versions. If the scene came from that file and
        someone has saved there since, their edits are first merged into the scene, with a warning.

        Parameters
        ----------
        path : path
        overwrite : bool
            Replace their edits instead. Without it, edits that cannot be merged raise an error.
        """
        from scenetree.storage.store import save_scene

        save_scene(self, Path(path).expanduser(), overwrite)

    def __repr__(self) -> str:
        from scenetree.scene.display import scene_text

        return scene_text(self)

    def _repr_html_(self) -> str:
        from scenetree.scene.display import scene_html

        return scene_html(self)


def _assemble(tree: Tree, fields: Mapping[str, Any]) -> Scene:
    scene = Scene(shape=tree.shape)
    vars(scene).update(fields)
    scene.adopt(tree)
    return scene


def load(path: str | PathLike[str]) -> Scene:
    """Read a scene file. The scene is detached: its edits are not saved unless you save them."""
    path = Path(path).expanduser()
    return from_document(native.read(path), path)


def from_document(document: native.Document, path: Path) -> Scene:
    scene = Scene(document.image_path, shape=document.tree.shape)
    scene.adopt(document.tree)
    scene.name = scene.name or path.name.removesuffix(native.SUFFIX).removesuffix(".json")
    scene.annotation_path, scene.files_seen = path.absolute(), {path.resolve(): document}
    return scene


def _frozen(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array


def _values_of(source: ImageSource, image: np.ndarray) -> np.ndarray:
    """A private copy of what a picture in memory holds, unless that is just what is shown."""
    if isinstance(source, Image.Image):
        is_grey = source.mode in ("L", "F") or source.mode.startswith("I")
        return _frozen(np.array(ImageOps.exif_transpose(source))) if is_grey else image
    array = np.asarray(source)
    is_as_shown = (array.shape, array.dtype) == (image.shape, image.dtype)
    return image if is_as_shown else _frozen(array.copy())

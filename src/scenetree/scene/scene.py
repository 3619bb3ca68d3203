"""The scene: an image and its tree of regions."""

from collections.abc import Callable, Iterator
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from scenetree._support.errors import SceneError
from scenetree._support.limits import check_size
from scenetree.images.reading import ImageSource, image_shape, read_image
from scenetree.scene import native
from scenetree.scene.editing import EditableTree
from scenetree.scene.history import Listener
from scenetree.scene.mask import Mask, Shape
from scenetree.scene.order import Layer
from scenetree.scene.region import Region
from scenetree.scene.rendering import Rendering
from scenetree.scene.tree import ROOT, Tree

if TYPE_CHECKING:
    import networkx
    import pandas


class Scene(EditableTree):
    """Overlapping regions in a tree: parts inside wholes, siblings in occlusion order.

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
        self._image: np.ndarray | None = None
        size = None if shape is None else check_size(shape)
        if isinstance(image, str | PathLike):
            self.image_path = Path(image).expanduser().absolute()
            size = size or image_shape(self.image_path)
        elif image is not None:
            self._image = _frozen_image(image, size)
            size = check_size(self._image.shape[:2])
        if size is None:
            raise SceneError("A scene needs an image or a shape.")
        super().__init__(Tree(size))
        self.name = str(name or (self.image_path.name if self.image_path else ""))
        self._rendered: tuple[int, Rendering] | None = None

    @property
    def shape(self) -> Shape:
        """The image's (height, width)."""
        return self.tree.shape

    @property
    def image(self) -> np.ndarray | None:
        """The picture as read-only (H, W, 3) uint8; None if the scene has none."""
        if self._image is None and self.image_path is not None:
            self._image = _frozen_image(self.image_path, self.shape)
        return self._image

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

    def __iter__(self) -> Iterator[Region]:
        return iter(self.regions)

    def find(self, name: str) -> list[Region]:
        """The regions of that name."""
        return [region for region in self.regions if region.name == name]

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

    def to_dataframe(self) -> "pandas.DataFrame":
        """One row for each region, indexed by id."""
        from scenetree.scene.tables import region_table

        return region_table(self)

    def copy(self) -> "Scene":
        """The same regions, with no file, no listeners and nothing to undo."""
        with self.history.lock:
            return self.detached(self.tree)

    def detached(self, tree: Tree) -> "Scene":
        """A scene of the same image, with the regions of ``tree``.

        :meta private:
        """
        return _assemble(tree, self.name, self.image_path, self._image)

    def __reduce__(self) -> tuple[Any, tuple[Any, ...]]:
        """A scene goes to another process as a copy."""
        with self.history.lock:
            pixels = None if self.image_path else self._image
            return _assemble, (self.tree.copy(), self.name, self.image_path, pixels)

    def adopt(self, tree: Tree) -> None:
        """Take over a tree that is known to keep the rules, unannounced and for good.

        :meta private:
        """
        self.tree.nodes, self.tree.next_id = dict(tree.nodes), tree.next_id
        self.tree.writes += 1

    def save(self, path: str | PathLike[str]) -> None:
        """Write the scene as JSON, atomically. Only a scene file is ever replaced."""
        with self.history.lock:
            tree = self.tree.copy()
        native.write(Path(path).expanduser(), native.Document(tree, self.image_path))

    def __repr__(self) -> str:
        from scenetree.scene.display import scene_text

        return scene_text(self)

    def _repr_html_(self) -> str:
        from scenetree.scene.display import scene_html

        return scene_html(self)


def _assemble(tree: Tree, name: str, image_path: Path | None, pixels: np.ndarray | None) -> Scene:
    scene = Scene(image_path, shape=tree.shape, name=name)
    scene._image = pixels
    scene.adopt(tree)
    return scene


def load(path: str | PathLike[str]) -> Scene:
    """Read a scene file. The scene is detached: its edits are not saved unless you save them."""
    document = native.read(Path(path).expanduser())
    scene = _assemble(document.tree, "", document.image_path, None)
    scene.name = scene.name or Path(path).name.removesuffix(native.SUFFIX).removesuffix(".json")
    return scene


def _frozen_image(source: ImageSource, shape: Shape | None) -> np.ndarray:
    image = read_image(source)
    if shape and image.shape[:2] != shape:
        name = source.name if isinstance(source, Path) else "The image"
        raise SceneError(
            f"{name} is {image.shape[1]} × {image.shape[0]} pixels, "
            f"but its scene is {shape[1]} × {shape[0]}."
        )
    image.flags.writeable = False
    return image

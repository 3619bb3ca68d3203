"""A gallery of regions' crops. A click on one opens the editor there."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import anywidget
import ipywidgets
import traitlets

from scenetree._support.errors import printable
from scenetree.scene import Change, Scene, SceneError
from scenetree.storage.folder import Folder
from scenetree.storage.scene_files import read_scene
from scenetree.storage.store import live_annotation
from scenetree.widgets.dataset.crops import crops
from scenetree.widgets.editor import Editor, annotate
from scenetree.widgets.editor.workers import workers
from scenetree.widgets.keys import GUARDED, KeyGuard

if TYPE_CHECKING:
    import pandas

PAGE_SIZE = 24


class _Tile(NamedTuple):
    image: str
    id: int
    name: str


class _Grid(anywidget.AnyWidget):
    """The pages of tiles. Pictures travel in messages, so a saved notebook stays small."""

    _esm = Path(__file__).with_name("gallery.js").read_text("utf-8")
    _css = Path(__file__).with_name("gallery.css").read_text("utf-8")

    count = traitlets.Int().tag(sync=True)
    page_size = traitlets.Int(PAGE_SIZE).tag(sync=True)
    chosen = traitlets.Int(-1).tag(sync=True)


class Gallery(ipywidgets.VBox):
    """Crops of some regions. Get one from `Dataset.gallery`.

    Attributes
    ----------
    editor : Editor or None
        The editor under the crops, once one has been clicked.
    """

    def __init__(self, folder: Folder, rows: "pandas.DataFrame") -> None:
        if not {"image", "id", "name"} <= set(getattr(rows, "columns", ())):
            raise SceneError("A gallery needs rows of Dataset.regions, with image, id and name.")
        self.editor: Editor | None = None
        self._folder = folder
        self._tiles = list(map(_Tile, *(rows[key].tolist() for key in _Tile._fields)))
        self._page = 0
        self._grid = _Grid(count=len(self._tiles))
        self._grid.on_msg(lambda _, content, __: self._handle(content))
        self._guard = ipywidgets.Box([KeyGuard()], layout={"display": "none"})
        super().__init__([self._guard, self._grid])
        self.add_class(GUARDED)

    def choose(self, index: int) -> None:
        """Open the editor on the region at `index` among the rows, as a click does."""
        image, id, _ = self._tiles[index]
        if self.editor is None:
            folder = self._folder
            self.editor = annotate(folder.root, annotations=folder.annotations, start=image)
            self.editor.on_change(self._follow)
            self.children = [self._guard, self._grid, self.editor]
        self.editor.go_to(image, region=id)
        self._grid.chosen = index

    def _handle(self, message: dict[str, Any]) -> None:
        if message["type"] == "page":
            self._page = int(message["page"])
            tiles = self._tiles_on_page()
            captions = [
                {"index": index, "name": tile.name, "image": printable(tile.image)}
                for index, tile in tiles.items()
            ]
            self._grid.send({"type": "page", "page": self._page, "tiles": captions})
            for image in dict.fromkeys(tile.image for tile in tiles.values()):
                self._draw_soon(image)
        elif message["type"] == "choose":
            try:
                self.choose(int(message["index"]))
                self._grid.send({"type": "opened"})
            except SceneError as error:
                self._grid.send({"type": "notice", "text": printable(str(error))})

    def _tiles_on_page(self) -> dict[int, _Tile]:
        first = self._page * PAGE_SIZE
        return dict(enumerate(self._tiles[first : first + PAGE_SIZE], first))

    def _follow(self, change: Change) -> None:
        if change.action != "open" and (photo := change.scene.image_path):
            self._draw_soon(self._folder.name_of(photo) or "")

    def _draw_soon(self, image: str) -> None:
        tiles = {i: tile for i, tile in self._tiles_on_page().items() if tile.image == image}
        live, page = live_annotation(self._folder.annotation_path(image)), self._page
        # An open scene may differ from its file, and the gallery shows what the editor would.
        scene = (
            live.scene.detached(live.committed.tree) if live and live.has_unsaved_edits else None
        )
        if tiles:
            draw = partial(self._draw, image, tiles, scene)
            workers.submit("pictures", draw, key=(self, image), wanted=lambda: page == self._page)

    def _draw(self, image: str, tiles: dict[int, _Tile], scene: Scene | None) -> None:
        """Send the crops of one image's tiles."""
        folder, pictures, names = self._folder, {}, {}
        with suppress(SceneError):
            if scene is None:
                path = folder.recoverable().get(image) or folder.annotation_path(image)
                scene = read_scene(folder.image_path(image), path, folder.photos_to_search)
            colors = folder.vocabulary.colors(region.name for region in scene.regions)
            pictures = crops(scene, [tile.id for tile in tiles.values()], colors)
            names = {id: scene[id].name for id in pictures}
        for index, tile in tiles.items():
            message = {"type": "crop", "index": index, "name": names.get(tile.id)}
            self._grid.send(message, [pictures[tile.id]] if tile.id in pictures else [])

    def close(self) -> None:
        for child in self.children:
            child.close()
        super().close()

    def __repr__(self) -> str:
        return f"<Gallery of {len(self._tiles):,} regions>"

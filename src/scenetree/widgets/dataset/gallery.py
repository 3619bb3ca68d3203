"""A gallery of regions' crops. A click on one opens the editor there."""

from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import anywidget
import ipywidgets
import traitlets
from msgspec.structs import replace
from PIL import Image

from scenetree._support.errors import printable
from scenetree._support.jobs import failure_lines
from scenetree.dataset.region_names import Renamed, rename_regions
from scenetree.formats.report import Report, counted
from scenetree.learning.decisions import accepted_regions, decided_ids
from scenetree.learning.knowledge_file import Unsaved
from scenetree.learning.proposals import LiveProposals, Stored, combined, propose
from scenetree.learning.proposer import Proposer
from scenetree.scene import Change, Mask, Scene, SceneError, figures
from scenetree.scene.crops import SIDE, outlined_crops
from scenetree.scene.display import jpeg
from scenetree.scene.drawing import region_colors
from scenetree.scene.tree import ROOT
from scenetree.storage.folder import Folder
from scenetree.storage.scene_files import read_scene
from scenetree.storage.store import live_annotation
from scenetree.widgets.editor import Editor, annotate
from scenetree.widgets.editor.workers import workers
from scenetree.widgets.keys import GUARDED, KeyGuard
from scenetree.widgets.still import Still

if TYPE_CHECKING:
    import pandas

PAGE_SIZE = 24
_TILES_IN_A_STILL, _STILL_COLUMNS, _STILL_SIDE = 12, 6, 140


class _Tile(NamedTuple):
    """A row. One whose ``id`` is 0 is no region, and opens as a proposal of its ``mask``."""

    image: str
    id: int
    name: str
    caption: str = ""
    mask: Mask | None = None
    score: float = 1
    source: str = ""
    whole: int = ROOT

    @property
    def title(self) -> str:
        return self.name or ("" if self.id else "unlabelled")


class _Grid(anywidget.AnyWidget):
    """The pages of tiles. Pictures travel in messages, so a saved notebook stays small."""

    _esm = Path(__file__).with_name("gallery.js").read_text("utf-8")
    _css = Path(__file__).with_name("gallery.css").read_text("utf-8")

    count = traitlets.Int().tag(sync=True)
    page_size = traitlets.Int(PAGE_SIZE).tag(sync=True)
    chosen = traitlets.Int(-1).tag(sync=True)
    names: traitlets.List[str] = traitlets.List(help="To offer for a renaming.").tag(sync=True)
    can_undo = traitlets.Bool().tag(sync=True)
    can_rename = traitlets.Bool().tag(sync=True)
    can_dismiss = traitlets.Bool().tag(sync=True)
    noun = traitlets.Unicode().tag(sync=True)


class Gallery(Still, ipywidgets.VBox):
    """Crops of some regions. Get one from `Dataset.gallery`.

    Attributes
    ----------
    editor : Editor or None
        The editor under the crops, once one has been clicked.
    """

    def __init__(
        self,
        folder: Folder,
        rows: "pandas.DataFrame",
        on_renamed: Callable[[list[str]], object] = lambda names: None,
        *,
        noun: str = "region",
        on_dismissed: Callable[[int, bool], object] | None = None,
    ) -> None:
        self.editor: Editor | None = None
        self._folder = folder
        # Rows with a mask are a report's. In others, a user's columns may have any name.
        keys = [key for key in _Tile._fields[: None if "mask" in rows else 3] if key in rows]
        self._tiles = [_Tile(**row) for row in rows[keys].to_dict("records")]
        self._page, self._on_renamed, self._on_dismissed = 0, on_renamed, on_dismissed
        self._dismissed: set[int] = set()
        self._offered: dict[int, int] = {}
        self._renamings: list[tuple[Renamed, list[_Tile]]] = []
        names = [*folder.vocabulary.presets, *rows["name"].unique()]
        self._grid = _Grid(
            count=len(self._tiles),
            names=list(filter(None, dict.fromkeys(names))),
            can_rename="mask" not in rows,
            can_dismiss=on_dismissed is not None,
            noun=noun,
        )
        self._grid.on_msg(lambda _, content, __: self._handle(content))
        self._guard = ipywidgets.Box([KeyGuard()], layout={"display": "none"})
        super().__init__([self._guard, self._grid])
        self.add_class(GUARDED)

    def choose(self, index: int) -> None:
        """Open the editor on the region at `index` among the rows, as a click does."""
        image, id, *_ = tile = self._tiles[index]
        if self.editor is None:
            folder = self._folder
            self.editor = annotate(folder.root, annotations=folder.annotations, start=image)
            self.editor.on_change(self._follow)
            self.children = [self._guard, self._grid, self.editor]
        self.editor.go_to(image, region=id or None)
        if not id and tile.mask:
            self._offered[index] = self._offer(tile, tile.mask)
            self.editor._controller.select([self._offered[index]], reveal=True)
        self._grid.chosen = index

    def _offer(self, tile: _Tile, mask: Mask) -> int:
        live = LiveProposals.of(annotation := self._folder.open(tile.image))
        if mask.shape != annotation.scene.shape:
            raise SceneError(f"{tile.image} has another size now.")
        whole = tile.whole if tile.whole in annotation.scene else ROOT
        # What was rejected, or accepted and then removed, comes back under another id.
        tree = annotation.committed.tree
        gone = dict.fromkeys(decided_ids(tree) - {*accepted_regions(tree)}, Mask.empty(mask.shape))
        new = propose(tile.name, mask, tile.score, whole, whole, taken=live.masks() | gone)
        new = replace(new, source=tile.source)
        live.update(lambda stored: replace(stored, proposals=combined(stored.proposals, [new])))
        return accepted_regions(tree).get(new.id, new.id)

    def _dismiss(self, index: int, is_dismissed: bool) -> None:
        if self._on_dismissed:
            self._on_dismissed(index, is_dismissed)
            self._dismissed = self._dismissed - {index} | ({index} if is_dismissed else set())
            self._grid.send({"type": "dismissed", "index": index, "on": is_dismissed})
            if offered := self._offered.pop(index, None):
                self._withdraw(self._tiles[index].image, offered)

    def _withdraw(self, image: str, id: int) -> None:
        def without(stored: Stored) -> Stored:
            return replace(stored, proposals=tuple(p for p in stored.proposals if p.id != id))

        if id not in decided_ids((annotation := self._folder.open(image)).committed.tree):
            (proposer := Proposer(annotation, Unsaved())).load()
            proposer.live.update(without)

    def rename(self, name: str, *, except_for: Collection[int] = ()) -> Report:
        """Give all of its regions one name, except for those at some indices among the rows."""
        kept = set(except_for)
        regions = [tile[:2] for index, tile in enumerate(self._tiles) if index not in kept]
        renamed = rename_regions(self._folder, regions, name)
        self._renamings.append((renamed, self._tiles))
        changed = set(regions)
        self._show_names(
            [
                tile._replace(name=renamed.name)
                if tile[:2] in changed and tile.image not in renamed.report.failures
                else tile
                for tile in self._tiles
            ]
        )
        return renamed.report

    def undo_rename(self) -> Report:
        """Take back this gallery's latest renaming."""
        if not self._renamings:
            raise SceneError("Nothing has been renamed in this gallery.")
        renamed, tiles = self._renamings.pop()
        report = renamed.undo()
        self._show_names(tiles)
        return report

    def _show_names(self, tiles: list[_Tile]) -> None:
        self._tiles, self._grid.can_undo = tiles, bool(self._renamings)
        self._on_renamed([tile.name for tile in tiles])
        self._show_page()

    def _handle(self, message: dict[str, Any]) -> None:
        try:
            match message["type"]:
                case "page":
                    self._page = int(message["page"])
                    self._show_page()
                case "choose":
                    self.choose(int(message["index"]))
                    self._grid.send({"type": "opened"})
                case "rename":
                    report = self.rename(message["name"], except_for=message["except"])
                    self._tell("Renamed", report)
                case "dismiss":
                    self._dismiss(int(message["index"]), bool(message["on"]))
                case "undo":
                    self._tell("Restored", self.undo_rename())
        except SceneError as error:
            self._grid.send({"type": "notice", "text": printable(str(error))})

    def _tell(self, verb: str, report: Report) -> None:
        text = f"{verb} {counted(report.regions, 'region')} in {counted(report.images, 'image')}."
        if failures := failure_lines(report.failures):
            text += f" {counted(len(failures), 'image')} failed. {failures[0]}"
        self._grid.send({"type": "notice", "text": text, "good": not failures})

    def _show_page(self) -> None:
        tiles = self._tiles_on_page()
        captions = [
            {"index": index, "name": tile.title, "image": printable(tile.image)}
            | {"caption": printable(tile.caption), "dismissed": index in self._dismissed}
            for index, tile in tiles.items()
        ]
        self._grid.send({"type": "page", "page": self._page, "tiles": captions})
        for image in dict.fromkeys(tile.image for tile in tiles.values()):
            self._draw_soon(image)

    def _tiles_on_page(self) -> dict[int, _Tile]:
        first = self._page * PAGE_SIZE
        return dict(enumerate(self._tiles[first : first + PAGE_SIZE], first))

    def _follow(self, change: Change) -> None:
        if change.action != "open" and (photo := change.scene.image_path):
            self._draw_soon(self._folder.name_of(photo) or "")

    def _draw_soon(self, image: str) -> None:
        tiles = {i: tile for i, tile in self._tiles_on_page().items() if tile.image == image}
        if tiles:
            draw, page = partial(self._draw, image, tiles, self._unsaved(image)), self._page
            workers.submit("pictures", draw, key=(self, image), wanted=lambda: page == self._page)

    def _unsaved(self, image: str) -> Scene | None:
        """An open scene may differ from its file, and the gallery shows what the editor would."""
        live = live_annotation(self._folder.annotation_path(image))
        return live.scene.detached(live.committed.tree) if live and live.has_unsaved_edits else None

    def _draw(self, image: str, tiles: dict[int, _Tile], scene: Scene | None) -> None:
        """Send the crops of one image's tiles."""
        found = self._crops(image, list(tiles.values()), scene, SIDE)
        for index, (name, picture) in zip(tiles, found, strict=True):
            message = {"type": "crop", "index": index, "name": name if picture else None}
            self._grid.send(message, [] if picture is None else [jpeg(picture)])

    def _crops(
        self, image: str, tiles: list[_Tile], scene: Scene | None, size: int
    ) -> list[tuple[str, Image.Image | None]]:
        """The name and the crop of each tile. A region that is gone has no crop."""
        folder = self._folder
        with suppress(SceneError):
            if scene is None:
                path = folder.recoverable().get(image) or folder.annotation_path(image)
                scene = read_scene(folder.image_path(image), path, folder.photos_to_search)
            colors = region_colors(scene.tree, folder.vocabulary.colors)
            pictures = outlined_crops(scene, [(t.id, t.mask) for t in tiles], colors, size)
            names = [scene[tile.id].name if tile.id in scene else tile.title for tile in tiles]
            return list(zip(names, pictures, strict=True))
        return [(tile.name, None) for tile in tiles]

    def still(self) -> Image.Image | None:
        """Its first crops as a picture."""
        pictures = []
        for image, group in groupby(self._tiles[:_TILES_IN_A_STILL], lambda tile: tile.image):
            found = self._crops(image, tiles := list(group), self._unsaved(image), _STILL_SIDE)
            pictures += [
                figures.captioned(picture, name or "unnamed", tile.caption or image)
                for tile, (name, picture) in zip(tiles, found, strict=True)
                if picture
            ]
        if not pictures:
            return None
        count = f"{len(pictures)} of {counted(len(self._tiles), self._grid.noun)}"
        return figures.captioned(figures.sheet(pictures, _STILL_COLUMNS), count)

    def close(self) -> None:
        for child in self.children:
            child.close()
        super().close()

    def __repr__(self) -> str:
        return f"<Gallery of {len(self._tiles):,} {self._grid.noun}s>"

"""What a reader hands on: a record for each image, which any process can turn into a scene."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from scenetree._support.errors import FileError
from scenetree._support.files import file_stamp
from scenetree._support.limits import check_size
from scenetree.formats.reading.class_tables import (
    BACKGROUND,
    IGNORE,
    TABLE_FILES,
    ClassTable,
    ListedClass,
    read_table,
)
from scenetree.formats.reading.drafts import Draft, build_tree
from scenetree.formats.reading.embedded import EmbeddedScene
from scenetree.formats.reading.parsing import read_text
from scenetree.formats.reading.photos import ANNOTATION_FOLDERS, Photos, folders_around
from scenetree.formats.report import Report
from scenetree.images.reading import image_header, upright
from scenetree.scene import Mask, Scene
from scenetree.scene.mask import Shape
from scenetree.scene.tree import ROOT

_Item = TypeVar("_Item")


class Sheet:
    """An image and the regions drawn on it.

    `shape` is the size that they were drawn at: the stated one, or else the photo's. `facts` become
    the scene's own: ``done``, ``split`` and ``image_id``. A reader that skips a shape calls
    `leave_out`, so that the image is not taken for one that shows nothing.
    """

    def __init__(
        self, name: str, photo: Path | EmbeddedScene | None, stated: Shape | None = None
    ) -> None:
        self.orientation = 1
        if isinstance(photo, EmbeddedScene):
            self.scene: Scene = photo
            photo.name, self.orientation = name, photo.orientation
        elif photo is not None:
            shape, self.orientation = image_header(photo)
            self.scene = Scene(photo, shape=shape, name=name)
        elif stated is not None:
            self.scene = Scene(shape=stated, name=name)
        else:
            raise FileError(
                f"{name}: no size is stated and the photo was not found; "
                "name the photos' folder with images= or --images"
            )
        self.shape = self.scene.shape if stated is None else check_size(stated)
        self.states_size = stated is not None
        self.drawn_unturned: bool | None = None
        self.drafts: list[Draft] = []
        self.facts: dict[str, Any] = {}
        self.skipped_shapes = self.is_ours = False

    def leave_out(self, what: str, report: Report) -> None:
        report.lose(what)
        self.skipped_shapes = True

    @property
    def ignores_exif(self) -> bool | None:
        """Whether the regions were drawn on the unturned pixels; None where nothing tells."""
        height, width = self.scene.shape
        if self.orientation < 5 or height == width or not self.states_size:
            return self.drawn_unturned if self.orientation != 1 else None
        return {(width, height): True, (height, width): False}.get(self.shape)

    def turn_upright(self, others_ignore_exif: Callable[[], bool | None], report: Report) -> None:
        """Follow a tool that ignored the photo's EXIF orientation."""
        ignored = self.ignores_exif
        height, width = self.scene.shape
        if self.shape != ((width, height) if ignored and self.orientation > 4 else (height, width)):
            raise FileError(
                f"{self.scene.name} was annotated at {self.shape[1]} × {self.shape[0]} pixels, "
                f"but {self.scene.image_path or 'its photo'} is {width} × {height}"
            )
        if ignored is None and self.orientation != 1 and self.states_size and self.drafts:
            ignored = not self.is_ours and others_ignore_exif()
            report.lose("images with an EXIF turn, taken as annotated upright", ignored is None)
        if ignored:
            report.lose("images whose regions were turned upright with the photo")
            for draft in self.drafts:
                draft.mask = Mask.from_array(upright(draft.mask.to_array(), self.orientation))


def _no_proof() -> None:
    return None


@dataclass(slots=True)
class ImageRecord:
    """One image of a source, not yet read.

    Attributes
    ----------
    name : str
        The image's relative path, or the annotation file's where only reading tells the image.
    stamp : object
        Changes when the source does, so that an interrupted job knows what still holds.
    photo : path or None
        Where the reader found the image, if it knows before reading. Such a job watches it too.
    file : path or None
        The annotation file. What is made from it is no more open than it is.
    ignores_exif : callable
        What the source's other images prove about the tool that made it.
    image_id : int or None
        Its id in an export, unless its scene has one.
    """

    name: str
    read: Callable[[Report], Sheet | Scene]
    stamp: object = None
    photo: str | Path | None = None
    split: str | None = None
    file: Path | None = None
    nest: bool = False
    renamed: bool = False
    ignores_exif: Callable[[], bool | None] = _no_proof
    image_id: int | None = None

    @property
    def inputs(self) -> list[object]:
        """All that the scene depends on."""
        photo = self.photo and Path(self.photo)
        return [self.name, self.stamp, self.nest, self.split, self.image_id, photo]

    def load(self, report: Report, done: bool = False) -> Scene:
        """With `done` the scene is marked done, unless some of its shapes could not be read."""
        own = Report()
        found = self.read(own)
        if isinstance(found, Sheet):
            found.turn_upright(self.ignores_exif, own)
            scene, facts = found.scene, found.facts
            tree = build_tree(found.drafts, scene.shape, own, nest=self.nest)
            is_empty = len(tree.nodes) == 1
            is_whole = not own.failures and not (
                is_empty and (found.drafts or found.skipped_shapes)
            )
            facts.setdefault("background", is_empty and is_whole and not done)
            # Our own exports call every image a training image when there is no split.
            if self.split and not (found.is_ours and self.split == "train" and not facts["split"]):
                facts["split"] = self.split
        else:
            scene, tree, is_whole = found, found.tree.copy(), True
            facts = {"split": self.split} | dict(tree[ROOT].attributes)
        done = done or facts.get("done", False)
        own.lose("images not marked done, since shapes of theirs were lost", done and not is_whole)
        facts["done"] = done and is_whole
        kept = {key: fact for key, fact in facts.items() if fact is not None and fact is not False}
        tree.update(ROOT, attributes=kept)
        scene.adopt(tree)
        if self.renamed:
            scene.name = self.name
        report.include(own)
        return scene


@dataclass
class SourceSearch:
    """What a reader is given: where to look, and what the user said. It adds what it finds.

    `path` is the source as it was given, and `root` the folder that holds all its annotations.
    `table` and `values` say what the numbers stand for in formats that hold only numbers. `unknown`
    has the files of no known format. A reader whose files list every class sets `lists_all`.
    """

    path: Path
    root: Path
    photos: Photos
    format: str = ""
    table: ClassTable | None = None
    values: Any = None
    unknown: list[Path] = field(default_factory=list)
    report: Report = field(default_factory=Report)
    listed: dict[str, ListedClass] = field(default_factory=dict)
    lists_all: bool = False
    _tables: dict[Path, ClassTable | None] = field(default_factory=dict)

    @property
    def top(self) -> Path:
        """The folder that was given, or that of the file."""
        return self.path if self.root.is_relative_to(self.path) else self.path.parent

    def each(
        self, files: Iterable[Path], find: Callable[[Path, "SourceSearch"], Iterable[ImageRecord]]
    ) -> dict[Path, list[ImageRecord]]:
        """The records of each file. A bad file costs only itself."""
        by_file = {}
        for file in files:
            with self.report.attempt(str(file)):
                by_file[file] = list(find(file, self))
        return by_file

    def record_for(
        self, file: Path, read: Callable[[str, Path | None, Report], Sheet | Scene]
    ) -> ImageRecord:
        """The record of a file that goes with the photo of the same stem."""
        photo = self.photos.matching(file, self.root)
        name = self.name_for(file, photo)
        return ImageRecord(name, partial(read, name, photo), file_stamp(file), photo)

    def name_for(self, file: Path, photo: Path | None, suffix: str = ".jpg") -> str:
        """An image's name: its photo's, in the same subfolder as its annotation file."""
        name = photo.name if photo else file.stem + suffix
        folders = file.parts[len(self.root.parts) : -1]
        return "/".join([*(f for f in folders if f.lower() not in ANNOTATION_FOLDERS), name])

    def list_classes(self, classes: Iterable[ListedClass], *, are_all: bool) -> None:
        self.lists_all |= are_all
        for each in classes:
            if each.name.strip():
                self.listed.setdefault(each.name, each)

    def table_near(self, folder: Path) -> ClassTable | None:
        """The table that the user gave, or one in the folder or just above it."""
        if self.table is not None:
            return self.table
        for each in folders_around(folder, max(3, len(folder.parts) + 1 - len(self.root.parts))):
            if each not in self._tables:
                found = filter(None, (self.photos.descend(each, [name]) for name in TABLE_FILES))
                self._tables[each] = next(map(read_table, filter(_is_table, found)), None)
            if self._tables[each] is not None:
                return self._tables[each]
        return None


def _is_table(path: Path) -> bool:
    """A folder's own ``labels.txt`` only offers names. labelme's, or a table, numbers them."""
    if path.name.lower() != "labels.txt" or read_text(path).startswith((IGNORE, BACKGROUND)):
        return True
    with suppress(FileError):
        return not read_table(path).is_mere_list
    return False


def spread(items: Sequence[_Item]) -> list[_Item]:
    """The items in an order whose every beginning is a sample of the whole."""
    return [items[n] for n in sorted(range(len(items)), key=lambda n: n * 0.6180339887 % 1)]

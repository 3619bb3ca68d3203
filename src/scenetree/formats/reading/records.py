"""What a reader hands on: a record for each image, which any process can turn into a scene."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from scenetree._support.errors import FileError
from scenetree._support.files import file_stamp
from scenetree._support.limits import check_size
from scenetree.formats.jpeg import photo_shape
from scenetree.formats.reading.drafts import Draft, build_tree
from scenetree.formats.reading.embedded import EmbeddedScene
from scenetree.formats.reading.photos import ANNOTATION_FOLDERS, Photos
from scenetree.formats.report import Report
from scenetree.formats.writing.photo_files import orientation
from scenetree.scene import Mask, Scene
from scenetree.scene.mask import Shape
from scenetree.scene.tree import ROOT

# How stored pixels become upright, for the EXIF orientations that swap height and width.
_UPRIGHT: dict[int, Callable[[np.ndarray], np.ndarray]] = {
    5: np.transpose,
    6: lambda pixels: np.rot90(pixels, -1),
    7: lambda pixels: np.rot90(pixels, 2).T,
    8: np.rot90,
}


class Sheet:
    """An image and the regions drawn on it.

    `shape` is the size that they were drawn at: the stated one, or else the photo's.
    """

    def __init__(
        self, name: str, photo: Path | EmbeddedScene | None, stated: Shape | None = None
    ) -> None:
        if isinstance(photo, EmbeddedScene):
            self.scene: Scene = photo
            photo.name = name
        elif photo is not None:
            self.scene = Scene(photo, shape=photo_shape(photo), name=name)
        elif stated is not None:
            self.scene = Scene(shape=stated, name=name)
        else:
            raise FileError(
                f"{name}: no size is stated and the photo was not found; "
                "name the photos' folder with images= or --images"
            )
        self.shape = self.scene.shape if stated is None else check_size(stated)
        self.drafts: list[Draft] = []
        self.done = False

    def finish(self, report: Report, nest: bool) -> Scene:
        if self.shape != self.scene.shape:
            self._turn_upright()
            report.lose("images whose regions were turned upright with the photo")
        tree = build_tree(self.drafts, self.scene.shape, report, nest=nest)
        if self.done:
            tree.update(ROOT, attributes={"done": True})
        self.scene.adopt(tree)
        return self.scene

    def _turn_upright(self) -> None:
        """Follow a tool that ignored the photo's EXIF orientation."""
        photo, (height, width) = self.scene.image_path, self.scene.shape
        turn = _UPRIGHT.get(orientation(self.scene)) if self.shape == (width, height) else None
        if turn is None:
            raise FileError(
                f"{self.scene.name} was annotated at {self.shape[1]} × {self.shape[0]} pixels, "
                f"but {photo or 'its photo'} is {width} × {height}"
            )
        for draft in self.drafts:
            draft.mask = Mask.from_array(turn(draft.mask.to_array()))


@dataclass(slots=True)
class Record:
    """One image of a source, not yet read.

    Attributes
    ----------
    name : str
        The image's relative path, or the annotation file's where only reading tells the image.
    stamp : object
        Changes when the source does, so that an interrupted job knows what still holds.
    photo : path or None
        Where the reader found the image, if it knows before reading. Such a job watches it too.
    """

    name: str
    read: Callable[[Report], Sheet | Scene]
    stamp: object = None
    photo: str | Path | None = None
    nest: bool = False
    renamed: bool = False

    def load(self, report: Report) -> Scene:
        found = self.read(report)
        scene = found.finish(report, self.nest) if isinstance(found, Sheet) else found
        if self.renamed:
            scene.name = self.name
        return scene


@dataclass
class Search:
    """What a reader is given: where to look, and what the user said. It adds what it finds.

    `classes` are the names of class numbers for formats that hold only numbers. A reader whose
    files list every class, and name every image, sets `listed_classes`. One whose list may lack
    some sets `numbered_classes`.
    """

    root: Path
    photos: Photos
    classes: dict[int | str, str] | None = None
    report: Report = field(default_factory=Report)
    listed_classes: list[str] | None = None
    numbered_classes: list[str] = field(default_factory=list)
    names_in: dict[Path, Any] = field(default_factory=dict)
    seen: set[object] = field(default_factory=set)

    def record_for(
        self, file: Path, read: Callable[[str, Path | None, Report], Sheet | Scene]
    ) -> Record:
        """The record of a file that goes with the photo of the same stem."""
        photo = self.photos.matching(file, self.root)
        name = self.name_for(file, photo)
        return Record(name, partial(read, name, photo), file_stamp(file), photo)

    def name_for(self, file: Path, photo: Path | None, suffix: str = ".jpg") -> str:
        """An image's name: its photo's, in the same subfolder as its annotation file."""
        name = photo.name if photo else file.stem + suffix
        folders = file.parent.relative_to(self.root).parts
        return "/".join([*(f for f in folders if f.lower() not in ANNOTATION_FOLDERS), name])

    def list_classes(self, names: list[str]) -> None:
        self.listed_classes = list(dict.fromkeys([*(self.listed_classes or []), *names]))

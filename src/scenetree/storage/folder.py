"""A folder of images and the annotation file of each."""

from os import PathLike
from pathlib import Path
from typing import Literal, NamedTuple

from scenetree.images.reading import image_names
from scenetree.scene import FileError, SceneError, native
from scenetree.storage import unsaved
from scenetree.storage.annotation_file import AnnotationFile
from scenetree.storage.store import open_annotation

LABELS_FILE = "labels.txt"

Progress = Literal["new", "started", "done", "damaged"]


class Survey(NamedTuple):
    """What a glance at one annotation file tells."""

    progress: Progress
    labels: list[str]


class Folder:
    """The images under a folder, or one image file.

    Parameters
    ----------
    path : path
    annotations : path, optional
        Where annotation files go, in the same subfolders. By default, beside the images.

    Attributes
    ----------
    names : list of str
        The images, relative to :attr:`root`, in natural order.
    """

    def __init__(
        self, path: str | PathLike[str], annotations: str | PathLike[str] | None = None
    ) -> None:
        path = Path(path).expanduser().absolute()
        if path.is_dir():
            self.root, self.names = path.resolve(), image_names(path)
        elif path.exists():
            self.root, self.names = path.parent.resolve(), [path.name]
        else:
            raise FileError(f"There is no file or folder {path}.")
        self.annotations = Path(annotations or self.root).expanduser().resolve()
        if self.annotations.is_file():
            raise FileError(f"{self.annotations} is a file; annotations need a folder.")

    def image_path(self, name: str) -> Path:
        return self.root / name

    def annotation_path(self, name: str) -> Path:
        return self.annotations / (name + native.SUFFIX)

    def open(self, name: str) -> AnnotationFile:
        """The live scene of one image; see :func:`open_annotation`."""
        return open_annotation(self.image_path(name), self.annotation_path(name))

    def spare_files(self) -> dict[str, Path]:
        """For each image with edits that could not be saved, the file that holds them."""
        kept = unsaved.listing()
        return {
            name: spare
            for name in (self.names if kept else [])
            if (
                spare := unsaved.standing_in(
                    self.annotation_path(name), self.image_path(name), kept
                )
            )
        }

    def survey(self, name: str, spare: Path | None = None) -> Survey:
        """An image's progress and region names, without reading its masks."""
        path = spare or self.annotation_path(name)
        try:
            if not path.exists():
                return Survey("new", [])
            glance = native.glance(path)
        except (SceneError, OSError):
            return Survey("damaged", [])
        labels = [region.name for region in glance.regions]
        return Survey(progress_of(glance.done, len(labels)), labels)

    def preset_labels(self) -> list[str]:
        """The names in ``labels.txt`` beside the annotations, one a line."""
        path = self.annotations / LABELS_FILE
        try:
            lines = path.read_text("utf-8-sig").splitlines() if path.is_file() else []
        except UnicodeDecodeError:
            raise FileError(f"{path} is not UTF-8 text. Save it again as UTF-8.") from None
        return list(dict.fromkeys(filter(None, map(str.strip, lines))))

    def __repr__(self) -> str:
        return f"<Folder {self.root}: {len(self.names):,} images>"


def progress_of(done: bool, regions: int) -> Progress:
    return "done" if done else "started" if regions else "new"

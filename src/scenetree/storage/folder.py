"""A folder of images and the annotation file of each."""

from os import PathLike
from pathlib import Path
from typing import Literal, NamedTuple

from natsort import natsorted, ns

from scenetree._support.walking import Listing, file_identity, walk_files
from scenetree.images.reading import IMAGE_SUFFIXES, UNREAD_SUFFIXES
from scenetree.scene import FileError, SceneError, native
from scenetree.scene.review import ReviewState
from scenetree.storage import unsaved
from scenetree.storage.annotation_file import AnnotationFile
from scenetree.storage.store import open_annotation
from scenetree.storage.vocabulary import Vocabulary

Progress = Literal["new", "started", "done", "damaged"]


class Survey(NamedTuple):
    """How far one image is, the names of its regions, and how many of those have a note."""

    progress: Progress
    labels: list[str]
    review: ReviewState | None = None
    edited_by: str | None = None
    notes: int = 0


class Folder:
    """The images under a folder, or one image file.

    Its lists hold names relative to :attr:`root`, as of the last :meth:`refresh`, which replaces
    them and never changes them in place.

    Parameters
    ----------
    path : path
    annotations : path, optional
        Where annotation files go, in the same subfolders. By default, beside the images.

    Attributes
    ----------
    names : list of str
        The images, in natural order.
    annotated : list of str
        The names that have an annotation file, in no order.
    entries : list of str
        The images, then the names that have an annotation file and no image.
    passed_over : list of str
        Pictures of kinds that cannot be opened, and subfolders that may not be read.
    """

    def __init__(
        self, path: str | PathLike[str], annotations: str | PathLike[str] | None = None
    ) -> None:
        path = Path(path).expanduser().absolute()
        if not path.exists():
            raise FileError(f"There is no file or folder {path}.")
        self.is_one_image = not path.is_dir()
        self.root = (path.parent if self.is_one_image else path).resolve()
        self.annotations = Path(annotations or self.root).expanduser().resolve()
        if self.annotations.is_file():
            raise FileError(f"{self.annotations} is a file; annotations need a folder.")
        self.vocabulary = Vocabulary(self.annotations_now)
        self.names = self.entries = [path.name] if self.is_one_image else []
        self.passed_over: list[str] = []
        self._identity = file_identity(self.root)
        self._listings: list[Listing] = []
        self.refresh()

    def __getstate__(self) -> dict[str, object]:
        """A listing's clock means nothing in another process."""
        return vars(self) | {"_listings": []}

    def refresh(self, *, thorough: bool = False) -> None:
        """Bring the lists up to date. That is quick unless files have come or gone.

        With ``thorough`` the folder is read in any case; see :meth:`Listing.is_current`.
        """
        if self._listings and not thorough and all(each.is_current() for each in self._listings):
            return
        self.follow_root()
        if self.is_one_image:
            path = self.annotation_path(self.names[0])
            self.annotated = self.names if path.exists() else []
            return
        listings = [Listing(each) for each in dict.fromkeys([self.root, self.annotations])]
        kinds = [(name, name[name.rfind(".") :].lower()) for name in listings[0].names]
        images = {name for name, kind in kinds if kind in IMAGE_SUFFIXES}
        long = {native.annotation_name(name): name for name in images if len(name) >= 60}
        kept = [name for name in listings[-1].names if name.endswith(".json")]
        annotated = [
            long.get(name) or name.removesuffix(native.SUFFIX)
            for name in kept
            if name.endswith(native.SUFFIX)
        ]
        if images != set(self.names):
            self.names = _in_order(images)
        self.annotated, self.entries = annotated, self.names + _in_order(set(annotated) - images)
        unread = {name for name, kind in kinds if kind in UNREAD_SUFFIXES}
        self.passed_over = _in_order(unread.union(listings[0].closed_folders()))
        self._undecided = sorted(
            name for name in kept if not name.endswith(native.SUFFIX) and unsaved.stem_of_copy(name)
        )
        self._listings = listings

    @property
    def undecided(self) -> list[str]:
        """The unsaved copies that wait for a decision, relative to :attr:`annotations`."""
        if self.is_one_image:
            return [copy.path.name for copy in unsaved.beside(self.annotation_path(self.names[0]))]
        return self._undecided

    def follow_root(self) -> None:
        """If the folder itself has been renamed, go on under its new name."""
        if self._identity is None or (identity := file_identity(self.root)) == self._identity:
            return
        # Whatever wrote under the old name meanwhile has made a folder there, but with no images.
        if any(Path(name).suffix.lower() in IMAGE_SUFFIXES for name, _ in walk_files(self.root)):
            self._identity = identity
            return
        root, annotations = self.root, self.annotations
        for sibling in root.parent.glob("*"):
            if file_identity(sibling) == self._identity and self._holds_an_image(sibling):
                if annotations.is_relative_to(root):
                    self.annotations = sibling / annotations.relative_to(root)
                self.root = sibling

    def annotations_now(self) -> Path:
        """:attr:`annotations`, after :meth:`follow_root`."""
        self.follow_root()
        return self.annotations

    def _holds_an_image(self, folder: Path) -> bool:
        """A deleted folder's identity may be given to a new one."""
        return any((folder / name).exists() for name in self.names)

    @property
    def photos_to_search(self) -> Path | None:
        """Where a photo may have gone. One image's folder could be a whole home, so it is not."""
        return None if self.is_one_image else self.root

    def image_path(self, name: str) -> Path:
        return self.root / name

    def annotation_path(self, name: str) -> Path:
        return self.annotations / native.annotation_name(name)

    def name_of(self, image_path: Path) -> str | None:
        """The name of an image in this folder; None if it lies outside."""
        is_inside = image_path.is_relative_to(self.root)
        return image_path.relative_to(self.root).as_posix() if is_inside else None

    def open(self, name: str) -> AnnotationFile:
        """The live scene of one image; see :func:`open_annotation`."""
        return open_annotation(self, name)

    def recoverable(self) -> dict[str, Path]:
        """For each image with edits that could not be saved, the copy that holds them."""
        copies = unsaved.UserCopies()
        return {
            name: copy.path
            for name in (self.names if copies else [])
            if (copy := copies.standing_in(self.annotation_path(name), self.image_path(name)))
        }

    def survey(self, name: str, saved: str | PathLike[str] | None = None) -> Survey:
        """An image's progress and region names, from its file or from ``saved``."""
        path = Path(saved or self.annotation_path(name))
        try:
            if not path.exists():
                return Survey("new", [])
            summary = native.summary(path)
            review = native.review_state(path, summary)
        except (SceneError, OSError):
            return Survey("damaged", [])
        labels = [region.name for region in summary.regions]
        notes = sum(bool(region.note) for region in summary.regions)
        return Survey(
            progress_of(summary.done, len(labels)), labels, review, summary.edited_by, notes
        )

    def __repr__(self) -> str:
        return f"<Folder {self.root}: {len(self.names):,} images>"


def progress_of(done: bool, regions: int) -> Progress:
    return "done" if done else "started" if regions else "new"


def _in_order(names: set[str]) -> list[str]:
    return natsorted(sorted(names), alg=ns.IGNORECASE)

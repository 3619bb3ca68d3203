"""Find the photo that an annotation file names, however its path was written."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

from scenetree._support.errors import FileError
from scenetree._support.walking import walk_files
from scenetree.formats.reading.paths import path_parts
from scenetree.images.reading import IMAGE_SUFFIXES

PHOTO_FOLDERS = (
    "images",
    "jpegimages",
    "input_images",
    "image",
    "imgs",
    "img",
    "photos",
    "data",
    "leftimg8bit",
)
ANNOTATION_FOLDERS = {"labels", "annotations", "masks", "groundtruth"}
# What marks a folder of label images, as in train_masks, ann_dir or trainannot.
LABEL_WORD = re.compile(
    r"(?<![a-z])(masks?|labels?|ann(otations?)?|gt(fine|coarse)?|ground_?truths?|segs?"
    r"|segmentation(s|class|object)?|instances?|targets?|trimaps?)(?![a-z])|annot$",
    re.IGNORECASE,
)
# What marks a photo among its label images, as in image_001 or 001_img.
_PHOTO_WORD = re.compile(r"(?<![a-z])(?:image|img|photo|raw|sat|rgb|orig(?:inal)?|ome)(?![a-z])")
# Label Studio puts this before the name of each file that is uploaded.
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")


def fold(name: str) -> str:
    """A name as file systems that ignore letter case and Unicode form compare it."""
    return unicodedata.normalize("NFC", name).casefold()


class Photos:
    """Looks for photos in one folder that the user named, or else where data sets keep them.

    Names match in any letter case and Unicode form. Each folder is listed once.
    """

    def __init__(self, folder: Path | None = None, fallback: Path | None = None) -> None:
        self.folder = folder
        self.fallback = fallback
        self.not_photos: set[Path] = set()
        self._stems: dict[Path, dict[str, list[str]]] = {}
        self._listings: dict[Path, dict[str, list[str]]] = {}
        self._places_of_file: dict[Path, list[Path]] = {}
        self._places: dict[tuple[Path, str], list[Path]] = {}

    def named(self, stated: str, source: Path) -> Path | None:
        """The photo that the annotation file `source` calls `stated`."""
        parts = path_parts(stated)
        if not parts or not is_photo(parts[-1]):
            return None
        if self.folder is None and len(parts) > 1:
            as_written = source.parent / stated.replace("\\", "/")
            if os.path.isfile(as_written):  # noqa: PTH113 (false for an overlong name too)
                return Path(os.path.normpath(as_written))
        places = self._places_for(source)
        for start in range(len(parts)):
            for place in places:
                if found := self.descend(place, parts[start:]):
                    return found
        return self._anywhere(parts[-1], source) or self._before_upload(parts, source)

    def _before_upload(self, parts: list[str], source: Path) -> Path | None:
        prefix = _UPLOAD_PREFIX.match(parts[-1])
        # Eight digits may well be a date.
        if not prefix or (prefix[0][:-1].isdigit() and "upload" not in parts):
            return None
        name = parts[-1][prefix.end() :]
        return self.named(name, source) or self.resembling(source, source.parent, Path(name).stem)

    def each_named(self, stated: list[str], source: Path) -> list[Path | None]:
        """`named` for all the images of one file. No photo stands in for a missing namesake."""
        found: list[Path | None] = []
        for name in stated:
            try:
                found.append(self.named(name, source))
            except FileError:
                found.append(None)
        claims = Counter(map(str, found))
        return [
            photo if claims[str(photo)] == 1 or _ends_with(photo, name) else None
            for photo, name in zip(found, stated, strict=True)
        ]

    def matching(self, source: Path, root: Path, stem: str | None = None) -> Path | None:
        """The photo with the same stem as `source`, an annotation file somewhere under `root`."""
        stem = stem or source.stem
        subfolders = list(source.parts[len(root.parts) : -1])
        for place in self._places_near(source.parent, ""):
            starts = range(len(subfolders) + 1) if place in (self.folder, self.fallback) else ()
            for tail in [subfolders[start:] for start in starts] or [[]]:
                folder = self.descend(place, tail)
                names = self._by_stem(folder).get(fold(stem), []) if folder else []
                if folder and (photo := self._only((folder / name for name in names), source)):
                    return photo
        return self._anywhere(stem, source)

    def resembling(self, source: Path, root: Path, stem: str) -> Path | None:
        """`matching`, for a photo whose stem has a word such as ``_img``, or odd characters."""
        return self.matching(source, root, _bare(fold(stem)))

    def descend(self, folder: Path, parts: list[str]) -> Path | None:
        """`folder` joined with `parts` as they are spelled on disk, if that exists."""
        for part in parts:
            spellings = self._listing(folder).get(fold(part))
            if not spellings:
                return None
            folder = folder / (part if part in spellings else spellings[0])
        return folder

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            if folder.is_dir() and os.access(folder, os.R_OK):
                for name in os.listdir(folder):  # noqa: PTH208 (names alone are much quicker)
                    listing.setdefault(fold(name), []).append(name)
        return self._listings[folder]

    def _by_stem(self, folder: Path) -> dict[str, list[str]]:
        """The photos in a folder, by their names with and without the suffix."""
        if folder not in self._stems:
            stems = self._stems[folder] = {}
            for folded, spellings in self._listing(folder).items():
                for key in _keys(folded):
                    stems.setdefault(key, []).append(spellings[0])
        return self._stems[folder]

    def _places_for(self, source: Path) -> list[Path]:
        if source not in self._places_of_file:
            # instances_val2017.json names a subset; a_0001.json only counts files.
            ending = source.stem.rpartition("_")[2]
            subset = "" if ending.isdigit() else ending
            self._places_of_file[source] = self._places_near(source.parent, subset)
        return self._places_of_file[source]

    def _places_near(self, folder: Path, subset: str) -> list[Path]:
        if self.folder is not None:
            return [self.folder]
        if (folder, subset) not in self._places:
            routes: list[tuple[Path, list[str]]] = [(folder, [])]
            # labels/train/a.txt goes with images/train/a.jpg.
            for base in folders_around(folder, 5):
                first, *below = folder.relative_to(base).parts or [""]
                routes += [(base, [twin, *below]) for twin in _twins(first)]
                routes += [(base, [name, *below, subset]) for name in PHOTO_FOLDERS if subset]
                routes += [(base, [name, *below]) for name in PHOTO_FOLDERS]
                if below and all(map(LABEL_WORD.fullmatch, below)):
                    routes += [(base, [name]) for name in PHOTO_FOLDERS]
            # annotations/instances_val2017.json goes with val2017/.
            routes += [(folder, [subset]), (folder.parent, [subset])] if subset else []
            places = [self.descend(base, route) for base, route in routes]
            self._places[folder, subset] = list(
                dict.fromkeys(filter(None, [*places, self.fallback, folder.parent]))
            )
        return self._places[folder, subset]

    def _anywhere(self, name: str, source: Path) -> Path | None:
        root = self.folder or self.fallback
        names = self._by_name.get(fold(name), [])
        return self._only((root / each for each in names), source) if root else None

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        index: dict[str, list[str]] = {}
        root = self.folder or self.fallback
        for name in sorted(name for name, _ in walk_files(root)) if root else []:
            for key in _keys(fold(name.rpartition("/")[2])):
                index.setdefault(key, []).append(name)
        return index

    def _only(self, found: Iterable[Path], source: Path) -> Path | None:
        photos = [path for path in found if path != source and path not in self.not_photos]
        if len(photos) > 1:
            raise FileError(f"{source}: its photo could be {photos[0]} or {photos[1]}")
        return photos[0] if photos else None


def _keys(name: str) -> tuple[str, ...]:
    stem = name.rpartition(".")[0]
    return (name, stem, _bare(stem)) if is_photo(name) else ()


def _bare(stem: str) -> str:
    """A key that is no file's name. Servers drop odd characters, and make spaces underscores."""
    plain = re.sub(r"[^\w.-]", "", stem.replace(" ", "_"))
    return "/" + re.sub(r"[-_.]+", "_", _PHOTO_WORD.sub("", plain)).strip("_")


def _twins(folder: str) -> list[str]:
    """The photos of train_masks may be in train_images, or in train."""
    if not LABEL_WORD.search(folder):
        return []
    twins = (LABEL_WORD.sub(word, folder).strip("-_ ") for word in ("images", "img", "image", ""))
    # Sets of defects have a ground truth only for their test photos.
    return [*filter(None, twins), *["test"] * (folder == "ground_truth")]


def common_folder(files: Iterable[Path]) -> Path:
    return Path(os.path.commonpath({os.path.dirname(file) for file in files}))  # noqa: PTH120


def folders_around(folder: Path, count: int) -> list[Path]:
    """A folder and those above it: `count` in all, or up to the data set that has its labels."""
    upward = [folder, *folder.parents]
    tops = (n + 2 for n, each in enumerate(upward) if each.name.lower() in ANNOTATION_FOLDERS)
    return upward[: max(count, next(tops, 0))]


def files_under(path: Path, suffixes: tuple[str, ...]) -> list[Path]:
    """The file itself, or the files with these suffixes in a folder and its subfolders."""
    if path.is_file():
        return [path]
    names = (name for name, _ in walk_files(path) if name.lower().endswith(suffixes))
    return sorted(path / name for name in names)


def is_photo(name: str) -> bool:
    return "." + name.rpartition(".")[2].lower() in IMAGE_SUFFIXES


def _ends_with(photo: Path | None, stated: str) -> bool:
    tail = "/".join(["", *path_parts(stated)])
    return photo is not None and fold(photo.as_posix()).endswith(fold(tail))

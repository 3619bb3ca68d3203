"""Which of a folder's pictures are label images, and which photo each one belongs to."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scenetree._support.errors import FileError, SceneError
from scenetree.formats.reading.label_images import JPEG_SUFFIXES, read_label_image, sharp_runs
from scenetree.formats.reading.photos import LABEL_WORD, PHOTO_FOLDERS
from scenetree.formats.reading.records import SourceSearch

_ENDING = re.compile(
    r"(?:[-_. ](?:cp_masks|masks?|mask[-_]\d{1,2}|labels?|lab|seg|(?:simple )?segmentation|gt"
    r"|anno?|annotation|groundtruth|inst|instances?|(?-i:L))|_gt(?:fine|coarse)_[a-z]+)$"
    r"|^(?:mask|label|gt|seg)(?:[-_]|(?=\d)|$)",
    re.IGNORECASE,
)
_PREVIEW = re.compile(r"visuali[sz]|preview|overlay|(^|[-_.])(viz|vis|cp_output|flows)$")
# Where a photo has several label images, the earliest of these endings says most.
_PREFERRED = ("instanceids", "labelids", "labeltrainids", "")
_LEAST_PREFERRED = ("_color", "_seg")


class LabelPair(NamedTuple):
    """`stem` is that of the photo, found or not. `is_one_object` means that more files follow."""

    labels: Path
    photo: Path | None
    stem: str
    is_one_object: bool = False


def pair_label_images(pictures: list[Path], search: SourceSearch) -> list[LabelPair]:
    """A label image is known by its name's ending, or by its folder, or else by its content."""
    photos = search.photos
    previews = {p for p in pictures if any(_PREVIEW.search(n) for n in _names(p, search))}
    previews = previews if len(previews) < len(pictures) else set()
    files = [path for path in pictures if path not in previews]
    ended = [path for path in files if _ENDING.search(path.stem)]
    photos.not_photos = {*ended, *previews}
    pairs = [pair for pair in _paired(ended, search, by_ending=True) if pair.photo]
    endings = {_ending(pair.labels) for pair in pairs}
    taken = {path for pair in pairs for path in pair[:2]}
    rest = [path for path in files if path not in taken]

    orphans = [path for path in rest if _ending(path) in endings]
    marked = _in_label_folders(rest, search, with_top=not pairs)
    if not (pairs or marked):
        marked = _unmarked(files, search)
    marked = list(dict.fromkeys([*marked, *orphans]))
    photos.not_photos = {*marked, *previews, *(pair.labels for pair in pairs)}
    pairs += _paired(marked, search, by_ending=False)

    best = {(pair.photo or pair.stem): _rank(pair) for pair in sorted(pairs, key=_rank)[::-1]}
    chosen = sorted(p for p in pairs if _rank(p) == best[p.photo or p.stem])
    search.report.lose("further label images of one photo passed over", len(pairs) - len(chosen))
    used = {path for pair in pairs for path in pair[:2]}
    search.report.lose("previews passed over", len(previews - used))
    search.report.lose("pictures without a label image passed over", len(set(files) - used))
    return chosen


def _names(path: Path, search: SourceSearch) -> list[str]:
    """Those of the folders below the source, then the file's stem."""
    return [name.lower() for name in (*path.parts[len(search.top.parts) : -1], path.stem)]


def _ending(path: Path) -> str | None:
    return match[0].lower() if (match := _ENDING.search(path.stem)) else None


def _rank(pair: LabelPair) -> int:
    stem = pair.labels.stem.lower()
    first = next(place for place, ending in enumerate(_PREFERRED) if stem.endswith(ending))
    return first + stem.endswith(_LEAST_PREFERRED)


def _paired(files: Iterable[Path], search: SourceSearch, by_ending: bool) -> list[LabelPair]:
    pairs = []
    for path in files:
        stem = _ENDING.sub("", path.stem, count=1) or "img"
        stem += "_leftImg8bit" * bool(re.search("_gt(fine|coarse)_", path.stem, re.IGNORECASE))
        with search.report.attempt(str(path)):
            photos, root, wanted = search.photos, search.root, stem if by_ending else path.stem
            photo = photos.matching(path, root, wanted)
            photo = photo or photos.resembling(path, root, LABEL_WORD.sub("", wanted))
            is_one_object = by_ending and bool(re.search(r"\d$", _ending(path) or ""))
            if not (photo or by_ending) and LABEL_WORD.fullmatch(path.parent.name):
                # NAME/masks holds a file for each object in NAME/images/NAME.png.
                photo = photos.matching(path, root, path.parent.parent.name)
                is_one_object = photo is not None
            pairs.append(LabelPair(path, photo, photo.stem if photo else stem, is_one_object))
    return pairs


def _kind_of_folder(names: list[str]) -> str | None:
    """What the innermost folder that tells says of its pictures."""
    for name in reversed(names):
        if LABEL_WORD.search(name):
            return "labels"
        if set(re.split("[-_ ]", name)).intersection(PHOTO_FOLDERS) - {"data"}:
            return "photos"
    return None


def _in_label_folders(files: list[Path], search: SourceSearch, with_top: bool) -> list[Path]:
    found = [path for path in files if _kind_of_folder(_names(path, search)[:-1]) == "labels"]
    if not found and with_top and LABEL_WORD.search(search.top.name):
        found = [path for path in files if not _kind_of_folder(_names(path, search)[:-1])]
    by_folder: dict[Path, list[Path]] = {}
    for path in found:
        by_folder.setdefault(path.parent, []).append(path)
    return [path for each in by_folder.values() for path in _labels_among(each, with_jpegs=True)]


def _unmarked(files: list[Path], search: SourceSearch) -> list[Path]:
    if search.path.is_file():
        return files
    outside = [path for path in files if _kind_of_folder(_names(path, search)[:-1]) != "photos"]
    found = _labels_among(outside, with_jpegs=False)
    search.photos.not_photos = set(found)
    # Pictures that belong to no photo are the photos, if a file that annotates them is there.
    if search.unknown and not any(search.photos.matching(p, search.root) for p in found[:100]):
        raise FileError(
            f"{search.unknown[0]} is in no known format. If the pictures beside it are label "
            'images, pass format="label-png" or --format label-png.'
        )
    return found


def _labels_among(files: list[Path], with_jpegs: bool) -> list[Path]:
    """Where photos and labels lie together, they are of different types."""
    by_type: dict[str, list[Path]] = {}
    for path in files:
        suffix = path.suffix.lower()
        by_type.setdefault(".jpg" if suffix in JPEG_SUFFIXES else suffix[:4], []).append(path)
    order = (".npy", ".png", ".tif", ".bmp", ".gif", *[".jpg"] * with_jpegs)
    kinds = [by_type[suffix] for suffix in order if suffix in by_type]
    if len(kinds) < 2:
        return kinds[0] if kinds else []
    first = next((kind for kind in kinds if _holds_labels(kind[0])), kinds[0])
    stems = {path.with_suffix("") for path in first}
    others = (kind for kind in kinds if kind is not first and kind is not by_type.get(".jpg"))
    apart = [kind for kind in others if stems.isdisjoint(path.with_suffix("") for path in kind)]
    return first + [path for kind in apart if _holds_labels(kind[0]) for path in kind]


def _holds_labels(path: Path) -> bool:
    with suppress(SceneError):
        image = read_label_image(path)
        sharp_runs(path, image.values, image.has_colors, set(), image.is_lossy)
        return True
    return False

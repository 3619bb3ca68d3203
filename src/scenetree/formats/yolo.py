"""YOLO segmentation: a text file for each image, with a class and one polygon on each line."""

import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import yaml

from scenetree._support.errors import FileError, SceneError
from scenetree._support.files import file_stamp
from scenetree.formats.reading.class_tables import (
    TABLE_FILES,
    ClassTable,
    ListedClass,
    read_data_file,
)
from scenetree.formats.reading.drafts import Draft
from scenetree.formats.reading.parsing import numbers, read_text
from scenetree.formats.reading.paths import path_parts
from scenetree.formats.reading.photos import common_folder, files_under, fold
from scenetree.formats.reading.records import ImageRecord, Sheet, SourceSearch, spread
from scenetree.formats.reading.shapes import Polygon, box_polygon, fill_shapes
from scenetree.formats.report import Report
from scenetree.formats.splits import split_named
from scenetree.formats.writing.outlines import join, outlines
from scenetree.formats.writing.photo_files import HEIF_SUFFIXES, JPEG_SUFFIXES
from scenetree.formats.writing.selection import (
    Encoded,
    Entries,
    Options,
    RegionSelection,
    stem_of,
    training_photo_path,
)
from scenetree.images.reading import IMAGE_SUFFIXES
from scenetree.scene.mask import Shape

SUFFIXES = (".txt",)
HOLDS = frozenset({"full masks", "polygons", "no crowds"})
photo_path = training_photo_path

_LINE = re.compile(r"\s*\d+(\.0*)?([ \t,]+[-+.\deE]+){4}")
_SAMPLED_FILES = 30
# What every version of Ultralytics loads. It passes over other photos without a word.
_LOADED = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp")
_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"


class _Labelled(NamedTuple):
    """A label file, which for a background photo does not exist."""

    file: Path
    photo: Path | None = None
    split: str | None = None


def recognises(start: str) -> bool:
    return bool(_LINE.match(start))


def find_all(files: list[Path], search: SourceSearch) -> dict[Path, list[ImageRecord]]:
    images = _named_by_data_file(files, search) or _with_background(files, search)
    if not any(image.split for image in images):
        images = _split_by_lists(images, search)
    search.root = common_folder(image.file for image in images)
    is_tracked = _is_tracked([image.file for image in images])
    by_file, tables = {}, {}
    for file, photo, split in sorted(images, key=lambda image: image.file):
        if (folder := file.parent) not in tables:
            table = tables[folder] = search.table_near(folder)
            names = sorted(table.by_number.items()) if table else []
            listed = (
                ListedClass(name or f"class {number}") for number, name in names if number >= 0
            )
            search.list_classes(listed, are_all=table is not None)
        with search.report.attempt(str(file)):
            if photo is None or search.photos.folder:
                photo = search.photos.matching(file, search.root) or photo
            name, stamp = search.name_for(file, photo), file_stamp(file)
            read = partial(_read, file if stamp else None, tables[folder], is_tracked, name, photo)
            by_file[file] = [ImageRecord(name, read, stamp or "no file", photo, split)]
    return by_file


def _named_by_data_file(files: list[Path], search: SourceSearch) -> list[_Labelled]:
    """The images of the data file that was given, or that lies at the top of the folder."""
    is_given = search.path.suffix.lower() in (".yaml", ".yml") and search.path.is_file()
    if (path := search.path if is_given else _data_file_in(search)) is None:
        return []
    table, content = read_data_file(path)
    search.table = search.table or table
    other_val = content.get("validation") or content.get("valid")
    stated = {
        split: [entries] if isinstance(entries, str) else entries
        for split in ("train", "val", "test")
        if (entries := content.get(split) or (split == "val" and other_val))
    }
    if not all(isinstance(each, str) for entries in stated.values() for each in entries):
        raise FileError(f"{path}: `train`, `val` and `test` are paths, or lists of them")
    images: dict[Path, _Labelled] = {}
    for base in _bases(path, content.get("path")):
        for split, entries in stated.items():
            for entry in entries:
                for image in _images_at(entry, base):
                    images.setdefault(image.file, image._replace(split=split))
        if images:
            break
    if not images:
        if is_given and stated:
            raise FileError(f"{path}: no images are where its `path`, `train` and `val` say")
        if is_given:
            files = list(filter(_is_label_file, files_under(path.parent, SUFFIXES)))
        if not files:
            raise FileError(f"{path.parent} holds no yolo files.")
        return _with_background(files, search)
    absent = sum(not any(_images_at(each, base)) for entries in stated.values() for each in entries)
    search.report.lose("folders that the data file names, which hold no images", absent)
    left_out = 0 if is_given else len(set(files) - images.keys())
    search.report.lose("label files that the data file does not name left out", left_out)
    return list(images.values())


def _data_file_in(search: SourceSearch) -> Path | None:
    """The source's data.yaml, or its one data file of another name."""
    for name in ("data.yaml", "dataset.yaml"):
        if path := search.photos.descend(search.path, [name]):
            return path
    files = sorted(search.path.glob("[!.]*.[yY]*[mM][lL]"))
    found = [path for path in files if re.search(rb"(?m)^names\s*:", path.read_bytes())]
    if len(found) > 1 and search.table_near(search.path) is None:
        raise FileError(f"{found[0]} and {found[1].name} are both data files. Import one of them.")
    return found[0] if len(found) == 1 else None


def _split_by_lists(images: list[_Labelled], search: SourceSearch) -> list[_Labelled]:
    """Darknet and CVAT list each split's photos in a file such as ``train.txt``."""
    lists = {path: split_named(path.stem) for path in search.top.glob("*.txt")}
    splits: dict[str, set[str]] = {}
    for path, split in lists.items():
        if split and not _is_label_file(path):
            for parts in filter(None, map(path_parts, read_text(path).splitlines())):
                splits.setdefault(fold(stem_of(parts[-1])), set()).add(split)
    # Namesakes in several splits are told apart by their folders.
    only = {stem: min(each) for stem, each in splits.items() if len(each) == 1}
    return [image._replace(split=only.get(fold(image.file.stem))) for image in images]


def _words(line: str) -> list[str]:
    """A comma parts the values, unless it stands for their decimal points."""
    is_decimal = "." not in line and re.search(r"\d\s+\d", line)
    return line.replace(",", "." if is_decimal else " ").split()


def _is_label_file(path: Path) -> bool:
    with suppress(SceneError):
        return not (text := read_text(path)).strip() or recognises(text)
    return False


def _bases(data_file: Path, stated: Any) -> list[Path]:
    """The folders that `path` may mean, though it was written for another place or machine."""
    folder = data_file.parent
    if not isinstance(stated, str) or not stated:
        return [folder]
    return [*_readings(stated, folder), *_readings(stated, folder / "datasets"), folder]


def _readings(stated: str, base: Path) -> list[Path]:
    """A path as it is written, and then if it starts elsewhere, its ever shorter ends."""
    written = Path(os.path.normpath(base / stated.replace("\\", "/")))
    parts = path_parts(stated)
    starts_elsewhere = re.match(r"\.\.|[/\\~]|\w:|data/", stated)
    ends = [base.joinpath(*parts[start:]) for start in range(len(parts))]
    return [written, *(ends if starts_elsewhere else ends[:1])]


def _images_at(stated: str, base: Path) -> Iterator[_Labelled]:
    """The images of a folder of photos, or of a file that lists them."""
    readings = _readings(stated, base)
    # Roboflow's ../train/images means the folder beside the data file.
    readings.sort(key=lambda path: not path.is_relative_to(base) and stated.startswith(".."))
    for path in readings:
        if os.path.isfile(path):  # noqa: PTH113 (false for an overlong name too)
            for line in filter(None, map(str.strip, read_text(path).splitlines())):
                options = [*_readings(line, path.parent), *_readings(line, base)]
                photo = next(filter(os.path.isfile, options), None)
                files = (_label_file(each) for each in ([photo] if photo else options))
                yield _Labelled(
                    next(filter(os.path.isfile, files), _label_file(photo or options[0])), photo
                )
            return
        if os.path.isdir(path) or os.path.isdir(_twin(path, "images", "labels")):  # noqa: PTH112
            labels = files_under(_twin(path, "images", "labels"), SUFFIXES)
            labels = [each for each in labels if each.name.lower() not in TABLE_FILES]
            yield from _with_photos(labels, files_under(path, tuple(IMAGE_SUFFIXES)))
            return


def _twin(path: Path, name: str, other: str) -> Path:
    """A path with its last folder of one name called by the other."""
    parts = list(path.parts)
    for place in reversed(range(len(parts))):
        if parts[place].lower() == name:
            return Path(*parts[:place], other, *parts[place + 1 :])
    return path


def _label_file(photo: Path) -> Path:
    return _twin(photo.parent, "images", "labels") / f"{photo.stem}.txt"


def _with_photos(labels: list[Path], photos: list[Path]) -> list[_Labelled]:
    """Each label file with its photo, then each photo that has none."""
    expected = [(_label_file(photo), photo) for photo in photos]
    uses = Counter(fold(str(file)) for file, _ in expected)
    by_file = {fold(str(file)): _Labelled(file, photo) for file, photo in expected}
    paired = []
    for file in labels:
        found = by_file.pop(key := fold(str(file)), None)
        paired.append(_Labelled(file, found.photo if found and uses[key] == 1 else None))
    return [*paired, *by_file.values()]


def _with_background(files: list[Path], search: SourceSearch) -> list[_Labelled]:
    """A photo in ``images`` that has no file in ``labels`` shows nothing, to YOLO."""
    folders = {file.parent for file in files}
    twins = {_twin(folder, "labels", "images") for folder in folders} - folders
    photos = [
        p for twin in twins for p in files_under(twin, tuple(IMAGE_SUFFIXES)) if p.parent == twin
    ]
    is_one_image = files == [search.path]
    background = [] if is_one_image else _with_photos(files, photos)[len(files) :]
    return [*map(_Labelled, files), *background]


def _is_tracked(files: list[Path]) -> bool | None:
    """Whether lines end in a track's id. None if they all end in 1, which a corner may do too."""
    lines = []
    for file in islice(filter(os.path.isfile, spread(files)), _SAMPLED_FILES):
        with suppress(SceneError):
            lines += [
                words for line in read_text(file).splitlines() if len(words := _words(line)) > 5
            ]
    ends = [words[-1] for words in lines if words[-1].isdecimal() and words[-1] != "0"]
    if 2 * len(ends) <= len(lines):
        return False
    if any(end != "1" for end in ends):
        return True
    # Outlines that run along the image's edges have more whole numbers.
    return False if any(word in ("0", "1") for words in lines for word in words[1:-1]) else None


def _read(
    path: Path | None,
    table: ClassTable | None,
    is_tracked: bool | None,
    name: str,
    photo: Path | None,
    report: Report,
) -> Sheet:
    sheet = Sheet(name, photo)
    report.lose("photos without a label file taken as background", path is None)
    labels, polygons = [], []
    for number, line in enumerate(read_text(path).splitlines() if path else [], 1):
        if line.strip():
            with report.attempt(f"{path}, line {number}"):
                label, *values = numbers(words := _words(line), "its values")
                attributes = _take_extras(values, words[-1], is_tracked)
                label_name, polygon = _name(label, table), _polygon(values, sheet.shape, report)
                labels.append((label_name, attributes))
                polygons.append([polygon])
    masks = fill_shapes(polygons, sheet.shape)
    sheet.drafts = [Draft(n, mask, more) for (n, more), mask in zip(labels, masks, strict=True)]
    return sheet


def _take_extras(values: list[float], last: str, is_tracked: bool | None) -> dict[str, float]:
    """Remove the confidence and the track's id that may follow a line's shape."""
    flags = values[6::3]
    if len(values) % 3 == 1 and len(flags) > 1 and 2 in flags and set(flags) <= {0, 1, 2}:
        raise SceneError("these are a pose's keypoints, which are no outline")
    extras: dict[str, float] = {}
    if len(values) > 4 and last.isdecimal() and values[-1] >= 1:
        if is_tracked is None and len(values) % 2 == 0:
            raise SceneError(
                "its last value, 1, may be a track's id or a corner's y, and no other line tells. "
                "Write a corner as 1.0, or remove the confidence and the id"
            )
        if is_tracked or values[-1] > 1:
            extras["track_id"] = int(values.pop())
    if len(values) % 2:
        extras["score"] = values.pop()
    return extras


def _name(label: float, table: ClassTable | None) -> str:
    if not label.is_integer() or label < 0:
        raise SceneError(f"{label:g} is not a class number")
    if table is None:
        return f"class {int(label)}"
    if label not in table.by_number:
        raise SceneError(
            f"class {int(label)} is not among the {len(table.by_number)} named classes"
        )
    return table.by_number[int(label)] or f"class {int(label)}"


def _polygon(values: list[float], shape: Shape, report: Report) -> Polygon:
    points = np.array(values).reshape(-1, 2)
    if len(points) < 2 or not -1 <= points.min() <= points.max() <= 2:
        raise SceneError("expected a box or a polygon in fractions of the image, from 0 to 1")
    scaled = (points * shape[::-1]).ravel().tolist()
    if len(scaled) > 4:
        return scaled
    report.lose("boxes without a mask filled as rectangles")
    x, y, width, height = scaled
    return box_polygon(x - width / 2, y - height / 2, x + width / 2, y + height / 2)


def photo_suffix(suffix: str) -> str:
    if suffix.lower() in _LOADED:
        return suffix
    is_lossy = suffix.lower() in (*JPEG_SUFFIXES, *HEIF_SUFFIXES, ".avif")
    return ".jpg" if is_lossy else ".tif" if suffix.lower() == ".btf" else ".png"


def mended_photo(content: bytes) -> bytes:
    """Ultralytics encodes a JPEG again, in place, unless its last bytes are the end marker."""
    is_open = content.startswith(_JPEG_START) and not content.endswith(_JPEG_END)
    return content + _JPEG_END * is_open


def paths(stem: str, subset: str) -> list[str]:
    return [f"labels/{subset or 'train'}/{stem}.txt"]


def encode(selection: RegionSelection) -> Encoded:
    height, width = selection.tree.shape
    # Enough digits to name a corner to a hundredth of a pixel.
    number_format = f" %.{max(6, len(str(max(height, width))) + 2)}f"
    objects = [each for each in selection.instances if not selection.writes_as_crowd(each.node)]
    selection.report.lose("crowds left out", len(selection.instances) - len(objects))
    lines = []
    for (_, number, _), pieces in zip(objects, outlines([o.mask for o in objects]), strict=True):
        values = (join(pieces) / (width, height)).ravel().tolist()
        lines.append(str(number - 1) + number_format * len(values) % tuple(values) + "\n")
    selection.report.regions += len(lines)
    return Encoded(["".join(lines).encode()])


def index(entries: Entries, options: Options) -> dict[str, bytes]:
    content = {
        "train": "images/train",
        "val": "images/val" if "val" in entries else "images/train",
        **({"test": "images/test"} if "test" in entries else {}),
        "names": dict(enumerate(options.classes)),
    }
    # PyYAML garbles some line breaks unless it escapes them.
    is_plain = "".join(options.classes).isprintable()
    return {"data.yaml": yaml.safe_dump(content, allow_unicode=is_plain, sort_keys=False).encode()}

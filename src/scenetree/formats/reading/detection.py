"""Telling which format a file or a folder is in."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from scenetree._support.errors import FileError, SceneError
from scenetree._support.walking import walk_files
from scenetree.formats.reading import label_images
from scenetree.formats.reading.class_tables import TABLE_FILES
from scenetree.formats.reading.matlab import variable_shapes
from scenetree.formats.reading.parsing import read_json
from scenetree.formats.registry import READABLE, module_of
from scenetree.formats.splits import split_named
from scenetree.scene.native import SUFFIX

# The formats to try on a file, by its suffix.
_CANDIDATES = {
    ".json": ("coco", "coco-panoptic", "labelme", "label-studio", "via", "ade20k", "cocoa"),
    ".xml": ("cvat", "voc"),
    ".mat": ("pascal-part", "bsds"),
    ".txt": ("yolo",),
    ".csv": ("via",),
    ".ann": ("ann",),
}
_LISTS = {*TABLE_FILES, "scenetree-classes.json", "class_numbers.json", "dataset_meta.json"}
_CELLPOSE_OUTLINES = "_cp_outlines.txt"
_ROOT_TAG = re.compile(r"<([A-Za-z]\w*)")
_DAMAGED, _UNKNOWN, _OTHER = "damaged", "unknown", "other"


class Detected(NamedTuple):
    """`files` are in `format`, or for label images may be. `unknown` are in no format of ours."""

    format: str
    files: list[Path]
    unknown: list[Path]


def detect(path: Path, format: str | None) -> Detected:
    if not path.exists():
        raise FileError(f"There is no file or folder {path}.")
    if path.is_file() and path.suffix.lower() in (".yaml", ".yml"):
        format = format or "yolo"
    suffixes = tuple(_CANDIDATES) if format is None else module_of(format).SUFFIXES
    if format is not None and path.is_file():
        return Detected(format, [path], [])
    folder, names = (path.parent, [path.name]) if path.is_file() else (path, _names_under(path))

    def ending_in(suffixes: tuple[str, ...]) -> list[Path]:
        return [folder / name for name in names if name.lower().endswith(suffixes)]

    by_kind: dict[str, list[Path]] = {}
    if suffixes != label_images.SUFFIXES:
        for file in ending_in(tuple(each for each in suffixes if each != ".png")):
            by_kind.setdefault(_kind(file), []).append(file)
        in_voc = (
            n
            for n in names
            if n.lower().endswith(".png") and "segmentation" in f"{folder}/{n}".lower()
        )
        if voc := [folder / name for name in in_voc if module_of("voc").folder_of(folder / name)]:
            by_kind.setdefault("voc", []).extend(voc)
    unknown = by_kind.get(_UNKNOWN, [])
    format = format or _only_format(by_kind, path, names)
    reader = module_of(format)
    if reader.SUFFIXES == label_images.SUFFIXES:
        files = ending_in(label_images.SUFFIXES)
    else:
        # A damaged file may be in this format, so it is read too, and named when that fails.
        damaged = [f for f in by_kind.get(_DAMAGED, []) if f.suffix.lower() in reader.SUFFIXES]
        files = sorted(by_kind.get(format, []) + damaged)
    if not files:
        raise FileError(f"{path} holds no {format} files.")
    return Detected(format, files, unknown)


def _names_under(folder: Path) -> list[str]:
    return sorted(name for name, _ in walk_files(folder))


def _kind(file: Path) -> str:
    suffix = file.suffix.lower()
    if file.name.endswith(SUFFIX):
        return "scenetree"
    if suffix not in _CANDIDATES or file.name.lower() in _LISTS or "ImageSets" in file.parts:
        return _OTHER
    if file.name.endswith(_CELLPOSE_OUTLINES):
        return _OTHER
    try:
        start = _start_of(file, suffix)
    except (SceneError, OSError):
        return _DAMAGED
    kinds = (kind for kind in _CANDIDATES[suffix] if module_of(kind).recognises(start))
    if kind := next(kinds, None):
        return kind
    if suffix != ".txt":
        return _UNKNOWN
    # A YOLO file may be empty, or begin with a bad line.
    in_labels = "labels" in (part.lower() for part in file.parts[-3:-1])
    if split_named(file.stem) and not in_labels:
        return _OTHER
    return _DAMAGED if in_labels or not start.strip() or start[0].isdigit() else _OTHER


def _start_of(file: Path, suffix: str) -> Any:
    """What a format needs to recognise a file: keys, variables, the root tag or the first text.

    A JSON list gives its first item, under the key ``[0]``.
    """
    if suffix == ".json":
        top = read_json(file, dict[str, msgspec.Raw] | list[msgspec.Raw])
        return top if isinstance(top, dict) else dict(zip(["[0]"], top, strict=False))
    if suffix == ".mat":
        return variable_shapes(file)
    with file.open(encoding="utf-8-sig", errors="replace") as text:
        start = text.read(4096)
    if suffix == ".xml":
        if not (tag := _ROOT_TAG.search(start.replace("\0", ""))):
            raise FileError(f"{file} is not XML")
        return tag[1]
    return file if suffix == ".ann" else start


def _only_format(by_kind: dict[str, list[Path]], path: Path, names: list[str]) -> str:
    found = [format for format in READABLE if format in by_kind]
    # A source may have been imported where it lies.
    if len(found) > 1 and "scenetree" in found:
        found.remove("scenetree")
    if len(found) > 1:
        examples = ", ".join(f"{kind} ({by_kind[kind][0].relative_to(path)})" for kind in found)
        raise FileError(f"{path} holds several formats: {examples}. Name one, or a single file.")
    if found:
        return found[0]
    # The pictures beside a damaged file are more likely its photos or masks than label images.
    for file in by_kind.get(_DAMAGED, []):
        _start_of(file, file.suffix.lower())
    if any(name.lower().endswith(label_images.SUFFIXES) for name in names):
        return "label-png"
    raise no_annotations(path, by_kind.get(_UNKNOWN, []))


def no_annotations(path: Path, unknown: list[Path]) -> FileError:
    advice = " Unpack it first." if path.suffix.lower() in (".zip", ".tar", ".gz", ".xz") else ""
    advice += f" {unknown[0].name} is in none of them." if unknown and unknown != [path] else ""
    return FileError(
        f"{path} holds no annotations in a known format ({', '.join(READABLE)}).{advice}"
    )

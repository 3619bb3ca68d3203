"""The formats, and telling which one a file or a folder is in.

A format is a module. To be read, it has ``SUFFIXES``, ``recognises(glance)`` and
``find(path, search)``, which yields records. To be written, it has ``HOLDS``,
``photo_path(name, subset)``, ``paths(stem, subset)`` for an image's own files,
``encode(selection)`` for their content, and ``index(entries, options)`` for those that list all.
One that cannot hold every class name also has ``spelled(name)``.
"""

import re
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec

from scenetree._support.errors import FileError, SceneError
from scenetree.formats.reading.matlab import variable_shapes
from scenetree.formats.reading.parsing import read_json
from scenetree.formats.reading.photos import PHOTO_FOLDERS, files_under
from scenetree.scene.native import SUFFIX

_MODULES = {
    "coco": "coco",
    "coco-panoptic": "coco_panoptic",
    "labelme": "labelme",
    "cvat": "cvat",
    "voc": "voc",
    "label-png": "label_png",
    "yolo": "yolo",
    "ann": "ann_files",
    "ade20k": "ade20k",
    "pascal-part": "pascal_part",
    "cocoa": "cocoa",
    "bsds": "bsds_files",
    "scenetree": "native_files",
}
READABLE = tuple(_MODULES)
WRITABLE = READABLE[:8]

# The formats to try on a file, by its suffix.
_CANDIDATES = {
    ".json": ("coco", "coco-panoptic", "labelme", "ade20k", "cocoa"),
    ".xml": ("cvat", "voc"),
    ".mat": ("pascal-part", "bsds"),
    ".txt": ("yolo",),
    ".ann": ("ann",),
}
_NOT_ANNOTATIONS = ("classes.txt", "labels.txt", "train.txt", "val.txt", "test.txt")
_ROOT_TAG = re.compile(r"<([A-Za-z]\w*)")
_DAMAGED, _OTHER = "damaged", "other"
_import = cache(import_module)


def module_of(format: str, among: tuple[str, ...] = READABLE) -> Any:
    if format not in among:
        verb = "reads" if among is READABLE else "writes"
        raise SceneError(f"scenetree {verb} {', '.join(among)}; not {format!r}.")
    return _import(f"{__package__}.{_MODULES[format]}")


def detect(path: Path, format: str | None) -> tuple[str, list[Path]]:
    """The format of a file or a folder, unless it is given, and the files that are in it."""
    if not path.exists():
        raise FileError(f"There is no file or folder {path}.")
    if format is not None:
        module_of(format)
        if path.is_file():
            return format, [path]
    by_kind: dict[str, list[Path]] = {}
    suffixes = module_of(format).SUFFIXES if format else (*_CANDIDATES, ".png")
    for file in files_under(path, suffixes):
        by_kind.setdefault(_kind(file, path, format), []).append(file)
    format = format or _only_format(by_kind, path)
    # A damaged file may be in this format, so it is read too, and named when that fails.
    damaged = [
        f for f in by_kind.get(_DAMAGED, []) if f.suffix.lower() in module_of(format).SUFFIXES
    ]
    if not (files := sorted(by_kind.get(format, []) + damaged)):
        raise FileError(f"{path} holds no {format} files.")
    return format, files


def _kind(file: Path, root: Path, format: str | None) -> str:
    suffix = file.suffix.lower()
    if suffix == ".png":
        if format != "label-png" and module_of("voc").folder_of(file):
            return "voc"
        folders = {part.lower() for part in file.parts[len(root.parts) : -1]}
        return _OTHER if folders.intersection(PHOTO_FOLDERS) else "label-png"
    if file.name.endswith(SUFFIX):
        return "scenetree"
    if suffix not in _CANDIDATES:
        return _OTHER
    try:
        glance = _glance(file, suffix)
    except (SceneError, OSError):
        return _DAMAGED
    kinds = (kind for kind in _CANDIDATES[suffix] if module_of(kind).recognises(glance))
    if kind := next(kinds, None):
        return kind
    # A YOLO file may be empty, or begin with a bad line. Lists of names and of images are not it.
    in_labels = "labels" in (part.lower() for part in file.parts[-3:-1])
    could_be_yolo = suffix == ".txt" and (in_labels or not glance.strip() or glance[0].isdigit())
    is_list = file.name.lower() in _NOT_ANNOTATIONS or "ImageSets" in file.parts
    return _DAMAGED if could_be_yolo and not is_list else _OTHER


def _glance(file: Path, suffix: str) -> Any:
    """What a format needs to recognise a file: keys, variables, the root tag or the first text."""
    if suffix == ".json":
        top = read_json(file, dict[str, msgspec.Raw] | list[msgspec.Raw])
        return top if isinstance(top, dict) else {}
    if suffix == ".mat":
        return variable_shapes(file)
    with file.open(encoding="utf-8-sig", errors="replace") as text:
        start = text.read(4096)
    if suffix == ".xml":
        if not (tag := _ROOT_TAG.search(start.replace("\0", ""))):
            raise FileError(f"{file} is not XML")
        return tag[1]
    return start if suffix == ".txt" else file


def _only_format(by_kind: dict[str, list[Path]], path: Path) -> str:
    found = [format for format in READABLE if format in by_kind]
    # Other formats come with PNGs of their own, and may have been imported where they lie.
    for bystander in ("label-png", "scenetree"):
        if len(found) > 1 and bystander in found:
            found.remove(bystander)
    if len(found) > 1:
        examples = ", ".join(f"{kind} ({by_kind[kind][0].relative_to(path)})" for kind in found)
        raise FileError(f"{path} holds several formats: {examples}. Name one, or a single file.")
    # The PNGs beside a damaged file are more likely its photos or masks than label images.
    for file in by_kind.get(_DAMAGED, []) if found in ([], ["label-png"]) else []:
        _glance(file, file.suffix.lower())
    if not found:
        advice = (
            " Unpack it first." if path.suffix.lower() in (".zip", ".tar", ".gz", ".xz") else ""
        )
        raise FileError(
            f"{path} holds no annotations in a known format ({', '.join(READABLE)}).{advice}"
        )
    return found[0]
